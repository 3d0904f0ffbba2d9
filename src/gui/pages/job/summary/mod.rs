//! The Summary tab: how each metric is distributed, for the job and per operator.

use crate::gui::kit::loader::Loader;
use crate::gui::kit::memo::Same;
use crate::gui::kit::theme::{self, GAP, Palette, phase_color};
use crate::gui::kit::widgets::clipboard::copy_menu;
use crate::gui::kit::widgets::controls::{choice, operator_choice};
use crate::gui::kit::widgets::layout::{bar, caption, card, message, split, take, take_table, title};
use crate::gui::kit::widgets::marks::legend_of;
use crate::gui::kit::widgets::table::{Column, Grid, ROW_HEIGHT, Row};
use crate::gui::kit::widgets::text::{Ink, long_text};
use crate::gui::kit::widgets::time_plot::{Backdrop, Samples, Series, TimePlot, Unit, failures_of, of_checkpoints};
use crate::gui::pages::parts::links::quiet_link;
use crate::gui::state::{Env, JobCommand, Link, Shown};
use std::collections::BTreeSet;
use std::sync::Arc;

use eframe::egui::{CursorIcon, ScrollArea, Ui};

use crate::analysis::metric::Metric;
use crate::analysis::stats::{outlier_factor, spread};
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

/// What the user has chosen.
#[derive(Clone, PartialEq)]
struct Choice {
    population: Population,
    /// `None` is the whole job.
    operator: Option<OperatorId>,
    /// The one that the table of operators shows.
    metric: Metric,
}

type Inputs = (Same<Job>, Option<Same<CheckpointDetail>>, Choice);

pub struct SummaryView {
    choice: Choice,
    figures: Loader<Inputs, Figures>,
}

impl Default for SummaryView {
    fn default() -> Self {
        Self {
            choice: Choice { population: Population::default(), operator: None, metric: Metric::Duration },
            figures: Loader::default(),
        }
    }
}

/// Each list is in the order of [`Metric::ALL`], or of the operators.
struct Figures {
    /// What they are of, which is behind the user's choice while the next are worked out.
    choice: Choice,
    job: Arc<Job>,
    by_metric: Vec<Option<Spread>>,
    by_operator: Vec<Option<Spread>>,
    series: Vec<Samples>,
    failures: Samples,
    backdrop: Backdrop,
    completed: usize,
}

impl Figures {
    fn new(job: Arc<Job>, detail: Option<Arc<CheckpointDetail>>, choice: Choice) -> Self {
        let spread_of = |metric: Metric, operator_id: Option<&str>| match choice.population {
            Population::Checkpoints => spread(metric.series(&job, operator_id).into_iter().map(|(_, value)| value)),
            Population::Lifetime => metric.lifetime(&job).filter(|_| operator_id.is_none()),
            Population::SubtasksOfOne => {
                let operators = detail
                    .as_ref()?
                    .operators
                    .iter()
                    .filter(|rows| operator_id.is_none_or(|id| *rows.operator.id == *id));
                spread(
                    operators
                        .flat_map(|rows| &rows.subtasks)
                        .filter_map(|subtask| metric.of_report(subtask.acknowledgement()?)),
                )
            }
        };
        let operator_id = choice.operator.as_deref();
        // The lines of one plot keep the same checkpoints, so that its tooltip has all of one checkpoint's figures.
        let size = if job.reports_one_size() { Metric::StateSize } else { Metric::CheckpointedSize };
        let [slowest, largest] = [Metric::Duration, size].map(|metric| {
            of_checkpoints(metric.series(&job, operator_id)).into_iter().map(|(at, _)| at).collect::<BTreeSet<_>>()
        });
        let thinned = |metric: Metric| {
            let all = metric.series(&job, operator_id).into_iter().map(|(key, value)| (key.triggered_at, value));
            all.filter(|(at, _)| if metric.is_time() { &slowest } else { &largest }.contains(at)).collect()
        };
        Self {
            by_metric: Metric::ALL.map(|metric| spread_of(metric, operator_id)).into(),
            by_operator: job.operators.iter().map(|operator| spread_of(choice.metric, Some(&operator.id))).collect(),
            series: Metric::ALL.map(thinned).into(),
            failures: failures_of(&job),
            backdrop: Backdrop::of(&job),
            completed: job.checkpoints.iter().filter(|checkpoint| checkpoint.is_completed_checkpoint()).count(),
            choice,
            job,
        }
    }

