use std::time::SystemTime;

use reqwest::header::HeaderMap;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::http::{body, interpret};
use super::*;

fn request() -> Request {
    let history = vec![Exchange {
        prompt: "First?".into(),
        reply: "A".into(),
    }];
    Request {
        system: "Persona".into(),
        history,
        prompt: "Second?".into(),
        labels: vec!['A', 'B'],
        respondent: "1".into(),
        seed: 0,
        temperature: None,
        max_tokens: 1_024,
        reasoning_effort: None,
        wants_json: false,
        extra: serde_json::Map::new(),
    }
}

fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
    pairs
        .iter()
        .map(|&(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
        .collect()
}

fn variables(pairs: &'static [(&str, &str)]) -> impl Fn(&str) -> Option<String> {
    |name| {
        pairs
            .iter()
            .find(|pair| pair.0 == name)
            .map(|pair| pair.1.to_owned())
    }
}

#[test]
fn each_vendor_gets_its_own_fields() {
    let extra = json!({"generationConfig": {"seed": 7}, "top_p": 0.9})
        .as_object()
        .unwrap()
        .clone();
    let set = Sampling {
        temperature: Some(0.5),
        max_tokens: Some(64),
        reasoning_effort: Some("low".into()),
        json: true,
        extra,
    };
    let plain = Sampling::default();
    for (vendor, sampling, pointer, expected) in [
        (Vendor::OpenAi, &set, "/max_completion_tokens", json!(64)),
        (Vendor::OpenAi, &set, "/max_tokens", Value::Null),
        (
            Vendor::OpenAi,
            &set,
            "/response_format/json_schema/schema/properties/choice/enum",
            json!(["A", "B"]),
        ),
        (Vendor::OpenAi, &set, "/reasoning_effort", json!("low")),
        (Vendor::OpenAi, &set, "/top_p", json!(0.9)),
        (Vendor::OpenAi, &plain, "/temperature", Value::Null),
        (Vendor::OpenAi, &plain, "/response_format", Value::Null),
        (
            Vendor::OpenAi,
            &plain,
            "/messages/2",
            json!({"role": "assistant", "content": "A"}),
        ),
        (Vendor::Ollama, &set, "/max_tokens", json!(64)),
        (
            Vendor::DeepSeek,
            &plain,
            "/thinking/type",
            json!("disabled"),
        ),
        (
            Vendor::DeepSeek,
            &set,
            "/response_format/type",
            json!("json_object"),
        ),
        (
            Vendor::OpenRouter,
            &set,
            "/provider/require_parameters",
            json!(true),
        ),
        (Vendor::OpenRouter, &set, "/reasoning/effort", json!("low")),
        (Vendor::Anthropic, &plain, "/system", json!("Persona")),
        (Vendor::Anthropic, &plain, "/max_tokens", json!(1024)),
        (
            Vendor::Anthropic,
            &plain,
            "/cache_control/type",
            json!("ephemeral"),
        ),
        (
            Vendor::Anthropic,
            &set,
            "/output_config/effort",
            json!("low"),
        ),
        (
            Vendor::Anthropic,
            &set,
            "/output_config/format/type",
            json!("json_schema"),
        ),
        (Vendor::Gemini, &plain, "/contents/1/role", json!("model")),
        (
            Vendor::Gemini,
            &set,
            "/generationConfig/thinkingConfig/thinkingLevel",
            json!("LOW"),
        ),
        (Vendor::Gemini, &set, "/generationConfig/seed", json!(7)),
        (
            Vendor::Gemini,
            &set,
            "/generationConfig/maxOutputTokens",
            json!(64),
        ),
    ] {
        let sent = body(vendor, "m", sampling, &request());
        assert_eq!(
            sent.pointer(pointer).unwrap_or(&Value::Null),
            &expected,
            "{vendor:?} {pointer}"
        );
    }
    assert_eq!(
        (anthropic::version(&set), anthropic::version(&plain)),
        ("2023-06-01", "2026-10-21")
    );
}

#[test]
fn usage_means_the_same_for_every_vendor() {
    let responses = [
        (
            Vendor::OpenAi,
            json!({"choices": [{"message": {"content": "B"}}], "usage": {"prompt_tokens": 100,
            "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 60}}}),
        ),
        (
            Vendor::DeepSeek,
            json!({"choices": [{"message": {"content": "B", "reasoning_content": "A"}}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 9, "prompt_cache_hit_tokens": 60}}),
        ),
        (
            Vendor::Anthropic,
            json!({"content": [{"type": "thinking", "thinking": "A"}, {"type": "text", "text": "B"}],
            "usage": {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 9}}),
        ),
        (
            Vendor::Gemini,
            json!({"candidates": [{"content": {"parts": [{"text": "A", "thought": true}, {"text": "B"}]}}],
            "usageMetadata": {"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 1, "thoughtsTokenCount": 8}}),
        ),
    ];
    let usage = Usage {
        input: 100,
        cached: 60,
        cache_written: 0,
        output: 9,
    };
    for (vendor, response) in responses {
        let reply = interpret(vendor, 200, &HeaderMap::new(), &response.to_string()).unwrap();
        assert_eq!(
            (reply.text.as_str(), reply.usage),
            ("B", Some(usage)),
            "{vendor:?}"
        );
    }
    let prices = Prices::bundled().unwrap();
    assert!(
        (prices
            .of("anthropic/claude-haiku-4-5-20251001")
            .unwrap()
            .of(usage)
            - 91e-6)
            .abs()
            < 1e-12
    );
    assert_eq!(prices.of("openai/gpt-4o-mini-audio"), None);
}

#[test]
fn refusals_and_truncation_are_told_apart() {
    for (vendor, status, response, finish) in [
        (
            Vendor::OpenAi,
            200,
            json!({"choices": [{"message": {"content": null, "refusal": "No."}}]}),
            Finish::Refused,
        ),
        (
            Vendor::OpenAi,
            200,
            json!({"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}),
            Finish::Truncated,
        ),
        (
            Vendor::Azure,
            200,
            json!({"choices": [{"finish_reason": "content_filter"}]}),
            Finish::Refused,
        ),
        (
            Vendor::Azure,
            400,
            json!({"error": {"code": "content_filter"}}),
            Finish::Refused,
        ),
        (
            Vendor::Anthropic,
            200,
            json!({"content": [], "stop_reason": "refusal"}),
            Finish::Refused,
        ),
        (
            Vendor::Anthropic,
            200,
            json!({"content": [], "stop_reason": "max_tokens"}),
            Finish::Truncated,
        ),
        (
            Vendor::Gemini,
            200,
            json!({"promptFeedback": {"blockReason": "SAFETY"}}),
            Finish::Refused,
        ),
        (
            Vendor::Gemini,
            200,
            json!({"candidates": [{"finishReason": "MAX_TOKENS"}]}),
            Finish::Truncated,
        ),
    ] {
        assert_eq!(
            interpret(vendor, status, &HeaderMap::new(), &response.to_string())
                .unwrap()
                .finish,
            finish,
            "{response}"
        );
    }
}

#[test]
fn the_wait_is_read_in_all_its_forms() {
    let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    let wait = |pairs, error| {
        classify::retry_after(&headers(pairs), &error, now).map(|wait| wait.as_millis())
    };
    assert_eq!(
        wait(
            &[("retry-after", "9"), ("retry-after-ms", "250")],
            Value::Null
        ),
        Some(250)
    );
    assert_eq!(wait(&[("retry-after", "1.5")], Value::Null), Some(1_500));
    assert_eq!(
        wait(
            &[("retry-after", "Sun, 09 Sep 2001 01:46:45 GMT")],
            Value::Null
        ),
        Some(5_000)
    );
    assert_eq!(
        wait(&[], json!({"details": [{}, {"retryDelay": "36s"}]})),
        Some(36_000)
    );
    assert_eq!(wait(&[("retry-after", "-3")], Value::Null), None);
}

#[test]
fn a_key_goes_only_where_its_owner_sent_it() {
    let key = |base_url, pairs| {
        let variables = variables(pairs);
        let endpoint = Endpoint::resolve(Vendor::OpenAi, base_url, &variables)?.unwrap();
        endpoint
            .key("my-model", &variables)
            .map(|key| key.map(|key| key.expose_secret().to_owned()))
    };
    const VENDOR: (&str, &str) = ("OPENAI_API_KEY", "vendor");
    const OWN: (&str, &str) = ("GROUNDSWELL_API_KEY_MY_MODEL", "own");
    assert_eq!(key(None, &[VENDOR, OWN]).unwrap().unwrap(), "vendor");
    assert_eq!(
        key(
            None,
            &[VENDOR, ("OPENAI_BASE_URL", "https://proxy.example/v1")]
        )
        .unwrap()
        .unwrap(),
        "vendor"
    );
    assert!(key(None, &[OWN]).is_err());
    assert_eq!(
        key(Some("https://other.example/v1"), &[VENDOR]).unwrap(),
        None
    );
    assert_eq!(key(Some("http://127.0.0.1:1/v1"), &[VENDOR]).unwrap(), None);
    assert_eq!(
        key(Some("http://[::1]:1/v1"), &[VENDOR, OWN])
            .unwrap()
            .unwrap(),
        "own"
    );
    assert!(key(Some("http://localhost.other.example/v1"), &[OWN]).is_err());
    assert!(key(Some("http://localhost@other.example/v1"), &[OWN]).is_err());
    const HOST: (&str, &str) = ("GROUNDSWELL_API_HOST_MY_MODEL", "lab.example");
    assert_eq!(
        key(Some("https://lab.example/v1"), &[OWN, HOST])
            .unwrap()
            .unwrap(),
        "own"
    );
    assert!(key(Some("https://lab.example.other.example/v1"), &[OWN, HOST]).is_err());
}

#[test]
fn each_protocol_has_its_path() {
    let url = |vendor, model, pairs| {
        let variables = variables(pairs);
        Endpoint::resolve(vendor, None, &variables)
            .unwrap()
            .unwrap()
            .url(model, &variables)
            .to_string()
    };
    const AZURE: (&str, &str) = ("AZURE_OPENAI_ENDPOINT", "https://a.example/");
    assert_eq!(
        url(Vendor::OpenAi, "m", &[]),
        "https://api.openai.com/v1/chat/completions"
    );
    assert_eq!(
        url(Vendor::Anthropic, "m", &[]),
        "https://api.anthropic.com/v1/messages"
    );
    assert_eq!(
        url(Vendor::DeepSeek, "m", &[]),
        "https://api.deepseek.com/chat/completions"
    );
    assert_eq!(
        url(Vendor::OpenRouter, "m", &[]),
        "https://openrouter.ai/api/v1/chat/completions"
    );
    assert_eq!(
        url(Vendor::Ollama, "m", &[("OLLAMA_HOST", "box")]),
        "http://box:11434/v1/chat/completions"
    );
    assert!(
        url(Vendor::Ollama, "m", &[("OLLAMA_HOST", "0.0.0.0")])
            .starts_with("http://127.0.0.1:11434/")
    );
    assert!(
        url(Vendor::Gemini, "x-latest", &[])
            .ends_with(".com/v1beta/models/x-latest:generateContent")
    );
    assert!(
        url(Vendor::Gemini, "../x?y", &[]).ends_with(".com/v1/models/..%2Fx%3Fy:generateContent")
    );
    assert_eq!(
        url(Vendor::Azure, "m", &[AZURE]),
        "https://a.example/openai/v1/chat/completions"
    );
    assert_eq!(
        url(
            Vendor::Azure,
            "m",
            &[AZURE, ("OPENAI_API_VERSION", "2024-10-21")]
        ),
        "https://a.example/openai/deployments/m/chat/completions?api-version=2024-10-21"
    );
}
