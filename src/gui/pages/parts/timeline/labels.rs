//! The names beside the bars, and the headers of groups.

use super::axis::TimeAxis;
use super::lines::{Cell, Group, GroupBy, Line, Tally, present};
use super::menu::row_menu;
use super::{Scene, bars};
use crate::gui::kit::theme::{self, Palette, phase_color};
use crate::gui::kit::widgets::clipboard::copy_menu;
use crate::gui::kit::widgets::controls::click_area;
use crate::gui::kit::widgets::marks::{CAUSE_TAG_POINTS, cause_tag, chevron, diamond};
use crate::gui::kit::widgets::text::{Ink, announce, long_text, or_unknown};
use crate::gui::kit::widgets::virtual_rows::Window;
use crate::gui::pages::parts::links::quiet_link;
use crate::gui::state::{Commands, Link, Shown};
use eframe::egui::{Rangef, Rect, Response, Sense, Ui, pos2, vec2};

use crate::analysis::compare::without_counters;
use crate::model::{Millis, thousands};

const INDENT: f32 = 24.0;
const SUBTASK_POINTS: f32 = 88.0;
const SIZE_POINTS: f32 = 64.0;
const GUTTER_MARGIN: f32 = 16.0;

/// The space left of the first lane.
pub fn gutter_width(total_points: f32, lanes: usize) -> f32 {
    if lanes > 1 { (total_points * 0.14).max(150.0) } else { (total_points * 0.33).clamp(330.0, 520.0) }
}

/// "aggregate 5"
pub fn spoken_name(cell: Cell, lane: &Shown) -> String {
    format!("{} {}", cell.rows(lane).operator.name.label(), cell.subtask(lane).index)
}

/// Gives the names in full on hover, and for copying.
pub fn explain_row(response: Response, cell: Cell, lane: &Shown, commands: &mut Commands) {
    row_menu(&response, cell, lane, commands);
    response.on_hover_ui_at_pointer(|ui| {
        let subtask = cell.subtask(lane);
        long_text(ui, cell.rows(lane).operator.name.full());
        ui.weak(format!(
            "Subtask {} on {}",
            subtask.index,
            subtask.taskmanager.as_deref().unwrap_or("an unknown TaskManager")
        ));
    });
}

/// "subtask 5" under an operator's header, and otherwise "aggregate 5".
pub fn paint_subtask_name(ui: &Ui, rect: Rect, group_by: GroupBy, cell: Cell, lane: &Shown, commands: &mut Commands) {
    let (painter, ink) = (ui.painter(), Ink::new(theme::body(), Palette::of(ui).text));
    let index = format!(" {}", cell.subtask(lane).index);
    let room = rect.with_max_x(rect.right() - ink.width(painter, &index));
    let name = match group_by {
        GroupBy::Operator => "subtask",
        _ => ink.fit_name(painter, &cell.rows(lane).operator.name, room.width()),
    };
    let named = ink.left(painter, room, name);
    let painted = named.union(ink.left(painter, rect.with_min_x(named.right()), &index));
    let response = quiet_link(
        ui,
        painted,
        (cell, rect.top() as i32),
        || spoken_name(cell, lane),
        || Link::subtask(&cell.name(lane)),
        commands,
    );
    explain_row(response, cell, lane, commands);
}

pub fn paint_taskmanager(ui: &Ui, rect: Rect, cell: Cell, lane: &Shown, commands: &mut Commands) {
    let (ink, id) = (Ink::new(theme::small(), Palette::of(ui).weak), cell.subtask(lane).taskmanager.as_ref());
    let painted = ink.left(
        ui.painter(),
        rect,
        &or_unknown(id.map(|id| ink.fit_taskmanager(ui.painter(), id, lane.reach.shared_id_parts, rect.width()))),
    );
    if let Some(id) = id {
        row_menu(
            &quiet_link(ui, painted, ("taskmanager", cell), || id.to_string(), || Link::taskmanager(id), commands)
                .on_hover_text(&**id),
            cell,
            lane,
            commands,
        );
    }
}

