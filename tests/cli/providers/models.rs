//! What is known of each model, and the ways in which vendors' servers depart from their protocol.

use serde_json::{Value, json};

use super::lab::{Lab, TASKS};
use super::protocol::{Call, error};
use super::roles::PromptKind;
use super::server::Response;
use crate::support::{assert_contains, assert_lacks, warnings};

/// What `check` says on stderr about this model with these `keys`.
fn cautions(model: &str, keys: &str) -> String {
    let lab = Lab::new("openai", 1, keys);
    lab.edit("openai/m", model);
    let checked = lab.scratch.run("check study.toml");
    assert_eq!(checked.code, Some(0), "{}", checked.stderr);
    checked.stderr
}

#[test]
fn check_warns_of_what_a_model_will_not_do() {
    let cases = [
        ("openai/gpt-5-mini", "", "retired on 2026-12-11"),
        ("openai/gpt-3.5-turbo", "", "retired on 2026-10-23"),
        ("anthropic/claude-haiku-5-5", "", "limit of 1,024 tokens"),
        ("gemini/gemini-3.8-flash", "", "limit of 1,024 tokens"),
        ("openai/gpt-6-luna", "", "limit of 1,024 tokens"),
        (
            "gemini/gemini-3.5-flash-lite",
            "temperature = 0",
            "ignores a temperature",
        ),
        (
            "openai/gpt-6-luna",
            "temperature = 0",
            "no temperature while it reasons",
        ),
        (
            "openai/gpt-6-luna",
            "reasoning_effort = 'minimal'",
            "may reject",
        ),
        (
            "openai/gpt-99",
            "",
            "nothing is known about `openai/gpt-99`",
        ),
    ];
    for (model, keys, caution) in cases {
        assert_contains(&cautions(model, keys), caution);
    }

    let sound = cautions(
        "openai/gpt-6-luna",
        "reasoning_effort = 'none'\ntemperature = 0",
    );
    assert_lacks(&sound, "reason");
}

#[test]
fn the_larger_models_have_prices() {
    for model in ["anthropic/claude-sonnet-4-6", "anthropic/claude-opus-4-7"] {
        let lab = Lab::new("openai", 1, "budget_usd = 5");
        lab.edit("openai/m", model);
        assert_lacks(&lab.scratch.run("check study.toml").ok(), "unknown");
    }
}

/// Has the study take `facts` about its model from a file of its own.
fn describe_model(lab: &Lab, facts: &str) {
    let file = format!("date = '2031-01-01'\n[models.'openai/m']\n{facts}");
    lab.scratch.write("models.toml", file);
    lab.edit("[experiment]", "models = 'models.toml'\n[experiment]");
}

#[test]
fn a_users_file_describes_a_new_model_and_changes_no_key() {
    let lab = Lab::new("openai", 2, "reasoning_effort = 'none'");
    lab.elicit("--pilot 1").ok_with_notes(&["nothing is known"]);
    let facts = "
        price = { input = 1, output = 1 }
        reasoning = 'own'

        [reasoning.own]
        none = { think = false }
    ";
    describe_model(&lab, facts);

    let checked = lab.scratch.run("check study.toml");
    assert_lacks(&checked.stderr, "nothing is known");
    assert_contains(&checked.ok(), "2031-01-01");

    let calls = lab.calls_of("elicit study.toml");
    assert_eq!(calls.len(), TASKS);
    assert_eq!(calls[0].body["think"], false);
    assert_eq!(calls[0].body.get("reasoning_effort"), None);
}

const TEMPERATURE_ARM: &str = "[audit]\narms = ['temperature']";

#[track_caller]
fn assert_temperature_is_not_tested(lab: &Lab) {
    let verdict = &lab.scratch.json("out/audit.json")["arms"][1]["verdict"];
    assert_eq!(verdict["status"], "not tested");
    assert_contains(verdict["reason"].as_str().unwrap(), "temperature");
}

#[test]
fn the_temperature_arm_is_not_bought_from_a_model_that_would_not_heed_it() {
    for usage in ["ignored", "rejected"] {
        let lab = Lab::with_tables("openai", 12, TEMPERATURE_ARM);
        describe_model(&lab, &format!("temperature = '{usage}'"));

        assert_eq!(lab.calls_of("audit study.toml").len(), 12 * TASKS);
        assert_temperature_is_not_tested(&lab);
    }
}

#[test]
fn a_server_that_turns_out_to_reject_the_temperature_does_not_stop_the_audit() {
    let lab = Lab::with_tables("openai", 12, TEMPERATURE_ARM);
    lab.server
        .behave(|call| match call.body.get("temperature") {
            Some(_) => error(400, json!({"message": "Unsupported value: 'temperature'."})),
            None => call.play_along(),
        });

    let calls = lab.calls_of("audit study.toml");

    assert_eq!(calls.len(), 12 * TASKS + 1);
    assert_temperature_is_not_tested(&lab);
    assert!(lab.calls_of("audit study.toml").is_empty());
}

