use eframe::egui::{Rect, Sense, Ui};

use crate::gui::kit::theme::Palette;

pub const SCROLLBAR_POINTS: f32 = 10.0;
const MIN_THUMB_POINTS: f32 = 24.0;

/// For a length that egui's own, with its 32-bit offsets, would step through unevenly.
/// `axis` is 0 across and 1 down. Returns where the part in view starts, in the unit of the last three.
pub fn scrollbar(ui: &Ui, track: Rect, axis: usize, start: f64, in_view: f64, total: f64) -> f64 {
    let (last_start, track_points) = (total - in_view, track.size()[axis]);
    if last_start <= 0.0 {
        return 0.0;
    }
    let thumb_points = (track_points * (in_view / total) as f32).max(MIN_THUMB_POINTS).min(track_points);
    let travel = (track_points - thumb_points).max(1.0);
    let response = ui.interact(track, ui.make_persistent_id(("scrollbar", axis)), Sense::CLICK | Sense::DRAG);
    let dragged_to = response
        .interact_pointer_pos()
        .map(|at| f64::from((at[axis] - track.min[axis] - thumb_points / 2.0) / travel) * last_start);
    let start = dragged_to.unwrap_or(start).clamp(0.0, last_start);

    let mut thumb = track.shrink(2.0);
    thumb.min[axis] = track.min[axis] + travel * (start / last_start) as f32;
    thumb.max[axis] = thumb.min[axis] + thumb_points;
    let strength = if response.hovered() || response.dragged() { 0.8 } else { 0.4 };
    ui.painter().rect_filled(thumb, 3.0, Palette::of(ui).weak.gamma_multiply(strength));
    start
}
