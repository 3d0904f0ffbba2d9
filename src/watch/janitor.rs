//! Looks after the folder of recordings: lists it, and decides what must be trimmed.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{Notify, watch};

use super::feed::{FeedState, blocking};
use super::{Feed, Waker};
use crate::store::{Recording, RecordingFile, RecordingFolder, SettingsFile, fair_share};

const ROUND_INTERVAL: Duration = Duration::from_secs(30);
/// The jobs that were being watched take their files first.
const FIRST_TRIM_DELAY: Duration = Duration::from_secs(5);
/// A recorder that was just started or stopped needs a moment to take or leave its file, and a setting to be written.
const SETTLING_TIME: Duration = Duration::from_millis(300);

#[derive(Clone, Default, PartialEq)]
pub struct RecordingFolderState {
    /// Those that nobody is adding to, the latest first.
    pub resting: Arc<[RecordingFile]>,
    /// Of all, in whole MiB so that an idle window is not redrawn for every checkpoint.
    pub total_mib: u64,
    /// As the settings file has it, which another window may have changed.
    pub cap_mib: Option<u64>,
    pub problem: Option<String>,
}

impl FeedState for RecordingFolderState {
    fn note_failure(&mut self, problem: String) {
        self.problem = Some(problem);
    }
}

/// A writer's place in the folder of recordings.
#[derive(Clone)]
pub struct Allowance {
    pub(super) recordings: RecordingFolder,
    /// In bytes, each time that the folder is found to be over its cap.
    pub(super) share: watch::Receiver<u64>,
}

pub struct Janitor {
    recordings: RecordingFolder,
    share: watch::Sender<u64>,
    changed: Arc<Notify>,
    feed: Feed<RecordingFolderState>,
}

impl Janitor {
    pub fn spawn(runtime: &Handle, waker: Waker, settings: SettingsFile) -> Self {
        let recordings = RecordingFolder::new(settings.recordings_folder.clone());
        let (share, changed) = (watch::Sender::new(u64::MAX), Arc::new(Notify::new()));
        let shared = (recordings.clone(), settings, share.clone(), changed.clone());
        let feed = Feed::spawn(runtime, waker, move |publisher| {
            let (recordings, settings, share, changed) = shared.clone();
            async move {
                for is_first in [true].into_iter().chain(std::iter::repeat(false)) {
                    let (recordings, settings, share) = (recordings.clone(), settings.clone(), share.clone());
                    let state = blocking(move || go_round(&recordings, &settings, (!is_first).then_some(&share))).await;
                    publisher.update(|shown| std::mem::replace(shown, state) != *shown);
                    let pause = if is_first { FIRST_TRIM_DELAY } else { ROUND_INTERVAL };
                    if tokio::time::timeout(pause, changed.notified()).await.is_ok() {
                        tokio::time::sleep(SETTLING_TIME).await;
                    }
                }
            }
        });
        Self { recordings, share, changed, feed }
    }

    pub fn recordings(&self) -> &RecordingFolder {
        &self.recordings
    }

    pub fn allowance(&self) -> Allowance {
        Allowance { recordings: self.recordings.clone(), share: self.share.subscribe() }
    }

    pub fn latest(&self) -> RecordingFolderState {
        self.feed.latest()
    }

    pub fn go_round_soon(&self) {
        self.changed.notify_one();
    }

    /// Once their feeds have been dropped, each writer still has its last answers to write.
    pub async fn writers_have_ended(&self) {
        self.share.closed().await;
    }
}

/// Trims only if there is a way to tell the `writers`.
fn go_round(
    recordings: &RecordingFolder,
    settings: &SettingsFile,
    writers: Option<&watch::Sender<u64>>,
) -> RecordingFolderState {
    // With the user's cap unreadable, ours must not trim their recordings.
    let (settings, mut all, mut problem) = (settings.load().ok(), recordings.list(), None);
    if let Some((writers, cap_bytes)) = writers.zip(settings.as_ref().map(|settings| settings.recordings_cap_bytes())) {
        recordings.remove_abandoned_files();
        if let Some(share) = fair_share(&all, cap_bytes) {
            writers.send_replace(share);
            problem = recordings
                .make_room(cap_bytes)
                .err()
                .map(|error| format!("The recordings are over their size cap. {error}"));
            problem.iter().for_each(|problem| tracing::warn!("{problem}"));
            all = recordings.list();
        }
    }
    let total_mib = all.iter().map(|recorded| recorded.bytes).sum::<u64>() >> 20;
    all.retain(|recorded| !Recording::is_being_recorded(&recorded.path));
    RecordingFolderState {
        resting: all.into(),
        total_mib,
        cap_mib: settings.map(|settings| settings.recordings_cap_mib),
        problem,
    }
}
