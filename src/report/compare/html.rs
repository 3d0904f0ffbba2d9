use serde_json::{Value, json};

use super::ComparisonReport;
use super::tables::{self, Cell, Table};
use crate::analysis::compare::{Comparison, Measure, SIDE_NAMES};
use crate::analysis::diagnosis::Place;
use crate::model::Millis;
use crate::report::html::timeline::{Chart, longest_bar};
use crate::report::html::{color, page, percent_of};

pub fn render(report: &ComparisonReport<'_>) -> String {
    let Comparison { verdict, summary, explanation, warnings, notes, .. } = report.comparison;
    let context = json!({
        "title": format!("Checkpoints of {}, before and after", report.sides[1].job.name),
        "sides": report.side_lines(),
        "verdict": verdict.name(),
        "summary": summary,
        "explanation": explanation,
        "warnings": warnings,
        "tables": tables::all(report.comparison).iter().map(table).collect::<Vec<Value>>(),
        "timelines": timelines(report),
        "notes": notes,
    });
    page("compare.html", &context)
}

fn table(table: &Table<'_>) -> Value {
    let align = |column: usize| if column < table.first_number { "words" } else { "number" };
    let title = |(column, text): (usize, &&str)| json!({"text": text, "align": align(column)});
    let cell = |(column, Cell { text, is_good }): (usize, &Cell)| {
        let tone = is_good.map_or("plain", |is_good| if is_good { "gain" } else { "cost" });
        json!({"text": text, "align": align(column), "tone": tone})
    };
    let row = |(number, cells): (usize, &Vec<Cell>)| {
        let measure = table.measures.get(number).copied();
        let [before, after] = measure
            .map(Measure::dots)
            .unwrap_or_default()
            .map(|shares| shares.into_iter().map(|share| percent_of(share.into(), 1.0)).collect::<Vec<String>>());
        json!({
            "cells": cells.iter().enumerate().map(cell).collect::<Vec<Value>>(),
            "color": measure.and_then(|measure| measure.phase).map(|phase| color(phase.rgb())),
            "axis_end": measure.and_then(Measure::axis_label),
            "before": before,
            "after": after,
        })
    };
    json!({
        "header": table.header.iter().enumerate().map(title).collect::<Vec<Value>>(),
        "has_dots": !table.measures.is_empty(),
        "rows": table.rows.iter().enumerate().map(row).collect::<Vec<Value>>(),
    })
}

/// Side by side, on one time axis.
fn timelines(report: &ComparisonReport<'_>) -> Vec<Value> {
    let shown = || (0..2).filter_map(|side| Some((SIDE_NAMES[side], &report.sides[side].job, report.timelines[side]?)));
    let longest = shown().map(|(_, job, detail)| longest_bar(job, detail)).max().unwrap_or(Millis::ZERO);
    let cause = &Place::default();
    let chart = |(name, job, detail)| Chart { job, detail, cause, longest }.context(&format!("{name} · checkpoint"));
    shown().map(chart).collect()
}
