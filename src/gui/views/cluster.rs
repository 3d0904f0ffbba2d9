//! A connection's page: its state and its jobs.

use std::sync::Arc;

use eframe::egui::{Label, RichText, Ui};

use super::Env;
use crate::gui::command::{Command, Destination};
use crate::gui::connections::Connection;
use crate::gui::memo::{Memo, Same};
use crate::gui::session::{Session, SessionKey};
use crate::gui::theme::{self, GAP, Palette};
use crate::gui::widgets::controls::{copy_button, filter_field};
use crate::gui::widgets::layout::{banner, bar, caption, card, message, take, title};
use crate::gui::widgets::marks::{dot, pill};
use crate::gui::widgets::table::{Column, Grid, Sort};
use crate::gui::widgets::text::{Ink, or_unknown};
use crate::gui::widgets::virtual_rows::VirtualRows;
use crate::model::{JobListing, counted, thousands};
use crate::watch::Cluster;

const ROW_HEIGHT: f32 = 30.0;

#[derive(Clone, Copy, PartialEq)]
enum SortKey {
    Name,
    State,
    Started,
    Tasks,
}

pub struct ClusterView {
    search: String,
    sort: Sort<SortKey>,
    rows: VirtualRows,
    order: Memo<(Same<Cluster>, String, Sort<SortKey>), Vec<usize>>,
}

impl Default for ClusterView {
    fn default() -> Self {
        let sort = Sort { key: SortKey::State, descending: false };
        Self { search: String::new(), sort, rows: VirtualRows::default(), order: Memo::default() }
    }
}

impl ClusterView {
    pub fn show(&mut self, ui: &mut Ui, connection: &Connection, sessions: &[Session], env: &mut Env<'_>) {
        let (palette, state) = (Palette::of(ui), &connection.state);
        ui.spacing_mut().item_spacing.y = GAP;
        bar(
            ui,
            env,
            |ui, _| {
                ui.add(Label::new(RichText::new(&connection.name).heading()).truncate());
                pill(
                    ui,
                    &connection.status(),
                    if state.problem.is_none() && state.cluster.is_some() { palette.good } else { palette.weak },
                );
                caption(ui, connection.client.address().to_string());
            },
            |ui, env| {
                if ui.button("Remove…").clicked() {
                    env.commands.push(Command::AskToRemoveConnection(connection.id));
                }
                if ui.button(if connection.is_saved { "Edit…" } else { "Save connection…" }).clicked() {
                    env.commands.push(Command::EditConnection(connection.id));
                }
            },
        );
        if let (Some(problem), Some(_)) = (&state.problem, &state.cluster) {
            banner(ui, palette.warning, "Stale: this is the last list that the cluster gave. Retrying.", problem);
        }
        let rect = take(ui, ui.available_height());
        card(ui, "jobs", rect, |ui| match (&state.cluster, &state.problem) {
            (None, Some(problem)) => message(
                ui,
                if state.is_denied { "No access; edit the connection" } else { "Cannot connect; retrying" },
                problem,
                |_| (),
            ),
            (None, None) => message(ui, "Connecting…", &connection.client.address().to_string(), |_| ()),
            (Some(cluster), _) if cluster.jobs.is_empty() => {
                message(
                    ui,
                    "This cluster has no jobs",
                    "The first job that is submitted opens here by itself.",
                    |_| (),
                );
            }
            (Some(cluster), _) => self.jobs(ui, connection, cluster, sessions, env),
        });
    }

    fn jobs(
        &mut self,
        ui: &mut Ui,
        connection: &Connection,
        cluster: &Arc<Cluster>,
        sessions: &[Session],
        env: &mut Env<'_>,
    ) {
        let heading = |ui: &mut Ui, search: &mut String| {
            title(ui, counted(cluster.jobs.len(), "job"));
            filter_field(ui, search, "Search jobs", true);
        };
        bar(ui, &mut self.search, heading, |_, _| ());
        let columns = [
            Column::text("Name", 110.0).grows().sorts_by(SortKey::Name),
            Column::text("State", 124.0).sorts_by(SortKey::State),
            Column::text("Health", 138.0).help("Of the jobs that you have opened, which are the ones being watched."),
            Column::text("Started", 186.0).sorts_by(SortKey::Started),
            Column::number("Tasks running", 104.0).sorts_by(SortKey::Tasks),
            Column::number("ID", 296.0).yields(0),
            Column::text("", 34.0),
        ];
        let grid = Grid::with_header(ui, &columns, Some(&mut self.sort));
        let key = (Same::new(cluster), self.search.clone(), self.sort);
        let order = self.order.get(key, || arrange(&cluster.jobs, &self.search, self.sort));
        if order.is_empty() {
            return message(ui, "No job matches", "The search looks at names, states and ids.", |_| ());
        }
        self.rows.show(ui, order.len(), ROW_HEIGHT, |ui, window| {
            for number in window.rows.clone() {
                let job = &cluster.jobs[order[number]];
                let mut row = grid.clickable_row(ui, window.row_rect(number), ui.make_persistent_id(number), false);
                let (ink, name) = (Ink::new(theme::body(), row.palette.text), row.cell(&job.name));
                ink.left(row.painter, name, &ink.fit_ends(row.painter, &job.name, name.width()));
                ink.left(
                    row.painter,
                    dot(row.painter, row.cell(&job.state.0), row.palette.job_state(&job.state)),
                    &job.state.0,
                );
                let key = SessionKey::Live { connection: connection.id, job_id: job.id.clone() };
                match sessions.iter().find(|session| session.key == key).and_then(Session::health) {
                    Some((word, diagnosis)) => row.colored(word, row.palette.health(Some(diagnosis))),
                    None => row.weak(""),
                };
                row.weak(&or_unknown(job.started_at.map(|at| env.clock.full(at))));
                row.text(&format!("{} / {}", thousands(job.tasks_running), thousands(job.tasks_total)));
                row.weak(&job.id);
                copy_button(ui, row.cell("").shrink2((0.0, 4.0).into()), "job id", &job.id, env.commands);
                if row.finish(ui).on_hover_text_at_pointer(&job.name).clicked() {
                    env.commands.push(Command::Open(key, Destination::OwnPage));
                }
            }
        });
    }
}

fn arrange(jobs: &[JobListing], search: &str, sort: Sort<SortKey>) -> Vec<usize> {
    let search = search.to_lowercase();
    let matches = |job: &JobListing| {
        let text = format!("{} {} {}", job.name, job.state.0, job.id).to_lowercase();
        search.split_whitespace().all(|word| text.contains(word))
    };
    let mut order: Vec<usize> = (0..jobs.len()).filter(|&n| matches(&jobs[n])).collect();
    match sort.key {
        SortKey::Name => order.sort_by_cached_key(|&n| jobs[n].name.to_lowercase()),
        SortKey::State => order.sort_by_key(|&n| (jobs[n].state.has_ended(), &jobs[n].state)),
        SortKey::Started => order.sort_by_key(|&n| jobs[n].started_at),
        SortKey::Tasks => order.sort_by_key(|&n| jobs[n].tasks_running),
    }
    if sort.descending {
        order.reverse();
    }
    order
}
