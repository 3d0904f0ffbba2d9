//! The card beside the measures: what changed, the findings, the operators, and the ranges compared.

use std::sync::Arc;

use eframe::egui::text::LayoutJob;
use eframe::egui::{Color32, Label, Margin, RichText, ScrollArea, TextFormat, Ui, UiBuilder};

use super::measures::change_cell;
use super::side::SideState;
use crate::analysis::compare::{Comparison, Fate, SIDE_NAMES, SettingChange};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::layout::{bar, caption, take};
use crate::gui::kit::widgets::range_picker::RangePicker;
use crate::gui::kit::widgets::table::{Column, Grid, ROW_HEIGHT};
use crate::gui::kit::widgets::text::{Ink, long_text};
use crate::gui::kit::widgets::virtual_rows::VirtualRows;
use crate::gui::state::Env;
use crate::model::{Job, OperatorId};

const MIN_PLOT_HEIGHT: f32 = 70.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum Part {
    #[default]
    Changes,
    Operators,
    Ranges,
}

#[derive(Default)]
pub struct Details {
    part: Part,
    operator_rows: VirtualRows,
    pickers: [RangePicker; 2],
}

impl Details {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        comparison: &Comparison,
        jobs: [&Arc<Job>; 2],
        sides: &mut [SideState; 2],
        operator: &mut Option<OperatorId>,
        env: &Env<'_>,
    ) {
        let ranges = if sides.iter().any(|side| side.range.is_some()) { "Ranges (set)" } else { "Ranges" };
        let tabs = |ui: &mut Ui, part: &mut Part| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (choice, label) in
                [(Part::Changes, "What changed"), (Part::Operators, "Operators"), (Part::Ranges, ranges)]
            {
                ui.selectable_value(part, choice, label);
            }
        };
        bar(ui, &mut self.part, tabs, |_, _| ());
        if self.part != Part::Operators && operator.take().is_some() {
            ui.ctx().request_repaint();
        }
        match self.part {
            Part::Changes => changes(ui, comparison),
            Part::Operators => self.operators(ui, comparison, operator),
            Part::Ranges => {
                let height = (ui.available_height() / 2.0).max(MIN_PLOT_HEIGHT);
                for (n, side) in sides.iter_mut().enumerate() {
                    let rect = take(ui, height);
                    self.range(&mut ui.new_child(UiBuilder::new().id_salt(n).max_rect(rect)), n, jobs[n], side, env);
                }
            }
        }
    }

    /// A click shows the operator's measures, and another the job's again.
    fn operators(&mut self, ui: &mut Ui, comparison: &Comparison, chosen: &mut Option<OperatorId>) {
        let columns: [Column<()>; 3] = [
            Column::text("Biggest movers first", 150.0).grows(),
            Column::number("Duration", 84.0),
            Column::number("Size", 84.0),
        ];
        let grid = Grid::with_header(ui, &columns, None);
        self.operator_rows.show(ui, comparison.operators.len(), ROW_HEIGHT, |ui, window| {
            for (number, change) in window.rows.clone().map(|number| (number, &comparison.operators[number])) {
                let Some(operator) = change.operator() else { continue };
                let is_chosen = chosen.as_ref() == Some(&operator.id);
                let mut row = grid.clickable_row(ui, window.row_rect(number), ui.make_persistent_id(number), is_chosen);
                let (ink, cell) = (Ink::new(theme::body(), row.palette.text), row.cell(operator.name.label()));
                ink.left(row.painter, cell, ink.fit_name(row.painter, &operator.name, cell.width()));
                match change.operators.iter().position(Option::is_none) {
                    Some(side) => drop(row.weak(["new", "removed"][side])),
                    None => change
                        .measures
                        .iter()
                        .filter(|m| ["duration_ms", "state_bytes"].contains(&m.name))
                        .for_each(|m| change_cell(&mut row, m)),
                }
                if row.finish(ui).on_hover_ui_at_pointer(|ui| long_text(ui, operator.name.full())).clicked() {
                    *chosen = (!is_chosen).then(|| operator.id.clone());
                }
            }
        });
    }

    fn range(&mut self, ui: &mut Ui, number: usize, job: &Arc<Job>, side: &mut SideState, env: &Env<'_>) {
        caption(
            ui,
            format!(
                "{}: {}",
                SIDE_NAMES[number],
                if side.range.is_some() {
                    "click the plot to compare all of it"
                } else {
                    "drag to compare only a part"
                }
            ),
        );
        ui.add_space(4.0);
        self.pickers[number].show(ui, job, &mut side.range, env.clock);
    }
}

fn changes(ui: &mut Ui, comparison: &Comparison) {
    ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).content_margin(Margin::symmetric(6, 6)).show(
        ui,
        |ui| {
            let palette = Palette::of(ui);
            ui.spacing_mut().item_spacing.y = 7.0;
            // Values can be long class names or paths, so they wrap instead of standing in columns.
            for SettingChange { setting, values: [before, after], is_inferred } in &comparison.changes {
                let setting = format!("{setting}{}:  ", if *is_inferred { " (inferred)" } else { "" });
                wrapped(
                    ui,
                    [
                        (setting, palette.text),
                        (format!("{before}  →  "), palette.weak),
                        (after.clone(), palette.accent),
                    ],
                );
            }
            if comparison.changes.is_empty() {
                ui.weak("No reported setting differs.");
            }
            for change in &comparison.findings {
                let (word, color) = match change.fate {
                    Fate::Appeared => ("Appeared", palette.warning),
                    Fate::Moved => ("Moved", palette.weak),
                    Fate::Stayed => ("Stayed", palette.weak),
                    Fate::Unconfirmed => ("Cannot tell", palette.weak),
                    Fate::Gone => ("Went away", palette.good),
                };
                wrapped(ui, [(format!("{word} · "), color), (change.finding.summary.clone(), palette.text)]);
            }
            for note in &comparison.notes {
                ui.add(Label::new(RichText::new(note).small().weak()).wrap());
            }
        },
    );
}

fn wrapped(ui: &mut Ui, parts: impl IntoIterator<Item = (String, Color32)>) {
    let mut line = LayoutJob::default();
    for (text, color) in parts {
        line.append(&text, 0.0, TextFormat::simple(theme::body(), color));
    }
    ui.add(Label::new(line).wrap().selectable(true));
}
