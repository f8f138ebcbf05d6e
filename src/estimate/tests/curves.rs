//! The test of the straight line, and the monotone curve.

use rayon::prelude::*;

use super::*;
use crate::spread::diffusion::{Cascade, CountdownKernel, needed};
use crate::spread::network::Network;
use crate::spread::sweep::Testbed;

const LEVELS: [f64; 6] = [0.0, 0.1, 0.25, 0.5, 0.75, 1.0];

/// Respondents who answer to the square root of the share of peers.
const CONCAVE: SurveyRecipe = SurveyRecipe {
    respondents: 250,
    profile: "threshold = { mean = 0.55, sd = 0.15 }\nsocial_power = 0.5",
    social_levels: "[0.0, 0.1, 0.25, 0.5, 0.75, 1.0]",
    ..PEOPLE
};

fn monotone(recipe: SurveyRecipe) -> SimulatedSurvey {
    let mut survey = SimulatedSurvey::new(recipe);
    survey.settings.social_response = SocialResponse::Monotone;
    survey
}

#[test]
fn a_concave_response_fails_the_test_of_the_line() {
    let summary = SimulatedSurvey::new(CONCAVE).fit_and_summarise();
    assert!(summary.has_warning("non-linear-social"));

    // The test itself lands near the true curve.
    let curve = summary.social_curve.unwrap();
    assert_eq!(curve.shares, LEVELS);
    for (share, response) in LEVELS.into_iter().zip(curve.response) {
        assert!((response.mean - share.sqrt()).abs() < 0.08, "{response}");
    }
}

#[test]
fn two_shares_cannot_test_the_line_and_give_a_curve_that_is_straight() {
    let recipe = SurveyRecipe {
        social_levels: "[0.1, 0.9]",
        ..PEOPLE
    };
    let linear = SimulatedSurvey::new(recipe).fit_and_summarise();
    assert_eq!(linear.social_curve, None);

    let curve = monotone(recipe).fit().mean_curve();
    assert_eq!(curve.knots, [0.1, 0.9]);
    assert!((curve.value_at(0.3) - 0.3).abs() < 1e-6);
}

#[test]
fn a_curve_through_uneven_shares_converges() {
    let survey = monotone(SurveyRecipe {
        social_levels: "[0.0, 0.01, 0.05, 0.25, 0.5, 1.0]",
        ..PEOPLE
    });
    let posterior = survey.fit();
    let chains = posterior.diagnostics.as_ref().unwrap();
    assert!(chains.converged && chains.iterations < 4_000);
    assert!(posterior.mean_curve().value_at(0.05) < 0.15);
}

/// Near a tipping point, adoption under any one number of seeds is mostly luck.
const SEED_COUNTS: [u32; 4] = [5, 10, 25, 50];

/// The share of nodes that adopt, if each draws one of `thresholds`.
fn adoption(thresholds: &[f64], network: &Network, seed_count: u32) -> f64 {
    let mut stream = Seed::new(1).stream();
    let mut kernel = CountdownKernel::default();
    let mut cascade = Cascade::default();
    let spacing = network.nodes() as u32 / seed_count;
    let seeds: Vec<u32> = (1..=seed_count).map(|seed| spacing * seed - 1).collect();

    let mut shares = Vec::new();
    for _ in 0..200 {
        let degrees = network.degrees().iter();
        let needs =
            degrees.map(|&degree| needed(thresholds[stream.below(thresholds.len())], degree));
        kernel.run(network, needs, &seeds, &mut cascade);
        shares.push(cascade.adopters().count() as f64 / network.nodes() as f64);
    }
    stats::mean(&shares)
}

/// How a fit of one concave study compares with the truth.
struct ConcaveCheck {
    /// The inner knots at which the band holds the true curve.
    knots_in_band: usize,
    /// The largest distance between the fitted curve and the true one.
    curve_error: f64,
    /// The mean error in each product's adoption, under the curve and under the line.
    adoption_errors: [f64; 2],
}

