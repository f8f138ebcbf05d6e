//! The fit gets back what was put in.

use super::*;

#[test]
fn a_covariate_moves_the_mean_that_it_should_and_no_other() {
    let mut survey = SimulatedSurvey::new(SurveyRecipe {
        respondents: 200,
        profile: "threshold = { mean = 0.4, sd = 0.1 }\n\
                  effects = [{ column = 'town', values = ['north'], threshold = 0.3 }]",
        ..PEOPLE
    });
    survey.settings.covariates = vec!["town".into()];

    let mut effects = survey.fit().parameters;
    effects.retain(|row| row.parameter == "effect of town:north");
    assert_eq!(effects.len(), 7);
    for effect in effects {
        // None moves by the threshold's shift times the mean social weight.
        let truth = if effect.term == "none" {
            0.3 * 6.0
        } else {
            0.0
        };
        assert!((effect.mean - truth).abs() < 3.0 * effect.sd, "{effect:?}");
        assert!(effect.sd < 0.5, "{effect:?}");
    }
}

#[test]
fn held_out_tasks_are_scored_and_never_fitted() {
    let mut survey = SimulatedSurvey::of_people(80);
    survey.settings.holdout_tasks = 2;
    let posterior = survey.fit();
    let summary = survey.summarise(&posterior);
    let score = summary.holdout.unwrap();
    let cross_validated = summary.cross_validated_log_density.unwrap();
    assert_eq!(score.tasks, 160);
    assert!(score.hit_rate > 0.5, "{score:?}");
    assert!(
        (score.log_density - cross_validated).abs() < 0.15,
        "{summary:?}"
    );

    // Spoiling the last two of the twelve answers changes the score, and not the fit.
    for respondent in &mut survey.choices.respondents {
        for choice in &mut respondent.choices[10..] {
            choice.chosen = (choice.chosen + 1) % 4;
        }
    }
    let refitted = survey.fit();
    let spoiled_score = survey.summarise(&refitted).holdout.unwrap();
    assert_eq!(refitted.draws, posterior.draws);
    assert!(spoiled_score.log_density < score.chance);
}

/// The posterior sd of a respondent's mean threshold, averaged over every other respondent.
fn mean_posterior_sd(posterior: &Posterior, measures: &Measures, first: usize) -> f64 {
    let mut sds = Vec::new();
    for respondent in (first..posterior.respondents.len()).step_by(2) {
        let mut thresholds = Vec::new();
        for coefficients in posterior.draws_of(respondent) {
            thresholds.extend(measures.respondent_thresholds(coefficients, &LINE));
        }
        sds.push(stats::sd(&thresholds));
    }
    stats::mean(&sds)
}

#[test]
fn gaps_widen_a_respondents_interval_and_do_not_move_the_mean() {
    // Respondents take turns to answer all twelve tasks, one, and none.
    let mut survey = SimulatedSurvey::of_people(150);
    let mut true_thresholds = Vec::new();
    for (index, respondent) in survey.choices.respondents.iter_mut().enumerate() {
        respondent.gaps = [0, 11, 12][index % 3];
        respondent.choices.drain(..respondent.gaps);
        if !respondent.choices.is_empty() {
            true_thresholds.push(survey.thresholds[index]);
        }
    }

    let posterior = survey.fit();
    let summary = survey.summarise(&posterior);
    assert_eq!(summary.respondents, 100);
    assert_eq!(summary.choices, 650);
    assert_eq!(summary.gaps, 1_150);

    let truth = stats::mean(&true_thresholds);
    let estimate = summary.mean_threshold.unwrap().interval.mean;
    assert!((estimate - truth).abs() < 0.04, "{summary:?} {truth}");

    // One answer says little, so that respondent's sd is nearly the whole population's spread.
    let measures = survey.measures();
    let after_twelve = mean_posterior_sd(&posterior, &measures, 0);
    let after_one = mean_posterior_sd(&posterior, &measures, 1);
    let spread = summary.thresholds.unwrap().spread.mean;
    assert!(
        (0.8..1.1).contains(&(after_one / spread)),
        "{after_one} {spread}"
    );
    assert!(
        after_twelve < 0.85 * after_one,
        "{after_twelve} {after_one}"
    );
}

#[test]
fn the_spread_of_near_deterministic_respondents_is_recovered() {
    for sd in [0.03, 0.15] {
        let profile = format!(
            "threshold = {{ mean = 0.6, sd = {sd} }}\n\
             social = {{ mean = 6.0, sd = 0.3 }}\n\
             taste = {{ mean = 0.6, sd = 0.1 }}"
        );
        let survey = SimulatedSurvey::new(SurveyRecipe {
            respondents: 200,
            profile: &profile,
            noise: 0.15,
            ..PEOPLE
        });

        let summary = survey.fit_and_summarise();
        let spread = summary.thresholds.as_ref().unwrap().spread;
        let truth = stats::sd(&survey.thresholds);
        println!("spread of thresholds {spread:.3}, truly {truth:.3}");
        assert!((1.0 / 1.5..1.5).contains(&(spread.mean / truth)));
        assert_eq!(summary.warnings, []);
    }
}
