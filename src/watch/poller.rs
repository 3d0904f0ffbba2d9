//! Decides what to ask Flink for, and adds the answers to a recording.

use std::collections::{HashMap, HashSet};

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use tokio::sync::Mutex;

use super::Error;
use crate::analysis::{diagnosis, focus};
use crate::flink::{self, Client, Endpoint, MAX_REQUESTS_IN_FLIGHT, Run};
use crate::model::{Checkpoint, CheckpointKey, CheckpointStatus, Job, OperatorId};
use crate::store::{Added, Entry, Recording};

/// Enough to keep every connection busy while earlier answers are decoded.
const PIPELINE_DEPTH: usize = MAX_REQUESTS_IN_FLIGHT + 2;
/// Each earlier attempt of each subtask costs a request. Past this, the TaskManager stays unknown.
const MAX_ATTEMPT_REQUESTS: usize = 1_000;
/// A failed checkpoint takes late reports, so it is asked for again at doubling intervals up to this.
const MAX_POLLS_BETWEEN_RECHECKS: u64 = 16;

/// Metrics average over a minute, so there is little in reading them more often.
const POLLS_BETWEEN_LOAD_SAMPLES: u64 = 10;

pub struct Poller {
    client: Client,
    job_id: String,
    polls: u64,
    /// Tasks have started, ended or moved since the settings and the placement were read.
    deployment_changed: bool,
    /// Finished checkpoints that have been asked for, with the polls of the first request and the next.
    asked: HashMap<CheckpointKey, (u64, u64)>,
    /// For how many polls in a row the diagnosis has needed metrics.
    polls_needing_load: u64,
}

impl Poller {
    pub fn new(client: Client, job_id: String) -> Self {
        Self { client, job_id, polls: 0, deployment_changed: true, asked: HashMap::new(), polls_needing_load: 0 }
    }

    /// One round: what has changed, with the checkpoint to show first and then the newest first.
    /// Calls `progress` whenever there is more to show.
    pub async fn poll(&mut self, recording: &Mutex<Recording>, progress: impl Fn(Job)) -> Result<(), Error> {
        self.polls += 1;
        let (job, list) = tokio::join!(self.fetch(Endpoint::Job), self.fetch(Endpoint::Checkpoints));
        let job = job?.ok_or_else(|| flink::Error::UnknownJob { id: self.job_id.clone() })?;
        {
            let mut recording = recording.lock().await;
            self.deployment_changed |= recording.add(job)? == Added::Changed;
            // Flink 1.18 and later answer with an error until the job has started.
            if list.is_err() && recording.run().is_some_and(|run| run.details.state.is_starting()) {
                progress(recording.job());
                return Ok(());
            }
            list?.map(|list| recording.add(list)).transpose()?;
        }
        if self.deployment_changed {
            self.read_deployment(recording).await?;
        }
        // Later on, a new checkpoint is shown only together with its subtasks.
        if self.polls == 1 {
            commit(recording, &progress).await?;
        }
        self.read_checkpoints(recording, &progress).await?;
        if self.deployment_changed {
            self.read_background(recording).await?;
        }
        self.deployment_changed = false;
        self.read_load(recording).await?;
        commit(recording, &progress).await
    }

    /// What is needed to read subtask rows: the settings, and where each subtask runs.
    async fn read_deployment(&self, recording: &Mutex<Recording>) -> Result<(), Error> {
        let operators = with_run(recording, operator_ids).await.into_iter().map(Endpoint::Operator);
        let endpoints = [Endpoint::CheckpointConfig].into_iter().chain(operators);
        let mut entries = self.fetch_in_order(endpoints.collect());
        while let Some(entry) = entries.next().await {
            if let Some(entry) = entry? {
                recording.lock().await.add(entry)?;
            }
        }
        Ok(())
    }

