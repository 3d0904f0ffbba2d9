use std::path::Path;

use super::printable;
use crate::analysis::events::gaps;
use crate::analysis::settings::one_line;
use crate::model::{Job, Timestamp, counted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ReportFormat {
    Text,
    Json,
    Markdown,
    Html,
}

impl ReportFormat {
    /// HTML unless the extension says otherwise.
    pub fn of_file(path: &Path) -> Self {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("txt") => Self::Text,
            Some("json") => Self::Json,
            Some("md" | "markdown") => Self::Markdown,
            _ => Self::Html,
        }
    }
}

/// "RUNNING · 88ce… · aligned, exactly-once, every 3 s · Flink 2.3.0 · as of 2027-01-02 12:54:18 UTC"
pub fn job_facts(job: &Job) -> String {
    job_facts_with_gaps(job, gaps(job).len())
}

/// For a job that checkpoints were taken out of, which are no gaps.
pub fn job_facts_with_gaps(job: &Job, gap_count: usize) -> String {
    let facts = [
        Some(job.state.0.clone()),
        Some(job.id.clone()),
        job.checkpointing.config().map(one_line),
        job.flink_version.as_ref().map(|version| format!("Flink {version}")),
        utc(job.as_of).map(|time| format!("as of {time}")),
        (gap_count > 0).then(|| format!("{} in the history", counted(gap_count, "gap"))),
        (!job.note.is_empty()).then(|| format!("note: {}", job.note)),
    ];
    facts.into_iter().flatten().collect::<Vec<String>>().join(" · ")
}

/// "2027-01-02 12:54:18 UTC"
pub fn utc(at: Timestamp) -> Option<String> {
    at.to_calendar().map(|time| time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string())
}

/// So that a job's text cannot start a line of its own, nor reorder the one that it is in.
pub fn on_one_line(text: &str) -> String {
    printable(&text.replace(['\n', '\r'], " ")).into_owned()
}
