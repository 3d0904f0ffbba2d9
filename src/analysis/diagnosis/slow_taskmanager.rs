use super::evidence::{Charges, Evidence};
use super::slow_snapshot::holds_most_state;
use super::{Finding, Kind, Place};
use crate::model::{Charge, ChargeKind, Millis};

pub const ADVICE: &str = "Check that host's disk, network, CPU and garbage collection, or replace the TaskManager.";

/// Takes the charges that it explains out of `charges`, so that no other rule blames their operators.
pub fn claim(evidence: &Evidence<'_>, charges: &mut Charges<'_>) -> Option<Finding> {
    let points_at_its_host = |charge: &Charge| charge.is_taskmanager_wide && !holds_most_state(charge);
    let taskmanager = charges.only(points_at_its_host).dominant(|charge| &charge.subtask.taskmanager)?.clone()?;
    let is_there = |charge: &Charge| charge.subtask.taskmanager.as_ref() == Some(&taskmanager);
    let proven = charges.only(|charge| points_at_its_host(charge) && is_there(charge));
    // Once it is shown to be slow, the rest of its time on the path is put down to the same.
    let claimed = charges.only(|charge| is_there(charge) && !holds_most_state(charge));
    if !evidence.is_worth_naming(proven.cost()) || proven.checkpoints() < evidence.slow.len().min(2) {
        return None;
    }
    *charges = charges.only(|charge| !is_there(charge) || holds_most_state(charge));

    let time = claimed.usual_time();
    let what = match claimed.dominant(|charge| charge.kind == ChargeKind::Async) {
        Some(true) => {
            let peers = claimed
                .usual(|charge| Some(charge.peers_time?.0))
                .map(|ms| format!(", against {} for the operator's median subtask", Millis(ms)));
            format!(
                "Uploads from it take {}{}.",
                claimed.only(|charge| charge.kind == ChargeKind::Async).usual_time(),
                peers.unwrap_or_default()
            )
        }
        _ => format!("Its subtasks lose {time} together, as in a pause, while those on other TaskManagers do not."),
    };
    let finding =
        Finding::new(Kind::SlowTaskManager, format!("{taskmanager} {}", evidence.holds_up(claimed.checkpoints())));
    Some(
        finding
            .at(Place::taskmanager(&taskmanager))
            .because(what)
            .advise(ADVICE)
            .costing(claimed.cost(), claimed.latest_checkpoint()),
    )
}
