//! One JSON POST, in whichever protocol the vendor speaks.

use async_trait::async_trait;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::classify::classify;
use super::{
    Backend, Endpoint, Fault, Finish, Reply, Request, Sampling, Vendor, anthropic, gemini, openai,
};
use crate::{Error, Result};

const MAX_RESPONSE_BYTES: usize = 8 << 20;
const CONNECT_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(20);
/// A shorter key is a placeholder, and blanking it out would mangle ordinary text.
const SHORTEST_SECRET: usize = 8;

pub(crate) struct HttpBackend {
    client: reqwest::Client,
    endpoint: Endpoint,
    url: reqwest::Url,
    model: String,
    sampling: Sampling,
    key: Option<SecretString>,
    key_variable: String,
}

impl HttpBackend {
    pub fn new(
        endpoint: Endpoint,
        population: &str,
        model: &str,
        sampling: Sampling,
    ) -> Result<Self> {
        let key = endpoint.key(population, &Endpoint::environment)?;
        let mut headers =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        if endpoint.vendor == Vendor::Anthropic {
            headers.insert(
                "anthropic-version",
                HeaderValue::from_static(anthropic::version(&sampling)),
            );
        }
        if let Some(key) = &key {
            let (name, scheme) = match endpoint.vendor {
                Vendor::Anthropic => (HeaderName::from_static("x-api-key"), ""),
                Vendor::Gemini => (HeaderName::from_static("x-goog-api-key"), ""),
                Vendor::Azure => (HeaderName::from_static("api-key"), ""),
                _ => (AUTHORIZATION, "Bearer "),
            };
            let mut value = HeaderValue::try_from(format!("{scheme}{}", key.expose_secret()))
                .map_err(|_| {
                    Error::input(format!(
                        "the key for `{population}` holds a character that no key has"
                    ))
                    .remedy("copy it again")
                })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let url = endpoint.url(model, &Endpoint::environment);
        let mut client = reqwest::Client::builder()
            .user_agent(concat!("groundswell/", env!("CARGO_PKG_VERSION")))
            .default_headers(headers)
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none());
        if endpoint.is_loopback() {
            client = client.no_proxy();
            if url.scheme() == "http" {
                // Plain loopback needs no certificates, and a bare machine may have none to load.
                client = client.tls_certs_only([]);
            }
        }
        let client = client
            .build()
            .map_err(|e| Error::failure(format!("cannot set up HTTP: {}", causes(&e))))?;
        let key_variable = endpoint.key_variable(population);
        Ok(Self {
            client,
            endpoint,
            url,
            model: model.to_owned(),
            sampling,
            key,
            key_variable,
        })
    }

    /// Adds what the status of a response says about its fault.
    fn in_context(&self, fault: Fault, status: u16) -> Fault {
        const CHECK: &str =
            "check the model's name, and that the address ends as the server expects, often in /v1";
        match (fault, status) {
            (Fault::Wait(message, after), 200..300) => Fault::Lost(message, after),
            (Fault::Stop(message), 401 | 403) if self.key.is_none() => Fault::Stop(format!(
                "{message} (no key was sent, since {} is not set)",
                self.key_variable
            )),
            (Fault::Stop(message), 404) => {
                Fault::Stop(format!("{message} (at {}; {CHECK})", self.url.path()))
            }
            (other, _) => other,
        }
    }

    /// Servers sometimes echo a key, most often in an error.
    fn without_key(&self, text: &str) -> String {
        let key = self.key.as_ref().map(ExposeSecret::expose_secret);
        let Some(key) = key.filter(|key| key.len() >= SHORTEST_SECRET) else {
            return text.to_owned();
        };
        // JSON may spell any of the key's characters as an escape, and writing it afresh undoes that.
        let plain = text
            .contains('\\')
            .then(|| serde_json::from_str::<Value>(text).ok())
            .flatten();
        plain
            .map(|json| json.to_string())
            .as_deref()
            .unwrap_or(text)
            .replace(key, "[key]")
    }
}

#[async_trait]
impl Backend for HttpBackend {
    fn endpoint(&self) -> String {
        self.endpoint.name()
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Fault> {
        let vendor = self.endpoint.vendor;
        let body = body(vendor, &self.model, &self.sampling, request).to_string();
        let lost = |error: reqwest::Error| {
            let message = self.without_key(&causes(&error));
            if error.is_connect() {
                Fault::Unreachable(format!(
                    "the server cannot be reached; is it running? {message}"
                ))
            } else {
                Fault::Lost(message, None)
            }
        };
        let mut response = self
            .client
            .post(self.url.clone())
            .body(body)
            .send()
            .await
            .map_err(lost)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_RESPONSE_BYTES {
                return Err(Fault::Skip(format!(
                    "the response is past the limit of {} MB",
                    MAX_RESPONSE_BYTES >> 20
                )));
            }
        }
        let text = self.without_key(&String::from_utf8_lossy(&bytes));
        let status = response.status().as_u16();
        interpret(vendor, status, response.headers(), &text)
            .map_err(|fault| self.in_context(fault, status))
    }
}

pub(super) fn body(vendor: Vendor, model: &str, sampling: &Sampling, request: &Request) -> Value {
    let mut body = match vendor {
        Vendor::Anthropic => anthropic::body(model, sampling, request),
        Vendor::Gemini => gemini::body(sampling, request),
        _ => openai::body(vendor, model, sampling, request),
    };
    merge(&mut body, &sampling.extra);
    body
}

fn merge(target: &mut Value, extra: &serde_json::Map<String, Value>) {
    for (key, value) in extra {
        match (&mut target[key], value) {
            (own @ Value::Object(_), Value::Object(more)) => merge(own, more),
            (own, value) => *own = value.clone(),
        }
    }
}

pub(super) fn interpret(
    vendor: Vendor,
    status: u16,
    headers: &HeaderMap,
    text: &str,
) -> Result<Reply, Fault> {
    let response: Value = serde_json::from_str(text).unwrap_or_default();
    let reply = match vendor {
        // Azure reports a blocked prompt as an error; the others report it as a refusal.
        _ if status == 400 && response["error"]["code"] == "content_filter" => Some(Reply {
            finish: Finish::Refused,
            usage: Some(super::Usage::default()),
            ..Reply::default()
        }),
        _ if !(200..300).contains(&status) || !response["error"].is_null() => None,
        Vendor::Anthropic => anthropic::reply(&response),
        Vendor::Gemini => gemini::reply(&response),
        _ => openai::reply(&response),
    };
    let reply = reply.ok_or_else(|| classify(vendor, status, headers, text, &response))?;
    Ok(Reply {
        raw: serde_json::value::to_raw_value(&response).ok(),
        ..reply
    })
}

/// The text of a list of typed blocks, without the reasoning among them.
pub(super) fn text_blocks(blocks: &[Value]) -> String {
    blocks
        .iter()
        .filter(|block| block["type"] == "text")
        .filter_map(|block| block["text"].as_str())
        .collect()
}

fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}
