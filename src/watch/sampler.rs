//! Reads what no checkpoint waits for: metrics, and where subtasks ran before we looked.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::time::{Instant, timeout};

use super::fetcher::Fetcher;
use super::gauge_reader::GaugeReader;
use super::profiler::{Profiled, Profiler, Urgency};
use super::sample_schedule::{SampleSchedule, processes_of};
use super::{Delivery, Error, unread};
use crate::analysis::diagnosis;
use crate::flink::decode::Fact;
use crate::flink::{Client, Endpoint, Lane, LogExcerpt, MAX_REQUESTS_IN_FLIGHT};
use crate::model::{Job, Process, Timestamp, Unread};
use crate::store::{Effort, Entry, Recording};

/// Each earlier attempt of each subtask costs a request. Past this, the TaskManager stays unknown.
const MAX_ATTEMPT_REQUESTS: usize = 1_000;
/// Metrics average over a minute, so there is little in reading them more often.
const POLLS_BETWEEN_LOAD_SAMPLES: u64 = 10;
/// However often errors change, or the reading breaks off.
const BETWEEN_LOG_READINGS: Duration = Duration::from_secs(120);
/// Metrics wait meanwhile.
const LONGEST_LOG_READING: Duration = Duration::from_secs(45);

/// The job as one poll has left it.
#[derive(Clone)]
pub struct Polled {
    pub job: Arc<Job>,
    oldest_listed_at: Option<Timestamp>,
    clock_offset_ms: i64,
    /// The poller's count of them.
    deployments: u64,
}

impl Polled {
    pub fn new(job: Arc<Job>, recording: &Recording, deployments: u64) -> Self {
        let oldest_listed = recording.run().and_then(|run| run.listed_keys().last());
        let clock_offset_ms = recording.run().map_or(0, |run| run.clock_offset_ms);
        Self { job, oldest_listed_at: oldest_listed.map(|key| key.triggered_at), clock_offset_ms, deployments }
    }

    /// The JobManager's, now.
    pub fn clock(&self) -> Timestamp {
        Timestamp(Timestamp::now().0.saturating_add(self.clock_offset_ms))
    }
}

pub struct Sampler {
    fetcher: Fetcher,
    lane: Lane,
    schedule: SampleSchedule,
    gauges: GaugeReader,
    profiler: Profiler,
    polls: u64,
    deployments: u64,
    /// For how many polls in a row the diagnosis has needed metrics.
    polls_needing_load: u64,
    attempt_requests_left: usize,
    log_read_at: Option<Instant>,
    /// Of the metrics that the diagnosis needs.
    unread: Vec<Unread>,
}

#[derive(Default)]
struct Batch {
    entries: Vec<Entry>,
    /// All that did not come.
    refused: HashSet<Endpoint>,
    /// Those of them that Flink may have.
    failed: Vec<(Endpoint, String)>,
}

impl Sampler {
    /// Beside a poller that goes on, `lane` is the side one.
    pub fn new(client: Client, job_id: String, lane: Lane) -> Self {
        Self {
            fetcher: Fetcher { client, job_id, effort: Effort::Thorough },
            lane,
            schedule: SampleSchedule::default(),
            gauges: GaugeReader::default(),
            profiler: Profiler::default(),
            polls: 0,
            deployments: 0,
            polls_needing_load: 0,
            attempt_requests_left: 0,
            log_read_at: None,
            unread: Vec::new(),
        }
    }

