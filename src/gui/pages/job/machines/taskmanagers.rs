//! The table of TaskManagers, with the selected one below it.

use std::collections::HashMap;
use std::sync::Arc;

use eframe::egui::Ui;

use super::ProcessView;
use crate::analysis::shares::{SlowSubtasks, of_critical_path, recent};
use crate::gui::kit::loader::Loader;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::clipboard::copy_menu;
use crate::gui::kit::widgets::layout::{TABLE_CARD_CHROME, bar, caption, card, message, take, title};
use crate::gui::kit::widgets::splitter::take_adjustable;
use crate::gui::kit::widgets::table::{Column, Grid, ROW_HEIGHT, Sort};
use crate::gui::kit::widgets::text::{Ink, or_unknown};
use crate::gui::kit::widgets::virtual_rows::VirtualRows;
use crate::gui::state::{Env, Focus, Link};
use crate::model::{Checkpoint, Job, Process, ProcessSample, SharedIdParts, TaskManager, counted, percent, thousands};
use crate::watch::Inspector;

const USUAL_ROWS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Id,
    Subtasks,
    Cpu,
    Heap,
    Slow,
    CriticalPath,
}

struct Machine {
    id: Arc<str>,
    listed: Option<TaskManager>,
    sample: ProcessSample,
    subtasks: usize,
    slow: Option<usize>,
    critical_path: Option<f32>,
}

impl Machine {
    fn heap_share(&self) -> Option<f32> {
        Some(self.sample.heap_used?.0 as f32 / self.sample.heap_max?.0.max(1) as f32)
    }
}

type Inputs = (Same<Job>, Option<Same<SlowSubtasks>>, Sort<Key>);

pub struct TaskManagersView {
    sort: Sort<Key>,
    rows: VirtualRows,

    recent: Memo<Same<Job>, Vec<Arc<Checkpoint>>>,
    slow: Loader<Vec<Same<Checkpoint>>, SlowSubtasks>,
    machines: Memo<Inputs, Arc<[Machine]>>,
    selected: Option<(Arc<str>, ProcessView)>,
}

impl Default for TaskManagersView {
    fn default() -> Self {
        let (rows, recent, slow, machines, selected) = Default::default();
        Self { sort: Sort { key: Key::Id, descending: false }, rows, recent, slow, machines, selected }
    }
}

