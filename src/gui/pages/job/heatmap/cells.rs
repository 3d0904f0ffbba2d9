//! Paints the heatmap with its labels, and answers the pointer.

use super::grid::HeatmapGrid;
use super::loader::Column;
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::layout::take;
use crate::gui::kit::widgets::marks::cross;
use crate::gui::kit::widgets::text::{Ink, announce};
use crate::gui::pages::parts::links::quiet_link;
use crate::gui::state::{Env, JobCommand, Link};
use std::ops::Range;

use eframe::egui::text::LayoutJob;
use eframe::egui::{
    Align, Align2, Color32, CursorIcon, PopupAnchor, Pos2, Rect, RichText, ScrollArea, Sense, Stroke, StrokeKind,
    TextWrapMode, TextureHandle, Tooltip, Ui, Vec2, pos2, vec2,
};

use crate::analysis::diagnosis::Place;
use crate::analysis::heatmap::RowKey;
use crate::model::{CheckpointStatus, Job};

const MAX_CELL_POINTS: [f32; 2] = [90.0, 34.0];
/// No row is thinner, so that none falls between pixels.
const MIN_ROW_POINTS: f32 = 1.5;
const GUTTER_POINTS: f32 = 250.0;
const AXIS_POINTS: f32 = 42.0;
const LINE_POINTS: f32 = 15.0;
/// Cells at least this large are set apart by lines, and larger ones hold their value.
const SPACIOUS_POINTS: f32 = 7.0;
const LABELLED_POINTS: [f32; 2] = [60.0, 17.0];

/// Fills the space that is left. `grid` must have a row. Returns whether the pointer is on its cells.
pub fn show(ui: &mut Ui, grid: &HeatmapGrid, texture: &TextureHandle, job: &Job, env: &mut Env<'_>) -> bool {
    let scale = take(ui, 26.0);
    let counts = vec2(grid.columns.len() as f32, grid.rows.len() as f32);
    let fitted = (ui.available_size() - vec2(GUTTER_POINTS + 6.0, AXIS_POINTS)) / counts;
    let cell_size = fitted.clamp(vec2(1.0, MIN_ROW_POINTS), MAX_CELL_POINTS.into());
    paint_scale(ui, scale.with_min_x(scale.left() + GUTTER_POINTS), grid);
    let scrolled = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let space = take(ui, (cell_size.y * counts.y + AXIS_POINTS).floor());
        let rect = Rect::from_min_size(space.min + vec2(GUTTER_POINTS, 0.0), cell_size * counts);
        let map = Map { grid, job, rect, cell_size, palette: Palette::of(ui) };
        ui.painter().image(texture.id(), rect, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
        map.paint_rows(ui, env);
        map.paint_columns(ui, env);
        map.paint_values(ui);
        map.interact(ui, env)
    });
    scrolled.inner
}

fn paint_scale(ui: &Ui, rect: Rect, grid: &HeatmapGrid) {
    const STEPS: usize = 24;
    let palette = Palette::of(ui);
    let (ink, painter) = (Ink::new(theme::small(), palette.weak), ui.painter());
    let swatch = |left: f32, width: f32, color: Color32| {
        painter.rect_filled(Rect::from_min_size(pos2(left, rect.center().y - 5.0), vec2(width, 10.0)), 0.0, color);
        rect.with_min_x(left + width + 6.0)
    };
    let left = ink.left(painter, rect, &grid.metric.format(0)).right().round() + 6.0;
    let steps =
        (0..STEPS).map(|n| swatch(left + 5.0 * n as f32, 5.0, grid.color(palette, n as f32 / (STEPS - 1) as f32)));
    let after_scale = steps.fold(rect, |_, beside| beside);
    let end = ink.left(painter, after_scale, &grid.metric.format(grid.top)).right();
    ink.left(painter, swatch(end + 24.0, 10.0, palette.failure), "no acknowledgement      Blank: no figure");
}

struct Map<'a> {
    grid: &'a HeatmapGrid,
    job: &'a Job,
    rect: Rect,
    cell_size: Vec2,
    palette: &'static Palette,
}

