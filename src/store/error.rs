use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::flink;

/// Each message gives the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cannot read {}: {cause}. Check the path and its permissions.", path.display())]
    Read { path: PathBuf, cause: std::io::Error },

    #[error("Cannot write {}: {cause}. Check the folder and its free space. No existing file was changed.", path.display())]
    Write { path: PathBuf, cause: String },

    #[error("{} already exists and was left as it is. Choose another name, or replace it with --force.", .0.display())]
    Exists(PathBuf),

    #[error("{} is neither a Barrierscope snapshot nor a Flink job archive: {found}. Open a .barrierscope file, or a file from Flink's jobmanager.archive.fs.dir.", path.display())]
    Foreign { path: PathBuf, found: &'static str },

    #[error("{} is truncated or damaged: {cause}. Copy it again from where it came from.", path.display())]
    Damaged { path: PathBuf, cause: String },

    #[error("{} was written by a newer Barrierscope (format {found}; this one reads up to {supported}). Upgrade to open it.", path.display())]
    Newer { path: PathBuf, found: u32, supported: u32 },

    #[error("{} holds more than the limit of {limit}. Save a snapshot from the HistoryServer instead.", path.display())]
    TooLarge { path: PathBuf, limit: String },

    #[error("The settings in {} are damaged: {cause}. Mend or remove the file; until then it is left as it is.", path.display())]
    DamagedSettings { path: PathBuf, cause: String },

    #[error("The stored answers cannot be used: {0}. The file is probably damaged.")]
    Storage(String),

    #[error("Another program has the recording locked. Try again once it has let go.")]
    Busy,

    #[error("{} is locked by another program, such as sqlite3 with a transaction open. Nothing is wrong with the file; try again once that has ended.", .0.display())]
    Locked(PathBuf),

    /// The system refused a read or a write, which says nothing against the file.
    #[error("The disk cannot be used: {0}. Check its free space and the permissions.")]
    Disk(String),

    #[error("{} was overwritten or damaged while it was being recorded ({cause}), and is left as it is.", path.display())]
    Overwritten { path: PathBuf, cause: String },

    #[error("{} is being recorded by another Barrierscope. Stop that one first, or choose another name.", .0.display())]
    BeingRecorded(PathBuf),

    #[error("{} exists and is not a recording, so it was left as it is. Choose another name.", .0.display())]
    NotARecording(PathBuf),

    #[error("{0}. Memory holds no more, so new checkpoints are being missed until it can be written.")]
    Overflowing(String),

    #[error("No checkpoint was triggered in that range, so nothing was saved. Choose a wider one.")]
    EmptyRange,
    #[error("Cancelled. No file was changed.")]
    Cancelled,

    #[error(transparent)]
    Flink(#[from] flink::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{
            CannotOpen, DatabaseBusy, DiskFull, OutOfMemory, PermissionDenied, ReadOnly, SystemIoFailure,
        };
        match error.sqlite_error_code() {
            Some(DatabaseBusy) => Self::Busy,
            Some(DiskFull | SystemIoFailure | CannotOpen | ReadOnly | PermissionDenied | OutOfMemory) => {
                Self::Disk(error.to_string())
            }
            _ => Self::Storage(error.to_string()),
        }
    }
}

pub(super) fn storage(cause: impl ToString) -> Error {
    Error::Storage(cause.to_string())
}

impl Error {
    pub fn writing(path: &Path, cause: &std::io::Error) -> Self {
        let cause = match cause.kind() {
            ErrorKind::AlreadyExists => return Self::Exists(path.to_owned()),
            ErrorKind::NotFound => "its folder does not exist".to_owned(),
            kind => kind.to_string(),
        };
        Self::Write { path: path.to_owned(), cause }
    }

    /// Without the advice.
    pub(super) fn cause(self) -> String {
        match self {
            Self::Storage(cause) | Self::Disk(cause) | Self::Write { cause, .. } => cause,
            Self::Busy => "another program has it locked".to_owned(),
            other => other.to_string(),
        }
    }

    /// What is stored cannot be read, and waiting will not mend that.
    pub(super) fn is_damage(&self) -> bool {
        matches!(self, Self::Storage(_) | Self::Flink(_))
    }

    /// Names the file in a failure to read what is in it.
    pub(super) fn in_file(self, path: &Path) -> Self {
        let cause = match self {
            Self::Busy => return Self::Locked(path.to_owned()),
            Self::Disk(cause) => return Self::Read { path: path.to_owned(), cause: std::io::Error::other(cause) },
            Self::Storage(cause) => cause,
            Self::Flink(flink::Error::Unreadable { path, cause }) => {
                format!("its answer to {path} is unreadable ({cause})")
            }
            Self::Flink(flink::Error::TooLarge { path, limit }) => {
                format!("its answer to {path} is larger than the limit of {limit}")
            }
            other => return other,
        };
        Self::Damaged { path: path.to_owned(), cause }
    }
}
