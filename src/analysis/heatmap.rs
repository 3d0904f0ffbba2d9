//! Subtasks or TaskManagers against checkpoints. A cell that stands for several subtasks shows the worst.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::metric::Metric;
use crate::model::{CheckpointDetail, Operator, OperatorId, Subtask, SubtaskStatus};

/// Beyond this many subtasks, neighbours share a row.
const MAX_SUBTASK_ROWS: u32 = 240;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RowKey {
    Subtasks(OperatorId, Range<u32>),
    TaskManager(Arc<str>),
}

/// Which subtasks share a row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binning {
    /// `None` is the whole job.
    operator: Option<OperatorId>,
    subtasks_per_row: u32,
}

impl Binning {
    pub fn new(operators: &[Arc<Operator>], operator: Option<OperatorId>) -> Self {
        let included = operators.iter().filter(|o| operator.as_ref().is_none_or(|id| *id == o.id));
        let subtasks = included.fold(0_u32, |sum, operator| sum.saturating_add(operator.parallelism));
        Self { operator, subtasks_per_row: subtasks.div_ceil(MAX_SUBTASK_ROWS).max(1) }
    }

    fn row(&self, operator: &OperatorId, index: u32) -> RowKey {
        let first = index - index % self.subtasks_per_row;
        RowKey::Subtasks(operator.clone(), first..first.saturating_add(self.subtasks_per_row))
    }
}

/// A subtask that a cell shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Worst {
    pub operator: OperatorId,
    pub subtask: u32,
    pub value: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    /// In the order of [`Metric::ALL`].
    pub worst: [Option<Worst>; Metric::ALL.len()],
    /// A subtask that has not reported.
    pub missing: Option<(OperatorId, u32)>,
}

impl Cell {
    fn add(&mut self, operator: &OperatorId, subtask: &Subtask) {
        if matches!(subtask.status, SubtaskStatus::Missing) {
            self.missing.get_or_insert_with(|| (operator.clone(), subtask.index));
        }
        let Some(report) = subtask.report() else { return };
        for (worst, metric) in self.worst.iter_mut().zip(Metric::ALL) {
            if let Some(value) =
                metric.of_report(report).filter(|&value| worst.as_ref().is_none_or(|worst| value > worst.value))
            {
                *worst = Some(Worst { operator: operator.clone(), subtask: subtask.index, value });
            }
        }
    }
}

/// One checkpoint's cells, for both kinds of row and every metric, so that switching needs no reading.
pub fn column(detail: &CheckpointDetail, binning: &Binning) -> HashMap<RowKey, Cell> {
    let mut cells: HashMap<RowKey, Cell> = HashMap::new();
    for rows in
        detail.operators.iter().filter(|rows| binning.operator.as_ref().is_none_or(|id| *id == rows.operator.id))
    {
        let id = &rows.operator.id;
        for subtask in &rows.subtasks {
            let keys = [Some(binning.row(id, subtask.index)), subtask.taskmanager.clone().map(RowKey::TaskManager)];
            keys.into_iter().flatten().for_each(|key| cells.entry(key).or_default().add(id, subtask));
        }
    }
    cells
}
