use serde_json::{Value, json};

use crate::analysis::diagnosis::{Diagnosis, Finding};
use crate::model::Job;

pub fn render(job: &Job, diagnosis: &Diagnosis) -> String {
    let report = json!({
        "verdict": diagnosis.verdict.name(),
        "summary": diagnosis.summary,
        "job_id": job.id,
        "job": job.name,
        "findings": diagnosis.findings.iter().map(|finding| finding_json(job, finding)).collect::<Vec<Value>>(),
    });
    format!("{report:#}\n")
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
