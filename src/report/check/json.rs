use serde_json::{Value, json};

use super::evidence::role_name;
use crate::analysis::diagnosis::{Diagnosis, Finding, Forecast};
use crate::analysis::events::{Gap, gaps};
use crate::analysis::trace::{Origin, Role, Trace};
use crate::model::{Checkpoint, Job, Timestamp};

pub fn render(job: &Job, diagnosis: &Diagnosis) -> String {
    let report = json!({
        "verdict": diagnosis.verdict.name(),
        "summary": diagnosis.summary,
        "job_id": job.id,
        "job": job.name,
        "as_of": time(job.as_of),
        "last_completed_at": job.latest(Checkpoint::is_completed_checkpoint).and_then(|last| time(last.ended_at())),
        "note": Some(&job.note).filter(|note| !note.is_empty()),
        "gaps": gaps(job).iter().map(gap_json).collect::<Vec<Value>>(),
        "unread": job.unread.iter().map(|unread| json!({"what": unread.what, "why": unread.why})).collect::<Vec<Value>>(),
        "findings": diagnosis.findings.iter().map(|finding| finding_json(job, finding)).collect::<Vec<Value>>(),
    });
    format!("{report:#}\n")
}

/// In RFC 3339.
fn time(at: Timestamp) -> Option<String> {
    at.to_calendar().map(|time| format!("{time:.3}"))
}

fn gap_json(gap: &Gap) -> Value {
    json!({
        "after": time(*gap.between.start()),
        "before": time(*gap.between.end()),
        "first_checkpoint": gap.ids.as_ref().map(|ids| ids.start()),
        "last_checkpoint": gap.ids.as_ref().map(|ids| ids.end()),
        "trimmed": gap.is_trimmed,
    })
}

pub fn finding_json(job: &Job, finding: &Finding) -> Value {
    let place = &finding.place;
    json!({
        "kind": finding.kind.name(),
        "severity": finding.severity.name(),
        "vertex_id": place.operator,
        "vertex": place.operator.as_ref().and_then(|id| job.operator(id)).map(|operator| operator.name.full()),
        "subtask": place.subtask,
        "taskmanager": place.taskmanager,
        "checkpoint": finding.shown_by.map(|key| key.id),
        "summary": finding.summary,
        "evidence": finding.evidence,
        "advice": finding.advice,
        "frame": finding.trace.as_ref().and_then(Trace::blamed),
        "stack": finding.trace.as_ref().map(stack_json),
        "forecast": finding.forecast.as_ref().map(forecast_json),
    })
}

fn stack_json(trace: &Trace) -> Value {
    let line = |(role, text): &(Role, String)| json!({"role": role_name(*role), "text": text});
    json!({
        "origin": match trace.origin {
            Origin::FlameGraph => "flame-graph",
            Origin::ThreadDump => "thread-dump",
            Origin::Exception => "exception",
            Origin::Log => "log",
        },
        "taken_at": time(trace.taken_at),
        "share": Some(&trace.share).filter(|share| !share.is_empty()),
        "lines": trace.lines.iter().map(line).collect::<Vec<Value>>(),
    })
}

fn forecast_json(Forecast { setting, duration, persisted }: &Forecast) -> Value {
    json!({
        "setting": setting,
        "duration_ms": [duration.start().0, duration.end().0],
        "persisted_bytes": [persisted.start().0, persisted.end().0],
    })
}
