//! The server's side of the OpenAI, Azure, Anthropic and Gemini protocols.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::server::Response;

/// What the server bills for every call.
pub const INPUT_TOKENS: u64 = 1_000;
pub const OUTPUT_TOKENS: u64 = 10;

#[derive(Clone, Debug)]
pub struct Call {
    /// Its place in the order of arrival, from 0.
    pub number: usize,
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

#[derive(Clone, Copy, PartialEq)]
enum Protocol {
    OpenAi,
    Anthropic,
    Gemini,
}

#[derive(Clone, Copy)]
pub enum Ending {
    Complete,
    Truncated,
    Filtered,
}

impl Call {
    fn protocol(&self) -> Option<Protocol> {
        match self.path.split('?').next()? {
            "/v1/messages" if self.headers.contains_key("anthropic-version") => {
                Some(Protocol::Anthropic)
            }
            "/v1/models/m:generateContent" => Some(Protocol::Gemini),
            "/v1/chat/completions"
            | "/openai/v1/chat/completions"
            | "/openai/deployments/m/chat/completions" => Some(Protocol::OpenAi),
            _ => None,
        }
    }

    /// The system message, then the user's and the model's by turns; none if the call is malformed.
    pub fn texts(&self) -> Option<Vec<&str>> {
        let body = &self.body;
        let (system, turns, model_role, text) = match self.protocol()? {
            Protocol::OpenAi => {
                let (system, turns) = body["messages"].as_array()?.split_first()?;
                (
                    (system["role"] == "system").then_some(&system["content"])?,
                    turns,
                    "assistant",
                    "/content",
                )
            }
            Protocol::Anthropic => {
                body["max_tokens"].as_u64()?;
                (
                    &body["system"],
                    &body["messages"].as_array()?[..],
                    "assistant",
                    "/content",
                )
            }
            Protocol::Gemini => {
                let system = body.pointer("/systemInstruction/parts/0/text")?;
                (
                    system,
                    &body["contents"].as_array()?[..],
                    "model",
                    "/parts/0/text",
                )
            }
        };
        let roles = ["user", model_role].into_iter().cycle();
        let turns = turns
            .iter()
            .zip(roles)
            .map(|(turn, role)| turn.pointer(text).filter(|_| turn["role"] == role));
        let texts: Vec<&str> = [Some(system)]
            .into_iter()
            .chain(turns)
            .map(|text| text?.as_str())
            .collect::<Option<_>>()?;
        (texts.len().is_multiple_of(2) && texts.iter().all(|text| !text.is_empty()))
            .then_some(texts)
    }

    /// The persona's name, which is also its id.
    pub fn persona(&self) -> String {
        let after = self.texts().unwrap()[0]
            .split_once("Your name is ")
            .unwrap()
            .1;
        after.split('.').next().unwrap().to_owned()
    }

    /// The number of this prompt in its conversation, from 1.
    pub fn turn(&self) -> usize {
        self.texts().unwrap().len() / 2
    }

    pub fn prompt(&self) -> &str {
        self.texts().unwrap().pop().unwrap()
    }

    /// A label that depends on every word of the conversation, and on nothing else.
    pub fn label(&self) -> &'static str {
        let hash = blake3::hash(self.texts().unwrap_or_default().join("\0").as_bytes());
        ["A", "B", "C", "D"][usize::from(hash.as_bytes()[0] % 4)]
    }

    pub fn answer(&self) -> Response {
        self.say(self.label())
    }

    pub fn say(&self, text: &str) -> Response {
        self.reply(text, Ending::Complete, "m-2026")
    }

    pub fn reply(&self, text: &str, ending: Ending, model: &str) -> Response {
        let Some(protocol) = self.texts().and(self.protocol()) else {
            return error(
                404,
                json!({"message": format!("a malformed call to {}", self.path)}),
            );
        };
        let reason = |names: [&'static str; 3]| names[ending as usize];
        let body = match protocol {
            Protocol::OpenAi => json!({
                "id": format!("call-{}", self.number),
                "model": model,
                "choices": [{
                    "message": {"role": "assistant", "content": text, "refusal": null},
                    "finish_reason": reason(["stop", "length", "content_filter"]),
                }],
                "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
            }),
            Protocol::Anthropic => json!({
                "type": "message",
                "model": model,
                "content": [{"type": "thinking", "thinking": "A, or is it?"}, {"type": "text", "text": text}],
                "stop_reason": reason(["end_turn", "max_tokens", "refusal"]),
                "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
            }),
            Protocol::Gemini => json!({
                "modelVersion": model,
                "candidates": [{
                    "content": {"role": "model", "parts": [{"text": "A, or is it?", "thought": true}, {"text": text}]},
                    "finishReason": reason(["STOP", "MAX_TOKENS", "SAFETY"]),
                }],
                "usageMetadata": {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS},
            }),
        };
        Response::new(200, body)
    }
}

pub fn error(status: u16, error: Value) -> Response {
    Response::new(status, json!({"error": error}))
}
