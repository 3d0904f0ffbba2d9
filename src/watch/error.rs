use std::time::Duration;

use crate::model::JobListing;
use crate::{flink, store};

const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(15);
/// A wrong password, sent again and again, locks an account.
const LONGEST_RETRY_DELAY_WHEN_REFUSED: Duration = Duration::from_secs(300);

/// Each message gives the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Flink(#[from] flink::Error),

    #[error(transparent)]
    Store(#[from] store::Error),

    #[error(transparent)]
    Address(#[from] flink::AddressError),

    #[error(
        "There is no file or saved connection called \"{0}\". Check the name, or give a URL that starts with http://."
    )]
    UnknownSource(String),

    #[error("The cluster has no jobs. Submit one, or try the HistoryServer for jobs that have ended.")]
    NoJobs,

    #[error("There are several jobs. Choose one with --job ID-OR-NAME:{}", list(.0))]
    SeveralJobs(Vec<JobListing>),

    #[error("There is no job \"{wanted}\". Choose one of these with --job ID-OR-NAME:{}", list(jobs))]
    NoSuchJob { wanted: String, jobs: Vec<JobListing> },

    #[error("The file holds the job {name} ({id}), and that is not this one. Record to another file.")]
    OtherJob { name: String, id: String },

    #[error("The id {0} now belongs to a job with other operators. Record that one to another file.")]
    ReusedId(String),

    #[error("None was attached when this was recorded. Open the live job to fetch one, and attach it there.")]
    NotAttached,
    #[error("Background work stopped unexpectedly ({0}). Please report this as a bug.")]
    Interrupted(#[from] tokio::task::JoinError),
}

impl Error {
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Flink(error) if error.is_outage())
    }

    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Flink(flink::Error::NotFound { .. }))
    }

    pub fn is_about_access(&self) -> bool {
        matches!(self, Self::Flink(error) if error.is_about_access())
    }

    pub fn longest_retry_delay(&self) -> Duration {
        if let Self::Flink(flink::Error::Denied { .. }) = self {
            LONGEST_RETRY_DELAY_WHEN_REFUSED
        } else {
            LONGEST_RETRY_DELAY
        }
    }
}

fn list(jobs: &[JobListing]) -> String {
    let line = |job: &JobListing| format!("{}  {:<12}  {}", job.id, job.state.0, job.name).replace('\n', " ");
    jobs.iter().map(|job| format!("\n  {}", line(job))).collect()
}
