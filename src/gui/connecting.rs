//! Carries out the commands that concern connections, and remembers which jobs are watched.

use super::app::{App, AwaitedJob, Page};
use super::command::{Command, Destination};
use super::connections::ConnectionId;
use super::dialogs::{ConnectionDialog, ConnectionEdit, Dialog};
use super::session::{Session, SessionKey};
use super::views::notice::Notice;
use crate::flink::{self, Client, Secrets, Target};
use crate::model::counted;
use crate::store::{Recording, SavedConnection, WatchedJob};
use crate::watch::{Interest, JobOrigin, Keeping, LiveJob, read_cluster, watched_job};

impl App {
    pub(super) fn await_job(&mut self, connection: ConnectionId, wanted: Option<String>, destination: Destination) {
        self.page = if destination == Destination::OwnPage { Page::Cluster(connection) } else { Page::Compare };
        self.awaited.push(AwaitedJob { connection, wanted, destination, is_on_its_way: false });
    }

    pub(super) fn watched_jobs(&self, id: ConnectionId) -> Vec<SessionKey> {
        let keys = self.sessions.iter().map(|session| &session.key);
        keys.filter(|key| matches!(key, SessionKey::Live { connection, .. } if *connection == id)).cloned().collect()
    }

    /// A lone job opens by itself only the first time, or the cluster's own page would be out of reach.
    pub(super) fn show_connection(&mut self, id: ConnectionId) {
        if self.watched_jobs(id).is_empty() {
            self.await_job(id, None, Destination::OwnPage);
        }
        self.page = Page::Cluster(id);
    }

    pub(super) fn saved_name(&self, id: ConnectionId) -> Option<String> {
        self.connections.get(id).filter(|connection| connection.is_saved).map(|connection| connection.name.clone())
    }

    pub(super) fn drop_connection(&mut self, id: ConnectionId) {
        self.watched_jobs(id).iter().for_each(|key| self.close(key));
        self.connections.remove(id);
        if self.page == Page::Cluster(id) {
            self.page = Page::Welcome;
        }
    }

    pub(super) fn edit_connection(&mut self, id: ConnectionId) {
        let Some(target) = self.connections.get(id).map(|connection| connection.client.target()) else { return };
        let mut dialog = ConnectionDialog::new(&self.connections, Some(id));
        if let Some(Dialog::Action(_)) = self.dialog {
            dialog.show_actions();
        }
        self.dialog = Some(Dialog::Connection(Box::new(dialog)));
        if !target.options.keyring_entry.is_empty() {
            self.background.spawn(async move { Command::SecretsLoaded(id, target.all_secrets().await) });
        }
    }

    pub(super) fn test_connection(&self, target: Box<Target>) {
        self.background.spawn(async move {
            let found = read_cluster(&Client::new(Target::clone(&target))).await.map(|cluster| {
                format!(
                    "Connected to Flink {}, with {}.",
                    cluster.server.flink_version,
                    counted(cluster.jobs.len(), "job")
                )
            });
            Command::ConnectionTested(target, found)
        });
    }

    pub(super) fn save_connection(
        &mut self,
        ConnectionEdit { replaces, name, target, secrets_to_store }: ConnectionEdit,
    ) {
        let old_name = replaces.and_then(|id| self.saved_name(id));
        let old = replaces.and_then(|id| self.connections.get(id));
        let keyring_entry = old.map(|old| old.keyring_entry.clone()).unwrap_or_default();
        let (url, mut options) = (target.address.to_string(), target.options.clone());
        let id = match old.filter(|old| old.client.address().to_string() == url) {
            Some(old) => {
                old.client.reconfigure(target);
                old.id
            }
            None => {
                replaces.into_iter().for_each(|id| self.drop_connection(id));
                let wanted = target.address.job_id.clone();
                let id = self.connections.add(&self.background, name.clone(), target).id;
                self.await_job(id, wanted, Destination::OwnPage);
                id
            }
        };
        if let Some(connection) = self.connections.get_mut(id) {
            (connection.name, connection.is_saved, connection.keyring_entry) =
                (name.clone(), true, keyring_entry.clone());
        }
        options.keyring_entry.clone_from(&keyring_entry);
        let saved = SavedConnection { name, url, options, watched: Vec::new() };
        self.change_settings(move |settings| settings.put_connection(old_name.as_deref(), saved));
        self.dialog = None;
        secrets_to_store.into_iter().for_each(|secrets| self.store_secrets(id, keyring_entry.clone(), secrets));
    }

    fn store_secrets(&self, id: ConnectionId, entry: String, secrets: Secrets) {
        if entry.is_empty() && secrets.is_empty() {
            return;
        }
        let entry = if entry.is_empty() { Secrets::new_keyring_entry() } else { entry };
        self.background.spawn_blocking(move || {
            Command::SecretsStored(
                id,
                secrets.store(&entry).map(|()| if secrets.is_empty() { String::new() } else { entry }),
            )
        });
    }

    pub(super) fn finish_storing_secrets(&mut self, id: ConnectionId, stored: Result<String, flink::Error>) {
        match (stored, self.connections.get_mut(id)) {
            (Ok(entry), Some(connection)) => {
                connection.keyring_entry.clone_from(&entry);
                let name = connection.name.clone();
                self.change_settings(move |settings| {
                    settings
                        .connection_mut(&name)
                        .into_iter()
                        .for_each(|saved| saved.options.keyring_entry.clone_from(&entry));
                });
            }
            (Ok(_), None) => {}
            (Err(error), Some(_)) => {
                self.notice = Some(Notice::problem(format!("The secrets last only until you quit. {error}")))
            }
            (Err(error), None) => {
                self.notice = Some(Notice::problem(format!("Its secrets are still in the keyring. {error}")))
            }
        }
    }

    pub(super) fn remove_connection(&mut self, id: ConnectionId) {
        if let Some(name) = self.saved_name(id) {
            self.change_settings(move |settings| settings.connections.retain(|saved| saved.name != name));
        }
        if let Some(connection) = self.connections.get(id) {
            self.store_secrets(id, connection.keyring_entry.clone(), Secrets::default());
        }
        self.drop_connection(id);
        self.dialog = None;
    }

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
        let mut taken = if saved.watched.is_empty() { Vec::new() } else { shelf.janitor.library().list() };
        taken.retain(|shelved| shelved.is_of(&address) && Recording::is_being_recorded(&shelved.path));
        let mut watched = saved.watched.clone();
        watched.retain(|job| !taken.iter().any(|shelved| shelved.job_id() == job.id));
        // Only our own copy forgets them, so that the file is not rewritten without them.
        self.settings.connection_mut(&saved.name).into_iter().for_each(|own| own.watched.clone_from(&watched));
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

        let mut changes: Vec<(String, Vec<WatchedJob>)> = Vec::new();
        for connection in self.connections.iter().filter(|connection| connection.is_saved) {
            let sessions = self.watched_jobs(connection.id).into_iter().filter_map(|key| self.session(&key));
            let watched: Vec<WatchedJob> = sessions
                .filter_map(|s| {
                    s.watched().filter(|job| job.follows || s.job().is_some_and(|job| !job.state.has_ended()))
                })
                .collect();
            if self.settings.connection(&connection.name).is_some_and(|saved| saved.watched != watched) {
                changes.push((connection.name.clone(), watched));
            }
        }
        for (name, watched) in changes {
            self.change_settings(move |settings| {
                settings.connection_mut(&name).into_iter().for_each(|saved| saved.watched.clone_from(&watched))
            });
        }
    }
}
