//! The Compare page: the verdict, the measures, what changed, and two timelines.

mod details;
mod measures;
mod picker;
mod side;
mod timelines;
mod verdict;

use std::sync::Arc;

use eframe::egui::Ui;

use self::details::Details;
use self::measures::MeasuresView;
use self::picker::picker;
use self::side::SideState;
use super::parts::buttons::report_menu;
use super::parts::timeline::Timeline;
use crate::analysis::compare::{Comparison, SIDE_NAMES, Side, compare};
use crate::gui::kit::loader::Loader;
use crate::gui::kit::memo::Same;
use crate::gui::kit::readiness::Readiness;
use crate::gui::kit::theme::{GAP, Palette};
use crate::gui::kit::widgets::layout::{banner, bar, card, message, split, take};
use crate::gui::state::{Env, NavigationCommand, OpenJob, Page, State};
use crate::report::{ComparisonReport, ReportFormat};
use crate::watch::{self, SharedRecording, sampled_traffic};

/// Of the height below the verdict.
const TABLES_SHARE: f32 = 0.46;

type Compared = ([Arc<Side>; 2], Comparison);

pub struct CompareView {
    pub timeline: Timeline,
    sides: [SideState; 2],
    /// Once both have loaded.
    loaded: Option<[Arc<Side>; 2]>,
    compared: Loader<[Same<Side>; 2], Compared>,
    measures: MeasuresView,
    details: Details,
}

impl Default for CompareView {
    fn default() -> Self {
        Self {
            timeline: Timeline::for_comparison(),
            sides: Default::default(),
            loaded: None,
            compared: Loader::default(),
            measures: MeasuresView::default(),
            details: Details::default(),
        }
    }
}

impl CompareView {
    /// Call before each frame.
    pub fn load(&mut self, state: &State) {
        let chosen = &state.navigation.compared.sides;
        let instances = chosen.each_ref().map(|side| side.as_ref().map(|side| side.instance));
        if instances != self.sides.each_ref().map(|side| side.instance) {
            (self.loaded, self.compared) = Default::default();
            if instances == [1, 0].map(|n| self.sides[n].instance) {
                self.sides.reverse();
            }
        }
        for n in [0, 1] {
            if self.sides[n].instance != instances[n] {
                (self.sides[n], self.measures) = (SideState::of(chosen[n].as_ref()), MeasuresView::default());
                self.timeline.fit();
            }
        }
        if state.navigation.page == Page::Compare {
            let (jobs, is_held) = (chosen_jobs(state), self.timeline.is_held());
            let sides = [0, 1].map(|n| self.sides[n].load(&state.background, jobs[n]?, is_held));
            self.loaded = if let [Some(before), Some(after)] = sides { Some([before, after]) } else { None };
        }
    }

    pub fn readiness(&self, state: &State) -> Readiness {
        let jobs = chosen_jobs(state).into_iter().flatten().map(OpenJob::readiness);
        let of_comparison = Readiness::of_task(self.compared.is_pending(), self.compared.problem.as_ref());
        jobs.chain(self.sides.iter().map(|side| side.loader.readiness())).fold(of_comparison, Readiness::max)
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

    pub fn show(&mut self, ui: &mut Ui, env: &mut Env<'_>) {
        self.timeline.release_pointer();
        ui.spacing_mut().item_spacing.y = GAP;
        let chosen = chosen_jobs(env.state);
        let recordings = chosen.map(|open| Some(open?.progress.loaded.as_ref()?.1.clone()));
        let compared = match (self.loaded.clone(), recordings) {
            (Some(sides), [Some(before), Some(after)]) => {
                let key = sides.each_ref().map(Same::new);
                self.compared.follow(key, env.background, || move || compare_recorded(&sides, [before, after]))
            }
            _ => None,
        };
        let header = |ui: &mut Ui, env: &mut Env<'_>| {
            ui.heading("Compare");
            for (side, open) in chosen.into_iter().enumerate() {
                picker(ui, side, open, env);
            }
            if ui.button("Swap").on_hover_text("Exchange before and after").clicked() {
                env.commands.push(NavigationCommand::SwapSides);
            }
        };
        bar(ui, env, header, |ui, env| drop(ui.add_enabled_ui(compared.is_some(), |ui| report_menu(ui, env.commands))));
        for (name, open) in SIDE_NAMES.into_iter().zip(chosen) {
            if let Some((open, problem)) = open.and_then(|open| Some((open, open.progress.problem.as_ref()?))) {
                let state = if open.job().is_some() { "is stale" } else { "cannot be read" };
                banner(ui, Palette::of(ui).warning, &format!("{name} {state}"), problem);
            }
        }
        if let Some(problem) = &self.compared.problem {
            return message(ui, "The metrics of a side cannot be read", problem, |_| ());
        }

        let (Some((sides, comparison)), [Some(before), Some(after)]) =
            (compared.as_deref(), chosen.map(|s| s.and_then(OpenJob::job)))
        else {
            let is_loading = chosen.iter().all(|open| open.is_some_and(|open| open.progress.problem.is_none()));
            let how = match env.state.navigation.compared.follows_live_job {
                true => "The baseline is pinned. Open the live job and press Compare…, or choose it as After.",
                false => {
                    "Save a snapshot, change the job, and then compare that snapshot with the live job or with a second snapshot."
                }
            };
            return message(ui, if is_loading { "Loading…" } else { "Choose what to compare, above" }, how, |_| ());
        };
        verdict::show(ui, comparison);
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

fn chosen_jobs(state: &State) -> [Option<&OpenJob>; 2] {
    state.navigation.compared.keys().map(|key| state.jobs.get(key?))
}

/// Reads the disk, for the throughput of each side's own time.
fn compare_recorded(sides: &[Arc<Side>; 2], recordings: [SharedRecording; 2]) -> Result<Compared, watch::Error> {
    // One at a time, as both sides may be of one recording.
    let [before, after] = [0, 1].map(|n| {
        let traffic = sampled_traffic(&recordings[n].blocking_lock(), &sides[n]);
        traffic.map(|traffic| Arc::new(Side::clone(&sides[n]).with_traffic(traffic)))
    });
    let sides = [before?, after?];
    let comparison = compare([&sides[0], &sides[1]]);
    Ok((sides, comparison))
}
