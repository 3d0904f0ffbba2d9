use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{
    Checkpoint, CheckpointKey, Checkpointing, Gauges, JobException, LoggedError, Machines, Operator, OperatorId,
    OperatorLoad, Placement, Profile, Timestamp, Unread, natural_order,
};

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

/// How many of an operator's subtasks are in each stage other than running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tasks {
    pub without_slot: u32,
    pub deploying: u32,
    /// Restoring their state and opening their operators.
    pub initializing: u32,
    pub finished: u32,
    /// When the first of them was deployed.
    pub started_at: Option<Timestamp>,
}

/// Flink's counters, since the JobManager took on the job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub triggered: u64,
    pub in_progress: u64,
    pub completed: u64,
    /// Includes triggers that failed before a checkpoint existed, which have no history entry.
    pub failed: u64,
    pub restored: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Restore {
    pub checkpoint_id: i64,
    pub restored_at: Timestamp,
    pub from_savepoint: bool,
    pub external_path: Option<String>,
}

/// How a quantity is distributed, in that quantity's unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub min: u64,
    pub average: f64,
    pub p50: Option<u64>,
    pub p95: Option<u64>,
    pub p99: Option<u64>,
    pub max: u64,
}

/// Flink's own statistics over all completed checkpoints and savepoints, also those it has forgotten.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LifetimeStats {
    pub duration_ms: Option<Spread>,
    pub state_bytes: Option<Spread>,
    pub checkpointed_bytes: Option<Spread>,
    pub processed_bytes: Option<Spread>,
    pub persisted_bytes: Option<Spread>,
}

