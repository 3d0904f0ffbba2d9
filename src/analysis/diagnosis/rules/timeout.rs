//! Expired checkpoints in which every subtask was at work, and none was held up by a fault of its own.

use super::prelude::*;
use crate::model::{Charge, ChargeKind, Checkpoint, FailureKind};

const MIN_COMPLETED_FOR_A_HABIT: usize = 3;

pub fn find(evidence: &Evidence<'_>) -> Option<Candidate> {
    // Checkpoints that overrun the interval too are slow whatever the timeout.
    let timeout = evidence.timeout.filter(|&timeout| Some(timeout) <= evidence.interval)?;
    let is_at_work = |c: &&Checkpoint| c.digest.as_ref().is_some_and(|d| d.has_every_subtask && d.missing == 0);
    let (expired, at_work) = (evidence.expired().count(), evidence.expired().filter(is_at_work).count());
    // Where it used to be ample, something else has changed.
    let completed =
        evidence.job.counts.map_or(0, |counts| counts.completed as usize).max(evidence.completed_durations().len());
    let habit = evidence.yardstick?.habit.filter(|_| completed >= MIN_COMPLETED_FOR_A_HABIT);
    let was_ample = habit.is_some_and(|habit| habit.0 < timeout.0 / Charge::OUTLIER_FACTOR);
    if at_work == 0 || at_work * 2 < expired || was_ample {
        return None;
    }
    let uploads =
        evidence.charges.of_kind(ChargeKind::Async).only_in(|c, _| c.failure_kind == Some(FailureKind::Expired));
    let summary =
        format!("{expired} of {} checkpoints were cut off at {}", evidence.recent.len(), timeout.as_setting());
    let candidate = Candidate::new(Fault::TimeoutTooShort, summary)
        .because("The barriers had reached every subtask, and their snapshots were under way.");
    Some(Candidate { shares_its_time: true, ..candidate.explaining(&uploads) })
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn a_timeout_that_used_to_be_ample_is_not_the_cause() {
        for (calm, kind) in [(0, Kind::TimeoutTooShort), (10, Kind::SlowStorage)] {
            let job = JobBuilder::new()
                .calm(calm)
                .failures(4, FailureKind::Expired, |row| row.at(JOIN).upload(11 * MINUTE, GIB));
            assert_eq!(job.first().kind, kind);
        }
    }
}
