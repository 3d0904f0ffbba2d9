use std::path::PathBuf;

use eframe::egui::{RichText, Ui};

use crate::analysis::compare::SIDE_NAMES;
use crate::gui::command::{Command, Destination};
use crate::gui::dialogs::FilePurpose;
use crate::gui::session::{Session, SessionKey};
use crate::gui::theme::{self, Palette};
use crate::gui::views::Env;
use crate::gui::views::sidebar::stored_files;
use crate::gui::widgets::controls::drop_down;
use crate::gui::widgets::text::Ink;

/// Chooses what one side is.
pub fn picker(
    ui: &mut Ui,
    side: usize,
    chosen: Option<&Session>,
    sessions: &[Session],
    recent_files: &[PathBuf],
    env: &mut Env<'_>,
) {
    let label = ui.label(RichText::new(SIDE_NAMES[side]).weak());
    let destination = Destination::CompareSide(side);
    let ink = Ink::new(theme::body(), Palette::of(ui).text);
    let name = chosen.map_or("Choose…".to_owned(), |session| ink.fit_ends(ui.painter(), &session.name(), 200.0));
    let combo = drop_down(SIDE_NAMES[side], name).width(170.0).show_ui(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        let open = sessions.iter().filter(|session| !matches!(session.key, SessionKey::File(_))).map(|s| {
            (
                if sessions.iter().filter(|other| other.name() == s.name()).count() > 1 {
                    s.distinct_name()
                } else {
                    s.name()
                },
                s.key.clone(),
            )
        });
        let files =
            stored_files(sessions, recent_files).into_iter().map(|key| (key.stored_name().unwrap_or_default(), key));
        for (name, key) in open.chain(files) {
            if ui.selectable_label(chosen.is_some_and(|session| session.key == key), name).clicked() {
                env.commands.push(Command::Open(key, destination));
            }
        }
        if ui.selectable_label(false, "Another file…").clicked() {
            env.commands.push(Command::AskForFile(FilePurpose::Open(destination)));
        }
    });
    combo.response.labelled_by(label.id).on_hover_text("A live job, a snapshot or an archive");
}
