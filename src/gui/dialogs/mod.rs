//! Modal dialogs.

mod action;
mod connection;
mod connection_form;
mod file;
mod palette;
mod recording_options;
mod stretch;
mod submission_form;

use std::path::{Path, PathBuf};

use eframe::egui::{
    Align, Button, Context, Frame, Id, Key, Label, Layout, Modal, Response, RichText, Ui, UiBuilder, vec2,
};

use self::action::{ActionDialog, describe_outcome};
use self::connection::ConnectionDialog;
use self::file::FileDialog;
use self::palette::CommandPalette;
use self::recording_options::RecordingOptions;
use super::kit::widgets::text::{Ink, announce};
use crate::gui::kit::theme;
use crate::gui::kit::widgets::controls::{field, filled_button, primary_button};
use crate::gui::kit::widgets::layout::take;
use crate::gui::state::{
    ActionKind, Command, Commands, ConnectionCommand, ConnectionId, Destination, DialogCommand, Env, FilePurpose,
    FinishedAction, JobCommand, JobKey, MenuCommand, Notice, Obstacle, OpenJob, Page, State,
};
use crate::model::Bytes;
use crate::store::{self, RecordingFile, suggested_file_name};

const WIDTH: f32 = 600.0;
const KEYS_WIDTH: f32 = 1_000.0;
const KEY_POINTS: f32 = 100.0;

enum Dialog {
    Connection(Box<ConnectionDialog>),
    RemoveConnection(ConnectionId, String),
    File(Box<FileDialog>),
    RecordingOptions(RecordingOptions),
    DeleteRecording(RecordingFile),
    DumpThreads(Vec<(String, String)>),
    Action(Box<ActionDialog>),
    Palette(CommandPalette),
    Keys,
}

/// At most one is open.
#[derive(Default)]
pub struct Dialogs(Option<Dialog>);

impl Dialogs {
    pub fn is_open(&self) -> bool {
        self.0.is_some()
    }

    pub fn apply(&mut self, command: DialogCommand, state: &State) {
        let connection =
            |id, is_for_actions| Dialog::Connection(Box::new(ConnectionDialog::new(state, Some(id), is_for_actions)));
        self.0 = match command {
            DialogCommand::EditConnection(id) => Some(connection(id, false)),
            DialogCommand::OfferToAllowActions(id) => Some(connection(id, true)),
            DialogCommand::AskToRemoveConnection(id) => {
                state.connections.get(id).map(|connection| Dialog::RemoveConnection(id, connection.name.clone()))
            }
            DialogCommand::SubmitFrom(savepoint) => Dialog::action(ActionKind::Submit, Some(savepoint), state),
            DialogCommand::AskForFile(purpose) => Some(Dialog::file(purpose, state)),
            DialogCommand::AskToDeleteRecording(recording) => Some(Dialog::DeleteRecording(recording)),
            DialogCommand::AskToDumpThreads(questions) => Some(Dialog::DumpThreads(questions)),
            DialogCommand::Close => None,
        };
    }

    /// Returns why it cannot be opened, if that needs saying.
    pub fn open_from_menu(&mut self, command: MenuCommand, state: &State) -> Option<Notice> {
        let shown = state.shown_job().filter(|open| open.job().is_some());
        self.0 = Some(match command {
            MenuCommand::AddConnection => Dialog::Connection(Box::new(ConnectionDialog::new(state, None, false))),
            MenuCommand::OpenFile => Dialog::file(FilePurpose::Open(Destination::OwnPage), state),
            MenuCommand::SaveSnapshot => Dialog::file(FilePurpose::Save(shown?.key.clone()), state),
            MenuCommand::ExportReport => Dialog::file(FilePurpose::Report, state),
            MenuCommand::RecordingOptions => {
                Dialog::RecordingOptions(RecordingOptions::new(&state.preferences.settings, state.recordings.as_ref()?))
            }
            MenuCommand::GoTo => Dialog::Palette(CommandPalette::new(state)),
            MenuCommand::OnCluster(kind) => match Dialog::action(kind, None, state) {
                Some(dialog) => dialog,
                None => return Some(Notice::done(Obstacle::NoLiveJob.explain())),
            },
            MenuCommand::ListKeys => Dialog::Keys,
            _ => return None,
        });
        None
    }

