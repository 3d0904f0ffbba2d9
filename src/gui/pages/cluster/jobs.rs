//! A cluster's jobs as a table.

use crate::analysis::search::Search;
use std::collections::HashMap;
use std::sync::Arc;

use eframe::egui::Ui;

use crate::analysis::shared_failures::failed_together;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme;
use crate::gui::kit::widgets::clipboard::copy_button;
use crate::gui::kit::widgets::controls::filter_field;
use crate::gui::kit::widgets::layout::{bar, message, title};
use crate::gui::kit::widgets::marks::dot;
use crate::gui::kit::widgets::table::{Column, Grid, Sort};
use crate::gui::kit::widgets::text::{Ink, or_unknown};
use crate::gui::kit::widgets::virtual_rows::VirtualRows;
use crate::gui::state::{ConnectionId, Destination, Env, JobCommand, JobKey, OpenJob};
use crate::model::{JobListing, Millis, Timestamp, counted, thousands};
use crate::watch::{CheckpointAge, Cluster, Survey, Vitals};

const ROW_HEIGHT: f32 = 30.0;
/// After this long, having failed together with others is history.
const NEWS_FOR: Millis = Millis(6 * 3_600_000);

#[derive(Clone, Copy, PartialEq)]
enum SortKey {
    Name,
    State,
    Changed,
    Started,
    Tasks,
    Restarts,
    CheckpointAge,
}

type Inputs = (Same<Cluster>, Same<HashMap<String, Vitals>>, String, Sort<SortKey>);

pub struct JobsTable {
    search: String,
    sort: Sort<SortKey>,
    rows: VirtualRows,
    /// Each job's position, with how many others failed together with it.
    order: Memo<Inputs, Vec<(usize, usize)>>,
}

impl Default for JobsTable {
    fn default() -> Self {
        let sort = Sort { key: SortKey::State, descending: false };
        Self { search: String::new(), sort, rows: VirtualRows::default(), order: Memo::default() }
    }
}

