//! Checkpoints that never finish because of subtasks that have stopped.

use super::prelude::*;
use crate::analysis::diagnosis::evidence::{SATURATED_FROM, Standstill};
use crate::model::{Checkpoint, Millis, OperatorId, Phase, percent};

/// Acknowledgements that take this long, and this many times those of other operators, are large.
const LARGE_ACK: Millis = Millis(250);
const LARGE_ACK_FACTOR: u64 = 10;

/// A subtask has sent its barriers on, and then never reports.
pub fn after_its_barriers(evidence: &Evidence<'_>) -> Option<Candidate> {
    let standstill = evidence.standstill().filter(|standstill| standstill.passed_barriers_on)?;
    let subtask = *standstill.silent.first()?;
    let own = evidence.load.subtasks(&subtask.operator).iter().find(|load| load.index == subtask.index);
    let busy = evidence.load.busy(standstill.operator).and(own).and_then(|load| load.utilisation?.busy);
    let named = |fault| {
        Candidate::new(fault, format!("{} {}", evidence.describe(subtask), standstill.effect))
            .at(subtask)
            .because("It passed its barriers on and has not reported since.")
    };
    let candidate = match (
        busy.filter(|&busy| standstill.is_too_idle_to_be_blocked(busy)),
        large_acks(evidence, &subtask.operator),
    ) {
        (None, _) => named(Fault::Stuck).or_else("So it is in its snapshot call or its upload."),
        (Some(busy), Some(time)) => named(Fault::OversizedAcknowledgement)
            .because(format!(
                "It is only {} busy, and its peers' acknowledgements are so large that they take {time}.",
                percent(busy)
            ))
            .because("One that exceeds the RPC frame size is dropped.")
            .or_else("A hung upload looks the same; its TaskManager's log would have no oversized payload then."),
        (Some(busy), None) => named(Fault::HungUpload)
            .because(format!("It is only {} busy, so it is its upload that does not end.", percent(busy)))
            .or_else(
                "An acknowledgement over the RPC frame size looks the same, and its TaskManager's log would say so.",
            ),
    };
    Some(candidate.explaining_the_stalls(evidence))
}

/// How long the operator's acknowledgements take, if that is far longer than any other's.
fn large_acks(evidence: &Evidence<'_>, operator: &OperatorId) -> Option<Millis> {
    let usual_ms = |id: &OperatorId| {
        let acks = evidence.stalled.iter().filter_map(|checkpoint| checkpoint.operator_digest(id)?.last_ack);
        median(acks.filter_map(|ack| Some(ack.phases.get(Phase::Ack)?.0)))
    };
    let others_ms =
        evidence.job.operators.iter().filter(|other| other.id != *operator).filter_map(|o| usual_ms(&o.id)).max()?;
    usual_ms(operator).map(Millis).filter(|&time| time >= LARGE_ACK && time.0 / LARGE_ACK_FACTOR >= others_ms)
}

pub fn stuck(evidence: &Evidence<'_>) -> Option<Candidate> {
    let standstill = evidence.standstill().filter(|standstill| !standstill.passed_barriers_on)?;
    let (load, operator, effect) = (evidence.load, standstill.operator, &standstill.effect);
    let candidate = match &standstill.suspect {
        Some(subtask) if load.skew(subtask).is_none() && !makes_progress(evidence, &standstill) => {
            let busiest =
                load.busiest(&operator.id).filter(|b| b.subtask.index == subtask.index && b.busy >= BUSY_FROM);
            Candidate::new(Fault::Stuck, format!("{} {effect}", evidence.describe(subtask))).at(subtask).because(
                busiest.map_or(
                    "Its peers and the operators before it have acknowledged, and it has not.".to_owned(),
                    |busiest| {
                        format!(
                            "It is {} busy and not backpressured, and no barrier gets past it.",
                            percent(busiest.busy)
                        )
                    },
                ),
            )
        }
        None if standstill.busy.is_some() && !operator.is_source() && load.rates(&operator.id)?.sum == 0.0 => {
            Candidate::new(Fault::Stuck, format!("{} {effect}", evidence.label(&operator.id)))
                .at(Place::operator(&operator.id))
                .because("Its subtasks are busy, and have read no record for a minute.")
        }
        _ => return None,
    };
    Some(candidate.explaining_the_stalls(evidence))
}

/// Whether records still move through the suspect, however slowly.
fn makes_progress(evidence: &Evidence<'_>, standstill: &Standstill<'_>) -> bool {
    let (load, operator) = (evidence.load, standstill.operator);
    let lowest_rate = load.rates(&operator.id).filter(|_| !operator.is_source()).map(|rates| rates.min);
    if lowest_rate == Some(0.0) {
        return false;
    }
    // A rate that is positive may be from before it stopped. Not so if its peers struggle too,
    // or if it has been saturated for the whole minute and what it holds back still lets work through to them.
    let is_rate_current = standstill.are_rates_current()
        || load.busiest(&operator.id).is_some_and(|busiest| {
            let is_saturated = busiest.busy >= SATURATED_FROM && load.victim_of(operator).is_some();
            let do_peers_struggle = busiest.busy >= SATURATED_FROM && operator.parallelism > 1 && !busiest.stands_out();
            do_peers_struggle || (is_saturated && busiest.peers_busy.is_none_or(|peers| peers > 0.0))
        });
    (lowest_rate.is_some() && is_rate_current) || has_got_further(evidence)
}

/// Behind a stuck subtask the buffers only fill, so barriers never get further than they did before.
fn has_got_further(evidence: &Evidence<'_>) -> bool {
    let missing = |checkpoint: &Checkpoint| checkpoint.digest.as_ref().map(|digest| digest.missing);
    let since = evidence.stalled.first().map(|first| first.key.triggered_at);
    let is_comparable = |c: &&Checkpoint| Some(c.key.triggered_at) >= since && missing(c).is_some();
    let after: Vec<&Checkpoint> = evidence.recent.iter().copied().filter(is_comparable).collect();
    after.windows(2).any(|pair| {
        missing(pair[1]) < missing(pair[0])
            && !evidence.restarted_between(pair[0].key.triggered_at, pair[1].key.triggered_at)
    })
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn one_that_reads_nothing_is_stuck_whatever_it_read_before_and_one_that_reads_is_slow() {
        for (rates, kind) in [([0.0, 0.0], Kind::StuckSubtask), ([40.0, 50.0], Kind::Backpressure)] {
            let job = JobBuilder::new().calm(10).failures(2, FailureKind::Expired, |row| {
                if row.operator == SINK || (row.operator, row.index) == (JOIN, 5) {
                    row.silence();
                }
            });
            let job = job.load(SOURCE, 0.1, 0.9).load(JOIN, 0.05, 0.0).busiest(JOIN, 5, 4).rates(JOIN, rates);
            assert_eq!((job.first().kind, job.first().place.subtask), (kind, Some(5)));
        }
    }
}