    /// In the file dialog if it is still open, and otherwise as a notice.
    pub fn finish_saving(&mut self, outcome: Result<PathBuf, store::Error>) -> Option<Notice> {
        match (outcome, &mut self.0) {
            (Err(store::Error::Cancelled), _) => {}
            (Err(error), Some(Dialog::File(dialog))) => dialog.fail(error),
            (Err(error), _) => return Some(Notice::problem(error.to_string())),
            (Ok(path), dialog) => {
                dialog.take_if(|dialog| matches!(dialog, Dialog::File(_)));
                return Some(Notice::done(format!("Saved {}", path.display())));
            }
        }
        None
    }

    /// In its dialog if that is still open, and otherwise as a notice.
    pub fn finish_action(&mut self, (action, outcome): FinishedAction) -> Option<Notice> {
        match (&mut self.0, outcome) {
            (Some(Dialog::Action(dialog)), outcome) if dialog.ticket == action.ticket => dialog.finish(outcome),
            (_, Ok(outcome)) => {
                return Some(Notice::lasting(format!("{}: {}", action.subject, describe_outcome(&outcome))));
            }
            (_, Err(error)) => return Some(Notice::problem(format!("{}: {error}", action.subject))),
        }
        None
    }

    pub fn show(&mut self, ctx: &Context, env: &mut Env<'_>) {
        self.0.iter_mut().for_each(|dialog| dialog.show(ctx, env));
    }
}

impl Dialog {
    fn file(purpose: FilePurpose, state: &State) -> Self {
        let recent_folder = state.preferences.settings.recent_files.first().and_then(|path| path.parent());
        let folder = recent_folder.map(Path::to_owned).or_else(dirs::home_dir).unwrap_or_default();
        let subject = state.navigation.job_key().or(state.navigation.compared.keys()[1]);
        let job = subject.and_then(|key| state.jobs.get(key)?.job());
        let file_name = purpose.writes().zip(job).map(|(extension, job)| suggested_file_name(job, extension));
        Self::File(Box::new(FileDialog::new(purpose, folder, file_name, job)))
    }

    fn action(kind: ActionKind, savepoint: Option<String>, state: &State) -> Option<Self> {
        let (Page::Job(JobKey::Live { connection, .. }) | Page::Cluster(connection)) = state.navigation.page else {
            return None;
        };
        let job = state.shown_job().and_then(OpenJob::job).cloned();
        Some(Self::Action(Box::new(ActionDialog::new(kind, state.connections.get(connection)?, job, savepoint)?)))
    }

