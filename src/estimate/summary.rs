//! The headline figures of one population, as `summary.json` holds them.

use serde::{Deserialize, Serialize};

use super::predict::{Prediction, Score, predict};
use super::{Measures, Posterior, checks, clipped};
use crate::conjoint::choices::Choices;
use crate::conjoint::experiment::Experiment;
use crate::support::stats::{self, Interval};

/// Threshold distributions are counted in this many bins between the masses at 0 and 1.
const BINS: usize = 20;

/// A figure from posterior means, beside the posterior mean and 90% interval of the figure itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// From each respondent's posterior means. Missing if it is defined for none of them.
    pub point: Option<f64>,
    /// From the joint posterior draws.
    #[serde(flatten)]
    pub interval: Interval,
}

/// A reason to doubt a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// A stable name, such as `not-converged`.
    pub code: String,
    /// What was found, and what to do about it.
    pub message: String,
}

impl Warning {
    pub(crate) fn new(code: &str, message: String) -> Self {
        Self {
            code: code.to_owned(),
            message,
        }
    }
}

/// Where a population's answers came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Evidence {
    Mock,
    Model,
    Human,
    /// A file whose study does not say who answered.
    Imported,
}

impl Evidence {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mock => "mock",
            Self::Model => "model",
            Self::Human => "human",
            Self::Imported => "imported",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NoneShare {
    pub observed: f64,
    pub predicted: f64,
}

/// How thresholds are distributed over respondents and products.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Distribution {
    /// The share with a threshold of 0 or less.
    pub first_exposure: Interval,
    /// The share with a threshold above 1.
    pub never: Interval,
    /// The share of respondents whose social weight is 0 or less.
    pub put_off_by_peers: Interval,
    /// The sd of respondents' mean thresholds.
    pub spread: Interval,
    /// The share in each of 20 equal bins between the two masses.
    pub bins: Vec<f64>,
    /// Respondents left out of the point estimate, because their mean social weight is 0 or less.
    pub left_out_of_point: usize,
}

impl Distribution {
    /// The share whose threshold this share of adopting peers would meet.
    pub fn share_met_by(&self, exposure: f64) -> f64 {
        let part_met = |place: usize| (exposure * BINS as f64 - place as f64).clamp(0.0, 1.0);
        let between: f64 = self
            .bins
            .iter()
            .enumerate()
            .map(|(place, share)| share * part_met(place))
            .sum();
        if exposure > 0.0 {
            self.first_exposure.mean + between
        } else {
            0.0
        }
    }
}

/// The results for one population. Serialising it gives its entry in `summary.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PopulationSummary {
    pub(crate) evidence: Evidence,
    /// The respondents with at least one choice.
    pub respondents: usize,
    pub(crate) choices: usize,
    pub(crate) gaps: usize,
    /// The clipped threshold, averaged over respondents and products. It needs a social signal and a none option.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_threshold: Option<Estimate>,
    /// The social signal's share of the range of utility, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub social_importance: Option<Estimate>,
    pub(crate) importances: std::collections::BTreeMap<String, Estimate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) thresholds: Option<Distribution>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) none_share: Option<NoneShare>,
    /// The largest R-hat of the reported quantities; missing for part-worths fitted elsewhere.
    pub max_rhat: Option<f64>,
    /// Their smallest effective sample size, bulk or tail.
    pub min_ess: Option<f64>,
    pub(crate) iterations: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) holdout: Option<Score>,
    /// The mean log density of each fitted task, had it been left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cross_validated_log_density: Option<f64>,
    /// What the self-checks found.
    pub warnings: Vec<Warning>,
}

