//! Whether a checkpoint hurt the job. Large and steady does not.

use std::sync::Arc;

use crate::analysis::stats::percentile;
use crate::model::{Charge, ChargeKind, Checkpoint, Job, Millis, Phase};

/// Nothing quicker is slow, whatever the interval.
pub const SLOW_FLOOR: Millis = Millis(1_000);
/// In percent of the budget, which is the interval or the timeout, whichever is shorter.
const CROWDING_PERCENT: u64 = 75;
const LOPSIDED_UPLOAD_PERCENT: u64 = 50;
const HELD_UP_PERCENT: u64 = 33;
/// From here on a snapshot call stops processing for too long, and a break with the job's habit matters.
const NOTICEABLE_PERCENT: u64 = 10;
const NOTICEABLE_FLOOR: Millis = Millis(2_000);
const HABIT_FACTOR: u64 = 5;
const HABIT_CHECKPOINTS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strain {
    Light,
    /// Long, but only uploading, and with room to spare.
    Heavy,
    Slow,
    /// It took most of the interval or the timeout.
    Crowding,
}

/// What a checkpoint of this job is held against.
#[derive(Clone, Copy)]
pub struct Yardstick {
    budget: Millis,
    crowding_from: Millis,
    /// How long its quicker checkpoints take, and what they upload.
    pub habit: Option<Millis>,
    usual_upload_bytes: Option<u64>,
}

impl Yardstick {
    /// `None` without the settings.
    pub fn new(job: &Job, history: &[Arc<Checkpoint>]) -> Option<Self> {
        let config = job.checkpointing.config()?;
        let lower_quartile = |value: fn(&Checkpoint) -> Option<u64>| {
            let completed = history.iter().rev().filter(|c| c.is_completed_checkpoint()).take(HABIT_CHECKPOINTS);
            percentile(&mut completed.filter_map(|checkpoint| value(checkpoint)).collect::<Vec<u64>>(), 25)
        };
        // Flink's summary remembers the calm that its history of ten has forgotten, though not other settings.
        let lifetime = Some(job.lifetime).filter(|_| job.unchanged_since == job.started_at).unwrap_or_default();
        let lifetime_upload = lifetime.checkpointed_bytes.or(lifetime.state_bytes).map(|bytes| bytes.average as u64);
        let lifetime_ms = lifetime.duration_ms.map(|spread| spread.p50.unwrap_or(spread.average as u64));
        let habit_ms = [lower_quartile(|c| Some(c.duration?.0)), lifetime_ms.filter(|&ms| ms > 0)];
        let upload_bytes = [lower_quartile(|c| Some(c.uploaded()?.0)), lifetime_upload];
        // A minimum pause keeps time free between checkpoints, however much of the interval they take.
        let paused_ms = config.min_pause.unwrap_or_default().0.saturating_mul(100) / (100 - CROWDING_PERCENT);
        let room = config.interval.map(|interval| interval.max(Millis(paused_ms))).into_iter().chain(config.timeout);
        Some(Self {
            crowding_from: Millis(room.min()?.0.saturating_mul(CROWDING_PERCENT) / 100).max(SLOW_FLOOR),
            budget: config.interval.into_iter().chain(config.timeout).min()?,
            habit: habit_ms.into_iter().flatten().min().map(Millis),
            usual_upload_bytes: upload_bytes.into_iter().flatten().min(),
        })
    }

    fn share(self, percent: u64) -> Millis {
        Millis(self.budget.0.saturating_mul(percent) / 100).max(SLOW_FLOOR)
    }

