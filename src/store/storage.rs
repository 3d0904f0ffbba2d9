//! A database, with what has not been written to it yet. Reads see both, so a full disk loses nothing at once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::database::{AnswerId, AnswerRow, Changes, Database, RunId, StoredAnswer};
use super::error::storage;
use super::lock::WriteLock;
use super::{Error, Overwrite, write_whole};

use crate::model::CheckpointKey;

/// Some hours of a large job.
const MAX_UNWRITTEN_BYTES: usize = 256 << 20;

pub enum Home {
    Temporary,
    ReadOnly,
    /// The file appears with its first commit, so it is never without a job.
    File {
        path: PathBuf,
        exists: bool,
        _lock: WriteLock,
    },
}

pub struct Storage {
    pub database: Database,
    pub home: Home,
    pub unwritten: Changes,
    /// Why the last commit did not reach the file.
    pub write_problem: Option<String>,
    unwritten_bytes: usize,
    last_answer_id: AnswerId,
}

impl Storage {
    pub fn new(database: Database, home: Home) -> Result<Self, Error> {
        let last_answer_id = database.last_answer_id()?;
        Ok(Self {
            database,
            home,
            unwritten: Changes::default(),
            write_problem: None,
            unwritten_bytes: 0,
            last_answer_id,
        })
    }

    pub fn path(&self) -> Option<&Path> {
        if let Home::File { path, .. } = &self.home { Some(path) } else { None }
    }

    pub fn insert(&mut self, answer: StoredAnswer) -> Result<AnswerId, Error> {
        if let Some(problem) = self.write_problem.as_ref().filter(|_| self.unwritten_bytes > MAX_UNWRITTEN_BYTES) {
            return Err(Error::Overflowing(problem.clone()));
        }
        self.unwritten_bytes += answer.packed.zstd_frame.len();
        self.last_answer_id = self.last_answer_id.checked_add(1).ok_or_else(|| storage("its ids have run out"))?;
        self.unwritten.answers.insert(self.last_answer_id, answer);
        Ok(self.last_answer_id)
    }

    pub fn remove(&mut self, id: AnswerId) {
        match self.unwritten.answers.remove(&id) {
            Some(answer) => self.unwritten_bytes -= answer.packed.zstd_frame.len(),
            None => drop(self.unwritten.removed_answers.insert(id)),
        }
    }

    /// A file that cannot be written is no error: see [`Self::write_problem`]. The next call tries again.
    pub fn flush(&mut self) -> Result<(), Error> {
        match &mut self.home {
            _ if self.unwritten.is_empty() => return Ok(()),
            Home::ReadOnly => {}
            Home::Temporary => self.database.write(&self.unwritten)?,
            Home::File { path, exists, .. } => {
                let written = match *exists {
                    // Writes to a file that has been deleted would succeed, and be lost.
                    true if !path.exists() => Err(storage("it has been moved or deleted")),
                    true => self.database.write(&self.unwritten),
                    false => create(path, &self.unwritten).map(|database| (self.database, *exists) = (database, true)),
                };
                self.write_problem =
                    written.err().map(|error| format!("Cannot write {}: {}", path.display(), error.cause()));
                if self.write_problem.is_some() {
                    return Ok(());
                }
            }
        }
        (self.unwritten, self.unwritten_bytes) = (Changes::default(), 0);
        Ok(())
    }

    pub fn stored(&self, id: AnswerId) -> Result<Option<StoredAnswer>, Error> {
        self.unwritten.answers.get(&id).map_or_else(|| self.database.answer(id), |answer| Ok(Some(answer.clone())))
    }

    /// Oldest first.
    pub fn checkpoint_rows(&self, key: CheckpointKey) -> Result<Vec<AnswerRow>, Error> {
        let mut rows = self.database.checkpoint_rows(key)?;
        rows.retain(|row| self.is_kept(row.id));
        rows.extend(self.unwritten_rows(Some(key)));
        Ok(rows)
    }

    pub fn checkpoint_answers(&self) -> Result<Vec<(CheckpointKey, AnswerId)>, Error> {
        let mut all = self.database.checkpoint_answers()?;
        all.retain(|&(_, id)| self.is_kept(id));
        all.extend(self.unwritten.answers.iter().filter_map(|(&id, answer)| Some((answer.key?, id))));
        Ok(all)
    }

    /// The ids of the answers to each path that `wanted` accepts, by run and path, oldest first.
    pub fn context(&self, wanted: impl Fn(&str) -> bool) -> Result<BTreeMap<(RunId, String), Vec<AnswerId>>, Error> {
        let mut context: BTreeMap<(RunId, String), Vec<AnswerId>> = BTreeMap::new();
        for row in self.database.latest_context()?.into_iter().filter(|row| wanted(&row.path)) {
            let mut ids = self.database.context_ids(&row.path, row.run)?;
            ids.retain(|&id| self.is_kept(id));
            context.insert((row.run, row.path), ids);
        }
        for row in self.unwritten_rows(None).filter(|row| wanted(&row.path)) {
            context.entry((row.run, row.path)).or_default().push(row.id);
        }
        Ok(context)
    }

    fn is_kept(&self, id: AnswerId) -> bool {
        !self.unwritten.removed_answers.contains(&id)
    }

    fn unwritten_rows(&self, key: Option<CheckpointKey>) -> impl Iterator<Item = AnswerRow> {
        let answers = self.unwritten.answers.iter().filter(move |(_, answer)| answer.key == key);
        answers.map(|(&id, answer)| AnswerRow { id, run: answer.run, path: answer.packed.path.clone() })
    }
}

fn create(path: &Path, changes: &Changes) -> Result<Database, Error> {
    write_whole(path, Overwrite::Refuse, |temporary| Database::create(temporary)?.write(changes))?;
    Database::open_to_write(path)
}
