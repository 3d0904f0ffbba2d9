use super::actions::RunningAction;
use super::connection_saving::Saved;
use super::navigation::AwaitedJob;
use super::preferences::Preferences;
use super::{Notice, Ticket};
use crate::flink::{Client, ClusterAction, Secrets, Target};
use crate::gui::kit::background::{Background, Task};
use crate::store::SavedConnection;
use crate::watch::{ClusterState, Feed, watch_cluster};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConnectionId(u64);

pub struct Connection {
    pub id: ConnectionId,
    pub name: String,
    /// As this window last saved it, with the jobs that this window watches.
    /// `None` for a URL from the command line, until the user saves it.
    pub saved: Option<SavedConnection>,
    pub client: Client,
    pub state: ClusterState,
    feed: Feed<ClusterState>,
}

impl Connection {
    /// Where its secrets are in the keyring, if they are.
    pub fn keyring_entry(&self) -> &str {
        self.saved.as_ref().map_or("", |saved| &saved.options.keyring_entry)
    }

    pub fn is_online(&self) -> bool {
        self.state.problem.is_none() && self.state.cluster.is_some()
    }

    /// "Flink 2.3.0", "offline"
    pub fn status(&self) -> String {
        match (&self.state.problem, &self.state.cluster) {
            (Some(_), _) if self.state.is_denied => "no access".to_owned(),
            (Some(_), _) => "offline".to_owned(),
            (None, Some(cluster)) if cluster.server.is_history_server => {
                format!("History {}", cluster.server.flink_version)
            }
            (None, Some(cluster)) => format!("Flink {}", cluster.server.flink_version),
            (None, None) => "connecting".to_owned(),
        }
    }
}

pub struct ConnectionEdit {
    pub replaces: Option<ConnectionId>,
    pub name: String,
    pub target: Target,
    /// What the keyring is to hold from now on. `None` leaves it as it is.
    pub secrets_to_store: Option<Secrets>,
}

pub enum ConnectionCommand {
    /// To an address that was pasted.
    Connect(Box<Target>),
    Save(Box<ConnectionEdit>),
    Remove(ConnectionId),
    /// With what it does, in words.
    Perform(Ticket, ConnectionId, Box<ClusterAction>, String),
}

/// The clusters in the sidebar, each watched for its jobs.
pub struct Connections {
    list: Vec<Connection>,
    next_id: u64,
    /// These outlast their dialog, and even their connection.
    pub(super) running_actions: Vec<RunningAction>,
    pub(super) saving: Vec<Task<Saved>>,
    pub(super) background: Background,
}

impl Connections {
    pub fn new(background: Background) -> Self {
        Self { list: Vec::new(), next_id: 0, running_actions: Vec::new(), saving: Vec::new(), background }
    }

    /// Returns a connection that is new to the user, with the job that its address names.
    pub fn apply(&mut self, command: ConnectionCommand, preferences: &mut Preferences) -> Option<AwaitedJob> {
        match command {
            ConnectionCommand::Connect(target) => return Some(self.connect(*target, preferences)),
            ConnectionCommand::Save(edit) => return self.save(*edit, preferences),
            ConnectionCommand::Remove(id) => self.remove_for_good(id, preferences),
            ConnectionCommand::Perform(ticket, id, action, subject) => self.perform(ticket, id, *action, subject),
        }
        None
    }

    pub fn iter(&self) -> impl Iterator<Item = &Connection> {
        self.list.iter()
    }

    pub fn get(&self, id: ConnectionId) -> Option<&Connection> {
        self.iter().find(|connection| connection.id == id)
    }

    pub fn add(&mut self, name: String, target: Target) -> &mut Connection {
        self.next_id += 1;
        let client = Client::new(target);
        let feed = watch_cluster(&self.background.handle, self.background.waker(), client.clone());
        let id = ConnectionId(self.next_id);
        self.list.push_mut(Connection { id, name, saved: None, client, state: ClusterState::default(), feed })
    }

    pub fn get_mut(&mut self, id: ConnectionId) -> Option<&mut Connection> {
        self.list.iter_mut().find(|connection| connection.id == id)
    }

    pub fn saved_mut(&mut self) -> impl Iterator<Item = (ConnectionId, &mut SavedConnection)> {
        self.list.iter_mut().filter_map(|connection| Some((connection.id, connection.saved.as_mut()?)))
    }

    pub fn remove(&mut self, id: ConnectionId) {
        self.list.retain(|connection| connection.id != id);
    }

    pub fn refresh(&mut self, preferences: &mut Preferences) -> Option<Notice> {
        for connection in &mut self.list {
            connection.state = connection.feed.latest();
        }
        Task::take_finished(&mut self.saving)
            .into_iter()
            .filter_map(|saved| self.go_on_saving(saved, preferences))
            .last()
    }
}
