//! `backpressure` and `data-skew` in checkpoints that finish.

use super::bottleneck::{self, BUSY_FROM};
use super::evidence::{Charges, Evidence, SLOW_FLOOR};
use super::load::Load;
use super::{Finding, Kind, Place};
use crate::analysis::critical_path::REAL_QUEUE_FRACTION;
use crate::analysis::stats::median;
use crate::model::{Bytes, ChargeKind, Checkpoint, Millis, Operator};

/// An operator this busy, before a quiet one, is the bottleneck even though the quiet one has a queue too.
const SATURATED_FROM: f32 = 0.8;
/// Backpressure that checkpoints hardly show is reported from this share of the time.
const SUSTAINED_FROM: f32 = 0.3;

pub fn find(evidence: &Evidence<'_>, charges: &Charges<'_>) -> Option<Finding> {
    let queues = charges.only(|charge| charge.kind == ChargeKind::Queue);
    if evidence.is_worth_naming(queues.cost()) && queues.usual_time() >= Millis(SLOW_FLOOR.0 / 2) {
        on_the_critical_path(evidence, &queues)
    } else {
        hidden(evidence)
    }
}

fn on_the_critical_path(evidence: &Evidence<'_>, queues: &Charges<'_>) -> Option<Finding> {
    let (job, load) = (evidence.job, Load::of(evidence.job));
    let by_operator = queues.grouped(|charge| &charge.subtask.operator);
    let least = Millis(by_operator.values().map(Charges::cost).max()?.0 / REAL_QUEUE_FRACTION);
    let queued: Vec<&Operator> = job
        .operators
        .iter()
        .map(|o| &**o)
        .filter(|o| by_operator.get(&o.id).is_some_and(|c| c.cost() >= least))
        .collect();

    let busy = |operator: &Operator| load.busiest(&operator.id).map(|busiest| busiest.busy);
    let last = *queued.last()?;
    let is_quiet = busy(last).is_some_and(|busy| busy < BUSY_FROM) && !load.is_held_back(&last.id);
    let saturated =
        queued.iter().copied().rfind(|o| is_quiet && !o.inputs.is_empty() && busy(o) >= Some(SATURATED_FROM));
    let operator = bottleneck::locate(evidence, saturated.unwrap_or(last));

    let own = by_operator.get(&operator.id).cloned().unwrap_or_default();
    let (waited, effect) = (queues.usual_time(), evidence.holds_up(queues.checkpoints()));
    let starts_late_everywhere =
        operator.inputs.is_empty() && own.usual(|c| Some(c.peers_time?.0)) >= Some(own.usual_time().0 / 10 * 9);
    let finding = if starts_late_everywhere {
        let name = job.operator_label(&operator.id);
        Finding::new(Kind::Unexplained, format!("checkpoints start {waited} late at {name}"))
            .at(Place::operator(&operator.id))
            .because("Its subtasks are all equally late, so the delay may be the JobManager's, in a source coordinator or in creating the checkpoint's folder.")
            .advise("Look at the JobManager's log and garbage collection, and at whether the source's chain is blocked.")
    } else if load.backpressured(&operator.id).is_none()
        && job.outputs(&operator.id).any(|output| is_mostly_silent(evidence, output))
    {
        Finding::new(
            Kind::Unexplained,
            format!("barriers queue at {} or an operator after it", job.operator_label(&operator.id)),
        )
        .at(Place::operator(&operator.id))
        .because("Those after it do not report, and there are no metrics to say which of them is the bottleneck.")
        .advise("Check the live job, whose busy and backpressure metrics would say.")
    } else {
        let suspect = own.dominant(|charge| &charge.subtask).filter(|_| own.cost() > Millis::ZERO);
        bottleneck::explain(evidence, operator, suspect, &effect)
            .because(format!("Barriers queue for {waited} on their way there."))
    };
    Some(finding.costing(queues.cost(), queues.latest_checkpoint()))
}

fn is_mostly_silent(evidence: &Evidence<'_>, operator: &Operator) -> bool {
    let is_silent =
        |checkpoint: &&&Checkpoint| checkpoint.operator_digest(&operator.id).is_some_and(|digest| digest.missing > 0);
    evidence.slow.iter().filter(is_silent).count() * 2 > evidence.slow.len()
}

/// Whether recent checkpoints show full buffers at all, as in-flight data or as time.
pub fn has_traces(evidence: &Evidence<'_>) -> bool {
    let real_part = Millis(evidence.usual_duration().unwrap_or_default().0 / REAL_QUEUE_FRACTION);
    usual_queueing(evidence) >= SLOW_FLOOR.max(real_part) || !bottleneck::with_full_buffers(evidence).is_empty()
}

fn usual_queueing(evidence: &Evidence<'_>) -> Millis {
    let queued_ms = |checkpoint: &&Checkpoint| {
        let queues = checkpoint.critical_path().iter().filter(|charge| charge.kind == ChargeKind::Queue);
        queues.fold(Millis::ZERO, |sum, charge| sum.saturating_add(charge.time)).0
    };
    Millis(median(evidence.recent.iter().map(queued_ms)).unwrap_or(0))
}

/// Unaligned checkpoints, or a long interval, hide backpressure without curing it.
fn hidden(evidence: &Evidence<'_>) -> Option<Finding> {
    let (job, load) = (evidence.job, Load::of(evidence.job));
    let measured = job.operators.iter().filter_map(|operator| Some((&**operator, load.backpressured(&operator.id)?)));
    let start = match measured.max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((operator, share)) => (share >= SUSTAINED_FROM && has_traces(evidence)).then_some(operator)?,
        None => job.operator(bottleneck::with_full_buffers(evidence).last()?)?,
    };
    let operator = Some(bottleneck::locate(evidence, start)).filter(|operator| !load.is_held_back(&operator.id))?;
    let in_flight = median(evidence.recent.iter().filter_map(|checkpoint| Some(checkpoint.sizes.persisted?.0)))
        .filter(|&bytes| bytes > 0);
    let trace = match in_flight {
        Some(bytes) => format!("Unaligned checkpoints hide it, by storing {} of in-flight data each.", Bytes(bytes)),
        None => format!("Barriers queue for {} on their way there.", usual_queueing(evidence)),
    };
    let shown_by = evidence.recent.last().map(|checkpoint| checkpoint.key);
    Some(
        bottleneck::explain(evidence, operator, None, "is the job's bottleneck")
            .because(trace)
            .costing(Millis(1), shown_by),
    )
}
