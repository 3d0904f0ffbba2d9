//! Restarts: a cause when something keeps throwing, and a symptom when failed checkpoints bring them about.

use super::prelude::*;
use crate::analysis::diagnosis::evidence::Recurrence;
use crate::model::{Millis, counted};

/// Restarts further apart are worth a note.
const RARE_FROM: Millis = Millis(6 * 3_600_000);
/// With this many checkpoints between them, the job gets most of its work done.
const WORKING_PERIODS: u64 = 10;

fn frequent<'a>(evidence: &Evidence<'a>, is_from_checkpoints: bool) -> Option<Recurrence<'a>> {
    evidence.recurrence(is_from_checkpoints).filter(|series| series.usual_gap < RARE_FROM && !series.is_chance())
}

pub fn restart_loop(evidence: &Evidence<'_>) -> Option<Candidate> {
    let Recurrence { failures, usual_gap } = frequent(evidence, false)?;
    let (latest, span) = (failures.first()?, evidence.now.since(failures.last()?.at));
    let (who, place) = evidence.place_of(&failures);
    let candidate = Candidate::new(Fault::RestartLoop, format!("{who} has failed {} times in {span}", failures.len()))
        .at(place)
        .quoting("The latest exception is", latest);
    let works_between = evidence.period().is_some_and(|period| usual_gap.0 / WORKING_PERIODS >= period.0);
    Some(candidate.explaining_the_outage().with(if works_between { Severity::Warning } else { Severity::Critical }))
}

pub fn by_checkpoints(evidence: &Evidence<'_>) -> Option<Candidate> {
    let first_failure = evidence.expired().chain(evidence.errors()).map(|failed| failed.key.triggered_at).min();
    let is_of_this_trouble = |at| first_failure.is_some_and(|first| at >= first);
    let recent = evidence.failures(true).iter().filter(|exception| is_of_this_trouble(exception.at)).count();
    let restarts = recent.max(frequent(evidence, true).map_or(0, |series| series.failures.len()));
    let tolerated = evidence.job.checkpointing.config()?.tolerable_failures.unwrap_or(0);
    (restarts > 0).then(|| {
        Candidate::new(Fault::CheckpointRestarts, format!("failed checkpoints caused {}", counted(restarts, "restart")))
            .because(format!("The job tolerates {} in a row.", counted(tolerated as usize, "failure")))
            .with(Severity::Critical)
    })
}

/// A restart among the checkpoints that are judged, or a rare one that recurs.
pub fn latest(evidence: &Evidence<'_>) -> Option<Candidate> {
    let latest = *evidence.failures(false).first().filter(|_| frequent(evidence, false).is_none())?;
    let rare = evidence.recurrence(false);
    let is_recent =
        evidence.recent.first().map(|oldest| oldest.key.triggered_at).or(evidence.job.started_at) <= Some(latest.at);
    let candidate = Candidate::new(Fault::Restarted, format!("the job failed {} ago", evidence.now.since(latest.at)))
        .at(evidence.place_of(&[latest]).1)
        .also(rare.as_ref().map(|series| format!("It does so about every {}.", series.usual_gap)))
        .quoting("The exception was", latest);
    ((is_recent || rare.is_some()) && evidence.is_running()).then(|| candidate.with(Severity::Info))
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    const BUG: &str = "java.lang.NullPointerException: currency";
    const LOST: &str = "java.util.concurrent.TimeoutException: Heartbeat of TaskManager with id tm-1 timed out.";

    fn after(ago_ms: &[u64], trace: &str) -> JobBuilder {
        ago_ms.iter().fold(JobBuilder::new().calm(30), |job, &ms| job.throws(ms, JOIN, trace))
    }

    #[test]
    fn old_loops_and_a_drained_node_are_no_alarm() {
        let old_loop: Vec<u64> = (0..16).map(|n| 30 * DAY + n * MINUTE).collect();
        let drained = [25 * MINUTE, 25 * MINUTE + 100, 25 * MINUTE + 9 * SECOND, 26 * MINUTE, 40 * DAY];
        for job in [after(&old_loop, BUG), after(&[25 * MINUTE, 9 * DAY, 45 * DAY], BUG), after(&drained, LOST)] {
            assert_eq!(job.diagnose().verdict, Verdict::Healthy, "{:#?}", job.diagnose());
        }
    }

    #[test]
    fn failures_that_come_in_pairs_are_a_loop_and_three_unrelated_ones_are_not() {
        let pairs: Vec<u64> = (1..9).flat_map(|n| [n * 30 * MINUTE, n * 30 * MINUTE + 20 * SECOND]).collect();
        assert_eq!(after(&pairs, BUG).warnings(), ["restart-loop"]);
        let unrelated = after(&[14 * HOUR], BUG).throws(19 * HOUR, SINK, "java.io.IOException").throws(DAY, JOIN, LOST);
        assert_eq!((unrelated.diagnose().verdict, unrelated.first().kind), (Verdict::Healthy, Kind::Restarted));
    }

    #[test]
    fn restarts_far_apart_are_a_loop_and_older_ones_are_not_counted() {
        let first = after(&[HOUR, 4 * HOUR, 7 * HOUR, 60 * DAY], LOST).first();
        assert_eq!((first.kind, first.severity, first.place.operator), (Kind::RestartLoop, Severity::Warning, None));
        assert!(first.summary.contains("3 times") && first.advice.contains("garbage collection"), "{}", first.advice);
    }
}
