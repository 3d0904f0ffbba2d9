//! Saves and removes connections. The settings file goes first and the keyring follows it,
//! because only the file knows what other windows have done.

use super::navigation::AwaitedJob;
use super::preferences::Preferences;
use super::{Connection, ConnectionEdit, ConnectionId, Connections, Destination, Notice};
use crate::flink::{self, ConnectionOptions, Secrets, Target};
use crate::store::{SavedConnection, Settings, free_name};

/// A step of saving or removing a connection that has ended.
pub(super) enum Saved {
    /// As the settings file now has it, and with the secrets that are still to go to the keyring.
    InSettings(ConnectionId, Box<SavedConnection>, Option<Secrets>),
    /// With the keyring's entry, which is empty when there was nothing to store.
    InKeyring(ConnectionId, Result<String, flink::Error>),
    /// With its keyring entry, which the settings file no longer names.
    Removed(Option<String>),
    Ended(Option<Notice>),
}

impl Connections {
    /// A pasted address is saved at once, so that its jobs are watched again at the next start.
    pub(super) fn connect(&mut self, target: Target, preferences: &mut Preferences) -> AwaitedJob {
        // Windows that are given the same plain address then share one connection.
        let saved_id = if target.secrets.is_empty() { target.address.to_string() } else { SavedConnection::new_id() };
        let is_it = |connection: &&Connection| {
            let known = connection.client.target();
            connection.saved.as_ref().is_some_and(|saved| saved.id == saved_id)
                || (known.address.to_string(), &known.options, &known.secrets)
                    == (target.address.to_string(), &target.options, &target.secrets)
        };
        let known = self.iter().find(is_it).map(|connection| connection.id);
        let id = known.unwrap_or_else(|| {
            let name = free_name(target.address.host(), |name| self.iter().any(|other| other.name == name));
            self.add(name, target.clone()).id
        });
        if self.get(id).is_some_and(|connection| connection.saved.is_none()) {
            self.write(id, saved_id, None, Some(target.secrets), preferences);
        }
        AwaitedJob::new(id, target.address.job_id, Destination::OwnPage)
    }

    pub(super) fn save(
        &mut self,
        ConnectionEdit { replaces, name, target, secrets_to_store }: ConnectionEdit,
        preferences: &mut Preferences,
    ) -> Option<AwaitedJob> {
        let old = replaces.and_then(|id| self.get(id));
        let before = old.and_then(|old| old.saved.clone());
        let (id, saved_id, awaited) =
            match old.filter(|old| old.client.address().to_string() == target.address.to_string()) {
                Some(old) => {
                    old.client.reconfigure(target);
                    (old.id, before.as_ref().map(|before| before.id.clone()), None)
                }
                None => {
                    replaces.into_iter().for_each(|id| self.remove(id));
                    let wanted = target.address.job_id.clone();
                    let id = self.add(name.clone(), target).id;
                    (id, None, Some(AwaitedJob::new(id, wanted, Destination::OwnPage)))
                }
            };
        self.get_mut(id).into_iter().for_each(|connection| connection.name.clone_from(&name));
        self.write(id, saved_id.unwrap_or_else(SavedConnection::new_id), before, secrets_to_store, preferences);
        awaited
    }

    fn write(
        &mut self,
        id: ConnectionId,
        saved_id: String,
        before: Option<SavedConnection>,
        secrets: Option<Secrets>,
        preferences: &mut Preferences,
    ) {
        let Some(connection) = self.get_mut(id) else { return };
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
        self.write_then(preferences, move |settings| {
            Saved::InSettings(id, Box::new(settings.put_connection(before.as_ref(), after)), secrets)
        });
    }

    pub(super) fn remove_for_good(&mut self, id: ConnectionId, preferences: &mut Preferences) {
        if let Some(saved_id) = self.get(id).and_then(|connection| Some(connection.saved.as_ref()?.id.clone())) {
            self.write_then(preferences, move |settings| {
                Saved::Removed(settings.remove_connection(&saved_id).map(|removed| removed.options.keyring_entry))
            });
        }
        self.remove(id);
    }

    /// The next step is taken only if the file has been written.
    fn write_then(
        &mut self,
        preferences: &mut Preferences,
        change: impl FnOnce(&mut Settings) -> Saved + Send + 'static,
    ) {
        let written = preferences.enqueue(change, true);
        self.saving.push(self.background.ask(async { written.await.unwrap_or(Saved::Ended(None)) }));
    }

    pub(super) fn go_on_saving(&mut self, saved: Saved, preferences: &mut Preferences) -> Option<Notice> {
        match saved {
            Saved::InSettings(id, stored, secrets) => return self.store_secrets(id, *stored, secrets),
            Saved::InKeyring(id, Ok(entry)) => {
                let saved = self.get_mut(id)?.saved.as_mut()?;
                saved.options.keyring_entry.clone_from(&entry);
                let saved_id = saved.id.clone();
                preferences.write(move |settings| {
                    if let Some(saved) = settings.connection_mut(&saved_id) {
                        saved.options.keyring_entry = entry;
                    }
                });
            }
            Saved::InKeyring(_, Err(error)) => {
                return Some(Notice::problem(format!("The secrets last only until you quit. {error}")));
            }
            Saved::Removed(entry) => {
                let entry = entry.filter(|entry| !entry.is_empty())?;
                self.saving.push(self.background.ask_blocking(move || {
                    Saved::Ended(Some(match Secrets::default().store(&entry) {
                        Ok(()) => Notice::done("Its secrets have left the keyring.".to_owned()),
                        Err(error) => Notice::problem(format!("Its secrets are still in the keyring. {error}")),
                    }))
                }));
            }
            Saved::Ended(notice) => return notice,
        }
        None
    }

    fn store_secrets(&mut self, id: ConnectionId, stored: SavedConnection, secrets: Option<Secrets>) -> Option<Notice> {
        let Connection { name, saved: Some(saved), .. } = self.get_mut(id)? else { return None };
        let renamed = (*name != stored.name).then(|| {
            Notice::lasting(format!(
                "The connection is saved as {}, because another window has taken or changed the name {name}.",
                stored.name
            ))
        });
        (*name, saved.name) = (stored.name.clone(), stored.name);
        let entry = stored.options.keyring_entry;
        // The one that we knew has been deleted by another window, or stays with that window's connection.
        if entry.is_empty() {
            saved.options.keyring_entry.clear();
        }
        if let Some(secrets) = secrets.filter(|secrets| !secrets.is_empty() || !entry.is_empty()) {
            let entry = if entry.is_empty() { Secrets::new_keyring_entry() } else { entry };
            self.saving.push(self.background.ask_blocking(move || {
                let stored = secrets.store(&entry).map(|()| if secrets.is_empty() { String::new() } else { entry });
                Saved::InKeyring(id, stored)
            }));
        }
        renamed
    }
}
