//! Finds a moment or a failure in a log, and says what was found. Plain data, apart from painting.

use std::ops::Range;

use crate::flink::{Log, LoggedFailure, Redactor, Zone};
use crate::gui::kit::clock::Clock;
use crate::gui::state::Link;
use crate::model::{Job, Process, TimeRange, counted};

/// What the user came for, as found in one log.
#[derive(Default)]
pub struct Found {
    pub marked: Vec<Range<usize>>,
    pub line: usize,
    pub says: String,
    pub links: Vec<(String, Link)>,
}

pub fn find(log: &Log, followed: Option<Link>, job: &Job, clock: &Clock, redactor: &Redactor) -> Found {
    let at_end = Found { line: log.text.line_count(), ..Found::default() };
    let lies_elsewhere = |time: &TimeRange| {
        let (first, last) = log.span()?.into_inner();
        let begins = (first > *time.end())
            .then(|| format!("This file begins only at {}. Try an older one under Files.", clock.full(first)));
        begins.or((last < *time.start())
            .then(|| format!("This file's last line is from {}, before that time.", clock.full(last))))
    };
    match followed {
        Some(Link::Log(..)) if log.zone == Zone::Untimed => {
            Found { says: "This file's lines have no dates, so the moment cannot be found in it.".to_owned(), ..at_end }
        }
        Some(Link::Log(_, time, what)) => {
            let lines = log.lines_during(&time);
            let when = format!("{what}, {} from {}", time.end().since(*time.start()), clock.full(*time.start()));
            let says = match lines.len() {
                0 => lies_elsewhere(&time).unwrap_or(format!("Nothing was logged during {when}.")),
                count => format!("Marked: the {} during {when}.", counted(count, "line")),
            };
            Found { line: lines.start, marked: vec![lines], says, links: Vec::new() }
        }
        Some(Link::Failure(key)) => {
            let Some(checkpoint) = job.checkpoint(key) else { return at_end };
            let LoggedFailure { entries, root_cause, declined_by } = LoggedFailure::find(log, job, checkpoint);
            let says = match (&root_cause, entries.is_empty()) {
                (Some((_, cause)), _) => format!("Checkpoint {} failed: {}", key.id, redactor.redact_text(cause)),
                (None, false) => format!("The lines about checkpoint {} are marked. They give no cause.", key.id),
                (None, true) => lies_elsewhere(&(key.triggered_at..=checkpoint.ended_at()))
                    .unwrap_or(format!("This file says nothing of checkpoint {}.", key.id)),
            };
            let links = declined_by.into_iter().flat_map(|subtask| {
                let machine = subtask.taskmanager.clone().map(|id| {
                    let time = key.triggered_at..=checkpoint.ended_at();
                    (
                        format!("The log of {id} at that time"),
                        Link::Log(Process::TaskManager(id), time, format!("checkpoint {}", key.id)),
                    )
                });
                [(
                    format!("Declined by {} subtask {}", job.operator_label(&subtask.operator), subtask.index),
                    Link::subtask(&subtask),
                )]
                .into_iter()
                .chain(machine)
            });
            let line =
                root_cause.map(|(line, _)| line).or(entries.last().map(|entry| entry.start)).unwrap_or(at_end.line);
            Found { line, marked: entries, says, links: links.collect() }
        }
        _ => at_end,
    }
}
