use eframe::egui::{RichText, Ui};

use super::connection_form::Form;
use super::{buttons, heading, labelled_field, was_submitted};
use crate::flink::{self, Client, Secrets, Target};
use crate::gui::kit::background::Task;
use crate::gui::kit::theme::{self, Palette};
use crate::gui::state::{ConnectionCommand, ConnectionEdit, ConnectionId, Env, State};
use crate::model::counted;
use crate::watch::read_cluster;

const STATUS_POINTS: f32 = 104.0;

enum Status {
    Untested,
    Testing(Task<Result<String, flink::Error>>),
    Passed(String),
    Failed(flink::Error),
    Problem(String),
}

pub struct ConnectionDialog {
    edits: Option<ConnectionId>,
    name: String,
    form: Form,
    remembers_secrets: bool,
    taken_names: Vec<String>,
    status: Status,
    needs_focus: bool,
    keyring_read: Option<Task<Result<Secrets, flink::Error>>>,
}

impl ConnectionDialog {
    /// At its section on actions, if that is what the user came for.
    pub fn new(
        State { connections, background, .. }: &State,
        edits: Option<ConnectionId>,
        is_for_actions: bool,
    ) -> Self {
        let edited = edits.and_then(|id| connections.get(id));
        let others = connections.iter().filter(|other| other.saved.is_some() && Some(other.id) != edits);
        let target = edited.map(|connection| connection.client.target());
        let mut form = target.clone().map(Form::of).unwrap_or_default();
        is_for_actions.then(|| form.show_actions());
        let in_keyring = target.filter(|target| !target.options.keyring_entry.is_empty());
        Self {
            edits,
            name: edited.map(|connection| connection.name.clone()).unwrap_or_default(),
            remembers_secrets: edited
                .is_none_or(|c| c.saved.is_none() || !c.keyring_entry().is_empty() || form.secrets.is_empty()),
            form,
            taken_names: others.map(|other| other.name.clone()).collect(),
            status: Status::Untested,
            needs_focus: true,
            keyring_read: in_keyring.map(|target| background.ask(async move { target.all_secrets().await })),
        }
    }

    fn take_results(&mut self) {
        match self.keyring_read.as_mut().and_then(Task::take) {
            // From then on the form holds all of them, and the keyring has no more say.
            Some(Ok(Ok(secrets))) => {
                self.form.set_secrets(secrets);
                self.form.options.keyring_entry.clear();
            }
            Some(Ok(Err(error))) => self.status = Status::Failed(error),
            Some(Err(_)) | None => {}
        }
        if let Status::Testing(test) = &mut self.status
            && let Some(outcome) = test.take()
        {
            self.status = match outcome {
                Ok(outcome) => outcome.map_or_else(Status::Failed, Status::Passed),
                Err(crash) => Status::Problem(crash.to_string()),
            };
        }
    }

    pub fn show(&mut self, ui: &mut Ui, Env { commands, background, .. }: &mut Env<'_>) {
        self.take_results();
        heading(ui, if self.edits.is_some() { "Edit connection" } else { "Add connection" });
        let before = (self.form.target(), self.name.clone());
        let default_name = before.0.as_ref().map_or("production", |target| target.address.host()).to_owned();
        let url =
            labelled_field(ui, "URL of Flink's Web UI or HistoryServer", "http://localhost:8081", &mut self.form.url)
                .on_hover_text("As it is in your browser, with any path prefix. A presigned link works too.");
        if !ui.is_sizing_pass() && std::mem::take(&mut self.needs_focus) {
            url.request_focus();
        }
        labelled_field(ui, "Name", &default_name, &mut self.name)
            .on_hover_text("Also stands for the URL on the command line.");
        ui.add_space(4.0);
        self.form.sections(ui);
        let target = self.form.target();
        if (&target, &self.name) != (&before.0, &before.1) {
            self.status = Status::Untested;
        }
        // With room set aside, the buttons stay under the pointer when a test ends.
        ui.vertical(|ui| {
            ui.set_min_height(STATUS_POINTS);
            if target.as_ref().is_ok_and(|target| !target.secrets.is_empty()) {
                ui.checkbox(&mut self.remembers_secrets, "Keep the secrets in the system's keyring").on_hover_text(
                    "Otherwise they last until you quit. They include any password or signature in the URLs.",
                );
            }
            self.show_status(ui);
        });
        let confirmed = buttons(ui, "Save", commands, |ui, _| {
            if ui.button("Test").on_hover_text("Try it without saving").clicked() {
                self.status =
                    target.clone().map_or_else(Status::Problem, |target| Status::Testing(background.ask(test(target))));
            }
        });
        if confirmed || was_submitted(ui) {
            let name = Some(self.name.trim()).filter(|name| !name.is_empty()).unwrap_or(&default_name).to_owned();
            match target {
                Err(problem) => self.status = Status::Problem(problem),
                Ok(_) if self.taken_names.contains(&name) => {
                    self.status =
                        Status::Problem(format!("There is a connection called {name} already. Choose another name."));
                }
                Ok(target) => commands.close_dialog_and(ConnectionCommand::Save(Box::new(self.edit(name, target)))),
            }
        }
    }

    fn edit(&self, name: String, target: Target) -> ConnectionEdit {
        let keyring_is_unread = !target.options.keyring_entry.is_empty() && target.secrets.is_empty();
        let secrets = if self.remembers_secrets { target.secrets.clone() } else { Secrets::default() };
        ConnectionEdit { replaces: self.edits, name, target, secrets_to_store: (!keyring_is_unread).then_some(secrets) }
    }

    fn show_status(&self, ui: &mut Ui) {
        let palette = Palette::of(ui);
        match &self.status {
            Status::Untested if self.form.options.allows_actions => ui.weak("Actions are allowed on this connection."),
            Status::Untested => ui.weak("Barrierscope only reads from the cluster."),
            Status::Testing(_) => ui.weak("Testing…"),
            Status::Passed(found) => ui.colored_label(palette.good, found),
            Status::Problem(problem) => ui.colored_label(palette.failure, problem),
            Status::Failed(error) => {
                ui.label(
                    RichText::new(format!("Failed at: {}", error.step()))
                        .font(theme::strong(13.5))
                        .color(palette.failure),
                );
                ui.label(error.to_string())
            }
        };
    }
}

async fn test(target: Target) -> Result<String, flink::Error> {
    let cluster = read_cluster(&Client::new(target)).await?;
    Ok(format!("Connected to Flink {}, with {}.", cluster.server.flink_version, counted(cluster.jobs.len(), "job")))
}
