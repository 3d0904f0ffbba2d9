//! Decides what to ask Flink for, and adds the answers to a recording.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::StreamExt;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::Error;
use super::fetcher::{Fetched, Fetcher};
use super::sampler::Sampler;
use crate::analysis::{diagnosis, focus};
use crate::flink::{self, Client, Endpoint, Run};
use crate::model::{Checkpoint, CheckpointKey, CheckpointStatus, OperatorId};
use crate::store::{Added, Effort, Entry, Recording};

/// Each earlier attempt of each subtask costs a request. Past this, the TaskManager stays unknown.
const MAX_ATTEMPT_REQUESTS: usize = 1_000;
/// A failed checkpoint takes late reports, so it is asked for again at doubling intervals up to this.
const MAX_POLLS_BETWEEN_RECHECKS: u64 = 16;
/// Metrics average over a minute, so there is little in reading them more often.
const POLLS_BETWEEN_LOAD_SAMPLES: u64 = 10;

/// While checkpoints arrive faster than this, drawing each would only slow the loading down.
const SHOWING_INTERVAL: Duration = Duration::from_millis(250);

pub struct Poller {
    fetcher: Fetcher,
    sampler: Sampler,
    polls: u64,
    /// When Flink last listed the checkpoints, which starts its cache's time.
    pub listed_at: Instant,
    /// Tasks have started, ended or moved since the settings and the placement were read.
    deployment_changed: bool,
    /// Finished checkpoints that have been asked for, with the polls of the first request and the next.
    asked: HashMap<CheckpointKey, (u64, u64)>,
    /// For how many polls in a row the diagnosis has needed metrics.
    polls_needing_load: u64,
}

impl Poller {
    pub fn new(client: Client, job_id: String) -> Self {
        Self {
            fetcher: Fetcher { client, job_id, effort: Effort::Quick },
            sampler: Sampler::default(),
            polls: 0,
            listed_at: Instant::now(),
            deployment_changed: true,
            asked: HashMap::new(),
            polls_needing_load: 0,
        }
    }

    /// For when nobody waits to see the first poll.
    pub fn compress_thoroughly(&mut self) {
        self.fetcher.effort = Effort::Thorough;
    }

    /// One round: what has changed, with the checkpoint to show first.
    /// Calls `progress` whenever there is more to show, and always after it has been committed.
    pub async fn poll(&mut self, recording: &Mutex<Recording>, progress: impl Fn(&Recording)) -> Result<(), Error> {
        let (job, list) = tokio::join!(self.fetcher.fetch(&Endpoint::Job), self.fetcher.fetch(&Endpoint::Checkpoints));
        let id = || self.fetcher.job_id.clone();
        let job = job?.ok_or_else(|| flink::Error::UnknownJob { id: id() })?;
        (self.polls, self.listed_at) = (self.polls + 1, Instant::now());
        {
            let mut recording = recording.lock().await;
            match recording.add(job)? {
                Added::Foreign => return Err(Error::ReusedId(id())),
                added => self.deployment_changed |= added == Added::Changed,
            }
            // Flink 1.18 and later answer with an error until the job has started.
            if list.is_err() && recording.run().is_some_and(|run| run.details.state.is_starting()) {
                return commit(&mut recording, &progress);
            }
            list?.map(|list| recording.add(list)).transpose()?;
        }
        if self.deployment_changed {
            self.read_deployment(recording).await?;
        }
        // Later on, a new checkpoint is shown only together with its subtasks.
        if self.polls == 1 {
            commit(&mut *recording.lock().await, &progress)?;
        }
        let first_problem = self.read_checkpoints(recording, &progress).await?;
        if self.deployment_changed {
            self.read_background(recording).await?;
        }
        self.deployment_changed = false;
        self.compress_thoroughly();
        self.read_load(recording).await?;
        commit(&mut *recording.lock().await, &progress)?;
        first_problem.map_or(Ok(()), Err)
    }

    /// What is needed to read subtask rows: the settings, and where each subtask runs.
    async fn read_deployment(&mut self, recording: &Mutex<Recording>) -> Result<(), Error> {
        let operators = with_run(recording, operator_ids).await.into_iter().map(Endpoint::Operator);
        let endpoints: Vec<Endpoint> = [Endpoint::CheckpointConfig].into_iter().chain(operators).collect();
        let mut entries = self.fetcher.fetch_in_order(&endpoints);
        while let Some(entry) = entries.next().await {
            if let Some(entry) = entry? {
                recording.lock().await.add(entry)?;
            }
        }
        self.sampler.note_deployment();
        // The counters of the first poll are from before the JobManager had gathered any.
        let fresh = if self.polls == 1 { &endpoints[..1] } else { &endpoints };
        self.sampler.note(fresh, &[], with_run(recording, |run| run.details.now.unwrap_or_default()).await);
        Ok(())
    }

