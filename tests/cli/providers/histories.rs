//! A society that was played keeps its history, whatever happens to the survey or the fit.

use std::fs;

use super::lab::Lab;
use super::protocol::Call;
use super::roles::PromptKind;
use super::server::Response;
use crate::support::{assert_lacks, population};

const SOCIETY: &str = "
[society]
network = { generator = 'random', nodes = 40, degree = 4 }
live_share = 0.5
rounds = 4
";
const RUN: &str = "run study.toml";
const EVENTS: &str = "out/society/events.jsonl";

/// A lab in which the society has been played, after a survey whose fifth call was rejected.
fn played() -> Lab {
    let lab = Lab::with_tables("openai", 8, SOCIETY);
    lab.server.behave(|call| match call.number {
        4 => Response::new(400, "{}"),
        _ => call.play_along(),
    });
    lab.scratch.run(RUN).ok();
    lab.server.behave(Call::play_along);
    lab
}

#[test]
fn a_survey_that_is_mended_costs_one_call() {
    let lab = played();
    let events = lab.scratch.read(EVENTS);

    let calls = lab.calls_of(RUN);

    assert_eq!(calls.len(), 1);
    assert_eq!(calls[0].kind(), PromptKind::Task);
    assert_eq!(lab.scratch.read(EVENTS), events);
}

#[test]
fn a_respondent_who_joins_the_fit_later_changes_no_round() {
    let lab = Lab::with_tables("openai", 8, SOCIETY);
    lab.server.behave(|call| match call.kind() {
        PromptKind::Task if call.persona() == "p3" => Response::new(400, "{}"),
        _ => call.play_along(),
    });
    lab.scratch.run(RUN).ok();
    let events = lab.scratch.read(EVENTS);
    lab.server.behave(Call::play_along);

    assert_eq!(lab.calls_of(RUN).len(), super::lab::TASKS);
    assert_eq!(lab.scratch.read(EVENTS), events);
}

#[test]
fn another_fit_costs_no_call_until_the_thresholds_are_drawn_again() {
    let lab = played();
    lab.scratch.run(RUN).ok();
    let events = lab.scratch.read(EVENTS);
    let calls = lab.server.count();

    for setting in [
        "holdout_tasks = 6",
        "covariates = ['name']",
        "prior = 'bayesm'",
    ] {
        lab.edit("[estimate]", &format!("[estimate]\n{setting}"));

        let ended = lab.scratch.run(RUN);

        ended.ok_with_notes(&["keeps the thresholds that it was played with"]);
        assert_eq!(lab.server.count(), calls, "{setting}");
        assert_eq!(lab.scratch.read(EVENTS), events, "{setting}");
    }

    let redrawn = lab.scratch.run("run study.toml --redraw");
    redrawn.ok_with_notes(&["would be asked again"]);
    let new_events = lab.scratch.read(EVENTS);
    assert_ne!(new_events, events);

    assert_lacks(&lab.scratch.run(RUN).stderr, "keeps the thresholds");
    assert_eq!(lab.scratch.read(EVENTS), new_events);
}

#[test]
fn a_monotone_response_outdates_the_thresholds_that_the_line_gave() {
    let lab = played();
    lab.scratch.run(RUN).ok();
    lab.scratch.run("run study.toml --redraw").ok();
    lab.edit("[estimate]", "[estimate]\nsocial_response = 'monotone'");

    let kept = lab.scratch.run(RUN);
    kept.ok_with_notes(&["keeps the thresholds"]);

    lab.scratch.run("run study.toml --redraw").ok();
    assert_lacks(&lab.scratch.run(RUN).stderr, "keeps the thresholds");
}

#[test]
fn a_society_whose_members_change_is_not_played_again_without_a_word() {
    let changes = [
        ("study.toml", "live_share = 0.5", "live_share = 0.6"),
        ("study.toml", "rounds = 4", "rounds = 4\nseed = 9"),
        ("people.csv", "p8,p8", "p8,p8\np9,p9"),
    ];
    for (file, old, new) in changes {
        let lab = played();
        let calls = lab.server.count();
        lab.scratch.edit(file, old, new);

        let stopped = lab.scratch.run("run study.toml --no-rebuy");

        let words = [
            "society: main",
            "would be asked again",
            "this stage made no call",
        ];
        stopped.fails(2, &words);
        let later_calls = lab.server.calls().split_off(calls);
        assert!(later_calls.iter().all(|call| call.round().is_none()));
    }
}

#[test]
fn another_baseline_gets_thresholds_of_its_own() {
    let lab = played();
    let other = population("other", "mock/eager");
    lab.edit("[estimate]", &format!("{other}[estimate]"));
    lab.edit(
        "rounds = 4",
        "rounds = 4\npopulation = 'bot'\nbaseline = 'other'",
    );

    assert_lacks(&lab.scratch.run(RUN).stderr, "keeps the thresholds");

    let records = lab.records();
    let draws = records
        .iter()
        .filter(|record| record["step"] == "thresholds");
    assert_eq!(draws.count(), 2);
}

/// Keeps a copy of the journal in `backup`, and then changes a byte in the first record of `step`.
fn damage(lab: &Lab, step: &str) {
    lab.scratch.copy_journal("out", "backup");
    let mark = format!("\"step\":\"{step}");
    for segment in lab.segments() {
        let text = fs::read_to_string(&segment).unwrap();
        if text.contains(&mark) {
            fs::write(segment, text.replacen(&mark, &mark.to_uppercase(), 1)).unwrap();
            return;
        }
    }
    panic!("no record of {step}");
}

#[test]
fn damage_stops_a_run_before_the_history_forks() {
    for step in ["round 1,", "thresholds"] {
        let lab = played();
        lab.scratch.run(RUN).ok();
        let events = lab.scratch.read(EVENTS);
        let calls = lab.server.count();
        damage(&lab, step);

        lab.scratch
            .run("run study.toml --yes")
            .fails(1, &["journal merge", "--rebuy"]);
        lab.scratch.run("journal merge out backup").ok();
        lab.scratch.run(RUN).ok();

        assert_eq!(lab.server.count(), calls, "{step}");
        assert_eq!(lab.scratch.read(EVENTS), events, "{step}");
    }
}

#[test]
fn without_a_copy_the_user_can_go_on() {
    let lab = played();
    damage(&lab, "round 1,");

    let calls = lab.calls_of("run study.toml --rebuy");

    assert!(calls.iter().any(|call| call.round() == Some(1)));
}

#[test]
fn damage_to_the_survey_costs_one_call_and_no_round() {
    let lab = played();
    lab.scratch.run(RUN).ok();
    damage(&lab, "task 3");

    assert_eq!(lab.calls_of(RUN).len(), 1);
}
