//! Opens what was named at launch or was open last time, and the jobs that wait for their cluster to list them.

use std::path::PathBuf;

use clap::ValueEnum;
use eframe::egui::Context;

use super::navigation::{AwaitedJob, Navigation};
use super::preferences::Preferences;
use super::recordings::Recordings;
use super::{Connection, Connections, Destination, JobKey, Notice, OpenJobs, Page, State, Tab};
use crate::flink::Target;
use crate::gui::kit::background::Background;
use crate::store::{Layout, SettingsFile};
use crate::watch::{self, Source, choose_job};

pub enum Opening {
    Nothing,
    Demo,
    Source(Source),
    Comparison([Source; 2]),
}

/// What the window starts with.
pub struct Launch {
    pub opening: Opening,
    pub wanted_job: Option<String>,
    /// `None` is the one that was open last.
    pub tab: Option<Tab>,
    pub settings_file: SettingsFile,
    pub screenshot: Option<PathBuf>,
}

impl Launch {
    pub fn new(opening: Opening, settings_file: SettingsFile) -> Self {
        Self { opening, wanted_job: None, tab: None, settings_file, screenshot: None }
    }
}

impl State {
    /// Starts loading at once. For a screenshot nothing is recorded, and no setting is written.
    pub fn new(launch: Launch) -> std::io::Result<Self> {
        let (background, loaded) = (Background::new()?, launch.settings_file.load());
        let notice = loaded.as_ref().err().map(|error| Notice::problem(error.to_string()));
        let (mut settings, is_screenshot) = (loaded.unwrap_or_default(), launch.screenshot.is_some());
        if is_screenshot {
            settings.layout = Layout::default();
        }
        let remembered_tab =
            Tab::from_str(&settings.layout.view, false).ok().filter(|_| matches!(launch.opening, Opening::Nothing));
        let file = Some(launch.settings_file).filter(|_| !is_screenshot);
        let mut state = Self {
            jobs: OpenJobs::new(background.clone()),
            recordings: file.clone().map(|file| Recordings::watch(background.clone(), file)),
            connections: Connections::new(background.clone()),
            navigation: Navigation::default(),
            preferences: Preferences::new(settings, file, background.clone()),
            saves: Vec::new(),
            notice,
            launch_problem: None,
            background,
        };
        state.navigation.tab = launch.tab.or(remembered_tab).unwrap_or_default();
        state.open_at_launch(launch.opening, launch.wanted_job, is_screenshot);
        Ok(state)
    }

    fn open_at_launch(&mut self, opening: Opening, wanted_job: Option<String>, is_screenshot: bool) {
        let sources: Vec<(&Source, Destination)> = match &opening {
            Opening::Nothing | Opening::Demo => Vec::new(),
            Opening::Source(source) => vec![(source, Destination::OwnPage)],
            Opening::Comparison(sources) => sources.iter().zip([0, 1].map(Destination::CompareSide)).collect(),
        };
        for saved in std::mem::take(&mut self.preferences.settings.connections) {
            let as_given = sources.iter().find_map(|(source, _)| match source {
                Source::Cluster { saved_as: Some(name), target } if *name == saved.name => {
                    Some(Ok(Target::clone(target)))
                }
                _ => None,
            });
            // A picture of one source is no reason to start every other connection's tunnel.
            let is_wanted = !is_screenshot || matches!(opening, Opening::Nothing);
            match as_given.or_else(|| is_wanted.then(|| saved.target())) {
                None => {}
                Some(Ok(target)) => {
                    let connection = self.connections.add(saved.name.clone(), target);
                    connection.saved = Some(saved);
                    self.recordings.iter().for_each(|recordings| self.jobs.resume_watching(connection, recordings));
                }
                Some(Err(error)) => {
                    self.notice =
                        Some(Notice::problem(format!("The saved connection {} is unusable. {error}", saved.name)));
                }
            }
        }
        for (source, destination) in sources {
            self.open_source(source, wanted_job.clone(), destination);
        }
        let first_connection = self.connections.iter().next().map(|connection| connection.id);
        match opening {
            Opening::Demo => self.open_demo(),
            Opening::Nothing if wanted_job.is_some() || !self.restore_layout() => {
                first_connection.into_iter().for_each(|id| {
                    self.navigation.await_job(AwaitedJob::new(id, wanted_job.clone(), Destination::OwnPage))
                });
            }
            _ => {}
        }
    }

