use std::collections::BTreeMap;

use eframe::egui::{CursorIcon, Rect, Sense, Ui};

use super::layout::take;
use crate::gui::kit::theme::GAP;

const MIN_LOWER_POINTS: f32 = 180.0;

/// Takes the space of a card whose lower edge the user can drag. That is remembered under `name`.
pub fn take_adjustable(
    ui: &mut Ui,
    name: &str,
    usual_points: f32,
    least_points: f32,
    splits_points: &mut BTreeMap<String, i16>,
) -> Rect {
    let wanted = usual_points + f32::from(splits_points.get(name).copied().unwrap_or(0));
    let rect = take(ui, wanted.min(ui.available_height() - MIN_LOWER_POINTS).max(least_points));
    let gap = rect.with_min_y(rect.bottom()).with_max_y(rect.bottom() + GAP);
    let handle = ui
        .interact(gap, ui.make_persistent_id("split"), Sense::DRAG)
        .on_hover_and_drag_cursor(CursorIcon::ResizeVertical);
    if let Some(pointer) = handle.interact_pointer_pos().filter(|_| handle.dragged()) {
        splits_points.insert(name.to_owned(), (pointer.y - GAP / 2.0 - rect.top() - usual_points) as i16);
    }
    rect
}
