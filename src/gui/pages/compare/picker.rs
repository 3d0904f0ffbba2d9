use eframe::egui::{RichText, Ui};

use crate::analysis::compare::SIDE_NAMES;
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::controls::drop_down;
use crate::gui::kit::widgets::text::Ink;
use crate::gui::state::{Destination, DialogCommand, Env, FilePurpose, JobCommand, JobKey, OpenJob};

/// Chooses what one side is.
pub fn picker(ui: &mut Ui, side: usize, chosen: Option<&OpenJob>, env: &mut Env<'_>) {
    let label = ui.label(RichText::new(SIDE_NAMES[side]).weak());
    let (destination, open_jobs) = (Destination::CompareSide(side), &env.state.jobs);
    let ink = Ink::new(theme::body(), Palette::of(ui).text);
    let name = chosen.map_or("Choose…".to_owned(), |open| ink.fit_ends(ui.painter(), &open.name(), 200.0));
    let combo = drop_down(SIDE_NAMES[side], name).width(170.0).show_ui(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        let open = open_jobs.iter().filter(|open| !matches!(open.key, JobKey::File(_))).map(|s| {
            (
                if open_jobs.iter().filter(|other| other.name() == s.name()).count() > 1 {
                    s.distinct_name()
                } else {
                    s.name()
                },
                s.key.clone(),
            )
        });
        let files = open_jobs
            .files(&env.state.preferences.settings.recent_files)
            .into_iter()
            .map(|key| (key.stored_name().unwrap_or_default(), key));
        for (name, key) in open.chain(files) {
            if ui.selectable_label(chosen.is_some_and(|open| open.key == key), name).clicked() {
                env.commands.push(JobCommand::Open(key, destination));
            }
        }
        if ui.selectable_label(false, "Another file…").clicked() {
            env.commands.push(DialogCommand::AskForFile(FilePurpose::Open(destination)));
        }
    });
    combo.response.labelled_by(label.id).on_hover_text("A live job, a snapshot or an archive");
}
