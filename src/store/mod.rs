//! What is kept on disk: snapshots, recordings, imported archives and the user's settings.

mod archive;
mod archive_reader;
mod database;
mod error;
mod file;
mod frame;
mod ledger;
mod library;
mod lock;
mod opening;
mod progress;
mod properties;
mod recording;
mod redundancy;
mod saving;
mod settings;
mod storage;
mod trimming;

pub use archive::Archive;
pub use error::Error;
pub use file::{
    OpenedFile, Overwrite, SNAPSHOT_EXTENSION, open_file, suggested_file_name, typed_path, write_text, write_whole,
};
pub use frame::{Effort, PackedAnswer};
pub use library::{Library, Shelved};
pub use progress::Progress;
pub use recording::{Added, Entry, Recording};
pub use saving::{Selection, save};
pub use settings::{Layout, SavedConnection, Settings, SettingsFile, ThemeChoice, WatchedJob, free_name};
