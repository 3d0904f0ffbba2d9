//! What a JVM's threads were doing.

use super::{Millis, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thread {
    pub name: String,
    /// Java's word for it, such as `BLOCKED`.
    pub state: String,
    /// Innermost first.
    pub frames: Vec<String>,
    /// As the JVM wrote it, with its locks.
    pub text: String,
    pub task: Option<TaskOfThread>,
    /// The id of the thread that has the lock for which it waits, and its own.
    pub lock_holder: Option<u64>,
    pub id: Option<u64>,
}

impl Thread {
    /// Flink gives only so many frames: 8 before 1.17, and 50 since, unless it is told otherwise.
    pub fn is_cut(&self) -> bool {
        self.text.lines().any(|line| line.trim() == "...")
    }
}

/// The subtask that a thread is named after.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskOfThread {
    /// The operator's name, after any words for the thread's own job, such as "OutputFlusher for".
    pub title: String,
    pub subtask: u32,
    pub parallelism: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FlameMode {
    #[default]
    Mixed,
    OnCpu,
    OffCpu,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flame {
    Disabled,
    Sampling,
    Terminated,
    Sampled(FlameGraph),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FlameGraph {
    pub ended_at: Timestamp,
    /// From the root down, and each from the left.
    pub levels: Vec<Vec<FlameFrame>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FlameFrame {
    pub name: String,
    /// How many samples lie to its left.
    pub start: u64,
    pub samples: u64,
}

impl FlameGraph {
    /// Flink samples for this long by default.
    pub const SAMPLING_TIME: Millis = Millis(5_000);
}
