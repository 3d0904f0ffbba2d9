use std::sync::Arc;

use tokio::sync::oneshot;

use super::background::Background;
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

/// Loads one checkpoint's subtask rows in the background, and keeps the previous ones meanwhile.
#[derive(Default)]
pub struct DetailLoader {
    pub shown: Option<Shown>,
    pub problem: Option<String>,
    requested: Option<Arc<Checkpoint>>,
    pending: Option<oneshot::Receiver<Result<CheckpointDetail, store::Error>>>,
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
        if let Some(Ok(loaded)) = self.pending.as_mut().map(oneshot::Receiver::try_recv) {
            self.pending = None;
            self.problem = loaded.as_ref().err().map(store::Error::to_string);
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
        let (recording, key) = (recording.clone(), wanted.key);
        let receiver = background.compute(move || recording.blocking_lock().detail(key));
        (self.requested, self.pending) = (Some(wanted.clone()), Some(receiver));
    }

    pub fn has_rows(&self) -> bool {
        self.shown.as_ref().is_some_and(|shown| !shown.detail.operators.is_empty())
    }

    pub fn readiness(&self) -> Readiness {
        Readiness::of_task(self.pending.is_some(), self.problem.as_ref())
    }
}
