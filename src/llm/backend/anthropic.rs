//! Anthropic's Messages protocol.

use serde_json::{Value, json};

use super::{Finish, Reply, Request, Sampling, Usage};

/// The newer version of the protocol rejects a temperature, so the older one is used when there is one.
pub(super) fn version(sampling: &Sampling) -> &'static str {
    let controls_sampling = ["temperature", "top_p", "top_k"]
        .iter()
        .any(|key| sampling.extra.contains_key(*key));
    if sampling.temperature.is_some() || controls_sampling {
        "2023-06-01"
    } else {
        "2026-10-21"
    }
}

pub(super) fn body(model: &str, sampling: &Sampling, request: &Request) -> Value {
    let mut body = json!({"model": model, "max_tokens": sampling.token_limit()});
    body["messages"] = request
        .messages("assistant")
        .map(|(role, text)| json!({"role": role, "content": text}))
        .collect();
    if !request.system.is_empty() {
        body["system"] = (*request.system).into();
    }
    // Writing to the cache costs extra, and pays only when the next call continues this one.
    if !request.history.is_empty() {
        body["cache_control"] = json!({"type": "ephemeral"});
    }
    if let Some(temperature) = sampling.temperature {
        body["temperature"] = temperature.into();
    }
    match sampling.reasoning_effort.as_deref() {
        Some("none") => body["thinking"] = json!({"type": "disabled"}),
        Some(effort) => {
            body["thinking"] = json!({"type": "adaptive"});
            body["output_config"]["effort"] = effort.into();
        }
        None => {}
    }
    if let Some(schema) = sampling.schema(request) {
        body["output_config"]["format"] = json!({"type": "json_schema", "schema": schema});
    }
    body
}

pub(super) fn reply(response: &Value) -> Option<Reply> {
    let mut text = super::http::text_blocks(response["content"].as_array()?);
    let finish = match response["stop_reason"].as_str() {
        Some("refusal") => Finish::Refused,
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => Finish::Truncated,
        Some("schema_enforcement_failed") => {
            text.clear();
            Finish::Complete
        }
        _ => Finish::Complete,
    };
    let count = |key: &str| response["usage"][key].as_u64();
    let cached = count("cache_read_input_tokens").unwrap_or(0);
    let cache_written = count("cache_creation_input_tokens").unwrap_or(0);
    // Unlike other vendors', this count of input leaves out the cache.
    let usage = count("input_tokens").map(|fresh| Usage {
        input: fresh.saturating_add(cached).saturating_add(cache_written),
        cached,
        cache_written,
        output: count("output_tokens").unwrap_or(0),
    });
    Some(Reply {
        text,
        finish,
        usage,
        served_model: response["model"].as_str().map(str::to_owned),
        ..Reply::default()
    })
}
