//! The generateContent protocol, which names the model in the URL and not in the body.

use serde_json::{Value, json};

use super::{Protocol, Writing, answer_schema, conversation, no_headers, token_count};
use crate::llm::backend::{Charge, Fault, Finish, Reply, Request, Sampling, Usage};

/// The protocol, for a vendor's record.
pub(crate) static PROTOCOL: Protocol = Protocol {
    headers: no_headers,
    body,
    reply,
    charge,
    writing,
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

fn reply(response: &Value) -> Option<Result<Reply, Fault>> {
    let candidate = &response["candidates"][0];
    let finish = if response["promptFeedback"]["blockReason"].is_string() {
        Finish::Refused
    } else if candidate.is_object() {
        match finish(candidate["finishReason"].as_str().unwrap_or("STOP")) {
            Ok(finish) => finish,
            Err(fault) => return Some(Err(fault)),
        }
    } else {
        return None;
    };

    Some(Ok(Reply {
        text: writing(response).text,
        finish,
        served_model: response["modelVersion"].as_str().map(str::to_owned),
        ..Reply::default()
    }))
}

fn finish(reason: &str) -> Result<Finish, Fault> {
    match reason {
        "STOP" => Ok(Finish::Complete),
        "MAX_TOKENS" | "CONTINUATION" => Ok(Finish::Truncated),
        "PUP_LIMITED_DISABLED" => Err(Fault::Stop(format!(
            "the account is limited or disabled under the vendor's policy on use ({reason})"
        ))),
        "MALFORMED_RESPONSE"
        | "MALFORMED_FUNCTION_CALL"
        | "UNEXPECTED_TOOL_CALL"
        | "TOO_MANY_TOOL_CALLS"
        | "FINISH_REASON_UNSPECIFIED" => {
            Err(Fault::Lost(format!("the server gave up ({reason})"), None))
        }
        // The list of filters keeps growing, and text that one cut short is not to be trusted.
        _ => Ok(Finish::Refused),
    }
}

fn writing(response: &Value) -> Writing {
    let mut writing = Writing::default();
    let Some(parts) = response["candidates"][0]["content"]["parts"].as_array() else {
        return writing;
    };

    for part in parts {
        let text = part["text"].as_str().unwrap_or("");
        if part["thought"] == true {
            writing.reasoning += text;
        } else {
            writing.text += text;
        }
    }
    writing
}

fn charge(response: &Value) -> Charge {
    let counts = &response["usageMetadata"];
    let input = token_count(&counts["promptTokenCount"]);
    let answer = token_count(&counts["candidatesTokenCount"]);
    let thoughts = token_count(&counts["thoughtsTokenCount"]);
    let beyond_input = token_count(&counts["totalTokenCount"]).saturating_sub(input);

    Charge {
        usage: Usage {
            input,
            cached: token_count(&counts["cachedContentTokenCount"]),
            cache_written: 0,
            output: answer.saturating_add(thoughts).max(beyond_input),
        },
        ..Charge::default()
    }
}
