//! The jobs that are open: watched, or read from a file.

use std::path::{Path, PathBuf};

use super::demo::DEMOS;
use super::preferences::Preferences;
use super::recordings::Recordings;
use super::{Connection, ConnectionId, Connections, Destination, Focus, JobKey, Notice, OpenJob, notification};
use crate::analysis::diagnosis::Place;
use crate::gui::kit::background::{Background, Task};
use crate::model::CheckpointKey;
use crate::store::{Progress, Recording, SavedConnection, WatchedJob};
use crate::watch::{Interest, JobOrigin, Keeping, LiveJob, watched_job};

pub enum JobCommand {
    Open(JobKey, Destination),
    /// Reads it afresh, because it may have changed since it was last opened.
    OpenFile(PathBuf, Destination),
    Close(JobKey),
    /// This and the rest are for the job that is shown.
    Pin(CheckpointKey),
    /// Pins the checkpoint, and brings the place into view on its timeline.
    Reveal(CheckpointKey, Place),
    SetFocus(Focus),
    /// Takes thread dumps of its suspects. The user has agreed, if that was needed.
    FindOutWhy,
}

pub struct OpenJobs {
    list: Vec<OpenJob>,
    notifications: Vec<Task<Result<(), String>>>,
    background: Background,
}

impl OpenJobs {
    pub fn new(background: Background) -> Self {
        Self { list: Vec::new(), notifications: Vec::new(), background }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, OpenJob> {
        self.list.iter()
    }

    pub fn get(&self, key: &JobKey) -> Option<&OpenJob> {
        self.iter().find(|open| open.key == *key)
    }

    pub fn get_mut(&mut self, key: &JobKey) -> Option<&mut OpenJob> {
        self.list.iter_mut().find(|open| open.key == *key)
    }

    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, OpenJob> {
        self.list.iter_mut()
    }

    pub fn on(&self, id: ConnectionId) -> impl Iterator<Item = &OpenJob> {
        self.iter().filter(move |open| matches!(open.key, JobKey::Live { connection, .. } if connection == id))
    }

    /// The recent files, and then any other that is open.
    pub fn files(&self, recent_files: &[PathBuf]) -> Vec<JobKey> {
        let open = self.iter().map(|open| &open.key);
        let unlisted = open.filter(|key| matches!(key, JobKey::File(path) if !recent_files.contains(path)));
        recent_files.iter().cloned().map(JobKey::File).chain(unlisted.cloned()).collect()
    }

    /// Starts loading it, unless it is open already. Says whether it is open now.
    pub fn open(&mut self, key: &JobKey, connections: &Connections, recordings: Option<&Recordings>) -> bool {
        // A file that failed to open may have been mended since.
        self.list.retain(|open| open.key != *key || key.is_live() || open.progress.problem.is_none());
        match key {
            _ if self.get(key).is_some() => {}
            JobKey::File(path) => drop(self.open_file(path, None)),
            JobKey::Demo(n) => self.add(key.clone(), JobOrigin::Embedded(DEMOS[*n].snapshot)),
            JobKey::Live { connection, job_id } => {
                let Some(connection) = connections.get(*connection) else { return false };
                let listed = connection.state.cluster.as_ref().map_or(&[][..], |cluster| &cluster.jobs);
                if let Some(job) = listed.iter().find(|job| job.id == *job_id) {
                    self.watch(connection, watched_job(job, listed), recordings);
                }
            }
        }
        self.get(key).is_some()
    }

    pub fn open_file(&mut self, path: &Path, wanted_job: Option<String>) -> JobKey {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let key = JobKey::File(path.clone());
        self.add(key.clone(), JobOrigin::File { path, wanted_job, progress: Progress::default() });
        key
    }

    fn watch(&mut self, connection: &Connection, job: WatchedJob, recordings: Option<&Recordings>) {
        let key = JobKey::Live { connection: connection.id, job_id: job.id.clone() };
        let keeping = recordings.map_or(Keeping::Temporary, |all| Keeping::Automatic(all.janitor.allowance()));
        let client = connection.client.clone();
        self.add(key, JobOrigin::Live(LiveJob { client, job, keeping, interest: Interest::default() }));
    }

    fn add(&mut self, key: JobKey, origin: JobOrigin) {
        self.close(|open| *open == key);
        self.list.push(OpenJob::open(&self.background, key, origin));
    }

    pub fn close(&mut self, is_unwanted: impl Fn(&JobKey) -> bool) {
        self.list.retain(|open| !is_unwanted(&open.key));
    }

    /// Those that were watched when the app last ran, unless another window has them now.
    pub fn resume_watching(&mut self, connection: &mut Connection, recordings: &Recordings) {
        let address = connection.client.address();
        let Some(saved) = connection.saved.as_mut().filter(|saved| !saved.watched.is_empty()) else { return };
        let mut taken = recordings.janitor.recordings().list();
        taken.retain(|recorded| recorded.is_of(&address) && Recording::is_being_recorded(&recorded.path));
        // Only our own copy forgets them, so that they are not taken for jobs that we have stopped watching.
        saved.watched.retain(|job| !taken.iter().any(|recorded| recorded.job_id() == job.id));
        saved.watched.clone().into_iter().for_each(|job| self.watch(connection, job, Some(recordings)));
    }

    pub fn refresh(&mut self, preferences: &mut Preferences, recordings: Option<&Recordings>) -> Option<Notice> {
        let automatic_folder = recordings.map(|all| all.janitor.recordings().folder());
        for open in &mut self.list {
            open.refresh();
            // Only a file that has opened joins the recent list.
            if let Some(path) = open.take_newly_opened_file().filter(|path| path.parent() != automatic_folder) {
                preferences.change(move |settings| settings.note_recent_file(&path));
            }
            if let (Some(diagnosis), Some(job)) = (open.diagnosis.clone(), open.job().cloned())
                && open.key.is_live()
                && open.alarm.is_raised_by(&diagnosis)
                && preferences.settings.notifies
            {
                let show = move || notification::show(&job.name, &diagnosis.summary);
                self.notifications.push(self.background.ask_blocking(show));
            }
        }
        let unshown = Task::take_finished(&mut self.notifications).into_iter().find_map(Result::err);
        self.list.iter_mut().find_map(OpenJob::take_file_news).or(unshown).map(Notice::problem)
    }

    /// The old key and the new one of a live job that has returned under a new id.
    pub fn take_renamed(&mut self) -> Option<(JobKey, JobKey)> {
        let (n, old) = self.list.iter_mut().enumerate().find_map(|(n, open)| Some((n, open.follow_job_id()?)))?;
        let renamed = self.list.remove(n);
        let new = renamed.key.clone();
        // The user may have opened the new job before its recording found it.
        self.close(|key| *key == new);
        self.list.insert(n.min(self.list.len()), renamed);
        Some((old, new))
    }

    /// For the next start.
    pub fn remember_watched(&self, id: ConnectionId, saved: &mut SavedConnection, preferences: &mut Preferences) {
        let goes_on = |open: &OpenJob| open.job().is_some_and(|job| !job.state.has_ended());
        let now: Vec<WatchedJob> =
            self.on(id).filter_map(|open| open.watched().filter(|job| job.follows || goes_on(open))).collect();
        if saved.watched != now {
            let (saved_id, before) = (saved.id.clone(), std::mem::replace(&mut saved.watched, now.clone()));
            preferences.write(move |settings| settings.change_watched(&saved_id, &before, &now));
        }
    }
}
