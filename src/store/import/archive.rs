//! Flink's job archives, as recordings.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use super::archive_reader::read_entries;
use crate::flink::decode::{Fact, decode};
use crate::flink::{Answer, Endpoint, Redactor};
use crate::model::JobListing;
use crate::store::{Entry, Error, PackedAnswer, Progress, Recording};

/// An archive's answers, in the order in which a recording needs them. They are not redacted yet, and stay in memory.
pub struct Archive {
    path: PathBuf,
    answers: Vec<PackedAnswer>,
}

impl Archive {
    /// `path` only names the archive in errors, and `bytes` is its size.
    pub(super) fn read(path: &Path, reader: impl BufRead, bytes: u64, progress: &Progress) -> Result<Self, Error> {
        // Reading is the first half of the work.
        let mut answers = read_entries(path, reader, |read| progress.report(read, 2 * bytes))?;
        answers.sort_by_cached_key(|answer| import_order(&answer.path));
        Ok(Self { path: path.to_owned(), answers })
    }

    /// Never empty.
    pub fn jobs(&self) -> Result<Vec<JobListing>, Error> {
        let mut jobs: Vec<JobListing> = Vec::new();
        for packed in self.answers.iter().filter(|answer| Endpoint::parse(&answer.path) == Some(Endpoint::Job)) {
            let fact = redacted(packed.clone(), &Redactor::default()).and_then(|answer| Ok(decode(&answer)?));
            if let Fact::Job(details) = fact.map_err(|error| error.in_file(&self.path))? {
                jobs.push(details.listing());
            }
        }
        if jobs.is_empty() {
            return Err(Error::Foreign { path: self.path.clone(), found: "it is an archive with no job in it" });
        }
        Ok(jobs)
    }

    pub fn import(self, job_id: &str, progress: &Progress) -> Result<Recording, Error> {
        let (mut recording, redactor, total) = (Recording::new()?, Redactor::default(), self.answers.len() as u64);
        let mut checkpoint_id: Option<i64> = None;
        let answers = self.answers.into_iter().filter(|a| Endpoint::job_of(&a.path).is_none_or(|id| id == job_id));
        for (done, packed) in (0..).zip(answers) {
            progress.report(total + done, 2 * total)?;
            // Committing after each checkpoint keeps only one checkpoint's rows in memory.
            let belongs_to = Endpoint::parse(&packed.path).and_then(|endpoint| endpoint.checkpoint_id());
            if std::mem::replace(&mut checkpoint_id, belongs_to) != belongs_to {
                recording.commit()?;
            }
            let entry = redacted(packed, &redactor).and_then(|answer| Entry::new(&answer));
            recording.add(entry.map_err(|error| error.in_file(&self.path))?)?;
        }
        recording.commit()?;
        Ok(recording)
    }
}

fn redacted(packed: PackedAnswer, redactor: &Redactor) -> Result<Answer, Error> {
    let answer = packed.unpack()?;
    Ok(Answer { body: redactor.redact(&answer.path, answer.body), ..answer })
}

/// The job first; settings before the exceptions that may repeat their secrets; then checkpoint by checkpoint.
fn import_order(path: &str) -> (u8, i64, bool) {
    match Endpoint::parse(path) {
        Some(Endpoint::Job) => (0, 0, false),
        Some(Endpoint::Exceptions | Endpoint::Checkpoints) => (2, 0, false),
        Some(Endpoint::Checkpoint(id)) => (3, id, false),
        Some(Endpoint::Subtasks { checkpoint, .. }) => (3, checkpoint, true),
        _ => (1, 0, false),
    }
}
