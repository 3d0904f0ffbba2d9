//! A task thread that is in one long call. Barriers wait for it with no queue to blame, and cannot overtake it.

use super::prelude::*;
use crate::analysis::diagnosis::evidence::Queues;
use crate::model::{Millis, Operator, percent, thousands};

/// A task that commits for much of the time is at least this busy.
const COMMITTING_FROM: f32 = 0.5;

/// Why the wait cannot have been a queue of records. `None` if it can.
fn no_queue(evidence: &Evidence<'_>, Queues { operator, own, all }: &Queues<'_>) -> Option<&'static str> {
    let (load, config, waited) = (evidence.load, evidence.job.checkpointing.config()?, own.usual_time());
    let is_last = evidence.job.outputs(&operator.id).next().is_none();
    let is_free = is_last || (load.backpressured(&operator.id).is_some() && !load.is_held_back(&operator.id));
    if !is_free || own.cost().0 < all.cost().0 / 2 {
        return None;
    }
    let come_together = own.end_all_at_once()?;
    let has_many_channels = plan::channels(evidence.job, operator) > 1;
    let has_timed_out = config.aligned_timeout.is_some_and(|timeout| timeout.0 <= waited.0 / 2);
    let is_measured_free = |from: &str| load.backpressured(from).is_some() && !load.is_held_back(from);
    let times: Vec<u64> = own.by_checkpoint().map(|(_, ms)| ms).collect();
    // Buffers that are still filling hold nothing back either.
    let is_filling = times.is_sorted() && times.last() > times.iter().rev().nth(1).map(|&ms| ms + ms / 10).as_ref();
    // Either fills the buffers upstream too, if it lasts.
    let may_commit = plan::commits(operator) && evidence.follow_completions(own);
    let may_fire_timers = plan::is_keyed(operator) && evidence.recoveries() > 1;
    if operator.is_source() {
        Some("It is not backpressured, so its thread is in one long call.")
    } else if evidence.time_out_of_reach(&operator.id, own).is_some() {
        Some("Its mailbox went unserved meanwhile, so its thread is in one long call.")
    } else if config.unaligned && has_timed_out && !operator.always_aligns() && !operator.follows_sink_writer {
        Some("Unaligned barriers overtake every queue, so its thread is in one long call.")
    } else if plan::only_commits(operator) {
        Some("It has next to no records to read, so its thread is in one long call.")
    } else if come_together
        && !is_filling
        && (has_many_channels || load.covers(own))
        && operator.inputs.iter().all(|input| is_measured_free(&input.from))
    {
        Some("Nothing before it is backpressured, so its thread is in one long call.")
    } else if come_together && has_many_channels && (may_commit || may_fire_timers) {
        Some("They then all get through at once, so its thread is in one long call.")
    } else {
        None
    }
}

fn blame(evidence: &Evidence<'_>, fault: Fault, Queues { operator, own, all }: &Queues<'_>, reason: &str) -> Candidate {
    let (name, place, count) = match own.outlier() {
        Some((subtask, own)) => (evidence.describe(subtask), subtask.into(), own.checkpoints()),
        None => {
            (evidence.job.operator_label(&operator.id).to_owned(), Place::operator(&operator.id), own.checkpoints())
        }
    };
    Candidate::new(fault, format!("{name} {}", evidence.holds_up(count)))
        .at(place)
        .because(format!("Barriers wait {} for it. {reason}", own.usual_time()))
        .explaining(all)
}

pub fn commit(evidence: &Evidence<'_>) -> Option<Candidate> {
    let queues = evidence.queues()?;
    let (operator, reason) = (queues.operator, no_queue(evidence, &queues)?);
    let follows = evidence.follow_completions(&queues.own);
    let is_committing = match plan::commits(operator) {
        true if operator.is_source() => follows && evidence.load.busy(operator) >= Some(COMMITTING_FROM),
        true => follows || plan::only_commits(operator),
        false => follows && !operator.is_source() && !plan::is_keyed(operator) && plan::is_sink(evidence.job, operator),
    };
    is_committing.then(|| {
        blame(evidence, Fault::SlowCommit, &queues, reason)
            .or_else("It is still committing the previous checkpoint, in notifyCheckpointComplete.")
    })
}

