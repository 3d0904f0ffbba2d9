//! Asks for a flame graph, and says why there is none.

use eframe::egui::{Button, Ui};

use super::flame_chart::FlameChart;
use crate::flink::FlameSubject;
use crate::gui::kit::loader::Loader;
use crate::gui::kit::memo::Same;
use crate::gui::kit::widgets::controls::{primary_button, segments};
use crate::gui::kit::widgets::layout::{bar, caption, message, stale_line};
use crate::gui::pages::job::attach_button::AttachButton;
use crate::gui::state::{Env, Link};
use crate::model::{Flame, FlameMode, Operator};
use crate::watch::{Inspected, Inspector};

const MODES: [(FlameMode, &str, &str); 3] = [
    (FlameMode::Mixed, "Mixed", "All samples"),
    (FlameMode::OnCpu, "On-CPU", "Threads that were runnable, which includes reading a socket or a disk"),
    (FlameMode::OffCpu, "Off-CPU", "Threads that were waiting, sleeping or blocked"),
];

#[derive(Default)]
pub struct FlamePane {
    mode: FlameMode,
    flame: Loader<FlameSubject, Inspected<Flame>>,
    chart: FlameChart,
    attach: AttachButton<Inspected<Flame>>,
}

impl FlamePane {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        inspector: &Inspector,
        operator: &Operator,
        subtask: Option<u32>,
        followed: Option<Link>,
        env: &mut Env<'_>,
    ) {
        // An older Flink would ignore the subtask, and answer with the whole operator's.
        if subtask.is_some() && inspector.job.is_before_flink_1(17) {
            return message(
                ui,
                "One subtask's flame graph needs Flink 1.17",
                "Choose \"All subtasks\" for the whole operator's.",
                |_| (),
            );
        }
        let (mut is_asked_for, wants_recorded) =
            (followed.is_some(), matches!(followed, Some(Link::RecordedFlame(..))));
        if wants_recorded {
            *self = Self::default();
        }
        let subject = FlameSubject { operator: operator.id.clone(), subtask, mode: self.mode };
        if let Some(shown) = self.flame.key().filter(|shown| **shown != subject) {
            // The three modes are views of one set of samples.
            is_asked_for |= shown.subtask == subtask;
            (self.flame, self.chart) = Default::default();
        }
        self.flame.poll();
        let (is_live, flame) = (inspector.client.is_some(), self.flame.value.clone());
        let graph =
            flame.as_ref().and_then(|flame| if let Flame::Sampled(graph) = &flame.value { Some(graph) } else { None });
        let sampled =
            graph.map(|graph| format!("Sampled until {}", env.clock.near(graph.ended_at, inspector.job.as_of)));
        let left = |ui: &mut Ui, pane: &mut Self| {
            segments(ui, &mut pane.mode, &MODES);
            graph.into_iter().for_each(|graph| pane.chart.controls(ui, graph));
            caption(ui, sampled.unwrap_or_default());
        };
        bar(ui, self, left, |ui, pane| {
            let Some(flame) = flame.clone().filter(|_| graph.is_some() && is_live) else { return };
            pane.attach
                .show(ui, inspector, Same::new(&flame), "", env, |inspector| inspector.attach(flame.answer.clone()));
            is_asked_for |= ui
                .add_enabled(!pane.flame.is_pending(), Button::new("Sample again"))
                .on_hover_text("Flink takes new samples at most once a minute, and shows the old ones meanwhile.")
                .clicked();
        });

        stale_line(ui, self.flame.problem.as_deref().filter(|_| graph.is_some()));
        let mut explain = |ui: &mut Ui, headline: &str, text: &str, button: &str| {
            message(ui, headline, text, |ui| is_asked_for |= is_live && primary_button(ui, button).clicked())
        };
        match (flame.as_ref().map(|flame| &flame.value), &self.flame.problem) {
            (Some(Flame::Sampled(graph)), _) if graph.levels.len() > 1 => self.chart.show(ui, graph),
            _ if self.flame.is_pending() => {
                message(ui, "Sampling…", "Flink reads each thread's stack 100 times, which takes about 5 s.", |_| ())
            }
            (Some(Flame::Sampled(_)), _) => {
                message(ui, "No samples in this mode", "Its threads were never in such a state. Try Mixed.", |_| ())
            }
            (_, Some(problem)) => explain(ui, "No flame graph", problem, "Try again"),
            (Some(Flame::Disabled), _) => explain(
                ui,
                "Flame graphs are disabled",
                "Set rest.flamegraph.enabled: true in the cluster's configuration, and restart the JobManager. A thread dump works without it.",
                "Try again",
            ),
            (Some(Flame::Terminated), _) => {
                explain(ui, "Its subtasks have ended", "Only running threads can be sampled.", "Try again")
            }
            (Some(Flame::Sampling), _) => explain(
                ui,
                "Flink is still sampling",
                "A TaskManager may be too busy to answer, or a subtask may not be running.",
                "Try again",
            ),
            (None, None) => explain(
                ui,
                "Not sampled yet",
                "Sampling pauses the TaskManagers briefly, 100 times in about 5 s, so it is done only when you ask.",
                "Sample",
            ),
        }
        if is_asked_for || (!is_live && self.flame.key().is_none()) {
            let client = inspector.client.clone().filter(|_| !wants_recorded);
            self.flame.start(subject.clone(), env.background, Inspector { client, ..inspector.clone() }.flame(subject));
            ui.ctx().request_repaint();
        }
    }
}
