//! A cluster's version and jobs.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;

use super::feed::{FeedState, Publisher};
use super::lineage::list_jobs;
use super::{Feed, Waker};
use crate::flink::decode::{self, Server};
use crate::flink::{Backoff, Client, Endpoint, Error};
use crate::model::JobListing;

/// Listing jobs is not cached, and asks every JobMaster.
const POLL_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cluster {
    pub server: Server,
    pub jobs: Vec<JobListing>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClusterState {
    /// The last good answer, also while there is a problem.
    pub cluster: Option<Arc<Cluster>>,
    pub problem: Option<String>,
    /// It answers, but wants other credentials.
    pub is_denied: bool,
}

impl FeedState for ClusterState {
    fn note_failure(&mut self, problem: String) {
        self.problem = Some(problem);
    }
}

pub async fn read_cluster(client: &Client) -> Result<Cluster, Error> {
    let (server_path, jobs_path) = (Endpoint::Server.path(""), Endpoint::Jobs.path(""));
    let (server, jobs) = tokio::join!(client.get(&server_path), client.get(&jobs_path));
    let read = || Ok(Cluster { server: decode::server(&server?)?, jobs: decode::job_listings(&jobs?)? });
    read().map_err(|error| {
        let found = match error {
            Error::NotFound { path, .. } => format!("it has no {path}"),
            Error::Unreadable { path, .. } => format!("its {path} is not Flink's"),
            other => return other,
        };
        Error::NotFlink { url: client.address().to_string(), found }
    })
}

pub fn watch_cluster(runtime: &Handle, waker: Waker, client: Client) -> Feed<ClusterState> {
    Feed::spawn(runtime, waker, move |publisher| keep_listing(client.clone(), publisher))
}

async fn keep_listing(client: Client, publisher: Publisher<ClusterState>) {
    let (mut backoff, mut server) = (Backoff::default(), None);
    loop {
        // The version changes only across an outage.
        let read = match server.take() {
            Some(server) => list_jobs(&client).await.map(|jobs| Cluster { server, jobs }),
            None => read_cluster(&client).await.map_err(super::Error::from),
        };
        let delay = match &read {
            Ok(cluster) if cluster.jobs.is_empty() => backoff.next_delay(POLL_INTERVAL),
            Ok(_) => {
                backoff.reset();
                POLL_INTERVAL
            }
            Err(error) => backoff.next_delay(error.longest_retry_delay()),
        };
        server = read.as_ref().ok().map(|cluster| cluster.server.clone());
        publisher.update(|state| {
            let new = match read {
                Ok(cluster) => ClusterState { cluster: Some(Arc::new(cluster)), ..ClusterState::default() },
                Err(error) => ClusterState {
                    cluster: state.cluster.clone(),
                    problem: Some(error.to_string()),
                    is_denied: error.is_about_access(),
                },
            };
            std::mem::replace(state, new) != *state
        });
        client.pause(delay).await;
    }
}
