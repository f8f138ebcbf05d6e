//! Telling a response that holds a reply from one that holds a fault.

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::classify::classify;
use super::{Fault, Finish, Reply, Usage, Vendor};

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
    pub fn reply(&self, vendor: &Vendor) -> Result<Reply, Fault> {
        let Some(mut reply) = self.find_reply(vendor) else {
            return Err(classify(vendor, self));
        };
        reply.raw = serde_json::value::to_raw_value(&self.json).ok();
        Ok(reply)
    }

    fn find_reply(&self, vendor: &Vendor) -> Option<Reply> {
        let error = &self.json["error"];
        // Most servers report a blocked prompt as a refusal, but some report it as an error.
        if self.status == 400 && error["code"] == "content_filter" {
            return Some(Reply {
                finish: Finish::Refused,
                usage: Some(Usage::default()),
                ..Reply::default()
            });
        }

        if !self.is_success() || !error.is_null() {
            return None;
        }
        (vendor.protocol.reply)(&self.json)
    }

    /// Whether the status reports success. The body may hold an error all the same.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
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
