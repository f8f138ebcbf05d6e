//! Where a key goes, and where it never does.

use std::fs;

use serde_json::json;

use super::lab::Lab;
use super::protocol::error;
use super::server::{Response, Server};
use crate::support::{Ended, assert_lacks, files_under};

const KEY: &str = "made-up/key-0123456789";

/// The part of [`KEY`] that is spelt the same however the key is escaped.
const SECRET: &str = "0123456789";

/// The variable that holds the key of the population `bot`.
const BOT_KEY: &str = "GROUNDSWELL_API_KEY_BOT";

fn was_sent_key(server: &Server) -> bool {
    let calls = server.calls();
    calls.iter().any(|call| format!("{call:?}").contains(KEY))
}

/// Checks that the key is in nothing that a command printed, and in no file.
#[track_caller]
fn assert_no_trace_of_key(lab: &Lab, ended: &Ended) {
    assert_lacks(&ended.stdout, SECRET);
    assert_lacks(&ended.stderr, SECRET);
    for path in files_under(&lab.scratch.path("")) {
        let bytes = fs::read(&path).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains(SECRET), "the key is in {}", path.display());
    }
}

/// The variables that hold a vendor's address and key, and the request that must follow from them.
struct VendorVariables {
    vendor: &'static str,
    url_variable: &'static str,
    /// What follows the host in the value of `url_variable`.
    url_suffix: &'static str,
    key_variable: &'static str,
    key_header: &'static str,
    path: &'static str,
}

const VENDOR_VARIABLES: [VendorVariables; 7] = [
    VendorVariables {
        vendor: "openai",
        url_variable: "OPENAI_BASE_URL",
        url_suffix: "/v1",
        key_variable: "OPENAI_API_KEY",
        key_header: "authorization",
        path: "/v1/chat/completions",
    },
    VendorVariables {
        vendor: "azure",
        url_variable: "AZURE_OPENAI_ENDPOINT",
        url_suffix: "",
        key_variable: "AZURE_OPENAI_API_KEY",
        key_header: "api-key",
        path: "/openai/v1/chat/completions",
    },
    VendorVariables {
        vendor: "anthropic",
        url_variable: "ANTHROPIC_BASE_URL",
        url_suffix: "",
        key_variable: "ANTHROPIC_API_KEY",
        key_header: "x-api-key",
        path: "/v1/messages",
    },
    VendorVariables {
        vendor: "gemini",
        url_variable: "GOOGLE_GEMINI_BASE_URL",
        url_suffix: "",
        key_variable: "GEMINI_API_KEY",
        key_header: "x-goog-api-key",
        path: "/v1/models/m:generateContent",
    },
    VendorVariables {
        vendor: "deepseek",
        url_variable: "DEEPSEEK_BASE_URL",
        url_suffix: "/v1",
        key_variable: "DEEPSEEK_API_KEY",
        key_header: "authorization",
        path: "/v1/chat/completions",
    },
    VendorVariables {
        vendor: "openrouter",
        url_variable: "OPENROUTER_BASE_URL",
        url_suffix: "/v1",
        key_variable: "OPENROUTER_API_KEY",
        key_header: "authorization",
        path: "/v1/chat/completions",
    },
    VendorVariables {
        vendor: "ollama",
        url_variable: "OLLAMA_HOST",
        url_suffix: "",
        key_variable: "OLLAMA_API_KEY",
        key_header: "authorization",
        path: "/v1/chat/completions",
    },
];

#[test]
fn a_vendors_key_goes_to_the_host_in_its_variable_and_never_to_a_studys() {
    for case in VENDOR_VARIABLES {
        let vendor = case.vendor;
        let lab = Lab::new(vendor, 1, "");
        let trusted = Server::start();
        let url = trusted.url() + case.url_suffix;
        let variables = [(case.url_variable, url.as_str()), (case.key_variable, KEY)];

        lab.elicit_with("", &variables).ok();

        assert!(lab.server.count() > 0, "{vendor}");
        assert!(!was_sent_key(&lab.server), "{vendor}");
        assert_eq!(trusted.count(), 0, "{vendor}");

        lab.without_base_url().elicit_with("", &variables).ok();

        let call = trusted.calls().remove(0);
        let credentials = match case.key_header {
            "authorization" => format!("Bearer {KEY}"),
            _ => KEY.to_owned(),
        };
        assert_eq!(call.path, case.path);
        assert_eq!(call.headers[case.key_header], credentials);
    }
}

