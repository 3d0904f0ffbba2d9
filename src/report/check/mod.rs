//! The diagnosis, in each format.

mod html;
mod json;
mod markdown;
mod text;

use std::path::Path;

use crate::analysis::diagnosis::{Diagnosis, diagnose};
use crate::analysis::focus;
use crate::analysis::settings::one_line;
use crate::model::{CheckpointDetail, Job};
use crate::store::{self, Recording};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum CheckFormat {
    Text,
    Json,
    Markdown,
    Html,
}

impl CheckFormat {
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

/// The job's diagnosis, and the report of it.
pub fn check(recording: &Recording, format: CheckFormat) -> Result<(Diagnosis, String), store::Error> {
    let job = recording.job();
    let diagnosis = diagnose(&job);
    let report = match format {
        CheckFormat::Text => text::render(&job, &diagnosis),
        CheckFormat::Json => json::render(&job, &diagnosis),
        CheckFormat::Markdown => check_markdown(&job, &diagnosis),
        CheckFormat::Html => html::render(&job, &diagnosis, evidence_checkpoint(recording, &job, &diagnosis)?.as_ref()),
    };
    Ok((diagnosis, super::printable(&report).into_owned()))
}

pub fn check_markdown(job: &Job, diagnosis: &Diagnosis) -> String {
    markdown::render(job, diagnosis)
}

fn evidence_checkpoint(
    recording: &Recording,
    job: &Job,
    diagnosis: &Diagnosis,
) -> Result<Option<CheckpointDetail>, store::Error> {
    let shown_by = diagnosis.findings.first().and_then(|finding| finding.shown_by);
    shown_by.or(focus::current(job).map(|checkpoint| checkpoint.key)).map(|key| recording.detail(key)).transpose()
}

/// "RUNNING · 88ce… · aligned, exactly-once, every 3 s · Flink 2.3.0 · as of 2027-01-02 12:54:18 UTC"
fn job_facts(job: &Job) -> String {
    let facts = [
        Some(job.state.0.clone()),
        Some(job.id.clone()),
        job.checkpointing.config().map(one_line),
        job.flink_version.as_ref().map(|version| format!("Flink {version}")),
        job.as_of.to_calendar().map(|time| format!("as of {}", time.strftime("%Y-%m-%d %H:%M:%S UTC"))),
    ];
    facts.into_iter().flatten().collect::<Vec<String>>().join(" · ")
}

/// So that a job's text cannot start a line of its own.
fn on_one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}
