//! The automatic recordings, as the window last saw them.

use std::time::Duration;

use tokio::runtime::Handle;

use super::background::Background;
use crate::store::SettingsFile;
use crate::watch::{Janitor, RecordingFolderState};

/// At the end, for the last answers to reach their files.
const CLOSING_GRACE: Duration = Duration::from_secs(10);

pub struct Shelf {
    pub janitor: Janitor,
    pub contents: RecordingFolderState,
    runtime: Handle,
}

impl Shelf {
    pub fn watch(background: &Background, settings: SettingsFile) -> Self {
        let janitor = Janitor::spawn(&background.handle, background.waker(), settings);
        Self { janitor, contents: RecordingFolderState::default(), runtime: background.handle.clone() }
    }

    /// Returns the state before.
    pub fn refresh(&mut self) -> RecordingFolderState {
        std::mem::replace(&mut self.contents, self.janitor.latest())
    }

    pub fn rescan(&self) {
        self.janitor.go_round_soon();
    }
}

impl Drop for Shelf {
    /// The sessions must have been dropped by now, and the runtime not yet.
    fn drop(&mut self) {
        let _ = self
            .runtime
            .block_on(async { tokio::time::timeout(CLOSING_GRACE, self.janitor.writers_have_ended()).await });
    }
}
