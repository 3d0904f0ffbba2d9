//! A job's exceptions, grouped by root cause.

use super::search::Search;
use std::collections::HashMap;

use crate::model::{Job, JobException};

/// A shorter number, such as an HTTP status, is part of the cause; a longer one is an id, a port or a time.
const MIN_ID_CHARS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occurrence {
    pub exception: JobException,
    /// It was thrown while the job was already restarting for another.
    pub is_concurrent: bool,
}

/// Never empty.
pub type Group = Vec<Occurrence>;

/// The latest group first, and in each the latest first. `search` keeps those whose trace or place has every word.
pub fn by_root_cause(job: &Job, search: &str) -> Vec<Group> {
    let (search, mut groups) = (Search::new(search), Vec::<Group>::new());
    let mut positions: HashMap<String, usize> = HashMap::new();
    for first in job.all_exceptions() {
        for (n, exception) in
            [first].into_iter().chain(&first.concurrent).enumerate().filter(|(_, e)| has_words(e, &search))
        {
            let position = *positions.entry(without_ids(&exception.root_cause)).or_insert(groups.len());
            groups.resize_with(groups.len().max(position + 1), Vec::new);
            let exception = JobException { concurrent: Vec::new(), ..exception.clone() };
            groups[position].push(Occurrence { exception, is_concurrent: n > 0 });
        }
    }
    groups
}

fn has_words(exception: &JobException, search: &Search) -> bool {
    let task = exception.task.as_ref().map_or("", |(name, _)| name);
    search.finds([task, exception.taskmanager.as_deref().unwrap_or_default(), &exception.trace])
}

pub(super) fn without_ids(cause: &str) -> String {
    let is_id = |word: &str| {
        word.len() >= MIN_ID_CHARS && word.bytes().any(|byte| byte.is_ascii_digit()) && !word.ends_with("Exception")
    };
    cause.split(|c: char| !c.is_alphanumeric()).filter(|word| !is_id(word)).collect::<Vec<&str>>().join(" ")
}
