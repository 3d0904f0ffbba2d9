//! Reads a recording from its file: the digests and the answers that describe the job, but no subtask rows.

use std::collections::BTreeSet;
use std::path::Path;

use super::checkpoint_index::CheckpointIndex;
use crate::flink::decode::decode;
use crate::flink::{Answer, Endpoint, Redactor};
use crate::model::{CheckpointKey, TimeRange, Timestamp};
use crate::store::error::storage;
use crate::store::file::is_database;
use crate::store::lock::WriteLock;
use crate::store::sqlite::database::{AnswerId, AnswerRow, Database, DigestId, StoredAnswer};
use crate::store::sqlite::own_file::OwnFile;
use crate::store::sqlite::properties::RecordingLabel;
use crate::store::sqlite::storage::{Home, Storage};
use crate::store::{Error, Progress, Recording};

/// How much of a file has been read.
#[derive(Default)]
pub struct Bookmark {
    outside_changes: i64,
    answer: AnswerId,
    digest: DigestId,
}

impl Bookmark {
    fn at_end(database: &Database, digest: DigestId) -> Result<Self, Error> {
        Ok(Self { outside_changes: database.outside_changes()?, answer: database.last_answer_id()?, digest })
    }
}

impl Recording {
    /// Never adds to the file.
    pub(in crate::store) fn open(path: &Path, progress: &Progress) -> Result<Self, Error> {
        Self::read_only(Database::open_to_read(path)?, progress)
    }

    /// From the content of a snapshot that is built into the program.
    pub fn from_bytes(snapshot: &[u8]) -> Result<Self, Error> {
        Self::read_only(Database::from_bytes(snapshot)?, &Progress::default())
    }

    fn read_only(database: Database, progress: &Progress) -> Result<Self, Error> {
        let mut recording = Self::on(Storage::new(database, Home::ReadOnly)?);
        recording.load(progress)?;
        Ok(recording)
    }

    /// Goes on with the file, or begins it. As the user has named it, it is never trimmed.
    pub fn record_to(path: &Path) -> Result<Self, Error> {
        Self::record(path, None)
    }

    pub(in crate::store) fn record(path: &Path, automatic: Option<RecordingLabel>) -> Result<Self, Error> {
        if path.exists() && !is_database(path)? {
            return Err(Error::NotARecording(path.to_owned()));
        }
        let mut file = OwnFile::take(path)?;
        let open = || {
            if !path.exists() {
                return Ok(Self::on(Storage::new(Database::scratch()?, Home::File(file))?));
            }
            let mut recording = Self::on(Storage::new(file.open()?, Home::File(file))?);
            recording.load(&Progress::default())?;
            recording.storage.database = recording.storage.database.impatient()?;
            Ok(recording)
        };
        let mut recording = open().map_err(|error: Error| error.in_file(path))?;
        recording.change_properties(|properties| {
            properties.range = properties.range.take().map(|range| *range.start()..=Timestamp(i64::MAX));
            (properties.automatic, properties.is_cut_short) = (automatic, false);
        });
        Ok(recording)
    }

