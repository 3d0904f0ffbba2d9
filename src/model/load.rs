//! How hard subtasks work, from Flink's metrics. These describe the last minute or the whole attempt, not a checkpoint.

use std::sync::Arc;

use super::Millis;

/// Shares of the time, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Utilisation {
    /// Not measured for some sources.
    pub busy: Option<f32>,
    pub backpressured: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SubtaskLoad {
    pub index: u32,
    pub taskmanager: Option<Arc<str>>,
    pub utilisation: Option<Utilisation>,
    /// Since its attempt began.
    pub records_in: Option<u64>,
    pub records_per_second: Option<f64>,
    /// How long its attempt took to restore its state and open its operators.
    pub initializing: Option<Millis>,
}

/// Records in per second, over an operator's subtasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InputRates {
    pub min: f64,
    pub max: f64,
    pub sum: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OperatorLoad {
    pub subtasks: Vec<SubtaskLoad>,
    pub rates: Option<InputRates>,
}
