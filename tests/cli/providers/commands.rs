//! `groundswell journal`.

use super::lab::{Lab, TASKS, clean_answers, people};
use crate::support::Scratch;

#[test]
fn stats_and_verify_find_the_journal_by_any_of_its_names() {
    let lab = Lab::new("gemini", 2, "price = { input = 100, output = 2500 }");
    lab.elicit("").ok();
    for place in ["study.toml", ".", "out", "out/journal"] {
        let shown = lab.scratch.run(&format!("journal stats {place}")).ok();
        let row: Vec<&str> = shown.lines().nth(1).unwrap().split_whitespace().collect();
        assert_eq!(
            row,
            [
                "bot",
                "gemini/m",
                &(lab.server.url() + "/v1"),
                "24",
                "0",
                "24,000",
                "240",
                "$3.00"
            ]
        );
        assert_eq!(
            lab.scratch.run(&format!("journal verify {place}")).ok(),
            "All 24 records are intact.\n"
        );
    }
    for command in [
        "stats nowhere",
        "verify .",
        "merge out nowhere",
        "show nowhere p1",
    ] {
        let empty = Scratch::new();
        empty
            .run(&format!("journal {command}"))
            .fails(2, &["there is no journal here"]);
        assert!(!empty.path("out").exists());
    }
}

#[test]
fn merged_journals_replay_as_one_and_merging_again_adds_nothing() {
    let lab = Lab::new("openai", 2, "");
    lab.elicit("").ok();
    lab.scratch
        .write("people.csv", people(4).replace("p1,p1\n", ""));
    lab.server.behave(|call| {
        if call.persona() == "p2" {
            call.say("A")
        } else {
            call.answer()
        }
    });
    lab.elicit("--out theirs").ok();
    lab.scratch.write("people.csv", people(4));
    let merged = lab.scratch.run("journal merge out theirs");
    assert!(
        merged.stderr.contains("12 request(s) now have two replies"),
        "{merged:?}"
    );
    assert!(merged.ok().starts_with("Added 36 records"));
    lab.elicit("--offline").ok();
    assert_eq!(lab.answers(), clean_answers(4));
    assert!(
        lab.scratch
            .run("journal merge out theirs out")
            .ok()
            .starts_with("Added 0 records")
    );
    assert_eq!((lab.segments().len(), lab.records().len()), (2, 5 * TASKS));
}

#[test]
fn show_prints_one_personas_conversation_in_order() {
    let lab = Lab::new("openai", 2, "");
    // Each persona's first try, whichever of them arrives first.
    let is_opening =
        |texts: Vec<&str>| texts.len() == 2 && !texts[1].contains("keep exactly to that format");
    lab.server.behave(move |call| {
        if is_opening(call.texts().unwrap()) {
            call.say("\u{1b}[2JHmm")
        } else {
            call.answer()
        }
    });
    lab.elicit("").ok();
    let shown = lab.scratch.run("journal show out p2 --population bot").ok();
    let last = lab
        .server
        .calls()
        .into_iter()
        .rfind(|call| call.persona() == "p2")
        .unwrap();
    let mut rest = shown.as_str();
    for text in last.texts().unwrap() {
        rest = rest
            .split_once(&format!("]\n{text}\n"))
            .unwrap_or_else(|| panic!("no {text} in {rest}"))
            .1;
    }
    assert!(
        !shown.contains("p1") && !shown.contains('\u{1b}'),
        "{shown}"
    );
    assert!(
        shown.contains("[reply, not read]") && shown.contains("asked again"),
        "{shown}"
    );
    lab.scratch
        .run("journal show out p22")
        .fails(2, &["did you mean `p2`?"]);
}
