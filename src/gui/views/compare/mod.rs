//! The Compare page: the verdict, the measures, what changed, and two timelines.

mod details;
mod measures;
mod picker;
mod side;
mod timelines;

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::{Rect, Ui};

use self::details::Details;
use self::measures::MeasuresView;
use self::picker::picker;
use self::side::SideState;
use super::Env;
use crate::analysis::compare::{Comparison, SIDE_NAMES, Side, Verdict, compare};
use crate::analysis::focus;
use crate::gui::background::Background;
use crate::gui::command::Command;
use crate::gui::load::Load;
use crate::gui::memo::Same;
use crate::gui::screenshot::Readiness;
use crate::gui::session::{Session, SessionKey};
use crate::gui::theme::{self, GAP, Palette};
use crate::gui::timeline::Timeline;
use crate::gui::widgets::controls::report_menu;
use crate::gui::widgets::layout::{banner, banner_background, bar, card, message, split, take};
use crate::gui::widgets::text::{Ink, announce};
use crate::model::{Job, TimeRange, Timestamp};
use crate::report::{ComparisonReport, ReportFormat};

const VERDICT_HEIGHT: f32 = 56.0;
/// Of the height below the verdict.
const TABLES_SHARE: f32 = 0.46;

type Compared = ([Arc<Side>; 2], Comparison);

pub struct CompareView {
    pub timeline: Timeline,
    sides: [SideState; 2],
    /// Before is a pinned snapshot, and whichever live job is opened becomes After.
    follows_live_job: bool,
    /// Once both have loaded.
    loaded: Option<[Arc<Side>; 2]>,
    compared: Load<[Same<Side>; 2], Compared>,
    measures: MeasuresView,
    details: Details,
}

impl Default for CompareView {
    fn default() -> Self {
        Self {
            timeline: Timeline::for_comparison(),
            sides: Default::default(),
            follows_live_job: false,
            loaded: None,
            compared: Load::default(),
            measures: MeasuresView::default(),
            details: Details::default(),
        }
    }
}

impl CompareView {
    pub fn keys(&self) -> [Option<&SessionKey>; 2] {
        self.sides.each_ref().map(|side| side.key.as_ref())
    }

    pub fn choose(&mut self, side: usize, key: Option<SessionKey>) {
        (self.sides[side], self.follows_live_job) = (SideState::of(key), false);
        (self.loaded, self.compared) = Default::default();
        self.measures = MeasuresView::default();
        self.timeline.fit();
    }

    /// Makes the job one of the sides. A live job is what came after; a snapshot fills the first free side.
    pub fn offer(&mut self, key: SessionKey) {
        if !self.keys().contains(&Some(&key)) {
            let is_after = key.is_live() || matches!(self.keys(), [Some(_), None]);
            self.choose(usize::from(is_after), Some(key));
        }
    }

    /// `live` is what a snapshot is to be compared with.
    pub fn pin_baseline(&mut self, key: SessionKey, job: &Job, live: Option<SessionKey>) {
        let is_live = key.is_live();
        self.choose(1, if is_live { Some(key.clone()) } else { live });
        self.choose(0, Some(key));
        self.follows_live_job = !is_live;
        if is_live {
            let last = focus::overdue(job)
                .or(job.latest(|checkpoint| checkpoint.status.is_finished()))
                .map_or(job.as_of, |checkpoint| checkpoint.key.triggered_at);
            self.sides[0].range = Some(Timestamp(0)..=last);
            self.sides[1].range = Some(Timestamp(last.0.saturating_add(1))..=Timestamp(i64::MAX));
        }
    }

    pub fn compare_stretches(&mut self, key: SessionKey, ranges: [TimeRange; 2]) {
        for (side, range) in ranges.into_iter().enumerate() {
            self.choose(side, Some(key.clone()));
            self.sides[side].range = Some(range);
        }
    }

    pub fn rename(&mut self, old: &SessionKey, new: &SessionKey) {
        for side in self.sides.iter_mut().filter(|side| side.key.as_ref() == Some(old)) {
            side.key = Some(new.clone());
        }
    }

    pub fn note_opened(&mut self, key: &SessionKey) {
        if self.follows_live_job && key.is_live() && self.keys()[1] != Some(key) {
            self.choose(1, Some(key.clone()));
            self.follows_live_job = true;
        }
    }

    pub fn forget(&mut self, key: &SessionKey) {
        for side in [0, 1] {
            if self.keys()[side] == Some(key) {
                self.choose(side, None);
            }
        }
    }

    pub fn swap(&mut self) {
        self.sides.reverse();
        (self.loaded, self.compared, self.follows_live_job) = Default::default();
    }

