use std::sync::Arc;

use eframe::egui::{Color32, Pos2, Rect, Stroke, Ui, pos2, vec2};

use crate::analysis::metric::Metric;
use crate::gui::kit::theme::Palette;
use crate::model::{Checkpoint, CheckpointStatus};

/// How many checkpoints a sparkline looks back over.
const WINDOW: usize = 20;

/// The run-up to a checkpoint, on a scale from zero that several lines can share.
#[derive(Clone, Copy)]
pub struct Sparkline {
    metric: Metric,
    top: u64,
}

fn window(checkpoints: &[Arc<Checkpoint>]) -> &[Arc<Checkpoint>] {
    &checkpoints[checkpoints.len().saturating_sub(WINDOW)..]
}

impl Sparkline {
    /// With room for the run-up to the last of `checkpoints`.
    pub fn over(checkpoints: &[Arc<Checkpoint>], metric: Metric) -> Self {
        Self { metric, top: 1 }.also_over(checkpoints)
    }

    pub fn also_over(self, checkpoints: &[Arc<Checkpoint>]) -> Self {
        Self { top: window(checkpoints).iter().filter_map(|c| self.value(c)).fold(self.top, u64::max), ..self }
    }

    /// A failure's time is the timeout's, and its size that of the parts that arrived, so neither is on the scale.
    fn value(self, checkpoint: &Checkpoint) -> Option<u64> {
        self.metric.of_checkpoint(checkpoint).filter(|_| checkpoint.status == CheckpointStatus::Completed)
    }

    /// The last of `checkpoints` is marked, and failures are ticks at the top. Returns what the pointer is on, in words.
    pub fn paint(self, ui: &Ui, rect: Rect, checkpoints: &[Arc<Checkpoint>], color: Color32) -> Option<String> {
        let (window, painter, palette) = (window(checkpoints), ui.painter(), Palette::of(ui));
        let own = window.last().filter(|_| rect.is_positive())?;
        let step = (rect.width() - 3.0) / (WINDOW - 1) as f32;
        let x = |age: usize| rect.right() - 3.0 - age as f32 * step;
        let point = |age: usize, checkpoint: &Checkpoint| {
            Some(pos2(x(age), rect.bottom() - self.value(checkpoint)? as f32 / self.top as f32 * rect.height()))
        };
        let by_age = || window.iter().rev().enumerate();
        let line: Vec<Pos2> = by_age().filter_map(|(age, checkpoint)| point(age, checkpoint)).collect();
        painter.line(line, Stroke::new(1.1, color.gamma_multiply(0.75)));
        for (age, _) in by_age().filter(|(_, checkpoint)| checkpoint.status == CheckpointStatus::Failed) {
            let size = if age == 0 { vec2(2.5, 7.0) } else { vec2(1.0, 3.0) };
            painter.rect_filled(
                Rect::from_min_size(pos2(x(age) - size.x / 2.0, rect.top() - 1.0), size),
                0.0,
                palette.failure,
            );
        }
        point(0, own).map(|at| painter.circle_filled(at, 2.4, color));

        let pointer = ui.ctx().pointer_hover_pos().filter(|_| ui.rect_contains_pointer(rect.expand(4.0)))?;
        let (age, checkpoint) = by_age().min_by_key(|(age, _)| ((x(*age) - pointer.x).abs() * 10.0) as u32)?;
        painter.vline(x(age), rect.y_range(), Stroke::new(1.0, palette.weak));
        let value = self.value(checkpoint).map(|value| self.metric.format(value));
        Some(format!("Checkpoint {}: {}", checkpoint.key.id, value.unwrap_or(checkpoint.status.label().to_lowercase())))
    }
}
