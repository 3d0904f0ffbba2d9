use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{
    Checkpointing, Gauges, JobException, JobState, LoggedError, Machines, Operator, OperatorId, OperatorLoad,
    Placement, Profile, Timestamp, natural_order,
};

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

/// A job between two changes. The next run begins when it starts anew, or its settings or parallelism change.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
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
}

impl Run {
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
}

/// A job's runs, oldest first. There is always one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Runs {
    earlier: Vec<Run>,
    pub latest: Run,
}

impl Runs {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Run> + Clone {
        self.earlier.iter().chain([&self.latest])
    }

    pub fn first(&self) -> &Run {
        self.earlier.first().unwrap_or(&self.latest)
    }

    /// The one before the latest.
    pub fn previous(&self) -> Option<&Run> {
        self.earlier.last()
    }

    /// The one whose settings held at that time, or else the first.
    pub fn at(&self, time: Timestamp) -> &Run {
        self.iter().rfind(|run| run.unchanged_since <= Some(time)).unwrap_or(self.first())
    }

    /// The last of those that share the submission or the failover before that time, or else the first.
    pub fn started_by(&self, time: Timestamp) -> &Run {
        self.iter().rfind(|run| run.started_at <= Some(time)).unwrap_or(self.first())
    }

    /// When one of these took over from another. `None` for the first, to which all that is older belongs.
    pub fn took_over_at(&self, run: &Run) -> Option<Timestamp> {
        run.unchanged_since.filter(|_| !std::ptr::eq(run, self.first()))
    }
}

impl FromIterator<Run> for Runs {
    fn from_iter<I: IntoIterator<Item = Run>>(oldest_first: I) -> Self {
        let mut earlier: Vec<Run> = oldest_first.into_iter().collect();
        Self { latest: earlier.pop().unwrap_or_default(), earlier }
    }
}