    fn open_source(&mut self, source: &Source, wanted_job: Option<String>, destination: Destination) {
        match source {
            Source::File(path) => self.navigation.show(self.jobs.open_file(path, wanted_job), destination),
            Source::Cluster { saved_as, target } => {
                let is_it = |c: &&Connection| {
                    saved_as
                        .as_ref()
                        .map_or_else(|| c.client.target() == **target, |name| c.saved.is_some() && c.name == *name)
                };
                let known = self.connections.iter().find(is_it).map(|connection| connection.id);
                let connection = known.unwrap_or_else(|| {
                    self.connections.add(target.address.host().to_owned(), Target::clone(target)).id
                });
                self.navigation.await_job(AwaitedJob::new(
                    connection,
                    wanted_job.or(target.address.job_id.clone()),
                    destination,
                ));
            }
        }
    }

    /// Jobs on different clusters can have the same id.
    fn name_in_layout(&self, key: &JobKey) -> String {
        match key {
            JobKey::Live { connection, job_id } => {
                let saved = self.connections.get(*connection).and_then(|connection| connection.saved.as_ref());
                format!("{job_id} on {}", saved.map_or("", |saved| &saved.name))
            }
            JobKey::File(path) => path.display().to_string(),
            JobKey::Demo(_) => String::new(),
        }
    }

    /// Says whether there was a job to show again.
    fn restore_layout(&mut self) -> bool {
        let Layout { open_files, shown, .. } = &self.preferences.layout;
        open_files.iter().filter(|path| path.is_file()).for_each(|path| drop(self.jobs.open_file(path, None)));
        let keys = || self.jobs.iter().map(|open| &open.key);
        let key = keys().find(|key| self.name_in_layout(key) == *shown).or(keys().next());
        self.navigation.page = key.cloned().map_or(Page::Welcome, Page::Job);
        key.is_some()
    }

    /// Remembers how the window is, for the next start.
    pub fn note_layout(&mut self, ctx: &Context) {
        let (viewport, now_s) = ctx.input(|input| (input.viewport().clone(), input.time));
        let shown = self.navigation.job_key().map(|key| self.name_in_layout(key));
        let Preferences { layout, settings, .. } = &mut self.preferences;
        layout.is_maximized = viewport.maximized == Some(true);
        if !layout.is_maximized && viewport.minimized != Some(true) {
            let size = ctx.viewport_rect().size() * ctx.zoom_factor();
            layout.size_points = Some([size.x.round() as u16, size.y.round() as u16]);
        }
        layout.view =
            self.navigation.tab.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        let opened = self.jobs.iter().filter(|open| open.progress.problem.is_none());
        // JSON cannot hold a name that is not Unicode.
        let files = opened
            .filter_map(|open| if let JobKey::File(path) = &open.key { Some(path.to_str()?.into()) } else { None });
        layout.open_files = files.filter(|path| settings.recent_files.contains(path)).collect();
        shown.into_iter().for_each(|shown| layout.shown = shown);
        self.preferences.write_layout_if_due(now_s);
    }

    /// Opens the jobs whose clusters have now answered. A lone job needs no name.
    pub(super) fn open_awaited_jobs(&mut self) {
        for awaited in std::mem::take(&mut self.navigation.awaited) {
            let has_moved_on = awaited.destination == Destination::OwnPage
                && self.navigation.page != Page::Cluster(awaited.connection);
            let Some(connection) = self.connections.get(awaited.connection).filter(|_| !has_moved_on) else { continue };
            let cluster = connection.state.cluster.clone();
            match cluster.as_ref().map(|cluster| choose_job(&cluster.jobs, awaited.wanted.as_deref())) {
                None | Some(Err(watch::Error::NoJobs)) => self.navigation.awaited.push(awaited),
                Some(Err(_)) if awaited.is_on_its_way => self.navigation.awaited.push(awaited),
                Some(Ok(job)) => {
                    self.open(
                        JobKey::Live { connection: awaited.connection, job_id: job.id.clone() },
                        awaited.destination,
                    );
                }
                // The cluster's page lists the choices.
                Some(Err(watch::Error::SeveralJobs(_))) if awaited.destination == Destination::OwnPage => {}
                Some(Err(error)) => {
                    let problem = match &error {
                        watch::Error::NoSuchJob { wanted, .. } => {
                            format!("{} has no job \"{wanted}\".", connection.name)
                        }
                        _ => format!("{} has several jobs.", connection.name),
                    };
                    self.notice = Some(Notice::problem(format!("{problem} Choose one from its list.")));
                    self.launch_problem = Some(error.to_string());
                }
            }
        }
    }
}
