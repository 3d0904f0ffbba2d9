use super::CheckReport;
use super::evidence::{STACKS_COMMAND, STACKS_EFFECT, marked_lines, origin};
use crate::analysis::diagnosis::Verdict;
use crate::report::format::job_facts;
use crate::report::markdown::{code_block, escape};

pub fn render(report: &CheckReport<'_>) -> String {
    let CheckReport { job, diagnosis, .. } = *report;
    let mut blocks =
        vec![format!("## Checkpoints of {}: {}", escape(&job.name), diagnosis.verdict.name()), escape(&job_facts(job))];
    if diagnosis.verdict != Verdict::Unhealthy {
        blocks.push(escape(&diagnosis.summary));
    }
    for finding in &diagnosis.findings {
        let mut items = vec![
            format!("- **Severity:** {} (`{}`)", finding.severity.name(), finding.kind.name()),
            format!("- **Evidence:** {}", escape(&finding.evidence)),
            format!("- **What to do:** {}", escape(&finding.advice)),
        ];
        if report.offers_stacks(finding) {
            items.push(format!("- **To find out why:** `{STACKS_COMMAND}` {STACKS_EFFECT}"));
        }
        blocks.extend([format!("### {}", escape(&finding.summary)), items.join("\n")]);
        if let Some(trace) = &finding.trace {
            blocks.push(format!("**{}** ({}):", trace.title(), escape(&origin(trace))));
            blocks.push(code_block(&marked_lines(trace).collect::<Vec<String>>().join("\n")));
        }
    }
    blocks.extend(job.unread.iter().map(|unread| escape(&unread.describe())));
    blocks.join("\n\n") + "\n"
}