fn distribution(posterior: &Posterior, measures: &Measures) -> Distribution {
    let (mut bins, mut thresholds) = (vec![0.0; BINS], vec![0.0; measures.products]);
    let mut by_draw = [(); 4].map(|()| Vec::new());
    let cells = (posterior.respondents.len() * measures.products) as f64;
    for draw in posterior.joint_draws() {
        let (mut at_once, mut never, mut own_means) = (0.0, 0.0, Vec::new());
        for coefficients in draw.chunks(posterior.size) {
            measures.thresholds(coefficients, &mut thresholds);
            for &threshold in &thresholds {
                match threshold {
                    ..=0.0 => at_once += 1.0,
                    ..=1.0 => bins[((threshold * BINS as f64) as usize).min(BINS - 1)] += 1.0,
                    _ => never += 1.0,
                }
            }
            own_means.extend(stats::average(thresholds.iter().copied().map(clipped)));
        }
        let put_off = stats::share(
            draw.chunks(posterior.size)
                .map(|own| measures.social(own) <= 0.0),
        );
        let figures = [
            at_once / cells,
            never / cells,
            put_off.unwrap_or(0.0),
            stats::sd(&own_means),
        ];
        by_draw
            .iter_mut()
            .zip(figures)
            .for_each(|(all, figure)| all.push(figure));
    }
    let total = cells * by_draw[0].len() as f64;
    let [first_exposure, never, put_off_by_peers, spread] =
        by_draw.map(|draws| Interval::of(&draws));
    Distribution {
        bins: bins.iter().map(|count| count / total).collect(),
        left_out_of_point: posterior
            .means
            .chunks(posterior.size)
            .filter(|own| measures.social(own) <= 0.0)
            .count(),
        first_exposure,
        never,
        put_off_by_peers,
        spread,
    }
}

fn none_share(predictions: &[Prediction]) -> Option<NoneShare> {
    Some(NoneShare {
        observed: stats::share(predictions.iter().map(|own| own.chose_none))?,
        predicted: stats::average(predictions.iter().map(|own| own.none_probability))?,
    })
}

/// Describes and checks a posterior, given the choices that were fitted and held out, and the number of gaps.
pub(crate) fn summarise(
    posterior: &Posterior,
    measures: &Measures,
    experiment: &Experiment,
    (fitted, held_out, gaps): (&Choices, &Choices, usize),
    evidence: Evidence,
) -> PopulationSummary {
    let coding = &measures.coding;
    let (in_sample, out_of_sample) = (
        predict(posterior, coding, fitted),
        predict(posterior, coding, held_out),
    );
    let points = measures.importances(&posterior.means);
    let importances: std::collections::BTreeMap<String, Estimate> = (coding
        .factors
        .iter()
        .zip(points)
        .zip(&posterior.importances))
    .map(|((factor, point), draws)| {
        (
            factor.name.clone(),
            Estimate {
                point: Some(point),
                interval: Interval::of(draws),
            },
        )
    })
    .collect();
    let has_thresholds = measures.products > 0;
    let mean_threshold = has_thresholds.then(|| {
        let everyone = posterior
            .means
            .chunks(posterior.size)
            .zip(measures.respondent_thresholds(&posterior.means));
        let helped = everyone
            .filter(|(own, _)| measures.social(own) > 0.0)
            .map(|(_, threshold)| threshold);
        Estimate {
            point: stats::average(helped),
            interval: Interval::of(&posterior.mean_thresholds),
        }
    });
    let sampling = posterior.sampling.as_ref();
    let mut summary = PopulationSummary {
        evidence,
        respondents: posterior.respondents.len(),
        choices: in_sample.len() + out_of_sample.len(),
        gaps,
        mean_threshold,
        social_importance: experiment
            .social
            .as_ref()
            .and_then(|social| importances.get(&social.name))
            .copied(),
        importances,
        thresholds: has_thresholds.then(|| distribution(posterior, measures)),
        none_share: coding
            .none
            .and_then(|_| none_share(&[&in_sample[..], &out_of_sample].concat())),
        max_rhat: sampling.map(|sampling| sampling.max_rhat),
        min_ess: sampling.map(|sampling| sampling.min_ess),
        iterations: sampling.map(|sampling| sampling.iterations),
        holdout: Score::of(&out_of_sample),
        cross_validated_log_density: sampling
            .and_then(|_| stats::average(in_sample.iter().map(|own| own.left_out_log_density))),
        warnings: Vec::new(),
    };
    let faults = match fitted.respondents[..] {
        [] => Vec::new(),
        _ => crate::conjoint::choices::design_faults(
            experiment,
            fitted.all().map(|choice| &choice.task),
        ),
    };
    let agreement = fitted.agreement_between_repeats();
    summary.warnings = checks::run(
        &summary,
        posterior,
        &in_sample,
        &out_of_sample,
        &faults,
        agreement,
    );
    summary
}
