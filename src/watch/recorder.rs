//! Records one live job for as long as it is watched: through outages, new starts and new ids.
//!
//! A poller and a sampler ask Flink, each at its own pace, and send what comes to the writer.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{Either, select};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::feed::{Publisher, joined};
use super::inbox::{self, Message, Milestone, Outbox};
use super::lineage::{list_jobs, returned_as};
use super::profiler::{Profiled, Urgency};
use super::reader::METRICS_WARM_UP;
use super::requests::LATE_AFTER;
use super::sampler::{Polled, Sampler};
use super::writer::{Ending, Writer};
use super::{Delivery, Error, JobProgress, Keeping, Poller, unread};
use crate::flink::{self, Backoff, Client, Endpoint, Lane};
use crate::model::{Job, ProfileMethod};
use crate::store::WatchedJob;

/// How long a job that has ended or gone waits to be found again. With a 1 s interval, Flink's history lasts no longer.
const LONGEST_SEARCH_DELAY: Duration = Duration::from_secs(8);
const LONGEST_RETRY_DELAY_WHEN_ENDED: Duration = Duration::from_secs(600);
/// So that the metrics that the diagnosis needs never wait long behind a large job's samples.
const SAMPLES_PER_POLL: usize = 48;

/// What the user wants of a recorder just now.
#[derive(Clone, Default)]
pub struct Interest {
    /// Metrics on screen are read more often, and each new one is worth a frame.
    shows_metrics: Arc<AtomicBool>,
    wants_stacks: Arc<AtomicBool>,
}

impl Interest {
    pub fn set(&self, shows_metrics: bool) {
        self.shows_metrics.store(shows_metrics, Ordering::Relaxed);
    }

    pub(super) fn shows_metrics(&self) -> bool {
        self.shows_metrics.load(Ordering::Relaxed)
    }

    /// Allows one round of thread dumps of the suspects, which waits for their slow phase.
    pub fn find_out_why(&self) {
        self.wants_stacks.store(true, Ordering::Relaxed);
    }

    pub fn is_finding_out_why(&self) -> bool {
        self.wants_stacks.load(Ordering::Relaxed)
    }
}

#[derive(Clone)]
pub struct LiveJob {
    pub client: Client,
    pub job: WatchedJob,
    pub keeping: Keeping,
    pub interest: Interest,
}

/// Returns only if there is no way to keep a recording.
pub(super) async fn record(mut live: LiveJob, publisher: &Publisher<JobProgress>) -> Error {
    let mut loss: Option<String> = None;
    loop {
        // After a new start, it goes on from where it had got to.
        let before = publisher.latest();
        if let Some((job, _)) = before.loaded {
            live.job.id.clone_from(&job.id);
        }
        if let (Keeping::Named(path), Some(growing_file)) = (&mut live.keeping, before.growing_file) {
            *path = growing_file;
        }
        let (messages, inbox) = inbox::channel();
        let (polled_sender, polled) = watch::channel(None);
        // It is a task of its own, so that it writes all that has come even when this one is dropped.
        let mut writer = tokio::spawn(Writer::run(live.clone(), loss.take(), inbox, polled_sender, publisher.clone()));
        let asking = AssertUnwindSafe(keep_asking(&live, messages, polled, publisher)).catch_unwind();
        let ending = match select(&mut writer, Box::pin(asking)).await {
            Either::Left((ending, _)) => joined(ending).await,
            Either::Right((Err(panic), writer)) => {
                // Its last word would otherwise cover up the feed's word of the panic.
                joined(writer.await).await;
                std::panic::resume_unwind(panic)
            }
        };
        match ending {
            Some(Ending::Failed(error)) => return error,
            Some(Ending::Lost(why)) => loss = Some(why),
            Some(Ending::Reopen) | None => {}
        }
        loss.iter().for_each(|why| tracing::warn!("{why}"));
    }
}

