use std::sync::Arc;

use serde::Deserialize;

use super::parse;
use crate::flink::answer::root_cause;
use crate::flink::{Answer, Error};
use crate::model::{JobException, Timestamp};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wire {
    exception_history: Option<WireHistory>,
}

#[derive(Deserialize)]
struct WireHistory {
    entries: Vec<WireEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireEntry {
    stacktrace: String,
    timestamp: i64,
    task_name: Option<String>,
    /// Since Flink 1.17.
    task_manager_id: Option<Arc<str>>,
    concurrent_exceptions: Option<Vec<WireEntry>>,
}

pub(super) fn history(answer: &Answer) -> Result<Vec<JobException>, Error> {
    let entries = parse::<Wire>(answer)?.exception_history.map(|history| history.entries).unwrap_or_default();
    Ok(entries.into_iter().map(exception).collect())
}

fn exception(entry: WireEntry) -> JobException {
    JobException {
        at: Timestamp(entry.timestamp),
        root_cause: root_cause(&entry.stacktrace),
        task: entry.task_name.as_deref().and_then(task),
        taskmanager: entry.task_manager_id,
        is_from_checkpoints: entry.stacktrace.contains("Exceeded checkpoint tolerable failure threshold"),
        trace: entry.stacktrace.into(),
        concurrent: entry.concurrent_exceptions.unwrap_or_default().into_iter().map(exception).collect(),
    }
}

/// "enrich (2/6) - execution #3" counts from one.
fn task(name: &str) -> Option<(String, u32)> {
    let (operator, position) = name.rsplit_once(" (")?;
    Some((operator.to_owned(), position.split_once('/')?.0.parse::<u32>().ok()?.checked_sub(1)?))
}
