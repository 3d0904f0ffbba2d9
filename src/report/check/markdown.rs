use super::{job_facts, on_one_line};
use crate::analysis::diagnosis::{Diagnosis, Verdict};
use crate::model::Job;

pub fn render(job: &Job, diagnosis: &Diagnosis) -> String {
    let mut blocks =
        vec![format!("## Checkpoints of {}: {}", escape(&job.name), diagnosis.verdict.name()), escape(&job_facts(job))];
    if diagnosis.verdict != Verdict::Unhealthy {
        blocks.push(escape(&diagnosis.summary));
    }
    for finding in &diagnosis.findings {
        blocks.push(format!(
            "### {}\n\n- **Severity:** {} (`{}`)\n- **Evidence:** {}\n- **What to do:** {}",
            escape(&finding.summary),
            finding.severity.name(),
            finding.kind.name(),
            escape(&finding.evidence),
            escape(&finding.advice)
        ));
    }
    blocks.join("\n\n") + "\n"
}

/// No markup, HTML, link or mention survives.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in on_one_line(text).chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '$' | '!' | '@' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped.replace("://", "\\://")
}
