//! Naming, recognising and safely writing files.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::{Archive, Error, Progress, Recording};
use crate::model::{Job, Timestamp};

pub const SNAPSHOT_EXTENSION: &str = "barrierscope";
const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
const MAX_NAME_CHARS: usize = 48;

pub enum OpenedFile {
    Snapshot(Box<Recording>),
    Archive(Archive),
}

/// Goes by the content, because Flink's archives have no extension.
pub fn open_file(path: &Path, progress: &Progress) -> Result<OpenedFile, Error> {
    let (mut reader, bytes) = reader(path)?;
    if starts_as_database(path, &mut reader)? {
        // Closing any handle on a file drops SQLite's locks on it, so this one goes first.
        drop(reader);
        Ok(OpenedFile::Snapshot(Box::new(Recording::open(path, progress).map_err(|error| error.in_file(path))?)))
    } else {
        Archive::read(path, reader, bytes, progress).map(OpenedFile::Archive)
    }
}

pub(super) fn is_database(path: &Path) -> Result<bool, Error> {
    starts_as_database(path, &mut reader(path)?.0)
}

fn reader(path: &Path) -> Result<(BufReader<File>, u64), Error> {
    let file = File::open(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
    let bytes = file.metadata().map_or(0, |metadata| metadata.len());
    Ok((BufReader::new(file), bytes))
}

fn starts_as_database(path: &Path, reader: &mut impl BufRead) -> Result<bool, Error> {
    Ok(reader.fill_buf().map_err(|cause| Error::Read { path: path.to_owned(), cause })?.starts_with(SQLITE_MAGIC))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overwrite {
    Refuse,
    Replace,
}

/// `path` ends up either complete or as it was: `write` fills a temporary file, which then takes its name.
pub fn write_whole(
    path: &Path,
    overwrite: Overwrite,
    write: impl FnOnce(&Path) -> Result<(), Error>,
) -> Result<(), Error> {
    let failed = |cause: String| Error::Write { path: path.to_owned(), cause };
    let io_failed = |cause: std::io::Error| Error::writing(path, &cause);
    // Write through a link, as other programs do.
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(io_failed)?;
    if path.to_string_lossy().ends_with(std::path::is_separator)
        || target.metadata().is_ok_and(|existing| !existing.is_file())
    {
        return Err(failed("it is a folder or a device".to_owned()));
    }
    if overwrite == Overwrite::Refuse && target.exists() {
        return Err(Error::Exists(path.to_owned()));
    }
    let folder = target.parent().unwrap_or(&target);
    let temporary = tempfile::Builder::new().prefix(".barrierscope-").make_in(folder, |name| File::create_new(name));
    let temporary = temporary.map_err(io_failed)?;
    write(temporary.path()).map_err(|error| {
        if let Error::Cancelled | Error::EmptyRange = error { error } else { failed(error.cause()) }
    })?;
    temporary.as_file().sync_all().map_err(io_failed)?;
    let persisted = match overwrite {
        Overwrite::Replace => temporary.persist(&target),
        Overwrite::Refuse => temporary.persist_noclobber(&target),
    };
    persisted.map(drop).map_err(|error| io_failed(error.error))
}

pub fn write_text(path: &Path, overwrite: Overwrite, text: &str) -> Result<(), Error> {
    write_whole(path, overwrite, |temporary| {
        std::fs::write(temporary, text).map_err(|cause| Error::writing(path, &cause))
    })
}

/// A path as people type or paste it: perhaps quoted, starting with `~`, or as a `file:` URL.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim().trim_matches(['"', '\'']);
    let from_url = || url::Url::parse(text).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok();
    let from_home = || Some(dirs::home_dir()?.join(text.strip_prefix("~/")?));
    from_url().or_else(from_home).unwrap_or_else(|| text.into())
}

pub fn suggested_file_name(job: &Job, extension: &str) -> String {
    format!("{}.{extension}", file_stem(&job.name, job.as_of))
}

/// "orders-20270102-125415", with nothing of the job's name that could leave the folder.
pub(super) fn file_stem(job_name: &str, at: Timestamp) -> String {
    let words: Vec<&str> = job_name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name: String = words.join("-").chars().take(MAX_NAME_CHARS).collect();
    let time = at.to_calendar().unwrap_or_default().strftime("%Y%m%d-%H%M%S");
    format!("{}-{time}", if name.is_empty() { "job" } else { &name })
}
