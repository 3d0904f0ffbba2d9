//! A cluster's version and jobs.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;

use super::{Feed, Waker};
use crate::flink::decode::{self, Server};
use crate::flink::{Client, Endpoint, Error};
use crate::model::JobListing;

/// Listing jobs is not cached, and asks every JobMaster.
const POLL_INTERVAL: Duration = Duration::from_secs(10);
/// While there is nothing to show, someone is probably waiting for it.
const RETRY_INTERVAL: Duration = Duration::from_secs(3);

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
    Feed::<ClusterState>::spawn(runtime, waker, |publisher| async move {
        loop {
            let read = read_cluster(&client).await;
            let has_jobs = read.as_ref().is_ok_and(|cluster| !cluster.jobs.is_empty());
            publisher.update(|state| {
                let new = match read {
                    Ok(cluster) => ClusterState { cluster: Some(Arc::new(cluster)), ..ClusterState::default() },
                    Err(error) => ClusterState {
                        cluster: state.cluster.clone(),
                        problem: Some(error.to_string()),
                        is_denied: matches!(error, Error::Denied { .. }),
                    },
                };
                std::mem::replace(state, new) != *state
            });
            tokio::time::sleep(if has_jobs { POLL_INTERVAL } else { RETRY_INTERVAL }).await;
        }
    })
}
