//! A bar for every subtask of one checkpoint, or of two side by side.

mod axis;
mod bars;
mod filter;
mod labels;
mod lines;
mod menu;
mod minimap;
mod numbers;
mod tooltip;

use std::sync::Arc;

use eframe::egui::{Align, Button, Layout, Rangef, Rect, Ui, UiBuilder, vec2};

use self::axis::TimeAxis;
use self::lines::{Arrangement, Cell, GroupBy, Line, Lines, SortKey};
use self::minimap::{MINIMAP_POINTS, Minimap};
use self::tooltip::BarTooltip;
use super::buttons::command_button;
use crate::analysis::diagnosis::Place;
use crate::analysis::metric::Metric;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::widgets::controls::{choice, filter_field};
use crate::gui::kit::widgets::layout::{message, take};
use crate::gui::kit::widgets::marks::legend;
use crate::gui::kit::widgets::table::{HEADER_HEIGHT, Sort};
use crate::gui::kit::widgets::virtual_rows::{VirtualRows, Window};
use crate::gui::state::{Commands, MenuCommand, Shown};
use crate::model::{CheckpointDetail, CheckpointKey, Phase, SubtaskRef, SubtaskStatus};

const ROW_HEIGHT: f32 = 20.0;
const ROWS_BELOW_INTEREST: usize = 2;
const LANE_GAP: f32 = 14.0;
const MINIMAP_FROM_ROWS: usize = 80;

#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// Beside the axis.
    pub with_legend: bool,
    pub cause: Option<&'a Place>,
    /// The job has loaded, so `cause` is final.
    pub is_settled: bool,
}

pub struct Timeline {
    arrangement: Arrangement,
    /// The same rows as numbers instead of bars.
    as_table: bool,
    axis: TimeAxis,
    rows: VirtualRows,
    lines: Memo<(Vec<Same<CheckpointDetail>>, Arrangement), Arc<Lines>>,
    tooltip: BarTooltip,
    minimap: Minimap,
    is_held: bool,
    is_first_showing: bool,
    to_reveal: Option<(CheckpointKey, Place)>,
    /// The subtask that was last brought into view.
    revealed: Option<SubtaskRef>,
}

impl Default for Timeline {
    fn default() -> Self {
        Self::sorted(Sort { key: SortKey::Metric(Metric::Duration), descending: true })
    }
}

impl Timeline {
    /// Two checkpoints have no common order but the index.
    pub fn for_comparison() -> Self {
        Self::sorted(Sort { key: SortKey::Index, descending: false })
    }

    fn sorted(sort: Sort<SortKey>) -> Self {
        Self {
            arrangement: Arrangement::sorted(sort),
            as_table: false,
            axis: TimeAxis::default(),
            rows: VirtualRows::default(),
            lines: Memo::default(),
            tooltip: BarTooltip::default(),
            minimap: Minimap::default(),
            is_held: false,
            is_first_showing: true,
            to_reveal: None,
            revealed: None,
        }
    }

    /// As of the last frame. New data then waits, so that nothing moves while it is being read.
    pub fn is_held(&self) -> bool {
        self.is_held
    }

    /// Call on each frame before drawing, so that a timeline that is not drawn holds nothing back.
    pub fn release_pointer(&mut self) {
        self.is_held = false;
    }

    /// Once the checkpoint is shown, scrolls to the place and selects its subtask.
    pub fn reveal(&mut self, checkpoint: CheckpointKey, place: Place) {
        self.arrangement =
            Arrangement { group_by: self.arrangement.group_by, ..Arrangement::sorted(self.arrangement.sort) };
        self.to_reveal = Some((checkpoint, place));
        self.axis.fit();
    }

    /// Scrolls to what the user asked for, or at first to what is wrong, which may be far down.
    fn scroll_to_interest(&mut self, lines: &Lines, lanes: &[Shown], extras: Extras<'_>, height: f32) {
        let [lane] = lanes else { return };
        let in_place = |place: &Place| {
            let is_there =
                |subtask: &SubtaskRef| place.covers(&subtask.operator, subtask.index, subtask.taskmanager.as_deref());
            let on_path = lane
                .detail
                .checkpoint
                .critical_path()
                .iter()
                .filter(|charge| is_there(&charge.subtask))
                .max_by_key(|charge| charge.time);
            let is_worst = |subtask: &SubtaskRef| on_path.is_none_or(|charge| charge.subtask == *subtask);
            lines.find(|cell| Some(cell.name(lane)).filter(|subtask| is_there(subtask) && is_worst(subtask)))
        };
        let line = if let Some((_, place)) = self.to_reveal.take_if(|(key, _)| *key == lane.detail.checkpoint.key) {
            let found = in_place(&place);
            self.revealed = found.as_ref().map(|(_, subtask)| subtask.clone());
            found.map(|(line, _)| line)
        } else if extras.is_settled && std::mem::take(&mut self.is_first_showing) && self.rows.offset_points() == 0.0 {
            let missing =
                || lines.find(|cell| matches!(cell.subtask(lane).status, SubtaskStatus::Missing).then_some(()));
            extras.cause.and_then(in_place).map(|(line, _)| line).or_else(|| Some(missing()?.0))
        } else {
            None
        };
        if let Some(line) = line {
            let rows_in_view = (height / ROW_HEIGHT) as usize;
            let top_row =
                if line + ROWS_BELOW_INTEREST <= rows_in_view { 0 } else { line.saturating_sub(rows_in_view / 3) };
            self.rows.scroll_to(top_row as f32 * ROW_HEIGHT);
        }
    }

