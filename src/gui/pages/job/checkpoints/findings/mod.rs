//! The banner that names the cause: a headline, columns of evidence and advice, and a line of links.

mod columns;
mod links;

use eframe::egui::{Align, Button, CursorIcon, Layout, Rect, Ui, UiBuilder, vec2};

use self::columns::{Columns, LINE_HEIGHT};
use crate::analysis::diagnosis::{Diagnosis, Finding, Kind, Severity, Verdict, wanted_stacks};
use crate::analysis::dump_pause::Heap;
use crate::gui::kit::theme::{self, CONTROL_HEIGHT, Palette};
use crate::gui::kit::widgets::controls::{click_area, link, primary_button};
use crate::gui::kit::widgets::layout::{banner_background, take};
use crate::gui::kit::widgets::marks::dot;
use crate::gui::kit::widgets::text::{Ink, announce};
use crate::gui::pages::parts::buttons::report_menu;
use crate::gui::pages::parts::links::link_row;
use crate::gui::state::{DialogCommand, Env, JobCommand, OpenJob, dump_consent};
use crate::model::Job;

const PADDING: f32 = 4.0;
const FOOTER_POINTS: f32 = 19.0;
const INDENT: f32 = 16.0;
/// However little room there is.
const MIN_LINES: usize = 3;
const FIND_OUT_WHY_HELP: &str = "Take thread dumps of the suspects, and name the code that they are in. If that would stop a JVM for over half a second, you are asked first.";

#[derive(Default)]
pub struct FindingsView {
    /// A further finding that the user has brought up; otherwise the verdict is shown.
    chosen: Option<(Kind, usize)>,
    /// The user has asked for all of its text, whatever room that takes.
    is_unfolded: bool,
}

impl FindingsView {
    /// The finding on the banner, whose place the timeline marks.
    pub fn shown<'a>(&self, diagnosis: &'a Diagnosis) -> Option<&'a Finding> {
        let chosen = self.chosen.and_then(|(kind, n)| diagnosis.findings.get(n).filter(|finding| finding.kind == kind));
        chosen.or(diagnosis.findings.first().filter(|_| diagnosis.verdict == Verdict::Unhealthy))
    }

    /// Text that does not fit in `room_points` of height is folded away.
    pub fn show(&mut self, ui: &mut Ui, open: &OpenJob, job: &Job, room_points: f32, env: &mut Env<'_>) {
        let (palette, diagnosis) = (Palette::of(ui), open.diagnosis.as_deref());
        let finding = diagnosis.and_then(|diagnosis| self.shown(diagnosis));
        let has_others = diagnosis.is_some_and(|diagnosis| diagnosis.findings.len() > usize::from(finding.is_some()));
        let footer_points = if has_others || finding.is_some() { FOOTER_POINTS } else { 0.0 };
        let chrome_points = 2.0 * PADDING + CONTROL_HEIGHT + footer_points;
        let fitting_lines = (((room_points - chrome_points) / LINE_HEIGHT) as usize).saturating_sub(1).max(MIN_LINES);
        let most_lines =
            if self.is_unfolded { (ui.available_height() * 0.6 / LINE_HEIGHT) as usize } else { 0 }.max(fitting_lines);
        let width = ui.available_width() - INDENT - 2.0 * PADDING;
        let columns = Columns::new(ui, finding, width, most_lines, |at| env.clock.brief(at, job.as_of));

        let rect = take(ui, chrome_points + columns.height());
        let ui = &mut ui.new_child(UiBuilder::new().id_salt("findings").max_rect(rect));
        ui.shrink_clip_rect(rect);
        let color = finding.map_or(palette.health(diagnosis), |finding| palette.severity(finding.severity));
        ui.painter().add(banner_background(palette, rect, color));
        let inner = rect.shrink(PADDING).with_min_x(rect.left() + INDENT);
        let top = inner.with_max_y(inner.top() + CONTROL_HEIGHT);
        let Some(diagnosis) = diagnosis else {
            Ink::new(theme::body(), palette.weak).left(ui.painter(), top, "Reading the checkpoints…");
            return;
        };
        let buttons_left = buttons(ui, top, open, finding, env);
        headline(
            ui,
            top.with_max_x(buttons_left - 8.0),
            finding.map_or(&diagnosis.summary, |finding| &finding.summary),
        );
        columns.paint(ui, top.left_bottom());

        let mut footer = inner.with_min_y(inner.bottom() - footer_points + 3.0).with_max_x(inner.right() - PADDING);
        if columns.is_cut || (self.is_unfolded && columns.lines > fitting_lines) {
            let text = if self.is_unfolded { "Show less" } else { "Show all" };
            footer.max.x -= Ink::new(theme::small(), palette.accent).width(ui.painter(), text).ceil();
            self.is_unfolded ^=
                link(ui, footer.with_min_x(footer.right()).with_max_x(inner.right()), theme::small(), "fold", text)
                    .clicked();
            footer.max.x -= 12.0;
        }
        let mut links = finding.map(|finding| links::of(finding, job)).unwrap_or_default();
        links.retain(|(_, link)| open.reach.leads_somewhere(link));
        let room = link_row(ui, footer, links, env.commands);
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
                None => ("Overall health", palette.health(Some(diagnosis))),
            };
            if room.width() < 60.0 {
                return;
            }
            let painted =
                Ink::new(theme::small(), palette.accent).left(ui.painter(), dot(ui.painter(), room, color), label);
            let summary = other.map_or(&diagnosis.summary, |(_, finding)| &finding.summary);
            let response =
                click_area(ui, room.with_max_x(painted.right()), ui.make_persistent_id(("other", position)), || {
                    format!("Also: {summary}")
                });
            if response.on_hover_text(summary).on_hover_cursor(CursorIcon::PointingHand).clicked() {
                let is_the_verdict = |&(n, finding): &(usize, &Finding)| n == 0 && finding.severity > Severity::Info;
                self.chosen = other.filter(|other| !is_the_verdict(other)).map(|(n, finding)| (finding.kind, n));
            }
            room = room.with_min_x(painted.right() + 16.0);
        }
    }
}