    fn show(&mut self, ctx: &Context, env: &mut Env<'_>) {
        let style = ctx.global_style();
        let frame =
            Frame::popup(&style).fill(style.visuals.widgets.noninteractive.bg_fill).inner_margin(20).corner_radius(10);
        let modal = Modal::new(Id::unique("dialog")).frame(frame).show(ctx, |ui| {
            ui.set_width(if let Self::Keys = self { KEYS_WIDTH.min(ctx.content_rect().width() - 56.0) } else { WIDTH });
            match self {
                Self::Connection(dialog) => dialog.show(ui, env),
                Self::RemoveConnection(id, name) => confirm_removal(ui, *id, name, env.commands),
                Self::File(dialog) => dialog.show(ui, env),
                Self::RecordingOptions(dialog) => dialog.show(ui, env.commands),
                Self::DeleteRecording(recorded) => confirm_deletion(ui, recorded, env),
                Self::Action(dialog) => dialog.show(ui, env),
                Self::Palette(palette) => palette.show(ui, env.commands),
                Self::DumpThreads(questions) => confirm_dumps(ui, questions, env.commands),
                Self::Keys => list_keys(ui, env.commands),
            }
        });
        if modal.should_close() {
            env.commands.push(DialogCommand::Close);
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
    /// On the button that declines.
    refusal: &'a str,
}

impl<'a> From<&'a str> for Confirm<'a> {
    fn from(label: &'a str) -> Self {
        Self { label, is_dangerous: false, is_enabled: true, refusal: "Cancel" }
    }
}

/// The bottom row: `confirm`, Cancel, and then `others` to their left. Returns whether `confirm` was clicked.
fn buttons<'a>(
    ui: &mut Ui,
    confirm: impl Into<Confirm<'a>>,
    commands: &mut Commands,
    others: impl FnOnce(&mut Ui, &mut Commands),
) -> bool {
    let (ui, Confirm { label, is_dangerous, is_enabled, refusal }) = (&mut button_row(ui), confirm.into());
    let confirmed = match (is_enabled, is_dangerous) {
        (false, _) => ui.add_enabled(false, Button::new(label)),
        (true, true) => filled_button(ui, label, theme::Palette::of(ui).failure),
        (true, false) => primary_button(ui, label),
    };
    if ui.button(refusal).clicked() {
        commands.push(DialogCommand::Close);
    }
    others(ui, commands);
    confirmed.clicked()
}

fn confirm_removal(ui: &mut Ui, id: ConnectionId, name: &str, commands: &mut Commands) {
    heading(ui, &format!("Remove {name}?"));
    ui.label("The cluster is not touched, and snapshots and recordings stay. Its jobs are no longer watched, and its secrets leave the keyring.");
    if buttons(ui, Confirm { is_dangerous: true, .."Remove".into() }, commands, |_, _| ()) {
        commands.close_dialog_and(ConnectionCommand::Remove(id));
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
        env.commands.close_dialog_and(Command::DeleteRecording(recorded.clone()));
    }
}

fn confirm_dumps(ui: &mut Ui, questions: &[(String, String)], commands: &mut Commands) {
    heading(ui, "Take thread dumps to find out why?");
    for (question, explanation) in questions {
        ui.label(RichText::new(question).font(theme::strong(13.5)));
        ui.weak(explanation);
    }
    ui.label("A few are taken in a row, and each pauses the JVM again.");
    if buttons(ui, Confirm { refusal: "Not now", .."Take the dumps".into() }, commands, |_, _| ()) {
        commands.close_dialog_and(JobCommand::FindOutWhy);
    }
}

fn list_keys(ui: &mut Ui, commands: &mut Commands) {
    heading(ui, "Keys");
    let pointer = [
        ("Ctrl+wheel", "Zoom the timeline or the graph at the pointer"),
        ("Drag", "Pan the timeline or the graph"),
        ("Double-click", "Fit it to the window"),
        ("Right-click", "Copy a name, or open a subtask's log or stack"),
    ];
    let actions =
        MenuCommand::all().map(|action| (action.keys(ui.ctx()), action.help())).filter(|(keys, _)| !keys.is_empty());
    let rows: Vec<(String, &str)> = actions.chain(pointer.map(|(gesture, help)| (gesture.to_owned(), help))).collect();
    let palette = theme::Palette::of(ui);
    ui.columns(2, |columns| {
        for (ui, rows) in columns.iter_mut().zip(rows.chunks(rows.len().div_ceil(2))) {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (keys, help) in rows {
                let text = Ink::new(theme::compact(), palette.weak).wrapped(
                    ui.painter(),
                    help,
                    ui.available_width() - KEY_POINTS,
                    2,
                    16.0,
                );
                let row = take(ui, text.size().y + 5.0);
                announce(ui, row, help, || format!("{keys}: {help}"));
                Ink::new(theme::strong(13.0), palette.text).left(ui.painter(), row.with_max_y(row.top() + 16.0), keys);
                ui.painter().galley(row.min + vec2(KEY_POINTS, 0.0), text, palette.weak);
            }
        }
    });
    commands.extend(primary_button(&mut button_row(ui), "Close").clicked().then_some(DialogCommand::Close));
}
