//! What is kept on disk: snapshots, imported archives and the user's settings.

mod archive;
mod database;
mod error;
mod file;
mod ledger;
mod recording;
mod settings;

pub use archive::Archive;
pub use error::Error;
pub use file::{
    OpenedFile, Overwrite, SNAPSHOT_EXTENSION, open_file, suggested_file_name, typed_path, write_text, write_whole,
};
pub use recording::{Added, Entry, Recording};
pub use settings::{SavedConnection, Settings, SettingsFile, ThemeChoice};
