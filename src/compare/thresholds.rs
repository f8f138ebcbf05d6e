//! Two distributions of thresholds, draw by draw.

use super::Paired;
use crate::estimate::{Measures, Posterior, clipped};
use crate::fitted::Fitted;
use crate::support::seed::{Draw, Seed};
use crate::support::stats::{self, Interval};

/// Thresholds are rounded to this many steps for the distance between distributions.
const STEPS: usize = 1_000;
const RESAMPLES: usize = 400;

pub(super) struct Side<'a> {
    posterior: &'a Posterior,
    measures: Measures,
}

/// Some respondents' thresholds for every product, in one joint draw.
struct Picture {
    /// The share at or below each step.
    cumulative: Vec<f64>,
    /// The mean, the masses at 0 and 1, and the sd of respondents' means.
    figures: [f64; 4],
}

#[derive(Clone, Debug)]
pub(crate) struct Contrast {
    pub mean_threshold: Paired,
    pub wasserstein: Interval,
    /// The distance between two draws from one population, which is what no difference looks like.
    pub wasserstein_noise: f64,
    pub first_exposure: Paired,
    pub never: Paired,
    pub spread: Paired,
    /// What the luck of who was drawn adds to the error of the mean; 0 for the same respondents.
    pub(super) sampling_error: f64,
}

impl<'a> Side<'a> {
    pub fn new(fitted: &'a Fitted) -> Self {
        Self {
            posterior: &fitted.posterior,
            measures: fitted.measures(),
        }
    }

    /// Part-worths fitted elsewhere have no draws, so their respondents are resampled instead.
    fn is_resampled(&self) -> bool {
        self.posterior.sampling.is_none()
    }

    fn pictures(&self, members: &[usize], seed: Seed) -> Vec<Picture> {
        if !self.is_resampled() {
            return self
                .posterior
                .joint_draws()
                .map(|draw| self.picture(draw, members))
                .collect();
        }
        let mut stream = seed.named("resamples").stream();
        let resample = |_| {
            let drawn: Vec<usize> = members
                .iter()
                .map(|_| members[stream.below(members.len())])
                .collect();
            self.picture(&self.posterior.draws, &drawn)
        };
        (0..RESAMPLES).map(resample).collect()
    }

    fn picture(&self, draw: &[f32], members: &[usize]) -> Picture {
        let (size, products) = (self.posterior.size, self.measures.products);
        let (mut cumulative, mut thresholds) = (vec![0.0; STEPS + 1], vec![0.0; products]);
        let (mut at_once, mut never, mut means) = (0, 0, Vec::with_capacity(members.len()));
        for &who in members {
            self.measures
                .thresholds(&draw[who * size..][..size], &mut thresholds);
            let mut sum = 0.0;
            for &threshold in &thresholds {
                at_once += usize::from(threshold <= 0.0);
                never += usize::from(threshold > 1.0);
                sum += clipped(threshold);
                cumulative[(clipped(threshold) * STEPS as f64 + 0.5) as usize] += 1.0;
            }
            means.push(sum / products as f64);
        }
        let (cells, mut below) = ((members.len() * products) as f64, 0.0);
        for share in &mut cumulative {
            below += *share;
            *share = below / cells;
        }
        let figures = [
            stats::mean(&means),
            at_once as f64 / cells,
            never as f64 / cells,
            stats::sd(&means),
        ];
        Picture {
            cumulative,
            figures,
        }
    }
}

/// The area between two cumulative distributions.
fn wasserstein(a: &Picture, b: &Picture) -> f64 {
    a.cumulative
        .iter()
        .zip(&b.cumulative)
        .map(|(a, b)| (a - b).abs())
        .sum::<f64>()
        / STEPS as f64
}

impl Contrast {
    /// Between these `members` of each side, if the experiment has thresholds.
    pub(super) fn new(
        sides: &[Side; 2],
        members: &[Vec<usize>; 2],
        seeds: [Seed; 2],
        are_samples: bool,
    ) -> Option<Self> {
        if sides[0].measures.products == 0 {
            return None;
        }
        let pictures = [0, 1].map(|side| {
            let mut all = sides[side].pictures(&members[side], seeds[side]);
            seeds[side].stream().shuffle(&mut all);
            all
        });
        let [mean_threshold, first_exposure, never, spread] = [0, 1, 2, 3].map(|figure| {
            let [a, b] = pictures.each_ref().map(|all| {
                all.iter()
                    .map(|own| own.figures[figure])
                    .collect::<Vec<_>>()
            });
            Paired::of([&a, &b], seeds)
        });
        let [a, b] = &pictures;
        let between: Vec<f64> = (0..a.len().max(b.len()))
            .map(|place| wasserstein(&a[place % a.len()], &b[place % b.len()]))
            .collect();
        let within = pictures
            .iter()
            .flat_map(|all| all.windows(2).map(|two| wasserstein(&two[0], &two[1])));
        let error = |sd: f64, side: usize| {
            f64::from(are_samples && !sides[side].is_resampled()) * sd
                / (members[side].len() as f64).sqrt()
        };
        let sampling_error = error(spread.first, 0).hypot(error(spread.second, 1));
        Some(Self {
            mean_threshold: mean_threshold.widened(sampling_error),
            wasserstein: Interval::of(&between),
            wasserstein_noise: stats::average(within).unwrap_or(0.0),
            first_exposure,
            never,
            spread,
            sampling_error,
        })
    }
}
