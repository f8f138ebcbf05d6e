use std::fs;
use std::sync::Arc;

use super::*;
use crate::llm::backend::{Reply, Sampling};

const COUNT: usize = 40;

fn record(number: usize, text: &str) -> Record {
    let source = Arc::new(Source {
        endpoint: "here".into(),
        model: "mock/m".into(),
        settings: Sampling::default(),
    });
    Record {
        format: Record::FORMAT,
        key: Key::of(&source).with(&number.to_string()),
        population: "p".into(),
        respondent: "r".into(),
        repeat: 1,
        step: format!("task {number}"),
        attempt: 0,
        source,
        parent: None,
        system: None,
        prompt: "A or B?".into(),
        reply: Some(Reply::new(text)),
        error: None,
        accepted: true,
        cost_usd: Some(0.5),
        time: 0,
        duration: 0,
    }
}

fn write(folder: &Path, records: impl IntoIterator<Item = Record>) {
    let journal = Journal::open(folder).unwrap();
    journal.prepare_to_write().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    records
        .into_iter()
        .for_each(|record| drop(runtime.block_on(journal.append(record)).unwrap()));
}

fn filled() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), (0..COUNT).map(|number| record(number, "B")));
    let segment = segments::list(folder.path()).unwrap().remove(0);
    (folder, segment)
}

fn missing(folder: &Path) -> Vec<usize> {
    let journal = Journal::open(folder).unwrap();
    (0..COUNT)
        .filter(|&number| journal.get(record(number, "").key).unwrap().is_none())
        .collect()
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let (mut bytes, time) = (
        fs::read(path).unwrap(),
        fs::metadata(path).unwrap().modified().unwrap(),
    );
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
    // Bit rot leaves the time alone.
    File::options()
        .write(true)
        .open(path)
        .unwrap()
        .set_modified(time)
        .unwrap();
}

#[test]
fn a_torn_last_line_costs_only_its_record() {
    let (folder, segment) = filled();
    edit(&segment, |bytes| bytes.truncate(bytes.len() - 30));
    assert_eq!(missing(folder.path()), [COUNT - 1]);
    write(folder.path(), [record(COUNT - 1, "C")]);
    assert_eq!(missing(folder.path()), [0; 0]);
}

#[test]
fn a_flipped_byte_costs_only_its_record_and_a_flipped_line_end_costs_nothing() {
    let (folder, segment) = filled();
    edit(&segment, |bytes| {
        *bytes.iter_mut().find(|byte| **byte == b'\n').unwrap() ^= 1
    });
    assert_eq!(missing(folder.path()), [0; 0]);
    edit(&segment, |bytes| bytes[200] ^= 1);
    assert_eq!(missing(folder.path()), [0]);
    assert_eq!(tallies(folder.path()).unwrap().1, [(segment, 1)]);
}

#[test]
fn any_damage_to_the_index_is_mended() {
    let damages: [fn(&Path); 4] = [
        |index| fs::remove_dir_all(index).unwrap(),
        |index| edit(&index.join("db"), |bytes| bytes.truncate(bytes.len() / 2)),
        |index| {
            edit(&index.join("db"), |bytes| {
                bytes.iter_mut().step_by(97).for_each(|byte| *byte ^= 4)
            })
        },
        |index| {
            fs::remove_dir_all(index)
                .and_then(|()| fs::write(index, "a file"))
                .unwrap()
        },
    ];
    for damage in damages {
        let (folder, _) = filled();
        damage(&folder.path().join("index"));
        assert_eq!(missing(folder.path()), [0; 0]);
        assert_eq!(
            Journal::open(folder.path()).unwrap().tallies()[0].cost_usd,
            20.0
        );
    }
}

