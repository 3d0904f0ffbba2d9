//! The quantities that a comparison lists.

use std::ops::RangeInclusive;

use super::Side;
use super::traffic::Throughput;
use crate::analysis::metric::Metric;
use crate::analysis::stats::percentile;
use crate::analysis::steps::{byte_axis_end, exact_time, time_axis_end_ms};
use crate::model::{
    Bytes, Checkpoint, CheckpointStatus, Job, Millis, OperatorDigest, OperatorFinder, Phase, thousands,
};

/// Less than this is scheduling noise.
pub const NOISE_MS: u64 = 20;
/// Less than this in a checkpoint is nothing to any storage.
pub const NOISE_BYTES: u64 = 1 << 20;
const BLOCKING_MEANING: &str = "The most align + sync of any one subtask. It can be less than the phases above, \
                                which add up every operator on the critical path.";
const DOT_STEPS: u8 = 120;
const HOUR_MS: u128 = 3_600_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Millis,
    Bytes,
    /// A share, in hundredths of a percent.
    BasisPoints,
    RecordsPerSecond,
}

impl Unit {
    pub fn format(self, value: u64) -> String {
        match self {
            Self::Millis => Millis(value).to_string(),
            Self::Bytes => Bytes(value).to_string(),
            Self::BasisPoints if (1..100).contains(&value) => "<1%".to_owned(),
            Self::BasisPoints => format!("{:.0}%", value as f64 / 100.0),
            Self::RecordsPerSecond => format!("{}/s", thousands(value)),
        }
    }

    /// "80 ms to 240 ms"
    pub fn format_range(self, range: &RangeInclusive<u64>) -> String {
        match [*range.start(), *range.end()].map(|value| self.format(value)) {
            [low, high] if low == high => low,
            [low, high] => format!("{low} to {high}"),
        }
    }

