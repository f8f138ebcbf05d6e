//! Comparisons that rest on a failed or doubtful fit.

use serde_json::Value;

use super::{compare, estimate_two_mocks, words};
use crate::support::{assert_contains, assert_lacks, assert_starts_with, warnings};

#[test]
fn random_answers_get_no_verdict_and_no_gate() {
    let scratch = estimate_two_mocks(60, "", ["noise = 1000.0", "seed = 1"]);

    let comparison = compare(&scratch, "out:a out:b --fail-above 1");

    let sentence = words(&comparison, "/sentence");
    assert_starts_with(sentence, "No conclusion can be drawn");
    let code = words(&comparison, "/first/failed_check");
    assert_contains(sentence, "because the fit of a ");
    assert_contains(sentence, code);
    assert_lacks(sentence, "adoption");
    assert_eq!(comparison["second"]["failed_check"], Value::Null);
    assert_eq!(comparison["different"], Value::Null);
    assert_starts_with(words(&comparison, "/subgroup_sentence"), "No conclusion");

    let text = scratch.run("compare out:a out:b").ok();
    assert_contains(&text, "mean threshold ‡");
    assert_contains(&text, "simulated adoption ‡");
    assert_contains(&text, "‡ This rests on a fit that failed");

    // Any interval at all is inside this tolerance.
    assert_eq!(comparison["gate"], "inconclusive");
    assert_eq!(comparison["more_personas"], Value::Null);
    let strict = scratch.run("compare out:b out:a --fail-above 1 --strict");
    strict.fails(4, &["failed its own checks"]);
}

#[test]
fn two_kinds_of_respondent_put_the_shape_in_doubt_but_not_the_mean() {
    let two_kinds = "
        threshold = { mean = 0.2, sd = 0.02 }
        [[effects]]
        column = 'gender'
        values = ['female']
        threshold = 0.95
    ";
    let scratch = estimate_two_mocks(250, "", [two_kinds, "seed = 1"]);
    let summary = scratch.json("out/summary.json");
    assert!(warnings(&summary, "a").contains(&"heterogeneity-misfit"));

    let text = scratch.run("compare out:a out:b").ok();
    assert_contains(&text, "never adopt †");
    assert_contains(&text, "simulated adoption †");
    assert_contains(&text, "† In doubt: the respondents of a vary");
    assert_lacks(&text, "mean threshold †");
    let in_doubt = &compare(&scratch, "out:a out:b")["in_doubt"];
    assert!(in_doubt.as_array().unwrap().contains(&"spread".into()));

    assert_lacks(&scratch.run("compare out:b out:b").ok(), "†");
}

#[test]
fn a_log_density_stands_beside_chance_and_one_below_it_is_named() {
    let mocks = [
        "threshold = { mean = -0.5, sd = 0.05 }",
        "threshold = { mean = 0.9, sd = 0.05 }",
    ];
    let scratch = estimate_two_mocks(40, "", mocks);

    // Guessing among three products and none has a log density of ln(1/4).
    let opposed = scratch.run("compare out:a out:b").ok();
    let row = opposed
        .lines()
        .find(|line| line.contains("where guessing gets  "));
    assert_contains(row.unwrap(), "-1.39");
    assert_contains(
        &opposed,
        "The fit of a predicts the choices of b worse than chance",
    );
    assert_eq!(
        compare(&scratch, "out:a out:b")["worse_than_chance"][0],
        true
    );

    assert_lacks(
        &scratch.run("compare out:b out:b").ok(),
        "worse than chance",
    );
}
