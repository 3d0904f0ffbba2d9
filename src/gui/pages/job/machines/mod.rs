//! The TaskManagers and JobManager tabs.

mod log_files;
mod log_marks;
mod logs;
mod metrics;
mod taskmanagers;
mod threads;

use eframe::egui::Ui;

use self::logs::LogsPane;
use self::metrics::MetricsPane;
pub use self::taskmanagers::TaskManagersView;
use self::threads::ThreadsPane;
use crate::gui::kit::widgets::controls::segments;
use crate::gui::kit::widgets::layout::{bar, caption, card, take, title};
use crate::gui::state::{Env, Link, ProcessPane};
use crate::model::{Process, counted};
use crate::watch::Inspector;

const PANES: [(ProcessPane, &str, &str); 3] = [
    (ProcessPane::Metrics, "Metrics", "CPU, memory and garbage collection over time"),
    (ProcessPane::Logs, "Logs", "Its log files and standard output"),
    (ProcessPane::Threads, "Threads", "A thread dump, grouped by stack"),
];

/// One JVM, pane by pane.
#[derive(Default)]
pub struct ProcessView {
    metrics: MetricsPane,
    logs: LogsPane,
    threads: ThreadsPane,
}

impl ProcessView {
    /// Fills the space that is left.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        inspector: &Inspector,
        process: &Process,
        pane: &mut ProcessPane,
        followed: Option<Link>,
        env: &mut Env<'_>,
    ) {
        let rect = take(ui, ui.available_height());
        card(ui, "process", rect, |ui| {
            let listed = inspector
                .job
                .machines
                .taskmanagers
                .iter()
                .flat_map(|all| all.iter())
                .find(|listed| *listed.id == *process.name());
            let heading = |ui: &mut Ui, pane: &mut ProcessPane| {
                ui.scope(|ui| {
                    ui.set_max_width(ui.available_width() * 0.5);
                    title(ui, process.name());
                });
                segments(ui, pane, &PANES);
                let cores = listed.and_then(|listed| Some(counted(listed.cpu_cores? as usize, "core")));
                caption(
                    ui,
                    [listed.and_then(|listed| listed.host.clone()), cores]
                        .into_iter()
                        .flatten()
                        .collect::<Vec<String>>()
                        .join(" · "),
                );
            };
            bar(ui, pane, heading, |_, _| ());
            match pane {
                ProcessPane::Metrics => self.metrics.show(ui, inspector, process, listed, env),
                ProcessPane::Logs => self.logs.show(ui, inspector, process, followed, env),
                ProcessPane::Threads => self.threads.show(ui, inspector, process, followed, env),
            }
        });
    }
}
