//! Makes an automatic recording smaller, giving up first what an SRE would miss least.

use std::collections::HashSet;
use std::sync::Arc;

use crate::flink::{Endpoint, RunFacts};
use crate::model::{Checkpoint, CheckpointKey, CheckpointStatus};
use crate::store::sqlite::database::AnswerId;
use crate::store::{Error, Recording};

/// What the diagnosis judges.
const NEWEST_KEPT: usize = 20;
/// One completed checkpoint in this many counts as among the slowest.
const SLOWEST_ONE_IN: usize = 20;
/// Failures may fill one part in this many. Beyond that the oldest go, or they would leave no room for the present.
const FAILED_ONE_IN: usize = 2;
/// Each round gives up one checkpoint in this many.
const STEP_ONE_IN: usize = 20;
/// Of the answers that describe restarts, so many of the latest to each path stay in any case.
const RESTARTS_KEPT: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trimmed {
    Fits,
    /// Another step may be needed.
    Somewhat,
    /// It holds only what always stays.
    ToTheBone,
}

impl Recording {
    /// One step, so that its writer is never kept long. Does nothing to a file that the user saved or named.
    pub fn trim_towards(&mut self, bytes: u64) -> Result<Trimmed, Error> {
        // An earlier step may have been cut short, which is no reason to give up more.
        self.write()?;
        if self.properties.automatic.is_none() || self.fits(bytes)? {
            return Ok(Trimmed::Fits);
        }
        let checkpoints = self.index.checkpoints();
        let listed: HashSet<CheckpointKey> = self.run().into_iter().flat_map(RunFacts::listed_keys).collect();
        let older = checkpoints[..checkpoints.len().saturating_sub(NEWEST_KEPT)].iter();
        let notable = notable(&checkpoints);
        let (notable, ordinary): (Vec<CheckpointKey>, Vec<CheckpointKey>) =
            older.map(|c| c.key).filter(|key| !listed.contains(key)).partition(|key| notable.contains(key));
        let step = checkpoints.len().div_ceil(STEP_ONE_IN);

        if !ordinary.is_empty() {
            self.remove(&ordinary[..step.min(ordinary.len())])?;
        } else if !self.thin_context(AnswerId::MAX, true)? && !self.thin_restarts()? {
            self.remove(&notable[..step.min(notable.len())])?;
        }
        if self.storage.unwritten.is_empty() {
            return Ok(Trimmed::ToTheBone);
        }
        self.storage.flush()?;
        Ok(if self.fits(bytes)? { Trimmed::Fits } else { Trimmed::Somewhat })
    }

    fn fits(&self, bytes: u64) -> Result<bool, Error> {
        let database = &self.storage.database;
        if database.file_bytes()? > bytes {
            database.shrink()?;
        }
        Ok(database.file_bytes()? <= bytes)
    }

    /// A restart loop adds answers without any checkpoint. Those next to a checkpoint describe it, and stay.
    fn thin_restarts(&mut self) -> Result<bool, Error> {
        let mut of_checkpoints: Vec<AnswerId> =
            self.storage.checkpoint_answers()?.into_iter().map(|(_, id)| id).collect();
        of_checkpoints.sort_unstable();
        let checkpoints_before = |id: AnswerId| of_checkpoints.partition_point(|&other| other < id);
        self.forget_old_restarts();
        let mut unneeded: Vec<AnswerId> = Vec::new();
        for ((run, path), ids) in self.storage.context(|_| true)? {
            match Endpoint::parse(&path) {
                Some(Endpoint::Job | Endpoint::Operator(_) | Endpoint::Exceptions) => {
                    let older = ids[..ids.len().saturating_sub(RESTARTS_KEPT - 1)].windows(3);
                    unneeded.extend(
                        older.filter(|ids| checkpoints_before(ids[0]) == checkpoints_before(ids[2])).map(|ids| ids[1]),
                    );
                }
                Some(Endpoint::Attempt { operator, subtask, attempt }) => {
                    let mut known =
                        self.runs.get(&run).into_iter().flat_map(|run| run.placement.attempts(&operator, subtask));
                    if !known.any(|known| known.number == attempt) {
                        unneeded.extend(ids);
                    }
                }
                _ => {}
            }
        }
        unneeded.iter().for_each(|&id| self.storage.remove(id));
        Ok(!unneeded.is_empty())
    }

    fn remove(&mut self, keys: &[CheckpointKey]) -> Result<(), Error> {
        let rows = keys.iter().map(|&key| self.storage.checkpoint_rows(key)).collect::<Result<Vec<_>, Error>>()?;
        let last_id = rows.iter().flatten().map(|row| row.id).max().unwrap_or(0);
        rows.iter().flatten().for_each(|row| self.storage.remove(row.id));
        self.storage.unwritten.digests.extend(keys.iter().map(|&key| (key, None)));
        let removed: HashSet<&CheckpointKey> = keys.iter().collect();
        self.index.retain(|key| !removed.contains(key));
        let until = keys.iter().map(|key| key.triggered_at).max();
        self.change_properties(|properties| properties.trimmed_until = properties.trimmed_until.max(until));

        self.thin_context(last_id, true)?;
        // The settings and the placement stay for as long as any checkpoint that they describe.
        let oldest_kept =
            self.index.checkpoints().first().map(|oldest| self.storage.checkpoint_rows(oldest.key)).transpose()?;
        self.thin_context(oldest_kept.and_then(|rows| Some(rows.first()?.id)).unwrap_or(0), false).map(drop)
    }

    /// Of the samples, or else of the other answers, to each path before `id`, keeps only the last. Says whether any went.
    fn thin_context(&mut self, id: AnswerId, of_samples: bool) -> Result<bool, Error> {
        let context =
            self.storage.context(|path| Endpoint::parse(path).is_some_and(|e| e.is_sampled() == of_samples))?;
        let superseded =
            context.values().flat_map(|ids| &ids[..ids.partition_point(|&other| other < id).saturating_sub(1)]);
        Ok(superseded.map(|&id| self.storage.remove(id)).count() > 0)
    }
}

fn notable(checkpoints: &[Arc<Checkpoint>]) -> HashSet<CheckpointKey> {
    let with = |status: CheckpointStatus| checkpoints.iter().filter(move |checkpoint| checkpoint.status == status);
    let mut completed: Vec<&Arc<Checkpoint>> = with(CheckpointStatus::Completed).collect();
    completed.sort_by_key(|checkpoint| std::cmp::Reverse(checkpoint.duration));
    let slowest = completed.into_iter().take(checkpoints.len().div_ceil(SLOWEST_ONE_IN));
    let failed = with(CheckpointStatus::Failed).rev().take(checkpoints.len() / FAILED_ONE_IN);
    slowest.chain(failed).map(|checkpoint| checkpoint.key).collect()
}