    fn plot(&self, ui: &mut Ui, of_time: bool, env: &mut Env<'_>) {
        let (palette, job, one_size) = (Palette::of(ui), &self.job, self.job.reports_one_size());
        let color = |metric: Metric| match metric {
            Metric::Phase(phase) => Some(phase_color(phase)),
            Metric::Duration | Metric::StateSize => Some(palette.text),
            Metric::CheckpointedSize => Some(palette.accent),
            Metric::PersistedData => Some(palette.warning),
            Metric::ProcessedData | Metric::Blocking => None,
        };
        let listed = Metric::ALL.into_iter().zip(&self.series).filter(|(metric, _)| metric.is_time() == of_time);
        let series: Vec<_> = listed.filter_map(|(metric, samples)| Some((metric, color(metric)?, samples))).collect();
        let entries =
            series.iter().filter(|(.., samples)| !samples.is_empty()).map(|&(metric, color, _)| (metric, color));
        let heading = if of_time { "Time" } else { "Size" };
        bar(ui, &mut (), |ui, _| title(ui, heading), |ui, _| legend_of(ui, entries, one_size));
        let failures = if of_time { &self.failures } else { &Samples::new() };
        if self.completed == 0 && failures.is_empty() {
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
            backdrop: &self.backdrop,
            span: None,
            job: Some(job),
        };
        if let Some(plot) = plot.show(ui, env.clock) {
            env.commands.extend(
                plot.pointed_at
                    .filter(|_| plot.response.on_hover_cursor(CursorIcon::PointingHand).clicked())
                    .map(JobCommand::Pin),
            );
        }
    }
}

impl SummaryView {
    pub fn show(&mut self, ui: &mut Ui, job: &Arc<Job>, shown: Option<&Shown>, env: &mut Env<'_>) {
        let (detail, choice) = (shown.map(|shown| &shown.detail), self.choice.clone());
        let used_detail = detail.filter(|_| choice.population == Population::SubtasksOfOne);
        let items = job.checkpoints.len() * (job.operators.len() + Metric::ALL.len())
            + used_detail.map_or(0, |detail| detail.checkpoint.subtasks as usize);
        let figures = self.figures.follow_sized(
            (Same::new(job), used_detail.map(Same::new), choice.clone()),
            items,
            env.background,
            || {
                let (job, detail, choice) = (job.clone(), used_detail.cloned(), choice.clone());
                move || Figures::new(job, detail, choice)
            },
        );
        let Some(figures) = figures.filter(|figures| figures.choice == choice) else {
            return message(ui, "Summing up…", "", |_| ());
        };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = GAP;
            let rect = take_table(ui, Metric::ALL.len());
            card(ui, "metrics", rect, |ui| self.choice.metrics(ui, &figures, detail));
            let [durations, sizes] = split(take(ui, PLOT_HEIGHT), [1.0, 1.0]);
            card(ui, "durations", durations, |ui| figures.plot(ui, true, env));
            card(ui, "sizes", sizes, |ui| figures.plot(ui, false, env));
            if choice.population != Population::Lifetime {
                let rect = take_table(ui, figures.job.operators.len());
                card(ui, "operators", rect, |ui| self.choice.operators(ui, &figures, env));
            }
        });
        if self.choice != choice {
            ui.ctx().request_repaint();
        }
    }
}

impl Choice {
    fn metrics(&mut self, ui: &mut Ui, figures: &Figures, detail: Option<&Arc<CheckpointDetail>>) {
        let (job, completed) = (&figures.job, figures.completed);
        let controls = |ui: &mut Ui, view: &mut Self| {
            operator_choice(ui, job, &mut view.operator);
            let populations = [Population::Checkpoints, Population::SubtasksOfOne, Population::Lifetime];
            choice(
                ui,
                "Population",
                "What the statistics are taken over",
                &mut view.population,
                populations,
                |population| match (population, detail) {
                    (Population::Checkpoints, _) => format!("Across {}", counted(completed, "completed checkpoint")),
                    (Population::SubtasksOfOne, Some(detail)) => {
                        format!("Across the subtasks of checkpoint {}", detail.checkpoint.key.id)
                    }
                    (Population::SubtasksOfOne, None) => "Across the subtasks of one checkpoint".to_owned(),
                    (Population::Lifetime, _) => "Flink's own figures since the job started".to_owned(),
                },
            );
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

        let spreads = &figures.by_metric;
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
            }
        }
    }

    fn operators(&mut self, ui: &mut Ui, figures: &Figures, env: &mut Env<'_>) {
        let job = &figures.job;
        let controls = |ui: &mut Ui, metric: &mut Metric| {
            title(ui, "Per operator");
            choice(ui, "Metric", "The quantity that is shown", metric, Metric::ALL, |metric| {
                metric.label(job.reports_one_size()).to_owned()
            });
            caption(ui, "Click a row for all its metrics and trends, or a name for its subtasks.");
        };
        bar(ui, &mut self.metric, controls, |_, _| ());
        let (metric, spreads) = (figures.choice.metric, &figures.by_operator);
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
                || Link::Operator(operator.id.clone(), None),
                env.commands,
            );
            spread_cells(&mut row, metric, spread.as_ref());
            let response = row.finish(ui);
            copy_menu(&response, &[("operator name", Some(operator.name.full()))]);
            if response.on_hover_ui_at_pointer(|ui| long_text(ui, operator.name.full())).clicked() {
                self.operator = (!is_selected).then(|| operator.id.clone());
            }
        }
    }
}

fn spread_header(ui: &mut Ui, first: &'static str) -> Grid {
    let statistics = ["Min", "Average", "p50", "p95", "p99", "Max"].map(|name| Column::number(name, 80.0));
    let columns = [Column::text(first, 210.0).grows()].into_iter().chain(statistics).chain([Column::text("", 138.0)]);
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
