//! The Graph tab: the job graph above, and the selected operator below.

mod canvas;
mod flame;
mod flame_chart;
mod layout;
mod operator;
mod over_time;
mod readings;
mod schedule;
mod subtasks;

use eframe::egui::Ui;

use self::canvas::{Canvas, Colouring, Scene};
use self::layout::Layout;
use self::operator::OperatorView;
use self::readings::Readings;
use crate::analysis::diagnosis::{Diagnosis, Kind};
use crate::gui::kit::loader::Loader;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme::Palette;
use crate::gui::kit::widgets::controls::{choice, filter_field};
use crate::gui::kit::widgets::layout::{bar, caption, card, message, take, title};
use crate::gui::kit::widgets::marks::legend_entry;
use crate::gui::kit::widgets::splitter::take_adjustable;
use crate::gui::pages::parts::buttons::command_button;
use crate::gui::state::{Env, Focus, Link, MenuCommand};
use crate::model::{Job, Operator, OperatorId, counted};
use crate::watch::Inspector;

/// Of the height, for a job of many operators and for one whose operators are in a single line.
const GRAPH_SHARE: f32 = 0.5;
const LINE_GRAPH_POINTS: f32 = 190.0;

#[derive(Default)]
pub struct GraphView {
    colouring: Colouring,
    search: String,
    layout: Loader<Vec<Same<Operator>>, Result<Layout, String>>,
    readings: Memo<Same<Job>, Readings>,
    canvas: Canvas,
    first_shown: Option<OperatorId>,

    operator: Option<(OperatorId, OperatorView)>,
}

impl GraphView {
    pub fn fit(&mut self) {
        self.canvas.fit();
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        inspector: &Inspector,
        diagnosis: Option<&Diagnosis>,
        focus: &mut Focus,
        followed: Option<Link>,
        env: &mut Env<'_>,
    ) {
        let job = &inspector.job;
        let cause = diagnosis
            .and_then(|diagnosis| diagnosis.findings.iter().find(|f| f.kind.is_cause() && f.place.operator.is_some()));
        let cause_id = cause.and_then(|finding| finding.place.operator.as_ref());
        // Once shown, it stays: a flame graph that is being read must not give way when the diagnosis moves.
        self.first_shown = self
            .first_shown
            .take()
            .or(diagnosis.and_then(|_| cause_id.or(job.operators.first().map(|first| &first.id)).cloned()));
        let chosen = focus.operator.as_ref().or(self.first_shown.as_ref()).and_then(|id| job.operator(id));
        let Some(operator) = chosen.or(job.operators.first()).cloned() else {
            let rect = take(ui, ui.available_height());
            return card(ui, "empty", rect, |ui| {
                message(ui, "No graph yet", "Flink has not planned this job's operators.", |_| ())
            });
        };
        let layout = self.layout.follow(job.operators.iter().map(Same::new).collect(), env.background, || {
            let operators = job.operators.clone();
            move || Ok(Layout::of(&operators))
        });
        let is_line =
            job.operators.windows(2).all(|pair| pair[1].inputs.iter().map(|input| &input.from).eq([&pair[0].id]));
        let usual = if is_line {
            LINE_GRAPH_POINTS.max(Layout::node_height(&job.operators) + 100.0)
        } else {
            ui.available_height() * GRAPH_SHARE
        };
        let rect = take_adjustable(ui, "graph", usual, LINE_GRAPH_POINTS * 0.7, env.splits_points);
        card(ui, "graph", rect, |ui| {
            bar(ui, self, |ui, view| view.controls(ui, job, env), |ui, view| view.legend(ui));
            let layout = match (layout.as_deref(), &self.layout.problem) {
                (Some(Ok(layout)), _) => layout,
                (Some(Err(problem)), _) | (None, Some(problem)) => {
                    return message(
                        ui,
                        "Cannot lay out the graph",
                        &format!("{problem} Go to… still finds each operator."),
                        |_| (),
                    );
                }
                (None, None) => return message(ui, "Laying out the graph…", "", |_| ()),
            };
            let is_bottleneck =
                cause.is_some_and(|f| matches!(f.kind, Kind::Backpressure | Kind::DataSkew | Kind::StuckSubtask));
            let scene = Scene {
                layout,
                readings: self.readings.get(Same::new(job), || Readings::of(job)),
                colouring: self.colouring,
                selected: &operator.id,
                cause: cause_id.map(|id| (id, if is_bottleneck { "bottleneck" } else { "cause" })),
                search: &self.search,
            };
            if let Some(id) = self.canvas.show(ui, &scene) {
                (focus.operator, focus.subtask) = (Some(id), None);
                ui.ctx().request_repaint();
            }
        });

        self.operator.take_if(|(id, _)| *id != operator.id);
        let (_, view) = self.operator.get_or_insert_with(|| (operator.id.clone(), OperatorView::default()));
        let rect = take(ui, ui.available_height());
        card(ui, "operator", rect, |ui| view.show(ui, inspector, &operator, focus, followed, env));
    }

    fn controls(&mut self, ui: &mut Ui, job: &Job, env: &mut Env<'_>) {
        title(ui, counted(job.operators.len(), "operator"));
        choice(
            ui,
            "Colour by",
            "What the boxes' colour and figures show",
            &mut self.colouring,
            [Colouring::Load, Colouring::CriticalPath],
            |colouring| {
                if *colouring == Colouring::Load {
                    "By busy and backpressured"
                } else {
                    "By share of the critical path"
                }
                .to_owned()
            },
        );
        filter_field(ui, &mut self.search, "Find operators", true)
            .on_hover_text("Dims the operators whose names lack these words, and moves to the first that has them.");
        command_button(ui, MenuCommand::Fit, env.commands);
        if !job.state.is_running() {
            ui.colored_label(Palette::of(ui).warning, "As it last ran");
        } else if self.colouring == Colouring::Load
            && job.load.values().any(|load| !load.is_recent && load.subtasks.iter().any(|s| s.utilisation.is_some()))
        {
            caption(ui, "Shares of the time since each attempt began");
        }
    }

    fn legend(&self, ui: &mut Ui) {
        let palette = Palette::of(ui);
        if self.colouring == Colouring::Load {
            legend_entry(
                ui,
                "backpressured",
                palette.accent,
                "Waiting for a later operator to take its output. Of its worst subtask.",
            );
            legend_entry(
                ui,
                "busy",
                palette.warning,
                "Processing. Of its busiest subtask. A source may count waiting for input as work.",
            );
        } else {
            legend_entry(
                ui,
                "critical path",
                palette.warning,
                "Its share of what the last ten checkpoints waited for.",
            );
        }
    }
}
