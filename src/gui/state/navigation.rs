//! Where the user is, and was before.

use super::compared::ComparedJobs;
use super::{ConnectionId, Connections, Focus, JobKey, Link, Notice, OpenJob, OpenJobs, Tab};
use crate::analysis::dump_pause::has_subtask_flame_graphs;
use crate::model::{OperatorId, TimeRange};

const MAX_STEPS_BACK: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Page {
    #[default]
    Welcome,
    Cluster(ConnectionId),
    Job(JobKey),
    Compare,
}

/// Where a job is shown once it is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    OwnPage,
    /// 0 is before, and 1 after.
    CompareSide(usize),
}

pub enum NavigationCommand {
    Follow(Link),
    ShowConnection(ConnectionId),
    /// With the job's id. It opens once the cluster lists it.
    OpenSubmitted(ConnectionId, String),
    /// Two stretches of the job that is shown.
    CompareStretches([TimeRange; 2]),
    SwapSides,
    /// Leaves the comparison for the page of one of its sides.
    ShowSide(usize),
}

/// A job to open as soon as its cluster has listed its jobs.
pub struct AwaitedJob {
    pub connection: ConnectionId,
    pub wanted: Option<String>,
    pub destination: Destination,
    /// It has just been submitted, so a list without it is only old.
    pub is_on_its_way: bool,
}

impl AwaitedJob {
    pub fn new(connection: ConnectionId, wanted: Option<String>, destination: Destination) -> Self {
        Self { connection, wanted, destination, is_on_its_way: false }
    }
}

#[derive(Clone, PartialEq)]
struct Location {
    page: Page,
    tab: Tab,
    focus: Option<Focus>,
}

#[derive(Default)]
pub struct Navigation {
    pub page: Page,
    pub tab: Tab,
    pub compared: ComparedJobs,
    pub awaited: Vec<AwaitedJob>,
    /// The link that the user has just followed, for the frame that first shows where it leads.
    pub followed: Option<Link>,
    behind: Vec<Location>,
    here: Option<Location>,
    ahead: Vec<Location>,
}

impl Navigation {
    pub fn apply(&mut self, command: NavigationCommand, jobs: &mut OpenJobs) -> Option<Notice> {
        match command {
            NavigationCommand::Follow(link) => return self.follow(link, jobs),
            // A lone job opens by itself only the first time, or the cluster's own page would be out of reach.
            NavigationCommand::ShowConnection(id) if jobs.on(id).next().is_some() => self.page = Page::Cluster(id),
            NavigationCommand::ShowConnection(id) => self.await_job(AwaitedJob::new(id, None, Destination::OwnPage)),
            NavigationCommand::OpenSubmitted(id, job_id) => {
                self.await_job(AwaitedJob {
                    is_on_its_way: true,
                    ..AwaitedJob::new(id, Some(job_id), Destination::OwnPage)
                });
            }
            NavigationCommand::CompareStretches(ranges) => {
                if let Page::Job(key) = std::mem::replace(&mut self.page, Page::Compare) {
                    self.compared.compare_stretches(&key, ranges);
                }
            }
            NavigationCommand::SwapSides => self.compared.swap(),
            NavigationCommand::ShowSide(side) => {
                self.page = self.compared.keys()[side].cloned().map_or(Page::Compare, Page::Job)
            }
        }
        None
    }

    pub fn job_key(&self) -> Option<&JobKey> {
        if let Page::Job(key) = &self.page { Some(key) } else { None }
    }

    pub fn shows(&self, key: &JobKey) -> bool {
        self.job_key() == Some(key) || (self.page == Page::Compare && self.compared.keys().contains(&Some(key)))
    }

    pub fn show(&mut self, key: JobKey, destination: Destination) {
        self.page = match destination {
            Destination::OwnPage => {
                self.compared.note_opened(&key);
                Page::Job(key)
            }
            Destination::CompareSide(side) => {
                self.compared.choose(side, Some(key), None);
                Page::Compare
            }
        };
    }

