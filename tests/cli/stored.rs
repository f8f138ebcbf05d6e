//! What users stored in format 1 must open whole in every later version.
//!
//! Each fixture is a study, and its output folder `stored` as the first release wrote it. A
//! posterior may differ between processors, so no figure that is fitted here is compared with one.

use std::fs;

use serde_json::{Value, json};

use crate::providers::lab::journal_records;
use crate::support::{Scratch, assert_lacks, assert_near, files_under, number};

/// Mocks answered this study. Its folder has the records of all stages, but few of their tables.
const MOCK_STUDY: &str = "study-1";

/// A server answered this one, at an address where nothing listens. Its folder has every result.
const SERVED_STUDY: &str = "results-1";

const REPORT: &str = "report study.toml --out stored";

#[test]
fn stored_estimates_can_be_compared_without_their_study() {
    let scratch = Scratch::from_fixture(MOCK_STUDY);
    fs::remove_file(scratch.path("study.toml")).unwrap();

    let stdout = scratch.run("compare stored:one stored:two --json").ok();
    let comparison: Value = serde_json::from_str(&stdout).unwrap();
    let difference = number(&comparison, "/mean_threshold_difference/mean");

    let summary = scratch.json("stored/summary.json");
    let one = number(&summary, "/populations/one/mean_threshold/mean");
    let two = number(&summary, "/populations/two/mean_threshold/mean");
    assert_near(difference, one - two, 1e-12);
}

/// Runs a fixture's study from its journal alone, and checks that it gives what was stored.
///
/// That is the events of both arms, the judge's probes and these `tables`.
#[track_caller]
fn assert_journal_replays(fixture: &str, flags: &str, tables: &[&str]) {
    let scratch = Scratch::from_fixture(fixture);
    scratch.copy_journal("stored", "out");
    scratch.run(&format!("run study.toml {flags}")).ok();

    let events = ["society/events.jsonl", "society/events-1.jsonl"];
    for name in [tables, &events].concat() {
        let replayed = scratch.read(&format!("out/{name}"));
        assert_eq!(replayed, scratch.read(&format!("stored/{name}")), "{name}");
    }

    let probes = &scratch.json("stored/audit.json")["probes"];
    assert!(!probes.as_array().unwrap().is_empty());
    assert_eq!(&scratch.json("out/audit.json")["probes"], probes);

    // A call that was made, or one that failed, would have left a record.
    let records = journal_records(&scratch, "out");
    assert_eq!(records.len(), journal_records(&scratch, "stored").len());
}

#[test]
fn a_stored_survey_audit_and_society_replay_with_the_same_answers() {
    let choices = ["populations/one/choices.csv", "populations/two/choices.csv"];
    assert_journal_replays(MOCK_STUDY, "--offline", &choices);
}

#[test]
fn a_servers_journal_replays_with_no_call_whether_offline_or_not() {
    let tables = [
        "populations/chat/answers.csv",
        "populations/chat/choices.csv",
    ];
    for flags in ["--offline", ""] {
        assert_journal_replays(SERVED_STUDY, flags, &tables);
    }
}

/// Runs `report` on the stored folder, and checks that it changes no file that was there.
///
/// It returns the notes and warnings.
#[track_caller]
fn report_keeping_every_file(scratch: &Scratch) -> String {
    let mut stored_files = Vec::new();
    for path in files_under(&scratch.path("stored")) {
        stored_files.push((fs::read(&path).unwrap(), path));
    }

    let ended = scratch.run(REPORT);
    assert_eq!(ended.code, Some(0), "{}", ended.stderr);

    for (bytes, path) in stored_files {
        let is_kept = fs::read(&path).is_ok_and(|found| found == bytes);
        assert!(is_kept, "{} changed:\n{}", path.display(), ended.stderr);
    }
    ended.stderr
}

#[track_caller]
fn assert_report_shows(scratch: &Scratch, phrases: &[&str]) {
    let page = scratch.read("stored/report.html");
    for phrase in phrases {
        assert!(page.contains(phrase), "no `{phrase}` in the report");
    }
}

/// Replaces the value at a JSON pointer in a stored record, which has no hash to give that away.
fn plant(scratch: &Scratch, record: &str, pointer: &str, value: Value) {
    let name = format!("stored/{record}");
    let mut contents = scratch.json(&name);
    *contents.pointer_mut(pointer).unwrap() = value;
    scratch.write(&name, contents.to_string());
}

/// Plants in the audit and the society figures that no run would give, and returns their words.
fn plant_in_audit_and_society(scratch: &Scratch) -> [&'static str; 2] {
    let spillover = json!({"mean": 7.65, "low": 5.43, "high": 9.87});
    plant(
        scratch,
        "audit.json",
        "/interventions/0/spillover",
        spillover,
    );

    let forecast = json!({"mean": 0.432, "low": 0.321, "high": 0.543});
    let society = scratch.json("stored/society/society.json");
    let last_round = society["arms"][0]["forecast"].as_array().unwrap().len() - 1;
    let pointer = format!("/arms/0/forecast/{last_round}");
    plant(scratch, "society/society.json", &pointer, forecast);

    ["7.65 (5.43 to 9.87)", "43.2% (32.1 to 54.3)"]
}