    async fn read_checkpoints(&mut self, recording: &Mutex<Recording>, progress: &impl Fn(Job)) -> Result<(), Error> {
        let wanted = self.wanted_checkpoints(&*recording.lock().await);
        let endpoints = wanted.iter().flat_map(|(key, _, operators)| {
            let subtasks = operators.iter().map(|id| Endpoint::Subtasks { checkpoint: key.id, operator: id.clone() });
            [Endpoint::Checkpoint(key.id)].into_iter().chain(subtasks)
        });
        let mut entries = self.fetch_in_order(endpoints.collect());
        for (key, was_finished, operators) in wanted {
            let answers: Vec<Option<Entry>> = entries.by_ref().take(1 + operators.len()).try_collect().await?;
            add_checkpoint(&mut *recording.lock().await, answers)?;
            if was_finished {
                let (first, next) = self.asked.entry(key).or_insert((self.polls, 0));
                *next = self.polls + (self.polls - *first).clamp(1, MAX_POLLS_BETWEEN_RECHECKS);
            }
            commit(recording, progress).await?;
        }
        Ok(())
    }

    /// Each with whether it has finished, and the operators to ask for.
    fn wanted_checkpoints(&mut self, recording: &Recording) -> Vec<(CheckpointKey, bool, Vec<OperatorId>)> {
        let (Some(run), job) = (recording.run(), recording.job()) else { return Vec::new() };
        let mut keys: Vec<CheckpointKey> = run.listed_keys().collect();
        self.asked.retain(|key, _| keys.contains(key));
        let shown_first = focus::current(&job).map(|checkpoint| checkpoint.key);
        keys.sort_by_key(|&key| Some(key) != shown_first);

        let listed = keys.into_iter().filter_map(|key| job.checkpoint(key));
        let wanted = listed.filter_map(|checkpoint| {
            let operators = unsettled_operators(checkpoint, operator_ids(run));
            let is_due = self.asked.get(&checkpoint.key).is_none_or(|&(_, next)| {
                let takes_late_reports = checkpoint.status == CheckpointStatus::Failed && !job.state.has_ended();
                takes_late_reports && next <= self.polls
            });
            (is_due && !operators.is_empty()).then(|| (checkpoint.key, checkpoint.status.is_finished(), operators))
        });
        wanted.collect()
    }

    /// What a snapshot should hold but no checkpoint waits for. A proxy may forbid any of it.
    async fn read_background(&self, recording: &Mutex<Recording>) -> Result<(), Error> {
        let options = [Endpoint::Server, Endpoint::JobOptions, Endpoint::ClusterOptions];
        self.add_available(recording, options.into()).await?;
        // Exceptions come after the options, whose secrets they may repeat.
        let lacks_options = with_run(recording, |run| run.cluster_options.is_none()).await;
        self.add_available(recording, lacks_options.then_some(Endpoint::ArchivedClusterOptions).into_iter().collect())
            .await?;
        self.add_available(recording, vec![Endpoint::Exceptions]).await?;

        let mut requests_left = MAX_ATTEMPT_REQUESTS;
        loop {
            let unseen = with_run(recording, |run| {
                let oldest = run.listed_keys().last();
                oldest.map(|key| run.placement.unseen_attempts(key.triggered_at)).unwrap_or_default()
            });
            let attempt = |(operator, subtask, attempt)| Endpoint::Attempt { operator, subtask, attempt };
            let endpoints: Vec<Endpoint> = unseen.await.into_iter().map(attempt).collect();
            if !(1..=requests_left).contains(&endpoints.len()) {
                return Ok(());
            }
            requests_left -= endpoints.len();
            // Flink keeps a limited number of attempts, and logs an error for each request beyond them.
            let mut entries = self.fetch_in_order(endpoints);
            while let Some(entry) = entries.next().await {
                let Ok(Some(entry)) = entry else { return Ok(()) };
                recording.lock().await.add(entry)?;
            }
        }
    }

    /// Whether the only metrics read so far were read before the JobManager had time to gather them.
    pub fn awaits_fresh_load(&self) -> bool {
        self.polls == 1 && self.polls_needing_load == 1
    }

