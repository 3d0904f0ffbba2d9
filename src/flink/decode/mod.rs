//! The one decoder from Flink's JSON, for live answers, snapshots and archives alike.

mod checkpoints;
mod cluster;
mod config;
mod exceptions;
mod gauges;
mod job;
mod load;
mod process;
mod stacks;
mod subtasks;

use std::collections::BTreeMap;

use serde::Deserialize;

pub use checkpoints::CheckpointList;
pub use cluster::{Server, clock_of_listing, job_listings, server};
pub use gauges::gauge_names;
pub use job::JobDetails;
pub use process::{metric_values, taskmanagers};
pub use stacks::{flame, only_threads, threads};
pub use subtasks::{OperatorReport, RawSubtask};

use crate::flink::answer::parse;
use crate::flink::{Answer, Endpoint, Error, LogExcerpt};
use crate::model::{
    Attempt, Bytes, Checkpoint, Checkpointing, Gauges, JobException, LoggedError, Millis, OperatorId, Process,
    ProcessSample, Profile, Rates, Schedule, SubtaskLoad, TaskManager, Timestamp, Utilisation,
};

/// What one answer says about a job.
#[derive(Debug)]
pub enum Fact {
    Server(Server),
    ClusterOptions(BTreeMap<String, String>),
    JobOptions(BTreeMap<String, String>),
    Job(JobDetails),
    Checkpointing(Checkpointing),
    Checkpoints(Box<CheckpointList>),
    /// Where an operator's subtasks run, and what they have done since they started.
    Deployed(OperatorId, Vec<Attempt>, Vec<SubtaskLoad>),
    EarlierAttempt(OperatorId, Attempt),
    /// By subtask index; empty while Flink has no metrics.
    Backpressure(OperatorId, BTreeMap<u32, Utilisation>),
    Rates(OperatorId, Rates),
    Watermarks(OperatorId, BTreeMap<u32, Timestamp>),
    Schedules(OperatorId, BTreeMap<u32, Schedule>),
    TaskManagers(Vec<TaskManager>),
    ProcessSample(Process, Option<ProcessSample>),
    Exceptions(Vec<JobException>),
    LoggedError(LoggedError),
    Gauges(OperatorId, Gauges),
    Profile(Profile),
    Checkpoint(Box<Checkpoint>),
    Subtasks(OperatorReport),
    /// Kept for what later versions may read in it.
    Unread,
}

pub fn decode(answer: &Answer) -> Result<Fact, Error> {
    let Some(endpoint) = Endpoint::parse(&answer.path) else { return Ok(Fact::Unread) };
    if answer.says_checkpointing_is_not_enabled() {
        return Ok(Fact::Checkpointing(Checkpointing::Unavailable));
    }
    if answer.error_text().is_some() {
        return Ok(Fact::Unread);
    }
    Ok(match endpoint {
        Endpoint::Server => Fact::Server(server(answer)?),
        Endpoint::ClusterOptions | Endpoint::ArchivedClusterOptions => Fact::ClusterOptions(cluster::options(answer)?),
        Endpoint::Job => Fact::Job(job::details(answer)?),
        Endpoint::CheckpointConfig => Fact::Checkpointing(Checkpointing::Configured(config::config(answer)?)),
        Endpoint::Checkpoints => Fact::Checkpoints(Box::new(checkpoints::list(answer)?)),
        Endpoint::Operator(operator) => {
            let (attempts, load) = job::current_attempts(answer)?;
            Fact::Deployed(operator, attempts, load)
        }
        Endpoint::Backpressure(operator) => Fact::Backpressure(operator, load::backpressure(answer)?),
        Endpoint::Rates(operator) => Fact::Rates(operator, load::rates(answer)?),
        Endpoint::Watermarks(operator) => Fact::Watermarks(operator, load::watermarks(answer)?),
        Endpoint::SubtaskTimes(operator) => Fact::Schedules(operator, load::schedules(answer)?),
        Endpoint::TaskManagers => Fact::TaskManagers(taskmanagers(answer)?),
        Endpoint::ProcessMetrics(process) => Fact::ProcessSample(process, process::sample(answer)?),
        Endpoint::Exceptions => Fact::Exceptions(exceptions::history(answer)?),
        Endpoint::LogExcerpt => Fact::LoggedError(parse::<LogExcerpt>(answer)?.into()),
        Endpoint::Attempt { operator, .. } => Fact::EarlierAttempt(operator, job::attempt(answer)?),
        Endpoint::Checkpoint(_) => Fact::Checkpoint(Box::new(checkpoints::one(answer)?)),
        Endpoint::Subtasks { operator, .. } => Fact::Subtasks(subtasks::report(answer, operator)?),
        Endpoint::JobOptions => Fact::JobOptions(job::options(answer)?),
        Endpoint::Gauges(operator) => Fact::Gauges(operator, gauges::gauges(answer)?),
        Endpoint::Profile => Fact::Profile(parse(answer)?),
        Endpoint::Jobs | Endpoint::ProfileSource(_) => Fact::Unread,
    })
}

/// A Java long, where a negative or absent value means "unknown".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
struct Long(Option<i64>);

impl Long {
    fn count(self) -> Option<u64> {
        u64::try_from(self.0?).ok()
    }

    fn small_count(self) -> u32 {
        self.count().map_or(0, |count| u32::try_from(count).unwrap_or(u32::MAX))
    }

    fn millis(self) -> Option<Millis> {
        self.count().map(Millis)
    }

    fn bytes(self) -> Option<Bytes> {
        self.count().map(Bytes)
    }

    /// Zero stands for a state that was never reached.
    fn timestamp(self) -> Option<Timestamp> {
        self.0.filter(|&ms| ms > 0).map(Timestamp)
    }
}
