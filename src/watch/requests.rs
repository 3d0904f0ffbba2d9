//! Asks for what is wanted, several at a time, and again after a failure. One that hangs holds up only its own kind.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::time::Instant;

use super::Error;
use super::fetcher::{Fetched, Fetcher};
use crate::flink::{Endpoint, Lane, MAX_REQUESTS_IN_FLIGHT};
use crate::model::OperatorId;

/// Enough to keep every connection busy while earlier answers are decoded.
const PIPELINE_DEPTH: usize = MAX_REQUESTS_IN_FLIGHT + 2;
/// What fails is asked for again at doubling intervals up to this.
const MAX_POLLS_BETWEEN_RETRIES: u64 = 100;
/// After this long, nothing else waits for an answer.
pub const LATE_AFTER: Duration = Duration::from_secs(5);

/// Requests that tend to hang together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Line {
    Details,
    Subtasks(OperatorId),
    Placement,
    Other(Endpoint),
}

impl Line {
    fn of(endpoint: &Endpoint) -> Self {
        match endpoint {
            Endpoint::Checkpoint(_) => Self::Details,
            Endpoint::Subtasks { operator, .. } => Self::Subtasks(operator.clone()),
            Endpoint::Operator(_) => Self::Placement,
            other => Self::Other(other.clone()),
        }
    }

    fn most_in_flight(&self) -> usize {
        if *self == Self::Placement { MAX_REQUESTS_IN_FLIGHT - 1 } else { 1 }
    }
}

#[derive(Default)]
struct Request {
    is_pending: bool,
    /// It was wanted afresh after it had been sent.
    is_outdated: bool,
    /// The poll from which it may be asked for again. `None` is never.
    due_at_poll: Option<u64>,
    /// Why it failed last time, and how often in a row.
    failure: Option<(String, u32)>,
}

struct Sent {
    endpoint: Endpoint,
    line: Line,
    lane: Lane,
    at: Instant,
}

impl Sent {
    fn is_late(&self) -> bool {
        self.at.elapsed() >= LATE_AFTER
    }
}

#[derive(Default)]
pub struct Requests {
    /// Counted by the poller.
    pub polls: u64,
    known: HashMap<Endpoint, Request>,
    waiting: VecDeque<Endpoint>,
    in_flight: Vec<Sent>,
    answers: FuturesUnordered<BoxFuture<'static, (Endpoint, Fetched)>>,
    /// Their last request timed out. They keep to the side lane, and nothing waits for them.
    hanging: HashSet<Line>,
}

impl Requests {
    /// It has never been asked for, or its time has come again.
    pub fn is_due(&self, endpoint: &Endpoint) -> bool {
        let is_due = |request: &Request| !request.is_pending && request.due_at_poll.is_some_and(|at| at <= self.polls);
        self.known.get(endpoint).is_none_or(is_due)
    }

    pub fn want(&mut self, endpoint: Endpoint) {
        if self.is_due(&endpoint) {
            self.renew(endpoint);
        }
    }

    /// Its answer has changed, whatever was heard of it before.
    pub fn renew(&mut self, endpoint: Endpoint) {
        let request = self.known.entry(endpoint.clone()).or_default();
        if !std::mem::replace(&mut request.is_pending, true) {
            self.waiting.push_back(endpoint);
        } else if self.in_flight.iter().any(|sent| sent.endpoint == endpoint) {
            request.is_outdated = true;
        }
    }

    pub fn retry_now(&mut self) {
        self.known
            .values_mut()
            .filter(|request| request.failure.is_some())
            .for_each(|request| request.due_at_poll = Some(0));
    }

    /// Its answer has come, and will not change.
    pub fn is_final(&self, endpoint: &Endpoint) -> bool {
        self.known.get(endpoint).is_some_and(|request| !request.is_pending && request.due_at_poll.is_none())
    }

