//! The names of Flink options that were renamed, for the job's own version.

use crate::model::Job;

pub fn unaligned_option(job: &Job) -> &'static str {
    if job.is_before_flink_1(17) {
        "execution.checkpointing.unaligned"
    } else {
        "execution.checkpointing.unaligned.enabled"
    }
}

pub fn incremental_option(job: &Job) -> &'static str {
    if job.is_before_flink_1(20) { "state.backend.incremental" } else { "execution.checkpointing.incremental" }
}
