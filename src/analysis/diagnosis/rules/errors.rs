//! Checkpoints that fail because something throws. Flink's REST API says neither what nor where; its log does.

use super::prelude::*;
use crate::analysis::diagnosis::known_errors::Scope;
use crate::model::{Checkpoint, FailureKind, LoggedError, SubtaskRef};

pub fn find(evidence: &Evidence<'_>) -> Option<Candidate> {
    let errors = evidence.errors();
    let latest = *errors.last()?;
    let share = format!("{} of {} checkpoints", errors.len(), evidence.recent.len());
    let storage = evidence.job.checkpointing.config().and_then(|config| config.storage.as_deref());
    let logged = evidence.logged_error();
    let candidate = match latest.failure_kind? {
        FailureKind::Storage if storage == Some("JobManagerCheckpointStorage") => {
            Candidate::new(Fault::MemoryStorage, format!("{share} could not be written"))
                .because("They are kept in the JobManager's memory, which takes at most 5 MB from each subtask.")
        }
        FailureKind::Storage => Candidate::new(Fault::WriteErrors, format!("{share} could not be written")),
        FailureKind::JobManagerStorage => {
            Candidate::new(Fault::WriteErrors, format!("the JobManager could not write {share}"))
        }
        FailureKind::Declined => Candidate::new(Fault::SnapshotThrows, format!("a task declined {share}")),
        FailureKind::NotTriggered => Candidate::new(Fault::CoordinatorThrows, format!("{share} failed in the JobManager"))
            .because("No task was told of them, so an operator's coordinator, such as a source's enumerator, threw in its snapshot."),
        FailureKind::TaskClosing | FailureKind::Expired | FailureKind::Interrupted => return None,
    };
    let candidate = match logged.filter(|logged| logged.root_cause.is_some()) {
        Some(logged) => {
            locate(evidence, candidate.quoting_the_log("The JobManager's log says", logged), logged, &errors)
        }
        None => candidate
            .because(format!("Flink says: {}", latest.failure_message.as_deref().unwrap_or_default()))
            .also(logged.map(|logged| match &logged.problem {
                Some(problem) => format!("The JobManager's log could not be read: {}.", problem.trim_end_matches('.')),
                None => "The JobManager's current log says nothing of it.".to_owned(),
            })),
    };
    // Occasional errors cost their intervals; when they are the rule, nothing else matters.
    let lost_ms = evidence.interval.unwrap_or_default().0;
    Some(match errors.len() * 2 >= evidence.recent.len() {
        true => candidate.shown_by(Some(latest)).explaining_the_outage(),
        false => candidate.explaining_whole(errors.iter().map(|&checkpoint| (checkpoint, lost_ms))),
    })
}

/// The log names the first subtask to fail. It is the place only if the fault is its own, and not its storage's.
fn locate(evidence: &Evidence<'_>, candidate: Candidate, logged: &LoggedError, errors: &[&Checkpoint]) -> Candidate {
    let job = evidence.job;
    let Some((name, index)) = &logged.task else { return candidate };
    let Some(operator) = job.operator(name).or_else(|| job.operator_named(name)) else { return candidate };
    let subtask = SubtaskRef { operator: operator.id.clone(), index: *index, taskmanager: logged.taskmanager.clone() };
    let is_silent = |checkpoint: &&Checkpoint| {
        let mut silent = checkpoint.stalls().iter().flat_map(|stall| &stall.subtasks);
        silent.any(|silent| silent.operator == subtask.operator && silent.index == subtask.index)
    };
    let is_its_own = candidate.error.is_some_and(|error| error.scope == Scope::Machine) || errors.iter().all(is_silent);
    let place = if is_its_own { Place::from(&subtask) } else { Place::operator(&operator.id) };
    candidate.because(format!("It was thrown in {}.", evidence.describe(&subtask))).at(place)
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;
    use crate::analysis::diagnosis::wanted_log;

    #[test]
    fn the_log_is_wanted_once_an_incident_and_names_its_error() {
        let failing = JobBuilder::new().calm(15).failures(2, FailureKind::Storage, |_| ());
        assert_eq!(wanted_log(&failing.build()).unwrap().checkpoint_id, Some(failing.latest_id()));
        let read = failing.logs("DSQuotaExceededException: The DiskSpace quota of /flink is exceeded");
        let later = read.calm(1).failures(30, FailureKind::Storage, |_| ());
        assert!(wanted_log(&later.build()).is_none() && later.first().advice.contains("setSpaceQuota"));

        let next = later.calm(40).failures(2, FailureKind::Storage, |_| ());
        assert!(wanted_log(&next.build()).is_some() && !next.first().evidence.contains("quota"));
    }

    #[test]
    fn failures_that_flink_does_not_count_are_trouble_but_bring_no_restart() {
        let job = JobBuilder::new().configure(|config| config.tolerable_failures = Some(2)).calm(15);
        assert_eq!(job.failures(2, FailureKind::NotTriggered, |_| ()).warnings(), ["coordinator-errors"]);
    }
}
