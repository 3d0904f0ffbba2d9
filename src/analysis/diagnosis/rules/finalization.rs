//! The JobManager's work after the last acknowledgement, which is in no checkpoint's duration.

use super::prelude::*;
use crate::analysis::diagnosis::harm::SLOW_FLOOR;
use crate::model::{Checkpoint, Millis, Timestamp};

/// A trigger is late by this share of the interval, in percent.
const LATE_PERCENT: u64 = 50;
const MIN_LATE_TRIGGERS: usize = 3;
const AFTERWARDS: &str = "After the last acknowledgement the JobManager writes _metadata, updates the high-availability store and deletes old checkpoints";

/// Every subtask has acknowledged the overdue checkpoint.
pub fn unfinished(evidence: &Evidence<'_>) -> Option<Candidate> {
    let overdue =
        evidence.overdue.filter(|overdue| overdue.subtasks > 0 && overdue.acknowledged == overdue.subtasks)?;
    let waited = evidence.elapsed(overdue).saturating_sub(overdue.last_ack()?.1.end_to_end);
    let summary = format!("checkpoint {} was acknowledged in full {waited} ago, and has not completed", overdue.key.id);
    let candidate = Candidate::new(Fault::SlowFinalization, summary).because(format!("{AFTERWARDS}."));
    (waited.0 >= evidence.elapsed(overdue).0 / 2).then(|| candidate.explaining_whole([(overdue, waited.0)].into_iter()))
}

pub fn late_triggers(evidence: &Evidence<'_>) -> Option<Candidate> {
    let (interval, config) = evidence.interval.zip(evidence.job.checkpointing.config())?;
    let least = Millis(interval.0 / 100 * LATE_PERCENT).max(SLOW_FLOOR);
    // How late it began, and how long after the one before it had ended.
    let lateness = |checkpoint: &Checkpoint| {
        let before = evidence.predecessor(checkpoint).filter(|before| before.is_completed_checkpoint())?;
        let (began, ended) = (checkpoint.key.triggered_at, before.ended_at());
        let after = |time: Timestamp, wait: Millis| Timestamp(time.0.saturating_add_unsigned(wait.0));
        let due = after(before.key.triggered_at, interval).max(after(ended, config.min_pause.unwrap_or_default()));
        let is_late = began.since(due) >= least && !evidence.restarted_between(before.key.triggered_at, began);
        is_late.then(|| (began.since(due), began.since(ended)))
    };
    let late = Some(evidence.lasting(|c| lateness(c).is_some())).filter(|late| late.len() >= MIN_LATE_TRIGGERS)?;
    let [by, pause] = [|(by, _)| by, |(_, pause)| pause].map(|part: fn((Millis, Millis)) -> Millis| {
        Millis(median(late.iter().filter_map(|c| Some(part(lateness(c)?).0))).unwrap_or(0))
    });
    let summary =
        format!("{} of {} checkpoints began {by} later than they were due", late.len(), evidence.recent.len());
    let candidate = Candidate::new(Fault::SlowFinalization, summary)
        .because(format!(
            "One is due every {}, but each began {pause} after the one before it was acknowledged.",
            interval.as_setting()
        ))
        .because(format!("{AFTERWARDS}, and no duration includes that."))
        .explaining_whole(late.iter().filter_map(|&checkpoint| Some((checkpoint, lateness(checkpoint)?.0.0))));
    Some(match evidence.job.is_before_flink_1(19) {
        true => candidate,
        false => candidate.or_else("If execution.checkpointing.interval-during-backlog is set and a source reports backlog, Flink waits on purpose."),
    })
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn quick_checkpoints_that_keep_starting_late_are_not_healthy() {
        let late = |times| (0..times).fold(JobBuilder::new().calm(10), |job, _| job.wait(25 * MINUTE).calm(1));
        assert_eq!((late(1).warnings(), late(4).warnings()), (vec![], vec!["slow-finalization"]));
    }
}
