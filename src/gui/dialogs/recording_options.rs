use eframe::egui::Ui;

use super::{buttons, heading};
use crate::gui::kit::theme::Palette;
use crate::gui::kit::widgets::controls::choice;
use crate::gui::state::recordings::Recordings;
use crate::gui::state::{Commands, PreferenceCommand};
use crate::model::{Bytes, thousands};
use crate::store::Settings;

const CAPS_MIB: [u64; 7] = [128, 512, 1_024, 2_048, 8_192, 32_768, 131_072];

pub struct RecordingOptions {
    cap_mib: u64,
    cap_before_mib: u64,
    notifies: bool,
    used_mib: u64,
    folder: String,
}

impl RecordingOptions {
    pub fn new(settings: &Settings, all: &Recordings) -> Self {
        let (used_mib, folder) = (all.contents.total_mib, all.janitor.recordings().folder().display().to_string());
        let cap_mib = settings.recordings_cap_mib;
        Self { cap_mib, cap_before_mib: cap_mib, notifies: settings.notifies, used_mib, folder }
    }

    pub fn show(&mut self, ui: &mut Ui, commands: &mut Commands) {
        heading(ui, "Recording options");
        ui.label(format!(
            "Every watched job is recorded in {}. They take {} MiB now.",
            self.folder,
            thousands(self.used_mib)
        ));
        ui.horizontal(|ui| {
            ui.label("Size cap");
            choice(ui, "Size cap", "For all automatic recordings together", &mut self.cap_mib, CAPS_MIB, |mib| {
                Bytes(mib.saturating_mul(1 << 20)).to_string()
            });
        });
        let rule = "Past the cap the oldest checkpoints go, and failed and slow ones last. A snapshot that you saved is never trimmed.";
        match self.used_mib > self.cap_mib {
            true => ui.colored_label(Palette::of(ui).warning, format!("Saving trims them at once. {rule}")),
            false => ui.weak(rule),
        };
        ui.add_space(4.0);
        ui.checkbox(&mut self.notifies, "Notify me on the desktop when a watched job turns unhealthy")
            .on_hover_text("Also while the window is hidden, and at most once in 10 minutes for each job.");
        if buttons(ui, "Save", commands, |_, _| ()) {
            let cap_mib = Some(self.cap_mib).filter(|&mib| mib != self.cap_before_mib);
            commands.close_dialog_and(PreferenceCommand::SetRecordingOptions { cap_mib, notifies: self.notifies });
        }
    }
}
