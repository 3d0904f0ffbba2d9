//! Keeps the automatic recordings within their shared size cap.

use std::time::Duration;

use crate::store::file::TEMPORARY_PREFIX;
use crate::store::lock::WriteLock;
use crate::store::{Error, RecordingFile, RecordingFolder, Trimmed};

/// Trimming goes down to this share of the cap, so that it is not needed again at once.
const TRIMMED_PERCENT: u64 = 90;
/// No write pauses for this long, so a temporary file of this age was left by a crash.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 3_600);

/// The size that no recording should exceed, when together they are over the cap. The largest give way first.
pub fn fair_share(all: &[RecordingFile], cap_bytes: u64) -> Option<u64> {
    let mut sizes: Vec<u64> = all.iter().map(|recorded| recorded.bytes).collect();
    sizes.sort_unstable();
    let mut left = (sizes.iter().sum::<u64>() > cap_bytes).then_some(cap_bytes / 100 * TRIMMED_PERCENT)?;
    for (n, size) in sizes.iter().enumerate() {
        let share = left / (sizes.len() - n) as u64;
        if *size > share {
            return Some(share);
        }
        left -= size;
    }
    None
}

impl RecordingFolder {
    /// Trims those that nobody is recording; a growing one is its writer's to trim. One that fails does not stop the rest.
    pub fn make_room(&self, cap_bytes: u64) -> Result<(), Error> {
        let _lock = match WriteLock::take_now(&self.janitor()) {
            // Another window is at it.
            Err(Error::BeingRecorded(_)) => return Ok(()),
            taken => taken?,
        };
        let all = self.list();
        let Some(share) = fair_share(&all, cap_bytes) else { return Ok(()) };
        // One that is yet to be trimmed counts as if it were, so that no other is deleted in its place.
        let mut total_bytes: u64 = all.iter().map(|recorded| recorded.bytes.min(share)).sum();
        let (mut too_large, mut problem) = (Vec::<(&RecordingFile, u64)>::new(), None);
        for recorded in all.iter().filter(|recorded| recorded.bytes > share && !WriteLock::is_taken(&recorded.path)) {
            match trim(recorded, share) {
                Ok(Trimmed::ToTheBone) => {
                    let bytes = recorded.path.metadata().map_or(share, |file| file.len());
                    total_bytes += bytes.saturating_sub(share);
                    too_large.push((recorded, bytes));
                }
                Ok(_) | Err(Error::BeingRecorded(_)) => {}
                Err(error) => problem = problem.or(Some(error)),
            }
        }
        // With very many recordings, even the last few checkpoints of each are too much. The oldest go whole.
        while let Some((oldest, bytes)) = too_large.pop().filter(|_| total_bytes > cap_bytes) {
            oldest.delete()?;
            total_bytes = total_bytes.saturating_sub(bytes);
            tracing::warn!(path = %oldest.path.display(), "deleted a recording to stay within the size cap");
        }
        problem.map_or(Ok(()), Err)
    }

    pub fn remove_abandoned_files(&self) {
        let temporary = self.paths().filter(|path| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes()))
        });
        for path in temporary {
            let age = path.metadata().ok().and_then(|file| file.modified().ok()?.elapsed().ok());
            if age > Some(ABANDONED_AFTER) {
                // It is tried again next time.
                let _ = std::fs::remove_file(path);
            }
        }
    }
}

fn trim(recorded: &RecordingFile, bytes: u64) -> Result<Trimmed, Error> {
    let mut recording = recorded.open_to_write()?;
    loop {
        match recording.trim_towards(bytes) {
            Ok(Trimmed::Somewhat) => {}
            Ok(end) => return Ok(end),
            Err(error) => return Err(Error::Write { path: recorded.path.clone(), cause: error.cause() }),
        }
    }
}
