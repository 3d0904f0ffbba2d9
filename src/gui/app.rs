//! The frame loop: take in news, draw, apply the commands that drawing gave, and start the work that was asked for.

use std::path::PathBuf;

use anyhow::Result;
use eframe::egui::{Context, Event, RawInput, ThemePreference, Ui, Visuals};

use super::dialogs::Dialogs;
use super::kit::background::Task;
use super::kit::theme;
use super::kit::widgets::clipboard::{copy, has_copied};
use super::kit::widgets::controls::focus_filter;
use super::pages::Pages;
use super::screenshot::{Outcome, Screenshot};
use super::state::recordings::Recordings;
use super::state::saves::{save_report, save_snapshot};
use super::state::start::Launch;
use super::state::{
    Command, Commands, Destination, DialogCommand, Env, JobCommand, JobKey, MenuCommand, Notice, Page, State,
};
use crate::store::ThemeChoice;

pub struct App {
    pages: Pages,
    dialogs: Dialogs,
    screenshot: Option<Screenshot>,
    pub state: State,
}

impl App {
    /// Starts loading at once. Call [`Self::attach`] before the first frame.
    pub fn new(launch: Launch) -> Result<Self> {
        let screenshot = launch.screenshot.clone().map(Screenshot::new);
        Ok(Self { pages: Pages::default(), dialogs: Dialogs::default(), screenshot, state: State::new(launch)? })
    }

    pub fn attach(self, ctx: &Context) -> Self {
        theme::install(ctx);
        self.apply_theme(ctx);
        if self.screenshot.is_some() {
            ctx.all_styles_mut(|style| style.animation_time = 0.0);
        }
        self.state.background.attach(ctx);
        self
    }

    pub(super) fn screenshot_outcome(&self) -> Option<Outcome> {
        self.screenshot.as_ref().map(|screenshot| screenshot.outcome.clone())
    }

    fn apply_theme(&self, ctx: &Context) {
        ctx.set_theme(match self.state.preferences.settings.theme {
            ThemeChoice::System => ThemePreference::System,
            ThemeChoice::Dark => ThemePreference::Dark,
            ThemeChoice::Light => ThemePreference::Light,
        });
    }

    fn draw(&mut self, ui: &mut Ui, commands: &mut Commands) {
        let splits_points = &mut std::mem::take(&mut self.state.preferences.layout.splits_points);
        let state @ State { preferences, background, .. } = &self.state;
        let env = &mut Env { state, clock: &preferences.clock, background, commands, splits_points };
        self.pages.show(ui, env);
        self.dialogs.show(ui.ctx(), env);
        self.state.preferences.layout.splits_points = std::mem::take(splits_points);
        self.state.navigation.followed = None;
    }

    fn apply(&mut self, ctx: &Context, command: Command) {
        let Self { state, pages, dialogs, .. } = self;
        match command {
            Command::Menu(command) => self.apply_from_menu(ctx, command),
            Command::Connection(command) => state.apply_to_connections(command),
            Command::Job(command) => {
                pages.prepare_for(&command, state);
                state.apply_to_jobs(command);
            }
            Command::Navigation(command) => {
                let notice = state.navigation.apply(command, &mut state.jobs);
                state.notify(notice);
            }
            Command::Preference(command) => {
                state.preferences.apply(command);
                state.recordings.iter().for_each(Recordings::rescan);
                self.apply_theme(ctx);
            }
            Command::Dialog(command) => dialogs.apply(command, state),
            Command::DeleteRecording(recording) => {
                state.apply_to_jobs(JobCommand::Close(JobKey::File(recording.path.clone())));
                state.recordings.iter_mut().for_each(|recordings| recordings.delete(recording.clone()));
            }
            Command::SaveSnapshot(key, path, overwrite, selection, progress) => {
                let save =
                    state.jobs.get(&key).and_then(|open| save_snapshot(open, path, overwrite, selection, progress));
                state.saves.extend(save.map(|save| state.background.ask_blocking(save)));
            }
            Command::SaveReport(path, overwrite) => {
                let save = pages.report(state).map(|render| move || save_report(render, path, overwrite));
                state.saves.extend(save.map(|save| state.background.ask_blocking(save)));
            }
            Command::Notify(notice) => state.notice = Some(notice),
            Command::DismissNotice => state.notice = None,
        }
    }

