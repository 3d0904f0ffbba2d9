//! The stacks that were taken of a suspect during trouble. A recording keeps these fields under these names.

use serde::{Deserialize, Serialize};

use super::{OperatorId, Process, Timestamp};

/// Whose stacks would say why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suspect {
    pub threads: Threads,
    /// For `Threads::Tasks`.
    pub operator: Option<OperatorId>,
    /// `None` is all of them.
    pub subtask: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Threads {
    /// Those that process an operator's records.
    Tasks,
    /// Those that write snapshots. Their names do not say whose.
    Uploads,
    /// The JobManager's that work on checkpoints.
    Coordinators,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProfileMethod {
    FlameGraph,
    ThreadDumps,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    /// When the last sample was taken.
    pub at: Timestamp,
    pub suspect: Suspect,
    pub method: ProfileMethod,
    /// Those that were dumped.
    pub processes: Vec<Process>,
    /// Each distinct frame once, as `package.Class.method:line`.
    pub frames: Vec<String>,
    pub stacks: Vec<Stack>,
    /// Why there are none.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    pub samples: u64,
    /// Positions in the profile's frames, innermost first.
    pub frames: Vec<usize>,
    /// The JVM said that the thread could not run. Frames alone do not show a wait for a `synchronized` block.
    pub is_waiting: bool,
    /// The dump left out its outer frames.
    #[serde(default)]
    pub is_cut: bool,
    /// The name and the frames of the thread that has the lock for which this one waits.
    pub holder: Option<(String, Vec<usize>)>,
}
