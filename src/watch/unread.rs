//! Says in a few lines which of the answers that a verdict rests on are missing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::flink::Endpoint;
use crate::model::{Operator, Unread, counted};

pub const NO_ANSWER: &str = "Flink has not answered yet.";

/// The most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Job,
    Checkpoints,
    Exceptions,
    Settings,
    Subtasks,
    Placement,
    Load,
}

#[derive(Default)]
struct Missing<'a> {
    operators: BTreeSet<&'a str>,
    checkpoints: BTreeSet<i64>,
    reasons: BTreeSet<&'a str>,
}

/// Each comes with why it failed, if it did. Those that no verdict depends on, such as the options, are left out.
pub fn summarize<'a>(
    missing: impl Iterator<Item = (&'a Endpoint, Option<&'a str>)>,
    operators: &[Arc<Operator>],
) -> Vec<Unread> {
    let mut by_subject: BTreeMap<Subject, Missing<'_>> = BTreeMap::new();
    for (endpoint, why) in missing {
        let (subject, operator) = match endpoint {
            Endpoint::Job => (Subject::Job, None),
            Endpoint::Checkpoints => (Subject::Checkpoints, None),
            Endpoint::Exceptions => (Subject::Exceptions, None),
            Endpoint::CheckpointConfig => (Subject::Settings, None),
            Endpoint::Subtasks { operator, .. } => (Subject::Subtasks, Some(operator)),
            Endpoint::Operator(operator) => (Subject::Placement, Some(operator)),
            Endpoint::Backpressure(operator) | Endpoint::Rates(operator) => (Subject::Load, Some(operator)),
            _ => continue,
        };
        let missing = by_subject.entry(subject).or_default();
        missing.operators.extend(operator.map(|id| &**id));
        missing.checkpoints.extend(endpoint.checkpoint_id());
        missing.reasons.extend(why);
    }
    let describe = |(subject, missing): (Subject, Missing<'_>)| {
        let named = operators.iter().find(|operator| missing.operators.iter().eq([&&*operator.id]));
        let of =
            named.map_or_else(|| counted(missing.operators.len(), "operator"), |only| only.name.label().to_owned());
        let what = match (subject, missing.checkpoints.first().filter(|_| missing.checkpoints.len() == 1)) {
            (Subject::Job, _) => "the job's state".to_owned(),
            (Subject::Checkpoints, _) => "the list of checkpoints".to_owned(),
            (Subject::Exceptions, _) => Unread::EXCEPTIONS.to_owned(),
            (Subject::Settings, _) => "the checkpoint settings".to_owned(),
            (Subject::Subtasks, Some(id)) => format!("{} of {of} in checkpoint {id}", Unread::SUBTASKS),
            (Subject::Subtasks, None) => {
                format!("{} of {of} in {}", Unread::SUBTASKS, counted(missing.checkpoints.len(), "checkpoint"))
            }
            (Subject::Placement, _) => format!("the tasks of {of}"),
            (Subject::Load, _) => format!("the busy and backpressure metrics of {of}"),
        };
        Unread::new(what, missing.reasons.last().copied().unwrap_or(NO_ANSWER))
    };
    by_subject.into_iter().map(describe).collect()
}
