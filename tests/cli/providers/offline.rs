//! Replaying: on a colleague's machine, and years later.

use std::fs;

use super::lab::{Lab, people};
use crate::support::{Ended, Scratch, files_under, in_repository, population, study};

#[test]
fn the_jsonl_files_alone_give_the_same_results_with_no_key_and_no_connection() {
    for (vendor, url_variable) in [
        ("anthropic", "ANTHROPIC_BASE_URL"),
        ("azure", "AZURE_OPENAI_ENDPOINT"),
    ] {
        let lab = Lab::new(vendor, 4, "").without_base_url();
        let url = lab.server.url();
        let mut first_run = lab.scratch.command("run study.toml");
        Ended::of(first_run.env(url_variable, &url)).ok();
        lab.scratch.copy_journal("out", "sent");
        let connections = lab.server.connections();

        // Wherever a connection were meant to go, it would come to this server.
        let mut replay = lab.scratch.command("run study.toml --offline --out sent");
        Ended::of(replay.env("ALL_PROXY", &url)).ok();
        assert_eq!(lab.scratch.results("sent"), lab.scratch.results("out"));

        lab.scratch.write("people.csv", people(5));
        let with_newcomer = lab.elicit_with("--offline", &[(url_variable, &url)]);
        with_newcomer.fails(1, &["12 answers are missing", "`p5` was never asked"]);

        assert_eq!(lab.server.connections(), connections);
    }
}

#[test]
fn without_a_journal_even_a_mock_fails_offline() {
    let scratch = Scratch::with_study(&study(2, &population("eager", "mock/eager")));

    let ended = scratch.run("elicit study.toml --offline");

    ended.fails(1, &["24 answers are missing", "the journal is empty"]);
}

/// If answers go missing here, every journal that users hold has stopped replaying: mend the code,
/// never this journal. Only a better parser may change what is expected.
#[test]
fn a_journal_of_format_1_replays() {
    let scratch = Scratch::new();
    let fixture = in_repository("tests/fixtures/journal-1");
    for path in files_under(&fixture) {
        let name = path.strip_prefix(&fixture).unwrap().to_str().unwrap();
        scratch.write(name, fs::read(&path).unwrap());
    }

    scratch.run("elicit study.toml --offline --out .").ok();

    for name in ["chat", "messages"] {
        let answers = scratch.rows(&format!("populations/{name}/answers.csv"));
        let expected_answers = scratch.rows(&format!("expected/{name}.csv"));
        assert_eq!(answers.len(), expected_answers.len());
        for (answer, expected) in answers.iter().zip(&expected_answers) {
            for (column, value) in expected {
                assert_eq!(&answer[column], value, "{column} in {answer:?}");
            }
        }
    }
}
