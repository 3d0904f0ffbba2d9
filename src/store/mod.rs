//! What is kept on disk: snapshots, recordings, imported archives and the user's settings.

mod error;
mod file;
mod import;
mod library;
mod lock;
mod progress;
mod recording;
mod settings;
mod sqlite;

pub use error::Error;
pub use file::{
    FileId, Overwrite, SNAPSHOT_EXTENSION, create_private_folder, private, suggested_file_name, typed_path, write_text,
    write_whole,
};
pub use import::archive::Archive;
pub use import::{OpenedFile, open_file};
pub use library::cap::fair_share;
pub use library::{RecordingFile, RecordingFolder};
pub use lock::unused_name_beside;
pub use progress::Progress;
pub use recording::saving::{Selection, save};
pub use recording::trimming::Trimmed;
pub use recording::{Added, Entry, Recording};
pub use settings::{Layout, SavedConnection, Settings, SettingsFile, ThemeChoice, WatchedJob, free_name};
pub use sqlite::frame::{Effort, PackedAnswer};