pub fn long_call(evidence: &Evidence<'_>) -> Option<Candidate> {
    let queues = evidence.queues()?;
    let (operator, reason) = (queues.operator, no_queue(evidence, &queues)?);
    let follows = evidence.follow_completions(&queues.own);
    let is_mini_batch = evidence.job.operators.iter().any(|other| plan::mentions(other, &["minibatchassigner"]));
    let timers = evidence.gauges_covering(&operator.id, &queues.own).and_then(|gauges| gauges.timers_per_second);
    let may_be_timers = plan::has_timers(operator) || (plan::is_keyed(operator) && !follows && !is_mini_batch);
    Some(if timers == Some(0.0) {
        blame(evidence, Fault::LongCall, &queues, reason)
            .or_else("It fires no timers, so it is one slow record, a flush or a commit.")
    } else if may_be_timers {
        let fired = timers.map(|rate| format!("It fires {} timers a minute.", thousands((rate * 60.0).round() as u64)));
        blame(evidence, Fault::TimerBurst, &queues, reason).also(fired).or_else(
            "That comes and goes like a burst of timers, as when a watermark fires many windows at once. One slow record looks the same.",
        )
    } else {
        let calls =
            if is_mini_batch { "a mini-batch, a burst of timers" } else { "one slow record, a burst of timers" };
        blame(evidence, Fault::LongCall, &queues, reason)
            .or_else(format!("It may be {calls} or committing the previous checkpoint."))
    })
}

/// A source of the old kind takes no trigger while it holds the checkpoint lock.
pub fn source_lock(evidence: &Evidence<'_>) -> Option<Candidate> {
    let holds_lock =
        |source: &Operator| evidence.load.is_legacy_source(source) && !evidence.load.is_held_back(&source.id);
    let reason = "It is a source of the old kind and not backpressured, so it holds the checkpoint lock.";
    if let Some(queues) = evidence.queues().filter(|queues| holds_lock(queues.operator)) {
        return Some(blame(evidence, Fault::SourceLock, &queues, reason));
    }
    let standstill = evidence.standstill().filter(|s| holds_lock(s.operator) && !s.passed_barriers_on)?;
    let source = &standstill.operator.id;
    let candidate = Candidate::new(Fault::SourceLock, format!("{} {}", evidence.label(source), standstill.effect))
        .at(Place::operator(source))
        .because(format!("It sends no barrier. {reason}"));
    Some(candidate.explaining_the_stalls(evidence))
}

/// No subtask of a busy operator reports, and it has no queue to work off.
pub fn never_reports(evidence: &Evidence<'_>) -> Option<Candidate> {
    let standstill = evidence.standstill().filter(|standstill| !standstill.passed_barriers_on)?;
    let (operator, busy, load) = (standstill.operator, standstill.busy?, evidence.load);
    let reads_nothing = load.rates(&operator.id).is_some_and(|rates| rates.sum == 0.0);
    let emits = load.records_out_per_second(&operator.id) > Some(0.0);
    let longest_wait =
        evidence.queues().filter(|queues| queues.operator.id == operator.id).map(|queues| queues.own.usual_time());
    let has_come_back = longest_wait > Some(Millis::ZERO);
    let (fault, reason) = if plan::only_commits(operator) {
        (Fault::SlowCommit, "It has next to no records to read, so it is still committing the previous checkpoint.")
    } else if standstill.suspect.is_some() {
        return None;
    } else if operator.is_source() {
        // A source that sends records on may count its waiting for input as work.
        let is_whole_pipeline = evidence.job.outputs(&operator.id).next().is_none();
        is_whole_pipeline.then_some((
            Fault::LongCall,
            "Its chain runs from source to sink, and waits in a write, a flush or a commit.",
        ))?
    } else if reads_nothing && (emits || (plan::has_timers(operator) && has_come_back)) {
        (Fault::TimerBurst, "It reads no records, as when a watermark fires a burst of timers.")
    } else if !reads_nothing && load.victim_of(operator).is_none() && plan::is_sink(evidence.job, operator) {
        (Fault::LongCall, "Nothing before it is backpressured, so it waits in a write, a flush or a commit.")
    } else {
        return None;
    };
    let candidate = Candidate::new(fault, format!("{} {}", evidence.label(&operator.id), standstill.effect))
        .at(Place::operator(&operator.id))
        .because(format!("It is {} busy, and no barrier gets past it.", percent(busy)))
        .or_else(reason);
    Some(candidate.explaining_the_stalls(evidence))
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn a_slow_commit_is_not_backpressure() {
        let job = JobBuilder::new().configure(|config| config.timeout = Some(Millis(HOUR)));
        let job =
            job.checkpoints(10, |_, row| row.at(SINK).wait(12 * MINUTE)).load(JOIN, 0.3, 0.0).load(SINK, 1.0, 0.0);
        let first = job.first();
        assert!(first.kind == Kind::BlockedTask && first.evidence.contains("notifyCheckpointComplete"), "{first:?}");
        assert!(first.advice.contains("min-pause") && !first.advice.contains("unaligned.enabled"), "{first:?}");
    }

    #[test]
    fn a_wait_that_unaligned_barriers_cannot_skip_is_a_blocked_task() {
        let job = JobBuilder::new().configure(|config| config.unaligned = true);
        let job = job.checkpoints(12, |n, row| {
            if n % 3 == 2 {
                row.at(JOIN).wait(4 * MINUTE)
            }
        });
        assert_eq!(job.load(SOURCE, 0.1, 0.5).load(JOIN, 0.5, 0.0).first().kind, Kind::BlockedTask);
    }
}
