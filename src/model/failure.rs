use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Timestamp;

/// Why a checkpoint failed, as far as its message says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    Expired,
    /// Writing it failed, on a TaskManager or the JobManager.
    Storage,
    /// A task's snapshot call threw.
    Declined,
    /// A restart, a cancellation or the like. These do not count towards the tolerated failures.
    Interrupted,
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
