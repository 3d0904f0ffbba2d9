//! Jumps to anything by its name.

use crate::analysis::search::Search;
use std::sync::Arc;

use eframe::egui::{Key, Modifiers, Ui};

use crate::gui::kit::theme;
use crate::gui::kit::widgets::controls::field;
use crate::gui::kit::widgets::layout::take;
use crate::gui::kit::widgets::table::{Column, Grid};
use crate::gui::kit::widgets::text::Ink;
use crate::gui::state::{
    Command, Commands, ConnectionId, Destination, JobCommand, JobKey, Link, MenuCommand, NavigationCommand, OpenJob,
    State,
};
use crate::model::{CheckpointKey, Job, Process};

const ROWS: usize = 10;
const ROW_HEIGHT: f32 = 28.0;

#[derive(Clone)]
enum Target {
    Link(Link),
    Checkpoint(CheckpointKey),
    Job(JobKey),
    Connection(ConnectionId),
    Menu(MenuCommand),
}

#[derive(Clone)]
struct Entry {
    name: String,
    kind: String,
    /// In lower case.
    searched: String,
    target: Target,
    /// An action that cannot be taken now. Choosing it says why.
    is_unavailable: bool,
}

impl Entry {
    fn new(name: &str, kind: &str, also: &str, target: Target) -> Self {
        Self {
            name: name.to_owned(),
            kind: kind.to_owned(),
            searched: format!("{name} {also} {kind}").to_lowercase(),
            target,
            is_unavailable: false,
        }
    }
}

pub struct CommandPalette {
    entries: Vec<Entry>,
    job: Option<Arc<Job>>,
    query: String,
    found: Vec<Entry>,
    chosen: usize,
}

impl CommandPalette {
    pub fn new(state @ State { connections, navigation, .. }: &State) -> Self {
        let job = state.shown_job().and_then(OpenJob::job).cloned();
        let mut entries: Vec<Entry> = Vec::new();
        if let Some(job) = &job {
            let operators = job
                .operators
                .iter()
                .map(|o| (o.name.label(), "operator", o.name.full(), Link::Operator(o.id.clone(), None)));
            let taskmanagers = job.taskmanager_ids();
            let taskmanagers = taskmanagers
                .iter()
                .map(|id| (&**id, "TaskManager", "", Link::Process(Process::TaskManager(id.clone()))));
            entries.extend(
                operators
                    .chain(taskmanagers)
                    .map(|(name, kind, also, link)| Entry::new(name, kind, also, Target::Link(link))),
            );
        }
        for connection in connections.iter() {
            for listed in connection.state.cluster.iter().flat_map(|cluster| &cluster.jobs) {
                let key = JobKey::Live { connection: connection.id, job_id: listed.id.clone() };
                let kind = format!("{} job on {}", listed.state.0.to_lowercase(), connection.name);
                entries.push(Entry::new(&listed.name, &kind, &listed.id, Target::Job(key)));
            }
            entries.push(Entry::new(&connection.name, "cluster", "", Target::Connection(connection.id)));
        }
        let stored =
            |open: &OpenJob| Some(Entry::new(&open.key.stored_name()?, "snapshot", "", Target::Job(open.key.clone())));
        entries.extend(state.jobs.iter().filter_map(stored));
        entries.extend(MenuCommand::all().map(|action| Entry {
            is_unavailable: matches!(action, MenuCommand::OnCluster(kind) if connections.obstacle(kind, &navigation.page).is_some()),
            ..Entry::new(action.label(), "command", action.help(), Target::Menu(action))
        }));
        Self { found: entries.iter().take(ROWS).cloned().collect(), entries, job, query: String::new(), chosen: 0 }
    }

    /// A number at the end is also a subtask of the operators that the rest finds, or by itself a checkpoint.
    fn search(&self) -> Vec<Entry> {
        let query = self.query.trim().to_lowercase();
        let matching = |query: &str| -> Vec<&Entry> {
            let search = Search::new(query);
            let mut found: Vec<&Entry> = self.entries.iter().filter(|entry| search.finds([&entry.searched])).collect();
            found.sort_by_key(|entry| !entry.searched.starts_with(query));
            found
        };
        let (rest, last) = query.rsplit_once(' ').unwrap_or(("", &query));
        let mut numbered: Vec<Entry> = Vec::new();
        if let (Some(job), Ok(number)) = (&self.job, last.trim_start_matches('#').parse::<u32>()) {
            let checkpoint = job
                .latest(|checkpoint| checkpoint.key.id == i64::from(number))
                .filter(|_| "checkpoint".starts_with(rest));
            numbered.extend(
                checkpoint.map(|c| {
                    Entry::new(&format!("Checkpoint {number}"), c.status.label(), "", Target::Checkpoint(c.key))
                }),
            );
            for entry in matching(rest.trim_end_matches("subtask")).into_iter().filter(|_| !rest.is_empty()) {
                if let Target::Link(Link::Operator(id, _)) = &entry.target
                    && job.operator(id).is_some_and(|operator| number < operator.parallelism)
                {
                    let link = Link::Operator(id.clone(), Some(number));
                    numbered.push(Entry::new(&format!("{} {number}", entry.name), "subtask", "", Target::Link(link)));
                }
            }
        }
        numbered.into_iter().chain(matching(&query).into_iter().cloned()).take(ROWS).collect()
    }

    pub fn show(&mut self, ui: &mut Ui, commands: &mut Commands) {
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let edit = field(&mut self.query)
            .hint_text("An operator, \"aggregate 5\", a TaskManager, a job, a checkpoint's id or a command");
        let response = ui.add(edit.desired_width(f32::INFINITY)).accessible_name("Go to");
        if !ui.is_sizing_pass() && !response.has_focus() {
            response.request_focus();
        }
        if response.changed() {
            (self.found, self.chosen) = (self.search(), 0);
        }
        self.chosen =
            (self.chosen + usize::from(down)).saturating_sub(usize::from(up)).min(self.found.len().saturating_sub(1));

        let list = take(ui, ROWS as f32 * ROW_HEIGHT);
        let grid = Grid::new::<()>(list.x_range(), &[Column::text("", 200.0).grows(), Column::number("", 200.0)]);
        if self.found.is_empty() {
            Ink::new(theme::body(), theme::Palette::of(ui).weak).left(
                ui.painter(),
                list.with_max_y(list.top() + ROW_HEIGHT),
                "  Nothing has that name.",
            );
        }
        for (n, entry) in self.found.iter().enumerate() {
            let rect = list.with_max_y(list.top() + ROW_HEIGHT).translate((0.0, n as f32 * ROW_HEIGHT).into());
            let mut row = grid.clickable_row(ui, rect, ui.make_persistent_id(n), n == self.chosen);
            row.colored(&entry.name, if entry.is_unavailable { row.palette.weak } else { row.palette.text });
            row.weak(&match entry.target {
                _ if entry.is_unavailable => "not available".to_owned(),
                Target::Menu(action) => action.keys(ui.ctx()),
                _ => entry.kind.clone(),
            });
            if row.finish(ui).clicked() || (enter && n == self.chosen) {
                commands.close_dialog_and::<Command>(match entry.target.clone() {
                    Target::Link(link) => NavigationCommand::Follow(link).into(),
                    Target::Checkpoint(key) => JobCommand::Pin(key).into(),
                    Target::Job(key) => JobCommand::Open(key, Destination::OwnPage).into(),
                    Target::Connection(id) => NavigationCommand::ShowConnection(id).into(),
                    Target::Menu(action) => action.into(),
                });
            }
        }
    }
}
