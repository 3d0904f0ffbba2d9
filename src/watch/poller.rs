//! Polls a job's checkpoints, and reads what a verdict on them needs. It never waits for the disk, or for metrics.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::checkpoint_reads::CheckpointReads;
use super::fetcher::{Fetched, Fetcher};
use super::requests::{LATE_AFTER, Requests};
use super::{Delivery, Error, unread};
use crate::analysis::focus;
use crate::flink::decode::{Fact, JobDetails, Server};
use crate::flink::{self, Client, Endpoint, Lane};
use crate::model::{Checkpoint, Job, Millis, OperatorId, Restore, Run, Unread};
use crate::store::{Effort, Entry};

/// By default Flink caches its answers for this long, so asking sooner gains nothing.
const POLL_INTERVAL: Duration = Duration::from_secs(3);
const SHORTEST_POLL_INTERVAL: Duration = Duration::from_millis(250);
/// With a shorter cache, fast checkpoints are polled this often in the time that Flink keeps one.
const POLLS_PER_HISTORY: u32 = 3;
/// While the first checkpoints arrive faster than this, drawing each would only slow the loading down.
const SHOWING_INTERVAL: Duration = Duration::from_millis(250);
/// Answers wait for those that belong with them, while those keep coming, for one checkpoint interval within these.
const LONGEST_HOLD: [Duration; 2] = [Duration::from_secs(30), Duration::from_secs(600)];
/// They do not wait while more subtask rows than this pile up, as when a long history is caught up on.
const MOST_HELD_ROWS: usize = 250_000;

type InFlight = Option<BoxFuture<'static, Fetched>>;

/// What has been heard of the job's present run.
#[derive(Default)]
struct Heard {
    details: Option<JobDetails>,
    latest_restore: Option<Restore>,
    listed_count: usize,
    checkpoint_interval: Option<Millis>,
    server: Option<Server>,
    /// Tasks have started, ended or moved since the settings and the placement were asked for.
    has_redeployed: bool,
    requests: Requests,
    checkpoints: CheckpointReads,
}

pub struct Poller {
    fetcher: Fetcher,
    heard: Heard,
    job_request: InFlight,
    list_request: InFlight,
    polled_at: Instant,
    /// When Flink last listed the checkpoints, which starts its cache's time.
    pub listed_at: Instant,
    /// Of this poll. Each waits here for the other, as neither means much alone.
    job_answer: Option<Fetched>,
    list_answer: Option<Fetched>,
    /// Why the job's own answer is not as new as its list of checkpoints.
    job_problem: Option<String>,
    /// Why the job answers and its list of checkpoints does not.
    list_problem: Option<String>,
    ready: Vec<Entry>,
    /// Since when there has been something to deliver.
    held_since: Option<Instant>,
    held_rows: usize,
    /// `None` before the first delivery.
    delivered_at: Option<Instant>,
    is_first_reading: bool,
    /// How often tasks have started, ended or moved.
    pub deployments: u64,
}

impl Poller {
    pub fn new(client: Client, job_id: String) -> Self {
        Self {
            fetcher: Fetcher { client, job_id, effort: Effort::Quick },
            heard: Heard::default(),
            job_request: None,
            list_request: None,
            polled_at: Instant::now(),
            listed_at: Instant::now(),
            job_answer: None,
            list_answer: None,
            job_problem: None,
            list_problem: None,
            ready: Vec::new(),
            held_since: None,
            held_rows: 0,
            delivered_at: None,
            is_first_reading: true,
            deployments: 0,
        }
    }

    /// For when nobody waits to see the first poll.
    pub fn compress_thoroughly(&mut self) {
        self.fetcher.effort = Effort::Thorough;
    }

    /// Asks for the job and its list of checkpoints, unless they are on their way.
    pub fn begin_poll(&mut self) {
        self.polled_at = Instant::now();
        self.job_request.get_or_insert_with(|| self.fetcher.fetch(&Endpoint::Job, Lane::Main).boxed());
        self.list_request.get_or_insert_with(|| self.fetcher.fetch(&Endpoint::Checkpoints, Lane::Main).boxed());
    }

    pub fn has_job_ended(&self) -> bool {
        self.heard.details.as_ref().is_some_and(|details| details.state.has_ended())
    }

    pub fn is_history_server(&self) -> bool {
        self.heard.server.as_ref().is_some_and(|server| server.is_history_server)
    }

    /// Every answer that was asked for has come or failed, and has been delivered.
    pub fn is_idle(&self) -> bool {
        !self.is_polling() && self.job_request.is_none() && self.heard.requests.is_idle() && self.held_since.is_none()
    }

