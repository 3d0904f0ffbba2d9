//! How many records a side took in, and whether a difference in that is the change's doing or the load's.

use std::collections::BTreeSet;

use super::nature::Nature;
use super::{Side, without_counters};
use crate::analysis::diagnosis::Kind;
use crate::analysis::placeholder::has_placeholder_load;
use crate::model::{Job, TimeRange};

/// Sources that are backpressured for this share of the time set the job's throughput.
pub const HELD_BACK_FROM: f32 = 0.3;
/// Throughput this many times apart differs.
const NOTABLE_RATIO: f64 = 1.25;
/// A bottleneck's pace varies by itself, so it takes this much to decide a verdict.
const DECISIVE_RATIO: f64 = 1.5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traffic {
    /// Read from the sources.
    pub records_per_second: Option<f64>,
    /// That is the average since the tasks started, most of which was before the side began.
    pub is_lifelong: bool,
    /// The share of the time for which the worst of the sources' subtasks was.
    pub backpressured: Option<f32>,
}

impl Traffic {
    /// From the job's latest metrics alone.
    pub(super) fn latest(job: &Job, span: &TimeRange) -> Self {
        let started_at = job.operators.first().and_then(|first| job.placement.attempts(&first.id, 0).next_back());
        let started_at = started_at.and_then(|attempt| attempt.started_at).or(job.started_at);
        let is_lifelong = started_at.is_some_and(|at| span.start().since(at) > span.end().since(*span.start()));
        let rates = job.first_readers().map(|operator| {
            job.load.get(&operator.id)?.subtasks.iter().map(|subtask| subtask.records_per_second).sum::<Option<f64>>()
        });
        let sources = job.operators.iter().filter(|operator| operator.is_source());
        let loads = sources.filter_map(|source| job.load.get(&source.id)).filter(|load| load.is_recent || !is_lifelong);
        let shares =
            loads.flat_map(|load| &load.subtasks).filter_map(|subtask| Some(subtask.utilisation?.backpressured));
        Self {
            records_per_second: rates.reduce(|a, b| Some(a? + b?)).flatten(),
            is_lifelong,
            backpressured: shares.reduce(f32::max).filter(|_| !has_placeholder_load(job)),
        }
    }

    /// What was sampled during the side wins.
    pub(super) fn or(self, other: Self) -> Self {
        let rated = if self.records_per_second.is_some() { self } else { other };
        Self { backpressured: self.backpressured.or(other.backpressured), ..rated }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Throughput {
    /// Or not known on both sides.
    Alike,
    /// Other operators are chained to the sources, so other records are counted.
    CountedElsewhere,
    /// This side read less because it could not read more.
    Limited { side: usize, is_decisive: bool },
    /// This side read less with nothing holding it back.
    LighterLoad { side: usize },
}

impl Throughput {
    pub fn of(sides: [&Side; 2]) -> Self {
        let [Some(before), Some(after)] = sides.map(|side| side.traffic.records_per_second) else { return Self::Alike };
        let [old, new] = sides.map(|side| {
            let sources = side.job.operators.iter().filter(|operator| operator.is_source());
            sources.map(|source| without_counters(source.name.full())).collect::<BTreeSet<String>>()
        });
        let (side, ratio) = (usize::from(after < before), before.max(after) / before.min(after).max(1.0));
        let is_of_their_time = sides.iter().all(|side| !side.traffic.is_lifelong);
        match () {
            () if ratio <= NOTABLE_RATIO => Self::Alike,
            () if old != new => Self::CountedElsewhere,
            () if is_limited(sides[side]) => {
                Self::Limited { side, is_decisive: is_of_their_time && ratio >= DECISIVE_RATIO }
            }
            () => Self::LighterLoad { side },
        }
    }
}

/// A trouble that comes in bursts holds the sources back also when a sample has missed it.
fn is_limited(side: &Side) -> bool {
    let holds_back =
        |kind: Kind| matches!(Nature::of(kind), Nature::Outage | Nature::HeldBarriers) || kind == Kind::SlowTaskManager;
    side.traffic.backpressured >= Some(HELD_BACK_FROM) || side.warnings().any(|finding| holds_back(finding.kind))
}
