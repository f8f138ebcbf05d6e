//! The fit gets back what was put in.

use rayon::prelude::*;

use super::*;
use crate::support::stats::Interval;

fn covers(interval: Interval, truth: f64) -> bool {
    (interval.low..=interval.high).contains(&truth)
}

#[test]
fn a_covariate_moves_the_mean_that_it_should_and_no_other() {
    let profile = "threshold = { mean = 0.4, sd = 0.1 }\n\
                   effects = [{ column = 'town', values = ['north'], threshold = 0.3 }]";
    let mut survey = Survey::new(200, profile, 1.0, 1);
    survey.settings.covariates = vec!["town".into()];
    let parameters = survey.fit().0.parameters;
    let effects: Vec<_> = parameters
        .iter()
        .filter(|own| own.parameter == "effect of town:north")
        .collect();
    assert_eq!(effects.len(), 7);
    for effect in effects {
        // The threshold's shift times the mean social weight.
        let truth = if effect.term == "none" {
            0.3 * 6.0
        } else {
            0.0
        };
        assert!(
            (effect.mean - truth).abs() < 3.0 * effect.sd && effect.sd < 0.5,
            "{effect:?}"
        );
    }
}

#[test]
fn held_out_tasks_are_scored_and_never_fitted() {
    let mut survey = Survey::of_people(80, 1);
    survey.settings.holdout_tasks = 2;
    let (posterior, summary) = survey.fit();
    let score = summary.holdout.unwrap();
    assert!(score.tasks == 160 && score.hit_rate > 0.5, "{score:?}");
    assert!(
        (score.log_density - summary.cross_validated_log_density.unwrap()).abs() < 0.15,
        "{summary:?}"
    );
    for own in &mut survey.choices.respondents {
        own.choices[10..]
            .iter_mut()
            .for_each(|choice| choice.picked = (choice.picked + 1) % 4);
    }
    let (same, spoiled) = survey.fit();
    assert_eq!(same.draws, posterior.draws);
    assert!(spoiled.holdout.unwrap().log_density < score.chance);
}

#[test]
fn gaps_widen_a_respondents_interval_and_do_not_move_the_mean() {
    let mut survey = Survey::of_people(150, 1);
    for (place, own) in survey.choices.respondents.iter_mut().enumerate() {
        own.gaps = own.choices.drain(..[0, 11, 12][place % 3]).count();
    }
    let (posterior, summary) = survey.fit();
    assert_eq!(
        (summary.respondents, summary.choices, summary.gaps),
        (100, 650, 1_150)
    );
    let answered = survey
        .thresholds
        .iter()
        .enumerate()
        .filter(|(place, _)| place % 3 < 2);
    let truth = stats::average(answered.map(|(_, &threshold)| threshold)).unwrap();
    assert!(
        (summary.mean_threshold.unwrap().interval.mean - truth).abs() < 0.04,
        "{summary:?} {truth}"
    );
    let measures = survey.measures();
    let doubt = |who| {
        stats::sd(
            &posterior
                .draws_of(who)
                .flat_map(|own| measures.respondent_thresholds(own))
                .collect::<Vec<_>>(),
        )
    };
    let [whole, gappy] =
        [0, 1].map(|first| stats::average((first..100).step_by(2).map(doubt)).unwrap());
    // One answer says little, so that respondent's doubt is nearly the whole population's spread.
    let spread = summary.thresholds.unwrap().spread;
    assert!(
        (0.8..1.1).contains(&(gappy / spread.mean)) && whole < 0.85 * gappy,
        "{whole} {gappy} {spread}"
    );
}

#[test]
fn the_spread_of_near_deterministic_respondents_is_recovered() {
    for sd in [0.03, 0.15] {
        let profile = format!(
            "threshold = {{ mean = 0.6, sd = {sd} }}\nsocial = {{ mean = 6.0, sd = 0.3 }}\ntaste = {{ mean = 0.6, sd = 0.1 }}"
        );
        let survey = Survey::new(200, &profile, 0.15, 1);
        let summary = survey.fit().1;
        let (found, truth) = (
            summary.thresholds.as_ref().unwrap().spread,
            stats::sd(&survey.thresholds),
        );
        println!("spread of thresholds {found:.3}, truly {truth:.3}");
        assert!((1.0 / 1.5..1.5).contains(&(found.mean / truth)));
        assert_eq!(summary.warnings, []);
    }
}

#[derive(Debug)]
struct Coverage {
    /// The studies whose 90% interval holds the true mean of their respondents' thresholds.
    means: usize,
    /// The same for the sd of those thresholds.
    spreads: usize,
    /// The mean width of the interval for the mean.
    width: f64,
}

fn coverage(studies: u64, respondents: usize, max_iterations: usize) -> Coverage {
    let study = |seed: u64| {
        let mut stream = Seed::new(seed).named("population").stream();
        let [mean, sd, noise] = [(0.3, 0.8), (0.05, 0.3), (0.5, 1.5)]
            .map(|(low, high)| low + (high - low) * stream.uniform());
        let profile = format!("threshold = {{ mean = {mean}, sd = {sd} }}");
        let mut survey = Survey::new(respondents, &profile, noise, seed);
        survey.settings.max_iterations = max_iterations;
        let summary = survey.fit().1;
        let (interval, spread) = (
            summary.mean_threshold.unwrap().interval,
            summary.thresholds.unwrap().spread,
        );
        let truth = &survey.thresholds;
        (
            covers(interval, stats::mean(truth)),
            covers(spread, stats::sd(truth)),
            interval.high - interval.low,
        )
    };
    let all: Vec<_> = (0..studies).into_par_iter().map(study).collect();
    let found = Coverage {
        means: all.iter().filter(|own| own.0).count(),
        spreads: all.iter().filter(|own| own.1).count(),
        width: stats::average(all.iter().map(|own| own.2)).unwrap(),
    };
    println!("{found:.3?} in {studies} studies");
    found
}

#[test]
fn intervals_cover_the_mean_threshold_in_a_few_studies() {
    let Coverage {
        means,
        spreads,
        width,
    } = coverage(20, 40, 200);
    // True 90% intervals cover fewer than 15 of 20 once in 90 times.
    assert!(means >= 15 && spreads >= 15 && width < 0.15);
}

#[test]
#[ignore = "long"]
fn long_intervals_cover_the_mean_threshold_in_nine_studies_of_ten() {
    let Coverage { means, spreads, .. } = coverage(100, 150, 40_000);
    assert!((84..=96).contains(&means));
    // These truths are not drawn from the prior, and the interval for the spread errs on the wide side.
    assert!(spreads >= 84);
}
