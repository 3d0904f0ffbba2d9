//! The table of checkpoints.

pub mod marks;
mod order;
mod row;

use std::sync::Arc;

use eframe::egui::{RichText, Ui};

use self::marks::{paint_event, paint_gap};
use self::order::{Line, Order, Query, SortKey};
use self::row::{Scales, paint_row};
use crate::analysis::metric::Metric;
use crate::gui::kit::theme::Palette;
use crate::gui::kit::widgets::controls::filter_field;
use crate::gui::kit::widgets::layout::{TABLE_CARD_CHROME, bar, caption, message, title};
use crate::gui::kit::widgets::table::{Column, Grid, Sort};
use crate::gui::kit::widgets::virtual_rows::VirtualRows;
use crate::gui::state::Env;
use crate::model::{CheckpointKey, Job, counted, thousands};

const MIN_ROWS: f32 = 3.0;
const ROW_HEIGHT: f32 = 22.0;
const DIGIT_POINTS: f32 = 8.8;

/// The height of a card with as many whole rows as fit in `room_points`.
pub fn height_for(room_points: f32) -> f32 {
    TABLE_CARD_CHROME + ((room_points - TABLE_CARD_CHROME) / ROW_HEIGHT).floor().max(MIN_ROWS) * ROW_HEIGHT
}

pub struct HistoryView {
    query: Query,
    order: Order,
    /// What `order` was made from.
    ordered: Option<(Arc<Job>, Query)>,
    rows: VirtualRows,
    to_reveal: Option<CheckpointKey>,
}

impl Default for HistoryView {
    fn default() -> Self {
        let query = Query { sort: Sort { key: SortKey::Triggered, descending: true }, filter: String::new() };
        Self { query, order: Order::default(), ordered: None, rows: VirtualRows::default(), to_reveal: None }
    }
}

impl HistoryView {
    pub fn reveal(&mut self, key: CheckpointKey) {
        self.to_reveal = Some(key);
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        job: &Arc<Job>,
        selected: Option<CheckpointKey>,
        figures: impl FnOnce(&mut Ui),
        env: &mut Env<'_>,
    ) {
        let waiting = self.reorder(job);
        let (total, listed) = (job.checkpoints.len().saturating_sub(waiting), self.order.checkpoints);
        let count = if listed < total {
            format!("{} of {}", thousands(listed as u64), counted(total, "checkpoint"))
        } else {
            counted(total, "checkpoint")
        };
        bar(
            ui,
            &mut self.query.filter,
            |ui, _| {
                title(ui, "History");
                caption(ui, count);
                if waiting > 0 {
                    ui.label(
                        RichText::new(format!("{waiting} newer, waiting while you point"))
                            .small()
                            .color(Palette::of(ui).accent),
                    );
                } else {
                    figures(ui);
                }
            },
            |ui, filter| {
                filter_field(ui, filter, "Filter checkpoints", false)
                    .on_hover_text("Words match the status, such as slow or failed, the type and the failure; a number matches the id; >2s and <500ms bound the duration.");
            },
        );
        let grid = Grid::with_header(ui, &self.columns(ui, job, env), Some(&mut self.query.sort));
        if self.order.lines.is_empty() {
            return message(ui, "No checkpoint matches the filter", "", |_| ());
        }

        let order = &self.order;
        self.rows.show(ui, order.lines.len(), ROW_HEIGHT, |ui, window| {
            // Scaled to the rows in view, or one spike in a long history would flatten every other bar.
            let in_view = order.lines[window.rows.clone()].iter().filter_map(|line| job.position(line.key()?));
            let scales = Scales::over(job, in_view);
            for number in window.rows.clone() {
                let key = match &order.lines[number] {
                    Line::Checkpoint(key) => *key,
                    Line::Event(event, others) => {
                        paint_event(ui, window.row_rect(number), event, *others, job, env);
                        continue;
                    }
                    Line::Gap(gap) => {
                        paint_gap(ui, window.row_rect(number), gap, job, env);
                        continue;
                    }
                };
                let Some(position) = job.position(key) else { continue };
                let row =
                    grid.clickable_row(ui, window.row_rect(number), ui.make_persistent_id(key), selected == Some(key));
                paint_row(ui, row, job, position, order.trouble.is_troubled(&job.checkpoints[position]), &scales, env);
            }
        });
    }

