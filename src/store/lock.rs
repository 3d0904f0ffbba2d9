use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::file::beside;
use super::{Error, FileId, private};

const TRIES: u32 = 20;
const PAUSE: Duration = Duration::from_millis(50);

/// The right to write one recording. The system takes it back however its holder ends.
///
/// It is on a file beside the recording, because on most systems it would clash with SQLite's own locks.
pub struct WriteLock {
    path: PathBuf,
    id: FileId,
    _file: File,
}

impl WriteLock {
    /// Waits a moment, because a holder may be just letting go, or only looking.
    pub fn take(recording: &Path) -> Result<Self, Error> {
        for _ in 1..TRIES {
            match Self::take_now(recording) {
                Err(Error::BeingRecorded(_)) => std::thread::sleep(PAUSE),
                taken => return taken,
            }
        }
        Self::take_now(recording)
    }

    pub fn take_now(recording: &Path) -> Result<Self, Error> {
        let path = lock_path(recording);
        let failed = |cause: std::io::Error| Error::writing(recording, &cause);
        let file = private().create(true).append(true).open(&path).map_err(failed)?;
        let id = FileId::of(&file.metadata().map_err(failed)?);
        match file.try_lock() {
            // A holder removes the file as it lets go, and a lock on that one would keep no newcomer out.
            Ok(()) if FileId::at(&path) == Some(id) => Ok(Self { path, id, _file: file }),
            Ok(()) | Err(TryLockError::WouldBlock) => Err(Error::BeingRecorded(recording.to_owned())),
            Err(TryLockError::Error(cause)) => Err(failed(cause)),
        }
    }

    /// Not once someone has removed its file.
    pub fn is_in_force(&self) -> bool {
        FileId::at(&self.path) == Some(self.id)
    }

    pub fn is_taken(recording: &Path) -> bool {
        File::open(lock_path(recording))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        if self.is_in_force() {
            // One that stays behind stops nobody.
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

fn lock_path(recording: &Path) -> PathBuf {
    beside(&recording.canonicalize().unwrap_or_else(|_| recording.to_owned()), "-lock")
}

/// "orders-2.barrierscope"
pub fn unused_name_beside(path: &Path) -> PathBuf {
    let (stem, extension) = (path.with_extension(""), path.extension().map(|ending| ending.to_string_lossy()));
    let ending = extension.map(|extension| format!(".{extension}")).unwrap_or_default();
    let mut names = (2_u64..).map(|n| beside(&stem, &format!("-{n}{ending}")));
    names.find(|name| name.symlink_metadata().is_err() && !WriteLock::is_taken(name)).unwrap_or(stem)
}
