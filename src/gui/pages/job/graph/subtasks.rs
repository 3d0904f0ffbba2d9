//! An operator's subtasks as a table.

use std::sync::Arc;

use eframe::egui::{Ui, vec2};

use crate::analysis::placeholder::has_placeholder_load;
use crate::analysis::shares::skew;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::layout::{message, take};
use crate::gui::kit::widgets::table::{Column, Grid, ROW_HEIGHT, Sort};
use crate::gui::kit::widgets::text::{Ink, announce, or_unknown};
use crate::gui::kit::widgets::virtual_rows::VirtualRows;
use crate::gui::pages::parts::links::taskmanager_cell;
use crate::gui::state::Env;
use crate::model::{Bytes, Job, Operator, OperatorLoad, SubtaskLoad, natural_order, percent, thousands};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Index,
    TaskManager,
    RecordsIn,
    RecordsOut,
    BytesIn,
    BytesOut,
    Busy,
    Backpressured,
    Idle,
    Watermark,
}

const COUNTS: [(Key, &str); 4] = [
    (Key::RecordsIn, "Records in"),
    (Key::RecordsOut, "Records out"),
    (Key::BytesIn, "Bytes in"),
    (Key::BytesOut, "Bytes out"),
];

impl Key {
    fn count(self, subtask: &SubtaskLoad) -> Option<u64> {
        match self {
            Self::RecordsIn => subtask.records_in,
            Self::RecordsOut => subtask.records_out,
            Self::BytesIn => Some(subtask.bytes_in?.0),
            Self::BytesOut => Some(subtask.bytes_out?.0),
            _ => None,
        }
    }

    fn share(self, subtask: &SubtaskLoad) -> Option<f32> {
        match self {
            Self::Busy => subtask.utilisation?.busy,
            Self::Backpressured => Some(subtask.utilisation?.backpressured),
            Self::Idle => subtask.utilisation?.idle(),
            _ => None,
        }
    }

    fn rank(self, subtask: &SubtaskLoad) -> Option<i128> {
        match self {
            Self::Index | Self::TaskManager => Some(subtask.index.into()),
            Self::Watermark => Some(subtask.watermark?.0.into()),
            _ => self.count(subtask).map(i128::from).or(self.share(subtask).map(|share| (share * 1e6) as i128)),
        }
    }
}

struct Arranged {
    order: Vec<usize>,
    /// In the order of [`COUNTS`].
    largest: [u64; 4],
    summary: String,
}

pub struct SubtasksPane {
    sort: Sort<Key>,
    rows: VirtualRows,
    arranged: Memo<(Same<OperatorLoad>, Sort<Key>), Arranged>,
    /// The operator's load without placeholders, and whether there were any.
    measured: Memo<Same<Job>, Option<(Arc<OperatorLoad>, bool)>>,
    to_reveal: Option<u32>,
}

impl Default for SubtasksPane {
    fn default() -> Self {
        Self {
            sort: Sort { key: Key::Index, descending: false },
            rows: VirtualRows::default(),
            arranged: Memo::default(),
            measured: Memo::default(),
            to_reveal: None,
        }
    }
}

impl SubtasksPane {
    /// Returns the subtask that was clicked.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        job: &Arc<Job>,
        operator: &Arc<Operator>,
        selected: Option<u32>,
        reveals: bool,
        env: &mut Env<'_>,
    ) -> Option<u32> {
        let Some((load, is_placeholder)) = self.measured.get(Same::new(job), || measured_load(job, operator)) else {
            message(
                ui,
                "Its subtasks were not recorded",
                "Flink has not deployed them, or this source does not have them.",
                |_| (),
            );
            return None;
        };
        let (line, palette) = (take(ui, 22.0).shrink2(vec2(6.0, 0.0)), Palette::of(ui));
        let grid = Grid::with_header(ui, &columns(load.subtasks[0].watermark.is_some()), Some(&mut self.sort));
        let arranged = self.arranged.get((Same::new(load), self.sort), || arrange(load, *is_placeholder, self.sort));
        announce(
            ui,
            Ink::new(theme::small(), palette.weak).left(ui.painter(), line, &arranged.summary),
            "skew",
            || arranged.summary.clone(),
        );
        self.to_reveal = selected.filter(|_| reveals).or(self.to_reveal);
        if let Some(row) =
            self.to_reveal.take().and_then(|index| arranged.order.iter().position(|&n| load.subtasks[n].index == index))
        {
            self.rows.center_on(row, ROW_HEIGHT, ui.available_height());
        }
        let mut clicked: Option<u32> = None;
        self.rows.show(ui, arranged.order.len(), ROW_HEIGHT, |ui, window| {
            for n in window.rows.clone() {
                let subtask = &load.subtasks[arranged.order[n]];
                let mut row = grid.subtask_row(ui, window.row_rect(n), n, subtask.index, selected);
                row.colored(
                    &subtask.status.to_lowercase(),
                    if subtask.status == "FAILED" { palette.failure } else { palette.weak },
                );
                taskmanager_cell(ui, &mut row, n, subtask.taskmanager.as_ref(), env);
                row.weak(&or_unknown(
                    job.placement
                        .attempts(&operator.id, subtask.index)
                        .next_back()
                        .map(|attempt| u64::from(attempt.number) + 1),
                ));
                for ((key, _), largest) in COUNTS.into_iter().zip(arranged.largest) {
                    let format = |count: u64| {
                        if matches!(key, Key::BytesIn | Key::BytesOut) {
                            Bytes(count).to_string()
                        } else {
                            thousands(count)
                        }
                    };
                    let count = key.count(subtask);
                    row.gauge(
                        &or_unknown(count.map(format)),
                        count.map(|count| count as f32 / largest.max(1) as f32),
                        palette.weak,
                    );
                }
                for (key, color) in
                    [(Key::Busy, palette.warning), (Key::Backpressured, palette.accent), (Key::Idle, palette.card)]
                {
                    row.gauge(
                        &or_unknown(key.share(subtask).map(percent)),
                        key.share(subtask).filter(|_| key != Key::Idle),
                        color,
                    );
                }
                row.weak(&or_unknown(subtask.watermark.map(|at| env.clock.near(at, job.as_of))));
                let response = row.finish(ui).on_hover_ui_at_pointer(|ui| explain(ui, job, operator, subtask, env));
                clicked = response.clicked().then_some(subtask.index).or(clicked);
            }
        });
        clicked
    }
}

