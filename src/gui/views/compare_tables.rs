//! The two tables at the top of the Compare page.

use std::collections::BTreeSet;
use std::sync::Arc;

use eframe::egui::text::LayoutJob;
use eframe::egui::{Label, Margin, RichText, ScrollArea, Stroke, TextFormat, Ui, pos2, vec2};

use super::compare::SIDE_NAMES;
use crate::analysis::compare::{Comparison, MetricChange, SettingChange};
use crate::analysis::metric::Metric;
use crate::gui::theme::{self, Palette};
use crate::gui::widgets::layout::{CARD_PADDING, take};
use crate::gui::widgets::table::{Column, Grid, HEADER_HEIGHT};
use crate::gui::widgets::text::UNKNOWN;
use crate::model::{Job, counted, thousands};

/// Samples closer together than one of this many steps share a dot.
const DOT_STEPS: u64 = 120;

/// For each metric and side, where its samples lie between zero and the largest of both sides.
pub struct Dots(Vec<[BTreeSet<u64>; 2]>);

impl Dots {
    pub fn new(comparison: &Comparison) -> Self {
        let steps = |change: &MetricChange| {
            let top = change.samples.iter().flatten().max().map_or(1.0, |&top| top.max(1) as f64);
            change
                .samples
                .each_ref()
                .map(|side| side.iter().map(|&value| (value as f64 / top * DOT_STEPS as f64).round() as u64).collect())
        };
        Self(comparison.metrics.iter().map(steps).collect())
    }
}

/// Of the cards that hold these tables.
pub fn height(comparison: &Comparison, row_height: f32) -> f32 {
    2.0 * CARD_PADDING + HEADER_HEIGHT + (comparison.metrics.len() + 1) as f32 * row_height
}

pub fn medians(ui: &mut Ui, comparison: &Comparison, dots: &Dots, jobs: [&Arc<Job>; 2], row_height: f32) {
    let columns: [Column<()>; 5] = [
        Column::text("Median per checkpoint", 150.0)
            .help("Over completed checkpoints. Phases are those of the last subtask to acknowledge."),
        Column::number(SIDE_NAMES[0], 88.0),
        Column::number(SIDE_NAMES[1], 88.0),
        Column::number("Change", 98.0),
        Column::text("    Every checkpoint", 120.0)
            .grows()
            .help("From zero. Before is above the line, and after below it."),
    ];
    let grid = Grid::with_header(ui, &columns, None);
    let one_size = jobs.iter().any(|job| job.reports_one_size());
    for (change @ MetricChange { metric, medians, .. }, dots) in comparison.metrics.iter().zip(&dots.0) {
        let rect = take(ui, row_height);
        let mut row = grid.row(ui, rect);
        let palette = row.palette;
        row.metric_name(*metric, one_size);
        for &median in medians {
            row.value(*metric, median);
        }
        let stressed = |color| if change.is_notable() { color } else { palette.weak };
        match *medians {
            [Some(before), Some(after)] if after < before => {
                row.colored(&format!("−{}", metric.format(before - after)), stressed(palette.good))
            }
            [Some(before), Some(after)] if after > before => {
                row.colored(&format!("+{}", metric.format(after - before)), stressed(palette.warning))
            }
            [Some(_), Some(_)] => row.weak("same"),
            _ => row.weak(UNKNOWN),
        };
        let strip = row.cell("").shrink2(vec2(14.0, 0.0));
        row.painter.hline(strip.x_range(), strip.center().y, Stroke::new(1.0, palette.line));
        for ((steps, color), offset) in dots.iter().zip([palette.weak, palette.accent]).zip([-4.0, 4.0]) {
            for &step in steps {
                let x = strip.left() + strip.width() * step as f32 / DOT_STEPS as f32;
                row.painter.circle_filled(pos2(x, strip.center().y + offset), 2.8, color.gamma_multiply(0.7));
            }
        }
        row.finish(ui).on_hover_text_at_pointer(Metric::meaning(*metric));
    }

    // Medians describe only the survivors.
    let rect = take(ui, row_height);
    let mut row = grid.row(ui, rect);
    row.text("Failed");
    for (failed, completed) in comparison.failed.into_iter().zip(comparison.completed) {
        let color = if failed > 0 { row.palette.failure } else { row.palette.weak };
        row.colored(&format!("{} of {}", thousands(failed as u64), thousands((failed + completed) as u64)), color);
    }
    row.finish(ui).on_hover_text_at_pointer(
        "Failed checkpoints are not in the medians. Triggers that failed before a checkpoint began are not counted.",
    );
}

pub fn changes(ui: &mut Ui, comparison: &Comparison, jobs: [&Arc<Job>; 2]) {
    Grid::with_header(ui, &[Column::<()>::text("What changed", 100.0).grows()], None);
    ScrollArea::vertical().auto_shrink(false).content_margin(Margin::symmetric(6, 4)).show(ui, |ui| {
        let palette = Palette::of(ui);
        ui.spacing_mut().item_spacing.y = 7.0;
        let [before, after] = jobs;
        if before.name != after.name {
            ui.add(
                Label::new(
                    RichText::new(format!("These may be different jobs: {} and {}.", before.name, after.name))
                        .color(palette.warning),
                )
                .wrap(),
            );
        }
        // Values can be long class names or paths, so they wrap instead of standing in columns.
        for SettingChange { setting, values: [before, after] } in &comparison.changes {
            let parts = [
                (format!("{setting}:  "), palette.text),
                (format!("{before}  →  "), palette.weak),
                (after.clone(), palette.accent),
            ];
            let mut line = LayoutJob::default();
            for (text, color) in parts {
                line.append(&text, 0.0, TextFormat::simple(theme::body(), color));
            }
            ui.add(Label::new(line).wrap().selectable(true));
        }
        for note in notes(comparison, jobs) {
            ui.add(Label::new(RichText::new(note).small().weak()).wrap());
        }
    });
}

fn notes(comparison: &Comparison, [before, after]: [&Arc<Job>; 2]) -> impl Iterator<Item = String> {
    let others = if comparison.changes.is_empty() {
        "No reported setting differs."
    } else {
        "No other reported setting differs."
    };
    let savepoints: usize = comparison.savepoints.iter().sum();
    let left_out =
        if savepoints > 0 { format!("; {} left out", counted(savepoints, "savepoint")) } else { String::new() };
    let [completed_before, completed_after] = comparison.completed;
    [
        Some(format!("{others} Flink does not report most options that are set on the job alone.")),
        Some(format!(
            "{} and {} compared{left_out}.",
            thousands(completed_before as u64),
            counted(completed_after, "completed checkpoint")
        )),
        (before.reports_one_size() != after.reports_one_size()).then(|| {
            "One side is from before Flink 1.15, where the size of an incremental checkpoint is only its delta."
                .to_owned()
        }),
    ]
    .into_iter()
    .flatten()
}