    /// Answers have come that wait for others.
    pub fn is_holding(&self) -> bool {
        self.held_since.is_some()
    }

    fn is_polling(&self) -> bool {
        self.list_request.is_some() || self.list_answer.is_some()
    }

    /// Works until there is something to deliver. With `keeps_polling`, it begins each poll when that is due.
    ///
    /// After an error nothing is in flight, and [`Self::deliver`] gives what had come. Dropping the future loses nothing.
    pub async fn next(&mut self, keeps_polling: bool) -> Result<Delivery, Error> {
        loop {
            if let Err(error) = self.take_in_poll() {
                (self.job_request, self.list_request, self.job_answer) = (None, None, None);
                self.heard.requests.cancel(&error.to_string());
                return Err(error);
            }
            self.heard.requests.send(&self.fetcher);
            if let Some(delivery) = self.due_delivery() {
                return Ok(delivery);
            }
            let poll_at = (keeps_polling && !self.is_polling()).then(|| self.listed_at + self.interval());
            let job_late_at = Some(self.polled_at + LATE_AFTER).filter(|&at| self.is_polling() && at > Instant::now());
            let held_until = self.held_until().filter(|&at| at > Instant::now());
            let wake_at =
                [poll_at, job_late_at, held_until, self.heard.requests.next_lateness()].into_iter().flatten().min();
            tokio::select! {
                biased;
                fetched = answer_to(&mut self.job_request) => self.job_answer = Some(fetched),
                fetched = answer_to(&mut self.list_request) => {
                    (self.list_answer, self.listed_at) = (Some(fetched), Instant::now());
                }
                () = sleep_until(wake_at) => {
                    if poll_at.is_some_and(|at| at <= Instant::now()) {
                        self.begin_poll();
                    }
                }
                answer = self.heard.requests.next() => {
                    self.held_since.get_or_insert_with(Instant::now);
                    answer.into_iter().for_each(|(endpoint, fetched)| self.take_in(endpoint, fetched));
                }
            }
        }
    }

    fn interval(&self) -> Duration {
        let Heard { checkpoint_interval: Some(interval), listed_count, .. } = self.heard else { return POLL_INTERVAL };
        let cached_for = self.heard.server.as_ref().and_then(|server| server.refresh_interval);
        let history = Duration::from_millis(interval.0).saturating_mul(listed_count.clamp(10, 100) as u32);
        let cached_for = cached_for.map_or(POLL_INTERVAL, |ms| Duration::from_millis(ms.0));
        (history / POLLS_PER_HISTORY).max(cached_for).clamp(SHORTEST_POLL_INTERVAL, POLL_INTERVAL)
    }

    /// Once the list has come, and the job's answer too or it is plain without it whose list this is.
    fn take_in_poll(&mut self) -> Result<(), Error> {
        let is_same_run = match &self.list_answer {
            None if self.list_request.is_none() && self.job_answer.is_some() => {
                // One that was late. Its clock may be ahead of the list that we have, so only the next is of use.
                self.job_answer = None;
                self.held_since.get_or_insert_with(Instant::now);
                return Ok(());
            }
            None => return Ok(()),
            Some(list) => list.as_ref().is_ok_and(|list| self.heard.checkpoints.knows_any(listed(list))),
        };
        let is_job_late = self.job_problem.is_some() || self.polled_at.elapsed() >= LATE_AFTER;
        if self.job_answer.is_none() && !(is_same_run && is_job_late) {
            return Ok(());
        }
        let Some(list) = self.list_answer.take() else { return Ok(()) };
        match self.job_answer.take() {
            Some(Ok(job)) => {
                // Flink 1.18 and later answer with an error until the job has started.
                let is_starting = job.job_details().is_some_and(|details| details.state.is_starting());
                self.list_problem = list.as_ref().err().filter(|_| !is_starting).map(ToString::to_string);
                // The clock of a job that runs, without the checkpoints up to then, would make it look stuck.
                if list.is_ok() || job.job_details().is_some_and(|details| !details.state.is_running()) {
                    self.take_in_job(job);
                }
                match list {
                    Ok(list) => self.take_in_list(list),
                    Err(_) if is_starting => {}
                    Err(error) => return Err(error),
                }
            }
            Some(Err(error)) if error.is_not_found() => {
                return Err(flink::Error::UnknownJob { id: self.fetcher.job_id.clone() }.into());
            }
            Some(Err(error)) if !is_same_run => return Err(error),
            problem => {
                let why = problem.and_then(Result::err).map(|error| error.to_string());
                self.job_problem = why.or(self.job_problem.take()).or(Some(unread::NO_ANSWER.to_owned()));
                self.take_in_list(list?);
            }
        }
        self.held_since.get_or_insert_with(Instant::now);
        Ok(())
    }

