use serde::{Deserialize, Serialize};

use crate::model::{TimeRange, Timestamp, Unread};

/// What a file says of itself, beside Flink's answers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Properties {
    pub note: String,
    /// The trigger times to which it was cut when it was saved.
    pub range: Option<TimeRange>,
    /// The recording that it was cut from went on after `range`.
    pub is_cut_short: bool,
    pub trimmed_until: Option<Timestamp>,
    /// What Flink was asked for and had not given, when the file was last written.
    pub unread: Vec<Unread>,
    /// Only a file with this may be trimmed.
    pub automatic: Option<RecordingLabel>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordingLabel {
    /// A file that has been renamed or copied is the user's.
    pub file_name: String,
    /// A checksum of the cluster's address, which itself is never stored.
    pub cluster: u32,
    pub job_id: String,
    pub job_name: String,
}
