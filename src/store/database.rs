//! The SQLite layout of a snapshot. `docs/snapshots.md` describes it for users.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, Transaction, params};

use super::error::storage;
use super::frame::{Effort, compress, decompress};
use super::properties::Properties;
use super::{Error, PackedAnswer};
use crate::model::{Checkpoint, CheckpointKey, Timestamp};

/// "BRSC"
const APPLICATION_ID: i32 = 0x4252_5343;
const FORMAT_VERSION: u32 = 2;
/// Raise this when `Checkpoint` or the way its digest is worked out changes. Older digests are then rebuilt.
const DIGEST_VERSION: u32 = 3;
/// A reader waits out a commit. A writer soon gives up and tries later, so that no reader can make it miss checkpoints.
const READER_PATIENCE: Duration = Duration::from_secs(30);
const WRITER_PATIENCE: Duration = Duration::from_secs(1);

/// Each format only adds to the one before it, so this also brings an older file up to date.
const SCHEMA: &str = "
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY,
    job_id TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS answers (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    path TEXT NOT NULL,
    fetched_at_ms INTEGER NOT NULL,
    http_status INTEGER NOT NULL,
    checkpoint_id INTEGER,
    triggered_at_ms INTEGER,
    body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS answers_by_checkpoint ON answers (triggered_at_ms, checkpoint_id);
CREATE INDEX IF NOT EXISTS answers_by_path ON answers (path, run) WHERE checkpoint_id IS NULL;
CREATE TABLE IF NOT EXISTS digests (
    triggered_at_ms INTEGER NOT NULL,
    checkpoint_id INTEGER NOT NULL,
    run INTEGER NOT NULL REFERENCES runs,
    version INTEGER NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (triggered_at_ms, checkpoint_id, run)
);
CREATE TABLE IF NOT EXISTS properties (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    json TEXT NOT NULL
);";

pub type RunId = i64;
/// Grows with each answer, so it is also their order.
pub type AnswerId = i64;
pub type DigestId = i64;

#[derive(Clone)]
pub struct StoredAnswer {
    pub run: RunId,
    /// `None` for the context: all that is not about one checkpoint.
    pub key: Option<CheckpointKey>,
    pub packed: PackedAnswer,
}

/// Where an answer is, without its body.
pub struct AnswerRow {
    pub id: AnswerId,
    pub run: RunId,
    pub path: String,
}

/// What one transaction writes.
#[derive(Default)]
pub struct Changes {
    pub runs: Vec<(RunId, String)>,
    pub answers: BTreeMap<AnswerId, StoredAnswer>,
    pub removed_answers: BTreeSet<AnswerId>,
    /// `None` removes the digest.
    pub digests: BTreeMap<CheckpointKey, Option<(RunId, std::sync::Arc<Checkpoint>)>>,
    pub properties: Option<Properties>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        let Self { runs, answers, removed_answers, digests, properties } = self;
        runs.is_empty()
            && answers.is_empty()
            && removed_answers.is_empty()
            && digests.is_empty()
            && properties.is_none()
    }
}

pub struct Database {
    connection: Connection,
    format: u32,
}

impl Database {
    /// A private temporary file, which SQLite creates only when its cache fills and removes by itself.
    pub fn scratch() -> Result<Self, Error> {
        Self { connection: Connection::open("")?, format: 0 }.with_schema()
    }