    async fn read_load(&mut self, recording: &Mutex<Recording>) -> Result<(), Error> {
        let job = recording.lock().await.job();
        if job.state.is_running() && self.polls.is_multiple_of(POLLS_BETWEEN_LOAD_SAMPLES) {
            let counters = job.first_readers().map(|operator| Endpoint::Operator(operator.id.clone()));
            self.add_available(recording, counters.collect()).await?;
        }
        let is_needed = job.state.is_running() && diagnosis::needs_load(&job);
        self.polls_needing_load = if is_needed { self.polls_needing_load + 1 } else { 0 };
        // The first request of all only wakes the JobManager's gathering of metrics.
        let is_second_look = is_needed && self.polls == 2;
        if self.polls_needing_load % POLLS_BETWEEN_LOAD_SAMPLES != 1 && !is_second_look {
            return Ok(());
        }
        let endpoints = job.operators.iter().map(|operator| &operator.id).flat_map(|id| {
            let totals = is_second_look.then(|| Endpoint::Operator(id.clone()));
            [Endpoint::Backpressure(id.clone()), Endpoint::InputRates(id.clone())].into_iter().chain(totals)
        });
        self.add_available(recording, endpoints.collect()).await
    }

    async fn add_available(&self, recording: &Mutex<Recording>, endpoints: Vec<Endpoint>) -> Result<(), Error> {
        let mut entries = self.fetch_in_order(endpoints);
        while let Some(entry) = entries.next().await {
            if let Ok(Some(entry)) = entry {
                recording.lock().await.add(entry)?;
            }
        }
        Ok(())
    }

    fn fetch_in_order(
        &self,
        endpoints: Vec<Endpoint>,
    ) -> impl Stream<Item = Result<Option<Entry>, Error>> + Unpin + use<> {
        let fetches: Vec<_> = endpoints.into_iter().map(|endpoint| self.fetch(endpoint)).collect();
        stream::iter(fetches).buffered(PIPELINE_DEPTH)
    }

    /// `None` when Flink does not have it, or no longer.
    fn fetch(&self, endpoint: Endpoint) -> impl Future<Output = Result<Option<Entry>, Error>> + use<> {
        let (client, path) = (self.client.clone(), endpoint.path(&self.job_id));
        async move {
            match client.get(&path).await {
                Ok(answer) => Ok(Some(tokio::task::spawn_blocking(move || Entry::new(&answer)).await??)),
                Err(flink::Error::NotFound { .. }) => Ok(None),
                Err(error) => Err(error.into()),
            }
        }
    }
}

/// All at once, so that no reader sees half a checkpoint. The first answer is its details.
fn add_checkpoint(recording: &mut Recording, answers: Vec<Option<Entry>>) -> Result<(), Error> {
    // The details vouch for the answers after them, which cannot always be told from another job's.
    if answers.first().is_some_and(Option::is_some) {
        for entry in answers.into_iter().flatten() {
            if recording.add(entry)? == Added::Foreign {
                break;
            }
        }
    }
    Ok(recording.commit()?)
}

async fn commit(recording: &Mutex<Recording>, progress: &impl Fn(Job)) -> Result<(), Error> {
    let mut recording = recording.lock().await;
    recording.commit()?;
    progress(recording.job());
    Ok(())
}

async fn with_run<T: Default>(recording: &Mutex<Recording>, read: impl FnOnce(&Run) -> T) -> T {
    recording.lock().await.run().map(read).unwrap_or_default()
}

fn operator_ids(run: &Run) -> Vec<OperatorId> {
    run.details.operators.iter().map(|operator| operator.id.clone()).collect()
}

/// A subtask's first report is final, so an operator whose subtasks have all reported is never asked for again.
fn unsettled_operators(checkpoint: &Checkpoint, mut operators: Vec<OperatorId>) -> Vec<OperatorId> {
    let recorded = checkpoint.digest.iter().flat_map(|digest| &digest.operators);
    let settled: HashSet<&OperatorId> =
        recorded.filter(|operator| operator.missing == 0).map(|operator| &operator.id).collect();
    operators.retain(|id| !settled.contains(id));
    operators
}
