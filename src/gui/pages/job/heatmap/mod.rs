//! The Heatmap tab: a persistent straggler is a line, and a bad minute is a column.

mod cells;
mod grid;
mod loader;

use std::sync::Arc;

use eframe::egui::{Button, ColorImage, TextureHandle, TextureOptions, Ui};

use self::grid::HeatmapGrid;
use self::loader::{Column, HeatmapLoader};
use crate::analysis::heatmap::Binning;
use crate::analysis::metric::Metric;
use crate::gui::kit::background::Background;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::readiness::Readiness;
use crate::gui::kit::theme::Palette;
use crate::gui::kit::widgets::controls::{choice, operator_choice};
use crate::gui::kit::widgets::layout::{bar, caption, card, message, take};
use crate::gui::kit::widgets::virtual_rows::is_pointer_busy_in;
use crate::gui::state::Env;
use crate::model::{CheckpointKey, Job, OperatorId};
use crate::watch::SharedRecording;

const PAGE_CHECKPOINTS: usize = 120;

type Inputs = (Same<Vec<Arc<Column>>>, bool, Metric, bool);

pub struct HeatmapView {
    pub loader: HeatmapLoader,
    by_taskmanager: bool,
    metric: Metric,
    operator: Option<OperatorId>,
    /// The newest checkpoint shown; `None` follows the job.
    page_end: Option<CheckpointKey>,
    is_held: bool,
    drawn: Memo<Inputs, (HeatmapGrid, TextureHandle)>,
}

impl Default for HeatmapView {
    fn default() -> Self {
        Self {
            loader: HeatmapLoader::default(),
            by_taskmanager: false,
            metric: Metric::Duration,
            operator: None,
            page_end: None,
            is_held: false,
            drawn: Memo::default(),
        }
    }
}

impl HeatmapView {
    fn page(&self, job: &Job) -> std::ops::Range<usize> {
        // The columns keep still under the pointer.
        let held = self.loader.columns.last().filter(|_| self.is_held).map(|column| column.checkpoint.key);
        let end =
            self.page_end.or(held).and_then(|key| job.position(key)).map_or(job.checkpoints.len(), |last| last + 1);
        end.saturating_sub(PAGE_CHECKPOINTS)..end
    }

    pub fn load(&mut self, background: &Background, job: &Job, recording: &SharedRecording) {
        let page = self.page(job);
        self.loader.update(
            background,
            recording,
            &job.checkpoints[page],
            Binning::new(&job.operators, self.operator.clone()),
        );
    }

    pub fn show(&mut self, ui: &mut Ui, job: &Job, env: &mut Env<'_>) {
        let rect = take(ui, ui.available_height());
        card(ui, "heatmap", rect, |ui| {
            let before = (self.operator.clone(), self.page_end, self.is_held);
            bar(ui, self, |ui, view| view.controls(ui, job), |ui, view| view.paging(ui, job));
            self.is_held = self.cells(ui, job, env) && is_pointer_busy_in(ui, rect, self.is_held);
            if before != (self.operator.clone(), self.page_end, self.is_held) {
                ui.ctx().request_repaint();
            }
        });
    }

    fn controls(&mut self, ui: &mut Ui, job: &Job) {
        choice(
            ui,
            "Rows",
            "One row for each subtask, or for each TaskManager",
            &mut self.by_taskmanager,
            [false, true],
            |&by| if by { "TaskManagers" } else { "Subtasks" }.to_owned(),
        );
        choice(ui, "Metric", "The quantity that is shown", &mut self.metric, Metric::ALL, |metric| {
            metric.label(job.reports_one_size()).to_owned()
        });
        operator_choice(ui, job, &mut self.operator);
        caption(ui, "A cell that stands for several subtasks shows the worst. Click one to open it.");
    }

    fn paging(&mut self, ui: &mut Ui, job: &Job) {
        let page = self.page(job);
        if job.checkpoints.len() <= PAGE_CHECKPOINTS {
            return;
        }
        if ui.add_enabled(self.page_end.is_some(), Button::new("Newer")).clicked() {
            self.page_end = job
                .checkpoints
                .get(page.end + PAGE_CHECKPOINTS)
                .map(|_| job.checkpoints[page.end + PAGE_CHECKPOINTS - 1].key);
        }
        if ui.add_enabled(page.start > 0, Button::new("Older")).clicked() {
            self.page_end = Some(job.checkpoints[page.start.max(PAGE_CHECKPOINTS) - 1].key);
        }
    }

    /// Returns whether the pointer is on them.
    fn cells(&mut self, ui: &mut Ui, job: &Job, env: &mut Env<'_>) -> bool {
        let palette = Palette::of(ui);
        let columns = &self.loader.columns;
        if columns.iter().all(|column| column.cells.is_empty()) {
            match self.loader.readiness() {
                Readiness::Ready if !columns.is_empty() => {
                    message(ui, "No subtasks were recorded", "Flink no longer had them for these checkpoints.", |_| ())
                }
                Readiness::Failed(problem) => message(ui, "Cannot read the subtasks", &problem, |_| ()),
                _ => message(ui, "Loading subtasks…", "", |_| ()),
            }
            return false;
        }
        let inputs = (Same::new(columns), self.by_taskmanager, self.metric, ui.visuals().dark_mode);
        let (grid, texture) = self.drawn.get(inputs, || {
            let grid = HeatmapGrid::new(job, columns.clone(), self.by_taskmanager, self.metric);
            let image =
                if grid.rows.is_empty() { ColorImage::filled([1, 1], palette.card) } else { grid.image(palette) };
            (grid, ui.ctx().load_texture("heatmap", image, TextureOptions::NEAREST))
        });
        if grid.rows.is_empty() {
            message(
                ui,
                "No TaskManager is known",
                "These checkpoints are from before a restart whose placement was not recorded.",
                |_| (),
            );
            return false;
        }

        cells::show(ui, grid, texture, job, env)
    }
}
