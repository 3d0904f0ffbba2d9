//! Sets a charge beside the subtask's peers, which is what tells one cause from another.

use super::flow::{At, Flow};
use crate::analysis::stats::median;
use crate::model::{Bytes, Charge, ChargeKind, Millis, Sizes};

/// A smaller part of the path decides nothing, and comparing it would cost a pass over the job.
const COMPARED_FROM_PERCENT: u64 = 10;
/// A TaskManager's quickest subtask must take this many times the median of the others.
const TASKMANAGER_FACTOR: u64 = 3;

pub fn charge(flow: &Flow<'_>, kind: ChargeKind, at: At, ms: u64, total_ms: u64) -> Charge {
    let is_compared = ms >= total_ms / 100 * COMPARED_FROM_PERCENT;
    let peers = || flow.subtasks_of(at.operator).filter(move |&peer| is_compared && peer != at);
    let others =
        (0..flow.times.len()).filter(|&operator| is_compared && kind == ChargeKind::Untimed && operator != at.operator);
    let aligning_ms = flow
        .times(at)
        .filter(|_| kind == ChargeKind::Queue)
        .map_or(0, |times| times.snapshot_start - times.first_barrier);
    Charge {
        kind,
        subtask: flow.name(at),
        time: Millis(ms),
        aligning: Millis(aligning_ms.min(ms)),
        was_cut_off: kind == ChargeKind::Async && flow.times(at).is_some_and(|times| times.was_cut_off),
        peers_time: median(peers().filter_map(|peer| own_ms(flow, kind, peer))).map(Millis),
        other_operators_time: median(
            others.flat_map(|o| flow.subtasks_of(o)).filter_map(|other| own_ms(flow, kind, other)),
        )
        .map(Millis),
        state: state_bytes(flow, at).map(Bytes),
        peers_state: median(peers().filter_map(|peer| state_bytes(flow, peer))).map(Bytes),
        full_state: full_state_bytes(flow, at).map(Bytes),
        peers_full_state: median(peers().filter_map(|peer| full_state_bytes(flow, peer))).map(Bytes),
        in_flight: flow.subtask(at).report().and_then(|report| report.sizes.persisted),
        is_taskmanager_wide: is_compared && is_taskmanager_wide(flow, kind, at, ms),
    }
}

fn own_ms(flow: &Flow<'_>, kind: ChargeKind, at: At) -> Option<u64> {
    let times = flow.times(at)?;
    Some(match kind {
        ChargeKind::Queue => times.last_barrier().saturating_sub(flow.sent_to(at).latest),
        ChargeKind::Sync => times.sync,
        ChargeKind::Async => times.upload,
        ChargeKind::Untimed => times.untimed,
    })
}

/// Unknown when the upload was cut off, because the sizes then cover only the finished parts.
fn whole_sizes(flow: &Flow<'_>, at: At) -> Option<Sizes> {
    Some(flow.subtask(at).report().filter(|_| flow.times(at).is_some_and(|times| !times.was_cut_off))?.sizes)
}

fn state_bytes(flow: &Flow<'_>, at: At) -> Option<u64> {
    let sizes = whole_sizes(flow, at)?;
    Some(sizes.checkpointed.or(sizes.state)?.0.saturating_sub(sizes.persisted.unwrap_or_default().0))
}

fn full_state_bytes(flow: &Flow<'_>, at: At) -> Option<u64> {
    let sizes = whole_sizes(flow, at).filter(|sizes| sizes.checkpointed.is_some())?;
    Some(sizes.state?.0.saturating_sub(sizes.persisted.unwrap_or_default().0))
}

/// All the time that a subtask lost by itself, in whichever phase a pause or a slow disk caught it.
fn lateness_ms(flow: &Flow<'_>, at: At) -> Option<u64> {
    let (times, sent) = (flow.times(at)?, flow.sent_to(at));
    let waited =
        times.first_barrier.saturating_sub(sent.earliest).max(times.last_barrier().saturating_sub(sent.latest));
    Some(waited + times.sync + times.upload + times.untimed)
}

fn is_taskmanager_wide(flow: &Flow<'_>, kind: ChargeKind, at: At, ms: u64) -> bool {
    let Some(taskmanager) = flow.subtask(at).taskmanager.as_deref() else { return false };
    // How many subtasks of the operator are there, if all of them were slow and the rest were not.
    let slow_there = |operator: usize| {
        let lateness = |is_there: bool| {
            let placed = flow.subtasks_of(operator).filter(move |&s| {
                flow.subtask(s).taskmanager.as_deref().is_some_and(|id| (id == taskmanager) == is_there)
            });
            placed.filter_map(|subtask| lateness_ms(flow, subtask))
        };
        let quickest = lateness(true).min().filter(|&quickest| quickest >= ms / TASKMANAGER_FACTOR)?;
        (quickest >= median(lateness(false))?.saturating_mul(TASKMANAGER_FACTOR)).then(|| lateness(true).count())
    };
    let Some(slow_peers) = slow_there(at.operator) else { return false };
    match kind {
        // Storage is reached through the process, so one slow upload among equals points at it.
        ChargeKind::Async => true,
        ChargeKind::Sync | ChargeKind::Untimed if slow_peers > 1 => true,
        ChargeKind::Queue if slow_peers > 1 && flow.inputs[at.operator].is_empty() => true,
        _ => {
            let held_back = pointwise_ancestors(flow, at.operator);
            (0..flow.times.len()).any(|operator| !held_back[operator] && slow_there(operator).is_some())
        }
    }
}

/// The operator, and those that feed it pointwise. Their subtasks share its slots and its backpressure.
fn pointwise_ancestors(flow: &Flow<'_>, operator: usize) -> Vec<bool> {
    let mut is_ancestor = vec![false; flow.times.len()];
    is_ancestor[operator] = true;
    for later in (0..=operator).rev() {
        for edge in flow.inputs[later].iter().filter(|edge| edge.is_pointwise) {
            is_ancestor[edge.from] |= is_ancestor[later];
        }
    }
    is_ancestor
}
