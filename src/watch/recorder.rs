//! Records one live job for as long as it is watched: through outages, new starts and new ids.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::Instant;

use super::feed::Publisher;
use super::job_feed::{publish, report};
use super::lineage::{list_jobs, returned_as};
use super::source::METRICS_WARM_UP;
use super::{Error, JobProgress, Poller, SharedRecording};
use crate::flink::{self, Backoff, Client, Run};
use crate::store::{self, Library, Recording, WatchedJob};

/// By default Flink caches its answers for this long, so asking sooner gains nothing.
const POLL_INTERVAL: Duration = Duration::from_secs(3);
const SHORTEST_POLL_INTERVAL: Duration = Duration::from_millis(250);
/// With a shorter cache, fast checkpoints are polled this often in the time that Flink keeps one.
const POLLS_PER_HISTORY: u32 = 3;
/// How long a job that has ended or gone waits to be found again. With a 1 s interval, Flink's history lasts no longer.
const LONGEST_SEARCH_DELAY: Duration = Duration::from_secs(8);
/// So that a large job's samples never delay the next poll by much.
const SAMPLES_PER_POLL: usize = 48;
const TRIM_INTERVAL: Duration = Duration::from_secs(60);
/// Without a window, only the diagnosis looks at checkpoints.
const CHECKPOINTS_IN_MEMORY: usize = 200;

pub enum Keeping {
    /// Until the job is no longer watched.
    Temporary,
    Automatic(Library),
    /// In a file that the user named, with no window to show its history.
    Named(Box<Recording>),
}

/// Set while metrics are on screen: they are then read more often, and each new one is worth a frame.
#[derive(Clone, Default)]
pub struct Interest(Arc<AtomicBool>);

impl Interest {
    pub fn set(&self, shows_metrics: bool) {
        self.0.store(shows_metrics, Ordering::Relaxed);
    }

    pub(super) fn shows_metrics(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

pub struct LiveJob {
    pub client: Client,
    pub job: WatchedJob,
    pub keeping: Keeping,
    pub interest: Interest,
}

struct Recorder<'a> {
    client: Client,
    job: WatchedJob,
    interest: Interest,
    library: Option<Library>,
    forgets: bool,
    recording: SharedRecording,
    poller: Poller,
    /// When metrics are first worth reading.
    warm_at: Instant,
    trimmed_at: Option<Instant>,
    publisher: &'a Publisher<JobProgress>,
}

/// Returns only if not even a temporary recording can be made.
pub(super) async fn record(live: LiveJob, publisher: &Publisher<JobProgress>) -> Result<(), Error> {
    let LiveJob { client, job, keeping, interest } = live;
    let forgets = matches!(keeping, Keeping::Named(_));
    let (library, recording) = match keeping {
        Keeping::Temporary => (None, Recording::new()?),
        Keeping::Named(recording) => (None, *recording),
        Keeping::Automatic(library) => match resume(&library, &client, &job).await {
            Some(recording) => (Some(library), recording),
            None => (Some(library.clone()), begin(Some(&library), &client, &job, publisher)?),
        },
    };
    let mut recorder = Recorder {
        poller: Poller::new(client.clone(), job.id.clone()),
        recording: Arc::new(Mutex::new(recording)),
        warm_at: Instant::now() + METRICS_WARM_UP,
        trimmed_at: None,
        client,
        job,
        interest,
        library,
        forgets,
        publisher,
    };
    recorder.publish(&*recorder.recording.lock().await);
    recorder.run().await
}

/// This job's recording, or that of the job that it is the return of.
async fn resume(library: &Library, client: &Client, job: &WatchedJob) -> Option<Recording> {
    let (library, address, wanted) = (library.clone(), client.address(), job.clone());
    let open = move || {
        let mut all = library.list();
        all.retain(|shelved| shelved.is_of(&address) && shelved.job_name() == wanted.name);
        let own = all.iter().find(|shelved| shelved.job_id() == wanted.id);
        own.or(all.first().filter(|newest| wanted.follows && !Recording::is_being_recorded(&newest.path)))?
            .resume()
            .ok()
    };
    let recording = spawn_blocking(open).await.ok()??;
    let previous = recording.job();
    if previous.id != job.id {
        let returned = returned_as(client, &previous, &list_jobs(client).await.ok()?).await;
        returned.ok()?.filter(|id| *id == job.id)?;
    }
    Some(recording)
}

/// A folder that cannot be written must not keep the job off the screen.
fn begin(
    library: Option<&Library>,
    client: &Client,
    job: &WatchedJob,
    publisher: &Publisher<JobProgress>,
) -> Result<Recording, store::Error> {
    let begun = library.map_or_else(Recording::new, |library| library.begin(&client.address(), &job.id, &job.name));
    begun.or_else(|error| {
        publisher.update(|state| state.write_problem.replace(error.to_string()).is_none());
        Recording::new()
    })
}

impl Recorder<'_> {
    async fn run(&mut self) -> Result<(), Error> {
        let mut backoff = Backoff::default();
        loop {
            let outcome = self.round().await;
            let has_ended = self.recording.lock().await.run().is_some_and(|run| run.details.state.has_ended());
            match outcome {
                Ok(()) if has_ended => self.await_return().await,
                Ok(()) => {
                    backoff.reset();
                    let interval = self.recording.lock().await.run().map_or(POLL_INTERVAL, poll_interval);
                    tokio::time::sleep_until(self.poller.listed_at + interval).await;
                }
                Err(Error::ReusedId(_)) if !self.forgets => {
                    *self.recording.lock().await =
                        begin(self.library.as_ref(), &self.client, &self.job, self.publisher)?;
                    self.poll_anew();
                }
                Err(error) => {
                    let is_gone = matches!(error, Error::Flink(flink::Error::UnknownJob { .. }));
                    let delay = backoff.next_delay(error.longest_retry_delay());
                    report(self.publisher, Err(error));
                    if is_gone { self.await_return().await } else { self.client.pause(delay).await }
                }
            }
        }
    }

