//! The actions on a cluster, as a menu or a button. One that cannot be taken is greyed out, and says why.

use eframe::egui::{Button, Label, RichText, Ui};

use crate::gui::acting::Obstacle;
use crate::gui::app::Page;
use crate::gui::command::{Action, Command};
use crate::gui::connections::Connections;
use crate::gui::dialogs::ActionKind;
use crate::gui::theme::Palette;

const MENU_POINTS: f32 = 250.0;

/// For what `page` shows.
pub fn action_menu(ui: &mut Ui, connections: &Connections, page: &Page, commands: &mut Vec<Command>) {
    ui.set_width(MENU_POINTS);
    let obstacles = ActionKind::ALL.map(|kind| connections.obstacle(kind, page));
    for (kind, obstacle) in ActionKind::ALL.into_iter().zip(&obstacles) {
        cluster_action_button(ui, kind, obstacle.as_ref(), commands);
    }
    // On a cluster's page, what keeps one from submitting says more than that no job is open.
    let Some(obstacle) = obstacles.iter().flatten().next_back() else { return };
    ui.separator();
    // A menu would justify the text.
    ui.vertical(|ui| ui.add(Label::new(RichText::new(obstacle.explain()).small().weak()).wrap()));
    if let Obstacle::Off(id) = obstacle {
        commands.extend(ui.button("Edit connection…").clicked().then_some(Command::OfferToAllowActions(*id)));
    }
}

pub fn cluster_action_button(ui: &mut Ui, kind: ActionKind, obstacle: Option<&Obstacle>, commands: &mut Vec<Command>) {
    let (action, palette) = (Action::OnCluster(kind), Palette::of(ui));
    let color = if kind.ends_the_job() && obstacle.is_none() { palette.failure } else { palette.text };
    let response = ui
        .add_enabled(obstacle.is_none(), Button::new(RichText::new(action.label()).color(color)))
        .on_hover_text(action.help())
        .on_disabled_hover_text(obstacle.map(Obstacle::explain).unwrap_or_default());
    commands.extend(response.clicked().then_some(Command::Do(action)));
}
