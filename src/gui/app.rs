//! The window's state and its frame: take in news, draw, then apply the commands that drawing gave.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use eframe::egui::{CentralPanel, Context, Event, Frame, Panel, RawInput, ThemePreference, Ui, Visuals};

use super::background::Background;
use super::clock::Clock;
use super::command::{Action, Command, Destination, Tab};
use super::connections::{ConnectionId, Connections};
use super::dialogs::Dialog;
use super::launch::{Launch, Opening};
use super::navigating::Trail;
use super::notification;
use super::screenshot::{Outcome, Readiness, Screenshot};
use super::session::{Session, SessionKey};
use super::settings_writer::SettingsWriter;
use super::shelf::Shelf;
use super::theme::{self, Palette};
use super::views::cluster::ClusterView;
use super::views::compare::CompareView;
use super::views::notice::Notice;
use super::views::welcome::WelcomeView;
use super::views::{self, Env};

use crate::store::{Layout, Settings, ThemeChoice};
use crate::watch;

const SIDEBAR_WIDTH: f32 = 240.0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Page {
    Welcome,
    Cluster(ConnectionId),
    Job(SessionKey),
    Compare,
}

/// A job to open as soon as its cluster has listed its jobs.
pub(super) struct AwaitedJob {
    pub connection: ConnectionId,
    pub wanted: Option<String>,
    pub destination: Destination,
    /// It has just been submitted, so a list without it is only old.
    pub is_on_its_way: bool,
}

pub struct App {
    pub(super) page: Page,
    pub(super) tab: Tab,
    pub(super) settings: Settings,
    pub(super) clock: Clock,
    pub(super) connections: Connections,
    pub(super) sessions: Vec<Session>,
    /// `None` for a screenshot, which records nothing.
    pub(super) shelf: Option<Shelf>,
    pub(super) awaited: Vec<AwaitedJob>,
    pub(super) cluster_view: ClusterView,
    pub(super) compare_view: CompareView,
    pub(super) dialog: Option<Dialog>,
    pub(super) notice: Option<Notice>,
    pub(super) settings_writer: SettingsWriter,
    pub background: Background,
    pub(super) trail: Trail,
    /// As it is now. The settings have it as it was last written.
    pub(super) layout: Layout,
    pub(super) layout_written_at_s: f64,
    welcome: WelcomeView,
    /// In the last frame, some view waited for background work.
    is_loading: bool,
    screenshot: Option<Screenshot>,
    /// Why a job named at launch could not be opened.
    pub(super) launch_problem: Option<String>,
}

impl App {
    /// Starts loading at once. Call [`Self::attach`] before the first frame.
    pub fn new(launch: Launch) -> Result<Self> {
        let background = Background::new()?;
        let loaded = launch.settings_file.load();
        let notice = loaded.as_ref().err().map(|error| Notice::problem(error.to_string()));
        let mut settings = loaded.unwrap_or_default();
        if launch.screenshot.is_some() {
            settings.layout = Layout::default();
        }
        let remembered_tab =
            Tab::from_str(&settings.layout.view, false).ok().filter(|_| matches!(launch.opening, Opening::Nothing));
        let mut app = Self {
            shelf: launch.screenshot.is_none().then(|| Shelf::watch(&background, launch.settings_file.clone())),
            page: Page::Welcome,
            tab: launch.tab.or(remembered_tab).unwrap_or_default(),
            layout: settings.layout.clone(),
            layout_written_at_s: 0.0,
            welcome: WelcomeView::default(),
            clock: Clock::new(settings.utc),
            settings,
            connections: Connections::default(),
            sessions: Vec::new(),
            awaited: Vec::new(),
            cluster_view: ClusterView::default(),
            compare_view: CompareView::default(),
            dialog: None,
            notice,
            settings_writer: match launch.screenshot {
                Some(_) => SettingsWriter::disabled(),
                None => SettingsWriter::spawn(launch.settings_file, background.messenger()),
            },
            background,
            screenshot: launch.screenshot.map(Screenshot::new),
            launch_problem: None,
            trail: Trail::default(),
            is_loading: false,
        };
        app.open_at_launch(launch.opening, launch.wanted_job, app.screenshot.is_some());
        Ok(app)
    }

    pub fn attach(self, ctx: &Context) -> Self {
        theme::install(ctx);
        apply_theme(ctx, self.settings.theme);
        if self.screenshot.is_some() {
            ctx.all_styles_mut(|style| style.animation_time = 0.0);
        }
        self.background.attach(ctx);
        self
    }

    pub(super) fn screenshot_outcome(&self) -> Option<Outcome> {
        self.screenshot.as_ref().map(|screenshot| screenshot.outcome.clone())
    }

    fn raise_alarms(&mut self) {
        for session in self.sessions.iter_mut().filter(|session| session.key.is_live()) {
            if let (Some(diagnosis), Some(job)) = (session.diagnosis.clone(), session.job().cloned())
                && session.alarm.is_raised_by(&diagnosis)
                && self.settings.notifies
            {
                let send = self.background.messenger();
                self.background.handle.spawn_blocking(move || {
                    notification::show(&job.name, &diagnosis.summary)
                        .unwrap_or_else(|problem| send(Command::Notify(Notice::problem(problem))));
                });
            }
        }
    }

    pub(super) fn session(&self, key: &SessionKey) -> Option<&Session> {
        self.sessions.iter().find(|session| session.key == *key)
    }

    pub(super) fn shown_session(&mut self) -> Option<&mut Session> {
        self.sessions.iter_mut().find(|session| matches!(&self.page, Page::Job(key) if *key == session.key))
    }

