//! Buttons, fields and choices.

use eframe::egui::{
    AsIdSalt, Button, Color32, ComboBox, Context, CursorIcon, FontId, Id, Key, Margin, ProgressBar, Rect, Response,
    RichText, Role, Sense, Stroke, StrokeKind, TextEdit, Ui, WidgetInfo,
};

use super::marks::chevron;
use super::text::Ink;
use crate::gui::kit::theme::Palette;
use crate::model::{Job, OperatorId};

/// Each page has at most one field that `/` goes to.
fn main_filter_id() -> Id {
    Id::unique("main filter")
}

pub fn focus_filter(ctx: &Context) {
    // The accessibility tree must not be told to focus a field that this page lacks.
    if ctx.read_response(main_filter_id()).is_some() {
        ctx.memory_mut(|memory| memory.request_focus(main_filter_id()));
    }
}

pub fn primary_button(ui: &mut Ui, label: &str) -> Response {
    filled_button(ui, label, Palette::of(ui).accent)
}

pub fn filled_button(ui: &mut Ui, label: &str, fill: Color32) -> Response {
    ui.add(Button::new(RichText::new(label).color(Palette::of(ui).on_accent)).fill(fill))
}

pub fn field(text: &mut String) -> TextEdit<'_> {
    TextEdit::singleline(text).margin(Margin::symmetric(8, 5))
}

/// Escape empties it.
pub fn filter_field(ui: &mut Ui, text: &mut String, name: &str, is_main: bool) -> Response {
    let id = if is_main { main_filter_id() } else { ui.make_persistent_id(name) };
    let response = ui.add(field(text).id(id).hint_text(name.to_owned()).desired_width(150.0)).accessible_name(name);
    if response.lost_focus() && ui.input(|input| input.key_pressed(Key::Escape)) {
        text.clear();
    }
    // What it filters may have been laid out before it in this frame.
    if response.changed() {
        ui.ctx().request_repaint();
    }
    response
}

pub fn drop_down(name: &str, selected: String) -> ComboBox<'static> {
    ComboBox::from_id_salt(name)
        .selected_text(selected)
        .icon(|ui, rect, _, _| chevron(ui.painter(), rect.center(), true, Palette::of(ui).weak))
}

/// A drop-down list of `options`.
pub fn choice<T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    help: &str,
    current: &mut T,
    options: impl IntoIterator<Item = T>,
    label: impl Fn(&T) -> String,
) {
    let combo = drop_down(name, label(current)).width(0.0).show_ui(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for option in options {
            let text = label(&option);
            ui.selectable_value(current, option, text);
        }
    });
    combo.response.accessible_name(name).on_hover_text(help);
}

/// `None` is the whole job.
pub fn operator_choice(ui: &mut Ui, job: &Job, current: &mut Option<OperatorId>) {
    let operators = job.operators.iter().map(|operator| Some(operator.id.clone()));
    choice(ui, "Operator", "The whole job, or one operator", current, [None].into_iter().chain(operators), |id| {
        id.as_ref().map_or("Whole job", |id| job.operator_label(id)).to_owned()
    });
}

/// A painted area that acts as a button, with a ring when the keyboard is on it.
pub fn click_area(ui: &Ui, rect: Rect, id: Id, name: impl Fn() -> String) -> Response {
    let response = ui.interact(rect, id, Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name()));
    if response.has_focus() {
        ui.painter().rect_stroke(rect, 4.0, Stroke::new(1.0, Palette::of(ui).accent), StrokeKind::Inside);
    }
    response
}

/// Keeps the frames coming while it is shown.
pub fn progress_bar(ui: &mut Ui, doing: &str, share: f32) -> Response {
    ui.ctx().request_repaint_after_secs(0.1);
    let bar = ProgressBar::new(share).text(format!("{doing}… {:.0}%", share * 100.0));
    ui.add(bar.desired_height(20.0).corner_radius(6))
}

/// Painted at the left of `rect`. `name` must be unique in `ui`.
pub fn link(ui: &Ui, rect: Rect, font: FontId, name: impl AsIdSalt, text: &str) -> Response {
    let ink = Ink::new(font, Palette::of(ui).accent);
    let painted = ink.left(ui.painter(), rect, text);
    let response = click_area(ui, painted, ui.make_persistent_id(name), || text.to_owned());
    if response.hovered() {
        ui.painter().hline(painted.x_range(), painted.bottom(), Stroke::new(1.0, ink.color));
    }
    response.on_hover_cursor(CursorIcon::PointingHand)
}

/// A few choices side by side.
pub fn segments<T: PartialEq + Copy>(ui: &mut Ui, current: &mut T, options: &[(T, &str, &str)]) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for &(option, label, help) in options {
            if ui.selectable_value(current, option, label).on_hover_text(help).changed() {
                ui.ctx().request_repaint();
            }
        }
    });
}