    /// A checkpoint that Flink fails to describe must not cost the others, so its error is only returned as a value.
    async fn read_checkpoints(
        &mut self,
        recording: &Mutex<Recording>,
        progress: &impl Fn(&Recording),
    ) -> Result<Option<Error>, Error> {
        let wanted = self.wanted_checkpoints(&*recording.lock().await);
        let endpoints = wanted.iter().flat_map(|(key, _, operators)| {
            let subtasks = operators.iter().map(|id| Endpoint::Subtasks { checkpoint: key.id, operator: id.clone() });
            [Endpoint::Checkpoint(key.id)].into_iter().chain(subtasks)
        });
        let mut entries = self.fetcher.fetch_in_order(&endpoints.collect::<Vec<Endpoint>>());
        let (mut first_problem, mut shown_at) = (None::<Error>, None::<Instant>);
        for (key, was_finished, operators) in wanted {
            let mut answers: Vec<Fetched> = Vec::new();
            while answers.len() <= operators.len()
                && let Some(answer) = entries.next().await
            {
                match answer {
                    Err(error) if error.is_outage() => return Err(error),
                    answer => answers.push(answer),
                }
            }
            let answers = match answers.into_iter().collect() {
                Ok(answers) => answers,
                Err(error) => {
                    first_problem.get_or_insert(error);
                    continue;
                }
            };
            if was_finished {
                let (first, next) = self.asked.entry(key).or_insert((self.polls, 0));
                *next = self.polls + (self.polls - *first).clamp(1, MAX_POLLS_BETWEEN_RECHECKS);
            }
            let mut recording = recording.lock().await;
            add_checkpoint(&mut recording, answers)?;
            recording.commit()?;
            if shown_at.is_none_or(|at| at.elapsed() >= SHOWING_INTERVAL) {
                progress(&recording);
                shown_at = Some(Instant::now());
            }
        }
        Ok(first_problem)
    }

    /// Each with whether it has finished, and the operators to ask for.
    fn wanted_checkpoints(&mut self, recording: &Recording) -> Vec<(CheckpointKey, bool, Vec<OperatorId>)> {
        let (Some(run), job) = (recording.run(), recording.job()) else { return Vec::new() };
        let mut keys: Vec<CheckpointKey> = run.listed_keys().collect();
        self.asked.retain(|key, _| keys.contains(key));
        // At first someone waits for the newest; later on, the oldest is the next that Flink forgets.
        if self.polls > 1 {
            keys.reverse();
        } else {
            let shown_first = focus::current(&job).map(|checkpoint| checkpoint.key);
            keys.sort_by_key(|&key| Some(key) != shown_first);
        }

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

    /// What a snapshot should hold but no checkpoint waits for.
    async fn read_background(&self, recording: &Mutex<Recording>) -> Result<(), Error> {
        // These change only with a new run.
        if with_run(recording, |run| run.server.is_none() || run.job_options.is_none()).await {
            let options = [Endpoint::Server, Endpoint::JobOptions, Endpoint::ClusterOptions];
            if self.fetcher.add_available(recording, &options).await?.contains(&Endpoint::ClusterOptions) {
                self.fetcher.add_available(recording, &[Endpoint::ArchivedClusterOptions]).await?;
            }
        }
        // Exceptions come after the options, whose secrets they may repeat.
        self.fetcher.add_available(recording, &[Endpoint::Exceptions]).await?;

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
            let mut entries = self.fetcher.fetch_in_order(&endpoints);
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

    /// The metrics that the diagnosis needs do not wait for their turn among the samples.
    async fn read_load(&mut self, recording: &Mutex<Recording>) -> Result<(), Error> {
        let job = recording.lock().await.job();
        let is_needed = job.state.is_running() && diagnosis::needs_load(&job);
        self.polls_needing_load = if is_needed { self.polls_needing_load + 1 } else { 0 };
        // The first request of all only wakes the JobManager's gathering of metrics.
        let is_second_look = is_needed && self.polls == 2;
        if self.polls_needing_load % POLLS_BETWEEN_LOAD_SAMPLES != 1 && !is_second_look {
            return Ok(());
        }
        let endpoints = job.operators.iter().map(|operator| &operator.id).flat_map(|id| {
            let totals = is_second_look.then(|| Endpoint::Operator(id.clone()));
            [Endpoint::Backpressure(id.clone()), Endpoint::Rates(id.clone())].into_iter().chain(totals)
        });
        let endpoints: Vec<Endpoint> = endpoints.collect();
        let refused = self.fetcher.add_available(recording, &endpoints).await?;
        self.sampler.note(&endpoints, &refused, job.as_of);
        Ok(())
    }

    /// Reads at most `most` of the samples that are due. Says whether that was all of them.
    pub async fn sample(
        &mut self,
        recording: &Mutex<Recording>,
        most: usize,
        is_looked_at: bool,
    ) -> Result<bool, Error> {
        let job = recording.lock().await.job();
        let due = self.sampler.due(&job, is_looked_at);
        let now = &due[..due.len().min(most)];
        let refused = self.fetcher.add_available(recording, now).await?;
        self.sampler.note(now, &refused, job.as_of);
        recording.lock().await.commit()?;
        Ok(now.len() == due.len())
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
    Ok(())
}

fn commit(recording: &mut Recording, progress: &impl Fn(&Recording)) -> Result<(), Error> {
    recording.commit()?;
    progress(recording);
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
    operators.retain(|id| checkpoint.operator_digest(id).is_none_or(|operator| operator.missing > 0));
    operators
}
