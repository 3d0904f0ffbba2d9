//! A database, with what has not been written to it yet. Reads see both, so a full disk loses nothing at once.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::database::{AnswerId, AnswerRow, Changes, Database, RunId, StoredAnswer};
use super::own_file::OwnFile;
use crate::model::CheckpointKey;
use crate::store::Error;
use crate::store::error::storage;

/// Some hours of a large job.
const MAX_UNWRITTEN_BYTES: usize = 256 << 20;

pub enum Home {
    Temporary,
    ReadOnly,
    File(OwnFile),
}

pub struct Storage {
    pub database: Database,
    pub home: Home,
    pub unwritten: Changes,
    /// Why the last commit did not reach the file.
    pub write_problem: Option<String>,
    /// Of those in `unwritten`, the answers about each checkpoint, by path.
    unwritten_by_checkpoint: HashMap<CheckpointKey, HashMap<String, AnswerId>>,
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
            unwritten_by_checkpoint: HashMap::new(),
            unwritten_bytes: 0,
            last_answer_id,
        })
    }

    pub fn path(&self) -> Option<&Path> {
        if let Home::File(file) = &self.home { Some(&file.path) } else { None }
    }

    /// It takes the place of any earlier answer to its path about the same checkpoint. This never reads the disk.
    pub fn insert(&mut self, answer: StoredAnswer) -> Result<AnswerId, Error> {
        if let Some(problem) = self.write_problem.as_ref().filter(|_| self.unwritten_bytes > MAX_UNWRITTEN_BYTES) {
            return Err(Error::Overflowing(problem.clone()));
        }
        self.unwritten_bytes += answer.packed.zstd_frame.len();
        self.last_answer_id = self.last_answer_id.checked_add(1).ok_or_else(|| storage("its ids have run out"))?;
        if let Some(key) = answer.key {
            let by_path = self.unwritten_by_checkpoint.entry(key).or_default();
            by_path
                .insert(answer.packed.path.clone(), self.last_answer_id)
                .into_iter()
                .for_each(|old| self.remove(old));
        }
        self.unwritten.answers.insert(self.last_answer_id, answer);
        Ok(self.last_answer_id)
    }

    pub fn remove(&mut self, id: AnswerId) {
        match self.unwritten.answers.remove(&id) {
            Some(answer) => self.unwritten_bytes -= answer.packed.zstd_frame.len(),
            None => drop(self.unwritten.removed_answers.insert(id)),
        }
    }

    pub fn verify_file(&mut self) -> Result<(), Error> {
        if let Home::File(file) = &mut self.home { file.verify(&mut self.database) } else { Ok(()) }
    }

    /// After a failure, all is still there for the next call.
    pub fn flush(&mut self) -> Result<(), Error> {
        match &mut self.home {
            _ if self.unwritten.is_empty() => return Ok(()),
            Home::ReadOnly => {}
            Home::Temporary => drop(self.database.write(&self.unwritten)?),
            Home::File(file) => file.write(&mut self.database, &self.unwritten)?,
        }
        (self.unwritten, self.unwritten_by_checkpoint, self.unwritten_bytes) = Default::default();
        Ok(())
    }

    pub fn stored(&self, id: AnswerId) -> Result<Option<StoredAnswer>, Error> {
        self.unwritten.answers.get(&id).map_or_else(|| self.database.answer(id), |answer| Ok(Some(answer.clone())))
    }

    /// Oldest first.
    pub fn checkpoint_rows(&self, key: CheckpointKey) -> Result<Vec<AnswerRow>, Error> {
        let (mut rows, unwritten) = (self.database.checkpoint_rows(key)?, self.unwritten_by_checkpoint.get(&key));
        rows.retain(|row| self.is_kept(row.id) && unwritten.is_none_or(|newer| !newer.contains_key(&row.path)));
        let ids = unwritten.into_iter().flat_map(HashMap::values);
        rows.extend(ids.filter_map(|id| self.unwritten.answers.get_key_value(id)).map(answer_row));
        rows.sort_by_key(|row| row.id);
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
        let unwritten = self.unwritten.answers.iter().filter(|(_, answer)| answer.key.is_none());
        for row in unwritten.filter(|(_, answer)| wanted(&answer.packed.path)).map(answer_row) {
            context.entry((row.run, row.path)).or_default().push(row.id);
        }
        Ok(context)
    }

    fn is_kept(&self, id: AnswerId) -> bool {
        !self.unwritten.removed_answers.contains(&id)
    }
}

fn answer_row((&id, answer): (&AnswerId, &StoredAnswer)) -> AnswerRow {
    AnswerRow { id, run: answer.run, path: answer.packed.path.clone() }
}
