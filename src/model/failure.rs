use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Timestamp;

/// Why a checkpoint failed, as far as its message says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    Expired,
    /// A task could not write its part.
    Storage,
    /// The JobManager could not make its folder or write its metadata.
    JobManagerStorage,
    /// A task's snapshot call threw.
    Declined,
    /// The JobManager gave up before the tasks were told, as when an operator's coordinator throws.
    NotTriggered,
    /// A task was finishing, or an operator with union state has partly finished.
    TaskClosing,
    /// A restart, a cancellation, a newer checkpoint or the like.
    Interrupted,
}

impl FailureKind {
    /// Something threw, and only the JobManager's log says what.
    pub fn is_error(self) -> bool {
        !matches!(self, Self::Expired | Self::Interrupted)
    }
}

/// What the JobManager's log said about a failure, when it was read for that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoggedError {
    /// When the checkpoint was triggered or, if none was, when the log was read.
    pub at: Timestamp,
    pub checkpoint_id: Option<i64>,
    /// The entries about it, with their stack traces.
    pub lines: Arc<str>,
    pub root_cause: Option<String>,
    /// The id or the name of the operator that declined, and the subtask's index.
    pub task: Option<(String, u32)>,
    pub taskmanager: Option<Arc<str>>,
    /// Why the log could not be read.
    pub problem: Option<String>,
}

/// An exception that restarted or failed the job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobException {
    pub at: Timestamp,
    /// The innermost cause, on one line.
    pub root_cause: String,
    pub trace: Arc<str>,
    /// The operator's name and the subtask's index.
    pub task: Option<(String, u32)>,
    pub taskmanager: Option<Arc<str>>,
    /// Flink threw it because too many checkpoints had failed.
    pub is_from_checkpoints: bool,
    /// Other tasks' failures during the same restart.
    pub concurrent: Vec<JobException>,
}
