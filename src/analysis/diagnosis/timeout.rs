use super::evidence::Evidence;
use super::{Finding, Kind};
use crate::model::{Checkpoint, FailureKind, Millis};

/// Expired checkpoints in which every subtask was at work, and none was held up by a fault of its own.
pub fn find(evidence: &Evidence<'_>, causes: &[Finding]) -> Option<Finding> {
    let timeout = evidence.timeout?;
    let expired: Vec<&Checkpoint> =
        evidence.slow.iter().copied().filter(|c| c.failure_kind == Some(FailureKind::Expired)).collect();
    let at_work: Vec<&Checkpoint> = expired
        .iter()
        .copied()
        .filter(|c| c.digest.as_ref().is_some_and(|digest| digest.has_every_subtask && digest.missing == 0))
        .collect();
    let main_cause = causes.first();
    if at_work.len() * 2 < expired.len() || main_cause.is_some_and(|cause| cause.kind != Kind::SlowStorage) {
        return None;
    }
    // Checkpoints that overrun the interval too are slow whatever the timeout, and that comes first.
    let fits_the_interval = evidence.interval.is_none_or(|interval| timeout <= interval);
    let rival = main_cause.map_or(timeout, |cause| cause.cost);
    let cost = if fits_the_interval { rival.saturating_add(Millis(1)) } else { rival.saturating_sub(Millis(1)) };
    let summary =
        format!("{} of {} checkpoints were cut off at {}", expired.len(), evidence.recent.len(), timeout.as_setting());
    let finding = Finding::new(Kind::TimeoutTooShort, summary)
        .because("The barriers had reached every subtask, and their snapshots were under way.")
        .advise("Raise execution.checkpointing.timeout, so that the work is not thrown away.");
    Some(finding.costing(cost, Some(at_work.last()?.key)))
}