    fn load(&mut self, progress: &Progress) -> Result<(), Error> {
        let database = &self.storage.database;
        let moment = database.one_moment()?;
        database.check_unless_sealed()?;
        self.properties = database.properties()?;
        let (digests, last_digest) = database.digests(0).unwrap_or_default();
        self.bookmark = Bookmark::at_end(database, last_digest)?;
        let must_rebuild = digests.is_empty();
        let triggers: BTreeSet<Timestamp> = match must_rebuild {
            true => database.checkpoint_answers()?.into_iter().map(|(key, _)| key.triggered_at).collect(),
            false => digests.iter().map(|(_, checkpoint)| checkpoint.key.triggered_at).collect(),
        };
        let mut ids: Vec<AnswerId> = Vec::new();
        for AnswerRow { id, run, path } in database.latest_context()? {
            match Endpoint::parse(&path) {
                None => {}
                // Only the latest sample matters, and the digests hold all that earlier lists of checkpoints said.
                Some(sample) if sample.is_sampled() && !(must_rebuild && sample == Endpoint::Checkpoints) => {
                    ids.push(id)
                }
                Some(_) => ids.extend(database.context_ids(&path, run)?),
            }
        }
        ids.sort_unstable();
        let listed = |id: AnswerId| database.answer(id)?.ok_or_else(|| storage("an answer is missing"));
        let answers = ids.into_iter().map(listed).collect::<Result<Vec<StoredAnswer>, Error>>()?;
        drop(moment);

        // The options first, because any other answer may repeat their secrets.
        for options in answers.iter().filter(|a| a.is_loosely_redacted && Redactor::holds_options(&a.packed.path)) {
            self.unpack_redacted(options.clone())?;
        }
        let is_needed = |span: &TimeRange| triggers.range(span.start()..).next().is_some_and(|at| span.contains(at));
        let mut answers = answers.into_iter().peekable();
        while let Some(answer) = answers.next() {
            self.replay(answer)?;
            // Each restart adds an attempt for every subtask, and the next begins with the job's answer.
            if answers.peek().is_none_or(|next| Endpoint::parse(&next.packed.path) == Some(Endpoint::Job)) {
                self.runs.values_mut().for_each(|run| run.forget_old_attempts(is_needed));
            }
        }
        if self.run().is_none_or(|run| run.details.id.is_empty()) {
            return Err(storage("it holds no job"));
        }
        if must_rebuild {
            return self.rebuild_digests(progress);
        }
        self.index = CheckpointIndex::default();
        self.index.take_digests(digests);
        Ok(())
    }

    fn replay(&mut self, answer: StoredAnswer) -> Result<(), Error> {
        let fetched_at = answer.packed.fetched_at;
        self.absorb(answer.run, decode(&self.unpack_redacted(answer)?)?, fetched_at);
        Ok(())
    }

    /// By today's rules, whichever it was stored under.
    pub(super) fn unpack_redacted(&self, stored: StoredAnswer) -> Result<Answer, Error> {
        let answer = stored.packed.unpack()?;
        Ok(match stored.is_loosely_redacted {
            true => Answer { body: self.redactor.redact(&answer.path, answer.body), ..answer },
            false => answer,
        })
    }

    fn rebuild_digests(&mut self, progress: &Progress) -> Result<(), Error> {
        let mut keys: Vec<CheckpointKey> = self.storage.checkpoint_answers()?.into_iter().map(|(key, _)| key).collect();
        keys.dedup();
        for key in keys {
            let rows = self.storage.checkpoint_rows(key)?;
            for row in rows.iter().filter(|row| matches!(Endpoint::parse(&row.path), Some(Endpoint::Checkpoint(_)))) {
                self.storage.stored(row.id)?.map(|answer| self.replay(answer)).transpose()?;
            }
        }
        if let Some(range) = &self.properties.range {
            self.index.retain(|key| range.contains(&key.triggered_at));
        }
        self.storage.unwritten.replaces_digests = true;
        self.refresh_digests(progress)?;
        self.commit()
    }

    /// Takes in what a recorder has added to the file since it was opened. Says whether there was any.
    pub fn catch_up(&mut self) -> Result<bool, Error> {
        let database = &self.storage.database;
        if database.outside_changes()? == self.bookmark.outside_changes {
            return Ok(false);
        }
        let moment = database.one_moment()?;
        let rows = database.context_after(self.bookmark.answer)?;
        let readable = rows.iter().filter(|row| Endpoint::parse(&row.path).is_some());
        let answers =
            readable.filter_map(|row| database.answer(row.id).transpose()).collect::<Result<Vec<_>, Error>>()?;
        let (digests, last_digest) = database.digests(self.bookmark.digest)?;
        self.properties = database.properties()?;
        self.bookmark = Bookmark::at_end(database, last_digest)?;
        drop(moment);

        // The recorder's digests are the truth about checkpoints, so the lists among the answers get no say.
        let index = std::mem::take(&mut self.index);
        let replayed = answers.into_iter().try_for_each(|answer| self.replay(answer));
        self.index = index;
        self.index.take_digests(digests);
        replayed.map(|()| true)
    }

    /// Whether some Barrierscope is adding to this file now.
    pub fn is_being_recorded(path: &Path) -> bool {
        WriteLock::is_taken(path)
    }
}
