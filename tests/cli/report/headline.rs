//! The headline's interval, and whom it is said to be for.

use serde_json::Value;

use super::shown::Shown;
use crate::support::{
    Scratch, assert_contains, assert_lacks, assert_near, figure, number, population, study,
};

/// An interval of `summary.json` as a table shows it.
fn in_table(interval: &Value) -> String {
    let [mean, low, high] = ["/mean", "/low", "/high"].map(|end| number(interval, end));
    format!("{mean:.3} ({low:.3} to {high:.3})")
}

#[test]
fn the_headline_allows_for_who_was_sampled_and_says_so() {
    let tables = population("people", "mock/people")
        + &population("eager", "mock/eager")
        + "[diffusion]\nnetworks = [{ generator = 'clustered', nodes = 60, count = 3 }]\n\
           replicates = 6";
    let scratch = Scratch::with_study(&study(40, &tables));

    let shown = Shown::by_run(&scratch);

    let people = &scratch.json("out/summary.json")["populations"]["people"];
    let of_population = &people["mean_threshold_with_sampling"];
    let of_respondents = &people["mean_threshold"];
    let [mean, low, high] = ["/mean", "/low", "/high"].map(|end| number(of_population, end));
    assert!(low < number(of_respondents, "/low") - 0.01);

    assert_contains(&shown.terminal, &in_table(of_population));
    assert_lacks(&shown.terminal, &in_table(of_respondents));
    assert_contains(
        &shown.section("finding"),
        &format!(
            "It takes {:.0}% (90% interval {:.0} to {:.0}%) of peers, on average, to move people \
             (mock), against ",
            100.0 * mean,
            100.0 * low,
            100.0 * high
        ),
    );
    let scope = "%); the intervals are for the populations that the personas were drawn from. The";
    assert_contains(&shown.section("finding"), scope);
    let both = format!("{} {}", in_table(of_population), in_table(of_respondents));
    assert_contains(&shown.section("thresholds"), &both);
    let drawn = &scratch.rows("out/figures/finding.csv")[0];
    assert_near(figure(drawn, "low"), low, 1e-6);
    assert_near(figure(drawn, "high"), high, 1e-6);

    shown.assert_both_say("intervals are for the populations that the personas were drawn from");
    assert_contains(&shown.section("methods"), "Bayesian bootstrap over");
    assert_contains(&shown.section("methods"), "Bayesian-bootstrap weights");
    for mark in ["†", "‡", "No conclusion"] {
        shown.assert_neither_says(mark);
    }

    // So few replicates cannot allow for who was sampled, though the threshold still does.
    scratch.edit("study.toml", "replicates = 6", "replicates = 4");
    let shown = Shown::by_run(&scratch);

    shown.assert_both_say("intervals are for these personas only");
    shown.assert_both_say("thresholds are for the populations that the personas were drawn from");
    assert_lacks(&shown.section("methods"), "Bayesian-bootstrap weights");
}

#[test]
fn a_fit_from_the_first_release_speaks_only_of_its_own_personas() {
    let scratch = Scratch::from_fixture("results-1");

    let shown = Shown::by(&scratch, "report", "stored");

    assert_contains(&shown.terminal, "0.229 (0.099 to 0.403)");
    shown.assert_both_say("The interval of the mean threshold is for these personas only.");
    shown.assert_neither_says("were drawn from");
}

#[test]
fn the_methods_give_the_weight_of_repeats() {
    let tables = population("people", "mock/people") + "repeats = 2";
    let scratch = Scratch::with_study(&study(20, &tables));

    let methods = Shown::by_run(&scratch).section("methods");

    let summary = scratch.json("out/summary.json");
    let weight = number(&summary, "/populations/people/repeat_weight/weight");
    assert_contains(&methods, &format!("That weight was {weight:.2} for people"));
}
