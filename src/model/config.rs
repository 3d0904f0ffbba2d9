use super::Millis;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Checkpointing {
    /// The source has not said.
    #[default]
    Unknown,
    /// The job has no checkpoint settings at all, as in batch mode.
    Unavailable,
    Configured(CheckpointConfig),
}

impl Checkpointing {
    pub fn config(&self) -> Option<&CheckpointConfig> {
        match self {
            Self::Configured(config) => Some(config),
            Self::Unknown | Self::Unavailable => None,
        }
    }

    /// A job with no interval can still take savepoints.
    pub fn is_disabled(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::Unavailable => true,
            Self::Configured(config) => config.interval.is_none(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guarantee {
    ExactlyOnce,
    AtLeastOnce,
}

impl Guarantee {
    pub fn label(self) -> &'static str {
        match self {
            Self::ExactlyOnce => "exactly-once",
            Self::AtLeastOnce => "at-least-once",
        }
    }
}

/// What happens to checkpoints when the job ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retention {
    Never,
    OnFailure,
    OnFailureAndCancel,
}

/// The settings in force. Apart from `interval`, `None` means that this Flink version does not report it.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckpointConfig {
    pub guarantee: Guarantee,
    /// `None` when periodic checkpoints are off.
    pub interval: Option<Millis>,
    pub timeout: Option<Millis>,
    pub min_pause: Option<Millis>,
    pub max_concurrent: Option<u64>,
    pub tolerable_failures: Option<u64>,
    pub unaligned: bool,
    /// Zero means unaligned from the start.
    pub aligned_timeout: Option<Millis>,
    pub retention: Option<Retention>,
    pub state_backend: Option<String>,
    pub storage: Option<String>,
    pub after_tasks_finish: Option<bool>,
    pub changelog: Option<bool>,
    pub changelog_materialization_interval: Option<Millis>,
    pub changelog_storage: Option<String>,
}

impl CheckpointConfig {
    pub fn keeps_state_on_heap(&self) -> bool {
        let is_on_heap = |name: &str| ["HashMap", "Memory", "FsState"].iter().any(|kind| name.starts_with(kind));
        self.state_backend.as_deref().is_some_and(is_on_heap)
    }
}
