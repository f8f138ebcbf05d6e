//! Disks that are full, and folders that are read-only.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use super::{PERSONAS, journalled_study};
use crate::providers::lab::{Lab, TASKS, clean_answers, people};
use crate::providers::server::Response;
use crate::support::Ended;

const ROOT: u32 = 0;
const NOBODY: u32 = 65_534;

/// A shell that runs `script` in the lab's folder, with the binary's path as `$0`.
fn shell(lab: &Lab, script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", script, env!("CARGO_BIN_EXE_groundswell")])
        .current_dir(lab.scratch.path(""));
    command
}

/// Runs `elicit` where no file may grow past this many blocks of 512 bytes.
fn elicit_with_room_for(lab: &Lab, blocks: usize) -> Ended {
    fs::create_dir_all(lab.scratch.path("spare")).unwrap();
    let script = format!(r#"trap '' XFSZ; ulimit -f {blocks}; exec "$0" elicit study.toml"#);
    Ended::of(shell(lab, &script).env_clear().env("TMPDIR", "spare"))
}

/// The arguments of the `journal merge` command that a message advises.
fn advised_merge(message: &str) -> String {
    for quoted in message.split('`') {
        if let Some(paths) = quoted.strip_prefix("groundswell journal merge") {
            return format!("journal merge{paths}");
        }
    }
    panic!("no merge is advised in: {message}");
}

#[test]
fn a_full_disk_stops_the_run_and_the_replies_in_flight_are_rescued() {
    let lab = Lab::new("openai", 8, "concurrency = 4");

    let ended = elicit_with_room_for(&lab, 40);

    let merge = advised_merge(&ended.stderr);
    ended.fails(1, &["cannot write", "free some disk space"]);
    let most_calls = lab.journalled().len() + 4;
    assert!((1..=most_calls).contains(&lab.server.count()));

    lab.scratch.run(&merge).ok();
    lab.elicit("").ok();
    assert_eq!(lab.server.count(), 8 * TASKS);
    assert_eq!(lab.answers(), clean_answers(8));
}

#[test]
fn a_full_disk_is_told_even_if_the_run_was_stopping_for_another_reason() {
    let lab = Lab::new("openai", 8, "concurrency = 8");
    lab.server.behave(|call| {
        if call.number == 7 {
            return Response::new(402, "No credit.");
        }
        std::thread::sleep(Duration::from_millis(500));
        call.answer()
    });

    let ended = elicit_with_room_for(&lab, 4);

    ended.fails(1, &["free some disk space"]);
}

#[test]
fn a_disk_that_is_full_from_the_start_costs_no_call() {
    let (lab, _) = journalled_study();
    lab.scratch.write("people.csv", people(30));

    let ended = elicit_with_room_for(&lab, 0);

    ended.fails(1, &["cannot write", "free some disk space"]);
    assert_eq!(lab.server.count(), PERSONAS * TASKS);
    assert_eq!(lab.calls_to_finish(), (30 - PERSONAS) * TASKS);
}

/// Runs `elicit` with `folder` read-only.
fn elicit_with_read_only(lab: &Lab, folder: &str, flags: &str) -> Ended {
    let prepare = format!(r#"cp "$0" groundswell && chmod -R a+rwX . && chmod -R a-w {folder}"#);
    Ended::of(&mut shell(lab, &prepare)).ok();

    let script = format!("exec ./groundswell elicit study.toml {flags}");
    let mut command = shell(lab, &script);
    // Permissions do not bind root.
    if fs::metadata(lab.scratch.path("")).unwrap().uid() == ROOT {
        command.uid(NOBODY).gid(NOBODY);
    }
    let ended = Ended::of(command.env_clear());

    Ended::of(&mut shell(lab, "chmod -R u+w .")).ok();
    ended
}

#[test]
fn a_read_only_journal_replays_and_nothing_is_bought_that_it_cannot_keep() {
    let (lab, answers) = journalled_study();

    elicit_with_read_only(&lab, "out/journal", "--offline").ok();
    assert_eq!(lab.answers(), answers);

    elicit_with_read_only(&lab, "out", "--offline").fails(1, &["cannot write"]);

    lab.scratch.write("people.csv", people(PERSONAS + 1));
    let ended = elicit_with_read_only(&lab, "out/journal", "");
    ended.fails(1, &["cannot write", "make the folder writable"]);
    assert_eq!(lab.server.count(), PERSONAS * TASKS);
    assert_eq!(lab.calls_to_finish(), TASKS);
}
