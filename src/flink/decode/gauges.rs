use serde::Deserialize;
use serde_json::Value;

use super::parse;
use crate::flink::gauge_names::{EMITTED, MAILBOX_LATENCY, OUTPUT_WATERMARK, PENDING, SPLIT_WATERMARK, TIMERS};
use crate::flink::{Answer, Error, GaugeNames};
use crate::model::{Gauges, Millis, NO_WATERMARK, Timestamp};

/// Of one subtask, with `value`, or else of all.
#[derive(Deserialize)]
struct Wire {
    id: String,
    value: Option<String>,
    max: Option<Value>,
    sum: Option<Value>,
}

pub fn gauge_names(answer: &Answer) -> Result<GaugeNames, Error> {
    Ok(GaugeNames(parse::<Vec<Wire>>(answer)?.into_iter().map(|metric| metric.id).collect()))
}

fn watermark(ms: f64) -> Option<Timestamp> {
    Some(Timestamp(ms as i64)).filter(|&at| at != NO_WATERMARK)
}

pub(super) fn gauges(answer: &Answer) -> Result<Gauges, Error> {
    let mut gauges = Gauges { read_at: answer.fetched_at, ..Gauges::default() };
    for Wire { id, value, max, sum } in parse::<Vec<Wire>>(answer)? {
        let (max, sum) = (max.and_then(|max| max.as_f64()), sum.and_then(|sum| sum.as_f64()).filter(|&sum| sum >= 0.0));
        if id == MAILBOX_LATENCY {
            gauges.mailbox_latency = max.filter(|&ms| ms >= 0.0).map(|ms| Millis(ms as u64));
        } else if id == TIMERS {
            gauges.timers_per_second = sum;
        } else if id.ends_with(PENDING) {
            gauges.pending_records = sum.map(|records| records as u64);
        } else if id.ends_with(EMITTED) {
            gauges.source_records_per_second = sum;
        } else if let Some((_, split)) = id.strip_suffix(SPLIT_WATERMARK).and_then(|id| id.split_once(".split.")) {
            gauges.split_watermarks.extend(max.map(|ms| (split.to_owned(), watermark(ms))));
        } else if let Some((index, _)) = id.strip_suffix(OUTPUT_WATERMARK).and_then(|id| id.split_once('.'))
            && let (Ok(index), Some(Ok(ms))) = (index.parse(), value.map(|text| text.parse()))
        {
            // In a chain, the operators before the one that assigns watermarks have none.
            let furthest = gauges.subtask_watermarks.entry(index).or_default();
            *furthest = watermark(ms).max(*furthest);
        }
    }
    Ok(gauges)
}
