//! How long each subtask's attempt took from being created to running.

use eframe::egui::{Color32, Rect, Shape, Ui, vec2};

use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::layout::{bar, caption, message};
use crate::gui::kit::widgets::marks::legend_entry;
use crate::gui::kit::widgets::table::{Column, Grid, ROW_HEIGHT};
use crate::gui::kit::widgets::text::or_unknown;
use crate::gui::kit::widgets::virtual_rows::VirtualRows;
use crate::gui::pages::parts::links::taskmanager_cell;
use crate::gui::state::Env;
use crate::model::{Job, Millis, Operator, OperatorLoad, Schedule, Timestamp};

const RUNNING: usize = Schedule::STAGES.len() - 1;
const MEANINGS: [&str; 5] = [
    "Waiting to be scheduled.",
    "Waiting for a slot.",
    "Being sent to its TaskManager.",
    "Restoring its state and opening its operators.",
    "From then on.",
];
/// Of the bar's width, left for running, which would otherwise dwarf the start.
const RUNNING_SHARE: f32 = 0.08;

type Span = (Timestamp, Timestamp);

#[derive(Default)]
pub struct SchedulePane {
    rows: VirtualRows,
    /// From the first attempt's creation until the last was running.
    span: Memo<(Same<OperatorLoad>, Timestamp), Option<Span>>,
}

/// When each stage began and ended. One that goes on ends at `now`.
fn stages(schedule: &Schedule, now: Timestamp) -> [Option<Span>; 5] {
    let end =
        |stage: usize| schedule.entered_at[stage + 1..].iter().find_map(|&at| at).or(schedule.ended_at).unwrap_or(now);
    std::array::from_fn(|stage| Some((schedule.entered_at[stage]?, end(stage))))
}

impl SchedulePane {
    pub fn show(&mut self, ui: &mut Ui, job: &Job, operator: &Operator, selected: Option<u32>, env: &mut Env<'_>) {
        let span_of = |load: &OperatorLoad| {
            let starting = load
                .subtasks
                .iter()
                .filter_map(|subtask| subtask.schedule)
                .flat_map(|s| stages(&s, job.as_of).into_iter().take(RUNNING));
            starting.flatten().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        };
        let known = job
            .load
            .get(&operator.id)
            .and_then(|load| Some((load, (*self.span.get((Same::new(load), job.as_of), || span_of(load)))?)));
        let Some((load, (first, last))) = known else {
            return message(
                ui,
                "The schedule was not recorded",
                "A live job's is read within a few seconds of opening it.",
                |_| (),
            );
        };
        let palette = Palette::of(ui);
        let colors: [Color32; 5] = theme::stage_colors(palette);
        let note = format!("The current attempts, over the {} from {}", last.since(first), env.clock.full(first));
        bar(
            ui,
            &mut (),
            |ui, _| caption(ui, note),
            |ui, _| {
                (0..=RUNNING).rev().for_each(|n| legend_entry(ui, Schedule::STAGES[n], colors[n], MEANINGS[n]));
            },
        );
        let times = Schedule::STAGES
            .into_iter()
            .zip(MEANINGS)
            .map(|(stage, meaning)| Column::number(stage, 92.0).help(meaning));
        let columns: Vec<Column<()>> = [Column::text("Subtask", 104.0), Column::text("TaskManager", 130.0)]
            .into_iter()
            .chain(times)
            .chain([Column::text("", 120.0).grows()])
            .collect();
        let grid = Grid::with_header(ui, &columns, None);
        self.rows.show(ui, load.subtasks.len(), ROW_HEIGHT, |ui, window| {
            for n in window.rows.clone() {
                let subtask = &load.subtasks[n];
                let stages = subtask.schedule.map(|schedule| stages(&schedule, job.as_of)).unwrap_or_default();
                let mut row = grid.subtask_row(ui, window.row_rect(n), n, subtask.index, selected);
                taskmanager_cell(ui, &mut row, n, subtask.taskmanager.as_ref(), env);
                for stage in stages {
                    row.text(&or_unknown(stage.map(|(from, to)| to.since(from))));
                }
                let cell = row.cell("").shrink2(vec2(0.0, 7.0));
                let per_ms = cell.width() * (1.0 - RUNNING_SHARE) / last.since(first).max(Millis(1)).0 as f32;
                let x = |at: Timestamp| (cell.left() + at.since(first).0 as f32 * per_ms).min(cell.right());
                for (stage, color) in stages.into_iter().zip(colors) {
                    row.painter.extend(stage.map(|(from, to)| {
                        Shape::rect_filled(Rect::from_x_y_ranges(x(from)..=x(to), cell.y_range()), 0.0, color)
                    }));
                }
                row.finish(ui);
            }
        });
    }
}
