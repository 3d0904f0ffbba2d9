//! What one checkpoint waited for, from its statistics and the job's plan alone.
//!
//! The subtask that acknowledges last is often only waiting. [`walk`] follows its barriers back to a source,
//! and [`stalls`] finds where the barriers of an unfinished checkpoint stopped.

mod clocks;
mod flow;
mod peers;
mod stalls;
mod walk;

pub use clocks::skewed_clocks;
pub use flow::Flow;
pub use stalls::stalls;
pub use walk::{REAL_QUEUE_FRACTION, holder, walk};
