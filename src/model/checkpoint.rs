use serde::{Deserialize, Serialize};

use super::{
    Bytes, Charge, Digest, FailureKind, LastAck, Millis, OperatorDigest, OperatorFinder, OperatorId, Sizes, Stall,
    Timestamp,
};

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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    pub failure_kind: Option<FailureKind>,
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

    /// When it finished, or else when it began.
    pub fn ended_at(&self) -> Timestamp {
        Timestamp(self.key.triggered_at.0.saturating_add_unsigned(self.duration.unwrap_or_default().0))
    }

    /// Savepoints are full and aligned whatever the settings, so statistics leave them out.
    pub fn is_completed_checkpoint(&self) -> bool {
        self.status == CheckpointStatus::Completed && !self.kind.is_savepoint()
    }

    /// Whether Flink counts it towards the failures that the job tolerates.
    pub fn uses_up_tolerance(&self) -> bool {
        match self.failure_kind {
            Some(FailureKind::Storage | FailureKind::Declined) => true,
            Some(FailureKind::Expired | FailureKind::JobManagerStorage) => !self.kind.is_savepoint(),
            Some(FailureKind::NotTriggered | FailureKind::TaskClosing | FailureKind::Interrupted) | None => false,
        }
    }

    /// What it wrote. Before Flink 1.15, that is the only size there is.
    pub fn uploaded(&self) -> Option<Bytes> {
        self.sizes.checkpointed.or(self.sizes.state)
    }

    pub fn critical_path(&self) -> &[Charge] {
        self.digest.as_ref().map_or(&[], |digest| digest.critical_path.items())
    }

    /// Late reports can make it longer than the checkpoint.
    pub fn critical_path_ms(&self) -> f64 {
        self.digest.as_ref().map_or(0.0, |digest| digest.critical_phases.known_total().0 as f64)
    }

    pub fn operator_digest(&self, id: &str) -> Option<OperatorDigest> {
        OperatorFinder::new(id).find(self)
    }

    pub fn stalls(&self) -> &[Stall] {
        self.digest.as_ref().map_or(&[], |digest| &digest.stalls)
    }

    /// The last subtask to acknowledge so far. `None` unless every subtask's row was recorded.
    pub fn last_ack(&self) -> Option<(&OperatorId, &LastAck)> {
        let digest = self.digest.as_ref().filter(|digest| digest.has_every_subtask)?;
        digest.last_ack.as_ref().map(|(operator, ack)| (operator, ack))
    }
}
