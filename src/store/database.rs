//! The SQLite layout of a snapshot. `docs/snapshots.md` describes it for users.

use std::io::Read;
use std::path::Path;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Row, params};

use super::Error;
use crate::flink::{Answer, MAX_ANSWER_BYTES};
use crate::model::{Checkpoint, CheckpointKey, Timestamp};

/// "BRSC"
const APPLICATION_ID: i32 = 0x4252_5343;
const FORMAT_VERSION: u32 = 1;
/// Raise this when `Checkpoint` or the way its digest is worked out changes. Older digests are then rebuilt.
const DIGEST_VERSION: u32 = 2;
const ZSTD_LEVEL: i32 = 3;

const SCHEMA: &str = "
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    job_id TEXT NOT NULL
);
CREATE TABLE answers (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    path TEXT NOT NULL,
    fetched_at_ms INTEGER NOT NULL,
    http_status INTEGER NOT NULL,
    checkpoint_id INTEGER,
    triggered_at_ms INTEGER,
    body BLOB NOT NULL
);
CREATE INDEX answers_by_checkpoint ON answers (triggered_at_ms, checkpoint_id);
CREATE TABLE digests (
    triggered_at_ms INTEGER NOT NULL,
    checkpoint_id INTEGER NOT NULL,
    run INTEGER NOT NULL REFERENCES runs,
    version INTEGER NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (triggered_at_ms, checkpoint_id, run)
);";

pub type RunId = i64;
pub type AnswerId = i64;

/// An answer as it is stored.
pub struct PackedAnswer {
    pub path: String,
    fetched_at: Timestamp,
    http_status: u16,
    zstd_frame: Vec<u8>,
}

impl PackedAnswer {
    pub fn pack(answer: &Answer) -> Result<Self, Error> {
        let zstd_frame = compress(answer.body.as_bytes())?;
        Ok(Self {
            path: answer.path.clone(),
            fetched_at: answer.fetched_at,
            http_status: answer.http_status,
            zstd_frame,
        })
    }

    fn unpack(self) -> Result<Answer, Error> {
        let body = String::from_utf8(decompress(&self.zstd_frame)?).map_err(storage)?;
        Ok(Answer { path: self.path, fetched_at: self.fetched_at, http_status: self.http_status, body })
    }
}

/// Where an answer is, without its body.
pub struct AnswerRow {
    pub id: AnswerId,
    pub run: RunId,
    pub path: String,
}

pub struct Database(Connection);

impl Database {
    /// A private temporary file, which SQLite creates only when its cache fills and removes by itself.
    pub fn scratch() -> Result<Self, Error> {
        let connection = Connection::open("")?;
        connection.execute_batch(&format!(
            "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}; {SCHEMA}"
        ))?;
        Ok(Self(connection))
    }

