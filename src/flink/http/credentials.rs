//! Turns a target's secrets, from wherever they live, into what a request carries.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::address::without_credentials;
use super::secrets::Secrets;
use super::shell;
use super::target::{Authentication, ConnectionOptions, SecretSource, Target};
use crate::flink::{Error, Redactor};

/// A token command may wait for a browser sign-in.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Credentials {
    pub headers: HeaderMap,
    /// A link with a query, such as a presigned one, to visit first.
    pub entry_link: Option<Url>,
    /// With its credentials.
    pub proxy: String,
}

impl Credentials {
    /// `redactor` learns each secret, in case a server repeats it.
    pub async fn obtain(target: &Target, redactor: &Redactor) -> Result<Self, Error> {
        let (options, secrets) = (&target.options, target.all_secrets().await?);
        // A stored secret goes only to the host that it was given for.
        let link = Url::parse(&secrets.link).ok().filter(|link| target.address.owns(link));
        let proxy =
            Url::parse(&secrets.proxy).ok().filter(|url| without_credentials(url.clone()).as_str() == options.proxy);

        let basic = |user: &str, password: &str| {
            redactor.remember(password);
            format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
        };
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let authorization = match options.authentication {
            Authentication::None => (link.as_ref())
                .filter(|link| !link.username().is_empty() || link.password().is_some())
                .map(|link| basic(&decoded(link.username()), &decoded(link.password().unwrap_or_default()))),
            Authentication::Basic => Some(basic(&options.user, &secret(options, &secrets, redactor).await?)),
            Authentication::Bearer => Some(format!(
                "Bearer {}",
                secret(options, &secrets, redactor).await?.trim().trim_start_matches("Bearer ")
            )),
        };

        let mut headers = HeaderMap::new();
        let lines = authorization.map(|value| format!("{AUTHORIZATION}: {value}")).into_iter().chain(secrets.headers);
        for line in lines {
            let unusable = |_| Error::Secret("it is not one line of text".to_owned());
            let (name, value) = parse_header(&line).map_err(unusable)?;
            redactor.remember(line.rsplit([' ', ':']).next().unwrap_or_default());
            headers.insert(name, value);
        }
        let entry_link = link.filter(|link| link.query().is_some()).map(without_credentials);
        entry_link.iter().flat_map(Url::query_pairs).for_each(|(_, value)| redactor.remember(&value));
        Ok(Self { headers, entry_link, proxy: proxy.map_or(options.proxy.clone(), String::from) })
    }
}

impl Target {
    /// Those given, with those in the keyring.
    pub async fn all_secrets(&self) -> Result<Secrets, Error> {
        let entry = self.options.keyring_entry.clone();
        if entry.is_empty() {
            return Ok(self.secrets.clone());
        }
        let loaded = tokio::task::spawn_blocking(move || Secrets::load(&entry)).await;
        let needs_none = !self.secrets.is_empty() || self.options.secret_source != SecretSource::Typed;
        match loaded.unwrap_or_else(|error| Err(Error::Keyring(error.to_string()))) {
            Ok(stored) => Ok(self.secrets.clone().or(stored)),
            // A machine with no desktop has no keyring, and is told its secrets in another way.
            Err(_) if needs_none => Ok(self.secrets.clone()),
            Err(error) => Err(error),
        }
    }
}

async fn secret(options: &ConnectionOptions, secrets: &Secrets, redactor: &Redactor) -> Result<String, Error> {
    let (found, otherwise) = match options.secret_source {
        SecretSource::Typed => (secrets.password_or_token.clone(), "none is stored".to_owned()),
        SecretSource::Environment => {
            let name = &options.secret_variable;
            (std::env::var(name).unwrap_or_default(), format!("the environment variable {name} is not set"))
        }
        SecretSource::Command => {
            let failed = |how: String| Error::Secret(format!("its command {}", redactor.redact_text(&how)));
            match tokio::time::timeout(COMMAND_TIMEOUT, shell::run(&options.secret_command)).await {
                Ok(Ok(finished)) if finished.status.success() => {
                    (finished.output, "its command printed nothing".to_owned())
                }
                Ok(Ok(finished)) => return Err(failed(format!("ended with {}", finished.describe()))),
                Ok(Err(error)) => return Err(failed(format!("could not start: {error}"))),
                Err(_) => return Err(failed(format!("did not end within {} s", COMMAND_TIMEOUT.as_secs()))),
            }
        }
    };
    let found = found.trim_end_matches(['\r', '\n']);
    if found.is_empty() { Err(Error::Secret(otherwise)) } else { Ok(found.to_owned()) }
}

pub fn parse_header(text: &str) -> Result<(HeaderName, HeaderValue), &'static str> {
    const EXPECTED: &str = "A header is written 'Name: value', on one line.";
    let (name, value) = text.split_once(':').ok_or(EXPECTED)?;
    let mut value = HeaderValue::from_str(value.trim()).map_err(|_| EXPECTED)?;
    value.set_sensitive(true);
    Ok((name.trim().parse().map_err(|_| EXPECTED)?, value))
}
