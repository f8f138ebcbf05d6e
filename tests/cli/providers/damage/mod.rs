//! Damaged journals, and disks that take no more.

mod disks;

use std::fs;
use std::path::Path;

use super::lab::{Lab, TASKS};
use crate::support::files_under;

const PERSONAS: usize = 4;

/// Elicits a study, and then removes its answers so that only the journal can bring them back.
/// Returns the lab and what `answers.csv` held.
fn journalled_study() -> (Lab, String) {
    let lab = Lab::new("anthropic", PERSONAS, "");
    lab.elicit("").ok();
    let answers = lab.answers();
    fs::remove_dir_all(lab.scratch.path("out/populations")).unwrap();
    (lab, answers)
}

/// Changes a file and not its time, as a failing disk would.
fn corrupt(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let modified = fs::metadata(path).unwrap().modified().unwrap();

    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();

    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(modified).unwrap();
}

/// Turns the first reply into another label, which only the checksum can tell.
fn change_first_reply(segment: &mut [u8]) {
    const BEFORE_LABEL: &[u8] = br#""reply":{"text":""#;
    let start = segment
        .windows(BEFORE_LABEL.len())
        .position(|window| window == BEFORE_LABEL)
        .unwrap();
    let label = &mut segment[start + BEFORE_LABEL.len()];
    *label = if *label == b'B' { b'C' } else { b'B' };
}

/// Checks that damage to one line of the journal is reported, and then mended with one call.
#[track_caller]
fn assert_costs_one_call(line: usize, damage: fn(&mut Vec<u8>)) {
    let (lab, answers) = journalled_study();

    corrupt(&lab.segments()[0], damage);

    let verified = lab.scratch.run("journal verify out");
    verified.fails(1, &["47 records are intact", &format!(".jsonl:{line}\n")]);
    lab.elicit("--offline").fails(1, &["missing", "damaged"]);

    assert_eq!(lab.calls_to_finish(), 1);
    assert_eq!(lab.answers(), answers);
    assert_eq!(lab.calls_to_finish(), 0);
}

#[test]
fn a_torn_last_line_or_a_flipped_byte_costs_one_call() {
    assert_costs_one_call(PERSONAS * TASKS, |bytes| bytes.truncate(bytes.len() - 40));
    assert_costs_one_call(1, |bytes| change_first_reply(bytes));
}

/// Checks that `elicit` gives these answers again, with no new call and without a word.
#[track_caller]
fn assert_replays_quietly(lab: &Lab, answers: &str) {
    let ended = lab.elicit("");

    assert_eq!(ended.stderr, "");
    assert_eq!(ended.code, Some(0));
    assert_eq!(lab.server.count(), PERSONAS * TASKS);
    assert_eq!(lab.answers(), answers);
}

#[test]
fn a_deleted_cut_or_stale_index_costs_nothing() {
    let (lab, answers) = journalled_study();
    let index = lab.scratch.path("out/journal/index");

    fs::remove_dir_all(&index).unwrap();
    assert_replays_quietly(&lab, &answers);

    fs::remove_file(lab.scratch.path("out/journal/index.seal")).unwrap();
    assert_replays_quietly(&lab, &answers);

    corrupt(&index.join("db"), |bytes| bytes.truncate(bytes.len() / 100));
    assert_replays_quietly(&lab, &answers);

    corrupt(&index.join("db"), |bytes| bytes[300] ^= 1);
    assert_replays_quietly(&lab, &answers);

    corrupt(&index.join("conf"), Vec::clear);
    assert_replays_quietly(&lab, &answers);

    // The index of another journal is intact, but it is of no use here.
    let other = Lab::new("anthropic", 1, "");
    other.elicit("").ok();
    let other_root = other.scratch.path("");
    for path in files_under(&other.scratch.path("out/journal")) {
        let name = path.strip_prefix(&other_root).unwrap().to_str().unwrap();
        if name.contains("index") {
            lab.scratch.write(name, fs::read(&path).unwrap());
        }
    }
    assert_eq!(lab.calls_to_finish(), 0);
}
