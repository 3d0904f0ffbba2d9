use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::analysis::trace::Trace;
use crate::model::{Bytes, CheckpointKey, Millis, OperatorId, SubtaskRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Healthy,
    Unhealthy,
    Unknown,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Healthy => "healthy",
            Self::Unhealthy => "unhealthy",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Info,
    Warning,
    Critical,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Critical => "critical",
        }
    }
}

/// Root causes come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Backpressure,
    DataSkew,
    StateSkew,
    SlowSync,
    SlowFlush,
    SlowStorage,
    SlowSerialization,
    SlowTaskManager,
    StuckSubtask,
    BlockedTask,
    Compaction,
    SlowCoordinator,
    CoordinatorErrors,
    SlowFinalization,
    LostAcknowledgement,
    SnapshotErrors,
    FinishedTasks,
    NoSlots,
    Restoring,
    NotRunning,
    NotTriggered,
    TimeoutTooShort,
    StorageErrors,
    RestartLoop,
    StateGrowth,
    ClockSkew,
    CheckpointingDisabled,
    /// Something is wrong, and the evidence does not say what.
    Unexplained,
    JobFailed,
    CheckpointRestarts,
    NoRecentSuccess,
    StuckCheckpoint,
    FailuresNearLimit,
    NearTimeout,
    NearInterval,
    Spikes,
    Worsening,
    Restarted,
    DeletedOnCancel,
}

impl Kind {
    /// As `check` prints it, and as a sentence starts with it.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Backpressure => ("backpressure", "Backpressure"),
            Self::DataSkew => ("data-skew", "Data skew"),
            Self::StateSkew => ("state-skew", "State skew"),
            Self::SlowSync => ("slow-sync", "Slow snapshot call"),
            Self::SlowFlush => ("slow-flush", "Slow flush"),
            Self::SlowStorage => ("slow-storage", "Slow storage"),
            Self::SlowSerialization => ("slow-serialization", "Slow serialization"),
            Self::SlowTaskManager => ("slow-taskmanager", "Slow TaskManager"),
            Self::StuckSubtask => ("stuck-subtask", "Stuck subtask"),
            Self::BlockedTask => ("blocked-task", "Blocked task"),
            Self::Compaction => ("compaction", "Compaction"),
            Self::SlowCoordinator => ("slow-coordinator", "Slow JobManager"),
            Self::CoordinatorErrors => ("coordinator-errors", "Coordinator errors"),
            Self::SlowFinalization => ("slow-finalization", "Slow finalization"),
            Self::LostAcknowledgement => ("lost-acknowledgement", "Lost acknowledgement"),
            Self::SnapshotErrors => ("snapshot-errors", "Snapshot errors"),
            Self::FinishedTasks => ("finished-tasks", "Finished tasks"),
            Self::NoSlots => ("no-slots", "No slots"),
            Self::Restoring => ("restoring", "Still restoring"),
            Self::NotRunning => ("not-running", "Not running"),
            Self::NotTriggered => ("not-triggered", "Not triggered"),
            Self::TimeoutTooShort => ("timeout-too-short", "Timeout too short"),
            Self::StorageErrors => ("storage-errors", "Storage errors"),
            Self::RestartLoop => ("restart-loop", "Restart loop"),
            Self::StateGrowth => ("state-growth", "State growth"),
            Self::ClockSkew => ("clock-skew", "Clock skew"),
            Self::CheckpointingDisabled => ("checkpointing-disabled", "Checkpointing is disabled"),
            Self::Unexplained => ("unexplained", "Cause unknown"),
            Self::JobFailed => ("job-failed", "Job failed"),
            Self::CheckpointRestarts => ("checkpoint-restarts", "Restarts"),
            Self::NoRecentSuccess => ("no-recent-success", "No recent success"),
            Self::StuckCheckpoint => ("stuck-checkpoint", "Overdue"),
            Self::FailuresNearLimit => ("failures-near-limit", "Close to a restart"),
            Self::NearTimeout => ("near-timeout", "At the timeout"),
            Self::NearInterval => ("near-interval", "Back to back"),
            Self::Spikes => ("spikes", "Spikes"),
            Self::Worsening => ("worsening", "Worsening"),
            Self::Restarted => ("restarted", "Restarted"),
            Self::DeletedOnCancel => ("deleted-on-cancel", "Checkpoints not retained"),
        }
    }

    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// As opposed to a symptom, a risk, or not knowing.
    pub fn is_cause(self) -> bool {
        self < Self::Unexplained
    }

    pub fn title(self) -> &'static str {
        self.names().1
    }
}

/// As much of it as the evidence shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub operator: Option<OperatorId>,
    pub subtask: Option<u32>,
    pub taskmanager: Option<Arc<str>>,
}

impl Place {
    pub fn operator(id: &OperatorId) -> Self {
        Self { operator: Some(id.clone()), ..Self::default() }
    }

    pub fn taskmanager(id: &Arc<str>) -> Self {
        Self { taskmanager: Some(id.clone()), ..Self::default() }
    }

    /// Whether the place is, or includes, this subtask.
    pub fn covers(&self, operator: &str, index: u32, taskmanager: Option<&str>) -> bool {
        match (&self.operator, &self.taskmanager) {
            (Some(id), _) => **id == *operator && self.subtask.is_none_or(|subtask| subtask == index),
            (None, Some(id)) => taskmanager == Some(id),
            (None, None) => false,
        }
    }
}

impl From<&SubtaskRef> for Place {
    fn from(subtask: &SubtaskRef) -> Self {
        Self {
            operator: Some(subtask.operator.clone()),
            subtask: Some(subtask.index),
            taskmanager: subtask.taskmanager.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    pub place: Place,
    pub summary: String,
    pub evidence: String,
    pub advice: String,
    /// A checkpoint that shows it.
    pub shown_by: Option<CheckpointKey>,
    /// What the code was doing, or what it threw.
    pub trace: Option<Trace>,
    /// A look at the stacks would say more than the metrics do, and none has been taken.
    pub lacks_stacks: bool,
    /// What the relief is expected to bring.
    pub forecast: Option<Forecast>,
}

/// What a setting would make of the checkpoints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Forecast {
    /// As in `execution.checkpointing.unaligned.enabled: true`.
    pub setting: String,
    pub duration: RangeInclusive<Millis>,
    /// The in-flight data that each checkpoint would store.
    pub persisted: RangeInclusive<Bytes>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnosis {
    pub verdict: Verdict,
    /// One line: the first finding, or why there is none.
    pub summary: String,
    /// Root causes, the costliest first, then symptoms and risks, and then notes.
    pub findings: Vec<Finding>,
}
