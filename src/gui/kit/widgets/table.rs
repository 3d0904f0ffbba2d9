//! Painted tables: a row is one widget however many cells it has, which keeps a frame cheap.

use super::controls::click_area;
use super::layout::take;
use super::marks::swatch;
use super::text::{Ink, UNKNOWN, or_unknown};
use crate::gui::kit::theme::{self, Palette};
use eframe::egui::{Align2, Color32, Id, Painter, Rangef, Rect, Response, Role, Sense, Stroke, Ui, WidgetInfo, vec2};

use crate::analysis::metric::Metric;

pub const HEADER_HEIGHT: f32 = 24.0;
pub const ROW_HEIGHT: f32 = 25.0;
const CELL_PADDING: f32 = 6.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sort<K> {
    pub key: K,
    pub descending: bool,
}

pub struct Column<K> {
    title: &'static str,
    help: &'static str,
    /// With its padding.
    width: f32,
    grows: bool,
    align: Align2,
    sort_key: Option<K>,
    /// When space is short, columns are left out in this order.
    yields: Option<u8>,
}

impl<K> Column<K> {
    pub fn text(title: &'static str, width: f32) -> Self {
        Self { title, help: "", width, grows: false, align: Align2::LEFT_CENTER, sort_key: None, yields: None }
    }

    pub fn number(title: &'static str, width: f32) -> Self {
        Self { align: Align2::RIGHT_CENTER, ..Self::text(title, width) }
    }

    /// Wide enough for the metric's name and any of its values.
    pub fn metric(metric: Metric, one_size: bool) -> Self {
        let title = metric.label(one_size);
        Self::number(title, (title.len() as f32 * 6.0 + 26.0).max(if metric.is_time() { 68.0 } else { 74.0 }))
            .help(metric.meaning())
    }

    /// Takes a share of the width that is left over.
    pub fn grows(self) -> Self {
        Self { grows: true, ..self }
    }

    pub fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    pub fn yields(self, order: u8) -> Self {
        Self { yields: Some(order), ..self }
    }

    pub fn sorts_by(self, key: K) -> Self {
        Self { sort_key: Some(key), ..self }
    }
}

/// Where the columns are.
pub struct Grid(Vec<(Rangef, Align2)>);

impl Grid {
    pub fn new<K>(span: Rangef, columns: &[Column<K>]) -> Self {
        let kept = |from: u8| columns.iter().filter(move |column| column.yields.is_none_or(|order| order >= from));
        let width_from = |from: u8| kept(from).map(|column| column.width).sum::<f32>();
        let most = columns.iter().filter_map(|column| column.yields).max().map_or(0, |order| order + 1);
        let kept_from = (0..most).find(|&from| width_from(from) <= span.span()).unwrap_or(most);
        let (wanted, growing) = (width_from(kept_from), kept(kept_from).filter(|column| column.grows).count());
        let spare = span.span() - wanted;
        let mut left = span.min;
        let place = |column: &Column<K>| {
            if column.yields.is_some_and(|order| order < kept_from) {
                return (Rangef::NOTHING, column.align);
            }
            let width = match column.grows {
                _ if spare < 0.0 || growing == 0 => column.width * span.span() / wanted,
                true => column.width + spare / growing as f32,
                false => column.width,
            };
            left += width;
            (Rangef::new((left - width).round() + CELL_PADDING, left.round() - CELL_PADDING), column.align)
        };
        Self(columns.iter().map(place).collect())
    }

    /// Paints the header. A click on a column sorts by it, and another click reverses that.
    pub fn with_header<K: Copy + PartialEq>(
        ui: &mut Ui,
        columns: &[Column<K>],
        mut sort: Option<&mut Sort<K>>,
    ) -> Self {
        let (rect, palette) = (take(ui, HEADER_HEIGHT), Palette::of(ui));
        let grid = Self::new(rect.x_range(), columns);
        for (n, (column, &(span, align))) in
            columns.iter().zip(&grid.0).enumerate().filter(|(_, (_, (span, _)))| span.span() > 0.0)
        {
            let cell = Rect::from_x_y_ranges(span, rect.y_range());
            let (area, id) = (cell.expand2(vec2(CELL_PADDING, 0.0)), ui.make_persistent_id(("column", n)));
            let mut title = column.title.to_owned();
            let mut color = palette.weak;
            let response = if let (Some(key), Some(sort)) = (column.sort_key, sort.as_deref_mut()) {
                let response = click_area(ui, area, id, || format!("Sort by {}", column.title));
                if response.clicked() {
                    let descending = if sort.key == key { !sort.descending } else { align == Align2::RIGHT_CENTER };
                    *sort = Sort { key, descending };
                }
                if sort.key == key {
                    title.push_str(if sort.descending { " ↓" } else { " ↑" });
                }
                if sort.key == key || response.hovered() {
                    color = palette.text;
                }
                response
            } else {
                ui.interact(area, id, Sense::hover())
            };
            // A title may use the padding on its free side.
            let room = if align == Align2::RIGHT_CENTER {
                cell.with_min_x(area.left() - CELL_PADDING)
            } else {
                cell.with_max_x(area.right())
            };
            Ink::new(theme::small(), color).paint(ui.painter(), room, align, &title);
            if !column.help.is_empty() {
                response.on_hover_text(column.help);
            }
        }
        ui.painter().hline(rect.x_range(), rect.bottom() - 1.5, Stroke::new(1.0, palette.line));
        grid
    }

