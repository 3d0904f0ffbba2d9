//! What hovering a bar tells.

use eframe::egui::{Label, PopupAnchor, Response, RichText, Tooltip, Ui};

use super::bars::waited;
use super::lines::Cell;
use crate::analysis::metric::Metric;
use crate::analysis::stats::median;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::layout::take;
use crate::gui::kit::widgets::table::{Column, Grid};
use crate::gui::kit::widgets::text::or_unknown;
use crate::gui::state::Shown;
use crate::model::{CheckpointDetail, CheckpointStatus, Millis, Phase, Report, Subtask, SubtaskStatus};

const NAME_LENGTH: usize = 72;
const WIDTH: f32 = 390.0;
const ROW_HEIGHT: f32 = 20.0;

/// The five phases, then the total.
const ROWS: [Metric; 6] = [
    Metric::Phase(Phase::Trigger),
    Metric::Phase(Phase::Align),
    Metric::Phase(Phase::Sync),
    Metric::Phase(Phase::Async),
    Metric::Phase(Phase::Ack),
    Metric::Duration,
];

type Medians = [Option<u64>; ROWS.len()];

#[derive(Default)]
pub struct BarTooltip {
    operator_medians: Memo<(Same<CheckpointDetail>, u32), Medians>,
}

impl BarTooltip {
    pub fn show(
        &mut self,
        lane_response: &Response,
        lane: &Shown,
        cell: Cell,
        pointed_at: Option<Phase>,
        other_side: Option<String>,
    ) {
        let medians = self.operator_medians.get((Same::new(&lane.detail), cell.operator), || {
            let acks = || cell.rows(lane).subtasks.iter().filter_map(Subtask::acknowledgement);
            ROWS.map(|metric| median(acks().filter_map(|report| metric.of_report(report))))
        });
        let subtask = cell.subtask(lane);
        let tooltip = Tooltip::always_open(
            lane_response.ctx.clone(),
            lane_response.layer_id,
            lane_response.id,
            PopupAnchor::Pointer,
        );
        tooltip.gap(16.0).show(|ui| {
            ui.set_width(WIDTH);
            ui.spacing_mut().item_spacing.y = 0.0;
            let place = subtask.taskmanager.as_deref().unwrap_or("an unknown TaskManager");
            ui.label(
                RichText::new(format!(
                    "{} subtask {} on {place}",
                    cell.rows(lane).operator.name.within(NAME_LENGTH),
                    subtask.index
                ))
                .font(theme::strong(13.5)),
            );
            if let Some(report) = subtask.report() {
                phase_table(ui, report, medians, pointed_at);
            }
            let palette = Palette::of(ui);
            let longest = || {
                subtask.report()?.breakdown.phases.spans().max_by_key(|&(_, _, length)| length).map(|(phase, ..)| phase)
            };
            let notes = [
                (other_side, palette.accent),
                (status_note(subtask, lane, medians), palette.text),
                (pointed_at.or_else(longest).map(|phase| phase.meaning().to_owned()), palette.text),
                (path_note(cell, lane), palette.accent),
                (subtask.report().and_then(clock_note), palette.warning),
                (subtask.report().and_then(overlap_note), palette.weak),
                (subtask.report().map(flink_values), palette.weak),
                (subtask.report().map(sizes), palette.weak),
                (Some("Right-click for its log, its stack and its flame graph.".to_owned()), palette.weak),
            ];
            for (note, color) in notes.into_iter().filter_map(|(note, color)| Some((note?, color))) {
                ui.add_space(6.0);
                ui.add(Label::new(RichText::new(note).small().color(color)).wrap());
            }
        });
    }
}

