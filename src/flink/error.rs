use super::MAX_ANSWER_BYTES;

/// Each message gives the cause and the next step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("Cannot reach {url}: {cause}. Check the host and port, and any VPN or port-forward.")]
    Unreachable { url: String, cause: String },

    #[error(
        "The secure connection to {url} failed: {cause}. Check that it serves HTTPS and that this machine trusts its certificate."
    )]
    Tls { url: String, cause: String },

    #[error(
        "{url} timed out after {seconds} s. The JobManager may be overloaded, or a firewall may be dropping the request."
    )]
    Timeout { url: String, seconds: u64 },

    #[error(
        "{url} refused access (HTTP {status}). Put user:password@ before the host in the URL, or start Barrierscope with --header. Neither is saved."
    )]
    Denied { url: String, status: u16 },

    #[error("{url} redirects to {target}, which is not followed with your headers. If you trust it, use that address.")]
    Redirected { url: String, target: String },

    #[error(
        "{url} does not look like Flink: {found}. Use the address of Flink's Web UI, with its port (usually 8081) and any path prefix."
    )]
    NotFlink { url: String, found: String },

    #[error(
        "{url} answered HTTP {status} with no word from Flink. A proxy in front of it may have lost the JobManager; check that it is running."
    )]
    Gateway { url: String, status: u16 },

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

    #[error("The answer to {path} is larger than the limit of {} MiB. Check that the address is Flink's.", MAX_ANSWER_BYTES >> 20)]
    TooLarge { path: String },
}
