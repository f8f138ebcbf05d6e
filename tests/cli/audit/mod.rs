//! `audit`: each planted fault is found, and nothing passes for want of data.

mod arms;
mod judges;
mod outside_data;

use serde_json::Value;

use crate::support::{Scratch, assert_contains, assert_lacks, number, population, study};

// The positions of principles on a population's card.
const PROFILE: usize = 0;
const MEMORY: usize = 2;
const MINIMAL_CONTROL: usize = 3;
const UNAWARENESS: usize = 4;
const REALISM: usize = 5;

/// The dials of a mock that has no fault.
const NO_FAULT: &str = "";

/// A study whose population `bot` is played by a mock with these dials. `rest` follows the
/// population's table.
fn mock_study(personas: usize, rest: &str, dials: &str) -> Scratch {
    let tables = population("bot", "mock/bot") + rest;
    let scratch = Scratch::with_study(&study(personas, &tables));
    scratch.write("mocks/bot.toml", dials);
    scratch
}

/// Runs `audit`, and returns what it wrote to `audit.json`.
#[track_caller]
fn run_audit(scratch: &Scratch) -> Value {
    scratch.run("audit study.toml").ok();
    scratch.json("out/audit.json")
}

/// The names of the arms whose verdict has this status.
fn arms_with<'a>(audit: &'a Value, status: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for arm in audit["arms"].as_array().unwrap() {
        if arm["verdict"]["status"] == status {
            names.push(arm["arm"].as_str().unwrap());
        }
    }
    names
}

/// The status of each principle on the first population's card.
fn card(audit: &Value) -> Vec<&str> {
    let mut statuses = Vec::new();
    for principle in audit["cards"][0]["principles"].as_array().unwrap() {
        statuses.push(principle["status"].as_str().unwrap());
    }
    statuses
}

#[test]
fn a_clean_mock_passes_and_the_audit_is_costed_journalled_and_reported() {
    let settings = "
        [audit]
        personas = 50
    ";
    let scratch = mock_study(80, settings, NO_FAULT);

    let forecast = scratch.run("check study.toml").ok();
    let mut lines = forecast.lines();
    assert!(
        lines.any(|line| line.starts_with("audit: bot") && line.contains("6,000")),
        "{forecast}"
    );
    let too_early = scratch.run("audit study.toml --offline");
    too_early.fails(1, &["answers are missing"]);

    scratch.run("run study.toml").ok();

    let audit = scratch.json("out/audit.json");
    assert_eq!(arms_with(&audit, "pass").len(), 10, "{}", audit["arms"]);
    assert_eq!(
        card(&audit),
        ["pass", "fail", "pass", "not tested", "not tested", "fail"]
    );
    let report = scratch.read("out/report.html");
    assert_contains(&report, r#"id="figure-arms""#);
    assert_contains(&report, "no evidence");
    assert_lacks(&report.to_lowercase(), "compliant");

    scratch.copy_journal("out", "replay");
    scratch.run("audit study.toml --offline --out replay").ok();
    scratch.run("report study.toml --out replay").ok();
    assert_eq!(scratch.results("replay"), scratch.results("out"));
}

#[test]
fn the_homophily_example_sets_association_beside_the_truth() {
    let scratch = Scratch::new();
    scratch.run("init . --example homophily").ok();

    let printed = scratch.run("run study.toml").ok();

    assert_contains(&printed, "twelve people of two types");
    let audit = scratch.json("out/audit.json");
    assert_eq!(number(&audit, "/worlds/3/naive/mean").round(), 1.0);
    assert_eq!(number(&audit, "/worlds/3/true_effect"), 0.0);
    assert!(number(&audit, "/interventions/0/spillover/low") > 0.0);
}