#[test]
fn a_stored_folder_is_reported_with_nothing_fitted_simulated_or_warned_of() {
    let scratch = Scratch::from_fixture(SERVED_STUDY);

    // A fit, a sweep and a result that is removed would each be noted.
    assert_eq!(report_keeping_every_file(&scratch), "");

    let mean_threshold = "0.229 (0.099 to 0.403)";
    let simulated_adoption = "74.3% (51.7 to 91.7)";
    let shift_of_audit_arm = "+0.248 (-0.110 to +0.606)";
    let forecast_of_society = "97.9% (87.5 to 100.0)";
    assert_report_shows(
        &scratch,
        &[
            mean_threshold,
            simulated_adoption,
            shift_of_audit_arm,
            forecast_of_society,
        ],
    );
}

/// The same processor could work the stored figures out again, but it could not work these out.
#[test]
fn the_report_takes_its_figures_from_the_stored_sweep_audit_and_society() {
    let scratch = Scratch::from_fixture(SERVED_STUDY);
    let phrases = plant_in_audit_and_society(&scratch);
    let adoption = json!({"mean": 0.234, "low": 0.123, "high": 0.345});
    plant(&scratch, "sweep.json", "/cells/1/adoption", adoption);

    scratch.run(REPORT).ok();
    assert_report_shows(&scratch, &phrases);
    assert_report_shows(&scratch, &["23.4% (12.3 to 34.5)"]);
}

#[test]
fn the_report_takes_its_figures_from_the_stored_fit() {
    let scratch = Scratch::from_fixture(SERVED_STUDY);
    let name = "stored/populations/chat/posterior.bin";
    let bytes = fs::read(scratch.path(name)).unwrap();
    let header_end = bytes.iter().position(|&byte| byte == b'\n').unwrap();
    let (header, draws) = bytes.split_at(header_end);

    // The header ends with a checksum, as a line of the journal does.
    let header = std::str::from_utf8(header).unwrap();
    let (contents, _) = header.rsplit_once(r#","sum":""#).unwrap();
    let contents = contents.replace("0.2287954223715008", "0.321");
    let sum = &blake3::hash(contents.as_bytes()).to_hex()[..16];
    let header = format!(r#"{contents},"sum":"{sum}"}}"#);
    scratch.write(name, [header.as_bytes(), draws].concat());

    scratch.run(REPORT).ok();
    assert_report_shows(&scratch, &["0.321 (0.099 to 0.403)"]);
}

#[test]
fn the_stored_audit_and_society_of_mocks_are_read_and_kept() {
    let scratch = Scratch::from_fixture(MOCK_STUDY);
    let phrases = plant_in_audit_and_society(&scratch);

    // This folder lacks the sweep's tables, so its sweep is run again. Nothing else is.
    fs::remove_file(scratch.path("stored/sweep.json")).unwrap();
    fs::remove_file(scratch.path("stored/summary.json")).unwrap();
    let notes = report_keeping_every_file(&scratch);
    for word in ["estimating", "audit", "society"] {
        assert_lacks(&notes, word);
    }
    assert_report_shows(&scratch, &phrases);
}

#[test]
fn only_run_renews_the_fits_of_the_first_release_and_it_buys_nothing() {
    let scratch = Scratch::from_fixture(SERVED_STUDY);
    let calls = journal_records(&scratch, "stored").len();
    let headline = |scratch: &Scratch| {
        let summary = scratch.json("stored/summary.json");
        summary["populations"]["chat"]["mean_threshold_with_sampling"].clone()
    };

    scratch.run("estimate study.toml --out stored").ok();
    assert!(headline(&scratch).is_null());
    assert!(scratch.path("stored/audit.json").exists());

    scratch
        .run("run study.toml --out stored")
        .ok_with_notes(&["an earlier release"]);
    assert!(headline(&scratch)["low"].is_number());
    assert!(scratch.path("stored/audit.json").exists());
    assert_eq!(journal_records(&scratch, "stored").len(), calls);
}

#[test]
fn shards_of_stored_fits_make_no_allowance_that_earlier_shards_would_lack() {
    let scratch = Scratch::from_fixture(SERVED_STUDY);
    scratch
        .run("simulate study.toml --out stored --shard 1/1")
        .ok();
    scratch.run("merge study.toml --out stored").ok();
    assert!(scratch.json("stored/sweep.json")["with_sampling"].is_null());

    scratch.run("run study.toml --out stored --offline").ok();
    assert_eq!(scratch.json("stored/sweep.json")["with_sampling"], true);
}
