//! Makes an automatic recording smaller, giving up first what an SRE would miss least.

use std::collections::HashSet;
use std::sync::Arc;

use super::database::AnswerId;
use super::{Error, Recording};
use crate::flink::{Endpoint, Run};
use crate::model::{Checkpoint, CheckpointKey, CheckpointStatus};

/// What the diagnosis judges.
const NEWEST_KEPT: usize = 20;
/// One completed checkpoint in this many counts as among the slowest.
const SLOWEST_ONE_IN: usize = 20;
/// Failures may fill one part in this many. Beyond that the oldest go, or they would leave no room for the present.
const FAILED_ONE_IN: usize = 2;
/// Each round gives up one checkpoint in this many.
const STEP_ONE_IN: usize = 20;

impl Recording {
    /// Does nothing to a file that the user saved or named.
    pub(super) fn trim_to(&mut self, bytes: u64) -> Result<(), Error> {
        while self.properties.automatic.is_some() && self.storage.database.file_bytes()? > bytes {
            let checkpoints = self.ledger.checkpoints();
            let listed: HashSet<CheckpointKey> = self.run().into_iter().flat_map(Run::listed_keys).collect();
            let older = checkpoints[..checkpoints.len().saturating_sub(NEWEST_KEPT)].iter();
            let notable = notable(&checkpoints);
            let (notable, ordinary): (Vec<CheckpointKey>, Vec<CheckpointKey>) =
                older.map(|c| c.key).filter(|key| !listed.contains(key)).partition(|key| notable.contains(key));
            let step = checkpoints.len().div_ceil(STEP_ONE_IN);

            if !ordinary.is_empty() {
                self.remove(&ordinary[..step.min(ordinary.len())])?;
            } else if !self.thin_context(AnswerId::MAX, true)? {
                self.remove(&notable[..step.min(notable.len())])?;
            }
            if self.storage.unwritten.is_empty() {
                break;
            }
            self.storage.flush()?;
            if self.write_problem().is_some() {
                break;
            }
            self.storage.database.shrink()?;
        }
        Ok(())
    }

    fn remove(&mut self, keys: &[CheckpointKey]) -> Result<(), Error> {
        let mut last_id: AnswerId = 0;
        for &key in keys {
            for row in self.storage.checkpoint_rows(key)? {
                self.storage.remove(row.id);
                last_id = last_id.max(row.id);
            }
            self.storage.unwritten.digests.insert(key, None);
        }
        self.ledger.retain(|key| keys.binary_search(key).is_err());
        let until = keys.last().map(|key| key.triggered_at);
        self.change_properties(|properties| properties.trimmed_until = properties.trimmed_until.max(until));

        self.thin_context(last_id, true)?;
        // The settings and the placement stay for as long as any checkpoint that they describe.
        let oldest_kept =
            self.ledger.checkpoints().first().map(|oldest| self.storage.checkpoint_rows(oldest.key)).transpose()?;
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
