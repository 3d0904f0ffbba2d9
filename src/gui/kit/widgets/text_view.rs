//! Shows a text of any length, with search. Only the lines in view cost anything.

use super::clipboard::copy;
use super::controls::filter_field;
use super::layout::{caption, message, take};
use super::scrollbar::{SCROLLBAR_POINTS, scrollbar};
use super::text::{Ink, announce};
use crate::gui::kit::background::Background;
use crate::gui::kit::loader::Loader;
use crate::gui::kit::memo::Same;
use crate::gui::kit::theme::{self, Palette};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use eframe::egui::text::{LayoutJob, TextFormat};
use eframe::egui::{Button, Event, Key, Rect, Sense, Ui, Vec2, pos2};
use regex::bytes::Regex;

use crate::flink::Redactor;
use crate::model::{Text, counted, thousands};

const ROW_HEIGHT: f32 = 16.0;

const ROWS_ABOVE_REVEALED: f64 = 3.0;
/// A longer line is cut on screen, and whole when copied.
const MAX_LINE_CHARS: usize = 1_000;
const MAX_REMEMBERED_LINES: usize = 1_000;
/// A stack trace is far shorter, and a clipboard takes little more.
const MAX_COPIED_LINES: usize = 100_000;

struct Matches {
    pattern: Option<Regex>,
    lines: Vec<u32>,
}

#[derive(Default)]
pub struct TextView {
    pub query: String,
    pub wraps: bool,
    hides_other_lines: bool,
    /// For secrets that are masked only as they are shown.
    redactor: Option<Arc<Redactor>>,
    /// In rows, because a point offset would lose whole lines to rounding in a long log.
    top_row: f64,
    left_points: f32,
    /// Where it began, and where it ends.
    selection: Option<(usize, usize)>,
    to_reveal: Option<usize>,
    text: Option<Arc<Text>>,
    matches: Loader<String, Matches>,
    /// What was last jumped to.
    visited: Option<Same<Matches>>,
    on_screen: HashMap<usize, String>,
    top_line: usize,
}

impl TextView {
    /// Call before the other methods. Another text starts at its top, with the same search.
    pub fn set_text(&mut self, text: &Arc<Text>, redactor: Option<Arc<Redactor>>, background: &Background) {
        if self.text.as_ref().is_none_or(|shown| !Arc::ptr_eq(shown, text)) {
            *self = Self {
                query: std::mem::take(&mut self.query),
                text: Some(text.clone()),
                wraps: self.wraps,
                ..Self::default()
            };
        }
        self.redactor = redactor;
        let found = self.matches.follow(self.query.clone(), background, || {
            let (text, pattern, redactor) = (text.clone(), Text::pattern(&self.query), self.redactor.clone());
            move || {
                // A hit within a masked secret would let it be guessed, a letter at a time.
                let shows = |pattern: &Regex, line: usize| {
                    redactor
                        .as_ref()
                        .is_none_or(|redactor| pattern.is_match(redactor.redact_text(&text.line(line)).as_bytes()))
                };
                let lines =
                    pattern.iter().flat_map(|pattern| text.matching(pattern).filter(|&line| shows(pattern, line)));
                Ok(Matches { lines: lines.map(|line| line as u32).collect(), pattern })
            }
        });
        if let Some(found) = found.filter(|found| self.visited.replace(Same::new(found)) != self.visited) {
            let from = found.lines.partition_point(|&line| (line as usize) < self.top_line);
            let first = found.lines.get(from).or(found.lines.last()).map(|&line| line as usize);
            self.to_reveal = self.to_reveal.or(first).or(self.hides_other_lines.then_some(self.top_line));
        }
    }

    pub fn reveal(&mut self, line: usize) {
        (self.to_reveal, self.hides_other_lines) = (Some(line), false);
    }

    pub fn top_line(&self) -> usize {
        self.top_line
    }

    fn found(&self) -> Option<Arc<Matches>> {
        self.matches.value.clone().filter(|found| found.pattern.is_some())
    }

    /// For a left-to-right bar.
    pub fn search_controls(&mut self, ui: &mut Ui, name: &str) {
        let field = filter_field(ui, &mut self.query, name, true)
            .on_hover_text("In either case. Enter goes to the next match.");
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if is_entered {
            field.request_focus();
        }
        if field.changed() {
            ui.ctx().request_repaint();
        }
        let Some(found) = self.found() else { return };
        let [previous, next] = [("↑", "Previous match"), ("↓", "Next match")].map(|(arrow, name)| {
            ui.add_enabled(!found.lines.is_empty(), Button::new(arrow))
                .accessible_name(name)
                .on_hover_text(name)
                .clicked()
        });
        if (previous || next || is_entered) && !found.lines.is_empty() {
            let here = self.selection.map_or(self.top_line, |(_, line)| line);
            let position = match previous {
                true => found.lines.partition_point(|&line| (line as usize) < here) + found.lines.len() - 1,
                false => found.lines.partition_point(|&line| line as usize <= here),
            };
            let line = found.lines[position % found.lines.len()] as usize;
            (self.selection, self.to_reveal) = (Some((line, line)), Some(line));
        }
        if ui
            .checkbox(&mut self.hides_other_lines, "Only these")
            .on_hover_text("Hide the lines that do not match")
            .changed()
        {
            self.to_reveal = Some(self.selection.map_or(self.top_line, |(_, line)| line));
        }
        caption(ui, counted(found.lines.len(), "line"));
    }

