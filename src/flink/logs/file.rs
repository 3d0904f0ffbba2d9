//! The log files that a process serves, and those attached to a recording.

use serde::Deserialize;

use crate::flink::answer::parse;
use crate::flink::endpoint::process_path;
use crate::flink::{Answer, Error};
use crate::model::{Bytes, Process, Timestamp};

const CURRENT_LOG: &str = "Current log";
const STANDARD_OUTPUT: &str = "Standard output";
/// An attached log's path keeps it apart from earlier ones, and keeps its time zone.
const TIME_QUERY: &str = "?attached-at-ms=";
const OFFSET_QUERY: &str = "&utc-offset-ms=";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogFile {
    pub name: String,
    pub path: String,
    /// At most.
    pub bytes: Option<Bytes>,
    /// Of each listed file that it may be.
    pub modified_at: Vec<Timestamp>,
}

impl LogFile {
    pub fn list_path(process: &Process) -> String {
        format!("{}/logs", process_path(process))
    }

    /// The process's own log first. Its folder may hold those of others, and Flink does not say which is whose.
    pub fn list(process: &Process, listing: Option<&Answer>) -> Result<Vec<Self>, Error> {
        #[derive(Deserialize)]
        struct Wire {
            logs: Vec<WireFile>,
        }
        #[derive(Deserialize)]
        struct WireFile {
            name: String,
            size: u64,
            mtime: Option<i64>,
        }

        let mut listed = listing.map(parse::<Wire>).transpose()?.map(|wire| wire.logs).unwrap_or_default();
        listed.sort_by(|a, b| (b.mtime, &a.name).cmp(&(a.mtime, &b.name)));
        let file = |name: &str, path: &str, candidates: Vec<&WireFile>| Self {
            name: name.to_owned(),
            path: format!("{}/{path}", process_path(process)),
            bytes: candidates.iter().map(|file| Bytes(file.size)).max(),
            modified_at: candidates.iter().filter_map(|file| file.mtime.map(Timestamp)).collect(),
        };
        let ending_in = |ending: &str| listed.iter().filter(|file| file.name.ends_with(ending)).collect();
        let own = [file(CURRENT_LOG, "log", ending_in(".log")), file(STANDARD_OUTPUT, "stdout", ending_in(".out"))];
        let named = listed.iter().map(|named| file(&named.name, &format!("logs/{}", named.name), vec![named]));
        Ok(own.into_iter().chain(named).collect())
    }

    pub fn is_current_log(&self) -> bool {
        self.name.ends_with(CURRENT_LOG)
    }

    pub fn attachment_path(&self, utc_offset_ms: Option<i64>) -> String {
        let offset = utc_offset_ms.map(|ms| format!("{OFFSET_QUERY}{ms}")).unwrap_or_default();
        format!("{}{TIME_QUERY}{}{offset}", self.path, Timestamp::now().0)
    }

    pub fn is_attachment(path: &str) -> bool {
        path.contains(TIME_QUERY)
    }

    /// `None` unless `path` is of one of this process's logs.
    pub fn attached(process: &Process, path: &str) -> Option<Self> {
        let name = match path.strip_prefix(&process_path(process))?.split_once(TIME_QUERY)?.0 {
            "/log" => CURRENT_LOG,
            "/stdout" => STANDARD_OUTPUT,
            other => other.strip_prefix("/logs/")?,
        };
        Some(Self { name: name.to_owned(), path: path.to_owned(), bytes: None, modified_at: Vec::new() })
    }

    pub(super) fn attached_offset_ms(&self) -> Option<i64> {
        self.path.split_once(OFFSET_QUERY)?.1.parse().ok()
    }
}
