//! All the rows at once, beside the few in view. Each line of it shows the worst of the rows that it stands for.

use std::sync::Arc;

use eframe::egui::{CursorIcon, Mesh, Rect, Sense, Stroke, StrokeKind, Ui, pos2};

use super::labels::spoken_name;
use super::lines::{Line, Lines, present, sort_value};
use crate::analysis::metric::Metric;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme::Palette;
use crate::gui::kit::widgets::text::announce;
use crate::gui::state::Shown;
use crate::model::{CheckpointStatus, Millis};

pub const MINIMAP_POINTS: f32 = 56.0;
const LINE_POINTS: f32 = 2.0;

/// A row, and its subtask's time, which is the largest there is when it has not reported.
type Worst = Option<(usize, u64)>;

#[derive(Default)]
pub struct Minimap(Memo<(Same<Lines>, usize), Vec<Worst>>);

fn bins(lines: &Lines, lanes: &[Shown], count: usize) -> Vec<Worst> {
    let mut bins: Vec<Worst> = vec![None; count];
    for (row, line) in lines.lines.iter().enumerate() {
        let cells = match *line {
            Line::Subtask(cells) => cells,
            Line::Group(group) if lines.groups[group].is_collapsed => {
                lines.groups[group].tallies.map(|tally| tally.worst)
            }
            Line::Group(_) => continue,
        };
        let ms =
            present(cells, lanes).filter_map(|(cell, lane)| sort_value(cell.subtask(lane), Metric::Duration)).max();
        let bin = &mut bins[row * count / lines.lines.len()];
        if ms > bin.map(|(_, worst_ms)| worst_ms) {
            *bin = ms.map(|ms| (row, ms));
        }
    }
    bins
}

impl Minimap {
    /// `in_view` is the first row in view and how many there are. Returns the row that the user has picked.
    pub fn show(
        &mut self,
        ui: &Ui,
        rect: Rect,
        lines: &Arc<Lines>,
        lanes: &[Shown],
        in_view: (f32, f32),
    ) -> Option<usize> {
        let (rows, palette) = (lines.lines.len(), Palette::of(ui));
        let count = ((rect.height() / LINE_POINTS) as usize).clamp(1, rows);
        let bins = self.0.get((Same::new(lines), count), || bins(lines, lanes, count));
        let has_failed = lanes.iter().any(|lane| lane.detail.checkpoint.status == CheckpointStatus::Failed);
        let (line_points, mut mesh) = (rect.height() / count as f32, Mesh::default());
        mesh.add_colored_rect(rect, palette.page);
        for (n, (_, ms)) in bins.iter().enumerate().filter_map(|(n, worst)| Some((n, (*worst)?))) {
            let width = (rect.width() * ms as f32 / lines.latest_report.0.max(1) as f32).clamp(1.0, rect.width());
            let color = match ms {
                u64::MAX if has_failed => palette.failure,
                u64::MAX => palette.warning,
                _ => palette.weak.gamma_multiply(0.6),
            };
            mesh.add_colored_rect(
                Rect::from_min_size(
                    pos2(rect.left(), rect.top() + n as f32 * line_points),
                    (width, line_points).into(),
                ),
                color,
            );
        }
        ui.painter().add(mesh);
        let y = |row: f32| rect.top() + rect.height() * row / rows as f32;
        let window =
            Rect::from_x_y_ranges(rect.x_range(), y(in_view.0)..=y(in_view.0 + in_view.1).max(y(in_view.0) + 3.0));
        ui.painter().rect_stroke(window, 0.0, Stroke::new(1.0, palette.accent), StrokeKind::Outside);

        announce(ui, rect, "minimap", || "Overview of all rows".to_owned());
        let response = ui
            .interact(rect, ui.make_persistent_id("pick"), Sense::CLICK | Sense::DRAG)
            .on_hover_cursor(CursorIcon::PointingHand);
        let pointer = response.interact_pointer_pos().or(response.hover_pos())?;
        let bin = (((pointer.y - rect.top()) / line_points) as usize).min(count - 1);
        // A line is too thin to hit, so the worst of its neighbours counts too.
        let reach = usize::from(line_points < 4.0);
        let (row, ms) = bins[bin.saturating_sub(reach)..=(bin + reach).min(count - 1)]
            .iter()
            .flatten()
            .copied()
            .max_by_key(|&(_, ms)| ms)?;
        let is_picked = response.clicked() || response.dragged();
        response.on_hover_ui_at_pointer(|ui| {
            let name = if let Line::Subtask(cells) = lines.lines[row] {
                present(cells, lanes).next().map(|(cell, lane)| spoken_name(cell, lane))
            } else {
                None
            };
            let time = if ms == u64::MAX { "no acknowledgement".to_owned() } else { Millis(ms).to_string() };
            ui.label(format!("The worst here: {}, {time}", name.as_deref().unwrap_or("a collapsed group")));
            ui.weak("All the rows, each line by its worst. Click to go there.");
        });
        is_picked.then_some(row)
    }
}
