//! The folder of automatic recordings.

pub mod cap;

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::flink::Address;
use crate::model::Timestamp;
use crate::store::file::{file_stem, name_stem};
use crate::store::lock::WriteLock;
use crate::store::sqlite::database::Database;
use crate::store::sqlite::journal::remove_database;
use crate::store::sqlite::properties::RecordingLabel;
use crate::store::sqlite::seal::checksum;
use crate::store::{Error, Recording, SNAPSHOT_EXTENSION, create_private_folder};

const JANITOR_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub struct RecordingFolder {
    folder: PathBuf,
}

/// An automatic recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordingFile {
    pub path: PathBuf,
    pub bytes: u64,
    /// When its last answer came. The file's own time also changes when it is trimmed or restored.
    pub modified_at: Timestamp,
    label: RecordingLabel,
}

impl RecordingFile {
    pub fn job_id(&self) -> &str {
        &self.label.job_id
    }

    pub fn job_name(&self) -> &str {
        &self.label.job_name
    }

    pub fn is_of(&self, cluster: &Address) -> bool {
        self.label.cluster == address_checksum(cluster)
    }

    fn open_to_write(&self) -> Result<Recording, Error> {
        Recording::record(&self.path, Some(self.label.clone()))
    }

    pub fn delete(&self) -> Result<(), Error> {
        let _lock = WriteLock::take(&self.path)?;
        remove_database(&self.path)
    }

    /// `None` for a file that is the user's.
    fn read(path: &Path) -> Result<Option<Self>, Error> {
        let Some(metadata) = path.symlink_metadata().ok().filter(std::fs::Metadata::is_file) else { return Ok(None) };
        let database = Database::open_to_read(path)?;
        let label = database.properties()?.automatic.filter(|label| path.file_name() == Some(label.file_name.as_ref()));
        let modified_at = database.last_fetched_at()?;
        Ok(label.map(|label| Self { path: path.to_owned(), bytes: metadata.len(), modified_at, label }))
    }
}

impl RecordingFolder {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The one written last comes first.
    pub fn list(&self) -> Vec<RecordingFile> {
        self.read().0
    }

    /// The recordings of jobs with this name, and why any other file that is named after it cannot be read.
    pub fn of_job(&self, cluster: &Address, job_name: &str) -> (Vec<RecordingFile>, Option<Error>) {
        let (mut all, problems) = self.read();
        all.retain(|recorded| recorded.is_of(cluster) && recorded.job_name() == job_name);
        // After the job's name come the date, the time and a random number.
        let is_named_after_it = |path: &Path| {
            path.file_stem().and_then(|stem| stem.to_str()?.rsplitn(4, '-').nth(3)) == Some(&name_stem(job_name))
        };
        (all, problems.into_iter().find(|(path, _)| is_named_after_it(path)).map(|(_, error)| error))
    }

    fn read(&self) -> (Vec<RecordingFile>, Vec<(PathBuf, Error)>) {
        let (mut all, mut problems) = (Vec::<RecordingFile>::new(), Vec::new());
        for path in self.paths().filter(|path| path.extension() == Some(SNAPSHOT_EXTENSION.as_ref())) {
            match RecordingFile::read(&path) {
                Ok(recorded) => all.extend(recorded),
                Err(error) => problems.push((path.clone(), error.in_file(&path))),
            }
        }
        all.sort_by_key(|recorded| std::cmp::Reverse(recorded.modified_at));
        (all, problems)
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
    }

    /// Whoever locks this may trim and delete.
    fn janitor(&self) -> PathBuf {
        self.folder.join("janitor")
    }

    /// Waits while it may be a janitor that has the file.
    pub fn resume(&self, recorded: &RecordingFile) -> Result<Recording, Error> {
        loop {
            let is_janitor_at_work = WriteLock::is_taken(&self.janitor());
            match recorded.open_to_write() {
                Err(Error::BeingRecorded(_)) if is_janitor_at_work || WriteLock::is_taken(&self.janitor()) => {
                    std::thread::sleep(JANITOR_PAUSE);
                }
                opened => return opened,
            }
        }
    }

    pub fn begin(&self, cluster: &Address, job_id: &str, job_name: &str) -> Result<Recording, Error> {
        create_private_folder(&self.folder)?;
        let file_name =
            format!("{}-{:08x}.{SNAPSHOT_EXTENSION}", file_stem(job_name, Timestamp::now()), fastrand::u32(..));
        let path = self.folder.join(&file_name);
        let label = RecordingLabel {
            file_name,
            cluster: address_checksum(cluster),
            job_id: job_id.to_owned(),
            job_name: job_name.to_owned(),
        };
        Recording::record(&path, Some(label))
    }
}

fn address_checksum(cluster: &Address) -> u32 {
    checksum(&[cluster.to_string().as_bytes()])
}
