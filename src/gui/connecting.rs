//! Shows, tests and drops connections.

use super::app::{App, AwaitedJob, Page};
use super::command::{Command, Destination};
use super::connections::ConnectionId;
use super::dialogs::{ConnectionDialog, Dialog};
use super::session::SessionKey;
use crate::flink::{Client, Target};
use crate::model::counted;
use crate::watch::read_cluster;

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

    pub(super) fn drop_connection(&mut self, id: ConnectionId) {
        self.watched_jobs(id).iter().for_each(|key| self.close(key));
        self.connections.remove(id);
        if self.page == Page::Cluster(id) {
            self.page = Page::Welcome;
        }
    }

    /// At its section on actions, if that is what the user came for.
    pub(super) fn edit_connection(&mut self, id: ConnectionId, is_for_actions: bool) {
        let Some(target) = self.connections.get(id).map(|connection| connection.client.target()) else { return };
        let mut dialog = ConnectionDialog::new(&self.connections, Some(id));
        if is_for_actions {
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
}
