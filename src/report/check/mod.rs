//! The diagnosis, in each format.

mod evidence;
mod html;
mod json;
mod markdown;
mod text;

pub(super) use self::json::finding_json;
use super::{ReportFormat, printable};
use crate::analysis::diagnosis::{Diagnosis, Finding, diagnose};
use crate::analysis::focus;
use crate::model::{CheckpointDetail, Job};
use crate::store::{self, Recording};

/// All that a report of a diagnosis shows.
pub struct CheckReport<'a> {
    pub job: &'a Job,
    pub diagnosis: &'a Diagnosis,
    /// The checkpoint whose timeline the HTML page draws.
    pub timeline: Option<&'a CheckpointDetail>,
    /// The job is on a cluster, and thread dumps of it have not been asked for.
    pub can_take_stacks: bool,
}

impl CheckReport<'_> {
    pub fn render(&self, format: ReportFormat) -> String {
        let report = match format {
            ReportFormat::Text => text::render(self),
            ReportFormat::Json => json::render(self.job, self.diagnosis),
            ReportFormat::Markdown => markdown::render(self),
            ReportFormat::Html => html::render(self),
        };
        printable(&report).into_owned()
    }

    /// Only under the first finding that lacks them, as one run takes them for all.
    fn offers_stacks(&self, finding: &Finding) -> bool {
        let first = self.diagnosis.findings.iter().find(|finding| finding.lacks_stacks);
        self.can_take_stacks && !self.job.state.has_ended() && first == Some(finding)
    }
}

/// The job's diagnosis, and the report of it.
pub fn check(recording: &Recording, format: ReportFormat) -> Result<(Diagnosis, String), store::Error> {
    report(recording, format, false)
}

/// The same, for a job on a cluster whose thread dumps have not been asked for.
pub fn check_live(recording: &Recording, format: ReportFormat) -> Result<(Diagnosis, String), store::Error> {
    report(recording, format, true)
}

fn report(
    recording: &Recording,
    format: ReportFormat,
    can_take_stacks: bool,
) -> Result<(Diagnosis, String), store::Error> {
    let job = recording.job();
    let diagnosis = diagnose(&job);
    let timeline = if format == ReportFormat::Html { evidence_checkpoint(recording, &job, &diagnosis)? } else { None };
    let report = CheckReport { job: &job, diagnosis: &diagnosis, timeline: timeline.as_ref(), can_take_stacks };
    let report = report.render(format);
    Ok((diagnosis, report))
}

fn evidence_checkpoint(
    recording: &Recording,
    job: &Job,
    diagnosis: &Diagnosis,
) -> Result<Option<CheckpointDetail>, store::Error> {
    let shown_by = diagnosis.findings.first().and_then(|finding| finding.shown_by);
    shown_by.or(focus::current(job).map(|checkpoint| checkpoint.key)).map(|key| recording.detail(key)).transpose()
}
