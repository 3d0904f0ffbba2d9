//! When a suspect is next in the phase that holds checkpoints up, so that its stacks are taken then.

use super::QUEUES;
use crate::analysis::diagnosis::candidate::{Candidate, Explains, Portion};
use crate::analysis::diagnosis::evidence::Evidence;
use crate::analysis::diagnosis::fault::Fault;
use crate::analysis::diagnosis::harm::SLOW_FLOOR;
use crate::analysis::stats::median;
use crate::model::{Millis, TimeRange, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// It is so all the time.
    Any,
    /// From `start` for `length`, and again every `period` if every checkpoint is slow.
    Phase { start: Timestamp, length: Millis, period: Option<Millis> },
    /// Only some checkpoints are slow, and none is now.
    Unknown,
}

impl Moment {
    pub(super) fn of(evidence: &Evidence<'_>, candidate: &Candidate) -> Self {
        let is_regular = evidence.recoveries() == 0;
        let Explains::Time(portions) = &candidate.explains else { return Self::Any };
        if matches!(candidate.fault, Fault::Stuck | Fault::HungUpload)
            || (is_regular && QUEUES.contains(&candidate.fault))
        {
            return Self::Any;
        }
        // Of each checkpoint, the step that cost it the most.
        let longest = portions
            .chunk_by(|a, b| a.checkpoint == b.checkpoint)
            .filter_map(|same| same.iter().max_by(|a, b| a.cost_ms.total_cmp(&b.cost_ms)));
        let spans: Vec<[u64; 2]> = longest.filter_map(|portion| span_ms(evidence, candidate.fault, portion)).collect();
        let [Some(offset_ms), Some(length_ms)] = [0, 1].map(|n| median(spans.iter().rev().take(5).map(|span| span[n])))
        else {
            return Self::Any;
        };
        let mut latest = evidence.history.iter().rev().filter(|checkpoint| !checkpoint.kind.is_savepoint());
        let spacings = evidence
            .recent
            .windows(2)
            .rev()
            .take(5)
            .map(|pair| pair[1].key.triggered_at.since(pair[0].key.triggered_at).0);
        let period = median(spacings).map(Millis).or(evidence.period()).filter(|_| is_regular);
        match latest.next().filter(|c| is_regular || (!c.status.is_finished() && evidence.elapsed(c) >= SLOW_FLOOR)) {
            Some(latest) => {
                let start = Timestamp(latest.key.triggered_at.0.saturating_add_unsigned(offset_ms));
                Self::Phase { start, length: Millis(length_ms), period }
            }
            None => Self::Unknown,
        }
    }

    /// What is left of the phase under way, if that is enough for `needed` or a half of it, or else the next one.
    pub fn next(self, now: Timestamp, needed: Millis) -> Option<TimeRange> {
        let after = |time: Timestamp, ms: u64| Timestamp(time.0.saturating_add_unsigned(ms));
        let (start, length, period) = match self {
            Self::Any => return Some(now..=Timestamp(i64::MAX)),
            Self::Unknown => return None,
            Self::Phase { start, length, period } => (start, length, period),
        };
        let last_chance = after(start, length.saturating_sub(needed).0.max(length.0 / 2));
        let skipped_ms = match now.since(last_chance).0 {
            0 => 0,
            late_ms => late_ms.checked_next_multiple_of(period?.0)?,
        };
        Some(after(start, skipped_ms).max(now)..=after(start, skipped_ms.saturating_add(length.0)))
    }
}

/// How long after its checkpoint's trigger it began, and how long it took.
fn span_ms(evidence: &Evidence<'_>, fault: Fault, portion: &Portion) -> Option<[u64; 2]> {
    let checkpoint = evidence.job.checkpoint(portion.checkpoint)?;
    let cost_ms = portion.cost_ms as u64;
    Some(match portion.step {
        Some(step) => [
            checkpoint.critical_path().iter().take(step).fold(0, |ms: u64, charge| ms.saturating_add(charge.time.0)),
            cost_ms,
        ],
        None if fault == Fault::SlowFinalization => [checkpoint.last_ack()?.1.end_to_end.0, cost_ms],
        // It never finished, so it was held up towards its end.
        None => [cost_ms / 2, cost_ms / 2],
    })
}
