//! Reading Flink's logs.

pub mod excerpt;
pub mod failure;
pub mod file;
pub mod lines;
