use std::sync::Arc;

use eframe::egui::{Color32, Pos2, Rect, Stroke, Ui, pos2};

use super::marks::cross;
use crate::analysis::metric::Metric;
use crate::gui::kit::theme::Palette;
use crate::model::{Checkpoint, CheckpointStatus};

/// How many checkpoints a sparkline looks back over.
const WINDOW: usize = 20;

/// The run-up to the last of `checkpoints`, on a scale from zero. Failures are crosses.
pub fn sparkline(ui: &Ui, rect: Rect, checkpoints: &[Arc<Checkpoint>], metric: Metric, color: Color32) {
    if !rect.is_positive() {
        return;
    }
    let window = &checkpoints[checkpoints.len().saturating_sub(WINDOW)..];
    // A failed checkpoint's size is only that of the parts that arrived.
    let value = |checkpoint: &Checkpoint| {
        metric
            .of_checkpoint(checkpoint)
            .filter(|_| metric.is_time() || checkpoint.status == CheckpointStatus::Completed)
    };
    let top = window.iter().filter_map(|checkpoint| value(checkpoint)).max().unwrap_or(0).max(1) as f32;
    let step = rect.width() / (window.len().max(WINDOW / 2) - 1) as f32;

    let mut line: Vec<Pos2> = Vec::with_capacity(window.len());
    let mut failures: Vec<Pos2> = Vec::new();
    for (age, checkpoint) in window.iter().rev().enumerate() {
        let point =
            |value: u64| pos2(rect.right() - age as f32 * step, rect.bottom() - value as f32 / top * rect.height());
        match (checkpoint.status, value(checkpoint)) {
            (CheckpointStatus::Completed, Some(value)) => line.push(point(value)),
            (CheckpointStatus::Failed, value) => failures.push(point(value.unwrap_or(0))),
            _ => {}
        }
    }
    if let Some(&latest) = line.first() {
        ui.painter().circle_filled(latest, 2.0, color);
    }
    ui.painter().line(line, Stroke::new(1.2, color));
    for point in failures {
        cross(ui.painter(), point, (step / 2.5).clamp(1.3, 2.5), Palette::of(ui).failure);
    }
}
