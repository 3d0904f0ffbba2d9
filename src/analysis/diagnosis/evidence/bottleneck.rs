//! Finds the operator that holds the others back.

use super::{Charges, Evidence};
use crate::analysis::critical_path::REAL_QUEUE_FRACTION;
use crate::analysis::stats::median;
use crate::model::{ChargeKind, Checkpoint, Millis, Operator, OperatorId};

/// Less busy than this, an operator is not the bottleneck now.
pub const BUSY_FROM: f32 = 0.2;
/// An operator this busy, before a quiet one, is the bottleneck even though the quiet one has a queue too.
const SATURATED_FROM: f32 = 0.8;
/// An operator's buffers are full when a subtask persists this much, and one part in this many of the job's most.
const FULL_BUFFERS_BYTES: u64 = 128 << 10;
const FULL_BUFFERS_SHARE: u64 = 5;
/// Barriers that wait this long in quick checkpoints have met a queue.
const QUEUE_TRACE: Millis = Millis(500);

/// Where barriers waited on the critical paths.
pub struct Queues<'a> {
    pub all: Charges<'a>,
    /// The operator that they waited for.
    pub operator: &'a Operator,
    /// Those in front of that operator itself.
    pub own: Charges<'a>,
}

impl<'a> Evidence<'a> {
    /// `None` unless waiting is a real part of the studied checkpoints.
    pub fn queues(&self) -> Option<Queues<'a>> {
        let all = Some(self.charges.of_kind(ChargeKind::Queue)).filter(|all| self.is_worth_naming(all.cost()))?;
        let by_operator = all.grouped(|charge| &charge.subtask.operator);
        let least = Millis(by_operator.values().map(Charges::cost).max()?.0 / REAL_QUEUE_FRACTION);
        let is_queued = |operator: &&Operator| by_operator.get(&operator.id).is_some_and(|own| own.cost() >= least);
        let queued: Vec<&Operator> = self.job.operators.iter().map(|operator| &**operator).filter(is_queued).collect();

        let last = *queued.last()?;
        let is_quiet = self.load.busy(last).is_some_and(|busy| busy < BUSY_FROM) && !self.load.is_held_back(&last.id);
        let is_saturated = |o: &&Operator| is_quiet && !o.is_source() && self.load.busy(o) >= Some(SATURATED_FROM);
        let operator = self.bottleneck(queued.iter().copied().rfind(is_saturated).unwrap_or(last));
        Some(Queues { own: by_operator.get(&operator.id).cloned().unwrap_or_default(), operator, all })
    }

    /// Whether these waits began as the checkpoint before completed, which is when sinks commit.
    pub fn follow_completions(&self, waits: &Charges<'_>) -> bool {
        let min_pause = self.job.checkpointing.config().and_then(|config| config.min_pause).unwrap_or_default();
        let follows = |&(checkpoint, waited_ms): &(&Checkpoint, u64)| {
            self.predecessor(checkpoint).is_some_and(|before| {
                let pause = checkpoint.key.triggered_at.since(before.ended_at()).saturating_sub(min_pause);
                before.is_completed_checkpoint() && pause.0 <= waited_ms / 2
            })
        };
        waits.by_checkpoint().filter(follows).count() * 2 > waits.checkpoints()
    }

    /// Queueing spreads upstream, so the cause is `start` or lies after it.
    pub fn bottleneck(&self, start: &'a Operator) -> &'a Operator {
        if self.load.backpressured(&start.id).is_none() {
            let full = self.with_full_buffers();
            let reached = self.reachable(start, |operator| full.contains(&&operator.id));
            return reached.into_iter().rfind(|operator| full.contains(&&operator.id)).unwrap_or(start);
        }
        // Busy alone proves nothing for a source, which counts its waiting for input as work.
        let reached = self.reachable(start, |operator| self.load.is_held_back(&operator.id));
        let scored = reached.into_iter().filter(|operator| !operator.is_source()).filter_map(|operator| {
            let busy = self.load.busy(operator).filter(|&busy| busy >= BUSY_FROM)?;
            Some((operator, busy - self.load.backpressured(&operator.id)?))
        });
        scored.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(start, |(operator, _)| operator)
    }

    /// `start`, and whatever an operator that `passes_on` sends to, upstream first.
    fn reachable(&self, start: &'a Operator, passes_on: impl Fn(&Operator) -> bool) -> Vec<&'a Operator> {
        let mut reached: Vec<&Operator> = Vec::new();
        let mut passing: Vec<&OperatorId> = Vec::new();
        for operator in &self.job.operators {
            if operator.id == start.id || operator.inputs.iter().any(|input| passing.contains(&&input.from)) {
                reached.push(operator);
                passing.extend(passes_on(operator).then_some(&operator.id));
            }
        }
        reached
    }

    /// The operators that usually persist much in-flight data, upstream first. Those after a bottleneck persist none.
    pub fn with_full_buffers(&self) -> Vec<&'a OperatorId> {
        let fullest_subtask = |operator: &Operator| {
            let digests = self.recent.iter().filter_map(|checkpoint| checkpoint.operator_digest(&operator.id));
            median(digests.filter_map(|digest| Some(digest.most_persisted?.0))).unwrap_or(0)
        };
        let persisted: Vec<(&OperatorId, u64)> =
            self.job.operators.iter().map(|operator| (&operator.id, fullest_subtask(operator))).collect();
        let most = persisted.iter().map(|&(_, bytes)| bytes).max().unwrap_or(0);
        let least = FULL_BUFFERS_BYTES.max(most / FULL_BUFFERS_SHARE);
        persisted.into_iter().filter(|&(_, bytes)| bytes >= least).map(|(id, _)| id).collect()
    }

    /// Whether recent checkpoints show full buffers at all, as in-flight data or as time.
    pub fn has_traces_of_queues(&self) -> bool {
        let real_part = Millis(self.usual_duration().unwrap_or_default().0 / REAL_QUEUE_FRACTION);
        self.usual_queueing() >= QUEUE_TRACE.max(real_part) || !self.with_full_buffers().is_empty()
    }

    pub fn usual_queueing(&self) -> Millis {
        let queued_ms = |checkpoint: &&Checkpoint| {
            let queues = checkpoint.critical_path().iter().filter(|charge| charge.kind == ChargeKind::Queue);
            queues.fold(Millis::ZERO, |sum, charge| sum.saturating_add(charge.time)).0
        };
        Millis(median(self.recent.iter().map(queued_ms)).unwrap_or(0))
    }
}
