//! OpenRouter, which passes each call on to one of many hosts.

use serde_json::{Value, json};

use super::Vendor;
use crate::llm::backend::protocols::chat_completions::remove_field;

pub(super) static VENDOR: Vendor = Vendor {
    prefix: "openrouter",
    address: Some("https://openrouter.ai/api/v1"),
    address_variables: &["OPENROUTER_BASE_URL", "OPENROUTER_API_BASE"],
    key_variables: &["OPENROUTER_API_KEY"],
    adapt_body,
    throttles_with_402: true,
    ..Vendor::DEFAULT
};

fn adapt_body(body: &mut Value) {
    if let Some(effort) = remove_field(body, "reasoning_effort") {
        body["reasoning"] = json!({"effort": effort});
    }
    // Otherwise it may pick a host that drops the temperature or the schema.
    body["provider"] = json!({"require_parameters": true});
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llm::backend::testing;

    #[test]
    fn calls_go_to_chat_completions() {
        let url = testing::url(&VENDOR, "m", &[]);
        assert_eq!(url, "https://openrouter.ai/api/v1/chat/completions");
    }

    #[test]
    fn the_host_must_honour_every_setting() {
        let body = testing::body(&VENDOR, &testing::every_setting());
        assert_eq!(body["provider"]["require_parameters"], true);
        assert_eq!(body["reasoning"]["effort"], "low");
        assert_eq!(body.get("reasoning_effort"), None);
    }
}
