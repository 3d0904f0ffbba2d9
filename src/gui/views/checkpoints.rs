//! The Checkpoints tab: overview, history and timeline.

use std::sync::Arc;

use eframe::egui::{CursorIcon, RichText, Sense, Ui, vec2};

use super::Env;
use super::history;
use crate::gui::command::Action;
use crate::gui::session::Session;
use crate::gui::theme::{self, GAP, Palette};
use crate::gui::timeline::Extras;
use crate::gui::widgets::controls::action_button;
use crate::gui::widgets::layout::{bar, card, message, take, title};
use crate::gui::widgets::marks::{legend, pill};
use crate::gui::widgets::text::{Ink, announce, long_text};
use crate::model::{CheckpointDetail, CheckpointStatus, Job, counted};

const NOTE_HEIGHT: f32 = 20.0;
const MIN_TIMELINE_POINTS: f32 = 180.0;
/// Below this the legend gives way to the controls, and moves beside the axis.
const WIDE_POINTS: f32 = 1_250.0;

pub fn show(ui: &mut Ui, session: &mut Session, job: &Arc<Job>, env: &mut Env<'_>) {
    session.view.overview.show(ui, job, env);

    let space = ui.available_height();
    let usual = history::height_for(space * 0.31);
    let height =
        (usual + session.view.split_offset_points).min(space - MIN_TIMELINE_POINTS).max(history::height_for(0.0));
    let history_rect = take(ui, height);
    let on_screen = session.loader.shown.as_ref().map(|shown| shown.detail.checkpoint.key);
    card(ui, "history", history_rect, |ui| session.view.history.show(ui, job, session.pinned.or(on_screen), env));

    let gap = history_rect.with_min_y(history_rect.bottom()).with_max_y(history_rect.bottom() + GAP);
    let splitter = ui
        .interact(gap, ui.make_persistent_id("split"), Sense::DRAG)
        .on_hover_and_drag_cursor(CursorIcon::ResizeVertical);
    if splitter.dragged() {
        session.view.split_offset_points = height + splitter.drag_delta().y - usual;
    }

    let rect = take(ui, ui.available_height());
    card(ui, "timeline", rect, |ui| timeline(ui, session, env));
}

fn timeline(ui: &mut Ui, session: &mut Session, env: &mut Env<'_>) {
    let Some(shown) = session.loader.shown.clone() else {
        return match &session.loader.problem {
            Some(problem) => message(ui, "Cannot read this checkpoint's subtasks", problem, |_| ()),
            None => message(ui, "Loading subtasks…", "", |_| ()),
        };
    };
    let (checkpoint, palette) = (&shown.detail.checkpoint, Palette::of(ui));
    let is_wide = ui.available_width() >= WIDE_POINTS;
    let can_follow = session.pinned.is_some() && session.is_growing();
    let is_behind = session.selected() != Some(checkpoint.key) && session.pinned.is_none();
    bar(
        ui,
        env,
        |ui, env| {
            title(
                ui,
                format!(
                    "{} {}",
                    if checkpoint.kind.is_savepoint() { "Savepoint" } else { "Checkpoint" },
                    checkpoint.key.id
                ),
            );
            session.view.timeline.controls(ui, false, env.commands);
            if checkpoint.status != CheckpointStatus::Completed {
                pill(ui, checkpoint.status.label(), palette.checkpoint_status(checkpoint.status));
            }
        },
        |ui, env| {
            if is_wide {
                legend(ui);
            }
            if can_follow {
                action_button(ui, Action::FollowLatest, env.commands);
            } else if is_behind {
                ui.label(RichText::new("Held while you point").small().color(palette.accent));
            }
        },
    );

    if shown.detail.operators.is_empty() {
        let forgotten = "Flink keeps subtasks only for the checkpoints in its history, and this one had left it. \
                         Choose a newer one, or raise web.checkpoints.history.";
        return match session.progress.is_complete {
            true => message(ui, "Its subtasks were not recorded", forgotten, |_| ()),
            false => message(ui, "Loading subtasks…", &counted(checkpoint.subtasks as usize, "subtask"), |_| ()),
        };
    }
    for (note, color) in
        [(checkpoint.failure_message.clone(), palette.failure), (unrecorded_note(&shown.detail), palette.warning)]
    {
        if let Some(note) = note {
            let line = take(ui, NOTE_HEIGHT).shrink2(vec2(4.0, 0.0));
            let painted = Ink::new(theme::body(), color).left(ui.painter(), line, &note);
            announce(ui, painted, &note, || note.clone()).on_hover_ui(|ui| long_text(ui, &note));
        }
    }
    let finding = session.diagnosis.as_ref().and_then(|diagnosis| session.view.findings.shown(diagnosis));
    let cause = finding.filter(|finding| finding.kind.is_cause()).map(|finding| &finding.place);
    let extras = Extras { with_legend: !is_wide, cause, is_settled: session.progress.is_complete };
    session.view.timeline.show(ui, std::slice::from_ref(&shown), extras, env.commands);
}

fn unrecorded_note(detail: &CheckpointDetail) -> Option<String> {
    let unrecorded = detail.unrecorded_subtasks();
    (unrecorded > 0).then(|| format!("Not shown: {} whose outcome was not recorded.", counted(unrecorded, "subtask")))
}
