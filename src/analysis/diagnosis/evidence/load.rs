//! Reads Flink's busy and backpressure metrics, which average over up to a minute or a whole attempt.

use super::Charges;
use super::plan::{Spreading, spreading};
use crate::analysis::stats::median;
use crate::model::{
    Checkpoint, Input, InputRates, Job, Millis, Operator, OperatorId, SubtaskLoad, SubtaskRef, Timestamp,
};

/// Flink's own boundary between "ok" and "low".
const HELD_BACK_FROM: f32 = 0.1;
/// For all of the time that the metric covers.
pub const SATURATED_FROM: f32 = 0.99;
/// A few subtasks carry an operator when the median of the rest is at most this share as busy.
const CONCENTRATED_BELOW: f32 = 0.5;

pub const METRIC_PERIOD: Millis = Millis(60_000);
/// The JobManager gathers them every ten seconds, and tasks update them every five.
pub const METRIC_LAG: Millis = Millis(15_000);
/// A sample from further before or after the moment that is judged is of another time.
const SAMPLE_REACH: Millis = Millis(600_000);
const SKEW_FACTOR: f64 = 2.0;
/// Rates that differ by less do not confirm a skew that the totals show.
const CONFIRMING_SKEW: f64 = 1.5;

/// Whether a sample from then is of the moment that is judged.
pub fn is_current(job: &Job, sampled_at: Timestamp) -> bool {
    job.as_of.since(sampled_at) <= SAMPLE_REACH && sampled_at.since(job.as_of) <= METRIC_PERIOD
}

#[derive(Clone, Copy)]
pub struct Load<'a> {
    job: &'a Job,
    is_current: bool,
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
        let is_measured = measured.any(|utilisation| utilisation.busy.is_none_or(|busy| busy < SATURATED_FROM));
        let is_current = job.load_sampled_at.is_none_or(|at| is_current(job, at));
        Self { job, is_current, is_usable: is_current && is_measured }
    }

    pub fn subtasks(self, operator: &str) -> &'a [SubtaskLoad] {
        self.job.load.get(operator).map_or(&[], |load| &load.subtasks)
    }

    /// `None` after a restart, when a rate of zero only means that it has not been measured yet.
    pub fn rates(self, operator: &str) -> Option<InputRates> {
        let rates = self.job.load.get(operator).filter(|_| self.is_current)?.rates;
        rates.filter(|rates| rates.min > 0.0 || !self.follows_a_restart())
    }

    pub fn records_out_per_second(self, operator: &str) -> Option<f64> {
        self.job.load.get(operator).filter(|_| self.is_current)?.records_out_per_second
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
        self.is_current && !self.is_usable && self.follows_a_restart()
    }

    /// Whether the metrics were measured while one of these checkpoints was held up, and so can rule a cause out.
    pub fn covers(self, charges: &Charges<'_>) -> bool {
        let overlaps = |checkpoint: &Checkpoint, at: Timestamp| {
            checkpoint.key.triggered_at < at && at.since(checkpoint.ended_at()) < METRIC_PERIOD
        };
        let sampled_at = self.job.load_sampled_at;
        self.is_usable
            && charges.by_checkpoint().any(|(checkpoint, _)| sampled_at.is_none_or(|at| overlaps(checkpoint, at)))
    }

    /// Of its worst subtask.
    pub fn backpressured(self, operator: &str) -> Option<f32> {
        let shares = self.subtasks(operator).iter().filter_map(|subtask| Some(subtask.utilisation?.backpressured));
        shares.reduce(f32::max).filter(|_| self.is_usable)
    }

    pub fn is_held_back(self, operator: &str) -> bool {
        self.backpressured(operator).is_some_and(|share| share >= HELD_BACK_FROM)
    }

    /// The first operator that sends to this one and is backpressured.
    pub fn victim_of(self, operator: &Operator) -> Option<&OperatorId> {
        operator.inputs.iter().map(|input| &input.from).find(|from| self.is_held_back(from))
    }

    /// A subtask that is busy all the time, while what feeds it can send nothing at all.
    pub fn blocker(self) -> Option<SubtaskRef> {
        self.job.operators.iter().find_map(|operator| {
            let is_blocked = |input: &Input| self.backpressured(&input.from) >= Some(SATURATED_FROM);
            let busiest = self.busiest(&operator.id).filter(|_| operator.inputs.iter().any(is_blocked))?;
            (busiest.busy >= SATURATED_FROM).then_some(busiest.subtask)
        })
    }

    /// Of its busiest subtask.
    pub fn busy(self, operator: &Operator) -> Option<f32> {
        Some(self.busiest(&operator.id)?.busy)
    }

    /// Flink measures no busy time for a source of the old kind, which runs a thread of its own under a lock.
    pub fn is_legacy_source(self, operator: &Operator) -> bool {
        let mut measured = self.subtasks(&operator.id).iter().filter_map(|subtask| subtask.utilisation).peekable();
        operator.is_source() && measured.peek().is_some() && measured.all(|utilisation| utilisation.busy.is_none())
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

    /// How many times as many records as its peers this subtask reads, if that is far more and can be so.
    pub fn skew(self, subtask: &SubtaskRef) -> Option<f64> {
        let can_be_uneven = spreading(self.job, self.job.operator(&subtask.operator)?) != Spreading::Even;
        self.input_ratio(subtask).filter(|&ratio| can_be_uneven && ratio >= SKEW_FACTOR)
    }

    /// Now, or else since it started.
    fn input_ratio(self, subtask: &SubtaskRef) -> Option<f64> {
        let subtasks = self.subtasks(&subtask.operator);
        let own = subtasks.iter().find(|load| load.index == subtask.index).and_then(|load| load.records_in);
        let peers =
            median(subtasks.iter().filter(|load| load.index != subtask.index).filter_map(|load| load.records_in));
        let since_start = own.zip(peers).map(|(own, peers)| own as f64 / peers.max(1) as f64);
        // The rates do not say which subtask reads the most, so they count only for the busiest.
        let is_busiest = self.busiest(&subtask.operator).is_some_and(|busiest| busiest.subtask.index == subtask.index);
        let Some(rates) = self.rates(&subtask.operator).filter(|_| is_busiest && subtasks.len() > 1) else {
            return since_start;
        };
        // The lowest rate is left out where there are others, as it may be that of this subtask, standing still.
        let peers_rate = match subtasks.len() {
            2 => rates.min,
            count => (rates.sum - rates.max - rates.min) / (count - 2) as f64,
        };
        let now = rates.max / peers_rate.max(1.0);
        let may_be_a_peer = subtasks.len() == 2 || rates.min == 0.0;
        match since_start {
            Some(since_start) if since_start <= 1.0 && may_be_a_peer => None,
            Some(since_start) if now >= CONFIRMING_SKEW => Some(now.max(since_start)),
            _ => Some(now),
        }
    }
}