/// All that is known of a job at one moment, apart from subtask rows, which load on demand.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    pub id: String,
    pub name: String,
    pub state: JobState,
    /// When it entered its state.
    pub state_since: Option<Timestamp>,
    /// Flink says so since 1.20.
    pub is_batch: Option<bool>,
    pub tasks: BTreeMap<OperatorId, Tasks>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// Since when it has run with these settings and this parallelism.
    pub unchanged_since: Option<Timestamp>,
    /// The JobManager's clock when it last answered.
    pub as_of: Timestamp,
    pub flink_version: Option<String>,
    /// Of the JobManager's time zone, without any summer time. Logs are written in it.
    pub utc_offset_ms: Option<i64>,
    /// Upstream first.
    pub operators: Vec<Arc<Operator>>,
    pub checkpointing: Checkpointing,
    /// The cluster's defaults, which the job may override unseen. `None` if the source lacks them.
    pub cluster_options: Option<Arc<BTreeMap<String, String>>>,
    /// The little that Flink reports of the job's own configuration.
    pub job_options: Option<Arc<BTreeMap<String, String>>>,
    pub counts: Option<Counts>,
    pub lifetime: LifetimeStats,
    pub latest_restore: Option<Restore>,
    /// All that were seen in this run, newest first.
    pub exceptions: Arc<[JobException]>,
    /// Without it, an empty list of exceptions says nothing.
    pub has_read_exceptions: bool,
    /// One for each time that the JobManager's log was read, oldest first.
    pub logged_errors: Arc<[LoggedError]>,
    /// What could have said that the job is unwell, and is missing. With any, it is not called healthy.
    pub unread: Vec<Unread>,
    /// The first checkpoint since the JobManager's clock last stepped back. Times before it and after it do not compare.
    pub clock_stepped_back: Option<CheckpointKey>,
    /// The latest sample for each operator that has one.
    pub load: BTreeMap<OperatorId, Arc<OperatorLoad>>,
    /// When busy and backpressure metrics were last read. `None` if `load` has only totals.
    pub load_sampled_at: Option<Timestamp>,
    pub machines: Machines,
    /// The latest of each operator that was a suspect or a source during trouble.
    pub gauges: BTreeMap<OperatorId, Arc<Gauges>>,
    /// The stacks that were taken of suspects, oldest first.
    pub profiles: Vec<Arc<Profile>>,
    pub placement: Arc<Placement>,
    /// What the user wrote when saving it.
    pub note: String,
    /// Up to this trigger time only failed and slow checkpoints were kept, to stay within the size cap.
    pub trimmed_until: Option<Timestamp>,
    /// Oldest first.
    pub checkpoints: Vec<Arc<Checkpoint>>,
    /// The job as it was before each time that it started anew or its settings changed, oldest first and without checkpoints.
    pub earlier_runs: Vec<Job>,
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
        for time in [&mut self.started_at, &mut self.unchanged_since, &mut self.trimmed_until] {
            *time = time
                .map(|time| if time > self.as_of { Timestamp(step.triggered_at.0.saturating_sub(1)) } else { time });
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
        let (all, since) = (&self.checkpoints[self.clock_step_position()..], self.unchanged_since);
        let since = since.filter(|_| !self.earlier_runs.is_empty());
        &all[all
            .partition_point(|c| Some(c.key.triggered_at) < since || Some(c.key.triggered_at) <= self.trimmed_until)..]
    }

    /// Of every run, newest first.
    pub fn all_exceptions(&self) -> Vec<&JobException> {
        let mut runs: Vec<&Job> = self.earlier_runs.iter().chain([self]).rev().collect();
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

    pub fn operator(&self, id: &str) -> Option<&Arc<Operator>> {
        self.operators.iter().find(|operator| &*operator.id == id)
    }

    /// `None` also when several have that name.
    pub fn operator_named(&self, name: &str) -> Option<&Arc<Operator>> {
        let mut named = self.operators.iter().filter(|operator| operator.name.full() == name);
        named.next().filter(|_| named.next().is_none())
    }

    /// The cluster's, and any other that a subtask was seen on, in order.
    pub fn taskmanager_ids(&self) -> Vec<Arc<str>> {
        let listed = self.machines.taskmanagers.iter().flat_map(|all| all.iter().map(|taskmanager| &taskmanager.id));
        let mut ids: Vec<Arc<str>> =
            listed.chain(self.placement.taskmanagers()).collect::<HashSet<_>>().into_iter().cloned().collect();
        ids.sort_by(|a, b| natural_order(a).cmp(&natural_order(b)));
        ids
    }

    /// Where the subtask ran when it was last seen.
    pub fn current_taskmanager(&self, operator: &str, subtask: u32) -> Option<&Arc<str>> {
        self.placement.attempts(operator, subtask).next_back()?.taskmanager.as_ref()
    }

    /// A short name that is distinct within the job.
    pub fn operator_label<'a>(&'a self, id: &'a str) -> &'a str {
        self.operator(id).map_or(id, |operator| operator.name.label())
    }

    /// The operators that `id` sends to.
    pub fn outputs<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Arc<Operator>> {
        self.operators.iter().filter(move |operator| operator.inputs.iter().any(|input| &*input.from == id))
    }

    /// The operators that hear from sources alone. Flink counts no records into a source, so throughput is read here.
    pub fn first_readers(&self) -> impl Iterator<Item = &Arc<Operator>> {
        let is_source = |id: &str| self.operator(id).is_some_and(|operator| operator.inputs.is_empty());
        self.operators
            .iter()
            .filter(move |o| !o.inputs.is_empty() && o.inputs.iter().all(|input| is_source(&input.from)))
    }

    /// An unknown version is taken for the latest.
    pub fn is_before_flink_1(&self, minor: u32) -> bool {
        let own = |version: &str| version.strip_prefix("1.")?.split(['.', '-']).next()?.parse::<u32>().ok();
        self.flink_version.as_deref().and_then(own).is_some_and(|own| own < minor)
    }

    /// Before Flink 1.15 there is one size, and it is the delta when checkpoints are incremental.
    pub fn reports_one_size(&self) -> bool {
        self.checkpoints.last().is_some_and(|checkpoint| checkpoint.sizes.checkpointed.is_none())
    }
}
