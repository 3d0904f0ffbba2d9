use std::sync::Arc;

use eframe::egui::{CursorIcon, Rect, Ui};

use super::time_plot::{Backdrop, Samples, Series, TimePlot, Unit, failures_of, of_checkpoints};
use crate::analysis::metric::Metric;
use crate::gui::kit::clock::Clock;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme::{self, Palette};
use crate::model::{Job, TimeRange, Timestamp};

/// A job's durations over time. A drag chooses a range, and a click lets go of it.
#[derive(Default)]
pub struct RangePicker(Memo<Same<Job>, (Samples, Samples, Backdrop)>);

impl RangePicker {
    pub fn show(&mut self, ui: &mut Ui, job: &Arc<Job>, range: &mut Option<TimeRange>, clock: &Clock) {
        let palette = Palette::of(ui);
        let (samples, failures, backdrop) = self.0.get(Same::new(job), || {
            (of_checkpoints(Metric::Duration.series(job, None)), failures_of(job), Backdrop::of(job))
        });
        let series = &[Series { name: "Duration", color: palette.accent, samples }];
        let plot =
            TimePlot { name: "Duration", unit: Unit::Millis, series, failures, backdrop, span: None, job: Some(job) };
        let Some(plot) = plot.show(ui, clock) else { return };
        let response = plot.response.on_hover_cursor(CursorIcon::Crosshair);
        let ends = ui.input(|input| input.pointer.press_origin().zip(input.pointer.latest_pos()));
        if let Some((from, to)) = ends.filter(|_| response.dragged()) {
            let [from, to] = [from, to].map(|at| Timestamp(plot.transform.value_from_position(at).x as i64));
            *range = Some(from.min(to)..=from.max(to));
            ui.ctx().request_repaint();
        } else if response.clicked() {
            *range = None;
        }
        if let Some(range) = range {
            let [left, right] = [range.start(), range.end()]
                .map(|at| response.rect.x_range().clamp(plot.transform.position_from_point_x(at.0 as f64)));
            ui.painter().rect_filled(
                Rect::from_x_y_ranges(left..=right, response.rect.y_range()),
                0.0,
                theme::tint(palette.accent),
            );
        }
    }
}
