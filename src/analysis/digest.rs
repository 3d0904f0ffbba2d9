use super::critical_path::{self, Flow};
use crate::model::{
    Charge, CheckpointDetail, Digest, LastAck, Millis, OperatorDigest, OperatorDigests, OperatorRows, PackedList,
    Phases, Sizes, SubtaskStatus,
};

/// `None` when no subtask row was recorded.
pub fn digest(detail: &CheckpointDetail) -> Option<Digest> {
    let whole = detail.operators.iter().filter(|rows| rows.subtasks.len() >= rows.parallelism as usize);
    let operators: Vec<(&str, OperatorDigest)> =
        whole.map(|rows| (&*rows.operator.id, operator_digest(rows))).collect();
    let acks = operators.iter().filter_map(|(id, operator)| Some((*id, operator.last_ack?)));
    let flow = Flow::new(detail);
    let critical_path = flow.as_ref().map(critical_path::walk).unwrap_or_default();
    (!detail.operators.is_empty()).then(|| Digest {
        has_every_subtask: detail.unrecorded_subtasks() == 0,
        missing: operators.iter().map(|(_, operator)| u64::from(operator.missing)).sum(),
        last_ack: acks.max_by_key(|(_, ack)| ack.end_to_end).map(|(id, ack)| (id.into(), ack)),
        longest_blocking: operators.iter().filter_map(|(_, operator)| operator.longest_blocking).max(),
        operators: OperatorDigests::new(&operators),
        stalls: flow.as_ref().filter(|_| critical_path.is_empty()).map(critical_path::stalls).unwrap_or_default(),
        critical_phases: Phases::sum_of(critical_path.iter().flat_map(Charge::phases)),
        critical_path: PackedList::new(&critical_path),
        skewed_clocks: flow.as_ref().map(critical_path::skewed_clocks).unwrap_or_default(),
    })
}

fn operator_digest(rows: &OperatorRows) -> OperatorDigest {
    let acks = || rows.subtasks.iter().filter_map(|subtask| Some((subtask.index, subtask.acknowledgement()?)));
    let starts = || acks().filter_map(|(_, report)| report.breakdown.phases.snapshot_start());
    let snapshots = acks().filter_map(|(_, report)| {
        Some(report.timings.end_to_end.saturating_sub(report.breakdown.phases.snapshot_start()?))
    });
    OperatorDigest {
        last_snapshot_start: starts().max(),
        mean_snapshot_start: starts()
            .fold(Millis::ZERO, Millis::saturating_add)
            .0
            .checked_div(starts().count() as u64)
            .map(Millis),
        longest_snapshot: snapshots.max(),
        missing: rows.subtasks.iter().filter(|subtask| subtask.status == SubtaskStatus::Missing).count() as u32,
        sizes: acks().map(|(_, report)| report.sizes).reduce(Sizes::plus).unwrap_or_default(),
        most_persisted: acks().filter_map(|(_, report)| report.sizes.persisted).max(),
        longest_blocking: acks().filter_map(|(_, report)| report.breakdown.phases.blocking()).max(),
        last_ack: acks().max_by_key(|(_, report)| report.timings.end_to_end).map(|(subtask, report)| LastAck {
            subtask,
            end_to_end: report.timings.end_to_end,
            phases: report.breakdown.phases,
        }),
    }
}
