//! Each vendor's protocol, from the study file to `answers.csv`.

use serde_json::json;

use super::lab::{Lab, TASKS, VENDORS};
use super::protocol::{Ending, INPUT_TOKENS, error};
use crate::support::warnings;

#[test]
fn every_vendor_holds_a_conversation_and_records_what_the_server_said() {
    for vendor in VENDORS {
        let lab = Lab::new(vendor, 2, "");
        assert_eq!(lab.calls_to_finish(), 2 * TASKS, "{vendor}");
        let rows = lab.scratch.rows("out/populations/bot/answers.csv");
        let label = |persona: &str, task: usize| {
            &rows
                .iter()
                .find(|row| row["respondent"] == persona && row["task"] == task.to_string())
                .unwrap()["label"]
        };
        for call in lab.server.calls() {
            assert_eq!(
                label(&call.persona(), call.turn()),
                call.label(),
                "{vendor}"
            );
            for earlier in 1..call.turn() {
                assert_eq!(
                    call.texts().unwrap()[2 * earlier],
                    label(&call.persona(), earlier),
                    "{vendor}"
                );
            }
            assert!(!call.body.to_string().contains("temperature"), "{vendor}");
        }
        for record in lab.records() {
            let reply = &record["reply"];
            assert!(
                reply["served_model"] == "m-2026" && reply["usage"]["input"] == INPUT_TOKENS,
                "{record}"
            );
            assert!(
                reply["raw"].is_object() && record["time"].as_u64() > Some(0),
                "{record}"
            );
        }
    }
}

#[test]
fn settings_reach_the_server_and_a_json_answer_is_read() {
    let keys =
        "temperature = 0.5\nmax_tokens = 64\nanswer_format = 'json'\nextra = { user = 'lab' }";
    for (vendor, limit, temperature, schema) in [
        (
            "openai",
            "/max_completion_tokens",
            "/temperature",
            "/response_format/json_schema/schema",
        ),
        (
            "ollama",
            "/max_tokens",
            "/temperature",
            "/response_format/json_schema/schema",
        ),
        (
            "anthropic",
            "/max_tokens",
            "/temperature",
            "/output_config/format/schema",
        ),
        (
            "gemini",
            "/generationConfig/maxOutputTokens",
            "/generationConfig/temperature",
            "/generationConfig/responseJsonSchema",
        ),
    ] {
        let lab = Lab::new(vendor, 1, keys);
        lab.server.behave(|call| call.say(r#"{"choice": "C"}"#));
        assert_eq!(lab.calls_to_finish(), TASKS);
        let call = lab.server.calls().remove(0);
        let sent = [
            limit,
            temperature,
            &format!("{schema}/properties/choice/enum"),
            "/user",
        ]
        .map(|pointer| call.body.pointer(pointer).cloned().unwrap_or_default());
        assert_eq!(
            sent,
            [
                json!(64),
                json!(0.5),
                json!(["A", "B", "C", "D"]),
                json!("lab")
            ],
            "{vendor}"
        );
        assert!(call.prompt().contains("JSON"));
        assert_eq!(lab.answers().matches(",C,").count(), TASKS);
    }
}

#[test]
fn what_is_not_a_choice_is_a_gap_of_its_own_kind() {
    for vendor in ["azure", "anthropic", "gemini"] {
        let lab = Lab::new(vendor, 5, "reasks = 1");
        lab.server
            .behave(move |call| match call.persona().as_str() {
                "p1" if vendor == "azure" => error(
                    400,
                    json!({"code": "content_filter", "message": "Filtered."}),
                ),
                "p1" | "p2" => call.reply("B", Ending::Filtered, "m"),
                "p3" => call.reply("", Ending::Truncated, "m"),
                "p4" => call.say("A or B"),
                _ => call.answer(),
            });
        assert_eq!(lab.calls_to_finish(), (4 * 2 + 1) * TASKS);
        assert_eq!(
            lab.with_outcome("refused"),
            [["p1"; TASKS], ["p2"; TASKS]].concat(),
            "{vendor}"
        );
        assert_eq!(lab.with_outcome("truncated"), ["p3"; TASKS], "{vendor}");
        assert_eq!(lab.with_outcome("unreadable"), ["p4"; TASKS], "{vendor}");
        assert!(
            lab.scratch
                .rows("out/populations/bot/choices.csv")
                .iter()
                .all(|row| row["respondent"] == "p5")
        );
    }
}

#[test]
fn a_change_of_served_model_is_a_warning_with_counts() {
    let lab = Lab::new("openai", 5, "");
    lab.server.behave(|call| {
        call.reply(
            call.label(),
            Ending::Complete,
            if call.number < 17 { "old" } else { "new" },
        )
    });
    let shown = lab.scratch.run("run study.toml").ok();
    assert!(shown.contains("model-changed"), "{shown}");
    let summary = lab.scratch.json("out/summary.json");
    assert!(warnings(&summary, "bot").contains(&"model-changed"));
    assert!(summary.to_string().contains("43 from new, 17 from old"));
}
