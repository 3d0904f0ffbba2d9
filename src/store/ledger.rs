//! Every checkpoint seen so far, each in the most advanced state in which it was seen.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::database::RunId;
use crate::model::{Checkpoint, CheckpointKey, CheckpointStatus, Digest, Timestamp};

/// More than any view of the latest ones shows.
const RECENT_CHECKPOINTS: usize = 128;

#[derive(Default)]
pub struct Ledger {
    checkpoints: BTreeMap<CheckpointKey, (RunId, Arc<Checkpoint>)>,
    /// Flink's paths name a checkpoint by id alone.
    keys_by_id: HashMap<(RunId, i64), CheckpointKey>,
    in_progress: BTreeSet<CheckpointKey>,
    /// Those whose digest is out of date.
    stale: BTreeSet<CheckpointKey>,
}

impl Ledger {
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

    /// Oldest first. A checkpoint keeps its `Arc` until it or its subtask rows change.
    pub fn checkpoints(&self) -> Vec<Arc<Checkpoint>> {
        self.checkpoints.values().map(|(_, checkpoint)| checkpoint.clone()).collect()
    }

    /// Answers can arrive out of order, so one that is behind what is known is ignored.
    pub fn update(&mut self, mut run: RunId, run_started_at: Option<Timestamp>, mut checkpoint: Checkpoint) {
        if let Some((known_run, known)) = self.checkpoints.get(&checkpoint.key) {
            // Around a new start, the job's answer and its list of checkpoints can be of different runs.
            if Some(checkpoint.key.triggered_at) < run_started_at {
                run = *known_run;
            }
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