#[test]
fn azure_uses_a_deployment_when_a_version_is_set() {
    let lab = Lab::new("azure", 1, "").without_base_url();
    let url = lab.server.url();
    let variables = [
        ("AZURE_OPENAI_ENDPOINT", url.as_str()),
        ("OPENAI_API_VERSION", "2024-10-21"),
    ];

    lab.elicit_with("", &variables).ok();

    assert_eq!(
        lab.server.calls()[0].path,
        "/openai/deployments/m/chat/completions?api-version=2024-10-21"
    );
}

#[test]
fn a_populations_key_leaves_loopback_only_for_the_host_that_its_owner_named() {
    let lab = Lab::new("openai-compatible", 1, "");
    // This leads to the test's server, but is not a loopback address.
    lab.edit("127.0.0.1", "0.0.0.0");

    let refused = lab.elicit_with("--yes", &[(BOT_KEY, KEY)]);

    assert_no_trace_of_key(&lab, &refused);
    refused.fails(2, &["GROUNDSWELL_API_HOST_BOT=0.0.0.0"]);
    assert_eq!(lab.server.connections(), 0);

    let with_host = [(BOT_KEY, KEY), ("GROUNDSWELL_API_HOST_BOT", "0.0.0.0")];
    lab.elicit_with("--yes", &with_host).ok();
    assert!(was_sent_key(&lab.server));
}

#[test]
fn a_401_without_a_key_names_the_variable_to_set() {
    let lab = Lab::new("openai", 1, "");
    lab.server
        .behave(|_| error(401, json!({"message": "Who are you?"})));

    let ended = lab.elicit_with("", &[("OPENAI_API_KEY", KEY)]);

    ended.fails(1, &["GROUNDSWELL_API_KEY_BOT is not set"]);
}

#[test]
fn a_key_that_the_server_echoes_reaches_no_log_error_or_file() {
    // JSON has several ways to spell one string.
    for spelling in [
        KEY.to_owned(),
        KEY.replace('/', r"\/"),
        KEY.replace('-', r"\u002d"),
    ] {
        let reply = format!(r#"{{"choices": [{{"message": {{"content": "{spelling}"}}}}]}}"#);
        let complaint = format!(r#"{{"error": {{"message": "Got {spelling}"}}}}"#);
        let lab = Lab::new("openai", 3, "concurrency = 1");
        lab.server.behave(move |call| match call.number {
            0 => Response::new(200, &reply),
            1 => Response::new(500, &complaint).header("retry-after", "0"),
            2 => Response::new(400, &complaint),
            3..9 => call.answer(),
            _ => Response::new(401, &complaint),
        });

        let ended = lab.elicit_with("--verbose", &[(BOT_KEY, KEY)]);

        assert!(was_sent_key(&lab.server));
        assert_no_trace_of_key(&lab, &ended);
        let redacted = [
            "HTTP 500: Got [key]",
            "HTTP 400: Got [key]",
            "HTTP 401: Got [key]",
        ];
        ended.fails(1, &redacted);
        assert_eq!(lab.records()[0]["reply"]["text"], "[key]");
    }
}

#[test]
fn a_malformed_key_or_address_is_not_quoted() {
    let lab = Lab::new("openai", 1, "");

    let ended = lab.elicit_with("", &[(BOT_KEY, &format!("{KEY}\nmore"))]);
    assert_no_trace_of_key(&lab, &ended);
    ended.fails(2, &["the key for `bot`"]);

    lab.edit("http://", &format!("http://me:{SECRET}@"));
    let ended = lab.elicit("");
    assert_lacks(&ended.stderr, SECRET);
    ended.fails(2, &["base_url"]);
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Server::start();

    for status in [301, 302, 307, 308] {
        let lab = Lab::new("anthropic", 1, "");
        let target = elsewhere.url();
        lab.server.behave(move |call| {
            let location = format!("{target}{}", call.path);
            Response::new(status, "").header("location", &location)
        });

        let ended = lab.elicit_with("", &[(BOT_KEY, KEY)]);

        ended.fails(1, &["redirect"]);
    }

    assert_eq!(elsewhere.connections(), 0);
}
