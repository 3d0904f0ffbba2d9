use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::{Checkpoint, CheckpointKey, JobException, Run, Runs, Timestamp, Unread};

/// Flink's word for it, such as `RUNNING`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct JobState(pub String);

impl JobState {
    pub fn is_running(&self) -> bool {
        self.0 == "RUNNING"
    }

    pub fn is_starting(&self) -> bool {
        matches!(self.0.as_str(), "INITIALIZING" | "CREATED")
    }

    pub fn is_restarting(&self) -> bool {
        self.0 == "RESTARTING"
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.0.as_str(), "FINISHED" | "CANCELED" | "FAILED")
    }

    /// It reached the end of its input, or was stopped with a savepoint.
    pub fn has_finished(&self) -> bool {
        self.0 == "FINISHED"
    }

    pub fn is_failure(&self) -> bool {
        matches!(self.0.as_str(), "FAILING" | "FAILED")
    }
}

/// A job as a cluster lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobListing {
    pub id: String,
    pub name: String,
    pub state: JobState,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// When it entered its state.
    pub changed_at: Option<Timestamp>,
    /// Subtasks that have no slot yet.
    pub tasks_waiting: u64,
    pub tasks_running: u64,
    pub tasks_total: u64,
}

impl JobListing {
    /// The adaptive scheduler keeps such a job in `CREATED`, with no tasks.
    pub fn waits_for_slots(&self) -> bool {
        self.tasks_waiting > 0 || self.state.0 == "CREATED"
    }
}

/// All that is known of a job at one moment, apart from subtask rows, which load on demand.
/// It reads as its latest run, which is what nearly every question is about.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    pub runs: Runs,
    /// What could have said that the job is unwell, and is missing. With any, it is not called healthy.
    pub unread: Vec<Unread>,
    /// The first checkpoint since the JobManager's clock last stepped back. Times before it and after it do not compare.
    pub clock_stepped_back: Option<CheckpointKey>,
    /// What the user wrote when saving it.
    pub note: String,
    /// Up to this trigger time only failed and slow checkpoints were kept, to stay within the size cap.
    pub trimmed_until: Option<Timestamp>,
    /// Oldest first.
    pub checkpoints: Vec<Arc<Checkpoint>>,
}

impl Deref for Job {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.runs.latest
    }
}

impl DerefMut for Job {
    fn deref_mut(&mut self) -> &mut Run {
        &mut self.runs.latest
    }
}

impl From<Run> for Job {
    fn from(only: Run) -> Self {
        Self { runs: Runs::from_iter([only]), ..Self::default() }
    }
}

impl Job {
    pub fn position(&self, key: CheckpointKey) -> Option<usize> {
        let by_time = self.checkpoints.binary_search_by_key(&key, |checkpoint| checkpoint.key).ok();
        by_time.or_else(|| self.clock_stepped_back.and_then(|_| self.checkpoints.iter().rposition(|c| c.key == key)))
    }

    /// How many checkpoints came before `time`. A time that the clock showed twice is taken for the later.
    pub fn checkpoints_before(&self, time: Timestamp) -> usize {
        let (earlier, later) = self.checkpoints.split_at(self.clock_step_position());
        let count = |some: &[Arc<Checkpoint>]| some.partition_point(|checkpoint| checkpoint.key.triggered_at < time);
        match later.first() {
            Some(first) if (first.key.triggered_at..=self.as_of).contains(&time) => earlier.len() + count(later),
            _ if earlier.is_empty() => count(later),
            _ => count(earlier),
        }
    }

    fn clock_step_position(&self) -> usize {
        self.clock_stepped_back.and_then(|key| self.position(key)).unwrap_or(0)
    }

    /// Finds the latest step, and brings back what it has left in the future.
    pub fn allow_for_clock_steps(&mut self) {
        let step = self.checkpoints.windows(2).rfind(|pair| pair[1].key < pair[0].key).map(|pair| pair[1].key);
        self.clock_stepped_back = step;
        let Some(step) = step else { return };
        let Run { started_at, unchanged_since, as_of, .. } = &mut self.runs.latest;
        for time in [started_at, unchanged_since, &mut self.trimmed_until] {
            *time =
                time.map(|time| if time > *as_of { Timestamp(step.triggered_at.0.saturating_sub(1)) } else { time });
        }
    }

    pub fn checkpoint(&self, key: CheckpointKey) -> Option<&Arc<Checkpoint>> {
        self.checkpoints.get(self.position(key)?)
    }

    /// Those that statistics may count, because they were not picked for being bad.
    pub fn untrimmed(&self) -> &[Arc<Checkpoint>] {
        &self.checkpoints[self.checkpoints.partition_point(|c| Some(c.key.triggered_at) <= self.trimmed_until)..]
    }

    /// Those that were taken under the present settings, and by the present clock.
    pub fn current_checkpoints(&self) -> &[Arc<Checkpoint>] {
        let (all, since) = (&self.checkpoints[self.clock_step_position()..], self.runs.took_over_at(self));
        &all[all
            .partition_point(|c| Some(c.key.triggered_at) < since || Some(c.key.triggered_at) <= self.trimmed_until)..]
    }

    /// Of every run, newest first.
    pub fn all_exceptions(&self) -> Vec<&JobException> {
        let mut runs: Vec<&Run> = self.runs.iter().rev().collect();
        runs.dedup_by_key(|run| (&run.id, run.started_at));
        runs.into_iter().flat_map(|run| run.exceptions.iter()).collect()
    }

    /// Forgets what happened after its last checkpoint, for a stretch cut out of a longer recording.
    pub fn end_at_last_checkpoint(&mut self) {
        let Some(end) = self.checkpoints.last().map(|last| last.ended_at()) else { return };
        self.exceptions = self.exceptions.iter().filter(|exception| exception.at <= end).cloned().collect();
        self.latest_restore.take_if(|restore| restore.restored_at > end);
        self.tasks.clear();
        self.as_of = end;
    }

    pub fn latest(&self, wanted: impl Fn(&Checkpoint) -> bool) -> Option<&Arc<Checkpoint>> {
        self.checkpoints.iter().rev().find(|checkpoint| wanted(checkpoint))
    }

    /// Before Flink 1.15 there is one size, and it is the delta when checkpoints are incremental.
    pub fn reports_one_size(&self) -> bool {
        self.checkpoints.last().is_some_and(|checkpoint| checkpoint.sizes.checkpointed.is_none())
    }
}
