//! Symptoms and risks. They follow the cause, and never displace it.

use super::prelude::*;
use crate::analysis::diagnosis::evidence::NEAR_PERCENT;
use crate::analysis::diagnosis::harm::SLOW_FLOOR;
use crate::model::{Checkpoint, CheckpointStatus, Millis, Retention, Timestamp, counted};

const MIN_CHECKPOINTS_FOR_A_TREND: usize = 6;
const WORSENING_FACTOR: u64 = 2;

pub fn overdue(evidence: &Evidence<'_>) -> Option<Candidate> {
    let checkpoint = evidence.overdue?;
    let waiting = counted(checkpoint.subtasks.saturating_sub(checkpoint.acknowledged) as usize, "subtask");
    let summary = format!("checkpoint {} has been in progress for {}", checkpoint.key.id, evidence.elapsed(checkpoint));
    let candidate = Candidate::new(Fault::Overdue, summary)
        .because(format!("It waits for {waiting}, and expires at {}.", evidence.timeout?.as_setting()));
    Some(candidate.shown_by(Some(checkpoint)).with(Severity::Critical))
}

pub fn no_recent_success(evidence: &Evidence<'_>) -> Option<Candidate> {
    let since = evidence.unsaved_since().filter(|_| evidence.is_running())?;
    let (silence, running) = (evidence.long_silence(since)?, evidence.in_progress().next());
    // Other checkpoints wait for one that uploads everything.
    if let Some(full) = running.filter(|running| evidence.is_given_time(running)) {
        evidence.long_silence(Timestamp(since.0.saturating_add_unsigned(evidence.elapsed(full).0)))?;
    }
    let savepoint = running.filter(|running| running.kind.is_savepoint());
    let summary = format!("nothing has been saved for {silence}, though the job says RUNNING");
    let candidate = Candidate::new(Fault::NoRecentSuccess, summary)
        .also(savepoint.map(|s| format!("Savepoint {} has been in progress for {}.", s.key.id, evidence.elapsed(s))))
        .because("A restart now would replay all of that time.");
    Some(candidate.with(Severity::Critical))
}

pub fn failures_near_limit(evidence: &Evidence<'_>) -> Option<Candidate> {
    let job = evidence.job;
    let tolerated = job.checkpointing.config()?.tolerable_failures.filter(|&tolerated| tolerated > 0)?;
    // Flink's count ends with a success, or when it is exceeded. Only the adaptive scheduler forgets it at any restart.
    let is_set = |(option, value): (&str, &str)| {
        job.cluster_options.as_ref().and_then(|set| set.get(option)).is_some_and(|set| set.eq_ignore_ascii_case(value))
    };
    let is_adaptive = [("jobmanager.scheduler", "adaptive"), ("scheduler-mode", "reactive")].into_iter().any(is_set);
    let exceeded_at =
        evidence.exceptions().find(|exception| exception.is_from_checkpoints).map(|exception| exception.at);
    let reset_at = if is_adaptive { evidence.restarted_at() } else { exceeded_at };
    let newest_first = evidence.history.iter().rev();
    let since_reset =
        newest_first.take_while(|c| c.status != CheckpointStatus::Completed && Some(c.key.triggered_at) > reset_at);
    let failed: Vec<&Checkpoint> = since_reset.map(|c| &**c).filter(|c| c.uses_up_tolerance()).collect();
    // Flink lists its last success however old, so those that it has forgotten since then failed too.
    let success = evidence.last_completed().filter(|success| Some(success.key.triggered_at) > reset_at);
    let after_success = success.and_then(|success| evidence.history.iter().find(|c| c.key > success.key));
    let forgotten = success.zip(after_success.filter(|next| next.uses_up_tolerance()));
    let forgotten = forgotten.map_or(0, |(success, next)| next.key.id.abs_diff(success.key.id).saturating_sub(1));
    let in_a_row = (failed.len() as u64).saturating_add(forgotten).min(tolerated);

    let about = if forgotten > 0 { "up to " } else { "" };
    let summary = format!("{about}{in_a_row} of the {tolerated} tolerated failures are used up");
    let candidate =
        Candidate::new(Fault::FailuresNearLimit, summary).because("One failure beyond that restarts the job.");
    let is_close = in_a_row + 1 >= tolerated || in_a_row.saturating_mul(100) >= tolerated.saturating_mul(NEAR_PERCENT);
    (in_a_row > 0 && is_close && !evidence.has_ended()).then(|| candidate.with(Severity::Critical))
}

