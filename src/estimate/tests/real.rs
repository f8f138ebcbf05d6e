//! The default prior on real answers. A paired comparison needs each task's prediction, which no file holds.

use std::path::PathBuf;

use super::*;
use crate::study::{Origin, Study};

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_people_are_predicted_as_well_under_the_default_prior() {
    let data = PathBuf::from(
        std::env::var_os("GROUNDSWELL_DATA").expect("this test needs GROUNDSWELL_DATA"),
    );
    for name in ["app", "policy"] {
        let study = Study::load(data.join(format!("studies/{name}.toml"))).unwrap();
        let Origin::Read { choices, .. } = &study.populations[study.baseline()].origin else {
            panic!()
        };
        let ((fitted, held_out), measures) = (
            split_holdout(choices, 2),
            &Measures::new(&study.experiment, &study.products, choices),
        );
        let [ours, theirs] = [Prior::HalfT, Prior::Choicemodelr].map(|prior| {
            let (settings, covariates) = (
                &EstimateSettings {
                    prior,
                    ..Default::default()
                },
                &Covariates::default(),
            );
            let posterior = fit(
                &FitInputs {
                    choices: &fitted,
                    measures,
                    covariates,
                    settings,
                    seed: Seed::new(1),
                },
                &crate::testing::untracked(),
            )
            .unwrap();
            assert!(posterior.sampling.as_ref().unwrap().converged);
            let predictions = predict(&posterior, &measures.coding, &held_out);
            let by_respondent = predictions.chunk_by(|a, b| a.respondent == b.respondent);
            by_respondent
                .map(|own| Score::of(own).unwrap().log_density)
                .collect::<Vec<_>>()
        });
        let gains: Vec<f64> = ours
            .iter()
            .zip(&theirs)
            .map(|(ours, theirs)| ours - theirs)
            .collect();
        let (gain, error) = (stats::mean(&gains), stats::standard_error(&gains));
        let (ours, theirs) = (stats::mean(&ours), stats::mean(&theirs));
        println!(
            "{name}: half-t {ours:.4}, choicemodelr {theirs:.4}, gain {gain:.4} with standard error {error:.4}"
        );
        assert!(gain >= -2.0 * error);
    }
}
