//! What happened between checkpoints: restarts, changes, and stretches that were not recorded.

use std::ops::RangeInclusive;

use crate::model::{Checkpoint, Job, Run, TimeRange, Timestamp, counted};

const CLOCK_STEP: &str = "The JobManager's clock went back, so only the checkpoints since then are judged.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub at: Timestamp,
    pub what: String,
    /// The job itself changed, as opposed to restarting its tasks.
    pub is_change: bool,
    /// The time from the event before it to this one, and from this one to the next. For a change, only changes count.
    pub sides: [TimeRange; 2],
}

impl Event {
    /// Whether there are checkpoints to compare on both sides of it.
    pub fn divides(&self, job: &Job) -> bool {
        let (first, last) = (job.checkpoints.first(), job.latest(|checkpoint| checkpoint.status.is_finished()));
        // The sides are ranges of time, which a step of the clock makes overlap.
        job.clock_stepped_back.is_none_or(|step| step.triggered_at < self.at)
            && first
                .zip(last)
                .is_some_and(|(first, last)| first.key.triggered_at < self.at && self.at <= last.key.triggered_at)
    }
}

/// Oldest first.
pub fn events(job: &Job) -> Vec<Event> {
    let runs: Vec<&Run> = job.runs.iter().collect();
    let changes = runs.windows(2).filter_map(|pair| Some((pair[1].unchanged_since?, change(pair[0], pair[1]), true)));
    let failures = job.all_exceptions().into_iter().map(|exception| {
        let is_final = job.state.is_failure() && job.exceptions.first() == Some(exception);
        (
            exception.at,
            format!("{} after {}", if is_final { "Failed" } else { "Restarted" }, exception.root_cause),
            false,
        )
    });
    let step = job.clock_stepped_back.map(|key| (key.triggered_at, CLOCK_STEP.to_owned(), false));
    let position = |at: Timestamp| job.checkpoints_before(at);
    let mut all: Vec<(Timestamp, String, bool)> = changes.chain(failures).chain(step).collect();
    all.sort();
    all.sort_by_cached_key(|(at, ..)| position(*at));

    // Events with no checkpoint between them share their sides.
    let event = |(at, what, is_change): &(Timestamp, String, bool)| {
        let earlier = &all[..all.partition_point(|(other, ..)| position(*other) < position(*at))];
        let later = &all[all.partition_point(|(other, ..)| position(*other) <= position(*at))..];
        let just_before = |at: Timestamp| Timestamp(at.0.saturating_sub(1));
        // A change is compared with the whole run before it, whatever restarts that had.
        let bounds = |(_, _, other_is_change): &&(Timestamp, String, bool)| *other_is_change || !is_change;
        let from = earlier.iter().rfind(bounds).map_or(Timestamp(0), |(at, ..)| *at);
        let until = later.iter().find(bounds).map_or(Timestamp(i64::MAX), |(at, ..)| just_before(*at));
        Event { at: *at, what: what.clone(), is_change: *is_change, sides: [from..=just_before(*at), *at..=until] }
    };
    all.iter().map(event).collect()
}

fn change(before: &Run, after: &Run) -> String {
    let subtasks = |run: &Run| run.operators.iter().map(|operator| operator.parallelism as usize).sum::<usize>();
    // Until a job runs, Flink gives its settings only in part.
    let settings = |run: &Run| run.checkpointing.config().filter(|config| config.state_backend.is_some()).cloned();
    let has_new_settings = settings(before).zip(settings(after)).is_some_and(|(a, b)| a != b);
    let start = match (before.id == after.id, before.started_at == after.started_at) {
        (false, _) => Some(format!("returned as job {}", after.id)),
        (true, false) => Some("started anew, as after a JobManager failover".to_owned()),
        (true, true) => None,
    };
    let is_rescaled = subtasks(after) > 0 && subtasks(before) > 0 && subtasks(before) != subtasks(after);
    let scale =
        is_rescaled.then(|| format!("went from {} to {}", subtasks(before), counted(subtasks(after), "subtask")));
    let settings = has_new_settings.then(|| "has new checkpoint settings".to_owned());
    let parts: Vec<String> = [start, scale, settings].into_iter().flatten().collect();
    format!("The job {}.", if parts.is_empty() { "was rescaled".to_owned() } else { parts.join(", and ") })
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// From the trigger before it to the one after it.
    pub between: TimeRange,
    /// `None` across a new start, where ids say nothing.
    pub ids: Option<RangeInclusive<i64>>,
    pub is_trimmed: bool,
}

impl Gap {
    pub fn describe(&self) -> String {
        let fate = if self.is_trimmed { "trimmed to stay within the size cap" } else { "not recorded" };
        match &self.ids {
            Some(ids) if ids.start() == ids.end() => format!("Checkpoint {} was {fate}", ids.start()),
            Some(ids) => format!("Checkpoints {} to {} were {fate}", ids.start(), ids.end()),
            None => format!("Any checkpoints around this new start were {fate}"),
        }
    }
}

/// Oldest first.
pub fn gaps(job: &Job) -> Vec<Gap> {
    let run_of = |checkpoint: &Checkpoint| job.runs.started_by(checkpoint.key.triggered_at);
    let gap = |before: &Checkpoint, after: &Checkpoint| {
        let (old, new, next_id) = (run_of(before), run_of(after), before.key.id.saturating_add(1));
        let ids = if std::ptr::eq(old, new) {
            Some((after.key.id > next_id).then(|| next_id..=after.key.id - 1)?)
        } else {
            let first_id = new.latest_restore.as_ref().map_or(1, |restore| restore.checkpoint_id.saturating_add(1));
            let saw_both_ends = old.state.has_ended() && [1, first_id].contains(&after.key.id);
            (after.key.id != next_id && !saw_both_ends).then_some(None)?
        };
        let between = before.key.triggered_at..=after.key.triggered_at;
        Some(Gap { ids, is_trimmed: Some(*between.start()) < job.trimmed_until, between })
    };
    job.checkpoints.windows(2).filter_map(|pair| gap(&pair[0], &pair[1])).collect()
}
