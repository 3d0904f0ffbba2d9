//! Healthy is earned: it takes a job that runs, and recent checkpoints at the expected spacing.

use super::evidence::{Evidence, SILENCE_FLOOR};
use super::harm::Strain;
use super::{Diagnosis, Finding, Severity, Verdict};
use crate::model::{CheckpointStatus, Millis, counted};

/// With fewer completed checkpoints, finding nothing wrong means little.
const MIN_COMPLETED_FOR_HEALTHY: usize = 2;
/// With fewer, a slow latest checkpoint may be the rule and not chance.
const MIN_COMPLETED_FOR_CHANCE: usize = 4;
/// A checkpoint in progress is in doubt at this many times the longest recent one.
const DOUBTFUL_FACTOR: u64 = 3;

pub fn conclude(evidence: &Evidence<'_>, findings: Vec<Finding>) -> Diagnosis {
    let (verdict, summary) = match findings.first().filter(|first| first.severity >= Severity::Warning) {
        Some(first) => (Verdict::Unhealthy, first.summary.clone()),
        None if let Some(unread) = evidence.job.unread.first() => {
            (Verdict::Unknown, format!("Cannot tell: {}", unread.what_is_missing()))
        }
        None if evidence.has_finished() => {
            (Verdict::Healthy, "Healthy: the job ran to the end of its input".to_owned())
        }
        None => match doubt(evidence) {
            Some(doubt) => (Verdict::Unknown, doubt),
            None => {
                let completed = counted(evidence.completed_durations().len(), "checkpoint");
                let usual = evidence.usual_duration().unwrap_or_default();
                let until = evidence.has_ended().then(|| format!(" until it ended as {}", evidence.job.state.0));
                let until = until.unwrap_or_default();
                (Verdict::Healthy, format!("Healthy{until}: the last {completed} took a median of {usual}"))
            }
        },
    };
    Diagnosis { verdict, summary, findings }
}

/// What is missing before the job can be called healthy.
fn doubt(evidence: &Evidence<'_>) -> Option<String> {
    let (job, completed) = (evidence.job, evidence.completed_durations().len());
    if job.checkpointing.is_disabled() {
        Some("Cannot tell: this job has no checkpoints to judge, as in batch mode".to_owned())
    } else if completed < MIN_COMPLETED_FOR_HEALTHY {
        Some(format!("Cannot tell yet: {} so far", counted(completed, "completed checkpoint")))
    } else if evidence.interval.is_none() {
        Some("Cannot tell: Flink has not reported the checkpoint interval".to_owned())
    } else if let Some(ids) = evidence.unlisted_ids() {
        Some(format!(
            "Cannot tell: Flink lists nothing for {ids} recent checkpoint ids; look for \"Failed to trigger\" in its log"
        ))
    } else if evidence.has_ended() {
        None
    } else {
        not_up(evidence)
            .or_else(|| halted(evidence))
            .or_else(|| out_of_step(evidence))
            .map(|why| format!("Cannot tell yet: {why}"))
    }
}

fn not_up(evidence: &Evidence<'_>) -> Option<String> {
    if !evidence.is_running() {
        return Some(format!("the job is {}", evidence.job.state.0));
    } else if !evidence.are_tasks_running() {
        return Some("some tasks are still starting".to_owned());
    }
    let restarted_at = evidence.restarted_at().filter(|&at| evidence.completed_since(at) == 0)?;
    Some(format!("no checkpoint has completed since the restart {} ago", evidence.now.since(restarted_at)))
}

/// It may be stuck or in one long call, which the next checkpoint shows.
fn halted(evidence: &Evidence<'_>) -> Option<String> {
    let subtask = evidence.load.blocker()?;
    let reads_nothing = evidence.load.rates(&subtask.operator)?.min == 0.0;
    reads_nothing.then(|| format!("{} is fully busy, and no records move", evidence.describe(&subtask)))
}

