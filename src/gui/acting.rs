//! Carries out the actions that change a cluster. They go on even if their dialog is closed.

use super::app::{App, Page};
use super::command::{Command, Destination};
use super::connections::ConnectionId;
use super::dialogs::{ActionDialog, ActionKind, Dialog, describe_outcome};
use super::session::SessionKey;
use super::views::notice::Notice;
use crate::flink::{self, ActionOutcome, ClusterAction};

/// Tells one run of an action from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket(u64);

impl Ticket {
    pub fn new() -> Self {
        Self(fastrand::u64(..))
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
            None => self.notice = Some(Notice::done("That needs a live job. Open one first.".to_owned())),
        }
    }

    pub(super) fn perform(&self, ticket: Ticket, connection: ConnectionId, action: ClusterAction, subject: String) {
        let Some(client) = self.connections.get(connection).map(|connection| connection.client.clone()) else { return };
        let send = self.background.messenger();
        self.background.spawn(async move {
            let outcome = action.perform(&client, |step| send(Command::ActionStep(ticket, step.to_owned()))).await;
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