    /// `path` must be an empty file, which the caller syncs, and throws away on any failure.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let connection = Connection::open(literal(path)?)?;
        connection
            .execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")?;
        Self { connection, format: 0 }.with_schema()
    }

    /// Changes nothing, except that SQLite undoes a commit that a crash cut short.
    pub fn open_to_read(path: &Path) -> Result<Self, Error> {
        let database = Self::open(path)?;
        database.connection.pragma_update(None, "query_only", true)?;
        Ok(database)
    }

    /// With a rollback journal and no write-ahead log, so that between commits the one file is the whole recording.
    pub fn open_to_write(path: &Path) -> Result<Self, Error> {
        let database = Self::open(path)?.with_schema()?;
        database.connection.busy_timeout(WRITER_PATIENCE)?;
        Ok(database)
    }

    fn open(path: &Path) -> Result<Self, Error> {
        let connection = Connection::open_with_flags(literal(path)?, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let database = Self { connection, format: 0 };
        database.connection.busy_timeout(READER_PATIENCE)?;
        // A file from someone else must not run code of its own.
        database.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        database.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
        database.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        let moment = database.one_moment()?;
        // SQLite reads a cut-off last page as zeros.
        if database.file_bytes()? > path.metadata().map_err(storage)?.len() {
            return Err(storage("its end is missing"));
        }
        if database.pragma("application_id")? != i64::from(APPLICATION_ID) {
            return Err(Error::Foreign { path: path.to_owned(), found: "it is another program's SQLite database" });
        }
        let found = u32::try_from(database.pragma("user_version")?).map_err(storage)?;
        if found > FORMAT_VERSION {
            return Err(Error::Newer { path: path.to_owned(), found, supported: FORMAT_VERSION });
        }
        drop(moment);
        Ok(Self { format: found, ..database })
    }

    fn with_schema(self) -> Result<Self, Error> {
        if self.format < FORMAT_VERSION {
            self.connection.execute_batch(&format!(
                "BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}; {SCHEMA} COMMIT;"
            ))?;
        }
        Ok(Self { format: FORMAT_VERSION, ..self })
    }

    fn pragma(&self, name: &str) -> Result<i64, Error> {
        Ok(self.connection.pragma_query_value(None, name, |row| row.get(0))?)
    }

    fn all<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        Ok(self.connection.prepare_cached(sql)?.query_map(values, read)?.collect::<Result<_, _>>()?)
    }

    /// Until it is dropped, all reads see the file as it is now, whatever a recorder adds.
    pub fn one_moment(&self) -> Result<Option<Transaction<'_>>, Error> {
        Ok(self.connection.is_autocommit().then(|| self.connection.unchecked_transaction()).transpose()?)
    }

    /// Changes whenever another program has written.
    pub fn outside_changes(&self) -> Result<i64, Error> {
        self.pragma("data_version")
    }

    pub fn file_bytes(&self) -> Result<u64, Error> {
        Ok(self.pragma("page_count")?.unsigned_abs() * self.pragma("page_size")?.unsigned_abs())
    }

    /// Gives the pages of removed answers back to the disk.
    pub fn shrink(&self) -> Result<(), Error> {
        self.all("PRAGMA incremental_vacuum", [], |_| Ok(())).map(drop)
    }

    /// All of them or none.
    pub fn write(&self, changes: &Changes) -> Result<(), Error> {
        let transaction = self.connection.unchecked_transaction()?;
        for (id, job_id) in &changes.runs {
            self.connection.prepare_cached("INSERT OR IGNORE INTO runs VALUES (?, ?)")?.execute(params![id, job_id])?;
        }
        for id in &changes.removed_answers {
            self.connection.prepare_cached("DELETE FROM answers WHERE id = ?")?.execute([id])?;
        }
        for (id, StoredAnswer { run, key, packed }) in &changes.answers {
            let (checkpoint_id, triggered_at_ms) = key.map(|key| (key.id, key.triggered_at.0)).unzip();
            let PackedAnswer { path, fetched_at, http_status, zstd_frame } = packed;
            let values = params![id, run, path, fetched_at.0, http_status, checkpoint_id, triggered_at_ms, zstd_frame];
            self.connection.prepare_cached("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.execute(values)?;
        }
        // A row's id must exceed all before it, because that is how a reader finds what is new.
        let mut digest_id: DigestId =
            self.connection.query_row("SELECT coalesce(max(rowid), 0) FROM digests", [], |row| row.get(0))?;
        for (key, digest) in &changes.digests {
            let sql = "DELETE FROM digests WHERE triggered_at_ms = ? AND checkpoint_id = ?";
            self.connection.prepare_cached(sql)?.execute([key.triggered_at.0, key.id])?;
            if let Some((run, checkpoint)) = digest {
                let body = compress(&postcard::to_stdvec(checkpoint).map_err(storage)?, Effort::Least)?;
                digest_id = digest_id.saturating_add(1);
                let sql = "INSERT INTO digests (rowid, triggered_at_ms, checkpoint_id, run, version, body) VALUES (?, ?, ?, ?, ?, ?)";
                self.connection.prepare_cached(sql)?.execute(params![
                    digest_id,
                    key.triggered_at.0,
                    key.id,
                    run,
                    DIGEST_VERSION,
                    body
                ])?;
            }
        }
        if let Some(properties) = &changes.properties {
            self.connection.execute(
                "REPLACE INTO properties VALUES (1, ?)",
                [serde_json::to_string(properties).map_err(storage)?],
            )?;
        }
        Ok(transaction.commit()?)
    }

    pub fn properties(&self) -> Result<Properties, Error> {
        if self.format < 2 {
            return Ok(Properties::default());
        }
        let json: Option<String> =
            self.connection.query_row("SELECT json FROM properties", [], |row| row.get(0)).optional()?;
        json.map_or_else(|| Ok(Properties::default()), |json| serde_json::from_str(&json).map_err(storage))
    }

    pub fn last_answer_id(&self) -> Result<AnswerId, Error> {
        Ok(self.connection.query_row("SELECT coalesce(max(id), 0) FROM answers", [], |row| row.get(0))?)
    }

    /// Oldest first.
    pub fn checkpoint_rows(&self, key: CheckpointKey) -> Result<Vec<AnswerRow>, Error> {
        let sql = "SELECT id, run, path FROM answers WHERE triggered_at_ms = ? AND checkpoint_id = ? ORDER BY id";
        self.all(sql, [key.triggered_at.0, key.id], answer_row)
    }

    /// Of every checkpoint that has answers of its own.
    pub fn checkpoint_answers(&self) -> Result<Vec<(CheckpointKey, AnswerId)>, Error> {
        let sql = "SELECT triggered_at_ms, checkpoint_id, id FROM answers WHERE triggered_at_ms IS NOT NULL";
        self.all(sql, [], |row| {
            Ok((CheckpointKey { triggered_at: Timestamp(row.get(0)?), id: row.get(1)? }, row.get(2)?))
        })
    }

    /// The context's rows, by the best index that the format has.
    fn context(&self) -> &'static str {
        if self.format < 2 { "answers WHERE triggered_at_ms IS NULL" } else { "answers WHERE checkpoint_id IS NULL" }
    }

    /// For each path in each run.
    pub fn latest_context(&self) -> Result<Vec<AnswerRow>, Error> {
        self.all(&format!("SELECT max(id), run, path FROM {} GROUP BY path, run", self.context()), [], answer_row)
    }

    /// Oldest first.
    pub fn context_ids(&self, path: &str, run: RunId) -> Result<Vec<AnswerId>, Error> {
        let sql = format!("SELECT id FROM {} AND path = ? AND run = ? ORDER BY id", self.context());
        self.all(&sql, params![path, run], |row| row.get(0))
    }

    /// Oldest first.
    pub fn context_after(&self, id: AnswerId) -> Result<Vec<AnswerRow>, Error> {
        self.all(
            "SELECT id, run, path FROM answers NOT INDEXED WHERE id > ? AND checkpoint_id IS NULL ORDER BY id",
            [id],
            answer_row,
        )
    }

    pub fn answer(&self, id: AnswerId) -> Result<Option<StoredAnswer>, Error> {
        let sql = "SELECT run, triggered_at_ms, checkpoint_id, path, fetched_at_ms, http_status, body FROM answers WHERE id = ?";
        let read = |row: &Row<'_>| {
            let key =
                Option::zip(row.get(1)?, row.get(2)?).map(|(ms, id)| CheckpointKey { triggered_at: Timestamp(ms), id });
            let fetched_at = Timestamp(row.get(4)?);
            let packed =
                PackedAnswer { path: row.get(3)?, fetched_at, http_status: row.get(5)?, zstd_frame: row.get(6)? };
            Ok(StoredAnswer { run: row.get(0)?, key, packed })
        };
        Ok(self.all(sql, [id], read)?.pop())
    }

    /// Those written after `after`, and the id of the last. Fails when any is damaged or of another version.
    pub fn digests(&self, after: DigestId) -> Result<(Vec<(RunId, Checkpoint)>, DigestId), Error> {
        let mut statement =
            self.connection.prepare_cached("SELECT rowid, run, version, body FROM digests WHERE rowid > ?")?;
        let (mut rows, mut digests, mut last) = (statement.query([after])?, Vec::new(), after);
        while let Some(row) = rows.next()? {
            if row.get::<_, u32>(2)? != DIGEST_VERSION {
                return Err(storage("a digest is of another version"));
            }
            let body = decompress(row.get_ref(3)?.as_blob().map_err(storage)?)?;
            digests.push((row.get(1)?, postcard::from_bytes(&body).map_err(storage)?));
            last = last.max(row.get(0)?);
        }
        Ok((digests, last))
    }
}

fn answer_row(row: &Row<'_>) -> rusqlite::Result<AnswerRow> {
    Ok(AnswerRow { id: row.get(0)?, run: row.get(1)?, path: row.get(2)? })
}

/// SQLite takes a relative name such as ":memory:" or "file:x" as an instruction.
fn literal(path: &Path) -> Result<std::path::PathBuf, Error> {
    std::path::absolute(path).map_err(storage)
}
