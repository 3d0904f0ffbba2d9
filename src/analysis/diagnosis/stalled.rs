//! Checkpoints that never finish: `stuck-subtask`, or the bottleneck that starves them.

use super::bottleneck::{self, BUSY_FROM};
use super::evidence::Evidence;
use super::load::Load;
use super::{Finding, Kind, Place, slow_taskmanager};
use crate::model::percent;
use crate::model::{Checkpoint, Millis, Operator, Stall, SubtaskRef};

/// Busy for all of the time that the metric covers.
const SATURATED_FROM: f32 = 0.99;
/// Flink's default for how many subtasks write their in-flight data to one file.
const SUBTASKS_PER_FILE: usize = 5;

pub fn find(evidence: &Evidence<'_>) -> Option<Finding> {
    let stalled = &evidence.stalled;
    let cost = stalled.iter().fold(Millis::ZERO, |sum, checkpoint| sum.saturating_add(evidence.elapsed(checkpoint)));
    let stops_at = |checkpoint: &&Checkpoint, operator: &Operator| {
        checkpoint.stalls().iter().any(|stall| stall.operator == operator.id)
    };
    // As buffers fill, barriers stop ever earlier. The furthest that they got is nearest to the cause.
    let furthest = evidence
        .job
        .operators
        .iter()
        .rfind(|operator| stalled.iter().any(|checkpoint| stops_at(checkpoint, operator)))?;
    let finding =
        explain(evidence, stalled, furthest).filter(|_| evidence.is_failing || evidence.is_worth_naming(cost))?;
    Some(finding.costing(
        cost,
        stalled.iter().rfind(|checkpoint| stops_at(checkpoint, furthest)).map(|checkpoint| checkpoint.key),
    ))
}

fn explain<'a>(evidence: &Evidence<'a>, stalled: &[&Checkpoint], furthest: &'a Operator) -> Option<Finding> {
    let (job, load) = (evidence.job, Load::of(evidence.job));
    let stalls = stalled.iter().flat_map(|checkpoint| checkpoint.stalls());
    let there: Vec<&Stall> = stalls.filter(|stall| stall.operator == furthest.id).collect();
    let silent: Vec<&SubtaskRef> =
        there.last()?.subtasks.iter().filter(|s| there.iter().all(|stall| stall.subtasks.contains(s))).collect();
    let is_snapshotting = there.iter().all(|stall| stall.passed_barrier_on);
    let effect = match stalled {
        [only] => format!("holds up checkpoint {}", only.key.id),
        several => evidence.holds_up(several.len()),
    };

    if let Some(finding) = on_one_taskmanager(evidence, stalled, furthest, &effect) {
        return Some(finding);
    }
    if is_snapshotting {
        let reason =
            "It passed its barriers on and has not reported since, so it is in its snapshot call or its upload.";
        return Some(match silent.first() {
            Some(subtask) => stuck(evidence, subtask, &effect).because(reason),
            None => unexplained(evidence, furthest, "does not finish its snapshot in time").because(reason),
        });
    }

    let operator = bottleneck::locate(evidence, furthest);
    let busiest = load.busiest(&operator.id).filter(|busiest| busiest.busy >= BUSY_FROM);
    let is_sink = job.outputs(&operator.id).next().is_none();
    // Without current metrics, silence in mid-graph may be that of a victim.
    if busiest.is_none() && !is_sink {
        let reason = "No barrier gets past it. It is stuck, flushing, or held back by an operator after it; the metrics do not say which.";
        return Some(unexplained(evidence, operator, "or an operator after it stops the barriers").because(reason));
    }
    let by_timing = silent.first().copied().filter(|_| operator.id == furthest.id);
    let by_load =
        busiest.as_ref().filter(|b| b.stands_out() || operator.parallelism == 1).map(|busiest| &busiest.subtask);
    let suspect = by_load.or(by_timing);
    let holds_back = operator.inputs.iter().any(|input| load.is_held_back(&input.from));
    if suspect.is_none() && !(busiest.is_some() && holds_back) {
        let reason = "Its barriers were sent, and it is not known to hold anything back. It may be in a flush, its snapshot call or its upload.";
        return Some(unexplained(evidence, operator, "does not report in time").because(reason));
    }
    let finding = bottleneck::explain(evidence, operator, suspect, &effect);
    let rates = load.rates(&operator.id);
    Some(match suspect {
        Some(subtask) if finding.kind == Kind::Backpressure && !makes_progress(evidence, stalled, operator) => {
            let how_busy = busiest.as_ref().filter(|busiest| busiest.subtask == *subtask).map(|busiest| {
                format!("It is {} busy and not backpressured, and no barrier gets past it.", percent(busiest.busy))
            });
            stuck(evidence, subtask, &effect)
                .because(how_busy.unwrap_or_else(|| "Its peers and all that feed it report.".to_owned()))
        }
        None if rates.is_some_and(|rates| rates.sum == 0.0) && busiest.is_some() => {
            Finding::new(Kind::StuckSubtask, format!("{} {effect}", job.operator_label(&operator.id)))
                .at(Place::operator(&operator.id))
                .because("Its subtasks are busy, and have read no record for a minute.")
                .advise(STUCK_ADVICE)
        }
        _ => finding.because("Barriers do not get through before the timeout."),
    })
}

