//! Intervals cover what they speak of: the respondents, or the population that they came from.

use rayon::prelude::*;

use super::*;
use crate::spread::network::Network;
use crate::spread::sweep::{Crowd, DiffusionSettings, SpreadCell, Testbed};
use crate::support::seed::Stream;

/// This many respondents stand for a whole population.
const POPULATION: usize = 5_000;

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

/// The true coefficients of a whole population, as a posterior of one draw.
fn whole_population(recipe: SurveyRecipe, survey: &SimulatedSurvey) -> Posterior {
    let experiment = &survey.experiment;
    let mock = recipe.mock(experiment);
    let coding = survey.measures().coding;

    let mut everyone = Vec::new();
    for id in 0..POPULATION {
        let tastes = mock.tastes(experiment, Some(&persona(id, &[])), &[]);
        let utility = |colour: f64, size: f64| tastes.utility(Some(&[colour, size]));
        let colour = |level: f64| (utility(level, 0.0) + utility(level, 1.0)) / 2.0;
        let small = (utility(0.0, 0.0) - utility(0.0, 1.0)) / 2.0;
        everyone.push(vec![
            colour(0.0),
            colour(1.0),
            small,
            tastes.social,
            tastes.none,
        ]);
    }
    assert_eq!(everyone[0].len(), coding.size);
    survey.import(&everyone)
}

/// Mixes a fifth of `agents` into `people`, as a study does by default.
fn mix(
    survey: &SimulatedSurvey,
    networks: &[Network],
    people: &Posterior,
    agents: &Posterior,
    seed: u64,
) -> SpreadCell {
    let crowd = |posterior| Crowd {
        name: "",
        posterior,
        traits: &[],
        rounding: None,
    };
    let settings = DiffusionSettings::default();
    let testbed = Testbed::on_networks(
        &survey.experiment,
        &survey.products,
        &settings,
        networks,
        Seed::new(seed),
    )
    .with_shares(&[0.2])
    .with_replicates(settings.replicates);
    testbed
        .mix(crowd(people), vec![crowd(agents)])
        .unwrap()
        .remove(0)
}

/// Whether each interval of one simulated study holds the truth of the whole population.
struct PopulationCheck {
    of_respondents: bool,
    headline: bool,
    adoption: bool,
    amplification: bool,
}

fn check_against_population(
    seed: u64,
    networks: &[Network],
    max_iterations: usize,
) -> PopulationCheck {
    let mut stream = Seed::new(seed).named("population").stream();
    let mut sample = |seed: u64, lowest: f64, highest: f64| {
        let mean = uniform_between(lowest, highest, &mut stream);
        let sd = uniform_between(0.1, 0.3, &mut stream);
        let recipe = SurveyRecipe {
            respondents: 40,
            profile: &format!("threshold = {{ mean = {mean}, sd = {sd} }}"),
            seed,
            ..PEOPLE
        };
        let mut survey = SimulatedSurvey::new(recipe);
        survey.settings.max_iterations = max_iterations;
        let whole = whole_population(recipe, &survey);
        (survey.fit(), whole, survey)
    };
    let (people, all_people, survey) = sample(2 * seed, 0.4, 0.7);
    let (agents, all_agents, _) = sample(2 * seed + 1, 0.2, 0.5);

    // The truth averages out the luck of a run.
    let runs: Vec<SpreadCell> = (1..=4)
        .map(|run| {
            mix(
                &survey,
                networks,
                &all_people,
                &all_agents,
                1_000 * run + seed,
            )
        })
        .collect();
    let adoption = stats::average(runs.iter().map(|run| run.adoption.mean));
    let amplification = stats::average(runs.iter().map(|run| run.amplification.mean));
    let thresholds = survey
        .measures()
        .respondent_thresholds(&all_people.means, &LINE);
    let mean_threshold = stats::mean(&thresholds);

    let summary = survey.summarise(&people);
    let spread = mix(&survey, networks, &people, &agents, seed);
    PopulationCheck {
        of_respondents: covers(summary.mean_threshold.unwrap().interval, mean_threshold),
        headline: covers(
            summary.mean_threshold_with_sampling.unwrap(),
            mean_threshold,
        ),
        adoption: covers(spread.adoption, adoption.unwrap()),
        amplification: covers(spread.amplification, amplification.unwrap()),
    }
}

/// The shares of `studies` whose headline, adoption and amplification cover the population's.
fn population_coverage(studies: u64, networks: &[Network], max_iterations: usize) -> [f64; 3] {
    let checks: Vec<PopulationCheck> = (0..studies)
        .into_par_iter()
        .map(|seed| check_against_population(seed, networks, max_iterations))
        .collect();
    let share =
        |covered: fn(&PopulationCheck) -> bool| stats::share(checks.iter().map(covered)).unwrap();

    let shares = [
        share(|check| check.headline),
        share(|check| check.adoption),
        share(|check| check.amplification),
    ];
    let of_respondents = share(|check| check.of_respondents);
    println!("headline, adoption, amplification {shares:?}; mean_threshold {of_respondents}");
    shares
}

#[test]
fn the_headline_and_the_spread_cover_the_population_in_a_few_studies() {
    let networks = Testbed::reference_networks(500, 3).unwrap();
    for share in population_coverage(20, &networks, 200) {
        assert!(share >= 0.75);
    }
}

#[test]
#[ignore = "long"]
fn long_the_headline_and_the_spread_cover_the_population_in_nine_studies_of_ten() {
    let networks = Testbed::reference_networks(500, 3).unwrap();
    for share in population_coverage(200, &networks, 40_000) {
        assert!((0.85..=0.96).contains(&share));
    }
}

/// Here the luck of a cascade adds little to an interval, so it cannot hide one that is too short.
#[test]
#[ignore = "long"]
fn long_the_spread_on_one_large_network_covers_the_population_too() {
    let networks = Testbed::reference_networks(10_000, 1).unwrap();
    for share in population_coverage(200, &networks, 40_000) {
        assert!((0.85..=0.96).contains(&share));
    }
}

#[test]
fn a_persona_that_was_drawn_twice_counts_once() {
    let survey = SimulatedSurvey::of_people(30);
    let everyone: Vec<Vec<f64>> = survey.fit().respondent_means().map(Vec::from).collect();
    let width_with_ids = |id_of_copy: fn(usize, usize) -> String| {
        let mut posterior = survey.import(&[everyone.as_slice(); 4].concat());
        for index in 30..120 {
            posterior.respondents[index] = id_of_copy(index % 30, index / 30 + 1);
        }
        width(mean_threshold_with_sampling(&posterior, &survey.measures()))
    };

    let once = width(mean_threshold_with_sampling(
        &survey.import(&everyone),
        &survey.measures(),
    ));
    let drawn_again = width_with_ids(|persona, copy| format!("{persona}#{copy}"));
    let lookalikes = width_with_ids(|persona, copy| format!("other {persona}#{copy}"));
    assert!(
        (0.9..1.1).contains(&(drawn_again / once)),
        "{drawn_again} {once}"
    );
    assert!(lookalikes < 0.6 * once, "{lookalikes} {once}");
}