    fn take_in_job(&mut self, entry: Entry) {
        let Some(mut details) = entry.job_details().cloned() else { return };
        if self.heard.details.as_ref().is_some_and(|known| !known.is_same_run(&details)) {
            self.ready.extend(std::mem::take(&mut self.heard).checkpoints.take_arrived(|_| true));
        }
        let known = self.heard.details.take();
        self.heard.has_redeployed |= known.as_ref().is_none_or(|known| !known.is_same_deployment(&details));
        // A job that waits for resources lists no operators, but its checkpoints still have them.
        if let Some(known) = known.filter(|_| details.operators.is_empty()) {
            details.operators = known.operators;
        }
        (self.heard.details, self.job_problem) = (Some(details), None);
        self.ready.push(entry);
    }

    fn take_in_list(&mut self, entry: Entry) {
        let operators = self.operator_ids();
        self.list_problem = None;
        let mut in_order: Vec<&Checkpoint> = listed(&entry).iter().collect();
        // The oldest is the next that Flink forgets, but at first someone waits for the newest.
        in_order.sort_by_key(|checkpoint| checkpoint.key.id);
        if self.is_first_reading {
            let shown_first = self.shown_first(&in_order);
            in_order.reverse();
            in_order.sort_by_key(|checkpoint| Some(checkpoint.key.id) != shown_first);
        }
        let heard = &mut self.heard;
        if let Fact::Checkpoints(list) = entry.fact() {
            heard.checkpoints.oldest_in_history = list.oldest_in_history;
            // A restart of one region can come and go between two polls, and leave only this trace.
            heard.has_redeployed |=
                std::mem::replace(&mut heard.latest_restore, list.latest_restore.clone()) != list.latest_restore;
        }
        heard.requests.polls += 1;
        // Such a job is polled only for what it lacks, and ever less often.
        if heard.details.as_ref().is_some_and(|details| details.state.has_ended()) {
            heard.requests.retry_now();
        }
        heard.listed_count = in_order.len();
        self.ready.extend(heard.checkpoints.forget_unlisted(listed(&entry), &mut heard.requests));

        // Asking again for what is under way would keep a large job's answers from ever being complete.
        let (repeats, has_redeployed) = (self.held_since.is_none(), std::mem::take(&mut heard.has_redeployed));
        self.deployments += u64::from(has_redeployed);
        let want = |endpoint: Endpoint, requests: &mut Requests| match has_redeployed {
            true => requests.renew(endpoint),
            false => requests.want(endpoint),
        };
        want(Endpoint::CheckpointConfig, &mut heard.requests);
        operators.iter().for_each(|id| want(Endpoint::Operator(id.clone()), &mut heard.requests));
        for checkpoint in in_order {
            heard.checkpoints.want(checkpoint, &operators, repeats, &mut heard.requests);
        }
        // These change only with a new run.
        for endpoint in [Endpoint::Server, Endpoint::JobOptions, Endpoint::ClusterOptions] {
            if !heard.requests.is_final(&endpoint) {
                want(endpoint, &mut heard.requests);
            }
        }
        want(Endpoint::Exceptions, &mut heard.requests);
        self.ready.push(entry);
    }

    fn operator_ids(&self) -> Vec<OperatorId> {
        self.heard.details.iter().flat_map(|details| &details.operators).map(|operator| operator.id.clone()).collect()
    }

    fn shown_first(&self, oldest_first: &[&Checkpoint]) -> Option<i64> {
        let checkpoints = oldest_first.iter().map(|&checkpoint| Arc::new(checkpoint.clone())).collect();
        let job = Job { checkpoints, ..Run { as_of: self.heard.details.as_ref()?.now?, ..Run::default() }.into() };
        focus::current(&job).map(|checkpoint| checkpoint.key.id)
    }