    pub fn wrap_switch(&mut self, ui: &mut Ui) {
        ui.checkbox(&mut self.wraps, "Wrap").on_hover_text("Break long lines at the edge");
    }

    /// Fills the space that is left. `marked` are lines to point out.
    pub fn show(&mut self, ui: &mut Ui, marked: &[Range<usize>]) {
        let (Some(text), found, palette) = (self.text.clone(), self.found(), Palette::of(ui)) else { return };
        let only = found.as_ref().filter(|_| self.hides_other_lines).map(|found| &found.lines[..]);
        let rows = only.map_or(text.line_count(), <[u32]>::len);
        if rows == 0 {
            return message(ui, if only.is_some() { "No line matches" } else { "It is empty" }, "", |_| ());
        }
        let line_of = |row: usize| only.map_or(row, |lines| lines[row] as usize);
        let rect = take(ui, ui.available_height());
        let revealed_row = self
            .to_reveal
            .take()
            .map(|line| only.map_or(line, |lines| lines.partition_point(|&other| (other as usize) < line)));
        let redactor = self.redactor.clone();
        let clean =
            |text: &str| redactor.as_ref().map_or_else(|| text.to_owned(), |redactor| redactor.redact_text(text));
        let body = Rect::from_min_max(rect.min, rect.max - Vec2::splat(SCROLLBAR_POINTS));
        let numbers = Ink::new(theme::mono(), palette.weak);
        let gutter_end = body.left() + numbers.width(ui.painter(), &thousands(text.line_count() as u64)) + 10.0;
        let painter = ui.painter().with_clip_rect(body.intersect(ui.clip_rect()));
        let text_painter = painter.with_clip_rect(painter.clip_rect().with_min_x(gutter_end + 8.0));
        let mut on_screen = std::mem::take(&mut self.on_screen);
        if on_screen.len() > MAX_REMEMBERED_LINES {
            on_screen.clear();
        }
        let wrap_points = if self.wraps { body.right() - gutter_end - 24.0 } else { f32::INFINITY };
        let mut lay_out = |line: usize| {
            let shown = on_screen.entry(line).or_insert_with(|| displayed(&text, line, clean));
            let mut job = highlighted(shown, found.as_ref().and_then(|found| found.pattern.as_ref()), palette);
            (job.wrap.max_width, job.wrap.break_anywhere) = (wrap_points, true);
            let galley = painter.layout_job(job);
            (galley.rows.len().max(1) as f32 * ROW_HEIGHT, galley)
        };
        // Wrapped lines differ in height, so a page is as many as fit at the end.
        let mut page_rows = f64::from(body.height() / ROW_HEIGHT);
        if self.wraps {
            let mut left_points = body.height();
            let shares = (0..rows).rev().map_while(|row| {
                let height = (left_points > 0.0).then(|| lay_out(line_of(row)).0)?;
                left_points -= height;
                Some(f64::from((1.0 + left_points / height).min(1.0)))
            });
            page_rows = shares.sum();
        }
        self.scroll(ui, rect, rows, page_rows, revealed_row);

        let response = ui.interact(body, ui.make_persistent_id("text"), Sense::CLICK | Sense::DRAG);
        let is_pressed = ui.input(|input| input.pointer.primary_down()) || response.clicked();
        let pointer = response.interact_pointer_pos().filter(|_| is_pressed);
        let selected = self.selection.map_or(0..0, |(a, b)| a.min(b)..a.max(b) + 1);
        let (mut widest, mut pointed_at) = (0.0_f32, None);
        self.top_line = line_of(self.top_row as usize);
        let mut top = (body.top() - self.top_row.fract() as f32 * lay_out(self.top_line).0).round();
        for (n, line) in (self.top_row as usize..rows).map(line_of).enumerate() {
            let (height, galley) = lay_out(line);
            let row_rect = Rect::from_x_y_ranges(body.x_range(), top..=top + height);
            pointed_at = pointer.filter(|at| n == 0 || at.y >= top).map(|_| line).or(pointed_at);
            let is_marked = marked.iter().any(|lines| lines.contains(&line));
            if selected.contains(&line) || is_marked {
                let fill = if selected.contains(&line) { palette.selected } else { theme::tint(palette.warning) };
                painter.rect_filled(row_rect, 0.0, fill);
            }
            if is_marked {
                painter.rect_filled(row_rect.with_max_x(body.left() + 3.0), 0.0, palette.warning);
            }
            numbers.right(
                &painter,
                row_rect.with_max_x(gutter_end).with_max_y(top + ROW_HEIGHT),
                &thousands(line as u64 + 1),
            );
            widest = widest.max(galley.size().x);
            announce(ui, row_rect.intersect(body), ("line", n), || {
                format!("{}{}", if is_marked { "Marked: " } else { "" }, galley.text())
            });
            text_painter.galley(pos2(gutter_end + 10.0 - self.left_points, top + 1.0), galley, palette.text);
            top += height;
            if top >= body.bottom() {
                break;
            }
        }
        self.on_screen = on_screen;
        if let Some(line) = pointed_at {
            let begins = ui.input(|input| input.pointer.primary_pressed() && !input.modifiers.shift);
            let selection = Some((self.selection.filter(|_| !begins).map_or(line, |(anchor, _)| anchor), line));
            (std::mem::replace(&mut self.selection, selection) != selection).then(|| ui.ctx().request_repaint());
        }
        let track = Rect::from_x_y_ranges(gutter_end..=body.right(), rect.bottom() - SCROLLBAR_POINTS..=rect.bottom());
        self.left_points =
            scrollbar(ui, track, 0, self.left_points.into(), track.width().into(), f64::from(widest + 20.0)) as f32;

        let ctx = ui.ctx().clone();
        let copy_lines = |lines: Range<usize>| {
            let rows = only.map_or(lines.clone(), |only| {
                only.partition_point(|&l| (l as usize) < lines.start)
                    ..only.partition_point(|&l| (l as usize) < lines.end)
            });
            copy(
                &ctx,
                clean(&rows.take(MAX_COPIED_LINES).map(|row| text.line(line_of(row))).collect::<Vec<_>>().join("\n")),
            )
        };
        let pressed_copy =
            !ui.ctx().egui_wants_keyboard_input() && ui.input(|input| input.events.contains(&Event::Copy));
        (pressed_copy && !selected.is_empty()).then(|| copy_lines(selected.clone()));
        response.context_menu(|ui| {
            for (label, lines) in [("Copy the selected lines", selected.clone()), ("Copy all", 0..text.line_count())] {
                let is_possible = (1..=MAX_COPIED_LINES).contains(&lines.len().min(rows));
                ui.add_enabled(is_possible, Button::new(label)).clicked().then(|| copy_lines(lines));
            }
        });
    }

