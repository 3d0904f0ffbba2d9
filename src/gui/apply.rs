//! Carries out commands.

use std::path::{Path, PathBuf};

use eframe::egui::Context;

use super::app::{App, AwaitedJob, Page, apply_theme};
use super::clock::Clock;
use super::command::{Action, Command, Destination, Tab};
use super::connections::ConnectionId;
use super::demo::{BEFORE_AND_AFTER, DEMOS, HOT_KEY};
use super::dialogs::{ConnectionDialog, Dialog, FileDialog, FilePurpose};
use super::session::{Session, SessionKey};
use super::timeline::Timeline;
use super::views::notice::Notice;
use super::widgets::controls::focus_filter;
use crate::flink::{Address, Client};
use crate::model::counted;
use crate::report::{ReportFormat, check, check_markdown};
use crate::store::{self, Overwrite, SavedConnection, Settings, suggested_file_name, write_text};
use crate::watch::{JobOrigin, read_cluster};

impl App {
    pub(super) fn apply(&mut self, ctx: &Context, command: Command) {
        match command {
            Command::Do(action) => self.act(ctx, action),
            Command::Open(key, destination) => self.open(key, destination),
            Command::Close(key) => self.close(&key),
            Command::Pin(key) => {
                self.tab = Tab::Checkpoints;
                self.shown_session().into_iter().for_each(|session| session.pin(Some(key)));
            }
            Command::Reveal(key, place) => {
                self.apply(ctx, Command::Pin(key));
                self.shown_session().into_iter().for_each(|session| session.view.timeline.reveal(key, place.clone()));
            }
            Command::OpenDemo => self.open_demo(),
            Command::ShowComparison(sides) => {
                sides.into_iter().enumerate().for_each(|(side, key)| self.open(key, Destination::CompareSide(side)));
            }
            Command::SwapSides => self.compare_view.swap(),

            Command::ShowConnection(id) => self.show_connection(id),
            Command::EditConnection(id) => {
                self.dialog = Some(Dialog::Connection(ConnectionDialog::new(&self.connections, Some(id))));
            }
            Command::TestConnection(address) => self.background.spawn(async move {
                let cluster = read_cluster(&Client::new(address.clone(), &[])).await.map_err(|error| error.to_string());
                let found = cluster.map(|c| {
                    format!("Connected to Flink {}, with {}.", c.server.flink_version, counted(c.jobs.len(), "job"))
                });
                Command::ConnectionTested(address, found)
            }),
            Command::ConnectionTested(address, outcome) => {
                if let Some(Dialog::Connection(dialog)) = &mut self.dialog {
                    dialog.finish_test(&address, outcome);
                }
            }
            Command::SaveConnection { replaces, name, address } => self.save_connection(replaces, name, address),
            Command::AskToRemoveConnection(id) => {
                self.dialog =
                    self.connections.get(id).map(|connection| Dialog::RemoveConnection(id, connection.name.clone()));
            }
            Command::RemoveConnection(id) => {
                if let Some(name) = self.saved_name(id) {
                    self.change_settings(move |settings| settings.connections.retain(|saved| saved.name != name));
                }
                self.drop_connection(id);
                self.dialog = None;
            }

            Command::AskForFile(purpose) => self.ask_for_file(purpose),
            Command::Browse => {
                if let Some(Dialog::File(dialog)) = &mut self.dialog {
                    let chosen = dialog.browse();
                    self.background.spawn(async move { Command::Browsed(chosen.await) });
                }
            }
            Command::Browsed(path) => {
                if let Some(Dialog::File(dialog)) = &mut self.dialog
                    && let Some(command) = dialog.finish_browsing(path)
                {
                    self.apply(ctx, command);
                }
            }
            Command::OpenFile(path, destination) => self.open_file(&path, None, destination),
            Command::Save(key, path, overwrite) => self.save(key, path, overwrite),
            Command::Saved(key, outcome) => self.finish_saving(&key, outcome),

            Command::SaveReport(path, overwrite) => self.save_report(path, overwrite),
            Command::ReportSaved(outcome) => drop(self.tell_outcome(outcome)),

            Command::Copy(text) => {
                ctx.copy_text(text);
                self.notice = Some(Notice::done("Copied.".to_owned()));
            }
            Command::SetUtc(utc) => {
                self.clock = Clock::new(utc);
                self.change_settings(move |settings| settings.utc = utc);
            }
            Command::SetTheme(theme) => {
                apply_theme(ctx, theme);
                self.change_settings(move |settings| settings.theme = theme);
            }
            Command::Notify(notice) => self.notice = Some(notice),
            Command::DismissNotice => self.notice = None,
            Command::CloseDialog => self.dialog = None,
        }
    }