pub fn near_timeout(evidence: &Evidence<'_>) -> Option<Candidate> {
    let timeout = evidence.timeout?.as_setting();
    let longest = *evidence.slow.iter().filter(|c| c.status.is_finished()).max_by_key(|c| c.duration)?;
    let summary = match evidence.expired().count() {
        0 if !evidence.is_near_timeout(longest) => return None,
        0 => format!("a checkpoint took {} of the {timeout} allowed", evidence.elapsed(longest)),
        expired => format!("{expired} of {} checkpoints expired at {timeout}", evidence.recent.len()),
    };
    let candidate = Candidate::new(Fault::NearTimeout, summary)
        .because("An expired checkpoint saves nothing, and by default restarts the job.");
    Some(candidate.shown_by(Some(longest)))
}

pub fn near_interval(evidence: &Evidence<'_>) -> Option<Candidate> {
    let (usual, interval) = evidence.usual_duration().zip(evidence.interval).filter(|_| !evidence.slow.is_empty())?;
    let summary = format!("checkpoints take {usual}, and one is due every {}", interval.as_setting());
    let is_near = usual.0.saturating_mul(100) >= interval.0.saturating_mul(NEAR_PERCENT);
    is_near.then(|| Candidate::new(Fault::NearInterval, summary).because("The job is nearly always checkpointing."))
}

pub fn spikes(evidence: &Evidence<'_>) -> Option<Candidate> {
    let times = |slow: bool| {
        median(evidence.recent.iter().filter(|c| evidence.is_slow(c) == slow).map(|c| evidence.elapsed(c).0))
    };
    let (high, low) = (Millis(times(true)?), Millis(times(false)?));
    let summary = format!("{} of {} checkpoints took about {high}", evidence.slow.len(), evidence.recent.len());
    let candidate = Candidate::new(Fault::Spikes, summary).because(format!("Those between them take {low}."));
    // Of a checkpoint that expired, only the timeout is known.
    (evidence.recoveries() > 1 && high.0 / WORSENING_FACTOR >= low.0 && evidence.expired().next().is_none())
        .then(|| candidate.shown_by(evidence.slow.last().copied()))
}

pub fn worsening(evidence: &Evidence<'_>) -> Option<Candidate> {
    let durations = Some(evidence.completed_durations()).filter(|all| all.len() >= MIN_CHECKPOINTS_FOR_A_TREND)?;
    let third = durations.len() / 3;
    let (early, late) = (&durations[..third], &durations[durations.len() - third..]);
    let [from, to] = [early, late].map(|part| Millis(median(part.iter().copied()).unwrap_or(0)));
    let candidate = Candidate::new(Fault::Worsening, format!("checkpoints have gone from {from} to {to}"))
        .because("Each of the latest took longer than any of the earliest.");
    let is_large = to.0 / WORSENING_FACTOR >= from.0 && to >= SLOW_FLOOR && !evidence.slow.is_empty();
    (is_large && late.iter().min() > early.iter().max()).then_some(candidate)
}

pub fn deleted_on_cancel(evidence: &Evidence<'_>) -> Option<Candidate> {
    let config = evidence.job.checkpointing.config().filter(|config| config.interval.is_some())?;
    config.retention.filter(|&retention| retention != Retention::OnFailureAndCancel)?;
    let candidate = Candidate::new(Fault::DeletedOnCancel, "cancelling the job would leave no checkpoint")
        .because("Its state would then survive only in a savepoint.");
    (!evidence.has_ended()).then(|| candidate.with(Severity::Info))
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn only_a_success_or_exceeding_it_resets_the_count_of_failures() {
        let failing = |job: JobBuilder| job.failures(2, FailureKind::Storage, |_| ());
        let job = failing(JobBuilder::new().configure(|config| config.tolerable_failures = Some(4)).calm(10));
        let is_near = |job: JobBuilder| failing(job).warnings().contains(&"failures-near-limit");
        assert!(is_near(job.clone().throws(0, JOIN, "java.io.IOException: unrelated")));
        assert!(!is_near(job.clone().option("scheduler-mode", "REACTIVE").throws(0, JOIN, "java.io.IOException")));
        assert!(!is_near(job.calm(1)));
    }

    #[test]
    fn an_upload_of_everything_is_given_half_the_timeout() {
        let job = JobBuilder::new().configure(|c| (c.interval, c.timeout) = (Some(Millis(MINUTE)), Some(Millis(HOUR))));
        let long = |job: JobBuilder| job.checkpoints(1, |_, row| row.at(JOIN).upload(12 * MINUTE, 100 * GIB));
        let (savepoint, upgrade) =
            (long(job.clone().calm(10)).last_is_savepoint(), long(job.restored_from_savepoint()));
        for job in [savepoint, upgrade] {
            assert_eq!(job.clone().warnings(), [""; 0]);
            assert_eq!(job.clone().calm(2).diagnose().verdict, Verdict::Healthy);
            assert_eq!(job.clone().last_is_in_progress().diagnose().verdict, Verdict::Unknown);
            assert!(job.last_is_in_progress().wait(20 * MINUTE).warnings().contains(&"no-recent-success"));
        }
    }
}
