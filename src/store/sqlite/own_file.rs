//! The file that a recording is being written to, which others may move, delete or replace meanwhile.

use std::path::{Path, PathBuf};

use super::database::{Changes, Database};
use super::journal::write_database;
use super::seal::Seal;
use crate::store::lock::WriteLock;
use crate::store::{Error, FileId, Overwrite, create_private_folder, unused_name_beside};

pub struct OwnFile {
    pub path: PathBuf,
    /// Which file it is, and how we left it. `None` until the first commit, so that no file is ever without a job.
    written: Option<(FileId, Seal)>,
    /// What has happened to it, until the user has been told.
    pub news: Option<String>,
    lock: WriteLock,
}

impl OwnFile {
    pub fn take(path: &Path) -> Result<Self, Error> {
        Ok(Self { lock: WriteLock::take(path)?, path: path.to_owned(), written: None, news: None })
    }

    /// The file must exist.
    pub fn open(&mut self) -> Result<Database, Error> {
        let id = FileId::at(&self.path);
        let database = Database::open_to_write(&self.path)?;
        self.written = id.zip(Some(database.seal()?));
        Ok(database)
    }

    /// Sees to it that `database` is ours, and has a name. Writes to a deleted file would succeed, and be lost.
    pub fn verify(&mut self, database: &mut Database) -> Result<(), Error> {
        let found = FileId::at(&self.path);
        let is_in_place = found == self.written.map(|(id, _)| id);
        if let Some((_, seal)) = self.written
            && database.seal()? != seal
        {
            return Err(Error::Storage("another program has written to it".to_owned()));
        }
        if !self.lock.is_in_force() && (is_in_place || found.is_none()) {
            self.path.parent().into_iter().try_for_each(create_private_folder)?;
            match WriteLock::take_now(&self.path) {
                Ok(lock) => self.lock = lock,
                Err(Error::BeingRecorded(_)) => return self.step_aside(database, "was taken by another Barrierscope"),
                Err(error) => return Err(error),
            }
        }
        match found {
            _ if is_in_place => Ok(()),
            Some(_) => self.step_aside(database, "was replaced by another file"),
            None => {
                self.copy(database)?;
                self.tell(&self.path.clone(), "was moved or deleted");
                Ok(())
            }
        }
    }

    /// Leaves the file to whoever has it, and goes on in a copy beside it.
    pub fn step_aside(&mut self, database: &mut Database, because: &str) -> Result<(), Error> {
        let mut other = Self::take(&unused_name_beside(&self.path))?;
        if self.written.is_some() {
            other.copy(database)?;
        }
        other.tell(&self.path, because);
        *self = other;
        Ok(())
    }

    fn copy(&mut self, database: &mut Database) -> Result<(), Error> {
        write_database(&self.path, Overwrite::Refuse, |temporary| database.copy_to(temporary))?;
        *database = self.open()?.impatient()?;
        Ok(())
    }

    fn tell(&mut self, old: &Path, what: &str) {
        self.news = Some(format!("{} {what}. The whole recording goes on in {}.", old.display(), self.path.display()));
    }

    pub fn write(&mut self, database: &mut Database, changes: &Changes) -> Result<(), Error> {
        match &mut self.written {
            Some((_, seal)) => *seal = database.write(changes)?,
            None => {
                let fill = |temporary: &Path| Database::create(temporary)?.write(changes).map(drop);
                write_database(&self.path, Overwrite::Refuse, fill)?;
                *database = self.open()?.impatient()?;
            }
        }
        Ok(())
    }
}
