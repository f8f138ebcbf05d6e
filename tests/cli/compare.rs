//! `compare`: did anything change, and does it matter?

use serde_json::Value;

use crate::support::{
    EXPERIMENT, PARTWORTHS_HEADER, Scratch, assert_contains, assert_near, assert_starts_with,
    number, population, population_from_partworths, study,
};

/// A mock, the same one asked afresh, and another mock that plays the same personas.
const THREE_MOCKS: &str = "
    [[populations]]
    name = 'old'
    model = 'mock/old'

    [[populations]]
    name = 'again'
    model = 'mock/old'
    max_tokens = 9

    [[populations]]
    name = 'new'
    model = 'mock/new'
";

/// Estimates a study of [`THREE_MOCKS`], in which the new mock is the old one with this effect.
fn estimate_with_effect(study: &str, effect: &str) -> Scratch {
    let mock = "threshold = { mean = 0.4, sd = 0.15 }\n";
    let scratch = Scratch::with_study(study);
    scratch.write("mocks/old.toml", mock);
    scratch.write("mocks/new.toml", format!("{mock}[[effects]]\n{effect}"));

    scratch.run("elicit study.toml").ok();
    scratch.run("estimate study.toml").ok();
    scratch
}

#[track_caller]
fn compare(scratch: &Scratch, pair: &str) -> Value {
    let printed = scratch.run(&format!("compare {pair} --json")).ok();
    serde_json::from_str(&printed).unwrap()
}

#[test]
fn a_shift_is_measured_and_fires_the_alarm_and_fresh_answers_do_not() {
    let scratch = estimate_with_effect(&study(120, THREE_MOCKS), "threshold = 0.2");

    let shifted = compare(&scratch, "out:new out:old");
    let difference = &shifted["mean_threshold_difference"];
    assert_near(number(difference, "/mean"), 0.19, 0.05);
    assert_near(number(&shifted, "/wasserstein/mean"), 0.19, 0.05);
    assert!(number(&shifted, "/simulated_adoption/ratio/high") < 1.0);
    assert_eq!(number(&shifted, "/agreement/tasks"), 120.0 * 12.0);

    let reversed = compare(&scratch, "out:old out:new");
    let reversed_low = number(&reversed, "/mean_threshold_difference/low");
    assert_near(reversed_low, -number(difference, "/high"), 1e-9);

    let alarm = scratch.run("compare out:old out:new --fail-above 0.1");
    assert_starts_with(
        &alarm.stdout,
        "It takes less peer adoption to move old than new",
    );
    alarm.fails(3, &["wholly beyond"]);
    scratch
        .run("compare out:old out:new --fail-above 0.19")
        .ok();

    let afresh = scratch.run("compare out:again out:old --fail-above 0.02");
    assert_starts_with(&afresh.ok(), "There is no clear difference");

    let misspelt = scratch.run("compare out:old out:nwe");
    misspelt.fails(2, &["no estimates for `nwe`"]);
    let ambiguous = scratch.run("compare out out:new");
    ambiguous.fails(2, &["OUT:POPULATION"]);
}

#[test]
fn a_shift_in_one_subgroup_comes_first_also_when_traits_are_joined_from_a_file() {
    let effect = "
        column = 'age'
        values = ['45-54']
        threshold = 0.35
    ";
    let scratch = estimate_with_effect(&study(250, THREE_MOCKS), effect);

    let comparison = compare(&scratch, "out:new out:old");

    let subgroups = comparison["subgroups"].as_array().unwrap();
    assert_eq!(subgroups[0]["name"], "age: 45-54");
    assert_eq!(subgroups[0]["small"], false);
    assert!(
        number(&subgroups[0], "/mean_threshold/difference/low")
            > number(&comparison, "/mean_threshold_difference/high")
    );
    assert!(subgroups.iter().any(|group| group["small"] == true));

    let imported = "
        [[populations]]
        name = 'new'
        choices = 'out/populations/new/choices.csv'

        [[populations]]
        name = 'old'
        choices = 'out/populations/old/choices.csv'
        demographics = 'people.csv'
    ";
    let people = include_str!("../../personas/synthetic-us-adults.csv");
    scratch.write("people.csv", people);
    scratch.write("read.toml", format!("{EXPERIMENT}{imported}"));
    scratch.run("estimate read.toml --out read").ok();

    let comparison = compare(&scratch, "read:new read:old");
    assert_eq!(comparison["subgroups"][0]["name"], "age: 45-54");
}

/// Runs another study in the same folder, with its results in `out`.
#[track_caller]
fn run_variant(scratch: &Scratch, out: &str, study: &str) {
    scratch.write("other.toml", study);
    scratch.run(&format!("run other.toml --out {out}")).ok();
}

