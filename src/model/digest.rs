//! What lists, statistics and the diagnosis need of a checkpoint's subtask rows.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Bytes, Millis, OperatorDigests, OperatorId, PackedList, Phase, Phases};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest {
    pub has_every_subtask: bool,
    /// Only operators with every subtask's row recorded.
    pub operators: OperatorDigests,
    /// These three are over `operators`, so that going through a long history need not read those.
    pub missing: u64,
    pub last_ack: Option<(OperatorId, LastAck)>,
    pub longest_blocking: Option<Millis>,
    /// From a source to the last subtask to report. Empty unless all have, or that one was too late by itself.
    pub critical_path: PackedList<Charge>,
    /// Its time in each phase. Unknown when it is empty.
    pub critical_phases: Phases,
    /// Where the barriers stopped, upstream first. Empty when there is a critical path.
    pub stalls: Vec<Stall>,
    pub skewed_clocks: Vec<ClockSkew>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastAck {
    pub subtask: u32,
    pub end_to_end: Millis,
    pub phases: Phases,
}

/// A subtask, and where it ran.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SubtaskRef {
    pub operator: OperatorId,
    pub index: u32,
    pub taskmanager: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ChargeKind {
    /// A barrier waited in front of the subtask; for a source, its trigger did.
    Queue,
    Sync,
    Async,
    /// Not timed by Flink: a flush before the barrier, or the acknowledgement.
    Untimed,
}

impl ChargeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Queue => "queued",
            Self::Sync => "sync",
            Self::Async => "async",
            Self::Untimed => "flush or ack",
        }
    }

    fn phase(self) -> Phase {
        match self {
            Self::Queue => Phase::Trigger,
            Self::Sync => Phase::Sync,
            Self::Async => Phase::Async,
            Self::Untimed => Phase::Ack,
        }
    }
}

/// A stretch of the critical path, charged to the subtask that caused it, with how its peers fared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Charge {
    pub kind: ChargeKind,
    pub subtask: SubtaskRef,
    pub time: Millis,
    /// The part of a queue that came after the subtask's first barrier and before its snapshot.
    pub aligning: Millis,
    /// The checkpoint failed while this was still going on.
    pub was_cut_off: bool,
    /// The median of the same time over the operator's other subtasks.
    pub peers_time: Option<Millis>,
    /// The median of the same time over the other operators' subtasks.
    pub other_operators_time: Option<Millis>,
    /// State that it uploaded, without in-flight data.
    pub state: Option<Bytes>,
    pub peers_state: Option<Bytes>,
    /// State that it holds, uploaded now or earlier. Reported since Flink 1.15.
    pub full_state: Option<Bytes>,
    pub peers_full_state: Option<Bytes>,
    pub in_flight: Option<Bytes>,
    /// Its TaskManager's other subtasks were slow too, and those on other TaskManagers were not.
    pub is_taskmanager_wide: bool,
}

impl Charge {
    /// How many times its peers' median a subtask must have, of state or of time, to stand out.
    pub const OUTLIER_FACTOR: u64 = 3;

    fn has_more(&self, own: Option<Bytes>, peers: Option<Bytes>) -> bool {
        matches!(self.kind, ChargeKind::Sync | ChargeKind::Async)
            && own.zip(peers).is_some_and(|(own, peers)| own.0 > peers.0.saturating_mul(Self::OUTLIER_FACTOR))
            && self.peers_time.is_some_and(|peers| self.time.0 / 2 >= peers.0)
    }

    /// It wrote far more than its peers in this checkpoint, and took longer than they did.
    pub fn uploads_most(&self) -> bool {
        self.has_more(self.state, self.peers_state)
    }

    /// It holds far more than its peers, and took longer than they did.
    pub fn holds_most(&self) -> bool {
        self.has_more(self.full_state, self.peers_full_state)
    }

    /// Its time, as it shows on the subtask's own bar.
    pub fn phases(&self) -> [(Phase, Millis); 2] {
        [(self.kind.phase(), self.time.saturating_sub(self.aligning)), (Phase::Align, self.aligning)]
    }
}

/// Subtasks of one operator that did not report, although all their barriers were sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stall {
    pub operator: OperatorId,
    /// Empty when there are too many to be called a few.
    pub subtasks: Vec<SubtaskRef>,
    /// Subtasks downstream have reported, so these sent their barriers and are in their snapshots.
    pub passed_barrier_on: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockSkew {
    pub taskmanager: Arc<str>,
    pub is_ahead: bool,
    pub at_least: Millis,
}
