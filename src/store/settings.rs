//! Saved connections, recent files and preferences, in one JSON file.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Error, Overwrite, private, write_text};
use crate::flink::{Address, AddressError, ConnectionOptions, Target};

const FORMAT_VERSION: u32 = 2;
const DEFAULT_RECORDINGS_CAP_MIB: u64 = 2_048;
const MAX_RECENT_FILES: usize = 12;
const LOCK_TRIES: u32 = 2_000;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedConnection {
    /// How every window knows it, whatever it is called. Another URL takes another id.
    #[serde(default)]
    pub id: String,
    pub name: String,
    /// Never holds credentials.
    pub url: String,
    #[serde(flatten)]
    pub options: ConnectionOptions,
    /// These are watched again at the next start.
    #[serde(default)]
    pub watched: Vec<WatchedJob>,
}

impl SavedConnection {
    pub fn target(&self) -> Result<Target, AddressError> {
        Ok(Target { options: self.options.clone(), ..self.url.parse::<Address>()?.into() })
    }

    pub fn new_id() -> String {
        format!("{:016x}", fastrand::u64(..))
    }

    /// Takes the fields that differ between `before` and `after`, and keeps its own for the rest.
    fn with_edit(&self, before: &Self, after: &Self) -> Option<Self> {
        let [own, before, after] = [self, before, after].map(serde_json::to_value);
        let (mut own, before, after) = (own.ok()?, before.ok()?, after.ok()?);
        for (field, value) in after.as_object()?.iter().filter(|(field, value)| before[field] != **value) {
            own[field] = value.clone();
        }
        serde_json::from_value(own).ok()
    }
}

/// `wanted`, or else the first of "wanted (2)", "wanted (3)" and so on that is not taken.
pub fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2_u64..).map(|number| format!("{wanted} ({number})"));
    [wanted.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WatchedJob {
    pub id: String,
    pub name: String,
    /// When it returns under a new id, the recording goes on there.
    pub follows: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ThemeChoice {
    #[default]
    System,
    Dark,
    Light,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub connections: Vec<SavedConnection>,
    /// Newest first.
    pub recent_files: Vec<PathBuf>,
    pub utc: bool,
    pub theme: ThemeChoice,
    /// For all automatic recordings together.
    pub recordings_cap_mib: u64,
    /// On the desktop, when a watched job turns unhealthy.
    pub notifies: bool,
    pub layout: Layout,
}

/// How the window was left.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub size_points: Option<[u16; 2]>,
    pub is_maximized: bool,
    pub hides_sidebar: bool,
    /// By name, how far each line between two cards has been dragged.
    pub splits_points: BTreeMap<String, i16>,
    /// As `--view` names it.
    pub view: String,
    pub open_files: Vec<PathBuf>,
    /// The path of the file that was shown, or the live job's id and connection.
    pub shown: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            connections: Vec::new(),
            recent_files: Vec::new(),
            utc: false,
            theme: ThemeChoice::default(),
            recordings_cap_mib: DEFAULT_RECORDINGS_CAP_MIB,
            notifies: false,
            layout: Layout::default(),
        }
    }
}

impl Settings {
    pub fn recordings_cap_bytes(&self) -> u64 {
        self.recordings_cap_mib.saturating_mul(1 << 20)
    }

    pub fn connection(&self, name: &str) -> Option<&SavedConnection> {
        self.connections.iter().find(|connection| connection.name == name)
    }

    pub fn connection_mut(&mut self, id: &str) -> Option<&mut SavedConnection> {
        self.connections.iter_mut().find(|connection| connection.id == id)
    }

    /// Adds `after`, or makes the edit that led to it from `before`. Returns it as it now stands.
    ///
    /// Whatever another window has saved meanwhile stays, so it may get another name or keyring entry.
    pub fn put_connection(&mut self, before: Option<&SavedConnection>, after: SavedConnection) -> SavedConnection {
        let position = |id: &str| self.connections.iter().position(|saved| saved.id == id);
        let edited = before.and_then(|before| {
            let n = position(&before.id)?;
            let stored = &self.connections[n];
            if before.id == after.id {
                Some((n, stored.with_edit(before, &after)?))
            } else {
                // What was set for one cluster must be neither lost nor carried over to another.
                (stored.options == before.options).then(|| (n, after.clone()))
            }
        });
        let (n, mut connection) = match (edited, position(&after.id)) {
            (Some((n, edited)), _) => {
                self.connections.remove(n);
                (n, edited)
            }
            (None, Some(n)) => return self.connections[n].clone(),
            (None, None) => {
                let options = ConnectionOptions { keyring_entry: String::new(), ..after.options };
                (self.connections.len(), SavedConnection { options, ..after })
            }
        };
        connection.name = free_name(&connection.name, |name| self.connection(name).is_some());
        self.connections.insert(n, connection.clone());
        connection
    }

