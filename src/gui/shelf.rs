//! The automatic recordings, as the window last saw them.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;

use super::background::Background;
use crate::store::{Library, Recording, Shelved};
use crate::watch::Feed;

const RESCAN_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Clone, Default, PartialEq)]
pub struct Contents {
    /// Those that nobody is adding to, the latest first.
    pub resting: Arc<[Shelved]>,
    /// Of all, in whole MiB so that an idle window is not redrawn for every checkpoint.
    pub total_mib: u64,
}

pub struct Shelf {
    pub library: Library,
    pub contents: Contents,
    feed: Feed<Contents>,
    changed: Arc<Notify>,
}

impl Shelf {
    pub fn watch(background: &Background, library: Library) -> Self {
        let changed = Arc::new(Notify::new());
        let (scanned, wake) = (library.clone(), changed.clone());
        let feed = Feed::spawn(&background.handle, background.waker(), |publisher| async move {
            loop {
                let library = scanned.clone();
                if let Ok(contents) = tokio::task::spawn_blocking(move || scan(&library)).await {
                    publisher.update(|shown| std::mem::replace(shown, contents) != *shown);
                }
                if tokio::time::timeout(RESCAN_INTERVAL, wake.notified()).await.is_ok() {
                    // A recorder that was just started or stopped needs a moment to take or leave its file.
                    tokio::time::sleep(Duration::from_millis(300)).await;
                }
            }
        });
        Self { library, contents: Contents::default(), feed, changed }
    }

    pub fn refresh(&mut self) {
        self.contents = self.feed.latest();
    }

    pub fn rescan(&self) {
        self.changed.notify_one();
    }
}

fn scan(library: &Library) -> Contents {
    let mut all = library.list();
    let total_mib = all.iter().map(|shelved| shelved.bytes).sum::<u64>() >> 20;
    all.retain(|shelved| !Recording::is_being_recorded(&shelved.path));
    Contents { resting: all.into(), total_mib }
}
