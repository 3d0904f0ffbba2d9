//! Which checkpoint to show when the user has not chosen one.

use std::sync::Arc;

use super::stats::median;
use crate::model::{Checkpoint, CheckpointStatus, Job, Millis};

const OVERDUE_FACTOR: u64 = 3;
/// Flink's answers are up to 3 s old, so a quick checkpoint can look a few seconds late.
const OVERDUE_FLOOR: Millis = Millis(10_000);
const RECENT_CHECKPOINTS: usize = 20;
/// Keeps the work the same however long the history is.
const SEARCHED_CHECKPOINTS: usize = 1_000;

/// A checkpoint in progress that is long overdue, or else the latest finished one.
pub fn current(job: &Job) -> Option<&Arc<Checkpoint>> {
    overdue(job).or_else(|| job.latest(|checkpoint| checkpoint.status.is_finished())).or(job.checkpoints.last())
}

/// The oldest checkpoint in progress that has run for far longer than completed ones take.
pub fn overdue(job: &Job) -> Option<&Arc<Checkpoint>> {
    let after = overdue_after(job);
    let mut running = latest(job).iter().filter(|checkpoint| checkpoint.status == CheckpointStatus::InProgress);
    running.find(|checkpoint| checkpoint.elapsed(job.as_of) > Some(after))
}

pub fn overdue_after(job: &Job) -> Millis {
    let recent = latest(job).iter().rev().filter(|checkpoint| checkpoint.is_completed_checkpoint());
    let usual_ms = median(recent.take(RECENT_CHECKPOINTS).filter_map(|checkpoint| Some(checkpoint.duration?.0)));
    Millis(usual_ms.unwrap_or(0).saturating_mul(OVERDUE_FACTOR)).max(OVERDUE_FLOOR)
}

fn latest(job: &Job) -> &[Arc<Checkpoint>] {
    &job.checkpoints[job.checkpoints.len().saturating_sub(SEARCHED_CHECKPOINTS)..]
}
