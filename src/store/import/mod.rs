//! Opens a file, whether it is ours or in another program's format.

pub mod archive;
mod archive_reader;

use std::path::Path;

use self::archive::Archive;
use crate::store::file::{reader, starts_as_database};
use crate::store::{Error, Progress, Recording};

pub enum OpenedFile {
    Snapshot(Box<Recording>),
    Archive(Archive),
}

/// Goes by the content, because Flink's archives have no extension.
pub fn open_file(path: &Path, progress: &Progress) -> Result<OpenedFile, Error> {
    let (mut reader, bytes) = reader(path)?;
    if starts_as_database(path, &mut reader)? {
        // Closing any handle on a file drops SQLite's locks on it, so this one goes first.
        drop(reader);
        Ok(OpenedFile::Snapshot(Box::new(Recording::open(path, progress).map_err(|error| error.in_file(path))?)))
    } else {
        Archive::read(path, reader, bytes, progress).map(OpenedFile::Archive)
    }
}
