//! The forecast in words.

use std::ops::RangeInclusive;

use super::replay::Obstacle;
use super::{Doubt, Outlook};
use crate::model::{Bytes, Job, Millis, Operator};

const MIB: f64 = 1_048_576.0;

impl Outlook<'_> {
    /// It follows the advice to turn unaligned checkpoints on or, if they will not help, stands in for it.
    pub fn sentence(&self, job: &Job) -> String {
        match self {
            Self::Gain { duration, persisted } => {
                format!("Expect checkpoints of {}, with {} more each.", times(duration), sizes(persisted))
            }
            Self::Open(doubt) => doubt.sentence(job),
            Self::NoGain { obstacle, is_certain: true } => {
                format!("Unaligned checkpoints will not help: {}.", obstacle.clause(job))
            }
            Self::NoGain { obstacle, is_certain: false } => {
                format!("Unaligned checkpoints may gain little or nothing: {}.", obstacle.clause(job))
            }
        }
    }
}

impl Doubt<'_> {
    fn sentence(&self, job: &Job) -> String {
        match self {
            Self::Checkpoints => {
                "Too few checkpoints have completed with usable times to forecast the gain.".to_owned()
            }
            Self::Throughput => "The gain cannot be forecast without the job's present throughput.".to_owned(),
            Self::Storage { in_flight } => format!(
                "Each checkpoint would then store about {in_flight} more. The gain depends on the storage's speed, which this job uploads too little to show."
            ),
            Self::Extent => "Expect shorter checkpoints; the measurements do not show by how much.".to_owned(),
            Self::Timers(operator) => {
                format!(
                    "That will not help while {} fires its timers, so the gain cannot be forecast.",
                    name(job, operator)
                )
            }
            Self::LongCall(operator) => format!(
                "That will not help if {} is in one long call, such as a commit, which these measurements do not rule out.",
                name(job, operator)
            ),
        }
    }
}

impl Obstacle<'_> {
    fn clause(&self, job: &Job) -> String {
        match self {
            Self::AlignedEdge(operator) => format!("Flink keeps the edges into {} aligned", name(job, operator)),
            Self::Blocked(operator) => format!("barriers also wait for {} where it has no queue", name(job, operator)),
            Self::LongRecords(operator) => {
                format!("barriers cannot interrupt the slow records in {}", name(job, operator))
            }
            Self::LongCall(operator) => format!("barriers cannot interrupt the long calls in {}", name(job, operator)),
            Self::Flush(operator) => format!("{} takes most of the time to flush", name(job, operator)),
            Self::Snapshot(operator) => {
                format!("{} takes most of the time to snapshot and upload its state", name(job, operator))
            }
            Self::Storage => "the storage is too slow for the data that they would add".to_owned(),
        }
    }
}

fn name<'a>(job: &'a Job, operator: &'a Operator) -> &'a str {
    job.operator_label(&operator.id)
}

/// "120 to 450 ms", "0.8 to 2.1 s"
fn times(range: &RangeInclusive<Millis>) -> String {
    let (unit_ms, unit) = match range.end().0 {
        0..1_000 => (1.0, "ms"),
        1_000..180_000 => (1e3, "s"),
        _ => (60e3, "min"),
    };
    between(range.start().0 as f64 / unit_ms, range.end().0 as f64 / unit_ms, unit)
}

fn sizes(range: &RangeInclusive<Bytes>) -> String {
    let (unit_bytes, unit) = match range.end().0 as f64 / MIB {
        ..1.0 => (1_024.0, "KiB"),
        ..1_024.0 => (MIB, "MiB"),
        _ => (1_024.0 * MIB, "GiB"),
    };
    between(range.start().0 as f64 / unit_bytes, range.end().0 as f64 / unit_bytes, unit)
}

fn between(low: f64, high: f64, unit: &str) -> String {
    let [low, high] = [low, high].map(|value| if value < 10.0 { (value * 10.0).round() / 10.0 } else { value.round() });
    format!("{low} to {high} {unit}")
}
