use eframe::egui::{RichText, Ui};

use super::{buttons, heading, labelled_field, was_submitted};
use crate::flink::Address;
use crate::gui::command::Command;
use crate::gui::connections::{ConnectionId, Connections};
use crate::gui::theme::Palette;

enum Status {
    Untested,
    Testing(Address),
    Passed(String),
    Problem(String),
}

pub struct ConnectionDialog {
    edits: Option<ConnectionId>,
    name: String,
    url: String,
    taken_names: Vec<String>,
    status: Status,
    needs_focus: bool,
}

impl ConnectionDialog {
    pub fn new(connections: &Connections, edits: Option<ConnectionId>) -> Self {
        let edited = edits.and_then(|id| connections.get(id));
        let others = connections.iter().filter(|other| other.is_saved && Some(other.id) != edits);
        Self {
            edits,
            name: edited.map(|connection| connection.name.clone()).unwrap_or_default(),
            url: edited.map(|connection| connection.client.address().to_string()).unwrap_or_default(),
            taken_names: others.map(|other| other.name.clone()).collect(),
            status: Status::Untested,
            needs_focus: true,
        }
    }

    /// An outcome for an address that has since been edited is ignored.
    pub fn finish_test(&mut self, address: &Address, outcome: Result<String, String>) {
        if matches!(&self.status, Status::Testing(tested) if tested == address) {
            self.status = outcome.map_or_else(Status::Problem, Status::Passed);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        heading(ui, if self.edits.is_some() { "Edit connection" } else { "Add connection" });
        let url = labelled_field(ui, "URL of Flink's Web UI or HistoryServer", "http://localhost:8081", &mut self.url);
        if !ui.is_sizing_pass() && std::mem::take(&mut self.needs_focus) {
            url.request_focus();
        }
        let address = self.url.parse::<Address>().map_err(|error| error.to_string());
        let default_name = address.as_ref().map_or("production", Address::host).to_owned();
        let name = labelled_field(ui, "Name", &default_name, &mut self.name);
        if url.changed() || name.changed() {
            self.status = Status::Untested;
        }

        let palette = Palette::of(ui);
        if address.as_ref().is_ok_and(Address::has_credentials) {
            ui.label(
                RichText::new("The user name and password are used until you quit, and are never saved.")
                    .small()
                    .weak(),
            );
        }
        match &self.status {
            Status::Untested => ui.weak("Barrierscope only reads from the cluster."),
            Status::Testing(_) => ui.weak("Testing…"),
            Status::Passed(found) => ui.colored_label(palette.good, found),
            Status::Problem(problem) => ui.colored_label(palette.failure, problem),
        };

        let confirmed = buttons(ui, "Save", commands, |ui, commands| {
            if ui.button("Test").clicked() {
                self.status = address.clone().map_or_else(Status::Problem, Status::Testing);
                commands.extend(address.clone().map(Command::TestConnection));
                ui.ctx().request_repaint();
            }
        });
        if confirmed || was_submitted(ui) {
            let name = Some(self.name.trim()).filter(|name| !name.is_empty()).unwrap_or(&default_name).to_owned();
            match address {
                Err(problem) => self.status = Status::Problem(problem),
                Ok(_) if self.taken_names.contains(&name) => {
                    self.status =
                        Status::Problem(format!("There is a connection called {name} already. Choose another name."));
                }
                Ok(address) => commands.push(Command::SaveConnection { replaces: self.edits, name, address }),
            }
            ui.ctx().request_repaint();
        }
    }
}
