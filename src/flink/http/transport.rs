//! TLS, proxies and timeouts, and what it means when they fail.

use std::net::IpAddr;
use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Identity, Proxy};
use url::{Host, Url};

use super::target::Target;
use crate::flink::Error;
use crate::flink::error::environment_proxy_advice;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_PEM_BYTES: u64 = 4 << 20;

/// Which of a connection's HTTP clients a URL needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leg {
    /// Another origin sees no client certificate, and is always verified.
    pub is_own_origin: bool,
    is_https: bool,
    heeds_environment_proxy: bool,
    silence_timeout: Duration,
}

impl Leg {
    pub fn to(url: &Url, target: &Target, silence_timeout: Duration) -> Self {
        Self {
            is_own_origin: target.address.owns(url),
            is_https: url.scheme() == "https",
            heeds_environment_proxy: heeds_environment_proxy(url, target),
            silence_timeout,
        }
    }
}

/// A proxy would look for a loopback address or a tunnel's end on its own machine.
fn heeds_environment_proxy(url: &Url, target: &Target) -> bool {
    let is_local = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified();
    let is_this_machine = url.host().is_some_and(|host| match host {
        Host::Domain(name) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Host::Ipv4(ip) => is_local(ip.into()),
        Host::Ipv6(ip) => is_local(ip.to_canonical()),
    });
    let is_tunnelled = target.address.owns(url) && !target.options.tunnel_command.is_empty();
    target.options.proxy.is_empty() && !is_this_machine && !is_tunnelled
}

/// "proxy:3128", if the request for `url` goes through a proxy that the connection itself does not name.
pub fn environment_proxy(url: &Url, target: &Target) -> Option<String> {
    let uri = url.as_str().parse().ok().filter(|_| heeds_environment_proxy(url, target))?;
    let proxy = Matcher::from_system().intercept(&uri)?;
    let (host, port) = (proxy.uri().host()?, proxy.uri().port_u16());
    Some(port.map_or(host.to_owned(), |port| format!("{host}:{port}")))
}

pub fn build(target: &Target, proxy: &str, leg: Leg) -> Result<reqwest::Client, Error> {
    let (options, silence_timeout) = (&target.options, leg.silence_timeout);
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("barrierscope/", env!("CARGO_PKG_VERSION")))
        // reqwest would carry custom headers along a redirect to another origin.
        .redirect(Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(silence_timeout);
    if !proxy.is_empty() {
        builder = builder.proxy(Proxy::all(proxy).map_err(|error| explain(target, &error, silence_timeout))?);
    } else if !leg.heeds_environment_proxy {
        builder = builder.no_proxy();
    }

    if !leg.is_https && !proxy.starts_with("https:") {
        // Loading the system's certificates takes time, and fails on a machine that has none.
        builder = builder.tls_certs_only([]);
    } else if !options.ca_file.is_empty() {
        let certificates = Certificate::from_pem_bundle(&read_pem(&options.ca_file)?).unwrap_or_default();
        if certificates.is_empty() {
            return Err(Error::Pem { path: options.ca_file.clone(), cause: "it holds no PEM certificate".to_owned() });
        }
        builder = builder.tls_certs_merge(certificates);
    }
    if leg.is_own_origin && leg.is_https {
        builder = builder.tls_danger_accept_invalid_certs(options.skips_verification);
        if !options.client_certificate_file.is_empty() {
            builder = builder.identity(identity(&options.client_certificate_file, &options.client_key_file)?);
        }
    }
    builder.build().map_err(|error| Error::Tls { url: target.address.to_string(), cause: innermost(&error) })
}

fn identity(certificate_file: &str, key_file: &str) -> Result<Identity, Error> {
    let mut pem = read_pem(certificate_file)?;
    if !key_file.is_empty() {
        pem.extend([b"\n".to_vec(), read_pem(key_file)?].concat());
    }
    let cause = "a PEM certificate and its unencrypted private key are both needed".to_owned();
    Identity::from_pem(&pem).map_err(|_| Error::Pem { path: certificate_file.to_owned(), cause })
}

fn read_pem(path: &str) -> Result<Vec<u8>, Error> {
    use std::io::Read;
    let mut pem: Vec<u8> = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| encoding_rs_io::DecodeReaderBytes::new(file.take(MAX_PEM_BYTES)).read_to_end(&mut pem));
    read.map(|_| pem).map_err(|error| Error::Pem { path: path.to_owned(), cause: error.to_string() })
}

pub fn explain(target: &Target, error: &reqwest::Error, silence_timeout: Duration) -> Error {
    let (url, cause) = (target.address.to_string(), innermost(error));
    let says = |words: &[&str]| words.iter().any(|word| cause.contains(word));
    let proxy = error.proxy_url().map(|proxy| proxy[url::Position::BeforeHost..url::Position::AfterPort].to_owned());
    if says(&["CertificateRequired", "BadCertificate", "UnknownCA", "CertificateUnknown"]) {
        Error::ClientCertificate { url }
    } else if says(&["HandshakeFailure", "InsufficientSecurity"]) {
        Error::Handshake { url }
    } else if says(&["certificate", "corrupt message", "handshake", "alert"]) {
        Error::Tls { url, cause }
    } else if let Some(request_url) = error.url().filter(|_| error.is_connect())
        && let Some(proxy) = environment_proxy(request_url, target)
    {
        let advice = environment_proxy_advice(request_url.host_str().unwrap_or_default());
        Error::Proxy { proxy, cause: format!("{cause}. {advice}") }
    } else if let Some(proxy) = proxy.filter(|_| error.is_connect()) {
        Error::Proxy { proxy, cause }
    } else if error.is_dns() {
        Error::NameLookup { host: target.address.host().to_owned(), cause }
    } else if error.is_timeout() {
        Error::Timeout { url, seconds: if error.is_connect() { CONNECT_TIMEOUT } else { silence_timeout }.as_secs() }
    } else if says(&["invalid HTTP"]) {
        Error::NotFlink { url, found: "it does not speak plain HTTP; try https://".to_owned() }
    } else {
        Error::Unreachable { url, cause }
    }
}

/// The outer layers repeat the URL, which may hold a signature.
fn innermost(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(std::error::Error::source(error), |cause| cause.source());
    causes.last().map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}