fn phase_table(ui: &mut Ui, report: &Report, medians: &Medians, pointed_at: Option<Phase>) {
    let columns: [Column<()>; 4] = [
        Column::text("Phase", 90.0).grows(),
        Column::number("Time", 100.0),
        Column::number("Share", 60.0),
        Column::number("Operator's median", 122.0),
    ];
    let grid = Grid::with_header(ui, &columns, None);
    let total_ms = report.timings.end_to_end.0;
    for (metric, operator_median) in ROWS.into_iter().zip(medians) {
        let rect = take(ui, ROW_HEIGHT);
        if pointed_at.map(Metric::Phase) == Some(metric) {
            ui.painter().rect_filled(rect, 4.0, Palette::of(ui).raised);
        }
        let ms = metric.of_report(report);
        let is_estimate = metric == Metric::Phase(Phase::Align) && report.breakdown.align_is_estimate;
        let mut row = grid.row(ui, rect);
        row.metric_name(metric, false);
        row.text(&or_unknown(ms.map(|ms| format!("{}{}", if is_estimate { "≈ " } else { "" }, Millis(ms).exact()))));
        row.weak(&or_unknown(
            ms.filter(|_| total_ms > 0).map(|ms| format!("{:.0}%", ms as f64 / total_ms as f64 * 100.0)),
        ));
        row.weak(&or_unknown(operator_median.map(|ms| Millis(ms).exact())));
        row.finish(ui);
    }
}

fn status_note(subtask: &Subtask, lane: &Shown, medians: &Medians) -> Option<String> {
    match subtask.status {
        SubtaskStatus::Acknowledged(_) => None,
        SubtaskStatus::Finished => Some("Finished before this checkpoint, so it took no part and counts in no statistic.".to_owned()),
        SubtaskStatus::Aborted(_) => {
            Some("Aborted: it was cancelled midway, or reported only after the checkpoint had failed. The hatched time is unexplained.".to_owned())
        }
        SubtaskStatus::Missing => {
            let until = match lane.detail.checkpoint.status {
                CheckpointStatus::Failed => "when the checkpoint failed, after",
                _ => "so far, after",
            };
            let peers = medians[ROWS.len() - 1].map(|ms| format!(" Those of its operator that did took a median of {}.", Millis(ms).exact()));
            Some(format!(
                "No acknowledgement {until} {}. Flink does not say whether it was waiting for a barrier, snapshotting, or had declined.{}",
                or_unknown(waited(lane).map(Millis::exact)),
                peers.unwrap_or_default()
            ))
        }
    }
}

fn path_note(cell: Cell, lane: &Shown) -> Option<String> {
    let charges: Vec<String> =
        cell.charges(lane).map(|charge| format!("{} {}", charge.time.exact(), charge.kind.name())).collect();
    (!charges.is_empty()).then(|| format!("On the critical path: {}", charges.join(" · ")))
}

fn clock_note(report: &Report) -> Option<String> {
    let ahead = report.breakdown.clock_ahead?;
    Some(format!(
        "⚠ This TaskManager's clock is at least {ahead} ahead of the JobManager's. Trigger is cut to fit, and includes the ack."
    ))
}

fn overlap_note(report: &Report) -> Option<String> {
    let overlapped = Some(report.breakdown.overlapped_alignment).filter(|&ms| ms > Millis::ZERO)?;
    let estimate = if report.breakdown.align_is_estimate {
        " Flink does not say when it went unaligned, so the split is an estimate."
    } else {
        ""
    };
    Some(format!("The thin stripe is {} of alignment that ran beside the snapshot.{estimate}", overlapped.exact()))
}

fn flink_values(Report { timings, .. }: &Report) -> String {
    let values = [Some(timings.end_to_end), timings.start_delay, timings.alignment, timings.sync, timings.asynchronous];
    let named = ["end to end", "start delay", "alignment", "sync", "async"]
        .into_iter()
        .zip(values.map(|ms| ms.map(Millis::exact)));
    format!("Flink reports: {}", unbroken_list(named))
}

fn sizes(Report { sizes, .. }: &Report) -> String {
    let one_size = sizes.checkpointed.is_none();
    let named = [
        (Metric::StateSize, sizes.state),
        (Metric::CheckpointedSize, sizes.checkpointed),
        (Metric::ProcessedData, sizes.processed),
        (Metric::PersistedData, sizes.persisted),
    ];
    unbroken_list(
        named.into_iter().map(|(metric, bytes)| (metric.label(one_size), bytes.map(|bytes| bytes.to_string()))),
    )
}

/// Lines break only between items.
fn unbroken_list<'a>(items: impl Iterator<Item = (&'a str, Option<String>)>) -> String {
    let item = |(name, value): (&str, Option<String>)| {
        format!("{name} {}", value.as_deref().unwrap_or("unknown")).replace(' ', "\u{a0}")
    };
    items.map(item).collect::<Vec<String>>().join(" · ")
}
