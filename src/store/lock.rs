use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Error;

const TRIES: u32 = 20;
const PAUSE: Duration = Duration::from_millis(50);

/// The right to write one recording. The system takes it back however its holder ends.
///
/// It is on a file beside the recording, because on most systems it would clash with SQLite's own locks.
pub struct WriteLock {
    path: PathBuf,
    _file: File,
}

impl WriteLock {
    pub fn take(recording: &Path) -> Result<Self, Error> {
        let path = lock_path(recording);
        let failed = |cause: std::io::Error| Error::writing(recording, &cause);
        let file = File::options().create(true).append(true).open(&path).map_err(failed)?;
        // A holder may be just letting go, or only looking.
        for _ in 0..TRIES {
            match file.try_lock() {
                Ok(()) => return Ok(Self { path, _file: file }),
                Err(TryLockError::WouldBlock) => std::thread::sleep(PAUSE),
                Err(TryLockError::Error(cause)) => return Err(failed(cause)),
            }
        }
        Err(Error::BeingRecorded(recording.to_owned()))
    }

    pub fn is_taken(recording: &Path) -> bool {
        File::open(lock_path(recording))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        // One that stays behind stops nobody.
        let _ = std::fs::remove_file(&self.path);
    }
}

fn lock_path(recording: &Path) -> PathBuf {
    let mut path = recording.canonicalize().unwrap_or_else(|_| recording.to_owned()).into_os_string();
    path.push("-lock");
    path.into()
}
