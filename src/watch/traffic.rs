//! A side's throughput and backpressure, from the samples of its own time.

use super::Error;
use crate::analysis::compare::{Side, Traffic};
use crate::analysis::placeholder::Starts;
use crate::flink::Endpoint;
use crate::flink::decode::{Fact, decode};
use crate::model::{Millis, Timestamp};
use crate::store::Recording;

/// Of each operator. They are spread over the side, however long it is.
const MAX_SAMPLES: usize = 64;
/// A sample averages over the minute before it, so an earlier one is mostly of the time before the side.
const HALF_A_SAMPLE: Millis = Millis(30_000);
/// The JobManager's metrics are up to this old.
const METRIC_LAG: Millis = Millis(15_000);

/// Reads the disk.
pub fn sampled_traffic(recording: &Recording, side: &Side) -> Result<Traffic, Error> {
    let (job, (start, end)) = (&side.job, side.span.clone().into_inner());
    let later = |at: Timestamp, time: Millis| Timestamp(at.0.saturating_add_unsigned(time.0));
    let stretch = later(start, HALF_A_SAMPLE.min(end.since(start)))..=later(end, METRIC_LAG);
    let starts = Starts::of(job);
    // In a task's first minute, Flink divides what it has counted by a whole one.
    let is_measured = |at: Timestamp| {
        !starts.is_just_before(at) && !starts.is_just_before(Timestamp(at.0.saturating_sub_unsigned(METRIC_LAG.0)))
    };
    let mean = |endpoint: Endpoint, value: fn(Fact) -> Option<f64>| {
        let answers = recording.answers_during(
            |path| Endpoint::parse(path).as_ref() == Some(&endpoint),
            &stretch,
            MAX_SAMPLES,
        )?;
        let mut values: Vec<f64> = Vec::new();
        for answer in answers.iter().filter(|answer| is_measured(answer.fetched_at)) {
            values.extend(value(decode(answer)?));
        }
        Ok::<_, Error>((!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64))
    };

    let rates = job.first_readers().map(|operator| mean(Endpoint::Rates(operator.id.clone()), records_in));
    let rates = rates.collect::<Result<Vec<Option<f64>>, Error>>()?;
    let sources = job.operators.iter().filter(|operator| operator.is_source());
    let shares = sources.map(|source| mean(Endpoint::Backpressure(source.id.clone()), most_backpressured));
    let shares = shares.collect::<Result<Vec<Option<f64>>, Error>>()?;
    Ok(Traffic {
        records_per_second: rates.into_iter().reduce(|a, b| Some(a? + b?)).flatten(),
        is_lifelong: false,
        backpressured: shares.into_iter().flatten().reduce(f64::max).map(|share| share as f32),
    })
}

fn records_in(fact: Fact) -> Option<f64> {
    if let Fact::Rates(_, rates) = fact { Some(rates.input?.sum) } else { None }
}

fn most_backpressured(fact: Fact) -> Option<f64> {
    let Fact::Backpressure(_, by_subtask) = fact else { return None };
    by_subtask.values().map(|shares| f64::from(shares.backpressured)).reduce(f64::max)
}
