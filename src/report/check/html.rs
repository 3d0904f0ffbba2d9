use serde_json::{Value, json};

use super::CheckReport;
use super::evidence::{STACKS_COMMAND, STACKS_EFFECT, mark, origin, role_name};
use crate::analysis::diagnosis::{Finding, Verdict};
use crate::analysis::trace::{Role, Trace};
use crate::report::format::job_facts;
use crate::report::html::timeline::{Chart, longest_bar};
use crate::report::html::{history, page};

pub fn render(report: &CheckReport<'_>) -> String {
    let CheckReport { job, diagnosis, timeline, .. } = *report;
    let verdict = diagnosis.verdict.name();
    let first = diagnosis.findings.first().filter(|finding| finding.kind.is_cause());
    let cause = &first.map(|finding| finding.place.clone()).unwrap_or_default();
    let chart = timeline.map(|detail| Chart { job, detail, cause, longest: longest_bar(job, detail) });
    let context = json!({
        "title": format!("Checkpoints of {}: {verdict}", job.name),
        "facts": job_facts(job),
        "verdict": verdict,
        "headline": (diagnosis.verdict != Verdict::Unhealthy).then_some(&diagnosis.summary),
        "findings": diagnosis.findings.iter().map(|each| finding(report, each)).collect::<Vec<Value>>(),
        "unread": job.unread.iter().map(|unread| unread.describe()).collect::<Vec<String>>(),
        "history": history::context(job),
        "timeline": chart.map(|chart| chart.context("Checkpoint")),
    });
    page("check.html", &context)
}

fn finding(report: &CheckReport<'_>, finding: &Finding) -> Value {
    json!({
        "severity": finding.severity.name(),
        "summary": finding.summary,
        "evidence": finding.evidence,
        "advice": finding.advice,
        "trace": finding.trace.as_ref().map(trace),
        "stacks_offer": report.offers_stacks(finding).then(|| json!({"command": STACKS_COMMAND, "effect": STACKS_EFFECT})),
    })
}

fn trace(trace: &Trace) -> Value {
    let line = |(role, text): &(Role, String)| json!({"role": role_name(*role), "text": text, "mark": mark(*role)});
    json!({"title": trace.title(), "origin": origin(trace), "lines": trace.lines.iter().map(line).collect::<Vec<Value>>()})
}
