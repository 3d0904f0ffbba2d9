//! Saves and removes connections. The settings file goes first and the keyring follows it,
//! because only the file knows what other windows have done.

use super::app::App;
use super::command::{Command, Destination};
use super::connections::{Connection, ConnectionId};
use super::dialogs::ConnectionEdit;
use super::views::notice::Notice;
use crate::flink::{self, ConnectionOptions, Secrets, Target};
use crate::store::{SavedConnection, free_name};

impl App {
    /// A pasted address is saved at once, so that its jobs are watched again at the next start.
    pub(super) fn connect(&mut self, target: Target) {
        // Windows that are given the same plain address then share one connection.
        let saved_id = if target.secrets.is_empty() { target.address.to_string() } else { SavedConnection::new_id() };
        let is_it = |connection: &&Connection| {
            let known = connection.client.target();
            connection.saved.as_ref().is_some_and(|saved| saved.id == saved_id)
                || (known.address.to_string(), &known.options, &known.secrets)
                    == (target.address.to_string(), &target.options, &target.secrets)
        };
        let known = self.connections.iter().find(is_it).map(|connection| connection.id);
        let id = known.unwrap_or_else(|| {
            let name = free_name(target.address.host(), |name| self.connections.iter().any(|other| other.name == name));
            self.connections.add(&self.background, name, target.clone()).id
        });
        self.await_job(id, target.address.job_id.clone(), Destination::OwnPage);
        if self.connections.get(id).is_some_and(|connection| connection.saved.is_none()) {
            self.write_connection(id, saved_id, None, Some(target.secrets));
        }
    }

    pub(super) fn save_connection(
        &mut self,
        ConnectionEdit { replaces, name, target, secrets_to_store }: ConnectionEdit,
    ) {
        let old = replaces.and_then(|id| self.connections.get(id));
        let before = old.and_then(|old| old.saved.clone());
        let (id, saved_id) = match old.filter(|old| old.client.address().to_string() == target.address.to_string()) {
            Some(old) => {
                old.client.reconfigure(target);
                (old.id, before.as_ref().map(|before| before.id.clone()))
            }
            None => {
                replaces.into_iter().for_each(|id| self.drop_connection(id));
                let wanted = target.address.job_id.clone();
                let id = self.connections.add(&self.background, name.clone(), target).id;
                self.await_job(id, wanted, Destination::OwnPage);
                (id, None)
            }
        };
        self.connections.get_mut(id).into_iter().for_each(|connection| connection.name.clone_from(&name));
        self.write_connection(id, saved_id.unwrap_or_else(SavedConnection::new_id), before, secrets_to_store);
        self.dialog = None;
    }

    fn write_connection(
        &mut self,
        id: ConnectionId,
        saved_id: String,
        before: Option<SavedConnection>,
        secrets: Option<Secrets>,
    ) {
        let Some(connection) = self.connections.get_mut(id) else { return };
        let Target { address, options, .. } = connection.client.target();
        let keyring_entry = before.as_ref().map(|before| before.options.keyring_entry.clone()).unwrap_or_default();
        // Having no secrets is no reason to delete those that another window has stored.
        let secrets = secrets.filter(|secrets| !secrets.is_empty() || !keyring_entry.is_empty());
        let after = SavedConnection {
            id: saved_id,
            name: connection.name.clone(),
            url: address.to_string(),
            options: ConnectionOptions { keyring_entry, ..options },
            watched: connection.saved.take().map(|saved| saved.watched).unwrap_or_default(),
        };
        connection.saved = Some(after.clone());
        self.settings_writer.write_then(move |settings| {
            Some(Command::ConnectionSaved(id, Box::new(settings.put_connection(before.as_ref(), after)), secrets))
        });
    }

    pub(super) fn finish_saving_connection(
        &mut self,
        id: ConnectionId,
        stored: SavedConnection,
        secrets: Option<Secrets>,
    ) {
        let Some(Connection { name, saved: Some(saved), .. }) = self.connections.get_mut(id) else { return };
        if *name != stored.name {
            self.notice = Some(Notice::lasting(format!(
                "The connection is saved as {}, because another window has taken or changed the name {name}.",
                stored.name
            )));
            (*name, saved.name) = (stored.name.clone(), stored.name);
        }
        let entry = stored.options.keyring_entry;
        // The one that we knew has been deleted by another window, or stays with that window's connection.
        if entry.is_empty() {
            saved.options.keyring_entry.clear();
        }
        let Some(secrets) = secrets.filter(|secrets| !secrets.is_empty() || !entry.is_empty()) else { return };
        let entry = if entry.is_empty() { Secrets::new_keyring_entry() } else { entry };
        self.background.spawn_blocking(move || {
            let stored = secrets.store(&entry).map(|()| if secrets.is_empty() { String::new() } else { entry });
            Command::SecretsStored(id, stored)
        });
    }

    pub(super) fn finish_storing_secrets(&mut self, id: ConnectionId, stored: Result<String, flink::Error>) {
        match (stored, self.connections.get_mut(id).and_then(|connection| connection.saved.as_mut())) {
            (Ok(entry), Some(saved)) => {
                saved.options.keyring_entry.clone_from(&entry);
                let saved_id = saved.id.clone();
                self.settings_writer.write(move |settings| {
                    if let Some(saved) = settings.connection_mut(&saved_id) {
                        saved.options.keyring_entry = entry;
                    }
                });
            }
            (Ok(_), None) => {}
            (Err(error), _) => {
                self.notice = Some(Notice::problem(format!("The secrets last only until you quit. {error}")))
            }
        }
    }

    pub(super) fn remove_connection(&mut self, id: ConnectionId) {
        if let Some(saved_id) = self.connections.get(id).and_then(|c| Some(c.saved.as_ref()?.id.clone())) {
            self.settings_writer.write_then(move |settings| {
                let entry = settings.remove_connection(&saved_id)?.options.keyring_entry;
                (!entry.is_empty()).then_some(Command::ConnectionRemoved(entry))
            });
        }
        self.drop_connection(id);
        self.dialog = None;
    }

    pub(super) fn forget_secrets(&self, keyring_entry: String) {
        self.background.spawn_blocking(move || {
            Command::Notify(match Secrets::default().store(&keyring_entry) {
                Ok(()) => Notice::done("Its secrets have left the keyring.".to_owned()),
                Err(error) => Notice::problem(format!("Its secrets are still in the keyring. {error}")),
            })
        });
    }
}