#[test]
fn the_first_call_alone_settles_whether_the_temperature_is_rejected() {
    let lab = Lab::with_tables("openai", 12, TEMPERATURE_ARM);
    let first_of_arm = 12 * TASKS;
    lab.server.behave(move |call| {
        if call.number == first_of_arm {
            error(400, json!({"message": "This host takes no temperature."}))
        } else {
            call.play_along()
        }
    });

    assert_eq!(lab.calls_of("audit study.toml").len(), 12 * TASKS + 1);
    assert_temperature_is_not_tested(&lab);
    assert!(lab.calls_of("audit study.toml").is_empty());
}

#[test]
fn one_error_about_the_temperature_does_not_end_an_arm_that_has_replies() {
    let lab = Lab::with_tables("openai", 12, TEMPERATURE_ARM);
    let halfway_through_arm = 18 * TASKS;
    lab.server.behave(move |call| {
        if call.number == halfway_through_arm {
            error(400, json!({"message": "This host takes no temperature."}))
        } else {
            call.play_along()
        }
    });

    assert_eq!(lab.calls_of("audit study.toml").len(), 24 * TASKS);
    assert!(lab.calls_of("audit study.toml").is_empty());
}

#[test]
fn judges_with_one_model_are_asked_apart() {
    let lab = Lab::with_tables("openai", 2, "[audit]\narms = []");
    let mut study = lab.scratch.read("study.toml");
    for name in ["one", "two", "three"] {
        let url = lab.server.url();
        study +=
            &format!("[[judges]]\nname = '{name}'\nmodel = 'openai/m'\nbase_url = '{url}/v1'\n");
    }
    lab.scratch.write("study.toml", study);

    let calls = lab.calls_of("audit study.toml");

    let guesses = calls.iter().filter(|call| call.kind() == PromptKind::Guess);
    assert_eq!(guesses.count(), 3);
    assert!(lab.calls_of("audit study.toml").is_empty());
}

#[test]
fn a_routers_moderation_of_one_persona_is_a_refusal() {
    let lab = Lab::new("openrouter", 3, "reasks = 0");
    lab.server.behave(|call| match call.persona().as_str() {
        "p2" => error(
            403,
            json!({"code": 403, "metadata": {"reasons": ["violence"]}}),
        ),
        _ => call.answer(),
    });

    lab.elicit("").ok();

    assert_eq!(lab.with_outcome("refused"), ["p2"; TASKS]);
}

/// A lab of one persona, whose third call gets `response`.
fn lab_with_third_response(vendor: &str, response: Response) -> Lab {
    let lab = Lab::new(vendor, 1, "reasks = 0");
    lab.server.behave(move |call| match call.number {
        2 => response.clone(),
        _ => call.answer(),
    });
    lab
}

#[test]
fn a_400_inside_a_200_is_a_400() {
    for code in [json!(400), json!("400")] {
        let lab = lab_with_third_response("openrouter", error(200, json!({"code": code})));

        assert_eq!(lab.calls_to_finish(), TASKS);
        assert_eq!(lab.with_outcome("failed").len(), 1);
    }
}

#[test]
fn a_200_for_an_unknown_path_stops_at_once_and_suggests_the_version() {
    let lab = Lab::new("openai-compatible", 1, "");
    lab.edit("/v1'", "'");
    let body = json!({"error": "Unexpected endpoint or method. (POST /chat/completions)"});
    lab.server.behave(move |_| Response::new(200, &body));

    lab.elicit("").fails(1, &["add /v1"]);
    assert_eq!(lab.server.count(), 1);
}

#[test]
fn geminis_reasons_for_ending_are_not_all_refusals() {
    let ending_in = |reason: &str| {
        let candidate = json!({"content": {"parts": []}, "finishReason": reason});
        lab_with_third_response(
            "gemini",
            Response::new(200, json!({"candidates": [candidate]})),
        )
    };

    let disabled = ending_in("PUP_LIMITED_DISABLED");
    disabled.elicit("").fails(1, &["PUP_LIMITED_DISABLED"]);
    assert_eq!(disabled.calls_to_finish(), TASKS - 2);

    let unfinished = ending_in("CONTINUATION");
    assert_eq!(unfinished.calls_to_finish(), TASKS);
    assert_eq!(unfinished.with_outcome("truncated").len(), 1);

    let malformed = ending_in("MALFORMED_RESPONSE");
    assert_eq!(malformed.calls_to_finish(), TASKS + 1);
    assert!(malformed.with_outcome("refused").is_empty());
}

/// The warnings about a survey whose server counts 600 tokens a turn, up to its `context`.
fn warnings_with_context(context: usize) -> Value {
    let lab = Lab::with_tables("ollama", 2, "");
    lab.server.behave(move |call: &Call| {
        let usage =
            json!({"prompt_tokens": context.min(600 * call.turn()), "completion_tokens": 1});
        let choice = json!({"message": {"content": call.label()}});
        Response::new(200, json!({"choices": [choice], "usage": usage}))
    });
    lab.scratch.run("run study.toml").ok();
    json!(warnings(&lab.scratch.json("out/summary.json"), "bot"))
}

#[test]
fn a_server_that_drops_old_turns_is_warned_of() {
    assert_contains(&warnings_with_context(4_096).to_string(), "context-full");
    assert_lacks(&warnings_with_context(32_768).to_string(), "context-full");
}
