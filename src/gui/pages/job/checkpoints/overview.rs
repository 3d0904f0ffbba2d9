//! The cards above the history. Like Flink's counters, they are of the job's latest start alone.

use std::sync::Arc;

use eframe::egui::{Button, Color32, Label, Rect, RichText, Ui, vec2};

use crate::analysis::metric::Metric;
use crate::analysis::retention::{Files, of_latest_start};
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme::{self, GAP, Palette};
use crate::gui::kit::widgets::clipboard::copy_button;
use crate::gui::kit::widgets::layout::{caption, card, figure, split, take};
use crate::gui::kit::widgets::sparkline::Sparkline;
use crate::gui::kit::widgets::table::{Column, Grid};
use crate::gui::kit::widgets::text::{Ink, UNKNOWN, announce, long_text, or_unknown};
use crate::gui::state::{Env, JobCommand};
use crate::model::{Checkpoint, CheckpointKey, CheckpointStatus, Counts, Job, Millis, Timestamp, thousands};

const ROW_POINTS: f32 = 96.0;
/// In a lower window, the cards start folded into a line.
const UNFOLDED_FROM_POINTS: f32 = 1_100.0;
/// In less width, they take two rows.
const ONE_ROW_POINTS: f32 = 1_000.0;

#[derive(Default)]
pub struct Overview {
    latest: Memo<Same<Job>, Latest>,
    /// `None` until the user has chosen.
    is_unfolded: Option<bool>,
}

struct Latest {
    completed: Option<Arc<Checkpoint>>,
    failed: Option<Arc<Checkpoint>>,
    savepoint: Option<Arc<Checkpoint>>,
    failures_in_a_row: usize,
    /// How many checkpoints have failed, if we hold every one that began.
    failures_seen: Option<u64>,
    completed_files: Files,
    restored_files: Files,
}

impl Latest {
    fn of(job: &Job) -> Self {
        let checkpoints = of_latest_start(job);
        let latest = |wanted: fn(&Checkpoint) -> bool| checkpoints.iter().rfind(|c| wanted(c)).cloned();
        let has_failed = |checkpoint: &&Arc<Checkpoint>| checkpoint.status == CheckpointStatus::Failed;
        let holds_all = checkpoints.iter().map(|checkpoint| checkpoint.key.id).eq(1..=checkpoints.len() as i64);
        let completed = latest(Checkpoint::is_completed_checkpoint);
        Self {
            completed_files: completed.as_ref().map_or(Files::Kept, |completed| Files::of_checkpoint(completed, job)),
            restored_files: job.latest_restore.as_ref().map_or(Files::Kept, |restore| Files::of_restore(restore, job)),
            completed,
            failed: latest(|checkpoint| checkpoint.status == CheckpointStatus::Failed),
            savepoint: latest(|c| c.status == CheckpointStatus::Completed && c.kind.is_savepoint()),
            failures_seen: holds_all.then(|| checkpoints.iter().filter(has_failed).count() as u64),
            // Trimming has removed the successes between older failures.
            failures_in_a_row: (checkpoints.iter().rev().take(job.untrimmed().len()))
                .skip_while(|checkpoint| checkpoint.status == CheckpointStatus::InProgress)
                .take_while(has_failed)
                .count(),
        }
    }
}

/// A line of the last card.
struct Event<'a> {
    id: i64,
    at: Timestamp,
    /// A path or a failure's message.
    text: Option<&'a str>,
    /// Why its path is not offered.
    gone: Option<&'static str>,
    remark: Option<&'static str>,
    opens: Option<CheckpointKey>,
}

impl<'a> Event<'a> {
    fn of(checkpoint: &'a Checkpoint, gone: Option<&'static str>) -> Self {
        Self {
            id: checkpoint.key.id,
            at: checkpoint.key.triggered_at,
            text: checkpoint.failure_message.as_deref().or(checkpoint.external_path.as_deref()),
            gone,
            remark: None,
            opens: Some(checkpoint.key),
        }
    }
}

impl Overview {
    fn is_unfolded(&self, ui: &Ui) -> bool {
        self.is_unfolded.unwrap_or(ui.ctx().content_rect().height() >= UNFOLDED_FROM_POINTS)
    }

    /// With the gap below it.
    pub fn height(&self, ui: &Ui) -> f32 {
        let rows = if ui.available_width() >= ONE_ROW_POINTS { 1.0 } else { 2.0 };
        if self.is_unfolded(ui) { rows * (ROW_POINTS + GAP) } else { 0.0 }
    }

