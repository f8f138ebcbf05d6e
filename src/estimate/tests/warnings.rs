//! Each warning is raised where its fault is planted, and nowhere else.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;

/// Respondents whose answers are all noise.
const GUESSERS: SurveyRecipe = SurveyRecipe {
    profile: "",
    noise: 1e6,
    ..PEOPLE
};

fn codes(summary: &PopulationSummary) -> Vec<String> {
    let warnings = summary.warnings.iter();
    warnings.map(|warning| warning.code.clone()).collect()
}

/// The warnings about a survey that may be too faulty to converge.
fn codes_after_a_short_fit(mut survey: SimulatedSurvey) -> Vec<String> {
    survey.settings.max_iterations = 300;
    let mut codes = codes(&survey.fit_and_summarise());
    codes.retain(|code| code != "not-converged");
    codes
}

/// A survey whose second repeat is answered by another recipe.
fn asked_twice(first: SurveyRecipe, second: SurveyRecipe) -> SimulatedSurvey {
    SimulatedSurvey::new(first).repeated_by(second)
}

#[test]
fn clean_answers_raise_nothing() {
    for (seed, prior) in [
        (1, Prior::HalfT),
        (2, Prior::Choicemodelr),
        (3, Prior::Bayesm),
    ] {
        let mut survey = SimulatedSurvey::new(SurveyRecipe { seed, ..PEOPLE });
        survey.settings.prior = prior;
        let summary = survey.fit_and_summarise();
        assert_eq!(summary.warnings, []);
        assert!(summary.max_rhat.unwrap() <= 1.01);
        assert!(summary.min_ess.unwrap() >= 400.0);
    }
}

#[test]
fn none_rarely_chosen() {
    let survey = SimulatedSurvey::new(SurveyRecipe {
        profile: "threshold = { mean = -0.5 }",
        ..PEOPLE
    });
    assert_eq!(codes_after_a_short_fit(survey), ["none-rarely-chosen"]);
}

#[test]
fn not_converged() {
    let mut survey = SimulatedSurvey::new(PEOPLE);
    survey.settings.max_iterations = 20;
    let summary = survey.fit_and_summarise();
    assert_eq!(codes(&summary), ["not-converged"]);
    assert_eq!(summary.iterations, Some(20));
}

#[test]
fn random_answers_fit_poorly_with_or_without_a_holdout() {
    for holdout_tasks in [0, 3] {
        for prior in [Prior::HalfT, Prior::Choicemodelr] {
            let mut survey = SimulatedSurvey::new(GUESSERS);
            survey.settings.holdout_tasks = holdout_tasks;
            survey.settings.prior = prior;
            assert_eq!(
                codes_after_a_short_fit(survey),
                ["poor-fit", "weak-social-effect"]
            );
        }
    }
}

#[test]
fn random_answers_fit_poorly_however_often_they_are_none() {
    for none_share in [0.05, 0.7] {
        for holdout_tasks in [0, 3] {
            let mut survey = SimulatedSurvey::new(GUESSERS);
            survey.settings.holdout_tasks = holdout_tasks;
            let alternatives = survey.experiment.alternatives;
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
            for respondent in &mut survey.choices.respondents {
                for choice in &mut respondent.choices {
                    let option = if rng.random_bool(none_share) {
                        alternatives
                    } else {
                        rng.random_range(0..alternatives)
                    };
                    choice.chosen = option.try_into().unwrap();
                }
            }

            let codes = codes_after_a_short_fit(survey);
            assert_eq!(codes, ["poor-fit", "weak-social-effect"], "{none_share}");
        }
    }
}

#[test]
fn copied_repeats_are_flagged() {
    let survey = asked_twice(PEOPLE, PEOPLE);
    assert_eq!(codes_after_a_short_fit(survey), ["repeats-alike"]);
}

#[test]
fn copied_repeats_do_not_hide_random_answers() {
    assert_eq!(
        codes_after_a_short_fit(asked_twice(GUESSERS, GUESSERS)),
        ["poor-fit", "weak-social-effect", "repeats-alike"]
    );
}

#[test]
fn fresh_repeats_are_not_flagged() {
    let afresh = SurveyRecipe {
        answer_stream: "again",
        ..PEOPLE
    };
    let codes = codes_after_a_short_fit(asked_twice(PEOPLE, afresh));
    assert!(codes.is_empty(), "{codes:?}");
}

#[test]
fn imported_partworths_fit_poorly_if_none_has_the_wrong_sign() {
    let survey = SimulatedSurvey::new(PEOPLE);
    let mut everyone: Vec<Vec<f64>> = survey.fit().respondent_means().map(Vec::from).collect();
    let summary = survey.summarise(&survey.import(&everyone));
    assert_eq!(codes(&summary), ["no-posterior"]);

    let none = survey.measures().coding.none.unwrap();
    for coefficients in &mut everyone {
        coefficients[none] = -coefficients[none];
    }
    let summary = survey.summarise(&survey.import(&everyone));
    assert_eq!(codes(&summary), ["poor-fit", "no-posterior"]);
    let message = &summary.warnings[0].message;
    assert!(message.contains("Check how none is coded"), "{message}");
}

#[test]
fn weak_social_effect() {
    let survey = SimulatedSurvey::new(SurveyRecipe {
        profile: "social = { mean = 0.0, sd = 0.3 }\ntaste = { mean = 1.5, sd = 0.4 }",
        ..PEOPLE
    });
    assert_eq!(codes_after_a_short_fit(survey), ["weak-social-effect"]);
}

#[test]
fn many_gaps() {
    for (gaps, expected) in [(1, vec![]), (2, vec!["many-gaps"])] {
        let mut survey = SimulatedSurvey::new(PEOPLE);
        for respondent in &mut survey.choices.respondents {
            respondent.choices.drain(..gaps);
            respondent.gaps = gaps;
        }
        assert_eq!(codes_after_a_short_fit(survey), expected);
    }
}

#[test]
fn collinear() {
    let mut survey = SimulatedSurvey::new(PEOPLE);
    // Only red bicycles are large.
    for respondent in &mut survey.choices.respondents {
        for choice in &mut respondent.choices {
            for profile in choice.task.cells.chunks_mut(3) {
                let is_red = profile[0] == 0.0;
                profile[1] = f64::from(is_red);
            }
        }
    }
    assert_eq!(codes_after_a_short_fit(survey), ["collinear"]);
}

/// Those in the north hardly ever adopt, and those in the east nearly always do.
const TWO_KINDS: SurveyRecipe = SurveyRecipe {
    respondents: 200,
    profile: "threshold = { mean = 0.25, sd = 0.05 }\n\
              effects = [{ column = 'town', values = ['north'], threshold = 0.75 }]",
    ..PEOPLE
};

#[test]
fn two_kinds_of_respondent_misfit_unless_a_covariate_tells_them_apart() {
    let mut survey = SimulatedSurvey::new(TWO_KINDS);
    assert_eq!(codes(&survey.fit_and_summarise()), ["heterogeneity-misfit"]);

    survey.settings.covariates = vec!["town".into()];
    assert_eq!(survey.fit_and_summarise().warnings, []);
}

#[test]
fn only_a_poor_or_unfinished_fit_forbids_a_verdict() {
    let mut guessers = SimulatedSurvey::new(GUESSERS);
    guessers.settings.max_iterations = 300;
    assert!(guessers.fit_and_summarise().failed_check().is_some());

    let copied = asked_twice(PEOPLE, PEOPLE).fit_and_summarise();
    assert!(copied.has_warning("repeats-alike"));
    assert_eq!(copied.failed_check(), None);
}
