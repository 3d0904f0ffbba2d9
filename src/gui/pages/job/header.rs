//! A job's name, its buttons and its tabs.

use eframe::egui::{Label, Rect, RichText, Sense, Stroke, Ui, vec2};

use super::checkpoints::history::marks::COMPARE_LABEL;
use crate::analysis::settings::one_line;
use crate::gui::kit::theme::{self, GAP, Palette};
use crate::gui::kit::widgets::clipboard::copy_button;
use crate::gui::kit::widgets::controls::{click_area, link};
use crate::gui::kit::widgets::layout::{bar, caption, take};
use crate::gui::kit::widgets::marks::{dot, pill};
use crate::gui::kit::widgets::text::{Ink, announce};
use crate::gui::pages::parts::buttons::{action_menu, command_button, menu_items};
use crate::gui::state::{Env, JobKey, MenuCommand, NavigationCommand, OpenJob, Tab};
use crate::model::Job;

const TAB_HEIGHT: f32 = 27.0;
/// In less width the buttons are a menu, and the tabs move closer.
const ROOMY_POINTS: f32 = 1_000.0;
const SHORT_ID_CHARS: usize = 8;

pub fn show(ui: &mut Ui, open: &OpenJob, job: &Job, env: &mut Env<'_>) {
    ui.spacing_mut().item_spacing.y = 0.0;
    title_bar(ui, open, job, env);
    ui.spacing_mut().item_spacing.y = GAP;
    let strip = take(ui, TAB_HEIGHT);
    let beside_tabs = strip.with_min_x(tabs(ui, strip, env.state.navigation.tab, env));
    freshness(ui, beside_tabs, open, job, env);
}

fn title_bar(ui: &mut Ui, open: &OpenJob, job: &Job, env: &mut Env<'_>) {
    let (palette, is_roomy) = (Palette::of(ui), ui.available_width() >= ROOMY_POINTS);
    let origin = match &open.key {
        JobKey::Live { connection, .. } => {
            env.state.connections.get(*connection).map(|connection| connection.name.clone())
        }
        stored => stored.stored_name(),
    };
    bar(
        ui,
        env,
        |ui, _| {
            ui.scope(|ui| {
                ui.set_max_width(ui.available_width() * 0.55);
                ui.add(Label::new(RichText::new(&job.name).heading()).truncate());
            });
            pill(
                ui,
                &job.state.0,
                if open.progress.problem.is_some() { palette.weak } else { palette.job_state(&job.state) },
            );
            caption(ui, job.id.chars().take(SHORT_ID_CHARS).collect::<String>());
            let (button, _) = ui.allocate_exact_size(vec2(14.0, 20.0), Sense::hover());
            copy_button(ui, button.expand2(vec2(4.0, 0.0)), "job id", &job.id);
            let facts = [
                job.checkpointing.config().map(one_line),
                origin,
                job.flink_version.as_ref().map(|v| format!("Flink {v}")),
            ];
            caption(ui, facts.into_iter().flatten().collect::<Vec<String>>().join(" · "));
        },
        |ui, env| {
            if open.key.is_live() {
                ui.menu_button("Actions", |ui| action_menu(ui, env))
                    .response
                    .on_hover_text("Savepoint, stop, cancel and submit, on a connection that allows it");
            }
            let commands = [MenuCommand::SaveSnapshot, MenuCommand::PinBaseline, MenuCommand::Compare];
            if is_roomy {
                commands.into_iter().rev().for_each(|command| command_button(ui, command, env.commands));
            } else {
                ui.menu_button("Save or compare", |ui| menu_items(ui, commands, env.commands));
            }
        },
    );
}

const RECORDING_LABEL: &str = "Live, recording";

fn freshness(ui: &Ui, strip: Rect, open: &OpenJob, job: &Job, env: &mut Env<'_>) {
    let palette = Palette::of(ui);
    let (color, text) = match (open.key.is_live(), &open.progress) {
        (false, _) if open.is_growing() => (palette.accent, "Being recorded".to_owned()),
        (false, _) if strip.width() < 230.0 => (palette.weak, format!("As of {}", env.clock.day_and_minute(job.as_of))),
        (false, _) => (palette.weak, format!("As of {}", env.clock.full(job.as_of))),
        (true, progress) if progress.problem.is_some() => (palette.warning, "Stale".to_owned()),
        (true, progress) if !progress.is_complete => (palette.accent, "Loading…".to_owned()),
        (true, _) if job.state.has_ended() => (palette.weak, "Ended".to_owned()),
        (true, progress) if progress.growing_file.is_some() && progress.write_problem.is_none() => {
            (palette.accent, RECORDING_LABEL.to_owned())
        }
        (true, _) => (palette.accent, "Live".to_owned()),
    };
    let painted =
        Ink::new(theme::small(), palette.weak).right(ui.painter(), strip.with_max_x(strip.right() - 6.0), &text);
    dot(ui.painter(), painted.translate(vec2(-14.0, 0.0)), color);
    let response = announce(ui, painted, "freshness", || text.clone());
    if let Some(path) = &open.progress.growing_file {
        response.on_hover_text(path.display().to_string());
    }

    let Some(event) = &open.turning_point else { return };
    let text = format!("{COMPARE_LABEL} {}", env.clock.near(event.at, job.as_of));
    let width = |text: &str| Ink::new(theme::small(), palette.accent).width(ui.painter(), text);
    // The link must not slip from under the pointer when the state beside it changes.
    let left = painted.right() - painted.width().max(width(RECORDING_LABEL)) - 36.0 - width(&text);
    if left >= strip.left()
        && link(ui, strip.with_min_x(left), theme::small(), "turning point", &text).on_hover_text(&event.what).clicked()
    {
        env.commands.push(NavigationCommand::CompareStretches(event.sides.clone()));
    }
}

/// Returns where they end.
fn tabs(ui: &Ui, strip: Rect, current: Tab, env: &mut Env<'_>) -> f32 {
    let palette = Palette::of(ui);
    ui.painter().hline(strip.x_range(), strip.bottom() - 0.5, Stroke::new(1.0, palette.line));
    let mut left = strip.left() + 4.0;
    for tab in Tab::ALL {
        let action = MenuCommand::ShowTab(tab);
        let mut ink = Ink::new(theme::body(), palette.weak);
        let rect = Rect::from_x_y_ranges(left..=left + ink.width(ui.painter(), action.label()).ceil(), strip.y_range());
        let response = click_area(ui, rect.expand2(vec2(8.0, 0.0)), ui.make_persistent_id(action.label()), || {
            action.label().to_owned()
        });
        if tab == current || response.hovered() {
            ink.color = palette.text;
        }
        if tab == current {
            ui.painter().rect_filled(rect.with_min_y(rect.bottom() - 2.0), 1.0, palette.accent);
        }
        ink.left(ui.painter(), rect.with_max_x(strip.right()), action.label());
        if response.on_hover_text(action.tooltip(ui.ctx())).clicked() {
            env.commands.push(action);
        }
        left = rect.right() + if strip.width() >= ROOMY_POINTS { 20.0 } else { 16.0 };
    }
    left
}
