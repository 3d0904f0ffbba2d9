//! Which rows the timeline has, and in what order. Plain data, apart from painting.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::filter::Filter;
use crate::analysis::compare::match_operators;
use crate::analysis::metric::Metric;
use crate::gui::kit::widgets::table::Sort;
use crate::gui::state::Shown;
use crate::model::{Charge, Millis, Operator, OperatorRows, Subtask, SubtaskRef, SubtaskStatus, natural_order};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupBy {
    Operator,
    TaskManager,
    Nothing,
}

impl GroupBy {
    pub fn label(self) -> &'static str {
        match self {
            Self::Operator => "By operator",
            Self::TaskManager => "By TaskManager",
            Self::Nothing => "Ungrouped",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortKey {
    Index,
    TaskManager,
    Metric(Metric),
}

/// Which groups are collapsed. Groups that appear later follow `all_collapsed`.
#[derive(Clone, Default, PartialEq)]
pub struct Folds {
    pub all_collapsed: bool,
    exceptions: BTreeSet<Arc<str>>,
}

impl Folds {
    pub fn toggle(&mut self, key: &Arc<str>) {
        if !self.exceptions.remove(key) {
            self.exceptions.insert(key.clone());
        }
    }

    pub fn toggle_all(&mut self) {
        *self = Self { all_collapsed: !self.all_collapsed, exceptions: BTreeSet::new() };
    }
}

#[derive(Clone, PartialEq)]
pub struct Arrangement {
    pub group_by: GroupBy,
    pub sort: Sort<SortKey>,
    pub filter: String,
    pub folds: Folds,
}

impl Arrangement {
    pub fn sorted(sort: Sort<SortKey>) -> Self {
        Self { group_by: GroupBy::Operator, sort, filter: String::new(), folds: Folds::default() }
    }
}

/// A subtask's position in its lane's checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub operator: u32,
    pub subtask: u32,
}

impl Cell {
    pub fn rows(self, lane: &Shown) -> &OperatorRows {
        &lane.detail.operators[self.operator as usize]
    }

    pub fn subtask(self, lane: &Shown) -> &Subtask {
        &self.rows(lane).subtasks[self.subtask as usize]
    }

    pub fn name(self, lane: &Shown) -> SubtaskRef {
        let subtask = self.subtask(lane);
        SubtaskRef {
            operator: self.rows(lane).operator.id.clone(),
            index: subtask.index,
            taskmanager: subtask.taskmanager.clone(),
        }
    }

    pub fn is(self, subtask: &SubtaskRef, lane: &Shown) -> bool {
        subtask.index == self.subtask(lane).index && subtask.operator == self.rows(lane).operator.id
    }

    /// Its stretches of the critical path.
    pub fn charges(self, lane: &Shown) -> impl Iterator<Item = &Charge> {
        lane.detail.checkpoint.critical_path().iter().filter(move |charge| self.is(&charge.subtask, lane))
    }
}

/// The same subtask in each lane, where it exists.
pub type Cells = [Option<Cell>; 2];

/// Each of `cells` that exists, with its lane.
pub fn present(cells: Cells, lanes: &[Shown]) -> impl Iterator<Item = (Cell, &Shown)> {
    cells.into_iter().zip(lanes).filter_map(|(cell, lane)| Some((cell?, lane)))
}

#[derive(Clone, Copy)]
pub enum Line {
    Group(usize),
    Subtask(Cells),
}

pub struct Group {
    /// An operator's id or a TaskManager's; empty for an unknown TaskManager.
    pub key: Arc<str>,
    pub operator: Option<Arc<Operator>>,
    pub is_collapsed: bool,
    pub tallies: [Tally; 2],
    pub filtered_out: usize,
    first_line: usize,
}

/// Of all its subtasks, whatever the filter.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub subtasks: u32,
    pub acknowledged: u32,
    pub finished: u32,
    pub slowest_ack: Option<Millis>,
    /// The slowest subtask, or one that is missing.
    pub worst: Option<Cell>,
}

pub struct Lines {
    pub lines: Vec<Line>,
    pub groups: Vec<Group>,
    /// The latest report of any subtask, whatever the filter.
    pub latest_report: Millis,
    /// For each lane, whether some subtask has not reported.
    pub is_waiting: Vec<bool>,
}

impl Lines {
    pub fn new(lanes: &[Shown], arrangement: &Arrangement) -> Self {
        let mut filter = Filter::new(&arrangement.filter);
        let buckets = by_operator(lanes);
        let buckets = match arrangement.group_by {
            GroupBy::Operator => buckets,
            GroupBy::TaskManager => by_taskmanager(buckets, lanes),
            GroupBy::Nothing => vec![Bucket {
                key: "".into(),
                operator: None,
                rows: buckets.into_iter().flat_map(|b| b.rows).collect(),
            }],
        };

        let reports = lanes.iter().flat_map(|lane| lane.detail.subtasks()).filter_map(Subtask::report);
        let mut result = Self {
            lines: Vec::new(),
            groups: Vec::new(),
            latest_report: reports.map(|report| report.timings.end_to_end).max().unwrap_or_default(),
            is_waiting: lanes.iter().map(|lane| lane.detail.subtasks().any(is_missing)).collect(),
        };
        for Bucket { key, operator, mut rows } in buckets {
            let tallies = [0, 1].map(|n| {
                lanes.get(n).map(|lane| tally(rows.iter().filter_map(|cells| cells[n]), lane)).unwrap_or_default()
            });
            let unfiltered = rows.len();
            rows.retain(|&cells| present(cells, lanes).any(|(cell, lane)| filter.passes(cell, lane)));
            if rows.is_empty() {
                continue;
            }
            if arrangement.group_by != GroupBy::Nothing {
                let is_collapsed = arrangement.folds.all_collapsed != arrangement.folds.exceptions.contains(&key);
                result.groups.push(Group {
                    key,
                    operator,
                    is_collapsed,
                    tallies,
                    filtered_out: unfiltered - rows.len(),
                    first_line: result.lines.len(),
                });
                result.lines.push(Line::Group(result.groups.len() - 1));
                if is_collapsed {
                    continue;
                }
            }
            sort(&mut rows, lanes, arrangement.sort);
            result.lines.extend(rows.into_iter().map(Line::Subtask));
        }
        result
    }

