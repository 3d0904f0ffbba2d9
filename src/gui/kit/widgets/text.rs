//! Single lines of text, painted into a given space.

use std::sync::Arc;

use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{Align2, AsIdSalt, Color32, FontId, Galley, Painter, Rect, Response, Role, Sense, Ui, WidgetInfo};

use crate::model::{OperatorName, SharedIdParts};

/// Stands for a value that is not known. Unknown is never shown as zero.
pub const UNKNOWN: &str = "–";

/// Even the narrowest glyphs average more than this share of the font's size.
const MIN_GLYPH_EMS: f32 = 0.3;
/// More would not fit on a small screen; copying gives all of it.
const MAX_TOOLTIP_CHARS: usize = 3_000;

#[derive(Clone)]
pub struct Ink {
    pub font: FontId,
    pub color: Color32,
}

impl Ink {
    pub fn new(font: FontId, color: Color32) -> Self {
        Self { font, color }
    }

    pub fn width(&self, painter: &Painter, text: &str) -> f32 {
        self.galley(painter, text, f32::INFINITY).size().x
    }

    /// Cuts the end off text that does not fit. Returns where it was painted.
    pub fn paint(&self, painter: &Painter, rect: Rect, align: Align2, text: &str) -> Rect {
        let galley = self.galley(painter, text, rect.width().max(0.0));
        let placed = align.align_size_within_rect(galley.size(), rect);
        painter.galley(placed.min, galley, self.color);
        placed
    }

    pub fn left(&self, painter: &Painter, rect: Rect, text: &str) -> Rect {
        self.paint(painter, rect, Align2::LEFT_CENTER, text)
    }

    pub fn right(&self, painter: &Painter, rect: Rect, text: &str) -> Rect {
        self.paint(painter, rect, Align2::RIGHT_CENTER, text)
    }

    /// The longest form of the name that fits.
    pub fn fit_name<'a>(&self, painter: &Painter, name: &'a OperatorName, width: f32) -> &'a str {
        let may_fit = |form: &&String| form.chars().count() as f32 * self.font.size * MIN_GLYPH_EMS <= width;
        let fitting = name.forms().iter().filter(may_fit).find(|form| self.width(painter, form) <= width);
        fitting.map_or(name.within(0), String::as_str)
    }

    /// Cuts the middle out, because paths and names differ at their ends.
    pub fn fit_ends(&self, painter: &Painter, text: &str, width: f32) -> String {
        let chars: Vec<char> = text.chars().collect();
        let (mut fitted, mut keep) = (text.to_owned(), chars.len());
        while keep > 0 {
            let excess = self.width(painter, &fitted) / width.max(1.0);
            if excess <= 1.0 {
                break;
            }
            keep = ((keep as f32 / excess) as usize).min(keep - 1);
            let head = keep / 3;
            fitted = chars[..head].iter().chain(&['…']).chain(&chars[chars.len() - (keep - head)..]).collect();
        }
        fitted
    }

    /// The rest is cut off.
    pub fn wrapped(&self, painter: &Painter, text: &str, width: f32, rows: usize, row_points: f32) -> Arc<Galley> {
        let mut job = LayoutJob::simple(text.to_owned(), self.font.clone(), self.color, width);
        (job.wrap.max_rows, job.wrap.break_anywhere) = (rows, rows == 1);
        job.sections.iter_mut().for_each(|section| section.format.line_height = Some(row_points));
        painter.layout_job(job)
    }

    /// "aggregate 5". The name gives way to the index.
    pub fn fit_subtask(&self, painter: &Painter, name: &OperatorName, index: u32, width: f32) -> String {
        format!("{} {index}", self.fit_name(painter, name, width - self.width(painter, &format!(" {index}"))))
    }

    pub fn fit_taskmanager(&self, painter: &Painter, id: &str, shared: SharedIdParts, width: f32) -> String {
        let forms = shared.forms_of(id);
        let fitting = forms.iter().find(|form| self.width(painter, form) <= width);
        fitting.or(forms.last()).cloned().unwrap_or_default()
    }

    fn galley(&self, painter: &Painter, text: &str, max_width: f32) -> Arc<Galley> {
        let mut job = LayoutJob::simple_singleline(text.to_owned(), self.font.clone(), self.color);
        job.wrap = TextWrapping::truncate_at_width(max_width);
        painter.layout_job(job)
    }
}

/// Tells screen readers what was painted in `rect`. `name` must be unique in `ui`.
pub fn announce(ui: &Ui, rect: Rect, name: impl AsIdSalt, text: impl Fn() -> String) -> Response {
    let response = ui.interact(rect, ui.make_persistent_id(name), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, text()));
    response
}

pub fn or_unknown(value: Option<impl ToString>) -> String {
    value.map_or_else(|| UNKNOWN.to_owned(), |value| value.to_string())
}

/// Wrapped, and with the middle left out of a very long text.
pub fn long_text(ui: &mut Ui, text: &str) {
    let chars: Vec<char> = text.chars().collect();
    if chars.len() <= MAX_TOOLTIP_CHARS {
        ui.label(text);
    } else {
        let half = MAX_TOOLTIP_CHARS / 2;
        ui.label(chars[..half].iter().chain(&[' ', '…', ' ']).chain(&chars[chars.len() - half..]).collect::<String>());
    }
}
