//! What unaligned checkpoints would make of a backpressured job. `docs/findings.md` has the method and its score.

mod in_flight;
mod replay;
mod sentences;
mod span;
mod stages;
mod storage;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

pub use self::in_flight::Buffers;
use self::replay::{Obstacle, Path, Replay};
use self::span::Span;
use super::evidence::{Evidence, plan};
use crate::analysis::stats::median;
use crate::model::{Bytes, ChargeKind, Checkpoint, Millis, Operator};

const IN_FLIGHT: Span = Span::new(0.58, 1.6);
/// A range is told if it spans this factor, which leaves room to round it within 3, or if it ends below `QUICK_MS`.
const TOLD_RATIO: f64 = 2.8;
const QUICK_MS: f64 = 490.0;
/// Its parts are seldom all at their extremes, so a range up to this wide is narrowed. A wider one says too little.
const WIDEST_RATIO: f64 = 6.0;
/// It is a gain if even the high end is at most this share of the present duration.
const GAIN_SHARE: f64 = 0.95;
/// There is surely none to speak of if even the low end is this share.
const NO_GAIN_SHARE: f64 = 0.65;

pub enum Outlook<'a> {
    Gain {
        duration: RangeInclusive<Millis>,
        persisted: RangeInclusive<Bytes>,
    },
    /// Barriers would overtake, but what comes of that cannot be put in numbers.
    Open(Doubt<'a>),
    NoGain {
        obstacle: Obstacle<'a>,
        is_certain: bool,
    },
}

pub enum Doubt<'a> {
    /// Too few checkpoints complete, or their times cannot be trusted.
    Checkpoints,
    Throughput,
    /// Too little is uploaded to show the storage's speed.
    Storage {
        in_flight: Bytes,
    },
    /// Even at their worst they are shorter.
    Extent,
    Timers(&'a Operator),
    /// Its wait may be a commit or another long call, and its mailbox was not measured.
    LongCall(&'a Operator),
}

impl Outlook<'_> {
    pub fn may_help(&self) -> bool {
        !matches!(self, Self::NoGain { .. })
    }
}

pub fn unaligned<'a>(evidence: &Evidence<'a>, bottleneck: &'a Operator, buffers: &Buffers) -> Outlook<'a> {
    let outlook = calculate(evidence, bottleneck, buffers).unwrap_or_else(Outlook::Open);
    match (outlook, hidden_work(evidence, bottleneck)) {
        (outlook @ Outlook::NoGain { .. }, _)
        | (outlook @ (Outlook::Gain { .. } | Outlook::Open(Doubt::Extent)), None) => outlook,
        _ if !bottleneck.lets_barriers_overtake() => {
            Outlook::NoGain { obstacle: Obstacle::AlignedEdge(bottleneck), is_certain: false }
        }
        (_, Some(doubt)) | (Outlook::Open(doubt), None) => Outlook::Open(doubt),
    }
}

/// Work that no barrier interrupts, and that cannot be told from the queue that it causes.
fn hidden_work<'a>(evidence: &Evidence<'a>, bottleneck: &'a Operator) -> Option<Doubt<'a>> {
    let feeding = stages::feeding(evidence, bottleneck);
    let may_be_in_a_call = |operator: &&Operator| {
        let waits = evidence.charges.only(|c| c.kind == ChargeKind::Queue && c.subtask.operator == operator.id);
        let may_commit = plan::commits(operator) && evidence.follow_completions(&waits);
        let is_sudden = plan::channels(evidence.job, operator) > 1
            && !evidence.load.is_held_back(&operator.id)
            && waits.end_all_at_once() == Some(true);
        let is_measured = evidence.gauges_covering(&operator.id, &waits).is_some_and(|g| g.mailbox_latency.is_some());
        waits.checkpoints() > 0 && (may_commit || is_sudden) && !is_measured
    };
    let timers = feeding.iter().copied().find(|operator| plan::has_timers(operator)).map(Doubt::Timers);
    timers.or_else(|| feeding.iter().copied().find(may_be_in_a_call).map(Doubt::LongCall))
}

