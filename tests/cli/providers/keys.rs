//! Where a key goes, and where it never does.

use serde_json::json;

use super::lab::Lab;
use super::protocol::error;
use super::server::{Response, Server};
use crate::support::{Ended, files_under};

const KEY: &str = "made-up/key-0123456789";
const OWN_KEY: (&str, &str) = ("GROUNDSWELL_API_KEY_BOT", KEY);

fn was_sent_key(server: &Server) -> bool {
    server
        .calls()
        .iter()
        .any(|call| format!("{call:?}").contains(KEY))
}

#[track_caller]
fn assert_no_trace(lab: &Lab, ended: &Ended) {
    let files = files_under(&lab.scratch.path(""))
        .into_iter()
        .map(|path| std::fs::read(path).unwrap());
    for bytes in files.chain([format!("{ended:?}").into_bytes()]) {
        assert!(
            !String::from_utf8_lossy(&bytes).contains("0123456789"),
            "{ended:?}"
        );
    }
}

#[test]
fn a_vendors_key_goes_to_the_host_in_its_variable_and_never_to_a_studys() {
    let chat = "/v1/chat/completions";
    for (vendor, url_variable, suffix, key_variable, header, path) in [
        (
            "openai",
            "OPENAI_BASE_URL",
            "/v1",
            "OPENAI_API_KEY",
            "authorization",
            chat,
        ),
        (
            "azure",
            "AZURE_OPENAI_ENDPOINT",
            "",
            "AZURE_OPENAI_API_KEY",
            "api-key",
            "/openai/v1/chat/completions",
        ),
        (
            "anthropic",
            "ANTHROPIC_BASE_URL",
            "",
            "ANTHROPIC_API_KEY",
            "x-api-key",
            "/v1/messages",
        ),
        (
            "gemini",
            "GOOGLE_GEMINI_BASE_URL",
            "",
            "GEMINI_API_KEY",
            "x-goog-api-key",
            "/v1/models/m:generateContent",
        ),
        (
            "deepseek",
            "DEEPSEEK_BASE_URL",
            "/v1",
            "DEEPSEEK_API_KEY",
            "authorization",
            chat,
        ),
        (
            "openrouter",
            "OPENROUTER_BASE_URL",
            "/v1",
            "OPENROUTER_API_KEY",
            "authorization",
            chat,
        ),
        (
            "ollama",
            "OLLAMA_HOST",
            "",
            "OLLAMA_API_KEY",
            "authorization",
            chat,
        ),
    ] {
        let (lab, trusted) = (Lab::new(vendor, 1, ""), Server::start());
        let url = trusted.url() + suffix;
        let variables = [(url_variable, url.as_str()), (key_variable, KEY)];
        lab.elicit_with("", &variables).ok();
        assert!(
            lab.server.count() > 0 && !was_sent_key(&lab.server) && trusted.count() == 0,
            "{vendor}"
        );
        lab.without_base_url().elicit_with("", &variables).ok();
        let call = trusted.calls().remove(0);
        let scheme = if header == "authorization" {
            "Bearer "
        } else {
            ""
        };
        assert_eq!(
            (call.path.as_str(), &call.headers[header]),
            (path, &format!("{scheme}{KEY}"))
        );
    }
}

#[test]
fn azure_uses_a_deployment_when_a_version_is_set() {
    let lab = Lab::new("azure", 1, "").without_base_url();
    lab.elicit_with(
        "",
        &[
            ("AZURE_OPENAI_ENDPOINT", &lab.server.url()),
            ("OPENAI_API_VERSION", "2024-10-21"),
        ],
    )
    .ok();
    assert_eq!(
        lab.server.calls()[0].path,
        "/openai/deployments/m/chat/completions?api-version=2024-10-21"
    );
}

#[test]
fn a_populations_key_leaves_loopback_only_for_the_host_that_its_owner_named() {
    let lab = Lab::new("openai-compatible", 1, "");
    // This leads to the test's own server, but is not a loopback address.
    lab.edit("127.0.0.1", "0.0.0.0");
    let refused = lab.elicit_with("--yes", &[OWN_KEY]);
    assert_no_trace(&lab, &refused);
    refused.fails(2, &["GROUNDSWELL_API_HOST_BOT=0.0.0.0"]);
    assert_eq!(lab.server.connections(), 0);
    lab.elicit_with("--yes", &[OWN_KEY, ("GROUNDSWELL_API_HOST_BOT", "0.0.0.0")])
        .ok();
    assert!(was_sent_key(&lab.server));
}

#[test]
fn a_401_without_a_key_names_the_variable_to_set() {
    let lab = Lab::new("openai", 1, "");
    lab.server
        .behave(|_| error(401, json!({"message": "Who are you?"})));
    lab.elicit_with("", &[("OPENAI_API_KEY", KEY)])
        .fails(1, &["GROUNDSWELL_API_KEY_BOT is not set"]);
}

#[test]
fn a_key_that_the_server_echoes_reaches_no_log_error_or_file() {
    for spelling in [
        KEY.to_owned(),
        KEY.replace('/', "\\/"),
        KEY.replace('-', "\\u002d"),
    ] {
        let lab = Lab::new("openai", 3, "concurrency = 1");
        lab.server.behave(move |call| {
            let echo = |status| {
                Response::new(
                    status,
                    format!(r#"{{"error": {{"message": "Got {spelling}"}}}}"#),
                )
            };
            match call.number {
                0 => Response::new(
                    200,
                    format!(r#"{{"choices": [{{"message": {{"content": "{spelling}"}}}}]}}"#),
                ),
                1 => echo(500).header("retry-after", "0"),
                2 => echo(400),
                3..9 => call.answer(),
                _ => echo(401),
            }
        });
        let ended = lab.elicit_with("--verbose", &[OWN_KEY]);
        assert!(was_sent_key(&lab.server));
        assert_no_trace(&lab, &ended);
        ended.fails(
            1,
            &[
                "HTTP 500: Got [key]",
                "HTTP 400: Got [key]",
                "HTTP 401: Got [key]",
            ],
        );
        assert_eq!(lab.records()[0]["reply"]["text"], "[key]");
    }
}

#[test]
fn a_malformed_key_or_address_is_not_quoted() {
    let lab = Lab::new("openai", 1, "");
    let ended = lab.elicit_with("", &[("GROUNDSWELL_API_KEY_BOT", &format!("{KEY}\nmore"))]);
    assert_no_trace(&lab, &ended);
    ended.fails(2, &["the key for `bot`"]);
    lab.edit("http://", "http://me:0123456789@");
    let ended = lab.elicit("");
    assert!(!ended.stderr.contains("0123456789"), "{ended:?}");
    ended.fails(2, &["base_url"]);
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Server::start();
    for status in [301, 302, 307, 308] {
        let (lab, target) = (Lab::new("anthropic", 1, ""), elsewhere.url());
        lab.server.behave(move |call| {
            Response::new(status, "").header("location", &format!("{target}{}", call.path))
        });
        lab.elicit_with("", &[OWN_KEY]).fails(1, &["redirect"]);
    }
    assert_eq!(elsewhere.connections(), 0);
}