fn measured_load(job: &Job, operator: &Operator) -> Option<(Arc<OperatorLoad>, bool)> {
    let mut load = job.load.get(&operator.id).filter(|load| !load.subtasks.is_empty())?.clone();
    let is_placeholder = has_placeholder_load(job);
    if is_placeholder {
        Arc::make_mut(&mut load).subtasks.iter_mut().for_each(|subtask| subtask.utilisation = None);
    }
    Some((load, is_placeholder))
}

fn columns(has_watermarks: bool) -> Vec<Column<Key>> {
    let since_start =
        "Since its attempt began, between operators. What a source reads and a sink writes is not counted.";
    let counts = COUNTS.map(|(key, title)| {
        Column::number(title, if title.starts_with('B') { 78.0 } else { 104.0 }).sorts_by(key).help(since_start)
    });
    let [records_in, records_out, bytes_in, bytes_out] = counts;
    vec![
        Column::text("Subtask", 100.0).sorts_by(Key::Index),
        Column::text("State", 80.0).yields(1),
        Column::text("TaskManager", 90.0).grows().sorts_by(Key::TaskManager),
        Column::number("Attempts", 62.0).yields(0).help("One more with each restart. Point at a row to see them."),
        records_in,
        records_out,
        bytes_in,
        bytes_out,
        Column::number("Busy", 52.0).sorts_by(Key::Busy).help("Processing. Some sources do not measure it."),
        Column::number("Backpressured", 98.0)
            .sorts_by(Key::Backpressured)
            .help("Waiting for a later operator to take its output."),
        Column::number("Idle", 50.0).sorts_by(Key::Idle).help("Waiting for input."),
        Column::number("Watermark", if has_watermarks { 120.0 } else { 80.0 })
            .sorts_by(Key::Watermark)
            .help("Of its inputs, in event time. Sources have none."),
    ]
}

fn arrange(load: &OperatorLoad, is_placeholder: bool, sort: Sort<Key>) -> Arranged {
    let subtasks = &load.subtasks;
    let mut order: Vec<usize> = (0..subtasks.len()).collect();
    order.sort_by_cached_key(|&n| {
        sort.key.rank(&subtasks[n]).map_or((true, 0), |rank| (false, if sort.descending { -rank } else { rank }))
    });
    if sort.key == Key::TaskManager {
        let place = |n: usize| natural_order(subtasks[n].taskmanager.as_deref().unwrap_or_default());
        order.sort_by(|&a, &b| if sort.descending { place(b).cmp(&place(a)) } else { place(a).cmp(&place(b)) });
    }
    let skews = COUNTS.into_iter().filter_map(|(key, name)| {
        Some(format!("{} {:.1}×", name.to_lowercase(), skew(subtasks.iter().map(|s| key.count(s)))?))
    });
    let skews: Vec<String> = skews.collect();
    let skews = if skews.is_empty() {
        String::new()
    } else {
        format!("Skew, the largest over the average: {}.   ", skews.join(" · "))
    };
    let period = match subtasks.iter().any(|subtask| subtask.utilisation.is_some()) {
        true if load.is_recent => "Load is of the minute before the last sample.",
        true => "Load is since each attempt began.",
        false if is_placeholder => "Flink has not measured the load since the tasks started.",
        false => "No metrics: Flink has none yet, or they were not recorded.",
    };
    Arranged {
        order,
        largest: COUNTS.map(|(key, _)| subtasks.iter().filter_map(|s| key.count(s)).max().unwrap_or(0)),
        summary: skews + period,
    }
}

fn explain(ui: &mut Ui, job: &Job, operator: &Operator, subtask: &SubtaskLoad, env: &Env<'_>) {
    const LISTED_ATTEMPTS: usize = 8;
    ui.label(format!("Subtask {} is {}", subtask.index, subtask.status.to_lowercase()));
    for attempt in job.placement.attempts(&operator.id, subtask.index).rev().take(LISTED_ATTEMPTS) {
        let [from, to] = [attempt.started_at, attempt.ended_at].map(|at| at.map(|at| env.clock.near(at, job.as_of)));
        let until = to.map(|to| format!(" to {to}")).unwrap_or_default();
        let place = attempt.taskmanager.as_deref().unwrap_or("no TaskManager");
        ui.weak(format!(
            "Attempt #{} on {place}{}",
            attempt.number,
            from.map(|from| format!(", from {from}{until}")).unwrap_or_default()
        ));
    }
}
