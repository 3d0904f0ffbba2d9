//! Replaces and removes a database together with its journals.

use std::path::Path;

use super::database::Database;
use crate::store::file::beside;
use crate::store::{Error, Overwrite, write_whole};

/// SQLite applies these to whatever file has their database's name.
const JOURNAL_ENDINGS: [&str; 3] = ["-journal", "-wal", "-shm"];

/// As `write_whole`, for a database, which must not meet the journal of an earlier file of its name.
pub fn write_database(
    path: &Path,
    overwrite: Overwrite,
    write: impl FnOnce(&Path) -> Result<(), Error>,
) -> Result<(), Error> {
    write_whole(path, overwrite, |temporary| {
        write(temporary)?;
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if JOURNAL_ENDINGS.iter().any(|ending| beside(&target, ending).exists()) {
            // Opening undoes a write that was cut short, so the old file is whole even if it is not replaced after all.
            if let Err(Error::Busy) = Database::open_to_read(&target) {
                return Err(Error::Locked(path.to_owned()));
            }
            remove_journals(&target)?;
        }
        Ok(())
    })
}

pub fn remove_database(path: &Path) -> Result<(), Error> {
    std::fs::remove_file(path).map_err(|cause| Error::writing(path, &cause))?;
    remove_journals(path)
}

fn remove_journals(database: &Path) -> Result<(), Error> {
    let mut journals = JOURNAL_ENDINGS.iter().map(|ending| beside(database, ending)).filter(|path| path.exists());
    journals.try_for_each(|path| std::fs::remove_file(&path).map_err(|cause| Error::writing(&path, &cause)))
}
