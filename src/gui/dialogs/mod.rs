//! Modal dialogs.

mod connection;
mod connection_form;
mod file;
mod recording_options;
mod stretch;

use eframe::egui::{Align, Context, Frame, Grid, Id, Key, Label, Layout, Modal, Response, RichText, Ui};

pub use self::connection::{ConnectionDialog, ConnectionEdit};
pub use self::file::{FileDialog, FilePurpose};
pub use self::recording_options::RecordingOptions;
use super::command::{Action, Command};
use super::connections::ConnectionId;
use super::theme;
use super::views::Env;
use super::widgets::controls::{field, primary_button};
use super::widgets::layout::take;
use crate::model::Bytes;
use crate::store::Shelved;

const WIDTH: f32 = 600.0;

pub enum Dialog {
    Connection(Box<ConnectionDialog>),
    RemoveConnection(ConnectionId, String),
    File(Box<FileDialog>),
    RecordingOptions(RecordingOptions),
    DeleteRecording(Shelved),
    Keys,
}

impl Dialog {
    pub fn show(&mut self, ctx: &Context, env: &mut Env<'_>) {
        let style = ctx.global_style();
        let frame =
            Frame::popup(&style).fill(style.visuals.widgets.noninteractive.bg_fill).inner_margin(20).corner_radius(10);
        let modal = Modal::new(Id::unique("dialog")).frame(frame).show(ctx, |ui| {
            ui.set_width(WIDTH);
            match self {
                Self::Connection(dialog) => dialog.show(ui, env.commands),
                Self::RemoveConnection(id, name) => confirm_removal(ui, *id, name, env.commands),
                Self::File(dialog) => dialog.show(ui, env),
                Self::RecordingOptions(dialog) => dialog.show(ui, env.commands),
                Self::DeleteRecording(shelved) => confirm_deletion(ui, shelved, env),
                Self::Keys => list_keys(ui, env.commands),
            }
        });
        if modal.should_close() {
            env.commands.push(Command::CloseDialog);
        }
    }
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add(Label::new(RichText::new(text).font(theme::strong(17.0))).truncate());
    ui.add_space(6.0);
}

fn labelled_field(ui: &mut Ui, label: &str, hint: &str, text: &mut String) -> Response {
    let label = ui.label(RichText::new(label).small().weak());
    ui.add(field(text).hint_text(hint.to_owned()).desired_width(f32::INFINITY)).labelled_by(label.id)
}

/// Enter, unless the keyboard is on a button. A field gives up the focus at Enter.
fn was_submitted(ui: &Ui) -> bool {
    ui.input(|input| input.key_pressed(Key::Enter)) && ui.memory(|memory| memory.focused().is_none())
}

/// The bottom row: `confirm`, Cancel, and then `others` to their left. Returns whether `confirm` was clicked.
fn buttons(
    ui: &mut Ui,
    confirm: &str,
    commands: &mut Vec<Command>,
    others: impl FnOnce(&mut Ui, &mut Vec<Command>),
) -> bool {
    ui.add_space(8.0);
    let rect = take(ui, theme::CONTROL_HEIGHT);
    let ui =
        &mut ui.new_child(eframe::egui::UiBuilder::new().max_rect(rect).layout(Layout::right_to_left(Align::Center)));
    let confirmed = primary_button(ui, confirm).clicked();
    if ui.button("Cancel").clicked() {
        commands.push(Command::CloseDialog);
    }
    others(ui, commands);
    confirmed
}

fn confirm_removal(ui: &mut Ui, id: ConnectionId, name: &str, commands: &mut Vec<Command>) {
    heading(ui, &format!("Remove {name}?"));
    ui.label("The cluster is not touched, and snapshots and recordings stay. Its jobs are no longer watched, and its secrets leave the keyring.");
    if buttons(ui, "Remove", commands, |_, _| ()) {
        commands.push(Command::RemoveConnection(id));
    }
}

fn confirm_deletion(ui: &mut Ui, shelved: &Shelved, env: &mut Env<'_>) {
    heading(ui, &format!("Delete the recording of {}?", shelved.job_name()));
    let until = env.clock.full(shelved.modified_at);
    ui.label(format!(
        "It holds {} up to {until}, and cannot be brought back. Snapshots saved from it stay.",
        Bytes(shelved.bytes)
    ));
    if buttons(ui, "Delete", env.commands, |_, _| ()) {
        env.commands.push(Command::DeleteRecording(shelved.clone()));
    }
}

fn list_keys(ui: &mut Ui, commands: &mut Vec<Command>) {
    heading(ui, "Keys");
    let pointer = [
        ("Ctrl+wheel", "Zoom the timeline at the pointer"),
        ("Drag", "Pan the timeline"),
        ("Double-click", "Fit the timeline to the window"),
        ("Right-click", "Copy a name or an id"),
    ];
    let actions = Action::ALL.map(|action| (action.keys(ui.ctx()), action.help()));
    Grid::new("keys").min_row_height(18.0).spacing([28.0, 4.0]).show(ui, |ui| {
        for (keys, help) in actions.into_iter().chain(pointer.map(|(gesture, help)| (gesture.to_owned(), help))) {
            ui.label(RichText::new(keys).font(theme::strong(13.0)));
            ui.weak(help);
            ui.end_row();
        }
    });
    ui.add_space(8.0);
    if primary_button(ui, "Close").clicked() {
        commands.push(Command::CloseDialog);
    }
}
