//! The Compare page: two jobs' medians, settings and timelines.

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::{Rect, RichText, Ui};

use super::sidebar::stored_files;
use super::{Env, compare_tables};
use crate::analysis::compare::{Comparison, compare};
use crate::analysis::focus;
use crate::gui::background::Background;
use crate::gui::command::{Command, Destination};
use crate::gui::detail_loader::{DetailLoader, Shown};
use crate::gui::dialogs::FilePurpose;
use crate::gui::memo::{Memo, Same};
use crate::gui::screenshot::Readiness;
use crate::gui::session::{Session, SessionKey};
use crate::gui::theme::{self, GAP, Palette};
use crate::gui::timeline::{Extras, Timeline};
use crate::gui::widgets::controls::drop_down;
use crate::gui::widgets::layout::{banner, bar, card, message, split, take, title};
use crate::gui::widgets::marks::legend;
use crate::gui::widgets::text::{Ink, announce};
use crate::model::{Checkpoint, CheckpointStatus, Job};

pub const SIDE_NAMES: [&str; 2] = ["Before", "After"];

pub struct CompareView {
    pub sides: [Option<SessionKey>; 2],
    pub timeline: Timeline,
    loaders: [DetailLoader; 2],
    typical: [Memo<Same<Job>, Option<Arc<Checkpoint>>>; 2],
    comparison: Memo<[Same<Job>; 2], (Comparison, compare_tables::Dots)>,
}

impl Default for CompareView {
    fn default() -> Self {
        Self {
            sides: [None, None],
            timeline: Timeline::for_comparison(),
            loaders: Default::default(),
            typical: Default::default(),
            comparison: Memo::default(),
        }
    }
}

impl CompareView {
    pub fn choose(&mut self, side: usize, key: Option<SessionKey>) {
        (self.sides[side], self.loaders[side]) = (key, DetailLoader::default());
        self.timeline.fit();
    }

    /// Makes the job one of the sides. A live job is what came after; a snapshot fills the first free side.
    pub fn offer(&mut self, key: SessionKey) {
        if !self.sides.contains(&Some(key.clone())) {
            let is_after = key.is_live() || matches!(self.sides, [Some(_), None]);
            self.choose(usize::from(is_after), Some(key));
        }
    }

    pub fn forget(&mut self, key: &SessionKey) {
        for side in [0, 1] {
            if self.sides[side].as_ref() == Some(key) {
                self.choose(side, None);
            }
        }
    }

    pub fn swap(&mut self) {
        self.sides.reverse();
        self.loaders.reverse();
    }

