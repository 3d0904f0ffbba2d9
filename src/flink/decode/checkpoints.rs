use serde::Deserialize;
use serde_json::Value;

use super::{Long, parse};
use crate::flink::{Answer, Error};
use crate::model::{
    Checkpoint, CheckpointKey, CheckpointKind, CheckpointStatus, Counts, FailureKind, LifetimeStats, Restore, Sizes,
    Spread, Timestamp,
};

#[derive(Debug, PartialEq)]
pub struct CheckpointList {
    pub counts: Counts,
    pub lifetime: LifetimeStats,
    pub latest_restore: Option<Restore>,
    pub latest_ack_at: Option<Timestamp>,
    pub oldest_in_history: Option<i64>,
    /// Flink's history, and the latest of each kind even if it has left the history. Newest first.
    pub checkpoints: Vec<Checkpoint>,
}

#[derive(Deserialize)]
struct WireList {
    counts: WireCounts,
    summary: Option<WireSummary>,
    latest: Option<WireLatest>,
    history: Vec<WireCheckpoint>,
}

#[derive(Deserialize)]
struct WireCounts {
    total: Long,
    in_progress: Long,
    completed: Long,
    failed: Long,
    restored: Long,
}

#[derive(Deserialize)]
struct WireSummary {
    end_to_end_duration: Option<Value>,
    state_size: Option<Value>,
    checkpointed_size: Option<Value>,
    processed_data: Option<Value>,
    persisted_data: Option<Value>,
}

#[derive(Default, Deserialize)]
struct WireLatest {
    completed: Option<WireCheckpoint>,
    savepoint: Option<WireCheckpoint>,
    failed: Option<WireCheckpoint>,
    restored: Option<WireRestore>,
}

