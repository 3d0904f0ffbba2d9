//! The banner that names the cause, with the further findings below it.

use std::sync::Arc;

use crate::gui::kit::theme::{self, CONTROL_HEIGHT, Palette};
use crate::gui::kit::widgets::controls::click_area;
use crate::gui::kit::widgets::layout::{banner_background, take};
use crate::gui::kit::widgets::marks::dot;
use crate::gui::kit::widgets::text::{Ink, announce};
use crate::gui::pages::parts::buttons::report_menu;
use crate::gui::pages::parts::links::link_row;
use crate::gui::state::{Env, JobCommand, Link};
use crate::model::{CheckpointKey, FailureKind, Job};
use eframe::egui::text::LayoutJob;
use eframe::egui::{Align, Galley, Layout, Rect, Ui, UiBuilder, vec2};

use crate::analysis::diagnosis::{Diagnosis, Finding, Kind, Place, Severity, Verdict};

const PADDING: f32 = 6.0;
const LINE_HEIGHT: f32 = 19.0;
const INDENT: f32 = 16.0;
/// Centres a line's glyphs in its height.
const TEXT_DROP: f32 = 1.5;
/// Of the evidence and of the advice. The longest fit in this many on a laptop.
const MAX_PARAGRAPH_LINES: usize = 6;
const LINK_NAME_CHARS: usize = 26;

#[derive(Default)]
pub struct FindingsView {
    /// A further finding that the user has brought up; otherwise the verdict is shown.
    chosen: Option<(Kind, usize)>,
    height: f32,
    has_had_a_diagnosis: bool,
}

impl FindingsView {
    /// The finding on the banner, whose place the timeline marks.
    pub fn shown<'a>(&self, diagnosis: &'a Diagnosis) -> Option<&'a Finding> {
        let chosen = self.chosen.and_then(|(kind, n)| diagnosis.findings.get(n).filter(|finding| finding.kind == kind));
        chosen.or(diagnosis.findings.first().filter(|_| diagnosis.verdict == Verdict::Unhealthy))
    }

    /// `diagnosis` is `None` until the job has loaded. With `keep_height`, nothing below the banner moves.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        job: &Job,
        diagnosis: Option<&Diagnosis>,
        keep_height: bool,
        env: &mut Env<'_>,
    ) {
        let palette = Palette::of(ui);
        let finding = diagnosis.and_then(|diagnosis| self.shown(diagnosis));
        let has_others = diagnosis.is_some_and(|diagnosis| diagnosis.findings.len() > usize::from(finding.is_some()));
        let links = finding.map(|finding| links(finding, job)).unwrap_or_default();
        let text_width = ui.available_width() - INDENT - PADDING;
        let texts = finding.into_iter().flat_map(|finding| [&finding.evidence, &finding.advice]);
        let paragraphs: Vec<Arc<Galley>> = texts.map(|text| paragraph(ui, text, text_width)).collect();
        if !std::mem::replace(&mut self.has_had_a_diagnosis, diagnosis.is_some()) || !keep_height {
            let lines = paragraphs.iter().map(|galley| galley.rows.len()).sum::<usize>()
                + usize::from(has_others || !links.is_empty());
            self.height = 2.0 * PADDING + CONTROL_HEIGHT + lines as f32 * LINE_HEIGHT;
        }
        let rect = take(ui, self.height);
        let ui = &mut ui.new_child(UiBuilder::new().id_salt("findings").max_rect(rect));
        ui.shrink_clip_rect(rect);
        let color = finding.map_or(palette.health(diagnosis), |finding| palette.severity(finding.severity));
        ui.painter().add(banner_background(palette, rect, color));

        let inner = rect.shrink2(vec2(INDENT, PADDING)).with_max_x(rect.right() - PADDING);
        let top = inner.with_max_y(inner.top() + CONTROL_HEIGHT);
        let Some(diagnosis) = diagnosis else {
            Ink::new(theme::body(), palette.weak).left(ui.painter(), top, "Reading the checkpoints…");
            return;
        };
        let buttons_left = buttons(ui, top, finding, env);
        let headline = finding.map_or(&diagnosis.summary, |finding| &finding.summary);
        let (room, ink) = (top.with_max_x(buttons_left - 8.0), Ink::new(theme::strong(14.5), palette.text));
        let response = announce(ui, ink.left(ui.painter(), room, headline), "headline", || headline.clone());
        if ink.width(ui.painter(), headline) > room.width() {
            response.on_hover_text(headline);
        }
        let mut corner = top.left_bottom();
        for (n, galley) in paragraphs.into_iter().enumerate() {
            let room = Rect::from_min_size(corner, vec2(galley.size().x, galley.rows.len() as f32 * LINE_HEIGHT));
            // While the height is kept, there may be room for only a part.
            if room.top() + LINE_HEIGHT > rect.bottom() {
                return;
            }
            let response = announce(ui, room.intersect(rect), n, || galley.text().to_owned());
            if galley.elided || room.bottom() > rect.bottom() {
                response.on_hover_text(galley.text());
            }
            corner.y = room.bottom();
            ui.painter().galley(room.min + vec2(0.0, TEXT_DROP), galley, palette.text);
        }
        let last_line = Rect::from_min_size(corner, vec2(top.width(), LINE_HEIGHT));
        if last_line.bottom() > rect.bottom() {
            return;
        }
        let room = link_row(ui, last_line, links, env.commands);
        if has_others {
            self.others(ui, room, diagnosis, finding);
        }
    }

    /// One word for each finding. A click brings it up, and another goes back.
    fn others(&mut self, ui: &Ui, mut room: Rect, diagnosis: &Diagnosis, shown: Option<&Finding>) {
        let palette = Palette::of(ui);
        let is_shown = |finding: &Finding| shown.is_some_and(|shown| std::ptr::eq(shown, finding));
        let verdict =
            (self.chosen.is_some() && shown.is_some() && diagnosis.verdict != Verdict::Unhealthy).then_some(None);
        let others = diagnosis.findings.iter().enumerate().filter(|(_, finding)| !is_shown(finding)).map(Some);
        room = room.with_min_x(Ink::new(theme::small(), palette.weak).left(ui.painter(), room, "Also").right() + 12.0);
        for (position, other) in verdict.into_iter().chain(others).enumerate() {
            let (label, color) = match other {
                Some((_, finding)) => (finding.kind.title(), palette.severity(finding.severity)),
                None => ("Verdict", palette.health(Some(diagnosis))),
            };
            let painted =
                Ink::new(theme::small(), palette.accent).left(ui.painter(), dot(ui.painter(), room, color), label);
            let summary = other.map_or(&diagnosis.summary, |(_, finding)| &finding.summary);
            let response =
                click_area(ui, room.with_max_x(painted.right()), ui.make_persistent_id(("other", position)), || {
                    format!("Also: {summary}")
                });
            if response.on_hover_text(summary).on_hover_cursor(eframe::egui::CursorIcon::PointingHand).clicked() {
                let is_the_verdict = |&(n, finding): &(usize, &Finding)| n == 0 && finding.severity > Severity::Info;
                self.chosen = other.filter(|other| !is_the_verdict(other)).map(|(n, finding)| (finding.kind, n));
                ui.ctx().request_repaint();
            }
            room = room.with_min_x(painted.right() + 16.0);
        }
    }
}

