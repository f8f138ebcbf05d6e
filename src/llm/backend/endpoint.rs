//! Where a population's calls go, and which key may go with them.
//!
//! A study file can come from anyone, so an address written in one never receives a vendor's key.

use reqwest::Url;
use secrecy::SecretString;

use crate::support::error::suggest;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vendor {
    OpenAi,
    Azure,
    Anthropic,
    Gemini,
    DeepSeek,
    OpenRouter,
    Ollama,
    Compatible,
}

struct Facts {
    prefix: &'static str,
    vendor: Vendor,
    base_url: Option<&'static str>,
    url_variables: &'static [&'static str],
    key_variables: &'static [&'static str],
}

#[rustfmt::skip]
const VENDORS: [Facts; 8] = [
    Facts { prefix: "openai", vendor: Vendor::OpenAi, base_url: Some("https://api.openai.com/v1"),
        url_variables: &["OPENAI_BASE_URL"], key_variables: &["OPENAI_API_KEY"] },
    Facts { prefix: "azure", vendor: Vendor::Azure, base_url: None,
        url_variables: &["AZURE_OPENAI_ENDPOINT"], key_variables: &["AZURE_OPENAI_API_KEY"] },
    Facts { prefix: "anthropic", vendor: Vendor::Anthropic, base_url: Some("https://api.anthropic.com"),
        url_variables: &["ANTHROPIC_BASE_URL"], key_variables: &["ANTHROPIC_API_KEY"] },
    Facts { prefix: "gemini", vendor: Vendor::Gemini, base_url: Some("https://generativelanguage.googleapis.com"),
        url_variables: &["GOOGLE_GEMINI_BASE_URL"], key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"] },
    Facts { prefix: "deepseek", vendor: Vendor::DeepSeek, base_url: Some("https://api.deepseek.com"),
        url_variables: &["DEEPSEEK_BASE_URL", "DEEPSEEK_API_BASE"], key_variables: &["DEEPSEEK_API_KEY"] },
    Facts { prefix: "openrouter", vendor: Vendor::OpenRouter, base_url: Some("https://openrouter.ai/api/v1"),
        url_variables: &["OPENROUTER_BASE_URL", "OPENROUTER_API_BASE"], key_variables: &["OPENROUTER_API_KEY"] },
    Facts { prefix: "ollama", vendor: Vendor::Ollama, base_url: Some("http://localhost:11434"),
        url_variables: &["OLLAMA_HOST"], key_variables: &["OLLAMA_API_KEY"] },
    Facts { prefix: "openai-compatible", vendor: Vendor::Compatible, base_url: None,
        url_variables: &[], key_variables: &[] },
];

impl Vendor {
    pub fn named(prefix: &str) -> Result<Self> {
        VENDORS
            .iter()
            .find(|facts| facts.prefix == prefix)
            .map(|facts| facts.vendor)
            .ok_or_else(|| {
                let known = VENDORS
                    .iter()
                    .map(|facts| facts.prefix)
                    .chain(["mock", "custom"]);
                Error::input(format!("there is no backend `{prefix}`"))
                    .remedy(suggest(prefix, known))
            })
    }

    fn facts(self) -> &'static Facts {
        &VENDORS[self as usize]
    }
}

/// Reads an environment variable; tests pass their own.
pub(crate) type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    Study,
    Variable,
    Vendor,
}

#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    pub vendor: Vendor,
    base: Url,
    origin: Origin,
}

fn parse_url(text: &str, what: &str) -> Result<Url> {
    let url = Url::parse(text.trim().trim_end_matches('/')).ok();
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none()
    };
    // The text is not quoted, since it may hold a secret.
    url.filter(is_plain).ok_or_else(|| {
        Error::input(format!("{what} is not a plain http or https address"))
            .remedy("write it like http://127.0.0.1:8080/v1, with no password and no query")
    })
}

fn variable_suffix(population: &str) -> String {
    population.to_uppercase().replace(['-', '.', ' '], "_")
}

impl Endpoint {
    /// Reads a variable of this process, treating an empty one as unset.
    pub fn environment(name: &str) -> Option<String> {
        std::env::var(name)
            .ok()
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    }

    /// The study's address, or else the variable's, or else the vendor's own, if it has one.
    pub fn resolve(
        vendor: Vendor,
        base_url: Option<&str>,
        variables: Variables,
    ) -> Result<Option<Self>> {
        let facts = vendor.facts();
        let from_variable = facts
            .url_variables
            .iter()
            .find_map(|name| Some((name, variables(name)?)));
        let (base, origin) = match (base_url, from_variable, facts.base_url) {
            (Some(text), ..) => (parse_url(text, "`base_url`")?, Origin::Study),
            (None, Some((name, host)), _) if vendor == Vendor::Ollama && !host.contains("://") => {
                let port = if host.contains(':') { "" } else { ":11434" };
                // Ollama's server reads the same variable, where this means "listen everywhere".
                let host = host
                    .strip_prefix("0.0.0.0")
                    .map_or(host.clone(), |port| format!("127.0.0.1{port}"));
                (
                    parse_url(&format!("http://{host}{port}"), name)?,
                    Origin::Variable,
                )
            }
            (None, Some((name, text)), _) => (parse_url(&text, name)?, Origin::Variable),
            (None, None, Some(text)) => (parse_url(text, facts.prefix)?, Origin::Vendor),
            (None, None, None) => return Ok(None),
        };
        Ok(Some(Self {
            vendor,
            base,
            origin,
        }))
    }

