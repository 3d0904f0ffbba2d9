//! One page with no script and no outside resource.

use std::cmp::Reverse;

use html_escape::encode_double_quoted_attribute as escape;

use super::job_facts;
use crate::analysis::diagnosis::{Diagnosis, Finding, Place, Verdict};
use crate::model::{CheckpointDetail, Job, Millis, OperatorRows, Phase, Subtask, SubtaskStatus, counted};

/// The slowest of each operator, so that the page stays small for any job.
const MAX_BARS_PER_OPERATOR: usize = 24;
const NAME_LENGTH: usize = 140;

pub fn render(job: &Job, diagnosis: &Diagnosis, detail: Option<&CheckpointDetail>) -> String {
    let (name, verdict) = (escape(&job.name), diagnosis.verdict.name());
    let headline = match diagnosis.verdict {
        Verdict::Unhealthy => String::new(),
        _ => format!("<section class=\"{verdict}\"><h2>{}</h2></section>\n", escape(&diagnosis.summary)),
    };
    let findings: String = diagnosis.findings.iter().map(finding).collect();
    let cause = diagnosis.findings.first().map(|finding| finding.place.clone()).unwrap_or_default();
    let timeline = detail.map(|detail| timeline(job, detail, &cause)).unwrap_or_default();
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>Checkpoints of {name}: {verdict}</title>\n<style>\n{}</style>\n</head>\n<body>\n\
         <h1>Checkpoints of {name}: {verdict}</h1>\n<p class=\"weak\">{}</p>\n{headline}{findings}{timeline}</body>\n</html>\n",
        include_str!("page.css"),
        escape(&job_facts(job)),
    )
}

fn finding(finding: &Finding) -> String {
    let (severity, summary, evidence, advice) =
        (finding.severity.name(), escape(&finding.summary), escape(&finding.evidence), escape(&finding.advice));
    format!(
        "<section class=\"{severity}\"><h2>{summary} <small>{severity}</small></h2><p>{evidence}</p><p><b>What to do:</b> {advice}</p></section>\n"
    )
}

struct Chart<'a> {
    detail: &'a CheckpointDetail,
    cause: &'a Place,
    waited: Millis,
    /// What the full width stands for.
    longest: Millis,
}

fn timeline(job: &Job, detail: &CheckpointDetail, cause: &Place) -> String {
    let checkpoint = &detail.checkpoint;
    let waited = checkpoint.elapsed(job.as_of).unwrap_or_default();
    let longest =
        detail.subtasks().filter_map(|subtask| Some(subtask.report()?.timings.end_to_end)).fold(waited, Ord::max);
    let chart = Chart { detail, cause, waited, longest };
    let legend: String = Phase::ALL
        .map(|phase| {
            format!("<span class=\"swatch\" style=\"background:#{:06x}\"></span>{}", phase.rgb(), phase.name())
        })
        .concat();
    let operators: String = detail.operators.iter().map(|rows| chart.operator(rows)).collect();
    let status = checkpoint.failure_message.as_deref().unwrap_or(checkpoint.status.label());
    format!(
        "<section><h2>Checkpoint {} <small>{} · {waited}</small></h2>\n\
         <p class=\"weak\">The full width is {longest}, and ◆ marks the critical path. {legend}</p>\n<table>\n{operators}</table></section>\n",
        checkpoint.key.id,
        escape(status),
    )
}

impl Chart<'_> {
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
            SubtaskStatus::Missing => self.waited,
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