    pub fn await_job(&mut self, job: AwaitedJob) {
        self.page = if job.destination == Destination::OwnPage { Page::Cluster(job.connection) } else { Page::Compare };
        self.awaited.push(job);
    }

    /// A live job has returned under a new id.
    pub fn rename(&mut self, old: &JobKey, new: &JobKey) {
        let shown = if let Page::Job(key) = &mut self.page { Some(key) } else { None };
        let compared = self.compared.sides.iter_mut().flatten().map(|side| &mut side.key);
        compared.chain(shown).filter(|key| *key == old).for_each(|key| key.clone_from(new));
    }

    pub fn leave_what_is_closed(&mut self, jobs: &OpenJobs, connections: &Connections) {
        for side in [0, 1] {
            if self.compared.keys()[side].is_some_and(|key| jobs.get(key).is_none()) {
                self.compared.choose(side, None, None);
            }
        }
        if self.page.is_closed(jobs, connections) {
            self.page = match self.page {
                Page::Job(JobKey::Live { connection, .. }) if connections.get(connection).is_some() => {
                    Page::Cluster(connection)
                }
                _ => Page::Welcome,
            };
        }
    }

    fn follow(&mut self, link: Link, jobs: &mut OpenJobs) -> Option<Notice> {
        if self.page == Page::Compare {
            let has_it = |key: &&_| jobs.get(key).and_then(OpenJob::job).is_some_and(|job| link.is_in(job));
            self.page = Page::Job(self.compared.keys().into_iter().flatten().rfind(has_it)?.clone());
        }
        let open = jobs.get_mut(self.job_key()?)?;
        let job = open.job()?.clone();
        let is_flame_better = |id: &OperatorId, index: u32| match open.key.is_live() {
            true => has_subtask_flame_graphs(&job),
            false => open.reach.leads_somewhere(&Link::Flame(id.clone(), Some(index))),
        };
        let link = match link {
            Link::Stack(id, index) if is_flame_better(&id, index) => Link::Flame(id, Some(index)),
            Link::Stack(id, index) => Link::Thread(id, index),
            other => other,
        };
        let Some(tab) = open.focus.turn_to(&link, &job) else {
            return Some(Notice::problem("It is not known on which TaskManager that subtask runs.".to_owned()));
        };
        (self.tab, self.followed) = (tab, Some(link));
        None
    }

    /// Call after each frame's commands. Whatever moved the user, that is a step.
    pub fn note_location(&mut self, jobs: &OpenJobs) {
        let focus = self.job_key().and_then(|key| jobs.get(key)).map(|open| open.focus.clone());
        let here = Location { page: self.page.clone(), tab: self.tab, focus };
        // A cluster's page that is only waiting to open a job was never the user's choice.
        if self.here.as_ref() != Some(&here) && (self.awaited.is_empty() || self.here.is_some()) {
            self.behind.extend(self.here.replace(here));
            self.behind.drain(..self.behind.len().saturating_sub(MAX_STEPS_BACK));
            self.ahead.clear();
        }
    }

    pub fn can_go(&self, is_forward: bool) -> bool {
        !if is_forward { &self.ahead } else { &self.behind }.is_empty()
    }

    pub fn go(&mut self, is_forward: bool, jobs: &mut OpenJobs, connections: &Connections) {
        let (from, to) =
            if is_forward { (&mut self.ahead, &mut self.behind) } else { (&mut self.behind, &mut self.ahead) };
        let mut steps = std::iter::from_fn(|| from.pop());
        let Some(location) = steps.find(|step| !step.page.is_closed(jobs, connections)) else { return };
        to.extend(self.here.replace(location.clone()));
        (self.page, self.tab) = (location.page, location.tab);
        if let Some((open, focus)) = self.job_key().and_then(|key| jobs.get_mut(key)).zip(location.focus) {
            open.focus = focus;
        }
    }
}

impl Page {
    fn is_closed(&self, jobs: &OpenJobs, connections: &Connections) -> bool {
        match self {
            Self::Job(key) => jobs.get(key).is_none(),
            Self::Cluster(id) => connections.get(*id).is_none(),
            Self::Welcome | Self::Compare => false,
        }
    }
}