    /// For a left-to-right bar: the switch, and while the cards are folded, their main figures.
    pub fn line(&mut self, ui: &mut Ui, job: &Arc<Job>) {
        let (palette, is_unfolded) = (Palette::of(ui), self.is_unfolded(ui));
        let switch = Button::new(
            RichText::new(if is_unfolded { "Hide cards" } else { "Show cards" }).small().color(palette.accent),
        );
        if ui.add(switch.frame(false)).on_hover_text("Duration, size, counts and the latest paths").clicked() {
            self.is_unfolded = Some(!is_unfolded);
        }
        let latest = self.latest.get(Same::new(job), || Latest::of(job));
        if is_unfolded {
            return;
        }
        if let Some(counts) = job.counts.filter(|counts| counts.failed > 0 && latest.failed.is_some()) {
            let (text, color) = failures(ui, counts, latest);
            ui.add(Label::new(RichText::new(text).small().color(color)).truncate());
        }
        let completed = latest.completed.as_deref();
        let figures = completed.map(|c| format!("{}, {}", or_unknown(c.duration), or_unknown(c.sizes.state)));
        caption(ui, format!("{}: {}", last_completed(job, completed), figures.as_deref().unwrap_or("none")));
    }

    pub fn show(&mut self, ui: &mut Ui, job: &Arc<Job>, env: &mut Env<'_>) {
        if !self.is_unfolded(ui) {
            return;
        }
        let latest = self.latest.get(Same::new(job), || Latest::of(job));
        let [duration, size, counts, events] = if ui.available_width() >= ONE_ROW_POINTS {
            split(take(ui, ROW_POINTS), [1.05, 0.9, 1.05, 2.1])
        } else {
            let [duration, size, counts] = split(take(ui, ROW_POINTS), [1.0; 3]);
            [duration, size, counts, take(ui, ROW_POINTS)]
        };
        let completed = latest.completed.as_deref();
        card(ui, "duration", duration, |ui| duration_card(ui, job, completed));
        card(ui, "size", size, |ui| size_card(ui, job, completed));
        card(ui, "counts", counts, |ui| counts_card(ui, job, latest));
        card(ui, "latest", events, |ui| latest_card(ui, job, latest, env));
    }
}

fn duration_card(ui: &mut Ui, job: &Job, completed: Option<&Checkpoint>) {
    let (palette, duration, config) = (Palette::of(ui), completed.and_then(|c| c.duration), job.checkpointing.config());
    let against = |limit: Option<Millis>, name: &str, warn_from_percent: f64| match (duration, limit) {
        (Some(duration), Some(limit)) if limit > Millis::ZERO => {
            let percent = duration.0 as f64 / limit.0 as f64 * 100.0;
            let share = if percent < 1.0 { "<1%".to_owned() } else { format!("{percent:.0}%") };
            (
                format!("{share} of the {} {name}", limit.as_setting()),
                if percent >= warn_from_percent { palette.warning } else { palette.weak },
            )
        }
        (_, Some(limit)) => (format!("The {name} is {}", limit.as_setting()), palette.weak),
        (_, None) => (String::new(), palette.weak),
    };
    let lines = [
        against(config.and_then(|c| c.interval), "interval", 100.0),
        against(config.and_then(|c| c.timeout), "timeout", 80.0),
    ];
    let beside = figure(
        ui,
        &last_completed(job, completed),
        &or_unknown(duration),
        lines,
        "The duration of the latest completed checkpoint.",
    );
    trend(ui, beside, job, Metric::Duration);
}

fn last_completed(job: &Job, completed: Option<&Checkpoint>) -> String {
    // In whole minutes, so that an idle window need not redraw every second.
    let age = completed.map(|c| job.as_of.since(c.key.triggered_at).saturating_sub(c.duration.unwrap_or_default()));
    match age.map_or(0, |age| age.0 / 60_000) {
        minutes if minutes == 0 || job.state.has_ended() => "Last completed".to_owned(),
        minutes => format!("Last completed, {} min ago", thousands(minutes)),
    }
}

fn size_card(ui: &mut Ui, job: &Job, completed: Option<&Checkpoint>) {
    let (palette, sizes) = (Palette::of(ui), completed.map(|checkpoint| checkpoint.sizes).unwrap_or_default());
    let lines = [
        sizes.checkpointed.map(|bytes| format!("{bytes} uploaded")),
        sizes.persisted.map(|bytes| format!("{bytes} in-flight data")),
    ];
    let caption = Metric::StateSize.label(job.reports_one_size());
    let lines = lines.map(|line| (line.unwrap_or_default(), palette.weak));
    let beside = figure(ui, caption, &or_unknown(sizes.state), lines, Metric::StateSize.meaning());
    trend(ui, beside, job, Metric::StateSize);
}

fn trend(ui: &Ui, rect: Rect, job: &Job, metric: Metric) {
    let checkpoints = of_latest_start(job);
    let line = Sparkline::over(checkpoints, metric);
    if let Some(text) = line.paint(ui, rect, checkpoints, Palette::of(ui).accent) {
        announce(ui, rect, "trend", || format!("Trend of {}", metric.label(true))).on_hover_text_at_pointer(text);
    }
}

