use crate::analysis::diagnosis::{Diagnosis, Verdict};
use crate::model::Job;
use crate::report::format::job_facts;
use crate::report::markdown::escape;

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
    blocks.extend(job.unread.iter().map(|unread| escape(&unread.describe())));
    blocks.join("\n\n") + "\n"
}
