use super::flow::{At, Flow};
use crate::model::{Stall, SubtaskStatus};

/// More than this many silent subtasks are not listed.
const MAX_LISTED: usize = 32;

/// The most upstream subtasks that have not reported. Those behind them may only be waiting for their barriers.
pub fn stalls(flow: &Flow<'_>) -> Vec<Stall> {
    let is_missing = |at: At| matches!(flow.subtask(at).status, SubtaskStatus::Missing);
    let has_missing: Vec<bool> =
        (0..flow.times.len()).map(|operator| flow.subtasks_of(operator).any(is_missing)).collect();
    let is_fed = |at: At| {
        flow.inputs[at.operator].iter().all(|&edge| {
            let is_silent = |subtask: usize| is_missing(At { operator: edge.from, subtask });
            !has_missing[edge.from] || (edge.is_pointwise && !flow.senders(at, edge).any(is_silent))
        })
    };
    let stall = |operator: usize| {
        let silent: Vec<At> = flow.subtasks_of(operator).filter(|&at| is_missing(at) && is_fed(at)).collect();
        let first = *silent.first()?;
        let is_few = silent.len() <= MAX_LISTED.min(flow.times[operator].len().div_ceil(2));
        Some(Stall {
            operator: flow.name(first).operator,
            subtasks: silent.iter().filter(|_| is_few).map(|&at| flow.name(at)).collect(),
            passed_barrier_on: flow.receivers(first).any(|receiver| flow.subtask(receiver).acknowledgement().is_some()),
        })
    };
    (0..flow.times.len()).filter(|&operator| has_missing[operator]).filter_map(stall).collect()
}
