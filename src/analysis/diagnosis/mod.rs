//! Names the cause of slow or failing checkpoints. `docs/findings.md` explains each kind and its thresholds.
//!
//! It takes four steps. [`evidence`] gathers dated measurements, and [`harm`] says which checkpoints hurt the job.
//! Each of the [`rules`] proposes causes without seeing the others, and the [`arbiter`] ranks them.
//! [`why`] holds them against the stacks, and [`remedies`] then fits the advice to the job's settings.

mod arbiter;
#[cfg(test)]
pub(crate) mod builder;
mod candidate;
mod evidence;
mod fault;
mod finding;
mod forecast;
mod harm;
mod known_errors;
mod remedies;
mod rules;
mod stretch;
mod verdict;
mod why;

use self::evidence::Evidence;
pub use self::evidence::{Load, WantedLog};
pub use self::finding::{Diagnosis, Finding, Forecast, Kind, Place, Severity, Verdict};
use self::harm::{Strain, Yardstick};
pub use self::stretch::{diagnose_at, diagnose_stretch};
pub use self::why::{Moment, WantedStacks};
use crate::model::{Checkpoint, FailureKind, Job, OperatorId, TimeRange, Timestamp};

/// How the job is now, or how it was when it ended.
pub fn diagnose(job: &Job) -> Diagnosis {
    let evidence = Evidence::gather(job);
    let mut ranked = arbiter::rank(&evidence, rules::propose(&evidence));
    why::explain(&evidence, &mut ranked);
    if let Some(first) = ranked.first_mut().filter(|first| first.severity > Severity::Info) {
        first.stakes = evidence.stakes();
    }
    let findings = ranked.into_iter().map(|candidate| remedies::advise(&evidence, candidate)).collect();
    verdict::conclude(&evidence, findings)
}

/// Whether busy and backpressure metrics could change the diagnosis. They cost requests, so they are read only then.
pub fn needs_load(job: &Job) -> bool {
    let evidence = Evidence::gather(job);
    let is_long = |checkpoint: &Checkpoint| evidence.elapsed(checkpoint) > super::focus::overdue_after(job);
    !evidence.slow.is_empty() || evidence.has_traces_of_queues() || evidence.in_progress().any(is_long)
}

/// Whether garbage collection shows in the diagnosis, or nearly.
pub fn has_collecting_jvm(job: &Job) -> bool {
    job.machines.latest.values().any(|sample| sample.gc_share >= Some(evidence::NOTABLE_COLLECTING))
}

/// Whether no checkpoint vouches for the time that metrics cover, in which the job may have stopped dead.
pub fn is_between_checkpoints(job: &Job) -> bool {
    job.checkpoints.last().is_some_and(|last| job.as_of.since(last.ended_at()) > evidence::METRIC_PERIOD)
}

/// An operator that grows, and whose watermark would say whether it is only filling or will never fire.
pub fn wanted_watermarks(job: &Job, diagnosis: &Diagnosis) -> Option<OperatorId> {
    let growing =
        diagnosis.findings.iter().find(|finding| finding.kind == Kind::StateGrowth)?.place.operator.clone()?;
    job.operator(&growing).is_some_and(|operator| evidence::plan::keeps_for_ever(operator).is_none()).then_some(growing)
}

/// Whose stacks would say more about the first finding, and when to take them.
pub fn wanted_stacks(job: &Job) -> Option<WantedStacks> {
    let evidence = Evidence::gather(job);
    why::explain(&evidence, &mut arbiter::rank(&evidence, rules::propose(&evidence)))
}

/// The failure to look up in the JobManager's log, unless that has been done in this incident.
pub fn wanted_log(job: &Job) -> Option<WantedLog> {
    Evidence::gather(job).wanted_log()
}

/// The usual time between restarts, while they keep happening.
pub fn restart_gap(job: &Job) -> Option<crate::model::Millis> {
    Some(Evidence::gather(job).recurrence(false)?.usual_gap)
}

/// Tells the checkpoints that failed, or that were slow by the job's present measure.
#[derive(Clone, Copy, Default)]
pub struct TroubleTest {
    yardstick: Option<Yardstick>,
    now: Timestamp,
}

impl TroubleTest {
    pub fn of(job: &Job) -> Self {
        let evidence = Evidence::gather(job);
        Self { yardstick: evidence.yardstick, now: evidence.now }
    }

    pub fn is_troubled(self, checkpoint: &Checkpoint) -> bool {
        let strain = || Some(self.yardstick?.strain(checkpoint, checkpoint.elapsed(self.now)?));
        checkpoint.failure_kind.is_some_and(|kind| kind != FailureKind::Interrupted)
            || (!checkpoint.kind.is_savepoint() && strain() >= Some(Strain::Slow))
    }
}

/// When each troubled checkpoint ran, oldest first.
pub fn troubles(job: &Job) -> Vec<TimeRange> {
    let test = TroubleTest::of(job);
    let troubled = job.checkpoints.iter().filter(|checkpoint| test.is_troubled(checkpoint));
    troubled.map(|c| c.key.triggered_at..=if c.duration.is_some() { c.ended_at() } else { job.as_of }).collect()
}
