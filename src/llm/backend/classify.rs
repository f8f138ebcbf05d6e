//! What a failed response means: wait, skip this answer, or stop the run.
//!
//! The status is not enough. A 429 may be a rate that passes or a quota that is spent, a 400 may be
//! one bad prompt or a bad key, and an error may come under a 200.

use std::time::{Duration, SystemTime};

use super::response::ServerResponse;
use super::{Fault, Vendor};
use crate::support::error::clip;

/// Found in a body, in lower case, these mean that nothing will work until someone acts.
const FATAL_PHRASES: &[&str] = &[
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
const DAILY_QUOTA_PHRASES: &[&str] = &["per day", "per-day", "daily quota", "daily limit"];
/// The most characters of a server's message that are passed on.
const MAX_MESSAGE_LENGTH: usize = 400;

const PAYMENT_REQUIRED: u64 = 402;
const TOO_MANY_REQUESTS: u64 = 429;

/// Decides what should happen after a response that holds no reply.
pub(super) fn classify(vendor: &Vendor, response: &ServerResponse) -> Fault {
    let message = describe(response);
    let body = response.text.to_lowercase();
    let is_error = !response.is_success() || !response.error().is_null();
    if is_error && (has_zero_quota(&body) || contains_any(&body, FATAL_PHRASES)) {
        return Fault::Stop(message);
    }

    // LM Studio answers an unknown path in this way, and with a 200.
    if is_error && body.contains("unexpected endpoint or method") {
        return Fault::Stop(format!("{message}; add /v1 to the end of the address"));
    }

    let status = response.effective_status();
    let delay = retry_after(response, SystemTime::now());
    if status == PAYMENT_REQUIRED && vendor.throttles_with_402 && delay.is_some() {
        return Fault::SlowDown(message, delay);
    }
    // The key is wrong, unpaid or forbidden.
    if matches!(status, 401..=403) {
        return Fault::Stop(message);
    }

    let should_retry = response.header("x-should-retry");
    if is_transient(status) && should_retry == Some("false") {
        return Fault::Stop(message);
    }
    if status == TOO_MANY_REQUESTS {
        if contains_any(&body, DAILY_QUOTA_PHRASES) {
            return Fault::Stop(message);
        }
        return Fault::SlowDown(message, delay);
    }
    let is_broken_success = (200..300).contains(&status);
    if is_transient(status) || is_broken_success || should_retry == Some("true") {
        return Fault::Wait(message, delay);
    }

    match status {
        // This request is malformed or too large, and the next may be neither.
        400 | 413 => Fault::Skip(message),
        300..400 => Fault::Stop(format!(
            "HTTP {status}: a redirect, which is never followed, so that no key can go astray"
        )),
        _ => Fault::Stop(message),
    }
}

/// The status, and the server's own words from wherever it put them.
fn describe(response: &ServerResponse) -> String {
    let status = response.status;
    let error = response.error();
    let message = error["message"]
        .as_str()
        .or(error.as_str())
        .or(response.json["message"].as_str())
        .unwrap_or(response.text)
        .trim();

    if message.is_empty() {
        format!("HTTP {status}: an empty response")
    } else {
        format!("HTTP {status}: {}", clip(message, MAX_MESSAGE_LENGTH))
    }
}

/// Whether `status` is a timeout, a conflict, a call too early, a rate limit or a server's error.
fn is_transient(status: u64) -> bool {
    matches!(status, 408 | 409 | 425 | TOO_MANY_REQUESTS | 500..)
}

fn contains_any(body: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| body.contains(phrase))
}

/// Whether `body` states a limit of zero, as opposed to one such as 0.5.
fn has_zero_quota(body: &str) -> bool {
    for (start, phrase) in body.match_indices("limit: 0") {
        let rest = body[start + phrase.len()..].trim_start_matches('.');
        if !rest.starts_with(|next: char| next.is_ascii_digit()) {
            return true;
        }
    }
    false
}

/// How long the server asks us to wait, in any of the ways that servers say so.
fn retry_after(response: &ServerResponse, now: SystemTime) -> Option<Duration> {
    const MILLISECOND: f64 = 0.001;
    const SECOND: f64 = 1.0;

    if let Some(value) = response.header("retry-after-ms")
        && let Some(delay) = parse_duration(value.trim(), MILLISECOND)
    {
        return Some(delay);
    }

    if let Some(value) = response.header("retry-after") {
        let value = value.trim();
        if let Some(delay) = parse_duration(value, SECOND) {
            return Some(delay);
        }
        if let Ok(date) = httpdate::parse_http_date(value) {
            return Some(date.duration_since(now).unwrap_or_default());
        }
    }

    for detail in response.error()["details"].as_array()? {
        if let Some(delay) = detail["retryDelay"].as_str() {
            return parse_duration(delay.strip_suffix('s')?, SECOND);
        }
    }
    None
}

fn parse_duration(number: &str, seconds_per_unit: f64) -> Option<Duration> {
    let units: f64 = number.parse().ok()?;
    Duration::try_from_secs_f64(units * seconds_per_unit).ok()
}

#[cfg(test)]
mod tests {
    use reqwest::header::HeaderMap;

    use super::*;

    /// The wait in milliseconds that a 429 asks for, at 01:46:40 on 9 September 2001.
    fn wait(headers: &[(&'static str, &str)], body: &str) -> Option<u128> {
        let mut map = HeaderMap::new();
        for &(name, value) in headers {
            map.insert(name, value.parse().unwrap());
        }
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        let delay = retry_after(&ServerResponse::new(429, &map, body), now)?;
        Some(delay.as_millis())
    }

    #[test]
    fn the_wait_is_read_in_all_its_forms() {
        let both = [("retry-after", "9"), ("retry-after-ms", "250")];
        assert_eq!(wait(&both, ""), Some(250));
        assert_eq!(wait(&[("retry-after", "1.5")], ""), Some(1_500));
        assert_eq!(wait(&[("retry-after", "-3")], ""), None);

        let date = "Sun, 09 Sep 2001 01:46:45 GMT";
        assert_eq!(wait(&[("retry-after", date)], ""), Some(5_000));

        let body = r#"{"error": {"details": [{}, {"retryDelay": "36s"}]}}"#;
        assert_eq!(wait(&[], body), Some(36_000));
    }
}
