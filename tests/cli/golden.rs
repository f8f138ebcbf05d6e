//! The bundled examples must keep the prompts, cache keys, answers and events of the first release.
//!
//! If one of these tests fails, users would buy their answers again. Mend the code, and never the
//! fixture. Estimates are not pinned, because their last digits depend on the processor.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Scratch, files_under};

/// What one population was asked, in no particular order.
#[derive(Default)]
struct Requests {
    keys: Vec<String>,
    prompts: Vec<String>,
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/golden")
        .join(name)
}

fn short_hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..32].to_owned()
}

fn requests_by_population(scratch: &Scratch) -> BTreeMap<String, Requests> {
    let mut populations: BTreeMap<String, Requests> = BTreeMap::new();
    for path in files_under(&scratch.path("out/journal")) {
        if path
            .extension()
            .is_none_or(|extension| extension != "jsonl")
        {
            continue;
        }

        for line in fs::read_to_string(path).unwrap().lines() {
            let record: Value = serde_json::from_str(line).unwrap();
            // The first release confirmed nothing. All that it did ask must still be asked.
            if record["kind"] == "confirmation" {
                continue;
            }
            let population = record["population"].as_str().unwrap().to_owned();
            let requests = populations.entry(population).or_default();
            requests.keys.push(record["key"].to_string());
            requests.prompts.push(format!(
                "{} {} {}",
                record["key"], record["system"], record["prompt"]
            ));
        }
    }
    populations
}

/// A line for each population's keys and prompts, and for each table of answers or events.
fn digest(scratch: &Scratch) -> String {
    let mut digest = String::new();
    for (population, requests) in requests_by_population(scratch) {
        for (kind, mut lines) in [("keys", requests.keys), ("prompts", requests.prompts)] {
            // Replies reach the journal in any order, and arms that agree may both record one.
            lines.sort();
            lines.dedup();
            let hash = short_hash(&lines.join("\n"));
            writeln!(digest, "{hash} {} {kind} of {population}", lines.len()).unwrap();
        }
    }

    for path in scratch.results("out").into_keys() {
        let name = path.file_name().unwrap().to_string_lossy();
        if name == "answers.csv" || name == "choices.csv" || name.starts_with("events") {
            let table = scratch.read(&format!("out/{}", path.display()));
            let hash = short_hash(&table);
            writeln!(
                digest,
                "{hash} {} lines of {}",
                table.lines().count(),
                path.display()
            )
            .unwrap();
        }
    }
    digest
}

#[track_caller]
fn assert_unchanged(scratch: &Scratch, example: &str) {
    scratch.run(&format!("init . --example {example}")).ok();
    // Nothing that is pinned depends on how long the sampler runs.
    let study = scratch.read("study.toml") + "\n[estimate]\nmax_iterations = 20\n";
    scratch.write("study.toml", study);

    scratch.run("run study.toml").ok();

    let expected = fs::read_to_string(fixture(&format!("{example}.txt"))).unwrap();
    assert_eq!(digest(scratch), expected);
}

#[test]
fn messaging_app_is_asked_as_in_the_first_release() {
    assert_unchanged(&Scratch::new(), "messaging-app");
}

#[test]
fn carbon_policy_is_asked_as_in_the_first_release() {
    assert_unchanged(&Scratch::new(), "carbon-policy");
}

#[test]
fn homophily_is_asked_and_audited_as_in_the_first_release() {
    assert_unchanged(&Scratch::new(), "homophily");
}

#[test]
fn town_square_is_asked_and_played_as_in_the_first_release() {
    // The society's prompts follow from one posterior draw, which a run takes from its journal.
    let scratch = Scratch::new();
    let drawn_thresholds = fs::read(fixture("town-square-thresholds.jsonl")).unwrap();
    scratch.write("out/journal/000001-00000000.jsonl", drawn_thresholds);

    assert_unchanged(&scratch, "town-square");
}
