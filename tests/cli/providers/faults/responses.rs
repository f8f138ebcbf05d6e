//! The ways in which each vendor's server says that a call has failed.

use serde_json::{Value, json};

use crate::providers::protocol::error;
use crate::providers::server::Response;

/// An error whose code repeats its HTTP status.
pub fn plain(status: u16, message: &str) -> Response {
    coded(status, status, message)
}

/// An error with a `code`, as OpenAI and its imitators send it.
fn coded(status: u16, code: impl Into<Value>, message: &str) -> Response {
    error(status, json!({"code": code.into(), "message": message}))
}

/// An error with a `type`, as Anthropic sends it.
fn typed(status: u16, kind: &str, message: &str) -> Response {
    let body = json!({"type": "error", "error": {"type": kind, "message": message}});
    Response::new(status, body)
}

/// An error whose fields are at the top of the body.
fn flat(status: u16, message: &str) -> Response {
    Response::new(status, json!({"object": "error", "message": message}))
}

/// A reply that looks whole, but for the reason that it gives for ending.
fn unfinished(reason: &str) -> Response {
    let choice = json!({"message": {"content": "A"}, "finish_reason": reason});
    Response::new(200, json!({"choices": [choice]}))
}

fn gemini_quota(quota: &str, limit: u32) -> Response {
    let message = format!(
        "You exceeded your current quota.\n* Quota exceeded for metric: requests, limit: {limit}"
    );
    let violation = json!({
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        "violations": [{"quotaId": quota}],
    });
    let retry = json!({
        "@type": "type.googleapis.com/google.rpc.RetryInfo",
        "retryDelay": "0.01s",
    });
    let body = json!({
        "code": 429,
        "status": "RESOURCE_EXHAUSTED",
        "message": message,
        "details": [violation, retry],
    });
    error(429, body)
}

/// The faults after which a call to this vendor is worth trying again.
pub fn passing_faults(vendor: &str) -> Vec<Response> {
    let mut faults = match vendor {
        "openai" | "azure" => vec![
            coded(429, "rate_limit_exceeded", "Rate limit reached.").header("retry-after-ms", "5"),
            coded(429, "slow_down", "Slow down."),
            coded(503, Value::Null, "Overloaded."),
            plain(409, "Conflict."),
            plain(400, "Try again.").header("x-should-retry", "true"),
        ],
        "anthropic" => vec![
            typed(429, "rate_limit_error", "Too many requests.").header("retry-after", "0"),
            typed(500, "api_error", "Internal error."),
            typed(529, "overloaded_error", "Overloaded."),
            typed(200, "overloaded_error", "Overloaded."),
        ],
        "gemini" => vec![
            plain(500, "Unavailable."),
            plain(502, "Unavailable."),
            plain(503, "Unavailable."),
            plain(504, "Unavailable."),
            plain(529, "Unavailable."),
            gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", 10),
            Response::new(200, "{}"),
        ],
        "deepseek" => vec![
            plain(429, "Too fast."),
            plain(500, "Server error."),
            plain(503, "Overloaded."),
            Response::new(200, "\n\n\n"),
            unfinished("insufficient_system_resource"),
            unfinished("aborted"),
        ],
        "openrouter" => vec![
            plain(502, "The provider failed."),
            plain(503, "No provider."),
            plain(402, "Credit is held by calls in flight.").header("retry-after", "0.01"),
            coded(200, 502, "The provider failed."),
            coded(200, 429, "Too fast."),
            unfinished("error"),
        ],
        "ollama" => {
            let message = "server busy, please try again. maximum pending requests exceeded";
            vec![error(503, json!(message))]
        }
        _ => vec![plain(503, "Loading model"), flat(500, "Engine dead.")],
    };

    // These can happen with any vendor.
    faults.extend([
        Response::Silence,
        Response::HangUp,
        Response::CutShort,
        Response::new(200, ""),
        Response::new(200, r#"{"choices": [{"mess"#),
        Response::new(502, "<html>Bad gateway</html>"),
        plain(408, "Timed out."),
        plain(429, "Too fast.").header("retry-after", "0.02"),
        plain(429, "Too fast.").header("retry-after", "Sun, 09 Sep 2001 01:46:45 GMT"),
    ]);
    faults
}

/// The faults that no wait within a run will cure.
pub fn lasting_faults(vendor: &str) -> Vec<Response> {
    match vendor {
        "openai" => {
            let limit = |code, message| coded(429, code, message).header("retry-after", "0");
            vec![
                typed(
                    429,
                    "insufficient_quota",
                    "You exceeded your current quota.",
                ),
                limit("credit_balance_exhausted", "Spent."),
                limit("organization_spend_limit_exceeded", "Spent."),
                limit("project_spend_limit_exceeded", "Spent."),
                limit("organization_usage_limit_exceeded", "Spent."),
                limit("rate_limit_exceeded", "Limit reached on requests per day."),
                plain(429, "Come back tomorrow.").header("retry-after", "86400"),
                coded(401, "invalid_api_key", "Incorrect API key."),
            ]
        }
        "azure" => vec![coded(404, "DeploymentNotFound", "No such deployment.")],
        "anthropic" => {
            let spend_limit = json!({
                "type": "rate_limit_error",
                "details": {"error_code": "enforced_spend_limit_reached"},
            });
            let invalid = |message| typed(400, "invalid_request_error", message);
            vec![
                error(429, spend_limit),
                typed(402, "billing_error", "Payment failed."),
                invalid("Your credit balance is too low to access the Anthropic API."),
                invalid("You have reached your specified workspace API usage limits."),
            ]
        }
        "gemini" => vec![
            plain(402, "Your prepaid credits are depleted."),
            gemini_quota("GenerateRequestsPerDayPerProjectPerModel", 10),
            gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", 0),
            plain(400, "API key not valid. Please pass a valid API key."),
        ],
        "deepseek" => vec![
            plain(402, "Insufficient Balance"),
            plain(422, "Invalid parameters."),
        ],
        "openrouter" => {
            let unpaid_choice = json!({"finish_reason": "error", "error": {"code": 402}});
            vec![
                plain(402, "Insufficient credits."),
                coded(200, 402, "Insufficient credits."),
                Response::new(200, json!({"choices": [unpaid_choice]})),
                plain(403, "Flagged by moderation."),
                plain(429, "Rate limit exceeded: free-models-per-day"),
            ]
        }
        "ollama" => vec![plain(404, "model 'm' not found")],
        _ => {
            let too_long = "The request exceeds the context size.";
            vec![
                typed(400, "exceed_context_size_error", too_long),
                flat(400, "Bad request."),
            ]
        }
    }
}