    pub fn fit(&mut self) {
        self.axis.fit();
    }

    /// For a left-to-right bar. A comparison has fewer controls, because its two sides ran in different places.
    pub fn controls(&mut self, ui: &mut Ui, is_comparison: bool, commands: &mut Commands) {
        let before = (self.arrangement.group_by, self.arrangement.sort, self.arrangement.filter.clone());
        let arrangement = &mut self.arrangement;
        if !is_comparison {
            let groupings = [GroupBy::Operator, GroupBy::TaskManager, GroupBy::Nothing];
            choice(ui, "Group", "How the subtasks are grouped", &mut arrangement.group_by, groupings, |by| {
                by.label().to_owned()
            });
        }
        let metrics = [Metric::Duration]
            .into_iter()
            .chain(Phase::ALL.map(Metric::Phase))
            .chain([Metric::Blocking, Metric::StateSize]);
        let sorts = metrics.map(|metric| Sort { key: SortKey::Metric(metric), descending: true });
        choice(
            ui,
            "Sort",
            "The order of the subtasks in each group",
            &mut arrangement.sort,
            [Sort { key: SortKey::Index, descending: false }].into_iter().chain(sorts),
            sort_label,
        );
        filter_field(ui, &mut arrangement.filter, "Filter subtasks", true).on_hover_text(
            "Words match operators, TaskManagers and states such as \"missing\"; a number matches a subtask's index.",
        );
        if before != (arrangement.group_by, arrangement.sort, arrangement.filter.clone()) {
            self.rows.scroll_to(0.0);
        }

        let fold = if arrangement.folds.all_collapsed { "Expand" } else { "Collapse" };
        if ui
            .add_enabled(arrangement.group_by != GroupBy::Nothing, Button::new(fold))
            .on_hover_text(format!("{fold} every group"))
            .clicked()
        {
            arrangement.folds.toggle_all();
        }
        if !is_comparison
            && ui
                .button(if self.as_table { "Bars" } else { "Table" })
                .on_hover_text("Switch between bars and numbers")
                .clicked()
        {
            self.as_table = !self.as_table;
        }
        if self.axis.is_zoomed() && !self.as_table {
            command_button(ui, MenuCommand::Fit, commands);
        }
    }

    /// The left and right edges of each lane's bars, within `span`.
    pub fn lane_spans(span: Rangef, lanes: usize) -> Vec<Rangef> {
        let left = span.min + labels::gutter_width(span.span(), lanes);
        let width = (span.max - left + LANE_GAP) / lanes.max(1) as f32;
        (0..lanes).map(|n| Rangef::new(left + n as f32 * width, left + (n + 1) as f32 * width - LANE_GAP)).collect()
    }

