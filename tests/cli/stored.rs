//! What users stored in format 1 must open whole in every later version.

use std::path::Path;

use crate::support::{Scratch, files_under, number};

/// A study with every section, and its output folder.
fn stored() -> Scratch {
    let (root, scratch) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/study-1"),
        Scratch::new(),
    );
    for path in files_under(&root) {
        scratch.write(
            &path.strip_prefix(&root).unwrap().to_string_lossy(),
            std::fs::read(&path).unwrap(),
        );
    }
    scratch
}

#[test]
fn stored_estimates_can_be_compared_without_their_study() {
    let scratch = stored();
    std::fs::remove_file(scratch.path("study.toml")).unwrap();
    let found =
        serde_json::from_str(&scratch.run("compare stored:one stored:two --json").ok()).unwrap();
    let mean = |name: &str| {
        number(
            &scratch.json("stored/summary.json"),
            &format!("/populations/{name}/mean_threshold/mean"),
        )
    };
    assert!(
        (number(&found, "/mean_threshold_difference/mean") - (mean("one") - mean("two"))).abs()
            < 1e-12
    );
}

#[test]
fn a_stored_survey_audit_and_society_replay_with_the_same_answers() {
    let scratch = stored();
    scratch.copy_journal("stored", "out");
    scratch.run("run study.toml --offline").ok();
    for name in [
        "populations/one/choices.csv",
        "populations/two/choices.csv",
        "society/events.jsonl",
        "society/events-1.jsonl",
    ] {
        assert_eq!(
            scratch.read(&format!("out/{name}")),
            scratch.read(&format!("stored/{name}")),
            "{name}"
        );
    }
    assert_eq!(
        scratch.json("out/audit.json")["probes"],
        scratch.json("stored/audit.json")["probes"]
    );
}