    /// The first line whose subtask in the first lane is `wanted`.
    pub fn find<T>(&self, wanted: impl Fn(Cell) -> Option<T>) -> Option<(usize, T)> {
        self.lines.iter().enumerate().find_map(|(n, line)| match *line {
            Line::Subtask([cell, _]) => Some((n, wanted(cell?)?)),
            Line::Group(_) => None,
        })
    }

    pub fn group_at(&self, line: usize) -> Option<usize> {
        self.groups.partition_point(|group| group.first_line <= line).checked_sub(1)
    }
}

fn is_missing(subtask: &Subtask) -> bool {
    matches!(subtask.status, SubtaskStatus::Missing)
}

struct Bucket {
    key: Arc<str>,
    operator: Option<Arc<Operator>>,
    rows: Vec<Cells>,
}

/// Pairs up the lanes' operators, and their subtasks by index.
fn by_operator(lanes: &[Shown]) -> Vec<Bucket> {
    let rows_of = |lane: usize| lanes.get(lane).map_or(&[][..], |lane| &lane.detail.operators);
    let operators: [Vec<Arc<Operator>>; 2] =
        [0, 1].map(|lane| rows_of(lane).iter().map(|rows| rows.operator.clone()).collect());
    let bucket = |pair: [Option<usize>; 2]| {
        let mut subtasks =
            [0, 1].map(|lane| pair[lane].map_or(&[][..], |n| &rows_of(lane)[n].subtasks).iter().enumerate().peekable());
        let rows = std::iter::from_fn(|| {
            let index = subtasks.iter_mut().filter_map(|lane| Some(lane.peek()?.1.index)).min()?;
            Some([0, 1].map(|lane| {
                let (position, _) = subtasks[lane].next_if(|(_, subtask)| subtask.index == index)?;
                Some(Cell { operator: pair[lane]? as u32, subtask: position as u32 })
            }))
        });
        let operator = (0..2).find_map(|lane| Some(operators[lane][pair[lane]?].clone()))?;
        Some(Bucket { key: operator.id.clone(), operator: Some(operator), rows: rows.collect() })
    };
    match_operators([&operators[0], &operators[1]]).into_iter().filter_map(bucket).collect()
}

fn by_taskmanager(buckets: Vec<Bucket>, lanes: &[Shown]) -> Vec<Bucket> {
    let mut rows: HashMap<&str, Vec<Cells>> = HashMap::new();
    for cells in buckets.into_iter().flat_map(|bucket| bucket.rows) {
        rows.entry(taskmanager(cells, lanes)).or_default().push(cells);
    }
    let mut buckets: Vec<Bucket> =
        rows.into_iter().map(|(key, rows)| Bucket { key: key.into(), operator: None, rows }).collect();
    buckets.sort_by(|a, b| natural_order(&a.key).cmp(&natural_order(&b.key)));
    buckets
}

fn taskmanager(cells: Cells, lanes: &[Shown]) -> &str {
    present(cells, lanes).find_map(|(cell, lane)| cell.subtask(lane).taskmanager.as_deref()).unwrap_or_default()
}

/// A subtask that has not reported is slower than any that has. Other unknown values come last either way.
pub fn sort_value(subtask: &Subtask, metric: Metric) -> Option<u64> {
    match subtask.status {
        SubtaskStatus::Missing if metric == Metric::Duration => Some(u64::MAX),
        _ => metric.of_report(subtask.report()?),
    }
}

fn sort(rows: &mut [Cells], lanes: &[Shown], sort: Sort<SortKey>) {
    let subtasks = |cells: Cells| present(cells, lanes).map(|(cell, lane)| cell.subtask(lane));
    let directed =
        |value: Option<u64>| (value.is_none(), value.map(|v| if sort.descending { u64::MAX - v } else { v }));
    match sort.key {
        SortKey::Index => {
            rows.sort_by_cached_key(|&cells| directed(subtasks(cells).map(|s| u64::from(s.index)).next()))
        }
        SortKey::Metric(metric) => {
            rows.sort_by_cached_key(|&cells| directed(subtasks(cells).filter_map(|s| sort_value(s, metric)).max()))
        }
        SortKey::TaskManager if sort.descending => {
            rows.sort_by_cached_key(|&cells| Reverse(natural_order(taskmanager(cells, lanes))))
        }
        SortKey::TaskManager => rows.sort_by_cached_key(|&cells| natural_order(taskmanager(cells, lanes))),
    }
}

fn tally(cells: impl Iterator<Item = Cell> + Clone, lane: &Shown) -> Tally {
    let mut tally = Tally {
        worst: cells.clone().max_by_key(|cell| sort_value(cell.subtask(lane), Metric::Duration)),
        ..Tally::default()
    };
    for subtask in cells.map(|cell| cell.subtask(lane)) {
        let ack = subtask.acknowledgement().map(|report| report.timings.end_to_end);
        tally.subtasks += 1;
        tally.acknowledged += u32::from(ack.is_some());
        tally.finished += u32::from(matches!(subtask.status, SubtaskStatus::Finished));
        tally.slowest_ack = tally.slowest_ack.max(ack);
    }
    tally
}
