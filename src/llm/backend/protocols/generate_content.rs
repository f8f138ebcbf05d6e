//! The generateContent protocol, which names the model in the URL and not in the body.

use serde_json::{Value, json};

use super::{Protocol, answer_schema, conversation, no_headers, token_count};
use crate::llm::backend::{Finish, Reply, Request, Sampling, Usage};

/// The protocol, for a vendor's record.
pub(crate) static PROTOCOL: Protocol = Protocol {
    headers: no_headers,
    body,
    reply,
};

fn body(_model: &str, sampling: &Sampling, request: &Request) -> Value {
    let mut body = json!({"generationConfig": generation_config(sampling, request)});
    body["contents"] = conversation(request, "model", message).into();
    if !request.system.is_empty() {
        body["systemInstruction"] = json!({"parts": [{"text": &*request.system}]});
    }
    body
}

fn message(role: &str, text: &str) -> Value {
    json!({"role": role, "parts": [{"text": text}]})
}

fn generation_config(sampling: &Sampling, request: &Request) -> Value {
    let mut config = json!({"maxOutputTokens": sampling.token_limit()});
    if let Some(temperature) = sampling.temperature {
        config["temperature"] = temperature.into();
    }
    match sampling.reasoning_effort.as_deref() {
        Some("none") => config["thinkingConfig"] = json!({"thinkingBudget": 0}),
        Some(effort) => config["thinkingConfig"] = json!({"thinkingLevel": effort.to_uppercase()}),
        None => {}
    }
    if let Some(schema) = answer_schema(sampling, request) {
        config["responseMimeType"] = "application/json".into();
        config["responseJsonSchema"] = schema;
    }
    config
}

fn reply(response: &Value) -> Option<Reply> {
    let candidate = &response["candidates"][0];
    let finish = if response["promptFeedback"]["blockReason"].is_string() {
        Finish::Refused
    } else if candidate.is_object() {
        finish(candidate)
    } else {
        return None;
    };

    Some(Reply {
        text: text_without_thoughts(candidate),
        finish,
        served_model: response["modelVersion"].as_str().map(str::to_owned),
        usage: usage(&response["usageMetadata"]),
        ..Reply::default()
    })
}

fn finish(candidate: &Value) -> Finish {
    match candidate["finishReason"].as_str() {
        Some("STOP") | None => Finish::Complete,
        Some("MAX_TOKENS") => Finish::Truncated,
        // The list of filters keeps growing, and text that one cut short is not to be trusted.
        Some(_) => Finish::Refused,
    }
}

fn text_without_thoughts(candidate: &Value) -> String {
    let Some(parts) = candidate["content"]["parts"].as_array() else {
        return String::new();
    };
    let mut text = String::new();
    for part in parts {
        let is_thought = part["thought"].as_bool().unwrap_or(false);
        if !is_thought {
            text += part["text"].as_str().unwrap_or("");
        }
    }
    text
}

fn usage(counts: &Value) -> Option<Usage> {
    let answer = token_count(&counts["candidatesTokenCount"]);
    let thoughts = token_count(&counts["thoughtsTokenCount"]);
    Some(Usage {
        input: counts["promptTokenCount"].as_u64()?,
        cached: token_count(&counts["cachedContentTokenCount"]),
        cache_written: 0,
        output: answer.saturating_add(thoughts),
    })
}
