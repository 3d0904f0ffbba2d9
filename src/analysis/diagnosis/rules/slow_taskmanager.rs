//! One process that is slow or silent while the others are not.

use std::sync::Arc;

use super::prelude::*;
use crate::model::{Charge, ChargeKind, Millis, SubtaskRef};

/// It must recur, as one slow upload can be anywhere.
const MIN_CHECKPOINTS: usize = 3;
/// Flink's default for how many subtasks write their in-flight data to one file.
const SUBTASKS_PER_FILE: usize = 5;

fn has_more_state(charge: &Charge) -> bool {
    charge.uploads_most() || charge.holds_most()
}

/// Once it is shown to be slow, the rest of its time on the path is put down to the same.
fn time_on<'a>(evidence: &Evidence<'a>, id: &Arc<str>) -> Charges<'a> {
    evidence.charges.only(|charge| charge.subtask.taskmanager.as_ref() == Some(id) && !has_more_state(charge))
}

pub fn slow(evidence: &Evidence<'_>) -> Option<Candidate> {
    let host_wide = evidence.charges.only(|charge| charge.is_taskmanager_wide && !has_more_state(charge));
    let id = host_wide.dominant(|charge| &charge.subtask.taskmanager)?.as_ref()?;
    let proven = host_wide.only(|charge| charge.subtask.taskmanager.as_ref() == Some(id));
    let with_paths = evidence.charges.checkpoints();
    if !evidence.is_worth_naming(proven.cost()) || proven.checkpoints() < with_paths.min(MIN_CHECKPOINTS) {
        return None;
    }
    let own = time_on(evidence, id);
    let what = match own.dominant(|charge| charge.kind == ChargeKind::Async) {
        Some(true) => {
            let peers = own.usual(|charge| Some(charge.peers_time?.0));
            let peers = peers.map(|ms| format!(", against {} for the operator's median subtask", Millis(ms)));
            format!(
                "Uploads from it take {}{}.",
                own.of_kind(ChargeKind::Async).usual_time(),
                peers.unwrap_or_default()
            )
        }
        _ => format!(
            "Its subtasks lose {} together, as in a pause, while those on other TaskManagers do not.",
            own.usual_time()
        ),
    };
    let candidate = Candidate::new(Fault::SlowMachine, format!("{id} {}", evidence.holds_up(own.checkpoints())));
    Some(candidate.at(Place::taskmanager(id)).because(what).explaining(&own))
}

/// The several subtasks that the latest checkpoint waits for are all in one process.
pub fn silent(evidence: &Evidence<'_>) -> Option<Candidate> {
    let (standstill, load, stalls) = (evidence.standstill()?, evidence.load, evidence.stalled.last()?.stalls());
    let silent: Vec<&SubtaskRef> = stalls.iter().flat_map(|stall| &stall.subtasks).collect();
    let id = silent.first()?.taskmanager.as_ref()?;
    // Where barriers have got further before, or nothing is known of backpressure, the silent ones may be victims.
    let is_free = |operator: &str| {
        evidence.job.outputs(operator).next().is_none()
            || (load.backpressured(operator).is_some() && !load.is_held_back(operator))
    };
    let got_furthest = stalls.iter().any(|stall| stall.operator == standstill.furthest.id);
    let is_their_own_doing = stalls.iter().all(|stall| {
        !stall.subtasks.is_empty() && (stall.passed_barrier_on || (got_furthest && is_free(&stall.operator)))
    });
    if silent.len() < 2 || !is_their_own_doing || silent.iter().any(|s| s.taskmanager.as_ref() != Some(id)) {
        return None;
    }
    let (effect, all_there) =
        (&standstill.effect, format!("The {} subtasks that have not reported are all on {id}.", silent.len()));
    let is_unaligned = evidence.job.checkpointing.config().is_some_and(|config| config.unaligned);
    let is_alone_busy = |subtask: &&SubtaskRef| {
        let busiest = load.busiest(&subtask.operator);
        busiest.is_some_and(|b| b.subtask.index == subtask.index && b.busy >= BUSY_FROM && b.alike.len() == 1)
    };
    let sharing = "In an unaligned checkpoint they share one file, so one that is stuck silences the rest.";
    let candidate = match silent.iter().copied().filter(is_alone_busy).collect::<Vec<&SubtaskRef>>()[..] {
        _ if !is_unaligned || silent.len() > SUBTASKS_PER_FILE => {
            Candidate::new(Fault::SlowMachine, format!("{id} {effect}")).at(Place::taskmanager(id)).because(all_there)
        }
        [culprit] => Candidate::new(Fault::Stuck, format!("{} {effect}", evidence.describe(culprit)))
            .at(culprit)
            .because(format!("{all_there} Only this one is busy. {sharing}")),
        _ => Candidate::new(Fault::UnknownHold, format!("{id}, or one subtask on it, {effect}"))
            .at(Place::taskmanager(id))
            .because(format!("{all_there} {sharing}")),
    };
    Some(candidate.explaining_the_stalls(evidence))
}

/// Some subtasks of a source never take their trigger, though the last that was heard of them shows nothing to hold them.
pub fn unresponsive(evidence: &Evidence<'_>) -> Option<Candidate> {
    let standstill = evidence.standstill().filter(|s| s.furthest.is_source() && !s.passed_barriers_on)?;
    let (source, id) = (standstill.furthest, standstill.silent.first()?.taskmanager.as_ref()?);
    let loads = evidence.load.busy(source).map(|_| evidence.load.subtasks(&source.id))?;
    let is_free_there = |subtask: &&SubtaskRef| {
        let idle = loads.iter().find(|load| load.index == subtask.index).and_then(|load| load.utilisation?.idle());
        subtask.taskmanager.as_ref() == Some(id)
            && idle.is_some_and(|idle| standstill.is_too_idle_to_be_blocked(1.0 - idle))
    };
    let candidate = Candidate::new(Fault::SlowMachine, format!("{id} {}", standstill.effect))
        .at(Place::taskmanager(id))
        .because(format!("Only there does {} send no barriers, and it was last seen idle.", evidence.label(&source.id)))
        .because("So that TaskManager does not answer the JobManager: it is paused, or cut off.");
    (source.parallelism > 1 && standstill.silent.iter().all(is_free_there))
        .then(|| candidate.explaining_the_stalls(evidence))
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn a_frozen_taskmanager_is_found_by_its_idle_source_subtask() {
        let job = JobBuilder::new().calm(10).failures(2, FailureKind::Expired, |row| {
            if row.operator != SOURCE || row.index == 3 {
                row.silence();
            }
        });
        let first = job.load(SOURCE, 0.05, 0.0).load(JOIN, 0.1, 0.0).first();
        assert_eq!((first.kind, first.place.taskmanager.as_deref()), (Kind::SlowTaskManager, Some("tm-3")));
    }

    #[test]
    fn a_taskmanager_is_blamed_only_if_it_is_the_same_one_each_time() {
        let slow_on = |taskmanager: fn(usize) -> u32| {
            let slow = |n, row: &mut Row| {
                if row.index % TASKMANAGERS == taskmanager(n) {
                    row.at(JOIN).upload(8 * MINUTE, GIB);
                }
            };
            JobBuilder::new().checkpoints(12, slow).first()
        };
        assert_eq!(slow_on(|_| 2).place.taskmanager.as_deref(), Some("tm-2"));
        assert_eq!(slow_on(|n| n as u32 % TASKMANAGERS).kind, Kind::SlowStorage);
    }
}
