//! One row of the history table.

use crate::gui::kit::theme;
use crate::gui::kit::widgets::clipboard::copy_items;
use crate::gui::kit::widgets::marks::{cross, dot, phase_bar};
use crate::gui::kit::widgets::sparkline::Sparkline;
use crate::gui::kit::widgets::table::Row;
use crate::gui::kit::widgets::text::{Ink, long_text, or_unknown};
use crate::gui::pages::parts::links::quiet_link;
use crate::gui::state::{Env, JobCommand, Link};
use std::sync::Arc;

use eframe::egui::{Rect, Ui, vec2};

use crate::analysis::critical_path::holder;
use crate::analysis::metric::Metric;
use crate::analysis::retention::Files;
use crate::model::{
    Charge, Checkpoint, CheckpointStatus, FailureKind, Job, LastAck, Millis, Operator, Phase, SubtaskRef, thousands,
};

/// Smaller parts of the critical path are left out of the tooltip.
const LISTED_CHARGE_SHARE: f64 = 0.05;

/// One for each column, which all the rows in view share.
pub struct Scales {
    longest_ack: Millis,
    trends: [Sparkline; 2],
}

impl Scales {
    pub fn over(job: &Job, positions: impl Iterator<Item = usize> + Clone) -> Self {
        let acks = positions.clone().filter_map(|n| Some(shown_ack(&job.checkpoints[n])?.end_to_end));
        let trend = |metric| {
            positions.clone().fold(Sparkline::over(&[], metric), |line, n| line.also_over(&job.checkpoints[..=n]))
        };
        Self { longest_ack: acks.max().unwrap_or_default(), trends: [Metric::Duration, Metric::StateSize].map(trend) }
    }
}

pub fn paint_row(
    ui: &Ui,
    mut row: Row<'_>,
    job: &Job,
    position: usize,
    is_troubled: bool,
    scales: &Scales,
    env: &mut Env<'_>,
) {
    let (checkpoint, up_to_here) = (&*job.checkpoints[position], &job.checkpoints[..=position]);
    let (palette, status) = (row.palette, checkpoint.status);
    let inset = |cell: Rect| cell.shrink2(vec2(1.0, 4.0));
    // Until it completes, a checkpoint's sizes are only those of the parts that have arrived.
    let size = |row: &mut Row<'_>, metric: Metric| match (status, metric.of_checkpoint(checkpoint)) {
        (CheckpointStatus::Completed, value) => row.value(metric, value),
        (_, value) => row.weak(&or_unknown(value.map(|value| metric.format(value)))),
    };

    row.text(&checkpoint.key.id.to_string());
    let is_slow = is_troubled && status == CheckpointStatus::Completed;
    let (word, color) =
        if is_slow { ("Slow", palette.warning) } else { (status.label(), palette.checkpoint_status(status)) };
    let cell = row.cell(if is_slow { "Completed, slow" } else { word });
    let beside = dot(row.painter, cell, if status == CheckpointStatus::Failed { theme::tint(color) } else { color });
    if status == CheckpointStatus::Failed {
        cross(row.painter, cell.left_center() + vec2(4.0, 0.0), 3.2, color);
    }
    Ink::new(theme::body(), palette.text).left(row.painter, beside, word);
    row.colored(checkpoint.kind.label(), if checkpoint.kind.is_savepoint() { palette.accent } else { palette.weak });
    row.weak(&env.clock.near(checkpoint.key.triggered_at, job.as_of));
    let acks = format!("{} / {}", thousands(checkpoint.acknowledged.into()), thousands(checkpoint.subtasks.into()));
    row.colored(&acks, if checkpoint.acknowledged < checkpoint.subtasks { palette.text } else { palette.weak });
    match status {
        CheckpointStatus::InProgress => row.colored(
            &format!("{}+", or_unknown(checkpoint.elapsed(job.as_of))),
            if is_troubled { palette.warning } else { palette.weak },
        ),
        _ => row.colored(&or_unknown(checkpoint.duration), if is_slow { palette.warning } else { palette.text }),
    };
    let on_durations = scales.trends[0].paint(ui, inset(row.cell("")), up_to_here, palette.accent);

    let holder = is_troubled.then(|| held_up_by(checkpoint, job)).flatten();
    paint_path(ui, &mut row, checkpoint, holder, scales.longest_ack, env);
    size(&mut row, Metric::StateSize);
    let on_sizes = scales.trends[1].paint(ui, inset(row.cell("")), up_to_here, palette.weak);
    for metric in [Metric::CheckpointedSize, Metric::ProcessedData, Metric::PersistedData] {
        size(&mut row, metric);
    }

    let response = row.finish(ui);
    if checkpoint.external_path.is_some() || checkpoint.failure_message.is_some() {
        response.context_menu(|ui| offer_copies(ui, checkpoint, job));
    }
    let response = match on_durations.or(on_sizes) {
        Some(value) => response.on_hover_text_at_pointer(value),
        None => response.on_hover_ui_at_pointer(|ui| explain(ui, checkpoint, job, env)),
    };
    if response.clicked() {
        env.commands.push(JobCommand::Pin(checkpoint.key));
    }
}