    pub fn open_read_only(path: &Path) -> Result<Self, Error> {
        let connection = Connection::open_with_flags(literal(path)?, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        // A file from someone else must not run code of its own.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        let pragma = |name: &str| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        // SQLite reads a cut-off last page as zeros.
        if !path.metadata().map_err(storage)?.len().is_multiple_of(pragma("page_size")?.unsigned_abs()) {
            return Err(storage("its end is missing"));
        }
        if pragma("application_id")? != i64::from(APPLICATION_ID) {
            return Err(Error::Foreign { path: path.to_owned(), found: "it is another program's SQLite database" });
        }
        let found = u32::try_from(pragma("user_version")?).map_err(storage)?;
        if found > FORMAT_VERSION {
            return Err(Error::Newer { path: path.to_owned(), found, supported: FORMAT_VERSION });
        }
        Ok(Self(connection))
    }

    /// `path` must be a new or empty file.
    pub fn copy_to(&self, path: &Path) -> Result<(), Error> {
        let mut copy = Connection::open(literal(path)?)?;
        // The caller syncs the copy, and throws it away on any failure.
        copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")?;
        match Backup::new(&self.0, &mut copy)?.step(-1)? {
            StepResult::Done => Ok(()),
            _ => Err(storage("another program has locked the file")),
        }
    }

    pub fn insert_run(&self, job_id: &str) -> Result<RunId, Error> {
        self.0.execute("INSERT INTO runs (job_id) VALUES (?)", [job_id])?;
        Ok(self.0.last_insert_rowid())
    }

    pub fn insert_answer(
        &self,
        run: RunId,
        key: Option<CheckpointKey>,
        answer: &PackedAnswer,
    ) -> Result<AnswerId, Error> {
        let sql = "INSERT INTO answers (run, path, fetched_at_ms, http_status, checkpoint_id, triggered_at_ms, body)
                   VALUES (?, ?, ?, ?, ?, ?, ?)";
        let (id, triggered_at_ms) = key.map(|key| (key.id, key.triggered_at.0)).unzip();
        let values =
            params![run, answer.path, answer.fetched_at.0, answer.http_status, id, triggered_at_ms, answer.zstd_frame];
        Ok(self.0.prepare_cached(sql)?.insert(values)?)
    }

    pub fn delete_answer(&self, id: AnswerId) -> Result<(), Error> {
        self.0.prepare_cached("DELETE FROM answers WHERE id = ?")?.execute([id])?;
        Ok(())
    }

    /// One checkpoint's answers, or with `None` those that belong to no checkpoint. Oldest first.
    pub fn answer_rows(&self, key: Option<CheckpointKey>) -> Result<Vec<AnswerRow>, Error> {
        let sql = "SELECT id, run, path FROM answers WHERE triggered_at_ms IS ? AND checkpoint_id IS ? ORDER BY id";
        let row = |row: &Row<'_>| Ok(AnswerRow { id: row.get(0)?, run: row.get(1)?, path: row.get(2)? });
        let key = key.map(|key| (key.triggered_at.0, key.id)).unzip();
        Ok(self.0.prepare_cached(sql)?.query_map(key, row)?.collect::<Result<_, _>>()?)
    }

    /// The checkpoints that have answers of their own.
    pub fn checkpoint_keys(&self) -> Result<Vec<CheckpointKey>, Error> {
        let sql = "SELECT DISTINCT triggered_at_ms, checkpoint_id FROM answers WHERE triggered_at_ms IS NOT NULL";
        let key = |row: &Row<'_>| Ok(CheckpointKey { triggered_at: Timestamp(row.get(0)?), id: row.get(1)? });
        Ok(self.0.prepare(sql)?.query_map([], key)?.collect::<Result<_, _>>()?)
    }

    pub fn answer(&self, id: AnswerId) -> Result<Answer, Error> {
        let sql = "SELECT path, fetched_at_ms, http_status, body FROM answers WHERE id = ?";
        let packed = self.0.prepare_cached(sql)?.query_row([id], |row| {
            let fetched_at = Timestamp(row.get(1)?);
            Ok(PackedAnswer { path: row.get(0)?, fetched_at, http_status: row.get(2)?, zstd_frame: row.get(3)? })
        })?;
        packed.unpack()
    }

    pub fn put_digest(&self, run: RunId, checkpoint: &Checkpoint) -> Result<(), Error> {
        let body = compress(&postcard::to_stdvec(checkpoint).map_err(storage)?)?;
        let values = params![checkpoint.key.triggered_at.0, checkpoint.key.id, run, DIGEST_VERSION, body];
        self.0.prepare_cached("INSERT OR REPLACE INTO digests VALUES (?, ?, ?, ?, ?)")?.execute(values)?;
        Ok(())
    }

    /// Fails when any is damaged or of another version; they can all be rebuilt from the answers.
    pub fn digests(&self) -> Result<Vec<(RunId, Checkpoint)>, Error> {
        let mut statement = self.0.prepare("SELECT run, version, body FROM digests")?;
        let rows = statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        rows.map(|row| {
            let (run, version, body): (RunId, u32, Vec<u8>) = row?;
            if version != DIGEST_VERSION {
                return Err(storage("a digest is of another version"));
            }
            Ok((run, postcard::from_bytes(&decompress(&body)?).map_err(storage)?))
        })
        .collect()
    }
}

/// SQLite takes a relative name such as ":memory:" or "file:x" as an instruction.
fn literal(path: &Path) -> Result<std::path::PathBuf, Error> {
    std::path::absolute(path).map_err(storage)
}

/// With a checksum, so that damage is an error and never a wrong number.
fn compress(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL).map_err(storage)?;
    compressor.include_checksum(true).map_err(storage)?;
    compressor.compress(bytes).map_err(storage)
}

fn decompress(zstd_frame: &[u8]) -> Result<Vec<u8>, Error> {
    let mut bytes: Vec<u8> = Vec::new();
    let decoder = zstd::Decoder::with_buffer(zstd_frame).map_err(storage)?;
    decoder.take(MAX_ANSWER_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(storage)?;
    if bytes.len() > MAX_ANSWER_BYTES {
        return Err(storage(format!("an answer is larger than the limit of {} MiB", MAX_ANSWER_BYTES >> 20)));
    }
    Ok(bytes)
}

fn storage(cause: impl ToString) -> Error {
    Error::Storage(cause.to_string())
}