    /// Fills the space that is left, with one lane or two.
    pub fn show(&mut self, ui: &mut Ui, lanes: &[Shown], extras: Extras<'_>, commands: &mut Commands) {
        let key = (lanes.iter().map(|lane| Same::new(&lane.detail)).collect(), self.arrangement.clone());
        let lines = self.lines.get(key, || Arc::new(Lines::new(lanes, &self.arrangement))).clone();
        self.scroll_to_interest(&lines, lanes, extras, ui.available_height() - HEADER_HEIGHT);
        let mut space = ui.available_rect_before_wrap();
        if !self.as_table && lines.lines.len() >= MINIMAP_FROM_ROWS {
            let rect = space.with_min_x(space.right() - MINIMAP_POINTS).with_min_y(space.top() + HEADER_HEIGHT);
            let in_view = (self.rows.offset_points() / ROW_HEIGHT, rect.height() / ROW_HEIGHT);
            if let Some(row) = self.minimap.show(ui, rect, &lines, lanes, in_view) {
                self.rows.center_on(row, ROW_HEIGHT, rect.height());
            }
            space.max.x = rect.left() - 6.0;
        }
        let ui = &mut ui.new_child(UiBuilder::new().id_salt("rows").max_rect(space));
        let revealed = self.revealed.clone();
        let scene = Scene {
            lanes,
            lines: &lines,
            group_by: self.arrangement.group_by,
            cause: extras.cause,
            revealed: revealed.as_ref(),
        };

        let spans = Self::lane_spans(ui.available_rect_before_wrap().x_range(), lanes.len());
        let waits = lanes
            .iter()
            .zip(&lines.is_waiting)
            .filter_map(|(lane, &is_waiting)| bars::waited(lane).filter(|_| is_waiting));
        self.axis.set_extent(waits.fold(lines.latest_report, Ord::max), &spans);
        let grid = if self.as_table {
            Some(numbers::header(ui, &scene, &mut self.arrangement.sort))
        } else {
            let ruler = take(ui, HEADER_HEIGHT);
            spans.iter().for_each(|&span| self.axis.paint_ruler(ui, Rect::from_x_y_ranges(span, ruler.y_range())));
            if let Some(first) = spans.first().filter(|_| extras.with_legend) {
                let beside = UiBuilder::new().max_rect(ruler.with_max_x(first.min - 30.0).translate(vec2(0.0, 2.0)));
                let ui = &mut ui.new_child(beside.layout(Layout::right_to_left(Align::Center)));
                ui.spacing_mut().item_spacing.x = 6.0;
                legend(ui);
            }
            None
        };
        if lines.lines.is_empty() {
            return message(
                ui,
                "No subtask matches the filter",
                "Change the filter, or press Escape in it to clear it.",
                |_| (),
            );
        }

        let pointer = ui
            .ctx()
            .pointer_hover_pos()
            .filter(|_| lanes.len() > 1 && ui.rect_contains_pointer(ui.available_rect_before_wrap()));
        let offset_points = pointer.and_then(|at| Some(at.x - spans.iter().find(|span| span.contains(at.x))?.min));
        self.axis.pointed_at_ms =
            offset_points.map(|points| self.axis.range_ms().0 + f64::from(points) * self.axis.ms_per_point());

        let mut dragged_points = 0.0;
        self.rows.show(ui, lines.lines.len(), ROW_HEIGHT, |ui, window| {
            let pinned = scene.pinned_group(window);
            match &grid {
                Some(grid) => numbers::paint(ui, &scene, window, grid, commands),
                None => {
                    labels::paint_subtasks(ui, &scene, window, commands);
                    for (lane, &span) in spans.iter().enumerate() {
                        let covered = pinned.map_or(Rect::NOTHING, |(_, rect)| rect);
                        let lane = bars::Lane { scene: &scene, window, number: lane, span, covered };
                        dragged_points += lane.show(ui, &mut self.axis, &mut self.tooltip, commands);
                    }
                }
            }
            let in_view = window.rows.clone().filter_map(|row| match lines.lines[row] {
                Line::Group(group) if pinned.is_none_or(|(top, _)| top != group) => Some((group, window.row_rect(row))),
                _ => None,
            });
            for (group, rect) in in_view.chain(pinned) {
                let bar_spans = grid.is_none().then_some((spans.as_slice(), &self.axis));
                if labels::group_header(ui, &scene, group, rect, bar_spans, commands) {
                    self.arrangement.folds.toggle(&lines.groups[group].key);
                    ui.ctx().request_repaint();
                }
            }
        });
        self.is_held = self.rows.is_held;
        if dragged_points != 0.0 {
            self.rows.scroll_by(-dragged_points);
        }
    }
}

/// What one frame of the timeline draws.
struct Scene<'a> {
    lanes: &'a [Shown],
    lines: &'a Lines,
    group_by: GroupBy,
    cause: Option<&'a Place>,
    revealed: Option<&'a SubtaskRef>,
}

impl Scene<'_> {
    /// A cause that is a whole operator is tagged on its header instead, if it has one.
    fn is_cause(&self, cell: Cell, lane: &Shown) -> bool {
        let subtask = cell.subtask(lane);
        let is_on_header =
            |place: &Place| self.group_by == GroupBy::Operator && place.operator.is_some() && place.subtask.is_none();
        self.cause.is_some_and(|place| {
            !is_on_header(place)
                && place.covers(&cell.rows(lane).operator.id, subtask.index, subtask.taskmanager.as_deref())
        })
    }

    fn is_revealed(&self, cell: Cell, lane: &Shown) -> bool {
        self.revealed.is_some_and(|subtask| cell.is(subtask, lane))
    }

    /// The group whose header stays at the top while its rows scroll by, until the next one pushes it out.
    fn pinned_group(&self, window: &Window) -> Option<(usize, Rect)> {
        let group = self.lines.group_at(window.rows.start)?;
        let rect = window.viewport.with_max_y(window.viewport.top() + window.row_height);
        let next_is_header = matches!(self.lines.lines.get(window.rows.start + 1), Some(Line::Group(_)));
        Some((group, if next_is_header { window.row_rect(window.rows.start) } else { rect }))
    }
}

fn sort_label(sort: &Sort<SortKey>) -> String {
    match (sort.key, sort.descending) {
        (SortKey::Index, false) => "By index".to_owned(),
        (SortKey::Index, true) => "By index, reversed".to_owned(),
        (SortKey::TaskManager, _) => "By TaskManager".to_owned(),
        (SortKey::Metric(Metric::Duration), true) => "Slowest first".to_owned(),
        (SortKey::Metric(Metric::StateSize), true) => "Largest first".to_owned(),
        (SortKey::Metric(metric), true) => format!("Most {} first", metric.label(true).to_lowercase()),
        (SortKey::Metric(metric), false) => format!("Least {} first", metric.label(true).to_lowercase()),
    }
}