    fn act(&mut self, ctx: &Context, action: Action) {
        let shown = self.shown_session().filter(|session| session.job().is_some()).map(|session| session.key.clone());
        match action {
            Action::AddConnection => {
                self.dialog = Some(Dialog::Connection(ConnectionDialog::new(&self.connections, None)))
            }
            Action::OpenFile => self.ask_for_file(FilePurpose::Open(Destination::OwnPage)),
            Action::SaveSnapshot => shown.into_iter().for_each(|key| self.ask_for_file(FilePurpose::Save(key))),
            Action::Compare => {
                shown.into_iter().for_each(|key| self.compare_view.offer(key));
                self.page = Page::Compare;
            }
            Action::CopyReport => {
                let report = match self.page {
                    Page::Compare => self.compare_view.report().map(|render| render(ReportFormat::Markdown)),
                    _ => self
                        .shown_session()
                        .and_then(|session| Some(check_markdown(session.job()?, session.diagnosis.as_ref()?))),
                };
                report.into_iter().for_each(|report| self.apply(ctx, Command::Copy(report)));
            }
            Action::ExportReport
                if shown.is_some() || (self.page == Page::Compare && self.compare_view.report().is_some()) =>
            {
                self.ask_for_file(FilePurpose::Report);
            }
            Action::ExportReport => {}
            Action::PinBaseline => self.pin_baseline(),
            Action::ShowTab(tab) => self.tab = tab,
            Action::Older => self.shown_session().into_iter().for_each(|session| session.step(-1)),
            Action::Newer => self.shown_session().into_iter().for_each(|session| session.step(1)),
            Action::FollowLatest => self.shown_session().into_iter().for_each(|session| session.pin(None)),
            Action::Fit => self.shown_timeline().into_iter().for_each(Timeline::fit),
            Action::Filter => focus_filter(ctx),
            Action::ListKeys => self.dialog = Some(Dialog::Keys),
        }
    }

    /// A live job is compared with itself from now on, and a snapshot with the live job that was opened last.
    fn pin_baseline(&mut self) {
        let Some((key, job)) =
            self.shown_session().and_then(|session| Some((session.key.clone(), session.job()?.clone())))
        else {
            return;
        };
        let live = self.sessions.iter().map(|session| &session.key).rfind(|key| key.is_live()).cloned();
        self.compare_view.pin_baseline(key, &job, live);
        self.page = Page::Compare;
    }

    fn shown_timeline(&mut self) -> Option<&mut Timeline> {
        match self.page {
            Page::Compare => Some(&mut self.compare_view.timeline),
            _ => self.shown_session().map(|session| &mut session.view.timeline),
        }
    }

    fn change_settings(&mut self, change: impl FnOnce(&mut Settings) + Clone + Send + 'static) {
        change.clone()(&mut self.settings);
        self.settings_writer.write(change);
    }

    /// Shows the job, and first starts loading it unless it is open already.
    pub(super) fn open(&mut self, key: SessionKey, destination: Destination) {
        // A file that failed to open may have been mended since.
        self.sessions.retain(|session| session.key != key || key.is_live() || session.progress.problem.is_none());
        if self.session(&key).is_none() {
            let origin = match &key {
                SessionKey::Live { connection, job_id } => self
                    .connections
                    .get(*connection)
                    .map(|c| JobOrigin::Live { client: c.client.clone(), job_id: job_id.clone() }),
                SessionKey::File(path) => Some(JobOrigin::File { path: path.clone(), wanted_job: None }),
                SessionKey::Demo(n) => DEMOS.get(*n).map(|demo| JobOrigin::Embedded(demo.archive)),
            };
            let Some(origin) = origin else { return };
            self.sessions.push(Session::open(&self.background, key.clone(), origin));
        }
        self.page = match destination {
            Destination::OwnPage => {
                self.compare_view.note_opened(&key);
                Page::Job(key)
            }
            Destination::CompareSide(side) => {
                self.compare_view.choose(side, Some(key));
                Page::Compare
            }
        };
    }

    /// Reads the file afresh, because it may have changed since it was last opened.
    pub(super) fn open_file(&mut self, path: &Path, wanted_job: Option<String>, destination: Destination) {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let key = SessionKey::File(path.clone());
        self.sessions.retain(|session| session.key != key);
        self.sessions.push(Session::open(&self.background, key.clone(), JobOrigin::File { path, wanted_job }));
        self.dialog = None;
        self.open(key, destination);
    }

    pub(super) fn open_demo(&mut self) {
        for n in BEFORE_AND_AFTER.into_iter().chain([HOT_KEY]) {
            self.open(SessionKey::Demo(n), Destination::OwnPage);
        }
    }

    /// Only a file that has opened joins the recent list.
    pub(super) fn remember_opened_files(&mut self) {
        let just_opened = self.sessions.iter_mut().filter_map(Session::take_newly_opened_file);
        for path in just_opened.collect::<Vec<PathBuf>>() {
            self.change_settings(move |settings| settings.note_recent_file(&path));
        }
    }