    /// Takes in new checkpoints without moving the rows in view. Returns how many wait for the pointer to leave.
    fn reorder(&mut self, job: &Arc<Job>) -> usize {
        match &self.ordered {
            Some((shown, query)) if *query == self.query && Arc::ptr_eq(shown, job) => {}
            Some((shown, query)) if *query == self.query => {
                let waiting = job.checkpoints.len().saturating_sub(shown.checkpoints.len());
                let adds_or_moves_rows = waiting > 0
                    || !matches!(query.sort.key, SortKey::Triggered | SortKey::Id)
                    || !query.filter.is_empty();
                if self.rows.is_held && adds_or_moves_rows && !self.order.lines.is_empty() && self.to_reveal.is_none() {
                    return waiting;
                }
                let top = (self.rows.offset_points() / ROW_HEIGHT) as usize;
                let anchor = self.order.lines.get(top).cloned().filter(|_| self.rows.offset_points() > 0.0);
                self.rebuild(job);
                if let Some(new_top) = anchor.and_then(|anchor| self.row_of(&anchor)) {
                    self.rows.scroll_by((new_top as f32 - top as f32) * ROW_HEIGHT);
                }
            }
            _ => {
                self.rebuild(job);
                self.rows.scroll_to(0.0);
            }
        }
        if let Some(row) = self.to_reveal.take().and_then(|key| self.row_of(&Line::Checkpoint(key))) {
            self.rows.reveal(row, ROW_HEIGHT);
        }
        0
    }

    fn rebuild(&mut self, job: &Arc<Job>) {
        self.order = Order::new(job, &self.query);
        self.ordered = Some((job.clone(), self.query.clone()));
    }

    fn row_of(&self, line: &Line) -> Option<usize> {
        self.order.lines.iter().position(|listed| listed == line)
    }

    fn columns(&self, ui: &Ui, job: &Job, env: &Env<'_>) -> [Column<SortKey>; 15] {
        let digits = |number: u64| thousands(number).len() as f32 * DIGIT_POINTS;
        let is_one_day =
            job.checkpoints.first().is_none_or(|first| env.clock.same_day(first.key.triggered_at, job.as_of));
        let metric = |metric: Metric| Column::metric(metric, job.reports_one_size()).sorts_by(SortKey::Metric(metric));
        let trend_points = (ui.available_width() * 0.15 - 135.0).clamp(76.0, 140.0);
        let trend = || {
            Column::text("Trend", trend_points)
                .help("The 20 checkpoints up to this one, which is the dot. All rows share a scale from zero. Red ticks are failures.")
        };
        [
            Column::text("ID", digits(self.order.highest_id.unsigned_abs()).max(24.0) + 14.0).sorts_by(SortKey::Id),
            Column::text("Status", 100.0).sorts_by(SortKey::Status),
            Column::text("Type", 88.0).yields(4)
                .sorts_by(SortKey::Kind)
                .help("Unaligned means that some subtask persisted in-flight data."),
            Column::text("Triggered", if is_one_day { 78.0 } else { 124.0 }).sorts_by(SortKey::Triggered),
            Column::number("Acks", 2.0 * digits(self.order.most_subtasks.into()) + 24.0)
                .sorts_by(SortKey::Acknowledged)
                .help("Subtasks that have acknowledged, of all."),
            metric(Metric::Duration),
            trend(),
            Column::text("Last ack", 70.0).grows().yields(1).help("The phases of the last subtask to acknowledge. It is often only waiting for another."),
            Column::text("Critical path", 92.0).grows().help("What the checkpoint waited for, from a source on. Trigger and align are time queued in front of a subtask."),
            Column::text("Held up by", 170.0).grows().help("For a slow checkpoint, where most of the critical path was spent. Of several queues in a row, the last is named, because it causes the others."),
            metric(Metric::StateSize),
            trend().yields(3),
            metric(Metric::CheckpointedSize).yields(2),
            metric(Metric::ProcessedData).yields(0),
            metric(Metric::PersistedData).yields(3),
        ]
    }
}
