//! One checkpoint's bars, in HTML.

use std::cmp::Reverse;

use super::html::escape;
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
    pub fn render(&self, title: &str) -> String {
        let checkpoint = &self.detail.checkpoint;
        let swatch = |phase: Phase| {
            format!("<span class=\"swatch\" style=\"background:#{:06x}\"></span>{}", phase.rgb(), phase.name())
        };
        format!(
            "<section><h2>{title} {} <small>{} · {}</small></h2>\n\
             <p class=\"weak\">The full width is {}, and ◆ marks the critical path.<br>{}</p>\n<table class=\"bars\">\n\
             <col style=\"width:22%\"><col style=\"width:13%\"><col style=\"width:13%\"><col>{}</table></section>\n",
            checkpoint.key.id,
            escape(checkpoint.failure_message.as_deref().unwrap_or(checkpoint.status.label())),
            self.waited(),
            self.longest,
            Phase::ALL.map(swatch).concat(),
            self.detail.operators.iter().map(|rows| self.operator(rows)).collect::<String>(),
        )
    }

    fn waited(&self) -> Millis {
        self.detail.checkpoint.elapsed(self.job.as_of).unwrap_or_default()
    }

    fn operator(&self, rows: &OperatorRows) -> String {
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

        let name = &rows.operator.name;
        let mut html = format!(
            "<tr><th colspan=\"4\" title=\"{}\">{}</th></tr>\n",
            escape(name.full()),
            escape(name.within(NAME_LENGTH))
        );
        for subtask in subtasks {
            let marks = [(is_on_path(subtask), " ◆"), (is_cause(subtask), " <b class=\"cause\">cause</b>")]
                .map(|(is_marked, mark)| if is_marked { mark } else { "" });
            let outcome = subtask
                .acknowledgement()
                .map_or(subtask.status.name().to_owned(), |report| report.timings.end_to_end.to_string());
            html += &format!(
                "<tr><td>subtask {}{}</td><td class=\"weak\">{}</td><td class=\"number\">{outcome}</td><td class=\"bar\"><div>{}</div></td></tr>\n",
                subtask.index,
                marks.concat(),
                escape(subtask.taskmanager.as_deref().unwrap_or("–")),
                self.bar(subtask),
            );
        }
        if left_out > 0 {
            html +=
                &format!("<tr><td colspan=\"4\" class=\"weak\">and {} more</td></tr>\n", counted(left_out, "subtask"));
        }
        html
    }

    fn length(&self, subtask: &Subtask) -> Millis {
        match &subtask.status {
            SubtaskStatus::Missing => self.waited(),
            _ => subtask.report().map_or(Millis::ZERO, |report| report.timings.end_to_end),
        }
    }

    fn bar(&self, subtask: &Subtask) -> String {
        let width = |time: Millis| format!("width:{:.2}%", time.0 as f64 / self.longest.0.max(1) as f64 * 100.0);
        let phases = subtask.report().map(|report| report.breakdown.phases).unwrap_or_default();
        let spans = phases.spans().filter(|&(_, _, length)| length > Millis::ZERO).map(|(phase, _, length)| {
            format!(
                "<span title=\"{} {}\" style=\"{};background:#{:06x}\"></span>",
                phase.name(),
                length.exact(),
                width(length),
                phase.rgb()
            )
        });
        let unknown =
            Some(self.length(subtask).saturating_sub(phases.known_total())).filter(|&time| time > Millis::ZERO);
        spans
            .chain(
                unknown
                    .map(|time| format!("<span class=\"hatch\" title=\"unknown\" style=\"{}\"></span>", width(time))),
            )
            .collect()
    }
}
