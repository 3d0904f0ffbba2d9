use super::flow::{At, Flow};
use crate::model::{Stall, SubtaskStatus};

/// More than this many silent subtasks are not listed.
const MAX_LISTED: usize = 32;

/// The subtasks that have not reported although all their barriers were sent. Others may only be waiting.
pub fn stalls(flow: &Flow<'_>) -> Vec<Stall> {
    let is_missing = |at: At| matches!(flow.subtask(at).status, SubtaskStatus::Missing);
    let has_sent = has_sent_barriers(flow, is_missing);
    let all_have_sent: Vec<bool> = has_sent.iter().map(|subtasks| subtasks.iter().all(|&sent| sent)).collect();
    let is_fed = |at: At| {
        let mut edges = flow.inputs[at.operator].iter();
        edges.all(|&edge| {
            all_have_sent[edge.from]
                || (edge.is_pointwise && has_sent[edge.from][flow.senders(at, edge)].iter().all(|&sent| sent))
        })
    };
    let stall = |operator: usize| {
        let silent: Vec<At> = flow.subtasks_of(operator).filter(|&at| is_missing(at) && is_fed(at)).collect();
        let is_few = silent.len() <= MAX_LISTED.min(flow.times[operator].len().div_ceil(2));
        Some(Stall {
            operator: flow.name(*silent.first()?).operator,
            subtasks: silent.iter().filter(|_| is_few).map(|&at| flow.name(at)).collect(),
            passed_barrier_on: silent.iter().all(|at| has_sent[operator][at.subtask]),
        })
    };
    (0..flow.times.len()).filter_map(stall).collect()
}

/// By operator and subtask: it has reported, or one that it sends to has acknowledged.
fn has_sent_barriers(flow: &Flow<'_>, is_missing: impl Fn(At) -> bool) -> Vec<Vec<bool>> {
    let mut has_sent: Vec<Vec<bool>> =
        (0..flow.times.len()).map(|operator| flow.subtasks_of(operator).map(|at| !is_missing(at)).collect()).collect();
    for (operator, edges) in flow.inputs.iter().enumerate() {
        for &edge in edges {
            let acknowledged = flow.subtasks_of(operator).filter(|&at| flow.subtask(at).acknowledgement().is_some());
            for receiver in acknowledged.take(if edge.is_pointwise { usize::MAX } else { 1 }) {
                has_sent[edge.from][flow.senders(receiver, edge)].fill(true);
            }
        }
    }
    has_sent
}
