//! A society's failed calls are made again, unless later replies build on their gaps.

use serde_json::{Value, json};

use super::lab::Lab;
use super::protocol::{Call, error};
use super::roles::PromptKind;
use super::roles::PromptKind::{Decision, PrivateQuestion};

const RUN: &str = "run study.toml";
const LAST_ROUND: usize = 3;
const RESULTS: [&str; 5] = [
    "events.jsonl",
    "adoption.csv",
    "agents.csv",
    "opinions.csv",
    "society.json",
];

/// The persona whose calls the server turns away.
const UNLUCKY: &str = "p2";

/// Six live agents, who are asked a private question at the end of these rounds.
fn society(question_rounds: &[usize]) -> Lab {
    let table = format!(
        "[society]\nnetwork = {{ generator = 'random', nodes = 6, degree = 3 }}\n\
         rounds = {LAST_ROUND}\n\
         questions = [{{ text = 'Is it good?', rounds = {question_rounds:?} }}]"
    );
    Lab::with_tables("openai-compatible", 6, &table)
}

/// Runs the study while one agent meets HTTP 400 at one step, and then mends the server.
///
/// It returns the call that was turned away.
fn run_with_failure(lab: &Lab, kind: PromptKind, round: usize) -> Call {
    let is_turned_away = move |call: &Call| {
        call.kind() == kind && call.round() == Some(round) && call.persona() == UNLUCKY
    };
    lab.server.behave(move |call| {
        if is_turned_away(call) {
            return error(400, json!({"message": "Bad request"}));
        }
        call.play_along()
    });
    let mut calls = lab.calls_of(RUN);
    lab.server.behave(Call::play_along);

    calls.retain(is_turned_away);
    assert_eq!(calls.len(), 1, "just one call is turned away");
    assert_eq!(rounds_of_failures(lab), [round]);
    calls.remove(0)
}

/// The round of each event that is a failed call.
fn rounds_of_failures(lab: &Lab) -> Vec<usize> {
    let mut rounds = Vec::new();
    for line in lab.scratch.read("out/society/events.jsonl").lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        if event["gap"] == "failed" {
            rounds.push(event["round"].as_u64().unwrap() as usize);
        }
    }
    rounds
}

/// Checks that the society's results are those of a run that never met a failure.
#[track_caller]
fn assert_no_trace_of_failure(lab: &Lab) {
    assert!(rounds_of_failures(lab).is_empty());

    lab.scratch.run("run study.toml --out clean").ok();
    for name in RESULTS {
        let mended = lab.scratch.read(&format!("out/society/{name}"));
        let clean = lab.scratch.read(&format!("clean/society/{name}"));
        assert_eq!(mended, clean, "{name}");
    }
}

/// Checks that the next run makes just the `failed` call, and the run after it none.
#[track_caller]
fn assert_only_retry_is(lab: &Lab, failed: &Call) {
    let calls = lab.calls_of(RUN);
    assert_eq!(calls.len(), 1, "calls of the next run");
    assert_eq!(calls[0].body, failed.body);

    assert!(lab.calls_of(RUN).is_empty());
    assert_no_trace_of_failure(lab);
}

/// The number of calls that `check` says are still to be made.
fn forecast_calls(lab: &Lab) -> usize {
    let forecast = lab.scratch.run("check study.toml").ok();
    let (_, total) = forecast.split_once("In all ").unwrap();
    total.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn a_failed_decision_in_the_last_round_is_asked_again() {
    let lab = society(&[1]);
    let failed = run_with_failure(&lab, Decision, LAST_ROUND);
    assert_only_retry_is(&lab, &failed);
}

#[test]
fn a_closing_question_does_not_keep_the_last_decision_from_being_asked_again() {
    let lab = society(&[LAST_ROUND]);
    let failed = run_with_failure(&lab, Decision, LAST_ROUND);

    // The decision may change what an agent remembers, and so the prompt of its question.
    let calls = lab.calls_of(RUN);
    assert!(!calls.is_empty(), "the decision is not asked again");
    assert_eq!(calls[0].body, failed.body);
    for call in &calls[1..] {
        assert_eq!(call.kind(), PrivateQuestion);
    }
    assert_no_trace_of_failure(&lab);
}

#[test]
fn a_failed_private_question_is_asked_again_whatever_its_round() {
    let question_rounds = [0, 1, LAST_ROUND];
    for round in question_rounds {
        let lab = society(&question_rounds);
        let failed = run_with_failure(&lab, PrivateQuestion, round);
        assert_only_retry_is(&lab, &failed);
    }
}

#[test]
fn a_society_that_is_shortened_and_then_restored_buys_nothing_again() {
    let lab = society(&[1]);
    run_with_failure(&lab, Decision, 1);
    let results = lab.scratch.results("out");

    lab.edit("rounds = 3", "rounds = 1");
    assert_eq!(forecast_calls(&lab), 0);
    assert!(lab.calls_of(RUN).is_empty());

    lab.edit("rounds = 1", "rounds = 3");
    assert!(lab.calls_of(RUN).is_empty());
    assert_eq!(lab.scratch.results("out"), results);
}

#[test]
fn a_failed_decision_that_later_rounds_built_on_stays_and_costs_no_call() {
    for round in 1..LAST_ROUND {
        let lab = society(&[1]);
        run_with_failure(&lab, Decision, round);
        let results = lab.scratch.results("out");

        assert_eq!(forecast_calls(&lab), 0);
        assert!(lab.calls_of(RUN).is_empty());
        assert_eq!(lab.scratch.results("out"), results);
    }
}

#[test]
fn a_retry_leaves_alone_the_failure_that_later_rounds_built_on() {
    let lab = society(&[1]);
    lab.server.behave(|call| {
        if call.kind() == Decision && call.persona() == UNLUCKY {
            return error(400, json!({"message": "Bad request"}));
        }
        call.play_along()
    });
    lab.scratch.run(RUN).ok();
    assert_eq!(rounds_of_failures(&lab), [1, 2, LAST_ROUND]);

    lab.server.behave(Call::play_along);
    let calls = lab.calls_of(RUN);
    let rounds: Vec<_> = calls.iter().map(Call::round).collect();
    assert_eq!(rounds, [Some(LAST_ROUND)]);
    assert_eq!(rounds_of_failures(&lab), [1, 2]);
}

#[test]
fn check_counts_the_calls_that_will_be_made_again() {
    for (kind, round) in [(Decision, LAST_ROUND), (PrivateQuestion, 1)] {
        let lab = society(&[1]);
        run_with_failure(&lab, kind, round);

        let earlier_calls = lab.server.count();
        assert_eq!(forecast_calls(&lab), 1, "{kind:?}");
        assert_eq!(lab.server.count(), earlier_calls);

        lab.scratch.run(RUN).ok();
        assert_eq!(forecast_calls(&lab), 0, "{kind:?}");
    }
}

#[test]
fn an_offline_run_keeps_the_gap_for_a_later_run_to_close() {
    for (kind, round) in [(Decision, LAST_ROUND), (PrivateQuestion, 1)] {
        let lab = society(&[1]);
        let failed = run_with_failure(&lab, kind, round);
        let results = lab.scratch.results("out");

        assert!(lab.calls_of("run study.toml --offline").is_empty());
        assert_eq!(lab.scratch.results("out"), results);
        assert_only_retry_is(&lab, &failed);
    }
}