    /// Call after each poll. Reads the metrics that the diagnosis needs, which do not wait for their turn.
    pub async fn read_load(&mut self, Polled { job, deployments, .. }: &Polled) -> Delivery {
        self.polls += 1;
        let operators = || job.operators.iter().map(|operator| operator.id.clone());
        if std::mem::replace(&mut self.deployments, *deployments) != *deployments {
            self.attempt_requests_left = MAX_ATTEMPT_REQUESTS;
            self.schedule.note_deployment();
            // The poller has read these. The counters of its first poll are from before the JobManager had gathered any.
            let totals = operators().filter(|_| self.polls > 1).map(Endpoint::Operator);
            self.schedule.note(
                &totals.chain([Endpoint::CheckpointConfig]).collect::<Vec<_>>(),
                &HashSet::new(),
                job.as_of,
            );
        }
        // After the first two polls, the samples bring watermarks and the load of a calm job soon enough.
        let diagnosis = LazyLock::new(|| diagnosis::diagnose(job));
        let watermarks = (self.polls <= 2).then(|| diagnosis::wanted_watermarks(job, &diagnosis)).flatten();
        let is_needed_at_first = watermarks.is_some() || (self.polls <= 2 && diagnosis::is_between_checkpoints(job));
        let is_needed = job.state.is_running() && (is_needed_at_first || diagnosis::needs_load(job));
        self.polls_needing_load = if is_needed { self.polls_needing_load + 1 } else { 0 };
        // The first request of all only wakes the JobManager's gathering of metrics.
        let is_second_look = is_needed && self.polls == 2;
        if !is_needed {
            self.unread.clear();
        }
        if self.polls_needing_load % POLLS_BETWEEN_LOAD_SAMPLES != 1 && !is_second_look {
            return self.delivery(Vec::new());
        }
        let endpoints = operators().flat_map(|id| {
            let totals = is_second_look.then(|| Endpoint::Operator(id.clone()));
            [Endpoint::Backpressure(id.clone()), Endpoint::Rates(id)].into_iter().chain(totals)
        });
        // Its garbage collection may be the cause.
        let suspect = diagnosis.findings.iter().find_map(|finding| finding.place.taskmanager.clone());
        let of_suspects =
            [suspect.map(Process::TaskManager).map(Endpoint::ProcessMetrics), watermarks.map(Endpoint::Watermarks)];
        let endpoints: Vec<Endpoint> = endpoints.chain(of_suspects.into_iter().flatten()).collect();
        let Batch { entries, refused, failed } = self.read(&endpoints, MAX_REQUESTS_IN_FLIGHT).await;
        self.schedule.note(&endpoints, &refused, job.as_of);
        let failed = failed.iter().filter(|(endpoint, _)| !matches!(endpoint, Endpoint::Operator(_)));
        self.unread = unread::summarize(failed.map(|(endpoint, why)| (endpoint, Some(why.as_str()))), &job.operators);
        self.delivery(entries)
    }

    /// Before that, the metrics that say who the suspects are have not come.
    pub fn knows_the_suspects(&self) -> bool {
        self.polls > 2 && self.polls_needing_load != 1
    }

    pub async fn read_gauges(&mut self, Polled { job, .. }: &Polled) -> Delivery {
        let entries = self.gauges.read(&self.fetcher, self.lane, job, &diagnosis::diagnose(job)).await;
        self.delivery(entries)
    }

    pub async fn take_stacks(&mut self, polled: &Polled, urgency: Urgency) -> Profiled {
        self.profiler.take(&self.fetcher, polled, urgency).await
    }

    /// Every JVM of the job, at once: one that only collects garbage can hide behind quick checkpoints.
    pub async fn read_processes(&mut self, job: &Job) -> Delivery {
        let endpoints: Vec<Endpoint> = processes_of(job).into_iter().map(Endpoint::ProcessMetrics).collect();
        let batch = self.read(&endpoints, MAX_REQUESTS_IN_FLIGHT).await;
        self.schedule.note(&endpoints, &batch.refused, job.as_of);
        self.delivery(batch.entries)
    }

    /// Looks a failure up in the JobManager's log, if only that has its cause.
    pub async fn read_log(&mut self, Polled { job, .. }: &Polled) -> Delivery {
        let is_too_soon = self.log_read_at.is_some_and(|at| at.elapsed() < BETWEEN_LOG_READINGS);
        let Some(wanted) = diagnosis::wanted_log(job).filter(|_| !is_too_soon) else {
            return self.delivery(Vec::new());
        };
        let Fetcher { client, job_id, effort } = &self.fetcher;
        let answer =
            timeout(LONGEST_LOG_READING, LogExcerpt::fetch(client, job_id, wanted.at, wanted.checkpoint_id)).await;
        self.log_read_at = Some(Instant::now());
        let entry = answer.ok().and_then(Result::ok).and_then(|answer| Entry::with_effort(&answer, *effort).ok());
        self.delivery(entry.into_iter().collect())
    }