#[derive(Deserialize)]
struct WireRestore {
    id: i64,
    restore_timestamp: i64,
    is_savepoint: Option<bool>,
    external_path: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum WireStatus {
    InProgress,
    Completed,
    Failed,
}

impl From<WireStatus> for CheckpointStatus {
    fn from(status: WireStatus) -> Self {
        match status {
            WireStatus::InProgress => Self::InProgress,
            WireStatus::Completed => Self::Completed,
            WireStatus::Failed => Self::Failed,
        }
    }
}

#[derive(Deserialize)]
struct WireCheckpoint {
    id: i64,
    status: WireStatus,
    is_savepoint: Option<bool>,
    checkpoint_type: Option<String>,
    trigger_timestamp: i64,
    latest_ack_timestamp: Long,
    end_to_end_duration: Long,
    state_size: Long,
    checkpointed_size: Long,
    processed_data: Long,
    persisted_data: Long,
    num_subtasks: Long,
    num_acknowledged_subtasks: Long,
    external_path: Option<String>,
    discarded: Option<bool>,
    failure_message: Option<String>,
}

impl From<WireCheckpoint> for Checkpoint {
    fn from(wire: WireCheckpoint) -> Self {
        let status = CheckpointStatus::from(wire.status);
        Self {
            key: CheckpointKey { triggered_at: Timestamp(wire.trigger_timestamp), id: wire.id },
            status,
            kind: match wire.checkpoint_type.as_deref() {
                Some("SYNC_SAVEPOINT") => CheckpointKind::StopSavepoint,
                _ if wire.is_savepoint == Some(true) => CheckpointKind::Savepoint,
                Some("UNALIGNED_CHECKPOINT") => CheckpointKind::Unaligned,
                // Before 1.16 there is no such type; this is the rule by which later versions give it.
                _ if wire.persisted_data.count() > Some(0) => CheckpointKind::Unaligned,
                _ => CheckpointKind::Checkpoint,
            },
            // While in progress, Flink's figure is the time to the latest acknowledgement.
            duration: wire.end_to_end_duration.millis().filter(|_| status.is_finished()),
            acknowledged: wire.num_acknowledged_subtasks.small_count(),
            subtasks: wire.num_subtasks.small_count(),
            sizes: Sizes {
                state: wire.state_size.bytes(),
                checkpointed: wire.checkpointed_size.bytes(),
                processed: wire.processed_data.bytes(),
                persisted: wire.persisted_data.bytes(),
            },
            external_path: wire.external_path.filter(|path| is_addressable(path)),
            discarded: wire.discarded == Some(true),
            failure_kind: (status == CheckpointStatus::Failed)
                .then(|| failure_kind(wire.failure_message.as_deref().unwrap_or_default())),
            failure_message: wire.failure_message,
            digest: None,
        }
    }
}

/// The message holds the text of Flink's `CheckpointFailureReason`, sometimes after a prefix.
fn failure_kind(message: &str) -> FailureKind {
    let reasons = [
        ("expired before completing", FailureKind::Expired),
        ("Asynchronous task checkpoint", FailureKind::Storage),
        ("while triggering the checkpoint", FailureKind::JobManagerStorage),
        ("to finalize checkpoint", FailureKind::JobManagerStorage),
        ("Trigger checkpoint failure", FailureKind::NotTriggered),
        ("task is closing", FailureKind::TaskClosing),
        ("partially closed", FailureKind::TaskClosing),
        ("was declined.", FailureKind::Declined),
    ];
    reasons.into_iter().find(|(text, _)| message.contains(text)).map_or(FailureKind::Interrupted, |(_, kind)| kind)
}

/// Checkpoints kept in the JobManager's memory have a placeholder for a path.
fn is_addressable(path: &str) -> bool {
    path != "<checkpoint-not-externally-addressable>"
}

pub(super) fn one(answer: &Answer) -> Result<Checkpoint, Error> {
    Ok(parse::<WireCheckpoint>(answer)?.into())
}

pub(super) fn list(answer: &Answer) -> Result<CheckpointList, Error> {
    let WireList { counts, summary, latest, history } = parse(answer)?;
    let WireLatest { completed, savepoint, failed, restored } = latest.unwrap_or_default();
    // One that seems to be from after the newest is from before the clock stepped back.
    let newest_at = history.iter().max_by_key(|entry| entry.id).map(|newest| newest.trigger_timestamp);
    let by_this_clock = history.iter().filter(|entry| Some(entry.trigger_timestamp) <= newest_at);
    let latest_ack_at = by_this_clock.filter_map(|entry| entry.latest_ack_timestamp.timestamp()).max();
    let oldest_in_history = history.iter().map(|entry| entry.id).min();
    let entries = history.into_iter().chain([completed, savepoint, failed].into_iter().flatten());
    let mut checkpoints: Vec<Checkpoint> = entries.map(Checkpoint::from).collect();
    checkpoints.sort_by_key(|checkpoint| std::cmp::Reverse(checkpoint.key));
    checkpoints.dedup_by_key(|checkpoint| checkpoint.key);

    let count = |value: Long| value.count().unwrap_or(0);
    // An empty summary is all zeros.
    let lifetime = summary.filter(|_| count(counts.completed) > 0).map(|summary| LifetimeStats {
        duration_ms: spread(summary.end_to_end_duration),
        state_bytes: spread(summary.state_size),
        checkpointed_bytes: spread(summary.checkpointed_size),
        processed_bytes: spread(summary.processed_data),
        persisted_bytes: spread(summary.persisted_data),
    });
    Ok(CheckpointList {
        counts: Counts {
            triggered: count(counts.total),
            in_progress: count(counts.in_progress),
            completed: count(counts.completed),
            failed: count(counts.failed),
            restored: count(counts.restored),
        },
        lifetime: lifetime.unwrap_or_default(),
        latest_restore: restored.map(|restore| Restore {
            checkpoint_id: restore.id,
            restored_at: Timestamp(restore.restore_timestamp),
            from_savepoint: restore.is_savepoint == Some(true),
            external_path: restore.external_path.filter(|path| is_addressable(path)),
        }),
        latest_ack_at,
        oldest_in_history,
        checkpoints,
    })
}

/// Percentiles are absent in 1.13, and the string "NaN" when there are no samples.
fn spread(summary: Option<Value>) -> Option<Spread> {
    let summary = summary?;
    let field = |name: &str| Some(summary.get(name)?.as_f64().filter(|&value| value >= 0.0)?.round() as u64);
    Some(Spread {
        min: field("min")?,
        average: field("avg")? as f64,
        p50: field("p50"),
        p95: field("p95"),
        p99: field("p99"),
        max: field("max")?,
    })
}