    pub fn remove_connection(&mut self, id: &str) -> Option<SavedConnection> {
        let n = self.connections.iter().position(|saved| saved.id == id)?;
        Some(self.connections.remove(n))
    }

    /// One window watched `before` and now watches `now`. The jobs of other windows stay.
    pub fn change_watched(&mut self, connection_id: &str, before: &[WatchedJob], now: &[WatchedJob]) {
        let Some(SavedConnection { watched, .. }) = self.connection_mut(connection_id) else { return };
        let is_among = |jobs: &[WatchedJob], id: &str| jobs.iter().any(|job| job.id == id);
        watched.retain(|job| is_among(now, &job.id) || !is_among(before, &job.id));
        for job in now {
            match watched.iter_mut().find(|known| known.id == job.id) {
                Some(known) => known.clone_from(job),
                None => watched.push(job.clone()),
            }
        }
    }

    /// An entry that has no id, or a copied one, takes its name, so that every window arrives at the same.
    fn give_ids(&mut self) {
        for n in 0..self.connections.len() {
            let (own, all) = (&self.connections[n], &self.connections);
            if own.id.is_empty() || all[..n].iter().any(|earlier| earlier.id == own.id) {
                self.connections[n].id = free_name(&own.name, |id| all.iter().any(|other| other.id == id));
            }
        }
    }

    /// A file that is listed already keeps its place, so that the list does not move under a click.
    pub fn note_recent_file(&mut self, path: &Path) {
        // JSON cannot hold a name that is not Unicode.
        if path.to_str().is_some() && !self.recent_files.iter().any(|recent| recent == path) {
            self.recent_files.insert(0, path.to_owned());
            self.recent_files.truncate(MAX_RECENT_FILES);
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

#[derive(Clone, Debug)]
pub struct SettingsFile {
    path: PathBuf,
    pub recordings_folder: PathBuf,
}

impl SettingsFile {
    pub fn in_folder(folder: &Path) -> Self {
        Self { path: folder.join("settings.json"), recordings_folder: folder.join("recordings") }
    }

    /// In `BARRIERSCOPE_CONFIG_DIR`, or else the system's folders for configuration and for data.
    pub fn of_user() -> Self {
        let chosen = std::env::var_os("BARRIERSCOPE_CONFIG_DIR").and_then(|folder| std::path::absolute(folder).ok());
        let within = |system: Option<PathBuf>| {
            Self::in_folder(&chosen.clone().unwrap_or(system.unwrap_or_default().join("barrierscope")))
        };
        Self { path: within(dirs::config_dir()).path, ..within(dirs::data_local_dir()) }
    }

    pub fn load(&self) -> Result<Settings, Error> {
        let path = || self.path.clone();
        let bytes = match std::fs::read(&self.path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Settings::default()),
            read => read.map_err(|cause| Error::Read { path: path(), cause })?,
        };
        let text = std::io::read_to_string(encoding_rs_io::DecodeReaderBytes::new(&bytes[..]))
            .map_err(|cause| Error::Read { path: path(), cause })?;
        let damaged = |cause: serde_json::Error| Error::DamagedSettings { path: path(), cause: cause.to_string() };
        let file: Versioned<serde_json::Value> = serde_json::from_str(&text).map_err(damaged)?;
        if file.version > FORMAT_VERSION {
            return Err(Error::Newer { path: path(), found: file.version, supported: FORMAT_VERSION });
        }
        let mut settings: Settings = serde_json::from_value(file.content).map_err(damaged)?;
        settings.give_ids();
        Ok(settings)
    }

    /// Reads, changes and writes under a lock, so that another window's changes stay.
    /// A file that it cannot read is never replaced.
    pub fn update<T>(&self, change: impl FnOnce(&mut Settings) -> T) -> Result<T, Error> {
        let failed = |cause: String| Error::Write { path: self.path.clone(), cause };
        let _lock = self.lock().map_err(|cause| failed(cause.to_string()))?;
        let mut settings = self.load()?;
        let outcome = change(&mut settings);
        let json = serde_json::to_string_pretty(&Versioned { version: FORMAT_VERSION, content: settings });
        write_text(&self.path, Overwrite::Replace, &(json.map_err(|cause| failed(cause.to_string()))? + "\n"))?;
        Ok(outcome)
    }

    /// On a file of its own, because each write replaces the settings. It is never removed, or two could hold it.
    fn lock(&self) -> std::io::Result<File> {
        self.path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let file = private().create(true).append(true).open(self.path.with_extension("lock"))?;
        // A holder that has been suspended must not keep this window from quitting.
        for _ in 0..LOCK_TRIES {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
                // Some network file systems have no locks, and the settings must be saved there too.
                Ok(()) | Err(TryLockError::Error(_)) => return Ok(file),
            }
        }
        Err(std::io::Error::other("another Barrierscope keeps it locked"))
    }
}
