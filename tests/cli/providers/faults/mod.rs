//! Faults that pass, faults that cost an answer, and faults that stop the run.

mod responses;

use std::time::{Duration, Instant};

use responses::{lasting_faults, passing_faults, plain};

use super::lab::{Lab, TASKS, VENDORS, clean_answers};
use super::protocol::Call;
use super::server::Response;
use crate::support::assert_lacks;

const PERSONAS: usize = 10;

/// Checks that a run gives the `clean` answers though three calls in ten meet a passing fault.
fn assert_survives_passing_faults(vendor: &str, clean: &str) {
    let lab = Lab::new(vendor, PERSONAS, "timeout_seconds = 2");
    let faults = passing_faults(vendor);
    let kinds = faults.len();
    lab.server.behave(move |call| {
        let last_digit = call.number % 10;
        if ![0, 3, 6].contains(&last_digit) {
            return call.answer();
        }
        let faults_so_far = call.number / 10 * 3 + last_digit / 3;
        faults[faults_so_far % kinds].clone()
    });

    let failed_calls = lab.calls_to_finish() * 3 / 10;

    assert!(
        failed_calls > 2 * kinds,
        "{vendor}: each fault must come more than once"
    );
    assert_eq!(lab.answers(), clean, "{vendor}");
    let records = lab.records().len();
    assert_eq!(records, PERSONAS * TASKS, "{vendor}: a fault was stored");
}

#[test]
fn a_server_that_fails_three_calls_in_ten_gives_the_same_choices() {
    let clean = clean_answers(PERSONAS);

    // Most of the time goes on waiting, so the vendors run side by side.
    std::thread::scope(|scope| {
        for vendor in VENDORS {
            scope.spawn(|| assert_survives_passing_faults(vendor, &clean));
        }
    });
}

/// Checks that `fault` stops a run halfway, and that resuming it gives the `clean` answers.
fn assert_stops_and_resumes(vendor: &str, fault: Response, clean: &str) {
    const ANSWERED: usize = 25;
    let case = format!("{vendor} {fault:?}");
    let lab = Lab::new(vendor, PERSONAS, "concurrency = 1");
    lab.server.behave(move |call| {
        if call.number < ANSWERED {
            call.answer()
        } else {
            fault.clone()
        }
    });

    let ended = lab.elicit("");

    // A bare 400 may be peculiar to one persona, until several have met it.
    let failed_calls = if case.contains("Bad request") { 8 } else { 1 };
    assert_eq!(lab.server.count(), ANSWERED + failed_calls, "{case}");
    ended.fails(1, &["HTTP", "run the same command again to resume"]);
    assert!(!lab.scratch.path("out/populations").exists(), "{case}");

    lab.server.behave(Call::answer);
    assert_eq!(lab.calls_to_finish(), PERSONAS * TASKS - ANSWERED, "{case}");
    assert_eq!(lab.answers(), clean, "{case}");
}

#[test]
fn each_lasting_fault_stops_the_run_and_a_resume_gives_the_same_choices() {
    let clean = clean_answers(PERSONAS);

    for vendor in VENDORS {
        for fault in lasting_faults(vendor) {
            assert_stops_and_resumes(vendor, fault, &clean);
        }
    }
}

#[test]
fn a_400_for_one_persona_leaves_gaps_and_enters_no_conversation() {
    let lab = Lab::new("openai", 4, "concurrency = 1");
    lab.server.behave(|call| match call.persona().as_str() {
        "p2" => plain(400, "Poisoned."),
        "p3" if call.number < 4 => plain(400, "Poisoned."),
        _ => call.answer(),
    });

    let ended = lab.elicit("");

    ended.ok_with_notes(&["warning", "p2", "Poisoned."]);
    let mut failed = vec!["p2"; TASKS];
    failed.push("p3");
    assert_eq!(lab.with_outcome("failed"), failed);
    assert_eq!(lab.server.count(), 4 * TASKS);
    for call in lab.server.calls() {
        assert_lacks(&call.body.to_string(), "Poisoned");
    }

    let with_gaps = lab.answers();
    lab.elicit("--offline").ok();
    assert_eq!(lab.answers(), with_gaps);

    lab.server.behave(Call::answer);
    assert_eq!(lab.calls_to_finish(), TASKS + 1);
    assert_eq!(lab.with_outcome("failed"), Vec::<String>::new());
}

#[test]
fn a_400_or_401_for_all_stops_early_with_no_estimates() {
    for (status, personas, command) in [
        (400, 100, "run study.toml"),
        (401, 100, "run study.toml"),
        (400, 2, "run study.toml"),
        (400, 100, "run study.toml --pilot 1"),
    ] {
        let lab = Lab::new("openai", personas, "concurrency = 4");
        lab.server
            .behave(move |_| plain(status, "Unsupported parameter."));

        let ended = lab.scratch.run(command);

        ended.fails(1, &["Unsupported parameter."]);
        let calls = lab.server.count();
        assert!(calls < 2 * TASKS, "{calls} calls");
        assert!(lab.scratch.results("out").is_empty());
    }
}

#[test]
fn a_400_for_all_stops_a_small_study_with_repeats_too() {
    let lab = Lab::new("openai", 5, "repeats = 2");
    lab.server.behave(|call| match call.number {
        0..10 => call.answer(),
        _ => plain(400, "Unsupported."),
    });

    lab.elicit("").fails(1, &["cannot go on", "Unsupported."]);
}

#[test]
fn a_call_that_failed_is_not_tried_again_by_the_audit_so_a_replay_finds_the_same() {
    let settings = "
        [estimate]
        max_iterations = 100

        [audit]
        arms = []
    ";
    let lab = Lab::new("openai", 3, settings);
    lab.server.behave(|call| match call.number {
        5 => plain(400, "Just once."),
        _ => call.answer(),
    });

    lab.scratch.run("run study.toml").ok();
    lab.scratch.copy_journal("out", "replay");
    lab.scratch
        .run("run study.toml --offline --out replay")
        .ok();

    assert_eq!(lab.with_outcome("failed").len(), 1);
    assert_eq!(lab.server.count(), 3 * TASKS);
    assert_eq!(lab.scratch.results("replay"), lab.scratch.results("out"));
}

/// This checks only lower bounds, which a busy machine cannot break.
#[test]
fn waits_and_rates_are_kept() {
    let told_to_wait = Lab::new("openai", 1, "");
    told_to_wait.server.behave(|call| match call.number {
        0 => plain(429, "Too fast.").header("retry-after", "1.5"),
        _ => call.answer(),
    });
    let few_requests = Lab::new("openai", 1, "requests_per_minute = 400");
    let few_tokens = Lab::new("openai", 1, "tokens_per_minute = 180_000");

    for lab in [told_to_wait, few_requests, few_tokens] {
        let started = Instant::now();
        lab.elicit("").ok();
        let elapsed = started.elapsed();

        let study = lab.scratch.read("study.toml");
        assert!(elapsed >= Duration::from_millis(1_500), "{study}");
    }
}
