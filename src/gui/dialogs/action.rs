//! Confirms an action on a cluster, and shows how it goes.

use std::sync::Arc;

use eframe::egui::{Label, RichText, Ui};

use super::submission_form::SubmissionForm;
use super::{Confirm, button_row, buttons, heading, labelled_field};
use crate::analysis::settings::fate_on_cancel;
use crate::flink::{self, ActionOutcome, ClusterAction};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::clipboard::copy;
use crate::gui::kit::widgets::controls::primary_button;
use crate::gui::state::{
    ActionKind, Commands, Connection, ConnectionCommand, ConnectionId, Connections, DialogCommand, Env,
    NavigationCommand, Obstacle, Ticket,
};
use crate::model::Job;

const DIRECTORY_OPTIONS: [&str; 2] = ["execution.checkpointing.savepoint-dir", "state.savepoints.dir"];

enum Stage {
    /// With why the last try failed.
    Asking(Option<String>),
    Running,
    Done(ActionOutcome),
}

pub struct ActionDialog {
    pub ticket: Ticket,
    kind: ActionKind,
    connection: ConnectionId,
    cluster: String,
    address: String,
    job: Arc<Job>,
    directory: String,
    form: SubmissionForm,
    stage: Stage,
}

pub fn describe_outcome(outcome: &ActionOutcome) -> String {
    match outcome {
        ActionOutcome::Checkpointed(id) => format!("Checkpoint {id} has completed."),
        ActionOutcome::Saved(path) => format!("The savepoint is {path}"),
        ActionOutcome::Ended(state) => format!("The job is now {state}."),
        ActionOutcome::Submitted(id) => format!("Submitted as job {id}."),
    }
}

impl ActionDialog {
    /// `None` when the action needs a job and has none.
    pub fn new(
        kind: ActionKind,
        connection: &Connection,
        job: Option<Arc<Job>>,
        savepoint: Option<String>,
    ) -> Option<Self> {
        Some(Self {
            ticket: Ticket::draw(),
            job: job.or_else(|| (kind == ActionKind::Submit).then(Arc::default))?,
            kind,
            connection: connection.id,
            cluster: connection.name.clone(),
            address: connection.client.address().to_string(),
            directory: String::new(),
            form: SubmissionForm::new(savepoint),
            stage: Stage::Asking(None),
        })
    }

    pub fn finish(&mut self, outcome: Result<ActionOutcome, flink::Error>) {
        self.stage = outcome.map_or_else(|error| Stage::Asking(Some(error.to_string())), Stage::Done);
    }

    /// What it is, and the word on its button.
    fn words(&self) -> (String, &'static str) {
        let job = &self.job.name;
        match self.kind {
            ActionKind::Checkpoint => (format!("Trigger a checkpoint of {job}"), "Trigger"),
            ActionKind::Savepoint => (format!("Take a savepoint of {job}"), "Take the savepoint"),
            ActionKind::Stop => (format!("Stop {job} with a savepoint"), "Stop the job"),
            ActionKind::Cancel => (format!("Cancel {job}"), "Cancel the job"),
            ActionKind::Submit => ("Submit a JAR".to_owned(), "Submit"),
        }
    }

    fn action(&self) -> Result<ClusterAction, String> {
        let (job_id, directory) =
            (self.job.id.clone(), Some(self.directory.trim().to_owned()).filter(|text| !text.is_empty()));
        Ok(match self.kind {
            ActionKind::Checkpoint if self.job.is_before_flink_1(17) => {
                return Err("That needs Flink 1.17 or later.".to_owned());
            }
            ActionKind::Checkpoint => ClusterAction::Checkpoint { job_id },
            ActionKind::Savepoint => ClusterAction::Savepoint { job_id, directory },
            ActionKind::Stop => ClusterAction::Stop { job_id, directory },
            ActionKind::Cancel => ClusterAction::Cancel { job_id },
            ActionKind::Submit => ClusterAction::Submit(self.form.submission()?),
        })
    }

