//! The Summary tab: how each metric is distributed, for the job and per operator.

use crate::gui::sight::Sight;
use crate::gui::widgets::links::quiet_link;
use std::sync::Arc;

use eframe::egui::{CursorIcon, ScrollArea, Ui};

use super::Env;
use crate::analysis::metric::Metric;
use crate::analysis::stats::{outlier_factor, spread};
use crate::gui::command::Command;
use crate::gui::detail_loader::Shown;
use crate::gui::memo::{Memo, Same};
use crate::gui::theme::{self, GAP, Palette, phase_color};
use crate::gui::widgets::controls::{choice, operator_choice};
use crate::gui::widgets::layout::{bar, caption, card, message, split, take, take_table, title};
use crate::gui::widgets::marks::legend_of;
use crate::gui::widgets::table::{Column, Grid, ROW_HEIGHT, Row};
use crate::gui::widgets::text::{Ink, copy_menu, long_text};
use crate::gui::widgets::time_plot::{Backdrop, Samples, Series, TimePlot, Unit, failures_of, of_checkpoints};
use crate::model::{CheckpointDetail, Job, OperatorId, Spread, counted};

const PLOT_HEIGHT: f32 = 250.0;

/// What the statistics are taken over.
#[derive(Clone, Copy, Default, PartialEq)]
enum Population {
    #[default]
    Checkpoints,
    SubtasksOfOne,
    /// Flink's own figures, which also cover checkpoints from before we connected.
    Lifetime,
}

type Inputs = (Same<Job>, Option<Same<CheckpointDetail>>, Population);

pub struct SummaryView {
    population: Population,
    /// `None` is the whole job.
    operator: Option<OperatorId>,
    /// The one that the table of operators shows.
    metric: Metric,
    by_metric: Memo<(Inputs, Option<OperatorId>), Vec<Option<Spread>>>,
    by_operator: Memo<(Inputs, Metric), Vec<Option<Spread>>>,
    trends: Memo<(Same<Job>, Option<OperatorId>), Trends>,
}

struct Trends {
    /// In the order of [`Metric::ALL`].
    series: Vec<Samples>,
    failures: Samples,
    backdrop: Backdrop,
    completed: usize,
}

impl Default for SummaryView {
    fn default() -> Self {
        Self {
            population: Population::default(),
            operator: None,
            metric: Metric::Duration,
            by_metric: Memo::default(),
            by_operator: Memo::default(),
            trends: Memo::default(),
        }
    }
}

struct Data<'a> {
    job: &'a Arc<Job>,
    detail: Option<&'a Arc<CheckpointDetail>>,
    population: Population,
}

impl Data<'_> {
    fn inputs(&self) -> Inputs {
        (
            Same::new(self.job),
            self.detail.filter(|_| self.population == Population::SubtasksOfOne).map(Same::new),
            self.population,
        )
    }

    fn spread(&self, metric: Metric, operator_id: Option<&str>) -> Option<Spread> {
        match self.population {
            Population::Checkpoints => spread(metric.series(self.job, operator_id).into_iter().map(|(_, value)| value)),
            Population::Lifetime => metric.lifetime(self.job).filter(|_| operator_id.is_none()),
            Population::SubtasksOfOne => {
                let operators =
                    self.detail?.operators.iter().filter(|rows| operator_id.is_none_or(|id| *rows.operator.id == *id));
                spread(
                    operators
                        .flat_map(|rows| &rows.subtasks)
                        .filter_map(|subtask| metric.of_report(subtask.acknowledgement()?)),
                )
            }
        }
    }
}

