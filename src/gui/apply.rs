//! Carries out commands.

use eframe::egui::Context;

use super::app::{App, Page, apply_theme};
use super::clock::Clock;
use super::command::{Action, Command, Destination, Tab};
use super::demo::{BEFORE_AND_AFTER, DEMOS, HOT_KEY};
use super::dialogs::{ActionKind, CommandPalette, ConnectionDialog, Dialog, FilePurpose, RecordingOptions};
use super::session::{Session, SessionKey};
use super::shelf::Shelf;
use super::timeline::Timeline;
use super::views::notice::Notice;
use super::widgets::controls::focus_filter;
use crate::report::{ReportFormat, check_markdown};
use crate::store::{Progress, Settings};
use crate::watch::JobOrigin;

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
            Command::Show(sight) => self.show_sight(sight),
            Command::Perform(ticket, connection, action, subject) => self.perform(ticket, connection, *action, subject),
            Command::ActionStep(ticket, step) => {
                self.action_dialog(ticket).into_iter().for_each(|dialog| dialog.note_step(step.clone()))
            }
            Command::ActionDone(ticket, subject, outcome) => self.finish_action(ticket, &subject, outcome),
            Command::SubmitFrom(savepoint) => self.ask_to_act(ActionKind::Submit, Some(savepoint)),
            Command::OpenSubmitted(connection, job_id) => self.open_submitted(connection, job_id),
            Command::ShowComparison(sides) => {
                sides.into_iter().enumerate().for_each(|(side, key)| self.open(key, Destination::CompareSide(side)));
            }
            Command::CompareStretches(ranges) => {
                if let Page::Job(key) = std::mem::replace(&mut self.page, Page::Compare) {
                    self.compare_view.compare_stretches(key, ranges);
                }
            }
            Command::ShowSide(side) => {
                self.page = self.compare_view.keys()[side].cloned().map_or(Page::Compare, Page::Job)
            }
            Command::SwapSides => self.compare_view.swap(),

            Command::Connect(target) => self.connect(*target),
            Command::ShowConnection(id) => self.show_connection(id),
            Command::EditConnection(id) => self.edit_connection(id, false),
            Command::OfferToAllowActions(id) => self.edit_connection(id, true),
            Command::SecretsLoaded(id, secrets) => {
                if let Some(Dialog::Connection(dialog)) = &mut self.dialog {
                    dialog.take_secrets(id, secrets);
                }
            }
            Command::TestConnection(target) => self.test_connection(target),
            Command::ConnectionTested(target, outcome) => {
                if let Some(Dialog::Connection(dialog)) = &mut self.dialog {
                    dialog.finish_test(&target, outcome);
                }
            }
            Command::SaveConnection(edit) => self.save_connection(*edit),
            Command::ConnectionSaved(id, stored, secrets) => self.finish_saving_connection(id, *stored, secrets),
            Command::SecretsStored(id, stored) => self.finish_storing_secrets(id, stored),
            Command::AskToRemoveConnection(id) => {
                self.dialog =
                    self.connections.get(id).map(|connection| Dialog::RemoveConnection(id, connection.name.clone()));
            }
            Command::RemoveConnection(id) => self.remove_connection(id),
            Command::ConnectionRemoved(keyring_entry) => self.forget_secrets(keyring_entry),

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
            Command::Save(key, path, overwrite, selection, progress) => {
                self.save(key, path, overwrite, selection, progress)
            }
            Command::Saved(key, outcome) => self.finish_saving(&key, outcome),

            Command::SaveReport(path, overwrite) => self.save_report(path, overwrite),
            Command::ReportSaved(outcome) => drop(self.tell_outcome(outcome)),

            Command::AskToDeleteRecording(recorded) => self.dialog = Some(Dialog::DeleteRecording(recorded)),
            Command::DeleteRecording(recorded) => self.delete_recording(recorded),
            Command::RecordingsChanged(outcome) => {
                self.notice = outcome.err().map(|error| Notice::problem(error.to_string())).or(self.notice.take());
                self.shelf.iter().for_each(Shelf::rescan);
            }
            Command::SetRecordingOptions { cap_mib, notifies } => self.set_recording_options(cap_mib, notifies),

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
            Command::Crashed(crash) => {
                self.dialog.iter_mut().for_each(|dialog| dialog.stop_waiting(crash.to_string()));
                self.notice = Some(Notice::problem(crash.to_string()));
            }
            Command::DismissNotice => self.notice = None,
            Command::CloseDialog => self.dialog = None,
        }
    }

    fn act(&mut self, ctx: &Context, action: Action) {
        let shown = self.shown_session().filter(|session| session.job().is_some()).map(|session| session.key.clone());
        match action {
            Action::AddConnection => {
                self.dialog = Some(Dialog::Connection(Box::new(ConnectionDialog::new(&self.connections, None))))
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
            Action::Fit if self.tab == Tab::Graph && shown.is_some() => {
                self.shown_session().into_iter().for_each(|session| session.view.graph.fit())
            }
            Action::Fit => self.shown_timeline().into_iter().for_each(Timeline::fit),
            Action::Filter => focus_filter(ctx),
            Action::RecordingOptions => {
                self.dialog = self
                    .shelf
                    .as_ref()
                    .map(|shelf| Dialog::RecordingOptions(RecordingOptions::new(&self.settings, shelf)));
            }
            Action::Back => self.go(false),
            Action::Forward => self.go(true),
            Action::GoTo => {
                let job = self.shown_session().and_then(|session| session.job().cloned());
                let obstacle = |kind| self.connections.obstacle(kind, &self.page);
                self.dialog =
                    Some(Dialog::Palette(CommandPalette::new(job, &self.connections, &self.sessions, obstacle)));
            }
            Action::OnCluster(kind) => self.ask_to_act(kind, None),
            Action::OpenDemo => self.open_demo(),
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

    pub fn change_settings(&mut self, change: impl FnOnce(&mut Settings) + Clone + Send + 'static) {
        change.clone()(&mut self.settings);
        self.settings_writer.write(change);
    }

    /// Shows the job, and first starts loading it unless it is open already.
    pub(super) fn open(&mut self, key: SessionKey, destination: Destination) {
        // A file that failed to open may have been mended since.
        self.sessions.retain(|session| session.key != key || key.is_live() || session.progress.problem.is_none());
        if self.session(&key).is_none() {
            let origin = match &key {
                SessionKey::Live { connection, job_id } => self.live_origin(*connection, job_id, None),
                SessionKey::File(path) => {
                    Some(JobOrigin::File { path: path.clone(), wanted_job: None, progress: Progress::default() })
                }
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

    /// A live job has returned under a new id.
    pub(super) fn rename_session(&mut self, old: &SessionKey, new: &SessionKey) {
        if self.page == Page::Job(old.clone()) {
            self.page = Page::Job(new.clone());
        }
        self.compare_view.rename(old, new);
    }

    pub(super) fn open_demo(&mut self) {
        for n in BEFORE_AND_AFTER.into_iter().chain([HOT_KEY]) {
            self.open(SessionKey::Demo(n), Destination::OwnPage);
        }
    }

    pub(super) fn close(&mut self, key: &SessionKey) {
        self.sessions.retain(|session| session.key != *key);
        self.compare_view.forget(key);
        self.shelf.iter().for_each(Shelf::rescan);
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
}
