//! Jobs of one cluster that failed at about the same time, as when a TaskManager or the storage is lost.

use crate::model::{JobListing, Millis, Timestamp};

pub const TOGETHER_WITHIN: Millis = Millis(60_000);

/// For each job, how many others last failed or restarted when it did.
pub fn failed_together(jobs: &[JobListing], has_restarted: impl Fn(&JobListing) -> bool) -> Vec<usize> {
    let troubled_at = |job: &JobListing| {
        job.changed_at.filter(|_| {
            job.state.is_failure() || job.state.is_restarting() || (job.state.is_running() && has_restarted(job))
        })
    };
    let mut times: Vec<Timestamp> = jobs.iter().filter_map(troubled_at).collect();
    times.sort_unstable();
    let others = |at: Timestamp| {
        let first = times.partition_point(|&other| at.since(other) > TOGETHER_WITHIN);
        times.partition_point(|other| other.since(at) <= TOGETHER_WITHIN) - first - 1
    };
    jobs.iter().map(|job| troubled_at(job).map_or(0, others)).collect()
}
