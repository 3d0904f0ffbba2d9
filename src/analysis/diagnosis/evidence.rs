//! Which checkpoints the rules judge, and which of those are slow.

use std::collections::BTreeMap;

use crate::analysis::critical_path::holder;
use crate::analysis::focus;
use crate::analysis::stats::{median, percentile};
use crate::model::{
    Charge, ChargeKind, Checkpoint, CheckpointKey, CheckpointStatus, FailureKind, Job, Millis, Stall, SubtaskRef,
};

const WINDOW: usize = 20;
/// This many of the newest failures may still get their late reports.
const AWAITING_REPORTS: usize = 2;
/// Nothing quicker is slow, whatever the interval.
pub const SLOW_FLOOR: Millis = Millis(500);
/// Slow is at least one part in this many of the interval or the timeout.
const SLOW_FRACTION: u64 = 3;
/// Also slow: this many times the lower quartile, if that is over a second and a twentieth of the interval.
const SPIKE_FACTOR: u64 = 5;
const SPIKE_FLOOR: Millis = Millis(1_000);
const SPIKE_FRACTION: u64 = 20;
/// A cause is named when it costs this share of the slow checkpoints' time.
const CAUSE_SHARE: f64 = 0.2;
/// One subtask, operator or TaskManager stands for a set of charges when it has this share of their time.
const DOMINANT_SHARE: f64 = 0.7;

pub struct Evidence<'a> {
    pub job: &'a Job,
    pub interval: Option<Millis>,
    pub timeout: Option<Millis>,
    /// The latest finished checkpoints and any that is overdue, oldest first, without savepoints and warm-up.
    pub recent: Vec<&'a Checkpoint>,
    /// Those of `recent` that were slow, expired or are overdue. Empty if that was a one-off, or is over.
    pub slow: Vec<&'a Checkpoint>,
    /// Those of `slow` that have no critical path, and are not just repeating one that has.
    pub stalled: Vec<&'a Checkpoint>,
    pub overdue: Option<&'a Checkpoint>,
    /// The latest checkpoint failed or is overdue.
    pub is_failing: bool,
}

impl<'a> Evidence<'a> {
    pub fn gather(job: &'a Job) -> Self {
        let config = job.checkpointing.config();
        let (interval, timeout) = (config.and_then(|c| c.interval), config.and_then(|c| c.timeout));
        let patience = [interval.map(|interval| interval.0.saturating_mul(2)), timeout.map(|timeout| timeout.0 / 2)];
        let patience = patience.into_iter().flatten().min().map(Millis);
        // After an expiry, the one in progress is only the next to expire.
        let newest_first = || job.current_checkpoints().iter().rev().map(|checkpoint| &**checkpoint);
        let is_expiring = newest_first()
            .find(|c| c.status.is_finished())
            .is_some_and(|c| c.failure_kind == Some(FailureKind::Expired));
        let overdue = focus::overdue(job)
            .map(|c| &**c)
            .filter(|c| !is_expiring && !c.kind.is_savepoint() && c.elapsed(job.as_of) > patience)
            // One that seems to outlast its timeout is from an answer that Flink had cached.
            .filter(|c| timeout.is_none() || c.elapsed(job.as_of) <= timeout);
        let judged = newest_first()
            .filter(|c| (c.status.is_finished() && !c.kind.is_savepoint()) || overdue.is_some_and(|o| o.key == c.key));
        let mut recent: Vec<&Checkpoint> = judged.take(WINDOW).collect();
        recent.reverse();
        // A job's first checkpoint also loads classes and opens connections.
        if recent.len() > 2 && recent[0].key.id == 1 && recent[0].status == CheckpointStatus::Completed {
            recent.remove(0);
        }
        let is_failing = recent
            .last()
            .is_some_and(|latest| latest.status == CheckpointStatus::InProgress || counts_as_failure(latest));
        let mut evidence =
            Self { job, interval, timeout, recent, slow: Vec::new(), stalled: Vec::new(), overdue, is_failing };
        evidence.slow = evidence.lasting_slowness(focus::overdue_after(job).max(patience.unwrap_or_default()));
        evidence.stalled = evidence.unaccounted_stalls();
        evidence
    }

