//! `backpressure` and `data-skew`: an operator that cannot keep up with its input.

use super::prelude::*;
use crate::analysis::diagnosis::evidence::plan::Spreading;
use crate::model::{Bytes, ChargeKind, Checkpoint, Operator, SubtaskRef, percent};

/// Backpressure that checkpoints hardly show is reported from this share of the time.
const SUSTAINED_FROM: f32 = 0.3;

/// In checkpoints that finish.
pub fn queueing(evidence: &Evidence<'_>) -> Option<Candidate> {
    let queues = evidence.queues()?;
    let operator = queues.operator;
    let is_mostly_silent = |output: &Operator| {
        let is_silent = |c: &&&Checkpoint| c.operator_digest(&output.id).is_some_and(|digest| digest.missing > 0);
        evidence.studied.iter().filter(is_silent).count() * 2 > evidence.studied.len()
    };
    let may_be_a_victim = evidence.load.backpressured(&operator.id).is_none()
        && evidence.job.outputs(&operator.id).any(|output| is_mostly_silent(output));
    let load = evidence.load;
    let is_at_ease = load.busy(operator).is_some_and(|busy| busy < BUSY_FROM) && load.victim_of(operator).is_none();
    if operator.is_source() || may_be_a_victim || (is_at_ease && load.covers(&queues.all)) {
        return None;
    }
    let suspect = queues.own.dominant(|charge| &charge.subtask).filter(|_| !queues.own.0.is_empty());
    let effect = |subtask: Option<&SubtaskRef>| {
        // A checkpoint whose path went through a peer's queue was not held up by this subtask.
        let waited_for_a_peer = |checkpoint: &Checkpoint| {
            let mut steps = checkpoint
                .critical_path()
                .iter()
                .filter(|c| c.kind == ChargeKind::Queue && c.subtask.operator == operator.id);
            steps.any(|c| {
                c.time.0 as f64 >= checkpoint.critical_path_ms() / 2.0
                    && subtask.is_some_and(|s| s.index != c.subtask.index)
            })
        };
        evidence.holds_up(queues.all.only_in(|checkpoint, _| !waited_for_a_peer(checkpoint)).checkpoints())
    };
    let candidate = overloaded(evidence, operator, suspect, &effect)
        .because(format!("Barriers queue for {} on their way there.", queues.all.usual_time()))
        .explaining(&queues.all);
    Some(match plan::commits(operator) && evidence.follow_completions(&queues.all) {
        true => {
            candidate.or_else("A slow commit looks much the same; a thread dump would show notifyCheckpointComplete.")
        }
        false => candidate,
    })
}

/// In checkpoints that do not.
pub fn starving(evidence: &Evidence<'_>) -> Option<Candidate> {
    let standstill = evidence.standstill().filter(|s| !s.passed_barriers_on && !s.operator.is_source())?;
    let holds_back = standstill.busy.is_some() && evidence.load.victim_of(standstill.operator).is_some();
    (standstill.suspect.is_some() || holds_back).then(|| {
        overloaded(evidence, standstill.operator, standstill.suspect.as_ref(), &|_| standstill.effect.clone())
            .because("Barriers do not get through before the timeout.")
            .explaining_the_stalls(evidence)
    })
}

/// Unaligned checkpoints, or a long interval, hide backpressure without curing it.
pub fn hidden(evidence: &Evidence<'_>) -> Option<Candidate> {
    if !evidence.slow.is_empty() && evidence.queues().is_some() {
        return None;
    }
    let (job, load) = (evidence.job, evidence.load);
    let measured = job.operators.iter().filter_map(|operator| Some((&**operator, load.backpressured(&operator.id)?)));
    let start = match measured.max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((operator, share)) => (share >= SUSTAINED_FROM && evidence.has_traces_of_queues()).then_some(operator)?,
        None => job.operator(evidence.with_full_buffers().last()?)?,
    };
    let operator = Some(evidence.bottleneck(start)).filter(|operator| !load.is_held_back(&operator.id))?;
    let trace = match median(evidence.recent.iter().filter_map(|checkpoint| Some(checkpoint.sizes.persisted?.0))) {
        Some(bytes @ 1..) => {
            format!("Unaligned checkpoints hide it, by storing {} of in-flight data each.", Bytes(bytes))
        }
        _ => format!("Barriers queue for {} on their way there.", evidence.usual_queueing()),
    };
    let candidate = overloaded(evidence, operator, None, &|_| "is the job's bottleneck".to_owned());
    Some(candidate.because(trace).shown_by(evidence.recent.last().copied()))
}