    pub fn row<'a>(&'a self, ui: &'a Ui, rect: Rect) -> Row<'a> {
        Row {
            painter: ui.painter(),
            palette: Palette::of(ui),
            cells: self.0.iter(),
            rect,
            response: None,
            spoken: String::new(),
        }
    }

    /// A row that lights up under the pointer and takes clicks.
    pub fn clickable_row<'a>(&'a self, ui: &'a Ui, rect: Rect, id: Id, is_selected: bool) -> Row<'a> {
        let (response, palette) = (ui.interact(rect, id, Sense::click()), Palette::of(ui));
        if is_selected || response.contains_pointer() || response.has_focus() {
            ui.painter().rect_filled(rect, 4.0, if is_selected { palette.selected } else { palette.raised });
        }
        Row { response: Some(response), ..self.row(ui, rect) }
    }

    /// The `n`th row, clickable, with the subtask's name in its first cell.
    pub fn subtask_row<'a>(&'a self, ui: &'a Ui, rect: Rect, n: usize, index: u32, selected: Option<u32>) -> Row<'a> {
        let mut row = self.clickable_row(ui, rect, ui.make_persistent_id(n), selected == Some(index));
        row.text(&format!("subtask {index}"));
        row
    }
}

/// Fills a row's cells from left to right.
pub struct Row<'a> {
    pub painter: &'a Painter,
    pub palette: &'static Palette,
    cells: std::slice::Iter<'a, (Rangef, Align2)>,
    rect: Rect,
    response: Option<Response>,
    /// What a screen reader says for the row.
    spoken: String,
}

impl Row<'_> {
    /// The next cell, to paint by hand; it has no area if its column was left out. `spoken` is what it says, if anything.
    pub fn cell(&mut self, spoken: &str) -> Rect {
        self.next(spoken).0
    }

    pub fn text(&mut self, text: &str) -> Rect {
        self.colored(text, if text == UNKNOWN { self.palette.weak } else { self.palette.text })
    }

    pub fn weak(&mut self, text: &str) -> Rect {
        self.colored(text, self.palette.weak)
    }

    pub fn colored(&mut self, text: &str, color: Color32) -> Rect {
        let (cell, align) = self.next(text);
        let room = if align == Align2::RIGHT_CENTER { cell.with_min_x(cell.left() - CELL_PADDING) } else { cell };
        if cell.is_positive() {
            Ink::new(theme::body(), color).paint(self.painter, room, align, text);
        }
        cell
    }

    /// Zeros are dimmed, so that the values that matter stand out.
    pub fn value(&mut self, metric: Metric, value: Option<u64>) -> Rect {
        let text = or_unknown(value.map(|value| metric.format(value)));
        if value == Some(0) { self.weak(&text) } else { self.text(&text) }
    }

    /// With a bar under it, of `share` of the cell's width.
    pub fn gauge(&mut self, text: &str, share: Option<f32>, color: Color32) {
        let next = self
            .cells
            .as_slice()
            .first()
            .map(|&(span, _)| Rect::from_x_y_ranges(span, self.rect.bottom() - 4.5..=self.rect.bottom() - 2.0));
        if let Some((cell, share)) = next.filter(Rect::is_positive).zip(share) {
            self.painter.rect_filled(cell, 1.0, self.palette.line.gamma_multiply(0.6));
            self.painter.rect_filled(cell.with_min_x(cell.right() - cell.width() * share.clamp(0.0, 1.0)), 1.0, color);
        }
        self.text(text);
    }

    /// A metric's name; a phase has its colour.
    pub fn metric_name(&mut self, metric: Metric, one_size: bool) -> Rect {
        let cell = self.cell(metric.label(one_size));
        let room = if let Metric::Phase(phase) = metric {
            swatch(self.painter, cell, theme::phase_color(phase))
        } else {
            cell
        };
        Ink::new(theme::body(), self.palette.text).left(self.painter, room, metric.label(one_size));
        cell
    }

    fn next(&mut self, spoken: &str) -> (Rect, Align2) {
        if !spoken.is_empty() {
            self.spoken.extend([if self.spoken.is_empty() { "" } else { " | " }, spoken]);
        }
        let &(span, align) = self.cells.next().unwrap_or(&(Rangef::NOTHING, Align2::LEFT_CENTER));
        (Rect::from_x_y_ranges(span, self.rect.y_range()), align)
    }

    pub fn finish(self, ui: &Ui) -> Response {
        let response = self.response.unwrap_or_else(|| {
            ui.interact(self.rect, ui.make_persistent_id(("row", self.rect.top().to_bits())), Sense::hover())
        });
        response.widget_info(|| WidgetInfo::labeled(Role::Row, true, &self.spoken));
        response
    }
}
