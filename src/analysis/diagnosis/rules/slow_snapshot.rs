//! Time that subtasks spend on their own snapshots: `slow-sync`, `slow-flush` and `slow-storage`.

use super::prelude::*;
use crate::model::{Bytes, Charge, ChargeKind, Millis, OperatorId, percent};

/// Blames the operator, or its one subtask if the others are quick. Returns the charges of that place too.
fn blame<'a>(
    evidence: &Evidence<'_>,
    fault: Fault,
    operator: &OperatorId,
    all: Charges<'a>,
) -> (Candidate, Charges<'a>) {
    let (name, place, own) = match all.outlier() {
        Some((subtask, own)) => (evidence.describe(subtask), subtask.into(), own),
        None => (evidence.job.operator_label(operator).to_owned(), Place::operator(operator), all),
    };
    let candidate = Candidate::new(fault, format!("{name} {}", evidence.holds_up(own.checkpoints())));
    (candidate.at(place).explaining(&own), own)
}

pub fn syncs(evidence: &Evidence<'_>) -> Vec<Candidate> {
    let explain = |(operator, charges)| {
        let (candidate, own) = blame(evidence, Fault::SlowSync, operator, charges);
        candidate.because(format!("Its snapshot call takes {}, and it processes nothing meanwhile.", own.usual_time()))
    };
    evidence
        .charges
        .of_kind(ChargeKind::Sync)
        .grouped(|charge| &charge.subtask.operator)
        .into_iter()
        .map(explain)
        .collect()
}

/// Not where other operators lose the same time, which is then the JobManager's or the network's.
pub fn flushes(evidence: &Evidence<'_>) -> Vec<Candidate> {
    let explain = |(operator, charges)| {
        let (candidate, own) = blame(evidence, Fault::SlowFlush, operator, charges);
        let candidate = candidate.because(format!("It spends {} that Flink does not time.", own.usual_time()));
        match own.usual(|charge| Some(charge.other_operators_time?.0)) {
            Some(ms) if ms > own.usual_time().0 / Charge::OUTLIER_FACTOR => None,
            Some(ms) => Some(
                candidate.because(format!("Other operators lose {}, so it is a flush before the barrier.", Millis(ms))),
            ),
            None => Some(candidate.or_else(
                "That is a flush before the barrier, unless the JobManager is slow to take acknowledgements.",
            )),
        }
    };
    let untimed = evidence.charges.of_kind(ChargeKind::Untimed);
    untimed.grouped(|charge| &charge.subtask.operator).into_iter().filter_map(explain).collect()
}

pub fn uploads(evidence: &Evidence<'_>) -> Option<Candidate> {
    let charges = evidence.charges.of_kind(ChargeKind::Async);
    let whole = charges.only(|charge| !charge.was_cut_off);
    let (state, in_flight) = (whole.usual(|c| Some(c.state?.0)), whole.usual(|c| Some(c.in_flight?.0)).unwrap_or(0));
    let (time, is_in_flight) = (whole.usual_time(), in_flight > state.unwrap_or(0));
    let measured = match state.map(|state| Bytes(state.saturating_add(in_flight))) {
        // Several subtasks write their in-flight data to one file, so one subtask's share says nothing of the speed.
        Some(size) if is_in_flight => {
            format!("The slowest subtask waits {time} to upload {size}, mostly in-flight data.")
        }
        Some(size) => {
            let rate = Bytes(size.0.saturating_mul(1_000) / time.0.max(1));
            format!("The slowest subtask uploads {size}, mostly state, in {time}: {rate}/s.")
        }
        None => format!("Uploads were still running after {}, so their speed is unknown.", charges.usual_time()),
    };
    let completed = evidence.studied.iter().filter(|checkpoint| checkpoint.is_completed_checkpoint());
    let job_rates = completed.filter_map(|c| Some(c.uploaded()?.0.saturating_mul(1_000) / c.duration?.0.max(1)));
    let operator = charges.dominant(|charge| &charge.subtask.operator).filter(|_| !is_in_flight);
    let fault = if is_in_flight { Fault::SlowInFlightUploads } else { Fault::SlowUploads };
    let candidate = Candidate::new(fault, format!("uploading {}", evidence.holds_up(charges.checkpoints())))
        .at(operator.map(Place::operator).unwrap_or_default())
        .because(measured)
        .also(median(job_rates).map(|rate| format!("The whole job writes {}/s.", Bytes(rate))))
        .explaining(&charges);
    Some(match evidence.job.checkpointing.config().is_some_and(|config| config.keeps_state_on_heap()) && !is_in_flight {
        true => candidate.or_else("On the heap backend this time also serializes the state; a busy CPU with idle storage would show that."),
        false => candidate,
    })
}

/// Most subtasks of an operator have had their barriers and never report, while their threads are free.
pub fn endless_uploads(evidence: &Evidence<'_>) -> Option<Candidate> {
    let standstill = evidence.standstill().filter(|standstill| standstill.silent.is_empty())?;
    let (operator, load) = (standstill.furthest, evidence.load);
    let busy = load.busy(operator).filter(|&busy| standstill.is_too_idle_to_be_blocked(busy))?;
    let is_free = !operator.is_source() && !load.is_held_back(&operator.id) && load.victim_of(operator).is_none();
    let candidate = Candidate::new(Fault::SlowUploads, format!("uploading {}", standstill.effect))
        .at(Place::operator(&operator.id))
        .because(format!("The subtasks of {} have their barriers and do not report.", evidence.label(&operator.id)))
        .because(format!("They are at most {} busy, so it is their uploads that do not end.", percent(busy)));
    (standstill.passed_barriers_on || is_free).then(|| candidate.explaining_the_stalls(evidence))
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn an_operator_that_goes_on_working_and_never_reports_waits_for_the_storage() {
        let job = JobBuilder::new().calm(10).failures(3, FailureKind::Expired, |row| row.at(JOIN).silence());
        let kinds = [0.3, 1.0].map(|busy| job.clone().load(SOURCE, 0.1, 0.0).load(JOIN, busy, 0.0).first().kind);
        assert_eq!(kinds, [Kind::SlowStorage, Kind::Unexplained]);
    }

    #[test]
    fn the_count_is_of_the_subtask_that_is_named() {
        let job = JobBuilder::new().checkpoints(10, |n, row| {
            if row.index == if n < 8 { 5 } else { 6 } {
                row.at(JOIN).sync(4 * MINUTE);
            }
        });
        assert!(job.first().summary.ends_with("subtask 5 on tm-1 holds up 8 of 10 checkpoints"), "{:?}", job.first());
    }

    #[test]
    fn a_flush_is_told_from_a_slow_jobmanager_by_the_other_operators() {
        assert_eq!(
            JobBuilder::new().checkpoints(10, |_, row| row.at(SINK).flush(4 * MINUTE)).first().kind,
            Kind::SlowFlush
        );
        let late = JobBuilder::new().checkpoints(10, |_, row| row.acknowledge_after(4 * MINUTE));
        assert_eq!(late.first().kind, Kind::SlowCoordinator);
    }
}