impl TaskManagersView {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        inspector: &Inspector,
        focus: &mut Focus,
        followed: Option<Link>,
        env: &mut Env<'_>,
    ) {
        let job = &inspector.job;
        let recent_ones = self.recent.get(Same::new(job), || recent(job).cloned().collect());
        let recent_count = recent_ones.len();
        let slow = self.slow.follow(recent_ones.iter().map(Same::new).collect(), env.background, || {
            let Inspector { recording, job, .. } = inspector.clone();
            move || {
                let mut slow = SlowSubtasks::default();
                for checkpoint in recent(&job) {
                    slow.add(&recording.blocking_lock().detail(checkpoint.key)?);
                }
                Ok(slow)
            }
        });
        let slow = slow.filter(|_| recent_count > 0);
        let inputs = (Same::new(job), slow.as_ref().map(Same::new), self.sort);
        let machines = self.machines.get(inputs, || arrange(job, slow.as_deref(), self.sort).into()).clone();
        // Once shown, it stays: a log that is being read must not give way to another machine's.
        let shown = focus.taskmanager.clone().or(self.selected.as_ref().map(|(id, _)| id.clone()));
        let most_to_blame = || {
            machines
                .iter()
                .rev()
                .max_by(|a, b| a.critical_path.unwrap_or(0.0).total_cmp(&b.critical_path.unwrap_or(0.0)))
        };
        let Some(id) = shown.or_else(|| Some(most_to_blame()?.id.clone())) else {
            let rect = take(ui, ui.available_height());
            return card(ui, "empty", rect, |ui| {
                message(ui, "No TaskManager is known", "The cluster has none, or they were not recorded.", |_| ())
            });
        };

        let least = TABLE_CARD_CHROME + ROW_HEIGHT;
        let rect = take_adjustable(
            ui,
            "taskmanagers",
            TABLE_CARD_CHROME + machines.len().clamp(1, USUAL_ROWS) as f32 * ROW_HEIGHT,
            least,
            env.splits_points,
        );
        if let Some(row) = machines
            .iter()
            .position(|machine| machine.id == id)
            .filter(|_| followed.is_some() || self.selected.is_none())
        {
            self.rows.center_on(row, ROW_HEIGHT, rect.height() - TABLE_CARD_CHROME);
        }
        if let Some(clicked) = card(ui, "taskmanagers", rect, |ui| {
            self.table(ui, job, &machines, (slow.as_deref(), recent_count), &id, env.reach().shared_id_parts)
        }) {
            focus.taskmanager = Some(clicked);
            ui.ctx().request_repaint();
        }
        self.selected.take_if(|(selected, _)| *selected != id);
        let (_, view) = self.selected.get_or_insert_with(|| (id.clone(), ProcessView::default()));
        view.show(ui, inspector, &Process::TaskManager(id), &mut focus.taskmanager_pane, followed, env);
    }

    /// Returns the one that was clicked.
    fn table(
        &mut self,
        ui: &mut Ui,
        job: &Job,
        machines: &[Machine],
        (slow, recent_count): (Option<&SlowSubtasks>, usize),
        selected: &str,
        shared: SharedIdParts,
    ) -> Option<Arc<str>> {
        let heading = |ui: &mut Ui, _: &mut ()| {
            title(ui, counted(machines.len(), "TaskManager"));
            let missing = if job.machines.taskmanagers.is_none() {
                " The cluster's own list, with slots and memory, was not recorded."
            } else {
                ""
            };
            caption(ui, format!("Shares are of the last {}.{missing}", counted(recent_count, "checkpoint")));
        };
        bar(ui, &mut (), heading, |_, _| ());
        let columns = [
            Column::text("TaskManager", 170.0).grows().sorts_by(Key::Id),
            Column::text("Host", 130.0).grows().yields(0),
            Column::number("Slots in use", 96.0).help("By any job. \"Gone\" means that the cluster no longer lists it."),
            Column::number("Subtasks", 80.0).sorts_by(Key::Subtasks).help("Of this job."),
            Column::number("CPU", 80.0).sorts_by(Key::Cpu).help("The JVM's share of all the machine's cores."),
            Column::number("Heap", 160.0).sorts_by(Key::Heap),
            Column::number("Slow subtasks", 130.0).sorts_by(Key::Slow).help(
                "Its share of all the times that a subtask's sync, async and ack took twice its operator's median and 100 ms more, or that it was among the few missing from an expired or overdue checkpoint.",
            ),
            Column::number("Critical path", 110.0).sorts_by(Key::CriticalPath).help("Its share of what the checkpoints waited for, queues included."),
        ];
        let (grid, palette, mut clicked) =
            (Grid::with_header(ui, &columns, Some(&mut self.sort)), Palette::of(ui), None);
        let all_slow = slow.map_or(0, SlowSubtasks::total);
        self.rows.show(ui, machines.len(), ROW_HEIGHT, |ui, window| {
            for n in window.rows.clone() {
                let machine @ Machine { id, listed, sample, .. } = &machines[n];
                let mut row = grid.clickable_row(ui, window.row_rect(n), ui.make_persistent_id(n), **id == *selected);
                let (ink, cell) = (Ink::new(theme::body(), palette.text), row.cell(id));
                ink.left(row.painter, cell, &ink.fit_taskmanager(row.painter, id, shared, cell.width()));
                row.weak(&or_unknown(listed.as_ref().and_then(|listed| listed.host.as_ref())));
                let slots = listed
                    .as_ref()
                    .map(|listed| format!("{} / {}", listed.slots.saturating_sub(listed.free_slots), listed.slots));
                row.text(&or_unknown(slots.or(job.machines.taskmanagers.as_ref().map(|_| "gone".to_owned()))));
                row.text(&thousands(machine.subtasks as u64));
                let cpu = sample.cpu_share.map(|share| share as f32);
                row.gauge(&or_unknown(cpu.map(percent)), cpu, palette.weak);
                row.gauge(
                    &or_unknown(sample.heap_used.zip(sample.heap_max).map(|(used, max)| format!("{used} of {max}"))),
                    machine.heap_share(),
                    palette.weak,
                );
                let of_all = |count: usize| {
                    if all_slow == 0 {
                        "none".to_owned()
                    } else {
                        format!("{} of {}", thousands(count as u64), thousands(all_slow as u64))
                    }
                };
                row.gauge(
                    &or_unknown(machine.slow.map(of_all)),
                    machine.slow.map(|count| count as f32 / all_slow.max(1) as f32),
                    palette.warning,
                );
                row.gauge(&or_unknown(machine.critical_path.map(percent)), machine.critical_path, palette.warning);
                let response = row.finish(ui).on_hover_text_at_pointer(&**id);
                copy_menu(&response, &[("TaskManager id", Some(id))]);
                clicked = response.clicked().then(|| id.clone()).or(clicked.take());
            }
        });
        clicked
    }
}

fn arrange(job: &Job, slow: Option<&SlowSubtasks>, sort: Sort<Key>) -> Vec<Machine> {
    let listed: HashMap<&str, &TaskManager> =
        job.machines.taskmanagers.iter().flat_map(|all| all.iter()).map(|tm| (&*tm.id, tm)).collect();
    let mut subtasks: HashMap<&str, usize> = HashMap::new();
    for id in job.load.values().flat_map(|load| &load.subtasks).filter_map(|subtask| subtask.taskmanager.as_deref()) {
        *subtasks.entry(id).or_default() += 1;
    }
    // With some of it on machines that are not known, each one's share is not known either.
    let path_shares =
        of_critical_path(job, |subtask| subtask.taskmanager.clone()).filter(|shares| !shares.contains_key(&None));
    let slow = slow.filter(|slow| !slow.0.contains_key(&None));
    let machine = |id: Arc<str>| Machine {
        listed: listed.get(&*id).copied().cloned(),
        // The last sample of one that the job has left is not its state now.
        sample: job
            .machines
            .latest
            .get(&Process::TaskManager(id.clone()))
            .filter(|_| subtasks.contains_key(&*id))
            .copied()
            .unwrap_or_default(),
        subtasks: subtasks.get(&*id).copied().unwrap_or(0),
        slow: slow.map(|slow| slow.0.get(&Some(id.clone())).copied().unwrap_or(0)),
        critical_path: path_shares.as_ref().map(|shares| shares.get(&Some(id.clone())).copied().unwrap_or(0.0)),
        id,
    };
    let mut machines: Vec<Machine> = job.taskmanager_ids().into_iter().map(machine).collect();
    let rank = |machine: &Machine| match sort.key {
        Key::Id => None,
        Key::Subtasks => Some(machine.subtasks as f32),
        Key::Cpu => machine.sample.cpu_share.map(|share| share as f32),
        Key::Heap => machine.heap_share(),
        Key::Slow => machine.slow.map(|count| count as f32),
        Key::CriticalPath => machine.critical_path,
    };
    machines.sort_by(|a, b| rank(a).unwrap_or(-1.0).total_cmp(&rank(b).unwrap_or(-1.0)));
    if sort.descending {
        machines.reverse();
    }
    machines
}
