//! Cards, banners and empty states.

use super::table::{HEADER_HEIGHT, ROW_HEIGHT};
use super::text::{Ink, announce};
use crate::gui::kit::theme::{self, CONTROL_HEIGHT, Palette};
use eframe::egui::{Align, Color32, Frame, Label, Layout, Margin, Rect, RichText, Sense, Shape, Ui, UiBuilder, vec2};

pub const CARD_PADDING: f32 = 6.0;
const BAR_HEIGHT: f32 = CONTROL_HEIGHT + 4.0;
/// The height of a card with a bar and a table, apart from the rows.
pub const TABLE_CARD_CHROME: f32 = 2.0 * CARD_PADDING + BAR_HEIGHT + HEADER_HEIGHT;
const CARD_RADIUS: f32 = 8.0;
const SIDE_BY_SIDE_POINTS: f32 = 1_050.0;
const MESSAGE_WIDTH: f32 = 560.0;

/// Takes the full width and this height.
pub fn take(ui: &mut Ui, height: f32) -> Rect {
    ui.allocate_exact_size(vec2(ui.available_width(), height.max(0.0)), Sense::hover()).0
}

/// Takes the space for a card with a bar, a table's header and this many rows.
pub fn take_table(ui: &mut Ui, rows: usize) -> Rect {
    take(ui, TABLE_CARD_CHROME + rows as f32 * ROW_HEIGHT)
}

/// Side by side, with widths in these proportions.
pub fn split<const N: usize>(rect: Rect, shares: [f32; N]) -> [Rect; N] {
    let unit = (rect.width() - theme::GAP * (N - 1) as f32) / shares.iter().sum::<f32>();
    let mut left = rect.left();
    shares.map(|share| {
        let part = Rect::from_x_y_ranges(left.round()..=(left + share * unit).round(), rect.y_range());
        left += share * unit + theme::GAP;
        part
    })
}

/// The space that is left, as two parts side by side, or in a narrow window one above the other.
pub fn take_pair(ui: &mut Ui, shares: [f32; 2], upper_rows: usize) -> [Rect; 2] {
    if ui.available_width() >= SIDE_BY_SIDE_POINTS {
        return split(take(ui, ui.available_height()), shares);
    }
    let fitting_rows = (ui.available_height() * 0.38 / ROW_HEIGHT) as usize;
    [take_table(ui, upper_rows.min(fitting_rows)), take(ui, ui.available_height())]
}

/// A card that fills `rect` whatever is in it. `name` keeps its widgets' state apart from other cards'.
pub fn card<R>(ui: &mut Ui, name: &str, rect: Rect, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.painter().rect_filled(rect, CARD_RADIUS, Palette::of(ui).card);
    let builder =
        UiBuilder::new().id_salt(name).max_rect(rect.shrink(CARD_PADDING)).layout(Layout::top_down(Align::Min));
    let mut inner = ui.new_child(builder);
    inner.shrink_clip_rect(rect);
    inner.spacing_mut().item_spacing.y = 0.0;
    contents(&mut inner)
}

/// One line of controls. The right side is laid out first, from the right, and the left gets what remains.
pub fn bar<S>(ui: &mut Ui, state: &mut S, left: impl FnOnce(&mut Ui, &mut S), right: impl FnOnce(&mut Ui, &mut S)) {
    let rect = take(ui, BAR_HEIGHT).shrink2(vec2(4.0, 0.0));
    let mut right_ui = ui.new_child(UiBuilder::new().max_rect(rect).layout(Layout::right_to_left(Align::Center)));
    right(&mut right_ui, state);
    let remaining = rect.with_max_x(right_ui.min_rect().left() - theme::GAP);
    left(&mut ui.new_child(UiBuilder::new().max_rect(remaining).layout(Layout::left_to_right(Align::Center))), state);
}

pub fn title(ui: &mut Ui, text: impl Into<String>) {
    ui.add(Label::new(RichText::new(text).font(theme::strong(14.5))).truncate());
}

/// Weak text on one line; the rest shows on hover.
pub fn caption(ui: &mut Ui, text: impl Into<String>) {
    ui.add(Label::new(RichText::new(text).small().weak()).truncate());
}

pub fn banner(ui: &mut Ui, color: Color32, headline: &str, text: &str) {
    let background = ui.painter().add(Shape::Noop);
    let frame = Frame::NONE.inner_margin(Margin::symmetric(16, 9));
    let shown = frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 3.0;
        title(ui, headline);
        ui.add(Label::new(text).selectable(true));
    });
    ui.painter().set(background, banner_background(Palette::of(ui), shown.response.rect, color));
}

pub fn banner_background(palette: &Palette, rect: Rect, color: Color32) -> Shape {
    let fill = Shape::rect_filled(rect, CARD_RADIUS, palette.card.blend(theme::tint(color)));
    Shape::Vec(vec![fill, Shape::rect_filled(rect.with_max_x(rect.left() + 4.0), 2.0, color)])
}

/// Says, in the middle of the space that is left, what is going on and what to do next.
pub fn message(ui: &mut Ui, headline: &str, text: &str, buttons: impl FnOnce(&mut Ui)) {
    let space = ui.available_rect_before_wrap();
    let top = space.top() + (space.height() * 0.42 - 50.0).max(0.0);
    let rect = space.shrink2(vec2((space.width() - MESSAGE_WIDTH).max(0.0) / 2.0, 0.0)).with_min_y(top);
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect).layout(Layout::top_down(Align::Center)));
    ui.spacing_mut().item_spacing.y = 8.0;
    ui.label(RichText::new(headline).font(theme::strong(17.0)));
    ui.add(Label::new(RichText::new(text).weak()).selectable(true));
    ui.add_space(4.0);
    buttons(ui);
}

/// A caption, a large figure and two lines below it. Returns the space beside the figure.
pub fn figure(ui: &mut Ui, caption: &str, value: &str, lines: [(String, Color32); 2], help: &str) -> Rect {
    let (rect, palette, painter) = (ui.max_rect().shrink2(vec2(6.0, 0.0)), Palette::of(ui), ui.painter());
    let line =
        |top: f32, height: f32| Rect::from_x_y_ranges(rect.x_range(), rect.top() + top..=rect.top() + top + height);
    Ink::new(theme::small(), palette.weak).left(painter, line(0.0, 18.0), caption);
    let painted = Ink::new(theme::strong(20.0), palette.text).left(painter, line(18.0, 28.0), value);
    for (n, (text, color)) in lines.iter().enumerate() {
        Ink::new(theme::small(), *color).left(painter, line(46.0 + 17.0 * n as f32, 17.0), text);
    }
    let response = announce(ui, rect, "figure", || format!("{caption} | {value} | {} | {}", lines[0].0, lines[1].0));
    let beside = line(23.0, 18.0).with_min_x((painted.right() + 14.0).max(rect.right() - 130.0));
    (!ui.rect_contains_pointer(beside)).then(|| response.on_hover_text(help));
    beside
}

/// Above something that could not be fetched anew.
pub fn stale_line(ui: &mut Ui, problem: Option<&str>) {
    if let Some(problem) = problem {
        ui.colored_label(
            Palette::of(ui).warning,
            format!("It could not be fetched again, so this is the earlier one. {problem}"),
        );
        ui.add_space(4.0);
    }
}