async fn keep_asking(
    live: &LiveJob,
    messages: Outbox,
    polled: watch::Receiver<Option<Polled>>,
    publisher: &Publisher<JobProgress>,
) -> Infallible {
    let poller = Poller::new(live.client.clone(), live.job.id.clone());
    let mut polling = Polling { live: live.clone(), poller, messages: messages.clone(), publisher };
    tokio::select! {
        biased;
        never = polling.run() => never,
        never = keep_sampling(live, polled, &messages) => never,
    }
}

struct Polling<'a> {
    live: LiveJob,
    poller: Poller,
    messages: Outbox,
    publisher: &'a Publisher<JobProgress>,
}

impl Polling<'_> {
    async fn run(&mut self) -> Infallible {
        let (mut backoff, mut lacking) = (Backoff::default(), Backoff::default());
        self.poller.begin_poll();
        loop {
            match self.poller.next(!self.poller.has_job_ended()).await {
                Ok(delivery) => {
                    backoff.reset();
                    let is_lacking = !delivery.unread.is_empty();
                    self.messages.send(Message::Polled(delivery, self.poller.deployments)).await;
                    if !(self.poller.has_job_ended() && self.poller.is_idle()) {
                        continue;
                    }
                    let retry_delay = is_lacking.then(|| lacking.next_delay(LONGEST_RETRY_DELAY_WHEN_ENDED));
                    self.await_return(retry_delay).await;
                }
                Err(error) => {
                    hand_over(&mut self.poller, &self.messages).await;
                    self.messages.send(Message::Problem(error.to_string())).await;
                    match error {
                        Error::Flink(flink::Error::UnknownJob { .. }) => self.await_return(None).await,
                        _ => self.live.client.pause(backoff.next_delay(error.longest_retry_delay())).await,
                    }
                }
            }
            self.poller.begin_poll();
        }
    }

    /// Waits until the job runs again, under its own id or a new one. It gives up after `retry_delay`.
    async fn await_return(&mut self, retry_delay: Option<Duration>) {
        let began = Instant::now();
        let (client, mut backoff) = (self.live.client.clone(), Backoff::default());
        if self.poller.is_history_server() {
            return client.pause(retry_delay.unwrap_or(Duration::MAX)).await;
        }
        loop {
            client.pause(backoff.next_delay(LONGEST_SEARCH_DELAY)).await;
            let Ok(jobs) = list_jobs(&client).await else { return };
            let previous: Arc<Job> = self.publisher.latest().loaded.map(|(job, _)| job).unwrap_or_default();
            let own = jobs.iter().find(|job| job.id == self.live.job.id);
            if own.is_some_and(|own| {
                (&own.state, own.started_at) != (&previous.state, previous.started_at) || !own.state.has_ended()
            }) {
                return;
            }
            if self.live.job.follows
                && let Ok(Some(id)) = returned_as(&client, &previous, &jobs).await
            {
                (self.live.job.id, self.poller) = (id.clone(), Poller::new(client, id));
                return self.messages.send(Message::Returned).await;
            }
            if retry_delay.is_some_and(|delay| began.elapsed() >= delay) {
                return;
            }
        }
    }
}

impl Drop for Polling<'_> {
    /// A checkpoint that is half read gets a moment more, so that the file does not end on missing answers.
    fn drop(&mut self) {
        let is_worth_it = self.poller.is_holding() && !self.messages.is_closed() && !std::thread::panicking();
        let Some(runtime) = Handle::try_current().ok().filter(|_| is_worth_it) else { return };
        let idle = Poller::new(self.live.client.clone(), String::new());
        let (mut poller, messages) = (std::mem::replace(&mut self.poller, idle), self.messages.clone());
        runtime.spawn(async move {
            let rest = async {
                while poller.is_holding()
                    && let Ok(delivery) = poller.next(false).await
                {
                    messages.send(Message::Polled(delivery, poller.deployments)).await;
                }
            };
            let _ = timeout(LATE_AFTER, rest).await;
            hand_over(&mut poller, &messages).await;
        });
    }
}