    fn sessions<'a>(&self, sessions: &'a [Session]) -> [Option<&'a Session>; 2] {
        self.sides.each_ref().map(|side| sessions.iter().find(|session| Some(&session.key) == side.as_ref()))
    }

    pub fn load(&mut self, background: &Background, sessions: &[Session]) {
        for (side, session) in self.sessions(sessions).into_iter().enumerate() {
            let is_held = self.timeline.is_under_pointer() && self.loaders[side].has_rows();
            if let Some((job, recording)) =
                session.and_then(|session| session.progress.loaded.as_ref()).filter(|_| !is_held)
                && let Some(checkpoint) = self.typical[side].get(Same::new(job), || focus::typical(job).cloned())
            {
                self.loaders[side].update(background, recording, checkpoint, job.as_of);
            }
        }
    }

    pub fn readiness(&self, sessions: &[Session]) -> Readiness {
        let jobs = self.sessions(sessions).into_iter().flatten().map(Session::readiness);
        jobs.chain(self.loaders.iter().map(DetailLoader::readiness)).fold(Readiness::Ready, Readiness::max)
    }

    pub fn show(&mut self, ui: &mut Ui, sessions: &[Session], recent_files: &[PathBuf], env: &mut Env<'_>) {
        self.timeline.release_pointer();
        ui.spacing_mut().item_spacing.y = GAP;
        let chosen = self.sessions(sessions);
        let header = |ui: &mut Ui, env: &mut Env<'_>| {
            ui.heading("Compare");
            for (side, session) in chosen.into_iter().enumerate() {
                picker(ui, side, session, sessions, recent_files, env);
            }
            if ui.button("Swap").clicked() {
                env.commands.push(Command::SwapSides);
            }
        };
        bar(ui, env, header, |_, _| ());
        for (name, session) in SIDE_NAMES.into_iter().zip(chosen) {
            if let Some((session, problem)) =
                session.and_then(|session| Some((session, session.progress.problem.as_ref()?)))
            {
                let state = if session.job().is_some() { "is stale" } else { "cannot be read" };
                banner(ui, Palette::of(ui).warning, &format!("{name} {state}"), problem);
            }
        }

        let [Some(before), Some(after)] = chosen.map(|session| session.and_then(Session::job)) else {
            let is_loading =
                chosen.iter().all(|session| session.is_some_and(|session| session.progress.problem.is_none()));
            let how = "Save a snapshot, change the job, and then compare that snapshot with the live job or with a second snapshot.";
            return message(ui, if is_loading { "Loading…" } else { "Choose what to compare, above" }, how, |_| ());
        };
        let (comparison, dots) = self.comparison.get([before, after].map(Same::new), || {
            let comparison = compare([before, after]);
            let dots = compare_tables::Dots::new(&comparison);
            (comparison, dots)
        });
        let row_height = if ui.available_height() < 760.0 { 19.0 } else { 25.0 };
        let [medians, changes] = split(take(ui, compare_tables::height(comparison, row_height)), [1.45, 1.0]);
        card(ui, "medians", medians, |ui| compare_tables::medians(ui, comparison, dots, [before, after], row_height));
        card(ui, "changes", changes, |ui| compare_tables::changes(ui, comparison, [before, after]));
        let rect = take(ui, ui.available_height());
        card(ui, "timelines", rect, |ui| self.timelines(ui, env));
    }

    fn timelines(&mut self, ui: &mut Ui, env: &mut Env<'_>) {
        let [Some(before), Some(after)] = self.loaders.each_ref().map(|loader| loader.shown.clone()) else {
            return match self.loaders.iter().map(DetailLoader::readiness).max() {
                Some(Readiness::Loading) => message(ui, "Loading subtasks…", "", |_| ()),
                Some(Readiness::Failed(problem)) => message(ui, "Cannot read the subtasks", &problem, |_| ()),
                _ => message(
                    ui,
                    "No timelines to compare",
                    "Each side needs a finished checkpoint whose subtasks were recorded.",
                    |_| (),
                ),
            };
        };
        let controls = |ui: &mut Ui, timeline: &mut Timeline| {
            title(ui, "Typical checkpoints, on one time axis");
            timeline.controls(ui, true, env.commands);
        };
        bar(ui, &mut self.timeline, controls, |ui, _| legend(ui));
        let lanes = [before, after];
        lane_titles(ui, &lanes);
        self.timeline.show(ui, &lanes, Extras::default(), env.commands);
    }
}

fn lane_titles(ui: &mut Ui, lanes: &[Shown; 2]) {
    let (rect, palette) = (take(ui, 20.0).translate((0.0, 4.0).into()), Palette::of(ui));
    for ((span, name), lane) in Timeline::lane_spans(rect.x_range(), lanes.len()).into_iter().zip(SIDE_NAMES).zip(lanes)
    {
        let checkpoint = &lane.detail.checkpoint;
        let has_failed = checkpoint.status == CheckpointStatus::Failed;
        let text = format!(
            "{name} · checkpoint {}{}",
            checkpoint.key.id,
            if has_failed { " (failed; none completed)" } else { "" }
        );
        let ink = Ink::new(theme::strong(13.0), if has_failed { palette.failure } else { palette.text });
        let painted = ink.left(ui.painter(), Rect::from_x_y_ranges(span, rect.y_range()), &text);
        announce(ui, painted, name, || text.clone()).on_hover_text("The completed checkpoint of median duration.");
    }
}

fn picker(
    ui: &mut Ui,
    side: usize,
    chosen: Option<&Session>,
    sessions: &[Session],
    recent_files: &[PathBuf],
    env: &mut Env<'_>,
) {
    let label = ui.label(RichText::new(SIDE_NAMES[side]).weak());
    let destination = Destination::CompareSide(side);
    let ink = Ink::new(theme::body(), Palette::of(ui).text);
    let name = chosen.map_or("Choose…".to_owned(), |session| ink.fit_ends(ui.painter(), &session.name(), 240.0));
    let combo = drop_down(SIDE_NAMES[side], name).width(170.0).show_ui(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        let open = sessions
            .iter()
            .filter(|session| !matches!(session.key, SessionKey::File(_)))
            .map(|s| (s.name(), s.key.clone()));
        let files =
            stored_files(sessions, recent_files).into_iter().map(|key| (key.stored_name().unwrap_or_default(), key));
        for (name, key) in open.chain(files) {
            if ui.selectable_label(chosen.is_some_and(|session| session.key == key), name).clicked() {
                env.commands.push(Command::Open(key, destination));
            }
        }
        if ui.selectable_label(false, "Another file…").clicked() {
            env.commands.push(Command::AskForFile(FilePurpose::Open(destination)));
        }
    });
    combo.response.labelled_by(label.id);
}
