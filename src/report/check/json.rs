use serde_json::{Value, json};

use crate::analysis::diagnosis::{Diagnosis, Finding};
use crate::analysis::events::{Gap, gaps};
use crate::model::{Job, Timestamp};

pub fn render(job: &Job, diagnosis: &Diagnosis) -> String {
    let report = json!({
        "verdict": diagnosis.verdict.name(),
        "summary": diagnosis.summary,
        "job_id": job.id,
        "job": job.name,
        "note": Some(&job.note).filter(|note| !note.is_empty()),
        "gaps": gaps(job).iter().map(gap_json).collect::<Vec<Value>>(),
        "unread": job.unread.iter().map(|unread| json!({"what": unread.what, "why": unread.why})).collect::<Vec<Value>>(),
        "findings": diagnosis.findings.iter().map(|finding| finding_json(job, finding)).collect::<Vec<Value>>(),
    });
    format!("{report:#}\n")
}

fn gap_json(gap: &Gap) -> Value {
    let time = |at: &Timestamp| at.to_calendar().map(|time| format!("{time:.3}"));
    json!({
        "after": time(gap.between.start()),
        "before": time(gap.between.end()),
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
    })
}
