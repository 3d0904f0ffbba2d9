//! The lines of the sidebar.

use eframe::egui::{Align2, Button, Color32, FontId, Rect, Response, Stroke, StrokeKind, Ui, vec2};

use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::controls::click_area;
use crate::gui::kit::widgets::layout::take;
use crate::gui::kit::widgets::marks::dot;
use crate::gui::kit::widgets::text::Ink;
use crate::gui::state::{Env, MenuCommand};

pub const ITEM_HEIGHT: f32 = 28.0;

pub struct Item<'a> {
    pub name: &'a str,
    pub detail: &'a str,
    /// The detail is left out before the name is shortened.
    pub detail_yields: bool,
    pub font: FontId,
    pub indent: f32,
    pub dot: Option<Color32>,
    pub is_selected: bool,
}

impl<'a> Item<'a> {
    pub fn new(name: &'a str, detail: &'a str, is_selected: bool) -> Self {
        Self { name, detail, detail_yields: false, font: theme::body(), indent: 0.0, dot: None, is_selected }
    }

    pub fn show(self, ui: &mut Ui) -> Response {
        let (id, rect, palette) = (ui.next_auto_id().with("item"), take(ui, ITEM_HEIGHT), Palette::of(ui));
        if self.is_selected || ui.rect_contains_pointer(rect) {
            ui.painter().rect_filled(
                rect.shrink2(vec2(0.0, 1.0)),
                6.0,
                if self.is_selected { palette.selected } else { palette.raised },
            );
        }
        let inner = rect.shrink2(vec2(8.0, 0.0));
        let (ink, small) = (Ink::new(self.font, palette.text), Ink::new(theme::small(), palette.weak));
        let both_fit =
            ink.width(ui.painter(), self.name) + small.width(ui.painter(), self.detail) + 6.0 <= inner.width();
        let detail = if both_fit || !self.detail_yields { self.detail } else { "" };
        let detail = small.right(ui.painter(), inner.with_min_x(inner.center().x), detail);
        let room = Rect::from_x_y_ranges(inner.left() + self.indent..=detail.left() - 6.0, rect.y_range());
        let room = self.dot.map_or(room, |color| dot(ui.painter(), room, color));
        ink.left(ui.painter(), room, &ink.fit_ends(ui.painter(), self.name, room.width()));
        click_area(ui, rect, id, || format!("{}, {}", self.name, self.detail))
    }
}

pub fn section(ui: &mut Ui, name: &str, add: Option<MenuCommand>, env: &mut Env<'_>) {
    ui.add_space(10.0);
    let (rect, palette) = (take(ui, ITEM_HEIGHT), Palette::of(ui));
    Ink::new(theme::strong(11.0), palette.weak).left(ui.painter(), rect.shrink2(vec2(8.0, 0.0)), &name.to_uppercase());
    if let Some(action) = add {
        let button = rect.with_min_x(rect.right() - ITEM_HEIGHT).shrink(2.0);
        let response = click_area(ui, button, ui.make_persistent_id(name), || format!("{name}: {}", action.label()));
        if response.hovered() {
            ui.painter().rect_filled(button, 6.0, palette.raised);
        }
        Ink::new(FontId::proportional(18.0), palette.weak).paint(ui.painter(), button, Align2::CENTER_CENTER, "+");
        if response.on_hover_text(action.tooltip(ui.ctx())).clicked() {
            env.commands.push(action);
        }
    }
}

pub fn hint(ui: &mut Ui, text: &str) {
    let rect = take(ui, ITEM_HEIGHT).shrink2(vec2(8.0, 0.0));
    Ink::new(theme::small(), Palette::of(ui).weak).left(ui.painter(), rect, text);
}

/// For the few commands that stay in reach while the sidebar is hidden.
pub fn icon_button(ui: &mut Ui, command: MenuCommand, env: &mut Env<'_>) {
    let is_step = matches!(command, MenuCommand::Back | MenuCommand::Forward);
    let is_possible = !is_step || env.state.navigation.can_go(command == MenuCommand::Forward);
    let button = Button::new("").frame_when_inactive(false).min_size(vec2(30.0, 28.0));
    let response = ui.add_enabled(is_possible, button).accessible_name(command.label());
    let (painter, center, palette) = (ui.painter(), response.rect.center().round(), Palette::of(ui));
    let stroke = Stroke::new(1.3, if is_possible { palette.text } else { palette.weak.gamma_multiply(0.5) });
    match command {
        MenuCommand::ToggleSidebar => {
            let window = Rect::from_center_size(center, vec2(16.0, 13.0));
            painter.rect_stroke(window, 2.0, stroke, StrokeKind::Inside);
            painter.vline(window.left() + 5.5, window.y_range(), stroke);
        }
        MenuCommand::GoTo => {
            painter.circle_stroke(center - vec2(1.5, 1.5), 4.5, stroke);
            painter.line_segment([center + vec2(2.0, 2.0), center + vec2(6.5, 6.5)], stroke);
        }
        _ => {
            let arrow = if command == MenuCommand::Back { "←" } else { "→" };
            Ink::new(theme::body(), stroke.color).paint(painter, response.rect, Align2::CENTER_CENTER, arrow);
        }
    }
    env.commands.extend(response.on_hover_text(command.tooltip(ui.ctx())).clicked().then_some(command));
}
