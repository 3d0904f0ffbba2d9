//! Finds the job with which a recording goes on.

use super::{Cluster, Error, choose_job};
use crate::analysis::lineage::{has_twin, is_same_program, successor};
use crate::flink::decode::{self, Fact};
use crate::flink::{Client, Endpoint};
use crate::model::{Job, JobListing};
use crate::store::WatchedJob;

/// Someone who opens a job that has ended wants that one, and not whatever came after it.
pub fn watched_job(job: &JobListing, all: &[JobListing]) -> WatchedJob {
    WatchedJob { id: job.id.clone(), name: job.name.clone(), follows: !job.state.has_ended() && !has_twin(job, all) }
}

pub(super) async fn list_jobs(client: &Client) -> Result<Vec<JobListing>, Error> {
    Ok(decode::job_listings(&client.get(&Endpoint::Jobs.path("")).await?)?)
}

/// The id under which `previous` has returned, once the new job has shown the same operators.
pub(super) async fn returned_as(client: &Client, previous: &Job, jobs: &[JobListing]) -> Result<Option<String>, Error> {
    let Some(candidate) = successor(previous, jobs) else { return Ok(None) };
    Ok(runs_same_program(client, previous, &candidate.id).await?.then(|| candidate.id.clone()))
}

async fn runs_same_program(client: &Client, previous: &Job, job_id: &str) -> Result<bool, Error> {
    let Fact::Job(details) = decode::decode(&client.get(&Endpoint::Job.path(job_id)).await?)? else { return Ok(false) };
    Ok(previous.operators.is_empty() || is_same_program(&previous.operators, &details.operators) == Some(true))
}

/// For `record`, where `previous` is what its file holds already.
pub async fn job_to_record(
    client: &Client,
    cluster: &Cluster,
    wanted: Option<&str>,
    previous: Option<&Job>,
) -> Result<WatchedJob, Error> {
    let jobs = &cluster.jobs;
    let watched = |job: &JobListing| WatchedJob { follows: !has_twin(job, jobs), ..watched_job(job, jobs) };
    let Some(previous) = previous else { return choose_job(jobs, wanted).map(watched) };
    let own = jobs.iter().find(|job| job.id == previous.id);
    let chosen = match (wanted, successor(previous, jobs).or(own)) {
        (None, Some(job)) => job,
        (None, None) if jobs.is_empty() => {
            return Ok(WatchedJob { id: previous.id.clone(), name: previous.name.clone(), follows: true });
        }
        _ => choose_job(jobs, wanted)?,
    };
    let has_stopped = own.is_none_or(|own| own.state.has_ended());
    let is_same = chosen.id == previous.id
        || (has_stopped
            && chosen.name == previous.name
            && chosen.started_at > previous.started_at
            && runs_same_program(client, previous, &chosen.id).await?);
    is_same
        .then(|| watched(chosen))
        .ok_or_else(|| Error::OtherJob { name: previous.name.clone(), id: previous.id.clone() })
}
