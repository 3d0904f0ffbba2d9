use std::sync::{Arc, OnceLock};

use super::background::{Background, Pending};
use super::screenshot::Readiness;
use crate::model::{Checkpoint, CheckpointDetail, Timestamp};
use crate::store;
use crate::watch::SharedRecording;

/// A checkpoint's subtask rows, with the JobManager's time when they were current.
#[derive(Clone)]
pub struct Shown {
    pub detail: Arc<CheckpointDetail>,
    pub as_of: Timestamp,
}

type Slot = Arc<OnceLock<Arc<CheckpointDetail>>>;

/// Loads one checkpoint's subtask rows in the background, and keeps the previous ones meanwhile.
#[derive(Default)]
pub struct DetailLoader {
    pub shown: Option<Shown>,
    pub problem: Option<String>,
    requested: Option<Arc<Checkpoint>>,
    pending: Option<Pending<Result<CheckpointDetail, store::Error>>>,
    /// Those that a step would go to, each filled in when it has been read.
    nearby: Vec<(Arc<Checkpoint>, Slot)>,
}

impl DetailLoader {
    /// Call on every frame with the checkpoint that should be shown.
    pub fn update(
        &mut self,
        background: &Background,
        recording: &SharedRecording,
        wanted: &Arc<Checkpoint>,
        as_of: Timestamp,
    ) {
        if let Some(loaded) = self.pending.as_mut().and_then(Pending::take) {
            self.pending = None;
            self.problem = loaded.as_ref().err().cloned();
            self.shown = loaded.ok().map(|detail| Shown { detail: Arc::new(detail), as_of });
        }
        if self.pending.is_some() {
            return;
        }
        if self.requested.as_ref().is_some_and(|requested| Arc::ptr_eq(requested, wanted)) {
            if let Some(shown) = &mut self.shown {
                shown.as_of = as_of;
            }
            return;
        }
        if let Some(detail) =
            self.nearby.iter().find(|(checkpoint, _)| Arc::ptr_eq(checkpoint, wanted)).and_then(|(_, slot)| slot.get())
        {
            (self.requested, self.shown, self.problem) =
                (Some(wanted.clone()), Some(Shown { detail: detail.clone(), as_of }), None);
            return;
        }
        let (recording, key) = (recording.clone(), wanted.key);
        let pending = background.compute(move || recording.blocking_lock().detail(key));
        (self.requested, self.pending) = (Some(wanted.clone()), Some(pending));
    }

    /// Reads ahead. `around` is the checkpoint that is shown and its neighbours.
    pub fn prepare(&mut self, background: &Background, recording: &SharedRecording, around: &[Arc<Checkpoint>]) {
        let Some(shown) = self.shown.as_ref().filter(|_| self.pending.is_none()) else { return };
        self.nearby.retain(|(known, _)| around.iter().any(|checkpoint| Arc::ptr_eq(known, checkpoint)));
        for checkpoint in around {
            if self.nearby.iter().all(|(known, _)| !Arc::ptr_eq(known, checkpoint)) {
                let (slot, recording, key) = (Arc::new(OnceLock::new()), recording.clone(), checkpoint.key);
                self.nearby.push((checkpoint.clone(), slot.clone()));
                if Arc::ptr_eq(&shown.detail.checkpoint, checkpoint) {
                    slot.get_or_init(|| shown.detail.clone());
                } else if checkpoint.status.is_finished() {
                    // An error shows when the checkpoint is really asked for.
                    background.handle.spawn_blocking(move || {
                        recording.blocking_lock().detail(key).map(|detail| slot.set(Arc::new(detail)))
                    });
                }
            }
        }
    }

    pub fn has_rows(&self) -> bool {
        self.shown.as_ref().is_some_and(|shown| !shown.detail.operators.is_empty())
    }

    pub fn readiness(&self) -> Readiness {
        Readiness::of_task(self.pending.is_some(), self.problem.as_ref())
    }
}
