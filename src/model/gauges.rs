//! The metrics that are read only of suspects and sources, during trouble.

use std::collections::BTreeMap;

use super::{Millis, Timestamp};

/// Of one operator. What its Flink or its connector does not report is missing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gauges {
    pub read_at: Timestamp,
    /// The longest that any subtask's thread was out of reach, in about the last minute. It shows once that has ended.
    pub mailbox_latency: Option<Millis>,
    /// These three are of all subtasks together.
    pub timers_per_second: Option<f64>,
    pub pending_records: Option<u64>,
    pub source_records_per_second: Option<f64>,
    /// What each subtask of a source sends on. `None` is no watermark yet.
    pub subtask_watermarks: BTreeMap<u32, Option<Timestamp>>,
    pub split_watermarks: BTreeMap<String, Option<Timestamp>>,
}
