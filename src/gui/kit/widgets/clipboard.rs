use eframe::egui::{Context, CursorIcon, Id, Rect, Response, Stroke, StrokeKind, Ui, vec2};

use super::controls::click_area;
use crate::gui::kit::theme::Palette;

pub fn copy(ctx: &Context, text: String) {
    ctx.copy_text(text);
    ctx.data_mut(|data| data.insert_temp(Id::unique("has copied"), true));
}

/// Since the last call.
pub fn has_copied(ctx: &Context) -> bool {
    ctx.data_mut(|data| data.remove_temp(Id::unique("has copied"))).unwrap_or(false)
}

/// Two overlapping sheets, in the middle of `rect`.
pub fn copy_button(ui: &Ui, rect: Rect, what: &str, text: &str) {
    let palette = Palette::of(ui);
    let name = || format!("Copy {what}");
    let response =
        click_area(ui, rect, ui.make_persistent_id((what, text)), name).on_hover_cursor(CursorIcon::PointingHand);
    let stroke = Stroke::new(1.0, if response.hovered() { palette.accent } else { palette.weak });
    for offset in [vec2(1.5, -1.5), vec2(-1.5, 1.5)] {
        let sheet = Rect::from_center_size(rect.center() + offset, vec2(8.0, 9.0));
        ui.painter().rect(sheet, 1.5, palette.card, stroke, StrokeKind::Inside);
    }
    if response.on_hover_ui(|ui| drop(ui.label(name()))).clicked() {
        copy(ui.ctx(), text.to_owned());
    }
}

/// Offers each (what, text) for copying on a right click.
pub fn copy_menu(response: &Response, items: &[(&str, Option<&str>)]) {
    response.context_menu(|ui| copy_items(ui, items));
}

pub fn copy_items(ui: &mut Ui, items: &[(&str, Option<&str>)]) {
    for (what, text) in items.iter().filter_map(|&(what, text)| Some((what, text?))) {
        ui.button(format!("Copy {what}")).clicked().then(|| copy(ui.ctx(), text.to_owned()));
    }
}
