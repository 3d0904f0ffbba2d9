//! What is kept on disk: snapshots, recordings, imported archives and the user's settings.

mod archive;
mod archive_reader;
mod cap;
mod database;
mod error;
mod file;
mod frame;
mod ledger;
mod library;
mod lock;
mod opening;
mod own_file;
mod progress;
mod properties;
mod recording;
mod redundancy;
mod saving;
mod seal;
mod settings;
mod storage;
mod trimming;

pub use archive::Archive;
pub use cap::fair_share;
pub use error::Error;
pub use file::{
    FileId, OpenedFile, Overwrite, SNAPSHOT_EXTENSION, create_private_folder, open_file, private, suggested_file_name,
    typed_path, unused_name_beside, write_text, write_whole,
};
pub use frame::{Effort, PackedAnswer};
pub use library::{Library, Shelved};
pub use progress::Progress;
pub use recording::{Added, Entry, Recording};
pub use saving::{Selection, save};
pub use settings::{Layout, SavedConnection, Settings, SettingsFile, ThemeChoice, WatchedJob, free_name};
pub use trimming::Trimmed;
