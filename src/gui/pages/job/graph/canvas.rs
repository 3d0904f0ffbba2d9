//! Paints the graph, and zooms and pans it.

use crate::analysis::search::Search;
use eframe::egui::emath::TSTransform;
use eframe::egui::{
    Align2, Color32, CursorIcon, FontId, Painter, Pos2, Rect, Sense, Shape, Stroke, StrokeKind, Ui, Vec2, vec2,
};

use super::layout::{Edge, LINE_POINTS, Layout, NODE_PADDING};
use super::readings::{Reading, Readings};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::controls::click_area;
use crate::gui::kit::widgets::layout::take;
use crate::gui::kit::widgets::text::{Ink, long_text, or_unknown};
use crate::model::{Operator, OperatorId, percent, thousands};

const ZOOM_RANGE: (f32, f32) = (0.001, 1.6);
/// From here on a box has room for its figures, and an arrow for its label.
const DETAILED_ZOOM: f32 = 0.62;
/// A graph that would be smaller than this starts at its selected operator instead.
const NAMED_ZOOM: f32 = 0.26;
/// At which a large graph starts.
const READING_ZOOM: f32 = 0.8;
const MARGIN_POINTS: f32 = 14.0;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Colouring {
    #[default]
    Load,
    CriticalPath,
}

pub struct Scene<'a> {
    pub layout: &'a Layout,
    pub readings: &'a Readings,
    pub colouring: Colouring,
    pub selected: &'a OperatorId,
    /// With the word on its tag.
    pub cause: Option<(&'a OperatorId, &'static str)>,
    pub search: &'a str,
}

#[derive(Clone, Copy, Default)]
enum Viewpoint {
    /// All of it if that is readable, and otherwise around the selected operator.
    #[default]
    Automatic,
    Fitted,
    /// The place in the graph that is in the middle, and the zoom.
    Chosen(Pos2, f32),
}

#[derive(Default)]
pub struct Canvas {
    viewpoint: Viewpoint,
    selected: Option<OperatorId>,
    search: String,
    /// For each node, whether the search finds it.
    found: Vec<bool>,
}

impl Canvas {
    pub fn fit(&mut self) {
        self.viewpoint = Viewpoint::Fitted;
    }

