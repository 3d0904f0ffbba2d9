use crate::analysis::diagnosis::{Diagnosis, Finding, Verdict};
use crate::model::{CheckpointDetail, Job};
use crate::report::format::job_facts;
use crate::report::html::{escape, page};
use crate::report::html_timeline::{Chart, longest_bar};

pub fn render(job: &Job, diagnosis: &Diagnosis, detail: Option<&CheckpointDetail>) -> String {
    let verdict = diagnosis.verdict.name();
    let headline = match diagnosis.verdict {
        Verdict::Unhealthy => String::new(),
        _ => format!("<section class=\"{verdict}\"><h2>{}</h2></section>\n", escape(&diagnosis.summary)),
    };
    let findings: String = diagnosis.findings.iter().map(finding).collect();
    let unread: String = job.unread.iter().map(|unread| format!("<p>{}</p>\n", escape(&unread.describe()))).collect();
    let first = diagnosis.findings.first().filter(|finding| finding.kind.is_cause());
    let cause = &first.map(|finding| finding.place.clone()).unwrap_or_default();
    let timeline =
        detail.map(|detail| Chart { job, detail, cause, longest: longest_bar(job, detail) }.render("Checkpoint"));
    let body = format!(
        "<p class=\"weak\">{}</p>\n{headline}{findings}{unread}{}",
        escape(&job_facts(job)),
        timeline.unwrap_or_default()
    );
    page(&format!("Checkpoints of {}: {verdict}", job.name), &body)
}

fn finding(finding: &Finding) -> String {
    let (severity, summary, evidence, advice) =
        (finding.severity.name(), escape(&finding.summary), escape(&finding.evidence), escape(&finding.advice));
    format!(
        "<section class=\"{severity}\"><h2>{summary} <small>{severity}</small></h2><p>{evidence}</p><p><b>What to do:</b> {advice}</p></section>\n"
    )
}
