//! Symptoms and risks. They follow the cause, and never displace it.

use super::evidence::{Evidence, SLOW_FLOOR, counts_as_failure};
use super::{Finding, Kind, Severity, restarts};
use crate::analysis::stats::median;
use crate::model::{Checkpoint, CheckpointStatus, FailureKind, Millis, Retention, counted};

/// "Near" a limit, in percent of it.
const NEAR_PERCENT: u64 = 80;
/// No success for this many intervals, plus the usual duration, is a long time.
const SILENT_INTERVALS: u64 = 3;
/// Unless checkpoints are seen to fail: Flink's answers are a few seconds old, and a job needs a moment to start.
const SILENCE_FLOOR: Millis = Millis(20_000);
const MIN_CHECKPOINTS_FOR_A_TREND: usize = 6;
const WORSENING_FACTOR: u64 = 2;

pub fn find(evidence: &Evidence<'_>, causes: &[Finding]) -> Vec<Finding> {
    let rules: [fn(&Evidence<'_>) -> Option<Finding>; 10] = [
        job_failed,
        restarts::caused_by_checkpoints,
        stuck_checkpoint,
        no_recent_success,
        failures_near_limit,
        near_timeout,
        near_interval,
        spikes,
        worsening,
        deleted_on_cancel,
    ];
    let has_cause = causes.iter().any(|cause| cause.cost > Millis::ZERO);
    let unexplained = unexplained(evidence).filter(|_| !has_cause);
    unexplained.into_iter().chain(rules.into_iter().filter_map(|rule| rule(evidence))).collect()
}

fn shown_by(finding: Finding, checkpoint: Option<&Checkpoint>) -> Finding {
    finding.costing(Millis::ZERO, checkpoint.map(|checkpoint| checkpoint.key))
}

fn critical(finding: Finding) -> Finding {
    Finding { severity: Severity::Critical, ..finding }
}

fn is_near(time: Millis, limit: Millis) -> bool {
    time.0.saturating_mul(100) >= limit.0.saturating_mul(NEAR_PERCENT)
}

fn unexplained(evidence: &Evidence<'_>) -> Option<Finding> {
    let latest = *evidence.slow.last()?;
    let reason = match evidence.slow.iter().any(|checkpoint| checkpoint.digest.is_some()) {
        true => "No one operator, phase or TaskManager accounts for the time. A slow JobManager looks like this.",
        false => "Flink no longer had their subtasks' statistics.",
    };
    let finding = Finding::new(
        Kind::Unexplained,
        format!("{} of {} checkpoints were slow", evidence.slow.len(), evidence.recent.len()),
    )
    .because(reason)
    .advise("Keep watching, and look at the heatmap and at the JobManager's load.");
    Some(shown_by(finding, Some(latest)))
}

fn job_failed(evidence: &Evidence<'_>) -> Option<Finding> {
    let cause = evidence.job.exceptions.first().map(|exception| format!("The exception is {}", exception.root_cause));
    let finding = Finding::new(Kind::JobFailed, "it takes no more checkpoints")
        .because(cause.unwrap_or_else(|| "Flink gives no exception.".to_owned()))
        .advise("Fix the cause, and resubmit it from the last completed checkpoint.");
    evidence.job.state.is_failure().then(|| critical(finding))
}

fn stuck_checkpoint(evidence: &Evidence<'_>) -> Option<Finding> {
    let checkpoint = evidence.overdue.filter(|overdue| evidence.slow.iter().any(|slow| slow.key == overdue.key))?;
    let waiting = counted(checkpoint.subtasks.saturating_sub(checkpoint.acknowledged) as usize, "subtask");
    let finding = Finding::new(
        Kind::StuckCheckpoint,
        format!("checkpoint {} has been in progress for {}", checkpoint.key.id, evidence.elapsed(checkpoint)),
    )
    .because(format!("It waits for {waiting}, and expires at {}.", evidence.timeout?.as_setting()))
    .advise("Take thread dumps now, while it is still waiting.");
    Some(critical(shown_by(finding, Some(checkpoint))))
}

fn no_recent_success(evidence: &Evidence<'_>) -> Option<Finding> {
    let job = evidence.job;
    let config = job.checkpointing.config().filter(|_| job.state.is_running())?;
    let last = job.latest(|checkpoint| checkpoint.status == CheckpointStatus::Completed);
    let since = last.map(|checkpoint| checkpoint.key.triggered_at).max(job.started_at)?;
    let period = config
        .interval?
        .max(config.min_pause.unwrap_or_default())
        .saturating_add(evidence.usual_duration().unwrap_or_default());
    let floor = if evidence.is_failing { Millis::ZERO } else { SILENCE_FLOOR };
    let silence = Some(job.as_of.since(since))
        .filter(|&silence| silence > Millis(period.0.saturating_mul(SILENT_INTERVALS)).max(floor))?;
    let finding = Finding::new(
        Kind::NoRecentSuccess,
        format!("nothing has been saved for {silence}, though the job says RUNNING"),
    )
    .because("A restart now would replay all of that time.")
    .advise("Alert on the age of the last completed checkpoint, not on the job's state.");
    Some(critical(finding))
}

fn failures_near_limit(evidence: &Evidence<'_>) -> Option<Finding> {
    let tolerated = evidence.job.checkpointing.config()?.tolerable_failures.filter(|&tolerated| tolerated > 0)?;
    // A success or a restart resets Flink's count.
    let restarted_at = evidence.job.exceptions.first().map(|exception| exception.at);
    let since_reset = evidence
        .job
        .current_checkpoints()
        .iter()
        .rev()
        .take_while(|c| !c.is_completed_checkpoint() && Some(c.key.triggered_at) > restarted_at);
    let in_a_row = since_reset.filter(|checkpoint| counts_as_failure(checkpoint)).count() as u64;
    let finding =
        Finding::new(Kind::FailuresNearLimit, format!("{in_a_row} of the {tolerated} tolerated failures are used up"))
            .because("One failure beyond that restarts the job.")
            .advise("Fix the cause, or expect a restart.");
    let is_close = in_a_row + 1 >= tolerated || in_a_row * 100 >= tolerated.saturating_mul(NEAR_PERCENT);
    (in_a_row > 0 && is_close && !evidence.job.state.has_ended()).then(|| critical(finding))
}

fn near_timeout(evidence: &Evidence<'_>) -> Option<Finding> {
    let timeout = evidence.timeout?;
    let longest =
        *evidence.slow.iter().filter(|c| c.status.is_finished()).max_by_key(|checkpoint| checkpoint.duration)?;
    let summary = match evidence.failed(FailureKind::Expired).count() {
        0 if !is_near(evidence.elapsed(longest), timeout) => return None,
        0 => format!("a checkpoint took {} of the {} allowed", evidence.elapsed(longest), timeout.as_setting()),
        expired => format!("{expired} of {} checkpoints expired at {}", evidence.recent.len(), timeout.as_setting()),
    };
    let finding = Finding::new(Kind::NearTimeout, summary)
        .because("An expired checkpoint saves nothing, and by default restarts the job.");
    Some(shown_by(finding.advise("Fix the cause; raise execution.checkpointing.timeout meanwhile."), Some(longest)))
}

fn near_interval(evidence: &Evidence<'_>) -> Option<Finding> {
    let (usual, interval) = evidence.usual_duration().zip(evidence.interval).filter(|_| !evidence.slow.is_empty())?;
    let finding = Finding::new(
        Kind::NearInterval,
        format!("checkpoints take {usual}, and one is due every {}", interval.as_setting()),
    )
    .because("The job is nearly always checkpointing.")
    .advise("Fix the cause; set execution.checkpointing.min-pause meanwhile.");
    is_near(usual, interval).then_some(finding)
}

fn spikes(evidence: &Evidence<'_>) -> Option<Finding> {
    let is_slow = |checkpoint: &Checkpoint| evidence.slow.iter().any(|slow| slow.key == checkpoint.key);
    let recoveries = evidence.recent.windows(2).filter(|pair| is_slow(pair[0]) && !is_slow(pair[1])).count();
    let times = |slow: bool| {
        median(evidence.recent.iter().filter(|c| is_slow(c) == slow).map(|checkpoint| evidence.elapsed(checkpoint).0))
    };
    let (high, low) = (Millis(times(true)?), Millis(times(false)?));
    let finding = Finding::new(
        Kind::Spikes,
        format!("{} of {} checkpoints took about {high}", evidence.slow.len(), evidence.recent.len()),
    )
    .because(format!("Those between them take {low}."))
    .advise("Look for what recurs at those times, such as a window firing, compaction or garbage collection.");
    (recoveries > 1 && high.0 / WORSENING_FACTOR >= low.0).then(|| shown_by(finding, evidence.slow.last().copied()))
}

fn worsening(evidence: &Evidence<'_>) -> Option<Finding> {
    let durations =
        Some(evidence.completed_durations()).filter(|durations| durations.len() >= MIN_CHECKPOINTS_FOR_A_TREND)?;
    let third = durations.len() / 3;
    let (early, late) = (&durations[..third], &durations[durations.len() - third..]);
    let [from, to] = [early, late].map(|part| Millis(median(part.iter().copied()).unwrap_or(0)));
    let finding = Finding::new(Kind::Worsening, format!("checkpoints have gone from {from} to {to}"))
        .because("Each of the latest took longer than any of the earliest.")
        .advise("Look at what changed then: load, state size, or a deployment.");
    let is_large = to.0 / WORSENING_FACTOR >= from.0 && to >= SLOW_FLOOR && !evidence.slow.is_empty();
    (is_large && late.iter().min() > early.iter().max()).then_some(finding)
}

fn deleted_on_cancel(evidence: &Evidence<'_>) -> Option<Finding> {
    evidence.job.checkpointing.config()?.retention.filter(|&retention| retention != Retention::OnFailureAndCancel)?;
    let finding = Finding::new(Kind::DeletedOnCancel, "cancelling the job would leave no checkpoint")
        .because("Its state would then survive only in a savepoint.")
        .advise("Set execution.checkpointing.externalized-checkpoint-retention to RETAIN_ON_CANCELLATION.");
    (!evidence.job.state.has_ended()).then_some(Finding { severity: Severity::Info, ..finding })
}