fn counts_card(ui: &mut Ui, job: &Job, latest: &Latest) {
    let palette = Palette::of(ui);
    let help = "Flink's counters since this JobManager took on the job. It also counts as failed the triggers that did not start, \
                as before all tasks run; those have no row in the history.";
    let Some(counts) = job.counts else {
        figure(ui, "Triggered", UNKNOWN, Default::default(), help);
        return;
    };
    let others = format!("{} in progress · {} restored", thousands(counts.in_progress), thousands(counts.restored));
    let [triggered, completed] = [counts.triggered, counts.completed].map(thousands);
    figure(
        ui,
        &format!("Completed, of {triggered} triggered"),
        &completed,
        [failures(ui, counts, latest), (others, palette.weak)],
        help,
    );
}

fn failures(ui: &Ui, counts: Counts, latest: &Latest) -> (String, Color32) {
    let palette = Palette::of(ui);
    let began =
        if latest.failed.is_none() { Some(0) } else { latest.failures_seen.filter(|&seen| seen <= counts.failed) };
    let text = match (began.unwrap_or(counts.failed), latest.failures_in_a_row as u64) {
        (failed, _) if failed < counts.failed => {
            format!("{} failed · {} not started", thousands(failed), thousands(counts.failed - failed))
        }
        (failed, 0 | 1) => format!("{} failed", thousands(failed)),
        (failed, streak) => format!("{} failed, last {} in a row", thousands(failed), thousands(streak)),
    };
    (text, if latest.failures_in_a_row > 0 { palette.failure } else { palette.weak })
}

fn latest_card(ui: &mut Ui, job: &Job, latest: &Latest, env: &mut Env<'_>) {
    let restore = job.latest_restore.as_ref().map(|restore| Event {
        id: restore.checkpoint_id,
        at: restore.restored_at,
        text: restore.external_path.as_deref(),
        gone: latest.restored_files.remark(),
        remark: restore.from_savepoint.then_some("from a savepoint"),
        opens: None,
    });
    let completed_is_gone = match latest.completed_files {
        // Flink's list of checkpoints can be a moment older than its word on each.
        Files::Deleted if job.state.is_running() => Some("just replaced by a newer one"),
        files => files.remark(),
    };
    let events = [
        ("Last completed", "path", latest.completed.as_deref().map(|c| Event::of(c, completed_is_gone))),
        ("Last failed", "message", latest.failed.as_deref().map(|c| Event::of(c, None))),
        (
            "Last savepoint",
            "path",
            latest.savepoint.as_deref().map(|c| Event::of(c, Files::of_checkpoint(c, job).remark())),
        ),
        ("Last restore", "path", restore),
    ];
    let when = |event: &Event<'_>| format!("#{} · {}", event.id, env.clock.near(event.at, job.as_of));
    let (palette, weak) = (Palette::of(ui), Ink::new(theme::small(), Palette::of(ui).weak));
    let when_points = events
        .iter()
        .filter_map(|(.., event)| Some(weak.width(ui.painter(), &when(event.as_ref()?))))
        .fold(40.0, f32::max);
    let columns: [Column<()>; 4] = [
        Column::text("", 102.0),
        Column::text("", when_points + 14.0),
        Column::text("", 40.0).grows(),
        Column::text("", 24.0),
    ];
    let grid = Grid::new(ui.max_rect().x_range(), &columns);
    let row_height = ui.available_height() / events.len() as f32;

    for (name, kind, event) in &events {
        let rect = take(ui, row_height);
        let mut row = match event {
            Some(_) => grid.clickable_row(ui, rect, ui.make_persistent_id(name), false),
            None => grid.row(ui, rect),
        };
        weak.left(row.painter, row.cell(name), name);
        let Some(event) = event else {
            weak.left(row.painter, row.cell("none"), "none");
            row.finish(ui);
            continue;
        };
        Ink::new(theme::small(), palette.text).left(row.painter, row.cell(&when(event)), &when(event));
        let text = event.gone.or(event.text).unwrap_or_default();
        let cell = row.cell(text);
        match *kind {
            "message" => Ink::new(theme::small(), palette.failure).left(row.painter, cell, text),
            _ => weak.left(row.painter, cell, &weak.fit_ends(row.painter, text, cell.width())),
        };
        if event.text.is_some() && event.gone.is_none() {
            copy_button(ui, row.cell("").expand2(vec2(4.0, 0.0)), &format!("{} {kind}", name.to_lowercase()), text);
        }
        let response = row.finish(ui).on_hover_ui_at_pointer(|ui| {
            let remarks = [event.remark, event.gone].into_iter().flatten();
            ui.weak(remarks.fold(env.clock.full(event.at), |line, remark| format!("{line}, {remark}")));
            long_text(ui, event.text.unwrap_or("Flink gives no path for it."));
        });
        env.commands.extend(event.opens.filter(|_| response.clicked()).map(JobCommand::Pin));
    }
}
