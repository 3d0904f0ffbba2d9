//! The tables that the text, Markdown and HTML reports share.

use crate::analysis::compare::{Comparison, Fate, FindingChange, ForecastCheck, Foreseen, Measure, OperatorChange};

const MAX_OPERATORS: usize = 20;

pub struct Table<'a> {
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<Cell>>,
    /// This column and those after it hold numbers.
    pub first_number: usize,
    /// For each row that has one, the measure whose samples go with it.
    pub measures: Vec<&'a Measure>,
}

pub struct Cell {
    pub text: String,
    /// For a format that has colours. `None` is neither good nor bad.
    pub is_good: Option<bool>,
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, is_good: None }
    }
}

/// Those that have a row.
pub fn all(comparison: &Comparison) -> Vec<Table<'_>> {
    let words = |header: &[&'static str], rows: Vec<Vec<Cell>>| Table {
        header: header.to_vec(),
        rows,
        first_number: header.len(),
        measures: Vec::new(),
    };
    let changes = comparison.changes.iter().map(|change| {
        let [before, after] = change.values.clone();
        let setting = format!("{}{}", change.setting, if change.is_inferred { " (inferred)" } else { "" });
        [setting, before, after].map(Cell::from).into()
    });
    let tables = [
        words(&["With unaligned checkpoints", "Forecast", "What happened"], forecast(comparison.forecast.as_ref())),
        measures(&comparison.measures),
        words(&["What changed", "Before", "After"], changes.collect()),
        words(&["Finding", "Now"], comparison.findings.iter().map(finding).collect()),
        operators(&comparison.operators),
    ];
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}

fn forecast(check: Option<&ForecastCheck>) -> Vec<Vec<Cell>> {
    let row = |figure: &Foreseen| {
        let outcome = Cell { text: figure.outcome(), is_good: figure.is_as_good_as_forecast() };
        vec![figure.label.to_owned().into(), figure.range().into(), outcome]
    };
    check.iter().flat_map(|check| &check.figures).map(row).collect()
}

fn finding(change: &FindingChange) -> Vec<Cell> {
    let is_good = match change.fate {
        Fate::Gone => Some(true),
        Fate::Appeared => Some(false),
        Fate::Moved | Fate::Stayed | Fate::Unconfirmed => None,
    };
    vec![change.finding.summary.clone().into(), Cell { text: change.fate.name().to_owned(), is_good }]
}

fn values(measure: &Measure, values: [Option<u64>; 2]) -> [Cell; 2] {
    values.map(|value| value.map_or("–".to_owned(), |value| measure.unit.format(value)).into())
}

fn change(measure: &Measure) -> Cell {
    Cell { text: measure.change().unwrap_or_else(|| "–".to_owned()), is_good: measure.has_improved() }
}

fn measures(all: &[Measure]) -> Table<'_> {
    let measures: Vec<&Measure> = all.iter().filter(|measure| measure.medians != [None; 2]).collect();
    let row = |measure: &&Measure| {
        let label = format!("{}{}", measure.label, if measure.is_cost() { " (cost)" } else { "" });
        let blank = || [String::new(), String::new()].map(Cell::from);
        let p95s = if measure.p95s == [None; 2] { blank() } else { values(measure, measure.p95s) };
        [label.into()]
            .into_iter()
            .chain(values(measure, measure.medians))
            .chain([change(measure)])
            .chain(p95s)
            .collect()
    };
    Table {
        header: vec!["Median", "Before", "After", "Change", "p95 before", "p95 after"],
        rows: measures.iter().map(row).collect(),
        first_number: 1,
        measures,
    }
}

fn operators(all: &[OperatorChange]) -> Table<'_> {
    let row = |operator: &OperatorChange| {
        let named = |name: &str| operator.measures.iter().find(|measure| measure.name == name);
        let (name, duration) = (operator.operator()?.name.label().to_owned(), named("duration_ms")?);
        let changes = [duration, named("blocking_ms")?, named("state_bytes")?, named("persisted_bytes")?].map(change);
        Some([name.into()].into_iter().chain(values(duration, duration.medians)).chain(changes).collect())
    };
    Table {
        header: vec!["Operator, biggest movers first", "Before", "After", "Duration", "Blocking", "Size", "Persisted"],
        rows: all.iter().take(MAX_OPERATORS).filter_map(row).collect(),
        first_number: 1,
        measures: Vec::new(),
    }
}
