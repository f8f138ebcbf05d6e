//! Telling a response that holds a reply from one that holds a fault.

use std::borrow::Cow;

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::classify::classify;
use super::{Charge, Delivery, Fault, Finish, Reply, Usage, Vendor};

/// The length of an escape such as `\u00e9`.
const ESCAPE_BYTES: usize = 6;

/// A whole HTTP response.
pub(super) struct ServerResponse<'a> {
    pub status: u16,
    headers: &'a HeaderMap,
    /// The body as it came.
    pub text: &'a str,
    /// The body parsed, or null if it is not JSON.
    pub json: Value,
}

impl<'a> ServerResponse<'a> {
    /// Parses the body `text`, which need not be JSON.
    pub fn new(status: u16, headers: &'a HeaderMap, text: &'a str) -> Self {
        Self {
            status,
            headers,
            text,
            json: serde_json::from_str(text).unwrap_or_default(),
        }
    }

    /// Reads the reply in `vendor`'s protocol, or says what kind of fault there is instead.
    pub fn delivery(&self, vendor: &Vendor) -> Delivery {
        let mut result = self.reply(vendor);
        let charge = self.charge(vendor);

        if let Ok(reply) = &mut result {
            reply.raw = serde_json::value::to_raw_value(&self.json).ok();
            if charge.usage != Usage::default() {
                reply.usage = Some(charge.usage);
            }
        }

        let has_worked = self.is_success() && self.json["error"].is_null();
        let charge = (has_worked || charge.is_stated()).then_some(charge);
        Delivery { result, charge }
    }

    fn reply(&self, vendor: &Vendor) -> Result<Reply, Fault> {
        if self.is_blocked_prompt() {
            return Ok(Reply {
                finish: Finish::Refused,
                ..Reply::default()
            });
        }

        if self.is_success()
            && self.json["error"].is_null()
            && let Some(result) = (vendor.protocol.reply)(&self.json)
        {
            return result;
        }
        Err(classify(vendor, self))
    }

    /// Most servers report a blocked prompt as a refusal, but some report it as an error.
    fn is_blocked_prompt(&self) -> bool {
        let error = self.error();
        let metadata = &error["metadata"];
        let error_type = metadata["error_type"].as_str();
        (self.status == 400 && error["code"] == "content_filter")
            || (self.effective_status() == 403 && metadata["reasons"].is_array())
            || matches!(error_type, Some("content_policy_violation" | "refusal"))
    }

    fn charge(&self, vendor: &Vendor) -> Charge {
        let mut charge = (vendor.protocol.charge)(&self.json);
        let writing = (vendor.protocol.writing)(&self.json);
        charge.written.add(&writing.text);
        charge.written.add(&writing.reasoning);
        charge
    }

    /// Whether the status reports success. The body may hold an error all the same.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The HTTP status, or the one in the body of an error that came under a success.
    pub fn effective_status(&self) -> u64 {
        let code = &self.error()["code"];
        let code = code.as_u64().or_else(|| code.as_str()?.parse().ok());
        match code {
            Some(code @ 400..600) if self.is_success() => code,
            _ => self.status.into(),
        }
    }

    /// The value of a header, if it is there and is text.
    pub fn header(&self, name: &str) -> Option<&'a str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The error in the body, or null if there is none.
    pub fn error(&self) -> &Value {
        let error = &self.json["error"];
        if !error.is_null() {
            return error;
        }
        // A router puts an error that came after the model had begun in the choice.
        &self.json["choices"][0]["error"]
    }
}

/// Replaces each escape of half a character, which a reply that stops inside an emoji leaves. With
/// one, the whole body could not be parsed.
pub(super) fn without_half_characters(json: &str) -> Cow<'_, str> {
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return Cow::Borrowed(json);
    }

    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(backslash) = rest.find('\\') {
        let (before, escape) = rest.split_at(backslash);
        mended.push_str(before);

        let length = match (code_unit(escape, 0), code_unit(escape, ESCAPE_BYTES)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 2 * ESCAPE_BYTES,
            (Some(0xd800..0xe000), _) => {
                mended.push(char::REPLACEMENT_CHARACTER);
                rest = &escape[ESCAPE_BYTES..];
                continue;
            }
            // The character after a backslash may be another backslash.
            _ => escape.ceil_char_boundary(2),
        };
        mended.push_str(&escape[..length]);
        rest = &escape[length..];
    }
    Cow::Owned(mended + rest)
}

/// The UTF-16 code unit of the escape at `start`, if there is one.
fn code_unit(text: &str, start: usize) -> Option<u16> {
    let digits = text.get(start..start + ESCAPE_BYTES)?.strip_prefix("\\u")?;
    u16::from_str_radix(digits, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::without_half_characters;

    #[test]
    fn only_half_a_character_is_replaced() {
        let mended = without_half_characters(r#""\ud83d\ude00 \\ud83d \ude00 B\n\ud83d""#);
        let text: String = serde_json::from_str(&mended).unwrap();
        assert_eq!(text, "😀 \\ud83d \u{fffd} B\n\u{fffd}");
    }
}
