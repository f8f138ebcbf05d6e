//! `--verbose` traces each call within its job and stage.

use super::lab::{Lab, TASKS};
use super::protocol::INPUT_TOKENS;
use crate::support::{Ended, assert_lacks, assert_starts_with};

const KEY: &str = "sk-made-up-for-this-test";
const PERSONAS: usize = 2;

/// Runs a survey that has a key, and checks that the key was sent.
fn elicit_with_key(lab: &Lab, flags: &str) -> Ended {
    let ended = lab.elicit_with(flags, &[("GROUNDSWELL_API_KEY_BOT", KEY)]);
    assert_eq!(ended.code, Some(0), "{}", ended.stderr);
    assert!(lab.server.calls()[0].headers["authorization"].contains(KEY));
    ended
}

/// The number that follows ` name=` in a line of the trace.
fn field(line: &str, name: &str) -> Option<u64> {
    let (_, from_value) = line.split_once(&format!(" {name}="))?;
    from_value.split(' ').next()?.parse().ok()
}

#[test]
fn each_call_has_a_line_with_its_stage_job_time_and_tokens_but_no_key() {
    let lab = Lab::new("openai", PERSONAS, "");
    let Ended { stdout, stderr, .. } = elicit_with_key(&lab, "--verbose");

    for persona in 1..=PERSONAS {
        for task in 1..=TASKS {
            let call = format!(r#"call{{respondent="p{persona}" step="task {task}" attempt=0}}"#);
            let lines: Vec<&str> = stderr.lines().filter(|line| line.contains(&call)).collect();
            let [line] = lines[..] else {
                panic!("not just one line has {call}:\n{stderr}");
            };

            let spans = r#"stage{name="elicit"}: job{label="bot" model="openai/m"}: call{"#;
            assert_starts_with(line, spans);
            assert!(field(line, "ms").is_some(), "{line}");
            assert_eq!(field(line, "tokens_in"), Some(INPUT_TOKENS), "{line}");
        }
    }

    assert_lacks(&stderr, KEY);
    assert_lacks(&stdout, KEY);
    assert_lacks(&stdout, "stage{");
}

#[test]
fn a_confirmation_and_a_reask_are_traced_as_such() {
    let lab = Lab::new("openai", 1, "");
    lab.server.behave(|call| {
        if call.number < 2 {
            return call.say("Let me think.");
        }
        call.answer()
    });

    let reask = r#"call{respondent="p1" step="task 1" attempt=1}"#;
    elicit_with_key(&lab, "--verbose").ok_with_notes(&["attempt=0 confirmation=true}", reask]);
}

#[test]
fn nothing_is_traced_without_the_flag() {
    let lab = Lab::new("openai", PERSONAS, "");
    let ended = elicit_with_key(&lab, "");

    let output = ended.stdout + &ended.stderr;
    for mark in ["stage{", "job{", "call{", "ms=", "tokens_in=", KEY] {
        assert_lacks(&output, mark);
    }
}