    /// Fills the space that is left. Returns the operator that was clicked.
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>) -> Option<OperatorId> {
        let rect = take(ui, ui.available_height());
        ui.shrink_clip_rect(rect);
        let to_screen = self.navigate(ui, rect, scene);
        let (palette, painter, mut clicked) = (Palette::of(ui), ui.painter(), None);
        for edge in &scene.layout.edges {
            paint_edge(painter, palette, edge, to_screen, scene);
        }
        for ((operator, place), &is_found) in scene.layout.nodes.iter().zip(&self.found) {
            let place = to_screen * *place;
            if !rect.intersects(place.expand(12.0)) {
                continue;
            }
            let reading = scene.readings.operators.get(&operator.id).copied().unwrap_or_default();
            let tag = scene.cause.filter(|(id, _)| **id == operator.id).map(|(_, word)| word);
            let spoken = || {
                format!(
                    "Operator {}{}: {}",
                    operator.name.label(),
                    tag.map(|word| format!(", {word}")).unwrap_or_default(),
                    figures(reading)
                )
            };
            let response = click_area(ui, place, ui.make_persistent_id(&operator.id), spoken)
                .on_hover_cursor(CursorIcon::PointingHand);
            let mut painter = painter.clone();
            painter.multiply_opacity(if is_found { 1.0 } else { 0.25 });
            Node { operator, reading, tag, place, zoom: to_screen.scaling }.paint(
                &painter,
                palette,
                scene,
                response.hovered(),
            );
            let response = response.on_hover_ui_at_pointer(|ui| {
                long_text(ui, operator.name.full());
                ui.weak(format!("Parallelism {} · {}", operator.parallelism, figures(reading)));
            });
            clicked = response.clicked().then(|| operator.id.clone()).or(clicked);
        }
        clicked
    }

    fn navigate(&mut self, ui: &Ui, rect: Rect, scene: &Scene<'_>) -> TSTransform {
        let (nodes, bounds) = (&scene.layout.nodes, scene.layout.bounds);
        let fitting_zoom =
            ((rect.size() - Vec2::splat(2.0 * MARGIN_POINTS)) / bounds.size()).min_elem().clamp(ZOOM_RANGE.0, 1.0);
        let selected =
            nodes.iter().find(|(operator, _)| operator.id == *scene.selected).map_or(bounds, |(_, place)| *place);
        // No more of the view than necessary is spent beyond the graph's edge, so one that fits stays in the middle.
        let kept_in_view = |center: Pos2, zoom: f32| {
            let play = (bounds.size() / 2.0 - (rect.size() / 2.0 - Vec2::splat(MARGIN_POINTS)) / zoom).max(Vec2::ZERO);
            Rect::from_center_size(bounds.center(), 2.0 * play).clamp(center)
        };
        let (mut center, mut zoom) = match self.viewpoint {
            Viewpoint::Chosen(center, zoom) => (center, zoom),
            Viewpoint::Automatic if fitting_zoom < NAMED_ZOOM => {
                (kept_in_view(selected.center(), READING_ZOOM), READING_ZOOM)
            }
            Viewpoint::Automatic | Viewpoint::Fitted => (bounds.center(), fitting_zoom),
        };
        let before = (center, zoom);

        // What a link or the search has picked may be out of view.
        let mut wanted =
            (self.selected.replace(scene.selected.clone()).as_ref() != Some(scene.selected)).then_some(selected);
        if self.search != scene.search || self.found.len() != nodes.len() {
            let search = Search::new(scene.search);
            let has_words = |operator: &Operator| search.finds([operator.name.full()]);
            (self.search, self.found) =
                (scene.search.to_owned(), nodes.iter().map(|(operator, _)| has_words(operator)).collect());
            let first = nodes.iter().zip(&self.found).find(|(_, is_found)| **is_found && !scene.search.is_empty());
            wanted = first.map(|((_, place), _)| *place).or(wanted);
        }
        if let Some(place) =
            wanted.filter(|place| !Rect::from_center_size(center, rect.size() / zoom).intersects(*place))
        {
            center = place.center();
        }

        let response = ui.interact(rect, ui.make_persistent_id("canvas"), Sense::CLICK | Sense::DRAG);
        center -= response.drag_delta() / zoom;
        if let Some(pointer) = ui.ctx().pointer_hover_pos().filter(|_| ui.rect_contains_pointer(rect)) {
            let (factor, wheel) = ui.input(|input| (input.zoom_delta(), input.smooth_scroll_delta()));
            let new_zoom = (zoom * factor).clamp(fitting_zoom.min(NAMED_ZOOM), ZOOM_RANGE.1);
            center += (pointer - rect.center()) * (1.0 / zoom - 1.0 / new_zoom) - wheel / new_zoom;
            zoom = new_zoom;
        }
        if response.double_clicked() {
            self.fit();
            ui.ctx().request_repaint();
        } else if (center, zoom) != before {
            center = kept_in_view(center, zoom);
            self.viewpoint = if zoom == fitting_zoom { Viewpoint::Fitted } else { Viewpoint::Chosen(center, zoom) };
        }
        TSTransform::new(rect.center().to_vec2() - center.to_vec2() * zoom, zoom)
    }
}

fn figures(reading: Reading) -> String {
    let named = [
        ("busy", reading.busy),
        ("backpressured", reading.backpressured),
        ("of the critical path", reading.critical_path),
    ];
    let known: Vec<String> =
        named.into_iter().filter_map(|(name, share)| Some(format!("{} {name}", percent(share?)))).collect();
    if known.is_empty() { "no metrics".to_owned() } else { known.join(" · ") }
}

/// Whole sizes only, because each size takes room in the font's texture.
fn scaled(mut font: FontId, zoom: f32) -> FontId {
    font.size = (font.size * zoom).round().max(10.0);
    font
}

fn paint_edge(painter: &Painter, palette: &Palette, edge: &Edge, to_screen: TSTransform, scene: &Scene<'_>) {
    let (points, zoom) = (edge.points.iter().map(|&at| to_screen * at).collect::<Vec<Pos2>>(), to_screen.scaling);
    let [.., before, tip] = points[..] else { return };
    if !painter.clip_rect().intersects(Rect::from_points(&points).expand(20.0)) {
        return;
    }
    let color =
        if [&edge.from, &edge.to].contains(&scene.selected) { palette.text } else { palette.weak.gamma_multiply(0.7) };
    painter.line(points, Stroke::new(1.0, color));
    if zoom >= NAMED_ZOOM {
        let back = (before - tip).normalized() * 8.0 * zoom.clamp(0.6, 1.0);
        painter.add(Shape::convex_polygon(
            vec![tip, tip + back + back.rot90() * 0.45, tip + back - back.rot90() * 0.45],
            color,
            Stroke::NONE,
        ));
    }
    if zoom >= DETAILED_ZOOM {
        let rate = scene.readings.records_per_second.get(&(edge.from.clone(), edge.to.clone()));
        let rate = rate.map(|&rate| {
            if rate < 10.0 { format!("{rate:.1}/s") } else { format!("{}/s", thousands(rate.round() as u64)) }
        });
        let (at, font) = (to_screen * edge.label_at, scaled(theme::small(), zoom));
        for (text, align, offset, color) in [
            (edge.ship_strategies.clone(), Align2::CENTER_BOTTOM, -1.5, palette.weak),
            (rate.unwrap_or_default(), Align2::CENTER_TOP, 1.5, palette.text),
        ] {
            let galley = painter.layout_no_wrap(text, font.clone(), color);
            let place = align.anchor_size(at + vec2(0.0, offset), galley.size());
            painter.rect_filled(place, 2.0, palette.card);
            painter.galley(place.min, galley, color);
        }
    }
}

