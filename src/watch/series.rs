//! The recorded samples of one metric, over time.

use super::{Error, SharedRecording};
use crate::flink::Endpoint;
use crate::flink::decode::{Fact, decode};
use crate::model::{OperatorId, Process, ProcessSample, Timestamp, Utilisation};

/// The latest samples that a plot reads: over two days of a JVM's.
const MAX_SAMPLES: usize = 20_000;
/// An operator's samples have a row for each subtask.
const MAX_SUBTASK_ROWS: usize = 1_000_000;

/// Oldest first, on the JobManager's clock.
pub type Series<T> = Vec<(Timestamp, T)>;

fn series<T>(
    recording: &SharedRecording,
    endpoint: Endpoint,
    most: usize,
    value: impl Fn(Fact) -> Option<T>,
) -> Result<Series<T>, Error> {
    let answers = recording.blocking_lock().answers(|path| Endpoint::parse(path).as_ref() == Some(&endpoint), most)?;
    let mut samples: Series<T> = Vec::new();
    for packed in answers {
        let answer = packed.unpack()?;
        samples.extend(value(decode(&answer)?).map(|value| (answer.fetched_at, value)));
    }
    Ok(samples)
}

/// Reads the disk.
pub fn process_series(recording: &SharedRecording, process: Process) -> Result<Series<ProcessSample>, Error> {
    series(recording, Endpoint::ProcessMetrics(process), MAX_SAMPLES, |fact| match fact {
        Fact::ProcessSample(_, sample) => sample,
        _ => None,
    })
}

/// Busy, backpressured and idle: of one subtask, or the most of any for the first two and the least for idle.
pub fn load_series(
    recording: &SharedRecording,
    operator: OperatorId,
    parallelism: u32,
    subtask: Option<u32>,
) -> Result<Series<[Option<f32>; 3]>, Error> {
    let most = (MAX_SUBTASK_ROWS / parallelism.max(1) as usize).min(MAX_SAMPLES);
    series(recording, Endpoint::Backpressure(operator), most, |fact| {
        let Fact::Backpressure(_, by_subtask) = fact else { return None };
        let chosen = || {
            by_subtask.iter().filter(|(index, _)| subtask.is_none_or(|own| own == **index)).map(|(_, shares)| *shares)
        };
        let backpressured = chosen().map(|shares| shares.backpressured).reduce(f32::max)?;
        Some([
            chosen().filter_map(|shares| shares.busy).reduce(f32::max),
            Some(backpressured),
            chosen().filter_map(Utilisation::idle).reduce(f32::min),
        ])
    })
}
