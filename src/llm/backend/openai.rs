//! Chat completions: OpenAI, Azure, DeepSeek, OpenRouter, Ollama, vLLM and llama.cpp.

use serde_json::{Value, json};

use super::{Finish, Reply, Request, Sampling, Usage, Vendor};

pub(super) fn body(vendor: Vendor, model: &str, sampling: &Sampling, request: &Request) -> Value {
    let system = (!request.system.is_empty()).then_some(("system", &*request.system));
    let messages = system.into_iter().chain(request.messages("assistant"));
    let mut body = json!({"model": model});
    body["messages"] = messages
        .map(|(role, text)| json!({"role": role, "content": text}))
        .collect();
    // OpenAI's reasoning models reject the old name, and Ollama ignores the new one.
    let limit = if matches!(vendor, Vendor::OpenAi | Vendor::Azure) {
        "max_completion_tokens"
    } else {
        "max_tokens"
    };
    body[limit] = sampling.token_limit().into();
    if let Some(temperature) = sampling.temperature {
        body["temperature"] = temperature.into();
    }
    match (vendor, sampling.reasoning_effort.as_deref()) {
        // DeepSeek thinks unless told not to, and then ignores the temperature without a word.
        (Vendor::DeepSeek, None | Some("none")) => body["thinking"] = json!({"type": "disabled"}),
        (Vendor::OpenRouter, Some(effort)) => body["reasoning"] = json!({"effort": effort}),
        (_, Some(effort)) => body["reasoning_effort"] = effort.into(),
        (_, None) => {}
    }
    if let Some(schema) = sampling.schema(request) {
        body["response_format"] = match vendor {
            Vendor::DeepSeek => json!({"type": "json_object"}),
            _ => {
                json!({"type": "json_schema", "json_schema": {"name": "choice", "strict": true, "schema": schema}})
            }
        };
    }
    if vendor == Vendor::OpenRouter {
        // Otherwise it may pick a host that drops the temperature or the schema.
        body["provider"] = json!({"require_parameters": true});
    }
    body
}

/// The reply in a response, unless the server gave up before it had one.
pub(super) fn reply(response: &Value) -> Option<Reply> {
    let choice = &response["choices"][0];
    let message = &choice["message"];
    let refusal = message["refusal"]
        .as_str()
        .filter(|refusal| !refusal.is_empty());
    let finish = match choice["finish_reason"].as_str() {
        Some("error" | "insufficient_system_resource" | "aborted" | "abort") => return None,
        _ if !choice["error"].is_null() => return None,
        _ if refusal.is_some() => Finish::Refused,
        Some("content_filter") => Finish::Refused,
        Some("length") => Finish::Truncated,
        _ if !message.is_object() => return None,
        _ => Finish::Complete,
    };
    let text = match &message["content"] {
        Value::Array(parts) => super::http::text_blocks(parts),
        content => refusal.or(content.as_str()).unwrap_or("").to_owned(),
    };
    let usage = &response["usage"];
    let details = &usage["prompt_tokens_details"];
    Some(Reply {
        text,
        finish,
        served_model: response["model"].as_str().map(str::to_owned),
        usage: usage["prompt_tokens"].as_u64().map(|input| Usage {
            input,
            cached: details["cached_tokens"]
                .as_u64()
                .or(usage["prompt_cache_hit_tokens"].as_u64())
                .unwrap_or(0),
            cache_written: details["cache_write_tokens"].as_u64().unwrap_or(0),
            output: usage["completion_tokens"].as_u64().unwrap_or(0),
        }),
        billed_usd: usage["cost"].as_f64().filter(|cost| *cost >= 0.0),
        raw: None,
    })
}
