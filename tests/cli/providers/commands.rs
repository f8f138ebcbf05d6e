//! `groundswell journal`.

use super::lab::{Lab, TASKS, clean_answers, people};
use super::protocol::Call;
use crate::support::{Scratch, assert_contains, assert_lacks, assert_starts_with};

#[test]
fn stats_and_verify_find_the_journal_by_any_of_its_names() {
    let lab = Lab::new("gemini", 2, "price = { input = 100, output = 2500 }");
    lab.elicit("").ok();
    let url = lab.server.url();
    let expected_row = format!("bot gemini/m {url}/v1 24 0 24,000 240 $3.00");

    for name in ["study.toml", ".", "out", "out/journal"] {
        let stats = lab.scratch.run(&format!("journal stats {name}")).ok();
        let cells: Vec<&str> = stats.lines().nth(1).unwrap().split_whitespace().collect();
        assert_eq!(cells.join(" "), expected_row);

        let verified = lab.scratch.run(&format!("journal verify {name}")).ok();
        assert_eq!(verified, "All 24 records are intact.\n");
    }

    for command in [
        "journal stats nowhere",
        "journal verify .",
        "journal merge out nowhere",
        "journal show nowhere p1",
    ] {
        let empty = Scratch::new();
        empty.run(command).fails(2, &["there is no journal here"]);
        assert!(!empty.path("out").exists());
    }
}

#[test]
fn merged_journals_replay_as_one_and_merging_again_adds_nothing() {
    // Our journal has p1 and p2. Theirs has p3 and p4, and other answers from p2.
    let lab = Lab::new("openai", 2, "");
    lab.elicit("").ok();
    let all_but_p1 = people(4).replace("p1,p1\n", "");
    lab.scratch.write("people.csv", all_but_p1);
    lab.server.behave(|call| match call.persona().as_str() {
        "p2" => call.say("A"),
        _ => call.answer(),
    });
    lab.elicit("--out theirs").ok();
    lab.scratch.write("people.csv", people(4));

    let merged = lab.scratch.run("journal merge out theirs");
    assert_contains(&merged.stderr, "12 request(s) now have two replies");
    assert_starts_with(&merged.ok(), "Added 36 records");

    lab.elicit("--offline").ok();
    assert_eq!(lab.answers(), clean_answers(4));

    let merged_again = lab.scratch.run("journal merge out theirs out");
    assert_starts_with(&merged_again.ok(), "Added 0 records");
    assert_eq!(lab.segments().len(), 2);
    assert_eq!(lab.records().len(), 5 * TASKS);
}

/// Whether a call is a persona's first try at its first task, whichever persona arrives first.
fn is_first_try(call: &Call) -> bool {
    call.turn() == 1 && !call.prompt().contains("keep exactly to that format")
}

#[test]
fn show_prints_one_personas_conversation_in_order() {
    let lab = Lab::new("openai", 2, "");
    lab.server.behave(|call| {
        if is_first_try(call) || call.is_confirmation() {
            call.say("\u{1b}[2JHmm")
        } else {
            call.answer()
        }
    });
    lab.elicit("").ok();

    let shown = lab.scratch.run("journal show out p2 --population bot").ok();

    let calls = lab.server.calls();
    let last_call = calls.iter().rfind(|call| call.persona() == "p2").unwrap();
    let mut rest = shown.as_str();
    for text in last_call.texts().unwrap() {
        let Some((_, after)) = rest.split_once(&format!("]\n{text}\n")) else {
            panic!("no {text} in {rest}");
        };
        rest = after;
    }
    assert_lacks(&shown, "p1");
    assert_lacks(&shown, "\u{1b}");
    assert_contains(&shown, "[reply, not read]");
    assert_contains(&shown, "asked to confirm");
    assert_contains(&shown, "asked again");

    let misspelt = lab.scratch.run("journal show out p22");
    misspelt.fails(2, &["did you mean `p2`?"]);
}
