//! One lane of bars.

use eframe::egui::{Color32, CursorIcon, Painter, Rangef, Rect, Sense, Stroke, Ui, UiBuilder, vec2};
use egui_plot::{Bar, BarChart, Plot, PlotBounds};

use super::Scene;
use super::axis::TimeAxis;
use super::labels::spoken_name;
use super::lines::{Cell, Line};
use super::menu::row_menu;
use super::tooltip::BarTooltip;
use crate::analysis::compare::SIDE_NAMES;
use crate::gui::kit::theme::{self, Palette, phase_color};
use crate::gui::kit::widgets::marks::hatch;
use crate::gui::kit::widgets::text::{Ink, announce};
use crate::gui::kit::widgets::virtual_rows::Window;
use crate::gui::state::{Commands, NavigationCommand, Shown};
use crate::model::{CheckpointStatus, Millis, Phase, Subtask, SubtaskStatus};

const BAR_POINTS: f32 = 12.0;
const STRIPE_POINTS: f32 = 3.0;
/// A quick subtask's bar is stretched to this, so that it never vanishes.
const MIN_BAR_POINTS: f64 = 2.0;

/// How long a subtask that has not reported has been waited for: until now, or until the failure.
pub fn waited(lane: &Shown) -> Option<Millis> {
    lane.detail.checkpoint.elapsed(lane.as_of)
}

/// The phases of a subtask's bar, as (phase, start, length) in ms.
pub fn segments(subtask: &Subtask, axis: &TimeAxis) -> impl Iterator<Item = (Phase, f64, f64)> {
    let shortest_ms = MIN_BAR_POINTS * axis.ms_per_point();
    subtask.report().into_iter().flat_map(move |report| {
        let stretch = (shortest_ms / report.timings.end_to_end.0.max(1) as f64).max(1.0);
        let spans = report.breakdown.phases.spans().filter(|&(_, _, length)| length > Millis::ZERO);
        spans.map(move |(phase, start, length)| (phase, start.0 as f64 * stretch, length.0 as f64 * stretch))
    })
}

pub fn bar_y(row: Rect) -> Rangef {
    Rangef::point(row.center().y).expand(BAR_POINTS / 2.0)
}

/// What a bar has besides its phases: hatching for the unknown, the stripe of overlapped alignment, and its label.
/// `rect` is the lane's part of the row. Returns the bar's area.
pub fn decorate(
    painter: &Painter,
    palette: &Palette,
    axis: &TimeAxis,
    rect: Rect,
    subtask: &Subtask,
    lane: &Shown,
) -> Rect {
    let area = |from: Millis, to: Millis| {
        let [left, right] = [from, to].map(|ms| axis.x(rect.x_range(), ms.0 as f64));
        Rect::from_x_y_ranges(left..=right.max(left + MIN_BAR_POINTS as f32), bar_y(rect))
    };
    let has_failed = lane.detail.checkpoint.status == CheckpointStatus::Failed;
    let unknown_color = if has_failed { palette.failure } else { palette.weak };
    let (end, label, color) = match &subtask.status {
        SubtaskStatus::Finished => (Millis::ZERO, "finished".to_owned(), palette.weak),
        SubtaskStatus::Missing => {
            let end = waited(lane).unwrap_or_default();
            hatch(painter, area(Millis::ZERO, end), unknown_color);
            (end, if has_failed { "no ack" } else { "waiting" }.to_owned(), unknown_color)
        }
        SubtaskStatus::Aborted(report) => {
            hatch(painter, area(report.breakdown.phases.known_total(), report.timings.end_to_end), unknown_color);
            (report.timings.end_to_end, "aborted".to_owned(), unknown_color)
        }
        SubtaskStatus::Acknowledged(report) if report.breakdown.clock_ahead.is_some() => {
            (report.timings.end_to_end, format!("{} ⚠", report.timings.end_to_end), palette.warning)
        }
        SubtaskStatus::Acknowledged(report) => {
            (report.timings.end_to_end, report.timings.end_to_end.to_string(), palette.weak)
        }
    };
    if let Some(breakdown) =
        subtask.report().map(|report| &report.breakdown).filter(|b| b.overlapped_alignment > Millis::ZERO)
    {
        let before = [Phase::Trigger, Phase::Align].map(|phase| breakdown.phases.get(phase).unwrap_or_default());
        let start = before[0].saturating_add(before[1]);
        let stripe = area(start, start.saturating_add(breakdown.overlapped_alignment).min(end));
        painter.rect_filled(stripe.with_min_y(stripe.bottom() - STRIPE_POINTS), 0.0, phase_color(Phase::Align));
    }
    let bar = area(Millis::ZERO, end);
    let ink = Ink::new(theme::small(), color);
    // Zoomed in, a label stays in view on the side where its bar ends.
    let left = (bar.right() + 7.0).max(rect.left() + 4.0);
    if left + ink.width(painter, &label) <= rect.right() {
        ink.left(painter, rect.with_min_x(left), &label);
    } else {
        // The arrow says that the bar goes on.
        let label = if bar.right() > rect.right() { format!("→ {label}") } else { label };
        let label_width = ink.width(painter, &label);
        let backing = Rect::from_x_y_ranges(rect.right() - label_width - 8.0..=rect.right(), bar.y_range().expand(1.0));
        painter.rect_filled(backing, 0.0, palette.card);
        ink.right(painter, rect, &label);
    }
    bar
}

pub struct Lane<'a> {
    pub scene: &'a Scene<'a>,
    pub window: &'a Window,
    pub number: usize,
    pub span: Rangef,
    /// Hidden behind a group's header.
    pub covered: Rect,
}

