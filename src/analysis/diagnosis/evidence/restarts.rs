//! When the job restarted, and whether that keeps happening. Flink lists old exceptions for as long as the job runs.

use super::Evidence;
use crate::analysis::diagnosis::Place;
use crate::analysis::diagnosis::known_errors::{Scope, recognise};
use crate::analysis::exceptions::without_ids;
use crate::model::{JobException, Millis, SubtaskRef, Timestamp};

/// Flink's own list has 16.
const JUDGED_EXCEPTIONS: usize = 64;
/// One fault fails several regions of a job at once, and each has its own entry.
const SAME_FAILURE_WITHIN: Millis = Millis(500);
/// A lost TaskManager fails tasks until its heartbeat times out, also those that were restarted onto it.
const SAME_LOSS_WITHIN: Millis = Millis(15_000);
const SAME_LOSS_UNSAVED_WITHIN: Millis = Millis(120_000);
/// Restarts further apart are not a series.
const LONGEST_GAP: Millis = Millis(24 * 3_600_000);
/// A series is over after this many times its usual gap, and this many completed checkpoints.
/// With fewer, the calm must be ten times as long.
const CALM_GAPS: u64 = 3;
const COMPLETED_TO_RECOVER: usize = 3;
/// A gap this many times the usual one is of another order.
const OTHER_ORDER_FACTOR: u64 = 10;
/// Two failures are a series only this close together, and with one cause.
const PAIR_WITHIN: Millis = Millis(15 * 60_000);

/// Failures this close together are one incident, where incidents recur.
const BURST_WITHIN: Millis = Millis(5 * 60_000);

/// Restarts that keep happening.
pub struct Recurrence<'a> {
    /// Newest first, and at least two.
    pub failures: Vec<&'a JobException>,
    pub usual_gap: Millis,
}

impl Recurrence<'_> {
    /// Three failures that are far apart and have nothing in common.
    pub fn is_chance(&self) -> bool {
        let [a, b, c] = self.failures[..] else { return false };
        self.usual_gap > PAIR_WITHIN && ![(a, b), (b, c), (a, c)].into_iter().any(|(x, y)| have_one_cause(x, y))
    }
}

