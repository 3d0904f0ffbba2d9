//! Names the cause of slow or failing checkpoints. `docs/findings.md` explains each kind and its thresholds.
//!
//! Each rule reads the same [`Evidence`], and gives nothing when that does not decide the matter.

mod bottleneck;
mod clock_skew;
mod evidence;
mod finding;
mod load;
mod options;
mod queueing;
mod restarts;
mod slow_snapshot;
mod slow_taskmanager;
mod stalled;
mod state_growth;
mod storage_errors;
mod symptoms;
mod timeout;

use std::cmp::Reverse;

use self::evidence::Evidence;
pub use self::finding::{Diagnosis, Finding, Kind, Place, Severity, Verdict};
pub use self::load::Load;
use crate::model::{FailureKind, Job, Millis, TimeRange, counted};

/// With fewer completed checkpoints, finding nothing wrong means little.
const MIN_COMPLETED_FOR_HEALTHY: usize = 2;

pub fn diagnose(job: &Job) -> Diagnosis {
    if job.checkpointing.is_disabled() {
        let finding = Finding::new(Kind::CheckpointingDisabled, "this job takes no checkpoints")
            .because("Nothing is saved, so after a failure it starts again with no state.")
            .advise("Set execution.checkpointing.interval and resubmit it. Batch jobs need no checkpoints.");
        return Diagnosis { verdict: Verdict::Unhealthy, summary: finding.summary.clone(), findings: vec![finding] };
    }
    let evidence = Evidence::gather(job);
    let mut findings = causes(&evidence);
    findings.extend(symptoms::find(&evidence, &findings));

    let completed = evidence.completed_durations().len();
    let (verdict, summary) = match findings.first().filter(|finding| finding.severity >= Severity::Warning) {
        Some(first) => (Verdict::Unhealthy, first.summary.clone()),
        None if let Some(unread) = job.unread.first() => {
            (Verdict::Unknown, format!("Cannot tell: {}", unread.what_is_missing()))
        }
        None if completed < MIN_COMPLETED_FOR_HEALTHY => {
            (Verdict::Unknown, format!("Cannot tell yet: {} so far", counted(completed, "completed checkpoint")))
        }
        None if evidence.interval.is_none() => {
            (Verdict::Unknown, "Cannot tell: Flink has not reported the checkpoint interval".to_owned())
        }
        None => {
            let usual = evidence.usual_duration().unwrap_or_default();
            (
                Verdict::Healthy,
                format!("Healthy: the last {} took a median of {usual}", counted(completed, "checkpoint")),
            )
        }
    };
    Diagnosis { verdict, summary, findings }
}

/// Whether busy and backpressure metrics could change the diagnosis. They cost requests, so they are read only then.
pub fn needs_load(job: &Job) -> bool {
    let evidence = Evidence::gather(job);
    !evidence.slow.is_empty() || queueing::has_traces(&evidence)
}

/// When each checkpoint ran that failed, or that was slow by the rules' present measure. Oldest first.
pub fn troubles(job: &Job) -> Vec<TimeRange> {
    let slow_from = Evidence::gather(job).slow_from().unwrap_or(Millis(u64::MAX));
    let troubled =
        job.checkpoints.iter().filter(|c| evidence::counts_as_failure(c) || c.elapsed(job.as_of) >= Some(slow_from));
    troubled.map(|c| c.key.triggered_at..=if c.duration.is_some() { c.ended_at() } else { job.as_of }).collect()
}

/// The costliest first.
fn causes(evidence: &Evidence<'_>) -> Vec<Finding> {
    let mut charges = evidence.charges();
    let mut findings: Vec<Finding> = Vec::new();
    findings.extend(slow_taskmanager::claim(evidence, &mut charges));
    findings.extend(slow_snapshot::find(evidence, &charges));
    findings.extend(stalled::find(evidence));
    findings.extend(queueing::find(evidence, &charges));
    if findings.iter().any(|finding| finding.kind.is_cause() && evidence.is_worth_naming(finding.cost)) {
        findings.retain(|finding| finding.kind.is_cause());
    }
    findings.sort_by_key(|finding| Reverse(finding.cost));
    // The finished and the unfinished checkpoints often show the same cause.
    let mut merged: Vec<Finding> = Vec::new();
    for finding in findings {
        match merged.iter_mut().find(|known| known.is_same_cause(&finding)) {
            Some(known) => known.cost = known.cost.saturating_add(finding.cost),
            None => merged.push(finding),
        }
    }
    merged.extend(timeout::find(evidence, &merged));
    merged.extend(storage_errors::find(evidence));
    merged.extend(restarts::find_loop(evidence));
    merged.extend(state_growth::find(evidence));
    merged.extend(clock_skew::find(evidence));
    merged.sort_by_key(|finding| Reverse(finding.cost));
    let is_grave = evidence.is_failing || evidence.failed(FailureKind::Expired).count() * 2 > evidence.recent.len();
    for finding in merged.iter_mut().filter(|finding| is_grave && finding.cost > Millis::ZERO) {
        finding.severity = Severity::Critical;
    }
    merged
}
