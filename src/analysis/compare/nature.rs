//! What sort of trouble a finding is, which says what shows that it is gone.

use crate::analysis::diagnosis::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// The job does not run, or not for long.
    Outage,
    /// Checkpoints fail or do not come, however quick they are.
    Errors,
    Growth,
    /// Barriers wait at an operator. Which of these kinds that is called depends on the metrics at hand.
    HeldBarriers,
    Slowness,
    /// A cause that is no measure of a change.
    Circumstance,
    Symptom,
}

impl Nature {
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::RestartLoop | Kind::NotRunning | Kind::NoSlots | Kind::JobFailed => Self::Outage,
            Kind::StorageErrors
            | Kind::SnapshotErrors
            | Kind::CoordinatorErrors
            | Kind::LostAcknowledgement
            | Kind::FinishedTasks
            | Kind::NotTriggered
            | Kind::SlowFinalization => Self::Errors,
            Kind::StateGrowth => Self::Growth,
            Kind::Backpressure | Kind::DataSkew | Kind::StuckSubtask | Kind::BlockedTask => Self::HeldBarriers,
            Kind::Restoring | Kind::ClockSkew | Kind::CheckpointingDisabled => Self::Circumstance,
            _ if kind.is_cause() || kind == Kind::Unexplained => Self::Slowness,
            _ => Self::Symptom,
        }
    }

    /// Whether less load alone can make it go away.
    pub fn depends_on_load(self) -> bool {
        matches!(self, Self::Growth | Self::HeldBarriers | Self::Slowness)
    }

    /// Whether it bears on the verdict.
    pub fn is_harm(self) -> bool {
        !matches!(self, Self::Circumstance | Self::Symptom)
    }
}

/// Whether a job that has started without its state is free of it until that has filled.
pub fn grows_with_state(kind: Kind) -> bool {
    matches!(kind, Kind::StateGrowth | Kind::SlowStorage | Kind::SlowSync | Kind::StateSkew | Kind::TimeoutTooShort)
}