impl JobsTable {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        connection: ConnectionId,
        cluster: &Arc<Cluster>,
        survey: &Survey,
        env: &mut Env<'_>,
    ) {
        let heading = |ui: &mut Ui, search: &mut String| {
            title(ui, counted(cluster.jobs.len(), "job"));
            filter_field(ui, search, "Search jobs", true).on_hover_text("Words match names, states and ids.");
        };
        bar(ui, &mut self.search, heading, |_, _| ());
        let columns = [
            Column::text("Name", 200.0).grows().sorts_by(SortKey::Name),
            Column::text("State", 124.0).sorts_by(SortKey::State),
            Column::text("Since", 124.0).sorts_by(SortKey::Changed).help("When it entered that state. A restart counts."),
            Column::text("Health", 190.0).help("Jobs that wait for slots or failed within a minute of others, and the verdict on those that you watch. Open a job to have it checked."),
            Column::number("Restarts", 76.0).sorts_by(SortKey::Restarts).help("Since this JobManager took on the job."),
            Column::number("Last checkpoint", 132.0).sorts_by(SortKey::CheckpointAge).help("How long ago the last one completed, when last looked at."),
            Column::number("Tasks running", 104.0).sorts_by(SortKey::Tasks).yields(2),
            Column::number("Started", 132.0).sorts_by(SortKey::Started).yields(1),
            Column::number("ID", 296.0).yields(0),
            Column::text("", 34.0),
        ];
        let grid = Grid::with_header(ui, &columns, Some(&mut self.sort));
        let inputs = (Same::new(cluster), Same::new(&survey.vitals), self.search.clone(), self.sort);
        let order = self.order.get(inputs, || arrange(&cluster.jobs, &survey.vitals, &self.search, self.sort));
        if order.is_empty() {
            return message(ui, "No job matches", "The search looks at names, states and ids.", |_| ());
        }
        let when = |at: Option<Timestamp>| or_unknown(at.map(|at| env.clock.near(at, Timestamp::now())));
        self.rows.show(ui, order.len(), ROW_HEIGHT, |ui, window| {
            for number in window.rows.clone() {
                let (job, others) = (&cluster.jobs[order[number].0], order[number].1);
                let vitals = survey.vitals.get(&job.id).copied().unwrap_or_default();
                let mut row = grid.clickable_row(ui, window.row_rect(number), ui.make_persistent_id(number), false);
                let (ink, name) = (Ink::new(theme::body(), row.palette.text), row.cell(&job.name));
                ink.left(row.painter, name, &ink.fit_ends(row.painter, &job.name, name.width()));
                ink.left(
                    row.painter,
                    dot(row.painter, row.cell(&job.state.0), row.palette.job_state(&job.state)),
                    &job.state.0,
                );
                row.weak(&when(job.changed_at));
                let key = JobKey::Live { connection, job_id: job.id.clone() };
                let verb = if job.state.is_failure() { "Failed" } else { "Restarted" };
                match env.state.jobs.get(&key).and_then(OpenJob::health) {
                    _ if job.waits_for_slots() => row.colored("Waiting for slots", row.palette.warning),
                    _ if others > 0 && job.changed_at.is_some_and(|at| Timestamp::now().since(at) < NEWS_FOR) => {
                        row.colored(&format!("{verb} with {}", counted(others, "other")), row.palette.warning)
                    }
                    Some((word, diagnosis)) => row.colored(word, row.palette.health(Some(diagnosis))),
                    None if job.state.has_ended() => row.weak(""),
                    None => row.weak("Not checked"),
                };
                row.text(&or_unknown(vitals.restarts.map(thousands)));
                row.text(&or_unknown(vitals.checkpoint_age.map(|age| match age {
                    CheckpointAge::Known(age) => format!("{age} ago"),
                    CheckpointAge::NoneCompleted => "none".to_owned(),
                })));
                row.text(&format!("{} / {}", thousands(job.tasks_running), thousands(job.tasks_total)));
                row.weak(&when(job.started_at));
                row.weak(&job.id);
                copy_button(ui, row.cell("").shrink2((0.0, 4.0).into()), "job id", &job.id);
                if row.finish(ui).on_hover_text_at_pointer(&job.name).clicked() {
                    env.commands.push(JobCommand::Open(key, Destination::OwnPage));
                }
            }
        });
    }
}

fn arrange(
    jobs: &[JobListing],
    vitals: &HashMap<String, Vitals>,
    search: &str,
    sort: Sort<SortKey>,
) -> Vec<(usize, usize)> {
    let (search, vitals) = (Search::new(search), |job: &JobListing| vitals.get(&job.id).copied().unwrap_or_default());
    let matches = |job: &JobListing| search.finds([&job.name, &job.state.0, &job.id].map(String::as_str));
    let together = failed_together(jobs, |job| vitals(job).restarts > Some(0));
    let mut order: Vec<usize> = (0..jobs.len()).filter(|&n| matches(&jobs[n])).collect();
    match sort.key {
        SortKey::Name => order.sort_by_cached_key(|&n| jobs[n].name.to_lowercase()),
        SortKey::State => order.sort_by_key(|&n| (jobs[n].state.has_ended(), &jobs[n].state)),
        SortKey::Changed => order.sort_by_key(|&n| jobs[n].changed_at),
        SortKey::Started => order.sort_by_key(|&n| jobs[n].started_at),
        SortKey::Tasks => order.sort_by_key(|&n| jobs[n].tasks_running),
        SortKey::Restarts => order.sort_by_key(|&n| vitals(&jobs[n]).restarts),
        SortKey::CheckpointAge => order.sort_by_key(|&n| vitals(&jobs[n]).checkpoint_age),
    }
    if sort.descending {
        order.reverse();
    }
    order.into_iter().map(|n| (n, together[n])).collect()
}