#[test]
fn a_long_run_finds_what_was_saved_and_what_it_added_and_saves_both() {
    let (folder, _) = filled();
    write(
        folder.path(),
        [Record {
            reply: None,
            ..record(COUNT, "")
        }],
    );
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    for is_first in [true, false] {
        let journal = Journal::open(folder.path()).unwrap();
        if is_first {
            journal.prepare_to_write().unwrap();
            runtime
                .block_on(journal.append(record(COUNT, "B")))
                .unwrap();
            runtime
                .block_on(journal.append(record(0, "too late")))
                .unwrap();
        }
        for number in (0..=COUNT).cycle().take(2 * places::LOOKUPS_BEFORE_LOADING) {
            assert_eq!(
                journal
                    .get(record(number, "").key)
                    .unwrap()
                    .unwrap()
                    .record
                    .reply
                    .unwrap()
                    .text,
                "B"
            );
        }
    }
}

#[test]
fn a_second_opener_is_turned_away() {
    let (folder, _) = filled();
    let _first = Journal::open(folder.path()).unwrap();
    assert!(
        Journal::open(folder.path())
            .err()
            .unwrap()
            .to_string()
            .contains("another Groundswell process")
    );
}

#[test]
fn a_journal_that_is_new_is_locked_too() {
    let parent = tempfile::tempdir().unwrap();
    let first = Journal::open(&parent.path().join("journal")).unwrap();
    first.prepare_to_write().unwrap();
    assert!(Journal::open(first.folder()).is_err());
}

#[test]
fn a_record_whose_writer_was_not_waited_for_is_still_found() {
    use futures_util::FutureExt;
    let folder = tempfile::tempdir().unwrap();
    let journal = Journal::open(folder.path()).unwrap();
    journal.prepare_to_write().unwrap();
    (0..COUNT).for_each(|number| drop(journal.append(record(number, "B")).now_or_never()));
    drop(journal);
    assert_eq!(missing(folder.path()), [0; 0]);
}

#[test]
fn a_merge_does_not_displace_the_replies_in_a_renamed_file() {
    let ((ours, segment), theirs) = (filled(), tempfile::tempdir().unwrap());
    fs::rename(segment, ours.path().join("spring.jsonl")).unwrap();
    write(theirs.path(), [record(0, "C")]);
    merge(ours.path(), &[theirs.path().to_owned()]).unwrap();
    let found = Journal::open(ours.path())
        .unwrap()
        .get(record(0, "").key)
        .unwrap();
    assert_eq!(found.unwrap().record.reply.unwrap().text, "B");
}

#[test]
fn a_newer_format_is_an_error_and_not_a_miss() {
    let (folder, _) = filled();
    fs::write(
        folder.path().join("later.jsonl"),
        files::checksummed(&Record {
            format: 2,
            ..record(0, "B")
        }),
    )
    .unwrap();
    assert!(
        Journal::open(folder.path())
            .err()
            .unwrap()
            .to_string()
            .contains("later.jsonl:1: this record was written by a newer")
    );
}

#[test]
fn merging_keeps_everything_and_the_first_reply_wins() {
    let ((ours, _), theirs) = (filled(), tempfile::tempdir().unwrap());
    write(
        ours.path(),
        [Record {
            reply: None,
            ..record(COUNT, "")
        }],
    );
    write(
        theirs.path(),
        [record(0, "B"), record(1, "C"), record(COUNT, "D")],
    );
    let merged = merge(ours.path(), &[theirs.path().to_owned()]).unwrap();
    assert_eq!(
        merged,
        inspect::Merged {
            added: 2,
            already_there: 1,
            second_replies: 1,
            damaged: 0
        }
    );
    let journal = Journal::open(ours.path()).unwrap();
    let text = |number| {
        journal
            .get(record(number, "").key)
            .unwrap()
            .unwrap()
            .record
            .reply
            .unwrap()
            .text
    };
    assert_eq!((text(1), text(COUNT)), ("B".into(), "D".into()));
}

proptest::proptest! {
    #![proptest_config(crate::testing::seeded(40))]

    #[test]
    fn one_changed_byte_never_costs_two_records(place in 0usize..12_000, byte: u8) {
        let (folder, segment) = filled();
        edit(&segment, |bytes| bytes[place] = byte);
        proptest::prop_assert!(missing(folder.path()).len() <= 1);
    }
}
