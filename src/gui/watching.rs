//! Watches live jobs, and remembers which for the next start.

use super::app::App;
use super::connections::ConnectionId;
use super::session::{Session, SessionKey};
use crate::store::{Recording, SavedConnection, WatchedJob};
use crate::watch::{Interest, JobOrigin, Keeping, LiveJob, watched_job};

impl App {
    /// `job` is needed only when the cluster has not listed it.
    pub(super) fn live_origin(
        &self,
        connection: ConnectionId,
        job_id: &str,
        job: Option<WatchedJob>,
    ) -> Option<JobOrigin> {
        let connection = self.connections.get(connection)?;
        let listed = connection.state.cluster.as_ref().map_or(&[][..], |cluster| &cluster.jobs);
        let job = job.or_else(|| Some(watched_job(listed.iter().find(|job| job.id == job_id)?, listed)))?;
        let keeping =
            self.shelf.as_ref().map_or(Keeping::Temporary, |shelf| Keeping::Automatic(shelf.janitor.allowance()));
        Some(JobOrigin::Live(LiveJob {
            client: connection.client.clone(),
            job,
            keeping,
            interest: Interest::default(),
        }))
    }

    /// Those that were watched when the app last ran, unless another window has them now.
    pub(super) fn resume_watching(&mut self, connection: ConnectionId, saved: &SavedConnection) {
        let (Some(shelf), Some(address)) = (&self.shelf, self.connections.get(connection).map(|c| c.client.address()))
        else {
            return;
        };
        let mut taken = if saved.watched.is_empty() { Vec::new() } else { shelf.janitor.recordings().list() };
        taken.retain(|recorded| recorded.is_of(&address) && Recording::is_being_recorded(&recorded.path));
        let mut watched = saved.watched.clone();
        watched.retain(|job| !taken.iter().any(|recorded| recorded.job_id() == job.id));
        // Only our own copy forgets them, so that they are not taken for jobs that we have stopped watching.
        let own = self.connections.get_mut(connection).and_then(|connection| connection.saved.as_mut());
        own.into_iter().for_each(|own| own.watched.clone_from(&watched));
        for job in watched {
            let key = SessionKey::Live { connection, job_id: job.id.clone() };
            let origin = self.live_origin(connection, &job.id, Some(job.clone()));
            self.sessions.extend(origin.map(|origin| Session::open(&self.background, key, origin)));
        }
    }

    /// Keeps the pages and the settings in step with the jobs' ids.
    pub(super) fn track_watched_jobs(&mut self) {
        while let Some((n, old)) = self.sessions.iter_mut().enumerate().find_map(|(n, s)| Some((n, s.follow_job_id()?)))
        {
            let session = self.sessions.remove(n);
            // The user may have opened the new job before its recording found it.
            self.sessions.retain(|other| other.key != session.key);
            self.rename_session(&old, &session.key);
            self.sessions.insert(n.min(self.sessions.len()), session);
        }

        let ids: Vec<ConnectionId> = self.connections.iter().map(|connection| connection.id).collect();
        for id in ids {
            let sessions = self.watched_jobs(id).into_iter().filter_map(|key| self.session(&key));
            let now: Vec<WatchedJob> = sessions
                .filter_map(|s| {
                    s.watched().filter(|job| job.follows || s.job().is_some_and(|job| !job.state.has_ended()))
                })
                .collect();
            let saved = self.connections.get_mut(id).and_then(|connection| connection.saved.as_mut());
            if let Some(saved) = saved.filter(|saved| saved.watched != now) {
                let (saved_id, before) = (saved.id.clone(), std::mem::replace(&mut saved.watched, now.clone()));
                self.settings_writer.write(move |settings| settings.change_watched(&saved_id, &before, &now));
            }
        }
    }

    /// Another window may have had one of our jobs open too, and stopped watching it.
    pub(super) fn write_watched_jobs(&self) {
        let all = self.connections.iter().filter_map(|connection| connection.saved.clone());
        let all: Vec<SavedConnection> = all.filter(|saved| !saved.watched.is_empty()).collect();
        if !all.is_empty() {
            self.settings_writer.write_if_possible(move |settings| {
                all.iter().for_each(|saved| settings.change_watched(&saved.id, &[], &saved.watched));
            });
        }
    }
}