    /// Late reports take time, so the newest failures often lack those that explained the ones before them.
    fn unaccounted_stalls(&self) -> Vec<&'a Checkpoint> {
        let holders: Vec<&Charge> =
            self.slow.iter().filter_map(|checkpoint| holder(checkpoint.critical_path())).collect();
        let is_accounted_for = |stall: &Stall| {
            holders.iter().any(|Charge { kind, subtask, .. }| {
                let is_there = stall.subtasks.is_empty()
                    || stall
                        .subtasks
                        .iter()
                        .any(|silent| silent.index == subtask.index || silent.taskmanager == subtask.taskmanager);
                *kind != ChargeKind::Queue && subtask.operator == stall.operator && is_there
            })
        };
        let is_new = |checkpoint: &&Checkpoint| {
            !checkpoint.stalls().is_empty() && !checkpoint.stalls().iter().any(is_accounted_for)
        };
        let stalled: Vec<&Checkpoint> = self.slow.iter().copied().filter(is_new).collect();
        let longest_explained = self.explained().map(|checkpoint| self.elapsed(checkpoint)).max().unwrap_or_default();
        let may_yet_report =
            stalled.len() <= AWAITING_REPORTS && stalled.iter().all(|c| self.elapsed(c).0 / 2 <= longest_explained.0);
        if may_yet_report { Vec::new() } else { stalled }
    }

    /// The slow checkpoints that have a critical path.
    fn explained(&self) -> impl Iterator<Item = &&'a Checkpoint> {
        self.slow.iter().filter(|checkpoint| !checkpoint.critical_path().is_empty())
    }

    fn budget(&self) -> Option<Millis> {
        self.interval.into_iter().chain(self.timeout).min()
    }

    /// `None` without the settings.
    pub fn slow_from(&self) -> Option<Millis> {
        let budget = self.budget()?;
        let quick_ms = percentile(&mut self.completed_durations(), 25).unwrap_or(u64::MAX);
        let spike = Millis(quick_ms.saturating_mul(SPIKE_FACTOR).max(budget.0 / SPIKE_FRACTION)).max(SPIKE_FLOOR);
        Some(Millis(budget.0 / SLOW_FRACTION).max(SLOW_FLOOR).min(spike))
    }

    fn lasting_slowness(&self, overdue_after: Millis) -> Vec<&'a Checkpoint> {
        let Some((budget, slow_from)) = self.budget().zip(self.slow_from()) else { return Vec::new() };
        let is_slow = |checkpoint: &Checkpoint| match checkpoint.failure_kind {
            // A cancellation or a restart does not make up for the hang that it ended.
            Some(FailureKind::Interrupted) => self.elapsed(checkpoint) > overdue_after,
            Some(kind) => kind == FailureKind::Expired,
            None => self.elapsed(checkpoint) >= slow_from,
        };
        let positions: Vec<usize> = (0..self.recent.len()).filter(|&n| is_slow(self.recent[n])).collect();
        let Some(&last) = positions.last() else { return Vec::new() };

        let quiet_since = self.recent.len() - 1 - last;
        let longest_gap = positions.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(1);
        let is_over = quiet_since > 2 * longest_gap + 2;
        let latest = self.recent[last];
        let is_grave =
            latest.status != CheckpointStatus::Completed || (quiet_since == 0 && self.elapsed(latest) >= budget);
        if is_over || (positions.len() == 1 && !is_grave) {
            return Vec::new();
        }
        positions.into_iter().map(|n| self.recent[n]).collect()
    }

    pub fn elapsed(&self, checkpoint: &Checkpoint) -> Millis {
        checkpoint.elapsed(self.job.as_of).unwrap_or_default()
    }

    /// In ms, oldest first.
    pub fn completed_durations(&self) -> Vec<u64> {
        self.recent
            .iter()
            .filter(|c| c.is_completed_checkpoint())
            .filter_map(|checkpoint| Some(checkpoint.duration?.0))
            .collect()
    }

    pub fn usual_duration(&self) -> Option<Millis> {
        median(self.completed_durations()).map(Millis)
    }

    pub fn failed(&self, kind: FailureKind) -> impl Iterator<Item = &'a Checkpoint> + Clone {
        self.recent.iter().copied().filter(move |checkpoint| checkpoint.failure_kind == Some(kind))
    }

    /// The slow checkpoints' critical paths. Late reports can outlast a checkpoint, and are scaled to its length.
    pub fn charges(&self) -> Charges<'a> {
        let mut charges: Vec<Weighed<'a>> = Vec::new();
        for &checkpoint in &self.slow {
            let scale = (self.elapsed(checkpoint).0 as f64 / checkpoint.critical_path_ms()).min(1.0);
            let weigh = |charge: &'a Charge| Weighed { checkpoint, charge, cost_ms: charge.time.0 as f64 * scale };
            charges.extend(checkpoint.critical_path().iter().map(weigh));
        }
        Charges(charges)
    }

    pub fn is_worth_naming(&self, cost: Millis) -> bool {
        let total_ms: f64 =
            self.explained().chain(&self.stalled).map(|checkpoint| self.elapsed(checkpoint).0 as f64).sum();
        cost > Millis::ZERO && cost.0 as f64 >= total_ms * CAUSE_SHARE
    }

    /// "holds up 12 of 13 checkpoints". Failures that repeat an explained one are not counted, hence "at least".
    pub fn holds_up(&self, checkpoints: usize) -> String {
        match (checkpoints, self.recent.len()) {
            (_, 1) => "holds up the only checkpoint so far".to_owned(),
            (some, all) => {
                let uncounted = self.slow.len() - self.explained().count() > self.stalled.len();
                format!(
                    "holds up {}{some} of {all} checkpoints",
                    if uncounted && some < all { "at least " } else { "" }
                )
            }
        }
    }

    /// "aggregate subtask 5 on tm-2"
    pub fn describe(&self, subtask: &SubtaskRef) -> String {
        let place = subtask.taskmanager.as_ref().map(|id| format!(" on {id}")).unwrap_or_default();
        format!("{} subtask {}{place}", self.job.operator_label(&subtask.operator), subtask.index)
    }
}

