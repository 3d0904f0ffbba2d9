use std::str::FromStr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::redirect::Policy;
use tokio::sync::Semaphore;

use super::answer::root_cause;
use super::{Address, Answer, Error, MAX_ANSWER_BYTES, Redactor};
use crate::model::Timestamp;

/// The JobManager serves all REST requests from four threads by default.
pub const MAX_REQUESTS_IN_FLIGHT: usize = 3;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_SILENCE_TIMEOUT: Duration = Duration::from_secs(15);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_REDIRECTS: usize = 5;

/// A request header, written `Name: value`.
#[derive(Clone, Debug)]
pub struct Header(HeaderName, HeaderValue);

impl FromStr for Header {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "A header is written 'Name: value', on one line.";
        let (name, value) = text.split_once(':').ok_or(EXPECTED)?;
        let mut value = HeaderValue::from_str(value.trim()).map_err(|_| EXPECTED)?;
        value.set_sensitive(true);
        Ok(Self(name.trim().parse().map_err(|_| EXPECTED)?, value))
    }
}

/// Reads from one cluster, and never writes to it. Clones share the limit on requests in flight.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    address: Address,
    headers: HeaderMap,
    silence_timeout: Duration,
    /// Built on first use, because loading certificates reads the disk.
    http: OnceLock<Result<reqwest::Client, Error>>,
    slots: Semaphore,
    redactor: Redactor,
}

impl Client {
    pub fn new(address: Address, headers: &[Header]) -> Self {
        Self::with_timeout(address, headers, DEFAULT_SILENCE_TIMEOUT)
    }

    /// `silence_timeout` is how long the server may go without sending anything.
    pub fn with_timeout(address: Address, headers: &[Header], silence_timeout: Duration) -> Self {
        Self(Arc::new(Shared {
            address,
            headers: headers.iter().map(|Header(name, value)| (name.clone(), value.clone())).collect(),
            silence_timeout,
            http: OnceLock::new(),
            slots: Semaphore::new(MAX_REQUESTS_IN_FLIGHT),
            redactor: Redactor::default(),
        }))
    }

    pub fn address(&self) -> &Address {
        &self.0.address
    }

    /// The redacted answer. That checkpointing is not enabled is an answer, not an error.
    pub async fn get(&self, path: &str) -> Result<Answer, Error> {
        let (http_status, body) = self.download(path).await?;
        let body = self.0.redactor.redact(String::from_utf8_lossy(&body).into_owned());
        let answer = Answer { path: path.to_owned(), fetched_at: Timestamp::now(), http_status, body };
        if answer.says_checkpointing_is_not_enabled() {
            return Ok(answer);
        }
        let (url, path, status) = (self.address().to_string(), path.to_owned(), http_status);
        match (status, answer.error_text()) {
            (401 | 403 | 407, _) => Err(Error::Denied { url, status }),
            (200 | 404, Some(text)) => Err(Error::NotFound { path, message: root_cause(&text) }),
            (_, Some(text)) => Err(Error::Flink { path, status, message: root_cause(&text) }),
            (200, None) if answer.body.trim_start().starts_with(['{', '[']) => Ok(answer),
            (200, None) => Err(Error::NotFlink { url, found: format!("{path} gave a web page or text, not JSON") }),
            (404, None) => Err(Error::NotFound { path, message: "Not found.".to_owned() }),
            (500.., None) => Err(Error::Gateway { url, status }),
            (_, None) => Err(Error::NotFlink { url, found: format!("{path} gave HTTP {status}") }),
        }
    }

    async fn download(&self, path: &str) -> Result<(u16, Vec<u8>), Error> {
        let http = self.0.http.get_or_init(|| self.build_http()).as_ref().map_err(Error::clone)?;
        let _slot = self.0.slots.acquire().await;
        let request = http.get(self.address().request_url(path));
        let mut response = request.send().await.map_err(|error| self.explain(&error))?;
        let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
        if let Some(target) = location.and_then(|target| response.url().join(target.to_str().ok()?).ok()) {
            let target = target.origin().ascii_serialization();
            return Err(Error::Redirected { url: self.address().to_string(), target });
        }
        let mut body: Vec<u8> = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.explain(&error))? {
            if body.len() + chunk.len() > MAX_ANSWER_BYTES {
                return Err(Error::TooLarge { path: path.to_owned() });
            }
            body.extend_from_slice(&chunk);
        }
        Ok((response.status().as_u16(), body))
    }

    fn build_http(&self) -> Result<reqwest::Client, Error> {
        let builder = || {
            let has_headers = !self.0.headers.is_empty();
            // reqwest drops credentials on a redirect to another origin, but keeps custom headers.
            let redirects = Policy::custom(move |attempt| {
                let leaves_origin =
                    attempt.previous().first().is_some_and(|first| first.origin() != attempt.url().origin());
                match attempt.previous().len() {
                    _ if has_headers && leaves_origin => attempt.stop(),
                    ..=MAX_REDIRECTS => attempt.follow(),
                    _ => attempt.error("it redirects in a loop"),
                }
            });
            reqwest::Client::builder()
                .user_agent(concat!("barrierscope/", env!("CARGO_PKG_VERSION")))
                .default_headers(self.0.headers.clone())
                .redirect(redirects)
                .referer(false)
                .connect_timeout(CONNECT_TIMEOUT)
                .read_timeout(self.0.silence_timeout)
                .timeout(REQUEST_TIMEOUT)
        };
        // Plain HTTP must work on a machine that has no CA certificates.
        let built = builder().build().or_else(|error| match self.address().is_https() {
            true => Err(error),
            false => builder().tls_certs_only([]).build(),
        });
        built.map_err(|error| Error::Tls { url: self.address().to_string(), cause: innermost(&error) })
    }

    fn explain(&self, error: &reqwest::Error) -> Error {
        let (url, cause) = (self.address().to_string(), innermost(error));
        if error.is_timeout() {
            let waited = if error.is_connect() { CONNECT_TIMEOUT } else { self.0.silence_timeout };
            Error::Timeout { url, seconds: waited.as_secs() }
        } else if ["certificate", "corrupt message", "handshake", "alert"].iter().any(|word| cause.contains(word)) {
            Error::Tls { url, cause }
        } else if cause.contains("invalid HTTP") {
            Error::NotFlink { url, found: "it does not speak HTTP".to_owned() }
        } else {
            Error::Unreachable { url, cause }
        }
    }
}

/// The outer layers only repeat the URL.
fn innermost(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), innermost)
}
