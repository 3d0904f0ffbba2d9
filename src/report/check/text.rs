use super::CheckReport;
use super::evidence::{STACKS_COMMAND, STACKS_EFFECT, marked_lines, origin};
use crate::analysis::diagnosis::Verdict;
use crate::report::format::{job_facts, on_one_line};

pub fn render(report: &CheckReport<'_>) -> String {
    let CheckReport { job, diagnosis, .. } = *report;
    let mut lines = vec![format!("{}: {}", job.name, diagnosis.verdict.name()), job_facts(job)];
    if diagnosis.verdict != Verdict::Unhealthy {
        lines.extend([String::new(), diagnosis.summary.clone()]);
    }
    for finding in &diagnosis.findings {
        let heading = format!("[{}] {}", finding.severity.name(), finding.summary);
        lines.extend([String::new(), heading, format!("  {}", finding.evidence)]);
        if let Some(trace) = &finding.trace {
            lines.push(format!("  {} ({}):", trace.title(), origin(trace)));
            lines.extend(marked_lines(trace).map(|line| format!("      {line}")));
        }
        lines.push(format!("  What to do: {}", finding.advice));
        if report.offers_stacks(finding) {
            lines.push(format!("  To find out why: `{STACKS_COMMAND}` {STACKS_EFFECT}"));
        }
    }
    for unread in &job.unread {
        lines.extend([String::new(), unread.describe()]);
    }
    lines.iter().map(|line| on_one_line(line) + "\n").collect()
}
