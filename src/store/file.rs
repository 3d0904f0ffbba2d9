//! Naming, recognising and safely writing files.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::Error;
use crate::model::{Job, Timestamp};

pub const SNAPSHOT_EXTENSION: &str = "barrierscope";
const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
const MAX_NAME_CHARS: usize = 48;
pub(super) const TEMPORARY_PREFIX: &str = ".barrierscope-";

pub(super) fn is_database(path: &Path) -> Result<bool, Error> {
    starts_as_database(path, &mut reader(path)?.0)
}

pub(super) fn reader(path: &Path) -> Result<(BufReader<File>, u64), Error> {
    let file = File::open(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
    let bytes = file.metadata().map_or(0, |metadata| metadata.len());
    Ok((BufReader::new(file), bytes))
}

pub(super) fn starts_as_database(path: &Path, reader: &mut impl BufRead) -> Result<bool, Error> {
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
    let create = |name: &Path| private().read(true).write(true).create_new(true).open(name);
    let temporary = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, create);
    let temporary = temporary.map_err(io_failed)?;
    write(temporary.path()).map_err(|error| {
        if let Error::Cancelled | Error::EmptyRange | Error::Locked(_) = error { error } else { failed(error.cause()) }
    })?;
    temporary.as_file().sync_all().map_err(io_failed)?;
    let persisted = match overwrite {
        Overwrite::Replace => temporary.persist(&target),
        Overwrite::Refuse => temporary.persist_noclobber(&target),
    };
    persisted.map(drop).map_err(|error| io_failed(error.error))
}

pub(super) fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// For a file that only its owner may read.
pub fn private() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

pub(super) fn make_private(path: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    path.metadata().map(drop)
}

pub fn create_private_folder(path: &Path) -> Result<(), Error> {
    let mut folder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(path).map_err(|cause| Error::writing(path, &cause))
}

/// Tells a file from another that has taken its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(u64, u64);

impl FileId {
    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self(metadata.dev(), metadata.ino())
    }

    #[cfg(windows)]
    pub fn of(metadata: &Metadata) -> Self {
        Self(0, std::os::windows::fs::MetadataExt::creation_time(metadata))
    }

    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }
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

/// "orders-20270102-125415"
pub(super) fn file_stem(job_name: &str, at: Timestamp) -> String {
    format!("{}-{}", name_stem(job_name), at.to_calendar().unwrap_or_default().strftime("%Y%m%d-%H%M%S"))
}

/// With nothing of the job's name that could leave the folder.
pub(super) fn name_stem(job_name: &str) -> String {
    let words: Vec<&str> = job_name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name: String = words.join("-").chars().take(MAX_NAME_CHARS).collect();
    if name.is_empty() { "job".to_owned() } else { name }
}