impl SummaryView {
    pub fn show(&mut self, ui: &mut Ui, job: &Arc<Job>, shown: Option<&Shown>, env: &mut Env<'_>) {
        let data = Data { job, detail: shown.map(|shown| &shown.detail), population: self.population };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = GAP;
            let rect = take_table(ui, Metric::ALL.len());
            card(ui, "metrics", rect, |ui| self.metrics(ui, &data));
            let [durations, sizes] = split(take(ui, PLOT_HEIGHT), [1.0, 1.0]);
            card(ui, "durations", durations, |ui| self.plot(ui, job, true, env));
            card(ui, "sizes", sizes, |ui| self.plot(ui, job, false, env));
            if self.population != Population::Lifetime {
                let rect = take_table(ui, job.operators.len());
                card(ui, "operators", rect, |ui| self.operators(ui, &data, env));
            }
        });
    }

    fn trends(&mut self, job: &Arc<Job>) -> &Trends {
        self.trends.get((Same::new(job), self.operator.clone()), || Trends {
            series: Metric::ALL
                .iter()
                .map(|metric| of_checkpoints(metric.series(job, self.operator.as_deref())))
                .collect(),
            failures: failures_of(job),
            backdrop: Backdrop::of(job),
            completed: job.checkpoints.iter().filter(|checkpoint| checkpoint.is_completed_checkpoint()).count(),
        })
    }

    fn metrics(&mut self, ui: &mut Ui, data: &Data<'_>) {
        let (job, completed) = (data.job, self.trends(data.job).completed);
        let controls = |ui: &mut Ui, view: &mut Self| {
            operator_choice(ui, job, &mut view.operator);
            let populations = [Population::Checkpoints, Population::SubtasksOfOne, Population::Lifetime];
            choice(ui, "Population", &mut view.population, populations, |population| match (population, data.detail) {
                (Population::Checkpoints, _) => format!("Across {}", counted(completed, "completed checkpoint")),
                (Population::SubtasksOfOne, Some(detail)) => {
                    format!("Across the subtasks of checkpoint {}", detail.checkpoint.key.id)
                }
                (Population::SubtasksOfOne, None) => "Across the subtasks of one checkpoint".to_owned(),
                (Population::Lifetime, _) => "Flink's own figures since the job started".to_owned(),
            });
            let note = match view.population {
                Population::Checkpoints => {
                    "Phases are those of the last subtask to acknowledge. Savepoints are left out."
                }
                Population::SubtasksOfOne => "Only subtasks that acknowledged count.",
                Population::Lifetime => "For the whole job only, with savepoints, and without phases.",
            };
            caption(ui, note);
        };
        bar(ui, self, controls, |_, _| ());
        if self.population != data.population {
            ui.ctx().request_repaint();
        }

        let operator_id = self.operator.as_deref();
        let spreads = self.by_metric.get((data.inputs(), self.operator.clone()), || {
            Metric::ALL.iter().map(|&metric| data.spread(metric, operator_id)).collect()
        });
        if spreads.iter().all(Option::is_none) {
            let advice =
                "Statistics need a checkpoint that completed or a subtask that acknowledged. Try another choice above.";
            return message(ui, "Nothing to sum up", advice, |_| ());
        }
        let grid = spread_header(ui, "Metric");
        for (metric, spread) in Metric::ALL.into_iter().zip(spreads) {
            let rect = take(ui, ROW_HEIGHT);
            let mut row = grid.clickable_row(ui, rect, ui.make_persistent_id(metric), metric == self.metric);
            row.metric_name(metric, job.reports_one_size());
            spread_cells(&mut row, metric, spread.as_ref());
            if row.finish(ui).on_hover_text_at_pointer(metric.meaning()).clicked() {
                self.metric = metric;
                ui.ctx().request_repaint();
            }
        }
    }

    fn plot(&mut self, ui: &mut Ui, job: &Arc<Job>, of_time: bool, env: &mut Env<'_>) {
        let (palette, trends, one_size) = (Palette::of(ui), self.trends(job), job.reports_one_size());
        let color = |metric: Metric| match metric {
            Metric::Phase(phase) => Some(phase_color(phase)),
            Metric::Duration | Metric::StateSize => Some(palette.text),
            Metric::CheckpointedSize => Some(palette.accent),
            Metric::PersistedData => Some(palette.warning),
            Metric::ProcessedData | Metric::Blocking => None,
        };
        let listed = Metric::ALL.into_iter().zip(&trends.series).filter(|(metric, _)| metric.is_time() == of_time);
        let series: Vec<_> = listed.filter_map(|(metric, samples)| Some((metric, color(metric)?, samples))).collect();
        let entries =
            series.iter().filter(|(.., samples)| !samples.is_empty()).map(|&(metric, color, _)| (metric, color));
        let heading = if of_time { "Time" } else { "Size" };
        bar(ui, &mut (), |ui, _| title(ui, heading), |ui, _| legend_of(ui, entries, one_size));
        let failures = if of_time { &trends.failures } else { &Samples::new() };
        if trends.completed == 0 && failures.is_empty() {
            return message(ui, "No checkpoint has completed", "", |_| ());
        }
        let series: Vec<Series<'_>> = series
            .iter()
            .map(|&(metric, color, samples)| Series { name: metric.label(one_size), color, samples })
            .collect();
        let (name, unit) = if of_time { (Metric::Duration, Unit::Millis) } else { (Metric::StateSize, Unit::Bytes) };
        let plot = TimePlot {
            name: name.label(one_size),
            unit,
            series: &series,
            failures,
            backdrop: &trends.backdrop,
            span: None,
            job: Some(job),
        };
        if let Some(plot) = plot.show(ui, env.clock) {
            env.commands.extend(
                plot.pointed_at
                    .filter(|_| plot.response.on_hover_cursor(CursorIcon::PointingHand).clicked())
                    .map(Command::Pin),
            );
        }
    }

    fn operators(&mut self, ui: &mut Ui, data: &Data<'_>, env: &mut Env<'_>) {
        let job = data.job;
        let controls = |ui: &mut Ui, metric: &mut Metric| {
            title(ui, "Per operator");
            choice(ui, "Metric", metric, Metric::ALL, |metric| metric.label(job.reports_one_size()).to_owned());
            caption(ui, "Click a row for all its metrics and trends, or a name for its subtasks.");
        };
        bar(ui, &mut self.metric, controls, |_, _| ());
        let metric = self.metric;
        let spreads = self.by_operator.get((data.inputs(), metric), || {
            job.operators.iter().map(|operator| data.spread(metric, Some(&operator.id))).collect()
        });
        let grid = spread_header(ui, "Operator");
        for (operator, spread) in job.operators.iter().zip(spreads) {
            let rect = take(ui, ROW_HEIGHT);
            if !ui.is_rect_visible(rect) {
                continue;
            }
            let is_selected = self.operator.as_ref() == Some(&operator.id);
            let mut row = grid.clickable_row(ui, rect, ui.make_persistent_id(&operator.id), is_selected);
            let (ink, cell) = (Ink::new(theme::body(), row.palette.text), row.cell(job.operator_label(&operator.id)));
            let painted = ink.left(row.painter, cell, ink.fit_name(row.painter, &operator.name, cell.width()));
            quiet_link(
                ui,
                painted,
                &operator.id,
                || operator.name.label().to_owned(),
                || Sight::Operator(operator.id.clone(), None),
                env.commands,
            );
            spread_cells(&mut row, metric, spread.as_ref());
            let response = row.finish(ui);
            copy_menu(&response, &[("operator name", Some(operator.name.full()))], env.commands);
            if response.on_hover_ui_at_pointer(|ui| long_text(ui, operator.name.full())).clicked() {
                self.operator = (!is_selected).then(|| operator.id.clone());
                ui.ctx().request_repaint();
            }
        }
    }
}

fn spread_header(ui: &mut Ui, first: &'static str) -> Grid {
    let statistics = ["Min", "Average", "p50", "p95", "p99", "Max"].map(|name| Column::number(name, 88.0));
    let columns = [Column::text(first, 130.0).grows()].into_iter().chain(statistics).chain([Column::text("", 160.0)]);
    Grid::with_header(ui, &columns.collect::<Vec<Column<()>>>(), None)
}

fn spread_cells(row: &mut Row<'_>, metric: Metric, spread: Option<&Spread>) {
    let values = spread
        .map(|s| [Some(s.min), Some(s.average.round() as u64), s.p50, s.p95, s.p99, Some(s.max)])
        .unwrap_or_default();
    for value in values {
        row.value(metric, value);
    }
    if let Some(factor) = spread.and_then(outlier_factor) {
        let mark = format!("▲ {factor:.1}× the average");
        Ink::new(theme::small(), row.palette.warning).left(row.painter, row.cell(&mark), &mark);
    }
}