    fn take_in(&mut self, endpoint: Endpoint, fetched: Fetched) {
        let (has_job_ended, heard) = (self.has_job_ended(), &mut self.heard);
        if endpoint.checkpoint_id().is_some() {
            self.held_rows += fetched.as_ref().map_or(0, Entry::subtask_rows);
            return heard.checkpoints.take_in(endpoint, fetched, has_job_ended, &mut heard.requests);
        }
        let is_running = heard.details.as_ref().is_some_and(|details| details.state.is_running());
        match fetched {
            Ok(entry) => {
                match entry.fact() {
                    Fact::Server(server) => heard.server = Some(server.clone()),
                    Fact::Checkpointing(settings) => {
                        heard.checkpoint_interval = settings.config().and_then(|c| c.interval)
                    }
                    // From a HistoryServer, which has no other.
                    Fact::ClusterOptions(_) => heard.requests.answered(&Endpoint::ClusterOptions, None),
                    _ => {}
                }
                heard.requests.answered(&endpoint, None);
                self.ready.push(entry);
            }
            // Between two deployments, the operator is not in the graph.
            Err(error) if error.is_not_found() && matches!(endpoint, Endpoint::Operator(_)) && !is_running => {
                heard.requests.answered(&endpoint, None);
            }
            Err(error) => {
                heard.requests.failed(&endpoint, &error.to_string());
                if endpoint == Endpoint::ClusterOptions && !error.is_outage() {
                    heard.requests.want(Endpoint::ArchivedClusterOptions);
                }
            }
        }
    }

    fn held_until(&self) -> Option<Instant> {
        let interval = Duration::from_millis(self.heard.checkpoint_interval.unwrap_or_default().0);
        Some(self.held_since? + interval.clamp(LONGEST_HOLD[0], LONGEST_HOLD[1]))
    }

    fn due_delivery(&mut self) -> Option<Delivery> {
        let is_overfull = self.held_until()? <= Instant::now() || self.held_rows > MOST_HELD_ROWS;
        let Heard { requests, checkpoints, .. } = &mut self.heard;
        if !requests.awaits(|_| true) || (is_overfull && !self.is_first_reading) {
            self.is_first_reading = false;
            self.compress_thoroughly();
            return Some(self.deliver());
        }
        // Subtask rows cannot be read without the settings and the placement.
        let is_context = |endpoint: &Endpoint| matches!(endpoint, Endpoint::CheckpointConfig | Endpoint::Operator(_));
        let is_too_soon = self.delivered_at.is_some_and(|at| at.elapsed() < SHOWING_INTERVAL);
        if !self.is_first_reading || is_too_soon || requests.awaits(is_context) {
            return None;
        }
        let rows = checkpoints.take_arrived(|id| !requests.awaits(|endpoint| endpoint.checkpoint_id() == Some(id)));
        if rows.is_empty() && self.ready.is_empty() {
            return None;
        }
        self.delivered_at = (!rows.is_empty()).then(Instant::now).or(self.delivered_at);
        self.ready.extend(rows);
        self.held_since = Some(Instant::now());
        Some(Delivery { entries: std::mem::take(&mut self.ready), unread: self.unread(), is_whole: false })
    }

    /// All that has come, whatever it still waits for.
    pub fn deliver(&mut self) -> Delivery {
        (self.held_since, self.held_rows) = (None, 0);
        self.ready.extend(self.heard.checkpoints.take_arrived(|_| true));
        Delivery { entries: std::mem::take(&mut self.ready), unread: self.unread(), is_whole: !self.is_first_reading }
    }

    fn unread(&self) -> Vec<Unread> {
        let Heard { details, requests, checkpoints, .. } = &self.heard;
        // The rows of a checkpoint that is under way are never complete, so only a refusal counts there.
        let counts = |(endpoint, why): &(&Endpoint, Option<&str>)| {
            why.is_some() || endpoint.checkpoint_id().is_none_or(|id| checkpoints.is_finished(id))
        };
        let of_poll = [(&Endpoint::Job, &self.job_problem), (&Endpoint::Checkpoints, &self.list_problem)];
        let of_poll = of_poll.into_iter().filter_map(|(endpoint, why)| Some((endpoint, Some(why.as_deref()?))));
        let operators = details.as_ref().map_or(&[][..], |details| &details.operators);
        unread::summarize(of_poll.chain(requests.missing().filter(counts)), operators)
    }
}

fn listed(entry: &Entry) -> &[Checkpoint] {
    if let Fact::Checkpoints(list) = entry.fact() { &list.checkpoints } else { &[] }
}

async fn answer_to(request: &mut InFlight) -> Fetched {
    let Some(answer) = request else { return std::future::pending().await };
    let fetched = answer.await;
    *request = None;
    fetched
}

async fn sleep_until(time: Option<Instant>) {
    match time {
        Some(time) => tokio::time::sleep_until(time).await,
        None => std::future::pending().await,
    }
}