    fn close(&mut self, key: &SessionKey) {
        self.sessions.retain(|session| session.key != *key);
        self.compare_view.forget(key);
        if let SessionKey::File(path) = key.clone() {
            self.change_settings(move |settings| settings.recent_files.retain(|recent| *recent != path));
        }
        if matches!(&self.page, Page::Job(shown) if shown == key) {
            self.page = match key {
                SessionKey::Live { connection, .. } => Page::Cluster(*connection),
                _ => Page::Welcome,
            };
        }
    }

    pub(super) fn await_job(&mut self, connection: ConnectionId, wanted: Option<String>, destination: Destination) {
        self.page = if destination == Destination::OwnPage { Page::Cluster(connection) } else { Page::Compare };
        self.awaited.push(AwaitedJob { connection, wanted, destination });
    }

    fn watched_jobs(&self, id: ConnectionId) -> Vec<SessionKey> {
        let keys = self.sessions.iter().map(|session| &session.key);
        keys.filter(|key| matches!(key, SessionKey::Live { connection, .. } if *connection == id)).cloned().collect()
    }

    /// A lone job opens by itself only the first time, or the cluster's own page would be out of reach.
    fn show_connection(&mut self, id: ConnectionId) {
        if self.watched_jobs(id).is_empty() {
            self.await_job(id, None, Destination::OwnPage);
        }
        self.page = Page::Cluster(id);
    }

    fn saved_name(&self, id: ConnectionId) -> Option<String> {
        self.connections.get(id).filter(|connection| connection.is_saved).map(|connection| connection.name.clone())
    }

    fn save_connection(&mut self, replaces: Option<ConnectionId>, name: String, address: Address) {
        let saved = SavedConnection { name: name.clone(), url: address.to_string() };
        let old_name = replaces.and_then(|id| self.saved_name(id));
        // The dialog shows no credentials, so the same address without them is no change.
        let is_same_cluster = |old: &Address| old.to_string() == saved.url && !address.has_credentials();
        match replaces.and_then(|id| self.connections.get_mut(id)).filter(|old| is_same_cluster(old.client.address())) {
            Some(connection) => (connection.name, connection.is_saved) = (name, true),
            None => {
                replaces.into_iter().for_each(|id| self.drop_connection(id));
                let wanted = address.job_id.clone();
                let connection = self.connections.add(&self.background, name, address, &[]);
                connection.is_saved = true;
                let id = connection.id;
                self.await_job(id, wanted, Destination::OwnPage);
            }
        }
        self.change_settings(move |settings| settings.put_connection(old_name.as_deref(), saved));
        self.dialog = None;
    }

    fn drop_connection(&mut self, id: ConnectionId) {
        self.watched_jobs(id).iter().for_each(|key| self.close(key));
        self.connections.remove(id);
        if self.page == Page::Cluster(id) {
            self.page = Page::Welcome;
        }
    }

    fn ask_for_file(&mut self, purpose: FilePurpose) {
        let recent_folder = self.settings.recent_files.first().and_then(|path| path.parent()).map(Path::to_owned);
        let folder = recent_folder.or_else(dirs::home_dir).unwrap_or_default();
        let subject = match &self.page {
            Page::Job(key) => Some(key),
            _ => self.compare_view.keys()[1],
        };
        let job = subject.and_then(|key| self.session(key)?.job());
        let file_name = purpose.writes().zip(job).map(|(extension, job)| suggested_file_name(job, extension));
        self.dialog = Some(Dialog::File(FileDialog::new(purpose, folder, file_name)));
    }

    fn save(&mut self, key: SessionKey, path: PathBuf, overwrite: Overwrite) {
        let Some((_, recording)) = self.session(&key).and_then(|session| session.progress.loaded.clone()) else {
            return;
        };
        self.background.spawn_blocking(move || {
            let mut recording = recording.blocking_lock();
            // A poll may be halfway through.
            let saved = recording.commit().and_then(|()| recording.save(&path, overwrite));
            Command::Saved(key, saved.map(|()| path))
        });
    }

    fn save_report(&mut self, path: PathBuf, overwrite: Overwrite) {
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
    fn tell_outcome(&mut self, outcome: Result<PathBuf, store::Error>) -> Option<PathBuf> {
        match (outcome, &mut self.dialog) {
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

    fn finish_saving(&mut self, source: &SessionKey, outcome: Result<PathBuf, store::Error>) {
        let Some(path) = self.tell_outcome(outcome) else { return };
        // Whatever was open under that name is no longer what the file holds.
        let replaced = SessionKey::File(path.clone());
        if replaced != *source && self.session(&replaced).is_some() {
            self.close(&replaced);
        }
        self.change_settings(move |settings| settings.note_recent_file(&path));
    }
}
