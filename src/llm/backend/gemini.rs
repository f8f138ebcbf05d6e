//! Gemini's generateContent protocol.

use serde_json::{Value, json};

use super::{Finish, Reply, Request, Sampling, Usage};

pub(super) fn body(sampling: &Sampling, request: &Request) -> Value {
    let mut config = json!({"maxOutputTokens": sampling.token_limit()});
    if let Some(temperature) = sampling.temperature {
        config["temperature"] = temperature.into();
    }
    match sampling.reasoning_effort.as_deref() {
        Some("none") => config["thinkingConfig"] = json!({"thinkingBudget": 0}),
        Some(effort) => config["thinkingConfig"] = json!({"thinkingLevel": effort.to_uppercase()}),
        None => {}
    }
    if let Some(schema) = sampling.schema(request) {
        config["responseMimeType"] = "application/json".into();
        config["responseJsonSchema"] = schema;
    }
    let mut body = json!({"generationConfig": config});
    body["contents"] = request
        .messages("model")
        .map(|(role, text)| json!({"role": role, "parts": [{"text": text}]}))
        .collect();
    if !request.system.is_empty() {
        body["systemInstruction"] = json!({"parts": [{"text": &*request.system}]});
    }
    body
}

pub(super) fn reply(response: &Value) -> Option<Reply> {
    let candidate = &response["candidates"][0];
    let finish = match candidate["finishReason"].as_str() {
        _ if response["promptFeedback"]["blockReason"].is_string() => Finish::Refused,
        _ if !candidate.is_object() => return None,
        Some("STOP") | None => Finish::Complete,
        Some("MAX_TOKENS") => Finish::Truncated,
        // The list of filters keeps growing, and text that one cut short is not to be trusted.
        Some(_) => Finish::Refused,
    };
    let parts = candidate["content"]["parts"]
        .as_array()
        .into_iter()
        .flatten();
    let count = |key: &str| response["usageMetadata"][key].as_u64();
    Some(Reply {
        text: parts
            .filter(|part| part["thought"] != true)
            .filter_map(|part| part["text"].as_str())
            .collect(),
        finish,
        served_model: response["modelVersion"].as_str().map(str::to_owned),
        usage: count("promptTokenCount").map(|input| Usage {
            input,
            cached: count("cachedContentTokenCount").unwrap_or(0),
            cache_written: 0,
            output: count("candidatesTokenCount")
                .unwrap_or(0)
                .saturating_add(count("thoughtsTokenCount").unwrap_or(0)),
        }),
        ..Reply::default()
    })
}