fn calculate<'a>(evidence: &Evidence<'a>, bottleneck: &Operator, buffers: &Buffers) -> Result<Outlook<'a>, Doubt<'a>> {
    let checkpoints = typical_checkpoints(evidence).ok_or(Doubt::Checkpoints)?;
    let now_ms = median(checkpoints.iter().filter_map(|c| Some(c.duration?.0))).ok_or(Doubt::Checkpoints)? as f64;
    let stages = stages::measure(evidence, &checkpoints, bottleneck).ok_or(Doubt::Checkpoints)?;
    let in_flight = in_flight::estimate(&stages, buffers).ok_or(Doubt::Throughput)?;
    let write_ms = storage::time_to_write(evidence, &stages, in_flight.file_bytes);
    let uploaded_bytes = median(checkpoints.iter().filter_map(|c| Some(c.uploaded()?.0))).unwrap_or(0).max(1);
    let interval_ms = evidence.interval.map_or(now_ms, |interval| interval.0 as f64);
    let replay = Replay {
        stages: &stages,
        buffers,
        write_ms,
        added_share: in_flight.total_bytes / uploaded_bytes as f64,
        delta_share: (interval_ms / now_ms).min(1.0),
    };
    let path = replay.run();
    if path.ms.high <= GAIN_SHARE * now_ms {
        return Ok(Outlook::Gain {
            duration: rounded(told_range(path.ms).ok_or(Doubt::Extent)?, Millis),
            persisted: rounded(IN_FLIGHT.times(in_flight.total_bytes), Bytes),
        });
    }
    // Storage of unknown speed must not be blamed for what is slow in any case.
    let at_best = Replay { write_ms: Span::new(write_ms.low, write_ms.low), ..replay }.run();
    let is_certain = path.ms.low >= NO_GAIN_SHARE * now_ms;
    let no_gain = |path: Path<'a>| {
        Ok(Outlook::NoGain { obstacle: path.largest.map_or(Obstacle::Storage, |(obstacle, _)| obstacle), is_certain })
    };
    if is_certain || at_best.ms.high > GAIN_SHARE * now_ms {
        no_gain(at_best)
    } else if write_ms.high > WIDEST_RATIO * write_ms.low {
        Err(Doubt::Storage { in_flight: Bytes(two_digits(in_flight.total_bytes)) })
    } else {
        no_gain(path)
    }
}

/// The completed ones among those that the finding is about, unless those are the lucky few.
fn typical_checkpoints<'a>(evidence: &Evidence<'a>) -> Option<Vec<&'a Checkpoint>> {
    let all = if evidence.studied.is_empty() { &evidence.recent } else { &evidence.studied };
    // A skewed clock moves time between the wait for barriers and the snapshot.
    let is_timed = |c: &Checkpoint| c.digest.as_ref().is_some_and(|digest| digest.skewed_clocks.is_empty());
    let completed = all.iter().copied().filter(|checkpoint| checkpoint.is_completed_checkpoint());
    (completed.clone().count() * 2 > all.len()).then(|| completed.filter(|c| is_timed(c)).collect())
}

/// A narrow range is widened downwards, as what was measured in a troubled job is often quicker the next time.
fn told_range(ms: Span) -> Option<Span> {
    let ms = Span::new(ms.low.min(ms.high / TOLD_RATIO), ms.high);
    if ms.high < QUICK_MS {
        return Some(ms);
    }
    let ms = Span::new(ms.low.max(QUICK_MS / TOLD_RATIO), ms.high);
    (ms.high <= WIDEST_RATIO * ms.low).then(|| ms.narrowed_to(TOLD_RATIO))
}

fn rounded<T>(span: Span, unit: fn(u64) -> T) -> RangeInclusive<T> {
    unit(two_digits(span.low))..=unit(two_digits(span.high))
}

fn two_digits(value: f64) -> u64 {
    let step = 10_f64.powf((value.log10().floor() - 1.0).max(0.0));
    ((value / step).round() * step) as u64
}
