use eframe::egui::{CursorIcon, Rect, Sense, Ui};

use super::layout::take;
use crate::gui::theme::GAP;

const MIN_LOWER_POINTS: f32 = 180.0;

/// The line between an upper card and a lower one, which the user can drag.
#[derive(Default)]
pub struct Splitter {
    offset_points: f32,
}

impl Splitter {
    /// Takes the upper card's space.
    pub fn take(&mut self, ui: &mut Ui, usual_points: f32, least_points: f32) -> Rect {
        let height =
            (usual_points + self.offset_points).min(ui.available_height() - MIN_LOWER_POINTS).max(least_points);
        let rect = take(ui, height);
        let gap = rect.with_min_y(rect.bottom()).with_max_y(rect.bottom() + GAP);
        let handle = ui
            .interact(gap, ui.make_persistent_id("split"), Sense::DRAG)
            .on_hover_and_drag_cursor(CursorIcon::ResizeVertical);
        if handle.dragged() {
            self.offset_points = height + handle.drag_delta().y - usual_points;
        }
        rect
    }
}
