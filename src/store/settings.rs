//! Saved connections, recent files and preferences, in one JSON file.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Error, Overwrite, write_text};
use crate::flink::{Address, AddressError, ConnectionOptions, Target};

const FORMAT_VERSION: u32 = 2;
const DEFAULT_RECORDINGS_CAP_MIB: u64 = 2_048;
const MAX_RECENT_FILES: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedConnection {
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

    pub fn connection_mut(&mut self, name: &str) -> Option<&mut SavedConnection> {
        self.connections.iter_mut().find(|connection| connection.name == name)
    }

    /// Adds the connection, or puts it in the place of the one called `replaces`.
    pub fn put_connection(&mut self, replaces: Option<&str>, connection: SavedConnection) {
        let name = replaces.unwrap_or(&connection.name);
        match self.connections.iter().position(|saved| saved.name == name) {
            Some(n) => self.connections[n] = connection,
            None => self.connections.push(connection),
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
        serde_json::from_value(file.content).map_err(damaged)
    }

    /// Reads the file again first, so that another window's changes stay, and a file it cannot read is never replaced.
    pub fn update(&self, change: impl FnOnce(&mut Settings)) -> Result<(), Error> {
        let mut settings = self.load()?;
        change(&mut settings);
        if let Some(folder) = self.path.parent() {
            std::fs::create_dir_all(folder)
                .map_err(|cause| Error::Write { path: self.path.clone(), cause: cause.to_string() })?;
        }
        let json = serde_json::to_string_pretty(&Versioned { version: FORMAT_VERSION, content: settings });
        let json = json.map_err(|cause| Error::Write { path: self.path.clone(), cause: cause.to_string() })?;
        write_text(&self.path, Overwrite::Replace, &(json + "\n"))
    }
}
