//! Replaying: on a colleague's machine, and years later.

use std::path::Path;

use super::lab::{Lab, people};
use crate::support::{Ended, Scratch, files_under, population, study};

#[test]
fn the_jsonl_files_alone_give_the_same_results_with_no_key_and_no_connection() {
    for (vendor, variable) in [
        ("anthropic", "ANTHROPIC_BASE_URL"),
        ("azure", "AZURE_OPENAI_ENDPOINT"),
    ] {
        let lab = Lab::new(vendor, 4, "").without_base_url();
        let url = lab.server.url();
        Ended::of(lab.scratch.command("run study.toml").env(variable, &url)).ok();
        lab.scratch.copy_journal("out", "sent");
        let connections = lab.server.connections();
        // Wherever a connection were meant to go, it would come to this server.
        Ended::of(
            lab.scratch
                .command("run study.toml --offline --out sent")
                .env("ALL_PROXY", &url),
        )
        .ok();
        assert_eq!(lab.scratch.results("sent"), lab.scratch.results("out"));
        lab.scratch.write("people.csv", people(5));
        lab.elicit_with("--offline", &[(variable, &url)])
            .fails(1, &["12 answers are missing", "`p5` was never asked"]);
        assert_eq!(lab.server.connections(), connections);
    }
}

#[test]
fn without_a_journal_even_a_mock_fails_offline() {
    let scratch = Scratch::with_study(&study(2, &population("eager", "mock/eager")));
    scratch
        .run("elicit study.toml --offline")
        .fails(1, &["24 answers are missing", "the journal is empty"]);
}

/// If answers go missing here, every journal that users hold has stopped replaying: mend the code,
/// never this journal. Only a better parser may change what is expected.
#[test]
fn a_journal_of_format_1_replays() {
    let (fixture, scratch) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/journal-1"),
        Scratch::new(),
    );
    for path in files_under(&fixture) {
        scratch.write(
            path.strip_prefix(&fixture).unwrap().to_str().unwrap(),
            std::fs::read(&path).unwrap(),
        );
    }
    scratch.run("elicit study.toml --offline --out .").ok();
    for name in ["chat", "messages"] {
        let answers = scratch.rows(&format!("populations/{name}/answers.csv"));
        let expected = scratch.rows(&format!("expected/{name}.csv"));
        assert_eq!(answers.len(), expected.len());
        for (answer, expected) in answers.iter().zip(&expected) {
            assert!(
                expected
                    .iter()
                    .all(|(column, value)| answer[column] == *value),
                "{answer:?}"
            );
        }
    }
}