    /// The error for a vendor that has no address of its own and was given none.
    pub fn missing(vendor: Vendor) -> Error {
        let or_variable = vendor
            .facts()
            .url_variables
            .first()
            .map_or(String::new(), |name| format!(", or set {name}"));
        Error::input(format!(
            "`{}/` needs the address of its server",
            vendor.facts().prefix
        ))
        .remedy(format!(
            "add `base_url = \"http://127.0.0.1:8080/v1\"` to the population{or_variable}"
        ))
    }

    /// The address as cache keys and the journal hold it.
    pub fn name(&self) -> String {
        self.base.as_str().trim_end_matches('/').to_owned()
    }

    pub fn is_vendors_own(&self) -> bool {
        self.origin == Origin::Vendor
    }

    pub fn is_written_in_study(&self) -> bool {
        self.origin == Origin::Study
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.base.host_str().unwrap_or("");
        host == "localhost"
            || host
                .trim_matches(['[', ']'])
                .parse::<std::net::IpAddr>()
                .is_ok_and(|ip| ip.is_loopback())
    }

    /// The key for this address, if there is one that may go there.
    pub fn key(&self, population: &str, variables: Variables) -> Result<Option<SecretString>> {
        let facts = self.vendor.facts();
        if self.origin != Origin::Study {
            let key = facts.key_variables.iter().find_map(|name| variables(name));
            return match key {
                _ if self.vendor == Vendor::Ollama && self.origin == Origin::Vendor => Ok(None),
                None if !self.is_loopback() && self.vendor != Vendor::Ollama => {
                    let cause = format!(
                        "`{population}` needs a key, and {} is not set",
                        facts.key_variables.join(" or ")
                    );
                    Err(Error::input(cause).remedy("set it, or replay a journal with --offline"))
                }
                key => Ok(key.map(SecretString::from)),
            };
        }
        let suffix = variable_suffix(population);
        let Some(key) = variables(&format!("GROUNDSWELL_API_KEY_{suffix}")) else {
            return Ok(None);
        };
        let host = self.base.host_str().unwrap_or("");
        let with_port = format!("{host}:{}", self.base.port_or_known_default().unwrap_or(0));
        let allowed = variables(&format!("GROUNDSWELL_API_HOST_{suffix}"))
            .map(|allowed| allowed.to_lowercase());
        if self.is_loopback()
            || allowed.is_some_and(|allowed| allowed == host || allowed == with_port)
        {
            return Ok(Some(key.into()));
        }
        Err(Error::input(format!(
            "GROUNDSWELL_API_KEY_{suffix} is set, but may not be sent to {host}"
        ))
        .remedy(format!(
            "if you trust that host with the key, set GROUNDSWELL_API_HOST_{suffix}={host}"
        )))
    }

    /// The variable from which this address would get its key.
    pub(super) fn key_variable(&self, population: &str) -> String {
        match self
            .vendor
            .facts()
            .key_variables
            .first()
            .filter(|_| self.origin != Origin::Study)
        {
            Some(name) => (*name).to_owned(),
            None => format!("GROUNDSWELL_API_KEY_{}", variable_suffix(population)),
        }
    }

    /// The address that calls for `model` are posted to.
    pub(super) fn url(&self, model: &str, variables: Variables) -> Url {
        let mut url = self.base.clone();
        let path = self.base.path().trim_end_matches('/');
        let is_versioned = path.ends_with("/v1") || path.ends_with("/v1beta");
        let version = |version: &'static str| (!is_versioned).then_some(version);
        let azure_version = variables("OPENAI_API_VERSION")
            .filter(|_| self.vendor == Vendor::Azure && !is_versioned);
        let method = format!("{}:generateContent", model.trim_start_matches("models/"));
        let is_preview = ["latest", "preview", "-exp"]
            .iter()
            .any(|mark| model.contains(mark));
        let segments: Vec<&str> = match self.vendor {
            Vendor::Anthropic => version("v1").into_iter().chain(["messages"]).collect(),
            Vendor::Gemini => version(if is_preview { "v1beta" } else { "v1" })
                .into_iter()
                .chain(["models", &method])
                .collect(),
            Vendor::Azure if azure_version.is_some() => {
                vec!["openai", "deployments", model, "chat", "completions"]
            }
            Vendor::Azure if !is_versioned => vec!["openai", "v1", "chat", "completions"],
            Vendor::Ollama => version("v1")
                .into_iter()
                .chain(["chat", "completions"])
                .collect(),
            _ if path.ends_with("/chat/completions") => Vec::new(),
            _ => vec!["chat", "completions"],
        };
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        if let Some(version) = azure_version {
            url.query_pairs_mut().append_pair("api-version", &version);
        }
        url
    }
}
