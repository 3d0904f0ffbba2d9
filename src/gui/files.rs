//! Carries out the commands that open, save and delete files.

use std::path::{Path, PathBuf};

use super::app::{App, Page};
use super::command::{Command, Destination};
use super::dialogs::{Dialog, FileDialog, FilePurpose};
use super::session::{Session, SessionKey};
use super::shelf::Shelf;
use super::views::notice::Notice;
use crate::report::{ReportFormat, check};
use crate::store::{self, Overwrite, Progress, RecordingFile, Selection, suggested_file_name, write_text};
use crate::watch::JobOrigin;

impl App {
    /// Reads the file afresh, because it may have changed since it was last opened.
    pub(super) fn open_file(&mut self, path: &Path, wanted_job: Option<String>, destination: Destination) {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let key = SessionKey::File(path.clone());
        self.sessions.retain(|session| session.key != key);
        self.sessions.push(Session::open(
            &self.background,
            key.clone(),
            JobOrigin::File { path, wanted_job, progress: Progress::default() },
        ));
        self.dialog = None;
        self.open(key, destination);
    }

    /// Only a file that has opened joins the recent list.
    pub(super) fn remember_opened_files(&mut self) {
        let just_opened = self.sessions.iter_mut().filter_map(Session::take_newly_opened_file);
        let is_automatic = |path: &PathBuf| {
            self.shelf.as_ref().is_some_and(|shelf| path.parent() == Some(shelf.janitor.recordings().folder()))
        };
        for path in just_opened.filter(|path| !is_automatic(path)).collect::<Vec<PathBuf>>() {
            self.change_settings(move |settings| settings.note_recent_file(&path));
        }
    }

    pub(super) fn ask_for_file(&mut self, purpose: FilePurpose) {
        let recent_folder = self.settings.recent_files.first().and_then(|path| path.parent()).map(Path::to_owned);
        let folder = recent_folder.or_else(dirs::home_dir).unwrap_or_default();
        let subject = match &self.page {
            Page::Job(key) => Some(key),
            _ => self.compare_view.keys()[1],
        };
        let job = subject.and_then(|key| self.session(key)?.job());
        let file_name = purpose.writes().zip(job).map(|(extension, job)| suggested_file_name(job, extension));
        self.dialog = Some(Dialog::File(Box::new(FileDialog::new(purpose, folder, file_name, job))));
    }

    pub(super) fn save_report(&mut self, path: PathBuf, overwrite: Overwrite) {
        let format = ReportFormat::of_file(&path);
        let save = move |text: Result<String, store::Error>| {
            Command::ReportSaved(text.and_then(|text| write_text(&path, overwrite, &text)).map(|()| path))
        };
        if let Some((_, recording)) = self.shown_session().and_then(|session| session.progress.loaded.clone()) {
            self.background
                .spawn_blocking(move || save(check(&recording.blocking_lock(), format).map(|(_, text)| text)));
        } else if let Some(render) = self.compare_view.report() {
            self.background.spawn_blocking(move || save(Ok(render(format))));
        }
    }

    /// In the file dialog if it is still open, and otherwise as a notice. Returns the path on success.
    pub(super) fn tell_outcome(&mut self, outcome: Result<PathBuf, store::Error>) -> Option<PathBuf> {
        match (outcome, &mut self.dialog) {
            (Err(store::Error::Cancelled), _) => {}
            (Err(error), Some(Dialog::File(dialog))) => dialog.fail(error),
            (Err(error), _) => self.notice = Some(Notice::problem(error.to_string())),
            (Ok(path), dialog) => {
                dialog.take_if(|dialog| matches!(dialog, Dialog::File(_)));
                self.notice = Some(Notice::done(format!("Saved {}", path.display())));
                return Some(path);
            }
        }
        None
    }

    pub(super) fn finish_saving(&mut self, source: &SessionKey, outcome: Result<PathBuf, store::Error>) {
        let Some(path) = self.tell_outcome(outcome) else { return };
        // Whatever was open under that name is no longer what the file holds.
        let replaced = SessionKey::File(path.clone());
        if replaced != *source && self.session(&replaced).is_some() {
            self.close(&replaced);
        }
        self.change_settings(move |settings| settings.note_recent_file(&path));
    }

    pub(super) fn save(
        &mut self,
        key: SessionKey,
        path: PathBuf,
        overwrite: Overwrite,
        selection: Selection,
        progress: Progress,
    ) {
        let Some((_, recording)) = self.session(&key).and_then(|session| session.progress.loaded.clone()) else {
            return;
        };
        self.background.spawn_blocking(move || {
            let saved = store::save(|| recording.blocking_lock(), &path, overwrite, &selection, &progress);
            Command::Saved(key, saved.map(|()| path))
        });
    }

    pub(super) fn delete_recording(&mut self, recorded: RecordingFile) {
        self.close(&SessionKey::File(recorded.path.clone()));
        self.dialog = None;
        self.background.spawn_blocking(move || Command::RecordingsChanged(recorded.delete()));
    }

    /// `cap_mib` is `None` unless the user changed it, so that another window's choice stays.
    pub(super) fn set_recording_options(&mut self, cap_mib: Option<u64>, notifies: bool) {
        self.change_settings(move |settings| {
            (settings.recordings_cap_mib, settings.notifies) =
                (cap_mib.unwrap_or(settings.recordings_cap_mib), notifies);
        });
        self.dialog = None;
        self.shelf.iter().for_each(Shelf::rescan);
    }

    pub(super) fn refresh_recordings(&mut self) {
        let mut news = self.sessions.iter_mut().find_map(Session::take_file_news);
        if let Some(shelf) = &mut self.shelf {
            let (before, now) = (shelf.refresh(), &shelf.contents);
            if let Some(cap_mib) = now.cap_mib.filter(|_| now.cap_mib != before.cap_mib) {
                self.settings.recordings_cap_mib = cap_mib;
            }
            news = news.or(now.problem.clone().filter(|_| now.problem != before.problem));
        }
        self.notice = news.map(Notice::problem).or(self.notice.take());
    }
}
