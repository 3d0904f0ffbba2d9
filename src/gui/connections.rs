use super::acting::RunningAction;
use super::background::Background;
use crate::flink::{Client, Target};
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

/// The clusters in the sidebar, each watched for its jobs.
#[derive(Default)]
pub struct Connections {
    list: Vec<Connection>,
    next_id: u64,
    /// These outlast their dialog, and even their connection.
    pub running_actions: Vec<RunningAction>,
}

impl Connections {
    pub fn iter(&self) -> impl Iterator<Item = &Connection> {
        self.list.iter()
    }

    pub fn get(&self, id: ConnectionId) -> Option<&Connection> {
        self.iter().find(|connection| connection.id == id)
    }

    pub fn add(&mut self, background: &Background, name: String, target: Target) -> &mut Connection {
        self.next_id += 1;
        let client = Client::new(target);
        let feed = watch_cluster(&background.handle, background.waker(), client.clone());
        let id = ConnectionId(self.next_id);
        self.list.push_mut(Connection { id, name, saved: None, client, state: ClusterState::default(), feed })
    }

    pub fn get_mut(&mut self, id: ConnectionId) -> Option<&mut Connection> {
        self.list.iter_mut().find(|connection| connection.id == id)
    }

    pub fn remove(&mut self, id: ConnectionId) {
        self.list.retain(|connection| connection.id != id);
    }

    pub fn refresh(&mut self) {
        for connection in &mut self.list {
            connection.state = connection.feed.latest();
        }
    }
}
