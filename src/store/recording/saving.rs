//! Copies a recording, or a stretch of it, to a new file.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::path::Path;

use crate::flink::Endpoint;
use crate::model::{CheckpointKey, TimeRange};
use crate::store::sqlite::database::{AnswerId, Changes, Database, StoredAnswer};
use crate::store::sqlite::journal::write_database;
use crate::store::sqlite::properties::Properties;
use crate::store::{Effort, Error, Overwrite, PackedAnswer, Progress, Recording};

const ANSWERS_PER_BATCH: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Of trigger times. `None` is everything.
    pub range: Option<TimeRange>,
    /// `None` keeps the note that the recording has.
    pub note: Option<String>,
}

impl Selection {
    pub fn includes(&self, key: CheckpointKey) -> bool {
        self.range.as_ref().is_none_or(|range| range.contains(&key.triggered_at))
    }
}

/// `borrow` is called once for each batch, so that recording can go on between them.
pub fn save<R: Deref<Target = Recording>>(
    borrow: impl Fn() -> R,
    path: &Path,
    overwrite: Overwrite,
    selection: &Selection,
    progress: &Progress,
) -> Result<(), Error> {
    if Recording::is_being_recorded(path) {
        return Err(Error::BeingRecorded(path.to_owned()));
    }
    write_database(path, overwrite, |temporary| {
        let (copy, planned) = (Database::create(temporary)?, borrow().selected_answers(selection)?);
        let ids: Vec<AnswerId> = planned.iter().copied().collect();
        for (done, batch) in ids.chunks(ANSWERS_PER_BATCH).enumerate() {
            progress.report((done * ANSWERS_PER_BATCH) as u64, ids.len() as u64)?;
            let changes = borrow().changes_with(batch.iter())?;
            copy.write(&changes)?;
        }

        // Answers that were replaced meanwhile are made up for by those that replaced them.
        let recording = borrow();
        let moment = recording.storage.database.one_moment()?;
        let mut rest = recording.changes_with(recording.selected_answers(selection)?.difference(&planned))?;
        let keys = recording.index.checkpoints().into_iter().map(|checkpoint| checkpoint.key);
        let digest =
            |key: CheckpointKey| (key, recording.index.get(key).map(|(run, checkpoint)| (run, checkpoint.clone())));
        rest.digests = keys.filter(|&key| selection.includes(key)).map(digest).collect();
        rest.properties = Some(recording.properties_of(selection));
        drop(moment);
        drop(recording);
        copy.write(&rest).map(drop)
    })
}

impl Recording {
    pub fn save(&self, path: &Path, overwrite: Overwrite) -> Result<(), Error> {
        save(|| self, path, overwrite, &Selection::default(), &Progress::default())
    }

    fn changes_with<'a>(&self, ids: impl Iterator<Item = &'a AnswerId>) -> Result<Changes, Error> {
        let mut changes = Changes::default();
        for &id in ids {
            let Some(mut answer) = self.storage.stored(id)? else { continue };
            // Most answers are of subtasks, and hold only numbers.
            if answer.is_loosely_redacted
                && !matches!(Endpoint::parse(&answer.packed.path), Some(Endpoint::Subtasks { .. }))
            {
                let packed = PackedAnswer::pack(&self.unpack_redacted(answer.clone())?, Effort::Thorough)?;
                answer = StoredAnswer { packed, ..answer };
            }
            changes.answers.insert(id, answer);
        }
        let runs: BTreeSet<i64> = changes.answers.values().map(|answer| answer.run).collect();
        let job_id = |run: i64| self.runs.get(&run).map(|run| run.details.id.clone()).unwrap_or_default();
        changes.runs = runs.into_iter().map(|run| (run, job_id(run))).collect();
        Ok(changes)
    }

    fn is_cut_short_by(&self, selection: &Selection) -> bool {
        self.index.checkpoints().last().is_some_and(|newest| !selection.includes(newest.key))
    }

    fn properties_of(&self, selection: &Selection) -> Properties {
        let own = &self.properties;
        let range = match (&own.range, &selection.range) {
            (Some(own), Some(new)) => Some(*own.start().max(new.start())..=*own.end().min(new.end())),
            (own, new) => own.clone().or(new.clone()),
        };
        Properties {
            note: selection.note.clone().unwrap_or(own.note.clone()),
            range,
            is_cut_short: own.is_cut_short || self.is_cut_short_by(selection),
            trimmed_until: own.trimmed_until,
            unread: own.unread.clone(),
            automatic: None,
        }
    }

    fn selected_answers(&self, selection: &Selection) -> Result<BTreeSet<AnswerId>, Error> {
        let of_checkpoints = self.storage.checkpoint_answers()?.into_iter().filter(|&(key, _)| selection.includes(key));
        let mut selected: BTreeSet<AnswerId> = of_checkpoints.map(|(_, id)| id).collect();
        let context = self.storage.context(|_| true)?;
        if selection.range.is_none() {
            selected.extend(context.into_values().flatten());
            return Ok(selected);
        }

        let checkpoints = self.index.checkpoints();
        let runs =
            checkpoints.iter().filter(|c| selection.includes(c.key)).filter_map(|c| Some(self.index.get(c.key)?.0));
        let runs: BTreeSet<i64> = runs.collect();
        if runs.is_empty() {
            return Err(Error::EmptyRange);
        }
        let first = selected.first().copied().unwrap_or(0);
        let last = selected.last().copied().filter(|_| self.is_cut_short_by(selection)).unwrap_or(AnswerId::MAX);
        for ((_, path), ids) in context.into_iter().filter(|((run, _), _)| runs.contains(run)) {
            let (start, end) = (ids.partition_point(|&id| id < first), ids.partition_point(|&id| id <= last));
            selected.extend(match Endpoint::parse(&path) {
                // An exception can be listed only in an answer from after it, and what the user attached is never left out.
                None | Some(Endpoint::Exceptions) => &ids[..],
                Some(sample) if sample.is_sampled() => &ids[start.saturating_sub(1)..end.max(1).min(ids.len())],
                Some(_) => &ids[..end.max(1).min(ids.len())],
            });
        }
        Ok(selected)
    }
}