/// When the several subtasks that the latest checkpoint waits for are all in one process.
fn on_one_taskmanager(
    evidence: &Evidence<'_>,
    stalled: &[&Checkpoint],
    furthest: &Operator,
    effect: &str,
) -> Option<Finding> {
    let (load, stalls) = (Load::of(evidence.job), stalled.last()?.stalls());
    let silent: Vec<&SubtaskRef> = stalls.iter().flat_map(|stall| &stall.subtasks).collect();
    let id = silent.first()?.taskmanager.as_ref()?;
    // Where barriers have got further before, or nothing is known of backpressure, the silent ones may be victims.
    let is_free = |operator: &str| {
        evidence.job.outputs(operator).next().is_none()
            || (load.backpressured(operator).is_some() && !load.is_held_back(operator))
    };
    let is_their_own_doing = stalls.iter().all(|stall| {
        !stall.subtasks.is_empty()
            && (stall.passed_barrier_on
                || (is_free(&stall.operator) && stalls.iter().any(|stall| stall.operator == furthest.id)))
    });
    if silent.len() < 2 || !is_their_own_doing || silent.iter().any(|subtask| subtask.taskmanager.as_ref() != Some(id))
    {
        return None;
    }
    let all_there = format!("The {} subtasks that have not reported are all on {id}.", silent.len());
    let may_share_a_file =
        evidence.job.checkpointing.config().is_some_and(|config| config.unaligned) && silent.len() <= SUBTASKS_PER_FILE;
    if !may_share_a_file {
        let finding = Finding::new(Kind::SlowTaskManager, format!("{id} {effect}")).at(Place::taskmanager(id));
        return Some(finding.because(all_there).advise(slow_taskmanager::ADVICE));
    }
    let is_alone_busy = |subtask: &&SubtaskRef| {
        load.busiest(&subtask.operator)
            .is_some_and(|b| b.subtask.index == subtask.index && b.busy >= BUSY_FROM && b.alike.len() == 1)
    };
    let sharing = "In an unaligned checkpoint they share one file, so one that is stuck silences the rest.";
    Some(match silent.iter().copied().filter(is_alone_busy).collect::<Vec<&SubtaskRef>>()[..] {
        [culprit] => stuck(evidence, culprit, effect).because(format!("{all_there} Only this one is busy. {sharing}")),
        _ => Finding::new(Kind::Unexplained, format!("{id}, or one subtask on it, {effect}"))
            .at(Place::taskmanager(id))
            .because(format!("{all_there} {sharing}"))
            .advise("Take a thread dump of that TaskManager while a checkpoint is in progress."),
    })
}

/// Whether records still move through the operator, however slowly.
fn makes_progress(evidence: &Evidence<'_>, stalled: &[&Checkpoint], operator: &Operator) -> bool {
    let missing = |checkpoint: &Checkpoint| checkpoint.digest.as_ref().map_or(0, |digest| digest.missing);
    let Some(since) = stalled.first().map(|first| first.key.triggered_at) else { return true };
    // Behind a stuck subtask the buffers only fill, so barriers never get further than they did before.
    let after: Vec<&Checkpoint> =
        evidence.recent.iter().copied().filter(|c| c.key.triggered_at >= since && c.digest.is_some()).collect();
    let got_further = after.windows(2).any(|pair| missing(pair[1]) < missing(pair[0]));
    // Rates lag by a minute. One that is positive counts only if the subtask has been saturated for as long,
    // and what it holds back still lets some work through to its peers.
    let load = Load::of(evidence.job);
    let is_saturated = load
        .busiest(&operator.id)
        .is_some_and(|b| b.busy >= SATURATED_FROM && b.peers_busy.is_none_or(|peers| peers > 0.0));
    let holds_back = operator.inputs.iter().any(|input| load.is_held_back(&input.from));
    let lowest_rate = load.rates(&operator.id).map(|rates| rates.min);
    lowest_rate != Some(0.0) && (got_further || (lowest_rate.is_some() && is_saturated && holds_back))
}

const STUCK_ADVICE: &str =
    "Take a thread dump of its TaskManager to see what it waits for, and give that call a timeout.";

fn stuck(evidence: &Evidence<'_>, subtask: &SubtaskRef, effect: &str) -> Finding {
    Finding::new(Kind::StuckSubtask, format!("{} {effect}", evidence.describe(subtask)))
        .at(subtask)
        .advise(STUCK_ADVICE)
}

fn unexplained(evidence: &Evidence<'_>, operator: &Operator, what: &str) -> Finding {
    Finding::new(Kind::Unexplained, format!("{} {what}", evidence.job.operator_label(&operator.id)))
        .at(Place::operator(&operator.id))
        .advise("Take thread dumps of its TaskManagers while a checkpoint is in progress.")
}
