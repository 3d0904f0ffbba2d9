use serde::Deserialize;

use super::checkpoints::WireStatus;
use super::{Long, parse};
use crate::flink::{Answer, Error};
use crate::model::{CheckpointStatus, Millis, OperatorId, Sizes, Timestamp, Timings};

/// One operator's subtasks in one checkpoint, as Flink gave them.
#[derive(Debug)]
pub struct OperatorReport {
    pub operator: OperatorId,
    /// Of the checkpoint, when Flink answered.
    pub status: CheckpointStatus,
    /// Worked out from an acknowledgement, because the answer does not name its checkpoint's trigger time.
    pub triggered_at: Option<Timestamp>,
    /// By index; `None` for a subtask that has not reported.
    pub subtasks: Vec<(u32, Option<RawSubtask>)>,
}

#[derive(Clone, Copy, Debug)]
pub struct RawSubtask {
    pub timings: Timings,
    pub sizes: Sizes,
    pub unaligned: bool,
    pub aborted: bool,
}

#[derive(Deserialize)]
struct Wire {
    status: WireStatus,
    subtasks: Vec<WireSubtask>,
}

#[derive(Deserialize)]
struct WireSubtask {
    index: u32,
    status: WireSubtaskStatus,
    ack_timestamp: Long,
    end_to_end_duration: Long,
    state_size: Long,
    checkpointed_size: Long,
    checkpoint: Option<WireSnapshot>,
    alignment: Option<WireAlignment>,
    start_delay: Long,
    unaligned_checkpoint: Option<bool>,
    aborted: Option<bool>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum WireSubtaskStatus {
    /// Only means that there is a report, which may be of an abort.
    Completed,
    #[serde(other)]
    PendingOrFailed,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct WireSnapshot {
    sync: Long,
    r#async: Long,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct WireAlignment {
    processed: Long,
    persisted: Long,
    duration: Long,
}

pub(super) fn report(answer: &Answer, operator: OperatorId) -> Result<OperatorReport, Error> {
    let wire: Wire = parse(answer)?;
    // An end-to-end time of zero may have been clamped.
    let triggered_at = wire.subtasks.iter().find_map(|subtask| {
        let end_to_end_ms = subtask.end_to_end_duration.0.filter(|&ms| ms > 0)?;
        Some(Timestamp(subtask.ack_timestamp.timestamp()?.0 - end_to_end_ms))
    });
    let mut subtasks: Vec<(u32, Option<RawSubtask>)> = Vec::with_capacity(wire.subtasks.len());
    for subtask in &wire.subtasks {
        let raw = match (&subtask.status, subtask.end_to_end_duration.millis()) {
            (WireSubtaskStatus::PendingOrFailed, _) => None,
            (WireSubtaskStatus::Completed, Some(end_to_end)) => Some(raw_subtask(subtask, end_to_end)),
            (WireSubtaskStatus::Completed, None) => {
                let cause = format!("subtask {} has no end-to-end duration", subtask.index);
                return Err(Error::Unreadable { path: answer.path.clone(), cause });
            }
        };
        subtasks.push((subtask.index, raw));
    }
    subtasks.sort_by_key(|&(index, _)| index);
    Ok(OperatorReport { operator, status: wire.status.into(), triggered_at, subtasks })
}

fn raw_subtask(wire: &WireSubtask, end_to_end: Millis) -> RawSubtask {
    let (snapshot, alignment) = (wire.checkpoint.unwrap_or_default(), wire.alignment.unwrap_or_default());
    let aborted = wire.aborted == Some(true);
    // An alignment that an abort cut short is reported as 0 ms, with no processed bytes.
    let alignment_was_open = aborted && alignment.processed == Long(Some(-1));
    RawSubtask {
        timings: Timings {
            end_to_end,
            start_delay: wire.start_delay.millis(),
            alignment: alignment.duration.millis().filter(|&ms| !alignment_was_open || ms > Millis::ZERO),
            sync: snapshot.sync.millis(),
            asynchronous: snapshot.r#async.millis(),
        },
        sizes: Sizes {
            state: wire.state_size.bytes(),
            checkpointed: wire.checkpointed_size.bytes(),
            processed: alignment.processed.bytes(),
            persisted: alignment.persisted.bytes(),
        },
        unaligned: wire.unaligned_checkpoint == Some(true),
        aborted,
    }
}
