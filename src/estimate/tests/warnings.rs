//! Each warning is raised where its fault is planted, and nowhere else.

use super::*;

fn codes(summary: &PopulationSummary) -> Vec<&str> {
    summary
        .warnings
        .iter()
        .map(|warning| warning.code.as_str())
        .collect()
}

/// The warnings about a survey that may be too faulty to converge.
fn codes_after_a_short_fit(mut survey: Survey) -> Vec<String> {
    survey.settings.max_iterations = 300;
    codes(&survey.fit().1)
        .into_iter()
        .filter(|&code| code != "not-converged")
        .map(String::from)
        .collect()
}

#[test]
fn clean_answers_raise_nothing() {
    for (seed, prior) in [
        (1, Prior::HalfT),
        (2, Prior::Choicemodelr),
        (3, Prior::Bayesm),
    ] {
        let mut survey = Survey::of_people(60, seed);
        survey.settings.prior = prior;
        let summary = survey.fit().1;
        assert_eq!(summary.warnings, []);
        assert!(summary.max_rhat.unwrap() <= 1.01 && summary.min_ess.unwrap() >= 400.0);
    }
}

#[test]
fn none_rarely_chosen() {
    let survey = Survey::new(60, "threshold = { mean = -0.5 }", 1.0, 1);
    assert_eq!(codes_after_a_short_fit(survey), ["none-rarely-chosen"]);
}

#[test]
fn not_converged() {
    let mut survey = Survey::of_people(60, 1);
    survey.settings.max_iterations = 20;
    let summary = survey.fit().1;
    assert_eq!(
        (codes(&summary), summary.iterations),
        (vec!["not-converged"], Some(20))
    );
}

#[test]
fn random_answers_fit_poorly_with_or_without_a_holdout() {
    for holdout_tasks in [0, 3] {
        for prior in [Prior::HalfT, Prior::Choicemodelr] {
            let mut survey = Survey::new(60, "", 1e6, 1);
            survey.settings = EstimateSettings {
                holdout_tasks,
                prior,
                ..survey.settings
            };
            assert_eq!(
                codes_after_a_short_fit(survey),
                ["poor-fit", "weak-social-effect"]
            );
        }
    }
}

#[test]
fn copied_repeats_are_flagged_and_do_not_hide_random_answers_and_fresh_ones_are_not() {
    let with_repeats = |mut survey: Survey, later: Survey| {
        for (own, later) in survey
            .choices
            .respondents
            .iter_mut()
            .zip(later.choices.respondents)
        {
            own.choices
                .extend(later.choices.into_iter().map(|choice| Choice {
                    repeat: 2,
                    ..choice
                }));
        }
        codes_after_a_short_fit(survey)
    };
    let (random, people) = (|| Survey::new(60, "", 1e6, 1), || Survey::of_people(60, 1));
    assert_eq!(
        with_repeats(random(), random()),
        ["poor-fit", "weak-social-effect", "repeats-alike"]
    );
    assert_eq!(with_repeats(people(), people()), ["repeats-alike"]);
    assert_eq!(
        with_repeats(people(), Survey::with_luck(60, PEOPLE, 1.0, 1, "again")),
        [""; 0]
    );
}

#[test]
fn imported_partworths_fit_poorly_if_none_has_the_wrong_sign() {
    let survey = Survey::of_people(60, 1);
    let mut everyone: Vec<Vec<f64>> = survey.fit().0.means.chunks(5).map(Vec::from).collect();
    assert_eq!(codes(&survey.import(&everyone)), ["no-posterior"]);
    everyone.iter_mut().for_each(|own| own[4] = -own[4]);
    let summary = survey.import(&everyone);
    assert_eq!(codes(&summary), ["poor-fit", "no-posterior"]);
    assert!(
        summary.warnings[0]
            .message
            .contains("Check how none is coded")
    );
}

#[test]
fn weak_social_effect() {
    let survey = Survey::new(
        60,
        "social = { mean = 0.0, sd = 0.3 }\ntaste = { mean = 1.5, sd = 0.4 }",
        1.0,
        1,
    );
    assert_eq!(codes_after_a_short_fit(survey), ["weak-social-effect"]);
}

#[test]
fn many_gaps() {
    for (lost, expected) in [(1, &[][..]), (2, &["many-gaps"])] {
        let mut survey = Survey::of_people(60, 1);
        for own in &mut survey.choices.respondents {
            own.gaps = own.choices.drain(..lost).count();
        }
        assert_eq!(codes_after_a_short_fit(survey), expected);
    }
}

#[test]
fn collinear() {
    let mut survey = Survey::of_people(60, 1);
    // Only red bicycles are large.
    survey.each_choice(|choice| {
        choice
            .task
            .cells
            .chunks_mut(3)
            .for_each(|profile| profile[1] = f64::from(profile[0] == 0.0));
    });
    assert_eq!(codes_after_a_short_fit(survey), ["collinear"]);
}
