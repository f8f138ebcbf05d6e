//! Simulation-based calibration (Talts et al. 2018): when the truth is drawn from the prior, its
//! rank among the posterior draws must be uniform.

use rayon::prelude::*;

use super::*;
use crate::support::seed::Seed;

const SIZE: usize = 3;
const RESPONDENTS: usize = 10;
const RANKS: usize = 10;

fn small_prior(half_t: bool) -> Hyperprior {
    let mut scale = Matrix::identity(SIZE).scaled(6.0);
    (scale[(0, 1)], scale[(1, 0)]) = (-2.0, -2.0);
    let spreads = if half_t {
        vec![(0..2, 1.0), (2..3, 1.5)]
    } else {
        Vec::new()
    };
    Hyperprior {
        freedom: 8.0,
        scale,
        spreads,
        tie: if half_t { 0.0 } else { 0.5 },
        mean_precision: vec![0.5; SIZE],
    }
}

fn watched(means: &Matrix, covariance: &Matrix, first_coefficient: f64) -> [f64; 7] {
    let correlation = covariance[(0, 2)] / (covariance[(0, 0)] * covariance[(2, 2)]).sqrt();
    [
        means[(0, 0)],
        means[(2, 1)],
        means.inner(means),
        covariance[(0, 0)],
        covariance[(2, 2)],
        correlation,
        first_coefficient,
    ]
}

/// The ranks of the true values in one simulated study. The sampler is told `assumed`.
fn ranks(prior: &Hyperprior, assumed: &Hyperprior, seed: Seed) -> [usize; 7] {
    let stream = &mut seed.stream();
    let mut scales = vec![1.0; SIZE];
    prior
        .spreads
        .iter()
        .for_each(|(columns, sd)| scales[columns.clone()].fill(sd * stream.normal().abs()));
    let covariance =
        conjugate::inverse_wishart(prior.freedom, &prior.scale_given(&scales), stream).unwrap();
    let root = covariance.cholesky().unwrap();
    let deviation = |stream: &mut Stream| {
        root.times(&Matrix::from_fn(SIZE, 1, |_, _| stream.normal()))
            .cells
    };
    let mut means = Matrix::from_fn(SIZE, 2, |row, _| {
        stream.normal() / prior.mean_precision[row].sqrt()
    });
    if prior.tie > 0.0 {
        deviation(stream)
            .iter()
            .enumerate()
            .for_each(|(row, tied)| means[(row, 0)] = tied / prior.tie.sqrt());
    }
    let covariates = Matrix::from_fn(RESPONDENTS, 2, |who, column| {
        if column == 1 && who % 2 == 0 {
            -1.0
        } else {
            1.0
        }
    });
    let mut truth = [0.0; 7];
    let respondents: Vec<Rivals> = (0..RESPONDENTS)
        .map(|who| {
            let own = deviation(stream);
            let beta: Vec<f64> = (0..SIZE)
                .map(|row| {
                    own[row] + crate::support::stats::dot(means.row(row), covariates.row(who))
                })
                .collect();
            if who == 0 {
                truth = watched(&means, &covariance, beta[0]);
            }
            // Respondents differ in their number of tasks, as they do when there are gaps.
            (0..4 + who % 3)
                .map(|_| {
                    let options = Matrix::from_fn(3, SIZE, |_, _| stream.normal());
                    let mut chances: Vec<f64> = (0..3)
                        .map(|option| crate::support::stats::dot(options.row(option), &beta))
                        .collect();
                    crate::support::stats::softmax(&mut chances);
                    let picked = stream.weighted(&chances);
                    let rivals = (0..3).filter(|&option| option != picked);
                    rivals
                        .flat_map(|option| (0..SIZE).map(move |c| (option, c)))
                        .map(|(o, c)| options[(o, c)] - options[(picked, c)])
                        .collect()
                })
                .collect()
        })
        .collect();
    let model = Model::new(respondents.into_iter(), 2, &covariates, assumed.clone());
    let mut chain = Chain::new(&model, seed.named("chain").stream());
    chain.warm_up(100);
    let mut ranks = [0; 7];
    for _ in 1..RANKS {
        (0..12).for_each(|_| chain.advance());
        let State {
            means,
            covariance,
            coefficients,
            ..
        } = &chain.state;
        let drawn = watched(means, covariance, coefficients[0].0[0].into());
        (0..7)
            .for_each(|quantity| ranks[quantity] += usize::from(drawn[quantity] < truth[quantity]));
    }
    ranks
}

/// The largest chi-squared statistic for uniform ranks, over the watched quantities.
fn worst_misfit(prior: &Hyperprior, assumed: &Hyperprior, studies: usize) -> f64 {
    let all: Vec<_> = (0..studies)
        .into_par_iter()
        .map(|study| ranks(prior, assumed, Seed::new(7).numbered(study)))
        .collect();
    let expected = studies as f64 / RANKS as f64;
    let misfit = |quantity: usize| {
        let count = |rank| all.iter().filter(|ranks| ranks[quantity] == rank).count() as f64;
        (0..RANKS)
            .map(|rank| (count(rank) - expected).powi(2) / expected)
            .sum::<f64>()
    };
    (0..7).map(misfit).fold(0.0, f64::max)
}

/// Chi-squared with 9 degrees of freedom passes this once in 1,000 times.
const CRITICAL: f64 = 27.88;

fn assert_calibrated(studies: usize) {
    for half_t in [true, false] {
        let misfit = worst_misfit(&small_prior(half_t), &small_prior(half_t), studies);
        println!("half-t {half_t}: largest chi-squared {misfit:.1} in {studies} studies");
        assert!(misfit < CRITICAL);
    }
}

#[test]
fn ranks_are_uniform_under_both_kinds_of_prior() {
    assert_calibrated(500);
}

#[test]
#[ignore = "long"]
fn long_ranks_are_uniform_in_many_studies() {
    assert_calibrated(10_000);
}

#[test]
fn calibration_notices_a_wrong_prior() {
    let wrong = Hyperprior {
        freedom: 11.0,
        ..small_prior(false)
    };
    assert!(worst_misfit(&small_prior(false), &wrong, 500) > CRITICAL);
}
