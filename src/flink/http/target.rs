//! All that it takes to reach one cluster, split into what may be saved and what is secret.

use serde::{Deserialize, Serialize};
use url::Url;

use super::address::{Address, without_credentials};
use super::credentials::parse_header;
use super::secrets::Secrets;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Authentication {
    #[default]
    None,
    Basic,
    Bearer,
}

/// Where the password or the token comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SecretSource {
    #[default]
    Typed,
    Environment,
    Command,
}

/// Holds no secret. An empty text means "none".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConnectionOptions {
    pub authentication: Authentication,
    pub user: String,
    pub secret_source: SecretSource,
    pub secret_variable: String,
    pub secret_command: String,
    /// Names this connection's [`Secrets`] in the system's keyring.
    pub keyring_entry: String,
    pub ca_file: String,
    pub client_certificate_file: String,
    /// Needed only when the certificate's file lacks the key.
    pub client_key_file: String,
    pub skips_verification: bool,
    pub proxy: String,
    pub tunnel_command: String,
    /// Without it, nothing but GET is sent.
    pub allows_actions: bool,
    /// Otherwise a suspect's is taken during trouble, where the cluster has them enabled.
    pub skips_flame_graphs: bool,
    /// Of suspects, during trouble and without asking.
    pub allows_thread_dumps: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub address: Address,
    pub options: ConnectionOptions,
    /// Those given now, which go before any in the keyring.
    pub secrets: Secrets,
}

impl Target {
    /// Checks what was typed, and moves any credentials in the URLs to the secrets. No error repeats a secret.
    pub fn new(
        mut address: Address,
        mut options: ConnectionOptions,
        mut secrets: Secrets,
    ) -> Result<Self, &'static str> {
        if let Some(link) = address.take_link() {
            secrets.link = link.into();
        }
        if !options.proxy.is_empty() {
            let proxy = parse_proxy(&options.proxy)?;
            options.proxy = without_credentials(proxy.clone()).into();
            if proxy.as_str() != options.proxy {
                secrets.proxy = proxy.into();
            }
        }
        for header in &secrets.headers {
            parse_header(header)?;
        }
        let is_authenticated = options.authentication != Authentication::None;
        match options.secret_source {
            _ if options.authentication == Authentication::Basic && options.user.is_empty() => {
                Err("Basic authentication needs a user name.")
            }
            SecretSource::Environment if is_authenticated && !is_variable_name(&options.secret_variable) => {
                Err("Give the name of the environment variable, such as FLINK_TOKEN, and not its value.")
            }
            SecretSource::Command if is_authenticated && options.secret_command.is_empty() => {
                Err("Give the command that prints the password or the token.")
            }
            _ if options.client_certificate_file.is_empty() && !options.client_key_file.is_empty() => {
                Err("A client key needs its certificate.")
            }
            _ => Ok(Self { address, options, secrets }),
        }
    }
}

impl From<Address> for Target {
    fn from(mut address: Address) -> Self {
        let link = address.take_link().map(String::from).unwrap_or_default();
        Self { address, options: ConnectionOptions::default(), secrets: Secrets { link, ..Secrets::default() } }
    }
}

fn parse_proxy(text: &str) -> Result<Url, &'static str> {
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{text}")) };
    let is_proxy = |url: &Url| {
        ["http", "https", "socks4", "socks4a", "socks5", "socks5h"].contains(&url.scheme())
            && url.has_host()
            && url[url::Position::BeforePath..].len() <= 1
    };
    url.ok().filter(is_proxy).ok_or("A proxy is written as http://host:port or socks5h://host:port.")
}

fn is_variable_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
