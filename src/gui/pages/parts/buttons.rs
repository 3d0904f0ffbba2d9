//! Buttons and menus that give commands. An action that cannot be taken is greyed out, and says why.

use eframe::egui::{Button, Label, RichText, Ui};

use crate::gui::kit::theme::Palette;
use crate::gui::state::{ActionKind, Commands, DialogCommand, Env, MenuCommand, Obstacle};

const MENU_POINTS: f32 = 250.0;

/// For the page that is shown.
pub fn action_menu(ui: &mut Ui, Env { state, commands, .. }: &mut Env<'_>) {
    ui.set_width(MENU_POINTS);
    let obstacles = ActionKind::ALL.map(|kind| state.connections.obstacle(kind, &state.navigation.page));
    for (kind, obstacle) in ActionKind::ALL.into_iter().zip(&obstacles) {
        cluster_action_button(ui, kind, obstacle.as_ref(), commands);
    }
    // On a cluster's page, what keeps one from submitting says more than that no job is open.
    let Some(obstacle) = obstacles.iter().flatten().next_back() else { return };
    ui.separator();
    // A menu would justify the text.
    ui.vertical(|ui| ui.add(Label::new(RichText::new(obstacle.explain()).small().weak()).wrap()));
    if let Obstacle::Off(id) = obstacle {
        commands.extend(ui.button("Edit connection…").clicked().then_some(DialogCommand::OfferToAllowActions(*id)));
    }
}

pub fn cluster_action_button(ui: &mut Ui, kind: ActionKind, obstacle: Option<&Obstacle>, commands: &mut Commands) {
    let (action, palette) = (MenuCommand::OnCluster(kind), Palette::of(ui));
    let color = if kind.ends_the_job() && obstacle.is_none() { palette.failure } else { palette.text };
    let response = ui
        .add_enabled(obstacle.is_none(), Button::new(RichText::new(action.label()).color(color)))
        .on_hover_text(action.help())
        .on_disabled_hover_text(obstacle.map(Obstacle::explain).unwrap_or_default());
    commands.extend(response.clicked().then_some(action));
}

pub fn command_button(ui: &mut Ui, action: MenuCommand, commands: &mut Commands) {
    if ui.button(action.label()).on_hover_text(action.tooltip(ui.ctx())).clicked() {
        commands.push(action);
    }
}

pub fn report_menu(ui: &mut Ui, commands: &mut Commands) {
    ui.menu_button("Report", |ui| menu_items(ui, [MenuCommand::CopyReport, MenuCommand::ExportReport], commands));
}

/// Each with its keys.
pub fn menu_items(ui: &mut Ui, actions: impl IntoIterator<Item = MenuCommand>, commands: &mut Commands) {
    ui.set_min_width(210.0);
    for action in actions {
        let button = Button::new(action.label()).shortcut_text(action.keys(ui.ctx()));
        commands.extend(
            ui.add(button).accessible_name(action.label()).on_hover_text(action.help()).clicked().then_some(action),
        );
    }
}
