//! The Exceptions tab: root causes, when each was thrown, and the trace.

use std::ops::Range;
use std::sync::Arc;

use eframe::egui::Ui;

use super::own_frames::own_frames;
use crate::analysis::exceptions::{Group, Occurrence, by_root_cause};
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme;
use crate::gui::kit::widgets::clipboard::{copy, copy_menu};
use crate::gui::kit::widgets::controls::filter_field;
use crate::gui::kit::widgets::layout::{bar, caption, card, message, take, take_pair, take_table, title};
use crate::gui::kit::widgets::table::{Column, Grid, ROW_HEIGHT, Row};
use crate::gui::kit::widgets::text::{Ink, long_text};
use crate::gui::kit::widgets::text_view::TextView;
use crate::gui::kit::widgets::virtual_rows::VirtualRows;
use crate::gui::pages::parts::links::{link_button, quiet_link, taskmanager_cell};
use crate::gui::state::{Env, Link};
use crate::model::{Job, JobException, Process, Text, Timestamp, counted, thousands};

const GROUP_ROWS: (usize, usize) = (3, 7);
/// How much of the log before an exception is marked with it.
const LOG_LEAD_MS: i64 = 2_000;

/// With the lines of the job's own frames.
type MarkedText = (Arc<Text>, Vec<Range<usize>>);

#[derive(Default)]
pub struct ExceptionsView {
    search: String,
    groups: Memo<(Same<Job>, String), Arc<[Group]>>,
    /// By time and trace, so that it stays while newer ones arrive.
    chosen: Option<(Timestamp, Arc<str>)>,
    group_rows: VirtualRows,
    occurrence_rows: VirtualRows,
    trace: Memo<Arc<str>, MarkedText>,
    text: TextView,
}

impl ExceptionsView {
    pub fn show(&mut self, ui: &mut Ui, job: &Arc<Job>, env: &mut Env<'_>) {
        if let Some(Link::Exception(at)) = env.state.navigation.followed {
            let thrown = job.all_exceptions().into_iter().min_by_key(|exception| exception.at.0.abs_diff(at.0));
            (self.search, self.chosen) = (String::new(), thrown.map(|thrown| (thrown.at, thrown.trace.clone())));
        }
        let groups =
            self.groups.get((Same::new(job), self.search.clone()), || by_root_cause(job, &self.search).into()).clone();
        if groups.is_empty() && self.search.is_empty() {
            let (headline, text) = match job.has_read_exceptions {
                true => (
                    "No exceptions",
                    "Flink lists none since this JobManager took on the job. A failed checkpoint that is tolerated throws none; its cause is in the JobManager's log.",
                ),
                false => (
                    "Exceptions were not recorded",
                    "This source does not have them, so it cannot tell whether there were any.",
                ),
            };
            let rect = take(ui, ui.available_height());
            return card(ui, "empty", rect, |ui| message(ui, headline, text, |_| ()));
        }
        let is_chosen = |one: &Occurrence| {
            self.chosen.as_ref().is_some_and(|(at, trace)| (*at, trace) == (one.exception.at, &one.exception.trace))
        };
        let chosen = groups
            .iter()
            .enumerate()
            .find_map(|(n, group)| Some((n, group.iter().position(is_chosen)?)))
            .unwrap_or_default();

        let rect = take_table(ui, groups.len().clamp(GROUP_ROWS.0, GROUP_ROWS.1));
        card(ui, "causes", rect, |ui| self.causes(ui, job, &groups, chosen.0, env));
        let Some(group) = groups.get(chosen.0) else { return };
        let [left, right] = take_pair(ui, [1.0, 1.8], group.len().min(GROUP_ROWS.1));
        card(ui, "occurrences", left, |ui| self.occurrences(ui, job, group, chosen.1, env));
        card(ui, "trace", right, |ui| self.trace(ui, &group[chosen.1].exception, env));
    }

    fn choose(&mut self, ui: &Ui, exception: &JobException) {
        self.chosen = Some((exception.at, exception.trace.clone()));
        ui.ctx().request_repaint();
    }

