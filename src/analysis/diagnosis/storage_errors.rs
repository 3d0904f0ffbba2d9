use super::evidence::Evidence;
use super::{Finding, Kind};
use crate::model::{Checkpoint, FailureKind, Millis};

/// Errors count while one of this many latest checkpoints has one.
const STILL_HAPPENING_WITHIN: usize = 5;

pub fn find(evidence: &Evidence<'_>) -> Option<Finding> {
    let has_error = |checkpoint: &&&Checkpoint| {
        matches!(checkpoint.failure_kind, Some(FailureKind::Storage | FailureKind::Declined))
    };
    let latest = evidence.recent.iter().rev().take(STILL_HAPPENING_WITHIN).find(has_error)?;
    let count = evidence.recent.iter().filter(has_error).count();
    let share = format!("{count} of {} checkpoints", evidence.recent.len());
    let finding = match evidence.failed(FailureKind::Storage).next() {
        Some(_) => Finding::new(Kind::StorageErrors, format!("{share} could not be written"))
            .advise("The JobManager's log has the exception and the subtask. Check the storage's permissions, space and throttling."),
        None => Finding::new(Kind::Unexplained, format!("a task declined {share}"))
            .advise("Its snapshot call threw. The JobManager's log has the exception and the subtask."),
    };
    // Occasional errors cost their intervals; when they are the rule, nothing else matters.
    let lost = evidence.interval.unwrap_or_default().0.saturating_mul(count as u64);
    let cost = if count * 2 >= evidence.recent.len() { Finding::OUTRANKS_ALL } else { Millis(lost) };
    Some(
        finding
            .because(format!("Flink says: {}", latest.failure_message.as_deref().unwrap_or_default()))
            .costing(cost, Some(latest.key)),
    )
}
