//! Statistics, the critical path, diagnosis and comparison: pure functions of the model.

pub mod compare;
pub mod critical_path;
pub mod diagnosis;
pub mod digest;
pub mod dump_pause;
pub mod events;
pub mod exceptions;
pub mod focus;
pub mod frames;
pub mod heatmap;
pub mod lineage;
pub mod metric;
pub mod placeholder;
pub mod retention;
pub mod search;
pub mod settings;
pub mod shared_failures;
pub mod shares;
pub mod stacks;
pub mod stats;
pub mod steps;
pub mod threads;
pub mod trace;
