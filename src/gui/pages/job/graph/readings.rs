//! The figures on the graph's boxes and arrows.

use std::collections::HashMap;

use crate::analysis::placeholder::{has_just_started, has_placeholder_load};
use crate::analysis::shares::of_critical_path;
use crate::model::{Job, OperatorId, OperatorLoad};

/// Shares, from 0 to 1. `None` is not known.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub busy: Option<f32>,
    pub backpressured: Option<f32>,
    pub critical_path: Option<f32>,
}

pub struct Readings {
    pub operators: HashMap<OperatorId, Reading>,
    /// By sender and receiver.
    pub records_per_second: HashMap<(OperatorId, OperatorId), f64>,
}

impl Readings {
    pub fn of(job: &Job) -> Self {
        let path_shares = of_critical_path(job, |subtask| subtask.operator.clone());
        let mut readings = Self { operators: HashMap::new(), records_per_second: HashMap::new() };
        let (is_new, is_placeholder) = (has_just_started(job), has_placeholder_load(job));
        for operator in &job.operators {
            let load = job.load.get(&operator.id).filter(|_| !is_placeholder);
            let shares = || load.into_iter().flat_map(|load| &load.subtasks).filter_map(|subtask| subtask.utilisation);
            let reading = Reading {
                busy: shares().filter_map(|shares| shares.busy).reduce(f32::max),
                backpressured: shares().map(|shares| shares.backpressured).reduce(f32::max),
                critical_path: path_shares.as_ref().map(|shares| shares.get(&operator.id).copied().unwrap_or(0.0)),
            };
            readings.operators.insert(operator.id.clone(), reading);
            // Flink counts by operator, so an edge has a rate only where it is the one way in, or the one way out.
            for input in &operator.inputs {
                let rate = match operator.inputs.len() {
                    1 => load.and_then(|load| input_rate(load)),
                    _ if job.outputs(&input.from).count() == 1 && input.ship_strategy != "BROADCAST" => {
                        job.load.get(&input.from).and_then(|sender| sender.records_out_per_second)
                    }
                    _ => None,
                };
                let rate = rate.filter(|&rate| rate > 0.0 || !is_new);
                readings.records_per_second.extend(rate.map(|rate| ((input.from.clone(), operator.id.clone()), rate)));
            }
        }
        readings
    }
}

/// Of the last minute, or else since the attempts began.
fn input_rate(load: &OperatorLoad) -> Option<f64> {
    let since_start = || load.subtasks.iter().map(|subtask| subtask.records_per_second).reduce(|a, b| Some(a? + b?))?;
    load.rates.map(|rates| rates.sum).or_else(since_start)
}
