//! The fit gets back what was put in.

use rayon::prelude::*;

use super::*;
use crate::support::seed::Stream;
use crate::support::stats::Interval;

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

/// How the 90% intervals of one simulated study compare with the truth.
struct IntervalCheck {
    /// Whether the interval holds the true mean of the respondents' thresholds.
    covers_mean: bool,
    /// The same for the sd of those thresholds.
    covers_spread: bool,
    /// The width of the interval for the mean.
    width: f64,
}

/// The counts and the mean width over many such studies.
#[derive(Debug)]
struct IntervalCoverage {
    means: usize,
    spreads: usize,
    width: f64,
}

fn covers(interval: Interval, truth: f64) -> bool {
    (interval.low..=interval.high).contains(&truth)
}

fn uniform_between(low: f64, high: f64, stream: &mut Stream) -> f64 {
    low + (high - low) * stream.uniform()
}

fn check_intervals(seed: u64, respondents: usize, max_iterations: usize) -> IntervalCheck {
    let mut stream = Seed::new(seed).named("population").stream();
    let mean = uniform_between(0.3, 0.8, &mut stream);
    let sd = uniform_between(0.05, 0.3, &mut stream);
    let noise = uniform_between(0.5, 1.5, &mut stream);
    let mut survey = SimulatedSurvey::new(SurveyRecipe {
        respondents,
        profile: &format!("threshold = {{ mean = {mean}, sd = {sd} }}"),
        noise,
        seed,
        ..PEOPLE
    });
    survey.settings.max_iterations = max_iterations;

    let summary = survey.fit_and_summarise();
    let mean_threshold = summary.mean_threshold.unwrap().interval;
    let spread = summary.thresholds.unwrap().spread;
    IntervalCheck {
        covers_mean: covers(mean_threshold, stats::mean(&survey.thresholds)),
        covers_spread: covers(spread, stats::sd(&survey.thresholds)),
        width: mean_threshold.high - mean_threshold.low,
    }
}

fn coverage(studies: u64, respondents: usize, max_iterations: usize) -> IntervalCoverage {
    let checks: Vec<IntervalCheck> = (0..studies)
        .into_par_iter()
        .map(|seed| check_intervals(seed, respondents, max_iterations))
        .collect();
    let coverage = IntervalCoverage {
        means: checks.iter().filter(|check| check.covers_mean).count(),
        spreads: checks.iter().filter(|check| check.covers_spread).count(),
        width: stats::average(checks.iter().map(|check| check.width)).unwrap(),
    };
    println!("{coverage:.3?} in {studies} studies");
    coverage
}

#[test]
fn intervals_cover_the_mean_threshold_in_a_few_studies() {
    let coverage = coverage(20, 40, 200);
    // True 90% intervals cover fewer than 15 of 20 once in 90 times.
    assert!(coverage.means >= 15);
    assert!(coverage.spreads >= 15);
    assert!(coverage.width < 0.15);
}

#[test]
#[ignore = "long"]
fn long_intervals_cover_the_mean_threshold_in_nine_studies_of_ten() {
    let coverage = coverage(100, 150, 40_000);
    assert!((84..=96).contains(&coverage.means));
    // These truths are not drawn from the prior, and the interval for the spread errs on the wide
    // side.
    assert!(coverage.spreads >= 84);
}
