//! Delays in the JobManager, before the tasks are told of a checkpoint or after they have answered.

use super::prelude::*;
use crate::model::{Charge, ChargeKind, Millis, Operator, Phase};

/// Subtasks are equally late when the median one has this share of the delay, in percent.
const EQUAL_PERCENT: u64 = 90;
/// A source that is less busy would have taken its trigger at once.
const FREE_BELOW: f32 = 0.5;
const SOURCE_RIVAL: &str =
    "A source whose own thread is blocked looks the same; a thread dump of each process tells which.";

pub fn not_triggered(evidence: &Evidence<'_>) -> Option<Candidate> {
    let silence = evidence.untriggered_for()?;
    let config = evidence.job.checkpointing.config()?;
    if config.after_tasks_finish != Some(true) && evidence.job.tasks.values().any(|tasks| tasks.finished > 0) {
        return None;
    }
    let candidate = Candidate::new(Fault::NotTriggered, format!("no checkpoint has begun for {silence}"))
        .because(format!("Every task runs, and one is due every {}.", config.interval?.as_setting()));
    let candidate = match evidence.logged_error().filter(|logged| logged.root_cause.is_some()) {
        Some(logged) => candidate.quoting_the_log("The log's latest failed trigger says", logged),
        None if evidence.job.is_before_flink_1(19) => {
            candidate.because("Flink holds triggers back while it waits for the high-availability store, or is behind in deleting old checkpoints.")
        }
        None => candidate
            .because("Flink waits on purpose while a source reports backlog, by a setting that it does not report.")
            .or_else("It also holds triggers back while it waits for the high-availability store, or is behind in deleting old checkpoints."),
    };
    Some(candidate.explaining_the_outage().with(Severity::Warning))
}

/// The JobManager snapshots every coordinator before it triggers any source, so all sources are late alike.
pub fn late_sources(evidence: &Evidence<'_>) -> Option<Candidate> {
    let queues = evidence.queues().filter(|queues| queues.operator.is_source())?;
    let (source, own, delay) = (queues.operator, &queues.own, queues.own.usual_time());
    let is_free = evidence.load.busy(source).is_some_and(|busy| busy < FREE_BELOW);
    let is_alike = match own.usual(|charge| Some(charge.peers_time?.0)) {
        Some(peers_ms) => peers_ms >= delay.0 / 100 * EQUAL_PERCENT,
        None => {
            is_free
                || own.by_checkpoint().filter(|(_, ms)| ms.abs_diff(delay.0) <= delay.0 / 10).count() * 2
                    > own.checkpoints()
        }
    };
    let is_on_time = |other: &Operator| {
        let acks = own.by_checkpoint().filter_map(|(checkpoint, _)| checkpoint.operator_digest(&other.id)?.last_ack);
        median(acks.filter_map(|ack| Some(ack.phases.get(Phase::Trigger)?.0))).is_some_and(|ms| ms < delay.0 / 2)
    };
    let mut sources = evidence.job.operators.iter().filter(|operator| operator.is_source());
    let may_be_held_back = evidence.load.backpressured(&source.id).is_none() || evidence.load.is_held_back(&source.id);
    let is_blocked = evidence.time_out_of_reach(&source.id, own).is_some();
    if !is_alike || may_be_held_back || is_blocked || sources.any(|other| is_on_time(other)) {
        return None;
    }
    let candidate = Candidate::new(Fault::SlowCoordinator, format!("checkpoints start {delay} late at {}", evidence.label(&source.id)))
        .at(Place::operator(&source.id))
        .because("Every source subtask gets its trigger that late, and none is backpressured.")
        .because("Before it tells any task, the JobManager snapshots the operators' coordinators, such as a source's enumerator.")
        .explaining(own);
    Some(match evidence.gauges_covering(&source.id, own).and_then(|gauges| gauges.mailbox_latency) {
        Some(latency) => {
            candidate.because(format!("The source's own thread was never out of reach for over {latency}."))
        }
        None if is_free => candidate,
        None => candidate.or_else(SOURCE_RIVAL),
    })
}

pub fn silent_sources(evidence: &Evidence<'_>) -> Option<Candidate> {
    let standstill = evidence.standstill().filter(|standstill| standstill.is_total)?;
    let (job, load) = (evidence.job, evidence.load);
    let sources = || job.operators.iter().filter(|operator| operator.is_source());
    let is_free =
        sources().all(|source| load.busy(source).is_some_and(|busy| standstill.is_too_idle_to_be_blocked(busy)));
    // Rates that were positive before the sources stopped take a minute to fall.
    let do_records_flow = standstill.are_rates_current()
        && job.first_readers().any(|reader| load.rates(&reader.id).is_some_and(|rates| rates.min > 0.0));
    let is_measured = sources().all(|source| load.busy(source).is_some() && !load.is_held_back(&source.id));
    let candidate = Candidate::new(Fault::SlowCoordinator, format!("it tells no task, and {}", standstill.effect))
        .because("Not one subtask has reported, although the sources are at work and not backpressured.")
        .because("So the JobManager waits for an operator's coordinator, or for the storage to make the checkpoint's folder.")
        .explaining_the_stalls(evidence);
    (is_measured && (is_free || do_records_flow))
        .then(|| if is_free { candidate } else { candidate.or_else(SOURCE_RIVAL) })
}

/// Every operator loses the same untimed stretch.
pub fn late_acknowledgements(evidence: &Evidence<'_>) -> Option<Candidate> {
    let is_shared =
        |charge: &Charge| charge.other_operators_time > Some(Millis(charge.time.0 / Charge::OUTLIER_FACTOR));
    let late = evidence.charges.of_kind(ChargeKind::Untimed).only(is_shared);
    let candidate = Candidate::new(
        Fault::BusyJobManager,
        format!("taking acknowledgements {}", evidence.holds_up(late.checkpoints())),
    )
    .because(format!("Subtasks of most operators lose {} after their snapshots.", late.usual_time()))
    .or_else("A slow network to the JobManager, or a flush in each of them, looks the same.");
    Some(candidate.explaining(&late))
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn sources_that_are_idle_and_all_late_wait_for_the_jobmanager() {
        let late = JobBuilder::new().checkpoints(10, |_, row| row.at(SOURCE).wait(4 * MINUTE)).load(SOURCE, 0.1, 0.0);
        let first = late.first();
        assert!(first.kind == Kind::SlowCoordinator && first.advice.contains("JobManager"), "{first:?}");
        assert_eq!(late.load(SOURCE, 0.1, 0.9).load(JOIN, 1.0, 0.0).first().kind, Kind::Backpressure);
    }

    #[test]
    fn so_do_sources_that_are_never_told() {
        let job = JobBuilder::new().calm(10).failures(2, FailureKind::Expired, |row| row.silence());
        assert_eq!(job.load(SOURCE, 0.1, 0.0).first().kind, Kind::SlowCoordinator);
    }
}