impl<'a> Evidence<'a> {
    /// Newest first.
    pub fn exceptions(&self) -> impl Iterator<Item = &'a JobException> + Clone {
        let all = &self.job.exceptions;
        all[all.partition_point(|exception| exception.at > self.job.as_of)..].iter().take(JUDGED_EXCEPTIONS)
    }

    pub fn restarted_at(&self) -> Option<Timestamp> {
        let restored_at = self.job.latest_restore.as_ref().map(|restore| restore.restored_at);
        self.exceptions().next().map(|exception| exception.at).max(restored_at)
    }

    pub fn restarted_between(&self, from: Timestamp, until: Timestamp) -> bool {
        let restored_at = self.job.latest_restore.as_ref().map(|restore| restore.restored_at);
        self.exceptions().map(|exception| exception.at).chain(restored_at).any(|at| (from..=until).contains(&at))
    }

    pub fn completed_since(&self, time: Timestamp) -> usize {
        let since = self.history.iter().rev().take_while(|checkpoint| checkpoint.key.triggered_at > time);
        since.filter(|checkpoint| checkpoint.is_completed_checkpoint()).count()
    }

    /// The exception that began each restart, newest first.
    pub fn failures(&self, is_from_checkpoints: bool) -> Vec<&'a JobException> {
        let mut failures: Vec<&JobException> = Vec::new();
        for earlier in self.exceptions().filter(|exception| exception.is_from_checkpoints == is_from_checkpoints) {
            failures.pop_if(|later| self.is_same_failure(earlier, later));
            failures.push(earlier);
        }
        failures
    }

    fn is_same_failure(&self, earlier: &JobException, later: &JobException) -> bool {
        let gap = later.at.since(earlier.at);
        let is_recorded = self.history.first().is_some_and(|first| first.key.triggered_at <= earlier.at);
        let saved_nothing = || is_recorded && self.completed_since(earlier.at) == self.completed_since(later.at);
        gap <= SAME_FAILURE_WITHIN
            || ((gap <= SAME_LOSS_WITHIN || (gap <= SAME_LOSS_UNSAVED_WITHIN && saved_nothing()))
                && is_lost_process(earlier)
                && is_lost_process(later))
    }

    /// Where most of these were thrown, in words and as a place.
    pub fn place_of(&self, exceptions: &[&JobException]) -> (String, Place) {
        let nowhere = ("the job".to_owned(), Place::default());
        let Some(latest) = exceptions.first() else { return nowhere };
        let is_on_one_taskmanager = exceptions.iter().all(|other| other.taskmanager == latest.taskmanager);
        let taskmanager = latest.taskmanager.clone().filter(|_| is_on_one_taskmanager);
        // The task that is named was only the first to notice.
        if is_lost_process(latest) {
            return taskmanager.map_or(nowhere, |id| (id.to_string(), Place::taskmanager(&id)));
        }
        let Some((name, index)) = &latest.task else { return nowhere };
        let alike =
            exceptions.iter().filter(|other| other.task.as_ref().is_some_and(|(other, _)| other == name)).count();
        match self.job.operator_named(name).filter(|_| alike * 2 > exceptions.len()) {
            Some(operator) if exceptions.iter().all(|other| other.task == latest.task) => {
                let subtask = SubtaskRef { operator: operator.id.clone(), index: *index, taskmanager };
                (self.describe(&subtask), Place::from(&subtask))
            }
            Some(operator) => {
                let (label, place) = (self.label(&operator.id), Place::operator(&operator.id));
                (
                    if alike == exceptions.len() { label.to_owned() } else { format!("the job, mostly in {label},") },
                    place,
                )
            }
            None => nowhere,
        }
    }

    pub fn recurrence(&self, is_from_checkpoints: bool) -> Option<Recurrence<'a>> {
        let all = self.failures(is_from_checkpoints);
        // The short gaps within bursts would hide the long ones between them.
        let bursts = all.chunk_by(|later, earlier| later.at.since(earlier.at) <= BURST_WITHIN);
        let incidents: Vec<&JobException> = bursts.filter_map(|burst| burst.last().copied()).collect();
        self.series(&all).or_else(|| self.series(&incidents))
    }

    fn series(&self, all: &[&'a JobException]) -> Option<Recurrence<'a>> {
        let gaps: Vec<u64> = all.windows(2).map(|pair| pair[0].at.since(pair[1].at).0).collect();
        let calm = self.now.since(all.first()?.at);
        // The longest series up to the latest restart whose gaps are of one order, so that old ones do not join it.
        let series = (1..=gaps.len()).rev().find_map(|count| {
            let mut sorted = gaps[..count].to_vec();
            sorted.sort_unstable();
            let (usual_ms, longest_ms) = (sorted[(count - 1) / 2], sorted[count - 1]);
            let is_regular = longest_ms <= LONGEST_GAP.0 && longest_ms / OTHER_ORDER_FACTOR <= usual_ms;
            is_regular.then_some((count + 1, Millis(usual_ms)))
        });
        let (count, usual_gap) = series?;
        let is_a_series =
            count > 2 || (usual_gap <= PAIR_WITHIN && have_one_cause(all[0], all[1]) && !is_lost_process(all[0]));
        let completed = if self.interval.is_some() { self.completed_since(all[0].at) } else { COMPLETED_TO_RECOVER };
        let calm_gaps = if completed >= COMPLETED_TO_RECOVER { CALM_GAPS } else { CALM_GAPS * OTHER_ORDER_FACTOR };
        let is_over = completed > 0 && calm.0 / calm_gaps > usual_gap.0;
        (is_a_series && !is_over && calm <= LONGEST_GAP)
            .then(|| Recurrence { failures: all[..count].to_vec(), usual_gap })
    }
}

fn have_one_cause(a: &JobException, b: &JobException) -> bool {
    without_ids(&a.root_cause) == without_ids(&b.root_cause) || (is_lost_process(a) && is_lost_process(b))
}

fn is_lost_process(exception: &JobException) -> bool {
    recognise(&exception.trace).is_some_and(|error| error.scope == Scope::LostProcess)
}
