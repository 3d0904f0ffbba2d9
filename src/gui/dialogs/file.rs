//! Choosing a file by typed path or with the system's dialog, which not every desktop has.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{Button, TextEdit, Ui};
use futures_util::FutureExt;

use super::stretch::StretchForm;
use super::{buttons, heading, labelled_field, was_submitted};
use crate::gui::kit::background::{Background, Task};
use crate::gui::kit::theme::Palette;
use crate::gui::kit::widgets::controls::progress_bar;
use crate::gui::state::{Command, Commands, Env, FilePurpose, JobCommand};
use crate::model::Job;
use crate::store::{self, Overwrite, Progress, typed_path};

/// A missing dialog looks exactly like Cancel, except that nobody cancels this quickly.
const QUICKEST_CANCEL: Duration = Duration::from_millis(500);

enum Status {
    Idle,
    Browsing(Instant, Task<Option<PathBuf>>),
    NoSystemDialog,
    Saving,
    Exists,
    Failed(String),
}

pub struct FileDialog {
    purpose: FilePurpose,
    /// What a relative path is relative to.
    folder: PathBuf,
    suggested_name: String,
    typed: String,
    status: Status,
    needs_focus: bool,
    /// Only when saving a snapshot.
    stretch: Option<StretchForm>,
    saving: Progress,
}

impl Drop for FileDialog {
    fn drop(&mut self) {
        self.saving.cancel();
    }
}

impl FileDialog {
    pub fn new(purpose: FilePurpose, folder: PathBuf, suggested_name: Option<String>, job: Option<&Arc<Job>>) -> Self {
        let typed = suggested_name.as_ref().map(|name| folder.join(name).display().to_string()).unwrap_or_default();
        Self {
            stretch: job.filter(|_| matches!(purpose, FilePurpose::Save(_))).map(StretchForm::new),
            saving: Progress::default(),
            purpose,
            folder,
            suggested_name: suggested_name.unwrap_or_default(),
            typed,
            status: Status::Idle,
            needs_focus: true,
        }
    }

    /// It is made on the UI thread, as macOS requires, and awaited elsewhere.
    fn browse(&mut self, background: &Background) {
        let dialog = rfd::AsyncFileDialog::new().set_directory(&self.folder);
        let chosen = match self.purpose.writes() {
            // No filter, because Flink's archives have no extension.
            None => dialog.pick_file().boxed(),
            Some(extension) => {
                dialog.add_filter(extension, &[extension]).set_file_name(&self.suggested_name).save_file().boxed()
            }
        };
        let path = chosen.map(|file| file.map(|file| file.path().to_owned()));
        self.status = Status::Browsing(Instant::now(), background.ask(path));
    }

    fn finish_browsing(&mut self, commands: &mut Commands) {
        let Status::Browsing(since, task) = &mut self.status else { return };
        let Some(chosen) = task.take().map(Result::unwrap_or_default) else { return };
        self.status =
            if chosen.is_none() && since.elapsed() < QUICKEST_CANCEL { Status::NoSystemDialog } else { Status::Idle };
        // The system's dialog has already asked before replacing a file, but only under the name that it gave.
        let Some((chosen, path)) = chosen.map(|chosen| (chosen.clone(), self.with_extension(chosen))) else { return };
        let overwrite = if path == chosen { Overwrite::Replace } else { Overwrite::Refuse };
        self.confirm(path, overwrite, commands);
    }

    pub fn fail(&mut self, error: store::Error) {
        self.needs_focus = true;
        self.status =
            if matches!(error, store::Error::Exists(_)) { Status::Exists } else { Status::Failed(error.to_string()) };
    }