/// `suspect` is the subtask that the timing points at, and `effect` completes "<it> …".
fn overloaded(
    evidence: &Evidence<'_>,
    operator: &Operator,
    suspect: Option<&SubtaskRef>,
    effect: &dyn Fn(Option<&SubtaskRef>) -> String,
) -> Candidate {
    let (job, load) = (evidence.job, evidence.load);
    let name = job.operator_label(&operator.id);
    let busiest = load.busiest(&operator.id).filter(|busiest| busiest.busy >= BUSY_FROM);
    let by_load = busiest.as_ref().filter(|busiest| busiest.stands_out());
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
    let at = |fault, subtask: &SubtaskRef| {
        Candidate::new(fault, format!("{} {}", evidence.describe(subtask), effect(Some(subtask)))).at(subtask)
    };

    let outlier = by_load.map(|busiest| &busiest.subtask).or(suspect.filter(|_| busiest.is_none()));
    if let Some((subtask, skew)) = outlier.and_then(|subtask| Some((subtask, load.skew(subtask)?))) {
        let (fault, why) = match plan::spreading(job, operator) {
            Spreading::ByKey => (Fault::HotKey, ""),
            _ => (Fault::UnevenInput, " Its input is not keyed, so its partitions are uneven."),
        };
        return at(fault, subtask)
            .also(how_busy)
            .because(format!("It reads {skew:.1}× as many records as they do.{why}"));
    }
    if let Some((busiest, id)) = by_load.and_then(|busiest| Some((busiest, busiest.subtask.taskmanager.as_ref()?))) {
        let there = load.subtasks(&operator.id).iter().filter(|subtask| subtask.taskmanager.as_ref() == Some(id));
        if busiest.alike.len() > 1 && there.eq(busiest.alike.iter().copied()) {
            return Candidate::new(Fault::SlowMachine, format!("{id} {}", effect(None)))
                .at(Place::taskmanager(id))
                .because(format!("Only its subtasks of {name} are busy, and they read no more than the others."));
        }
    }
    // Timing alone cannot single out a subtask: with even work, the one with the longest queue is a matter of chance.
    let candidate = match by_load {
        Some(busiest) => at(Fault::SlowSubtask, &busiest.subtask),
        None => {
            Candidate::new(Fault::SlowOperator, format!("{name} {}", effect(None))).at(Place::operator(&operator.id))
        }
    };
    let victim = load.victim_of(operator).map(|id| format!("{} is backpressured by it.", job.operator_label(id)));
    candidate.also(how_busy).also(victim)
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    fn one_busy_subtask(edge: &str) -> Finding {
        let job = JobBuilder::new().edge(JOIN, edge).checkpoints(10, |_, row| {
            if row.index == 5 {
                row.at(JOIN).queue(4 * MINUTE);
            }
        });
        job.load(SOURCE, 0.1, 0.8).load(JOIN, 0.2, 0.0).busiest(JOIN, 5, 6).first()
    }

    #[test]
    fn skew_is_a_hot_key_only_behind_a_keyed_edge() {
        assert!(one_busy_subtask("HASH").advice.contains("hot key"));
        assert!(one_busy_subtask("FORWARD").advice.contains("partitions"));
        assert_eq!(one_busy_subtask("REBALANCE").kind, Kind::Backpressure);
    }

    #[test]
    fn metrics_of_another_hour_blame_nobody() {
        let job = JobBuilder::new().load(SOURCE, 0.1, 0.8).load(JOIN, 0.1, 0.8).load(SINK, 1.0, 0.0);
        let first = job.checkpoints(10, |_, row| row.at(JOIN).queue(4 * MINUTE)).first();
        assert_eq!((first.kind, first.place.operator.as_deref()), (Kind::Backpressure, Some(JOIN)));
    }
}
