use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{Long, parse};
use crate::flink::endpoint::INPUT_RATE;
use crate::flink::{Answer, Error};
use crate::model::{Attempt, InputRates, Millis, SubtaskLoad, Utilisation};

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
    accumulated_busy_time: Option<Value>,
    accumulated_idle_time: Option<Value>,
    accumulated_backpressured_time: Option<Value>,
}

impl WireTotals {
    pub fn load_of(&self, attempt: &Attempt, initializing: Option<Millis>) -> SubtaskLoad {
        let (idle, backpressured) =
            (measured(&self.accumulated_idle_time), measured(&self.accumulated_backpressured_time));
        let records_in = self.read_records.count().filter(|_| self.read_records_complete == Some(true));
        // The metrics can be 10 s old, and so can their own times, which is why those are preferred to the clock.
        let by_metrics =
            measured(&self.accumulated_busy_time).map(|busy| busy + idle.unwrap_or(0.0) + backpressured.unwrap_or(0.0));
        let by_clock =
            attempt.ended_at.or(attempt.seen_at).zip(attempt.started_at).map(|(end, start)| end.since(start).0 as f64);
        let running_ms = by_metrics.or(by_clock).filter(|&ms| ms >= MIN_MS_FOR_A_RATE);
        SubtaskLoad {
            initializing,
            records_per_second: records_in.zip(running_ms).map(|(records, ms)| records as f64 / ms * 1e3),
            index: attempt.subtask,
            taskmanager: attempt.taskmanager.clone(),
            // Without the busy time there is no whole to take shares of.
            utilisation: measured(&self.accumulated_busy_time)
                .and_then(|busy| utilisation(Some(busy), idle, backpressured)),
            records_in,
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
    let shares = |s: &WireSubtask| utilisation(measured(&s.busy_ratio), measured(&s.idle_ratio), measured(&s.ratio));
    Ok(subtasks.iter().filter_map(|subtask| Some((subtask.subtask, shares(subtask)?))).collect())
}

pub(super) fn input_rates(answer: &Answer) -> Result<Option<InputRates>, Error> {
    #[derive(Deserialize)]
    struct Wire {
        id: String,
        min: Option<Value>,
        max: Option<Value>,
        sum: Option<Value>,
    }
    let metric = parse::<Vec<Wire>>(answer)?.into_iter().find(|metric| metric.id == INPUT_RATE);
    Ok(metric.and_then(|m| Some(InputRates { min: measured(&m.min)?, max: measured(&m.max)?, sum: measured(&m.sum)? })))
}
