//! What the window offers when nothing is open.

use eframe::egui::{Key, Label, RichText, Ui, UiBuilder, vec2};

use super::parts::buttons::command_button;
use crate::flink::Address;
use crate::gui::kit::theme::{self, CONTROL_HEIGHT, Palette};
use crate::gui::kit::widgets::controls::{field, primary_button};
use crate::gui::kit::widgets::layout::{bar, card, message, take};
use crate::gui::state::{ConnectionCommand, Env, MenuCommand};

const CARD_HEIGHT: f32 = 2.0 * CONTROL_HEIGHT + 22.0;

#[derive(Default)]
pub struct WelcomeView {
    url: String,
    problem: Option<String>,
}

impl WelcomeView {
    pub fn show(&mut self, ui: &mut Ui, env: &mut Env<'_>) {
        let text = "Barrierscope names the cause of slow or failing checkpoints, and draws every subtask.";
        // The offers take more room than a message expects below it.
        let space = ui.available_rect_before_wrap().translate(vec2(0.0, -2.0 * CARD_HEIGHT));
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(space));
        message(ui, "See where your Flink checkpoints spend their time", text, |ui| {
            offer(ui, "Paste the address of Flink's Web UI or HistoryServer", |ui| self.url_bar(ui, env));
            if let Some(problem) = &self.problem {
                ui.add(Label::new(RichText::new(problem).color(Palette::of(ui).failure)).wrap());
            }
            for (heading, about, action) in [
                (
                    "Connect to a protected cluster",
                    "Passwords, tokens, certificates, proxies and tunnels",
                    MenuCommand::AddConnection,
                ),
                ("Open a file", "A snapshot or a Flink job archive. You can also drop it here", MenuCommand::OpenFile),
                ("Look around first", "Real recordings of a hot key and of backpressure", MenuCommand::OpenDemo),
            ] {
                offer(ui, heading, |ui| {
                    bar(ui, env, |ui, _| drop(ui.weak(about)), |ui, env| command_button(ui, action, env.commands))
                });
            }
        });
    }

    fn url_bar(&mut self, ui: &mut Ui, env: &mut Env<'_>) {
        let mut is_confirmed = false;
        let left = |ui: &mut Ui, is_confirmed: &mut bool| {
            let edit = field(&mut self.url).hint_text("http://localhost:8081").desired_width(f32::INFINITY);
            let response = ui.add(edit).accessible_name("Address of Flink");
            // The tooltip would cover the message.
            let response = if self.problem.is_none() {
                response.on_hover_text("As it is in your browser. It is saved as a connection, and only read from.")
            } else {
                response
            };
            *is_confirmed |= response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            self.problem.take_if(|_| response.changed());
        };
        bar(ui, &mut is_confirmed, left, |ui, is_confirmed| *is_confirmed = primary_button(ui, "Connect").clicked());
        if is_confirmed {
            let parsed = self.url.parse::<Address>().map(|address| Box::new(address.into()));
            self.problem = parsed.as_ref().err().map(ToString::to_string);
            self.url = if parsed.is_ok() { String::new() } else { std::mem::take(&mut self.url) };
            env.commands.extend(parsed.map(ConnectionCommand::Connect));
        }
    }
}

fn offer(ui: &mut Ui, heading: &str, contents: impl FnOnce(&mut Ui)) {
    let rect = take(ui, CARD_HEIGHT);
    card(ui, heading, rect, |ui| {
        let line = take(ui, CONTROL_HEIGHT).shrink2(vec2(4.0, 3.0));
        ui.new_child(UiBuilder::new().max_rect(line)).label(RichText::new(heading).font(theme::strong(13.5)));
        contents(ui);
    });
}
