//! The tables that the text, Markdown and HTML reports share, as plain cells.

use crate::analysis::compare::{Comparison, Measure, OperatorChange};

const MAX_OPERATORS: usize = 20;

pub struct Table<'a> {
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
    /// This column and those after it hold numbers.
    pub first_number: usize,
    /// For each row that has one, the measure whose samples go with it.
    pub measures: Vec<&'a Measure>,
}

/// Those that have a row.
pub fn all(comparison: &Comparison) -> Vec<Table<'_>> {
    let words = |header: &[&'static str], rows: Vec<Vec<String>>| Table {
        header: header.to_vec(),
        rows,
        first_number: header.len(),
        measures: Vec::new(),
    };
    let changes = comparison.changes.iter().map(|change| {
        let [before, after] = change.values.clone();
        vec![format!("{}{}", change.setting, if change.is_inferred { " (inferred)" } else { "" }), before, after]
    });
    let findings =
        comparison.findings.iter().map(|change| vec![change.finding.summary.clone(), change.fate.name().to_owned()]);
    let tables = [
        measures(&comparison.measures),
        words(&["What changed", "Before", "After"], changes.collect()),
        words(&["Finding", "Now"], findings.collect()),
        operators(&comparison.operators),
    ];
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}

fn values(measure: &Measure, values: [Option<u64>; 2]) -> [String; 2] {
    values.map(|value| value.map_or("–".to_owned(), |value| measure.unit.format(value)))
}

fn change(measure: &Measure) -> String {
    measure.change().unwrap_or_else(|| "–".to_owned())
}

fn measures(all: &[Measure]) -> Table<'_> {
    let measures: Vec<&Measure> = all.iter().filter(|measure| measure.medians != [None; 2]).collect();
    let row = |measure: &&Measure| {
        let label = format!("{}{}", measure.label, if measure.is_cost() { " (cost)" } else { "" });
        let p95s = if measure.p95s == [None; 2] { Default::default() } else { values(measure, measure.p95s) };
        [label].into_iter().chain(values(measure, measure.medians)).chain([change(measure)]).chain(p95s).collect()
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
        Some([name].into_iter().chain(values(duration, duration.medians)).chain(changes).collect())
    };
    Table {
        header: vec!["Operator, biggest movers first", "Before", "After", "Duration", "Blocking", "Size", "Persisted"],
        rows: all.iter().take(MAX_OPERATORS).filter_map(row).collect(),
        first_number: 1,
        measures: Vec::new(),
    }
}
