//! Where the barriers stopped in checkpoints that never finished.

use super::load::{METRIC_LAG, METRIC_PERIOD};
use super::{BUSY_FROM, Evidence};
use crate::analysis::critical_path::holder;
use crate::model::{Charge, ChargeKind, Checkpoint, Millis, Operator, Stall, SubtaskRef};

/// This many of the newest failures may still get their late reports.
const AWAITING_REPORTS: usize = 2;

pub struct Standstill<'a> {
    /// As buffers fill, barriers stop ever earlier. The furthest that they got is nearest to the cause.
    pub furthest: &'a Operator,
    /// That operator, or the one after it that holds it back.
    pub operator: &'a Operator,
    /// Of the busiest subtask of `operator`, if that is at work at all.
    pub busy: Option<f32>,
    /// The one subtask of `operator` that the metrics or the silence single out.
    pub suspect: Option<SubtaskRef>,
    /// The subtasks of `furthest` that were silent every time. Empty when most of them were.
    pub silent: Vec<&'a SubtaskRef>,
    /// Subtasks downstream reported every time, so the silent ones are past their barriers.
    pub passed_barriers_on: bool,
    /// No subtask of the job reported anything.
    pub is_total: bool,
    /// "holds up 4 of 10 checkpoints"
    pub effect: String,
    /// From the first of these checkpoints to when the metrics were read.
    pub age: Millis,
}

impl Standstill<'_> {
    /// The rates are wholly of the time since the barriers stopped.
    pub fn are_rates_current(&self) -> bool {
        self.age > METRIC_PERIOD.saturating_add(METRIC_LAG)
    }

    /// The metrics average over a minute, so they show a thread that has stopped only little by little.
    pub fn is_too_idle_to_be_blocked(&self, busy: f32) -> bool {
        let blocked_share = self.age.saturating_sub(METRIC_LAG).min(METRIC_PERIOD).0 as f32 / METRIC_PERIOD.0 as f32;
        busy < blocked_share / 2.0
    }
}

impl<'a> Evidence<'a> {
    /// Late reports take time, so the newest failures often lack those that explained the ones before them.
    pub(super) fn unaccounted_stalls(&self) -> Vec<&'a Checkpoint> {
        let holders: Vec<&Charge> =
            self.slow.iter().filter_map(|checkpoint| holder(checkpoint.critical_path())).collect();
        let is_accounted_for = |stall: &Stall| {
            holders.iter().any(|Charge { kind, subtask, .. }| {
                let is_alike =
                    |silent: &SubtaskRef| silent.index == subtask.index || silent.taskmanager == subtask.taskmanager;
                let is_there = stall.subtasks.is_empty() || stall.subtasks.iter().any(is_alike);
                *kind != ChargeKind::Queue && subtask.operator == stall.operator && is_there
            })
        };
        let is_new = |checkpoint: &&Checkpoint| {
            !checkpoint.stalls().is_empty() && !checkpoint.stalls().iter().any(is_accounted_for)
        };
        let stalled: Vec<&Checkpoint> = self.slow.iter().copied().filter(is_new).collect();
        let longest_explained = self.explained().map(|checkpoint| self.elapsed(checkpoint)).max().unwrap_or_default();
        let may_yet_report =
            stalled.len() <= AWAITING_REPORTS && stalled.iter().all(|c| self.elapsed(c).0 / 2 <= longest_explained.0);
        if may_yet_report { Vec::new() } else { stalled }
    }

    /// `None` unless such checkpoints are the present trouble, or a real part of it.
    pub fn standstill(&self) -> Option<Standstill<'a>> {
        let cost = self.stalled.iter().fold(Millis::ZERO, |sum, stalled| sum.saturating_add(self.elapsed(stalled)));
        let first = self.stalled.first().filter(|_| self.is_failing || self.is_worth_naming(cost))?;
        let stalls = || self.stalled.iter().flat_map(|checkpoint| checkpoint.stalls());
        let furthest =
            self.job.operators.iter().rfind(|operator| stalls().any(|stall| stall.operator == operator.id))?;
        let there: Vec<&Stall> = stalls().filter(|stall| stall.operator == furthest.id).collect();
        let is_always_silent = |subtask: &&SubtaskRef| {
            there.iter().all(|stall| stall.subtasks.iter().any(|silent| silent.index == subtask.index))
        };
        let has_no_report = |checkpoint: &&Checkpoint| {
            checkpoint.digest.as_ref().is_some_and(|digest| digest.missing >= u64::from(checkpoint.subtasks))
        };
        let silent: Vec<&SubtaskRef> = there.last()?.subtasks.iter().filter(is_always_silent).collect();
        let passed_barriers_on = there.iter().all(|stall| stall.passed_barrier_on);
        let operator = if passed_barriers_on { furthest } else { self.bottleneck(furthest) };
        let busiest = self.load.busiest(&operator.id).filter(|busiest| busiest.busy >= BUSY_FROM);
        let by_load = busiest.as_ref().filter(|busiest| busiest.stands_out() || operator.parallelism == 1);
        // Without current metrics, silence in mid-graph may be that of a victim.
        let is_no_victim = busiest.is_some() || self.job.outputs(&operator.id).next().is_none();
        let by_silence = silent.first().copied().filter(|_| is_no_victim && operator.id == furthest.id);
        Some(Standstill {
            furthest,
            operator,
            busy: busiest.as_ref().map(|busiest| busiest.busy),
            suspect: by_load.map(|busiest| &busiest.subtask).or(by_silence).cloned(),
            silent,
            passed_barriers_on,
            is_total: self.stalled.iter().all(has_no_report),
            effect: match self.stalled[..] {
                [only] => format!("holds up checkpoint {}", only.key.id),
                ref several => self.holds_up(several.len()),
            },
            age: self.job.load_sampled_at.unwrap_or(self.now).since(first.key.triggered_at),
        })
    }
}
