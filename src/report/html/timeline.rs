//! One checkpoint's bars, for `timeline.html`.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::{color, percent_of};
use crate::analysis::diagnosis::Place;
use crate::model::{CheckpointDetail, Job, Millis, OperatorRows, Phase, Subtask, SubtaskStatus, counted};

/// The slowest of each operator, so that the page stays small for any job.
const MAX_BARS_PER_OPERATOR: usize = 24;
const NAME_LENGTH: usize = 140;

pub struct Chart<'a> {
    pub job: &'a Job,
    pub detail: &'a CheckpointDetail,
    pub cause: &'a Place,
    /// What the full width stands for.
    pub longest: Millis,
}

pub fn longest_bar(job: &Job, detail: &CheckpointDetail) -> Millis {
    let reports = detail.subtasks().filter_map(|subtask| Some(subtask.report()?.timings.end_to_end));
    reports.chain(detail.checkpoint.elapsed(job.as_of)).max().unwrap_or_default()
}

impl Chart<'_> {
    /// `title` is followed by the checkpoint's id.
    pub fn context(&self, title: &str) -> Value {
        let checkpoint = &self.detail.checkpoint;
        json!({
            "title": format!("{title} {}", checkpoint.key.id),
            "outcome": checkpoint.failure_message.as_deref().unwrap_or(checkpoint.status.label()),
            "waited": self.waited().to_string(),
            "full_width": self.longest.to_string(),
            "phases": Phase::ALL.map(|phase| json!({"name": phase.name(), "color": color(phase.rgb())})),
            "operators": self.detail.operators.iter().map(|rows| self.operator(rows)).collect::<Vec<Value>>(),
        })
    }

    fn waited(&self) -> Millis {
        self.detail.checkpoint.elapsed(self.job.as_of).unwrap_or_default()
    }

    fn operator(&self, rows: &OperatorRows) -> Value {
        let id = &rows.operator.id;
        let is_on_path = |subtask: &Subtask| {
            self.detail
                .checkpoint
                .critical_path()
                .iter()
                .any(|c| c.subtask.operator == *id && c.subtask.index == subtask.index)
        };
        let is_cause = |subtask: &Subtask| self.cause.covers(id, subtask.index, subtask.taskmanager.as_deref());
        let mut subtasks: Vec<&Subtask> = rows.subtasks.iter().collect();
        subtasks.sort_by_key(|&subtask| Reverse((is_cause(subtask), is_on_path(subtask), self.length(subtask))));
        let left_out = subtasks.len().saturating_sub(MAX_BARS_PER_OPERATOR);
        subtasks.truncate(MAX_BARS_PER_OPERATOR);
        subtasks.sort_by_key(|&subtask| Reverse(self.length(subtask)));

        let row = |subtask: &Subtask| {
            let took = subtask.acknowledgement().map(|report| report.timings.end_to_end.to_string());
            json!({
                "index": subtask.index,
                "is_on_path": is_on_path(subtask),
                "is_cause": is_cause(subtask),
                "taskmanager": subtask.taskmanager.as_deref().unwrap_or("–"),
                "outcome": took.unwrap_or(subtask.status.name().to_owned()),
                "spans": self.spans(subtask),
            })
        };
        json!({
            "name": rows.operator.name.within(NAME_LENGTH),
            "full_name": rows.operator.name.full(),
            "subtasks": subtasks.into_iter().map(row).collect::<Vec<Value>>(),
            "left_out": (left_out > 0).then(|| counted(left_out, "more subtask")),
        })
    }

    fn length(&self, subtask: &Subtask) -> Millis {
        match &subtask.status {
            SubtaskStatus::Missing => self.waited(),
            _ => subtask.report().map_or(Millis::ZERO, |report| report.timings.end_to_end),
        }
    }

    /// A span of unknown time has no colour.
    fn spans(&self, subtask: &Subtask) -> Vec<Value> {
        let phases = subtask.report().map(|report| report.breakdown.phases).unwrap_or_default();
        let known = phases.spans().map(|(phase, _, length)| (Some(phase), length));
        let unknown = (None, self.length(subtask).saturating_sub(phases.known_total()));
        let span = |(phase, length): (Option<Phase>, Millis)| {
            json!({
                "title": phase.map_or("unknown".to_owned(), |phase| format!("{} {}", phase.name(), length.exact())),
                "width": percent_of(length.0 as f64, self.longest.0 as f64),
                "color": phase.map(|phase| color(phase.rgb())),
            })
        };
        known.chain([unknown]).filter(|&(_, length)| length > Millis::ZERO).map(span).collect()
    }
}
