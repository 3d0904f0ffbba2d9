//! The diagnosis, in each format.

mod html;
mod json;
mod markdown;
mod text;

pub(super) use self::json::finding_json;
use super::ReportFormat;
use crate::analysis::diagnosis::{Diagnosis, diagnose};
use crate::analysis::focus;
use crate::model::{CheckpointDetail, Job};
use crate::store::{self, Recording};

/// The job's diagnosis, and the report of it.
pub fn check(recording: &Recording, format: ReportFormat) -> Result<(Diagnosis, String), store::Error> {
    let job = recording.job();
    let diagnosis = diagnose(&job);
    let report = match format {
        ReportFormat::Text => text::render(&job, &diagnosis),
        ReportFormat::Json => json::render(&job, &diagnosis),
        ReportFormat::Markdown => check_markdown(&job, &diagnosis),
        ReportFormat::Html => {
            html::render(&job, &diagnosis, evidence_checkpoint(recording, &job, &diagnosis)?.as_ref())
        }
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
