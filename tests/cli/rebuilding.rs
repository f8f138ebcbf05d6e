//! A result that is cut short, edited or deleted is rebuilt from the journal, and never trusted.

use std::fs;
use std::path::Path;

use crate::providers::lab::Lab;
use crate::stale::remove_manifest;

const RUN: &str = "run study.toml";

const STAGES: &str = "\
[diffusion]
networks = [{ generator = 'random', nodes = 20 }]
agent_shares = [0, 0.5]
replicates = 10

[audit]
arms = ['none-position']

[society]
network = { generator = 'random', nodes = 8, degree = 3 }
live_share = 0.5
rounds = 2
questions = [{ text = 'Is it good?', rounds = [0, 2] }]
arms = [{ name = 'hot', feed = 'hot' }]
";

const TABLES: [&str; 13] = [
    "populations/bot/answers.csv",
    "populations/bot/choices.csv",
    "populations/bot/thresholds.csv",
    "populations/bot/partworths.csv",
    "populations/bot/parameters.csv",
    "cascades.csv",
    "rounds.csv",
    "amplification.csv",
    "society/adoption.csv",
    "society/agents.csv",
    "society/opinions.csv",
    "society/events.jsonl",
    "society/events-1.jsonl",
];

const RECORDS: [&str; 5] = [
    "populations/bot/posterior.bin",
    "summary.json",
    "sweep.json",
    "audit.json",
    "society/society.json",
];

/// What may befall a file.
#[derive(Clone, Copy, Debug)]
enum Damage {
    CutInHalf,
    /// What is left is still a sound table.
    LastLineLost,
    /// The file keeps its length, and is still sound CSV or JSON.
    DigitChanged,
    Deleted,
}

impl Damage {
    fn inflict(self, path: &Path) {
        let mut bytes = fs::read(path).unwrap();
        match self {
            Self::CutInHalf => bytes.truncate(bytes.len() / 2),
            Self::LastLineLost => {
                bytes.pop();
                let line_end = bytes.iter().rposition(|&byte| byte == b'\n').unwrap();
                bytes.truncate(line_end + 1);
            }
            Self::DigitChanged => {
                let digit = bytes.iter_mut().rfind(|byte| byte.is_ascii_digit());
                let digit = digit.unwrap();
                *digit = if *digit == b'1' { b'2' } else { b'1' };
            }
            Self::Deleted => return fs::remove_file(path).unwrap(),
        }
        fs::write(path, bytes).unwrap();
    }
}

/// A finished study with every stage.
fn finished() -> Lab {
    let lab = Lab::with_tables("openai-compatible", 4, STAGES);
    lab.scratch.run(RUN).ok();
    lab
}

/// Damages one file and runs the study. It returns whether the file then has its old bytes.
///
/// The file is whole afterwards in any case, so that one fault cannot hide another.
fn is_rebuilt(lab: &Lab, name: &str, damage: Damage) -> bool {
    let path = lab.scratch.path("out").join(name);
    let whole = fs::read(&path).unwrap();

    damage.inflict(&path);
    assert!(lab.calls_of(RUN).is_empty(), "{name}, {damage:?}");

    let is_rebuilt = fs::read(&path).is_ok_and(|bytes| bytes == whole);
    if !is_rebuilt {
        fs::write(&path, whole).unwrap();
    }
    is_rebuilt
}

/// Checks that each of these files in turn is rebuilt after `damage`, and that no other changes.
#[track_caller]
fn assert_each_is_rebuilt(names: &[&str], damage: Damage) {
    let lab = finished();
    let results = lab.scratch.results("out");

    let mut left_damaged = Vec::new();
    for name in names {
        if is_rebuilt(&lab, name, damage) {
            assert_eq!(lab.scratch.results("out"), results, "{name}, {damage:?}");
        } else {
            left_damaged.push(name);
        }
    }
    assert!(left_damaged.is_empty(), "{damage:?}: {left_damaged:?}");
}

#[test]
fn a_table_that_was_cut_short_is_rebuilt() {
    assert_each_is_rebuilt(&TABLES, Damage::LastLineLost);
}

#[test]
fn a_table_that_was_edited_is_rebuilt() {
    assert_each_is_rebuilt(&TABLES, Damage::DigitChanged);
}

#[test]
fn a_table_that_was_deleted_is_rebuilt() {
    assert_each_is_rebuilt(&TABLES, Damage::Deleted);
}

#[test]
fn a_damaged_record_is_rebuilt() {
    for damage in [Damage::CutInHalf, Damage::DigitChanged, Damage::Deleted] {
        assert_each_is_rebuilt(&RECORDS, damage);
    }
}

#[test]
fn a_table_that_was_cut_short_is_rebuilt_without_a_manifest_too() {
    let lab = finished();
    let names = [
        "populations/bot/thresholds.csv",
        "cascades.csv",
        "rounds.csv",
        "amplification.csv",
    ];

    let mut left_damaged = Vec::new();
    for name in names {
        for damage in [Damage::CutInHalf, Damage::LastLineLost] {
            remove_manifest(&lab.scratch);
            if !is_rebuilt(&lab, name, damage) {
                left_damaged.push(format!("{name}, {damage:?}"));
            }
        }
    }
    assert!(left_damaged.is_empty(), "{left_damaged:#?}");
}

/// Checks that `report` warns of the damaged `record` and leaves it out, and that `run` renews it.
#[track_caller]
fn assert_report_warns(record: &str, section: &str) {
    let warning: &str = &format!("warning: the {section} was damaged");
    let lab = finished();
    let report = lab.scratch.read("out/report.html");
    assert!(report.contains(&format!(r#"id="{section}""#)));
    let results = lab.scratch.results("out");
    let path = lab.scratch.path("out").join(record);

    for damage in [Damage::CutInHalf, Damage::DigitChanged] {
        damage.inflict(&path);
        lab.scratch
            .run("report study.toml")
            .ok_with_notes(&[warning]);
        assert!(path.exists(), "{damage:?}");
        let report = lab.scratch.read("out/report.html");
        assert!(
            !report.contains(&format!(r#"id="{section}""#)),
            "{damage:?}"
        );

        assert!(lab.calls_of(RUN).is_empty());
        assert_eq!(lab.scratch.results("out"), results, "{damage:?}");
    }

    // With no hash to go by, the damage shows only when the whole record is read.
    remove_manifest(&lab.scratch);
    lab.scratch
        .edit(&format!("out/{record}"), r#""arms""#, r#""legs""#);
    lab.scratch
        .run("report study.toml")
        .ok_with_notes(&[warning]);
}

#[test]
fn report_warns_of_a_damaged_audit() {
    assert_report_warns("audit.json", "audit");
}

#[test]
fn report_warns_of_a_damaged_society() {
    assert_report_warns("society/society.json", "society");
}
