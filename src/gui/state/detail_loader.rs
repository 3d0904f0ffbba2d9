use std::sync::{Arc, OnceLock};

use super::reach::Reach;
use crate::gui::kit::background::{Background, Task};
use crate::gui::kit::readiness::Readiness;
use crate::model::{Checkpoint, CheckpointDetail, Timestamp};
use crate::store;
use crate::watch::SharedRecording;

/// A checkpoint's subtask rows, with the JobManager's time when they were current.
#[derive(Clone)]
pub struct Shown {
    pub detail: Arc<CheckpointDetail>,
    pub as_of: Timestamp,
    pub reach: Reach,
}

type Slot = Arc<OnceLock<Arc<CheckpointDetail>>>;

/// Loads one checkpoint's subtask rows in the background, and keeps the previous ones meanwhile.
#[derive(Default)]
pub struct DetailLoader {
    pub shown: Option<Shown>,
    pub problem: Option<String>,
    requested: Option<Arc<Checkpoint>>,
    pending: Option<Task<Result<CheckpointDetail, store::Error>>>,
    /// Those that a step would go to, each filled in when it has been read.
    nearby: Vec<(Arc<Checkpoint>, Slot, Option<Task<()>>)>,
}

impl DetailLoader {
    /// Call on every frame with the checkpoint that should be shown.
    pub fn update(
        &mut self,
        background: &Background,
        recording: &SharedRecording,
        wanted: &Arc<Checkpoint>,
        as_of: Timestamp,
        reach: &Reach,
    ) {
        if let Some(loaded) = self.pending.as_mut().and_then(Task::take_in_words) {
            self.pending = None;
            self.problem = loaded.as_ref().err().cloned();
            self.shown = loaded.ok().map(|detail| Shown { detail: Arc::new(detail), as_of, reach: reach.clone() });
        }
        if self.pending.is_some() {
            return;
        }
        if self.requested.as_ref().is_some_and(|requested| Arc::ptr_eq(requested, wanted)) {
            if let Some(shown) = &mut self.shown {
                (shown.as_of, shown.reach) = (as_of, reach.clone());
            }
            return;
        }
        if let Some(detail) = self
            .nearby
            .iter()
            .find(|(checkpoint, ..)| Arc::ptr_eq(checkpoint, wanted))
            .and_then(|(_, slot, _)| slot.get())
        {
            (self.requested, self.shown, self.problem) =
                (Some(wanted.clone()), Some(Shown { detail: detail.clone(), as_of, reach: reach.clone() }), None);
            return;
        }
        let (recording, key) = (recording.clone(), wanted.key);
        let pending = background.ask_blocking(move || recording.blocking_lock().detail(key));
        (self.requested, self.pending) = (Some(wanted.clone()), Some(pending));
    }

    /// Reads ahead. `around` is the checkpoint that is shown and its neighbours.
    pub fn prepare(&mut self, background: &Background, recording: &SharedRecording, around: &[Arc<Checkpoint>]) {
        let Some(shown) = self.shown.as_ref().filter(|_| self.pending.is_none()) else { return };
        self.nearby.retain(|(known, ..)| around.iter().any(|checkpoint| Arc::ptr_eq(known, checkpoint)));
        for checkpoint in around {
            if self.nearby.iter().all(|(known, ..)| !Arc::ptr_eq(known, checkpoint)) {
                let (slot, recording, key) = (Arc::new(OnceLock::new()), recording.clone(), checkpoint.key);
                let (is_shown, filled) = (Arc::ptr_eq(&shown.detail.checkpoint, checkpoint), Slot::clone(&slot));
                is_shown.then(|| slot.get_or_init(|| shown.detail.clone()));
                // An error shows when the checkpoint is really asked for.
                let read =
                    move || drop(recording.blocking_lock().detail(key).map(|detail| filled.set(Arc::new(detail))));
                let task = (!is_shown && checkpoint.status.is_finished()).then(|| background.ask_blocking(read));
                self.nearby.push((checkpoint.clone(), slot, task));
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
