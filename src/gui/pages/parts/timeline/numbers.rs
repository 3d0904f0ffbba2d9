//! The timeline's rows as a table.

use eframe::egui::Ui;

use super::Scene;
use super::labels::{explain_row, paint_subtask_name, paint_taskmanager, spoken_name};
use super::lines::{GroupBy, Line, SortKey, present};
use crate::analysis::metric::Metric;
use crate::gui::kit::widgets::table::{Column, Grid, Sort};
use crate::gui::kit::widgets::virtual_rows::Window;
use crate::gui::state::Commands;
use crate::model::{CheckpointStatus, Phase, SubtaskStatus};

/// Left out in this order when the window is narrow.
const YIELDING: [Metric; 4] =
    [Metric::ProcessedData, Metric::Blocking, Metric::CheckpointedSize, Metric::PersistedData];

pub fn header(ui: &mut Ui, scene: &Scene<'_>, sort: &mut Sort<SortKey>) -> Grid {
    let one_size = scene.lanes.iter().any(|lane| lane.detail.checkpoint.sizes.checkpointed.is_none());
    let name_points = if scene.group_by == GroupBy::Operator { 92.0 } else { 140.0 };
    let names = [
        Column::text("Subtask", name_points).grows().sorts_by(SortKey::Index),
        Column::text("TaskManager", 86.0).grows().sorts_by(SortKey::TaskManager),
    ];
    let metrics = Metric::ALL.map(|metric| {
        let column = Column::metric(metric, one_size).sorts_by(SortKey::Metric(metric));
        YIELDING
            .iter()
            .position(|&yielding| yielding == metric)
            .into_iter()
            .fold(column, |column, order| column.yields(order as u8))
    });
    Grid::with_header(ui, &names.into_iter().chain(metrics).collect::<Vec<Column<SortKey>>>(), Some(sort))
}

pub fn paint(ui: &Ui, scene: &Scene<'_>, window: &Window, grid: &Grid, commands: &mut Commands) {
    for number in window.rows.clone() {
        let Line::Subtask(cells) = scene.lines.lines[number] else { continue };
        let Some((cell, lane)) = present(cells, scene.lanes).next() else { continue };
        let subtask = cell.subtask(lane);
        let mut row = grid.clickable_row(
            ui,
            window.row_rect(number),
            ui.make_persistent_id(number),
            scene.is_revealed(cell, lane),
        );
        paint_subtask_name(ui, row.cell(&spoken_name(cell, lane)), scene.group_by, cell, lane, commands);
        paint_taskmanager(ui, row.cell(subtask.taskmanager.as_deref().unwrap_or_default()), cell, lane, commands);

        let has_failed = lane.detail.checkpoint.status == CheckpointStatus::Failed;
        let is_skewed = subtask.report().is_some_and(|report| report.breakdown.clock_ahead.is_some());
        for metric in Metric::ALL {
            let value = subtask.report().and_then(|report| metric.of_report(report));
            match (metric, &subtask.status, value) {
                (Metric::Duration, SubtaskStatus::Missing | SubtaskStatus::Aborted(_), _) if has_failed => {
                    row.colored(subtask.status.name(), row.palette.failure)
                }
                (Metric::Duration, SubtaskStatus::Missing | SubtaskStatus::Aborted(_) | SubtaskStatus::Finished, _) => {
                    row.weak(subtask.status.name())
                }
                (Metric::Phase(Phase::Trigger), _, Some(ms)) if is_skewed => {
                    row.colored(&format!("⚠{}", metric.format(ms)), row.palette.warning)
                }
                _ => row.value(metric, value),
            };
        }
        explain_row(row.finish(ui), cell, lane, commands);
    }
}
