use std::ops::Range;

use eframe::egui::{Rect, ScrollArea, Ui};

/// A pointer that has rested for this long has been left there, and is not reading.
const HOLD_SECONDS: f32 = 4.0;

/// `was_busy` is the last frame's answer. A frame follows when it turns false, so that what has waited is shown.
pub fn is_pointer_busy_in(ui: &Ui, rect: Rect, was_busy: bool) -> bool {
    let idle_s = ui.input(|input| match input.pointer.any_down() {
        true => 0.0,
        false => input
            .pointer
            .time_since_last_movement()
            .min(input.pointer.time_since_last_click())
            .min(input.time_since_last_scroll()),
    });
    // A quick move can land on a row's own tooltip or menu.
    let is_above = was_busy && ui.ctx().pointer_hover_pos().is_some_and(|at| rect.contains(at));
    let is_busy = (is_above || ui.rect_contains_pointer(rect)) && idle_s < HOLD_SECONDS;
    if is_busy || was_busy {
        ui.ctx().request_repaint_after_secs(if is_busy { HOLD_SECONDS - idle_s } else { 0.0 });
    }
    is_busy
}

/// A scrolling list of equally tall rows, of which only those in view cost anything.
#[derive(Default)]
pub struct VirtualRows {
    offset_points: f32,
    jump_to_points: Option<f32>,
    viewport_height: f32,
    /// The pointer is on the rows and in use, so new data should wait.
    pub is_held: bool,
}

/// The rows in view.
pub struct Window {
    pub rows: Range<usize>,
    /// On screen.
    pub viewport: Rect,
    /// The position in the list, in rows, of the viewport's top.
    pub top_row: f64,
    pub row_height: f32,
}

impl Window {
    pub fn row_rect(&self, row: usize) -> Rect {
        let top = self.viewport.top() + ((row as f64 - self.top_row) * f64::from(self.row_height)).round() as f32;
        Rect::from_x_y_ranges(self.viewport.x_range(), top..=top + self.row_height)
    }
}

impl VirtualRows {
    pub fn show(&mut self, ui: &mut Ui, count: usize, row_height: f32, paint: impl FnOnce(&mut Ui, &Window)) {
        let total_height = count as f32 * row_height;
        let mut area = ScrollArea::vertical().auto_shrink(false).animated(false).min_scrolled_height(0.0);
        // When the list shrinks, egui would paint one frame from beyond its end.
        let max_offset = (total_height - ui.available_height()).max(0.0);
        if let Some(offset) = self.jump_to_points.take().or((self.offset_points > max_offset).then_some(max_offset)) {
            area = area.vertical_scroll_offset(offset.clamp(0.0, max_offset));
        }
        let viewport = ui.available_rect_before_wrap();
        let output = area.show_viewport(ui, |ui, visible| {
            ui.set_height(total_height);
            ui.shrink_clip_rect(viewport);
            let top_row = f64::from(visible.top()) / f64::from(row_height);
            let end = (top_row + f64::from(viewport.height() / row_height)).ceil() as usize;
            paint(ui, &Window { rows: (top_row as usize).min(count)..end.min(count), viewport, top_row, row_height });
        });
        self.offset_points = output.state.clamped_offset().y;
        self.viewport_height = viewport.height();
        self.is_held = is_pointer_busy_in(ui, viewport, self.is_held);
    }

    pub fn offset_points(&self) -> f32 {
        self.offset_points
    }

    pub fn scroll_by(&mut self, points: f32) {
        self.jump_to_points = Some(self.jump_to_points.unwrap_or(self.offset_points) + points);
    }

    pub fn scroll_to(&mut self, points: f32) {
        self.jump_to_points = Some(points);
    }

    pub fn center_on(&mut self, row: usize, row_height: f32, viewport_height: f32) {
        self.scroll_to(row.saturating_sub((viewport_height / row_height / 2.0) as usize) as f32 * row_height);
    }

    /// Scrolls no further than it takes to show the whole row.
    pub fn reveal(&mut self, row: usize, row_height: f32) {
        let top = row as f32 * row_height;
        self.jump_to_points = Some(self.offset_points.max(top + row_height - self.viewport_height).min(top));
    }
}
