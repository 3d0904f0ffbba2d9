use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Breakdown, Bytes, Checkpoint, Operator, Timings};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes {
    /// The full size. Before Flink 1.15, the size of the delta when checkpoints are incremental.
    pub state: Option<Bytes>,
    /// What this checkpoint uploaded. Reported since Flink 1.15.
    pub checkpointed: Option<Bytes>,
    /// In-flight data consumed during alignment.
    pub processed: Option<Bytes>,
    /// In-flight data stored in the checkpoint; already inside `state` and `checkpointed`.
    pub persisted: Option<Bytes>,
}

impl Sizes {
    /// A sum is unknown as soon as one of its parts is.
    pub fn plus(self, other: Self) -> Self {
        let add = |a: Option<Bytes>, b: Option<Bytes>| Some(Bytes(a?.0.saturating_add(b?.0)));
        Self {
            state: add(self.state, other.state),
            checkpointed: add(self.checkpointed, other.checkpointed),
            processed: add(self.processed, other.processed),
            persisted: add(self.persisted, other.persisted),
        }
    }
}

/// What a subtask told the JobManager about its part of a checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Report {
    pub timings: Timings,
    pub breakdown: Breakdown,
    pub sizes: Sizes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubtaskStatus {
    Acknowledged(Report),
    /// Cancelled midway, or done only after the checkpoint had failed.
    Aborted(Report),
    /// No word from it: the barrier has not arrived, or it is stuck, dead or declined.
    Missing,
    /// The task had finished before the checkpoint and took no part.
    Finished,
}

impl SubtaskStatus {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Acknowledged(_) => "acknowledged",
            Self::Aborted(_) => "aborted",
            Self::Missing => "missing",
            Self::Finished => "finished",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subtask {
    pub index: u32,
    /// Where it ran when the checkpoint was triggered, if that is known.
    pub taskmanager: Option<Arc<str>>,
    pub status: SubtaskStatus,
}

impl Subtask {
    pub fn report(&self) -> Option<&Report> {
        match &self.status {
            SubtaskStatus::Acknowledged(report) | SubtaskStatus::Aborted(report) => Some(report),
            SubtaskStatus::Missing | SubtaskStatus::Finished => None,
        }
    }

    /// Only these reports count in statistics.
    pub fn acknowledgement(&self) -> Option<&Report> {
        match &self.status {
            SubtaskStatus::Acknowledged(report) => Some(report),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct OperatorRows {
    pub operator: Arc<Operator>,
    /// At the time of the checkpoint. Exceeds `subtasks.len()` when some outcomes were not recorded.
    pub parallelism: u32,
    pub subtasks: Vec<Subtask>,
}

/// Every recorded subtask of one checkpoint, with operators in the order of the job graph.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckpointDetail {
    pub checkpoint: Arc<Checkpoint>,
    pub operators: Vec<OperatorRows>,
    /// Its subtasks could store in-flight data, whether or not they did.
    pub may_be_unaligned: bool,
}

impl CheckpointDetail {
    pub fn subtasks(&self) -> impl Iterator<Item = &Subtask> {
        self.operators.iter().flat_map(|rows| &rows.subtasks)
    }

    /// Subtasks that Flink forgot before they could be fetched.
    pub fn unrecorded_subtasks(&self) -> usize {
        let recorded: usize = self.operators.iter().map(|rows| rows.subtasks.len()).sum();
        (self.checkpoint.subtasks as usize).saturating_sub(recorded)
    }
}
