//! Modal dialogs.

mod action;
mod connection;
mod connection_form;
mod file;
mod palette;
mod recording_options;
mod stretch;
mod submission_form;

use eframe::egui::{
    Align, Button, Context, Frame, Grid, Id, Key, Label, Layout, Modal, Response, RichText, Ui, UiBuilder,
};

pub use self::action::{ActionDialog, ActionKind, describe_outcome};
pub use self::connection::{ConnectionDialog, ConnectionEdit};
pub use self::file::{FileDialog, FilePurpose};
pub use self::palette::CommandPalette;
pub use self::recording_options::RecordingOptions;
use super::command::{Action, Command};
use super::connections::ConnectionId;
use super::theme;
use super::views::Env;
use super::widgets::controls::{field, filled_button, primary_button};
use super::widgets::layout::take;
use crate::model::Bytes;
use crate::store::RecordingFile;

const WIDTH: f32 = 600.0;
const KEYS_WIDTH: f32 = 1_000.0;

pub enum Dialog {
    Connection(Box<ConnectionDialog>),
    RemoveConnection(ConnectionId, String),
    File(Box<FileDialog>),
    RecordingOptions(RecordingOptions),
    DeleteRecording(RecordingFile),
    Action(Box<ActionDialog>),
    Palette(CommandPalette),
    Keys,
}

impl Dialog {
    /// The work that it may be waiting for will never answer. An action always hears of its own.
    pub fn stop_waiting(&mut self, problem: String) {
        match self {
            Self::Connection(dialog) => dialog.stop_waiting(problem),
            Self::File(dialog) => dialog.stop_waiting(problem),
            _ => {}
        }
    }

    pub fn show(&mut self, ctx: &Context, env: &mut Env<'_>) {
        let style = ctx.global_style();
        let frame =
            Frame::popup(&style).fill(style.visuals.widgets.noninteractive.bg_fill).inner_margin(20).corner_radius(10);
        let modal = Modal::new(Id::unique("dialog")).frame(frame).show(ctx, |ui| {
            ui.set_width(if let Self::Keys = self { KEYS_WIDTH } else { WIDTH });
            match self {
                Self::Connection(dialog) => dialog.show(ui, env.commands),
                Self::RemoveConnection(id, name) => confirm_removal(ui, *id, name, env.commands),
                Self::File(dialog) => dialog.show(ui, env),
                Self::RecordingOptions(dialog) => dialog.show(ui, env.commands),
                Self::DeleteRecording(recorded) => confirm_deletion(ui, recorded, env),
                Self::Action(dialog) => dialog.show(ui, env.commands),
                Self::Palette(palette) => palette.show(ui, env.commands),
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
    // Faint, so that an example is not taken for a value.
    let hint = RichText::new(hint).color(theme::Palette::of(ui).weak.gamma_multiply(0.6));
    ui.add(field(text).hint_text(hint).desired_width(f32::INFINITY)).labelled_by(label.id)
}

/// Enter, unless the keyboard is on a button. A field gives up the focus at Enter.
fn was_submitted(ui: &Ui) -> bool {
    ui.input(|input| input.key_pressed(Key::Enter)) && ui.memory(|memory| memory.focused().is_none())
}

/// Filled from the right.
fn button_row(ui: &mut Ui) -> Ui {
    ui.add_space(8.0);
    let rect = take(ui, theme::CONTROL_HEIGHT);
    ui.new_child(UiBuilder::new().max_rect(rect).layout(Layout::right_to_left(Align::Center)))
}

/// The button that does what a dialog is for.
struct Confirm<'a> {
    label: &'a str,
    /// It ends or deletes something for good.
    is_dangerous: bool,
    is_enabled: bool,
}

impl<'a> From<&'a str> for Confirm<'a> {
    fn from(label: &'a str) -> Self {
        Self { label, is_dangerous: false, is_enabled: true }
    }
}

/// The bottom row: `confirm`, Cancel, and then `others` to their left. Returns whether `confirm` was clicked.
fn buttons<'a>(
    ui: &mut Ui,
    confirm: impl Into<Confirm<'a>>,
    commands: &mut Vec<Command>,
    others: impl FnOnce(&mut Ui, &mut Vec<Command>),
) -> bool {
    let (ui, Confirm { label, is_dangerous, is_enabled }) = (&mut button_row(ui), confirm.into());
    let confirmed = match (is_enabled, is_dangerous) {
        (false, _) => ui.add_enabled(false, Button::new(label)),
        (true, true) => filled_button(ui, label, theme::Palette::of(ui).failure),
        (true, false) => primary_button(ui, label),
    };
    // Beside "Cancel the job", that word alone would be a trap.
    if ui.button(if label.starts_with("Cancel") { "Keep it running" } else { "Cancel" }).clicked() {
        commands.push(Command::CloseDialog);
    }
    others(ui, commands);
    confirmed.clicked()
}

fn confirm_removal(ui: &mut Ui, id: ConnectionId, name: &str, commands: &mut Vec<Command>) {
    heading(ui, &format!("Remove {name}?"));
    ui.label("The cluster is not touched, and snapshots and recordings stay. Its jobs are no longer watched, and its secrets leave the keyring.");
    if buttons(ui, Confirm { is_dangerous: true, .."Remove".into() }, commands, |_, _| ()) {
        commands.push(Command::RemoveConnection(id));
    }
}

fn confirm_deletion(ui: &mut Ui, recorded: &RecordingFile, env: &mut Env<'_>) {
    heading(ui, &format!("Delete the recording of {}?", recorded.job_name()));
    let until = env.clock.full(recorded.modified_at);
    ui.label(format!(
        "It holds {} up to {until}, and cannot be brought back. Snapshots saved from it stay.",
        Bytes(recorded.bytes)
    ));
    if buttons(ui, Confirm { is_dangerous: true, .."Delete".into() }, env.commands, |_, _| ()) {
        env.commands.push(Command::DeleteRecording(recorded.clone()));
    }
}

fn list_keys(ui: &mut Ui, commands: &mut Vec<Command>) {
    heading(ui, "Keys");
    let pointer = [
        ("Ctrl+wheel", "Zoom the timeline or the graph at the pointer"),
        ("Drag", "Pan the timeline or the graph"),
        ("Double-click", "Fit it to the window"),
        ("Right-click", "Copy a name, or open a subtask's log or stack"),
    ];
    let actions =
        Action::all().map(|action| (action.keys(ui.ctx()), action.help())).filter(|(keys, _)| !keys.is_empty());
    let rows: Vec<(String, &str)> = actions.chain(pointer.map(|(gesture, help)| (gesture.to_owned(), help))).collect();
    ui.columns(2, |columns| {
        for (n, (ui, rows)) in columns.iter_mut().zip(rows.chunks(rows.len().div_ceil(2))).enumerate() {
            Grid::new(("keys", n)).min_row_height(18.0).spacing([20.0, 4.0]).show(ui, |ui| {
                for (keys, help) in rows {
                    ui.label(RichText::new(keys).font(theme::strong(13.0)));
                    ui.weak(*help);
                    ui.end_row();
                }
            });
        }
    });
    commands.extend(primary_button(&mut button_row(ui), "Close").clicked().then_some(Command::CloseDialog));
}
