//! Reads a live job one round at a time, for a command that ends.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::delivery::Intake;
use super::profiler::{Profiled, Urgency};
use super::sampler::{Polled, Sampler};
use super::{Delivery, Error, Poller, choose_job, read_cluster};
use crate::flink::decode::Fact;
use crate::flink::{Client, Lane};
use crate::model::{Millis, ProfileMethod};
use crate::store::Recording;

/// A JobManager gathers metrics only when asked, so for about this long its answers are empty or old.
pub(super) const METRICS_WARM_UP: Duration = Duration::from_millis(500);
/// The same, with room for a cluster in trouble.
const METRICS_FETCH_TIME: Duration = Duration::from_millis(1_500);
/// Before what failed is asked for once more.
const RETRY_DELAY: Duration = Duration::from_millis(500);

/// While waiting for the slow phase.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// A flame graph, its victim's successor's, and thread dumps.
const MOST_PROFILES: usize = 3;

/// Hears when thread dumps must wait for the slow phase, and for how long if that is known.
pub type OnWait = fn(Option<Millis>);

/// How much of a live job is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Checkpoints,
    /// And the metrics and stacks that the diagnosis depends on.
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
        let polled = self.polled();
        let load = self.sampler.read_load(&polled).await;
        self.add_sampled(load)?;
        let log = self.sampler.read_log(&polled).await;
        self.add_sampled(log)?;
        let attempts = self.sampler.read_attempts(&polled).await;
        self.add_sampled(attempts)
    }

    fn polled(&self) -> Polled {
        Polled::new(Arc::new(self.recording.job()), &self.recording, self.poller.deployments)
    }

    /// What was read before still stands if the cluster has stopped answering since.
    async fn poll_again(&mut self) -> Result<(), Error> {
        match self.poll().await {
            Err(Error::Flink(error)) => tracing::warn!("a further reading failed: {error}"),
            other => other?,
        }
        Ok(())
    }

    /// The JobManager began to gather metrics at `first_asked_at`.
    async fn read_processes(&mut self, first_asked_at: Instant) -> Result<(), Error> {
        for wait in [METRICS_WARM_UP, METRICS_FETCH_TIME] {
            sleep_until(first_asked_at + wait).await;
            let samples = self.sampler.read_processes(&self.recording.job()).await;
            let is_whole = !samples.entries.iter().any(|entry| matches!(entry.fact(), Fact::ProcessSample(_, None)));
            self.add_sampled(samples)?;
            if is_whole || first_asked_at.elapsed() >= METRICS_FETCH_TIME {
                break;
            }
        }
        Ok(())
    }

    /// Only one who has allowed thread dumps is kept waiting for the slow phase.
    async fn take_stacks(&mut self, dumps: Option<OnWait>) -> Result<(), Error> {
        let urgency = dumps.map_or(Urgency::InPassing, |_| Urgency::Asked(Instant::now()));
        let (mut taken, mut on_wait) = (0, dumps);
        while taken < MOST_PROFILES {
            match self.sampler.take_stacks(&self.polled(), urgency).await {
                Profiled::NothingToTake => break,
                Profiled::Taken(entries, method) => {
                    // The user has allowed one round of dumps.
                    taken = if method == ProfileMethod::ThreadDumps { MOST_PROFILES } else { taken + 1 };
                    self.add_sampled(self.sampler.delivery(entries))?;
                }
                Profiled::NotYet(wait) => {
                    on_wait.take().into_iter().for_each(|tell| tell(wait));
                    sleep(POLL_INTERVAL).await;
                }
            }
            // The checkpoint in which they were taken may have begun since the last poll.
            self.poll_again().await?;
        }
        Ok(())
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
    read_live_with(client, wanted_job, depth, None).await
}

/// With `dumps`, it may take thread dumps. What a connection allows does not count: a script would dump at every run.
pub async fn read_live_with(
    client: Client,
    wanted_job: Option<&str>,
    depth: Depth,
    dumps: Option<OnWait>,
) -> Result<Recording, Error> {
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
        reader.poll_again().await?;
    }
    if depth >= Depth::Diagnosis && job.state.is_running() {
        reader.read_processes(first_asked_at).await?;
        let gauges = reader.sampler.read_gauges(&reader.polled()).await;
        reader.add_sampled(gauges)?;
        reader.take_stacks(dumps).await?;
    }
    if depth == Depth::Everything {
        sleep_until(first_asked_at + if job.state.has_ended() { Duration::ZERO } else { METRICS_WARM_UP }).await;
        reader.sample().await?;
    }
    Ok(reader.recording)
}
