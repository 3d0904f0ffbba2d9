//! When each subtask received and sent its barriers, and which subtasks are connected.

use std::collections::HashMap;
use std::ops::Range;

use crate::analysis::stats::median;
use crate::model::{CheckpointDetail, Millis, OperatorRows, Phase, Report, Subtask, SubtaskRef};

/// Positions in a [`CheckpointDetail`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct At {
    pub operator: usize,
    pub subtask: usize,
}

/// One subtask's time, in ms since the trigger. From `snapshot_start` on, the parts add up to `end`.
#[derive(Clone, Copy, Debug)]
pub struct Times {
    pub first_barrier: u64,
    pub snapshot_start: u64,
    /// The part of async in which an unaligned snapshot waited for its last barrier.
    pub barrier_wait: u64,
    pub sync: u64,
    pub upload: u64,
    pub untimed: u64,
    pub end: u64,
    pub was_cut_off: bool,
}

impl Times {
    /// When it had all its barriers, leaving out any delay of its own making.
    pub fn last_barrier(&self) -> u64 {
        self.snapshot_start + self.barrier_wait
    }

    /// `usual_ack_ms` is that of the operator's subtasks whose clocks are not behind.
    fn new(report: &Report, usual_ack_ms: u64) -> Self {
        let phase = |phase: Phase| report.breakdown.phases.get(phase).map(|time| time.0);
        let [trigger, align, sync] = [Phase::Trigger, Phase::Align, Phase::Sync].map(|p| phase(p).unwrap_or(0));
        let end = report.timings.end_to_end.0;
        let rest = end - trigger - align - sync - phase(Phase::Async).unwrap_or(0);
        let was_cut_off = phase(Phase::Async).is_none();
        let (asynchronous, untimed) = phase(Phase::Async).map_or((rest, 0), |asynchronous| (asynchronous, rest));
        // A clock that is behind clamps the start delay to zero, and the waiting turns up as ack.
        let hidden_wait = if is_delay_clamped(report) { untimed.saturating_sub(usual_ack_ms) } else { 0 };
        let untimed = untimed - hidden_wait;
        // The task thread reads no barrier while it flushes or snapshots.
        let barrier_wait = report.breakdown.overlapped_alignment.0.saturating_sub(sync + untimed).min(asynchronous);
        let first_barrier = trigger + hidden_wait;
        Self {
            first_barrier,
            snapshot_start: first_barrier + align,
            barrier_wait,
            sync,
            upload: asynchronous - barrier_wait,
            untimed,
            end,
            was_cut_off,
        }
    }
}

pub fn is_delay_clamped(report: &Report) -> bool {
    [report.timings.start_delay, report.breakdown.phases.get(Phase::Trigger)] == [Some(Millis::ZERO); 2]
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: usize,
    pub is_pointwise: bool,
}

/// When some subtasks sent their barriers: the earliest that the first can have, and the latest that the last can.
#[derive(Clone, Copy)]
pub struct Sent {
    pub earliest: u64,
    pub latest: u64,
}

pub struct Flow<'a> {
    pub detail: &'a CheckpointDetail,
    /// By operator and subtask; `None` without a report.
    pub times: Vec<Vec<Option<Times>>>,
    /// By operator. Every edge comes from an earlier operator, so following them ends.
    pub inputs: Vec<Vec<Edge>>,
    sent_by_all: Vec<Option<Sent>>,
}

impl<'a> Flow<'a> {
    /// `None` unless every subtask's row was recorded.
    pub fn new(detail: &'a CheckpointDetail) -> Option<Self> {
        if detail.unrecorded_subtasks() > 0 {
            return None;
        }
        let positions: HashMap<&str, usize> =
            detail.operators.iter().enumerate().map(|(n, rows)| (&*rows.operator.id, n)).collect();
        let edges = |(n, rows): (usize, &OperatorRows)| {
            let inputs = rows.operator.inputs.iter();
            let edges = inputs.filter_map(|input| {
                Some(Edge { from: *positions.get(&*input.from)?, is_pointwise: input.is_pointwise() })
            });
            edges.filter(|edge| edge.from < n).collect()
        };
        let times: Vec<Vec<Option<Times>>> = detail.operators.iter().map(operator_times).collect();
        Some(Self {
            detail,
            inputs: detail.operators.iter().enumerate().map(edges).collect(),
            sent_by_all: times.iter().map(|times| sent(times)).collect(),
            times,
        })
    }

    pub fn subtask(&self, at: At) -> &'a Subtask {
        &self.detail.operators[at.operator].subtasks[at.subtask]
    }

    pub fn times(&self, at: At) -> Option<Times> {
        self.times[at.operator][at.subtask]
    }

    pub fn name(&self, at: At) -> SubtaskRef {
        let subtask = self.subtask(at);
        SubtaskRef {
            operator: self.detail.operators[at.operator].operator.id.clone(),
            index: subtask.index,
            taskmanager: subtask.taskmanager.clone(),
        }
    }

    pub fn subtasks_of(&self, operator: usize) -> impl Iterator<Item = At> + Clone + use<> {
        (0..self.times[operator].len()).map(move |subtask| At { operator, subtask })
    }

    pub fn all(&self) -> impl Iterator<Item = At> {
        (0..self.times.len()).flat_map(|operator| self.subtasks_of(operator))
    }

    /// The subtasks of `edge.from` that send to `at`, as Flink divides them.
    pub fn senders(&self, at: At, edge: Edge) -> Range<usize> {
        let (upstream, downstream) = (self.times[edge.from].len(), self.times[at.operator].len());
        if !edge.is_pointwise {
            return 0..upstream;
        }
        let first = at.subtask * upstream / downstream;
        first..if upstream >= downstream { (at.subtask + 1) * upstream / downstream } else { (first + 1).min(upstream) }
    }

    /// When the barriers for `at` were sent. For a source, that is the trigger.
    pub fn sent_to(&self, at: At) -> Sent {
        let by_edge = self.inputs[at.operator].iter().filter_map(|&edge| match edge.is_pointwise {
            true => sent(&self.times[edge.from][self.senders(at, edge)]),
            false => self.sent_by_all[edge.from],
        });
        by_edge.reduce(Sent::join).unwrap_or(Sent { earliest: 0, latest: 0 })
    }
}

impl Sent {
    fn join(self, other: Self) -> Self {
        Self { earliest: self.earliest.min(other.earliest), latest: self.latest.max(other.latest) }
    }
}

/// A barrier leaves before the snapshot and after any flush, which is somewhere in the untimed part.
fn sent(times: &[Option<Times>]) -> Option<Sent> {
    times
        .iter()
        .flatten()
        .map(|t| Sent { earliest: t.snapshot_start, latest: t.snapshot_start + t.untimed })
        .reduce(Sent::join)
}

fn operator_times(rows: &OperatorRows) -> Vec<Option<Times>> {
    let trusted = rows.subtasks.iter().filter_map(Subtask::acknowledgement).filter(|report| !is_delay_clamped(report));
    let usual_ack_ms =
        median(trusted.filter_map(|report| Some(report.breakdown.phases.get(Phase::Ack)?.0))).unwrap_or(u64::MAX);
    rows.subtasks.iter().map(|subtask| subtask.report().map(|report| Times::new(report, usual_ack_ms))).collect()
}
