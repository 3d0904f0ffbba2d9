//! What the rules read: the latest checkpoints, and the restarts, errors and metrics of the same time.

mod bottleneck;
mod charges;
mod failures;
mod gauges;
mod load;
pub mod plan;
mod profiles;
mod restarts;
mod stalls;
mod watermarks;

use std::sync::Arc;

pub use self::bottleneck::{BUSY_FROM, Queues};
pub use self::charges::Charges;
pub use self::failures::WantedLog;
pub use self::load::{Load, METRIC_PERIOD, SATURATED_FROM};
pub use self::restarts::Recurrence;
pub use self::stalls::Standstill;
use super::harm::{Strain, Yardstick, lasts};
use crate::analysis::focus;
use crate::analysis::stats::median;
use crate::model::{Checkpoint, CheckpointStatus, FailureKind, Job, Millis, SubtaskRef, Timestamp};

const WINDOW: usize = 20;
/// No rule looks further back, so the work does not grow with the history.
pub const HISTORY: usize = 1_000;
/// A checkpoint is near its timeout from this share of it, in percent.
pub const NEAR_PERCENT: u64 = 80;
/// A cause is named when it costs this share of the slow checkpoints' time.
const CAUSE_SHARE: f64 = 0.2;
/// A JVM that spends less of its time in garbage collection is not worth a word.
pub const NOTABLE_COLLECTING: f64 = 0.15;
/// Flink caches its answers this long.
const ANSWER_AGE: Millis = Millis(3_000);
const MIN_ID_GAPS: usize = 3;
/// Nothing saved for this many periods is a long time.
const SILENT_PERIODS: u64 = 3;
/// Flink's answers are a few seconds old, and a job needs a moment to start.
pub const SILENCE_FLOOR: Millis = Millis(20_000);

pub struct Evidence<'a> {
    pub job: &'a Job,
    /// The moment that is judged. For a job that has ended, that is its end.
    pub now: Timestamp,
    pub interval: Option<Millis>,
    pub timeout: Option<Millis>,
    pub yardstick: Option<Yardstick>,
    pub load: Load<'a>,
    /// The latest checkpoints and savepoints under the present settings, oldest first.
    pub history: &'a [Arc<Checkpoint>],
    /// The latest finished checkpoints and any that is overdue, oldest first, without savepoints and warm-up.
    pub recent: Vec<&'a Checkpoint>,
    /// Those of `recent` that were slow, expired or are overdue. Empty if that was a one-off, or is over.
    pub slow: Vec<&'a Checkpoint>,
    /// The ones to explain: `slow` or, while there is no harm, those that are long all the same.
    pub studied: Vec<&'a Checkpoint>,
    /// The critical paths of `studied`.
    pub charges: Charges<'a>,
    /// Those of `slow` that have no critical path, and are not just repeating one that has.
    pub stalled: Vec<&'a Checkpoint>,
    pub overdue: Option<&'a Checkpoint>,
    /// The latest checkpoint failed or is overdue.
    pub is_failing: bool,
}

impl<'a> Evidence<'a> {
    pub fn gather(job: &'a Job) -> Self {
        let (config, current) = (job.checkpointing.config(), job.current_checkpoints());
        let history = &current[current.len().saturating_sub(HISTORY)..];
        let mut evidence = Self {
            job,
            now: job.ended_at.map_or(job.as_of, |end| end.min(job.as_of)),
            interval: config.and_then(|config| config.interval),
            timeout: config.and_then(|config| config.timeout),
            yardstick: Yardstick::new(job, history),
            load: Load::of(job),
            history,
            recent: Vec::new(),
            slow: Vec::new(),
            studied: Vec::new(),
            charges: Charges::default(),
            stalled: Vec::new(),
            overdue: None,
            is_failing: false,
        };
        let overdue_after = evidence.overdue_after();
        evidence.overdue = evidence.find_overdue(overdue_after);
        evidence.recent = evidence.window();
        evidence.is_failing = evidence.recent.last().is_some_and(|latest| {
            latest.status != CheckpointStatus::Completed && latest.failure_kind != Some(FailureKind::Interrupted)
        });
        evidence.slow = evidence.lasting_slowness(overdue_after);
        evidence.studied = if evidence.slow.is_empty() { evidence.lasting_heaviness() } else { evidence.slow.clone() };
        evidence.charges = Charges::of(&evidence.studied, evidence.now);
        evidence.stalled = evidence.unaccounted_stalls();
        evidence
    }

    fn overdue_after(&self) -> Millis {
        let patience = [self.interval.map(|i| i.0.saturating_mul(2)), self.timeout.map(|timeout| timeout.0 / 2)];
        focus::overdue_after(self.job).max(Millis(patience.into_iter().flatten().min().unwrap_or(0)))
    }

