//! Paints a flame graph from the root down.

use std::ops::Range;

use eframe::egui::{Align2, CursorIcon, PopupAnchor, Rect, Sense, Tooltip, Ui, vec2};

use crate::analysis::frames::{is_own_code, without_package};
use crate::gui::kit::memo::Memo;
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::clipboard::copy_menu;
use crate::gui::kit::widgets::controls::filter_field;
use crate::gui::kit::widgets::layout::caption;
use crate::gui::kit::widgets::text::{Ink, announce, long_text};
use crate::gui::kit::widgets::virtual_rows::VirtualRows;
use crate::model::{FlameFrame, FlameGraph, Timestamp, counted, percent};

const ROW_HEIGHT: f32 = 19.0;
const MIN_LABELLED_POINTS: f32 = 34.0;

#[derive(Default)]
pub struct FlameChart {
    search: String,
    /// The samples that fill the width, with the time of the graph that they are of.
    zoom: Option<(Timestamp, Range<u64>)>,
    rows: VirtualRows,
    matched_samples: Memo<(Timestamp, String), u64>,
    pointed_at: Option<String>,
    has_been_shown: bool,
}

fn span(frame: &FlameFrame) -> Range<u64> {
    frame.start..frame.start.saturating_add(frame.samples)
}

fn total(graph: &FlameGraph) -> u64 {
    graph.levels.first().and_then(|level| level.first()).map_or(0, |root| root.samples).max(1)
}

/// A stack with several matching frames counts once.
fn samples_matching(graph: &FlameGraph, search: &str) -> u64 {
    let mut spans: Vec<Range<u64>> =
        graph.levels.iter().flatten().filter(|frame| frame.name.to_lowercase().contains(search)).map(span).collect();
    spans.sort_by_key(|span| span.start);
    spans
        .into_iter()
        .fold((0, 0), |(sum, end), span| (sum + span.end.saturating_sub(span.start.max(end)), span.end.max(end)))
        .0
}

impl FlameChart {
    pub fn controls(&mut self, ui: &mut Ui, graph: &FlameGraph) {
        let is_changed = filter_field(ui, &mut self.search, "Search frames", false)
            .on_hover_text("Marks the methods whose names have this text.")
            .changed();
        let search = self.search.trim().to_lowercase();
        if !search.is_empty() {
            let matched =
                *self.matched_samples.get((graph.ended_at, search.clone()), || samples_matching(graph, &search));
            caption(ui, format!("{} of the samples match", percent(matched as f32 / total(graph) as f32)));
            let has_match =
                |level: &Vec<FlameFrame>| level.iter().any(|frame| frame.name.to_lowercase().contains(&search));
            if is_changed && let Some(depth) = graph.levels.iter().position(has_match) {
                self.rows.scroll_to(depth.saturating_sub(2) as f32 * ROW_HEIGHT);
            }
        }
        self.zoom.take_if(|(of, _)| *of != graph.ended_at || ui.button("Zoom out").clicked());
    }

    pub fn show(&mut self, ui: &mut Ui, graph: &FlameGraph) {
        let (palette, search, all) = (Palette::of(ui), self.search.trim().to_lowercase(), total(graph));
        if !std::mem::replace(&mut self.has_been_shown, true) {
            // Every task's stack starts with the same long trunk of Flink's own.
            let is_trunk = |level: &&Vec<FlameFrame>| {
                level.iter().any(|frame| frame.samples >= all - all / 10 && !is_own_code(&frame.name))
            };
            self.rows.scroll_to(
                graph.levels.iter().skip(1).take_while(is_trunk).count().saturating_sub(1) as f32 * ROW_HEIGHT,
            );
        }
        let shown = self.zoom.clone().map_or(0..all, |(_, span)| span);
        self.rows.show(ui, graph.levels.len(), ROW_HEIGHT, |ui, window| {
            let response = ui.interact(window.viewport, ui.make_persistent_id("flame"), Sense::CLICK);
            let per_sample = (window.viewport.width() - 10.0) / (shown.end - shown.start).max(1) as f32;
            let x = |sample: u64| {
                window.viewport.left() + (sample.clamp(shown.start, shown.end) - shown.start) as f32 * per_sample
            };
            for depth in window.rows.clone() {
                let mut painted_until = f32::MIN;
                for frame in
                    graph.levels[depth].iter().filter(|frame| span(frame).end > shown.start && frame.start < shown.end)
                {
                    let left = x(frame.start).max(painted_until);
                    let is_match = !search.is_empty() && frame.name.to_lowercase().contains(&search);
                    if x(span(frame).end) < left && !is_match {
                        continue;
                    }
                    let rect = Rect::from_x_y_ranges(
                        left..=(x(span(frame).end) - 1.0).max(left + 1.0),
                        window.row_rect(depth).y_range().shrink(0.5),
                    );
                    painted_until = rect.right();
                    let fill = match depth > 0 && is_own_code(&frame.name) {
                        _ if is_match => palette.accent,
                        true => palette.raised.lerp_to_gamma(palette.warning, 0.7),
                        false => palette.hovered,
                    };
                    ui.painter().rect_filled(rect, 0.0, fill);
                    let share = || percent(frame.samples as f32 / all as f32);
                    if rect.width() >= MIN_LABELLED_POINTS {
                        let name = without_package(&frame.name);
                        Ink::new(theme::small(), theme::text_on(fill)).paint(
                            ui.painter(),
                            rect.shrink2(vec2(4.0, 0.0)),
                            Align2::LEFT_CENTER,
                            name,
                        );
                        announce(ui, rect, (depth, frame.start), || format!("Frame {} | {}", frame.name, share()));
                    }
                    if response.hover_pos().is_some_and(|at| rect.contains(at)) && !response.context_menu_opened() {
                        self.pointed_at = Some(frame.name.clone());
                        ui.ctx().set_cursor_icon(CursorIcon::ZoomIn);
                        Tooltip::always_open(ui.ctx().clone(), response.layer_id, response.id, PopupAnchor::Pointer)
                            .gap(16.0)
                            .show(|ui| {
                                long_text(ui, &frame.name);
                                let whose = if depth > 0 && is_own_code(&frame.name) {
                                    " · not Flink's or the JVM's code"
                                } else {
                                    ""
                                };
                                ui.weak(format!(
                                    "{} · {} of all{whose}",
                                    counted(frame.samples as usize, "sample"),
                                    share()
                                ));
                            });
                        if response.clicked() {
                            self.zoom = (depth > 0).then(|| (graph.ended_at, span(frame)));
                        }
                    }
                }
            }
            copy_menu(&response, &[("method", self.pointed_at.as_deref())]);
        });
    }
}
