//! The ways from a finding to the machine.

use crate::analysis::diagnosis::{Finding, Kind, Place};
use crate::analysis::trace::{Origin, Trace};
use crate::gui::state::Link;
use crate::model::{CheckpointKey, FailureKind, Job};

const NAME_CHARS: usize = 26;

pub fn of(finding: &Finding, job: &Job) -> Vec<(String, Link)> {
    let Place { operator, subtask, taskmanager } = &finding.place;
    let named = operator.as_ref().map(|id| {
        let name = job.operator(id).map_or(&**id, |operator| operator.name.within(NAME_CHARS));
        (
            subtask.map_or(name.to_owned(), |index| format!("{name} subtask {index}")),
            Link::Operator(id.clone(), *subtask),
        )
    });
    let machine = taskmanager.as_ref().map(|id| (id.to_string(), Link::taskmanager(id)));
    let traced = finding.trace.as_ref().and_then(|trace| of_trace(trace, job));
    let thrown = job.exceptions.first().filter(|_| finding.kind == Kind::RestartLoop);
    let stack = operator.clone().zip(*subtask).map(|(id, index)| ("Its stack", Link::Stack(id, index)));
    let why = traced.or(thrown.map(|latest| ("The exception", Link::Exception(latest.at)))).or(stack);
    let is_logged = |key: &CheckpointKey| {
        job.checkpoint(*key).is_some_and(|checkpoint| checkpoint.failure_kind.is_some_and(FailureKind::is_error))
    };
    let logged = finding.shown_by.filter(is_logged).map(|key| ("Find the cause in the log", Link::Failure(key)));
    let rest = [why, logged].into_iter().flatten().map(|(text, link)| (text.to_owned(), link));
    named.into_iter().chain(machine).chain(rest).collect()
}

fn of_trace(trace: &Trace, job: &Job) -> Option<(&'static str, Link)> {
    let profile = || job.profiles.iter().rfind(|profile| profile.at == trace.taken_at);
    Some(match trace.origin {
        Origin::FlameGraph => {
            let suspect = &profile()?.suspect;
            ("The flame graph", Link::RecordedFlame(suspect.operator.clone()?, suspect.subtask))
        }
        Origin::ThreadDump => ("The threads", Link::RecordedThreads(profile()?.processes.first()?.clone())),
        Origin::Exception => ("The exception", Link::Exception(trace.taken_at)),
        Origin::Log => ("The log's lines", Link::Excerpt(trace.taken_at)),
    })
}
