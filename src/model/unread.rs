use serde::{Deserialize, Serialize};

use super::{Checkpoint, Job, Millis, Timestamp};

/// Flink's answers are cached separately, so its checkpoints can be a little ahead of its clock.
const CLOCK_SLACK: Millis = Millis(60_000);

/// Evidence that is missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unread {
    /// "the exceptions"
    pub what: String,
    /// In whole sentences.
    pub why: String,
}

impl Unread {
    pub const EXCEPTIONS: &str = "the exceptions";
    pub const SUBTASKS: &str = "the subtasks";

    pub fn new(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self { what: what.into(), why: why.into() }
    }

    pub fn is_of_subtasks(&self) -> bool {
        self.what.starts_with(Self::SUBTASKS)
    }

    /// "the exceptions could not be read"
    pub fn what_is_missing(&self) -> String {
        format!("{} could not be read", self.what)
    }

    /// "Not read: the exceptions. Flink answered…"
    pub fn describe(&self) -> String {
        format!("Not read: {}. {}", self.what, self.why)
    }

    /// What its recorder `noted`, and what the job lacks anyway, as an archive or an older file may.
    /// `clock` is the JobManager's at the end of the recording.
    pub fn of(job: &Job, noted: &[Self], clock: Option<Timestamp>) -> Vec<Self> {
        let is_noted = |what: &str| noted.iter().any(|unread| unread.what.starts_with(what));
        let exceptions = (!job.has_read_exceptions && !job.state.is_starting() && !is_noted(Self::EXCEPTIONS))
            .then(|| Self::new(Self::EXCEPTIONS, "The source does not have them."));

        let lacks_rows =
            |checkpoint: &Checkpoint| checkpoint.digest.as_ref().is_none_or(|digest| !digest.has_every_subtask);
        let latest = job.current_checkpoints().iter().rfind(|checkpoint| checkpoint.status.is_finished());
        let latest = latest.filter(|latest| latest.is_completed_checkpoint() && lacks_rows(latest));
        let subtasks = latest.filter(|_| !is_noted(Self::SUBTASKS)).map(|latest| {
            Self::new(
                format!("{} of checkpoint {}", Self::SUBTASKS, latest.key.id),
                "The source does not have them all.",
            )
        });

        let behind = job.checkpoints.last().zip(clock).map(|(last, clock)| last.key.triggered_at.since(clock));
        let time = behind.filter(|&behind| behind > CLOCK_SLACK && noted.is_empty()).map(|behind| {
            let why = format!("The JobManager's clock has gone back by at least {behind} since then.");
            Self::new("the time since the last checkpoint", why)
        });
        noted.iter().cloned().chain([exceptions, subtasks, time].into_iter().flatten()).collect()
    }
}
