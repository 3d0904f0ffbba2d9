//! The automatic recordings, as the window last saw them.

use std::time::Duration;

use super::Notice;
use crate::gui::kit::background::{Background, Task};
use crate::store::{self, RecordingFile, Settings, SettingsFile};
use crate::watch::{Janitor, RecordingFolderState};

/// At the end, for the last answers to reach their files.
const CLOSING_GRACE: Duration = Duration::from_secs(10);

pub struct Recordings {
    pub janitor: Janitor,
    pub contents: RecordingFolderState,
    deletions: Vec<Task<Result<(), store::Error>>>,
    background: Background,
}

impl Recordings {
    pub fn watch(background: Background, settings: SettingsFile) -> Self {
        let janitor = Janitor::spawn(&background.handle, background.waker(), settings);
        Self { janitor, contents: RecordingFolderState::default(), deletions: Vec::new(), background }
    }

    pub fn delete(&mut self, recording: RecordingFile) {
        self.deletions.push(self.background.ask_blocking(move || recording.delete()));
    }

    /// Takes over a cap that another window has set.
    pub fn refresh(&mut self, settings: &mut Settings) -> Option<Notice> {
        let (before, now) = (std::mem::replace(&mut self.contents, self.janitor.latest()), &self.contents);
        if let Some(cap_mib) = now.cap_mib.filter(|_| now.cap_mib != before.cap_mib) {
            settings.recordings_cap_mib = cap_mib;
        }
        let deleted = Task::take_finished(&mut self.deletions).into_iter().inspect(|_| self.rescan());
        let failed = deleted.filter_map(|outcome| Some(outcome.err()?.to_string())).last();
        failed.or(now.problem.clone().filter(|_| now.problem != before.problem)).map(Notice::problem)
    }

    pub fn rescan(&self) {
        self.janitor.go_round_soon();
    }
}

impl Drop for Recordings {
    /// The open jobs must have been dropped by now.
    fn drop(&mut self) {
        let ended = async { tokio::time::timeout(CLOSING_GRACE, self.janitor.writers_have_ended()).await };
        if self.background.handle.block_on(ended).is_err() {
            tracing::warn!("a recording was still being written when the window closed");
        }
    }
}
