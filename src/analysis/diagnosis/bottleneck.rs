//! Finds the operator that holds the others back, and says why it does.

use super::evidence::Evidence;
use super::load::Load;
use super::options::unaligned_option;
use super::{Finding, Kind, Place};
use crate::analysis::stats::median;
use crate::model::percent;
use crate::model::{Guarantee, Job, Operator, OperatorId, SubtaskRef};

/// Less busy than this, an operator is not the bottleneck now.
pub const BUSY_FROM: f32 = 0.2;
/// A subtask that reads this many times as much as its peers has a hot key.
const SKEW_FACTOR: f64 = 2.0;
/// An operator's buffers are full when a subtask persists this much, and one part in this many of the job's most.
const FULL_BUFFERS_BYTES: u64 = 128 << 10;
const FULL_BUFFERS_SHARE: u64 = 5;

/// Queueing spreads upstream, so the cause is `start` or lies after it.
pub fn locate<'a>(evidence: &Evidence<'a>, start: &'a Operator) -> &'a Operator {
    let (job, load) = (evidence.job, Load::of(evidence.job));
    if load.backpressured(&start.id).is_none() {
        let full = with_full_buffers(evidence);
        let reached = reachable(job, start, |operator| full.contains(&&operator.id));
        return reached.into_iter().rfind(|operator| full.contains(&&operator.id)).unwrap_or(start);
    }
    // Busy alone proves nothing for a source, which counts its waiting for input as work.
    let candidates =
        reachable(job, start, |operator| load.is_held_back(&operator.id)).into_iter().filter(|o| !o.inputs.is_empty());
    let scored = candidates.filter_map(|operator| {
        let busy = load.busiest(&operator.id)?.busy;
        (busy >= BUSY_FROM).then_some((operator, busy - load.backpressured(&operator.id)?))
    });
    scored.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(start, |(operator, _)| operator)
}

/// `start`, and whatever an operator that `passes_on` sends to, upstream first.
fn reachable<'a>(job: &'a Job, start: &'a Operator, passes_on: impl Fn(&Operator) -> bool) -> Vec<&'a Operator> {
    let mut reached: Vec<&Operator> = Vec::new();
    let mut passing: Vec<&OperatorId> = Vec::new();
    for operator in &job.operators {
        if operator.id == start.id || operator.inputs.iter().any(|input| passing.contains(&&input.from)) {
            reached.push(operator);
            passing.extend(passes_on(operator).then_some(&operator.id));
        }
    }
    reached
}

/// The operators that usually persist much in-flight data, upstream first. Those after a bottleneck persist none.
pub fn with_full_buffers<'a>(evidence: &Evidence<'a>) -> Vec<&'a OperatorId> {
    let fullest_subtask = |operator: &Operator| {
        let digests = evidence.recent.iter().filter_map(|c| c.operator_digest(&operator.id));
        median(digests.filter_map(|digest| Some(digest.most_persisted?.0))).unwrap_or(0)
    };
    let persisted: Vec<(&OperatorId, u64)> =
        evidence.job.operators.iter().map(|operator| (&operator.id, fullest_subtask(operator))).collect();
    let least =
        FULL_BUFFERS_BYTES.max(persisted.iter().map(|&(_, bytes)| bytes).max().unwrap_or(0) / FULL_BUFFERS_SHARE);
    persisted.into_iter().filter(|&(_, bytes)| bytes >= least).map(|(id, _)| id).collect()
}

/// `suspect` is the subtask that the timing points at, and `effect` completes "<it> …".
pub fn explain(evidence: &Evidence<'_>, operator: &Operator, suspect: Option<&SubtaskRef>, effect: &str) -> Finding {
    let (job, load) = (evidence.job, Load::of(evidence.job));
    let name = job.operator_label(&operator.id);
    let busiest = load.busiest(&operator.id).filter(|busiest| busiest.busy >= BUSY_FROM);
    let outlier = match &busiest {
        Some(busiest) => busiest.stands_out().then_some(&busiest.subtask),
        None => suspect,
    };
    let how_busy = busiest.as_ref().map(|b| match b.peers_busy.filter(|_| b.stands_out()) {
        Some(peers) => {
            let alike: Vec<String> =
                b.alike.iter().filter(|s| s.index != b.subtask.index).map(|s| s.index.to_string()).collect();
            let also = match alike.len() {
                0 => String::new(),
                1..=3 => format!(", and subtask {} nearly so,", alike.join(" and ")),
                more => format!(", and {more} more nearly so,"),
            };
            format!("It is {} busy{also} while its peers are at {}.", percent(b.busy), percent(peers))
        }
        None => format!("It is {} busy.", percent(b.peers_busy.unwrap_or(b.busy))),
    });
    let how_busy = how_busy.unwrap_or_default();

    if let Some((subtask, skew)) =
        outlier.and_then(|s| Some((s, load.input_skew(s).filter(|&skew| skew >= SKEW_FACTOR)?)))
    {
        return Finding::new(Kind::DataSkew, format!("{} {effect}", evidence.describe(subtask)))
            .at(subtask)
            .because(how_busy)
            .because(format!("It reads {skew:.1}× as many records as they do."))
            .advise(
                "Spread the hot key, by salting it or by aggregating locally first. More parallelism will not help.",
            );
    }
    if let Some((busiest, taskmanager)) = busiest.as_ref().and_then(|b| Some((b, b.subtask.taskmanager.as_ref()?))) {
        let there =
            load.subtasks(&operator.id).iter().filter(|subtask| subtask.taskmanager.as_ref() == Some(taskmanager));
        if busiest.stands_out() && busiest.alike.len() > 1 && there.eq(busiest.alike.iter().copied()) {
            return Finding::new(Kind::SlowTaskManager, format!("{taskmanager} {effect}"))
                .at(Place::taskmanager(taskmanager))
                .because(format!("Only its subtasks of {name} are busy, and they read no more than the others."))
                .advise(super::slow_taskmanager::ADVICE);
        }
    }

    let could_go_unaligned = job
        .checkpointing
        .config()
        .is_some_and(|config| !config.unaligned && config.guarantee == Guarantee::ExactlyOnce);
    let relief = match could_go_unaligned && !operator.always_aligns() {
        false => "Buffer debloating would shrink the in-flight data meanwhile.".to_owned(),
        true => format!("Meanwhile {} or buffer debloating lets barriers through.", unaligned_option(job)),
    };
    // Timing alone cannot single out a subtask: with even work, the one with the longest queue is a matter of chance.
    let finding = match outlier.filter(|_| busiest.is_some()) {
        Some(subtask) => Finding::new(Kind::Backpressure, format!("{} {effect}", evidence.describe(subtask)))
            .at(subtask)
            .advise(format!("Take a thread dump to see why its records cost more. {relief}")),
        None => Finding::new(Kind::Backpressure, format!("{name} {effect}"))
            .at(Place::operator(&operator.id))
            .advise(format!("Speed it up or raise its parallelism. {relief}")),
    };
    let held_back = operator.inputs.iter().find(|input| load.is_held_back(&input.from));
    let victims = held_back.map(|input| format!("{} is backpressured by it.", job.operator_label(&input.from)));
    finding.because(how_busy).because(victims.unwrap_or_default())
}
