//! Harm whose cause the evidence does not show, with as much of its place as is known.

use super::prelude::*;
use crate::model::{Checkpoint, CheckpointStatus, FailureKind};

const MIN_UNCOUNTED_FAILURES: usize = 3;

pub fn standstill(evidence: &Evidence<'_>) -> Option<Candidate> {
    let standstill = evidence.standstill()?;
    let operator = &standstill.operator.id;
    let (what, reason) = if standstill.passed_barriers_on {
        (
            "does not finish its snapshot in time",
            "It passed its barriers on and has not reported since, so it is in its snapshot call or its upload.",
        )
    } else if standstill.is_total {
        (
            "does not report in time",
            "No subtask has reported, so the sources are blocked or the JobManager never told them.",
        )
    } else if standstill.busy.is_none() && evidence.job.outputs(operator).next().is_some() {
        (
            "or an operator after it stops the barriers",
            "No barrier gets past it. It is stuck, flushing, or held back by an operator after it; the metrics do not say which.",
        )
    } else {
        (
            "does not report in time",
            "Its barriers were sent, and it is not known to hold anything back. It may be in a flush, its snapshot call or its upload.",
        )
    };
    let candidate = Candidate::new(Fault::UnknownHold, format!("{} {what}", evidence.label(operator)));
    Some(candidate.at(Place::operator(operator)).or_else(reason).explaining_the_stalls(evidence))
}

pub fn queueing(evidence: &Evidence<'_>) -> Option<Candidate> {
    let queues = evidence.queues()?;
    let operator = &queues.operator.id;
    let summary =
        format!("barriers wait {} at {} or an operator after it", queues.all.usual_time(), evidence.label(operator));
    let candidate = Candidate::new(Fault::UnknownHold, summary)
        .or_else("The busy and backpressure metrics do not show which operator they wait for.");
    Some(candidate.at(Place::operator(operator)).explaining(&queues.all))
}

/// Flink counts these towards nothing, so they can go on for ever.
pub fn failures(evidence: &Evidence<'_>) -> Option<Candidate> {
    let is_superseded = |failed: &Checkpoint| {
        evidence
            .recent
            .iter()
            .any(|c| c.is_completed_checkpoint() && c.key > failed.key && c.key.triggered_at < failed.ended_at())
    };
    let failed = evidence.lasting(|c| {
        let has_own_rule = c.uses_up_tolerance() || c.failure_kind == Some(FailureKind::NotTriggered);
        c.status == CheckpointStatus::Failed && !has_own_rule && !evidence.is_beside_a_restart(c) && !is_superseded(c)
    });
    let latest = failed.last().filter(|_| failed.len() >= MIN_UNCOUNTED_FAILURES)?;
    let summary = format!("{} of {} checkpoints failed, with no restart", failed.len(), evidence.recent.len());
    let candidate = Candidate::new(Fault::UnknownFailures, summary)
        .because(format!("Flink says: {}", latest.failure_message.as_deref().unwrap_or_default()));
    let candidate = match evidence.logged_error() {
        Some(logged) => candidate.quoting_the_log("The JobManager's log says", logged),
        None => candidate,
    };
    let lost_ms = evidence.interval.unwrap_or_default().0;
    Some(candidate.explaining_whole(failed.iter().map(|&checkpoint| (checkpoint, lost_ms))))
}

pub fn slowness(evidence: &Evidence<'_>) -> Option<Candidate> {
    let latest = *evidence.slow.last()?;
    let reason = match evidence.slow.iter().any(|checkpoint| checkpoint.digest.is_some()) {
        true => "No one operator, phase or TaskManager accounts for the time.",
        false => "Flink no longer had their subtasks' statistics.",
    };
    let summary = format!("{} of {} checkpoints were slow", evidence.slow.len(), evidence.recent.len());
    Some(Candidate::new(Fault::UnknownSlowness, summary).because(reason).shown_by(Some(latest)))
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn silence_in_mid_graph_without_metrics_names_no_cause() {
        let job = JobBuilder::new().calm(10).failures(2, FailureKind::Expired, |row| {
            if row.operator != SOURCE {
                row.silence()
            }
        });
        assert_eq!((job.first().kind, job.first().place.operator.as_deref()), (Kind::Unexplained, Some(JOIN)));
    }

    #[test]
    fn checkpoints_that_keep_being_dropped_are_not_healthy() {
        let job = (0..4).fold(JobBuilder::new(), |job, _| job.calm(1).failures(1, FailureKind::Interrupted, |_| ()));
        assert_eq!(job.warnings(), ["unexplained"]);
    }
}
