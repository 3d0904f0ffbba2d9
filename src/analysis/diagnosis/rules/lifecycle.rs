//! Jobs that take no checkpoints because of the state that they or their tasks are in.

use super::prelude::*;
use crate::analysis::diagnosis::evidence::SILENCE_FLOOR;
use crate::model::{Checkpointing, FailureKind, Millis, Operator, Tasks, Timestamp, counted};

/// A start may take three intervals, but no longer than this, before it is a trouble.
const LONGEST_START: Millis = Millis(300_000);
const STARTING_INTERVALS: u64 = 3;

pub fn failed(evidence: &Evidence<'_>) -> Option<Candidate> {
    let failure = evidence.has_failed().then(|| Candidate::new(Fault::JobFailed, "it takes no more checkpoints"))?;
    let Some(exception) = evidence.exceptions().next() else {
        return Some(failure.because("Flink gives no exception.").with(Severity::Critical));
    };
    let failure = failure.quoting("The exception is", exception);
    Some(match exception.is_from_checkpoints {
        true => failure.with(Severity::Critical),
        false => failure.at(evidence.place_of(&[exception]).1).explaining_the_outage(),
    })
}

/// The time since then, once that is longer than a start should take.
fn overlong(evidence: &Evidence<'_>, since: Option<Timestamp>) -> Option<Millis> {
    let allowed = evidence.interval.map_or(LONGEST_START, |i| Millis(i.0.saturating_mul(STARTING_INTERVALS)));
    let waited = evidence.now.since(since.filter(|_| !evidence.has_ended())?);
    (waited > allowed.clamp(SILENCE_FLOOR, LONGEST_START)).then_some(waited)
}

/// The first operator with subtasks in some stage, and how many the whole job has there.
fn in_stage<'a>(evidence: &Evidence<'a>, count: fn(&Tasks) -> u32) -> Option<(&'a Operator, &'a Tasks, usize)> {
    let job = evidence.job;
    let mut with_tasks = job.operators.iter().filter_map(|operator| Some((&**operator, job.tasks.get(&operator.id)?)));
    let (operator, tasks) = with_tasks.find(|(_, tasks)| count(tasks) > 0).filter(|_| job.is_batch != Some(true))?;
    Some((operator, tasks, job.tasks.values().map(|tasks| count(tasks) as usize).sum()))
}

fn latest_exception(evidence: &Evidence<'_>, candidate: Candidate) -> Candidate {
    let unsaved_since = evidence.unsaved_since();
    match evidence.exceptions().next().filter(|exception| Some(exception.at) >= unsaved_since) {
        Some(exception) => candidate.quoting("The latest exception is", exception),
        None => candidate,
    }
}

pub fn no_slots(evidence: &Evidence<'_>) -> Option<Candidate> {
    let job = evidence.job;
    let (_, _, waiting) = in_stage(evidence, |tasks| tasks.without_slot)?;
    // Flink gives up on slots every few minutes and restarts, which does not end the wait.
    let since = if evidence.recurrence(false).is_some() { evidence.unsaved_since() } else { None };
    let waited = overlong(evidence, since.or(job.state_since.max(evidence.restarted_at())))?;
    let offer = job.machines.taskmanagers.as_ref().map(|all| {
        let free: usize = all.iter().map(|taskmanager| taskmanager.free_slots as usize).sum();
        format!("The cluster has {} and {}.", counted(all.len(), "TaskManager"), counted(free, "free slot"))
    });
    let candidate =
        Candidate::new(Fault::NoSlots, format!("{} waited {waited} for a slot", counted(waiting, "subtask")))
            .because("They are SCHEDULED, and Flink triggers no checkpoint until every task runs.")
            .also(offer);
    Some(Candidate { error: None, ..latest_exception(evidence, candidate) }.explaining_the_outage())
}

pub fn down(evidence: &Evidence<'_>) -> Option<Candidate> {
    let job = evidence.job;
    let waited = overlong(evidence, job.state_since.filter(|_| !evidence.is_running() && !evidence.has_failed()))?;
    let meaning = match job.state.0.as_str() {
        "CREATED" => "The adaptive scheduler keeps a job in that state while it lacks slots.",
        "RESTARTING" => "It waits out its restart delay, for tasks to cancel, or for slots.",
        "INITIALIZING" => "The JobManager is still building it, which includes reading the checkpoint to restore.",
        "CANCELLING" => "Some task does not return from its own code.",
        _ => "It processes nothing meanwhile.",
    };
    let fault = if job.state.0 == "CREATED" { Fault::NoSlots } else { Fault::Down };
    let candidate = Candidate::new(fault, format!("the job has been {} for {waited}", job.state.0)).because(meaning);
    // What made the checkpoints fail is then the cause, and comes first.
    let is_from_checkpoints = evidence.exceptions().next().is_some_and(|exception| exception.is_from_checkpoints);
    Some(match is_from_checkpoints && job.state.is_restarting() {
        true => candidate.with(Severity::Critical),
        false => latest_exception(evidence, candidate).explaining_the_outage(),
    })
}

