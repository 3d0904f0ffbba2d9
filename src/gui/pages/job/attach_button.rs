use eframe::egui::{Button, Ui};

use crate::gui::kit::loader::Loader;
use crate::gui::kit::memo::Same;
use crate::gui::state::{Env, Notice};
use crate::watch::{self, Inspector};

/// The button that lets a log, a dump or a flame graph into the recording.
pub struct AttachButton<T>(Loader<Same<T>, ()>);

impl<T> Default for AttachButton<T> {
    fn default() -> Self {
        Self(Loader::default())
    }
}

impl<T> AttachButton<T> {
    pub fn show<F>(
        &mut self,
        ui: &mut Ui,
        inspector: &Inspector,
        what: Same<T>,
        remark: &str,
        env: &mut Env<'_>,
        attach: impl FnOnce(Inspector) -> F,
    ) where
        F: Future<Output = Result<(), watch::Error>> + Send + 'static,
    {
        if inspector.client.is_none() {
            return;
        }
        self.0.poll();
        if let Some(problem) = self.0.problem.take() {
            self.0.cancel();
            env.commands.push(Notice::problem(problem));
        }
        let (label, is_due) = match self.0.key() == Some(&what) {
            true if self.0.is_pending() => ("Attaching…", false),
            true => ("Attached", false),
            false => ("Attach", true),
        };
        let help = format!("Keep it in this job's recording, and in the snapshots that you save from it. {remark}");
        if ui.add_enabled(is_due, Button::new(label)).on_hover_text(help).clicked() {
            self.0.start(what, env.background, attach(inspector.clone()));
        }
    }
}