    fn load_visible_rows(&mut self) {
        for session in &mut self.sessions {
            let is_shown = matches!(&self.page, Page::Job(key) if *key == session.key);
            session.interest.set(is_shown && self.tab.shows_metrics());
            if is_shown {
                session.load_selected(&self.background);
                if self.tab == Tab::Heatmap {
                    session.load_heatmap(&self.background);
                }
            }
        }
        self.cluster_view.survey_only(
            &self.background,
            self.connections.iter().find(|c| {
                self.page == Page::Cluster(c.id)
                    && c.state.cluster.as_ref().is_some_and(|cluster| !cluster.server.is_history_server)
            }),
        );
        if self.page == Page::Compare {
            self.compare_view.load(&self.background, &self.sessions);
        }
    }

    fn readiness(&self) -> Readiness {
        let of_cluster = |id: ConnectionId| match self.connections.get(id).map(|connection| &connection.state) {
            Some(watch::ClusterState { problem: Some(problem), .. }) => Readiness::Failed(problem.clone()),
            Some(watch::ClusterState { cluster: None, .. }) => Readiness::Loading,
            _ => Readiness::Ready,
        };
        let of_page = match &self.page {
            Page::Welcome => Readiness::Ready,
            Page::Cluster(id) => of_cluster(*id),
            Page::Job(key) => self.session(key).map_or(Readiness::Ready, |s| {
                let awaits_metrics = self.tab.shows_metrics() && !s.progress.is_sampled;
                s.readiness()
                    .max(Readiness::of_task(awaits_metrics, None))
                    .max(s.loader.readiness())
                    .max(s.view.heatmap.loader.readiness())
            }),
            Page::Compare => self.compare_view.readiness(&self.sessions),
        };
        let awaited = self.awaited.iter().map(|awaited| of_cluster(awaited.connection));
        awaited
            .chain(self.launch_problem.clone().map(Readiness::Failed))
            .fold(of_page.max(Readiness::of_task(self.is_loading, None)), Readiness::max)
    }

    fn draw(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let palette = Palette::of(ui);
        let env = &mut Env {
            clock: &self.clock,
            commands,
            background: &self.background,
            is_loading: false,
            splits_points: &mut self.layout.splits_points,
        };
        let sidebar = views::sidebar::Sidebar {
            page: &self.page,
            connections: &self.connections,
            sessions: &self.sessions,
            settings: &self.settings,
            recordings: self.shelf.as_ref().map(|shelf| &shelf.contents),
            compared: self.compare_view.keys(),
            can_go: self.trail.can_go(),
        };
        Panel::left("sidebar")
            .exact_size(SIDEBAR_WIDTH)
            .resizable(false)
            .show_separator_line(false)
            .frame(Frame::NONE.fill(palette.card).inner_margin(8))
            .show(ui, |ui| sidebar.show(ui, env));
        CentralPanel::default().frame(Frame::NONE.inner_margin(14)).show(ui, |ui| match &self.page {
            Page::Welcome => self.welcome.show(ui, env),
            Page::Cluster(id) => {
                if let Some(connection) = self.connections.get(*id) {
                    self.cluster_view.show(ui, connection, &self.connections, &self.sessions, env);
                }
            }
            Page::Job(key) => {
                if let Some(session) = self.sessions.iter_mut().find(|session| session.key == *key) {
                    ui.push_id(key, |ui| views::job::show(ui, session, self.tab, &self.connections, env));
                }
            }
            Page::Compare => self.compare_view.show(ui, &self.sessions, &self.settings.recent_files, env),
        });
        if let Some(dialog) = &mut self.dialog {
            dialog.show(ui.ctx(), env);
        }
        if let Some(notice) = &mut self.notice {
            notice.show(ui.ctx(), env);
        }
        self.is_loading = env.is_loading;
    }
}

pub(super) fn apply_theme(ctx: &Context, theme: ThemeChoice) {
    ctx.set_theme(match theme {
        ThemeChoice::System => ThemePreference::System,
        ThemeChoice::Dark => ThemePreference::Dark,
        ThemeChoice::Light => ThemePreference::Light,
    });
}

/// One file opens; two open as a comparison.
fn dropped_files(ctx: &Context) -> Vec<Command> {
    let paths: Vec<PathBuf> =
        ctx.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
    let is_pair = paths.len() == 2;
    let destination = |n: usize| if is_pair { Destination::CompareSide(n) } else { Destination::OwnPage };
    paths.into_iter().enumerate().map(|(n, path)| Command::OpenFile(path, destination(n))).collect()
}

impl eframe::App for App {
    fn logic(&mut self, ctx: &Context, _frame: &mut eframe::Frame) {
        while let Ok(command) = self.background.finished.try_recv() {
            self.apply(ctx, command);
        }
        self.connections.refresh();
        self.open_awaited_jobs();
        self.sessions.iter_mut().for_each(Session::refresh);
        self.refresh_recordings();
        self.track_watched_jobs();
        self.raise_alarms();
        self.remember_opened_files();
        self.load_visible_rows();
    }

    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        let ctx = ui.ctx().clone();
        let mut commands = dropped_files(&ctx);
        if self.dialog.is_none() {
            commands.extend(Action::pressed(&ctx).into_iter().map(Command::Do));
        }
        if self.screenshot.as_ref().is_some_and(|screenshot| !screenshot.is_due()) {
            ui.set_opacity(0.0);
        }
        self.draw(ui, &mut commands);
        if let Some(readiness) = self.screenshot.is_some().then(|| self.readiness())
            && let Some(screenshot) = &mut self.screenshot
        {
            screenshot.after_frame(&ctx, readiness);
        }
        for command in commands {
            self.apply(&ctx, command);
            ctx.request_repaint();
        }
        self.note_location();
        self.note_layout(&ctx);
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
