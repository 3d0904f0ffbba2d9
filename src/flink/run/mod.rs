//! What the answers about one run of a job add up to.

mod exception_history;
mod load_samples;
mod process_samples;
mod rows;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::exception_history::ExceptionHistory;
use self::load_samples::LoadSamples;
use self::process_samples::ProcessSamples;
use crate::flink::decode::{CheckpointList, Fact, JobDetails, Server};
use crate::model::{
    CheckpointKey, Checkpointing, Gauges, LoggedError, Operator, OperatorId, Placement, Profile, Run, TimeRange,
    Timestamp,
};

/// While a job is being recorded. Its file has them all.
const EXCEPTIONS_IN_MEMORY: usize = 1_000;
/// Each is of one incident.
const MAX_LOGGED_ERRORS: usize = 100;
const MAX_PROFILES: usize = 200;

/// What Flink has said of a job since it was submitted or a JobManager took it over: the context of its checkpoints.
#[derive(Debug, Default)]
pub struct RunFacts {
    pub details: JobDetails,
    pub server: Option<Server>,
    pub checkpointing: Checkpointing,
    pub cluster_options: Option<Arc<BTreeMap<String, String>>>,
    pub job_options: Option<Arc<BTreeMap<String, String>>>,
    pub list: Option<CheckpointList>,
    pub placement: Arc<Placement>,
    exceptions: ExceptionHistory,
    /// How far the JobManager's clock is ahead of the one that stamps the answers.
    pub clock_offset_ms: i64,
    has_read_exceptions: bool,
    logged_errors: Arc<[LoggedError]>,
    load: LoadSamples,
    /// On this machine's clock.
    load_fetched_at: Option<Timestamp>,
    processes: ProcessSamples,
    gauges: BTreeMap<OperatorId, Arc<Gauges>>,
    profiles: Vec<Arc<Profile>>,
    /// As they were when the job was last seen running. Between two deployments their parallelism is only a wish.
    running_operators: Vec<Arc<Operator>>,
    revisions: Vec<Revision>,
    /// Attempts have been added since the old ones were last forgotten.
    has_new_attempts: bool,
}

/// The settings and the parallelism that a run had until they changed.
#[derive(Debug)]
struct Revision {
    until: Option<Timestamp>,
    operators: Vec<Arc<Operator>>,
    checkpointing: Checkpointing,
}

impl RunFacts {
    /// Whether it says nothing new, apart from the clock and counters.
    pub fn knows(&self, fact: &Fact) -> bool {
        match fact {
            Fact::Job(details) => self.details.is_same_deployment(details),
            Fact::Checkpoints(list) => self.list.as_ref() == Some(&**list),
            Fact::Checkpointing(checkpointing) => self.checkpointing == *checkpointing,
            Fact::Deployed(operator, attempts, _) => self.placement.knows(operator, attempts),
            Fact::Server(server) => self.server.as_ref() == Some(server),
            Fact::ClusterOptions(options) => self.cluster_options.as_deref() == Some(options),
            Fact::JobOptions(options) => self.job_options.as_deref() == Some(options),
            Fact::TaskManagers(all) => self.processes.machines.taskmanagers.as_deref() == Some(all),
            _ => false,
        }
    }

    /// Takes in what is not about one checkpoint.
    pub fn absorb(&mut self, fact: Fact, fetched_at: Timestamp) {
        match fact {
            Fact::Server(server) => self.server = Some(server),
            Fact::ClusterOptions(options) => self.cluster_options = Some(Arc::new(options)),
            Fact::JobOptions(options) => self.job_options = Some(Arc::new(options)),
            Fact::Job(details) => self.absorb_details(details, fetched_at),
            Fact::Checkpointing(checkpointing) => self.absorb_settings(checkpointing),
            Fact::Checkpoints(list) => self.list = Some(*list),
            Fact::Deployed(operator, attempts, totals) => {
                self.has_new_attempts |= !self.placement.knows(&operator, &attempts);
                Arc::make_mut(&mut self.placement).insert(operator.clone(), attempts);
                self.load.change(operator).totals = totals;
            }
            Fact::EarlierAttempt(operator, attempt) => {
                Arc::make_mut(&mut self.placement).insert(operator, vec![attempt])
            }
            Fact::Backpressure(operator, recent) => {
                self.load.change(operator).recent = recent;
                self.load_fetched_at = self.load_fetched_at.max(Some(fetched_at));
            }
            Fact::Rates(operator, rates) => self.load.change(operator).rates = rates,
            Fact::Watermarks(operator, watermarks) => self.load.change(operator).watermarks = watermarks,
            Fact::Schedules(operator, schedules) => self.load.change(operator).schedules = schedules,
            Fact::TaskManagers(all) => self.processes.machines.taskmanagers = Some(all.into()),
            Fact::ProcessSample(process, sample) => {
                self.processes.absorb(process, sample, self.on_its_clock(fetched_at))
            }
            Fact::Gauges(operator, gauges) => {
                self.gauges.insert(operator, Arc::new(Gauges { read_at: self.on_its_clock(fetched_at), ..gauges }));
            }
            Fact::Profile(profile) => {
                self.profiles.drain(..self.profiles.len().saturating_sub(MAX_PROFILES - 1));
                self.profiles.push(Arc::new(profile));
            }
            Fact::Exceptions(latest) => {
                self.exceptions.absorb(latest);
                self.has_read_exceptions = true;
            }
            Fact::LoggedError(error) => {
                let kept = &self.logged_errors[self.logged_errors.len().saturating_sub(MAX_LOGGED_ERRORS - 1)..];
                self.logged_errors = kept.iter().cloned().chain([error]).collect();
            }
            Fact::Checkpoint(_) | Fact::Subtasks(_) | Fact::Unread => {}
        }
    }

