//! Fetches one job's answers, several at a time, and decodes them off the runtime's threads.

use futures_util::{Stream, StreamExt, stream};
use tokio::sync::Mutex;

use super::Error;
use crate::flink::{self, Answer, Client, Endpoint, MAX_REQUESTS_IN_FLIGHT};
use crate::store::{Effort, Entry, Recording};

/// Enough to keep every connection busy while earlier answers are decoded.
const PIPELINE_DEPTH: usize = MAX_REQUESTS_IN_FLIGHT + 2;

/// `None` when Flink does not have it, or no longer.
pub type Fetched = Result<Option<Entry>, Error>;

pub struct Fetcher {
    pub client: Client,
    pub job_id: String,
    pub effort: Effort,
}

impl Fetcher {
    pub fn fetch(&self, endpoint: &Endpoint) -> impl Future<Output = Fetched> + use<> {
        let (client, request_path, path) =
            (self.client.clone(), endpoint.request_path(&self.job_id), endpoint.path(&self.job_id));
        let effort = self.effort;
        async move {
            match client.get(&request_path).await {
                Ok(answer) => Ok(Some(
                    tokio::task::spawn_blocking(move || Entry::with_effort(&Answer { path, ..answer }, effort))
                        .await??,
                )),
                Err(flink::Error::NotFound { .. }) => Ok(None),
                Err(error) => Err(error.into()),
            }
        }
    }

    pub fn fetch_in_order(&self, endpoints: &[Endpoint]) -> impl Stream<Item = Fetched> + Unpin + use<> {
        let fetches: Vec<_> = endpoints.iter().map(|endpoint| self.fetch(endpoint)).collect();
        stream::iter(fetches).buffered(PIPELINE_DEPTH)
    }

    /// For what a proxy may forbid, or a version lack. Returns those that were not to be had.
    pub async fn add_available(
        &self,
        recording: &Mutex<Recording>,
        endpoints: &[Endpoint],
    ) -> Result<Vec<Endpoint>, Error> {
        let (mut entries, mut refused) = (self.fetch_in_order(endpoints), Vec::new());
        for endpoint in endpoints {
            match entries.next().await {
                Some(Ok(Some(entry))) => drop(recording.lock().await.add(entry)?),
                Some(Err(error)) if error.is_outage() => return Err(error),
                _ => refused.push(endpoint.clone()),
            }
        }
        Ok(refused)
    }
}
