use std::collections::HashMap;
use std::sync::Arc;

use crate::analysis::heatmap::{Binning, Cell, RowKey, column};
use crate::gui::kit::background::{Background, Task};
use crate::gui::kit::readiness::Readiness;
use crate::model::{Checkpoint, CheckpointKey};
use crate::store;
use crate::watch::SharedRecording;

/// Few enough that a wide job's columns appear as they are read.
const COLUMNS_PER_BATCH: usize = 12;

pub struct Column {
    pub checkpoint: Arc<Checkpoint>,
    pub cells: HashMap<RowKey, Cell>,
}

/// Reads the heatmap's checkpoints in the background, newest first, and each only once.
#[derive(Default)]
pub struct HeatmapLoader {
    /// Those that have been read, oldest first. Replaced, never changed.
    pub columns: Arc<Vec<Arc<Column>>>,
    pub problem: Option<String>,
    binning: Option<Binning>,
    pending: Option<Task<Result<Vec<Arc<Column>>, store::Error>>>,
}

impl HeatmapLoader {
    /// Call on every frame with the checkpoints that should be shown.
    pub fn update(
        &mut self,
        background: &Background,
        recording: &SharedRecording,
        wanted: &[Arc<Checkpoint>],
        binning: Binning,
    ) {
        if self.binning.as_ref() != Some(&binning) {
            *self = Self { binning: Some(binning.clone()), ..Self::default() };
        }
        let mut fresh: Vec<Arc<Column>> = Vec::new();
        if let Some(batch) = self.pending.as_mut().and_then(Task::take_in_words) {
            self.pending = None;
            self.problem = batch.map(|batch| fresh = batch).err();
        }
        let known: HashMap<CheckpointKey, &Arc<Column>> =
            self.columns.iter().chain(&fresh).map(|c| (c.checkpoint.key, c)).collect();
        let is_current = |checkpoint: &Arc<Checkpoint>| {
            known.get(&checkpoint.key).is_some_and(|c| Arc::ptr_eq(&c.checkpoint, checkpoint))
        };
        let to_read: Vec<Arc<Checkpoint>> =
            wanted.iter().rev().filter(|c| !is_current(c)).take(COLUMNS_PER_BATCH).cloned().collect();
        let columns: Vec<Arc<Column>> =
            wanted.iter().filter_map(|checkpoint| known.get(&checkpoint.key).copied().cloned()).collect();
        if !fresh.is_empty() || columns.len() != self.columns.len() {
            self.columns = Arc::new(columns);
        }
        if self.pending.is_none() && self.problem.is_none() && !to_read.is_empty() {
            let recording = recording.clone();
            self.pending = Some(background.ask_blocking(move || {
                let read = |checkpoint: Arc<Checkpoint>| {
                    let detail = recording.blocking_lock().detail(checkpoint.key)?;
                    Ok(Arc::new(Column { checkpoint, cells: column(&detail, &binning) }))
                };
                to_read.into_iter().map(read).collect()
            }));
        }
    }

    pub fn readiness(&self) -> Readiness {
        Readiness::of_task(self.pending.is_some(), self.problem.as_ref())
    }
}