impl Map<'_> {
    fn cell_rect(&self, row: usize, column: usize) -> Rect {
        Rect::from_min_size(self.rect.min + self.cell_size * vec2(column as f32, row as f32), self.cell_size)
    }

    fn paint_rows(&self, ui: &Ui, env: &mut Env<'_>) {
        let (painter, is_spacious) = (ui.painter(), self.cell_size.y >= SPACIOUS_POINTS);
        let (strong, weak) = (Ink::new(theme::body(), self.palette.text), Ink::new(theme::small(), self.palette.weak));
        let gutter = |rows: Range<usize>| {
            let y = self.cell_rect(rows.start, 0).top()..=self.cell_rect(rows.end, 0).top();
            Rect::from_x_y_ranges(self.rect.left() - GUTTER_POINTS + 6.0..=self.rect.left() - 8.0, y)
        };
        let rule = |y: f32, width: f32| painter.hline(self.rect.x_range(), y, Stroke::new(width, self.palette.card));
        let is_same_band =
            |a: &RowKey, b: &RowKey| matches!((a, b), (RowKey::Subtasks(a, _), RowKey::Subtasks(b, _)) if a == b);
        let (mut first, mut name_floor) = (0, f32::MIN);
        for band in self.grid.rows.chunk_by(is_same_band) {
            let room = gutter(first..first + band.len());
            rule(room.top(), if is_spacious && band.len() > 1 { 4.0 } else { 1.0 });
            // A name stands at the middle of its rows, and is left out rather than overlap another.
            if room.center().y - LINE_POINTS / 2.0 >= name_floor {
                name_floor = room.center().y + LINE_POINTS / 2.0;
                let room = room.with_max_x(room.right() - 44.0);
                let (name, target) = match &band[0] {
                    RowKey::TaskManager(id) => (
                        strong.fit_taskmanager(painter, id, env.reach().shared_id_parts, room.width()),
                        Link::taskmanager(id),
                    ),
                    RowKey::Subtasks(id, _) => (
                        self.job
                            .operator(id)
                            .map_or(&**id, |operator| strong.fit_name(painter, &operator.name, room.width()))
                            .to_owned(),
                        Link::Operator(id.clone(), None),
                    ),
                };
                quiet_link(ui, strong.left(painter, room, &name), first, || name.clone(), || target, env.commands);
            }
            for (n, row) in (first..).zip(band).filter(|_| is_spacious) {
                let room = gutter(n..n + 1);
                rule(room.bottom(), 1.0);
                if let (RowKey::Subtasks(_, indexes), true) = (row, self.cell_size.y >= LINE_POINTS - 2.0) {
                    weak.right(painter, room, &indexes.start.to_string());
                }
            }
            first += band.len();
        }
    }

    fn paint_columns(&self, ui: &Ui, env: &Env<'_>) {
        let (painter, ink) = (ui.painter(), Ink::new(theme::small(), self.palette.weak));
        let mut label_floor = f32::MIN;
        for (n, Column { checkpoint, .. }) in self.grid.columns.iter().map(|column| &**column).enumerate() {
            let span = self.cell_rect(0, n).x_range();
            if n > 0 && self.cell_size.x >= SPACIOUS_POINTS {
                painter.vline(span.min, self.rect.y_range(), Stroke::new(1.0, self.palette.card));
            }
            if checkpoint.status == CheckpointStatus::Failed {
                cross(painter, pos2(span.center(), self.rect.bottom() + 5.0), 2.5, self.palette.failure);
            }
            let label = format!("#{}\n{}", checkpoint.key.id, env.clock.time(checkpoint.key.triggered_at));
            if span.center() - 30.0 >= label_floor && span.center() + 26.0 <= ui.max_rect().right() {
                let job = LayoutJob {
                    halign: Align::Center,
                    ..LayoutJob::simple(label, ink.font.clone(), ink.color, f32::INFINITY)
                };
                painter.galley(pos2(span.center(), self.rect.bottom() + 10.0), painter.layout_job(job), ink.color);
                label_floor = span.center() + 30.0;
            }
        }
    }

    /// Where there is room, so that nothing rests on colour alone.
    fn paint_values(&self, ui: &Ui) {
        if self.cell_size.x < LABELLED_POINTS[0] || self.cell_size.y < LABELLED_POINTS[1] {
            return;
        }
        for (row, column) in self.grid.positions() {
            let Some(cell) = self.grid.cell(row, column) else { continue };
            let has_failed = self.grid.columns[column].checkpoint.status == CheckpointStatus::Failed;
            let (text, background) = match (&cell.missing, self.grid.worst(cell)) {
                (Some(_), _) if has_failed => ("no ack".to_owned(), self.palette.failure),
                (Some(_), _) => ("waiting".to_owned(), self.palette.card),
                (None, Some(worst)) => (
                    self.grid.metric.format(worst.value),
                    self.grid.color(self.palette, worst.value as f32 / self.grid.top.max(1) as f32),
                ),
                (None, None) => continue,
            };
            Ink::new(theme::small(), theme::text_on(background)).paint(
                ui.painter(),
                self.cell_rect(row, column),
                Align2::CENTER_CENTER,
                &text,
            );
        }
    }

    fn interact(&self, ui: &Ui, env: &mut Env<'_>) -> bool {
        let (rows, columns) = (self.grid.rows.len(), self.grid.columns.len());
        announce(ui, self.rect, "map", || format!("Heatmap of {rows} rows and {columns} checkpoints"));
        let response = ui.interact(self.rect, ui.make_persistent_id("cells"), Sense::CLICK);
        let Some(at) = response.hover_pos().map(|pointer| (pointer - self.rect.min) / self.cell_size) else {
            return false;
        };
        let (row, column) = ((at.y as usize).min(rows - 1), (at.x as usize).min(columns - 1));
        let checkpoint = &self.grid.columns[column].checkpoint;
        ui.painter().rect_stroke(
            self.cell_rect(row, column),
            0.0,
            Stroke::new(1.5, self.palette.text),
            StrokeKind::Outside,
        );
        ui.ctx().set_cursor_icon(CursorIcon::PointingHand);

        let cell = self.grid.cell(row, column);
        let missing = cell
            .and_then(|cell| cell.missing.clone())
            .map(|(operator, index)| (operator, index, "has not acknowledged".to_owned()));
        let worst = cell.and_then(|cell| self.grid.worst(cell)).map(|worst| {
            let metric = self.grid.metric;
            (
                worst.operator.clone(),
                worst.subtask,
                format!("{} {}", metric.label(self.job.reports_one_size()), metric.format(worst.value)),
            )
        });
        let shown = missing.or(worst);
        Tooltip::always_open(ui.ctx().clone(), response.layer_id, response.id, PopupAnchor::Pointer).gap(16.0).show(
            |ui| {
                ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
                let reading = shown.as_ref().map(|(operator, index, value)| {
                    format!("{} subtask {index}: {value}", self.job.operator_label(operator))
                });
                ui.label(
                    RichText::new(reading.unwrap_or_else(|| "Nothing was reported here".to_owned()))
                        .font(theme::strong(13.5)),
                );
                match &self.grid.rows[row] {
                    RowKey::TaskManager(id) => drop(ui.weak(format!("The worst on {id}"))),
                    RowKey::Subtasks(_, indexes) if indexes.len() > 1 => {
                        drop(ui.weak(format!("The worst of up to {} subtasks from {}", indexes.len(), indexes.start)))
                    }
                    RowKey::Subtasks(..) => {}
                }
                ui.weak(format!(
                    "Checkpoint {} · {} · {}",
                    checkpoint.key.id,
                    checkpoint.status.label(),
                    env.clock.full(checkpoint.key.triggered_at)
                ));
            },
        );
        if response.clicked() {
            let place = shown.map(|(operator, index, _)| Place { subtask: Some(index), ..Place::operator(&operator) });
            env.commands.push(JobCommand::Reveal(checkpoint.key, place.unwrap_or_default()));
        }
        true
    }
}
