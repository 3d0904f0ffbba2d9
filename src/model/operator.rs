use std::sync::Arc;

use super::OperatorName;

/// Flink's vertex id.
pub type OperatorId = Arc<str>;

/// A vertex of the job graph: one chain of operators.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operator {
    pub id: OperatorId,
    pub name: OperatorName,
    /// The chained operators, as Flink draws them in text.
    pub description: String,
    pub parallelism: u32,
    pub max_parallelism: Option<u32>,
    pub inputs: Vec<Input>,
    /// It is a later part of a Sink V2, whose inner edges Flink keeps aligned.
    pub follows_sink_writer: bool,
}

impl Operator {
    /// One pointwise or broadcast input makes Flink keep all of an operator's inputs aligned.
    pub fn always_aligns(&self) -> bool {
        self.inputs.iter().any(|input| input.is_pointwise() || input.ship_strategy == "BROADCAST")
    }

    /// In an unaligned checkpoint, on the edges into it.
    pub fn lets_barriers_overtake(&self) -> bool {
        !self.always_aligns() && !self.follows_sink_writer
    }

    pub fn is_source(&self) -> bool {
        self.inputs.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub from: OperatorId,
    pub ship_strategy: String,
}

impl Input {
    /// Each subtask hears from a few upstream subtasks, not from all.
    pub fn is_pointwise(&self) -> bool {
        matches!(self.ship_strategy.as_str(), "FORWARD" | "RESCALE")
    }
}
