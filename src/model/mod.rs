//! Jobs, checkpoints and subtasks as plain data. No I/O.

mod checkpoint;
mod config;
mod digest;
mod failure;
mod job;
mod load;
mod operator;
mod operator_digests;
mod operator_name;
mod packed;
mod phases;
mod placement;
mod process;
mod stacks;
mod subtask;
mod text;
mod units;

pub use checkpoint::{Checkpoint, CheckpointKey, CheckpointKind, CheckpointStatus};
pub use config::{CheckpointConfig, Checkpointing, Guarantee, Retention};
pub use digest::{Charge, ChargeKind, ClockSkew, Digest, LastAck, Stall, SubtaskRef};
pub use failure::{FailureKind, JobException, LoggedError};
pub use job::{Counts, Job, JobListing, JobState, LifetimeStats, Restore, Spread, Tasks};
pub use load::{InputRates, OperatorLoad, Rates, Schedule, SubtaskLoad, Utilisation};
pub use operator::{Input, Operator, OperatorId};
pub use operator_digests::{OperatorDigest, OperatorDigests, OperatorFinder};
pub use operator_name::OperatorName;
pub use packed::PackedList;
pub use phases::{AlignmentMode, Breakdown, Phase, Phases, Timings};
pub use placement::{Attempt, Placement, natural_order};
pub use process::{Machines, Process, ProcessSample, TaskManager};
pub use stacks::{Flame, FlameFrame, FlameGraph, FlameMode, TaskOfThread, Thread};
pub use subtask::{CheckpointDetail, OperatorRows, Report, Sizes, Subtask, SubtaskStatus};
pub use text::{MAX_TEXT_BYTES, Text};
pub use units::{Bytes, Millis, TimeRange, Timestamp, counted, percent, thousands};
