//! Carries out the actions that change a cluster. They go on even if their dialog is closed.

use tokio::sync::watch;

use super::{ConnectionId, Connections, JobKey, Page};
use crate::flink::{self, ActionOutcome, Client, ClusterAction};
use crate::gui::kit::background::Task;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionKind {
    Checkpoint,
    Savepoint,
    Stop,
    Cancel,
    Submit,
}

impl ActionKind {
    pub const ALL: [Self; 5] = [Self::Checkpoint, Self::Savepoint, Self::Stop, Self::Cancel, Self::Submit];

    pub fn ends_the_job(self) -> bool {
        matches!(self, Self::Stop | Self::Cancel)
    }
}

/// Tells one run of an action from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket(u64);

impl Ticket {
    pub fn draw() -> Self {
        Self(fastrand::u64(..))
    }
}

/// One that Flink has not finished.
pub struct RunningAction {
    pub ticket: Ticket,
    /// What it does, in words.
    pub subject: String,
    client: Client,
    /// `None` for a submission.
    job_id: Option<String>,
    step: watch::Receiver<String>,
    task: Task<Result<ActionOutcome, flink::Error>>,
}

pub type FinishedAction = (RunningAction, Result<ActionOutcome, flink::Error>);

/// Why an action cannot be taken now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    NoLiveJob,
    Off(ConnectionId),
    YarnProxy,
    /// With what the other action does.
    Busy(String),
}

impl Obstacle {
    /// And what to do about it.
    pub fn explain(&self) -> String {
        match self {
            Self::NoLiveJob => "That needs a live job. Open one first.".to_owned(),
            Self::Off(_) => {
                "Actions are off for this connection. To switch them on, edit it and tick \"Allow actions\".".to_owned()
            }
            Self::YarnProxy => flink::NO_ACTIONS_THROUGH_YARN.to_owned(),
            Self::Busy(subject) => format!("\"{subject}\" is still going on. Wait until Flink has finished it."),
        }
    }
}

impl Connections {
    /// For an action on what `page` shows.
    pub fn obstacle(&self, kind: ActionKind, page: &Page) -> Option<Obstacle> {
        match (page, kind) {
            (Page::Cluster(connection) | Page::Job(JobKey::Live { connection, .. }), ActionKind::Submit) => {
                self.obstacle_on(*connection, None)
            }
            (Page::Job(JobKey::Live { connection, job_id }), _) => self.obstacle_on(*connection, Some(job_id)),
            _ => Some(Obstacle::NoLiveJob),
        }
    }

    /// With no job, for a submission.
    pub fn obstacle_on(&self, id: ConnectionId, job_id: Option<&str>) -> Option<Obstacle> {
        let Some(target) = self.get(id).map(|connection| connection.client.target()) else {
            return Some(Obstacle::NoLiveJob);
        };
        if target.address.is_yarn_proxy() {
            return Some(Obstacle::YarnProxy);
        }
        if !target.options.allows_actions {
            return Some(Obstacle::Off(id));
        }
        // Two connections can lead to one job.
        let is_on_it = |own: &&RunningAction| {
            own.client.address().to_string() == target.address.to_string() && own.job_id.as_deref() == job_id
        };
        let running = self.running_actions.iter().find(is_on_it);
        running.map(|running| Obstacle::Busy(running.subject.clone()))
    }

    pub(super) fn perform(&mut self, ticket: Ticket, connection: ConnectionId, action: ClusterAction, subject: String) {
        let Some(client) = self.get(connection).map(|connection| connection.client.clone()) else { return };
        let ((steps, step), job_id) = (watch::channel("Sending…".to_owned()), action.job_id().map(str::to_owned));
        let sender = client.clone();
        let work = async move { action.perform(&sender, |step| drop(steps.send_replace(step.to_owned()))).await };
        let task = self.background.ask(work);
        self.running_actions.push(RunningAction { ticket, subject, client, job_id, step, task });
    }

    pub fn step_of(&self, ticket: Ticket) -> Option<String> {
        Some(self.running_actions.iter().find(|running| running.ticket == ticket)?.step.borrow().clone())
    }

    pub fn take_finished_action(&mut self) -> Option<FinishedAction> {
        let (n, outcome) =
            self.running_actions.iter_mut().enumerate().find_map(|(n, own)| Some((n, own.task.take()?)))?;
        let action = self.running_actions.remove(n);
        action.client.end_pauses();
        Some((action, outcome.unwrap_or_else(|crash| Err(flink::Error::Unconfirmed(crash.to_string())))))
    }
}
