//! Statistics and comparison: pure functions of the model.

pub mod compare;
pub mod digest;
pub mod focus;
pub mod metric;
pub mod settings;
pub mod stats;