fn out_of_step(evidence: &Evidence<'_>) -> Option<String> {
    let longest = Millis(evidence.completed_durations().into_iter().max()?);
    let mut running = evidence.in_progress().peekable();
    if running.peek().is_some() {
        let least = Millis(longest.0.saturating_mul(DOUBTFUL_FACTOR)).max(SILENCE_FLOOR);
        let long = running.find(|c| evidence.elapsed(c) > least && evidence.strain(c) >= Strain::Slow)?;
        let what = if long.kind.is_savepoint() { "savepoint" } else { "checkpoint" };
        return Some(format!("{what} {} has been in progress for {}", long.key.id, evidence.elapsed(long)));
    }
    let (latest, period) = (evidence.recent.last()?, evidence.period()?);
    let doubtful_from = if evidence.recent.len() < MIN_COMPLETED_FOR_CHANCE { Strain::Slow } else { Strain::Crowding };
    let idle = evidence.now.since(evidence.history.last()?.ended_at());
    if idle > period.saturating_add(Millis(period.0 / 2).max(SILENCE_FLOOR)) {
        Some(format!("no checkpoint has begun for {idle}"))
    } else if latest.status == CheckpointStatus::Completed && evidence.strain(latest) >= doubtful_from {
        Some(format!("the latest checkpoint took {}, and the others left more room", evidence.elapsed(latest)))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn healthy_needs_a_checkpoint_on_time_and_one_since_the_last_restart() {
        let calm = || JobBuilder::new().calm(12);
        let restarted = || calm().throws(0, JOIN, "java.lang.IllegalStateException: once");
        let verdicts =
            [calm(), calm().wait(18 * MINUTE), restarted(), restarted().calm(1)].map(|job| job.diagnose().verdict);
        assert_eq!(verdicts, [Verdict::Healthy, Verdict::Unknown, Verdict::Unknown, Verdict::Healthy]);
    }

    #[test]
    fn a_job_that_has_stopped_dead_since_its_last_checkpoint_is_not_healthy() {
        let job = JobBuilder::new().calm(12).wait(8 * MINUTE).load(SOURCE, 0.0, 1.0).load(JOIN, 0.0, 0.0);
        let [dead, moving] = [0.0, 900.0].map(|rate| job.clone().busiest(JOIN, 5, 1).rates(JOIN, [rate; 2]).diagnose());
        assert_eq!((dead.verdict, moving.verdict), (Verdict::Unknown, Verdict::Healthy));
        assert!(dead.summary.contains("subtask 5"), "{}", dead.summary);
    }

    #[test]
    fn ids_that_keep_going_missing_are_not_healthy_and_one_gap_is() {
        let skip = |job: JobBuilder, _| job.calm(1).last(|last| last.key.id += 3);
        let verdicts = [1, 3].map(|gaps| (0..gaps).fold(JobBuilder::new().calm(12), skip).calm(2).diagnose().verdict);
        assert_eq!(verdicts, [Verdict::Healthy, Verdict::Unknown]);
    }

    #[test]
    fn one_slow_checkpoint_is_chance_only_after_several_good_ones() {
        let verdicts = [1, 8].map(|good| {
            JobBuilder::new().calm(good).checkpoints(1, |_, row| row.at(JOIN).flush(6 * MINUTE)).diagnose().verdict
        });
        assert!(verdicts[0] != Verdict::Healthy && verdicts[1] != Verdict::Unknown, "{verdicts:?}");
    }

    #[test]
    fn a_cancelled_job_is_said_to_have_ended() {
        let summary = JobBuilder::new().calm(12).state("CANCELED", 0).diagnose().summary;
        assert!(summary.starts_with("Healthy until it ended as CANCELED"), "{summary}");
    }

    #[test]
    fn a_job_that_finished_has_notes_at_most() {
        let job = JobBuilder::new().checkpoints(10, |_, row| row.at(JOIN).sync(4 * MINUTE)).state("FINISHED", 0);
        assert_eq!((job.diagnose().verdict, job.first().kind), (Verdict::Healthy, Kind::SlowSync));
    }
}
