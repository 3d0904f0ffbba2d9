//! Names that lead to their detail.

use eframe::egui::{AsIdSalt, CursorIcon, Rect, Response, Stroke, Ui};

use super::controls::{click_area, link};
use crate::gui::command::Command;
use crate::gui::sight::Sight;
use crate::gui::theme::{self, Palette};

/// Makes text that has been painted in `painted` a link. It shows that only under the pointer, as tables are full of them.
pub fn quiet_link(
    ui: &Ui,
    painted: Rect,
    id: impl AsIdSalt,
    name: impl Fn() -> String,
    sight: impl FnOnce() -> Sight,
    commands: &mut Vec<Command>,
) -> Response {
    let response = click_area(ui, painted, ui.make_persistent_id(("link", id)), || format!("Open {}", name()));
    if response.hovered() {
        ui.painter().hline(painted.x_range(), painted.bottom(), Stroke::new(1.0, Palette::of(ui).accent));
    }
    commands.extend(response.clicked().then(|| Command::Show(sight())));
    response.on_hover_cursor(CursorIcon::PointingHand)
}

/// Side by side from the left of `room`. Returns the space that is left.
pub fn link_row(ui: &Ui, mut room: Rect, links: Vec<(String, Sight)>, commands: &mut Vec<Command>) -> Rect {
    for (text, sight) in links {
        let response = link(ui, room, theme::small(), &text, &text);
        commands.extend(response.clicked().then_some(Command::Show(sight)));
        room = room.with_min_x((response.rect.right() + 18.0).min(room.right()));
    }
    room
}

pub fn sight_button(ui: &mut Ui, label: &str, help: &str, sight: Sight, commands: &mut Vec<Command>) {
    commands.extend(ui.button(label).on_hover_text(help).clicked().then_some(Command::Show(sight)));
}