pub fn restoring(evidence: &Evidence<'_>) -> Option<Candidate> {
    let (operator, tasks, count) = in_stage(evidence, |tasks| tasks.initializing.saturating_add(tasks.deploying))?;
    let waited = overlong(evidence, tasks.started_at.max(evidence.job.state_since).max(evidence.restarted_at()))?;
    let stage = if tasks.initializing > 0 { "INITIALIZING" } else { "DEPLOYING" };
    let size = evidence.last_completed().and_then(|checkpoint| checkpoint.sizes.state);
    let candidate =
        Candidate::new(Fault::Restoring, format!("{} has been {stage} for {waited}", evidence.label(&operator.id)))
            .at(Place::operator(&operator.id))
            .because(format!(
                "The job waits for {} to load state and open, and takes no checkpoint meanwhile.",
                counted(count, "subtask")
            ))
            .also(size.map(|size| format!("The last checkpoint held {size}.")));
    Some(candidate.explaining_the_outage())
}

pub fn finished_tasks(evidence: &Evidence<'_>) -> Option<Candidate> {
    let config = evidence.job.checkpointing.config().filter(|config| config.interval.is_some())?;
    let (operator, tasks, _) = in_stage(evidence, |tasks| tasks.finished).filter(|_| evidence.is_running())?;
    let reason = match config.after_tasks_finish {
        Some(true) => return None,
        Some(false) => "Checkpoints after tasks finish are turned off, so every trigger fails from then on.",
        None => "Before version 1.14, Flink takes no checkpoint once any task has finished.",
    };
    let candidate = Candidate::new(Fault::FinishedTasks, how_many_finished(operator, tasks)).because(reason);
    Some(candidate.at(Place::operator(&operator.id)).explaining_the_outage())
}

fn how_many_finished(operator: &Operator, tasks: &Tasks) -> String {
    let subtasks = counted(operator.parallelism as usize, "subtask");
    format!("{} of {subtasks} of {} finished", tasks.finished, operator.name.label())
}

/// A subtask at the end of its input waits for one more checkpoint, so it may say RUNNING for as long as this lasts.
pub fn union_state(evidence: &Evidence<'_>) -> Option<Candidate> {
    let job = evidence.job;
    let latest = *evidence.errors().last().filter(|latest| latest.failure_kind == Some(FailureKind::TaskClosing))?;
    let logged = evidence.logged_error().map(|logged| &logged.lines).filter(|lines| lines.contains("UnionListState"));
    let by_log = job.operators.iter().find(|operator| logged.is_some_and(|lines| lines.contains(&*operator.id)));
    let by_state = job.operators.iter().find_map(|operator| {
        let tasks = job.tasks.get(&operator.id)?;
        (1..operator.parallelism).contains(&tasks.finished).then_some((operator, how_many_finished(operator, tasks)))
    });
    let by_log =
        by_log.map(|operator| (operator, format!("only some subtasks of {} have finished", operator.name.label())));
    let (operator, summary) = by_log.or(by_state).filter(|_| evidence.is_running())?;
    let candidate = Candidate::new(Fault::UnionState, summary)
        .at(Place::operator(&operator.id))
        .because("Flink declines each checkpoint with \"task is closing\", as it does while an operator with union state has finished only in part.")
        .also(logged.map(|_| "The JobManager's log names this operator and its union state.".to_owned()));
    Some(candidate.shown_by(Some(latest)).explaining_the_outage())
}

pub fn disabled(evidence: &Evidence<'_>) -> Option<Candidate> {
    let job = evidence.job;
    // A streaming job with no interval still has settings. A batch job, or one that was never built, has none.
    let is_streaming = job.is_batch.map_or(job.checkpointing != Checkpointing::Unavailable, |is_batch| !is_batch);
    (job.checkpointing.is_disabled() && is_streaming && !job.operators.is_empty()).then(|| {
        Candidate::new(Fault::Disabled, "this job takes no checkpoints")
            .because("Nothing is saved, so after a failure it starts again with no state.")
    })
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn a_job_that_is_down_is_unknown_at_first_and_then_unhealthy() {
        let down_for = |ms| JobBuilder::new().calm(12).state("RESTARTING", ms);
        assert_eq!(down_for(MINUTE).diagnose().verdict, Verdict::Unknown);
        assert_eq!(down_for(6 * HOUR).warnings(), ["not-running"]);
    }

    #[test]
    fn tasks_that_do_not_run_are_the_cause_of_missing_checkpoints() {
        for (tasks, kind) in [
            (Tasks { without_slot: 3, ..Tasks::default() }, Kind::NoSlots),
            (Tasks { initializing: 3, ..Tasks::default() }, Kind::Restoring),
            (Tasks { finished: 3, ..Tasks::default() }, Kind::FinishedTasks),
        ] {
            let job = JobBuilder::new().configure(|config| config.after_tasks_finish = Some(false));
            assert_eq!(job.calm(12).tasks(JOIN, tasks).wait(HOUR).first().kind, kind);
        }
    }
}