fn check_concave(seed: u64) -> ConcaveCheck {
    let recipe = SurveyRecipe { seed, ..CONCAVE };
    let survey = monotone(recipe);
    let curved = survey.fit();
    let straight = SimulatedSurvey::new(recipe).fit();

    let summary = survey.summarise(&curved);
    assert!(!summary.has_warning("non-linear-social"));
    assert_eq!(summary.failed_check(), None);
    let curve = summary.social_curve.unwrap();
    assert!(curve.is_fitted);
    let mut check = ConcaveCheck {
        knots_in_band: 0,
        curve_error: 0.0,
        adoption_errors: [0.0; 2],
    };
    for (share, response) in LEVELS.into_iter().zip(curve.response).skip(1).take(4) {
        check.knots_in_band += usize::from(covers(response, share.sqrt()));
        check.curve_error = check.curve_error.max((response.mean - share.sqrt()).abs());
    }

    let network = Testbed::reference_networks(500, 1).unwrap().remove(0);
    let mock = recipe.mock(&survey.experiment);
    let measures = survey.measures();
    let mut by_product = vec![0.0; survey.products.len()];
    for (index, product) in survey.products.iter().enumerate() {
        let mut truth = Vec::new();
        for persona in &survey.personas {
            truth.push(
                mock.tastes(&survey.experiment, Some(persona), &[])
                    .threshold(&product.cells),
            );
        }

        for (error, posterior) in check.adoption_errors.iter_mut().zip([&curved, &straight]) {
            let mut fitted = Vec::new();
            for (draw, curve) in posterior.curved_draws() {
                for coefficients in draw.chunks(posterior.size) {
                    measures.thresholds(coefficients, curve, &mut by_product);
                    fitted.push(by_product[index]);
                }
            }
            let misses = SEED_COUNTS.map(|count| {
                (adoption(&fitted, &network, count) - adoption(&truth, &network, count)).abs()
            });
            *error += stats::mean(&misses) / survey.products.len() as f64;
        }
    }
    check
}

/// The share of inner knots whose band holds the truth, after checking that the curve's error in
/// adoption is below `error_ratio` times the line's.
fn band_coverage(studies: u64, error_ratio: f64) -> f64 {
    let checks: Vec<ConcaveCheck> = (1..=studies).into_par_iter().map(check_concave).collect();
    let mean =
        |figure: fn(&ConcaveCheck) -> f64| stats::average(checks.iter().map(figure)).unwrap();
    let in_band = mean(|check| check.knots_in_band as f64 / 4.0);
    let by_curve = mean(|check| check.adoption_errors[0]);
    let by_line = mean(|check| check.adoption_errors[1]);
    println!("in band {in_band:.3}; error in adoption {by_curve:.3}, and {by_line:.3} by the line");

    assert!(mean(|check| check.curve_error) < 0.05);
    assert!(by_curve < error_ratio * by_line);
    in_band
}

#[test]
fn the_monotone_fit_recovers_a_concave_curve_and_forecasts_adoption_better() {
    assert!(band_coverage(2, 0.8) >= 0.5);
}

#[test]
#[ignore = "long"]
fn long_the_band_holds_a_concave_curve_nine_times_in_ten() {
    assert!((0.8..=0.97).contains(&band_coverage(40, 0.5)));
}

#[test]
#[ignore = "long"]
fn long_straight_lines_and_normal_populations_are_seldom_flagged() {
    let summarise_study = |seed: u64| {
        let survey = SimulatedSurvey::new(SurveyRecipe {
            respondents: [30, 60, 120, 250][seed as usize % 4],
            noise: [0.3, 1.0, 1.5][seed as usize % 3],
            social_levels: "[0.01, 0.23, 0.45, 0.76, 0.98]",
            seed,
            ..PEOPLE
        });
        survey.fit_and_summarise()
    };
    let summaries: Vec<PopulationSummary> = (0..200).into_par_iter().map(summarise_study).collect();

    for code in ["non-linear-social", "heterogeneity-misfit"] {
        let flagged = summaries
            .iter()
            .filter(|summary| summary.has_warning(code))
            .count();
        println!("{code}: {flagged} of {}", summaries.len());
        assert!(flagged <= 10);
    }
}
