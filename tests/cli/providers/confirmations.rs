//! Replies that are not a plain choice: confirming them, counting that, and stopping in time.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::lab::{Lab, TASKS, people};
use super::protocol::{Call, Ending};
use super::server::Response;
use crate::support::{assert_contains, assert_lacks, in_repository, real_data, warnings};

const CHATTY: &str = "As a 30-year-old, I would choose option B.";

/// One language's part of a file in `tests/fixtures/replies`.
#[derive(Deserialize)]
struct Corpus {
    replies: Vec<LabelledReply>,
}

#[derive(Clone, Deserialize)]
struct LabelledReply {
    text: String,
    /// The label that it means, which is empty if it means none.
    means: String,
    #[serde(default)]
    cut: bool,
}

/// What came of one reply.
struct Reading {
    label: String,
    calls: usize,
}

fn corpora(name: &str) -> BTreeMap<String, Corpus> {
    let path = in_repository("tests/fixtures/replies").join(name);
    toml::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

/// The index of the persona in a call, in whichever language.
fn persona_index(call: &Call) -> usize {
    let system = call.texts().unwrap()[0];
    system.split('#').nth(1).unwrap().parse().unwrap()
}

/// Has a persona give each of `replies` to one task, and confirm what it meant. One that meant
/// nothing says the same again.
fn read_through_server(language: &str, replies: &[LabelledReply]) -> Vec<Reading> {
    let lab = Lab::new("openai", 1, "");
    let mut table = "id,name\n".to_owned();
    for index in 0..replies.len() {
        table += &format!("{index},#{index}#\n");
    }
    lab.scratch.write("people.csv", table);

    let mut language = language.to_owned();
    let file = in_repository(&format!("tests/fixtures/replies/{language}.toml"));
    if file.exists() {
        language += ".toml";
        lab.scratch.write(&language, fs::read(file).unwrap());
    }
    let settings = format!("tasks = 1\norder = 'fixed'\nlanguage = '{language}'");
    lab.edit("tasks = 12", &settings);

    let script = Arc::new(replies.to_vec());
    lab.server.behave(move |call| {
        let reply = &script[persona_index(call)];
        if call.turn() == 2 && !reply.means.is_empty() {
            return call.say(&reply.means);
        }
        let ending = if reply.cut {
            Ending::Truncated
        } else {
            Ending::Complete
        };
        call.reply(&reply.text, ending, "m")
    });

    let calls = lab.calls_of("elicit study.toml");
    let mut readings = Vec::new();
    for row in lab.scratch.rows("out/populations/bot/answers.csv") {
        let label = row["label"].clone();
        readings.push(Reading { label, calls: 0 });
    }
    for call in &calls {
        readings[persona_index(call)].calls += 1;
    }
    readings
}

/// Checks that each reply gives just what it means, with at most one more call if that is a choice.
#[track_caller]
fn assert_read_as_meant(language: &str, replies: &[LabelledReply]) {
    let readings = read_through_server(language, replies);
    assert_eq!(readings.len(), replies.len());

    for (reply, reading) in replies.iter().zip(readings) {
        assert_eq!(reading.label, reply.means, "{language}: {}", reply.text);
        let most_calls = if reply.means.is_empty() { 4 } else { 2 };
        assert!(reading.calls <= most_calls, "{language}: {}", reply.text);
    }
}

#[test]
fn no_awkward_reply_becomes_another_choice_and_none_that_means_one_is_lost() {
    let corpora = corpora("awkward.toml");
    assert_eq!(corpora.len(), 9);

    for (language, mut corpus) in corpora {
        // A run stops early if nearly all of its first replies are of no use.
        corpus.replies.sort_by_key(|reply| reply.means.is_empty());
        assert_read_as_meant(&language, &corpus.replies);
    }
}

#[test]
fn a_chatty_reply_costs_at_most_one_more_call() {
    let replies = &corpora("chatty.toml")["en"].replies;
    assert_eq!(replies.len(), 100);
    assert_read_as_meant("en", replies);
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_replies_of_a_small_model_cost_at_most_one_more_call() {
    // Model-labelled. A dash marks a reply that names no option, whose confirmation then picks C.
    const MEANT: &str = "B-AACA-DADAAAADCDDDDDAAAAAA-BADA-AAADABD-DDAA--ABABBDD-AA-DB";

    let cases = fs::read_to_string(real_data().join("data/smollm2_replies.jsonl")).unwrap();
    assert_eq!(cases.lines().count(), MEANT.len());

    let mut replies = Vec::new();
    for (line, meant) in cases.lines().zip(MEANT.replace('-', "C").chars()) {
        let case: Value = serde_json::from_str(line).unwrap();
        replies.push(LabelledReply {
            text: case["reply"].as_str().unwrap().to_owned(),
            means: meant.to_string(),
            cut: case["finish_reason"] == "length",
        });
    }
    assert_read_as_meant("en", &replies);
}

fn chatty_lab(vendor: &str, personas: usize, keys: &str) -> Lab {
    let lab = Lab::new(vendor, personas, keys);
    lab.server.behave(|call| {
        if call.is_confirmation() {
            call.say("C")
        } else {
            call.say(CHATTY)
        }
    });
    lab
}

#[test]
fn a_bare_label_costs_no_further_call() {
    assert_eq!(Lab::new("openai", 2, "").calls_to_finish(), 2 * TASKS);
}

#[test]
fn the_model_sees_its_own_reply_and_the_confirmed_label_is_the_choice() {
    for vendor in ["openai", "anthropic", "gemini"] {
        let lab = chatty_lab(vendor, 1, "reasks = 0");

        let calls = lab.calls_of("elicit study.toml");

        assert_eq!(calls.len(), 2 * TASKS);
        let confirmation = calls[1].texts().unwrap();
        assert_eq!(confirmation[1..3], [calls[0].prompt(), CHATTY]);
        assert_eq!(calls[2].texts().unwrap()[..4], confirmation);
        for row in lab.scratch.rows("out/populations/bot/answers.csv") {
            assert_eq!(row["label"], "C");
        }

        let answers = lab.answers();
        lab.elicit("--offline").ok();
        assert_eq!(lab.answers(), answers);
    }
}

#[test]
fn confirmations_are_counted_shown_and_warned_of() {
    let lab = chatty_lab("openai", 2, "[estimate]\nmax_iterations = 20");

    let printed = lab.scratch.run("run study.toml").ok();

    assert_contains(&printed, "answer_format");
    let summary = lab.scratch.json("out/summary.json");
    assert_eq!(summary["populations"]["bot"]["confirmations"], 2 * TASKS);
    assert!(warnings(&summary, "bot").contains(&"many-confirmations"));

    let transcript = lab.scratch.run("journal show out p1").ok();
    assert_contains(&transcript, "task 1, asked to confirm");
}

#[test]
fn check_prices_the_confirmations_that_a_pilot_has_shown() {
    let lab = chatty_lab("openai", 5, "price = { input = 1, output = 0 }");
    let at_first = lab.scratch.run("check study.toml").ok();
    assert_contains(&at_first, "If every reply did");

    lab.elicit("--pilot 1").ok();

    let after_pilot = lab.scratch.run("check study.toml").ok();
    assert_contains(&after_pilot, "about 48 confirmations");
}

#[test]
fn a_confirmation_that_failed_is_all_that_the_next_run_asks() {
    let lab = Lab::new("openai", 1, "");
    lab.server.behave(|call| match call.number {
        2 => call.say(CHATTY),
        3 => Response::new(400, "{}"),
        _ => call.answer(),
    });
    lab.elicit("").ok();
    assert_eq!(lab.with_outcome("failed").len(), 1);

    let calls = lab.calls_of("elicit study.toml");

    assert_eq!(calls.len(), 1);
    assert!(calls[0].is_confirmation());
    assert!(lab.with_outcome("failed").is_empty());
}

#[test]
fn a_reply_that_ends_in_half_an_emoji_is_read() {
    let lab = Lab::new("openai", 1, "");
    let body = r#"{"choices": [{"message": {"content": "B\n\ud83d"}, "finish_reason": "stop"}]}"#;
    lab.server.behave(move |_| Response::new(200, body));

    assert_eq!(lab.calls_to_finish(), TASKS);
    assert_eq!(lab.answers().matches(",B,").count(), TASKS);
}

#[test]
fn a_run_stops_early_when_nearly_all_of_its_first_replies_are_of_no_use() {
    let lab = Lab::new("openai", 50, "");
    lab.server
        .behave(|call| call.say("Bicycles are wonderful."));

    let stopped = lab.elicit("");

    stopped.fails(1, &["stops early", "\"Bicycles are wonderful.\""]);
    assert!(lab.server.count() < 150, "{}", lab.server.count());

    // The gaps that the journal has are no reason to stop again.
    lab.server.behave(Call::answer);
    lab.scratch.write("people.csv", people(20));
    assert_lacks(&lab.elicit("").ok(), "stops early");
}

#[test]
fn an_answer_that_came_only_as_reasoning_is_shown_as_such() {
    let lab = Lab::new("deepseek", 10, "");
    lab.server.behave(|_| {
        let message = json!({"content": "", "reasoning_content": "It has to be B."});
        let choice = json!({"message": message, "finish_reason": "length"});
        Response::new(200, json!({"choices": [choice]}))
    });
    lab.elicit("")
        .fails(1, &["stops early", "raise `max_tokens`"]);

    let transcript = lab.scratch.run("journal show out p1").ok();

    assert_contains(&transcript, "only reasoning");
    assert_contains(&transcript, "It has to be B.");
}

#[test]
fn a_reply_of_thirty_thousand_keys_is_confirmed_like_any_other() {
    let lab = Lab::new("openai", 1, "");
    lab.edit("tasks = 12", "tasks = 1");
    let mut object = json!({"choice": "A"});
    for key in 0..30_000 {
        object[key.to_string()] = 1.into();
    }
    lab.server.behave(move |call| match call.number {
        0 => call.say(&object.to_string()),
        _ => call.say("B"),
    });

    assert_eq!(lab.calls_to_finish(), 2);
    assert_contains(&lab.answers(), ",B,");
}
