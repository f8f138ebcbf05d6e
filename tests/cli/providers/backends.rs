//! Each vendor's protocol, from the study file to `answers.csv`.

use serde_json::json;

use super::lab::{Lab, TASKS, VENDORS};
use super::protocol::{Ending, INPUT_TOKENS, error};
use crate::support::{Row, assert_contains, assert_lacks, warnings};

/// The label that the rows of `answers.csv` record for one of a persona's tasks.
fn recorded_label<'a>(answers: &'a [Row], persona: &str, task: usize) -> &'a str {
    let task = task.to_string();
    let answer = answers
        .iter()
        .find(|row| row["respondent"] == persona && row["task"] == task);
    &answer.unwrap()["label"]
}

#[test]
fn every_vendor_holds_a_conversation_and_records_what_the_server_said() {
    for vendor in VENDORS {
        let lab = Lab::new(vendor, 2, "");

        assert_eq!(lab.calls_to_finish(), 2 * TASKS, "{vendor}");

        let answers = lab.scratch.rows("out/populations/bot/answers.csv");
        for call in lab.server.calls() {
            let persona = call.persona();
            let recorded = recorded_label(&answers, &persona, call.turn());
            assert_eq!(recorded, call.label(), "{vendor}");

            let conversation = call.texts().unwrap();
            for earlier in 1..call.turn() {
                let recorded = recorded_label(&answers, &persona, earlier);
                assert_eq!(conversation[2 * earlier], recorded, "{vendor}");
            }
            assert_lacks(&call.body.to_string(), "temperature");
        }

        for record in lab.records() {
            let reply = &record["reply"];
            assert_eq!(reply["served_model"], "m-2026", "{record}");
            assert_eq!(reply["usage"]["input"], INPUT_TOKENS, "{record}");
            assert!(reply["raw"].is_object(), "{record}");
            assert!(record["time"].as_u64().unwrap() > 0, "{record}");
        }
    }
}

/// Where a vendor expects each setting in the body of a request, as JSON pointers.
struct SettingPointers {
    vendor: &'static str,
    max_tokens: &'static str,
    temperature: &'static str,
    schema: &'static str,
}

const SETTING_POINTERS: [SettingPointers; 4] = [
    SettingPointers {
        vendor: "openai",
        max_tokens: "/max_completion_tokens",
        temperature: "/temperature",
        schema: "/response_format/json_schema/schema",
    },
    SettingPointers {
        vendor: "ollama",
        max_tokens: "/max_tokens",
        temperature: "/temperature",
        schema: "/response_format/json_schema/schema",
    },
    SettingPointers {
        vendor: "anthropic",
        max_tokens: "/max_tokens",
        temperature: "/temperature",
        schema: "/output_config/format/schema",
    },
    SettingPointers {
        vendor: "gemini",
        max_tokens: "/generationConfig/maxOutputTokens",
        temperature: "/generationConfig/temperature",
        schema: "/generationConfig/responseJsonSchema",
    },
];

#[test]
fn settings_reach_the_server_and_a_json_answer_is_read() {
    let settings = "
        temperature = 0.5
        max_tokens = 64
        answer_format = 'json'
        extra = { user = 'lab' }
    ";
    for pointers in SETTING_POINTERS {
        let vendor = pointers.vendor;
        let lab = Lab::new(vendor, 1, settings);
        lab.server.behave(|call| call.say(r#"{"choice": "C"}"#));

        assert_eq!(lab.calls_to_finish(), TASKS);

        let call = lab.server.calls().remove(0);
        let labels = format!("{}/properties/choice/enum", pointers.schema);
        for (pointer, expected) in [
            (pointers.max_tokens, json!(64)),
            (pointers.temperature, json!(0.5)),
            (labels.as_str(), json!(["A", "B", "C", "D"])),
            ("/user", json!("lab")),
        ] {
            let sent = call.body.pointer(pointer);
            assert_eq!(sent, Some(&expected), "{vendor}: {pointer}");
        }
        assert_contains(call.prompt(), "JSON");
        assert_eq!(lab.answers().matches(",C,").count(), TASKS);
    }
}

#[test]
fn what_is_not_a_choice_is_a_gap_of_its_own_kind() {
    for vendor in ["azure", "anthropic", "gemini"] {
        let lab = Lab::new(vendor, 5, "reasks = 1");
        lab.server.behave(move |call| {
            let persona = call.persona();
            // Azure may also filter a request before any model has seen it.
            if vendor == "azure" && persona == "p1" {
                let filtered = json!({"code": "content_filter", "message": "Filtered."});
                return error(400, filtered);
            }
            match persona.as_str() {
                "p1" | "p2" => call.reply("B", Ending::Filtered, "m"),
                "p3" => call.reply("", Ending::Truncated, "m"),
                "p4" => call.say("A or B"),
                _ => call.answer(),
            }
        });

        // Four of the five personas are asked everything twice, and p4 is also asked to confirm.
        assert_eq!(lab.calls_to_finish(), (4 * 2 + 1 + 1) * TASKS);

        let refusers = [["p1"; TASKS], ["p2"; TASKS]].concat();
        assert_eq!(lab.with_outcome("refused"), refusers, "{vendor}");
        assert_eq!(lab.with_outcome("truncated"), ["p3"; TASKS], "{vendor}");
        assert_eq!(lab.with_outcome("unreadable"), ["p4"; TASKS], "{vendor}");
        for choice in lab.scratch.rows("out/populations/bot/choices.csv") {
            assert_eq!(choice["respondent"], "p5", "{vendor}");
        }
    }
}

#[test]
fn a_change_of_served_model_is_a_warning_with_counts() {
    let lab = Lab::new("openai", 5, "");
    lab.server.behave(|call| {
        let model = if call.number < 17 { "old" } else { "new" };
        call.reply(call.label(), Ending::Complete, model)
    });

    let printed = lab.scratch.run("run study.toml").ok();

    assert_contains(&printed, "model-changed");
    let summary = lab.scratch.json("out/summary.json");
    assert!(warnings(&summary, "bot").contains(&"model-changed"));
    assert_contains(&summary.to_string(), "43 from new, 17 from old");
}
