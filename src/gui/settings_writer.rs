use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

use super::command::Command;
use super::views::notice::Notice;
use crate::store::{Settings, SettingsFile};

/// With whether the user is told if it cannot be written.
type Change = (Box<dyn FnOnce(&mut Settings) + Send>, bool);

/// Writes changes to the settings file in order, on a thread of its own. Dropping it waits for the last.
pub struct SettingsWriter(Option<(Sender<Change>, JoinHandle<()>)>);

impl SettingsWriter {
    pub fn spawn(file: SettingsFile, send: impl Fn(Command) + Send + 'static) -> Self {
        let (sender, changes) = channel::<Change>();
        let thread = std::thread::spawn(move || {
            for error in changes.iter().filter_map(|(change, matters)| file.update(change).err().filter(|_| matters)) {
                send(Command::Notify(Notice::problem(format!("That change lasts only until you quit. {error}"))));
            }
        });
        Self(Some((sender, thread)))
    }

    /// Forgets every change.
    pub fn disabled() -> Self {
        Self(None)
    }

    pub fn write(&self, change: impl FnOnce(&mut Settings) + Send + 'static) {
        self.send((Box::new(change), true));
    }

    /// For what the user did not ask to have saved.
    pub fn write_if_possible(&self, change: impl FnOnce(&mut Settings) + Send + 'static) {
        self.send((Box::new(change), false));
    }

    fn send(&self, change: Change) {
        if let Some((sender, _)) = &self.0 {
            // The thread outlives the sender.
            let _ = sender.send(change);
        }
    }
}

impl Drop for SettingsWriter {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