    pub fn strain(self, checkpoint: &Checkpoint, elapsed: Millis) -> Strain {
        let noticeable = self.share(NOTICEABLE_PERCENT).max(NOTICEABLE_FLOOR);
        if elapsed >= self.crowding_from {
            return Strain::Crowding;
        } else if elapsed < noticeable.min(self.share(HELD_UP_PERCENT)) {
            return Strain::Light;
        }
        let phase = |phase: Phase| checkpoint.digest.as_ref().and_then(|digest| digest.critical_phases.get(phase));
        let held_up = phase(Phase::Async).map(|upload| elapsed.saturating_sub(upload));
        let upload = || {
            let uploads = checkpoint.critical_path().iter().filter(|charge| charge.kind == ChargeKind::Async);
            uploads.max_by_key(|charge| charge.time).filter(|charge| charge.time.0 >= elapsed.0 / 2)
        };
        // After a compaction there is more to upload, and that takes longer.
        let has_more_to_upload = |upload: &Charge| {
            let uploaded = checkpoint.uploaded().zip(self.usual_upload_bytes);
            let times_more = uploaded.map_or(0.0, |(bytes, usual)| bytes.0 as f64 / usual.max(1) as f64);
            let times_longer = elapsed.0 as f64 / self.habit.unwrap_or(elapsed).0.max(1) as f64;
            upload.uploads_most() || (times_more >= 2.0 && times_longer < times_more * HABIT_FACTOR as f64)
        };
        let is_lopsided = |upload: &Charge| {
            let is_compaction = upload.uploads_most() && !upload.holds_most() && upload.full_state.is_some();
            !is_compaction && upload.peers_time.is_some_and(|peers| peers.0 <= upload.time.0 / Charge::OUTLIER_FACTOR)
        };
        let breaks_habit = elapsed >= noticeable && self.habit.is_some_and(|habit| elapsed.0 / HABIT_FACTOR >= habit.0);
        let is_slow = held_up >= Some(self.share(HELD_UP_PERCENT))
            || phase(Phase::Sync) >= Some(noticeable)
            || (elapsed >= self.share(LOPSIDED_UPLOAD_PERCENT) && upload().is_some_and(is_lopsided))
            || (breaks_habit && !upload().is_some_and(has_more_to_upload));
        match is_slow {
            true => Strain::Slow,
            false if elapsed >= self.share(HELD_UP_PERCENT) => Strain::Heavy,
            false => Strain::Light,
        }
    }
}

/// Whether a trouble seen at these positions among `count` checkpoints goes on.
/// It is over only after a calm longer than any that it has shown, so that a verdict does not flap.
pub fn lasts(positions: &[usize], count: usize) -> bool {
    let longest_gap = positions.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0);
    positions.last().is_some_and(|last| count - 1 - last <= 2 * longest_gap + 2)
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn terabytes_that_upload_steadily_in_half_the_interval_are_no_harm() {
        let job = JobBuilder::new().checkpoints(20, |_, row| row.at(JOIN).upload(5 * MINUTE, 20 * GIB));
        assert_eq!(job.diagnose().verdict, Verdict::Healthy);
    }

    #[test]
    fn a_break_with_the_jobs_habit_is_harm_unless_there_was_more_to_upload() {
        let slower = &["slow-storage", "worsening"][..];
        for (bytes, expected) in [(GIB, slower), (9 * GIB / 4, slower), (12 * GIB, &[])] {
            let job = JobBuilder::new().calm(14).checkpoints(6, |_, row| row.at(JOIN).upload(2 * MINUTE, bytes));
            assert_eq!(job.warnings(), expected);
        }
    }

    #[test]
    fn uploads_do_not_crowd_a_job_that_pauses_as_long_after_each() {
        let job = JobBuilder::new().configure(|config| config.timeout = Some(Millis(HOUR)));
        let job = job.checkpoints(20, |_, row| row.at(JOIN).upload(8 * MINUTE, 20 * GIB));
        let paused = job.clone().configure(|config| config.min_pause = Some(Millis(10 * MINUTE)));
        assert_eq!([job, paused].map(|job| job.diagnose().verdict), [Verdict::Unhealthy, Verdict::Healthy]);
    }

    #[test]
    fn a_long_checkpoint_is_not_forgotten_while_the_next_long_one_is_in_progress() {
        let job = JobBuilder::new().configure(|config| config.timeout = Some(Millis(HOUR))).calm(10);
        let job = job.checkpoints(1, |_, row| row.at(JOIN).sync(9 * MINUTE)).calm(5).last_is_in_progress();
        assert_eq!((job.diagnose().verdict, job.wait(3 * MINUTE).first().kind), (Verdict::Healthy, Kind::SlowSync));
    }

    #[test]
    fn one_long_checkpoint_is_no_verdict_and_is_then_forgotten() {
        let job = JobBuilder::new().calm(15).checkpoints(1, |_, row| row.at(JOIN).upload(460 * SECOND, GIB));
        let job = job.configure(|config| config.timeout = Some(Millis(HOUR)));
        assert_eq!(job.diagnose().verdict, Verdict::Unknown);
        assert_eq!(job.calm(1).diagnose().verdict, Verdict::Healthy);
    }
}
