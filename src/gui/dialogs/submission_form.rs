//! The fields with which a JAR is submitted.

use eframe::egui::Ui;

use super::labelled_field;
use crate::flink::Submission;
use crate::model::counted;
use crate::store::typed_path;

#[derive(Default)]
pub struct SubmissionForm {
    jar: String,
    entry_class: String,
    arguments: String,
    parallelism: String,
    savepoint: String,
    allows_dropping_state: bool,
}

fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

impl SubmissionForm {
    pub fn new(savepoint: Option<String>) -> Self {
        Self { savepoint: savepoint.unwrap_or_default(), ..Self::default() }
    }

    fn split_arguments(&self) -> Result<Vec<String>, String> {
        // A shell would silently drop all that follows a word that starts with #.
        let split = |text: &str| shell_words::split(text).map_err(|error| format!("The arguments have a {error}."));
        let arguments = split(&self.arguments)?;
        match split(&self.arguments.replace('#', "_"))?.len() == arguments.len() {
            true => Ok(arguments),
            false => Err("Put an argument that starts with # in quotes.".to_owned()),
        }
    }

    pub fn submission(&self) -> Result<Submission, String> {
        let parallelism = given(&self.parallelism).map(|text| {
            text.parse().ok().filter(|&count| count > 0).ok_or("The parallelism is a whole number, from 1.")
        });
        Ok(Submission {
            jar: typed_path(&given(&self.jar).ok_or("Give the path of the JAR.")?),
            entry_class: given(&self.entry_class),
            arguments: self.split_arguments()?,
            parallelism: parallelism.transpose()?,
            savepoint: given(&self.savepoint),
            allows_dropping_state: self.allows_dropping_state,
        })
    }

    pub fn show(&mut self, ui: &mut Ui) {
        labelled_field(ui, "JAR", "Its path on this machine", &mut self.jar)
            .on_hover_text("It is uploaded, and stays on the JobManager.");
        ui.columns(2, |columns| {
            labelled_field(&mut columns[0], "Entry class", "As its manifest says", &mut self.entry_class)
                .on_hover_text("The class whose main method builds the job.");
            labelled_field(&mut columns[1], "Parallelism", "As the cluster says", &mut self.parallelism)
                .on_hover_text("For the operators that do not set their own.");
        });
        labelled_field(ui, "Arguments", "--topic orders --name 'two words'", &mut self.arguments)
            .on_hover_text("Split and quoted as in a shell. Nothing is expanded.");
        if let Some(arguments) = self.split_arguments().ok().filter(|arguments| !arguments.is_empty()) {
            ui.weak(counted(arguments.len(), "argument")).on_hover_text(arguments.join("\n"));
        }
        labelled_field(ui, "Savepoint to restore", "None: it starts with no state", &mut self.savepoint)
            .on_hover_text("A savepoint or a retained checkpoint, as the cluster sees it.");
        ui.add_enabled_ui(given(&self.savepoint).is_some(), |ui| {
            ui.checkbox(&mut self.allows_dropping_state, "Drop state that no operator claims")
                .on_hover_text("Otherwise such state fails the restore.");
        });
    }
}
