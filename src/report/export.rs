//! One row per subtask per checkpoint.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

use super::printable;
use crate::model::{Bytes, CheckpointDetail, Millis, Phase};
use crate::store::{self, Progress, Recording};

const COLUMNS: [&str; 18] = [
    "checkpoint",
    "triggered_at",
    "vertex_id",
    "vertex",
    "subtask",
    "taskmanager",
    "status",
    "end_to_end_ms",
    "trigger_ms",
    "align_ms",
    "sync_ms",
    "async_ms",
    "ack_ms",
    "start_delay_ms",
    "alignment_ms",
    "state_bytes",
    "checkpointed_bytes",
    "persisted_bytes",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ExportFormat {
    Csv,
    Json,
}

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("Cannot write the output: {0}. Check where it goes, and its free space.")]
    Write(#[from] io::Error),
}

#[derive(Serialize)]
struct Row<'a> {
    checkpoint: i64,
    triggered_at: Option<&'a str>,
    vertex_id: &'a str,
    vertex: &'a str,
    subtask: u32,
    taskmanager: Option<&'a str>,
    status: &'static str,
    end_to_end_ms: Option<Millis>,
    trigger_ms: Option<Millis>,
    align_ms: Option<Millis>,
    sync_ms: Option<Millis>,
    async_ms: Option<Millis>,
    ack_ms: Option<Millis>,
    start_delay_ms: Option<Millis>,
    alignment_ms: Option<Millis>,
    state_bytes: Option<Bytes>,
    checkpointed_bytes: Option<Bytes>,
    persisted_bytes: Option<Bytes>,
}

/// Writes one checkpoint at a time, oldest first. Returns the ids of those whose rows were not all recorded.
pub fn export(
    recording: &Recording,
    format: ExportFormat,
    out: &mut impl Write,
    progress: &Progress,
) -> Result<Vec<i64>, ExportError> {
    let mut incomplete: Vec<i64> = Vec::new();
    let mut is_first_row = true;
    match format {
        ExportFormat::Csv => writeln!(out, "{}", COLUMNS.join(","))?,
        ExportFormat::Json => write!(out, "[")?,
    }
    let checkpoints = recording.job().checkpoints;
    for (done, checkpoint) in checkpoints.iter().enumerate() {
        progress.report(done as u64, checkpoints.len() as u64)?;
        let detail = recording.detail(checkpoint.key)?;
        if detail.unrecorded_subtasks() > 0 {
            incomplete.push(checkpoint.key.id);
        }
        let mut text: Vec<u8> = Vec::new();
        match format {
            ExportFormat::Csv => {
                let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(&mut text);
                for_each_row(&detail, inert_cell, |row| Ok(csv.serialize(row)?))?;
                csv.flush()?;
            }
            ExportFormat::Json => for_each_row(&detail, Cow::Borrowed, |row| {
                text.extend(if std::mem::take(&mut is_first_row) { "\n" } else { ",\n" }.bytes());
                Ok(serde_json::to_writer(&mut text, row)?)
            })?,
        }
        out.write_all(printable(&String::from_utf8_lossy(&text)).as_bytes())?;
    }
    if format == ExportFormat::Json {
        writeln!(out, "{}]", if is_first_row { "" } else { "\n" })?;
    }
    out.flush()?;
    Ok(incomplete)
}

fn for_each_row<'a>(
    detail: &'a CheckpointDetail,
    escape: fn(&'a str) -> Cow<'a, str>,
    mut write: impl FnMut(&Row<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let key = detail.checkpoint.key;
    let triggered_at = key.triggered_at.to_calendar().map(|time| format!("{time:.3}"));
    for rows in &detail.operators {
        let (vertex_id, vertex) = (escape(&rows.operator.id), escape(rows.operator.name.full()));
        for subtask in &rows.subtasks {
            let report = subtask.report();
            let phase = |phase: Phase| report?.breakdown.phases.get(phase);
            write(&Row {
                checkpoint: key.id,
                triggered_at: triggered_at.as_deref(),
                vertex_id: &vertex_id,
                vertex: &vertex,
                subtask: subtask.index,
                taskmanager: subtask.taskmanager.as_deref().map(escape).as_deref(),
                status: subtask.status.name(),
                end_to_end_ms: report.map(|report| report.timings.end_to_end),
                trigger_ms: phase(Phase::Trigger),
                align_ms: phase(Phase::Align),
                sync_ms: phase(Phase::Sync),
                async_ms: phase(Phase::Async),
                ack_ms: phase(Phase::Ack),
                start_delay_ms: report.and_then(|report| report.timings.start_delay),
                alignment_ms: report.and_then(|report| report.timings.alignment),
                state_bytes: report.and_then(|report| report.sizes.state),
                checkpointed_bytes: report.and_then(|report| report.sizes.checkpointed),
                persisted_bytes: report.and_then(|report| report.sizes.persisted),
            })?;
        }
    }
    Ok(())
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn inert_cell(text: &str) -> Cow<'_, str> {
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        Cow::Owned(format!("'{text}"))
    } else {
        Cow::Borrowed(text)
    }
}