/// One that is too long for a line takes two smaller ones.
fn headline(ui: &Ui, room: Rect, text: &str) {
    let mut ink = Ink::new(theme::strong(14.5), Palette::of(ui).text);
    let fits = |ink: &Ink| ink.width(ui.painter(), text) <= room.width();
    if !fits(&ink) {
        ink.font = theme::strong(13.0);
    }
    let galley = ink.wrapped(ui.painter(), text, room.width(), 2, 14.5);
    let painted = Rect::from_min_size(room.left_center() - vec2(0.0, galley.size().y / 2.0), galley.size());
    let response = announce(ui, painted, "headline", || text.to_owned());
    galley.elided.then(|| response.on_hover_text(text));
    ui.painter().galley(painted.min, galley, ink.color);
}

/// Returns where they begin.
fn buttons(ui: &mut Ui, rect: Rect, open: &OpenJob, finding: Option<&Finding>, env: &mut Env<'_>) -> f32 {
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect).layout(Layout::right_to_left(Align::Center)));
    ui.spacing_mut().item_spacing.x = 6.0;
    report_menu(ui, env.commands);
    if let Some((finding, key)) = finding.and_then(|finding| Some((finding, finding.shown_by?)))
        && ui
            .button("Show evidence")
            .on_hover_text(format!("Show it on the timeline of checkpoint {}", key.id))
            .clicked()
    {
        env.commands.push(JobCommand::Reveal(key, finding.place.clone()));
    }
    if open.interest.is_finding_out_why() {
        let help = "Thread dumps of the suspects are taken when a checkpoint is next slow, which can take minutes.";
        ui.add_enabled(false, Button::new("Finding out why…")).on_disabled_hover_text(help);
        ui.ctx().request_repaint_after_secs(1.0);
    } else if let Some(job) =
        open.job().filter(|_| open.key.is_live() && finding.is_some_and(|finding| finding.lacks_stacks))
        && primary_button(ui, "Find out why").on_hover_text(FIND_OUT_WHY_HELP).clicked()
    {
        let mut paused = wanted_stacks(job).map(|wanted| wanted.processes).unwrap_or_default();
        paused.retain(|process| Heap::of(process, job).dump_needs_consent());
        match paused.iter().map(|process| dump_consent::question(process, job)).collect::<Vec<_>>() {
            questions if questions.is_empty() => env.commands.push(JobCommand::FindOutWhy),
            questions => env.commands.push(DialogCommand::AskToDumpThreads(questions)),
        }
    }
    ui.min_rect().left()
}