    fn causes(&mut self, ui: &mut Ui, job: &Job, groups: &[Group], chosen: usize, env: &mut Env<'_>) {
        let heading = |ui: &mut Ui, search: &mut String| {
            title(ui, counted(groups.len(), "root cause"));
            filter_field(ui, search, "Search exceptions", true)
                .on_hover_text("Words match the trace, the operator and the TaskManager.");
            caption(ui, "Flink keeps only its last few exceptions, so older ones may be missing.");
        };
        bar(ui, &mut self.search, heading, |_, _| ());
        let columns: [Column<()>; 5] = [
            Column::number("Count", 60.0),
            Column::text("Root cause", 420.0)
                .grows()
                .help("The innermost exception. Those that differ only in ids and long numbers are one."),
            Column::text("Latest", 124.0),
            Column::text("Latest subtask", 190.0),
            Column::text("TaskManager", 140.0).yields(0).help("Named since Flink 1.17."),
        ];
        let grid = Grid::with_header(ui, &columns, None);
        if groups.is_empty() {
            return message(ui, "No exception matches", "", |_| ());
        }
        let mut clicked: Option<&JobException> = None;
        self.group_rows.show(ui, groups.len(), ROW_HEIGHT, |ui, window| {
            for n in window.rows.clone() {
                let latest = &groups[n][0].exception;
                let mut row = grid.clickable_row(ui, window.row_rect(n), ui.make_persistent_id(n), n == chosen);
                row.text(&thousands(groups[n].len() as u64));
                row.text(&latest.root_cause);
                row.weak(&env.clock.near(latest.at, job.as_of));
                place(ui, &mut row, n, latest, job, env);
                let response = row.finish(ui).on_hover_ui_at_pointer(|ui| long_text(ui, &latest.root_cause));
                copy_menu(&response, &[("root cause", Some(&latest.root_cause)), ("trace", Some(&latest.trace))]);
                clicked = response.clicked().then_some(latest).or(clicked);
            }
        });
        clicked.into_iter().for_each(|exception| self.choose(ui, exception));
    }

    fn occurrences(&mut self, ui: &mut Ui, job: &Job, group: &[Occurrence], chosen: usize, env: &mut Env<'_>) {
        bar(ui, &mut (), |ui, _| title(ui, format!("Thrown {}", counted(group.len(), "time"))), |_, _| ());
        let columns: [Column<()>; 3] = [
            Column::text("Time", 84.0),
            Column::text("Subtask", 110.0).grows(),
            Column::text("TaskManager", 100.0).grows().yields(0),
        ];
        let (grid, mut clicked) = (Grid::with_header(ui, &columns, None), None);
        self.occurrence_rows.show(ui, group.len(), ROW_HEIGHT, |ui, window| {
            for n in window.rows.clone() {
                let Occurrence { exception, is_concurrent } = &group[n];
                let mut row = grid.clickable_row(ui, window.row_rect(n), ui.make_persistent_id(n), n == chosen);
                row.text(&format!("{}{}", env.clock.time(exception.at), if *is_concurrent { " +" } else { "" }));
                place(ui, &mut row, n, exception, job, env);
                let remark = if *is_concurrent { ", while the job was already restarting" } else { "" };
                clicked = row
                    .finish(ui)
                    .on_hover_text_at_pointer(env.clock.full(exception.at) + remark)
                    .clicked()
                    .then_some(exception)
                    .or(clicked);
            }
        });
        clicked.into_iter().for_each(|exception| self.choose(ui, exception));
    }

    fn trace(&mut self, ui: &mut Ui, exception: &JobException, env: &mut Env<'_>) {
        self.text.query = self.search.split_whitespace().next().unwrap_or_default().to_owned();
        let (text, own_frames) = self.trace.get(exception.trace.clone(), || {
            (Arc::new(Text::new(exception.trace.as_bytes())), own_frames(&exception.trace))
        });
        self.text.set_text(text, None, env.background);
        let heading = format!("Trace of {}", env.clock.full(exception.at));
        let buttons = |ui: &mut Ui, env: &mut Env<'_>| {
            ui.button("Copy the trace").clicked().then(|| copy(ui.ctx(), exception.trace.to_string()));
            let process = exception.taskmanager.clone().map_or(Process::JobManager, Process::TaskManager);
            let time = Timestamp(exception.at.0.saturating_sub(LOG_LEAD_MS))
                ..=Timestamp(exception.at.0.saturating_add(LOG_LEAD_MS));
            let help = format!("Open the log of {} at this time", process.name());
            link_button(
                ui,
                "Log at this time",
                &help,
                Link::Log(process, time, "the exception".to_owned()),
                &env.reach(),
                env.commands,
            );
            self.text.wrap_switch(ui);
        };
        bar(ui, env, |ui, _| title(ui, heading), buttons);
        self.text.show(ui, own_frames);
    }
}

/// The cells of the subtask and the TaskManager.
fn place(ui: &Ui, row: &mut Row<'_>, number: usize, exception: &JobException, job: &Job, env: &mut Env<'_>) {
    match &exception.task {
        None => drop(row.weak("the job as a whole")),
        Some((name, index)) => {
            let operator = job.operator_named(name);
            let text = format!("{} {index}", operator.map_or(name.as_str(), |operator| operator.name.label()));
            let (ink, cell) = (Ink::new(theme::body(), row.palette.text), row.cell(&text));
            let fitted = operator.map(|operator| ink.fit_subtask(row.painter, &operator.name, *index, cell.width()));
            let painted = ink.left(row.painter, cell, fitted.as_ref().unwrap_or(&text));
            if let Some(operator) = operator {
                quiet_link(
                    ui,
                    painted,
                    number,
                    || text.clone(),
                    || Link::Operator(operator.id.clone(), Some(*index)),
                    env.commands,
                );
            }
        }
    }
    taskmanager_cell(ui, row, number, exception.taskmanager.as_ref(), env);
}
