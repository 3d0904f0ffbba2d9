//! What the tasks that ask Flink hand to the one that writes.

use super::Error;
use crate::model::Unread;
use crate::store::{Added, Entry, Recording};

/// Answers that belong together, so that no reader sees a checkpoint without its subtasks.
#[derive(Default)]
pub struct Delivery {
    pub entries: Vec<Entry>,
    /// All that its sender lacks now.
    pub unread: Vec<Unread>,
    /// It is not just a part of the first reading, to be shown early.
    pub is_whole: bool,
}

impl Delivery {
    pub fn subtask_rows(&self) -> usize {
        self.entries.iter().map(Entry::subtask_rows).sum()
    }
}

/// Adds deliveries to a recording, and keeps what each sender lacks apart.
#[derive(Default)]
pub struct Intake {
    unread_by_poller: Vec<Unread>,
    unread_by_sampler: Vec<Unread>,
    /// The job's id has been taken by another program, whose answers are left out.
    is_foreign: bool,
}

impl Intake {
    /// `make_way` may put another recording in this one's place when another program has taken the job's id.
    pub fn add_polled(
        &mut self,
        recording: &mut Recording,
        delivery: Delivery,
        mut make_way: impl FnMut(&mut Recording) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for entry in delivery.entries {
            if let Some(details) = entry.job_details() {
                if !recording.could_go_on_as(details) {
                    make_way(recording)?;
                }
                self.is_foreign = !recording.could_go_on_as(details);
            }
            if !self.is_foreign && recording.add(entry)? == Added::Foreign {
                tracing::debug!("left out an answer about another job");
            }
        }
        if recording.run().is_none() {
            return Ok(());
        } else if self.is_foreign {
            return Err(Error::ReusedId(recording.run().map(|run| run.details.id.clone()).unwrap_or_default()));
        }
        self.unread_by_poller = delivery.unread;
        self.note_unread(recording);
        Ok(())
    }

    pub fn add_sampled(&mut self, recording: &mut Recording, delivery: Delivery) -> Result<(), Error> {
        for entry in delivery.entries {
            recording.add(entry)?;
        }
        self.unread_by_sampler = delivery.unread;
        self.note_unread(recording);
        Ok(())
    }

    fn note_unread(&self, recording: &mut Recording) {
        recording.note_unread([&self.unread_by_poller[..], &self.unread_by_sampler].concat());
    }
}
