use crate::gui::kit::background::Background;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::readiness::Readiness;
use crate::gui::state::compared::ChosenSide;
use crate::gui::state::{DetailLoader, OpenJob};
use std::sync::Arc;

use crate::analysis::compare::Side;
use crate::model::{Checkpoint, CheckpointKey, Job, TimeRange};

/// Which checkpoint a lane shows.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Pick {
    #[default]
    Typical,
    Worst,
    One(CheckpointKey),
}

/// What the user has chosen for one side, and what has been loaded of it.
#[derive(Default)]
pub struct SideState {
    /// Of the choice that this is about.
    pub instance: Option<u64>,
    pub range: Option<TimeRange>,
    pub pick: Pick,
    pub loader: DetailLoader,
    loading_pick: Pick,
    side: Memo<(Same<Job>, Option<TimeRange>), Arc<Side>>,
    picked: Memo<(Same<Side>, Pick), Option<Arc<Checkpoint>>>,
}

impl SideState {
    pub fn of(chosen: Option<&ChosenSide>) -> Self {
        Self {
            instance: chosen.map(|side| side.instance),
            range: chosen.and_then(|side| side.range.clone()),
            ..Self::default()
        }
    }

    /// `None` until the job has loaded whole, because a verdict on part of it could be wrong.
    pub fn load(&mut self, background: &Background, open: &OpenJob, is_held: bool) -> Option<Arc<Side>> {
        let (job, recording) = open.progress.loaded.as_ref().filter(|_| open.progress.is_complete)?;
        let side =
            self.side.get((Same::new(job), self.range.clone()), || Arc::new(Side::new(job, self.range.as_ref())));
        let picked = self.picked.get((Same::new(side), self.pick), || match self.pick {
            Pick::Typical => side.typical().cloned(),
            Pick::Worst => side.worst().cloned(),
            Pick::One(key) => job.checkpoint(key).cloned(),
        });
        // What the user has just picked does not wait for the pointer to leave.
        let is_settled = std::mem::replace(&mut self.loading_pick, self.pick) == self.pick
            && self.loader.readiness() != Readiness::Loading;
        match picked {
            _ if is_held && is_settled && self.loader.has_rows() => {}
            Some(checkpoint) => self.loader.update(background, recording, checkpoint, job.as_of, &open.reach),
            None => self.loader = DetailLoader::default(),
        }
        Some(side.clone())
    }
}
