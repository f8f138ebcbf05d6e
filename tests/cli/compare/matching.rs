//! Whether two sides share an experiment and respondents, and what follows if they do.

use serde_json::Value;

use super::{KnownThreshold, compare, drawn_again, import, words};
use crate::support::{
    EXPERIMENT, PARTWORTHS_HEADER, Scratch, assert_contains, assert_near, number, population,
    population_from_partworths, study,
};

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
    let still_refused = scratch.run("compare out:bot level:bot --allow-different-wording");
    still_refused.fails(2, &["the levels of `colour`"]);

    run_variant(
        &scratch,
        "wording",
        &asked_once.replace("bicycle", "tandem"),
    );
    let refused = scratch.run("compare out:bot wording:bot");
    refused.fails(2, &["the scenario", "tandem"]);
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
fn another_language_is_compared_on_request_and_named() {
    let english = study(40, &population("bot", "mock/people"));
    let scratch = Scratch::with_study(&english);
    scratch.run("run study.toml").ok();
    let german = english
        .replace("tasks = 12", "tasks = 12\nlanguage = 'de'")
        .replace("You are choosing a bicycle.", "Sie wählen ein Fahrrad.");
    run_variant(&scratch, "de", &german);

    let refused = scratch.run("compare de:bot out:bot");
    refused.fails(2, &["the language", "--allow-different-wording"]);

    let comparison = compare(&scratch, "de:bot out:bot --allow-different-wording");
    assert_contains(
        words(&comparison, "/sentence"),
        "differ in the language (de against en) and the scenario,",
    );
    let differences = comparison["wording_differences"].as_array().unwrap();
    assert_eq!(differences.len(), 2);
    assert_eq!(differences[1]["first"], "Sie wählen ein Fahrrad.");
}

#[test]
fn twins_are_correlated_with_their_people_and_correct_nothing() {
    // A twin has 3 parts of its person's quirk and 4 of its own, so r is 3/5.
    let mut people = Vec::new();
    let mut twins = Vec::new();
    for index in 0..160 {
        let shared = [-1.0, 1.0][index % 2];
        let unshared = [-1.0, 1.0][index / 2 % 2];
        let known = |threshold: f64| KnownThreshold {
            id: format!("p{index}"),
            threshold,
        };
        twins.push(known(0.3 + 0.03 * shared + 0.04 * unshared));
        if index < 40 {
            people.push(known(0.6 + 0.1 * shared));
        }
    }
    let twins = drawn_again(twins, 2);
    let scratch = Scratch::new();
    let evidence = ["evidence = 'model'", "evidence = 'human'"];
    import(&scratch, [&twins, &people], evidence);

    for pair in ["out:a out:b", "out:b out:a"] {
        let found = &compare(&scratch, pair)["twins"];
        assert_eq!(found["played_by"], "a");
        assert_eq!(found["people"], 40);
        assert_eq!(found["personas"], 160);
        assert_near(number(found, "/r/mean"), 0.6, 1e-5);
        // tanh(atanh(0.6) − 1.645 / √37)
        assert_near(number(found, "/r/low"), 0.399, 0.001);
        assert_near(number(found, "/saving_limit"), 0.36, 1e-5);
        assert_near(number(found, "/saving"), 0.27, 1e-5);
    }
    let comparison = compare(&scratch, "out:a out:b");
    assert_near(
        number(&comparison, "/second/mean_threshold_with_sampling/mean"),
        0.6,
        0.002,
    );
    assert_contains(&scratch.run("compare out:a out:b").ok(), "27.0%");

    // Two models are not twins, and neither are strangers who have the same ids.
    import(&scratch, [&twins, &people], ["evidence = 'model'"; 2]);
    assert_eq!(compare(&scratch, "out:a out:b")["twins"], Value::Null);

    let mut keys = Vec::new();
    for (kind, country) in evidence.into_iter().zip(["US", "DE"]) {
        let mut table = "id,country\n".to_owned();
        for twin in &twins {
            table += &format!("{},{country}\n", twin.id);
        }
        scratch.write(&format!("{country}.csv"), table);
        keys.push(format!("{kind}\ndemographics = '{country}.csv'"));
    }
    import(&scratch, [&twins, &people], [&keys[0], &keys[1]]);
    assert_eq!(compare(&scratch, "out:a out:b")["twins"], Value::Null);
}
