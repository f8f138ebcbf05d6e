//! Damaged journals, and disks that take no more.

use std::fs;
use std::path::Path;

use super::lab::{Lab, TASKS};

const PERSONAS: usize = 4;

fn finished() -> (Lab, String) {
    let lab = Lab::new("anthropic", PERSONAS, "");
    lab.elicit("").ok();
    let answers = lab.answers();
    fs::remove_dir_all(lab.scratch.path("out/populations")).unwrap();
    (lab, answers)
}

/// Changes a file and not its time, as a failing disk would.
fn rot(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let (mut bytes, time) = (
        fs::read(path).unwrap(),
        fs::metadata(path).unwrap().modified().unwrap(),
    );
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
    fs::File::options()
        .write(true)
        .open(path)
        .unwrap()
        .set_modified(time)
        .unwrap();
}

#[test]
fn a_torn_last_line_or_a_flipped_byte_costs_one_call() {
    let tear: fn(&mut Vec<u8>) = |bytes| bytes.truncate(bytes.len() - 40);
    // This turns the first reply into another label, which only the checksum can tell.
    let flip: fn(&mut Vec<u8>) = |bytes| {
        const BEFORE: &[u8] = br#""reply":{"text":""#;
        let place = bytes
            .windows(BEFORE.len())
            .position(|own| own == BEFORE)
            .unwrap()
            + BEFORE.len();
        bytes[place] = if bytes[place] == b'B' { b'C' } else { b'B' };
    };
    for (damage, line) in [(tear, PERSONAS * TASKS), (flip, 1)] {
        let (lab, answers) = finished();
        rot(&lab.segments()[0], damage);
        lab.scratch
            .run("journal verify out")
            .fails(1, &["47 records are intact", &format!(".jsonl:{line}\n")]);
        lab.elicit("--offline").fails(1, &["missing", "damaged"]);
        assert_eq!(lab.calls_to_finish(), 1);
        assert_eq!(lab.answers(), answers);
        assert_eq!(lab.calls_to_finish(), 0);
    }
}

#[test]
fn a_deleted_cut_or_stale_index_costs_nothing() {
    let damages: [fn(&Path); 5] = [
        |journal| fs::remove_dir_all(journal.join("index")).unwrap(),
        |journal| fs::remove_file(journal.join("index.seal")).unwrap(),
        |journal| {
            rot(&journal.join("index/db"), |bytes| {
                bytes.truncate(bytes.len() / 100)
            })
        },
        |journal| rot(&journal.join("index/db"), |bytes| bytes[300] ^= 1),
        |journal| rot(&journal.join("index/conf"), Vec::clear),
    ];
    let (lab, answers) = finished();
    for damage in damages {
        damage(&lab.scratch.path("out/journal"));
        let ended = lab.elicit("");
        assert_eq!((ended.code, ended.stderr.as_str()), (Some(0), ""));
        assert_eq!(
            (lab.server.count(), lab.answers()),
            (PERSONAS * TASKS, answers.clone())
        );
    }
    let other = Lab::new("anthropic", 1, "");
    other.elicit("").ok();
    for path in crate::support::files_under(&other.scratch.path("out/journal")) {
        let name = path
            .strip_prefix(other.scratch.path(""))
            .unwrap()
            .to_str()
            .unwrap();
        if name.contains("index") {
            lab.scratch.write(name, fs::read(&path).unwrap());
        }
    }
    assert_eq!(lab.calls_to_finish(), 0);
}

#[cfg(unix)]
mod disks {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use super::super::lab::{clean_answers, people};
    use super::*;
    use crate::support::Ended;

    const BINARY: &str = env!("CARGO_BIN_EXE_groundswell");

    fn shell(lab: &Lab, script: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", script, BINARY])
            .current_dir(lab.scratch.path(""));
        command
    }

    /// Runs `elicit` where no file may grow past this many blocks of 512 bytes.
    fn with_room_for(lab: &Lab, blocks: usize) -> Ended {
        fs::create_dir_all(lab.scratch.path("spare")).unwrap();
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" elicit study.toml");
        Ended::of(shell(lab, &script).env_clear().env("TMPDIR", "spare"))
    }

    #[test]
    fn a_full_disk_stops_the_run_and_the_replies_in_flight_are_rescued() {
        let lab = Lab::new("openai", 8, "concurrency = 4");
        let ended = with_room_for(&lab, 40);
        let advice = ended
            .stderr
            .split('`')
            .find(|part| part.starts_with("groundswell journal merge"));
        let merge = advice
            .unwrap_or_else(|| panic!("{ended:?}"))
            .replacen("groundswell ", "", 1);
        ended.fails(1, &["cannot write", "free some disk space"]);
        assert!((1..=lab.journalled().len() + 4).contains(&lab.server.count()));
        lab.scratch.run(&merge).ok();
        lab.elicit("").ok();
        assert_eq!(
            (lab.server.count(), lab.answers()),
            (8 * TASKS, clean_answers(8))
        );
    }

    #[test]
    fn a_full_disk_is_told_even_if_the_run_was_stopping_for_another_reason() {
        let lab = Lab::new("openai", 8, "concurrency = 8");
        lab.server.behave(|call| match call.number {
            7 => super::super::server::Response::new(402, "No credit."),
            _ => {
                std::thread::sleep(std::time::Duration::from_millis(500));
                call.answer()
            }
        });
        with_room_for(&lab, 4).fails(1, &["free some disk space"]);
    }

    #[test]
    fn a_disk_that_is_full_from_the_start_costs_no_call() {
        let (lab, _) = finished();
        lab.scratch.write("people.csv", people(30));
        with_room_for(&lab, 0).fails(1, &["cannot write", "free some disk space"]);
        assert_eq!(lab.server.count(), PERSONAS * TASKS);
        assert_eq!(lab.calls_to_finish(), (30 - PERSONAS) * TASKS);
    }

    /// Runs `elicit` with `folder` read-only, as someone whom that binds.
    fn with_read_only(lab: &Lab, folder: &str, flags: &str) -> Ended {
        let prepare = format!("cp \"$0\" groundswell && chmod -R a+rwX . && chmod -R a-w {folder}");
        Ended::of(&mut shell(lab, &prepare)).ok();
        let mut command = shell(
            lab,
            &format!("exec ./groundswell elicit study.toml {flags}"),
        );
        if fs::metadata(lab.scratch.path("")).unwrap().uid() == 0 {
            command.uid(65_534).gid(65_534);
        }
        let ended = Ended::of(command.env_clear());
        Ended::of(&mut shell(lab, "chmod -R u+w .")).ok();
        ended
    }

    #[test]
    fn a_read_only_journal_replays_and_nothing_is_bought_that_it_cannot_keep() {
        let (lab, answers) = finished();
        with_read_only(&lab, "out/journal", "--offline").ok();
        assert_eq!(lab.answers(), answers);
        with_read_only(&lab, "out", "--offline").fails(1, &["cannot write"]);
        lab.scratch.write("people.csv", people(PERSONAS + 1));
        with_read_only(&lab, "out/journal", "")
            .fails(1, &["cannot write", "make the folder writable"]);
        assert_eq!(lab.server.count(), PERSONAS * TASKS);
        assert_eq!(lab.calls_to_finish(), TASKS);
    }
}
