//! The SQLite layout of a snapshot. `docs/snapshots.md` describes it for users.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, Transaction, TransactionBehavior, params};

use super::frame::{Effort, PackedAnswer, compress, decompress};
use super::properties::Properties;
use super::seal::{self, Seal};
use crate::model::{Checkpoint, CheckpointKey, Timestamp};
use crate::store::Error;
use crate::store::error::storage;
use crate::store::file::make_private;

/// "BRSC"
const APPLICATION_ID: i32 = 0x4252_5343;
const FORMAT_VERSION: u32 = 3;
const FIRST_SEALED_FORMAT: u32 = 3;
/// Raise this when `Checkpoint` or the way its digest is worked out changes. Older digests are then rebuilt.
const DIGEST_VERSION: u32 = 6;
/// A reader waits out a commit. A writer soon gives up and tries later, because the window waits for it.
const READER_PATIENCE: Duration = Duration::from_secs(10);
const WRITER_PATIENCE: Duration = Duration::from_millis(25);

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
);
ALTER TABLE answers ADD COLUMN checksum INTEGER;
CREATE TABLE seal (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    context INTEGER NOT NULL,
    digests INTEGER NOT NULL,
    properties INTEGER NOT NULL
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
    /// It was written in a format before 3, whose rules let more secrets through.
    pub is_loosely_redacted: bool,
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
    /// The file's digests are unusable, and `digests` are all that it should have.
    pub replaces_digests: bool,
    pub properties: Option<Properties>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        let Self { runs, answers, removed_answers, digests, replaces_digests, properties } = self;
        runs.is_empty()
            && answers.is_empty()
            && removed_answers.is_empty()
            && digests.is_empty()
            && !replaces_digests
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
        let database = Self::open(path)?;
        if !database.is_sealed() {
            // Earlier releases let everyone read their files. Only the owner can change that.
            let _ = make_private(path);
        }
        database.with_schema()
    }

    /// For once it has been read.
    pub fn impatient(self) -> Result<Self, Error> {
        self.connection.busy_timeout(WRITER_PATIENCE)?;
        Ok(self)
    }

    /// `path` must be an empty file, as for [`Self::create`].
    pub fn copy_to(&self, path: &Path) -> Result<(), Error> {
        self.copy_into(&mut Self::create(path)?.connection)
    }

    /// Like [`Self::scratch`], it leaves no file behind.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let file = tempfile::NamedTempFile::new().map_err(storage)?;
        std::fs::write(&file, bytes).map_err(storage)?;
        let (original, mut connection) = (Self::open(file.path())?, Connection::open("")?);
        original.copy_into(&mut connection)?;
        Ok(Self { connection, format: original.format })
    }

    fn copy_into(&self, copy: &mut Connection) -> Result<(), Error> {
        match Backup::new(&self.connection, copy)?.step(-1)? {
            StepResult::Done => Ok(()),
            _ => Err(Error::Busy),
        }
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
        if (found >= FIRST_SEALED_FORMAT) != database.connection.table_exists(None, "seal")? {
            return Err(storage("its tables are not those of its format"));
        }
        drop(moment);
        Ok(Self { format: found, ..database })
    }

    fn with_schema(self) -> Result<Self, Error> {
        if self.format < FORMAT_VERSION {
            let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Exclusive)?;
            if self.format > 0 {
                self.check_indexes()?;
            }
            self.connection.execute_batch(&format!(
                "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}; {SCHEMA}"
            ))?;
            let properties = seal::checksum(&[self.properties_json()?.unwrap_or_default().as_bytes()]).into();
            self.write_seal(Seal { context: self.context_by_path()?.1, digests: 0, properties })?;
            transaction.commit()?;
        }
        Ok(Self { format: FORMAT_VERSION, ..self })
    }

    /// All that a file without checksums offers: its indexes repeat most of each answer's row.
    fn check_indexes(&self) -> Result<(), Error> {
        let found: String = self.connection.query_row("PRAGMA integrity_check(answers)", [], |row| row.get(0))?;
        if found == "ok" { Ok(()) } else { Err(storage("its answers and their index differ")) }
    }

    fn is_sealed(&self) -> bool {
        self.format >= FIRST_SEALED_FORMAT
    }

    pub fn seal(&self) -> Result<Seal, Error> {
        let read = |row: &Row<'_>| Ok(Seal { context: row.get(0)?, digests: row.get(1)?, properties: row.get(2)? });
        Ok(self.connection.prepare_cached("SELECT context, digests, properties FROM seal")?.query_row([], read)?)
    }

    fn write_seal(&self, Seal { context, digests, properties }: Seal) -> Result<(), Error> {
        self.connection
            .prepare_cached("REPLACE INTO seal VALUES (1, ?, ?, ?)")?
            .execute([context, digests, properties])?;
        Ok(())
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
    pub fn write(&self, changes: &Changes) -> Result<Seal, Error> {
        // Exclusive from the start, so that no work is wasted while a reader has the file.
        let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Exclusive)?;
        let mut seal = self.seal()?;
        for (id, job_id) in &changes.runs {
            self.connection.prepare_cached("INSERT OR IGNORE INTO runs VALUES (?, ?)")?.execute(params![id, job_id])?;
        }
        self.write_answers(changes, &mut seal.context)?;
        self.write_digests(changes, &mut seal.digests)?;
        if let Some(properties) = &changes.properties {
            let json = serde_json::to_string(properties).map_err(storage)?;
            seal.properties = seal::checksum(&[json.as_bytes()]).into();
            self.connection.execute("REPLACE INTO properties VALUES (1, ?)", [json])?;
        }
        self.write_seal(seal)?;
        transaction.commit()?;
        Ok(seal)
    }

    fn write_answers(&self, changes: &Changes, sum: &mut i64) -> Result<(), Error> {
        for &id in &changes.removed_answers {
            let sql = "DELETE FROM answers WHERE id = ? RETURNING run, path, checkpoint_id IS NULL";
            let share = |row: &Row<'_>| {
                Ok(seal::of_context(row.get(0)?, &row.get::<_, String>(1)?, 1, id) * row.get::<_, i64>(2)?)
            };
            *sum = self.all(sql, [id], share)?.into_iter().fold(*sum, i64::wrapping_sub);
        }
        for (&id, answer) in &changes.answers {
            let StoredAnswer { run, key, packed: PackedAnswer { path, fetched_at, http_status, zstd_frame }, .. } =
                answer;
            let (checkpoint_id, triggered_at_ms) = key.map(|key| (key.id, key.triggered_at.0)).unzip();
            if key.is_none() {
                *sum = sum.wrapping_add(seal::of_context(*run, path, 1, id));
            }
            let checksum = seal::of_answer(id, answer);
            let values =
                params![id, run, path, fetched_at.0, http_status, checkpoint_id, triggered_at_ms, zstd_frame, checksum];
            self.connection
                .prepare_cached("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?
                .execute(values)?;
        }
        // A later answer about a checkpoint holds all that an earlier one did.
        for key in changes.answers.values().filter_map(|answer| answer.key).collect::<BTreeSet<CheckpointKey>>() {
            let sql = "DELETE FROM answers WHERE triggered_at_ms = ?1 AND checkpoint_id = ?2 AND id NOT IN
                (SELECT max(id) FROM answers WHERE triggered_at_ms = ?1 AND checkpoint_id = ?2 GROUP BY path)";
            self.connection.prepare_cached(sql)?.execute([key.triggered_at.0, key.id])?;
        }
        Ok(())
    }

    fn write_digests(&self, changes: &Changes, sum: &mut i64) -> Result<(), Error> {
        // A row's id must exceed all before it, because that is how a reader finds what is new.
        let mut digest_id: DigestId =
            self.connection.query_row("SELECT coalesce(max(rowid), 0) FROM digests", [], |row| row.get(0))?;
        if changes.replaces_digests {
            self.connection.execute("DELETE FROM digests", [])?;
            *sum = 0;
        }
        for (&key, digest) in &changes.digests {
            let sql = "DELETE FROM digests WHERE triggered_at_ms = ? AND checkpoint_id = ?";
            let removed = self.connection.prepare_cached(sql)?.execute([key.triggered_at.0, key.id])?;
            *sum = sum.wrapping_add(seal::of_digest(key).wrapping_mul(i64::from(digest.is_some()) - removed as i64));
            if let Some(digest @ (run, _)) = digest {
                let body = compress(&postcard::to_stdvec(digest).map_err(storage)?, Effort::Least)?;
                digest_id = digest_id.saturating_add(1);
                let sql = "INSERT INTO digests (rowid, triggered_at_ms, checkpoint_id, run, version, body) VALUES (?, ?, ?, ?, ?, ?)";
                let values = params![digest_id, key.triggered_at.0, key.id, run, DIGEST_VERSION, body];
                self.connection.prepare_cached(sql)?.execute(values)?;
            }
        }
        Ok(())
    }

    fn properties_json(&self) -> Result<Option<String>, Error> {
        Ok(self.connection.query_row("SELECT json FROM properties", [], |row| row.get(0)).optional()?)
    }

    pub fn properties(&self) -> Result<Properties, Error> {
        let _moment = self.one_moment()?;
        let json = if self.format < 2 { None } else { self.properties_json()? };
        let checksum = seal::checksum(&[json.as_deref().unwrap_or_default().as_bytes()]);
        if self.is_sealed() && self.seal()?.properties != i64::from(checksum) {
            return Err(storage("its properties do not match their checksum"));
        }
        json.map_or_else(|| Ok(Properties::default()), |json| serde_json::from_str(&json).map_err(storage))
    }

    pub fn last_fetched_at(&self) -> Result<Timestamp, Error> {
        let sql = "SELECT fetched_at_ms FROM answers ORDER BY id DESC LIMIT 1";
        Ok(Timestamp(self.connection.query_row(sql, [], |row| row.get(0))?))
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

    /// The latest row for each path in each run, and what all rows add up to for the seal.
    fn context_by_path(&self) -> Result<(Vec<AnswerRow>, i64), Error> {
        let sql = format!("SELECT max(id), run, path, count(*), sum(id) FROM {} GROUP BY path, run", self.context());
        let mut sum = 0_i64;
        let latest = self.all(&sql, [], |row| {
            let latest = answer_row(row)?;
            sum = sum.wrapping_add(seal::of_context(latest.run, &latest.path, row.get(3)?, row.get(4)?));
            Ok(latest)
        })?;
        Ok((latest, sum))
    }

    /// For each path in each run.
    pub fn latest_context(&self) -> Result<Vec<AnswerRow>, Error> {
        let _moment = self.one_moment()?;
        let (latest, sum) = self.context_by_path()?;
        if self.is_sealed() && self.seal()?.context != sum {
            return Err(storage("its list of answers does not match its checksum"));
        }
        Ok(latest)
    }

    /// A sealed file is checked as it is read.
    pub fn check_unless_sealed(&self) -> Result<(), Error> {
        if self.is_sealed() { Ok(()) } else { self.check_indexes() }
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
        let sql = format!(
            "SELECT run, triggered_at_ms, checkpoint_id, path, fetched_at_ms, http_status, body, {} FROM answers WHERE id = ?",
            if self.is_sealed() { "checksum" } else { "NULL" }
        );
        let read = |row: &Row<'_>| {
            let key =
                Option::zip(row.get(1)?, row.get(2)?).map(|(ms, id)| CheckpointKey { triggered_at: Timestamp(ms), id });
            let (fetched_at, checksum) = (Timestamp(row.get(4)?), row.get::<_, Option<i64>>(7)?);
            let packed =
                PackedAnswer { path: row.get(3)?, fetched_at, http_status: row.get(5)?, zstd_frame: row.get(6)? };
            Ok((StoredAnswer { run: row.get(0)?, key, packed, is_loosely_redacted: checksum.is_none() }, checksum))
        };
        match self.all(&sql, [id], read)?.pop() {
            Some((answer, Some(checksum))) if checksum != seal::of_answer(id, &answer) => {
                Err(storage("an answer does not match its checksum"))
            }
            found => Ok(found.map(|(answer, _)| answer)),
        }
    }

    /// Those written after `after`, and the id of the last. Fails when any is damaged, lost or of another version.
    pub fn digests(&self, after: DigestId) -> Result<(Vec<(RunId, Checkpoint)>, DigestId), Error> {
        let mut statement =
            self.connection.prepare_cached("SELECT rowid, version, body FROM digests WHERE rowid > ?")?;
        let (mut rows, mut digests, mut last) = (statement.query([after])?, Vec::<(RunId, Checkpoint)>::new(), after);
        while let Some(row) = rows.next()? {
            if row.get::<_, u32>(1)? != DIGEST_VERSION {
                return Err(storage("a digest is of another version"));
            }
            let body = decompress(row.get_ref(2)?.as_blob().map_err(storage)?)?;
            digests.push(postcard::from_bytes(&body).map_err(storage)?);
            last = last.max(row.get(0)?);
        }
        let sum = || digests.iter().map(|(_, checkpoint)| seal::of_digest(checkpoint.key)).fold(0, i64::wrapping_add);
        if after == 0 && self.seal()?.digests != sum() {
            return Err(storage("a digest is missing"));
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