/// Whether it counts towards the failures that the job tolerates.
pub fn counts_as_failure(checkpoint: &Checkpoint) -> bool {
    checkpoint.failure_kind.is_some_and(|kind| kind != FailureKind::Interrupted)
}

#[derive(Clone, Copy)]
pub struct Weighed<'a> {
    pub checkpoint: &'a Checkpoint,
    pub charge: &'a Charge,
    pub cost_ms: f64,
}

/// Charges from several checkpoints, oldest first.
#[derive(Clone, Default)]
pub struct Charges<'a>(pub Vec<Weighed<'a>>);

impl<'a> Charges<'a> {
    pub fn only(&self, wanted: impl Fn(&Charge) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|weighed| wanted(weighed.charge)).collect())
    }

    pub fn cost(&self) -> Millis {
        Millis(self.0.iter().map(|weighed| weighed.cost_ms).sum::<f64>() as u64)
    }

    pub fn grouped<K: Ord>(&self, key: impl Fn(&'a Charge) -> K) -> BTreeMap<K, Self> {
        let mut groups: BTreeMap<K, Self> = BTreeMap::new();
        for &weighed in &self.0 {
            groups.entry(key(weighed.charge)).or_default().0.push(weighed);
        }
        groups
    }

    /// The key that has most of the time, if one has.
    pub fn dominant<K: Ord>(&self, key: impl Fn(&'a Charge) -> K) -> Option<K> {
        let is_dominant = |group: &Self| group.cost().0 as f64 >= self.cost().0 as f64 * DOMINANT_SHARE;
        self.grouped(key).into_iter().find(|(_, group)| is_dominant(group)).map(|(key, _)| key)
    }

    /// The time of these charges in each checkpoint of which they are a real part.
    fn by_checkpoint(&self) -> impl Iterator<Item = (CheckpointKey, u64)> {
        self.0.chunk_by(|a, b| a.checkpoint.key == b.checkpoint.key).filter_map(|same| {
            let ms: u64 = same.iter().fold(0, |ms, weighed| ms.saturating_add(weighed.charge.time.0));
            (ms as f64 >= same[0].checkpoint.critical_path_ms() * CAUSE_SHARE).then_some((same[0].checkpoint.key, ms))
        })
    }

    pub fn checkpoints(&self) -> usize {
        self.by_checkpoint().count()
    }

    pub fn latest_checkpoint(&self) -> Option<CheckpointKey> {
        self.by_checkpoint().last().map(|(key, _)| key)
    }

    /// What they cost such a checkpoint, as a median.
    pub fn usual_time(&self) -> Millis {
        Millis(median(self.by_checkpoint().map(|(_, ms)| ms)).unwrap_or(0))
    }

    /// The median over the larger charges, which are the ones that the finding is about.
    pub fn usual(&self, value: impl Fn(&Charge) -> Option<u64>) -> Option<u64> {
        let least = Millis(self.usual_time().0 / 2);
        median(self.0.iter().filter(|weighed| weighed.charge.time >= least).filter_map(|weighed| value(weighed.charge)))
    }
}
