//! Flink's job archives: `{"archive": [{"path": …, "json": …}]}`, plain or gzipped.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use serde::Deserialize;
use serde_json::error::Category;

use super::{Entry, Error, Recording};
use crate::flink::decode::{Fact, decode};
use crate::flink::{Answer, Endpoint, Redactor};
use crate::model::{JobListing, Timestamp};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const MAX_ARCHIVE_MIB: u64 = 2_048;

#[derive(Deserialize)]
struct Wire {
    archive: Vec<WireEntry>,
}

#[derive(Deserialize)]
struct WireEntry {
    path: String,
    json: String,
}

/// An archive's answers, redacted, in the order in which a recording needs them.
pub struct Archive {
    path: PathBuf,
    answers: Vec<Answer>,
}

impl Archive {
    /// `path` only names the archive in errors.
    pub fn read(path: &Path, reader: impl BufRead) -> Result<Self, Error> {
        let mut entries = parse(path, &unzip(path, reader)?)?;
        entries.sort_by_cached_key(|entry| import_order(&entry.path));
        let (redactor, fetched_at) = (Redactor::default(), Timestamp::now());
        let answer = |entry: WireEntry| Answer {
            path: entry.path,
            fetched_at,
            http_status: 200,
            body: redactor.redact(entry.json),
        };
        Ok(Self { path: path.to_owned(), answers: entries.into_iter().map(answer).collect() })
    }

    /// Never empty.
    pub fn jobs(&self) -> Result<Vec<JobListing>, Error> {
        let mut jobs: Vec<JobListing> = Vec::new();
        for answer in self.answers.iter().filter(|answer| Endpoint::parse(&answer.path) == Some(Endpoint::Job)) {
            if let Fact::Job(details) = decode(answer).map_err(|error| Error::from(error).in_file(&self.path))? {
                jobs.push(details.listing());
            }
        }
        if jobs.is_empty() {
            return Err(Error::Foreign { path: self.path.clone(), found: "it is an archive with no job in it" });
        }
        Ok(jobs)
    }

    pub fn import(self, job_id: &str) -> Result<Recording, Error> {
        let mut recording = Recording::new()?;
        let mut checkpoint_id: Option<i64> = None;
        for answer in self.answers.into_iter().filter(|a| Endpoint::job_of(&a.path).is_none_or(|id| id == job_id)) {
            // Committing after each checkpoint keeps only one checkpoint's rows in memory.
            let belongs_to = Endpoint::parse(&answer.path).and_then(|endpoint| endpoint.checkpoint_id());
            if std::mem::replace(&mut checkpoint_id, belongs_to) != belongs_to {
                recording.commit()?;
            }
            recording.add(Entry::new(&answer).map_err(|error| error.in_file(&self.path))?)?;
        }
        recording.commit()?;
        Ok(recording)
    }
}

fn unzip(path: &Path, mut reader: impl BufRead) -> Result<Vec<u8>, Error> {
    let damaged = |cause: std::io::Error| Error::Damaged { path: path.to_owned(), cause: cause.to_string() };
    let is_gzip = reader.fill_buf().map_err(damaged)?.starts_with(&GZIP_MAGIC);
    let plain: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(reader)) } else { Box::new(reader) };
    let mut plain = plain.take((MAX_ARCHIVE_MIB << 20) + 1);

    // A large file of another kind is refused by its start.
    let mut bytes: Vec<u8> = Vec::new();
    plain.by_ref().take(4_096).read_to_end(&mut bytes).map_err(damaged)?;
    match encoding_rs::UTF_8.decode(&bytes).0.trim_start().chars().next() {
        Some('{') => {}
        Some(_) => return Err(Error::Foreign { path: path.to_owned(), found: "it is not a JSON object" }),
        None => return Err(Error::Foreign { path: path.to_owned(), found: "it is empty" }),
    }
    plain.read_to_end(&mut bytes).map_err(damaged)?;
    if plain.limit() == 0 {
        return Err(Error::TooLarge { path: path.to_owned(), limit_mib: MAX_ARCHIVE_MIB });
    }
    Ok(bytes)
}

fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<WireEntry>, Error> {
    let path = path.to_owned();
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err(Error::Damaged { path, cause: "it is not UTF-8 text".to_owned() });
    }
    match serde_json::from_str::<Wire>(&text) {
        Ok(wire) => Ok(wire.archive),
        Err(error) if error.classify() == Category::Data => {
            Err(Error::Foreign { path, found: "its JSON has no \"archive\" list of paths and answers" })
        }
        Err(error) => Err(Error::Damaged { path, cause: error.to_string() }),
    }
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
