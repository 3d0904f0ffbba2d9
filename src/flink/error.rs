pub const NO_ACTIONS_THROUGH_YARN: &str = "YARN's proxy passes no actions on to Flink. Connect to the JobManager's own \
    host and port, which `yarn application -status` shows, through a tunnel if need be.";

/// Each message gives the cause and the next step, and none holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(
        "The tunnel command stopped ({0}). Try it in a terminal: it must stay in the foreground, and ask for nothing."
    )]
    Tunnel(String),

    #[error(
        "The system's keyring cannot be used: {0}. Start or unlock it, or take the secret from an environment variable or a command."
    )]
    Keyring(String),

    #[error(
        "The password or token is missing: {0}. Give it again, or take it from an environment variable or a command."
    )]
    Secret(String),

    #[error(
        "Cannot look up {host}: {cause}. Check its spelling and your VPN; a name inside Kubernetes needs a tunnel."
    )]
    NameLookup { host: String, cause: String },

    #[error(
        "The proxy {proxy} did not connect us: {cause}. Check its address, and write any credentials as user:password@ in it."
    )]
    Proxy { proxy: String, cause: String },

    #[error("Cannot reach {url}: {cause}. Check the host and port, and any VPN or port-forward.")]
    Unreachable { url: String, cause: String },

    #[error(
        "{url} timed out after {seconds} s. The JobManager may be overloaded, or a firewall may be dropping the request."
    )]
    Timeout { url: String, seconds: u64 },

    #[error("Cannot use {path}: {cause}. Check the path; openssl converts other formats to PEM.")]
    Pem { path: String, cause: String },

    #[error(
        "The secure connection to {url} failed: {cause}. Check the scheme and the host name; for a private CA, give its certificate."
    )]
    Tls { url: String, cause: String },

    #[error(
        "{url} refused the TLS handshake, most likely because it has no cipher in common with Barrierscope. Flink 1.20's default, TLS_RSA_WITH_AES_128_CBC_SHA, is too old: set security.ssl.algorithms: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 and restart the cluster. A gateway may also refuse in this way when it wants a client certificate."
    )]
    Handshake { url: String },

    #[error(
        "{url} wants a client certificate that it trusts. Give one with its key, and check that it has not expired."
    )]
    ClientCertificate { url: String },

    #[error(
        "{url} refused access (HTTP {status}). Give a password, a token or a header, or a fresh link if it was presigned."
    )]
    Denied { url: String, status: u16 },

    #[error(
        "{url} requires Kerberos, which Barrierscope does not speak. Go through Knox with a password, or tunnel to the JobManager's own port; or sign in with `curl --negotiate -u : -c -` and give the hadoop.auth cookie as a Cookie header."
    )]
    Kerberos { url: String },

    #[error(
        "{url} redirects to {target}, which is not sent your credentials and did not answer as Flink. If that is a sign-in page, give a token or your browser's Cookie header; if it is Flink, use that address."
    )]
    Redirected { url: String, target: String },

    #[error(
        "{url} does not look like Flink: {path} gave a web page where JSON was due. If it is a sign-in page, give a token or your browser's Cookie header; otherwise check the port and the path prefix."
    )]
    WebPage { url: String, path: String },

    #[error(
        "{url} does not look like Flink: {found}. Use the address of Flink's Web UI, with its port (usually 8081) and any path prefix."
    )]
    NotFlink { url: String, found: String },

    #[error(
        "{url} answered HTTP {status} with no word from Flink. A proxy in front of it may have lost the JobManager; check that it is running."
    )]
    Gateway { url: String, status: u16 },

    #[error(
        "The request to {url} went through the proxy {proxy}, and got HTTP {status} with no word from Flink. {}. Otherwise check that the JobManager is running.",
        environment_proxy_advice(host)
    )]
    EnvironmentProxy { url: String, host: String, proxy: String, status: u16 },

    #[error(
        "YARN has no running application at {url}: it has ended, or has not started yet. A resubmitted job has a new application id, which the ResourceManager lists. For a job that has ended, try Flink's HistoryServer."
    )]
    YarnApplicationGone { url: String },

    #[error(
        "{url} is in a leader election. That usually takes seconds; if it lasts, see the JobManager's log, and check ZooKeeper or the Kubernetes API."
    )]
    LeaderElection { url: String },

    #[error("Flink does not have {path}: {message}")]
    NotFound { path: String, message: String },

    #[error(
        "Flink has no job {id}. It may have expired or been resubmitted under a new id; choose it from the cluster's jobs, or try the HistoryServer."
    )]
    UnknownJob { id: String },

    #[error("Flink answered {path} with an error (HTTP {status}): {message} If it lasts, see the JobManager's log.")]
    Flink { path: String, status: u16, message: String },

    #[error(
        "The answer to {path} is not as Flink 1.13 to 2.3 writes it: {cause}. It may be damaged, or from another version."
    )]
    Unreadable { path: String, cause: String },

    #[error("The answer to {path} is larger than the limit of {limit}. Check that it comes from Flink.")]
    TooLarge { path: String, limit: String },
    #[error("Nothing was sent: actions are off for {url}. Edit the connection, and switch on \"Allow actions\".")]
    ActionsOff { url: String },
    #[error("Nothing was sent. {NO_ACTIONS_THROUGH_YARN}")]
    ActionThroughYarn,
    #[error(
        "Flink never got the request: a proxy at {url} passes only reads (HTTP {status}), as YARN's does. Connect to the JobManager's own host and port, through a tunnel if need be."
    )]
    ActionNotPassed { url: String, status: u16 },
    #[error("Flink could not do it: {0}")]
    ActionFailed(String),
    #[error("It is not known whether Flink did it, so look at the cluster before you try again. {0}")]
    Unconfirmed(String),
    #[error("Cannot read {path}: {cause}. Nothing was sent.")]
    Jar { path: String, cause: String },
}

