//! The names of Flink options that were renamed, for the job's own version.

use crate::model::Job;

/// An unknown version gets the current name.
fn is_before(job: &Job, minor_of_1: u32) -> bool {
    let minor = job
        .flink_version
        .as_deref()
        .and_then(|version| version.strip_prefix("1.")?.split(['.', '-']).next()?.parse::<u32>().ok());
    minor.is_some_and(|minor| minor < minor_of_1)
}

pub fn unaligned_option(job: &Job) -> &'static str {
    if is_before(job, 17) { "execution.checkpointing.unaligned" } else { "execution.checkpointing.unaligned.enabled" }
}

pub fn incremental_option(job: &Job) -> &'static str {
    if is_before(job, 20) { "state.backend.incremental" } else { "execution.checkpointing.incremental" }
}
