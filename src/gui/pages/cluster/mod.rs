//! A connection's page: its state, its machines and its jobs.

mod jobs;

use std::collections::BTreeMap;

use eframe::egui::{Label, RichText, Ui};

use self::jobs::JobsTable;
use super::parts::buttons::cluster_action_button;
use crate::gui::kit::background::Background;
use crate::gui::kit::readiness::Readiness;
use crate::gui::kit::theme::{GAP, Palette};
use crate::gui::kit::widgets::layout::{banner, bar, caption, card, figure, message, split, take};
use crate::gui::kit::widgets::marks::pill;
use crate::gui::kit::widgets::text::or_unknown;
use crate::gui::state::{ActionKind, Connection, ConnectionId, DialogCommand, Env};
use crate::model::{JobListing, TaskManager, counted, thousands};
use crate::watch::{Feed, Survey, survey_cluster};

const FIGURES_HEIGHT: f32 = 96.0;

#[derive(Default)]
pub struct ClusterView {
    jobs: JobsTable,
    survey: Option<(ConnectionId, Feed<Survey>)>,
}

impl ClusterView {
    /// Call on every frame with the cluster whose page is shown.
    pub fn survey_only(&mut self, background: &Background, connection: Option<&Connection>) {
        let connection =
            connection.filter(|c| c.state.cluster.as_ref().is_some_and(|cluster| !cluster.server.is_history_server));
        if self.survey.as_ref().map(|(id, _)| *id) != connection.map(|connection| connection.id) {
            self.survey =
                connection.map(|c| (c.id, survey_cluster(&background.handle, background.waker(), c.client.clone())));
        }
    }

    pub fn readiness(&self) -> Readiness {
        Readiness::of_task(self.survey.as_ref().is_some_and(|(_, feed)| !feed.latest().has_gone_round), None)
    }

    pub fn show(&mut self, ui: &mut Ui, connection: &Connection, env: &mut Env<'_>) {
        let (palette, state) = (Palette::of(ui), &connection.state);
        let survey = self.survey.as_ref().filter(|(id, _)| *id == connection.id).map(|(_, feed)| feed.latest());
        ui.spacing_mut().item_spacing.y = GAP;
        let heading = |ui: &mut Ui, _: &mut Env<'_>| {
            ui.add(Label::new(RichText::new(&connection.name).heading()).truncate());
            pill(ui, &connection.status(), if connection.is_online() { palette.accent } else { palette.weak });
            caption(ui, connection.client.address().to_string());
        };
        bar(ui, env, heading, |ui, env| {
            if ui.button("Remove…").on_hover_text("Forget this connection").clicked() {
                env.commands.push(DialogCommand::AskToRemoveConnection(connection.id));
            }
            if ui
                .button(if connection.saved.is_some() { "Edit…" } else { "Save connection…" })
                .on_hover_text("Its name, URL, sign-in and actions")
                .clicked()
            {
                env.commands.push(DialogCommand::EditConnection(connection.id));
            }
            if survey.is_some() {
                let obstacle = env.state.connections.obstacle_on(connection.id, None);
                cluster_action_button(ui, ActionKind::Submit, obstacle.as_ref(), env.commands);
            }
        });
        if let (Some(problem), Some(_)) = (&state.problem, &state.cluster) {
            banner(ui, palette.warning, "Stale: this is the last list that the cluster gave. Retrying.", problem);
        }
        if let Some((cluster, survey)) = state.cluster.as_ref().zip(survey.as_ref()) {
            figures(ui, &cluster.jobs, survey.taskmanagers.as_deref());
        }
        let rect = take(ui, ui.available_height());
        card(ui, "jobs", rect, |ui| match (&state.cluster, &state.problem) {
            (None, Some(problem)) => message(
                ui,
                if state.is_denied { "No access; edit the connection" } else { "Cannot connect; retrying" },
                problem,
                |_| (),
            ),
            (None, None) => message(ui, "Connecting…", &connection.client.address().to_string(), |_| ()),
            (Some(cluster), _) if cluster.jobs.is_empty() => {
                message(ui, "This cluster has no jobs", "The first job that is submitted opens here by itself.", |_| ())
            }
            (Some(cluster), _) => self.jobs.show(ui, connection.id, cluster, &survey.unwrap_or_default(), env),
        });
    }
}

fn figures(ui: &mut Ui, jobs: &[JobListing], taskmanagers: Option<&[TaskManager]>) {
    let palette = Palette::of(ui);
    let [machines, slots, states] = split(take(ui, FIGURES_HEIGHT), [1.0, 1.0, 2.0]);
    let sum = |of: fn(&TaskManager) -> u32| {
        taskmanagers.map(|all| all.iter().map(|taskmanager| u64::from(of(taskmanager))).sum::<u64>())
    };
    let weak = |text: Option<String>| (text.unwrap_or_default(), palette.weak);
    card(ui, "machines", machines, |ui| {
        let unused = taskmanagers
            .map(|all| format!("{} with every slot free", all.iter().filter(|tm| tm.free_slots == tm.slots).count()));
        let count = or_unknown(taskmanagers.map(|all| thousands(all.len() as u64)));
        figure(
            ui,
            "TaskManagers",
            &count,
            [weak(unused), weak(None)],
            "Open a job to see each one's metrics, logs and threads.",
        );
    });
    card(ui, "slots", slots, |ui| {
        let waiting = jobs.iter().filter(|job| job.waits_for_slots()).count();
        let waiting = (
            if waiting > 0 { format!("{} waiting for slots", counted(waiting, "job")) } else { String::new() },
            palette.warning,
        );
        let lines = [weak(sum(|tm| tm.slots).map(|all| format!("of {}", thousands(all)))), waiting];
        figure(
            ui,
            "Free slots",
            &or_unknown(sum(|tm| tm.free_slots).map(thousands)),
            lines,
            "A job needs as many as its widest operator has subtasks.",
        );
    });
    card(ui, "states", states, |ui| {
        let mut counts: BTreeMap<(bool, String), u64> = BTreeMap::new();
        jobs.iter()
            .filter(|job| !job.state.is_running())
            .for_each(|job| *counts.entry((job.state.has_ended(), job.state.0.to_lowercase())).or_default() += 1);
        let line = |ended: bool| {
            let parts = counts
                .iter()
                .filter(|((has_ended, _), _)| *has_ended == ended)
                .map(|((_, state), count)| format!("{} {state}", thousands(*count)));
            parts.collect::<Vec<String>>().join(" · ")
        };
        let running = thousands(jobs.iter().filter(|job| job.state.is_running()).count() as u64);
        figure(
            ui,
            "Running jobs",
            &running,
            [(line(false), palette.warning), (line(true), palette.weak)],
            "Flink forgets a job an hour after it ends, by default.",
        );
    });
}
