use std::time::Duration;

use eframe::egui::{Align2, Area, Context, Frame, Id, Label, Order, RichText};

use crate::gui::kit::theme::Palette;
use crate::gui::state::{Command, Env, Notice};

const DONE_SECONDS: f64 = 4.0;

pub fn show(notice: &Notice, ctx: &Context, env: &mut Env<'_>) {
    let now_s = ctx.input(|input| input.time);
    let left_s = *notice.first_shown_s.get_or_init(|| now_s) + DONE_SECONDS - now_s;
    match Duration::try_from_secs_f64(left_s) {
        _ if notice.stays => {}
        Ok(left) => ctx.request_repaint_after(left),
        Err(_) => return env.commands.push(Command::DismissNotice),
    }
    let area = Area::new(Id::unique(("notice", &notice.text)))
        .order(Order::Foreground)
        .anchor(Align2::RIGHT_BOTTOM, [-26.0, -26.0]);
    area.interactable(notice.stays).show(ctx, |ui| {
        let palette = Palette::of(ui);
        let color = if notice.is_problem { palette.failure } else { palette.good };
        Frame::popup(ui.style()).stroke((1.0, color)).show(ui, |ui| {
            ui.set_max_width(480.0);
            ui.add(Label::new(RichText::new(&notice.text)).wrap().selectable(notice.stays));
            if notice.stays && ui.button("Dismiss").clicked() {
                env.commands.push(Command::DismissNotice);
            }
        });
    });
}
