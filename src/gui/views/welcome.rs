use eframe::egui::Ui;

use super::Env;
use crate::gui::command::{Action, Command};
use crate::gui::widgets::controls::{action_button, primary_button};
use crate::gui::widgets::layout::message;

pub fn show(ui: &mut Ui, env: &mut Env<'_>) {
    let text = "Connect to a JobManager or a HistoryServer, or open a snapshot or a job archive. \
                The demo has real recordings of a hot key, and of a job before and after going unaligned.";
    message(ui, "See where your Flink checkpoints spend their time", text, |ui| {
        if primary_button(ui, Action::AddConnection.label()).clicked() {
            env.commands.push(Command::Do(Action::AddConnection));
        }
        action_button(ui, Action::OpenFile, env.commands);
        action_button(ui, Action::OpenDemo, env.commands);
    });
}
