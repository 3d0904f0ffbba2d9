//! The rows of the history that are not checkpoints.

use eframe::egui::{Rect, Ui, vec2};

use crate::analysis::events::{Event, Gap};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::controls::link;
use crate::gui::kit::widgets::marks::hatch;
use crate::gui::kit::widgets::text::{Ink, announce, long_text};
use crate::gui::state::{Env, NavigationCommand};
use crate::model::{Job, counted};

pub const COMPARE_LABEL: &str = "Compare before and after";

pub fn paint_event(ui: &Ui, rect: Rect, event: &Event, others: usize, job: &Job, env: &mut Env<'_>) {
    let (palette, mut room) = (Palette::of(ui), rect.shrink2(vec2(6.0, 0.0)));
    ui.painter().rect_filled(rect.shrink2(vec2(0.0, 2.0)), 4.0, theme::tint(palette.warning));
    if event.divides(job) {
        let place = room.with_min_x(
            room.right() - Ink::new(theme::small(), palette.accent).width(ui.painter(), COMPARE_LABEL) - 8.0,
        );
        if link(ui, place, theme::small(), ("compare", event.at), COMPARE_LABEL).clicked() {
            env.commands.push(NavigationCommand::CompareStretches(event.sides.clone()));
        }
        room = room.with_max_x(place.left() - 12.0);
    }
    let others = if others > 0 { format!(", with {} more", counted(others, "restart")) } else { String::new() };
    let text = format!("{}{others} · {}", env.clock.near(event.at, job.as_of), event.what);
    let painted = Ink::new(theme::small(), palette.text).left(ui.painter(), room, &text);
    announce(ui, painted, ("event", event.at), || text.clone()).on_hover_ui(|ui| long_text(ui, &text));
}

pub fn paint_gap(ui: &Ui, rect: Rect, gap: &Gap, job: &Job, env: &Env<'_>) {
    let (palette, room) = (Palette::of(ui), rect.shrink2(vec2(6.0, 0.0)));
    let [from, to] = [gap.between.start(), gap.between.end()].map(|&at| env.clock.near(at, job.as_of));
    let text = format!("Gap: {}, between {from} and {to}", gap.describe());
    let painted = Ink::new(theme::small(), palette.text).left(ui.painter(), room, &text);
    hatch(
        ui.painter(),
        room.with_min_x(painted.right() + 12.0).shrink2(vec2(0.0, 7.0)),
        palette.weak.gamma_multiply(0.5),
    );
    announce(ui, painted, ("gap", gap.between.start()), || text.clone())
        .on_hover_text("Flink keeps only its last few checkpoints, so those taken while nobody watches are lost.");
}
