//! Reads Flink's busy and backpressure metrics, which average over up to a minute or a whole attempt.

use crate::analysis::stats::median;
use crate::model::{InputRates, Job, Millis, OperatorId, SubtaskLoad, SubtaskRef};

/// Flink's own boundary between "ok" and "low".
const HELD_BACK_FROM: f32 = 0.1;
/// A few subtasks carry an operator when the median of the rest is at most this share as busy.
const CONCENTRATED_BELOW: f32 = 0.5;

const METRIC_PERIOD: Millis = Millis(60_000);

#[derive(Clone, Copy)]
pub struct Load<'a> {
    job: &'a Job,
    is_usable: bool,
}

/// The busiest subtask of an operator, beside the rest.
pub struct Busiest<'a> {
    pub subtask: SubtaskRef,
    pub busy: f32,
    /// The median of the others.
    pub peers_busy: Option<f32>,
    /// Those that are nearly as busy, itself included.
    pub alike: Vec<&'a SubtaskLoad>,
}

impl Busiest<'_> {
    pub fn stands_out(&self) -> bool {
        self.peers_busy.is_some_and(|peers| peers <= self.busy * CONCENTRATED_BELOW)
    }
}

impl<'a> Load<'a> {
    pub fn of(job: &'a Job) -> Self {
        // Just after a restart, every subtask reads as fully busy.
        let mut measured = job.load.values().flat_map(|load| &load.subtasks).filter_map(|subtask| subtask.utilisation);
        Self { job, is_usable: measured.any(|utilisation| utilisation.busy.is_none_or(|busy| busy < 0.99)) }
    }

    pub fn subtasks(self, operator: &str) -> &'a [SubtaskLoad] {
        self.job.load.get(operator).map_or(&[], |load| &load.subtasks)
    }

    /// `None` after a restart, when a rate of zero only means that it has not been measured yet.
    pub fn rates(self, operator: &str) -> Option<InputRates> {
        self.job.load.get(operator)?.rates.filter(|rates| rates.min > 0.0 || !self.follows_a_restart())
    }

    pub fn follows_a_restart(self) -> bool {
        let latest = [
            self.job.exceptions.first().map(|exception| exception.at),
            self.job.latest_restore.as_ref().map(|restore| restore.restored_at),
        ];
        self.job.state.is_restarting()
            || latest.into_iter().flatten().any(|at| self.job.as_of.since(at) < METRIC_PERIOD)
    }

    /// The shares are only what a new task reports before it has measured anything.
    pub fn is_placeholder(self) -> bool {
        !self.is_usable && self.follows_a_restart()
    }

    /// Of its worst subtask.
    pub fn backpressured(self, operator: &str) -> Option<f32> {
        let shares = self.subtasks(operator).iter().filter_map(|subtask| Some(subtask.utilisation?.backpressured));
        shares.reduce(f32::max).filter(|_| self.is_usable)
    }

    pub fn is_held_back(self, operator: &str) -> bool {
        self.backpressured(operator).is_some_and(|share| share >= HELD_BACK_FROM)
    }

    pub fn busiest(self, operator: &OperatorId) -> Option<Busiest<'a>> {
        let measured =
            || self.subtasks(operator).iter().filter_map(|subtask| Some((subtask, subtask.utilisation?.busy?)));
        let (top, busy) = measured().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| self.is_usable)?;
        let peers_permille =
            measured().filter(|(peer, _)| peer.index != top.index).map(|(_, busy)| (busy * 1e3) as u64);
        Some(Busiest {
            subtask: SubtaskRef { operator: operator.clone(), index: top.index, taskmanager: top.taskmanager.clone() },
            busy,
            peers_busy: median(peers_permille).map(|permille| permille as f32 / 1e3),
            alike: measured()
                .filter(|&(_, other)| other > busy * CONCENTRATED_BELOW)
                .map(|(subtask, _)| subtask)
                .collect(),
        })
    }

    /// How many times as many records as its peers this subtask reads: now, or since it started.
    pub fn input_skew(self, subtask: &SubtaskRef) -> Option<f64> {
        let subtasks = self.subtasks(&subtask.operator);
        let own = subtasks.iter().find(|load| load.index == subtask.index).and_then(|load| load.records_in);
        let peers =
            median(subtasks.iter().filter(|load| load.index != subtask.index).filter_map(|load| load.records_in));
        let since_start = own.zip(peers).map(|(own, peers)| own as f64 / peers.max(1) as f64);
        // The rates do not say which subtask reads the most, so they count only for the busiest.
        let is_busiest = self.busiest(&subtask.operator).is_some_and(|busiest| busiest.subtask.index == subtask.index);
        let rates = self
            .job
            .load
            .get(&subtask.operator)?
            .rates
            .filter(|rates| is_busiest && subtasks.len() > 1 && rates.max >= 1.0);
        let now = rates.map(|rates| rates.max / ((rates.sum - rates.max) / (subtasks.len() - 1) as f64).max(1.0));
        now.into_iter().chain(since_start).reduce(f64::max)
    }
}