    fn sessions<'a>(&self, sessions: &'a [Session]) -> [Option<&'a Session>; 2] {
        self.keys().map(|key| sessions.iter().find(|session| Some(&session.key) == key))
    }

    pub fn load(&mut self, background: &Background, sessions: &[Session]) {
        let (chosen, is_held) = (self.sessions(sessions), self.timeline.is_under_pointer());
        let sides = [0, 1].map(|n| self.sides[n].load(background, chosen[n]?, is_held));
        self.loaded = if let [Some(before), Some(after)] = sides { Some([before, after]) } else { None };
    }

    pub fn readiness(&self, sessions: &[Session]) -> Readiness {
        let jobs = self.sessions(sessions).into_iter().flatten().map(Session::readiness);
        jobs.chain(self.sides.iter().map(|side| side.loader.readiness())).fold(Readiness::Ready, Readiness::max)
    }

    /// Renders what is on screen, on any thread.
    pub fn report(&self) -> Option<impl FnOnce(ReportFormat) -> String + Send + use<>> {
        let compared = self.compared.value.clone()?;
        let shown = self.sides.each_ref().map(|side| Some(side.loader.shown.as_ref()?.detail.clone()));
        Some(move |format: ReportFormat| {
            let (sides, timelines) =
                (compared.0.each_ref().map(|side| &**side), shown.each_ref().map(Option::as_deref));
            ComparisonReport { comparison: &compared.1, sides, timelines }.render(format)
        })
    }

    pub fn show(&mut self, ui: &mut Ui, sessions: &[Session], recent_files: &[PathBuf], env: &mut Env<'_>) {
        self.timeline.release_pointer();
        ui.spacing_mut().item_spacing.y = GAP;
        let compared = self.loaded.clone().and_then(|sides| {
            let items = sides.iter().map(|side| side.job.checkpoints.len() * side.job.operators.len()).sum();
            self.compared.follow_sized(sides.each_ref().map(Same::new), items, env, || {
                move || {
                    let comparison = compare([&sides[0], &sides[1]]);
                    (sides, comparison)
                }
            })
        });
        let chosen = self.sessions(sessions);
        let header = |ui: &mut Ui, env: &mut Env<'_>| {
            ui.heading("Compare");
            for (side, session) in chosen.into_iter().enumerate() {
                picker(ui, side, session, sessions, recent_files, env);
            }
            if ui.button("Swap").on_hover_text("Exchange before and after").clicked() {
                env.commands.push(Command::SwapSides);
            }
        };
        bar(ui, env, header, |ui, env| drop(ui.add_enabled_ui(compared.is_some(), |ui| report_menu(ui, env.commands))));
        for (name, session) in SIDE_NAMES.into_iter().zip(chosen) {
            if let Some((session, problem)) =
                session.and_then(|session| Some((session, session.progress.problem.as_ref()?)))
            {
                let state = if session.job().is_some() { "is stale" } else { "cannot be read" };
                banner(ui, Palette::of(ui).warning, &format!("{name} {state}"), problem);
            }
        }

        let (Some((sides, comparison)), [Some(before), Some(after)]) =
            (compared.as_deref(), chosen.map(|s| s.and_then(Session::job)))
        else {
            let is_loading =
                chosen.iter().all(|session| session.is_some_and(|session| session.progress.problem.is_none()));
            let how = match self.follows_live_job {
                true => "The baseline is pinned. Open the live job and press Compare…, or choose it as After.",
                false => {
                    "Save a snapshot, change the job, and then compare that snapshot with the live job or with a second snapshot."
                }
            };
            return message(ui, if is_loading { "Loading…" } else { "Choose what to compare, above" }, how, |_| ());
        };
        let rect = take(ui, VERDICT_HEIGHT);
        verdict(ui, rect, comparison);
        let height = measures::height(comparison, ui.available_height() * TABLES_SHARE);
        let [left, right] = split(take(ui, height), [1.5, 1.0]);
        card(ui, "measures", left, |ui| self.measures.show(ui, comparison));
        card(ui, "details", right, |ui| {
            self.details.show(ui, comparison, [before, after], &mut self.sides, &mut self.measures.operator, env)
        });
        let rect = take(ui, ui.available_height());
        card(ui, "timelines", rect, |ui| timelines::show(ui, &mut self.timeline, &mut self.sides, sides, env));
    }
}

fn verdict(ui: &Ui, rect: Rect, comparison: &Comparison) {
    let palette = Palette::of(ui);
    let color = match comparison.verdict {
        Verdict::Better => palette.good,
        Verdict::Worse => palette.warning,
        Verdict::NoChange | Verdict::Inconclusive => palette.weak,
    };
    ui.painter().add(banner_background(palette, rect, color));
    let (upper, lower) = rect.shrink2((16.0, 7.0).into()).split_top_bottom_at_fraction(0.52);
    let explanation = comparison
        .warnings
        .iter()
        .chain([&comparison.explanation])
        .map(String::as_str)
        .collect::<Vec<&str>>()
        .join(" ");
    for (room, font, text) in [(upper, theme::strong(14.5), &comparison.summary), (lower, theme::body(), &explanation)]
    {
        let painted = Ink::new(font, palette.text).left(ui.painter(), room, text);
        announce(ui, painted, room.top() as i32, || text.clone()).on_hover_text(text);
    }
}
