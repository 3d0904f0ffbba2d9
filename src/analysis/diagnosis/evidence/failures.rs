//! Checkpoints that failed by an error, and what the JobManager's log has said about it.

use super::Evidence;
use crate::model::{Checkpoint, FailureKind, LoggedError, Millis, Timestamp};

/// Around a restart, triggers fail because tasks are gone. A lost TaskManager is noticed up to a minute later.
const BEFORE_A_RESTART_MS: i64 = 60_000;
const AFTER_A_RESTART_MS: i64 = 1_000;

/// A failure whose cause only the JobManager's log has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WantedLog {
    pub at: Timestamp,
    /// `None` when triggers fail before there is a checkpoint.
    pub checkpoint_id: Option<i64>,
}

impl<'a> Evidence<'a> {
    pub fn is_beside_a_restart(&self, checkpoint: &Checkpoint) -> bool {
        self.restarted_between(
            Timestamp(checkpoint.key.triggered_at.0.saturating_sub(AFTER_A_RESTART_MS)),
            Timestamp(checkpoint.ended_at().0.saturating_add(BEFORE_A_RESTART_MS)),
        )
    }

    /// The recent checkpoints that failed by an error, oldest first. Empty once that is over.
    pub fn errors(&self) -> Vec<&'a Checkpoint> {
        let errors = self.lasting(|checkpoint| {
            checkpoint.failure_kind.is_some_and(FailureKind::is_error)
                && (checkpoint.uses_up_tolerance() || !self.is_beside_a_restart(checkpoint))
        });
        // A task that finishes just then declines one checkpoint, and Flink thinks nothing of it.
        if errors.len() > 1 || errors.iter().any(|checkpoint| checkpoint.uses_up_tolerance()) {
            errors
        } else {
            Vec::new()
        }
    }

    /// For how long no checkpoint has even begun, if that is long and every task is running.
    pub fn untriggered_for(&self) -> Option<Millis> {
        let is_idle = self.are_tasks_running() && self.in_progress().next().is_none();
        self.long_silence(self.last_activity().filter(|_| is_idle)?)
    }

    /// Triggers that fail before there is a checkpoint leave no trace but Flink's count, which never goes back.
    fn do_triggers_fail(&self) -> bool {
        let due = self.untriggered_for().zip(self.interval).map(|(silence, interval)| silence.0 / interval.0.max(1));
        due.zip(self.job.counts).is_some_and(|(due, counts)| counts.failed > due / 2)
    }

    /// When a checkpoint last ended or the tasks last started.
    pub fn last_activity(&self) -> Option<Timestamp> {
        let running_since = self.job.state_since.filter(|&since| since <= self.now).or(self.job.started_at);
        self.history
            .last()
            .map(|last| last.ended_at())
            .max(running_since)
            .max(self.job.unchanged_since)
            .max(self.restarted_at())
    }

    /// The latest of a run of like errors, and when that run began.
    fn incident(&self) -> Option<(WantedLog, Timestamp)> {
        let Some(&latest) = self.errors().last() else {
            let is_by_design = self.job.tasks.values().any(|tasks| tasks.finished > 0);
            let since = self.last_activity().filter(|_| self.do_triggers_fail() && !is_by_design)?;
            return Some((WantedLog { at: self.now, checkpoint_id: None }, since));
        };
        let is_alike = |checkpoint: &Checkpoint| checkpoint.failure_kind == latest.failure_kind;
        let began_at = self.run_began_at(latest, is_alike, Checkpoint::is_completed_checkpoint);
        Some((WantedLog { at: latest.key.triggered_at, checkpoint_id: Some(latest.key.id) }, began_at))
    }

    /// Only if it was read in the present incident.
    pub fn logged_error(&self) -> Option<&'a LoggedError> {
        let (wanted, began_at) = self.incident()?;
        let is_of_it = |error: &&LoggedError| {
            error.checkpoint_id.is_some() == wanted.checkpoint_id.is_some() && (began_at..=self.now).contains(&error.at)
        };
        self.job.logged_errors.iter().rfind(is_of_it)
    }

    pub fn wanted_log(&self) -> Option<WantedLog> {
        self.incident().filter(|_| self.logged_error().is_none()).map(|(wanted, _)| wanted)
    }
}
