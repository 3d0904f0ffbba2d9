//! Reads a checkpoint's subtask reports in the light of its run's settings and placement.

use std::collections::HashMap;
use std::sync::Arc;

use crate::flink::RunFacts;
use crate::flink::decode::{OperatorReport, RawSubtask};
use crate::model::{
    AlignmentMode, Breakdown, Checkpoint, CheckpointDetail, CheckpointKind, CheckpointStatus, Guarantee, Millis,
    Operator, OperatorRows, Report, Subtask, SubtaskStatus, Timestamp, Timings,
};

impl RunFacts {
    pub fn detail<'a>(
        &self,
        checkpoint: Arc<Checkpoint>,
        reports: impl Iterator<Item = &'a OperatorReport>,
    ) -> CheckpointDetail {
        let reports: HashMap<&str, &OperatorReport> = reports.map(|report| (&*report.operator, report)).collect();
        let rows =
            |operator: &Arc<Operator>| Some(self.operator_rows(&checkpoint, operator, reports.get(&*operator.id)?));
        let operators = self.details.operators.iter().filter_map(rows).collect();
        let is_set =
            self.checkpointing.config().map_or(checkpoint.kind == CheckpointKind::Unaligned, |config| config.unaligned);
        CheckpointDetail { may_be_unaligned: is_set && !checkpoint.kind.is_savepoint(), checkpoint, operators }
    }

    fn operator_rows(
        &self,
        checkpoint: &Checkpoint,
        operator: &Arc<Operator>,
        report: &OperatorReport,
    ) -> OperatorRows {
        let triggered_at = checkpoint.key.triggered_at;
        let mode = self.alignment_mode(checkpoint, operator, report);
        // Silence in an answer from before the end says nothing about how a subtask fared.
        let is_outdated =
            report.status == CheckpointStatus::InProgress && checkpoint.status != CheckpointStatus::InProgress;
        let subtask = |&(index, raw): &(u32, Option<RawSubtask>)| {
            let attempt = self.placement.attempt_at(&operator.id, index, triggered_at);
            let finished_at = attempt.filter(|attempt| attempt.finished).and_then(|attempt| attempt.ended_at);
            let status = match raw {
                None if is_outdated => return None,
                None => SubtaskStatus::Missing,
                Some(raw) if has_finished(raw.timings, triggered_at, finished_at) => SubtaskStatus::Finished,
                Some(raw) if self.stayed_aligned(operator, raw) => self.reported(operator, raw, AlignmentMode::Aligned),
                Some(raw) => self.reported(operator, raw, mode),
            };
            Some(Subtask { index, taskmanager: attempt.and_then(|attempt| attempt.taskmanager.clone()), status })
        };
        OperatorRows {
            operator: operator.clone(),
            parallelism: report.subtasks.len() as u32,
            subtasks: report.subtasks.iter().filter_map(subtask).collect(),
        }
    }

    fn alignment_mode(&self, checkpoint: &Checkpoint, operator: &Operator, report: &OperatorReport) -> AlignmentMode {
        if checkpoint.kind.is_savepoint() || operator.always_aligns() {
            return AlignmentMode::Aligned;
        }
        let flagged = || report.subtasks.iter().any(|(_, raw)| raw.is_some_and(|raw| raw.unaligned));
        match self.checkpointing.config().map(|config| (config.unaligned, config.aligned_timeout)) {
            Some((false, _)) => AlignmentMode::Aligned,
            Some((true, Some(Millis::ZERO))) => AlignmentMode::Unaligned,
            Some((true, Some(timeout))) => AlignmentMode::TimesOutAfter(timeout),
            Some((true, None)) => AlignmentMode::UnreportedTimeout,
            None if checkpoint.kind == CheckpointKind::Unaligned || flagged() => AlignmentMode::UnreportedTimeout,
            None => AlignmentMode::Aligned,
        }
    }

    fn stayed_aligned(&self, operator: &Operator, raw: RawSubtask) -> bool {
        // Early releases let barriers overtake inside a sink too, and then the phases do not fit end to end.
        let fits = || Breakdown::of_aborted(raw.timings, AlignmentMode::Aligned).clock_ahead.is_none();
        !raw.unaligned && ((self.flag_gives_mode() && !raw.aborted) || (operator.follows_sink_writer && fits()))
    }

    fn reported(&self, operator: &Operator, raw: RawSubtask, mode: AlignmentMode) -> SubtaskStatus {
        let RawSubtask { timings, sizes, .. } = raw;
        if raw.aborted {
            return SubtaskStatus::Aborted(Report { timings, breakdown: Breakdown::of_aborted(timings, mode), sizes });
        }
        // Flink forgets how long a barrier waited once that of a newer checkpoint has arrived on another channel.
        let can_be_overtaken = self.checkpointing.config().is_some_and(|config| {
            config.guarantee == Guarantee::AtLeastOnce && config.max_concurrent > Some(1) && !operator.is_source()
        });
        let was_overtaken = can_be_overtaken && [timings.start_delay, timings.alignment] == [Some(Millis::ZERO); 2];
        let snapshot = timings.sync.unwrap_or_default().saturating_add(timings.asynchronous.unwrap_or_default());
        let start_delay =
            if was_overtaken { Some(timings.end_to_end.saturating_sub(snapshot)) } else { timings.start_delay };
        let breakdown = Breakdown::of_acknowledged(Timings { start_delay, ..timings }, mode);
        SubtaskStatus::Acknowledged(Report { timings, breakdown, sizes })
    }

    /// Up to 1.15 a subtask's `unaligned_checkpoint` is the mode that it used; later, only that it persisted data.
    /// The changelog setting appeared in the same release as that change, and archives carry no version.
    fn flag_gives_mode(&self) -> bool {
        self.checkpointing.config().is_some_and(|config| config.changelog.is_none())
    }
}

/// Flink acknowledges for a finished task, with zeros and no marker.
fn has_finished(timings: Timings, triggered_at: Timestamp, finished_at: Option<Timestamp>) -> bool {
    [timings.start_delay, timings.alignment, timings.sync, timings.asynchronous] == [Some(Millis::ZERO); 4]
        && finished_at.is_some_and(|end| end.since(triggered_at) <= timings.end_to_end)
}
