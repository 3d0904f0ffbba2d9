//! The Checkpoints tab: overview, history and timeline.

mod findings;
pub mod history;
mod overview;

use self::findings::FindingsView;
use self::history::HistoryView;
use self::overview::Overview;
use crate::gui::kit::theme::{self, GAP, Palette};
use crate::gui::kit::widgets::layout::{bar, card, message, take, title};
use crate::gui::kit::widgets::marks::{legend, pill};
use crate::gui::kit::widgets::splitter::take_adjustable;
use crate::gui::kit::widgets::text::{Ink, announce, long_text};
use crate::gui::pages::parts::buttons::command_button;
use crate::gui::pages::parts::links::link_row;
use crate::gui::pages::parts::timeline::{Extras, Timeline};
use crate::gui::state::{Env, Link, MenuCommand, OpenJob};
use std::sync::Arc;

use eframe::egui::{RichText, Ui, vec2};

use crate::model::{CheckpointDetail, CheckpointStatus, Job, counted};

const NOTE_HEIGHT: f32 = 20.0;
/// The most that it takes of the height below the banner and the cards.
const HISTORY_SHARE: f32 = 0.34;

/// Below this the legend gives way to the controls, and moves beside the axis.
const WIDE_POINTS: f32 = 1_150.0;

#[derive(Default)]
pub struct CheckpointsView {
    pub findings: FindingsView,
    overview: Overview,
    pub history: HistoryView,
    pub timeline: Timeline,
}

impl CheckpointsView {
    /// In the room that the timeline, the cards and a short history leave.
    pub fn show_findings(&mut self, ui: &mut Ui, open: &OpenJob, job: &Job, env: &mut Env<'_>) {
        let below = timeline_points(ui) + self.overview.height(ui) + history::height_for(0.0) + 2.0 * GAP;
        self.findings.show(ui, open, job, ui.available_height() - below, env);
    }

    pub fn show(&mut self, ui: &mut Ui, open: &OpenJob, job: &Arc<Job>, env: &mut Env<'_>) {
        self.overview.show(ui, job, env);
        let room_points =
            (ui.available_height() - timeline_points(ui) - GAP).min(ui.available_height() * HISTORY_SHARE);
        let (usual, least) = (history::height_for(room_points), history::height_for(0.0));
        let history_rect = take_adjustable(ui, "history", usual, least, env.splits_points);
        let selected = open.pinned.or(open.loader.shown.as_ref().map(|shown| shown.detail.checkpoint.key));
        card(ui, "history", history_rect, |ui| {
            self.history.show(ui, job, selected, |ui| self.overview.line(ui, job), env)
        });

        let rect = take(ui, ui.available_height());
        card(ui, "timeline", rect, |ui| self.show_timeline(ui, open, env));
    }

    fn show_timeline(&mut self, ui: &mut Ui, open: &OpenJob, env: &mut Env<'_>) {
        let Some(shown) = open.loader.shown.clone() else {
            return match &open.loader.problem {
                Some(problem) => message(ui, "Cannot read this checkpoint's subtasks", problem, |_| ()),
                None => message(ui, "Loading subtasks…", "", |_| ()),
            };
        };
        let (checkpoint, palette) = (&shown.detail.checkpoint, Palette::of(ui));
        let is_wide = ui.available_width() >= WIDE_POINTS;
        let can_follow = open.pinned.is_some() && open.is_growing();
        let is_behind = open.selected() != Some(checkpoint.key) && open.pinned.is_none();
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
                self.timeline.controls(ui, false, env.commands);
                if checkpoint.status != CheckpointStatus::Completed {
                    pill(ui, checkpoint.status.label(), palette.checkpoint_status(checkpoint.status));
                }
            },
            |ui, env| {
                if is_wide {
                    legend(ui);
                }
                if can_follow {
                    command_button(ui, MenuCommand::FollowLatest, env.commands);
                } else if is_behind {
                    ui.label(RichText::new("A newer one waits while you point").small().color(palette.accent));
                }
            },
        );

        if shown.detail.operators.is_empty() {
            let forgotten = "Flink keeps subtasks only for the checkpoints in its history, and this one had left it. \
                         Choose a newer one, or raise web.checkpoints.history.";
            return match open.progress.is_complete {
                true => message(ui, "Its subtasks were not recorded", forgotten, |_| ()),
                false => message(ui, "Loading subtasks…", &counted(checkpoint.subtasks as usize, "subtask"), |_| ()),
            };
        }
        let in_log = Some(Link::Failure(checkpoint.key)).filter(|link| open.reach.leads_somewhere(link));
        for (note, color, link) in [
            (checkpoint.failure_message.clone(), palette.failure, in_log),
            (unrecorded_note(&shown.detail), palette.warning, None),
        ] {
            if let Some(note) = note {
                let line = take(ui, NOTE_HEIGHT).shrink2(vec2(4.0, 0.0));
                let painted =
                    Ink::new(theme::body(), color).left(ui.painter(), line.with_max_x(line.right() - 120.0), &note);
                let in_log = link.map(|link| ("Find it in the log".to_owned(), link));
                link_row(ui, line.with_min_x(painted.right() + 12.0), in_log.into_iter().collect(), env.commands);
                announce(ui, painted, &note, || note.clone()).on_hover_ui(|ui| long_text(ui, &note));
            }
        }
        let finding = open.diagnosis.as_ref().and_then(|diagnosis| self.findings.shown(diagnosis));
        let cause = finding.filter(|finding| finding.kind.is_cause()).map(|finding| &finding.place);
        let extras = Extras { with_legend: !is_wide, cause, is_settled: open.progress.is_complete };
        self.timeline.show(ui, std::slice::from_ref(&shown), extras, env.commands);
    }
}

/// The least that it gets.
fn timeline_points(ui: &Ui) -> f32 {
    ui.ctx().content_rect().height() / 2.0
}

fn unrecorded_note(detail: &CheckpointDetail) -> Option<String> {
    let unrecorded = detail.unrecorded_subtasks();
    (unrecorded > 0).then(|| format!("Not shown: {} whose outcome was not recorded.", counted(unrecorded, "subtask")))
}
