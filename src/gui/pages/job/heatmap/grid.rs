//! The heatmap's rows and colours. Plain data, apart from painting.

use std::collections::HashSet;
use std::sync::Arc;

use eframe::egui::{Color32, ColorImage};

use super::loader::Column;
use crate::analysis::heatmap::{Cell, RowKey, Worst};
use crate::analysis::metric::Metric;
use crate::gui::kit::theme::{Palette, phase_color};
use crate::model::{CheckpointStatus, Job, natural_order};

pub struct HeatmapGrid {
    pub rows: Vec<RowKey>,
    pub columns: Arc<Vec<Arc<Column>>>,
    pub metric: Metric,
    /// What the strongest colour stands for.
    pub top: u64,
}

impl HeatmapGrid {
    pub fn new(job: &Job, columns: Arc<Vec<Arc<Column>>>, by_taskmanager: bool, metric: Metric) -> Self {
        let keys = columns.iter().flat_map(|column| column.cells.keys());
        let distinct: HashSet<&RowKey> =
            keys.filter(|key| matches!(key, RowKey::TaskManager(_)) == by_taskmanager).collect();
        let mut rows: Vec<&RowKey> = distinct.into_iter().collect();
        rows.sort_by_cached_key(|&row| match row {
            RowKey::Subtasks(id, indexes) => {
                (job.operators.iter().position(|operator| operator.id == *id), natural_order(id), indexes.start)
            }
            RowKey::TaskManager(id) => (None, natural_order(id), 0),
        });
        let mut grid = Self { rows: rows.into_iter().cloned().collect(), columns, metric, top: 0 };
        let values = grid.positions().filter_map(|(row, column)| Some(grid.worst(grid.cell(row, column)?)?.value));
        grid.top = values.max().unwrap_or(0);
        grid
    }

    /// Row by row.
    pub fn positions(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.rows.len()).flat_map(|row| (0..self.columns.len()).map(move |column| (row, column)))
    }

    pub fn cell(&self, row: usize, column: usize) -> Option<&Cell> {
        self.columns.get(column)?.cells.get(self.rows.get(row)?)
    }

    pub fn worst<'a>(&self, cell: &'a Cell) -> Option<&'a Worst> {
        cell.worst[Metric::ALL.iter().position(|&metric| metric == self.metric)?].as_ref()
    }

    /// `share` is of [`Self::top`]. Zero is still a colour, which unknown is not.
    pub fn color(&self, palette: &Palette, share: f32) -> Color32 {
        let full = match self.metric {
            Metric::Phase(phase) => phase_color(phase),
            _ => palette.accent,
        };
        palette.raised.lerp_to_gamma(full, share)
    }

    /// One pixel per cell.
    pub fn image(&self, palette: &Palette) -> ColorImage {
        let pixel = |(row, column): (usize, usize)| {
            let cell = self.cell(row, column)?;
            let has_failed = self.columns[column].checkpoint.status == CheckpointStatus::Failed;
            match cell.missing {
                Some(_) => has_failed.then_some(palette.failure),
                None => Some(self.color(palette, self.worst(cell)?.value as f32 / self.top.max(1) as f32)),
            }
        };
        ColorImage::new(
            [self.columns.len(), self.rows.len()],
            self.positions().map(|at| pixel(at).unwrap_or(palette.card)).collect(),
        )
    }
}
