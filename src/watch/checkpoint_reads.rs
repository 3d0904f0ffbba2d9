//! Which subtask answers are wanted for the checkpoints that Flink lists, and which of those that come can be trusted.

use std::collections::BTreeMap;

use super::Error;
use super::fetcher::Fetched;
use super::requests::Requests;
use crate::flink::Endpoint;
use crate::flink::decode::Fact;
use crate::model::{Checkpoint, CheckpointKey, CheckpointStatus, OperatorId};
use crate::store::Entry;

/// A failed checkpoint takes late reports, so it is asked for again at doubling intervals up to this.
const MAX_POLLS_BETWEEN_RECHECKS: u64 = 16;

struct Read {
    key: CheckpointKey,
    status: CheckpointStatus,
    /// The poll that first listed it with this status.
    since_poll: u64,
    /// Whether its latest details were its own, or why they are not known. Flink's cache is shared by all jobs.
    is_own: Result<bool, String>,
    /// Answers that do not say whose they are, and wait for the details to vouch for them.
    unvouched: Vec<(Endpoint, Entry)>,
    arrived: Vec<Entry>,
}

#[derive(Default)]
pub struct CheckpointReads {
    /// By id, which is how Flink's paths name a checkpoint.
    reads: BTreeMap<i64, Read>,
    /// Those before it are listed only as the latest of their kind, and a HistoryServer has nothing more of them.
    pub oldest_in_history: Option<i64>,
}

impl CheckpointReads {
    /// Two lists with a checkpoint in common are of one run.
    pub fn knows_any(&self, listed: &[Checkpoint]) -> bool {
        listed.iter().any(|checkpoint| self.has(checkpoint.key))
    }

    fn has(&self, key: CheckpointKey) -> bool {
        self.reads.get(&key.id).is_some_and(|read| read.key == key)
    }

    /// Forgets those that Flink has, and returns what had arrived of them.
    pub fn forget_unlisted(&mut self, listed: &[Checkpoint], requests: &mut Requests) -> Vec<Entry> {
        let gone = self.reads.extract_if(.., |_, read| listed.iter().all(|checkpoint| checkpoint.key != read.key));
        let arrived = gone.flat_map(|(_, read)| read.arrived).collect();
        requests.retain(|endpoint| endpoint.checkpoint_id().is_none_or(|id| self.reads.contains_key(&id)));
        arrived
    }

    /// Without `repeats`, only what is new or has a new status is asked for.
    pub fn want(&mut self, checkpoint: &Checkpoint, operators: &[OperatorId], repeats: bool, requests: &mut Requests) {
        let (key, status, since_poll) = (checkpoint.key, checkpoint.status, requests.polls);
        let is_new = !self.has(key);
        let new = || Read { key, status, since_poll, is_own: Ok(false), unvouched: Vec::new(), arrived: Vec::new() };
        let read = self.reads.entry(key.id).or_insert_with(new);
        let has_changed = std::mem::replace(&mut read.status, status) != status;
        if has_changed {
            read.since_poll = since_poll;
        } else if !is_new && !repeats {
            return;
        }
        let endpoints = operators.iter().map(|id| Endpoint::Subtasks { checkpoint: key.id, operator: id.clone() });
        let wanted: Vec<Endpoint> =
            endpoints.filter(|e| if has_changed { !requests.is_final(e) } else { requests.is_due(e) }).collect();
        if !wanted.is_empty() {
            [Endpoint::Checkpoint(key.id)].into_iter().chain(wanted).for_each(|endpoint| requests.renew(endpoint));
        }
    }

    pub fn take_in(&mut self, endpoint: Endpoint, fetched: Fetched, has_job_ended: bool, requests: &mut Requests) {
        let Some(read) = endpoint.checkpoint_id().and_then(|id| self.reads.get_mut(&id)) else { return };
        let details = Endpoint::Checkpoint(read.key.id);
        let is_forgotten =
            |error: &Error| error.is_not_found() && self.oldest_in_history.is_none_or(|id| read.key.id < id);
        let is_forgotten = fetched.as_ref().is_err_and(is_forgotten);
        if endpoint == details {
            requests.answered(&details, None);
            read.is_own = match &fetched {
                Ok(entry) => Ok(matches!(entry.fact(), Fact::Checkpoint(own) if own.key == read.key)),
                Err(_) if is_forgotten => Ok(false),
                Err(error) => Err(error.to_string()),
            };
            read.arrived.extend(fetched.ok().filter(|_| read.is_own == Ok(true)));
        } else {
            match fetched {
                Ok(entry) => read.unvouched.push((endpoint, entry)),
                Err(_) if is_forgotten => requests.answered(&endpoint, None),
                Err(error) => requests.failed(&endpoint, &error.to_string()),
            }
        }
        for (endpoint, entry) in std::mem::take(&mut read.unvouched) {
            read.vouch(endpoint, entry, has_job_ended, requests);
        }
    }

    /// What has arrived of the checkpoints that `is_ready`.
    pub fn take_arrived(&mut self, is_ready: impl Fn(i64) -> bool) -> Vec<Entry> {
        let ready = self.reads.iter_mut().filter(|(id, read)| !read.arrived.is_empty() && is_ready(**id));
        ready.flat_map(|(_, read)| std::mem::take(&mut read.arrived)).collect()
    }

    pub fn is_finished(&self, id: i64) -> bool {
        self.reads.get(&id).is_some_and(|read| read.status.is_finished())
    }
}

impl Read {
    fn vouch(&mut self, endpoint: Endpoint, entry: Entry, has_job_ended: bool, requests: &mut Requests) {
        let Fact::Subtasks(report) = entry.fact() else { return requests.answered(&endpoint, None) };
        let details = Endpoint::Checkpoint(self.key.id);
        let is_own = match (report.triggered_at, &self.is_own) {
            (Some(at), _) => at == self.key.triggered_at,
            (None, _) if requests.is_pending(&details) => {
                requests.answered(&endpoint, Some(1));
                return self.unvouched.push((endpoint, entry));
            }
            (None, Ok(is_own)) => *is_own,
            (None, Err(why)) => return requests.failed(&endpoint, why),
        };
        // A subtask's first report is final.
        let may_change = is_own && !has_job_ended && report.subtasks.iter().any(|(_, report)| report.is_none());
        let again_in_polls = match report.status {
            CheckpointStatus::InProgress => Some(1),
            CheckpointStatus::Failed => Some((requests.polls - self.since_poll).clamp(1, MAX_POLLS_BETWEEN_RECHECKS)),
            CheckpointStatus::Completed | CheckpointStatus::Unobserved => None,
        };
        requests.answered(&endpoint, again_in_polls.filter(|_| may_change));
        self.arrived.extend(is_own.then_some(entry));
    }
}