    pub fn is_pending(&self, endpoint: &Endpoint) -> bool {
        self.known.get(endpoint).is_some_and(|request| request.is_pending)
    }

    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.in_flight.is_empty()
    }

    /// Whether any of these is on its way, and worth waiting for.
    pub fn awaits(&self, is_meant: impl Fn(&Endpoint) -> bool) -> bool {
        let late: Vec<&Line> = self.in_flight.iter().filter(|sent| sent.is_late()).map(|sent| &sent.line).collect();
        let is_jammed = self.in_main_lane().filter(|sent| sent.is_late()).count() >= PIPELINE_DEPTH;
        let mut pending = self.in_flight.iter().map(|sent| &sent.endpoint).chain(&self.waiting);
        let is_prompt = |line: &Line| !self.hanging.contains(line) && !late.contains(&line);
        !is_jammed && pending.any(|endpoint| is_meant(endpoint) && is_prompt(&Line::of(endpoint)))
    }

    /// When the next one turns late.
    pub fn next_lateness(&self) -> Option<Instant> {
        self.in_flight.iter().map(|sent| sent.at + LATE_AFTER).filter(|&at| at > Instant::now()).min()
    }

    /// Each with why it failed, or with `None` if it has just not come yet.
    pub fn missing(&self) -> impl Iterator<Item = (&Endpoint, Option<&str>)> {
        let missing = self.known.iter().filter(|(_, request)| request.is_pending || request.failure.is_some());
        missing.map(|(endpoint, request)| (endpoint, request.failure.as_ref().map(|(why, _)| why.as_str())))
    }

    /// Forgets the others. An answer that is on its way to one of them is thrown away.
    pub fn retain(&mut self, keeps: impl Fn(&Endpoint) -> bool) {
        self.known.retain(|endpoint, _| keeps(endpoint));
        self.waiting.retain(keeps);
    }

    /// Gives the client's slots back. What was pending has failed, and is due with the next poll.
    pub fn cancel(&mut self, why: &str) {
        (self.waiting, self.in_flight, self.answers) = Default::default();
        for request in self.known.values_mut().filter(|request| request.is_pending) {
            *request = Request { due_at_poll: Some(0), failure: Some((why.to_owned(), 0)), ..Request::default() };
        }
    }

    /// Follow it with [`Self::answered`] or [`Self::failed`]. `None` for an answer that is no longer wanted.
    /// Dropping the future loses nothing.
    pub async fn next(&mut self) -> Option<(Endpoint, Fetched)> {
        let Some((endpoint, fetched)) = self.answers.next().await else { return std::future::pending().await };
        self.in_flight.retain(|sent| sent.endpoint != endpoint);
        match &fetched {
            Err(error) if error.is_outage() => self.give_up_line(Line::of(&endpoint), error),
            _ => drop(self.hanging.remove(&Line::of(&endpoint))),
        }
        self.is_pending(&endpoint).then_some((endpoint, fetched))
    }

    /// As many as there is room for.
    pub fn send(&mut self, fetcher: &Fetcher) {
        let mut n = 0;
        while self.in_main_lane().count() < PIPELINE_DEPTH
            && let Some(endpoint) = self.waiting.get(n)
        {
            let line = Line::of(endpoint);
            let is_full = self.in_flight.iter().filter(|sent| sent.line == line).count() >= line.most_in_flight();
            if is_full || self.must_wait_for_options(endpoint) || self.must_leave_room(&line) {
                n += 1;
            } else if let Some(endpoint) = self.waiting.remove(n) {
                let is_urgent = endpoint.checkpoint_id().is_some() && !self.hanging.contains(&line);
                let lane = if is_urgent { Lane::Main } else { Lane::Side };
                let fetch = fetcher.fetch(&endpoint, lane);
                self.in_flight.push(Sent { endpoint: endpoint.clone(), line, lane, at: Instant::now() });
                self.answers.push(fetch.map(|fetched| (endpoint, fetched)).boxed());
            }
        }
    }

    /// Only these count towards the pipeline, or a few that hang in the side lane would keep the checkpoints out.
    fn in_main_lane(&self) -> impl Iterator<Item = &Sent> {
        self.in_flight.iter().filter(|sent| sent.lane == Lane::Main)
    }

    /// Exceptions may repeat the options' secrets, which must be known by then to be masked.
    fn must_wait_for_options(&self, endpoint: &Endpoint) -> bool {
        let options = [Endpoint::JobOptions, Endpoint::ClusterOptions, Endpoint::ArchivedClusterOptions];
        let is_first_try = |request: &Request| request.is_pending && request.failure.is_none();
        *endpoint == Endpoint::Exceptions
            && options.iter().any(|option| self.known.get(option).is_some_and(is_first_try))
    }

    /// Those that are likely to hang again go one at a time.
    fn must_leave_room(&self, line: &Line) -> bool {
        self.hanging.contains(line) && self.in_flight.iter().any(|sent| self.hanging.contains(&sent.line))
    }

    /// Those behind it would each take as long to fail. If all others are late too, that goes for every line.
    fn give_up_line(&mut self, line: Line, error: &Error) {
        let is_general = self.in_flight.len() >= MAX_REQUESTS_IN_FLIGHT - 1 && self.in_flight.iter().all(Sent::is_late);
        let (given_up, others): (VecDeque<Endpoint>, _) = std::mem::take(&mut self.waiting)
            .into_iter()
            .partition(|other| Line::of(other) == line || (is_general && matches!(other, Endpoint::Subtasks { .. })));
        self.waiting = others;
        self.hanging.extend(given_up.iter().map(Line::of).chain([line]));
        given_up.iter().for_each(|endpoint| self.failed(endpoint, &error.to_string()));
    }

    /// It is due again after so many polls, or never.
    pub fn answered(&mut self, endpoint: &Endpoint, again_in_polls: Option<u64>) {
        let due_at_poll = again_in_polls.map(|polls| self.polls + polls);
        self.finish(endpoint, Request { due_at_poll, ..Request::default() });
    }

    pub fn failed(&mut self, endpoint: &Endpoint, why: &str) {
        let before =
            self.known.get(endpoint).and_then(|request| request.failure.as_ref()).map_or(0, |(_, times)| *times);
        let due_at_poll = Some(self.polls + 2_u64.saturating_pow(before).min(MAX_POLLS_BETWEEN_RETRIES));
        let failure = Some((why.to_owned(), before.saturating_add(1)));
        self.finish(endpoint, Request { due_at_poll, failure, ..Request::default() });
    }

    fn finish(&mut self, endpoint: &Endpoint, next: Request) {
        let Some(request) = self.known.get_mut(endpoint) else { return };
        if std::mem::replace(request, next).is_outdated && request.failure.is_none() {
            self.renew(endpoint.clone());
        }
    }
}
