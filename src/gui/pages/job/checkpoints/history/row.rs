//! One row of the history table.

use crate::gui::kit::theme;
use crate::gui::kit::widgets::clipboard::copy_items;
use crate::gui::kit::widgets::marks::{cross, dot, phase_bar};
use crate::gui::kit::widgets::sparkline::sparkline;
use crate::gui::kit::widgets::table::Row;
use crate::gui::kit::widgets::text::{Ink, long_text, or_unknown};
use crate::gui::pages::parts::links::quiet_link;
use crate::gui::state::{Commands, Env, JobCommand, Link};
use eframe::egui::{Rect, Ui, vec2};

use crate::analysis::critical_path::holder;
use crate::analysis::metric::Metric;
use crate::analysis::retention::Files;
use crate::model::{
    Charge, Checkpoint, CheckpointStatus, FailureKind, Job, LastAck, Millis, OperatorId, Phase, SubtaskRef, thousands,
};

const HOLDER_NAME_LENGTH: usize = 26;
const MIN_TASKMANAGER_POINTS: f32 = 36.0;
/// Smaller parts of the critical path are left out of the tooltip.
const LISTED_CHARGE_SHARE: f64 = 0.05;

pub fn paint_row(ui: &Ui, mut row: Row<'_>, job: &Job, position: usize, longest_ack: Millis, env: &mut Env<'_>) {
    let (checkpoint, up_to_here) = (&*job.checkpoints[position], &job.checkpoints[..=position]);
    let (palette, status) = (row.palette, checkpoint.status);
    let inset = |cell: Rect| cell.shrink2(vec2(1.0, 6.0));
    // Until it completes, a checkpoint's sizes are only those of the parts that have arrived.
    let size = |row: &mut Row<'_>, metric: Metric| match (status, metric.of_checkpoint(checkpoint)) {
        (CheckpointStatus::Completed, value) => row.value(metric, value),
        (_, value) => row.weak(&or_unknown(value.map(|value| metric.format(value)))),
    };

    row.text(&checkpoint.key.id.to_string());
    let cell = row.cell(status.label());
    let beside = dot(
        row.painter,
        cell,
        if status == CheckpointStatus::Failed {
            theme::tint(palette.failure)
        } else {
            palette.checkpoint_status(status)
        },
    );
    if status == CheckpointStatus::Failed {
        cross(row.painter, cell.left_center() + vec2(4.0, 0.0), 3.2, palette.failure);
    }
    Ink::new(theme::body(), palette.text).left(row.painter, beside, status.label());
    row.colored(checkpoint.kind.label(), if checkpoint.kind.is_savepoint() { palette.accent } else { palette.weak });
    row.weak(&env.clock.near(checkpoint.key.triggered_at, job.as_of));
    let acks = format!("{} / {}", thousands(checkpoint.acknowledged.into()), thousands(checkpoint.subtasks.into()));
    row.colored(&acks, if checkpoint.acknowledged < checkpoint.subtasks { palette.text } else { palette.weak });
    match status {
        CheckpointStatus::InProgress => row.weak(&format!("{}+", or_unknown(checkpoint.elapsed(job.as_of)))),
        _ => row.text(&or_unknown(checkpoint.duration)),
    };
    sparkline(ui, inset(row.cell("")), up_to_here, Metric::Duration, palette.accent);

    paint_path(ui, &mut row, checkpoint, job, longest_ack, env.commands);
    size(&mut row, Metric::StateSize);
    sparkline(ui, inset(row.cell("")), up_to_here, Metric::StateSize, palette.weak);
    for metric in [Metric::CheckpointedSize, Metric::ProcessedData, Metric::PersistedData] {
        size(&mut row, metric);
    }

    let response = row.finish(ui);
    if checkpoint.external_path.is_some() || checkpoint.failure_message.is_some() {
        response.context_menu(|ui| offer_copies(ui, checkpoint, job));
    }
    if response.on_hover_ui_at_pointer(|ui| explain(ui, checkpoint, job, env)).clicked() {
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
    job: &Job,
    longest: Millis,
    commands: &mut Commands,
) {
    let (palette, path) = (row.palette, checkpoint.critical_path());
    let (ack_cell, path_cell) = (row.cell(""), row.cell(checkpoint.failure_message.as_deref().unwrap_or_default()));
    let holder = held_up_by(checkpoint, job);
    let holder_cell =
        row.cell(&holder.iter().flatten().map(|(text, _)| text.as_str()).collect::<Vec<&str>>().join(" · "));
    let both = ack_cell.union(path_cell);
    let small = |color| Ink::new(theme::small(), color);
    match (&checkpoint.failure_message, shown_ack(checkpoint)) {
        (Some(message), _) => drop(small(palette.failure).left(
            row.painter,
            if holder.is_some() { both } else { both.union(holder_cell) },
            without_preamble(message),
        )),
        (None, Some(ack)) => {
            let inset = |cell: Rect| cell.shrink2(vec2(0.0, 7.0));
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
        let ink = small(palette.text);
        let mut room = holder_cell;
        // The subtask goes first; its TaskManager gets what is left.
        for (n, (text, target)) in holder.into_iter().enumerate() {
            if n > 0 && room.width() < MIN_TASKMANAGER_POINTS {
                break;
            }
            room = if n > 0 { room.with_min_x(ink.left(row.painter, room, " · ").right()) } else { room };
            let painted = ink.left(row.painter, room, &ink.fit_ends(row.painter, &text, room.width()));
            quiet_link(ui, painted, (checkpoint.key, n), || text.clone(), || target, commands);
            room = room.with_min_x(painted.right());
        }
    }
}

/// Nothing while a checkpoint is in progress, or when it failed for some reason other than time.
fn held_up_by(checkpoint: &Checkpoint, job: &Job) -> Option<Vec<(String, Link)>> {
    if checkpoint.status != CheckpointStatus::Completed && checkpoint.failure_kind != Some(FailureKind::Expired) {
        return None;
    }
    let name = |id: &OperatorId| {
        job.operator(id).map_or(id.to_string(), |operator| operator.name.within(HOLDER_NAME_LENGTH).to_owned())
    };
    let one = |subtask: &SubtaskRef| {
        let place = subtask.taskmanager.as_ref().map(|id| (id.to_string(), Link::taskmanager(id)));
        [(format!("{} {}", name(&subtask.operator), subtask.index), Link::subtask(subtask))]
            .into_iter()
            .chain(place)
            .collect()
    };
    let Some(stall) = checkpoint.stalls().last() else {
        return Some(one(&holder(checkpoint.critical_path())?.subtask));
    };
    let may_be_a_victim = !stall.passed_barrier_on && job.outputs(&stall.operator).next().is_some();
    let whole = |ending: &str| vec![(name(&stall.operator) + ending, Link::Operator(stall.operator.clone(), None))];
    Some(match &stall.subtasks[..] {
        _ if may_be_a_victim => whole(" or later"),
        [only] => one(only),
        _ => whole(""),
    })
}

/// "expired", because the column is narrow.
fn without_preamble(message: &str) -> &str {
    let reason = message.rsplit("Failure reason: ").next().unwrap_or(message);
    reason.trim_start_matches("Checkpoint ").trim_end_matches(" before completing.")
}

/// Until all have acknowledged, the last one so far is not the one that matters.
pub fn shown_ack(checkpoint: &Checkpoint) -> Option<&LastAck> {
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
