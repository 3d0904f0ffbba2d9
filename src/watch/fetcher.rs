//! Fetches one job's answers, and decodes them off the runtime's threads.

use super::Error;
use crate::flink::{Answer, Client, Endpoint, Lane};
use crate::store::{Effort, Entry};

pub type Fetched = Result<Entry, Error>;

#[derive(Clone)]
pub struct Fetcher {
    pub client: Client,
    pub job_id: String,
    pub effort: Effort,
}

impl Fetcher {
    pub fn fetch(&self, endpoint: &Endpoint, lane: Lane) -> impl Future<Output = Fetched> + Send + use<> {
        let (client, request_path, path) =
            (self.client.clone(), endpoint.request_path(&self.job_id), endpoint.path(&self.job_id));
        let effort = self.effort;
        async move {
            let answer = client.get_in(lane, &request_path).await?;
            Ok(tokio::task::spawn_blocking(move || Entry::with_effort(&Answer { path, ..answer }, effort)).await??)
        }
    }
}