fn offer_copies(ui: &mut Ui, checkpoint: &Checkpoint, job: &Job) {
    let mut path = checkpoint.external_path.as_deref();
    if let Some(remark) = path.and(Files::of_checkpoint(checkpoint, job).remark()) {
        ui.weak(format!("No path to copy: {remark}"));
        path = None;
    }
    copy_items(ui, &[("path", path), ("message", checkpoint.failure_message.as_deref())]);
}

/// The cells "Last ack", "Critical path" and "Held up by".
fn paint_path(
    ui: &Ui,
    row: &mut Row<'_>,
    checkpoint: &Checkpoint,
    holder: Option<Holder<'_>>,
    longest: Millis,
    env: &mut Env<'_>,
) {
    let (palette, path) = (row.palette, checkpoint.critical_path());
    let (ack_cell, path_cell) = (row.cell(""), row.cell(checkpoint.failure_message.as_deref().unwrap_or_default()));
    let holder_cell = row.cell(&holder.as_ref().map(Holder::spoken).unwrap_or_default());
    let both = ack_cell.union(path_cell);
    let small = |color| Ink::new(theme::small(), color);
    match (&checkpoint.failure_message, shown_ack(checkpoint)) {
        (Some(message), _) => drop(small(palette.failure).left(
            row.painter,
            if holder.is_some() { both } else { both.union(holder_cell) },
            without_preamble(message),
        )),
        (None, Some(ack)) => {
            let inset = |cell: Rect| cell.shrink2(vec2(0.0, 6.0));
            if ack_cell.is_positive() {
                phase_bar(
                    row.painter,
                    inset(ack_cell),
                    Phase::ALL.into_iter().filter_map(|phase| Some((phase, ack.phases.get(phase)?))),
                    longest,
                );
            }
            phase_bar(row.painter, inset(path_cell), path.iter().flat_map(Charge::phases), longest);
        }
        (None, None) if checkpoint.status == CheckpointStatus::InProgress => {
            let waiting = thousands(checkpoint.subtasks.saturating_sub(checkpoint.acknowledged).into());
            small(palette.weak).left(row.painter, both, &format!("{waiting} to go"));
        }
        (None, None) => {}
    }
    if let Some(holder) = holder.filter(|_| holder_cell.is_positive()) {
        let (ink, Holder { operator, subtask, ending, taskmanager }) = (small(palette.text), &holder);
        let name = ink.fit_name(row.painter, &operator.name, holder_cell.width() - ink.width(row.painter, ending));
        let painted = ink.left(row.painter, holder_cell, &format!("{name}{ending}"));
        let target = || Link::Operator(operator.id.clone(), *subtask);
        quiet_link(
            ui,
            painted,
            (checkpoint.key, 0),
            || format!("{}{ending}", operator.name.label()),
            target,
            env.commands,
        );
        // Its TaskManager gets what is left, if that is enough to tell it from the others.
        let (weak, room) = (small(palette.weak), holder_cell.with_min_x(painted.right() + 8.0));
        let fitted = taskmanager
            .map(|id| (id, weak.fit_taskmanager(row.painter, id, env.reach().shared_id_parts, room.width())));
        if let Some((id, text)) = fitted.filter(|(_, text)| weak.width(row.painter, text) <= room.width()) {
            let painted = weak.left(row.painter, room, &text);
            quiet_link(ui, painted, (checkpoint.key, 1), || id.to_string(), || Link::taskmanager(id), env.commands);
        }
    }
}