#[test]
fn repeats_give_the_noise_and_other_experiments_are_refused_by_name() {
    let asked_once = study(40, &population("bot", "mock/people"));
    let scratch = Scratch::with_study(&format!("{asked_once}repeats = 3"));
    scratch.run("run study.toml").ok();

    let strangers = asked_once.replace("tasks = 12", "tasks = 10\nseed = 5");
    run_variant(&scratch, "strangers", &strangers);
    let comparison = compare(&scratch, "out:bot strangers:bot");
    let noise = number(&comparison, "/repeat_noise");
    assert!((0.001..0.2).contains(&noise), "{comparison}");
    assert!(number(&comparison, "/first/agreement_with_itself") > 0.5);
    assert!(number(&comparison, "/first_predicts_second/hit_rate") > 0.5);
    assert_eq!(comparison["different_respondents"], true);

    run_variant(&scratch, "level", &asked_once.replace("blue", "mauve"));
    let refused = scratch.run("compare out:bot level:bot");
    refused.fails(2, &["the levels of `colour`", "mauve"]);

    run_variant(
        &scratch,
        "wording",
        &asked_once.replace("bicycle", "tandem"),
    );
    let refused = scratch.run("compare out:bot wording:bot");
    refused.fails(2, &["the scenario", "tandem"]);
}

#[test]
fn imported_partworths_get_intervals_by_resampling() {
    let scratch = Scratch::new();
    let mut study = EXPERIMENT.to_owned();
    for name in ["a", "b"] {
        let mut partworths = PARTWORTHS_HEADER.to_owned();
        for per_cent in 0..100 {
            partworths += &format!("{name}{per_cent},0,0,0,0,0,100,{per_cent}\n");
        }
        let file = format!("{name}.csv");
        scratch.write(&file, partworths);
        study += &population_from_partworths(name, &file);
    }
    scratch.write("study.toml", study);
    scratch.run("estimate study.toml").ok();

    let comparison = compare(&scratch, "out:a out:b");

    // Two samples of 100 from a uniform distribution: 1.645 × √(2 / 12 / 100).
    let high = number(&comparison, "/mean_threshold_difference/high");
    assert_near(high, 0.067, 0.01);
    assert!(number(&comparison, "/spread/difference/high") > 0.01);
    assert!(number(&comparison, "/wasserstein_noise") > 0.01);
}

/// A table of forty rows, numbered from 1, that all hold these cells.
fn numbered_rows(header: &str, cells: &str) -> String {
    let mut table = header.to_owned();
    for id in 1..=40 {
        table += &format!("{id},{cells}\n");
    }
    table
}

#[test]
fn two_files_that_number_their_rows_alike_hold_strangers_if_their_traits_differ() {
    let scratch = Scratch::new();
    let partworths = numbered_rows(PARTWORTHS_HEADER, "0,0,0,0,0,2,1");
    scratch.write("worths.csv", partworths);
    let mut study = EXPERIMENT.to_owned();
    for (name, country) in [("a", "US"), ("b", "DE"), ("c", "us")] {
        let file = format!("{name}.csv");
        scratch.write(&file, numbered_rows("id,country\n", country));
        study += &population_from_partworths(name, "worths.csv");
        study += &format!("demographics = '{file}'\n");
    }
    scratch.write("study.toml", study);
    scratch.run("estimate study.toml").ok();

    let across_countries = compare(&scratch, "out:a out:b");
    let within_country = scratch.run("compare out:a out:c").ok();

    assert_eq!(across_countries["different_respondents"], true);
    assert_contains(&within_country, "taken to be the same people");
}

#[test]
#[ignore = "long"]
fn long_false_alarms_are_rare_and_a_shift_of_a_tenth_is_caught() {
    let example = include_str!("../../studies/messaging-app.toml");
    let start = example.find("[experiment]").unwrap();
    let end = example.find("[personas]").unwrap();
    let experiment = &example[start..end];

    let mut false_alarms = 0;
    let mut caught = 0;
    for trial in 0..50 {
        let seeded = experiment.replace("tasks = 14", &format!("tasks = 14\nseed = {trial}"));
        let study = format!("personas.count = 280\n{seeded}{THREE_MOCKS}");
        let scratch = estimate_with_effect(&study, "threshold = 0.1");

        if compare(&scratch, "out:again out:old")["different"] == true {
            false_alarms += 1;
        }
        if compare(&scratch, "out:new out:old")["different"] == true {
            caught += 1;
        }
    }

    println!("false alarms: {false_alarms} of 50; shifts caught: {caught} of 50");
    assert!(false_alarms <= 9);
    assert!(caught >= 45);
}
