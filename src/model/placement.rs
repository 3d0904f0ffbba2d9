use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{OperatorId, TimeRange, Timestamp};

/// Flink keeps this many earlier attempts of a subtask by default, and logs an error when asked for any other.
const ATTEMPTS_IN_FLINK: u32 = 16;

/// One execution of a subtask. A restart begins a new one, perhaps on another TaskManager.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    pub subtask: u32,
    pub number: u32,
    pub taskmanager: Option<Arc<str>>,
    /// `None` if it was never deployed.
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// When the JobManager described it.
    pub seen_at: Option<Timestamp>,
    /// It reached the end of its input, as opposed to failing or being cancelled.
    pub finished: bool,
}

/// A sort key for ids that puts tm-9 before tm-10, and an empty one last.
pub fn natural_order(id: &str) -> (bool, &str, usize, &str) {
    (id.is_empty(), id.trim_end_matches(|c: char| c.is_ascii_digit()), id.len(), id)
}

/// Where each subtask ran, over time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement(HashMap<OperatorId, BTreeMap<(u32, u32), Attempt>>);

impl Placement {
    pub fn insert(&mut self, operator: OperatorId, attempts: Vec<Attempt>) {
        self.0.entry(operator).or_default().extend(attempts.into_iter().map(|a| ((a.subtask, a.number), a)));
    }

    /// Those that were seen, oldest first.
    pub fn attempts(&self, operator: &str, subtask: u32) -> impl DoubleEndedIterator<Item = &Attempt> {
        let seen = self.0.get(operator).into_iter();
        seen.flat_map(move |attempts| attempts.range((subtask, 0)..=(subtask, u32::MAX))).map(|(_, attempt)| attempt)
    }

    /// Once for each attempt.
    pub fn taskmanagers(&self) -> impl Iterator<Item = &Arc<str>> {
        self.0.values().flat_map(BTreeMap::values).filter_map(|attempt| attempt.taskmanager.as_ref())
    }

    /// Whether these say nothing new of where subtasks run.
    pub fn knows(&self, operator: &str, attempts: &[Attempt]) -> bool {
        let known = |new: &Attempt| self.0.get(operator)?.get(&(new.subtask, new.number));
        attempts
            .iter()
            .all(|new| known(new).is_some_and(|known| Attempt { seen_at: new.seen_at, ..known.clone() } == *new))
    }

    /// The attempt that was current at `time`, or `None` if it may have been one that we never saw.
    pub fn attempt_at(&self, operator: &str, subtask: u32, time: Timestamp) -> Option<&Attempt> {
        let mut successor: Option<&Attempt> = None;
        for attempt in self.attempts(operator, subtask).rev() {
            if attempt.started_at.is_some_and(|start| start <= time) {
                let none_unseen = successor.is_none_or(|next| next.number - 1 == attempt.number);
                let was_current = match attempt.ended_at {
                    Some(end) => time <= end || (attempt.finished && none_unseen),
                    None => none_unseen || attempt.seen_at >= Some(time),
                };
                return was_current.then_some(attempt);
            }
            successor = Some(attempt);
        }
        None
    }

    fn attempts_after(&self, operator: &str, attempt: &Attempt) -> u32 {
        self.attempts(operator, attempt.subtask).next_back().map_or(0, |newest| newest.number - attempt.number)
    }

    /// Without the attempts that Flink has forgotten too, unless `is_needed` for their time. `None` if there are none.
    pub fn without_old_attempts(&self, is_needed: impl Fn(&TimeRange) -> bool) -> Option<Self> {
        let thin = |operator: &str, attempts: &BTreeMap<(u32, u32), Attempt>| {
            let nexts = attempts.values().skip(1).map(Some).chain([None]);
            let kept = attempts.iter().zip(nexts).filter_map(|((&key, attempt), next)| {
                if self.attempts_after(operator, attempt) <= ATTEMPTS_IN_FLINK {
                    return Some((key, attempt.clone()));
                }
                // Its successor may go, so it must say by itself until when it ran.
                let replaced_at =
                    next.filter(|next| next.number - 1 == attempt.number).and_then(|next| next.started_at);
                let seen_at = attempt.seen_at.max(replaced_at.map(|at| Timestamp(at.0 - 1)));
                let until = attempt.ended_at.filter(|_| !attempt.finished).or(seen_at)?;
                is_needed(&(attempt.started_at?..=until)).then(|| (key, Attempt { seen_at, ..attempt.clone() }))
            });
            kept.collect()
        };
        let is_old = |(operator, attempts): (&OperatorId, &BTreeMap<(u32, u32), Attempt>)| {
            attempts.len() > ATTEMPTS_IN_FLINK as usize
                && attempts.values().any(|attempt| self.attempts_after(operator, attempt) > ATTEMPTS_IN_FLINK)
        };
        let thinned = || Self(self.0.iter().map(|(id, attempts)| (id.clone(), thin(id, attempts))).collect());
        self.0.iter().any(is_old).then(thinned)
    }

    /// For each subtask, the newest attempt not seen yet that may have run after `since`,
    /// as (operator, subtask, attempt).
    pub fn unseen_attempts(&self, since: Timestamp) -> Vec<(OperatorId, u32, u32)> {
        let mut unseen: Vec<(OperatorId, u32, u32)> = Vec::new();
        for (operator, attempts) in &self.0 {
            let mut done_with: Option<u32> = None;
            for (&(subtask, number), attempt) in attempts.iter().rev() {
                let is_last_in_flink = number == 0 || self.attempts_after(operator, attempt) >= ATTEMPTS_IN_FLINK;
                if done_with == Some(subtask)
                    || is_last_in_flink
                    || attempt.started_at.is_some_and(|start| start <= since)
                {
                    done_with = Some(subtask);
                } else if !attempts.contains_key(&(subtask, number - 1)) {
                    unseen.push((operator.clone(), subtask, number - 1));
                    done_with = Some(subtask);
                }
            }
        }
        unseen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attempt(number: u32, taskmanager: &str, start: i64, seen: i64) -> Attempt {
        Attempt {
            subtask: 0,
            number,
            taskmanager: Some(taskmanager.into()),
            started_at: Some(Timestamp(start)),
            ended_at: None,
            seen_at: Some(Timestamp(seen)),
            finished: false,
        }
    }

    #[test]
    fn time_that_an_unseen_attempt_may_cover_has_no_taskmanager() {
        let mut placement = Placement::default();
        placement.insert("v".into(), vec![attempt(1, "a", 100, 150), attempt(3, "c", 300, 350)]);
        let at = |p: &Placement, time| p.attempt_at("v", 0, Timestamp(time)).map(|a| a.number);
        assert_eq!([50, 120, 180, 400].map(|time| at(&placement, time)), [None, Some(1), None, Some(3)]);
        assert_eq!(placement.unseen_attempts(Timestamp(120)), [("v".into(), 0, 2)]);

        placement.insert("v".into(), vec![attempt(2, "b", 200, 250)]);
        assert_eq!([180, 280].map(|time| at(&placement, time)), [Some(1), Some(2)]);
        assert_eq!(placement.unseen_attempts(Timestamp(120)), []);
    }
}
