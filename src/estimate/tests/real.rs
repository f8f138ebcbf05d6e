//! The default prior on real answers. A paired comparison needs each task's prediction, which no
//! file holds.

use std::path::PathBuf;

use super::*;
use crate::study::{Origin, Study};

const HOLDOUT_TASKS: usize = 2;

/// Each respondent's mean log density in their held-out tasks, under this prior.
fn holdout_log_densities(choices: &Choices, measures: &Measures, prior: Prior) -> Vec<f64> {
    let (fitted, held_out) = split_holdout(choices, HOLDOUT_TASKS);
    let inputs = FitInputs {
        choices: &fitted,
        measures,
        covariates: &Covariates::default(),
        settings: &EstimateSettings {
            prior,
            ..EstimateSettings::default()
        },
        seed: Seed::new(1),
    };
    let posterior = fit(&inputs, &testing::untracked()).unwrap();
    assert!(posterior.diagnostics.as_ref().unwrap().converged);

    let predictions = predict(&posterior, &measures.coding, &held_out);
    let mut log_densities = Vec::new();
    for tasks in predictions.chunk_by(|a, b| a.respondent == b.respondent) {
        log_densities.push(Score::of(tasks).unwrap().log_density);
    }
    log_densities
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_people_are_predicted_as_well_under_the_default_prior() {
    let data = std::env::var_os("GROUNDSWELL_DATA").expect("this test needs GROUNDSWELL_DATA");
    let data = PathBuf::from(data);
    for name in ["app", "policy"] {
        let study = Study::load(data.join(format!("studies/{name}.toml"))).unwrap();
        let Origin::Read { choices, .. } = &study.populations[study.baseline()].origin else {
            panic!("the baseline's choices should come from a file");
        };
        let measures = Measures::new(&study.experiment, &study.products, choices);
        let half_t = holdout_log_densities(choices, &measures, Prior::HalfT);
        let choicemodelr = holdout_log_densities(choices, &measures, Prior::Choicemodelr);

        let mut gains = Vec::new();
        for (ours, theirs) in half_t.iter().zip(&choicemodelr) {
            gains.push(ours - theirs);
        }
        let gain = stats::mean(&gains);
        let standard_error = stats::standard_error(&gains);
        println!(
            "{name}: half-t {:.4}, choicemodelr {:.4}, gain {gain:.4} with standard error \
             {standard_error:.4}",
            stats::mean(&half_t),
            stats::mean(&choicemodelr)
        );
        assert!(gain >= -2.0 * standard_error);
    }
}