impl Lane<'_> {
    /// Returns how far the user dragged it down, in points.
    pub fn show(&self, ui: &mut Ui, axis: &mut TimeAxis, tooltip: &mut BarTooltip, commands: &mut Commands) -> f32 {
        let (shown, palette) = (&self.scene.lanes[self.number], Palette::of(ui));
        let rect = Rect::from_x_y_ranges(self.span, self.window.viewport.y_range());
        let ui = &mut ui.new_child(UiBuilder::new().id_salt(("lane", self.number)).max_rect(rect));
        ui.shrink_clip_rect(rect);
        self.plot(ui, axis, rect);
        if let Some(ms) = axis.pointed_at_ms {
            ui.painter().vline(axis.x(self.span, ms), rect.y_range(), Stroke::new(1.0, palette.weak));
        }

        // egui_plot's own hover takes the last series within 5 px, which is often the row next door.
        let response = ui.interact(rect, ui.make_persistent_id("pointer"), Sense::CLICK | Sense::DRAG);
        let pointer = response.hover_pos().filter(|&at| !self.covered.contains(at) && !response.dragged());
        let menu_id = response.id.with("menu");
        for (row, cell) in self.cells() {
            let row_rect = Rect::from_x_y_ranges(self.span, self.window.row_rect(row).y_range());
            let subtask = cell.subtask(shown);
            let bar = decorate(ui.painter(), palette, axis, row_rect, subtask, shown);
            announce(ui, bar, row, || format!("Bar of {}", spoken_name(cell, shown)));
            if let Some(pointer) = pointer.filter(|at| (row_rect.top()..row_rect.bottom()).contains(&at.y)) {
                let under_pointer = segments(subtask, axis).find(|&(_, start, length)| {
                    (axis.x(self.span, start)..axis.x(self.span, start + length)).contains(&pointer.x)
                });
                if !response.context_menu_opened() {
                    tooltip.show(&response, shown, cell, under_pointer.map(|(phase, ..)| phase), self.other_side(row));
                }
                if response.secondary_clicked() {
                    ui.data_mut(|data| data.insert_temp(menu_id, row));
                }
            }
        }
        let clicked_row: Option<usize> = ui.data(|data| data.get_temp(menu_id));
        if let Some((_, cell)) = self.cells().find(|&(row, _)| Some(row) == clicked_row) {
            let before = commands.0.len();
            row_menu(&response, cell, shown, commands);
            if self.scene.lanes.len() > 1 && commands.0.len() > before {
                commands.0.insert(before, NavigationCommand::ShowSide(self.number).into());
            }
        }
        if response.dragged() {
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        }
        axis.navigate(ui, &response);
        response.drag_delta().y
    }

    /// How the same subtask fared in the other lane, if there is one.
    fn other_side(&self, row: usize) -> Option<String> {
        let other = 1 - self.number;
        let (Line::Subtask(cells), Some(lane)) = (self.scene.lines.lines[row], self.scene.lanes.get(other)) else {
            return None;
        };
        let subtask = cells[other].map(|cell| cell.subtask(lane));
        let outcome = subtask.map_or("no such subtask".to_owned(), |subtask| match subtask.acknowledgement() {
            Some(report) => {
                let phases =
                    report.breakdown.phases.spans().map(|(phase, _, time)| format!(" · {} {time}", phase.name()));
                report.timings.end_to_end.exact() + &phases.collect::<String>()
            }
            None => subtask.status.name().to_owned(),
        });
        Some(format!("{}: {outcome}", SIDE_NAMES[other]))
    }

    /// The visible rows that have a subtask in this lane.
    fn cells(&self) -> impl Iterator<Item = (usize, Cell)> {
        self.window.rows.clone().filter_map(|row| match self.scene.lines.lines[row] {
            Line::Subtask(cells) => Some((row, cells[self.number]?)),
            Line::Group(_) => None,
        })
    }

    /// x is in ms, and y in points up from the top of the screen.
    fn plot(&self, ui: &mut Ui, axis: &TimeAxis, rect: Rect) {
        let shown = &self.scene.lanes[self.number];
        let (start_ms, end_ms) = axis.range_ms();
        let bars = self.cells().flat_map(|(row, cell)| {
            let y = -f64::from(self.window.row_rect(row).center().y);
            segments(cell.subtask(shown), axis).filter_map(move |(phase, start, length)| {
                let (from, to) = (start.max(start_ms), (start + length).min(end_ms));
                let bar = Bar::new(y, to - from).base_offset(from).width(f64::from(BAR_POINTS));
                (from < to)
                    .then(|| bar.horizontal().fill(phase_color(phase)).stroke(Stroke::new(0.0, Color32::TRANSPARENT)))
            })
        });
        let chart = BarChart::new("phases", bars.collect()).horizontal().allow_hover(false);
        let ticks = axis.ticks();
        let bounds = PlotBounds::from_min_max([start_ms, -f64::from(rect.bottom())], [end_ms, -f64::from(rect.top())]);
        let plot = Plot::new("bars")
            .min_size(vec2(1.0, 1.0))
            .width(rect.width())
            .height(rect.height())
            .sense(Sense::hover())
            .allow_zoom(false)
            .allow_scroll(false)
            .allow_drag(false)
            .allow_boxed_zoom(false)
            .show_axes(false)
            .show_x(false)
            .show_y(false)
            .show_crosshair(false)
            .show_background(false)
            .show_grid([true, false])
            .grid_color(Palette::of(ui).line)
            .grid_fade(0.0)
            .x_grid_spacer(move |_| ticks.clone());
        plot.show(ui, |plot| {
            plot.set_plot_bounds(bounds);
            plot.bar_chart(chart);
        });
    }
}
