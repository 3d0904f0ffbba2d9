//! The sidebar and the pages. Each keeps only what is its own, such as its sort order and what it has worked out.

mod cluster;
mod compare;
mod job;
mod notice;
mod parts;
mod sidebar;
mod welcome;

use std::collections::HashMap;

use eframe::egui::{CentralPanel, Frame, Margin, Ui};

use self::cluster::ClusterView;
use self::compare::CompareView;
use self::job::JobView;
use self::sidebar::SidebarView;
use self::welcome::WelcomeView;
use crate::gui::kit::readiness::Readiness;
use crate::gui::state::saves::RenderReport;
use crate::gui::state::{ConnectionId, Env, JobCommand, OpenJob, Page, State, Tab};
use crate::report::{CheckReport, ReportFormat, check, check_live};

#[derive(Default)]
pub struct Pages {
    pub sidebar: SidebarView,
    welcome: WelcomeView,
    cluster: ClusterView,
    /// By the instance of their job.
    jobs: HashMap<u64, JobView>,
    compare: CompareView,
}

impl Pages {
    fn job(&mut self, open: &OpenJob) -> &mut JobView {
        self.jobs.entry(open.instance).or_default()
    }

    /// Call before each frame. Asks for what the page that is shown needs.
    pub fn load(&mut self, state: &mut State) {
        self.jobs.retain(|&instance, _| state.jobs.iter().any(|open| open.instance == instance));
        let (background, tab) = (state.background.clone(), state.navigation.tab);
        if let Some(open) = state.shown_job_mut() {
            let view = self.job(open);
            open.load_selected(&background, view.checkpoints.timeline.is_held());
            if let Some((job, recording)) = open.progress.loaded.as_ref().filter(|_| tab == Tab::Heatmap) {
                view.heatmap.load(&background, job, recording);
            }
        }
        let shown = state.connections.iter().find(|connection| state.navigation.page == Page::Cluster(connection.id));
        self.cluster.survey_only(&background, shown);
        self.compare.load(state);
    }

    pub fn show(&mut self, ui: &mut Ui, env: &mut Env<'_>) {
        let state = env.state;
        self.sidebar.show(ui, env);
        CentralPanel::default().frame(Frame::NONE.inner_margin(Margin::symmetric(10, 8))).show(ui, |ui| {
            match &state.navigation.page {
                Page::Welcome => self.welcome.show(ui, env),
                Page::Cluster(id) => {
                    state.connections.get(*id).into_iter().for_each(|shown| self.cluster.show(ui, shown, env))
                }
                Page::Job(key) => {
                    state
                        .jobs
                        .get(key)
                        .into_iter()
                        .for_each(|open| drop(ui.push_id(key, |ui| self.job(open).show(ui, open, env))));
                }
                Page::Compare => self.compare.show(ui, env),
            }
        });
        state.notice.iter().for_each(|shown| notice::show(shown, ui.ctx(), env));
    }

    /// Scrolls to what the command is about to select.
    pub fn prepare_for(&mut self, command: &JobCommand, state: &State) {
        let (Some(open), JobCommand::Pin(key) | JobCommand::Reveal(key, _)) = (state.shown_job(), command) else {
            return;
        };
        let view = &mut self.job(open).checkpoints;
        view.history.reveal(*key);
        if let JobCommand::Reveal(_, place) = command {
            view.timeline.reveal(*key, place.clone());
        }
    }

    pub fn reveal_selected(&mut self, open: &OpenJob) {
        open.selected().into_iter().for_each(|key| self.job(open).checkpoints.history.reveal(key));
    }

    pub fn fit(&mut self, state: &State) {
        match state.shown_job() {
            Some(open) if state.navigation.tab == Tab::Graph => self.job(open).graph.fit(),
            Some(open) => self.job(open).checkpoints.timeline.fit(),
            None => self.compare.timeline.fit(),
        }
    }

    /// Renders the page that is shown, on any thread.
    pub fn report(&self, state: &State) -> Option<RenderReport> {
        if state.navigation.page == Page::Compare {
            let render = self.compare.report()?;
            return Some(Box::new(|format| Ok(render(format))));
        }
        let open = state.shown_job()?;
        let (_, recording) = open.progress.loaded.clone()?;
        let check = if open.key.is_live() { check_live } else { check };
        Some(Box::new(move |format| Ok(check(&recording.blocking_lock(), format)?.1)))
    }

    pub fn markdown(&self, state: &State) -> Option<String> {
        match state.navigation.page {
            Page::Compare => Some(self.compare.report()?(ReportFormat::Markdown)),
            _ => {
                let open = state.shown_job()?;
                let (job, diagnosis) = (open.job()?, open.diagnosis.as_ref()?);
                let report = CheckReport { job, diagnosis, timeline: None, can_take_stacks: open.key.is_live() };
                Some(report.render(ReportFormat::Markdown))
            }
        }
    }

    pub fn readiness(&mut self, state: &State) -> Readiness {
        let of_cluster = |id: ConnectionId| match state.connections.get(id).map(|connection| &connection.state) {
            Some(cluster) => {
                Readiness::of_task(cluster.cluster.is_none() && cluster.problem.is_none(), cluster.problem.as_ref())
            }
            None => Readiness::Ready,
        };
        let of_page = match (&state.navigation.page, state.shown_job()) {
            (Page::Cluster(id), _) => of_cluster(*id).max(self.cluster.readiness()),
            (Page::Compare, _) => self.compare.readiness(state),
            (_, Some(open)) => {
                let of_metrics =
                    Readiness::of_task(state.navigation.tab.shows_metrics() && !open.progress.is_sampled, None);
                open.readiness()
                    .max(of_metrics)
                    .max(open.loader.readiness())
                    .max(self.job(open).heatmap.loader.readiness())
            }
            (_, None) => Readiness::Ready,
        };
        let awaited = state.navigation.awaited.iter().map(|awaited| of_cluster(awaited.connection));
        let others = awaited.chain(state.launch_problem.clone().map(Readiness::Failed));
        others.fold(of_page.max(Readiness::of_task(state.background.is_busy(), None)), Readiness::max)
    }
}