    pub fn show(&mut self, ui: &mut Ui, Env { state, commands, .. }: &mut Env<'_>) {
        heading(ui, &self.words().0);
        let job = if self.kind == ActionKind::Submit {
            String::new()
        } else {
            format!("\nJob {} ({})", self.job.name, self.job.id)
        };
        ui.label(RichText::new(format!("Cluster {} ({}){job}", self.cluster, self.address)).font(theme::strong(13.5)));
        ui.add_space(4.0);
        match &self.stage {
            Stage::Asking(problem) => self.ask(ui, problem.clone(), &state.connections, commands),
            Stage::Running => {
                ui.horizontal(|ui| {
                    (ui.spinner(), ui.label(state.connections.step_of(self.ticket).unwrap_or_default()))
                });
                ui.weak("Closing this does not stop it. Its result then shows in the corner.");
                commands.extend(button_row(ui).button("Close").clicked().then_some(DialogCommand::Close));
            }
            Stage::Done(outcome) => self.show_outcome(ui, outcome, commands),
        }
    }

    /// Enter does not confirm: a slip of the hand must not stop a job.
    fn ask(&mut self, ui: &mut Ui, problem: Option<String>, connections: &Connections, commands: &mut Commands) {
        let job_id = (self.kind != ActionKind::Submit).then_some(self.job.id.as_str());
        let (palette, obstacle) = (Palette::of(ui), connections.obstacle_on(self.connection, job_id));
        match self.kind {
            ActionKind::Checkpoint => drop(ui.label("One more checkpoint, with the job's own settings.")),
            ActionKind::Savepoint | ActionKind::Stop => {
                let default = DIRECTORY_OPTIONS.into_iter().find_map(|key| self.job.cluster_options.as_ref()?.get(key));
                labelled_field(
                    ui,
                    "Directory",
                    default.map_or("s3://bucket/savepoints", String::as_str),
                    &mut self.directory,
                )
                .on_hover_text("As the cluster sees it. When empty, the job's or the cluster's default applies.");
                ui.weak(match self.kind {
                    ActionKind::Stop => {
                        "The job ends once the savepoint is complete. It is not drained, so it can resume from there."
                    }
                    _ => "The job goes on. A savepoint is always aligned, so backpressure delays it.",
                });
            }
            ActionKind::Cancel => {
                let (fate, may_lose_state) = fate_on_cancel(&self.job);
                ui.colored_label(if may_lose_state { palette.warning } else { palette.text }, fate);
            }
            ActionKind::Submit => self.form.show(ui),
        }
        if let Some(problem) = problem {
            ui.add(Label::new(RichText::new(problem).color(palette.failure)).selectable(true));
        }
        if let Some(obstacle) = &obstacle {
            ui.colored_label(palette.warning, obstacle.explain());
        }
        let (subject, label) = self.words();
        // Beside "Cancel the job", that word alone would be a trap.
        let refusal = if self.kind == ActionKind::Cancel { "Keep it running" } else { "Cancel" };
        let confirm =
            Confirm { label, refusal, is_dangerous: self.kind.ends_the_job(), is_enabled: obstacle.is_none() };
        let is_confirmed = buttons(ui, confirm, commands, |ui, commands| {
            if let Some(Obstacle::Off(id)) = obstacle {
                commands
                    .extend(ui.button("Edit connection…").clicked().then_some(DialogCommand::OfferToAllowActions(id)));
            }
        });
        if is_confirmed {
            self.stage = match self.action() {
                Ok(action) => {
                    commands.push(ConnectionCommand::Perform(self.ticket, self.connection, Box::new(action), subject));
                    Stage::Running
                }
                Err(problem) => Stage::Asking(Some(problem)),
            };
        }
    }

    fn show_outcome(&self, ui: &mut Ui, outcome: &ActionOutcome, commands: &mut Commands) {
        ui.colored_label(Palette::of(ui).good, "Done");
        ui.add(Label::new(describe_outcome(outcome)).selectable(true));
        let ui = &mut button_row(ui);
        commands.extend(primary_button(ui, "Close").clicked().then_some(DialogCommand::Close));
        match outcome {
            ActionOutcome::Saved(path) => {
                ui.button("Copy the path").clicked().then(|| copy(ui.ctx(), path.clone()));
                let resubmits = self.kind == ActionKind::Stop && ui.button("Submit a JAR from it…").clicked();
                commands.extend(resubmits.then(|| DialogCommand::SubmitFrom(path.clone())));
            }
            ActionOutcome::Submitted(id) => {
                if ui.button("Open the job").clicked() {
                    commands.close_dialog_and(NavigationCommand::OpenSubmitted(self.connection, id.clone()));
                }
            }
            ActionOutcome::Checkpointed(_) | ActionOutcome::Ended(_) => {}
        }
    }
}
