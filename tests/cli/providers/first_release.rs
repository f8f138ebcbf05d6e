//! Journals in which the first release read replies loosely, wrongly or not at all.
//!
//! The first release wrote the fixture `journal-1-loose`. Each persona has two tasks, and gives the
//! reply that its name stands for to the first.

use std::collections::BTreeMap;
use std::net::TcpListener;

use super::server::Server;
use crate::support::{Scratch, assert_contains, assert_lacks};

/// The address in the fixture's study, and so in its cache keys.
const ADDRESS: &str = "127.0.0.1:18433";

/// A copy of a fixture, with its journal in the output folder.
fn with_stored_journal(fixture: &str) -> Scratch {
    let scratch = Scratch::from_fixture(fixture);
    scratch.copy_journal(".", "out");
    scratch
}

/// The label, or else the outcome, of each persona's first task.
fn first_answers(scratch: &Scratch, file: &str) -> BTreeMap<String, String> {
    let mut answers = BTreeMap::new();
    for row in scratch.rows(file) {
        let column = if row["label"].is_empty() {
            "outcome"
        } else {
            "label"
        };
        answers
            .entry(row["respondent"].clone())
            .or_insert(row[column].clone());
    }
    answers
}

/// Checks that only these personas' first answers differ from those of the first release.
#[track_caller]
fn assert_changes(scratch: &Scratch, changes: &[(&str, &str)]) {
    let mut expected = first_answers(scratch, "first-answers.csv");
    for &(persona, answer) in changes {
        assert_ne!(expected[persona], answer);
        expected.insert(persona.to_owned(), answer.to_owned());
    }
    assert_eq!(
        first_answers(scratch, "out/populations/bot/answers.csv"),
        expected
    );
}

const CONFIRMED_CHANGES: [(&str, &str); 4] = [
    ("boxed", "B"),
    ("chatty", "C"),
    ("rejecting", "C"),
    ("retracting", "C"),
];

#[test]
fn a_loose_journal_replays_with_no_call_and_only_plain_misreadings_change() {
    for flags in ["--offline", ""] {
        let scratch = with_stored_journal("journal-1-loose");

        let ended = scratch.run(&format!("elicit study.toml {flags}"));

        assert_contains(&ended.stderr, "`groundswell run study.toml --confirm`");
        let printed = ended.ok();
        assert_contains(&printed, "loose-reading");
        assert_contains(&printed, "corrected-reading");
        let changes = [
            ("boxed", "B"),
            ("rejecting", "unreadable"),
            ("retracting", "unreadable"),
        ];
        assert_changes(&scratch, &changes);
        assert_eq!(super::lab::journal_segments(&scratch, "out").len(), 1);
    }
}

#[test]
fn one_command_confirms_just_the_loose_and_the_misread() {
    let scratch = with_stored_journal("journal-1-loose");
    let server = Server::start_on(TcpListener::bind(ADDRESS).unwrap());
    server.behave(|call| call.say("C"));

    scratch.run("run study.toml --confirm").ok();

    let mut asked = Vec::new();
    for call in server.calls() {
        assert!(call.is_confirmation());
        asked.push(call.persona());
    }
    asked.sort();
    assert_eq!(asked, ["chatty", "rejecting", "retracting"]);
    assert_changes(&scratch, &CONFIRMED_CHANGES);

    let replayed = scratch.run("run study.toml --offline");
    assert_lacks(&replayed.stderr, "--confirm");
    assert_lacks(&replayed.ok(), "loose-reading");
    assert_changes(&scratch, &CONFIRMED_CHANGES);
}

#[test]
fn a_stored_journal_with_confirmations_and_a_loss_replays() {
    let scratch = with_stored_journal("journal-1-confirmed");

    scratch.run("elicit study.toml --offline").ok();

    let answers = scratch.read("out/populations/bot/answers.csv");
    assert_eq!(answers, scratch.read("answers.csv"));
    assert_contains(
        &scratch.run("journal stats out").ok(),
        "1 call brought no reply",
    );
}

/// A copy of a study that the first release audited and played. Nothing listens at its address.
fn finished_study() -> Scratch {
    let scratch = Scratch::from_fixture("results-1");
    scratch.copy_journal("stored", "out");
    scratch
}

#[test]
fn a_society_of_the_first_release_keeps_its_history_under_another_prior() {
    let scratch = finished_study();
    scratch.edit(
        "study.toml",
        "estimate = {",
        "estimate = { prior = 'bayesm',",
    );

    let ended = scratch.run("run study.toml --offline");

    ended.ok_with_notes(&["keeps the thresholds"]);
    let events = scratch.read("out/society/events.jsonl");
    assert_eq!(events, scratch.read("stored/society/events.jsonl"));
}

#[test]
fn a_judge_who_shared_anothers_replies_is_left_out_and_nothing_is_bought() {
    let scratch = finished_study();
    let twin = "
        [[judges]]
        name = 'twin'
        model = 'openai-compatible/m'
        base_url = 'http://127.0.0.1:18432/v1'
        temperature = 0.0
    ";
    scratch.write("study.toml", scratch.read("study.toml") + twin);

    let ended = scratch.run("audit study.toml --offline");

    ended.ok_with_notes(&["`twin` is left out", "--rebuy"]);
    let probes = &scratch.json("out/audit.json")["probes"];
    assert_eq!(probes, &scratch.json("stored/audit.json")["probes"]);
    assert_contains(&scratch.run("check study.toml").ok(), "In all 0 calls");
}
