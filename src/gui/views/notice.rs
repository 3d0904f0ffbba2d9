use std::time::Duration;

use eframe::egui::{Align2, Area, Context, Frame, Id, Label, Order, RichText};

use super::Env;
use crate::gui::command::Command;
use crate::gui::theme::Palette;

const DONE_SECONDS: f64 = 4.0;

/// A message in the corner. Good news leaves by itself; a problem stays until dismissed.
pub struct Notice {
    text: String,
    is_problem: bool,
    stays: bool,
    first_shown_s: Option<f64>,
}

impl Notice {
    pub fn done(text: String) -> Self {
        Self { text, is_problem: false, stays: false, first_shown_s: None }
    }

    pub fn problem(text: String) -> Self {
        Self { is_problem: true, ..Self::lasting(text) }
    }

    /// Good news that must not be missed.
    pub fn lasting(text: String) -> Self {
        Self { stays: true, ..Self::done(text) }
    }

    pub fn show(&mut self, ctx: &Context, env: &mut Env<'_>) {
        let now_s = ctx.input(|input| input.time);
        let left_s = *self.first_shown_s.get_or_insert(now_s) + DONE_SECONDS - now_s;
        match Duration::try_from_secs_f64(left_s) {
            _ if self.stays => {}
            Ok(left) => ctx.request_repaint_after(left),
            Err(_) => return env.commands.push(Command::DismissNotice),
        }
        let area = Area::new(Id::unique(("notice", &self.text)))
            .order(Order::Foreground)
            .anchor(Align2::RIGHT_BOTTOM, [-26.0, -26.0]);
        area.interactable(self.stays).show(ctx, |ui| {
            let palette = Palette::of(ui);
            let color = if self.is_problem { palette.failure } else { palette.good };
            Frame::popup(ui.style()).stroke((1.0, color)).show(ui, |ui| {
                ui.set_max_width(480.0);
                ui.add(Label::new(RichText::new(&self.text)).wrap().selectable(self.stays));
                if self.stays && ui.button("Dismiss").clicked() {
                    env.commands.push(Command::DismissNotice);
                }
            });
        });
    }
}
