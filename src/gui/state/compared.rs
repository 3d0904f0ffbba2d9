//! Which jobs the Compare page sets against each other.

use super::JobKey;
use crate::analysis::focus;
use crate::model::{Job, TimeRange, Timestamp};

#[derive(Clone)]
pub struct ChosenSide {
    pub key: JobKey,
    /// What the page starts with.
    pub range: Option<TimeRange>,
    /// Tells this choice from any other, also of the same job.
    pub instance: u64,
}

#[derive(Default)]
pub struct ComparedJobs {
    /// Before, and after.
    pub sides: [Option<ChosenSide>; 2],
    /// Before is a pinned snapshot, and whichever live job is opened becomes After.
    pub follows_live_job: bool,
}

impl ComparedJobs {
    pub fn keys(&self) -> [Option<&JobKey>; 2] {
        self.sides.each_ref().map(|side| Some(&side.as_ref()?.key))
    }

    pub fn choose(&mut self, side: usize, key: Option<JobKey>, range: Option<TimeRange>) {
        self.sides[side] = key.map(|key| ChosenSide { key, range, instance: fastrand::u64(..) });
        self.follows_live_job = false;
    }

    /// Makes the job one of the sides. A live job is what came after; a snapshot fills the first free side.
    pub fn offer(&mut self, key: JobKey) {
        if !self.keys().contains(&Some(&key)) {
            let is_after = key.is_live() || matches!(self.keys(), [Some(_), None]);
            self.choose(usize::from(is_after), Some(key), None);
        }
    }

    /// A live job is compared with itself from now on, and a snapshot with `live`.
    pub fn pin_baseline(&mut self, key: JobKey, job: &Job, live: Option<JobKey>) {
        if key.is_live() {
            let last = focus::overdue(job)
                .or(job.latest(|checkpoint| checkpoint.status.is_finished()))
                .map_or(job.as_of, |checkpoint| checkpoint.key.triggered_at);
            let ranges = [Timestamp(0)..=last, Timestamp(last.0.saturating_add(1))..=Timestamp(i64::MAX)];
            return self.compare_stretches(&key, ranges);
        }
        self.choose(0, Some(key), None);
        self.choose(1, live, None);
        self.follows_live_job = true;
    }

    pub fn compare_stretches(&mut self, key: &JobKey, ranges: [TimeRange; 2]) {
        ranges.into_iter().enumerate().for_each(|(side, range)| self.choose(side, Some(key.clone()), Some(range)));
    }

    pub fn note_opened(&mut self, key: &JobKey) {
        if self.follows_live_job && key.is_live() && self.keys()[1] != Some(key) {
            self.choose(1, Some(key.clone()), None);
            self.follows_live_job = true;
        }
    }

    pub fn swap(&mut self) {
        self.sides.reverse();
        self.follows_live_job = false;
    }
}
