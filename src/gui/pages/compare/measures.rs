//! The table of medians, with every checkpoint as a dot.

use eframe::egui::{Rangef, ScrollArea, Stroke, Ui, pos2};

use crate::analysis::compare::{Comparison, Measure, SIDE_NAMES};
use crate::gui::kit::theme::{self, phase_color};
use crate::gui::kit::widgets::layout::{CARD_PADDING, take};
use crate::gui::kit::widgets::marks::swatch;
use crate::gui::kit::widgets::table::{Column, Grid, HEADER_HEIGHT, Row};
use crate::gui::kit::widgets::text::{Ink, or_unknown};
use crate::model::OperatorId;

const ROW_HEIGHT: f32 = 22.0;
/// For the labels at the two ends of the dots' axis.
const ZERO_WIDTH: f32 = 24.0;
const AXIS_END_WIDTH: f32 = 54.0;
const LABEL_GAP: f32 = 7.0;
/// The card beside this one needs the room.
const MIN_ROWS: usize = 11;

#[derive(Default)]
pub struct MeasuresView {
    /// `None` is the whole job.
    pub operator: Option<OperatorId>,
}

fn known(measures: &[Measure]) -> impl Iterator<Item = &Measure> {
    measures.iter().filter(|measure| measure.medians != [None; 2])
}

/// Of a card that shows whole rows, and all of them if it can.
pub fn height(comparison: &Comparison, at_most: f32) -> f32 {
    let chrome = 2.0 * CARD_PADDING + HEADER_HEIGHT;
    let rows = known(&comparison.measures).count().max(MIN_ROWS) as f32;
    chrome + rows.min(((at_most - chrome) / ROW_HEIGHT).round()) * ROW_HEIGHT
}

impl MeasuresView {
    pub fn show(&self, ui: &mut Ui, comparison: &Comparison) {
        let operator = comparison
            .operators
            .iter()
            .find(|change| change.operator().map(|operator| &operator.id) == self.operator.as_ref());
        let measures = operator.map_or(&comparison.measures, |change| &change.measures);

        let (title, help) = match operator {
            Some(_) => (
                "Operator's median",
                "Over completed checkpoints. Phases are those of its last subtask to acknowledge.",
            ),
            None => ("Median", "Over completed checkpoints. Phases are those of the critical path."),
        };
        let columns: [Column<()>; 7] = [
            Column::text(title, 132.0).help(help),
            Column::number(SIDE_NAMES[0], 72.0),
            Column::number(SIDE_NAMES[1], 72.0),
            Column::number("Change", 84.0),
            Column::number("p95 before", 76.0).yields(0),
            Column::number("p95 after", 70.0).yields(0),
            Column::text("   Every checkpoint", 150.0)
                .grows()
                .help("Each row has an axis of its own. Before is above the line, and after below it."),
        ];
        let grid = Grid::with_header(ui, &columns, None);
        ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            for measure in known(measures) {
                let rect = take(ui, ROW_HEIGHT);
                let mut row = grid.row(ui, rect);
                paint_row(&mut row, measure);
                row.finish(ui).on_hover_text_at_pointer(measure.meaning);
            }
        });
    }
}

fn paint_row(row: &mut Row<'_>, measure: &Measure) {
    let (palette, cell) = (row.palette, row.cell(measure.label));
    let room = measure.phase.map_or(cell, |phase| swatch(row.painter, cell, phase_color(phase)));
    Ink::new(theme::body(), palette.text).left(row.painter, room, measure.label);
    let format = |value: Option<u64>| or_unknown(value.map(|value| measure.unit.format(value)));
    for median in measure.medians {
        row.text(&format(median));
    }
    change_cell(row, measure);
    if measure.p95s == [None; 2] {
        return;
    }
    for p95 in measure.p95s {
        row.weak(&format(p95));
    }
    let Some(axis_end) = measure.axis_label() else { return };
    let (cell, ink) = (row.cell(&format!("0 to {axis_end}")), Ink::new(theme::small(), palette.weak));
    let strip = cell.with_min_x(cell.left() + ZERO_WIDTH).with_max_x(cell.right() - AXIS_END_WIDTH);
    ink.right(row.painter, cell.with_max_x(strip.left() - LABEL_GAP), "0");
    ink.left(row.painter, cell.with_min_x(strip.right() + LABEL_GAP), &axis_end);
    let stroke = Stroke::new(1.0, palette.weak.gamma_multiply(0.45));
    row.painter.hline(strip.x_range(), strip.center().y, stroke);
    for (x, reach) in [(strip.left(), 6.0), (strip.center().x, 3.0), (strip.right(), 6.0)] {
        row.painter.vline(x, Rangef::point(strip.center().y).expand(reach), stroke);
    }
    for ((shares, color), offset) in measure.dots().iter().zip([palette.weak, palette.accent]).zip([-4.0, 4.0]) {
        for share in shares {
            row.painter.circle_filled(
                pos2(strip.left() + strip.width() * share, strip.center().y + offset),
                2.8,
                color.gamma_multiply(0.7),
            );
        }
    }
}

/// Coloured only when the change is more than noise.
pub fn change_cell(row: &mut Row<'_>, measure: &Measure) {
    let color = measure
        .has_improved()
        .map_or(row.palette.weak, |better| if better { row.palette.good } else { row.palette.warning });
    row.colored(&or_unknown(measure.change()), color);
}
