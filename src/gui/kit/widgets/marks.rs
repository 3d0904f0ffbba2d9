//! Small painted shapes that carry meaning.

use eframe::egui::epaint::Mesh;
use eframe::egui::{
    Align2, Color32, ColorImage, Context, Id, Painter, Pos2, Rect, Role, Sense, Shape, Stroke, StrokeKind,
    TextureHandle, TextureOptions, Ui, WidgetInfo, pos2, vec2,
};

use super::text::Ink;
use crate::analysis::metric::Metric;
use crate::gui::kit::theme::{self, Palette, phase_color};
use crate::model::{Millis, Phase};

pub const CAUSE_TAG_POINTS: f32 = 50.0;
const HATCH_PERIOD: usize = 7;

/// Paints a dot at the left of `rect`, and returns the space beside it.
pub fn dot(painter: &Painter, rect: Rect, color: Color32) -> Rect {
    painter.circle_filled(pos2(rect.left() + 4.0, rect.center().y), 3.8, color);
    rect.with_min_x(rect.left() + 15.0)
}

/// Paints a square at the left of `rect`, and returns the space beside it.
pub fn swatch(painter: &Painter, rect: Rect, color: Color32) -> Rect {
    painter.rect_filled(Rect::from_center_size(pos2(rect.left() + 5.0, rect.center().y), vec2(10.0, 10.0)), 2.5, color);
    rect.with_min_x(rect.left() + 16.0)
}

/// The mark of a failure, which does not rest on its colour.
pub fn cross(painter: &Painter, center: Pos2, radius: f32, color: Color32) {
    for slope in [1.0, -1.0] {
        let arm = vec2(radius, radius * slope);
        painter.line_segment([center - arm, center + arm], Stroke::new(1.4, color));
    }
}

/// Points down when `is_open`, and right otherwise.
pub fn chevron(painter: &Painter, center: Pos2, is_open: bool, color: Color32) {
    let corners = [vec2(-3.5, -1.8), vec2(0.0, 1.8), vec2(3.5, -1.8)];
    painter.line(corners.map(|c| center + if is_open { c } else { c.yx() }).into(), Stroke::new(1.3, color));
}

pub fn pill(ui: &mut Ui, text: &str, color: Color32) {
    let ink = Ink::new(theme::strong(11.0), color);
    let (rect, response) = ui.allocate_exact_size(vec2(ink.width(ui.painter(), text) + 20.0, 20.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, text));
    ui.painter().rect_filled(rect, 10.0, theme::tint(color));
    ink.paint(ui.painter(), rect, Align2::CENTER_CENTER, text);
}

/// For a right-to-left bar.
pub fn legend(ui: &mut Ui) {
    legend_of(ui, Phase::ALL.into_iter().map(|phase| (Metric::Phase(phase), phase_color(phase))), false);
}

pub fn legend_of(ui: &mut Ui, entries: impl DoubleEndedIterator<Item = (Metric, Color32)>, one_size: bool) {
    entries.rev().for_each(|(metric, color)| legend_entry(ui, metric.label(one_size), color, metric.meaning()));
}

pub fn legend_entry(ui: &mut Ui, name: &str, color: Color32, meaning: &str) {
    let ink = Ink::new(theme::small(), Palette::of(ui).weak);
    let (rect, response) = ui.allocate_exact_size(vec2(ink.width(ui.painter(), name) + 17.0, 18.0), Sense::hover());
    ink.left(ui.painter(), swatch(ui.painter(), rect, color), name);
    response.on_hover_text(meaning);
}

/// `full` is the time that the width of `rect` stands for.
pub fn phase_bar(painter: &Painter, rect: Rect, parts: impl Iterator<Item = (Phase, Millis)> + Clone, full: Millis) {
    // However short the bar is, it stays wide enough to see.
    let total = parts.clone().map(|(_, length)| length.0 as f32).sum::<f32>().max(1.0);
    let points_per_ms = (rect.width() / full.0.max(1) as f32).clamp(2.0 / total, rect.width().max(2.0) / total);
    let mut left = rect.left();
    for (phase, length) in parts {
        let right = left + length.0 as f32 * points_per_ms;
        painter.rect_filled(Rect::from_x_y_ranges(left..=right, rect.y_range()), 0.0, phase_color(phase));
        left = right;
    }
}

/// Marks a subtask on the critical path.
pub fn diamond(painter: &Painter, center: Pos2, color: Color32) {
    let corners = [vec2(0.0, -4.0), vec2(4.0, 0.0), vec2(0.0, 4.0), vec2(-4.0, 0.0)];
    painter.add(Shape::convex_polygon(corners.map(|corner| center + corner).into(), color, Stroke::NONE));
}

/// Paints the tag at the left of `rect`, and returns the space beside it.
pub fn cause_tag(painter: &Painter, rect: Rect, palette: &Palette) -> Rect {
    let tag = Rect::from_min_size(pos2(rect.left(), rect.center().y - 7.5), vec2(CAUSE_TAG_POINTS - 6.0, 15.0));
    painter.rect_filled(tag, 7.5, palette.warning);
    Ink::new(theme::strong(10.5), palette.on_accent).paint(painter, tag, Align2::CENTER_CENTER, "cause");
    rect.with_min_x(rect.left() + CAUSE_TAG_POINTS)
}

/// Time about which nothing is known. One textured quad, however long.
pub fn hatch(painter: &Painter, rect: Rect, color: Color32) {
    let rect = rect.intersect(painter.clip_rect().expand(2.0));
    if !rect.is_positive() {
        return;
    }
    let mut mesh = Mesh::with_texture(hatch_texture(painter.ctx()).id());
    let repeats = Rect::from_min_size(Pos2::ZERO, rect.size() / HATCH_PERIOD as f32);
    mesh.add_rect_with_uv(rect, repeats, color.gamma_multiply(0.7));
    painter.add(mesh);
    painter.rect_stroke(rect, 0.0, Stroke::new(1.0, color.gamma_multiply(0.7)), StrokeKind::Inside);
}

fn hatch_texture(ctx: &Context) -> TextureHandle {
    let id = Id::unique("hatch");
    ctx.data(|data| data.get_temp(id)).unwrap_or_else(|| {
        let on_diagonal = |n: usize| (n / HATCH_PERIOD + n % HATCH_PERIOD) % HATCH_PERIOD < 2;
        let pixels = (0..HATCH_PERIOD * HATCH_PERIOD)
            .map(|n| if on_diagonal(n) { Color32::WHITE } else { Color32::TRANSPARENT });
        let texture = ctx.load_texture(
            "hatch",
            ColorImage::new([HATCH_PERIOD; 2], pixels.collect()),
            TextureOptions::LINEAR_REPEAT,
        );
        ctx.data_mut(|data| data.insert_temp(id, texture.clone()));
        texture
    })
}
