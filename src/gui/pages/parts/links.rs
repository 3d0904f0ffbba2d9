//! Names that lead to their detail.

use std::sync::Arc;

use eframe::egui::{AsIdSalt, CursorIcon, Rect, Response, Stroke, Ui};

use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::controls::{click_area, link};
use crate::gui::kit::widgets::table::Row;
use crate::gui::kit::widgets::text::{Ink, UNKNOWN};
use crate::gui::state::reach::Reach;
use crate::gui::state::{Commands, Env, Link, NavigationCommand};

/// Makes text that has been painted in `painted` a link. It shows that only under the pointer, as tables are full of them.
pub fn quiet_link(
    ui: &Ui,
    painted: Rect,
    id: impl AsIdSalt,
    name: impl Fn() -> String,
    target: impl FnOnce() -> Link,
    commands: &mut Commands,
) -> Response {
    let response = click_area(ui, painted, ui.make_persistent_id(("link", id)), || format!("Open {}", name()));
    if response.hovered() {
        ui.painter().hline(painted.x_range(), painted.bottom(), Stroke::new(1.0, Palette::of(ui).accent));
    }
    commands.extend(response.clicked().then(|| NavigationCommand::Follow(target())));
    response.on_hover_cursor(CursorIcon::PointingHand)
}

/// Side by side from the left of `room`. Returns the space that is left.
pub fn link_row(ui: &Ui, mut room: Rect, links: Vec<(String, Link)>, commands: &mut Commands) -> Rect {
    for (text, target) in links {
        if room.width() < 40.0 {
            break;
        }
        let response = link(ui, room, theme::small(), &text, &text);
        commands.extend(response.clicked().then_some(NavigationCommand::Follow(target)));
        room = room.with_min_x((response.rect.right() + 18.0).min(room.right()));
    }
    room
}

/// Left out if it would lead nowhere.
pub fn link_button(ui: &mut Ui, label: &str, help: &str, target: Link, reach: &Reach, commands: &mut Commands) {
    if reach.leads_somewhere(&target) && ui.button(label).on_hover_text(help).clicked() {
        commands.push(NavigationCommand::Follow(target));
    }
}

/// A link to it. `number` tells this row from the others.
pub fn taskmanager_cell(ui: &Ui, row: &mut Row<'_>, number: usize, id: Option<&Arc<str>>, env: &mut Env<'_>) {
    let Some(id) = id else {
        row.weak(UNKNOWN);
        return;
    };
    let (ink, cell) = (Ink::new(theme::body(), row.palette.text), row.cell(id));
    if cell.is_positive() {
        let painted = ink.left(
            row.painter,
            cell,
            &ink.fit_taskmanager(row.painter, id, env.reach().shared_id_parts, cell.width()),
        );
        quiet_link(ui, painted, ("taskmanager", number), || id.to_string(), || Link::taskmanager(id), env.commands)
            .on_hover_text(&**id);
    }
}