struct Node<'a> {
    operator: &'a Operator,
    reading: Reading,
    tag: Option<&'a str>,
    place: Rect,
    zoom: f32,
}

impl Node<'_> {
    fn paint(&self, painter: &Painter, palette: &Palette, scene: &Scene<'_>, is_hovered: bool) {
        let Self { operator, reading, place, zoom, .. } = *self;
        let shares: &[(&str, Option<f32>, Color32)] = match scene.colouring {
            Colouring::Load => {
                &[("busy", reading.busy, palette.warning), ("backpressured", reading.backpressured, palette.accent)]
            }
            Colouring::CriticalPath => &[("of the critical path", reading.critical_path, palette.warning)],
        };
        let strongest =
            shares.iter().filter_map(|&(_, share, color)| Some((share?, color))).max_by(|a, b| a.0.total_cmp(&b.0));
        let strength = if zoom < NAMED_ZOOM {
            0.9
        } else if painter.ctx().global_style().visuals.dark_mode {
            0.36
        } else {
            0.55
        };
        let fill = strongest.map_or(palette.raised, |(share, color)| {
            palette.raised.lerp_to_gamma(theme::as_fill(color), share * strength)
        });
        let outline = match operator.id == *scene.selected {
            true => Stroke::new(2.0, palette.text),
            false => Stroke::new(1.0, if is_hovered { palette.weak } else { palette.line }),
        };
        // However far out, a box keeps a size that can be seen.
        painter.rect(
            Rect::from_center_size(place.center(), place.size().max(Vec2::splat(4.0))),
            7.0 * zoom,
            fill,
            outline,
            StrokeKind::Inside,
        );
        if let Some(word) = self.tag {
            let ink = Ink::new(theme::strong(10.5), palette.on_accent);
            let tag = Rect::from_center_size(
                place.center_top() - vec2(0.0, if zoom < DETAILED_ZOOM { 8.0 } else { 2.0 }),
                vec2(ink.width(painter, word) + 14.0, 15.0),
            );
            painter.rect_filled(tag, 7.5, palette.warning);
            ink.paint(painter, tag, Align2::CENTER_CENTER, word);
        }
        if zoom < NAMED_ZOOM {
            return;
        }
        let (inner, name) =
            (place.shrink2(NODE_PADDING * zoom), Ink::new(scaled(theme::strong(13.0), zoom), palette.text));
        let line_points = LINE_POINTS * zoom;
        let room = if zoom < DETAILED_ZOOM { inner } else { inner.with_max_y(inner.bottom() - 2.0 * line_points) };
        let row_points = line_points.max(name.font.size + 2.0).floor();
        let rows = ((room.height() + 1.0) / row_points).max(1.0) as usize;
        let may_fit = |form: &&String| form.len() as f32 * name.font.size * 0.3 <= room.width() * rows as f32;
        let wrapped = |form: &str| name.wrapped(painter, form, room.width(), rows, row_points);
        let fitting =
            operator.name.forms().iter().filter(may_fit).map(|form| wrapped(form)).find(|galley| !galley.elided);
        let galley = fitting.unwrap_or_else(|| wrapped(operator.name.within(0)));
        let align = if zoom < DETAILED_ZOOM { Align2::CENTER_CENTER } else { Align2::LEFT_TOP };
        painter.galley(align.align_size_within_rect(galley.size(), room).min, galley, name.color);
        if zoom < DETAILED_ZOOM {
            return;
        }
        let line = |n: usize| room.with_min_y(room.bottom() - line_points).translate(vec2(0.0, n as f32 * line_points));
        let small = Ink::new(scaled(theme::small(), zoom), palette.text);
        small.right(painter, line(1), &format!("×{}", operator.parallelism));
        if strongest.is_none() {
            small.left(
                painter,
                line(1),
                if scene.colouring == Colouring::Load { "no metrics" } else { "no critical path" },
            );
            return;
        }
        for (n, (word, share, _)) in shares.iter().enumerate() {
            small.left(painter, line(n + 1), &format!("{} {word}", or_unknown(share.map(percent))));
        }
    }
}