    /// Whether the only metrics read so far were read before the JobManager had time to gather them.
    pub fn awaits_fresh_load(&self) -> bool {
        self.polls == 1 && self.polls_needing_load == 1
    }

    /// The attempts that may have run one of the checkpoints that Flink lists.
    pub async fn read_attempts(&mut self, polled: &Polled) -> Delivery {
        let (mut placement, mut entries) = (polled.job.placement.clone(), Vec::<Entry>::new());
        while let Some(since) = polled.oldest_listed_at.filter(|_| self.attempt_requests_left > 0) {
            let attempt = |(operator, subtask, attempt)| Endpoint::Attempt { operator, subtask, attempt };
            let endpoints: Vec<Endpoint> = placement.unseen_attempts(since).into_iter().map(attempt).collect();
            let left = self.attempt_requests_left.checked_sub(endpoints.len()).filter(|_| !endpoints.is_empty());
            self.attempt_requests_left = left.unwrap_or(0);
            let mut answers = self.fetch(if left.is_some() { &endpoints } else { &[] }, MAX_REQUESTS_IN_FLIGHT);
            while let Some(fetched) = answers.next().await {
                // Flink may keep fewer attempts than usual, and logs an error for each request beyond them.
                let Ok(Fact::EarlierAttempt(operator, attempt)) = fetched.as_ref().map(Entry::fact) else {
                    self.attempt_requests_left = 0;
                    break;
                };
                Arc::make_mut(&mut placement).insert(operator.clone(), vec![attempt.clone()]);
                entries.extend(fetched);
            }
        }
        self.delivery(entries)
    }

    /// Reads at most `most` of the samples that are due. The delivery is whole if that was all of them.
    pub async fn sample(&mut self, job: &Job, most: usize, is_looked_at: bool) -> Delivery {
        let due = self.schedule.due(job, is_looked_at);
        let now = &due[..due.len().min(most)];
        // One that hangs then leaves the rest of the side lane to the poller.
        let batch = self.read(now, if self.lane == Lane::Side { 1 } else { MAX_REQUESTS_IN_FLIGHT }).await;
        let asked = &now[..batch.entries.len() + batch.refused.len()];
        self.schedule.note(asked, &batch.refused, job.as_of);
        Delivery { is_whole: now.len() == due.len(), ..self.delivery(batch.entries) }
    }

    pub fn delivery(&self, entries: Vec<Entry>) -> Delivery {
        Delivery { entries, unread: self.unread.clone(), is_whole: false }
    }

    fn fetch(
        &self,
        endpoints: &[Endpoint],
        at_once: usize,
    ) -> impl StreamExt<Item = Result<Entry, Error>> + Unpin + use<> {
        let fetches: Vec<_> = endpoints.iter().map(|endpoint| self.fetcher.fetch(endpoint, self.lane)).collect();
        stream::iter(fetches).buffered(at_once)
    }

    /// It ends at the first that nothing answers, as each of the rest might take as long.
    async fn read(&self, endpoints: &[Endpoint], at_once: usize) -> Batch {
        let (mut answers, mut batch) = (self.fetch(endpoints, at_once), Batch::default());
        for endpoint in endpoints {
            match answers.next().await {
                Some(Ok(entry)) => batch.entries.push(entry),
                Some(Err(error)) => {
                    batch.refused.insert(endpoint.clone());
                    batch.failed.extend((!error.is_not_found()).then(|| (endpoint.clone(), error.to_string())));
                    if error.is_outage() {
                        break;
                    }
                }
                None => break,
            }
        }
        batch
    }
}
