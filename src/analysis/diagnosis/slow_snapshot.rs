//! Time that subtasks spend on their own snapshots: `state-skew`, `slow-sync`, `slow-flush` and `slow-storage`.

use super::evidence::{Charges, Evidence, SLOW_FLOOR};
use super::options::incremental_option;
use super::{Finding, Kind, Place};
use crate::analysis::stats::median;
use crate::model::{Bytes, Charge, ChargeKind, Millis, OperatorId};

/// A subtask stands out from its peers with this many times their state, or their time.
const OUTLIER_FACTOR: u64 = 3;

/// It has far more state than its peers, and takes longer than they do.
pub fn holds_most_state(charge: &Charge) -> bool {
    let has_more =
        charge.state.zip(charge.peers_state).is_some_and(|(own, peers)| own.0 > peers.0.saturating_mul(OUTLIER_FACTOR));
    matches!(charge.kind, ChargeKind::Sync | ChargeKind::Async)
        && has_more
        && charge.peers_time.is_some_and(|peers| charge.time.0 / 2 >= peers.0)
}

pub fn find(evidence: &Evidence<'_>, charges: &Charges<'_>) -> Vec<Finding> {
    let of_kind = |kind: ChargeKind| charges.only(|charge| charge.kind == kind && !holds_most_state(charge));
    let mut findings: Vec<Finding> = Vec::new();
    let mut name = |charges: &Charges<'_>, explain: &dyn Fn() -> Option<Finding>| {
        if evidence.is_worth_naming(charges.cost()) && charges.usual_time().0 >= SLOW_FLOOR.0 / 2 {
            findings.extend(explain().map(|finding| finding.costing(charges.cost(), charges.latest_checkpoint())));
        }
    };
    for skewed in charges.only(holds_most_state).grouped(|charge| &charge.subtask.operator).values() {
        name(skewed, &|| state_skew(evidence, skewed));
    }
    for (operator, sync) in of_kind(ChargeKind::Sync).grouped(|charge| &charge.subtask.operator) {
        name(&sync, &|| Some(slow_sync(evidence, operator, &sync)));
    }
    for (operator, untimed) in of_kind(ChargeKind::Untimed).grouped(|charge| &charge.subtask.operator) {
        name(&untimed, &|| slow_flush(evidence, operator, &untimed));
    }
    let uploads = of_kind(ChargeKind::Async);
    name(&uploads, &|| Some(slow_storage(evidence, &uploads)));
    findings
}

/// The operator, or its one subtask if the others are quick.
fn culprit(evidence: &Evidence<'_>, operator: &OperatorId, charges: &Charges<'_>) -> (String, Place) {
    let peers_are_quick = charges
        .usual(|charge| Some(charge.peers_time?.0))
        .is_some_and(|ms| ms <= charges.usual_time().0 / OUTLIER_FACTOR);
    match charges.dominant(|charge| &charge.subtask).filter(|_| peers_are_quick) {
        Some(subtask) => (evidence.describe(subtask), subtask.into()),
        None => (evidence.job.operator_label(operator).to_owned(), Place::operator(operator)),
    }
}

fn state_skew(evidence: &Evidence<'_>, charges: &Charges<'_>) -> Option<Finding> {
    let (subtask, own) = charges.grouped(|charge| &charge.subtask).into_iter().max_by_key(|(_, own)| own.cost())?;
    let [state, peers] =
        [own.usual(|charge| Some(charge.state?.0))?, own.usual(|charge| Some(charge.peers_state?.0))?].map(Bytes);
    let finding = Finding::new(
        Kind::StateSkew,
        format!("{} {}", evidence.describe(subtask), evidence.holds_up(charges.checkpoints())),
    )
    .at(subtask)
    .because(format!("It snapshots {state} while its median peer has {peers}, and that takes {}.", own.usual_time()))
    .advise("Look for keys with very large state, and split them or let them expire.");
    Some(finding)
}

