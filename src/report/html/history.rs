//! The durations of a job's checkpoints over time, for `history.html`. Its size does not grow with their number.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::percent_of;
use crate::analysis::diagnosis::troubles;
use crate::analysis::events::gaps;
use crate::analysis::steps::{exact_time, time_axis_end_ms, time_step_ms};
use crate::model::{Checkpoint, CheckpointStatus, Job, Timestamp, counted, thousands};

/// Checkpoints that fall into one column share a bar.
const COLUMNS: u64 = 200;
const MOST_TIME_MARKS: f64 = 8.0;
const DURATION_MARKS: u64 = 2;
/// A mark's label would be cut off this close to an edge, in percent.
const EDGE_PERCENT: f64 = 3.0;
const MINUTE_MS: f64 = 60_000.0;
const DAY_MS: f64 = 86_400_000.0;

/// `None` without a checkpoint. Savepoints are left out, as they are from every statistic.
pub fn context(job: &Job) -> Option<Value> {
    let checkpoints = || job.checkpoints.iter().map(|c| &**c).filter(|checkpoint| !checkpoint.kind.is_savepoint());
    let elapsed = |checkpoint: &Checkpoint| checkpoint.elapsed(job.as_of).unwrap_or_default();
    // Up to the present, so that it shows when checkpoints have stopped.
    let start = checkpoints().map(|checkpoint| checkpoint.key.triggered_at).min()?;
    let end = checkpoints().map(|checkpoint| checkpoint.key.triggered_at).max()?.max(job.ended_at.unwrap_or(job.as_of));
    let axis = TimeAxis { start, span_ms: end.since(start).0.max(1) };
    let top_ms = time_axis_end_ms(checkpoints().map(|checkpoint| elapsed(checkpoint).0).max()?).max(DURATION_MARKS);

    let mut columns: BTreeMap<u64, Vec<&Checkpoint>> = BTreeMap::new();
    for checkpoint in checkpoints() {
        columns.entry(axis.column(checkpoint.key.triggered_at)).or_default().push(checkpoint);
    }
    let slow: BTreeSet<Timestamp> = troubles(job).iter().map(|trouble| *trouble.start()).collect();
    let bar = |(&column, all): (&u64, &Vec<&Checkpoint>)| {
        let longest = *all.iter().max_by_key(|checkpoint| elapsed(checkpoint))?;
        let failed = all.iter().filter(|checkpoint| checkpoint.status == CheckpointStatus::Failed).count();
        let class = match longest.status {
            CheckpointStatus::Failed => "failed",
            CheckpointStatus::Completed if slow.contains(&longest.key.triggered_at) => "slow",
            CheckpointStatus::Completed => "completed",
            CheckpointStatus::InProgress | CheckpointStatus::Unobserved => "unfinished",
        };
        let what = match all.len() {
            1 => format!(
                "Checkpoint {}: {}, {}",
                longest.key.id,
                longest.status.label().to_lowercase(),
                elapsed(longest)
            ),
            count => format!("{}, {failed} failed, up to {}", counted(count, "checkpoint"), elapsed(longest)),
        };
        // Even the quickest must show beside one that expired.
        let height_ms = elapsed(longest).0.max(top_ms.div_ceil(100));
        Some(json!({
            "x": axis.x(column),
            "y": percent_of((top_ms - height_ms) as f64, top_ms as f64),
            "height": percent_of(height_ms as f64, top_ms as f64),
            "class": class,
            "has_failure": failed > 0,
            "title": format!("{what}, at {}", format_time(longest.key.triggered_at, "%H:%M:%S")),
        }))
    };

    let restarts =
        job.all_exceptions().into_iter().map(|exception| exception.at).filter(|at| (start..=end).contains(at));
    let restarts: BTreeSet<u64> = restarts.map(|at| axis.column(at)).collect();
    let between = |from: Timestamp, until: Timestamp| axis.column(from) + 1..axis.column(until);
    let unrecorded: BTreeSet<u64> =
        gaps(job).iter().flat_map(|gap| between(*gap.between.start(), *gap.between.end())).collect();
    let duration_mark = |n: u64| {
        let ms = top_ms / DURATION_MARKS * n;
        json!({"y": percent_of((top_ms - ms) as f64, top_ms as f64), "label": exact_time(ms)})
    };
    let (count, failed) =
        (checkpoints().count(), checkpoints().filter(|c| c.status == CheckpointStatus::Failed).count());
    Some(json!({
        "caption": format!(
            "{}, {} failed · {} to {} UTC",
            counted(count, "checkpoint"),
            thousands(failed as u64),
            format_time(start, "%Y-%m-%d %H:%M:%S"),
            format_time(end, "%Y-%m-%d %H:%M:%S"),
        ),
        "shares_bars": columns.len() < count,
        "column_width": percent_of(1.0, COLUMNS as f64),
        "bars": columns.iter().filter_map(bar).collect::<Vec<Value>>(),
        "restarts": restarts.iter().map(|&column| axis.x(column)).collect::<Vec<String>>(),
        "unrecorded": unrecorded.iter().map(|&column| axis.x(column)).collect::<Vec<String>>(),
        "duration_marks": (0..=DURATION_MARKS).map(duration_mark).collect::<Vec<Value>>(),
        "time_marks": axis.marks(),
    }))
}

struct TimeAxis {
    start: Timestamp,
    span_ms: u64,
}

impl TimeAxis {
    fn column(&self, at: Timestamp) -> u64 {
        ((at.since(self.start).0 as f64 / self.span_ms as f64 * COLUMNS as f64) as u64).min(COLUMNS - 1)
    }

    fn x(&self, column: u64) -> String {
        percent_of(column as f64, COLUMNS as f64)
    }

    fn marks(&self) -> Vec<Value> {
        let (start_ms, span_ms) = (self.start.0 as f64, self.span_ms as f64);
        let step_ms = time_step_ms((span_ms / MOST_TIME_MARKS).max(1_000.0));
        let pattern = match step_ms {
            DAY_MS.. => "%-d %b",
            _ if span_ms >= DAY_MS => "%-d %b %H:%M",
            MINUTE_MS.. => "%H:%M",
            _ => "%H:%M:%S",
        };
        let times_ms = (0..=MOST_TIME_MARKS as u32).map(|n| ((start_ms / step_ms).ceil() + f64::from(n)) * step_ms);
        let has_room = |ms: &f64| (ms - start_ms) / span_ms * 100.0 <= 100.0 - EDGE_PERCENT;
        let mark = |ms: f64| json!({"x": percent_of(ms - start_ms, span_ms), "label": format_time(Timestamp(ms as i64), pattern)});
        times_ms.filter(has_room).map(mark).collect()
    }
}

fn format_time(at: Timestamp, pattern: &str) -> String {
    at.to_calendar().map(|time| time.strftime(pattern).to_string()).unwrap_or_default()
}
