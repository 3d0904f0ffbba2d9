//! Every checkpoint seen so far, each in the most advanced state in which it was seen.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::model::{Checkpoint, CheckpointKey, CheckpointStatus, Digest, TimeRange, Timestamp};
use crate::store::sqlite::database::RunId;

/// More than any view of the latest ones shows.
const RECENT_CHECKPOINTS: usize = 128;

#[derive(Default)]
pub struct CheckpointIndex {
    checkpoints: BTreeMap<CheckpointKey, (RunId, Arc<Checkpoint>)>,
    /// Flink's paths name a checkpoint by id alone.
    keys_by_id: HashMap<(RunId, i64), CheckpointKey>,
    in_progress: BTreeSet<CheckpointKey>,
    /// Those whose digest is out of date.
    stale: BTreeSet<CheckpointKey>,
}

impl CheckpointIndex {
    pub fn take_digests(&mut self, digests: Vec<(RunId, Checkpoint)>) {
        for (run, checkpoint) in digests {
            self.insert(run, checkpoint);
        }
    }

    pub fn retain(&mut self, keeps: impl Fn(&CheckpointKey) -> bool) {
        self.checkpoints.retain(|key, _| keeps(key));
        self.keys_by_id.retain(|_, key| keeps(key));
        self.in_progress.retain(&keeps);
        self.stale.retain(&keeps);
    }

    pub fn get(&self, key: CheckpointKey) -> Option<(RunId, &Arc<Checkpoint>)> {
        self.checkpoints.get(&key).map(|(run, checkpoint)| (*run, checkpoint))
    }

    pub fn key_of(&self, run: RunId, id: i64) -> Option<CheckpointKey> {
        self.keys_by_id.get(&(run, id)).copied()
    }

    /// In the order in which they were taken, which their times do not give once a clock has stepped back.
    /// A checkpoint keeps its `Arc` until it or its subtask rows change.
    pub fn checkpoints(&self) -> Vec<Arc<Checkpoint>> {
        let mut all: Vec<&(RunId, Arc<Checkpoint>)> = self.checkpoints.values().collect();
        all.sort_by_key(|(run, checkpoint)| (*run, checkpoint.key.id));
        all.into_iter().map(|(_, checkpoint)| checkpoint.clone()).collect()
    }

    pub fn has_trigger_in(&self, span: &TimeRange) -> bool {
        let from = CheckpointKey { triggered_at: *span.start(), id: i64::MIN };
        self.checkpoints.range(from..).next().is_some_and(|(key, _)| span.contains(&key.triggered_at))
    }

    /// Takes in the checkpoints of one answer.
    pub fn update(&mut self, run: RunId, run_started_at: Option<Timestamp>, checkpoints: &[Checkpoint]) {
        // Around a new start, the job's answer and its list of checkpoints can be of different runs.
        let from_before = checkpoints.iter().filter(|checkpoint| Some(checkpoint.key.triggered_at) < run_started_at);
        let run = from_before.filter_map(|checkpoint| Some(self.get(checkpoint.key)?.0)).min().unwrap_or(run);
        checkpoints.iter().for_each(|checkpoint| self.update_one(run, checkpoint.clone()));
    }

    /// Answers can arrive out of order, so one that is behind what is known is ignored.
    fn update_one(&mut self, run: RunId, mut checkpoint: Checkpoint) {
        if let Some((known_run, known)) = self.checkpoints.get(&checkpoint.key) {
            checkpoint.discarded |= known.discarded;
            checkpoint.digest.clone_from(&known.digest);
            let progress = |c: &Checkpoint| (c.status.is_finished(), c.acknowledged, c.sizes.state);
            if progress(&checkpoint) < progress(known) || (checkpoint == **known && run == *known_run) {
                return;
            }
        }
        self.stale.insert(checkpoint.key);
        self.insert(run, checkpoint);
    }

    fn insert(&mut self, run: RunId, checkpoint: Checkpoint) {
        let key = checkpoint.key;
        if checkpoint.status == CheckpointStatus::InProgress {
            self.in_progress.insert(key);
        } else {
            self.in_progress.remove(&key);
        }
        self.keys_by_id.insert((run, key.id), key);
        self.checkpoints.insert(key, (run, Arc::new(checkpoint)));
    }

    /// A checkpoint in progress that Flink no longer lists has ended in some way that we did not see.
    pub fn give_up_on_unlisted(&mut self, listed: &[CheckpointKey]) {
        for key in self.in_progress.extract_if(.., |key| !listed.contains(key)) {
            if let Some((_, checkpoint)) = self.checkpoints.get_mut(&key) {
                Arc::make_mut(checkpoint).status = CheckpointStatus::Unobserved;
                self.stale.insert(key);
            }
        }
    }

    pub fn mark_stale(&mut self, key: CheckpointKey) {
        if self.checkpoints.contains_key(&key) {
            self.stale.insert(key);
        }
    }

    pub fn is_stale(&self, key: CheckpointKey) -> bool {
        self.stale.contains(&key)
    }

    pub fn stale_keys(&self) -> Vec<CheckpointKey> {
        self.stale.iter().copied().collect()
    }

    /// Returns what is to be stored.
    pub fn set_digest(&mut self, key: CheckpointKey, digest: Option<Digest>) -> Option<(RunId, Arc<Checkpoint>)> {
        self.stale.remove(&key);
        // Each checkpoint's critical path is unpacked while it is recent, and would otherwise stay so.
        if let Some((_, (_, older))) = self.checkpoints.range_mut(..key).nth_back(RECENT_CHECKPOINTS)
            && older.digest.as_ref().is_some_and(|digest| digest.critical_path.is_unpacked())
        {
            *older = Arc::new(Checkpoint::clone(older));
        }
        let (run, checkpoint) = self.checkpoints.get_mut(&key)?;
        *checkpoint = Arc::new(Checkpoint { digest, ..Checkpoint::clone(checkpoint) });
        Some((*run, checkpoint.clone()))
    }
}
