//! The chat completions protocol, which most servers speak.

use reqwest::Url;
use serde_json::{Value, json};

use super::{
    Protocol, answer_schema, conversation, no_headers, text_message, text_of_blocks, token_count,
};
use crate::llm::backend::endpoint::Variables;
use crate::llm::backend::{Finish, Reply, Request, Sampling, Usage, url};

/// The protocol, for a vendor's record.
pub(crate) static PROTOCOL: Protocol = Protocol {
    headers: no_headers,
    body,
    reply,
};

/// The protocol's usual URL, which a user may have written out in full.
pub(crate) fn usual_url(base: &Url, _model: &str, _: Variables) -> Url {
    if url::ends_with(base, "/chat/completions") {
        url::join(base, &[])
    } else {
        url::join(base, &["chat", "completions"])
    }
}

/// Gives the limit of tokens its newer name.
///
/// Some reasoning models reject the older name, but some servers ignore the newer one.
pub(crate) fn use_max_completion_tokens(body: &mut Value) {
    if let Some(limit) = remove_field(body, "max_tokens") {
        body["max_completion_tokens"] = limit;
    }
}

/// Takes a field out of a body, for a vendor that wants it elsewhere or not at all.
pub(crate) fn remove_field(body: &mut Value, name: &str) -> Option<Value> {
    body.as_object_mut()?.remove(name)
}

fn body(model: &str, sampling: &Sampling, request: &Request) -> Value {
    let mut messages = conversation(request, "assistant", text_message);
    if !request.system.is_empty() {
        messages.insert(0, text_message("system", &request.system));
    }

    let mut body = json!({"model": model, "max_tokens": sampling.token_limit()});
    body["messages"] = messages.into();
    if let Some(temperature) = sampling.temperature {
        body["temperature"] = temperature.into();
    }
    if let Some(effort) = sampling.reasoning_effort.as_deref() {
        body["reasoning_effort"] = effort.into();
    }
    if let Some(schema) = answer_schema(sampling, request) {
        body["response_format"] = json!({
            "type": "json_schema",
            "json_schema": {"name": "choice", "strict": true, "schema": schema},
        });
    }
    body
}

fn reply(response: &Value) -> Option<Reply> {
    let choice = &response["choices"][0];
    let message = &choice["message"];
    let reason = choice["finish_reason"].as_str().unwrap_or("");
    let was_aborted = matches!(
        reason,
        "error" | "insufficient_system_resource" | "aborted" | "abort"
    );
    if was_aborted || !choice["error"].is_null() {
        return None;
    }

    let refusal = message["refusal"].as_str().filter(|text| !text.is_empty());
    let finish = if refusal.is_some() || reason == "content_filter" {
        Finish::Refused
    } else if reason == "length" {
        Finish::Truncated
    } else if message.is_object() {
        Finish::Complete
    } else {
        return None;
    };

    let text = match &message["content"] {
        Value::Array(blocks) => text_of_blocks(blocks),
        content => refusal.or(content.as_str()).unwrap_or("").to_owned(),
    };
    let cost = response["usage"]["cost"].as_f64();
    Some(Reply {
        text,
        finish,
        served_model: response["model"].as_str().map(str::to_owned),
        usage: usage(&response["usage"]),
        billed_usd: cost.filter(|cost| *cost >= 0.0),
        raw: None,
    })
}

fn usage(counts: &Value) -> Option<Usage> {
    let details = &counts["prompt_tokens_details"];
    let cached = match details["cached_tokens"].as_u64() {
        Some(cached) => cached,
        None => token_count(&counts["prompt_cache_hit_tokens"]),
    };
    Some(Usage {
        input: counts["prompt_tokens"].as_u64()?,
        cached,
        cache_written: token_count(&details["cache_write_tokens"]),
        output: token_count(&counts["completion_tokens"]),
    })
}
