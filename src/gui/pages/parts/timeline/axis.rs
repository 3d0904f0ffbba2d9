//! The time axis that all lanes share.

use eframe::egui::{Align2, Rangef, Rect, Response, Ui, pos2};
use egui_plot::GridMark;

use crate::analysis::steps::time_step_ms;
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::text::Ink;
use crate::gui::kit::widgets::ticks::{marks, time_label};
use crate::model::Millis;

/// Left free after the longest bar, for its label.
const LABEL_POINTS: f64 = 84.0;
const MIN_TICK_POINTS: f64 = 84.0;
const MIN_SPAN_MS: f64 = 4.0;

#[derive(Default)]
pub struct TimeAxis {
    /// `None` fits the longest bar.
    zoomed_ms: Option<(f64, f64)>,
    fitted_end_ms: f64,
    lane_points: f64,
    /// The time under the pointer, which the other lane marks too.
    pub pointed_at_ms: Option<f64>,
}

impl TimeAxis {
    pub fn set_extent(&mut self, extent: Millis, spans: &[Rangef]) {
        self.lane_points = spans.first().map_or(0.0, |span| f64::from(span.span())).max(2.0 * LABEL_POINTS);
        let extent_ms = (extent.0 as f64).max(MIN_SPAN_MS);
        self.fitted_end_ms = extent_ms * self.lane_points / (self.lane_points - LABEL_POINTS);
    }

    pub fn range_ms(&self) -> (f64, f64) {
        self.zoomed_ms.unwrap_or((0.0, self.fitted_end_ms))
    }

    pub fn is_zoomed(&self) -> bool {
        self.zoomed_ms.is_some()
    }

    pub fn fit(&mut self) {
        self.zoomed_ms = None;
    }

    pub fn ms_per_point(&self) -> f64 {
        let (start, end) = self.range_ms();
        (end - start) / self.lane_points
    }

    pub fn x(&self, span: Rangef, ms: f64) -> f32 {
        span.min + ((ms - self.range_ms().0) / self.ms_per_point()) as f32
    }

    pub fn ticks(&self) -> Vec<GridMark> {
        marks(self.range_ms(), time_step_ms(self.ms_per_point() * MIN_TICK_POINTS))
    }

    pub fn paint_ruler(&self, ui: &Ui, rect: Rect) {
        let ink = Ink::new(theme::small(), Palette::of(ui).weak);
        for mark in self.ticks() {
            let (label, x) = (time_label(mark, self.range_ms().1), self.x(rect.x_range(), mark.value));
            if x + ink.width(ui.painter(), &label) / 2.0 + 12.0 <= rect.right() {
                ui.painter().text(
                    pos2(x, rect.center().y + 2.0),
                    Align2::CENTER_CENTER,
                    label,
                    ink.font.clone(),
                    ink.color,
                );
            }
        }
    }

    /// Ctrl+wheel zooms at the pointer, a drag or a sideways wheel pans, and a double click fits.
    pub fn navigate(&mut self, ui: &Ui, lane: &Response) {
        let (zoom, wheel_points) = match lane.contains_pointer() {
            true => ui.input(|input| (f64::from(input.zoom_delta()), input.smooth_scroll_delta().x)),
            false => (1.0, 0.0),
        };
        let pan_ms = f64::from(lane.drag_delta().x + wheel_points) * self.ms_per_point();
        if lane.double_clicked() {
            self.fit();
        } else if zoom != 1.0 || pan_ms != 0.0 {
            let (start, end) = self.range_ms();
            let pointer_x = ui.ctx().pointer_latest_pos().map_or(0.0, |pointer| pointer.x - lane.rect.left());
            let anchor = f64::from(pointer_x) / self.lane_points;
            let span = ((end - start) / zoom).max(MIN_SPAN_MS);
            let new_start = start + anchor * (end - start - span) - pan_ms;
            let room_ms = self.fitted_end_ms - span;
            self.zoomed_ms = (room_ms > 0.0).then(|| new_start.clamp(0.0, room_ms)).map(|start| (start, start + span));
        } else {
            return;
        }
        ui.ctx().request_repaint();
    }
}