    fn noise(self) -> u64 {
        match self {
            Self::Millis => NOISE_MS,
            Self::Bytes => NOISE_BYTES,
            Self::BasisPoints | Self::RecordsPerSecond => 1,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// As in JSON.
    pub name: &'static str,
    pub label: &'static str,
    pub meaning: &'static str,
    pub unit: Unit,
    pub phase: Option<Phase>,
    /// A smaller change is neither a gain nor a cost.
    noise: u64,
    /// The round value at which the dots' axis ends. `None` for a figure of the side as a whole.
    pub axis_end: Option<u64>,
    /// A bit for each step along that axis, set where a sample lies.
    dot_steps: [u128; 2],
    pub medians: [Option<u64>; 2],
    pub p95s: [Option<u64>; 2],
}

impl Measure {
    fn of_samples(name: &'static str, metric: Metric, one_size: bool, mut samples: [Vec<u64>; 2]) -> Self {
        let unit = if metric.is_time() { Unit::Millis } else { Unit::Bytes };
        let round_up = if metric.is_time() { time_axis_end_ms } else { byte_axis_end };
        let axis_end = samples.iter().flatten().max().map(|&largest| round_up(largest));
        let steps_per_unit = f64::from(DOT_STEPS) / axis_end.unwrap_or(1).max(1) as f64;
        let dot_steps = samples.each_ref().map(|values| {
            values.iter().fold(0, |steps, &value| steps | 1 << (value as f64 * steps_per_unit + 0.5) as u8)
        });
        let mut at = |percent: u8| samples.each_mut().map(|values| percentile(values, percent));
        Self {
            name,
            label: metric.label(one_size),
            meaning: metric.meaning(),
            unit,
            noise: unit.noise(),
            axis_end,
            phase: if let Metric::Phase(phase) = metric { Some(phase) } else { None },
            medians: at(50),
            p95s: at(95),
            dot_steps,
        }
    }

    fn of_figures([name, label, meaning]: [&'static str; 3], unit: Unit, medians: [Option<u64>; 2]) -> Self {
        Self {
            name,
            label,
            meaning,
            unit,
            phase: None,
            noise: unit.noise(),
            axis_end: None,
            dot_steps: [0; 2],
            medians,
            p95s: [None; 2],
        }
    }

    /// Whether the medians differ by a tenth of the larger, and by more than noise.
    pub fn is_notable(&self) -> bool {
        let [Some(before), Some(after)] = self.medians else { return false };
        before.abs_diff(after) >= (before.max(after) / 10).max(self.noise)
    }

    /// `None` unless the change is notable.
    pub fn has_improved(&self) -> Option<bool> {
        self.is_notable().then(|| (self.medians[1] < self.medians[0]) != (self.unit == Unit::RecordsPerSecond))
    }

    /// Duration, its phases and failures are what the verdict is about, and processed data is not paid for.
    pub fn is_cost(&self) -> bool {
        let is_outcome =
            self.phase.is_some() || ["duration_ms", "failure_rate", "processed_bytes"].contains(&self.name);
        !is_outcome && self.has_improved() == Some(false)
    }

    /// Where each side's samples lie, from 0 to 1 of [`Self::axis_end`]. Samples that would overlap share a dot.
    pub fn dots(&self) -> [Vec<f32>; 2] {
        self.dot_steps.map(|steps| {
            (0..=DOT_STEPS)
                .filter(|step| steps >> step & 1 == 1)
                .map(|step| f32::from(step) / f32::from(DOT_STEPS))
                .collect()
        })
    }

    /// Its end, as a label: "5 s", "16 MiB".
    pub fn axis_label(&self) -> Option<String> {
        let end = self.axis_end?;
        Some(if self.unit == Unit::Millis { exact_time(end) } else { self.unit.format(end).replace(".0 ", " ") })
    }

    /// "−3.94 s", "same"
    pub fn change(&self) -> Option<String> {
        let [before, after] = [self.medians[0]?, self.medians[1]?];
        let sign = if after < before { '−' } else { '+' };
        Some(if before == after {
            "same".to_owned()
        } else {
            format!("{sign}{}", self.unit.format(before.abs_diff(after)))
        })
    }
}

const SAMPLED: [(&str, Metric); 11] = [
    ("duration_ms", Metric::Duration),
    ("trigger_ms", Metric::Phase(Phase::Trigger)),
    ("align_ms", Metric::Phase(Phase::Align)),
    ("sync_ms", Metric::Phase(Phase::Sync)),
    ("async_ms", Metric::Phase(Phase::Async)),
    ("ack_ms", Metric::Phase(Phase::Ack)),
    ("blocking_ms", Metric::Blocking),
    ("state_bytes", Metric::StateSize),
    ("checkpointed_bytes", Metric::CheckpointedSize),
    ("persisted_bytes", Metric::PersistedData),
    ("processed_bytes", Metric::ProcessedData),
];

pub fn completed(job: &Job) -> impl Iterator<Item = &Checkpoint> {
    job.checkpoints
        .iter()
        .map(|checkpoint| &**checkpoint)
        .filter(|checkpoint| checkpoint.status == CheckpointStatus::Completed)
}

/// Goes through each side's `rows` once, for all the metrics.
fn sampled<T>(
    jobs: [&Job; 2],
    rows: [impl Iterator<Item = T>; 2],
    value: impl Fn(Metric, &T) -> Option<u64>,
) -> Vec<Measure> {
    let one_size = jobs.iter().any(|job| job.reports_one_size());
    let mut samples: [[Vec<u64>; 2]; SAMPLED.len()] =
        std::array::from_fn(|_| jobs.map(|job| Vec::with_capacity(job.checkpoints.len())));
    for (side, rows) in rows.into_iter().enumerate() {
        for row in rows {
            for ((_, metric), samples) in SAMPLED.into_iter().zip(&mut samples) {
                if let Some(value) = value(metric, &row) {
                    samples[side].push(value);
                }
            }
        }
    }
    SAMPLED
        .into_iter()
        .zip(samples)
        .map(|((name, metric), samples)| Measure::of_samples(name, metric, one_size, samples))
        .collect()
}

/// Phases are those of the critical path, and blocking is that of the subtask that was blocked longest.
pub fn of_jobs(sides: [&Side; 2], throughput: Throughput) -> Vec<Measure> {
    let jobs = sides.map(|side| &side.job);
    let mut measures = sampled(jobs, jobs.map(completed), |metric, checkpoint| match metric {
        Metric::Phase(phase) => Some(checkpoint.digest.as_ref()?.critical_phases.get(phase)?.0),
        Metric::Blocking => Some(checkpoint.digest.as_ref()?.longest_blocking?.0),
        _ => metric.of_checkpoint(checkpoint),
    });
    let full_size = measures
        .iter()
        .find(|measure| measure.name == "state_bytes")
        .map(|measure| measure.medians)
        .unwrap_or_default();
    let figures = [
        Measure::of_figures(
            ["failure_rate", "Failed", "The share of checkpoints that expired or could not be written."],
            Unit::BasisPoints,
            sides.map(failure_rate),
        ),
        Measure::of_figures(
            ["bytes_per_hour", "Written per hour", "What checkpoints upload, at the pace at which they were taken."],
            Unit::Bytes,
            sides.map(bytes_per_hour),
        ),
        Measure::of_figures(
            [
                "restore_bytes",
                "To restore",
                "What a recovery reads, in-flight data included. Unknown before Flink 1.15.",
            ],
            Unit::Bytes,
            [0, 1].map(|side| full_size[side].filter(|_| !jobs[side].reports_one_size())),
        ),
        Measure::of_figures(
            [
                "initializing_ms",
                "Initializing",
                "The longest that a subtask took to initialize after the latest restore.",
            ],
            Unit::Millis,
            jobs.map(initializing_ms),
        ),
        Measure::of_figures(
            ["records_per_second", "Throughput", "Records read from the sources each second."],
            Unit::RecordsPerSecond,
            sides.map(Side::records_per_second),
        ),
    ];
    let [failures, mut hourly, restore, initializing, mut rate] = figures;
    let shortest_period_ms = sides.iter().filter_map(|side| side.period()).min().map_or(1, |period| period.0.max(1));
    hourly.noise = NOISE_BYTES * (HOUR_MS as u64 / shortest_period_ms).max(1);
    // Only what a bottleneck kept from a side is the change's gain or cost.
    if !matches!(throughput, Throughput::Limited { .. }) {
        rate.noise = u64::MAX;
    }
    measures.insert(1 + Phase::ALL.len(), failures);
    measures.extend([hourly, restore, initializing, rate]);
    if let Some(blocking) = measures.iter_mut().find(|measure| measure.name == "blocking_ms") {
        blocking.meaning = BLOCKING_MEANING;
    }
    measures
}

/// Times are those of the operator's last subtask to acknowledge.
pub fn of_operators(jobs: [&Job; 2], ids: [Option<&str>; 2]) -> Vec<Measure> {
    let rows = [0, 1].map(|side| {
        let mut finder = ids[side].map(OperatorFinder::new);
        completed(jobs[side]).filter_map(move |checkpoint| finder.as_mut()?.find(checkpoint))
    });
    sampled(jobs, rows, |metric, operator: &OperatorDigest| match metric {
        Metric::Blocking => Some(operator.longest_blocking?.0),
        _ => metric.of_operator(operator),
    })
}

fn failure_rate(side: &Side) -> Option<u64> {
    let outcomes = side.outcomes();
    (outcomes.total() > 0).then(|| (outcomes.failed * 10_000).div_ceil(outcomes.total()) as u64)
}

/// From the mean and the period, so that checkpoints that were not recorded do not count as none taken.
fn bytes_per_hour(side: &Side) -> Option<u64> {
    let uploads =
        side.job.checkpoints.iter().filter_map(|checkpoint| checkpoint.sizes.checkpointed.or(checkpoint.sizes.state));
    let (bytes, count) =
        uploads.fold((0_u128, 0_u128), |(bytes, count), upload| (bytes + u128::from(upload.0), count + 1));
    (bytes * HOUR_MS).checked_div(count * u128::from(side.period()?.0))?.try_into().ok()
}

fn initializing_ms(job: &Job) -> Option<u64> {
    job.latest_restore.as_ref()?;
    Some(job.load.values().flat_map(|load| &load.subtasks).filter_map(|subtask| subtask.initializing).max()?.0)
}