    fn on_its_clock(&self, fetched_at: Timestamp) -> Timestamp {
        Timestamp(fetched_at.0.saturating_add(self.clock_offset_ms))
    }

    fn absorb_details(&mut self, mut details: JobDetails, fetched_at: Timestamp) {
        // A job that waits for resources lists no operators, but its checkpoints still have them.
        if details.operators.is_empty() {
            details.operators = std::mem::take(&mut self.details.operators);
        } else if details.operators == self.details.operators {
            details.operators.clone_from(&self.details.operators);
        }
        if details.state.is_running() {
            let before = std::mem::replace(&mut self.running_operators, details.operators.clone());
            // In batch mode, Flink decides each operator's parallelism as it gets to it.
            let differs = |(old, new): (&Arc<Operator>, &Arc<Operator>)| {
                old.parallelism > 0 && old.parallelism != new.parallelism
            };
            if before.iter().zip(&details.operators).any(differs) {
                let checkpointing = self.checkpointing.clone();
                self.revisions.push(Revision {
                    until: details.state_since().or(details.now),
                    operators: before,
                    checkpointing,
                });
            }
        }
        self.clock_offset_ms = details.now.map_or(0, |now| now.0.saturating_sub(fetched_at.0));
        self.details = details;
    }

    fn absorb_settings(&mut self, new: Checkpointing) {
        // While no execution graph is running, Flink gives the settings only in part, or not at all.
        let is_whole =
            |settings: &Checkpointing| settings.config().is_some_and(|config| config.state_backend.is_some());
        if is_whole(&self.checkpointing) && !is_whole(&new) {
            return;
        }
        let before = std::mem::replace(&mut self.checkpointing, new);
        if is_whole(&before) && before != self.checkpointing {
            let operators = self.details.operators.clone();
            self.revisions.push(Revision { until: self.details.now, operators, checkpointing: before });
        }
    }

    pub fn forget_old_exceptions(&mut self) {
        self.exceptions.forget_all_but(EXCEPTIONS_IN_MEMORY);
    }

    /// `has_checkpoint_in` says whether a span of time needs its placement.
    pub fn forget_old_attempts(&mut self, has_checkpoint_in: impl Fn(&TimeRange) -> bool) {
        if std::mem::take(&mut self.has_new_attempts)
            && let Some(thinned) = self.placement.without_old_attempts(has_checkpoint_in)
        {
            self.placement = Arc::new(thinned);
        }
    }

    /// One up to each change of its settings, and one since. `last_trigger` is that of its newest checkpoint.
    pub fn runs(&self, last_trigger: Option<Timestamp>) -> impl Iterator<Item = Run> {
        let starts = [self.details.started_at].into_iter().chain(self.revisions.iter().map(|revision| revision.until));
        let earlier = self.revisions.iter().zip(starts).map(|(revision, since)| Run {
            unchanged_since: since,
            as_of: revision.until.unwrap_or_default(),
            operators: revision.operators.clone(),
            checkpointing: revision.checkpointing.clone(),
            load: BTreeMap::new(),
            tasks: BTreeMap::new(),
            ..self.latest(None)
        });
        earlier.chain([self.latest(last_trigger)])
    }

    pub fn latest(&self, last_trigger: Option<Timestamp>) -> Run {
        let list = self.list.as_ref();
        // The answers are cached separately, so the checkpoints can be newer than the job's `now`.
        let as_of =
            [self.details.now, last_trigger, list.and_then(|list| list.latest_ack_at)].into_iter().flatten().max();
        // A HistoryServer's version and time zone are not those of the jobs that it serves.
        let server = self.server.as_ref().filter(|server| !server.is_history_server);
        Run {
            id: self.details.id.clone(),
            name: self.details.name.clone(),
            state: self.details.state.clone(),
            state_since: self.details.state_since(),
            is_batch: self.details.is_batch,
            tasks: self.details.tasks.clone(),
            started_at: self.details.started_at,
            ended_at: self.details.ended_at,
            unchanged_since: self.revisions.last().map_or(self.details.started_at, |revision| revision.until),
            as_of: as_of.unwrap_or_default(),
            flink_version: server.map(|server| server.flink_version.clone()),
            utc_offset_ms: server.and_then(|server| server.utc_offset_ms),
            operators: self.details.operators.clone(),
            checkpointing: self.checkpointing.clone(),
            cluster_options: self.cluster_options.clone(),
            job_options: self.job_options.clone(),
            counts: list.map(|list| list.counts),
            lifetime: list.map(|list| list.lifetime).unwrap_or_default(),
            latest_restore: list.and_then(|list| list.latest_restore.clone()),
            exceptions: self.exceptions.newest_first(),
            has_read_exceptions: self.has_read_exceptions,
            logged_errors: self.logged_errors.clone(),
            load: self.load.merged(),
            load_sampled_at: self.load_fetched_at.map(|at| self.on_its_clock(at)),
            gauges: self.gauges.clone(),
            profiles: self.profiles.clone(),
            machines: self.processes.machines.clone(),
            placement: self.placement.clone(),
        }
    }

    /// The checkpoints that Flink still holds, newest first.
    pub fn listed_keys(&self) -> impl Iterator<Item = CheckpointKey> {
        self.list.iter().flat_map(|list| &list.checkpoints).map(|checkpoint| checkpoint.key)
    }
}
