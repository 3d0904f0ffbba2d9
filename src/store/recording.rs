//! One job's answers, and the model that they add up to.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::database::{AnswerId, AnswerRow, Database, PackedAnswer, RunId};
use super::ledger::Ledger;
use super::{Error, Overwrite, write_whole};
use crate::analysis::digest::digest;
use crate::flink::decode::{Fact, OperatorReport, decode};
use crate::flink::{Answer, Endpoint, Run};
use crate::model::{CheckpointDetail, CheckpointKey, Job};

/// An answer, decoded and compressed. That is the costly part of adding it, and needs no lock.
pub struct Entry {
    packed: PackedAnswer,
    fact: Fact,
}

impl Entry {
    pub fn new(answer: &Answer) -> Result<Self, Error> {
        Ok(Self { fact: decode(answer)?, packed: PackedAnswer::pack(answer)? })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Added {
    Changed,
    /// It says nothing that the previous answer did not.
    Unchanged,
    /// It is about another checkpoint with the same id: Flink's cache of details is shared by all jobs.
    Foreign,
}

/// A live job, a snapshot and an imported archive are all recordings.
pub struct Recording {
    database: Database,
    runs: BTreeMap<RunId, Run>,
    ledger: Ledger,
    /// Subtask answers added since the last commit, so that it need not decode them again.
    fresh_reports: HashMap<AnswerId, OperatorReport>,
    /// By path, the latest answer of a kind that has counters. The next replaces it if nothing else has changed.
    replaceable: HashMap<String, AnswerId>,
}

impl Recording {
    /// The first answer added must be the job's details.
    pub fn new() -> Result<Self, Error> {
        Ok(Self::on(Database::scratch()?))
    }

    fn on(database: Database) -> Self {
        Self {
            database,
            runs: BTreeMap::new(),
            ledger: Ledger::default(),
            fresh_reports: HashMap::new(),
            replaceable: HashMap::new(),
        }
    }

    /// Reads the digests and the answers that describe the job, but no subtask rows. Never writes to the file.
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let mut recording = Self::on(Database::open_read_only(path)?);
        let digests = recording.database.digests().unwrap_or_default();
        let must_rebuild = digests.is_empty();
        let mut rows = recording.database.answer_rows(None)?;
        if !must_rebuild {
            drop_earlier_samples(&mut rows);
        }
        for row in rows {
            recording.replay(&row)?;
        }
        if recording.run().is_none_or(|run| run.details.id.is_empty()) {
            return Err(Error::Storage("it holds no job".to_owned()));
        }
        if must_rebuild {
            recording.rebuild_digests()?;
        } else {
            recording.ledger = Ledger::from_digests(digests);
        }
        Ok(recording)
    }

    fn replay(&mut self, row: &AnswerRow) -> Result<(), Error> {
        if Endpoint::parse(&row.path).is_some() {
            let fact = decode(&self.database.answer(row.id)?)?;
            self.absorb(row.run, fact);
        }
        Ok(())
    }

    fn rebuild_digests(&mut self) -> Result<(), Error> {
        for key in self.database.checkpoint_keys()? {
            for row in self.database.answer_rows(Some(key))? {
                if matches!(Endpoint::parse(&row.path), Some(Endpoint::Checkpoint(_))) {
                    self.replay(&row)?;
                }
            }
        }
        self.refresh_digests().map(drop)
    }

    /// What is added shows in [`Self::job`] after the next [`Self::commit`].
    pub fn add(&mut self, Entry { packed, fact }: Entry) -> Result<Added, Error> {
        let run_id = match (&fact, self.runs.last_key_value()) {
            (Fact::Job(details), Some((&id, run))) if run.details.is_same_run(details) => id,
            (Fact::Job(details), _) => self.database.insert_run(&details.id)?,
            (_, Some((&id, _))) => id,
            (_, None) => return Err(Error::Storage("the job's details are missing".to_owned())),
        };
        let endpoint = Endpoint::parse(&packed.path);
        let known_key = endpoint.as_ref().and_then(|endpoint| self.ledger.key_of(run_id, endpoint.checkpoint_id()?));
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
        let is_unchanged = self.runs.get(&run_id).is_some_and(|run| match &fact {
            Fact::Job(details) => run.details.is_same_deployment(details),
            Fact::Checkpoints(list) => run.list.as_ref() == Some(&**list),
            Fact::Checkpointing(checkpointing) => run.checkpointing == *checkpointing,
            Fact::Deployed(operator, attempts, _) => run.placement.knows(operator, attempts),
            _ => false,
        });
        let has_counters = matches!(fact, Fact::Job(_) | Fact::Deployed(..));
        if is_unchanged && !has_counters {
            return Ok(Added::Unchanged);
        }

        let answer_id = self.database.insert_answer(run_id, key, &packed)?;
        if let Some(key) = key {
            // A later answer about a checkpoint holds all that an earlier one did.
            for earlier in self.database.answer_rows(Some(key))? {
                if earlier.path == packed.path && earlier.id != answer_id {
                    self.database.delete_answer(earlier.id)?;
                }
            }
            self.ledger.mark_stale(key);
        } else if has_counters
            && let Some(earlier) = self.replaceable.insert(packed.path, answer_id).filter(|_| is_unchanged)
        {
            self.database.delete_answer(earlier)?;
        }
        match fact {
            Fact::Subtasks(report) => drop(self.fresh_reports.insert(answer_id, report)),
            fact => self.absorb(run_id, fact),
        }
        Ok(if is_unchanged { Added::Unchanged } else { Added::Changed })
    }

    fn absorb(&mut self, run_id: RunId, fact: Fact) {
        let run = self.runs.entry(run_id).or_default();
        let changes_rows = match &fact {
            Fact::Deployed(operator, attempts, _) => !run.placement.knows(operator, attempts),
            other => matches!(other, Fact::Checkpointing(_) | Fact::EarlierAttempt(..)),
        };
        match fact {
            // A HistoryServer's version is not that of the jobs that it serves.
            Fact::Server(server) => run.flink_version = (!server.is_history_server).then_some(server.flink_version),
            Fact::ClusterOptions(options) => run.cluster_options = Some(Arc::new(options)),
            Fact::JobOptions(options) => run.job_options = Some(Arc::new(options)),
            Fact::Job(mut details) => {
                // A job that waits for resources lists no operators, but its checkpoints still have them.
                if details.operators.is_empty() {
                    details.operators = std::mem::take(&mut run.details.operators);
                }
                run.details = details;
            }
            Fact::Checkpointing(checkpointing) => run.checkpointing = checkpointing,
            Fact::Checkpoints(list) => {
                for checkpoint in &list.checkpoints {
                    self.ledger.update(run_id, checkpoint.clone());
                }
                run.list = Some(*list);
            }
            Fact::Deployed(operator, attempts, totals) => {
                run.placement.insert(operator.clone(), attempts);
                run.load.set_totals(operator, totals);
            }
            Fact::EarlierAttempt(operator, attempt) => run.placement.insert(operator, vec![attempt]),
            Fact::Backpressure(operator, recent) => run.load.set_recent(operator, recent),
            Fact::InputRates(operator, rates) => run.load.set_rates(operator, rates),
            Fact::Exceptions(exceptions) => run.exceptions = exceptions.into(),
            Fact::Checkpoint(checkpoint) => self.ledger.update(run_id, checkpoint),
            Fact::Subtasks(_) | Fact::Unread => {}
        }
        if changes_rows {
            run.listed_keys().for_each(|key| self.ledger.mark_stale(key));
        }
    }

    /// Brings the digests up to date with what was added.
    pub fn commit(&mut self) -> Result<(), Error> {
        for key in self.refresh_digests()? {
            if let Some((run_id, checkpoint)) = self.ledger.get(key) {
                self.database.put_digest(run_id, checkpoint)?;
            }
        }
        self.fresh_reports.clear();
        Ok(())
    }

    fn refresh_digests(&mut self) -> Result<Vec<CheckpointKey>, Error> {
        let listed: Vec<CheckpointKey> = self.run().into_iter().flat_map(Run::listed_keys).collect();
        self.ledger.give_up_on_unlisted(&listed);
        let stale = self.ledger.stale_keys();
        for &key in &stale {
            let digest = digest(&self.detail(key)?);
            self.ledger.set_digest(key, digest);
        }
        Ok(stale)
    }

    /// The latest run.
    pub fn run(&self) -> Option<&Run> {
        self.runs.values().next_back()
    }

    pub fn job(&self) -> Job {
        let mut runs = self.runs.values();
        let latest = runs.next_back().map(|run| run.job(self.ledger.checkpoints())).unwrap_or_default();
        Job { earlier_runs: runs.map(|run| run.job(Vec::new())).collect(), ..latest }
    }

    /// Reads and decodes one checkpoint's subtask rows.
    pub fn detail(&self, key: CheckpointKey) -> Result<CheckpointDetail, Error> {
        let missing = || Error::Storage(format!("checkpoint {} is not among them", key.id));
        let (run_id, checkpoint) = self.ledger.get(key).ok_or_else(missing)?;
        let mut fresh: Vec<&OperatorReport> = Vec::new();
        let mut stored: Vec<OperatorReport> = Vec::new();
        for row in self.database.answer_rows(Some(key))? {
            if let Some(report) = self.fresh_reports.get(&row.id) {
                fresh.push(report);
            } else if let Fact::Subtasks(report) = decode(&self.database.answer(row.id)?)? {
                stored.push(report);
            }
        }
        let run = self.runs.get(&run_id).ok_or_else(missing)?;
        Ok(run.detail(checkpoint.clone(), fresh.into_iter().chain(&stored)))
    }

    pub fn save(&self, path: &Path, overwrite: Overwrite) -> Result<(), Error> {
        write_whole(path, overwrite, |temporary| {
            self.database.copy_to(temporary).map_err(|error| match error {
                Error::Storage(cause) => cause,
                other => other.to_string(),
            })
        })
    }
}

/// Only the latest of each matters, because the digests hold all that earlier checkpoint lists said.
fn drop_earlier_samples(rows: &mut Vec<AnswerRow>) {
    let mut seen: HashSet<(RunId, Endpoint)> = HashSet::new();
    rows.reverse();
    rows.retain(|row| {
        Endpoint::parse(&row.path).filter(Endpoint::is_sampled).is_none_or(|sample| seen.insert((row.run, sample)))
    });
    rows.reverse();
}
