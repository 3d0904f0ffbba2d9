//! The folder of automatic recordings, and their shared size cap.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use super::database::Database;
use super::file::file_stem;
use super::lock::WriteLock;
use super::properties::Automatic;
use super::{Error, Recording, SNAPSHOT_EXTENSION};
use crate::flink::Address;
use crate::model::Timestamp;

/// Trimming goes down to this share of the cap, so that it is not needed again at once.
const TRIMMED_PERCENT: u64 = 90;

/// Clones share the cap.
#[derive(Clone, Debug)]
pub struct Library {
    folder: PathBuf,
    cap_bytes: Arc<AtomicU64>,
}

/// An automatic recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shelved {
    pub path: PathBuf,
    pub bytes: u64,
    pub modified_at: Timestamp,
    label: Automatic,
}

impl Shelved {
    pub fn job_id(&self) -> &str {
        &self.label.job_id
    }

    pub fn job_name(&self) -> &str {
        &self.label.job_name
    }

    pub fn is_of(&self, cluster: &Address) -> bool {
        self.label.cluster == checksum(cluster)
    }

    pub fn resume(&self) -> Result<Recording, Error> {
        Recording::record(&self.path, Some(self.label.clone()))
    }

    pub fn delete(&self) -> Result<(), Error> {
        let _lock = WriteLock::take(&self.path)?;
        std::fs::remove_file(&self.path).map_err(|cause| Error::writing(&self.path, &cause))
    }

    fn read(path: PathBuf) -> Option<Self> {
        path.extension().filter(|extension| *extension == SNAPSHOT_EXTENSION)?;
        let metadata = path.symlink_metadata().ok().filter(std::fs::Metadata::is_file)?;
        let label = Database::open_to_read(&path).ok()?.properties().ok()?.automatic?;
        let modified_ms = metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_millis();
        let shelved = Self { bytes: metadata.len(), modified_at: Timestamp(modified_ms.try_into().ok()?), label, path };
        (*shelved.path.file_name()? == *shelved.label.file_name).then_some(shelved)
    }
}

impl Library {
    pub fn new(folder: PathBuf, cap_bytes: u64) -> Self {
        Self { folder, cap_bytes: Arc::new(cap_bytes.into()) }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn set_cap(&self, bytes: u64) {
        self.cap_bytes.store(bytes, Ordering::Relaxed);
    }

    /// The one written last comes first.
    pub fn list(&self) -> Vec<Shelved> {
        let paths = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut all: Vec<Shelved> = paths.filter_map(Shelved::read).collect();
        all.sort_by_key(|shelved| std::cmp::Reverse(shelved.modified_at));
        all
    }

    pub fn begin(&self, cluster: &Address, job_id: &str, job_name: &str) -> Result<Recording, Error> {
        let mut folder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder).map_err(|cause| Error::writing(&self.folder, &cause))?;
        let file_name =
            format!("{}-{:08x}.{SNAPSHOT_EXTENSION}", file_stem(job_name, Timestamp::now()), fastrand::u32(..));
        let path = self.folder.join(&file_name);
        let label = Automatic {
            file_name,
            cluster: checksum(cluster),
            job_id: job_id.to_owned(),
            job_name: job_name.to_owned(),
        };
        Recording::record(&path, Some(label))
    }

    /// The size that no recording should exceed, when together they are over the cap. The largest give way first.
    fn fair_share(&self, all: &[Shelved]) -> Option<u64> {
        let cap_bytes = self.cap_bytes.load(Ordering::Relaxed);
        let mut sizes: Vec<u64> = all.iter().map(|shelved| shelved.bytes).collect();
        sizes.sort_unstable();
        let mut left = (sizes.iter().sum::<u64>() > cap_bytes).then_some(cap_bytes / 100 * TRIMMED_PERCENT)?;
        for (n, size) in sizes.iter().enumerate() {
            let share = left / (sizes.len() - n) as u64;
            if *size > share {
                return Some(share);
            }
            left -= size;
        }
        None
    }

    /// Trims `own`, and those that nobody is recording. Other recorders trim theirs.
    pub fn make_room(&self, own: Option<&mut Recording>) -> Result<(), Error> {
        let all = self.list();
        let Some(share) = self.fair_share(&all) else { return Ok(()) };
        own.map(|recording| recording.trim_to(share)).transpose()?;
        let mut cannot_shrink: Vec<&Shelved> = Vec::new();
        for shelved in all.iter().filter(|shelved| shelved.bytes > share && !WriteLock::is_taken(&shelved.path)) {
            let Ok(mut recording) = shelved.resume() else { continue };
            recording.trim_to(share)?;
            if recording.storage.database.file_bytes()? > share {
                cannot_shrink.push(shelved);
            }
        }
        // With very many recordings, even the last few checkpoints of each are too much. The oldest go whole.
        while let Some(oldest) = cannot_shrink.pop().filter(|_| self.fair_share(&self.list()).is_some()) {
            oldest.delete()?;
        }
        Ok(())
    }
}

fn checksum(cluster: &Address) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(cluster.to_string().as_bytes());
    crc.sum()
}