pub fn paint_subtasks(ui: &Ui, scene: &Scene<'_>, window: &Window, commands: &mut Commands) {
    let palette = Palette::of(ui);
    let gutter_end = window.viewport.left() + gutter_width(window.viewport.width(), scene.lanes.len()) - GUTTER_MARGIN;
    let pointer = ui.ctx().pointer_hover_pos().filter(|_| ui.rect_contains_pointer(window.viewport));
    for row in window.rows.clone() {
        let Line::Subtask(cells) = scene.lines.lines[row] else { continue };
        let Some((cell, lane)) = present(cells, scene.lanes).next() else { continue };
        let rect = window.row_rect(row);
        if scene.is_revealed(cell, lane) {
            ui.painter().rect_filled(rect, 3.0, palette.selected);
            announce(ui, rect.with_max_x(rect.left() + INDENT), "selected", || {
                format!("Selected {}", spoken_name(cell, lane))
            });
        } else if pointer.is_some_and(|at| (rect.top()..rect.bottom()).contains(&at.y)) {
            ui.painter().rect_filled(rect, 3.0, palette.raised);
        }
        let gutter = rect.with_max_x(gutter_end);
        let mut name = gutter.with_min_x(gutter.left() + INDENT);
        if scene.lanes.len() == 1 {
            let size = cell.subtask(lane).report().and_then(|report| report.sizes.state);
            Ink::new(theme::small(), palette.weak).right(ui.painter(), gutter, &or_unknown(size));
            if cell.charges(lane).next().is_some() {
                diamond(ui.painter(), pos2(rect.left() + INDENT / 2.0, rect.center().y), palette.accent);
            }
            let mut names = name.with_max_x(gutter.right() - SIZE_POINTS);
            let name_points = match scene.group_by {
                GroupBy::Operator => SUBTASK_POINTS,
                GroupBy::TaskManager => names.width(),
                GroupBy::Nothing => names.width() * 0.68,
            };
            name = names.with_max_x(names.left() + name_points);
            if scene.is_cause(cell, lane) {
                names.max.x -= CAUSE_TAG_POINTS;
                name.max.x = name.right().min(names.right());
                let tag = gutter.with_min_x(names.right() + 4.0);
                cause_tag(ui.painter(), tag, palette);
                announce(ui, tag, ("cause", row), || format!("Cause: {}", spoken_name(cell, lane)));
            }
            explain_row(ui.interact(gutter, ui.make_persistent_id(("name", row)), Sense::CLICK), cell, lane, commands);
            if scene.group_by != GroupBy::TaskManager {
                paint_taskmanager(ui, names.with_min_x(name.right() + 8.0), cell, lane, commands);
            }
        }
        paint_subtask_name(ui, name, scene.group_by, cell, lane, commands);
    }
}