fn paragraph(ui: &Ui, text: &str, width: f32) -> Arc<Galley> {
    let mut job = LayoutJob::simple(text.to_owned(), theme::body(), Palette::of(ui).text, width);
    job.wrap.max_rows = MAX_PARAGRAPH_LINES;
    job.sections.iter_mut().for_each(|section| section.format.line_height = Some(LINE_HEIGHT));
    ui.painter().layout_job(job)
}

/// From the finding to the machine.
fn links(finding: &Finding, job: &Job) -> Vec<(String, Link)> {
    let Place { operator, subtask, taskmanager } = &finding.place;
    let named = operator.as_ref().map(|id| {
        let name = job.operator(id).map_or(&**id, |operator| operator.name.within(LINK_NAME_CHARS));
        (
            subtask.map_or(name.to_owned(), |index| format!("{name} subtask {index}")),
            Link::Operator(id.clone(), *subtask),
        )
    });
    let stack = operator.clone().zip(*subtask).map(|(id, index)| ("Its stack".to_owned(), Link::Stack(id, index)));
    let is_logged = |key: &CheckpointKey| {
        job.checkpoint(*key).is_some_and(|checkpoint| checkpoint.failure_kind.is_some_and(FailureKind::is_error))
    };
    let logged =
        finding.shown_by.filter(is_logged).map(|key| ("Find the cause in the log".to_owned(), Link::Failure(key)));
    [named, taskmanager.as_ref().map(|id| (id.to_string(), Link::taskmanager(id))), stack, logged]
        .into_iter()
        .flatten()
        .collect()
}

/// Returns where they begin.
fn buttons(ui: &mut Ui, rect: Rect, finding: Option<&Finding>, env: &mut Env<'_>) -> f32 {
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect).layout(Layout::right_to_left(Align::Center)));
    report_menu(ui, env.commands);
    if let Some((finding, key)) = finding.and_then(|finding| Some((finding, finding.shown_by?)))
        && ui.button("Show evidence").on_hover_text(format!("Show it in checkpoint {}", key.id)).clicked()
    {
        env.commands.push(JobCommand::Reveal(key, finding.place.clone()));
    }
    ui.min_rect().left()
}
