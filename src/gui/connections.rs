use super::background::Background;
use crate::flink::{Client, Target};
use crate::watch::{ClusterState, Feed, watch_cluster};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConnectionId(u64);

pub struct Connection {
    pub id: ConnectionId,
    pub name: String,
    /// A URL from the command line is not saved until the user saves it.
    pub is_saved: bool,
    /// Where its secrets are in the keyring, if they are.
    pub keyring_entry: String,
    pub client: Client,
    pub state: ClusterState,
    feed: Feed<ClusterState>,
}

impl Connection {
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
        let (keyring_entry, client) = (target.options.keyring_entry.clone(), Client::new(target));
        let feed = watch_cluster(&background.handle, background.waker(), client.clone());
        let id = ConnectionId(self.next_id);
        self.list.push_mut(Connection {
            id,
            name,
            is_saved: false,
            keyring_entry,
            client,
            state: ClusterState::default(),
            feed,
        })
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
