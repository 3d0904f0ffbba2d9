use crate::model::{
    Bytes, Checkpoint, CheckpointKey, Job, Millis, OperatorDigest, OperatorFinder, Phase, Phases, Report, Sizes, Spread,
};

/// A quantity that checkpoints, operators and subtasks all have. Values are ms or bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Metric {
    Duration,
    Phase(Phase),
    /// Align + sync.
    Blocking,
    StateSize,
    CheckpointedSize,
    ProcessedData,
    PersistedData,
}

impl Metric {
    pub const ALL: [Self; 11] = [
        Self::Duration,
        Self::Phase(Phase::Trigger),
        Self::Phase(Phase::Align),
        Self::Phase(Phase::Sync),
        Self::Phase(Phase::Async),
        Self::Phase(Phase::Ack),
        Self::Blocking,
        Self::StateSize,
        Self::CheckpointedSize,
        Self::ProcessedData,
        Self::PersistedData,
    ];

    /// `one_size` is [`Job::reports_one_size`].
    pub fn label(self, one_size: bool) -> &'static str {
        match self {
            Self::Duration => "Duration",
            Self::Phase(phase) => phase.name(),
            Self::Blocking => "Blocking",
            Self::StateSize if one_size => "Size",
            Self::StateSize => "Full size",
            Self::CheckpointedSize => "Incremental",
            Self::ProcessedData => "Processed",
            Self::PersistedData => "Persisted",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Duration => "From the trigger to the last acknowledgement, or to the failure.",
            Self::Phase(phase) => phase.meaning(),
            Self::Blocking => "Time blocking processing: align + sync.",
            Self::StateSize => {
                "All the state that a restore reads. Before Flink 1.15 this is only the delta when checkpoints are incremental."
            }
            Self::CheckpointedSize => {
                "What this checkpoint uploaded: the full size unless checkpoints are incremental. Reported since Flink 1.15."
            }
            Self::ProcessedData => "In-flight data processed between the first barrier and the last.",
            Self::PersistedData => "In-flight data stored by an unaligned checkpoint. It is part of both sizes.",
        }
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Duration | Self::Phase(_) | Self::Blocking)
    }

    pub fn format(self, value: u64) -> String {
        if self.is_time() { Millis(value).to_string() } else { Bytes(value).to_string() }
    }

    pub fn of_report(self, report: &Report) -> Option<u64> {
        self.pick(Some(report.timings.end_to_end), || Some(report.breakdown.phases), report.sizes)
    }

    /// Phases are those of the last subtask to acknowledge.
    pub fn of_checkpoint(self, checkpoint: &Checkpoint) -> Option<u64> {
        self.pick(checkpoint.duration, || Some(checkpoint.last_ack()?.1.phases), checkpoint.sizes)
    }

    /// Times are those of the operator's last subtask to acknowledge; sizes are sums.
    pub fn of_operator(self, operator: &OperatorDigest) -> Option<u64> {
        let last_ack = operator.last_ack?;
        self.pick(Some(last_ack.end_to_end), || Some(last_ack.phases), operator.sizes)
    }

    /// As Flink itself counts it, over the job's whole life.
    pub fn lifetime(self, job: &Job) -> Option<Spread> {
        match self {
            Self::Duration => job.lifetime.duration_ms,
            Self::StateSize => job.lifetime.state_bytes,
            Self::CheckpointedSize => job.lifetime.checkpointed_bytes,
            Self::ProcessedData => job.lifetime.processed_bytes,
            Self::PersistedData => job.lifetime.persisted_bytes,
            Self::Phase(_) | Self::Blocking => None,
        }
    }

    /// One value for each completed checkpoint that has it, of the job or of one operator. Oldest first.
    pub fn series(self, job: &Job, operator_id: Option<&str>) -> Vec<(CheckpointKey, u64)> {
        let completed = job.untrimmed().iter().filter(|checkpoint| checkpoint.is_completed_checkpoint());
        let mut finder = operator_id.map(OperatorFinder::new);
        let mut value = |checkpoint: &Checkpoint| match &mut finder {
            Some(finder) => self.of_operator(&finder.find(checkpoint)?),
            None => self.of_checkpoint(checkpoint),
        };
        completed.filter_map(|checkpoint| Some((checkpoint.key, value(checkpoint)?))).collect()
    }

    fn pick(self, duration: Option<Millis>, phases: impl FnOnce() -> Option<Phases>, sizes: Sizes) -> Option<u64> {
        Some(match self {
            Self::Duration => duration?.0,
            Self::Phase(phase) => phases()?.get(phase)?.0,
            Self::Blocking => phases()?.blocking()?.0,
            Self::StateSize => sizes.state?.0,
            Self::CheckpointedSize => sizes.checkpointed?.0,
            Self::ProcessedData => sizes.processed?.0,
            Self::PersistedData => sizes.persisted?.0,
        })
    }
}
