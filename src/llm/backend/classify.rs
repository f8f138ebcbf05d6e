//! What a failed response means: wait, skip this answer, or stop the run.
//!
//! The status is not enough. A 429 may be a rate that passes or a quota that is spent, a 400 may be
//! one bad prompt or a bad key, and an error may come under a 200.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{Fault, Vendor};
use crate::support::error::clip;

/// Found in a body, in lower case, these mean that nothing will work until someone acts.
const HOPELESS: [&str; 13] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit",
    "usage_limit_exceeded",
    "perday",
    "credit balance is too low",
    "api usage limits",
    "spend limit",
    "billing_error",
    "api_key_invalid",
    "api key not valid",
    "api key expired",
    "exceed_context_size_error",
];
/// Found in the body of a 429, these mean that the quota will not come back today.
const DAILY: [&str; 4] = ["per day", "per-day", "daily quota", "daily limit"];

pub(super) fn classify(
    vendor: Vendor,
    status: u16,
    headers: &HeaderMap,
    text: &str,
    body: &Value,
) -> Fault {
    // OpenRouter puts an error that came after the model had begun in the choice.
    let error = if body["error"].is_null() {
        &body["choices"][0]["error"]
    } else {
        &body["error"]
    };
    let said = error["message"]
        .as_str()
        .or(error.as_str())
        .or(body["message"].as_str())
        .unwrap_or(text)
        .trim();
    let message = format!(
        "HTTP {status}: {}",
        if said.is_empty() {
            "an empty response".to_owned()
        } else {
            clip(said, 400)
        }
    );
    let after = retry_after(headers, error, SystemTime::now());
    let lower = text.to_lowercase();
    let no_quota = lower.match_indices("limit: 0").any(|(at, found)| {
        !lower[at + found.len()..]
            .trim_start_matches('.')
            .starts_with(|c: char| c.is_ascii_digit())
    });
    let succeeded = (200..300).contains(&status);
    let is_error = !succeeded || !error.is_null();
    if is_error && (no_quota || HOPELESS.iter().any(|mark| lower.contains(mark))) {
        return Fault::Stop(message);
    }
    let code = error["code"]
        .as_u64()
        .filter(|_| succeeded)
        .unwrap_or(status.into());
    let advice = headers
        .get("x-should-retry")
        .and_then(|value| value.to_str().ok());
    match code {
        402 if after.is_some() && matches!(vendor, Vendor::OpenRouter | Vendor::Compatible) => {
            Fault::SlowDown(message, after)
        }
        401..=403 => Fault::Stop(message),
        408 | 409 | 425 | 429 | 500.. if advice == Some("false") => Fault::Stop(message),
        429 if DAILY.iter().any(|mark| lower.contains(mark)) => Fault::Stop(message),
        429 => Fault::SlowDown(message, after),
        408 | 409 | 425 | 500.. => Fault::Wait(message, after),
        _ if succeeded || advice == Some("true") => Fault::Wait(message, after),
        400 | 413 => Fault::Skip(message),
        300..400 => Fault::Stop(format!(
            "HTTP {status}: a redirect, which is never followed, so that no key can go astray"
        )),
        _ => Fault::Stop(message),
    }
}

/// How long the server asks us to wait, in any of the ways that servers say so.
pub(super) fn retry_after(headers: &HeaderMap, error: &Value, now: SystemTime) -> Option<Duration> {
    let header = |name: &str| {
        headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .map(str::trim)
    };
    let seconds =
        |text: &str, unit: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * unit).ok();
    let date = |text: &str| {
        Some(
            httpdate::parse_http_date(text)
                .ok()?
                .duration_since(now)
                .unwrap_or_default(),
        )
    };
    (header("retry-after-ms").and_then(|text| seconds(text, 0.001)))
        .or_else(|| {
            header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| date(text)))
        })
        .or_else(|| {
            let delay = error["details"]
                .as_array()?
                .iter()
                .find_map(|detail| detail["retryDelay"].as_str())?;
            seconds(delay.strip_suffix('s')?, 1.0)
        })
}
