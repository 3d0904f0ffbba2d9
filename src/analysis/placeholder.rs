//! Tells measured load from what a new task reports before it has measured anything.
//!
//! Flink takes busy time to be all that is not idle or backpressured, so at first every subtask reads as fully busy.

use crate::model::{Job, Millis, Timestamp, Utilisation};

/// Flink's metrics average over this long.
const METRIC_PERIOD: Millis = Millis(60_000);
const FULLY_BUSY_FROM: f32 = 0.99;

/// The times at which a job's tasks were started or restarted, oldest first.
pub struct Starts(Vec<Timestamp>);

impl Starts {
    pub fn of(job: &Job) -> Self {
        let mut times: Vec<Timestamp> = job.all_exceptions().iter().map(|exception| exception.at).collect();
        for run in job.runs.iter() {
            let restored_at = run.latest_restore.as_ref().map(|restore| restore.restored_at);
            // Tasks can start long after the exception, when the job waits for slots or backs off.
            let attempts = run.operators.first().into_iter().flat_map(|first| run.placement.attempts(&first.id, 0));
            times.extend(attempts.filter_map(|attempt| attempt.started_at).chain(restored_at));
        }
        times.sort_unstable();
        Self(times)
    }

    /// Whether metrics of this time average over less than they claim to.
    pub fn is_just_before(&self, at: Timestamp) -> bool {
        self.0[..self.0.partition_point(|start| *start <= at)]
            .last()
            .is_some_and(|start| at.since(*start) < METRIC_PERIOD)
    }

    /// `shares` are those of the whole job at that time: one subtask that is fully busy is only a bottleneck.
    pub fn is_placeholder(&self, at: Timestamp, shares: impl IntoIterator<Item = Utilisation>) -> bool {
        // Some sources never say how busy they are.
        let mut shares = shares.into_iter().filter(|shares| shares.busy.is_some()).peekable();
        self.is_just_before(at) && shares.peek().is_some() && !shares.any(rules_out_placeholder)
    }
}

/// One such subtask shows that the job's load has been measured.
pub fn rules_out_placeholder(shares: Utilisation) -> bool {
    shares.busy.is_some_and(|busy| busy < FULLY_BUSY_FROM)
}

/// A job that does not run has the load from before it stopped.
fn latest_load_at(job: &Job) -> Timestamp {
    let failed_at = job.exceptions.first().map(|exception| exception.at).filter(|_| job.state.is_restarting());
    failed_at.or(job.ended_at).unwrap_or(job.as_of)
}

/// Whether the job's latest load is a placeholder.
pub fn has_placeholder_load(job: &Job) -> bool {
    let shares = job.load.values().flat_map(|load| &load.subtasks).filter_map(|subtask| subtask.utilisation);
    Starts::of(job).is_placeholder(latest_load_at(job), shares)
}

/// A rate of zero then only means that it has not been measured yet.
pub fn has_just_started(job: &Job) -> bool {
    Starts::of(job).is_just_before(latest_load_at(job))
}
