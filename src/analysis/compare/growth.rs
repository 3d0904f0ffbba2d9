//! Whether state that grows on one side grows on the other. A side lacks the finding also when it is short,
//! or starts from so much state that the growth is little beside it, so this measures the sizes themselves.

use super::Side;
use super::measures::NOISE_BYTES;
use crate::model::{Bytes, Checkpoint, Millis, OperatorFinder, Timestamp};

/// Only the later half is judged, because a fixed job still fills its state at first.
const MIN_CHECKPOINTS: usize = 8;
/// The diagnosis looks no further back.
const MAX_GROWING_CHECKPOINTS: usize = 1_000;
/// The old growth must have had time to come to this many times the scatter that compactions and bursts cause.
const SCATTER_FACTOR: f64 = 2.0;
/// A rise of this share of the old growth is none, and one of this share is never put down to scatter.
const NEGLIGIBLE_SHARE: f64 = 0.05;
const REAL_SHARE: f64 = 0.25;
/// State is still filling while it rises by this share of its size, and is under this share of the other side's.
const FILLING_RISE_SHARE: f64 = 0.1;
const FILLING_SIZE_SHARE: f64 = 0.8;
const HOUR_MS: f64 = 3_600_000.0;

pub enum Course {
    Level {
        size: Bytes,
    },
    Growing {
        hourly: Bytes,
    },
    /// It takes a side of about this length to tell.
    TooShort {
        needed: Option<Millis>,
    },
}

pub struct Growth {
    pub hourly: Bytes,
    pub last_size: Bytes,
    pub on_other_side: Course,
}

/// The line that fits the sizes best.
struct Trend {
    bytes_per_ms: f64,
    span_ms: f64,
    /// From the size furthest below the line to that furthest above it.
    scatter_bytes: f64,
    last_size: Bytes,
}

impl Trend {
    fn of(sizes: &[(Timestamp, Bytes)]) -> Option<Self> {
        let (first, last) = sizes.first().zip(sizes.last()).filter(|(first, last)| first.0 < last.0)?;
        let points = || sizes.iter().map(|(at, size)| (at.since(first.0).0 as f64, size.0 as f64));
        let mean_ms = points().map(|(ms, _)| ms).sum::<f64>() / sizes.len() as f64;
        let bytes_per_ms = points().map(|(ms, size)| (ms - mean_ms) * (size - first.1.0 as f64)).sum::<f64>()
            / points().map(|(ms, _)| (ms - mean_ms).powi(2)).sum::<f64>();
        let offsets = || points().map(|(ms, size)| size - bytes_per_ms * ms);
        Some(Self {
            bytes_per_ms,
            span_ms: last.0.since(first.0).0 as f64,
            scatter_bytes: offsets().reduce(f64::max)? - offsets().reduce(f64::min)?,
            last_size: last.1,
        })
    }

    fn hourly(&self) -> Bytes {
        Bytes((self.bytes_per_ms * HOUR_MS) as u64)
    }
}

/// `operators` are its ids on the two sides; without them it is the whole job. `None` if the sizes show no growth.
pub fn measure([growing, other]: [&Side; 2], operators: Option<[&str; 2]>) -> Option<Growth> {
    let own = rising(growing, operators.map(|ids| ids[0]))?;
    let other_sizes = sizes(other, operators.map(|ids| ids[1]));
    let later = Trend::of(&other_sizes[other_sizes.len() / 2..]).filter(|_| other_sizes.len() >= MIN_CHECKPOINTS);

    let scatter_bytes = later.as_ref().map_or(0.0, |later| later.scatter_bytes).max(own.scatter_bytes);
    let needed_ms = SCATTER_FACTOR * scatter_bytes / own.bytes_per_ms;
    let on_other_side = match later.filter(|later| later.span_ms >= needed_ms) {
        None => {
            let for_checkpoints = other.period().map(|period| Millis(period.0.saturating_mul(MIN_CHECKPOINTS as u64)));
            Course::TooShort { needed: for_checkpoints.max(Some(Millis((2.0 * needed_ms) as u64))) }
        }
        Some(later) => {
            let (rise, expected) = (later.bytes_per_ms * later.span_ms, own.bytes_per_ms * later.span_ms);
            match rise <= later.scatter_bytes.clamp(expected * NEGLIGIBLE_SHARE, expected * REAL_SHARE) {
                true => Course::Level { size: later.last_size },
                false if rise > later.scatter_bytes => Course::Growing { hourly: later.hourly() },
                false => Course::TooShort { needed: None },
            }
        }
    };
    Some(Growth { hourly: own.hourly(), last_size: own.last_size, on_other_side })
}

/// `None` if the sizes show no growth.
pub fn hourly(side: &Side, operator: Option<&str>) -> Option<Bytes> {
    Some(rising(side, operator)?.hourly())
}

/// Whether the side holds less than `full` did, and was still on its way up in its later half.
pub fn is_filling(side: &Side, full: &Side) -> bool {
    let own = sizes(side, None);
    let (Some(later), Some(&(_, full_size))) = (Trend::of(&own[own.len() / 2..]), sizes(full, None).last()) else {
        return false;
    };
    let (rise, size) = (later.bytes_per_ms * later.span_ms, later.last_size.0 as f64);
    let least_rise = later.scatter_bytes.max(size * FILLING_RISE_SHARE).max(NOISE_BYTES as f64);
    size < full_size.0 as f64 * FILLING_SIZE_SHARE && rise > least_rise
}

fn rising(side: &Side, operator: Option<&str>) -> Option<Trend> {
    let sizes = sizes(side, operator);
    Trend::of(&sizes[sizes.len().saturating_sub(MAX_GROWING_CHECKPOINTS)..]).filter(|trend| trend.bytes_per_ms > 0.0)
}

/// Without in-flight data, oldest first.
fn sizes(side: &Side, operator: Option<&str>) -> Vec<(Timestamp, Bytes)> {
    let mut finder = operator.map(OperatorFinder::new);
    let size = |checkpoint: &Checkpoint| {
        let sizes = match &mut finder {
            Some(finder) => finder.find(checkpoint)?.sizes,
            None => checkpoint.sizes,
        };
        Some((checkpoint.key.triggered_at, Bytes(sizes.state?.0.saturating_sub(sizes.persisted.unwrap_or_default().0))))
    };
    side.completed().filter_map(size).collect()
}
