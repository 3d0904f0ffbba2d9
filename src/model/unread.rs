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
    /// It bears on no stretch that ended before this.
    #[serde(default)]
    pub since: Timestamp,
}

impl Unread {
    pub const EXCEPTIONS: &str = "the exceptions";
    pub const SUBTASKS: &str = "the subtasks";

    pub fn new(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self { what: what.into(), why: why.into(), since: Timestamp::default() }
    }

    pub fn is_of_subtasks(&self) -> bool {
        self.subject() == Self::SUBTASKS
    }

    /// The same from poll to poll, while the checkpoints and operators that it names change.
    pub fn subject(&self) -> &str {
        self.what.split(" of ").next().unwrap_or_default()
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
    /// `clock` is the JobManager's at the end of the recording, and `None` for a stretch that ends before that.
    pub fn of(job: &Job, noted: &[Self], clock: Option<Timestamp>) -> Vec<Self> {
        let noted: Vec<&Self> = noted.iter().filter(|unread| clock.is_some() || unread.since <= job.as_of).collect();
        let is_noted = |what: &str| noted.iter().any(|unread| unread.subject() == what);
        let exceptions = (!job.has_read_exceptions && !job.state.is_starting() && !is_noted(Self::EXCEPTIONS))
            .then(|| Self::new(Self::EXCEPTIONS, "The source does not have them."));

        let lacks_rows =
            |checkpoint: &Checkpoint| checkpoint.digest.as_ref().is_none_or(|digest| !digest.has_every_subtask);
        let latest = job.current_checkpoints().iter().rfind(|checkpoint| checkpoint.status.is_finished());
        let latest = latest.filter(|latest| latest.is_completed_checkpoint() && lacks_rows(latest));
        let subtasks = latest.filter(|_| !is_noted(Self::SUBTASKS)).map(|latest| {
            let what = format!("{} of checkpoint {}", Self::SUBTASKS, latest.key.id);
            Self { since: latest.ended_at(), ..Self::new(what, "The source does not have them all.") }
        });

        let behind = job.checkpoints.last().zip(clock).map(|(last, clock)| last.key.triggered_at.since(clock));
        let time = behind.filter(|&behind| behind > CLOCK_SLACK && noted.is_empty()).map(|behind| {
            let why = format!("The JobManager's clock has gone back by at least {behind} since then.");
            Self { since: job.as_of, ..Self::new("the time since the last checkpoint", why) }
        });
        noted.into_iter().cloned().chain([exceptions, subtasks, time].into_iter().flatten()).collect()
    }
}
