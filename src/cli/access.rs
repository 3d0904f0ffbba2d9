//! The options that say how to reach a cluster.

use anyhow::{Result, anyhow};
use clap::Args;

use crate::flink::{Authentication, SecretSource, Target};
use crate::store::{Settings, SettingsFile, typed_path};
use crate::watch::{self, Source};

// Secrets are checked later, because clap would repeat a malformed one in its error.
#[derive(Args)]
#[command(next_help_heading = "Reaching the cluster")]
pub struct Access {
    /// Which job, where there are several
    #[arg(long, value_name = "ID-OR-NAME")]
    pub job: Option<String>,
    /// Add a header to every request; may be repeated
    #[arg(long = "header", value_name = "'Name: value'")]
    headers: Vec<String>,
    /// Use basic authentication, with the password after a colon or from --password-env
    #[arg(long, value_name = "NAME[:PASSWORD]", group = "identity")]
    user: Option<String>,
    /// The environment variable that holds the password
    #[arg(long, value_name = "VARIABLE", requires = "user")]
    password_env: Option<String>,
    /// The environment variable that holds a bearer token
    #[arg(long, value_name = "VARIABLE", group = "identity")]
    token_env: Option<String>,
    /// A command that prints a bearer token; it is run again when the token is refused
    #[arg(long, value_name = "COMMAND", group = "identity")]
    token_command: Option<String>,
    /// Also trust the certificates in this PEM file
    #[arg(long, value_name = "FILE")]
    cacert: Option<String>,
    /// A client certificate, in PEM
    #[arg(long, value_name = "FILE")]
    cert: Option<String>,
    /// Its private key, unless it is in the same file
    #[arg(long, value_name = "FILE")]
    key: Option<String>,
    /// Do not verify the server's certificate
    #[arg(long)]
    insecure: bool,
    /// An http://, https://, socks5:// or socks5h:// proxy
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
    /// A command to keep running meanwhile, such as 'kubectl port-forward svc/flink-rest 8081'
    #[arg(long, value_name = "COMMAND")]
    tunnel: Option<String>,
    /// During trouble, take thread dumps of the suspects. Each stops a JVM for about 0.2 s for each GiB of its heap
    #[arg(long)]
    pub stacks: bool,
    /// Take no flame graph of a suspect, even where the cluster has them enabled
    #[arg(long)]
    no_flame_graphs: bool,
    /// Log every request, on standard error and in the log file
    #[arg(short, long)]
    pub verbose: bool,
}

impl Access {
    /// These options go before those of a saved connection.
    pub fn source(&self, text: &str) -> Result<Source> {
        match parse_source(text)? {
            Source::Cluster { saved_as, target } => {
                Ok(Source::Cluster { saved_as, target: Box::new(self.apply(*target)?) })
            }
            file => Ok(file),
        }
    }

    fn apply(&self, Target { address, mut options, mut secrets }: Target) -> Result<Target> {
        if let Some(user) = &self.user {
            let (name, password) = user.split_once(':').unwrap_or((user, ""));
            (options.authentication, options.secret_source) = (Authentication::Basic, SecretSource::Typed);
            (options.user, secrets.password_or_token) = (name.to_owned(), password.to_owned());
        } else if self.token_env.is_some() || self.token_command.is_some() {
            options.authentication = Authentication::Bearer;
        }
        if let Some(variable) = self.password_env.as_ref().or(self.token_env.as_ref()) {
            (options.secret_source, options.secret_variable) = (SecretSource::Environment, variable.clone());
        } else if let Some(command) = &self.token_command {
            (options.secret_source, options.secret_command) = (SecretSource::Command, command.clone());
        }
        let file = |typed: &Option<String>| {
            let path = typed_path(typed.as_ref()?);
            Some(std::path::absolute(&path).unwrap_or(path).display().to_string())
        };
        for (option, given) in [
            (&mut options.ca_file, file(&self.cacert)),
            (&mut options.client_certificate_file, file(&self.cert)),
            (&mut options.client_key_file, file(&self.key)),
            (&mut options.proxy, self.proxy.clone()),
            (&mut options.tunnel_command, self.tunnel.clone()),
        ] {
            *option = given.unwrap_or(std::mem::take(option));
        }
        options.skips_verification |= self.insecure;
        options.allows_thread_dumps |= self.stacks;
        options.skips_flame_graphs |= self.no_flame_graphs;
        secrets.headers.clone_from(&self.headers);
        Target::new(address, options, secrets).map_err(|problem| anyhow!(problem))
    }
}

/// Unreadable settings matter only when the source could be a saved connection.
fn parse_source(text: &str) -> Result<Source> {
    match SettingsFile::of_user().load() {
        Ok(settings) => Ok(Source::parse(text, &settings)?),
        Err(settings_error) => Source::parse(text, &Settings::default()).map_err(|error| match error {
            watch::Error::UnknownSource(_) => settings_error.into(),
            other => other.into(),
        }),
    }
}

/// The errors themselves name no flags, because the window shows them too.
pub fn helpful_flags(error: &anyhow::Error) -> &'static str {
    use crate::flink::Error;
    let wrapped = || if let crate::watch::Error::Flink(error) = error.downcast_ref()? { Some(error) } else { None };
    match error.downcast_ref().or_else(wrapped) {
        Some(Error::Secret(_)) => " See --password-env, --token-env and --token-command.",
        Some(Error::Tls { .. }) => " See --cacert.",
        Some(Error::ClientCertificate { .. }) => " See --cert and --key.",
        Some(Error::Denied { .. }) => " See --user, --token-env and --header.",
        _ => "",
    }
}