/// Nothing in the connection names such a proxy, so the user may not know that there is one.
pub(super) fn environment_proxy_advice(host: &str) -> String {
    format!(
        "That proxy is set by HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or the system; if {host} needs none, add it to NO_PROXY"
    )
}

impl Error {
    /// Nothing gets through, as opposed to one answer being refused or unreadable.
    pub fn is_outage(&self) -> bool {
        matches!(
            self,
            Self::Tunnel(_)
                | Self::NameLookup { .. }
                | Self::Proxy { .. }
                | Self::Unreachable { .. }
                | Self::Timeout { .. }
                | Self::LeaderElection { .. }
                | Self::Handshake { .. }
                | Self::YarnApplicationGone { .. }
        )
    }

    /// The step of connecting that failed.
    pub fn step(&self) -> &'static str {
        match self {
            Self::Tunnel(_) => "Tunnel",
            Self::Keyring(_) | Self::Secret(_) => "Reading the secret",
            Self::NameLookup { .. } => "Name lookup",
            Self::Proxy { .. } | Self::Gateway { .. } | Self::EnvironmentProxy { .. } => "Proxy",
            Self::YarnApplicationGone { .. } => "Finding the YARN application",
            Self::Unreachable { .. } | Self::Timeout { .. } => "Connection",
            Self::Pem { .. } | Self::Tls { .. } | Self::Handshake { .. } | Self::ClientCertificate { .. } => "TLS",
            Self::Denied { .. } | Self::Kerberos { .. } | Self::Redirected { .. } => "Authentication",
            Self::LeaderElection { .. } => "Leader election",
            Self::ActionsOff { .. }
            | Self::ActionThroughYarn
            | Self::ActionNotPassed { .. }
            | Self::ActionFailed(_)
            | Self::Unconfirmed(_)
            | Self::Jar { .. } => "Action",
            Self::WebPage { .. }
            | Self::NotFlink { .. }
            | Self::NotFound { .. }
            | Self::UnknownJob { .. }
            | Self::Flink { .. }
            | Self::Unreadable { .. }
            | Self::TooLarge { .. } => "Reading Flink's answer",
        }
    }

    /// Other credentials might mend it.
    pub fn is_about_access(&self) -> bool {
        matches!(
            self,
            Self::Keyring(_)
                | Self::Secret(_)
                | Self::ClientCertificate { .. }
                | Self::Denied { .. }
                | Self::Kerberos { .. }
                | Self::Redirected { .. }
                | Self::WebPage { .. }
        )
    }
}
