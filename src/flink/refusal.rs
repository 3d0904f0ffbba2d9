//! Tells what a reply that is not Flink's JSON means.

use reqwest::Response;
use reqwest::header::WWW_AUTHENTICATE;

use super::answer::root_cause;
use super::{Address, Answer, Error};

/// What is needed of a response after its body has been read.
pub struct Head {
    pub status: u16,
    wants_kerberos: bool,
    /// The other origin that redirects led to.
    elsewhere: Option<String>,
}

impl Head {
    pub fn of(response: &Response, address: &Address) -> Self {
        let challenges = || response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        let offers = |scheme: &str| challenges().any(|challenge| challenge.to_ascii_lowercase().contains(scheme));
        Self {
            status: response.status().as_u16(),
            wants_kerberos: offers("negotiate") && !offers("basic") && !offers("bearer"),
            elsewhere: (!address.owns(response.url())).then(|| response.url().origin().ascii_serialization()),
        }
    }

    /// That checkpointing is not enabled is an answer, not an error.
    pub fn judge(self, answer: Answer, address: &Address) -> Result<Answer, Error> {
        if answer.says_checkpointing_is_not_enabled() {
            return Ok(answer);
        }
        let (url, path, status) = (address.to_string(), answer.path.clone(), self.status);
        let says = |text: &str| answer.body.contains(text);
        Err(match (status, answer.error_text(), self.elsewhere) {
            (200..300, None, _) if answer.body.trim_start().starts_with(['{', '[']) => return Ok(answer),
            (401, ..) if self.wants_kerberos => Error::Kerberos { url },
            (200 | 401 | 403, None, Some(target)) => Error::Redirected { url, target },
            (407, ..) => Error::Proxy {
                proxy: format!("in front of {url}"),
                cause: "it wants credentials (HTTP 407)".to_owned(),
            },
            (401 | 403, ..) => Error::Denied { url, status },
            (503, Some(text), _) if text.contains("leader election") => Error::LeaderElection { url },
            (200 | 404, Some(text), _) => Error::NotFound { path, message: root_cause(&text) },
            (_, Some(text), _) => Error::Flink { path, status, message: root_cause(&text) },
            (200, ..) => Error::WebPage { url, path },
            (404, ..) => Error::NotFound { path, message: "Not found.".to_owned() },
            // nginx finishes the handshake, and refuses afterwards.
            (400 | 495 | 496, ..) if says("SSL certificate") => Error::ClientCertificate { url },
            (400 | 497, ..) if says("HTTPS") => Error::Tls { url, cause: "it serves https, not http".to_owned() },
            (429 | 500.., ..) => Error::Gateway { url, status },
            _ => Error::NotFlink { url, found: format!("{path} gave HTTP {status}") },
        })
    }
}
