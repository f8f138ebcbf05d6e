//! The intervals of a difference.

use serde_json::Value;

use super::{compare, estimate_two_mocks, margin, words};
use crate::support::{
    EXPERIMENT, PARTWORTHS_HEADER, Scratch, assert_contains, assert_lacks, assert_near, number,
    population_from_partworths,
};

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

#[test]
fn the_difference_allows_for_who_was_sampled_and_what_personas_share_cancels() {
    let mock = "threshold = { mean = 0.5, sd = 0.3 }\nnoise = 0.5\n";
    let alike = estimate_two_mocks(
        100,
        "",
        [mock, &mock.replace("noise = 0.5", "noise = 0.45")],
    );
    let unlike = estimate_two_mocks(100, "", [mock, &format!("{mock}seed = 7")]);

    let paired = compare(&alike, "out:a out:b");
    let summary = alike.json("out/summary.json");
    for end in ["low", "high"] {
        let stored = format!("/populations/a/mean_threshold_with_sampling/{end}");
        let shown = format!("/first/mean_threshold_with_sampling/{end}");
        assert_near(number(&paired, &shown), number(&summary, &stored), 1e-12);
    }
    let low = number(&paired, "/first/mean_threshold_with_sampling/low");
    let sentence = words(&paired, "/sentence");
    assert_contains(sentence, &format!("({low:.3} to "));
    assert_contains(
        sentence,
        "the population that the 100 personas were sampled from",
    );

    // Personas with unrelated quirks on the two sides are as good as two samples.
    let as_two_samples = |comparison: &Value| {
        let first = margin(comparison, "/first/mean_threshold_with_sampling");
        first.hypot(margin(comparison, "/second/mean_threshold_with_sampling"))
    };
    let unrelated = compare(&unlike, "out:a out:b");
    let sampled = margin(&unrelated, "/mean_threshold_difference");
    assert_near(sampled / as_two_samples(&unrelated), 1.0, 0.15);
    assert!(sampled > 1.5 * margin(&unrelated, "/mean_threshold/difference"));

    let with_pairing = margin(&paired, "/mean_threshold_difference");
    assert!(with_pairing < 0.8 * as_two_samples(&paired));
    assert!(with_pairing > margin(&paired, "/mean_threshold/difference"));
}

#[test]
fn every_threshold_goes_through_its_own_sides_curve() {
    let monotone = "[estimate]\nsocial_response = 'monotone'";
    let scratch = estimate_two_mocks(60, monotone, ["social_power = 0.3", "seed = 1"]);

    let comparison = compare(&scratch, "out:a out:b");

    // The chains recorded the overall means, and the subgroups' are worked out from the draws.
    let mut from_subgroups = 0.0;
    for group in comparison["subgroups"].as_array().unwrap() {
        if words(group, "/name").starts_with("gender") {
            let share = number(group, "/respondents/0") / 60.0;
            from_subgroups += share * number(group, "/simultaneous_difference/mean");
        }
    }
    let overall = number(&comparison, "/mean_threshold_difference/mean");
    assert_near(from_subgroups, overall, 0.005);
}

#[test]
fn a_fit_of_the_first_release_gets_its_interval_from_its_posterior() {
    let scratch = Scratch::from_fixture("study-1");
    assert_lacks(&scratch.read("stored/summary.json"), "with_sampling");

    let comparison = compare(&scratch, "stored:one stored:two");

    let sampled = margin(&comparison, "/first/mean_threshold_with_sampling");
    assert!(sampled > margin(&comparison, "/first/mean_threshold"));
}
