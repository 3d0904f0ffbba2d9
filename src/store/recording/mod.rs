//! One job's answers, and the model that they add up to.

mod checkpoint_index;
mod opening;
mod redundancy;
pub mod saving;
mod stretch;
pub mod trimming;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use self::checkpoint_index::CheckpointIndex;
use self::opening::Bookmark;
use self::redundancy::Redundancy;
use crate::analysis::digest::digest;
use crate::analysis::lineage::is_same_program;
use crate::flink::decode::{Fact, JobDetails, OperatorReport, decode};
use crate::flink::{Answer, Endpoint, Redactor, RunFacts};
use crate::model::{Checkpoint, CheckpointDetail, CheckpointKey, Job, Timestamp, Unread};
use crate::store::error::storage;
use crate::store::sqlite::database::{AnswerId, Database, RunId, StoredAnswer};
use crate::store::sqlite::properties::Properties;
use crate::store::sqlite::storage::{Home, Storage};
use crate::store::{Effort, Error, PackedAnswer, Progress};

/// An answer, decoded and compressed. That is the costly part of adding it, and needs no lock.
pub struct Entry {
    packed: PackedAnswer,
    fact: Fact,
}

impl Entry {
    pub fn new(answer: &Answer) -> Result<Self, Error> {
        Self::with_effort(answer, Effort::Quick)
    }

    pub fn with_effort(answer: &Answer, effort: Effort) -> Result<Self, Error> {
        Ok(Self { fact: decode(answer)?, packed: PackedAnswer::pack(answer, effort)? })
    }

    pub fn fact(&self) -> &Fact {
        &self.fact
    }

    /// They are most of its memory.
    pub fn subtask_rows(&self) -> usize {
        if let Fact::Subtasks(report) = &self.fact { report.subtasks.len() } else { 0 }
    }

