//! Restarts: a cause when something throws, and a symptom when failed checkpoints bring them about.

use super::evidence::Evidence;
use super::{Finding, Kind, Place, Severity};
use crate::model::{JobException, SubtaskRef, counted};

const MIN_RESTARTS_FOR_A_LOOP: usize = 2;
/// Restarts are over once this many checkpoints have completed since the last.
const COMPLETED_TO_RECOVER: usize = 10;

/// Those since the oldest checkpoint judged, newest first. Empty if the job has recovered.
fn recent<'a>(evidence: &Evidence<'a>, from_checkpoints: bool) -> Vec<&'a JobException> {
    let since = evidence
        .recent
        .first()
        .filter(|_| evidence.recent.len() >= COMPLETED_TO_RECOVER)
        .map(|oldest| oldest.key.triggered_at);
    let is_wanted =
        |exception: &&JobException| exception.is_from_checkpoints == from_checkpoints && Some(exception.at) >= since;
    let exceptions: Vec<&JobException> = evidence.job.exceptions.iter().filter(is_wanted).collect();
    let latest = exceptions.iter().map(|exception| exception.at).max();
    let completed_since =
        evidence.recent.iter().filter(|c| c.is_completed_checkpoint() && Some(c.key.triggered_at) > latest).count();
    if completed_since >= COMPLETED_TO_RECOVER { Vec::new() } else { exceptions }
}

pub fn find_loop(evidence: &Evidence<'_>) -> Option<Finding> {
    let exceptions = recent(evidence, false);
    let latest = exceptions.first().filter(|_| exceptions.len() >= MIN_RESTARTS_FOR_A_LOOP)?;
    let mostly = |is_alike: &dyn Fn(&JobException) -> bool| {
        exceptions.iter().filter(|other| is_alike(other)).count() * 2 > exceptions.len()
    };
    let task = latest
        .task
        .as_ref()
        .filter(|(name, _)| mostly(&|other| other.task.as_ref().is_some_and(|(other, _)| other == name)));
    let operator = task.and_then(|(name, _)| {
        let mut named = evidence.job.operators.iter().filter(|operator| operator.name.full() == name);
        named.next().filter(|_| named.next().is_none())
    });
    let (who, place) = match (operator, task) {
        (Some(operator), Some(&(_, index))) if exceptions.iter().all(|other| other.task == latest.task) => {
            let subtask = SubtaskRef { operator: operator.id.clone(), index, taskmanager: latest.taskmanager.clone() };
            (evidence.describe(&subtask), Place::from(&subtask))
        }
        (Some(operator), _) => (evidence.job.operator_label(&operator.id).to_owned(), Place::operator(&operator.id)),
        (None, _) => ("the job".to_owned(), Place::default()),
    };
    let span = evidence.job.as_of.since(exceptions.last()?.at);
    let finding = Finding::new(Kind::RestartLoop, format!("{who} has failed {} times in {span}", exceptions.len()))
        .at(place)
        .because(format!("The latest exception is {}", latest.root_cause))
        .advise("Fix or handle that exception. Each restart replays from the last completed checkpoint.");
    Some(Finding { severity: Severity::Critical, ..finding.costing(Finding::OUTRANKS_ALL, None) })
}

pub fn caused_by_checkpoints(evidence: &Evidence<'_>) -> Option<Finding> {
    let restarts = Some(recent(evidence, true).len()).filter(|&restarts| restarts > 0)?;
    let tolerated = evidence.job.checkpointing.config().and_then(|config| config.tolerable_failures).unwrap_or(0);
    let finding =
        Finding::new(Kind::CheckpointRestarts, format!("failed checkpoints caused {}", counted(restarts, "restart")))
            .because(format!("The job tolerates {} in a row.", counted(tolerated as usize, "failure")))
            .advise("Raise execution.checkpointing.tolerable-failed-checkpoints while you fix the cause.");
    Some(Finding { severity: Severity::Critical, ..finding })
}
