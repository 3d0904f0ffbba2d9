//! Whether a checkpoint's files are still there.
//!
//! Flink marks a checkpoint as deleted only while it is in its short history, and often not when the job ends.

use std::sync::Arc;

use crate::model::{Checkpoint, Job, Restore, Retention, Run, Timestamp};

const RETAINED_OPTIONS: [&str; 2] = ["execution.checkpointing.num-retained", "state.checkpoints.num-retained"];
const DEFAULT_RETAINED: usize = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Files {
    Kept,
    /// By the job's settings, though Flink was not seen to do it.
    ProbablyDeleted,
    Deleted,
}

impl Files {
    pub fn of_checkpoint(checkpoint: &Checkpoint, job: &Job) -> Self {
        match checkpoint {
            Checkpoint { discarded: true, .. } => Self::Deleted,
            _ if checkpoint.kind.is_savepoint() => Self::Kept,
            _ => Self::of_one_taken_by(checkpoint.key.triggered_at, job),
        }
    }

    pub fn of_restore(restore: &Restore, job: &Job) -> Self {
        match job
            .latest(|checkpoint| restore.external_path.is_some() && checkpoint.external_path == restore.external_path)
        {
            Some(checkpoint) => Self::of_checkpoint(checkpoint, job),
            None if restore.from_savepoint => Self::Kept,
            None => Self::of_one_taken_by(restore.restored_at, job),
        }
    }

    fn of_one_taken_by(at: Timestamp, job: &Job) -> Self {
        // A failover keeps the id, and goes on with the same checkpoints. A resubmission leaves them behind.
        let id = &job.runs.started_by(at).id;
        let run = job.runs.iter().rfind(|run| run.id == *id).unwrap_or(job);
        let successor = job.runs.iter().find(|later| later.id != *id && later.started_at > Some(at));

        let later = job.checkpoints[job.checkpoints.partition_point(|c| c.key.triggered_at <= at)..].iter();
        let later = later.take_while(|c| successor.is_none_or(|next| Some(c.key.triggered_at) < next.started_at));
        let is_replaced = later.filter(|c| c.is_completed_checkpoint()).nth(retained_count(run) - 1).is_some();
        let retention = run.checkpointing.config().and_then(|config| config.retention);
        let outlasts_the_run = match run.state.0.as_str() {
            "FINISHED" => false,
            "FAILED" => matches!(retention, Some(Retention::OnFailure | Retention::OnFailureAndCancel)),
            // A run that was replaced out of our sight may have been cancelled.
            _ if run.state.has_ended() || successor.is_some() => retention == Some(Retention::OnFailureAndCancel),
            _ => true,
        };
        if is_replaced || !outlasts_the_run { Self::ProbablyDeleted } else { Self::Kept }
    }

    /// `None` when they are kept.
    pub fn remark(self) -> Option<&'static str> {
        match self {
            Self::Kept => None,
            Self::ProbablyDeleted => Some("probably deleted"),
            Self::Deleted => Some("now deleted"),
        }
    }
}

fn retained_count(run: &Run) -> usize {
    let option = RETAINED_OPTIONS.iter().find_map(|key| run.cluster_options.as_ref()?.get(*key)?.trim().parse().ok());
    option.unwrap_or(DEFAULT_RETAINED).max(1)
}

/// Those that Flink's counters cover: the checkpoints since the job was last submitted or failed over.
pub fn of_latest_start(job: &Job) -> &[Arc<Checkpoint>] {
    let has_started_anew = job.runs.iter().any(|run| (&run.id, run.started_at) != (&job.id, job.started_at));
    let since = job.started_at.filter(|_| has_started_anew);
    &job.checkpoints[job.checkpoints.partition_point(|checkpoint| Some(checkpoint.key.triggered_at) < since)..]
}
