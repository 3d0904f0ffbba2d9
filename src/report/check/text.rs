use crate::analysis::diagnosis::{Diagnosis, Verdict};
use crate::model::Job;
use crate::report::format::{job_facts, on_one_line};

pub fn render(job: &Job, diagnosis: &Diagnosis) -> String {
    let mut lines = vec![format!("{}: {}", job.name, diagnosis.verdict.name()), job_facts(job)];
    if diagnosis.verdict != Verdict::Unhealthy {
        lines.extend([String::new(), diagnosis.summary.clone()]);
    }
    for finding in &diagnosis.findings {
        lines.extend([
            String::new(),
            format!("[{}] {}", finding.severity.name(), finding.summary),
            format!("  {}", finding.evidence),
            format!("  What to do: {}", finding.advice),
        ]);
    }
    for unread in &job.unread {
        lines.extend([String::new(), unread.describe()]);
    }
    lines.iter().map(|line| on_one_line(line) + "\n").collect()
}
