//! Why a checkpoint failed, from the JobManager's log. The REST API names neither the cause nor the subtask.

use std::ops::Range;

use regex::bytes::Regex;

use super::lines::Log;
use crate::flink::answer::root_cause;
use crate::model::{Checkpoint, Job, Run, SubtaskRef, Timestamp};

/// Clocks agree on the JobManager, but a layout may leave out the milliseconds.
const SLACK_MS: i64 = 2_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoggedFailure {
    /// Every entry about the checkpoint, in order.
    pub entries: Vec<Range<usize>>,
    /// The line of the innermost exception, and what it says. Not redacted.
    pub root_cause: Option<(usize, String)>,
    pub declined_by: Option<SubtaskRef>,
}

impl LoggedFailure {
    pub fn find(log: &Log, job: &Job, checkpoint: &Checkpoint) -> Self {
        let (key, text) = (checkpoint.key, &log.text);
        let run = job.runs.started_by(key.triggered_at);
        let pattern = format!(r"(?-u)[Cc]heckpoint (?:attempt )?{} [^\n]*job {}", key.id, regex::escape(&run.id));
        let Ok(pattern) = Regex::new(&pattern) else { return Self::default() };
        let mentions: Vec<usize> = text.matching(&pattern).collect();

        // Ids repeat, so the checkpoint is known by the trigger time that Flink logs, or else by the lines' own times.
        let is_trigger = |line: &usize| text.line(*line).contains("Triggering checkpoint ");
        let lines: Vec<usize> = match mentions
            .iter()
            .position(|&line| text.line(line).contains(&format!("@ {} ", key.triggered_at.0)))
        {
            Some(first) => [mentions[first]]
                .into_iter()
                .chain(mentions[first + 1..].iter().copied().take_while(|line| !is_trigger(line)))
                .collect(),
            None => {
                let span = Timestamp(key.triggered_at.0.saturating_sub(SLACK_MS))
                    ..=Timestamp(checkpoint.ended_at().0.saturating_add(SLACK_MS));
                mentions.into_iter().filter(|&line| log.time_of(line).is_some_and(|at| span.contains(&at))).collect()
            }
        };
        let entries: Vec<Range<usize>> = lines.into_iter().map(|line| log.entry_at(line)).collect();
        let decline = entries.iter().find(|entry| text.line(entry.start).contains("Decline checkpoint "));
        let with_trace = decline.into_iter().chain(&entries).find(|entry| entry.len() > 1);
        Self {
            root_cause: with_trace.map(|entry| {
                let line =
                    entry.clone().rfind(|&line| text.line(line).starts_with("Caused by: ")).unwrap_or(entry.start + 1);
                (line, root_cause(&text.line(line)))
            }),
            declined_by: decline.and_then(|entry| decliner(&text.lines(entry.clone()), run)),
            entries,
        }
    }
}

fn decliner(entry: &str, run: &Run) -> Option<SubtaskRef> {
    let (operator, index) = declining_task(entry)?;
    let operator = run.operator(operator).or_else(|| run.operator_named(operator))?;
    Some(SubtaskRef { operator: operator.id.clone(), index, taskmanager: declining_taskmanager(entry).map(Into::into) })
}

/// The operator's id or name, and the subtask, in "Decline checkpoint 3 by task ATTEMPT of job JOB at TASKMANAGER @ HOST".
pub(super) fn declining_task(entry: &str) -> Option<(&str, u32)> {
    let (attempt, rest) = entry.split_once(" by task ")?.1.split_once(" of job ")?;
    // Since Flink 1.16 an attempt's id is made of the graph's, the vertex's, the subtask and a number.
    if let [_, vertex, index, _] = attempt.split('_').collect::<Vec<&str>>()[..] {
        return Some((vertex, index.parse().ok()?));
    }
    let (name, position) = rest.split_once(" for operator ")?.1.lines().next()?.rsplit_once(" (")?;
    Some((name, position.split_once('/')?.0.parse::<u32>().ok()?.checked_sub(1)?))
}

pub(super) fn declining_taskmanager(entry: &str) -> Option<&str> {
    let place = entry.split_once(" by task ")?.1.lines().next()?.split_once(" at ")?.1;
    Some(place.split_once(" @ ")?.0)
}