    fn confirm(&mut self, path: PathBuf, overwrite: Overwrite, commands: &mut Commands) {
        if self.purpose.writes().is_some() {
            (self.status, self.typed) = (Status::Saving, path.display().to_string());
        }
        match &self.purpose {
            FilePurpose::Open(destination) => commands.close_dialog_and(JobCommand::OpenFile(path, *destination)),
            FilePurpose::Save(key) => {
                let selection = self.stretch.as_ref().map(StretchForm::selection).unwrap_or_default();
                commands.push(Command::SaveSnapshot(key.clone(), path, overwrite, selection, self.saving.clone()));
            }
            FilePurpose::Report => commands.push(Command::SaveReport(path, overwrite)),
        }
    }

    fn path(&self) -> PathBuf {
        let path = self.folder.join(typed_path(&self.typed));
        let names_a_folder = self.purpose.writes().is_some() && self.typed.trim().ends_with(std::path::is_separator);
        if names_a_folder { path.join(&self.suggested_name) } else { self.with_extension(path) }
    }

    fn with_extension(&self, path: PathBuf) -> PathBuf {
        match self.purpose.writes() {
            Some(extension) if path.extension().is_none() => path.with_extension(extension),
            _ => path,
        }
    }

    pub fn show(&mut self, ui: &mut Ui, env: &mut Env<'_>) {
        let commands = &mut *env.commands;
        self.finish_browsing(commands);
        // A save that has panicked gives no outcome.
        if matches!(self.status, Status::Saving) && env.state.saves.is_empty() {
            self.status = Status::Failed("It was not saved.".to_owned());
        }
        let (title, verb, about) = match self.purpose {
            FilePurpose::Report => (
                "Export report",
                "Save",
                "One page, with the charts. End the name in .md, .txt or .json for those formats.",
            ),
            FilePurpose::Open(_) => (
                "Open file",
                "Open",
                "A snapshot, or a Flink job archive, plain or gzipped. You can also drop files on the window.",
            ),
            FilePurpose::Save(_) => ("Save snapshot", "Save", "Secrets are removed. A snapshot is never trimmed."),
        };
        heading(ui, title);
        let field =
            labelled_field(ui, "Path", &format!("Absolute, or within {}", self.folder.display()), &mut self.typed)
                .on_hover_text("It may start with ~, or be in quotes.");
        if !ui.is_sizing_pass() && std::mem::take(&mut self.needs_focus) {
            // All selected, so that typing replaces the suggestion.
            let mut state = TextEdit::load_state(ui.ctx(), field.id).unwrap_or_default();
            state
                .cursor
                .set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(self.typed.chars().count()))));
            state.store(ui.ctx(), field.id);
            field.request_focus();
        }
        if field.changed() && !matches!(self.status, Status::Saving) {
            self.status = Status::Idle;
        }

        self.stretch.iter_mut().for_each(|stretch| stretch.show(ui, env.clock));

        let palette = Palette::of(ui);
        match &self.status {
            Status::Idle => ui.weak(about),
            Status::Browsing(..) => ui.weak("Choose the file in the system's dialog."),
            Status::Saving => progress_bar(ui, "Saving", self.saving.share()),
            Status::NoSystemDialog => ui.colored_label(
                palette.warning,
                "This desktop has no file dialog. Type the path, or install xdg-desktop-portal or zenity.",
            ),
            Status::Exists => {
                ui.colored_label(palette.warning, "That file exists. Choose another name, or replace it.")
            }
            Status::Failed(problem) => ui.colored_label(palette.failure, problem),
        };

        let replaces = matches!(self.status, Status::Exists);
        let is_busy = matches!(self.status, Status::Saving | Status::Browsing(..));
        let clicked = buttons(ui, if replaces { "Replace" } else { verb }, commands, |ui, _| {
            if ui.add_enabled(!is_busy, Button::new("Browse…")).clicked() {
                self.browse(env.background);
            }
        });
        if (clicked || was_submitted(ui)) && !is_busy && !self.typed.trim().is_empty() {
            self.confirm(
                self.path(),
                if replaces && clicked { Overwrite::Replace } else { Overwrite::Refuse },
                commands,
            );
        }
    }
}