struct Holder<'a> {
    operator: &'a Operator,
    subtask: Option<u32>,
    /// What follows the operator's name.
    ending: String,
    taskmanager: Option<&'a Arc<str>>,
}

impl Holder<'_> {
    fn spoken(&self) -> String {
        let place = self.taskmanager.map(|id| format!(" · {id}")).unwrap_or_default();
        format!("{}{}{place}", self.operator.name.label(), self.ending)
    }
}

/// Nothing while a checkpoint is in progress, or when it failed for some reason other than time.
fn held_up_by<'a>(checkpoint: &'a Checkpoint, job: &'a Job) -> Option<Holder<'a>> {
    if checkpoint.status != CheckpointStatus::Completed && checkpoint.failure_kind != Some(FailureKind::Expired) {
        return None;
    }
    let one = |SubtaskRef { operator, index, taskmanager }: &'a SubtaskRef| {
        let (subtask, ending, taskmanager) = (Some(*index), format!(" {index}"), taskmanager.as_ref());
        Some(Holder { operator: job.operator(operator)?, subtask, ending, taskmanager })
    };
    let Some(stall) = checkpoint.stalls().last() else { return one(&holder(checkpoint.critical_path())?.subtask) };
    let may_be_a_victim = !stall.passed_barrier_on && job.outputs(&stall.operator).next().is_some();
    let ending = match &stall.subtasks[..] {
        _ if may_be_a_victim => " or downstream",
        [only] => return one(only),
        _ => "",
    };
    Some(Holder {
        operator: job.operator(&stall.operator)?,
        subtask: None,
        ending: ending.to_owned(),
        taskmanager: None,
    })
}

/// "expired", because the column is narrow.
fn without_preamble(message: &str) -> &str {
    let reason = message.rsplit("Failure reason: ").next().unwrap_or(message);
    reason.trim_start_matches("Checkpoint ").trim_end_matches(" before completing.")
}

/// Until all have acknowledged, the last one so far is not the one that matters.
fn shown_ack(checkpoint: &Checkpoint) -> Option<&LastAck> {
    Some(checkpoint.last_ack().filter(|_| checkpoint.acknowledged >= checkpoint.subtasks)?.1)
}

fn explain(ui: &mut Ui, checkpoint: &Checkpoint, job: &Job, env: &Env<'_>) {
    ui.label(format!(
        "{} {}, triggered {}",
        checkpoint.kind.label(),
        checkpoint.key.id,
        env.clock.full(checkpoint.key.triggered_at)
    ));
    if let Some(message) = &checkpoint.failure_message {
        long_text(ui, message);
    }
    if checkpoint.status == CheckpointStatus::Unobserved {
        ui.label("It was in progress when last seen, and Flink has forgotten it since.");
    }
    if let Some((operator, ack)) = checkpoint.last_ack() {
        let phases: Vec<String> =
            ack.phases.spans().map(|(phase, _, length)| format!("{} {length}", phase.name())).collect();
        ui.weak(format!(
            "Latest to acknowledge: {} subtask {}\n{}",
            job.operator_label(operator),
            ack.subtask,
            phases.join(" · ")
        ));
    }
    let path_ms = checkpoint.critical_path_ms();
    let main_charges =
        checkpoint.critical_path().iter().filter(|charge| charge.time.0 as f64 >= path_ms * LISTED_CHARGE_SHARE);
    let line = |Charge { kind, subtask, time, .. }: &Charge| {
        format!("\n{time} {} at {} subtask {}", kind.name(), job.operator_label(&subtask.operator), subtask.index)
    };
    if path_ms > 0.0 {
        ui.weak(format!("Critical path:{}", main_charges.map(line).collect::<String>()));
    }
    let sizes = Metric::ALL.into_iter().filter(|metric| !metric.is_time());
    let size = |metric: Metric| {
        Some(format!("{} {}", metric.label(job.reports_one_size()), metric.format(metric.of_checkpoint(checkpoint)?)))
    };
    ui.weak(sizes.filter_map(size).collect::<Vec<String>>().join(" · "));
    if let Some(path) = &checkpoint.external_path {
        let remark = Files::of_checkpoint(checkpoint, job).remark();
        ui.weak(remark.map_or(path.clone(), |remark| format!("{path} ({remark})")));
    }
}
