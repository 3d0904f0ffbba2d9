//! A thread dump, grouped by identical stack.

use super::search::Search;
use std::cmp::Reverse;
use std::collections::HashMap;

use crate::model::{Job, Operator, Thread};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StackGroup {
    /// Positions in the dump, task threads first.
    pub threads: Vec<usize>,
    /// How many of them run a subtask of the job.
    pub tasks: usize,
}

/// Whether it is the thread that processes the records of one of this operator's subtasks, and of which.
/// The name is all that there is to go by, so another job's operator of the same name and width looks the same.
pub fn subtask_of(thread: &Thread, operator: &Operator) -> Option<u32> {
    let task = thread.task.as_ref().filter(|task| task.parallelism == operator.parallelism)?;
    (task.title.strip_prefix("Legacy Source Thread - ").unwrap_or(&task.title) == operator.name.full())
        .then_some(task.subtask)
}

/// Those of the job's tasks first, and then the largest. `search` keeps the threads whose text has every word.
pub fn by_stack(threads: &[Thread], job: &Job, search: &str) -> Vec<StackGroup> {
    let search = Search::new(search);
    let mut groups: HashMap<(&str, &[String]), StackGroup> = HashMap::new();
    for (n, thread) in threads.iter().enumerate() {
        if search.finds([&thread.text]) {
            let group =
                groups.entry((&thread.state, &thread.frames)).or_insert(StackGroup { threads: Vec::new(), tasks: 0 });
            let is_task = job.operators.iter().any(|operator| subtask_of(thread, operator).is_some());
            group.threads.insert(if is_task { group.tasks } else { group.threads.len() }, n);
            group.tasks += usize::from(is_task);
        }
    }
    let mut groups: Vec<StackGroup> = groups.into_values().collect();
    groups.sort_by_key(|group| (group.tasks == 0, Reverse(group.threads.len()), group.threads[0]));
    groups
}
