//! The recorded samples of one metric, over time.

use std::collections::{BTreeMap, BTreeSet};

use super::{Error, SharedRecording};
use crate::analysis::placeholder::{Starts, rules_out_placeholder};
use crate::flink::Endpoint;
use crate::flink::decode::{Fact, decode};
use crate::model::{Job, Millis, Operator, Process, ProcessSample, Timestamp, Utilisation};

/// The latest samples that a plot reads: over two days of a JVM's.
const MAX_SAMPLES: usize = 20_000;
/// An operator's samples have a row for each subtask.
const MAX_SUBTASK_ROWS: usize = 1_000_000;
/// Samples of different operators that are this close were taken together.
const SAME_MOMENT: Millis = Millis(5_000);

/// Oldest first, on the JobManager's clock.
pub type Series<T> = Vec<(Timestamp, T)>;

/// Only the samples whose time `is_wanted` are unpacked.
fn series<T>(
    recording: &SharedRecording,
    endpoint: Endpoint,
    most: usize,
    is_wanted: impl Fn(Timestamp) -> bool,
    value: impl Fn(Timestamp, Fact) -> Option<T>,
) -> Result<Series<T>, Error> {
    let answers = recording.blocking_lock().answers(|path| Endpoint::parse(path).as_ref() == Some(&endpoint), most)?;
    let mut samples: Series<T> = Vec::new();
    for packed in answers.into_iter().filter(|packed| is_wanted(packed.fetched_at)) {
        let answer = packed.unpack()?;
        samples.extend(value(answer.fetched_at, decode(&answer)?).map(|value| (answer.fetched_at, value)));
    }
    Ok(samples)
}

/// Reads the disk.
pub fn process_series(recording: &SharedRecording, process: Process) -> Result<Series<ProcessSample>, Error> {
    let sample = |_, fact| if let Fact::ProcessSample(_, sample) = fact { sample } else { None };
    series(recording, Endpoint::ProcessMetrics(process), MAX_SAMPLES, |_| true, sample)
}

fn shares_series<T>(
    recording: &SharedRecording,
    operator: &Operator,
    is_wanted: impl Fn(Timestamp) -> bool,
    value: impl Fn(Timestamp, &BTreeMap<u32, Utilisation>) -> Option<T>,
) -> Result<Series<T>, Error> {
    let most = (MAX_SUBTASK_ROWS / operator.parallelism.max(1) as usize).min(MAX_SAMPLES);
    series(recording, Endpoint::Backpressure(operator.id.clone()), most, is_wanted, |at, fact| match fact {
        Fact::Backpressure(_, by_subtask) => value(at, &by_subtask),
        _ => None,
    })
}

/// Busy, backpressured and idle: of one subtask, or the most of any for the first two and the least for idle.
/// A sample that is only a placeholder has none of the three.
pub fn load_series(
    recording: &SharedRecording,
    job: &Job,
    operator: &Operator,
    subtask: Option<u32>,
) -> Result<Series<[Option<f32>; 3]>, Error> {
    let starts = Starts::of(job);
    let read = |at, by_subtask: &BTreeMap<u32, Utilisation>| {
        let chosen = || {
            by_subtask.iter().filter(|(index, _)| subtask.is_none_or(|own| own == **index)).map(|(_, shares)| *shares)
        };
        let shares = [
            chosen().filter_map(|shares| shares.busy).reduce(f32::max),
            Some(chosen().map(|shares| shares.backpressured).reduce(f32::max)?),
            chosen().filter_map(Utilisation::idle).reduce(f32::min),
        ];
        Some((shares, starts.is_placeholder(at, by_subtask.values().copied())))
    };
    let samples = shares_series(recording, operator, |_| true, read)?;

    // The rest of the job tells a placeholder from an operator that really was fully busy.
    let mut suspects: BTreeSet<Timestamp> =
        samples.iter().filter(|(_, (_, is_suspect))| *is_suspect).map(|(at, _)| *at).collect();
    let around = |at: Timestamp| {
        Timestamp(at.0.saturating_sub_unsigned(SAME_MOMENT.0))..=Timestamp(at.0.saturating_add_unsigned(SAME_MOMENT.0))
    };
    for other in job.operators.iter().filter(|other| other.id != operator.id) {
        if suspects.is_empty() {
            break;
        }
        let is_beside_suspect = |at| suspects.range(around(at)).next().is_some();
        let measured = shares_series(recording, other, is_beside_suspect, |_, by_subtask| {
            by_subtask.values().copied().any(rules_out_placeholder).then_some(())
        })?;
        for (at, ()) in measured {
            suspects.extract_if(around(at), |_| true).for_each(drop);
        }
    }
    let measured = |(at, (shares, _))| (at, if suspects.contains(&at) { [None; 3] } else { shares });
    Ok(samples.into_iter().map(measured).collect())
}
