//! Carries out the actions that change a cluster. They go on even if their dialog is closed.

use super::app::{App, Page};
use super::command::{Command, Destination};
use super::connections::{ConnectionId, Connections};
use super::crash;
use super::dialogs::{ActionDialog, ActionKind, Dialog, describe_outcome};
use super::session::SessionKey;
use super::views::notice::Notice;
use crate::flink::{self, ActionOutcome, ClusterAction};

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
    ticket: Ticket,
    /// The cluster's address, because two connections can lead to one job.
    address: String,
    /// `None` for a submission.
    job_id: Option<String>,
    subject: String,
}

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
    pub(super) fn obstacle(&self, kind: ActionKind, page: &Page) -> Option<Obstacle> {
        match (page, kind) {
            (Page::Cluster(connection) | Page::Job(SessionKey::Live { connection, .. }), ActionKind::Submit) => {
                self.obstacle_on(*connection, None)
            }
            (Page::Job(SessionKey::Live { connection, job_id }), _) => self.obstacle_on(*connection, Some(job_id)),
            _ => Some(Obstacle::NoLiveJob),
        }
    }

    /// With no job, for a submission.
    pub(super) fn obstacle_on(&self, id: ConnectionId, job_id: Option<&str>) -> Option<Obstacle> {
        let Some(target) = self.get(id).map(|connection| connection.client.target()) else {
            return Some(Obstacle::NoLiveJob);
        };
        if target.address.is_yarn_proxy() {
            return Some(Obstacle::YarnProxy);
        }
        if !target.options.allows_actions {
            return Some(Obstacle::Off(id));
        }
        let address = target.address.to_string();
        let running = self.running_actions.iter().find(|own| own.address == address && own.job_id.as_deref() == job_id);
        running.map(|running| Obstacle::Busy(running.subject.clone()))
    }
}

impl App {
    pub(super) fn ask_to_act(&mut self, kind: ActionKind, savepoint: Option<String>) {
        let (connection, job) = match &self.page {
            Page::Job(key @ SessionKey::Live { connection, .. }) => {
                (Some(*connection), self.session(key).and_then(|s| s.job().cloned()))
            }
            Page::Cluster(connection) => (Some(*connection), None),
            _ => (None, None),
        };
        let connection = connection.and_then(|id| self.connections.get(id));
        match connection.and_then(|connection| ActionDialog::new(kind, connection, job, savepoint)) {
            Some(dialog) => self.dialog = Some(Dialog::Action(Box::new(dialog))),
            None => self.notice = Some(Notice::done(Obstacle::NoLiveJob.explain())),
        }
        self.update_obstacle();
    }

    fn update_obstacle(&mut self) {
        if let Some(Dialog::Action(dialog)) = &mut self.dialog {
            dialog.look_for_obstacle(&self.connections);
        }
    }

    pub(super) fn perform(&mut self, ticket: Ticket, connection: ConnectionId, action: ClusterAction, subject: String) {
        let Some(client) = self.connections.get(connection).map(|connection| connection.client.clone()) else { return };
        self.connections.running_actions.push(RunningAction {
            ticket,
            address: client.address().to_string(),
            job_id: action.job_id().map(str::to_owned),
            subject: subject.clone(),
        });
        let send = self.background.messenger();
        self.background.spawn(async move {
            let performed = action.perform(&client, |step| send(Command::ActionStep(ticket, step.to_owned())));
            let outcome = crash::catch_async(performed).await;
            let outcome = outcome.unwrap_or_else(|crash| Err(flink::Error::Unconfirmed(crash.to_string())));
            client.end_pauses();
            Command::ActionDone(ticket, subject, outcome)
        });
    }

    pub(super) fn action_dialog(&mut self, ticket: Ticket) -> Option<&mut ActionDialog> {
        match &mut self.dialog {
            Some(Dialog::Action(dialog)) if dialog.ticket == ticket => Some(dialog),
            _ => None,
        }
    }

    pub(super) fn finish_action(
        &mut self,
        ticket: Ticket,
        subject: &str,
        outcome: Result<ActionOutcome, flink::Error>,
    ) {
        self.connections.running_actions.retain(|running| running.ticket != ticket);
        self.update_obstacle();
        match (self.action_dialog(ticket), outcome) {
            (Some(dialog), outcome) => dialog.finish(outcome),
            (None, Ok(outcome)) => {
                self.notice = Some(Notice::lasting(format!("{subject}: {}", describe_outcome(&outcome))))
            }
            (None, Err(error)) => self.notice = Some(Notice::problem(format!("{subject}: {error}"))),
        }
    }

    /// Once the cluster lists it.
    pub(super) fn open_submitted(&mut self, connection: ConnectionId, job_id: String) {
        self.dialog = None;
        self.await_job(connection, Some(job_id), Destination::OwnPage);
        self.awaited.iter_mut().for_each(|awaited| awaited.is_on_its_way = awaited.connection == connection);
    }
}
