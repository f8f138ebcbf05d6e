//! DeepSeek.

use serde_json::{Value, json};

use super::Vendor;
use crate::llm::backend::protocols::chat_completions::remove_field;

pub(super) static VENDOR: Vendor = Vendor {
    prefix: "deepseek",
    address: Some("https://api.deepseek.com"),
    address_variables: &["DEEPSEEK_BASE_URL", "DEEPSEEK_API_BASE"],
    key_variables: &["DEEPSEEK_API_KEY"],
    adapt_body,
    ..Vendor::DEFAULT
};

fn adapt_body(body: &mut Value) {
    // DeepSeek thinks unless told not to, and then ignores the temperature without a word.
    let has_effort = !matches!(body["reasoning_effort"].as_str(), None | Some("none"));
    if !has_effort && body.get("thinking").is_none() {
        remove_field(body, "reasoning_effort");
        body["thinking"] = json!({"type": "disabled"});
    }

    // It can be asked for JSON, but takes no schema.
    if let Some(format) = body.get_mut("response_format") {
        *format = json!({"type": "json_object"});
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llm::backend::{Sampling, testing};

    #[test]
    fn calls_go_to_a_path_without_a_version() {
        let url = testing::url(&VENDOR, "m", &[]);
        assert_eq!(url, "https://api.deepseek.com/chat/completions");
    }

    #[test]
    fn thinking_is_off_unless_it_is_asked_for() {
        let body = testing::body(&VENDOR, &Sampling::default());
        assert_eq!(body["thinking"]["type"], "disabled");

        let body = testing::body(&VENDOR, &testing::every_setting());
        assert_eq!(body.get("thinking"), None);
    }

    #[test]
    fn json_is_asked_for_without_a_schema() {
        let body = testing::body(&VENDOR, &testing::every_setting());
        assert_eq!(body["response_format"], json!({"type": "json_object"}));
    }

    #[test]
    fn reasoning_is_left_out_and_cache_hits_are_counted() {
        let response = json!({
            "choices": [{"message": {"content": "B", "reasoning_content": "A"}}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 9, "prompt_cache_hit_tokens": 60},
        });
        let reply = testing::reply(&VENDOR, 200, &response);
        assert_eq!(reply.text, "B");
        assert_eq!(reply.usage, Some(testing::USAGE));
    }
}
