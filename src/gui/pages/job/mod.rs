//! A job's page: its header, its tabs, and what to say while it has no data.

mod attach_button;
mod checkpoints;
mod configuration;
mod exceptions;
mod graph;
mod header;
mod heatmap;
mod machines;
mod own_frames;
mod summary;

use eframe::egui::Ui;

use self::checkpoints::CheckpointsView;
use self::configuration::ConfigurationView;
use self::exceptions::ExceptionsView;
use self::graph::GraphView;
use self::heatmap::HeatmapView;
use self::machines::ProcessView;
use self::machines::TaskManagersView;
use self::summary::SummaryView;
use super::parts::buttons::command_button;
use crate::analysis::diagnosis::Kind;
use crate::gui::kit::theme::Palette;
use crate::gui::kit::widgets::controls::progress_bar;
use crate::gui::kit::widgets::layout::{banner, caption, card, message, take};
use crate::gui::state::{Env, JobCommand, JobKey, MenuCommand, NavigationCommand, OpenJob, Tab};
use crate::model::Process;

#[derive(Default)]
pub struct JobView {
    pub checkpoints: CheckpointsView,
    pub heatmap: HeatmapView,
    pub graph: GraphView,
    summary: SummaryView,
    exceptions: ExceptionsView,
    taskmanagers: TaskManagersView,
    jobmanager: ProcessView,
    configuration: ConfigurationView,
}

impl JobView {
    pub fn show(&mut self, ui: &mut Ui, open: &OpenJob, env: &mut Env<'_>) {
        self.checkpoints.timeline.release_pointer();
        let Some(inspector) = open.inspector() else { return without_data(ui, open, env) };
        let (job, palette, mut focus) = (inspector.job.clone(), Palette::of(ui), open.focus.clone());
        let (tab, followed) = (env.state.navigation.tab, env.state.navigation.followed.clone());
        header::show(ui, open, &job, env);

        if let Some(problem) = &open.progress.problem {
            let headline = format!("Stale: this is the job as of {}. Retrying.", env.clock.full(job.as_of));
            banner(ui, palette.warning, &headline, problem);
        }
        if let Some(problem) = &open.progress.write_problem {
            let text = format!(
                "{}. What is shown stays in memory, and is written as soon as it can be.",
                problem.trim_end_matches('.')
            );
            banner(
                ui,
                palette.warning,
                "Not being recorded to disk",
                if open.progress.growing_file.is_some() { &text } else { problem },
            );
        }
        if !job.unread.is_empty() && open.progress.is_complete && open.progress.problem.is_none() {
            let what: Vec<&str> = job.unread.iter().map(|unread| unread.what.as_str()).collect();
            let retrying = if open.key.is_live() { " Retrying." } else { "" };
            banner(ui, palette.warning, &format!("Not read: {}.{retrying}", what.join(", and ")), &job.unread[0].why);
        }
        if !job.note.is_empty() && tab == Tab::Checkpoints {
            caption(ui, format!("Note: {}", job.note));
        }
        let disabled = "Nothing is saved, so after a failure this job starts again with no state. \
                    Set execution.checkpointing.interval and resubmit it. Batch jobs take no checkpoints.";
        let (headline, text) = match job.checkpointing.config().and_then(|config| config.interval) {
            _ if job.state.is_failure() && job.operators.is_empty() => {
                ("No checkpoints", "The job failed before it had a graph.".to_owned())
            }
            _ if job.checkpointing.is_disabled() => ("Checkpointing is disabled", disabled.to_owned()),
            _ if job.state.has_ended() => ("No checkpoints", "The job ended before it took one.".to_owned()),
            Some(interval) => (
                "No checkpoints yet",
                format!("One is due every {} once all tasks are running.", interval.as_setting()),
            ),
            None => ("No checkpoints yet", "Flink has not reported any, nor the job's checkpoint settings.".to_owned()),
        };
        // The page says itself that checkpointing is off, but not that the job has failed.
        let leading = open.diagnosis.as_ref().and_then(|diagnosis| diagnosis.findings.first());
        let has_other_news = leading.is_some_and(|finding| finding.kind != Kind::CheckpointingDisabled);
        if tab == Tab::Checkpoints && (has_other_news || !job.checkpointing.is_disabled()) {
            self.checkpoints.show_findings(ui, open, &job, env);
        }
        let is_about_checkpoints = matches!(tab, Tab::Checkpoints | Tab::Summary | Tab::Heatmap);
        if is_about_checkpoints && job.checkpoints.is_empty() {
            let refused = job.counts.map_or(0, |counts| counts.failed);
            let text = if refused > 0 {
                format!("{text} Triggers that have failed before starting: {refused}.")
            } else {
                text
            };
            let rect = take(ui, ui.available_height());
            return card(ui, "empty", rect, |ui| message(ui, headline, &text, |_| ()));
        }
        if job.checkpointing.is_disabled() && (is_about_checkpoints || tab == Tab::Configuration) {
            banner(ui, palette.warning, headline, &text);
        }
        match tab {
            Tab::Checkpoints => self.checkpoints.show(ui, open, &job, env),
            Tab::Summary => self.summary.show(ui, &job, open.loader.shown.as_ref(), env),
            Tab::Heatmap => self.heatmap.show(ui, &job, env),
            Tab::Graph => self.graph.show(ui, &inspector, open.diagnosis.as_deref(), &mut focus, followed, env),
            Tab::Exceptions | Tab::TaskManagers if !open.progress.is_complete => {
                message(ui, "Loading the job…", "", |_| ())
            }
            Tab::Exceptions => self.exceptions.show(ui, &job, env),
            Tab::TaskManagers => self.taskmanagers.show(ui, &inspector, &mut focus, followed, env),
            Tab::JobManager => {
                self.jobmanager.show(ui, &inspector, &Process::JobManager, &mut focus.jobmanager_pane, followed, env)
            }
            Tab::Configuration => self.configuration.show(ui, &inspector, env),
        }
        env.commands.extend((focus != open.focus).then_some(JobCommand::SetFocus(focus)));
    }
}

fn without_data(ui: &mut Ui, open: &OpenJob, env: &mut Env<'_>) {
    match (&open.progress.problem, &open.key) {
        (None, JobKey::File(path)) => message(ui, "Opening…", &path.display().to_string(), |ui| {
            progress_bar(ui, "Reading", open.opening.share());
            if ui.button("Cancel").clicked() {
                env.commands.push(JobCommand::Close(open.key.clone()));
            }
        }),
        (None, _) => message(ui, "Loading the job…", "The newest checkpoint comes first.", |_| ()),
        (Some(problem), JobKey::Live { connection, .. }) => {
            message(ui, "Cannot read the job; retrying", problem, |ui| {
                if ui.button("Show the cluster's jobs").clicked() {
                    env.commands.push(NavigationCommand::ShowConnection(*connection));
                }
            })
        }
        (Some(problem), _) => {
            message(ui, "Cannot open the file", problem, |ui| command_button(ui, MenuCommand::OpenFile, env.commands))
        }
    }
}
