//! The stacks that were taken in the present trouble.

use super::Evidence;
use super::load::METRIC_PERIOD;
use crate::analysis::diagnosis::harm::Strain;
use crate::analysis::dump_pause::has_subtask_flame_graphs;
use crate::model::{Checkpoint, CheckpointStatus, Millis, Profile, ProfileMethod, Suspect, Timestamp};

/// Where checkpoints do not show when a trouble began, stacks count for this long.
const UNDATED_LIFETIME: Millis = Millis(3_600_000);
/// Within one long trouble, the cause may change.
const LONGEST_LIFETIME: Millis = Millis(6 * 3_600_000);

impl<'a> Evidence<'a> {
    /// When the run of slow checkpoints began that goes on now.
    fn trouble_began_at(&self) -> Option<Timestamp> {
        let is_troubled = |c: &Checkpoint| c.status == CheckpointStatus::Failed || self.strain(c) >= Strain::Slow;
        Some(self.run_began_at(self.slow.first()?, is_troubled, |_| true))
    }

    /// Newest first. Stacks are taken just after the poll that shows the need, so they may be newer than it.
    pub fn profiles(&self) -> impl Iterator<Item = &'a Profile> {
        let (now, began_at) = (self.now, self.trouble_began_at());
        let age = began_at.map_or(UNDATED_LIFETIME, |at| now.since(at).min(LONGEST_LIFETIME));
        let all = self.job.profiles.iter().rev().map(|profile| &**profile);
        all.filter(move |profile| now.since(profile.at) <= age && profile.at.since(now) <= METRIC_PERIOD)
    }

    pub fn profiles_of(&self, suspect: &Suspect) -> Vec<&'a Profile> {
        // The peers' ordinary work would drown that of one subtask.
        let could_be_narrower = suspect.subtask.is_some() && has_subtask_flame_graphs(self.job);
        let is_of_it = |profile: &&Profile| {
            let Suspect { threads, operator, subtask } = &profile.suspect;
            (threads, operator) == (&suspect.threads, &suspect.operator)
                && !(could_be_narrower && profile.method == ProfileMethod::FlameGraph && subtask.is_none())
                && subtask.zip(suspect.subtask).is_none_or(|(one, other)| one == other)
        };
        self.profiles().filter(is_of_it).collect()
    }
}
