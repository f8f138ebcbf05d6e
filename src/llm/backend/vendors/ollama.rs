//! Ollama, which most often runs on the user's own machine.

use reqwest::Url;

use super::Vendor;
use crate::llm::backend::endpoint::Variables;
use crate::llm::backend::url;

pub(super) static VENDOR: Vendor = Vendor {
    prefix: "ollama",
    address: Some("http://localhost:11434"),
    address_variables: &["OLLAMA_HOST"],
    address_from_variable,
    url: chat_url,
    key_variables: &["OLLAMA_API_KEY"],
    needs_key: false,
    ..Vendor::DEFAULT
};

/// Completes `OLLAMA_HOST`, which may leave out the scheme and the port.
fn address_from_variable(mut host: String) -> String {
    if host.contains("://") {
        return host;
    }
    if !host.contains(':') {
        host += ":11434";
    }

    // Ollama's server reads the same variable, where this address means "listen everywhere".
    match host.strip_prefix("0.0.0.0") {
        Some(port) => format!("http://127.0.0.1{port}"),
        None => format!("http://{host}"),
    }
}

fn chat_url(base: &Url, _model: &str, _: Variables) -> Url {
    url::join(&url::with_version(base, "v1"), &["chat", "completions"])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llm::backend::testing;

    #[test]
    fn a_bare_host_gets_a_scheme_and_a_port() {
        let url = testing::url(&VENDOR, "m", &[("OLLAMA_HOST", "box")]);
        assert_eq!(url, "http://box:11434/v1/chat/completions");
    }

    #[test]
    fn a_server_that_listens_everywhere_is_called_on_this_machine() {
        let url = testing::url(&VENDOR, "m", &[("OLLAMA_HOST", "0.0.0.0")]);
        assert!(url.starts_with("http://127.0.0.1:11434/"));
    }

    #[test]
    fn the_limit_keeps_its_older_name_since_the_newer_is_ignored() {
        let body = testing::body(&VENDOR, &testing::every_setting());
        assert_eq!(body["max_tokens"], 64);
    }
}
