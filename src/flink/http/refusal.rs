//! Tells what a reply that is not Flink's JSON means.

use reqwest::Response;
use reqwest::header::WWW_AUTHENTICATE;

use super::address::Address;
use super::target::Target;
use super::transport;
use crate::flink::answer::root_cause;
use crate::flink::{Answer, Error};

/// What is needed of a response after its body has been read.
pub struct Head {
    pub status: u16,
    wants_kerberos: bool,
    /// The other origin that redirects led to.
    elsewhere: Option<String>,
    /// The host that was asked for, and the environment's proxy, when an error may be that proxy's own.
    proxied: Option<(String, String)>,
    is_of_action: bool,
}

impl Head {
    pub fn of(response: &Response, target: &Target) -> Self {
        let (address, url) = (&target.address, response.url());
        // With https, a proxy that has connected us cannot answer in the server's place.
        let may_be_proxys = response.status().is_server_error() && url.scheme() == "http";
        let proxy = may_be_proxys.then(|| transport::environment_proxy(url, target)).flatten();
        let challenges = || response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        let offers = |scheme: &str| challenges().any(|challenge| challenge.to_ascii_lowercase().contains(scheme));
        Self {
            status: response.status().as_u16(),
            wants_kerberos: offers("negotiate") && !offers("basic") && !offers("bearer"),
            elsewhere: (!address.owns(url)).then(|| url.origin().ascii_serialization()),
            proxied: url.host_str().map(str::to_owned).zip(proxy),
            is_of_action: false,
        }
    }

    pub fn of_action(self) -> Self {
        Self { is_of_action: true, ..self }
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
            (404, ..) if says("could not be found in RM") => Error::YarnApplicationGone { url },
            // A servlet answers 405 to a POST that it lacks, and 501 to a PATCH.
            (405 | 501, ..) if self.is_of_action => Error::ActionNotPassed { url, status },
            (404, ..) => Error::NotFound { path, message: "Not found.".to_owned() },
            // nginx finishes the handshake, and refuses afterwards.
            (400 | 495 | 496, ..) if says("SSL certificate") => Error::ClientCertificate { url },
            (400 | 497, ..) if says("HTTPS") => Error::Tls { url, cause: "it serves https, not http".to_owned() },
            (429 | 500.., ..) => match self.proxied {
                Some((host, proxy)) => Error::EnvironmentProxy { url, host, proxy, status },
                None => Error::Gateway { url, status },
            },
            _ => Error::NotFlink { url, found: format!("{path} gave HTTP {status}") },
        })
    }
}