    fn apply_from_menu(&mut self, ctx: &Context, command: MenuCommand) {
        let Self { state, pages, dialogs, .. } = self;
        let shown = state.shown_job().and_then(|open| Some((open.key.clone(), open.job()?.clone())));
        let navigation = &mut state.navigation;
        match command {
            MenuCommand::Compare => {
                shown.into_iter().for_each(|(key, _)| navigation.compared.offer(key));
                navigation.page = Page::Compare;
            }
            MenuCommand::PinBaseline => {
                let Some((key, job)) = shown else { return };
                let live = state.jobs.iter().map(|open| &open.key).rfind(|key| key.is_live()).cloned();
                navigation.compared.pin_baseline(key, &job, live);
                navigation.page = Page::Compare;
            }
            MenuCommand::ShowTab(tab) => navigation.tab = tab,
            MenuCommand::Back | MenuCommand::Forward => {
                navigation.go(command == MenuCommand::Forward, &mut state.jobs, &state.connections);
            }
            MenuCommand::Older | MenuCommand::Newer | MenuCommand::FollowLatest => {
                let Some(open) = state.shown_job_mut() else { return };
                match command {
                    MenuCommand::FollowLatest => open.pin(None),
                    _ => open.step(if command == MenuCommand::Older { -1 } else { 1 }),
                }
                pages.reveal_selected(open);
            }
            MenuCommand::CopyReport => pages.markdown(state).into_iter().for_each(|report| copy(ctx, report)),
            MenuCommand::ToggleSidebar => {
                pages.sidebar.toggle(ctx, &navigation.page, &mut state.preferences.layout.hides_sidebar)
            }
            MenuCommand::Fit => pages.fit(state),
            MenuCommand::Filter => focus_filter(ctx),
            MenuCommand::OpenDemo => state.open_demo(),
            MenuCommand::ExportReport if pages.report(state).is_none() => {}
            opens_dialog => {
                let notice = dialogs.open_from_menu(opens_dialog, state);
                state.notify(notice);
            }
        }
    }
}

/// One file opens; two open as a comparison.
fn open_dropped_files(ctx: &Context, commands: &mut Commands) {
    let paths: Vec<PathBuf> =
        ctx.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
    let is_pair = paths.len() == 2;
    let destination = |n: usize| if is_pair { Destination::CompareSide(n) } else { Destination::OwnPage };
    commands.extend(paths.first().map(|_| DialogCommand::Close));
    commands.extend(paths.into_iter().enumerate().map(|(n, path)| JobCommand::OpenFile(path, destination(n))));
}

impl eframe::App for App {
    fn logic(&mut self, _ctx: &Context, _frame: &mut eframe::Frame) {
        let Self { state, pages, dialogs, .. } = self;
        state.refresh();
        for save in Task::take_finished(&mut state.saves) {
            state.note_saved(&save);
            state.notify(dialogs.finish_saving(save.outcome));
        }
        while let Some(finished) = state.connections.take_finished_action() {
            state.notify(dialogs.finish_action(finished));
        }
        pages.load(state);
        state.background.start_queued();
    }

    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        let (ctx, mut commands) = (ui.ctx().clone(), Commands::default());
        open_dropped_files(&ctx, &mut commands);
        if !self.dialogs.is_open() {
            commands.extend(MenuCommand::pressed(&ctx));
        }
        if self.screenshot.as_ref().is_some_and(|screenshot| !screenshot.is_due()) {
            ui.set_opacity(0.0);
        }
        self.draw(ui, &mut commands);
        if let Some(screenshot) = &mut self.screenshot {
            screenshot.after_frame(&ctx, self.pages.readiness(&self.state));
        }
        for command in commands.0 {
            self.apply(&ctx, command);
            ctx.request_repaint();
        }
        if has_copied(&ctx) {
            self.state.notice = Some(Notice::done("Copied.".to_owned()));
            ctx.request_repaint();
        }
        self.state.navigation.note_location(&self.state.jobs);
        self.state.note_layout(&ctx);
        self.state.background.start_queued();
    }

    fn clear_color(&self, visuals: &Visuals) -> [f32; 4] {
        visuals.panel_fill.to_normalized_gamma_f32()
    }

    fn raw_input_hook(&mut self, _ctx: &Context, input: &mut RawInput) {
        // Wherever the pointer happens to rest, it must not put a tooltip in the picture.
        if self.screenshot.is_some() {
            input.events.retain(|event| !matches!(event, Event::PointerMoved(_)));
        }
    }
}
