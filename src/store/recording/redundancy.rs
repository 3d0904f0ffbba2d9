//! Which answers need not be kept, because a later one and an earlier one together say all that they did.

use std::collections::HashMap;

use crate::flink::decode::Fact;
use crate::model::{Checkpoint, Restore, Timestamp};
use crate::store::sqlite::database::AnswerId;

/// Of one run.
#[derive(Default)]
pub struct Redundancy {
    /// By path, the latest answer, if nothing but its counters had moved.
    counters: HashMap<String, AnswerId>,
    checkpoints: Window<Listed>,
    exceptions: Window<Timestamp>,
}

#[derive(PartialEq)]
enum Listed {
    Checkpoint(Box<Checkpoint>),
    Restore(Restore),
}

/// Flink lists only the last few of some things, so consecutive answers mostly overlap.
struct Window<T> {
    kept: Vec<T>,
    latest: Option<(AnswerId, Vec<T>)>,
}

impl<T> Default for Window<T> {
    fn default() -> Self {
        Self { kept: Vec::new(), latest: None }
    }
}

impl<T: PartialEq> Window<T> {
    /// `updates` says whether its first item is a later state of its second.
    fn advance(&mut self, id: AnswerId, items: Vec<T>, updates: impl Fn(&T, &T) -> bool) -> Option<AnswerId> {
        let (previous_id, previous) = self.latest.replace((id, items))?;
        let items = self.latest.iter().flat_map(|(_, items)| items);
        if previous
            .iter()
            .all(|old| self.kept.contains(old) || items.clone().any(|new| new == old || updates(new, old)))
        {
            return Some(previous_id);
        }
        self.kept = previous;
        None
    }
}

impl Redundancy {
    /// The earlier answer that this one makes redundant, if any.
    pub fn displaced_by(
        &mut self,
        id: AnswerId,
        path: &str,
        fact: &Fact,
        only_counters_moved: bool,
    ) -> Option<AnswerId> {
        match fact {
            Fact::Checkpoints(list) => {
                let checkpoints = list.checkpoints.iter().cloned().map(Box::new).map(Listed::Checkpoint);
                let items = checkpoints.chain(list.latest_restore.clone().map(Listed::Restore)).collect();
                self.checkpoints.advance(id, items, |new, old| {
                    matches!((new, old), (Listed::Checkpoint(new), Listed::Checkpoint(old)) if new.key == old.key)
                })
            }
            Fact::Exceptions(all) => self.exceptions.advance(id, all.iter().map(|e| e.at).collect(), |_, _| false),
            // The job's answer before a change of settings dates that change.
            Fact::Checkpointing(_) => {
                self.counters.clear();
                None
            }
            _ if only_counters_moved => self.counters.insert(path.to_owned(), id),
            _ => {
                self.counters.remove(path);
                None
            }
        }
    }
}
