//! Whose stacks would explain a candidate, and in which processes they are.

use std::collections::BTreeMap;

use crate::analysis::diagnosis::candidate::{Candidate, Explains};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::fault::Fault::*;
use crate::model::{Process, Suspect, Threads};

const MOST_DUMPED_TASKMANAGERS: usize = 2;

pub fn first_suspect(Candidate { fault, place, explains, .. }: &Candidate) -> Option<Suspect> {
    let unnamed = |threads| Some(Suspect { threads, operator: None, subtask: None });
    match fault {
        SlowOperator | SlowSubtask | HotKey | UnevenInput | Stuck | SlowCommit | TimerBurst | LongCall | SourceLock
        | SlowSync | SlowFlush | UnknownHold | Restoring => {
            Some(Suspect { threads: Threads::Tasks, operator: Some(place.operator.clone()?), subtask: place.subtask })
        }
        SlowUploads | HungUpload | TimeoutTooShort => unnamed(Threads::Uploads),
        Growth | WindowGrowth if matches!(explains, Explains::Time(_)) => unnamed(Threads::Uploads),
        SlowCoordinator | BusyJobManager | SlowFinalization => unnamed(Threads::Coordinators),
        _ => None,
    }
}

/// Those with the most of its time on the critical paths, or else with the most of its subtasks.
pub fn processes(evidence: &Evidence<'_>, Candidate { place, .. }: &Candidate, suspect: &Suspect) -> Vec<Process> {
    if suspect.threads == Threads::Coordinators {
        return vec![Process::JobManager];
    }
    let job = evidence.job;
    let operators = job.operators.iter().filter(|operator| place.operator.as_ref().is_none_or(|id| *id == operator.id));
    let subtasks = operators.flat_map(|operator| (0..operator.parallelism).map(|index| (&operator.id, index)));
    let hosts = subtasks.filter(|&(_, index)| place.subtask.is_none_or(|own| own == index));
    let mut weights: BTreeMap<_, (u64, usize)> = BTreeMap::new();
    hosts
        .filter_map(|(id, index)| job.current_taskmanager(id, index))
        .for_each(|id| weights.entry(id).or_default().1 += 1);
    for (id, charges) in evidence
        .charges
        .only(|c| place.operator.as_ref().is_none_or(|id| *id == c.subtask.operator))
        .grouped(|c| &c.subtask.taskmanager)
    {
        id.as_ref().and_then(|id| weights.get_mut(id)).into_iter().for_each(|weight| weight.0 = charges.cost().0);
    }
    let mut ranked: Vec<_> = weights.into_iter().collect();
    ranked.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
    ranked.into_iter().take(MOST_DUMPED_TASKMANAGERS).map(|(id, _)| Process::TaskManager(id.clone())).collect()
}
