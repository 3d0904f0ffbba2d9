//! The steps of several checkpoints' critical paths, and what they add up to.

use std::collections::BTreeMap;

use super::CAUSE_SHARE;
use crate::analysis::stats::median;
use crate::model::{Charge, ChargeKind, Checkpoint, CheckpointKey, Millis, SubtaskRef, Timestamp};

/// One subtask, operator or TaskManager stands for a set of charges when it has this share of their time.
const DOMINANT_SHARE: f64 = 0.7;
/// Behind a queue, a subtask's barriers come one after another. After one long call they are all there,
/// and aligning takes at most one part in this many of the wait.
const TOGETHER_FRACTION: u64 = 50;

#[derive(Clone, Copy)]
pub struct Weighed<'a> {
    pub checkpoint: &'a Checkpoint,
    /// Its position on the critical path.
    pub step: usize,
    pub charge: &'a Charge,
    pub cost_ms: f64,
}

/// Oldest first.
#[derive(Clone, Default)]
pub struct Charges<'a>(pub Vec<Weighed<'a>>);

impl<'a> Charges<'a> {
    /// Late reports can outlast a checkpoint, and are scaled to its length.
    pub fn of(checkpoints: &[&'a Checkpoint], now: Timestamp) -> Self {
        let weigh = |&checkpoint: &&'a Checkpoint| {
            let scale = (checkpoint.elapsed(now).unwrap_or_default().0 as f64 / checkpoint.critical_path_ms()).min(1.0);
            let steps = checkpoint.critical_path().iter().enumerate();
            steps.map(move |(step, charge)| Weighed { checkpoint, step, charge, cost_ms: charge.time.0 as f64 * scale })
        };
        Self(checkpoints.iter().flat_map(weigh).collect())
    }

    pub fn only(&self, wanted: impl Fn(&Charge) -> bool) -> Self {
        self.only_in(|_, charge| wanted(charge))
    }

    pub fn only_in(&self, wanted: impl Fn(&Checkpoint, &Charge) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|weighed| wanted(weighed.checkpoint, weighed.charge)).collect())
    }

    pub fn of_kind(&self, kind: ChargeKind) -> Self {
        self.only(|charge| charge.kind == kind)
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
        let least_ms = self.cost().0 as f64 * DOMINANT_SHARE;
        self.grouped(key).into_iter().find(|(_, group)| group.cost().0 as f64 >= least_ms).map(|(key, _)| key)
    }

    /// The subtask that has most of the time while its peers are quick, where it ran last, and its own charges.
    pub fn outlier(&self) -> Option<(&'a SubtaskRef, Self)> {
        let (operator, index) = self.dominant(|charge| (&charge.subtask.operator, charge.subtask.index))?;
        let own = self.only(|charge| charge.subtask.operator == *operator && charge.subtask.index == index);
        let peers_ms = own.usual(|charge| Some(charge.peers_time?.0))?;
        let subtask = &own.0.last()?.charge.subtask;
        (peers_ms <= own.usual_time().0 / Charge::OUTLIER_FACTOR).then_some((subtask, own))
    }

    /// The time of these charges in each checkpoint of which they are a real part.
    pub fn by_checkpoint(&self) -> impl Iterator<Item = (&'a Checkpoint, u64)> {
        self.0.chunk_by(|a, b| a.checkpoint.key == b.checkpoint.key).filter_map(|same| {
            let ms: u64 = same.iter().fold(0, |ms, weighed| ms.saturating_add(weighed.charge.time.0));
            (ms as f64 >= same[0].checkpoint.critical_path_ms() * CAUSE_SHARE).then_some((same[0].checkpoint, ms))
        })
    }

    pub fn checkpoints(&self) -> usize {
        self.by_checkpoint().count()
    }

    pub fn latest_checkpoint(&self) -> Option<CheckpointKey> {
        self.by_checkpoint().last().map(|(checkpoint, _)| checkpoint.key)
    }

    /// What they cost such a checkpoint, as a median.
    pub fn usual_time(&self) -> Millis {
        Millis(median(self.by_checkpoint().map(|(_, ms)| ms)).unwrap_or(0))
    }

    /// Whether these waits end with all of a subtask's barriers together. `None` if there are none.
    pub fn end_all_at_once(&self) -> Option<bool> {
        Some(self.usual(|charge| Some(charge.aligning.0))? <= self.usual_time().0 / TOGETHER_FRACTION)
    }

    /// The median over the larger charges, which are the ones that the finding is about.
    pub fn usual(&self, value: impl Fn(&Charge) -> Option<u64>) -> Option<u64> {
        let least = Millis(self.usual_time().0 / 2);
        median(self.0.iter().filter(|weighed| weighed.charge.time >= least).filter_map(|weighed| value(weighed.charge)))
    }
}
