use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{Long, metric_values, parse};
use crate::flink::endpoint::{INPUT_RATE, OUTPUT_RATE};
use crate::flink::{Answer, Error};
use crate::model::{Attempt, InputRates, Millis, Rates, Schedule, SubtaskLoad, Timestamp, Utilisation};

/// At first a task reads faster, to fill its buffers.
const MIN_MS_FOR_A_RATE: f64 = 20_000.0;

/// A Java double, which is the string "NaN" when it was not measured.
fn measured(value: &Option<Value>) -> Option<f64> {
    value.as_ref()?.as_f64().filter(|&number| number >= 0.0)
}

/// A missing metric reads as zero, so a subtask that was neither busy, idle nor backpressured has none.
fn utilisation(busy: Option<f64>, idle: Option<f64>, backpressured: Option<f64>) -> Option<Utilisation> {
    let total: f64 = [busy, idle, backpressured].into_iter().flatten().sum();
    (total > 0.0).then(|| Utilisation {
        busy: busy.map(|busy| (busy / total) as f32),
        backpressured: (backpressured.unwrap_or(0.0) / total.max(1.0)) as f32,
    })
}

/// What an attempt has done since it began. The times are there since Flink 1.16.
#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct WireTotals {
    read_records: Long,
    read_records_complete: Option<bool>,
    write_records: Long,
    write_records_complete: Option<bool>,
    read_bytes: Long,
    read_bytes_complete: Option<bool>,
    write_bytes: Long,
    write_bytes_complete: Option<bool>,
    accumulated_busy_time: Option<Value>,
    accumulated_idle_time: Option<Value>,
    accumulated_backpressured_time: Option<Value>,
}

impl WireTotals {
    pub fn load_of(&self, attempt: &Attempt, status: String, initializing: Option<Millis>) -> SubtaskLoad {
        let (idle, backpressured) =
            (measured(&self.accumulated_idle_time), measured(&self.accumulated_backpressured_time));
        // Until Flink has the metric, it says zero and "not complete".
        let known = |total: Long, is_complete: Option<bool>| if is_complete == Some(true) { total } else { Long(None) };
        let records_in = known(self.read_records, self.read_records_complete).count();
        // The metrics can be 10 s old, and so can their own times, which is why those are preferred to the clock.
        let by_metrics =
            measured(&self.accumulated_busy_time).map(|busy| busy + idle.unwrap_or(0.0) + backpressured.unwrap_or(0.0));
        let by_clock =
            attempt.ended_at.or(attempt.seen_at).zip(attempt.started_at).map(|(end, start)| end.since(start).0 as f64);
        let running_ms = by_metrics.or(by_clock).filter(|&ms| ms >= MIN_MS_FOR_A_RATE);
        let is_legacy_source = self.accumulated_busy_time.as_ref().is_some_and(Value::is_string);
        SubtaskLoad {
            initializing,
            records_per_second: records_in.zip(running_ms).map(|(records, ms)| records as f64 / ms * 1e3),
            index: attempt.subtask,
            taskmanager: attempt.taskmanager.clone(),
            utilisation: match measured(&self.accumulated_busy_time) {
                Some(busy) => utilisation(Some(busy), idle, backpressured),
                // Flink does not measure how busy a legacy source is, so its whole is the time that it has run.
                None => backpressured
                    .zip(running_ms)
                    .filter(|_| is_legacy_source)
                    .map(|(ms, whole_ms)| Utilisation { busy: None, backpressured: (ms / whole_ms).min(1.0) as f32 }),
            },
            records_in,
            records_out: known(self.write_records, self.write_records_complete).count(),
            bytes_in: known(self.read_bytes, self.read_bytes_complete).bytes(),
            bytes_out: known(self.write_bytes, self.write_bytes_complete).bytes(),
            status,
            watermark: None,
            schedule: None,
        }
    }
}

pub(super) fn backpressure(answer: &Answer) -> Result<BTreeMap<u32, Utilisation>, Error> {
    #[derive(Deserialize)]
    struct Wire {
        subtasks: Option<Vec<WireSubtask>>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct WireSubtask {
        subtask: u32,
        ratio: Option<Value>,
        idle_ratio: Option<Value>,
        busy_ratio: Option<Value>,
    }
    let subtasks = parse::<Wire>(answer)?.subtasks.unwrap_or_default();
    let shares = |s: &WireSubtask| {
        // "NaN" shows that the metrics are there, of a source whose busy time Flink does not measure.
        let is_legacy = s.busy_ratio.as_ref().is_some_and(Value::is_string);
        let shares = utilisation(measured(&s.busy_ratio), measured(&s.idle_ratio), measured(&s.ratio));
        shares.or(is_legacy.then_some(Utilisation { busy: None, backpressured: 0.0 }))
    };
    Ok(subtasks.iter().filter_map(|subtask| Some((subtask.subtask, shares(subtask)?))).collect())
}

pub(super) fn rates(answer: &Answer) -> Result<Rates, Error> {
    #[derive(Deserialize)]
    struct Wire {
        id: String,
        min: Option<Value>,
        max: Option<Value>,
        sum: Option<Value>,
    }
    let metrics: Vec<Wire> = parse(answer)?;
    let named = |name: &str| metrics.iter().find(|metric| metric.id == name);
    let input = |m: &Wire| Some(InputRates { min: measured(&m.min)?, max: measured(&m.max)?, sum: measured(&m.sum)? });
    Ok(Rates { input: named(INPUT_RATE).and_then(input), output: named(OUTPUT_RATE).and_then(|m| measured(&m.sum)) })
}

pub(super) fn watermarks(answer: &Answer) -> Result<BTreeMap<u32, Timestamp>, Error> {
    let watermark = |(name, ms): (String, f64)| Some((name.split_once('.')?.0.parse().ok()?, Timestamp(ms as i64)));
    Ok(metric_values(answer)?.into_iter().filter_map(watermark).collect())
}

pub(super) fn schedules(answer: &Answer) -> Result<BTreeMap<u32, Schedule>, Error> {
    #[derive(Deserialize)]
    struct Wire {
        subtasks: Vec<WireSubtask>,
    }
    #[derive(Deserialize)]
    struct WireSubtask {
        subtask: u32,
        timestamps: WireTimes,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "UPPERCASE")]
    struct WireTimes {
        created: Long,
        scheduled: Long,
        deploying: Long,
        initializing: Long,
        running: Long,
        finished: Long,
        canceled: Long,
        failed: Long,
    }
    let schedule = |t: WireTimes| Schedule {
        entered_at: [t.created, t.scheduled, t.deploying, t.initializing, t.running].map(Long::timestamp),
        ended_at: [t.finished, t.canceled, t.failed].into_iter().find_map(Long::timestamp),
    };
    Ok(parse::<Wire>(answer)?.subtasks.into_iter().map(|wire| (wire.subtask, schedule(wire.timestamps))).collect())
}
