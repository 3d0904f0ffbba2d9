//! Reads a live job one round at a time, for a command that ends.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep_until;

use super::delivery::Intake;
use super::sampler::{Polled, Sampler};
use super::{Delivery, Error, Poller, choose_job, read_cluster};
use crate::flink::{Client, Lane};
use crate::store::Recording;

/// A JobManager gathers metrics only when asked, so for about this long its answers are empty or old.
pub(super) const METRICS_WARM_UP: Duration = Duration::from_millis(500);
/// The same, with room for a cluster in trouble.
const METRICS_FETCH_TIME: Duration = Duration::from_millis(1_500);
/// Before what failed is asked for once more.
const RETRY_DELAY: Duration = Duration::from_millis(500);

/// How much of a live job is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Checkpoints,
    /// And fresh metrics, if the diagnosis depends on them.
    Diagnosis,
    /// And one sample of all that the views show.
    Everything,
}

pub struct Reader {
    pub recording: Recording,
    poller: Poller,
    sampler: Sampler,
    intake: Intake,
}

impl Reader {
    pub fn new(client: Client, job_id: String, recording: Recording) -> Self {
        let sampler = Sampler::new(client.clone(), job_id.clone(), Lane::Main);
        Self { recording, poller: Poller::new(client, job_id), sampler, intake: Intake::default() }
    }

    /// What has changed, and all that the diagnosis needs. What fails of that is noted as unread.
    pub async fn poll(&mut self) -> Result<(), Error> {
        self.poller.begin_poll();
        while !self.poller.is_idle() {
            let delivery = self.poller.next(false).await?;
            self.intake.add_polled(&mut self.recording, delivery, |_| Ok(()))?;
            self.recording.commit()?;
        }
        let polled = Polled::new(Arc::new(self.recording.job()), &self.recording, self.poller.deployments);
        let load = self.sampler.read_load(&polled).await;
        self.add_sampled(load)?;
        let log = self.sampler.read_log(&polled).await;
        self.add_sampled(log)?;
        let attempts = self.sampler.read_attempts(&polled).await;
        self.add_sampled(attempts)
    }

    /// The metrics that are due.
    pub async fn sample(&mut self) -> Result<(), Error> {
        let samples = self.sampler.sample(&self.recording.job(), usize::MAX, false).await;
        self.add_sampled(samples)
    }

    fn add_sampled(&mut self, delivery: Delivery) -> Result<(), Error> {
        self.intake.add_sampled(&mut self.recording, delivery)?;
        Ok(self.recording.commit()?)
    }
}

/// All that the cluster holds of the job now.
pub async fn read_live(client: Client, wanted_job: Option<&str>, depth: Depth) -> Result<Recording, Error> {
    let jobs = read_cluster(&client).await?.jobs;
    let job = choose_job(&jobs, wanted_job.or(client.address().job_id.as_deref()))?;
    let mut reader = Reader::new(client, job.id.clone(), Recording::new()?);
    if depth == Depth::Everything {
        reader.poller.compress_thoroughly();
    }
    reader.poll().await?;
    let first_asked_at = reader.poller.listed_at;
    let awaits_load = depth >= Depth::Diagnosis && reader.sampler.awaits_fresh_load();
    if awaits_load || reader.recording.has_unread() {
        sleep_until(first_asked_at + if awaits_load { METRICS_FETCH_TIME } else { RETRY_DELAY }).await;
        // What the first round brought still stands if the cluster has stopped answering since.
        match reader.poll().await {
            Err(Error::Flink(error)) => tracing::warn!("the second reading failed: {error}"),
            other => other?,
        }
    }
    if depth == Depth::Everything {
        sleep_until(first_asked_at + if job.state.has_ended() { Duration::ZERO } else { METRICS_WARM_UP }).await;
        reader.sample().await?;
    }
    Ok(reader.recording)
}
