use crate::estimate::{Covariates, Measures, clipped};
use crate::support::stats::{self, covariance, sd};
use crate::survey::Answers;
use crate::testing::Trial;

/// The error in the mean threshold, and how individual thresholds correlate with the truth, after
/// `tamper` has had its way with the answers.
fn recovery(tamper: fn(&mut Answers)) -> (f64, f64) {
    let trial = Trial::new(
        150,
        "",
        "threshold = { mean = 0.6, sd = 0.2 }\nnoise = 0.6\nsloppy = 0.5",
        "[estimate]\nmax_iterations = 1000",
    );
    let truths: Vec<f64> = trial
        .true_thresholds()
        .into_iter()
        .filter_map(|own| stats::average(own.into_iter().map(clipped)))
        .collect();
    let found = trial.session(|session| {
        let (study, asked) = (session.study, session.asked().next().unwrap());
        let job = session.survey_job(asked, study.survey.as_ref().unwrap(), true)?;
        let mut answers = session.take_surveys(&[job], true)?.remove(0).0;
        tamper(&mut answers);
        let choices = answers.into_choices();
        let measures = Measures::new(&study.experiment, &study.products, &choices);
        Ok(measures.respondent_thresholds(
            &session
                .fit("", &choices, &measures, &Covariates::default())
                .means,
        ))
    });
    (
        stats::mean(&found) - stats::mean(&truths),
        covariance(&found, &truths) / (sd(&found) * sd(&truths)),
    )
}

fn is_recovered((error, correlation): (f64, f64)) -> bool {
    error.abs() < 0.03 && correlation > 0.7
}

#[test]
fn known_thresholds_come_back_through_prompts_shuffling_parsing_journal_and_fit() {
    let found = recovery(|_| {});
    assert!(is_recovered(found), "{found:?}");
}

#[test]
fn they_do_not_come_back_if_labels_are_mapped_as_though_nothing_was_shuffled() {
    let found = recovery(|answers| {
        let picks = answers
            .sittings
            .iter_mut()
            .flat_map(|own| &mut own.answers)
            .flat_map(|own| &mut own.outcome);
        picks.for_each(|pick| pick.option = pick.position);
    });
    assert!(!is_recovered(found) && found.1.abs() < 0.3, "{found:?}");
}
