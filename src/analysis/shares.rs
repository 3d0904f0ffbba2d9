//! How much of the trouble falls to each operator and TaskManager.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use super::diagnosis::{Place, Severity, diagnose};
use super::focus;
use super::stats::median;
use crate::model::{Checkpoint, CheckpointDetail, FailureKind, Job, Phase, Subtask, SubtaskRef, SubtaskStatus};

const RECENT_CHECKPOINTS: usize = 10;
/// A subtask is slow at this many times its operator's median, and this much more.
const SLOW_FACTOR: u64 = 2;
const SLOW_MARGIN_MS: u64 = 100;

/// The latest that finished or are overdue, with their subtasks recorded, newest first.
pub fn recent(job: &Job) -> impl Iterator<Item = &Arc<Checkpoint>> {
    let overdue = focus::overdue(job).map(|checkpoint| checkpoint.key);
    let newest_first = job.current_checkpoints().iter().rev();
    newest_first
        .filter(move |checkpoint| {
            (checkpoint.status.is_finished() || Some(checkpoint.key) == overdue) && checkpoint.digest.is_some()
        })
        .take(RECENT_CHECKPOINTS)
}

/// From 0 to 1, of the recent checkpoints' time. `None` when none of it has a place.
pub fn of_critical_path<K: Eq + Hash>(job: &Job, key: impl Fn(&SubtaskRef) -> K) -> Option<HashMap<K, f32>> {
    let is_stalled = recent(job).any(|checkpoint| !checkpoint.stalls().is_empty());
    let cause = is_stalled.then(|| diagnose(job).findings.into_iter().next()).flatten();
    let blamed = cause.filter(|cause| cause.severity > Severity::Info).map(|cause| subtasks_at(job, &cause.place));
    let mut costs_ms: HashMap<K, f64> = HashMap::new();
    for checkpoint in recent(job) {
        for charge in checkpoint.critical_path() {
            *costs_ms.entry(key(&charge.subtask)).or_default() += charge.time.0 as f64;
        }
        // One that never finished has no path, and its silent subtasks are mostly victims.
        let was_held_up =
            checkpoint.failure_kind.is_none_or(|kind| !kind.is_error()) && !checkpoint.stalls().is_empty();
        let blamed = blamed.as_deref().filter(|_| was_held_up).unwrap_or_default();
        let elapsed_ms = checkpoint.elapsed(job.as_of).unwrap_or_default().0 as f64;
        for subtask in blamed {
            *costs_ms.entry(key(subtask)).or_default() += elapsed_ms / blamed.len() as f64;
        }
    }
    let total_ms = Some(costs_ms.values().sum::<f64>()).filter(|&ms| ms > 0.0)?;
    Some(costs_ms.into_iter().map(|(key, ms)| (key, (ms / total_ms) as f32)).collect())
}

fn subtasks_at(job: &Job, place: &Place) -> Vec<SubtaskRef> {
    let all = job.operators.iter().flat_map(|operator| {
        let loads = job.load.get(&operator.id).into_iter().flat_map(|load| &load.subtasks);
        loads.map(|load| SubtaskRef {
            operator: operator.id.clone(),
            index: load.index,
            taskmanager: load.taskmanager.clone(),
        })
    });
    all.filter(|subtask| place.covers(&subtask.operator, subtask.index, subtask.taskmanager.as_deref())).collect()
}

/// How often a subtask was slow, by the TaskManager that it ran on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SlowSubtasks(pub HashMap<Option<Arc<str>>, usize>);

impl SlowSubtasks {
    /// Trigger and align are left out, because a subtask that waits is a victim.
    pub fn add(&mut self, detail: &CheckpointDetail) {
        let own_ms = |subtask: &Subtask| {
            let phases = subtask.report()?.breakdown.phases;
            Some(
                [Phase::Sync, Phase::Async, Phase::Ack]
                    .into_iter()
                    .filter_map(|phase| phases.get(phase))
                    .fold(0, |ms: u64, time| ms.saturating_add(time.0)),
            )
        };
        let is_late =
            detail.checkpoint.failure_kind == Some(FailureKind::Expired) || !detail.checkpoint.status.is_finished();
        for rows in &detail.operators {
            let Some(usual_ms) = median(rows.subtasks.iter().filter_map(own_ms)) else { continue };
            let slow_from_ms = usual_ms.saturating_mul(SLOW_FACTOR).max(usual_ms.saturating_add(SLOW_MARGIN_MS));
            let most_reported = rows.subtasks.iter().filter_map(Subtask::report).count() * 2 > rows.subtasks.len();
            let is_slow = |subtask: &&Subtask| match subtask.status {
                SubtaskStatus::Missing => is_late && most_reported,
                _ => own_ms(subtask) >= Some(slow_from_ms),
            };
            rows.subtasks
                .iter()
                .filter(is_slow)
                .for_each(|subtask| *self.0.entry(subtask.taskmanager.clone()).or_default() += 1);
        }
    }

    pub fn total(&self) -> usize {
        self.0.values().sum()
    }
}

/// How many times the average the largest is. `None` unless all are known, and some is not zero.
pub fn skew(values: impl Iterator<Item = Option<u64>>) -> Option<f64> {
    let values: Vec<u64> = values.collect::<Option<_>>()?;
    let sum: f64 = values.iter().map(|&value| value as f64).sum();
    Some(*values.iter().max()? as f64 * values.len() as f64 / sum).filter(|_| sum > 0.0 && values.len() > 1)
}
