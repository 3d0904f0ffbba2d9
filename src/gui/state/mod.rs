//! All that the window knows. Pages and dialogs read it, and change it only through commands.

pub mod actions;
pub mod command;
pub mod compared;
mod connection_saving;
pub mod connections;
pub mod demo;
pub mod detail_loader;
pub mod dump_consent;
pub mod link;
pub mod menu_command;
pub mod navigation;
pub mod notice;
mod notification;
pub mod open_job;
pub mod open_jobs;
pub mod preferences;
pub mod reach;
pub mod recordings;
pub mod saves;
pub mod start;

use std::collections::BTreeMap;

use self::demo::{BEFORE_AND_AFTER, HOT_KEY};
use self::navigation::Navigation;
use self::preferences::Preferences;
use self::reach::Reach;
use self::recordings::Recordings;
use self::saves::Save;
use crate::gui::kit::background::{Background, Task};
use crate::gui::kit::clock::Clock;

pub use self::actions::{ActionKind, FinishedAction, Obstacle, Ticket};
pub use self::command::{Command, Commands, DialogCommand, FilePurpose};
pub use self::connections::{Connection, ConnectionCommand, ConnectionEdit, ConnectionId, Connections};
pub use self::detail_loader::{DetailLoader, Shown};
pub use self::link::{Focus, Link, OperatorPane, ProcessPane, THREAD_DUMP_HELP, Tab};
pub use self::menu_command::MenuCommand;
pub use self::navigation::{Destination, NavigationCommand, Page};
pub use self::notice::Notice;
pub use self::open_job::{JobKey, OpenJob};
pub use self::open_jobs::{JobCommand, OpenJobs};
pub use self::preferences::PreferenceCommand;

/// What every page and dialog is handed.
pub struct Env<'a> {
    pub state: &'a State,
    pub clock: &'a Clock,
    pub background: &'a Background,
    pub commands: &'a mut Commands,
    pub splits_points: &'a mut BTreeMap<String, i16>,
}

impl Env<'_> {
    /// Of the job whose page is shown.
    pub fn reach(&self) -> Reach {
        self.state.shown_job().map(|open| open.reach.clone()).unwrap_or_default()
    }
}

pub struct State {
    /// Before the recordings, which wait for these to be dropped.
    pub jobs: OpenJobs,
    /// `None` for a screenshot.
    pub recordings: Option<Recordings>,
    pub connections: Connections,
    pub navigation: Navigation,
    pub preferences: Preferences,
    pub saves: Vec<Task<Save>>,
    pub notice: Option<Notice>,
    /// Why a job named at launch could not be opened.
    pub launch_problem: Option<String>,
    pub background: Background,
}

impl State {
    /// Takes in what the background has published.
    pub fn refresh(&mut self) {
        let of_connections = self.connections.refresh(&mut self.preferences);
        self.open_awaited_jobs();
        let notices = [
            self.background.take_crash().map(|crash| Notice::problem(crash.to_string())),
            self.preferences.refresh(),
            self.jobs.refresh(&mut self.preferences, self.recordings.as_ref()),
            self.recordings.as_mut().and_then(|recordings| recordings.refresh(&mut self.preferences.settings)),
            of_connections,
        ];
        self.notify(notices.into_iter().flatten().next());
        while let Some((old, new)) = self.jobs.take_renamed() {
            self.navigation.rename(&old, &new);
        }
        for (id, saved) in self.connections.saved_mut() {
            self.jobs.remember_watched(id, saved, &mut self.preferences);
        }
        for open in self.jobs.iter_mut() {
            open.interest.set(self.navigation.job_key() == Some(&open.key) && self.navigation.tab.shows_metrics());
            if self.navigation.shows(&open.key) {
                open.refresh_reach(&self.background);
            }
        }
    }

    pub fn notify(&mut self, notice: Option<Notice>) {
        self.notice = notice.or(self.notice.take());
    }

    pub fn shown_job(&self) -> Option<&OpenJob> {
        self.jobs.get(self.navigation.job_key()?)
    }

    pub fn shown_job_mut(&mut self) -> Option<&mut OpenJob> {
        self.jobs.get_mut(self.navigation.job_key()?)
    }

    pub fn apply_to_connections(&mut self, command: ConnectionCommand) {
        let awaited = self.connections.apply(command, &mut self.preferences);
        self.close(
            |key, connections| matches!(key, JobKey::Live { connection, .. } if connections.get(*connection).is_none()),
        );
        awaited.into_iter().for_each(|awaited| self.navigation.await_job(awaited));
    }

    pub fn apply_to_jobs(&mut self, command: JobCommand) {
        match command {
            JobCommand::Open(key, destination) => self.open(key, destination),
            JobCommand::OpenFile(path, destination) => {
                self.navigation.show(self.jobs.open_file(&path, None), destination)
            }
            JobCommand::Close(closed) => {
                self.close(|key, _| *key == closed);
                if let JobKey::File(path) = closed {
                    self.preferences.change(move |settings| settings.recent_files.retain(|recent| *recent != path));
                }
            }
            JobCommand::Pin(key) | JobCommand::Reveal(key, _) => {
                self.navigation.tab = Tab::Checkpoints;
                self.shown_job_mut().into_iter().for_each(|open| open.pin(Some(key)));
            }
            JobCommand::FindOutWhy => self.shown_job().into_iter().for_each(OpenJob::find_out_why),
            JobCommand::SetFocus(focus) => self.shown_job_mut().into_iter().for_each(|open| open.focus = focus.clone()),
        }
    }

    fn open(&mut self, key: JobKey, destination: Destination) {
        if self.jobs.open(&key, &self.connections, self.recordings.as_ref()) {
            self.navigation.show(key, destination);
        }
    }

    pub fn open_demo(&mut self) {
        BEFORE_AND_AFTER.into_iter().chain([HOT_KEY]).for_each(|n| self.open(JobKey::Demo(n), Destination::OwnPage));
    }

    fn close(&mut self, is_unwanted: impl Fn(&JobKey, &Connections) -> bool) {
        self.jobs.close(|key| is_unwanted(key, &self.connections));
        self.navigation.leave_what_is_closed(&self.jobs, &self.connections);
        self.recordings.iter().for_each(Recordings::rescan);
    }

    pub fn note_saved(&mut self, save: &Save) {
        let (Some(source), Ok(path)) = (&save.snapshot_of, &save.outcome) else { return };
        // Whatever was open under that name is no longer what the file holds.
        let (replaced, path) = (JobKey::File(path.clone()), path.clone());
        self.close(|key, _| *key == replaced && key != source);
        self.preferences.change(move |settings| settings.note_recent_file(&path));
    }
}

impl Drop for State {
    /// Another window may have had one of our jobs open too, and stopped watching it.
    fn drop(&mut self) {
        for saved in
            self.connections.saved_mut().map(|(_, saved)| saved.clone()).filter(|saved| !saved.watched.is_empty())
        {
            self.preferences.write_if_possible(move |settings| settings.change_watched(&saved.id, &[], &saved.watched));
        }
    }
}
