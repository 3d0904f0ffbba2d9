//! The settings as this window knows them, and the writing of its changes, which is done in order.

use std::sync::Arc;

use tokio::sync::oneshot;

use super::Notice;
use crate::gui::kit::background::{Background, Task};
use crate::gui::kit::clock::Clock;
use crate::gui::kit::crash;
use crate::store::{Layout, Settings, SettingsFile, ThemeChoice};
use crate::watch::blocking;

/// So that dragging an edge does not write the settings for every frame.
const SECONDS_BETWEEN_LAYOUT_WRITES: f64 = 1.0;

pub enum PreferenceCommand {
    UseUtc(bool),
    ChooseTheme(ThemeChoice),
    /// `cap_mib` is `None` unless the user changed it, so that another window's choice stays.
    SetRecordingOptions {
        cap_mib: Option<u64>,
        notifies: bool,
    },
}

/// Dropping it waits for the last write.
pub struct Preferences {
    pub settings: Settings,
    pub clock: Clock,
    /// As it is now. The settings have it as it was last written.
    pub layout: Layout,
    layout_written_at_s: f64,
    /// `None` forgets every change.
    file: Option<Arc<SettingsFile>>,
    /// Closes when the latest write has ended.
    last_write: Option<oneshot::Receiver<()>>,
    /// Each ends in the problem to tell of, if any.
    writes: Vec<Task<Option<String>>>,
    background: Background,
}

impl Preferences {
    pub fn new(settings: Settings, file: Option<SettingsFile>, background: Background) -> Self {
        let (clock, layout, file) = (Clock::new(settings.utc), settings.layout.clone(), file.map(Arc::new));
        Self {
            settings,
            clock,
            layout,
            layout_written_at_s: 0.0,
            file,
            last_write: None,
            writes: Vec::new(),
            background,
        }
    }

    pub fn apply(&mut self, command: PreferenceCommand) {
        match command {
            PreferenceCommand::UseUtc(utc) => self.change(move |settings| settings.utc = utc),
            PreferenceCommand::ChooseTheme(theme) => self.change(move |settings| settings.theme = theme),
            PreferenceCommand::SetRecordingOptions { cap_mib, notifies } => self.change(move |settings| {
                settings.recordings_cap_mib = cap_mib.unwrap_or(settings.recordings_cap_mib);
                settings.notifies = notifies;
            }),
        }
        self.clock = Clock::new(self.settings.utc);
    }

    /// Here and in the file.
    pub fn change(&mut self, change: impl FnOnce(&mut Settings) + Clone + Send + 'static) {
        change.clone()(&mut self.settings);
        self.write(change);
    }

    /// In the file alone. The user is told if that fails.
    pub fn write(&mut self, change: impl FnOnce(&mut Settings) + Send + 'static) {
        drop(self.enqueue(change, true));
    }

    /// For what the user did not ask to have saved.
    pub fn write_if_possible(&mut self, change: impl FnOnce(&mut Settings) + Send + 'static) {
        drop(self.enqueue(change, false));
    }

    /// Gives what `change` returned, if the file has been written. If not, the user is told where it `matters`.
    pub fn enqueue<T: Send + 'static>(
        &mut self,
        change: impl FnOnce(&mut Settings) -> T + Send + 'static,
        matters: bool,
    ) -> oneshot::Receiver<T> {
        let ((sender, result), (turn, ended)) = (oneshot::channel(), oneshot::channel::<()>());
        let Some(file) = self.file.clone() else { return result };
        let before = self.last_write.replace(ended);
        self.writes.push(self.background.ask(async move {
            let _turn = (futures_util::future::OptionFuture::from(before).await, turn);
            let outcome = crash::catch(blocking(move || file.update(change))).await.map_err(|crash| crash.to_string());
            let outcome = outcome.and_then(|written| written.map_err(|error| error.to_string()));
            outcome.map(|value| sender.send(value)).err().filter(|_| matters)
        }));
        result
    }

    pub fn refresh(&mut self) -> Option<Notice> {
        let problem = Task::take_finished(&mut self.writes).into_iter().flatten().next_back()?;
        Some(Notice::problem(format!("That change lasts only until you quit. {problem}")))
    }

    pub fn write_layout_if_due(&mut self, now_s: f64) {
        if now_s >= self.layout_written_at_s + SECONDS_BETWEEN_LAYOUT_WRITES && self.layout != self.settings.layout {
            let layout = self.layout.clone();
            (self.settings.layout, self.layout_written_at_s) = (layout.clone(), now_s);
            self.write_if_possible(move |settings| settings.layout = layout);
        }
    }
}

impl Drop for Preferences {
    fn drop(&mut self) {
        self.write_layout_if_due(f64::INFINITY);
        self.background.start_queued();
        // It ends by closing, which reads as an error.
        let _closed = self.last_write.take().map(oneshot::Receiver::blocking_recv);
    }
}
