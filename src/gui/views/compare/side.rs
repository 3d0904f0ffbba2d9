use crate::gui::screenshot::Readiness;
use std::sync::Arc;

use crate::analysis::compare::Side;
use crate::gui::background::Background;
use crate::gui::detail_loader::DetailLoader;
use crate::gui::memo::{Memo, Same};
use crate::gui::session::{Session, SessionKey};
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
    pub key: Option<SessionKey>,
    pub range: Option<TimeRange>,
    pub pick: Pick,
    pub loader: DetailLoader,
    loading_pick: Pick,
    side: Memo<(Same<Job>, Option<TimeRange>), Arc<Side>>,
    picked: Memo<(Same<Side>, Pick), Option<Arc<Checkpoint>>>,
}

impl SideState {
    pub fn of(key: Option<SessionKey>) -> Self {
        Self { key, ..Self::default() }
    }

    /// `None` until the job has loaded whole, because a verdict on part of it could be wrong.
    pub fn load(&mut self, background: &Background, session: &Session, is_held: bool) -> Option<Arc<Side>> {
        let (job, recording) = session.progress.loaded.as_ref().filter(|_| session.progress.is_complete)?;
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
            Some(checkpoint) => self.loader.update(background, recording, checkpoint, job.as_of),
            None => self.loader = DetailLoader::default(),
        }
        Some(side.clone())
    }
}