fn slow_sync(evidence: &Evidence<'_>, operator: &OperatorId, charges: &Charges<'_>) -> Finding {
    let (name, place) = culprit(evidence, operator, charges);
    Finding::new(Kind::SlowSync, format!("{name} {}", evidence.holds_up(charges.checkpoints())))
        .at(place)
        .because(format!("Its snapshot call takes {}, and it processes nothing meanwhile.", charges.usual_time()))
        .advise("Look for blocking work in snapshotState, large operator state, heap timers, or a slow local disk under RocksDB.")
}

/// `None` when other operators lose the same time, which is then the JobManager's or the network's.
fn slow_flush(evidence: &Evidence<'_>, operator: &OperatorId, charges: &Charges<'_>) -> Option<Finding> {
    let time = charges.usual_time();
    let elsewhere = charges.usual(|charge| Some(charge.other_operators_time?.0));
    let (name, place) = culprit(evidence, operator, charges);
    let comparison = match elsewhere {
        Some(ms) if ms > time.0 / OUTLIER_FACTOR => return None,
        Some(ms) => format!("Other operators lose {}, so it is work before the barrier.", Millis(ms)),
        None => {
            "That is a flush before the barrier, unless the JobManager is slow to take acknowledgements.".to_owned()
        }
    };
    let finding = Finding::new(Kind::SlowFlush, format!("{name} {}", evidence.holds_up(charges.checkpoints())))
        .at(place)
        .because(format!("It spends {time} that Flink does not time."))
        .because(comparison)
        .advise("Flush smaller batches between checkpoints, or speed up the system that it writes to.");
    Some(finding)
}

fn slow_storage(evidence: &Evidence<'_>, charges: &Charges<'_>) -> Finding {
    let whole = charges.only(|charge| !charge.was_cut_off);
    let [state, in_flight] =
        [whole.usual(|c| Some(c.state?.0)), whole.usual(|c| Some(c.in_flight?.0))].map(Option::unwrap_or_default);
    let bytes_per_second = whole
        .usual(|c| Some(c.state?.0))
        .and_then(|_| state.saturating_add(in_flight).saturating_mul(1_000).checked_div(whole.usual_time().0));
    let (contents, advice) = if in_flight > state {
        (
            "in-flight data",
            "Turn on buffer debloating or go back to aligned checkpoints, and check the storage for throttling."
                .to_owned(),
        )
    } else {
        (
            "state",
            format!("Check the storage for throttling, or upload less with {}.", incremental_option(evidence.job)),
        )
    };
    let measured = match bytes_per_second {
        // Several subtasks write their in-flight data to one file, so one subtask's share says nothing of the speed.
        Some(_) if in_flight > state => format!(
            "The slowest subtask waits {} to upload {}, mostly {contents}.",
            whole.usual_time(),
            Bytes(state.saturating_add(in_flight))
        ),
        Some(rate) => format!(
            "The slowest subtask uploads {}, mostly {contents}, in {}: {}/s.",
            Bytes(state.saturating_add(in_flight)),
            whole.usual_time(),
            Bytes(rate)
        ),
        None => format!("Uploads were still running after {}, so their speed is unknown.", charges.usual_time()),
    };
    let completed = evidence.slow.iter().filter(|checkpoint| checkpoint.is_completed_checkpoint());
    let job_rates = completed
        .filter_map(|c| Some(c.sizes.checkpointed.or(c.sizes.state)?.0.saturating_mul(1_000) / c.duration?.0.max(1)));
    let place = charges
        .dominant(|charge| &charge.subtask.operator)
        .filter(|_| in_flight <= state)
        .map(Place::operator)
        .unwrap_or_default();
    Finding::new(Kind::SlowStorage, format!("uploading {}", evidence.holds_up(charges.checkpoints())))
        .at(place)
        .because(measured)
        .because(median(job_rates).map(|rate| format!("The whole job writes {}/s.", Bytes(rate))).unwrap_or_default())
        .advise(advice)
}