    fn find_overdue(&self, overdue_after: Millis) -> Option<&'a Checkpoint> {
        // After an expiry, the one in progress is only the next to expire.
        let latest = self.history.iter().rfind(|c| c.status.is_finished() && !c.kind.is_savepoint());
        let is_expiring = latest.is_some_and(|latest| latest.failure_kind == Some(FailureKind::Expired));
        // One that seems to outlast its timeout is from a cached answer, unless it is only being finalized.
        let is_alive =
            |c: &Checkpoint| c.acknowledged == c.subtasks || self.timeout.is_none_or(|t| self.elapsed(c) <= t);
        let mut running = self
            .in_progress()
            .filter(|c| !is_expiring && !c.kind.is_savepoint() && is_alive(c) && !self.is_given_time(c));
        running.find(|checkpoint| self.elapsed(checkpoint) > overdue_after)
    }

    /// A savepoint uploads all the state, and so does the first checkpoint of a job that started from one.
    fn uploads_everything_once(&self, checkpoint: &Checkpoint) -> bool {
        let restore = self.job.latest_restore.as_ref().filter(|restore| restore.from_savepoint);
        checkpoint.kind.is_savepoint()
            || restore.is_some_and(|r| r.checkpoint_id.checked_add(1) == Some(checkpoint.key.id))
    }

    /// It is expected to be long, and has used less than half of the timeout.
    pub fn is_given_time(&self, checkpoint: &Checkpoint) -> bool {
        self.uploads_everything_once(checkpoint) && self.timeout.is_some_and(|t| self.elapsed(checkpoint).0 < t.0 / 2)
    }

    /// How many ids are missing between the latest checkpoints, if most follow a gap. A missed poll leaves only one.
    pub fn unlisted_ids(&self) -> Option<u64> {
        let whole =
            &self.history[self.history.partition_point(|c| Some(c.key.triggered_at) <= self.job.trimmed_until)..];
        let latest = whole.windows(2).rev().take(2 * MIN_ID_GAPS - 1);
        let gaps = latest.map(|pair| pair[1].key.id.abs_diff(pair[0].key.id).saturating_sub(1)).filter(|&ids| ids > 0);
        (gaps.clone().count() >= MIN_ID_GAPS).then(|| gaps.fold(0, u64::saturating_add))
    }

    /// Checkpoints and savepoints, oldest first.
    pub fn in_progress(&self) -> impl Iterator<Item = &'a Checkpoint> {
        let latest = &self.history[self.history.len().saturating_sub(WINDOW)..];
        latest.iter().map(|checkpoint| &**checkpoint).filter(|c| c.status == CheckpointStatus::InProgress)
    }

    fn window(&self) -> Vec<&'a Checkpoint> {
        let reach = Millis(self.interval.unwrap_or_default().0.saturating_mul(WINDOW as u64));
        // Flink lists its latest failure for ever, however many checkpoints it has forgotten since.
        let is_cut_off = |pair: &[Arc<Checkpoint>]| {
            let unseen = pair[1].key.id.saturating_sub(pair[0].key.id).saturating_sub(1);
            unseen > WINDOW as i64 / 2 || (unseen > 0 && pair[1].key.triggered_at.since(pair[0].ended_at()) > reach)
        };
        let unbroken = &self.history[self.history.windows(2).rposition(is_cut_off).map_or(0, |cut| cut + 1)..];
        let is_judged = |c: &&Checkpoint| {
            (c.status.is_finished() && !c.kind.is_savepoint()) || self.overdue.is_some_and(|o| o.key == c.key)
        };
        let mut recent: Vec<&Checkpoint> = unbroken.iter().rev().map(|c| &**c).filter(is_judged).take(WINDOW).collect();
        recent.reverse();
        // A job's first checkpoint also loads classes and opens connections.
        if recent.len() > 2 && recent[0].key.id == 1 && recent[0].status == CheckpointStatus::Completed {
            recent.remove(0);
        }
        recent.retain(|c| {
            !(c.is_completed_checkpoint()
                && self.uploads_everything_once(c)
                && self.strain(c) > Strain::Light
                && !self.is_near_timeout(c))
        });
        recent
    }

    pub fn strain(&self, checkpoint: &Checkpoint) -> Strain {
        self.yardstick.map_or(Strain::Light, |yardstick| yardstick.strain(checkpoint, self.elapsed(checkpoint)))
    }

    fn lasting_slowness(&self, overdue_after: Millis) -> Vec<&'a Checkpoint> {
        let is_slow = |checkpoint: &Checkpoint| match checkpoint.failure_kind {
            // A cancellation or a restart does not make up for the hang that it ended.
            Some(FailureKind::Interrupted) => self.elapsed(checkpoint) > overdue_after,
            Some(kind) => kind == FailureKind::Expired,
            None => checkpoint.status == CheckpointStatus::InProgress || self.strain(checkpoint) >= Strain::Slow,
        };
        if self.is_relapsing() {
            return self.recent.iter().copied().filter(|checkpoint| is_slow(checkpoint)).collect();
        }
        let slow = self.lasting(is_slow);
        let is_grave = |c: &&Checkpoint| {
            c.status != CheckpointStatus::Completed || self.elapsed(c) > overdue_after || self.is_near_timeout(c)
        };
        // One slow checkpoint is chance, and so are two that are apart and left room.
        let is_chance = match slow[..] {
            [_] => true,
            [a, b] => a.key.id.abs_diff(b.key.id) > 1 && self.strain(a).min(self.strain(b)) < Strain::Crowding,
            _ => false,
        };
        if is_chance && !slow.iter().any(is_grave) { Vec::new() } else { slow }
    }

    /// A recent checkpoint crowded its interval, and the one in progress is slow already. That is neither chance nor over.
    fn is_relapsing(&self) -> bool {
        let is_slow_already = |checkpoint: &Checkpoint| {
            let surely = self.elapsed(checkpoint).saturating_sub(ANSWER_AGE);
            !self.uploads_everything_once(checkpoint)
                && self.yardstick.is_some_and(|y| y.strain(checkpoint, surely) >= Strain::Slow)
        };
        let has_crowded = |checkpoint: &&Checkpoint| {
            checkpoint.is_completed_checkpoint() && self.strain(checkpoint) == Strain::Crowding
        };
        self.in_progress().any(is_slow_already) && self.recent.iter().any(has_crowded)
    }

    fn lasting_heaviness(&self) -> Vec<&'a Checkpoint> {
        let heavy = self.lasting(|c| c.is_completed_checkpoint() && self.strain(c) >= Strain::Heavy);
        if heavy.len() > 2 { heavy } else { Vec::new() }
    }

    /// Those of `recent` that show a trouble. Empty once that is over.
    pub fn lasting(&self, shows_it: impl Fn(&Checkpoint) -> bool) -> Vec<&'a Checkpoint> {
        let positions: Vec<usize> = (0..self.recent.len()).filter(|&n| shows_it(self.recent[n])).collect();
        let goes_on = lasts(&positions, self.recent.len());
        positions.into_iter().filter(|_| goes_on).map(|n| self.recent[n]).collect()
    }

    /// When the run began that `member` is part of. Only a calm of over half a window breaks a run.
    fn run_began_at(
        &self,
        member: &Checkpoint,
        is_part: impl Fn(&Checkpoint) -> bool,
        is_calm: fn(&Checkpoint) -> bool,
    ) -> Timestamp {
        let (mut began_at, mut calm) = (member.key.triggered_at, 0);
        for earlier in self.history.iter().rev().skip_while(|checkpoint| checkpoint.key != member.key).skip(1) {
            if is_part(earlier) {
                (began_at, calm) = (earlier.key.triggered_at, 0);
            } else if calm == WINDOW / 2 {
                break;
            } else {
                calm += usize::from(is_calm(earlier));
            }
        }
        began_at
    }

    pub fn is_slow(&self, checkpoint: &Checkpoint) -> bool {
        self.slow.iter().any(|slow| slow.key == checkpoint.key)
    }

    /// How often a slow checkpoint was followed by one that was not.
    pub fn recoveries(&self) -> usize {
        self.recent.windows(2).filter(|pair| self.is_slow(pair[0]) && !self.is_slow(pair[1])).count()
    }

    pub fn is_near_timeout(&self, checkpoint: &Checkpoint) -> bool {
        self.timeout.is_some_and(|timeout| self.elapsed(checkpoint).0 >= timeout.0 / 100 * NEAR_PERCENT)
    }

    pub fn elapsed(&self, checkpoint: &Checkpoint) -> Millis {
        checkpoint.elapsed(self.now).unwrap_or_default()
    }

    /// In ms, oldest first.
    pub fn completed_durations(&self) -> Vec<u64> {
        let completed = self.recent.iter().filter(|checkpoint| checkpoint.is_completed_checkpoint());
        completed.filter_map(|checkpoint| Some(checkpoint.duration?.0)).collect()
    }

    pub fn usual_duration(&self) -> Option<Millis> {
        median(self.completed_durations()).map(Millis)
    }

    pub fn expired(&self) -> impl Iterator<Item = &'a Checkpoint> + Clone {
        self.slow.iter().copied().filter(|checkpoint| checkpoint.failure_kind == Some(FailureKind::Expired))
    }

    /// The one before it in Flink's numbering, if that was recorded.
    pub fn predecessor(&self, checkpoint: &Checkpoint) -> Option<&'a Checkpoint> {
        let position = self.history.iter().rposition(|other| other.key == checkpoint.key)?;
        let before = self.history.get(position.checked_sub(1)?)?;
        (before.key.id.checked_add(1) == Some(checkpoint.key.id)).then_some(&**before)
    }

    /// The job entered its present state only after the moment that is judged.
    fn is_state_later(&self) -> bool {
        self.job.state_since > Some(self.job.as_of)
    }

    pub fn is_running(&self) -> bool {
        self.job.state.is_running() || self.is_state_later()
    }

    pub fn has_failed(&self) -> bool {
        self.job.state.is_failure() && !self.is_state_later()
    }

    pub fn has_ended(&self) -> bool {
        self.job.state.has_ended() && !self.is_state_later()
    }

    /// It ran to the end of its input, and was not stopped.
    pub fn has_finished(&self) -> bool {
        let was_stopped = self.history.last().is_some_and(|last| last.kind.is_savepoint());
        self.has_ended() && self.job.state.has_finished() && !was_stopped
    }

    /// Whether every task that has not finished is running, without which Flink triggers nothing.
    pub fn are_tasks_running(&self) -> bool {
        let mut tasks = self.job.tasks.values();
        self.is_running() && tasks.all(|tasks| [tasks.without_slot, tasks.deploying, tasks.initializing] == [0; 3])
    }

    /// From one completed checkpoint to the next, if all goes as usual.
    pub fn period(&self) -> Option<Millis> {
        let min_pause = self.job.checkpointing.config()?.min_pause.unwrap_or_default();
        Some(self.interval?.max(min_pause).saturating_add(self.usual_duration().unwrap_or_default()))
    }

    pub fn last_completed(&self) -> Option<&'a Checkpoint> {
        self.history.iter().rfind(|checkpoint| checkpoint.status == CheckpointStatus::Completed).map(|c| &**c)
    }

    /// Since when nothing is known to have been saved.
    pub fn unsaved_since(&self) -> Option<Timestamp> {
        let is_cut = self.history.len() == HISTORY;
        let last = self.last_completed().or(self.history.first().map(|first| &**first).filter(|_| is_cut));
        let saved_at = |c: &Checkpoint| if self.uploads_everything_once(c) { c.ended_at() } else { c.key.triggered_at };
        last.map(saved_at).max(self.job.unchanged_since.or(self.job.started_at))
    }

    /// The time from `since` to now, if several checkpoints should have completed in it.
    pub fn long_silence(&self, since: Timestamp) -> Option<Millis> {
        let floor = if self.is_failing { Millis::ZERO } else { SILENCE_FLOOR };
        let least = Millis(self.period()?.0.saturating_mul(SILENT_PERIODS)).max(floor);
        Some(self.now.since(since)).filter(|&silence| silence > least)
    }

    /// The studied checkpoints that have a critical path.
    fn explained(&self) -> impl Iterator<Item = &&'a Checkpoint> {
        self.studied.iter().filter(|checkpoint| !checkpoint.critical_path().is_empty())
    }

    pub fn is_worth_naming(&self, cost: Millis) -> bool {
        let total_ms: f64 =
            self.explained().chain(&self.stalled).map(|checkpoint| self.elapsed(checkpoint).0 as f64).sum();
        cost > Millis::ZERO && cost.0 as f64 >= total_ms * CAUSE_SHARE
    }

    /// "holds up 12 of 13 checkpoints". Failures that repeat an explained one are not counted, hence "at least".
    pub fn holds_up(&self, checkpoints: usize) -> String {
        let has_uncounted = self.studied.len() - self.explained().count() > self.stalled.len();
        match (checkpoints, self.recent.len()) {
            (_, 1) => "holds up the only checkpoint so far".to_owned(),
            (some, all) if has_uncounted && some < all => format!("holds up at least {some} of {all} checkpoints"),
            (some, all) => format!("holds up {some} of {all} checkpoints"),
        }
    }

    pub fn label(&self, operator: &'a str) -> &'a str {
        self.job.operator_label(operator)
    }

    /// "aggregate subtask 5 on tm-2"
    pub fn describe(&self, subtask: &SubtaskRef) -> String {
        let place = subtask.taskmanager.as_ref().map(|id| format!(" on {id}")).unwrap_or_default();
        format!("{} subtask {}{place}", self.job.operator_label(&subtask.operator), subtask.index)
    }
}
