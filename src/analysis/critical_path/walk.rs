use super::flow::{At, Flow, Times};
use super::peers;
use crate::model::{Charge, ChargeKind, FailureKind, Millis, SubtaskStatus};

/// Untimed time was a flush if the barrier was at least this share of it late downstream.
const FLUSH_SHARE: f64 = 0.8;

/// The critical path, from a source to the last subtask to report. Its charges add up to that subtask's time.
/// Empty while any subtask is missing, unless one that reported was too late by itself.
pub fn walk(flow: &Flow<'_>) -> Vec<Charge> {
    let reported = flow.all().filter_map(|at| Some((at, flow.times(at)?)));
    // Acknowledgements arrive in batches, so of those that tie, the one with the most to show for its time is taken.
    let Some((mut at, times)) = reported.max_by_key(|(_, times)| (times.end, times.end - times.untimed)) else {
        return Vec::new();
    };

    let checkpoint = &flow.detail.checkpoint;
    // An unaligned upload that was cut off may only have been waiting for those that are missing.
    let is_too_late = checkpoint.failure_kind == Some(FailureKind::Expired)
        && checkpoint.duration < Some(Millis(times.end))
        && !(times.was_cut_off && flow.detail.may_be_unaligned);
    if !is_too_late && flow.detail.subtasks().any(|subtask| matches!(subtask.status, SubtaskStatus::Missing)) {
        return Vec::new();
    }

    let mut backwards: Vec<(ChargeKind, At, u64)> = vec![(ChargeKind::Untimed, at, times.untimed)];
    let mut arrived = times.last_barrier();
    match (awaited_neighbour(flow, &times), awaited_barrier(flow, &times)) {
        (Some((neighbour, own)), _) => {
            let until = (own.snapshot_start + own.sync + own.untimed).min(times.end - times.untimed);
            let sync = own.sync.min(until - own.snapshot_start);
            backwards.extend([
                (ChargeKind::Async, at, times.end - times.untimed - until),
                (ChargeKind::Sync, neighbour, sync),
                (ChargeKind::Untimed, neighbour, until - own.snapshot_start - sync),
            ]);
            (at, arrived) = (neighbour, own.snapshot_start);
        }
        (None, Some((receiver, until))) => {
            backwards.push((ChargeKind::Async, at, times.end - times.untimed - until));
            (at, arrived) = (receiver, until);
        }
        (None, None) => backwards.extend([(ChargeKind::Async, at, times.upload), (ChargeKind::Sync, at, times.sync)]),
    }
    while let Some((sender, sender_times)) = last_sender(flow, at, arrived) {
        // Clocks differ a little, so a barrier can seem to arrive before it was sent.
        let (ready, flush) = (sender_times.snapshot_start.min(arrived), flush(&sender_times, arrived));
        backwards.extend([(ChargeKind::Queue, at, arrived - ready - flush), (ChargeKind::Untimed, sender, flush)]);
        (at, arrived) = (sender, ready);
    }
    backwards.push((ChargeKind::Queue, at, arrived));

    let total_ms: u64 = backwards.iter().map(|&(_, _, ms)| ms).sum();
    let charges = backwards.into_iter().rev().filter(|&(_, _, ms)| ms > 0);
    charges.map(|(kind, at, ms)| peers::charge(flow, kind, at, ms, total_ms)).collect()
}

/// How long `sender` held back a barrier that arrived downstream at `arrived`.
fn flush(sender: &Times, arrived: u64) -> u64 {
    let late = arrived.saturating_sub(sender.snapshot_start);
    if late as f64 >= sender.untimed as f64 * FLUSH_SHARE { sender.untimed.min(late) } else { 0 }
}

fn last_sender(flow: &Flow<'_>, at: At, arrived: u64) -> Option<(At, Times)> {
    let senders = flow.inputs[at.operator]
        .iter()
        .flat_map(|&edge| flow.senders(at, edge).map(move |subtask| At { operator: edge.from, subtask }));
    senders
        .filter_map(|sender| Some((sender, flow.times(sender)?)))
        .max_by_key(|(_, times)| times.snapshot_start + flush(times, arrived))
}

/// An unaligned snapshot's async also waits for other subtasks' barriers: for its own to leave their queues or
/// time out, and for those of the subtasks that share its file of in-flight data.
/// Returns the subtask whose barriers came last, and when, if that was during this upload.
fn awaited_barrier(flow: &Flow<'_>, times: &Times) -> Option<(At, u64)> {
    let arrivals =
        flow.all().filter(|_| flow.detail.may_be_unaligned).filter_map(|at| Some((at, flow.times(at)?.last_barrier())));
    let (receiver, arrived) = arrivals.max_by_key(|&(_, arrived)| arrived)?;
    (arrived > times.last_barrier() + times.sync).then_some((receiver, arrived.min(times.end - times.untimed)))
}

/// The file of in-flight data that several subtasks share stays open while one of them flushes or snapshots.
/// Returns the subtask that did so for nearly all of this upload.
fn awaited_neighbour(flow: &Flow<'_>, times: &Times) -> Option<(At, Times)> {
    let (upload_start, upload_end) = (times.last_barrier() + times.sync, times.end - times.untimed);
    let covered = |own: &Times| {
        (own.snapshot_start + own.sync + own.untimed)
            .min(upload_end)
            .saturating_sub(own.snapshot_start.max(upload_start))
    };
    let others = flow.all().filter(|_| flow.detail.may_be_unaligned).filter_map(|at| Some((at, flow.times(at)?)));
    let (neighbour, own) = others.max_by_key(|(_, own)| covered(own))?;
    let is_most_of_it = covered(&own) > 0 && covered(&own) as f64 >= times.upload as f64 * FLUSH_SHARE;
    (is_most_of_it && times.upload > times.untimed).then_some((neighbour, own))
}

/// A queue is real, and not the jitter after a bottleneck, from one part in this many of the longest.
pub const REAL_QUEUE_FRACTION: u64 = 5;

/// The charge that most explains one checkpoint. Queueing spreads upstream, so all of it counts for the last real queue.
pub fn holder(path: &[Charge]) -> Option<&Charge> {
    let queues = || path.iter().filter(|charge| charge.kind == ChargeKind::Queue);
    let queued_ms = queues().fold(0_u64, |sum, charge| sum.saturating_add(charge.time.0));
    let own = path.iter().filter(|charge| charge.kind != ChargeKind::Queue).max_by_key(|charge| charge.time);
    let least_ms = queues().map(|charge| charge.time.0).max().unwrap_or(0) / REAL_QUEUE_FRACTION;
    own.filter(|own| own.time.0 >= queued_ms).or_else(|| queues().rfind(|charge| charge.time.0 >= least_ms))
}