/// What has come is worth keeping even if the rest never does.
async fn hand_over(poller: &mut Poller, messages: &Outbox) {
    let delivery = Delivery { is_whole: false, ..poller.deliver() };
    if !delivery.entries.is_empty() || !delivery.unread.is_empty() {
        messages.send(Message::Polled(delivery, poller.deployments)).await;
    }
}

/// Goes round once after each poll, or less often if that takes it longer. So it rests while the cluster is out of reach.
async fn keep_sampling(live: &LiveJob, mut polls: watch::Receiver<Option<Polled>>, messages: &Outbox) -> Infallible {
    let (warm_at, mut current, mut asked_at) = (Instant::now() + METRICS_WARM_UP, None, None);
    loop {
        let Some(polled) = polls.changed().await.ok().and_then(|()| polls.borrow_and_update().clone()) else {
            return std::future::pending().await;
        };
        let (job, run) = (&polled.job, (polled.job.id.clone(), polled.job.started_at));
        current.take_if(|(sampled, _)| *sampled != run);
        // Only the first verdict on a run waits for the metrics.
        let patience = if current.is_none() { LATE_AFTER } else { Duration::MAX };
        let new = || (run.clone(), Sampler::new(live.client.clone(), job.id.clone(), Lane::Side));
        let (_, sampler) = current.get_or_insert_with(new);
        let send = |delivery: Delivery, milestone: Milestone| {
            messages.send(Message::Sampled(delivery, run.clone(), milestone))
        };

        let load = {
            let mut reading = std::pin::pin!(sampler.read_load(&polled));
            match timeout(patience, &mut reading).await {
                Ok(load) => load,
                Err(_) => {
                    let awaited: Vec<Endpoint> =
                        job.operators.iter().map(|o| Endpoint::Backpressure(o.id.clone())).collect();
                    let unread = unread::summarize(awaited.iter().map(|endpoint| (endpoint, None)), &job.operators);
                    send(Delivery { unread, ..Delivery::default() }, Milestone::Complete).await;
                    reading.await
                }
            }
        };
        send(load, Milestone::Complete).await;
        for delivery in [sampler.read_attempts(&polled).await, sampler.read_log(&polled).await] {
            if !delivery.entries.is_empty() {
                send(delivery, Milestone::None).await;
            }
        }
        tokio::time::sleep_until(warm_at).await;
        let samples = sampler.sample(job, SAMPLES_PER_POLL, live.interest.shows_metrics()).await;
        let milestone = if samples.is_whole { Milestone::Sampled } else { Milestone::None };
        send(samples, milestone).await;
        if !sampler.knows_the_suspects() {
            continue;
        }
        let gauges = sampler.read_gauges(&polled).await;
        if !gauges.entries.is_empty() {
            // They may change the suspect.
            send(gauges, Milestone::None).await;
            continue;
        }
        asked_at = live.interest.is_finding_out_why().then(|| asked_at.unwrap_or_else(Instant::now));
        let profiled = sampler.take_stacks(&polled, asked_at.map_or(Urgency::Background, Urgency::Asked)).await;
        // A flame graph goes first, and may leave the question open.
        let is_answered = match &profiled {
            Profiled::Taken(_, method) => *method == ProfileMethod::ThreadDumps,
            Profiled::NothingToTake => true,
            Profiled::NotYet(_) => false,
        };
        if asked_at.take_if(|_| is_answered).is_some() {
            live.interest.wants_stacks.store(false, Ordering::Relaxed);
        }
        if let Profiled::Taken(entries, _) = profiled {
            send(sampler.delivery(entries), Milestone::None).await;
            // The poll that came meanwhile does not know of them, and would have them taken again.
            polls.mark_unchanged();
        }
    }
}
