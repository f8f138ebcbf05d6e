//! The shapes of request and response that vendors share.

pub(super) mod chat_completions;
pub(super) mod generate_content;
pub(super) mod messages;

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::{Reply, Request, Sampling};

/// How to write a request and read a response.
#[derive(Debug)]
pub(crate) struct Protocol {
    /// The headers that the protocol needs, apart from the key.
    pub headers: fn(&Sampling) -> HeaderMap,
    /// Writes the body of a request, which is a JSON object.
    pub body: fn(model: &str, &Sampling, &Request) -> Value,
    /// Reads the reply in a successful response, unless the server gave up before it had one.
    pub reply: fn(response: &Value) -> Option<Reply>,
}

fn no_headers(_: &Sampling) -> HeaderMap {
    HeaderMap::new()
}

/// The messages that follow the system's, each written by `message`.
fn conversation(
    request: &Request,
    model_role: &str,
    message: fn(role: &str, text: &str) -> Value,
) -> Vec<Value> {
    let mut messages = Vec::new();
    for exchange in &request.history {
        messages.push(message("user", &exchange.prompt));
        messages.push(message(model_role, &exchange.reply));
    }
    messages.push(message("user", &request.prompt));
    messages
}

/// A message whose content is plain text.
fn text_message(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

/// The JSON schema of the answer, if one is wanted and the request is a choice.
fn answer_schema(sampling: &Sampling, request: &Request) -> Option<Value> {
    if !sampling.wants_json || request.labels.is_empty() {
        return None;
    }
    Some(json!({
        "type": "object",
        "properties": {"choice": {"type": "string", "enum": request.labels}},
        "required": ["choice"],
        "additionalProperties": false,
    }))
}

/// The text of a list of typed blocks, without the reasoning among them.
fn text_of_blocks(blocks: &[Value]) -> String {
    let mut text = String::new();
    for block in blocks {
        if block["type"] == "text" {
            text += block["text"].as_str().unwrap_or("");
        }
    }
    text
}

/// A number of tokens that a server may leave out when it is zero.
fn token_count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}
