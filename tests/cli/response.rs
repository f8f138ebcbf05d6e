//! The response to peers: the test of the line, and the monotone curve from the study file to the
//! spread.

use serde_json::json;

use crate::providers::lab::journal_records;
use crate::support::{Scratch, assert_contains, number, population, study, warnings};

const MONOTONE: &str = "[estimate]\nsocial_response = 'monotone'\n";

/// People who answer to the square root of the share of peers, with eager agents mixed in.
fn concave_study() -> Scratch {
    let tables = [
        &population("people", "mock/concave"),
        &population("eager", "mock/eager"),
        "[diffusion]
         networks = [{ generator = 'clustered', nodes = 300 }]
         agent_shares = [0.0, 0.2]\n",
    ];
    let scratch = Scratch::with_study(&study(120, &tables.concat()));
    scratch.write(
        "mocks/concave.toml",
        "social_power = 0.5\nthreshold = { mean = 0.6, sd = 0.15 }",
    );
    scratch
}

#[test]
fn the_warning_leads_to_a_curve_that_lowers_thresholds_and_buys_nothing() {
    let scratch = concave_study();
    let stdout = scratch.run("run study.toml").ok();
    assert_contains(&stdout, "\"monotone\"");
    let linear = scratch.json("out/summary.json");
    assert!(warnings(&linear, "people").contains(&"non-linear-social"));
    assert!(!warnings(&linear, "eager").contains(&"non-linear-social"));
    assert!(linear["unshown_shares"].is_null());
    let calls = journal_records(&scratch, "out").len();

    scratch.write("study.toml", scratch.read("study.toml") + MONOTONE);
    let stdout = scratch.run("run study.toml").ok();
    let curved = scratch.json("out/summary.json");
    assert_eq!(journal_records(&scratch, "out").len(), calls);
    assert_eq!(warnings(&curved, "people"), Vec::<&str>::new());

    let at_a_fifth = number(&curved, "/populations/people/social_curve/response/1/mean");
    assert!((at_a_fifth - 0.2_f64.sqrt()).abs() < 0.08, "{at_a_fifth}");
    let adoption = "/populations/eager/simulated_spread/adoption/mean";
    assert!(number(&curved, adoption) > number(&linear, adoption));

    // Few of these thresholds lie below 20%, so the next gap moves adoption most.
    assert_eq!(curved["unshown_shares"]["widest_gap"], json!([0.2, 0.5]));
    assert!(number(&curved, "/unshown_shares/allowed/0/adoption/0") < number(&curved, adoption));
    assert!(number(&curved, "/unshown_shares/allowed/0/adoption/1") > number(&curved, adoption));
    assert_contains(&stdout, "30% and 40%");
}

#[test]
fn two_levels_leave_the_whole_response_open() {
    let scratch = concave_study();
    let levels = "[0.0, 0.2, 0.5, 0.8, 1.0]";
    let study = scratch.read("study.toml").replace(levels, "[0.1, 0.7]");
    scratch.write("study.toml", study + MONOTONE);

    let stdout = scratch.run("run study.toml").ok();

    let summary = scratch.json("out/summary.json");
    assert_eq!(summary["unshown_shares"]["widest_gap"], json!([0.1, 0.7]));
    assert_contains(&stdout, "30% and 50%");
}

#[test]
fn a_stored_curve_gives_shards_the_same_spread() {
    let scratch = concave_study();
    scratch.write("study.toml", scratch.read("study.toml") + MONOTONE);
    scratch.run("run study.toml").ok();
    let whole = ["out/sweep.json", "out/cascades.csv"].map(|name| scratch.read(name));

    for shard in ["1/2", "2/2"] {
        scratch
            .run(&format!("simulate study.toml --shard {shard}"))
            .ok();
    }
    scratch.run("merge study.toml").ok();
    let merged = ["out/sweep.json", "out/cascades.csv"].map(|name| scratch.read(name));
    assert!(merged == whole);
}

#[test]
fn an_unknown_response_is_refused_with_the_known_ones() {
    let tables = population("people", "mock/people") + &MONOTONE.replace("monotone", "concave");
    let scratch = Scratch::with_study(&study(10, &tables));
    scratch
        .run("check study.toml")
        .fails(2, &["study.toml", "concave", "monotone"]);
}