    /// The wheel, the paging keys and the scrollbar.
    fn scroll(&mut self, ui: &Ui, rect: Rect, rows: usize, page: f64, revealed_row: Option<usize>) {
        let last_top = (rows as f64 - page).max(0.0);
        if ui.rect_contains_pointer(rect) {
            let wheel = ui.input(|input| input.smooth_scroll_delta());
            (self.top_row, self.left_points) =
                (self.top_row - f64::from(wheel.y / ROW_HEIGHT), (self.left_points - wheel.x).max(0.0));
        }
        for (key, step) in [(Key::PageUp, -page), (Key::PageDown, page), (Key::Home, -last_top), (Key::End, last_top)] {
            if !ui.ctx().egui_wants_keyboard_input() && ui.input(|input| input.key_pressed(key)) {
                self.top_row += step;
            }
        }
        let wanted =
            revealed_row.map_or(self.top_row, |row| row as f64 - if self.wraps { 1.0 } else { ROWS_ABOVE_REVEALED });
        self.top_row = scrollbar(ui, rect.with_min_x(rect.right() - SCROLLBAR_POINTS), 1, wanted, page, rows as f64);
    }
}

/// Cleaned before it is cut, so that no secret loses the ending by which it is known.
fn displayed(text: &Text, line: usize, clean: impl Fn(&str) -> String) -> String {
    let bytes = text.bytes(line..line + 1);
    let cleaned = clean(&String::from_utf8_lossy(&bytes[..bytes.len().min(16 * MAX_LINE_CHARS)]));
    let mut chars = cleaned.chars().map(|c| if c.is_control() && c != '\t' { ' ' } else { c });
    let shown: String = chars.by_ref().take(MAX_LINE_CHARS).collect();
    if chars.next().is_some() { shown + " …" } else { shown }
}

fn highlighted(line: &str, pattern: Option<&Regex>, palette: &Palette) -> LayoutJob {
    let head = line.get(..line.floor_char_boundary(48)).unwrap_or_default();
    let color = match head {
        _ if head.contains(" ERROR ") => palette.failure,
        _ if head.contains(" WARN ") || head.starts_with("Caused by: ") => palette.warning,
        _ => palette.text,
    };
    let plain = TextFormat { line_height: Some(ROW_HEIGHT), ..TextFormat::simple(theme::mono(), color) };
    let (mut job, mut done) = (LayoutJob::default(), 0);
    for found in pattern.into_iter().flat_map(|pattern| pattern.find_iter(line.as_bytes())) {
        job.append(line.get(done..found.start()).unwrap_or_default(), 0.0, plain.clone());
        job.append(
            line.get(found.range()).unwrap_or_default(),
            0.0,
            TextFormat { background: palette.accent, color: palette.on_accent, ..plain.clone() },
        );
        done = found.end();
    }
    job.append(line.get(done..).unwrap_or_default(), 0.0, plain);
    job
}
