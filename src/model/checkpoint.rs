use serde::{Deserialize, Serialize};

use super::{Millis, OperatorId, Phases, Sizes, Timestamp};

/// Ids repeat after a restore or a failover, so the trigger time is part of a checkpoint's identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CheckpointKey {
    pub triggered_at: Timestamp,
    pub id: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CheckpointStatus {
    Completed,
    InProgress,
    /// Last seen in progress; Flink forgot it before its outcome was read.
    Unobserved,
    Failed,
}

impl CheckpointStatus {
    pub fn label(self) -> &'static str {
        match self {
            Self::Completed => "Completed",
            Self::InProgress => "In progress",
            Self::Unobserved => "Unknown",
            Self::Failed => "Failed",
        }
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Completed | Self::Failed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CheckpointKind {
    Checkpoint,
    /// Some subtask persisted in-flight data.
    Unaligned,
    Savepoint,
    /// Taken to stop the job.
    StopSavepoint,
}

impl CheckpointKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Checkpoint => "Checkpoint",
            Self::Unaligned => "Unaligned",
            Self::Savepoint => "Savepoint",
            Self::StopSavepoint => "Stop savepoint",
        }
    }

    pub fn is_savepoint(self) -> bool {
        matches!(self, Self::Savepoint | Self::StopSavepoint)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub key: CheckpointKey,
    pub status: CheckpointStatus,
    pub kind: CheckpointKind,
    /// To the last acknowledgement, or to the failure. `None` until it has finished.
    pub duration: Option<Millis>,
    pub acknowledged: u32,
    pub subtasks: u32,
    pub sizes: Sizes,
    pub external_path: Option<String>,
    /// Flink was seen to have deleted its files.
    pub discarded: bool,
    pub failure_message: Option<String>,
    /// `None` until subtask rows have been recorded.
    pub digest: Option<Digest>,
}

impl Checkpoint {
    /// Its duration, or how long it had been running at `now`.
    pub fn elapsed(&self, now: Timestamp) -> Option<Millis> {
        match self.status {
            CheckpointStatus::InProgress => Some(now.since(self.key.triggered_at)),
            _ => self.duration,
        }
    }

    /// Savepoints are full and aligned whatever the settings, so statistics leave them out.
    pub fn is_completed_checkpoint(&self) -> bool {
        self.status == CheckpointStatus::Completed && !self.kind.is_savepoint()
    }

    /// The last subtask to acknowledge so far. `None` unless every subtask's row was recorded.
    pub fn last_ack(&self) -> Option<(&OperatorId, &LastAck)> {
        let digest = self.digest.as_ref().filter(|digest| digest.has_every_subtask)?;
        let acks = digest.operators.iter().filter_map(|operator| Some((&operator.id, operator.last_ack.as_ref()?)));
        acks.max_by_key(|(_, ack)| ack.end_to_end)
    }
}

/// What lists and statistics need of a checkpoint's subtask rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    pub has_every_subtask: bool,
    /// Only operators with every subtask's row recorded.
    pub operators: Vec<OperatorDigest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OperatorDigest {
    pub id: OperatorId,
    /// Subtasks that have sent no report yet.
    pub missing: u32,
    /// Summed over the subtasks that acknowledged.
    pub sizes: Sizes,
    pub last_ack: Option<LastAck>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastAck {
    pub subtask: u32,
    pub end_to_end: Millis,
    pub phases: Phases,
}
