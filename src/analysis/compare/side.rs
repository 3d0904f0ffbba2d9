use std::sync::Arc;

use super::verdict::MIN_CHECKPOINTS;
use super::{Outcomes, Traffic};
use crate::analysis::diagnosis::{Diagnosis, Finding, Kind, Severity, diagnose};
use crate::analysis::events::gaps;
use crate::analysis::focus::overdue_after;
use crate::analysis::stats::median;
use crate::model::{Checkpoint, CheckpointStatus, FailureKind, Job, Millis, TimeRange, Timestamp, Unread};

/// After a start or a restore, this many checkpoints find cold code and empty buffers.
const WARM_UP_CHECKPOINTS: i64 = 2;
/// Metrics that were read this close to the end of a stretch are its own.
const OWN_METRICS_WITHIN: Millis = Millis(60_000);

/// One side of a comparison: a stretch of one run of a job.
#[derive(Clone, Debug)]
pub struct Side {
    /// With that run's settings, and only the checkpoints that are compared.
    pub job: Job,
    pub diagnosis: Diagnosis,
    /// Why each number of checkpoints was left out.
    pub left_out: [(usize, &'static str); 5],
    /// Stretches that were not recorded; what was left out is none.
    pub gap_count: usize,
    /// From its first trigger to its end.
    pub span: TimeRange,
    pub traffic: Traffic,
    /// The start of its range or of its run, which Flink's history of checkpoints may not reach back to.
    began_at: Timestamp,
    /// A checkpoint was overdue, or the latest had failed.
    ends_failing: bool,
    hung_for: Option<Millis>,
}

impl Side {
    /// With no range, the job's latest run.
    pub fn new(whole: &Job, range: Option<&TimeRange>) -> Self {
        let mut checkpoints = whole.checkpoints.clone();
        checkpoints.retain(|checkpoint| range.is_none_or(|range| range.contains(&checkpoint.key.triggered_at)));
        let end = checkpoints.last().map(|checkpoint| checkpoint.key.triggered_at).or(range.map(|range| *range.end()));
        let run = end.map_or(&whole.runs.latest, |end| whole.runs.at(end));
        let (mut job, is_latest) = (Job { checkpoints, ..run.clone().into() }, std::ptr::eq(run, &whole.runs.latest));
        if is_latest {
            job = Job { runs: job.runs, checkpoints: job.checkpoints, ..whole.clone() };
        }
        let other_runs =
            leave_out(&mut job, |checkpoint| Some(checkpoint.key.triggered_at) < whole.runs.took_over_at(run));
        let trimmed = leave_out(&mut job, |checkpoint| Some(checkpoint.key.triggered_at) <= whole.trimmed_until);

        // The metrics, the exceptions and the clock describe the end of the recording, not a stretch before it.
        if job.checkpoints.last().map(|last| last.key) != whole.checkpoints.last().map(|newest| newest.key) {
            job.end_at_last_checkpoint();
            // An earlier run has the metrics from its own end.
            let is_own = |at: Timestamp| at.0.abs_diff(job.as_of.0) <= OWN_METRICS_WITHIN.0;
            if is_latest || !job.load_sampled_at.is_some_and(is_own) {
                (job.load, job.machines.latest) = Default::default();
            }
            job.unread = Unread::of(&job, &whole.unread, None);
        }
        let (diagnosis, gap_count) = (diagnose(&job), gaps(&job).len());
        let ended_at = job.ended_at.map_or(job.as_of, |end| end.min(job.as_of));
        let span = job.checkpoints.first().map_or(ended_at, |first| first.key.triggered_at)..=ended_at;
        let began_at = job.unchanged_since.max(range.map(|range| *range.start())).unwrap_or(*span.start());
        let traffic = Traffic::latest(&job, &span);

        let savepoints = leave_out(&mut job, |checkpoint| checkpoint.kind.is_savepoint());
        let hung_for = hang(&job);
        let interrupted = leave_out(&mut job, |checkpoint| checkpoint.failure_kind == Some(FailureKind::Interrupted));
        leave_out(&mut job, |checkpoint| !checkpoint.status.is_finished());
        let restored_id = job.latest_restore.as_ref().map_or(0, |restore| restore.checkpoint_id);
        let is_warm_up = |checkpoint: &Checkpoint| {
            let follows = |id: i64| (1..=WARM_UP_CHECKPOINTS).contains(&checkpoint.key.id.saturating_sub(id));
            checkpoint.status == CheckpointStatus::Completed && (follows(0) || follows(restored_id))
        };
        let can_spare = job.checkpoints.iter().filter(|checkpoint| !is_warm_up(checkpoint)).count() >= MIN_CHECKPOINTS;
        let warm_up = leave_out(&mut job, |checkpoint| can_spare && is_warm_up(checkpoint));

        let ends_failing = diagnosis.findings.iter().any(|finding| finding.kind == Kind::StuckCheckpoint)
            || job.checkpoints.last().is_some_and(|latest| latest.status == CheckpointStatus::Failed);
        let left_out = [
            (warm_up, "warm-up checkpoint"),
            (savepoints, "savepoint"),
            (interrupted, "interrupted checkpoint"),
            (other_runs, "earlier run's checkpoint"),
            (trimmed, "trimmed stretch's checkpoint"),
        ];
        Self { job, diagnosis, left_out, gap_count, span, traffic, began_at, ends_failing, hung_for }
    }

    /// `sampled` is from the metrics that were recorded during [`Self::span`].
    pub fn with_traffic(self, sampled: Traffic) -> Self {
        Self { traffic: sampled.or(self.traffic), ..self }
    }

    pub(super) fn records_per_second(&self) -> Option<u64> {
        self.traffic.records_per_second.map(|rate| rate.round() as u64)
    }

    pub(super) fn length(&self) -> Millis {
        self.span.end().since(*self.span.start())
    }

    pub(super) fn time_without_restart(&self) -> Millis {
        let restarted_at = self.job.exceptions.first().map_or(self.began_at, |latest| latest.at);
        self.span.end().since(restarted_at.max(self.began_at))
    }

    /// Nothing has happened in it yet.
    pub(super) fn is_empty(&self) -> bool {
        let is_troubled = self.outcomes().ends_failing
            || self.job.checkpointing.is_disabled()
            || !self.job.state.is_running()
            || self.job.exceptions.first().is_some_and(|latest| latest.at >= self.began_at);
        self.job.checkpoints.is_empty() && !is_troubled
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = &Finding> {
        self.diagnosis.findings.iter().filter(|finding| finding.severity > Severity::Info)
    }

    /// Its operator, or else its TaskManager.
    pub(super) fn place_of<'a>(&'a self, finding: &'a Finding) -> Option<&'a str> {
        let operator = finding.place.operator.as_ref().map(|id| self.job.operator_label(id));
        operator.or(finding.place.taskmanager.as_deref())
    }

    pub(super) fn completed(&self) -> impl Iterator<Item = &Checkpoint> {
        super::measures::completed(&self.job)
    }

    pub fn outcomes(&self) -> Outcomes {
        let durations_ms: Vec<u64> = self.completed().filter_map(|checkpoint| Some(checkpoint.duration?.0)).collect();
        Outcomes {
            failed: self.job.checkpoints.len() - durations_ms.len(),
            durations_ms,
            ends_failing: self.ends_failing || self.hung_for.is_some(),
            hung_for: self.hung_for,
        }
    }

    /// The usual time from one trigger to the next.
    pub fn period(&self) -> Option<Millis> {
        let gaps =
            self.job.checkpoints.windows(2).map(|pair| pair[1].key.triggered_at.since(pair[0].key.triggered_at).0);
        median(gaps).map(Millis).or(self.job.checkpointing.config().and_then(|config| config.interval))
    }

    /// The completed checkpoint of median duration among those with subtask rows; if none, the worst.
    pub fn typical(&self) -> Option<&Arc<Checkpoint>> {
        let mut completed: Vec<&Arc<Checkpoint>> =
            self.recorded().filter(|checkpoint| checkpoint.status == CheckpointStatus::Completed).collect();
        completed.sort_by_key(|checkpoint| checkpoint.duration);
        completed.get(completed.len() / 2).copied().or_else(|| self.worst())
    }

    /// The longest failure, or else the slowest.
    pub fn worst(&self) -> Option<&Arc<Checkpoint>> {
        self.recorded().max_by_key(|checkpoint| (checkpoint.status == CheckpointStatus::Failed, checkpoint.duration))
    }

    /// Those with subtask rows, oldest first.
    pub fn recorded(&self) -> impl DoubleEndedIterator<Item = &Arc<Checkpoint>> {
        self.job.checkpoints.iter().filter(|checkpoint| checkpoint.digest.is_some())
    }
}

/// For how long its last checkpoint had hung, if that kept as many from being taken as a verdict needs.
fn hang(job: &Job) -> Option<Millis> {
    let last = job
        .checkpoints
        .last()
        .filter(|c| c.status == CheckpointStatus::InProgress || c.failure_kind == Some(FailureKind::Interrupted))?;
    let least =
        Millis(job.checkpointing.config()?.interval?.0.saturating_mul(MIN_CHECKPOINTS as u64)).max(overdue_after(job));
    last.elapsed(job.as_of).filter(|&elapsed| elapsed > least)
}

/// Returns how many there were.
fn leave_out(job: &mut Job, unwanted: impl Fn(&Checkpoint) -> bool) -> usize {
    let before = job.checkpoints.len();
    job.checkpoints.retain(|checkpoint| !unwanted(checkpoint));
    before - job.checkpoints.len()
}
