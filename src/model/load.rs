//! How hard subtasks work, from Flink's metrics. These describe the last minute or the whole attempt, not a checkpoint.

use std::sync::Arc;

use super::{Bytes, Millis, Timestamp};

/// Java's smallest long stands for "none yet".
pub const NO_WATERMARK: Timestamp = Timestamp(i64::MIN);

/// Shares of the time, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Utilisation {
    /// Not measured for some sources.
    pub busy: Option<f32>,
    pub backpressured: f32,
}

impl Utilisation {
    pub fn idle(self) -> Option<f32> {
        Some((1.0 - self.busy? - self.backpressured).max(0.0))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SubtaskLoad {
    pub index: u32,
    pub taskmanager: Option<Arc<str>>,
    pub utilisation: Option<Utilisation>,
    /// Flink's word for it, such as `RUNNING`.
    pub status: String,
    /// These four count from the start of its attempt.
    pub records_in: Option<u64>,
    pub records_out: Option<u64>,
    pub bytes_in: Option<Bytes>,
    pub bytes_out: Option<Bytes>,
    /// Of its inputs, in event time.
    pub watermark: Option<Timestamp>,
    pub schedule: Option<Schedule>,
    pub records_per_second: Option<f64>,
    /// How long its attempt took to restore its state and open its operators.
    pub initializing: Option<Millis>,
}

/// When an attempt entered each of [`Schedule::STAGES`], and when it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    pub entered_at: [Option<Timestamp>; 5],
    pub ended_at: Option<Timestamp>,
}

impl Schedule {
    pub const STAGES: [&str; 5] = ["created", "scheduled", "deploying", "initializing", "running"];
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rates {
    pub input: Option<InputRates>,
    /// Records out per second, of all subtasks.
    pub output: Option<f64>,
}

/// Records in per second, over an operator's subtasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InputRates {
    pub min: f64,
    pub max: f64,
    pub sum: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OperatorLoad {
    pub subtasks: Vec<SubtaskLoad>,
    pub rates: Option<InputRates>,
    pub records_out_per_second: Option<f64>,
    /// Flink has said that some subtask has had no watermark yet.
    pub lacks_watermarks: bool,
    /// The utilisation is of the last minute, and not of the whole attempt.
    pub is_recent: bool,
}