    async fn round(&mut self) -> Result<(), Error> {
        let (recording, publisher, interest) = (&self.recording, self.publisher, &self.interest);
        let polled = self.poller.poll(recording, |locked| publish(publisher, recording, locked, interest)).await;
        if polled.is_err() {
            // Flink's list of checkpoints is worth keeping even if nothing after it came.
            self.commit().await?;
        }
        polled?;
        report(publisher, Ok(()));

        tokio::time::sleep_until(self.warm_at).await;
        let is_sampled = self.poller.sample(recording, SAMPLES_PER_POLL, interest.shows_metrics()).await?;
        self.make_room().await?;
        self.commit().await?;
        publisher.update(|state| {
            is_sampled && !std::mem::replace(&mut state.is_sampled, true) && self.interest.shows_metrics()
        });
        Ok(())
    }

    async fn commit(&self) -> Result<(), Error> {
        let mut recording = self.recording.lock().await;
        recording.commit()?;
        self.publish(&recording);
        Ok(())
    }

    fn publish(&self, locked: &Recording) {
        publish(self.publisher, &self.recording, locked, &self.interest);
    }

    async fn make_room(&mut self) -> Result<(), Error> {
        if self.forgets {
            self.recording.lock().await.forget_all_but(CHECKPOINTS_IN_MEMORY);
        }
        if let Some(library) =
            self.library.clone().filter(|_| self.trimmed_at.is_none_or(|at| at.elapsed() > TRIM_INTERVAL))
        {
            self.trimmed_at = Some(Instant::now());
            let recording = self.recording.clone();
            spawn_blocking(move || library.make_room(Some(&mut recording.blocking_lock()))).await??;
        }
        Ok(())
    }

    /// Waits until the job runs again, under its own id or a new one.
    async fn await_return(&mut self) {
        let is_history = |run: &Run| run.server.as_ref().is_some_and(|server| server.is_history_server);
        if self.recording.lock().await.run().is_some_and(is_history) {
            return std::future::pending().await;
        }
        let mut backoff = Backoff::default();
        loop {
            self.client.pause(backoff.next_delay(LONGEST_SEARCH_DELAY)).await;
            // A full disk may have been cleared.
            let Ok(jobs) = self.commit().await.and(list_jobs(&self.client).await) else { return };
            let previous = self.recording.lock().await.job();
            let own = jobs.iter().find(|job| job.id == self.job.id);
            if own.is_some_and(|own| {
                (&own.state, own.started_at) != (&previous.state, previous.started_at) || !own.state.has_ended()
            }) {
                return;
            }
            if self.job.follows
                && let Ok(Some(id)) = returned_as(&self.client, &previous, &jobs).await
            {
                self.job.id = id;
                // It is no longer missing, and must not be judged while half read.
                self.publisher.update(|state| {
                    (state.problem, state.is_complete) = (None, false);
                    true
                });

                return self.poll_anew();
            }
        }
    }

    fn poll_anew(&mut self) {
        self.poller = Poller::new(self.client.clone(), self.job.id.clone());
    }
}

fn poll_interval(run: &Run) -> Duration {
    let Some(interval) = run.checkpointing.config().and_then(|config| config.interval) else { return POLL_INTERVAL };
    let history = Duration::from_millis(interval.0).saturating_mul(run.listed_keys().count().clamp(10, 100) as u32);
    let cached_for = run
        .server
        .as_ref()
        .and_then(|server| server.refresh_interval)
        .map_or(POLL_INTERVAL, |ms| Duration::from_millis(ms.0));
    (history / POLLS_PER_HISTORY).max(cached_for).clamp(SHORTEST_POLL_INTERVAL, POLL_INTERVAL)
}
