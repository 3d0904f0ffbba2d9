use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

use super::command::Command;
use super::crash;
use super::views::notice::Notice;
use crate::store::{Settings, SettingsFile};

/// What it returns is run once it is in the file.
type Change = Box<dyn FnOnce(&mut Settings) -> Option<Command> + Send>;

struct Request {
    change: Change,
    /// The user is told if it cannot be written.
    matters: bool,
}

/// Writes changes to the settings file in order, on a thread of its own. Dropping it waits for the last.
pub struct SettingsWriter(Option<(Sender<Request>, JoinHandle<()>)>);

impl SettingsWriter {
    pub fn spawn(file: SettingsFile, send: impl Fn(Command) + Send + 'static) -> Self {
        let (sender, requests) = channel::<Request>();
        let thread = std::thread::spawn(move || {
            for Request { change, matters } in requests {
                let problem = match crash::catch(|| file.update(change)) {
                    Ok(Ok(next)) => {
                        next.into_iter().for_each(&send);
                        continue;
                    }
                    Ok(Err(_)) if !matters => continue,
                    Ok(Err(error)) => error.to_string(),
                    Err(crash) => crash.to_string(),
                };
                send(Command::Notify(Notice::problem(format!("That change lasts only until you quit. {problem}"))));
            }
        });
        Self(Some((sender, thread)))
    }

    /// Forgets every change.
    pub fn disabled() -> Self {
        Self(None)
    }

    pub fn write(&self, change: impl FnOnce(&mut Settings) + Send + 'static) {
        self.send(without_sequel(change), true);
    }

    /// The command that `change` returns is run only if the file has been written.
    pub fn write_then(&self, change: impl FnOnce(&mut Settings) -> Option<Command> + Send + 'static) {
        self.send(Box::new(change), true);
    }

    /// For what the user did not ask to have saved.
    pub fn write_if_possible(&self, change: impl FnOnce(&mut Settings) + Send + 'static) {
        self.send(without_sequel(change), false);
    }

    fn send(&self, change: Change, matters: bool) {
        if let Some((sender, _)) = &self.0 {
            // The thread outlives the sender.
            let _ = sender.send(Request { change, matters });
        }
    }
}

fn without_sequel(change: impl FnOnce(&mut Settings) + Send + 'static) -> Change {
    Box::new(|settings| {
        change(settings);
        None
    })
}

impl Drop for SettingsWriter {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