/// Returns whether it was clicked. With `bars`, a collapsed group shows its worst subtask in each lane.
pub fn group_header(
    ui: &Ui,
    scene: &Scene<'_>,
    number: usize,
    rect: Rect,
    bars: Option<(&[Rangef], &TimeAxis)>,
    commands: &mut Commands,
) -> bool {
    let (group, palette, painter) = (&scene.lines.groups[number], Palette::of(ui), ui.painter());
    let full_name = full_name(group);
    let response = click_area(ui, rect, ui.make_persistent_id(("group", number)), || format!("Group {full_name}"));
    painter.rect_filled(rect, 0.0, palette.card);
    painter.rect_filled(
        rect.shrink2(vec2(0.0, 0.5)),
        4.0,
        if response.hovered() || response.has_focus() { palette.hovered } else { palette.raised },
    );
    chevron(painter, pos2(rect.left() + 12.0, rect.center().y), !group.is_collapsed, palette.weak);

    let tallies = &group.tallies[..scene.lanes.len()];
    let hidden = if group.filtered_out > 0 {
        format!("{} filtered out · ", thousands(group.filtered_out as u64))
    } else {
        String::new()
    };
    let summary = hidden + &tallies.iter().map(describe).collect::<Vec<String>>().join("   →   ");
    let title_end = match bars.filter(|_| group.is_collapsed) {
        Some((spans, axis)) => {
            for ((&span, tally), lane) in spans.iter().zip(tallies).zip(scene.lanes) {
                let Some(worst) = tally.worst else { continue };
                let lane_rect = Rect::from_x_y_ranges(span, rect.y_range());
                let painter = painter.with_clip_rect(lane_rect);
                for (phase, start, length) in bars::segments(worst.subtask(lane), axis) {
                    let x = axis.x(span, start)..=axis.x(span, start + length);
                    painter.rect_filled(Rect::from_x_y_ranges(x, bars::bar_y(rect)), 0.0, phase_color(phase));
                }
                bars::decorate(&painter, palette, axis, lane_rect, worst.subtask(lane), lane);
            }
            spans.first().map_or(rect.right(), |span| span.min)
        }
        None => Ink::new(theme::small(), palette.weak).right(painter, rect.shrink2(vec2(12.0, 0.0)), &summary).left(),
    };
    let (ink, room) = (
        Ink::new(theme::strong(13.0), palette.text),
        Rect::from_x_y_ranges(rect.left() + INDENT..=title_end - GUTTER_MARGIN, rect.y_range()),
    );
    let is_cause = scene.cause.is_some_and(|place| {
        place.subtask.is_none() && place.operator.as_ref().or(place.taskmanager.as_ref()) == Some(&group.key)
    });
    let room = room.with_max_x(room.right() - if is_cause { CAUSE_TAG_POINTS } else { 0.0 });
    // Operators that were paired by id alone may be different ones, so both names show.
    let other = group.tallies[1]
        .worst
        .zip(scene.lanes.get(1))
        .map(|(cell, lane)| &cell.rows(lane).operator.name)
        .filter(|name| without_counters(name.full()) != without_counters(full_name));
    let title = match (&group.operator, other) {
        (Some(before), Some(after)) => [&before.name, after]
            .map(|name| ink.fit_name(painter, name, room.width() / 2.0 - 40.0))
            .join("   versus   "),
        (Some(operator), None) => ink.fit_name(painter, &operator.name, room.width()).to_owned(),
        (None, _) => ink.fit_taskmanager(painter, full_name, scene.lanes[0].reach.shared_id_parts, room.width()),
    };
    let painted = ink.left(painter, room, &title);
    if is_cause {
        cause_tag(painter, rect.with_min_x(painted.right() + 10.0), palette);
    }
    let title_link = (!group.key.is_empty()).then(|| {
        let target = || {
            if group.operator.is_some() {
                Link::Operator(group.key.clone(), None)
            } else {
                Link::taskmanager(&group.key)
            }
        };
        quiet_link(ui, painted, ("group", number), || title.clone(), target, commands)
            .on_hover_ui_at_pointer(|ui| long_text(ui, full_name))
    });

    let id = Some(&*group.key).filter(|key| !key.is_empty());
    for part in [&response].into_iter().chain(&title_link) {
        match group.operator {
            Some(_) => copy_menu(part, &[("operator name", Some(full_name)), ("vertex id", id)]),
            None => copy_menu(part, &[("TaskManager id", id)]),
        }
    }
    let explained = response.on_hover_ui_at_pointer(|ui| {
        long_text(ui, full_name);
        ui.weak(&summary);
        ui.weak(if group.is_collapsed {
            "The bar is its slowest subtask. Click to expand."
        } else {
            "Click to collapse; right-click to copy."
        });
    });
    explained.clicked()
}

fn full_name(group: &Group) -> &str {
    match &group.operator {
        Some(operator) => operator.name.full(),
        None if group.key.is_empty() => "Unknown TaskManager",
        None => &group.key,
    }
}

/// "6 / 6 · max 29 ms"
fn describe(tally: &Tally) -> String {
    let running = tally.subtasks - tally.finished;
    let max =
        |slowest: Millis| format!("{} {slowest}", if tally.acknowledged < running { "slowest ack" } else { "max" });
    let parts = [
        (tally.subtasks == 0).then(|| "absent".to_owned()),
        (running > 0).then(|| format!("{} / {}", thousands(tally.acknowledged.into()), thousands(running.into()))),
        (tally.finished > 0).then(|| format!("{} finished", thousands(tally.finished.into()))),
        tally.slowest_ack.map(max),
    ];
    parts.into_iter().flatten().collect::<Vec<String>>().join(" · ")
}
