use crate::model::JobListing;
use crate::{flink, store};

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

    #[error("Background work stopped unexpectedly ({0}). Please report this as a bug.")]
    Interrupted(#[from] tokio::task::JoinError),
}

fn list(jobs: &[JobListing]) -> String {
    let line = |job: &JobListing| format!("{}  {:<12}  {}", job.id, job.state.0, job.name).replace('\n', " ");
    jobs.iter().map(|job| format!("\n  {}", line(job))).collect()
}