    pub fn job_details(&self) -> Option<&JobDetails> {
        if let Fact::Job(details) = &self.fact { Some(details) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Added {
    Changed,
    /// It says nothing that the previous answer did not.
    Unchanged,
    /// It is about another job: Flink's cache of checkpoint details is shared by all, and a job id can be reused.
    Foreign,
}

/// A live job, a snapshot and an imported archive are all recordings.
pub struct Recording {
    storage: Storage,
    runs: BTreeMap<RunId, RunFacts>,
    index: CheckpointIndex,
    properties: Properties,
    bookmark: Bookmark,
    /// For the answers of an older file.
    redactor: Redactor,
    /// Subtask answers added since the last commit, so that it need not decode them again.
    fresh_reports: HashMap<AnswerId, OperatorReport>,
    redundancy: Redundancy,
}

impl Recording {
    /// A temporary one. The first answer added must be the job's details.
    pub fn new() -> Result<Self, Error> {
        Ok(Self::on(Storage::new(Database::scratch()?, Home::Temporary)?))
    }

    fn on(storage: Storage) -> Self {
        Self {
            storage,
            runs: BTreeMap::new(),
            index: CheckpointIndex::default(),
            properties: Properties::default(),
            bookmark: Bookmark::default(),
            redactor: Redactor::default(),
            fresh_reports: HashMap::new(),
            redundancy: Redundancy::default(),
        }
    }

    /// What is added shows in [`Self::job`] after the next [`Self::commit`]. This never touches the disk.
    pub fn add(&mut self, Entry { packed, fact }: Entry) -> Result<Added, Error> {
        let run_id = match (&fact, self.runs.last_key_value()) {
            (Fact::Job(details), Some((&id, run))) if run.details.is_same_run(details) => id,
            (Fact::Job(details), _) if !self.could_go_on_as(details) => return Ok(Added::Foreign),
            (Fact::Job(details), _) => self.begin_run(details),
            (_, Some((&id, _))) => id,
            (_, None) => return Err(storage("the job's details are missing")),
        };
        let endpoint = Endpoint::parse(&packed.path);
        let known_key = endpoint.as_ref().and_then(|endpoint| self.index.key_of(run_id, endpoint.checkpoint_id()?));
        let key = match (&fact, known_key) {
            (Fact::Checkpoint(checkpoint), known) if known.is_none_or(|key| key == checkpoint.key) => {
                Some(checkpoint.key)
            }
            (Fact::Subtasks(report), Some(key)) if report.triggered_at.is_none_or(|at| at == key.triggered_at) => {
                Some(key)
            }
            (Fact::Checkpoint(_) | Fact::Subtasks(_), _) => return Ok(Added::Foreign),
            _ => None,
        };
        let is_unchanged = self.runs.get(&run_id).is_some_and(|run| run.knows(&fact));
        if is_unchanged && !matches!(fact, Fact::Job(_) | Fact::Deployed(..)) {
            return Ok(Added::Unchanged);
        }

        let (path, fetched_at) = (packed.path.clone(), packed.fetched_at);
        let id = self.storage.insert(StoredAnswer { run: run_id, key, packed, is_loosely_redacted: false })?;
        if let Some(key) = key {
            self.index.mark_stale(key);
        } else if let Some(earlier) = self.redundancy.displaced_by(id, &path, &fact, is_unchanged) {
            self.storage.remove(earlier);
        }
        match fact {
            Fact::Subtasks(report) => drop(self.fresh_reports.insert(id, report)),
            fact => self.absorb(run_id, fact, fetched_at),
        }
        Ok(if is_unchanged { Added::Unchanged } else { Added::Changed })
    }

    /// Whether these are of the job that is recorded here, perhaps renamed, changed or under a new id.
    pub fn could_go_on_as(&self, details: &JobDetails) -> bool {
        let known = self.runs.values().rev().map(|run| &run.details).find(|known| !known.operators.is_empty());
        self.run().is_some_and(|run| run.details.is_same_run(details))
            || known.is_none_or(|known| {
                is_same_program(&known.operators, &details.operators).unwrap_or(known.name == details.name)
            })
    }

    fn begin_run(&mut self, details: &JobDetails) -> RunId {
        let id = self.runs.last_key_value().map_or(1, |(last, _)| last.saturating_add(1));
        self.storage.unwritten.runs.push((id, details.id.clone()));
        self.redundancy = Redundancy::default();
        self.change_properties(|properties| {
            if let Some(automatic) = &mut properties.automatic {
                (automatic.job_id, automatic.job_name) = (details.id.clone(), details.name.clone());
            }
        });
        id
    }

    /// What Flink was asked for and has not given. It replaces what was noted before.
    pub fn note_unread(&mut self, mut unread: Vec<Unread>) {
        let now = self.run().and_then(|run| run.details.now).unwrap_or_default();
        for new in &mut unread {
            let before = self.properties.unread.iter().find(|before| before.subject() == new.subject());
            new.since = before.map_or(now, |before| before.since);
        }
        self.change_properties(|properties| properties.unread = unread);
    }

    pub fn has_unread(&self) -> bool {
        !self.properties.unread.is_empty()
    }

    fn change_properties(&mut self, change: impl FnOnce(&mut Properties)) {
        let before = self.properties.clone();
        change(&mut self.properties);
        if self.properties != before {
            self.storage.unwritten.properties = Some(self.properties.clone());
        }
    }

    fn absorb(&mut self, run_id: RunId, fact: Fact, fetched_at: Timestamp) {
        let run = self.runs.entry(run_id).or_default();
        let changes_rows =
            matches!(fact, Fact::Deployed(..) | Fact::Checkpointing(_) | Fact::EarlierAttempt(..)) && !run.knows(&fact);
        let checkpoints = match &fact {
            Fact::Checkpoints(list) => &list.checkpoints[..],
            Fact::Checkpoint(checkpoint) => std::slice::from_ref(&**checkpoint),
            _ => &[],
        };
        self.index.update(run_id, run.details.started_at, checkpoints);
        run.absorb(fact, fetched_at);
        if changes_rows {
            run.listed_keys().for_each(|key| self.index.mark_stale(key));
        }
    }

    /// Brings the digests up to date with what was added, and writes it all.
    ///
    /// A file that cannot be written just now is no error: see [`Self::write_problem`]. The next call tries again.
    pub fn commit(&mut self) -> Result<(), Error> {
        let written = self.write();
        let Some(path) = self.path() else { return written };
        self.storage.write_problem = match written {
            Ok(()) => None,
            Err(error) if error.is_damage() => {
                return Err(Error::Overwritten { path: path.to_owned(), cause: error.cause() });
            }
            Err(error) => Some(format!("Cannot write {}: {}", path.display(), error.cause())),
        };
        Ok(())
    }

    fn write(&mut self) -> Result<(), Error> {
        if self.runs.is_empty() {
            return Ok(());
        }
        let verified = self.storage.verify_file();
        // What is shown stays current even while nothing can be written.
        let refreshed = self.refresh_digests(&Progress::default());
        self.fresh_reports.clear();
        verified.and(refreshed)?;
        let file_name = self.path().and_then(|path| Some(path.file_name()?.to_str()?.to_owned()));
        self.change_properties(|properties| {
            properties.automatic.iter_mut().zip(file_name).for_each(|(label, name)| label.file_name = name);
        });
        self.storage.flush()
    }

    /// The last commit, which lets go of the file. What another program's lock keeps out of it goes into a copy.
    pub fn close(&mut self) -> Result<(), Error> {
        if let (Err(Error::Busy), Home::File(file)) = (self.write(), &mut self.storage.home) {
            // If this fails too, the commit says why.
            let _ = file.step_aside(&mut self.storage.database, "is locked by another program");
        }
        self.commit()
    }

    /// After this it can still be read, and another recorder can have the file.
    pub fn release_file(&mut self) {
        if self.path().is_some() {
            self.storage.home = Home::ReadOnly;
        }
    }

    /// Once, when it has had to go on in another file.
    pub fn take_file_news(&mut self) -> Option<String> {
        if let Home::File(file) = &mut self.storage.home { file.news.take() } else { None }
    }

    fn refresh_digests(&mut self, progress: &Progress) -> Result<(), Error> {
        let listed: Vec<CheckpointKey> = self.run().into_iter().flat_map(RunFacts::listed_keys).collect();
        self.index.give_up_on_unlisted(&listed);
        let stale = self.index.stale_keys();
        for (done, &key) in stale.iter().enumerate() {
            progress.report(done as u64, stale.len() as u64)?;
            let digest = digest(&self.detail(key)?);
            self.storage.unwritten.digests.insert(key, self.index.set_digest(key, digest));
        }
        Ok(())
    }

    /// Frees the memory of all but the newest checkpoints. The file keeps them all.
    pub fn forget_all_but(&mut self, newest: usize) {
        let checkpoints = self.index.checkpoints();
        if checkpoints.len() > newest && self.storage.unwritten.is_empty() {
            let listed = self.run().into_iter().flat_map(RunFacts::listed_keys);
            let kept: HashSet<CheckpointKey> =
                checkpoints.iter().rev().take(newest).map(|c| c.key).chain(listed).collect();
            self.index.retain(|key| kept.contains(key));
        }
    }

    /// Frees what a restart loop piles up: old exceptions, and attempts during which no checkpoint was triggered.
    pub fn forget_old_restarts(&mut self) {
        for run in self.runs.values_mut() {
            run.forget_old_exceptions();
            run.forget_old_attempts(|span| self.index.has_trigger_in(span));
        }
    }

    /// Why what was committed is only in memory.
    pub fn write_problem(&self) -> Option<&str> {
        self.storage.write_problem.as_deref()
    }

    /// Where it is being written.
    pub fn path(&self) -> Option<&Path> {
        self.storage.path()
    }

    /// The latest run.
    pub fn run(&self) -> Option<&RunFacts> {
        self.runs.values().next_back()
    }

    pub fn job(&self) -> Job {
        let mut runs = self.runs.values();
        let Some(latest) = runs.next_back() else { return Job::default() };
        let checkpoints = self.index.checkpoints();
        let last_trigger = checkpoints.last().map(|checkpoint| checkpoint.key.triggered_at);
        let mut job = Job {
            runs: runs.flat_map(|earlier| earlier.runs(None)).chain(latest.runs(last_trigger)).collect(),
            note: self.properties.note.clone(),
            trimmed_until: self.properties.trimmed_until,
            checkpoints,
            ..Job::default()
        };
        if self.properties.is_cut_short {
            job.end_at_last_checkpoint();
            // Flink's counters were read a little later, and may include checkpoints that were cut off.
            job.counts = None;
        }
        job.allow_for_clock_steps();
        let clock = (!self.properties.is_cut_short).then(|| latest.details.now.unwrap_or(job.as_of));
        job.unread = Unread::of(&job, &self.properties.unread, clock);
        job
    }

    /// Reads and decodes one checkpoint's subtask rows.
    pub fn detail(&self, key: CheckpointKey) -> Result<CheckpointDetail, Error> {
        let missing = || storage(format!("checkpoint {} is not among them", key.id));
        let (run_id, checkpoint) = self.index.get(key).ok_or_else(missing)?;
        let _moment = self.storage.database.one_moment()?;
        let mut fresh: Vec<&OperatorReport> = Vec::new();
        let mut packed: Vec<PackedAnswer> = Vec::new();
        for row in self.storage.checkpoint_rows(key)? {
            if let Some(report) = self.fresh_reports.get(&row.id) {
                fresh.push(report);
            } else if matches!(Endpoint::parse(&row.path), Some(Endpoint::Subtasks { .. })) {
                packed.push(self.storage.stored(row.id)?.ok_or_else(|| storage("an answer is missing"))?.packed);
            }
        }
        let facts = packed
            .into_par_iter()
            .map(|packed| Ok(decode(&packed.unpack()?)?))
            .collect::<Result<Vec<Fact>, Error>>()?;
        let stored =
            facts.iter().filter_map(|fact| if let Fact::Subtasks(report) = fact { Some(report) } else { None });
        let run = self.runs.get(&run_id).ok_or_else(missing)?;
        let detail = run.detail(checkpoint.clone(), stored.chain(fresh));
        if detail.unrecorded_subtasks() > 0 && self.must_have_every_row(checkpoint) {
            return Err(storage(format!("some answers about checkpoint {} are missing", key.id)));
        }
        Ok(detail)
    }

    /// Another Barrierscope may trim a file while we read it.
    fn must_have_every_row(&self, checkpoint: &Checkpoint) -> bool {
        self.properties.automatic.is_none()
            && !self.index.is_stale(checkpoint.key)
            && checkpoint.status.is_finished()
            && checkpoint.digest.as_ref().is_some_and(|digest| digest.has_every_subtask)
    }

    /// Those that `wanted` accepts, of the answers that are not about one checkpoint.
    pub fn paths(&self, wanted: impl Fn(&str) -> bool) -> Result<BTreeSet<String>, Error> {
        Ok(self.storage.context(wanted)?.into_keys().map(|(_, path)| path).collect())
    }

    /// The latest `most` answers to the paths that `wanted` accepts, as they were stored: oldest first, and dated on the JobManager's clock.
    pub fn answers(&self, wanted: impl Fn(&str) -> bool, most: usize) -> Result<Vec<PackedAnswer>, Error> {
        let _moment = self.storage.database.one_moment()?;
        let mut ids: Vec<AnswerId> = self.storage.context(wanted)?.into_values().flatten().collect();
        ids.sort_unstable();
        ids[ids.len().saturating_sub(most)..].iter().filter_map(|&id| self.dated(id).transpose()).collect()
    }

    /// With its time on the JobManager's clock.
    fn dated(&self, id: AnswerId) -> Result<Option<PackedAnswer>, Error> {
        let Some(StoredAnswer { run, mut packed, .. }) = self.storage.stored(id)? else { return Ok(None) };
        let offset_ms = self.runs.get(&run).map_or(0, |run| run.clock_offset_ms);
        packed.fetched_at = Timestamp(packed.fetched_at.0.saturating_add(offset_ms));
        Ok(Some(packed))
    }
}
