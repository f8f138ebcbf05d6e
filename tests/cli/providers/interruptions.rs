//! Runs that are killed, interrupted or doubled.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, RwLock};
use std::time::Duration;

use super::lab::{Lab, TASKS, clean_answers};
use super::server::Response;

const CONCURRENCY: usize = 4;

fn lab(personas: usize) -> Lab {
    Lab::new("openai", personas, &format!("concurrency = {CONCURRENCY}"))
}

fn start(lab: &Lab) -> Child {
    lab.scratch
        .command("elicit study.toml")
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// A run that has had `answered` replies, and waits for as many more as it may.
fn held_after(lab: &Lab, answered: usize) -> Child {
    lab.server.hold_from(answered);
    let run = start(lab);
    lab.server.wait_for(answered + CONCURRENCY);
    run
}

fn signal(run: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", run.id())])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn twenty_kills_repeat_only_the_calls_in_flight() {
    const PERSONAS: usize = 40;
    let lab = lab(PERSONAS);
    let mut wasted = 0;
    for kill in 1..=20 {
        let (before, safe) = (lab.server.count(), lab.journalled());
        // The kill lands somewhere among replies and writes, and the hold keeps the run from finishing.
        lab.server.hold_from(before + kill + 6);
        let mut run = start(&lab);
        lab.server.wait_for(before + kill);
        run.kill().unwrap();
        assert_eq!(run.wait().unwrap().signal(), Some(9));
        lab.server.release();
        lab.server.wait_until_idle();
        let (calls, now_safe) = (lab.server.calls(), lab.journalled());
        assert!(
            calls[before..]
                .iter()
                .all(|call| !safe.contains(&(call.persona(), call.turn())))
        );
        assert!(now_safe.is_superset(&safe));
        let lost = calls.len() - now_safe.len() - wasted;
        assert!(lost <= CONCURRENCY, "kill {kill} lost {lost} calls");
        wasted += lost;
    }
    lab.elicit("").ok();
    assert_eq!(lab.server.count(), PERSONAS * TASKS + wasted);
    assert_eq!(lab.answers(), clean_answers(PERSONAS));
}

#[test]
fn ctrl_c_drains_and_says_how_to_resume() {
    for name in ["INT", "TERM"] {
        let lab = lab(8);
        let mut run = held_after(&lab, 20);
        signal(&run, name);
        let mut notes = BufReader::new(run.stderr.take().unwrap())
            .lines()
            .map(Result::unwrap);
        assert!(notes.any(|note| note.contains("waiting for the calls in flight")));
        lab.server.release();
        assert!(notes.any(|note| note.contains("run the same command again to resume")));
        assert_eq!(run.wait().unwrap().code(), Some(1));
        assert_eq!(
            (lab.server.count(), lab.journalled().len()),
            (20 + CONCURRENCY, 20 + CONCURRENCY)
        );
        assert_eq!(lab.calls_to_finish(), 8 * TASKS - 20 - CONCURRENCY);
        assert_eq!(lab.answers(), clean_answers(8));
    }
}

#[test]
fn the_first_ctrl_c_drains_a_run_that_a_fault_has_stopped_already() {
    let lab = lab(8);
    let released = Arc::new(RwLock::new(()));
    let (holding, waiting) = (released.write().unwrap(), released.clone());
    lab.server.behave(move |call| match call.number {
        0 => Response::new(402, "No credit."),
        _ => waiting.read().map(|_| call.answer()).unwrap(),
    });
    let mut run = held_after(&lab, 0);
    lab.server.release();
    // Nothing shows that the fault has arrived. Too short a wait only makes the case easier.
    std::thread::sleep(Duration::from_millis(300));
    signal(&run, "INT");
    let mut notes = BufReader::new(run.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(notes.any(|note| note.contains("waiting for the calls in flight")));
    drop(holding);
    assert_eq!(
        (run.wait().unwrap().code(), lab.journalled().len()),
        (Some(1), CONCURRENCY - 1)
    );
}

#[test]
fn ctrl_c_between_two_stages_that_call_ends_the_run() {
    let rest = "[estimate]\ntarget_ess = 4000\n[audit]\narms = ['count']\n[society]\nnetwork = { generator = 'random', nodes = 4 }";
    let lab = Lab::new("openai", 12, rest);
    let mut command = lab.scratch.command("run study.toml");
    let mut run = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // A society that starts before the signal lands must wait for it.
    lab.server.hold_from(2 * 12 * TASKS);
    lab.server.wait_for(2 * 12 * TASKS);
    std::thread::sleep(Duration::from_millis(300));
    signal(&run, "INT");
    lab.server.release();
    assert_eq!(run.wait().unwrap().code(), Some(1));
}

#[test]
fn a_second_ctrl_c_does_not_wait() {
    let lab = lab(8);
    let mut run = held_after(&lab, 20);
    signal(&run, "INT");
    let mut notes = BufReader::new(run.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(notes.any(|note| note.contains("Ctrl-C again")));
    signal(&run, "INT");
    assert!(notes.any(|note| note.contains("resume")));
    assert_eq!(run.wait().unwrap().code(), Some(1));
    lab.server.release();
    assert_eq!(lab.calls_to_finish(), 8 * TASKS - 20);
}

#[test]
fn a_second_process_is_turned_away_and_the_first_is_unharmed() {
    let (lab, other) = (lab(8), lab(1));
    other.elicit("").ok();
    lab.scratch
        .write("other.jsonl", std::fs::read(&other.segments()[0]).unwrap());
    let mut run = held_after(&lab, 20);
    for command in [
        "elicit study.toml",
        "check study.toml",
        "journal merge out other.jsonl",
    ] {
        lab.scratch
            .run(command)
            .fails(1, &["another Groundswell process"]);
    }
    assert!(
        lab.scratch
            .run("journal verify out")
            .ok()
            .contains("All 20 records")
    );
    lab.server.release();
    assert!(run.wait().unwrap().success());
    assert_eq!(
        (lab.server.count(), lab.answers()),
        (8 * TASKS, clean_answers(8))
    );
}
