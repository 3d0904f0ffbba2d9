//! A comparison, in each format.

mod html;
mod json;
mod tables;

use std::fmt::Write as _;

use self::tables::Table;
use super::format::{ReportFormat, job_facts_with_gaps, on_one_line};
use super::markdown::escape;
use super::printable;
use crate::analysis::compare::{Comparison, SIDE_NAMES, Side};
use crate::model::CheckpointDetail;

/// All that a report of a comparison shows.
pub struct ComparisonReport<'a> {
    pub comparison: &'a Comparison,
    pub sides: [&'a Side; 2],
    /// The checkpoints whose timelines the HTML page draws.
    pub timelines: [Option<&'a CheckpointDetail>; 2],
}

impl ComparisonReport<'_> {
    pub fn render(&self, format: ReportFormat) -> String {
        let report = match format {
            ReportFormat::Text => self.text(),
            ReportFormat::Json => json::render(self),
            ReportFormat::Markdown => self.markdown(),
            ReportFormat::Html => html::render(self),
        };
        printable(&report).into_owned()
    }

    /// "Before: orders · RUNNING · …"
    fn side_lines(&self) -> [String; 2] {
        [0, 1].map(|side| {
            let Side { job, gap_count, .. } = self.sides[side];
            format!("{}: {} · {}", SIDE_NAMES[side], job.name, job_facts_with_gaps(job, *gap_count))
        })
    }

    fn text(&self) -> String {
        let Comparison { summary, explanation, warnings, notes, .. } = self.comparison;
        let lines =
            |texts: &mut dyn Iterator<Item = &String>| texts.map(|text| on_one_line(text) + "\n").collect::<String>();
        let mut text = lines(&mut [summary, explanation].into_iter().chain(warnings));
        for Table { header, rows, first_number, .. } in tables::all(self.comparison) {
            let mut table = comfy_table::Table::new();
            table.load_style(comfy_table::presets::NOTHING).set_header(header);
            table.add_rows(rows.iter().map(|row| row.iter().map(|cell| on_one_line(&cell.text))));
            table
                .column_iter_mut()
                .skip(first_number)
                .for_each(|column| column.set_cell_alignment(comfy_table::CellAlignment::Right));
            let _ = write!(text, "\n{}\n", table.trim_fmt());
        }
        text + "\n" + &lines(&mut self.side_lines().iter().chain(notes))
    }

    fn markdown(&self) -> String {
        let Comparison { summary, explanation, warnings, notes, .. } = self.comparison;
        let mut blocks = vec![format!("## {}", escape(summary)), escape(explanation)];
        blocks.extend(warnings.iter().map(|warning| format!("**{}**", escape(warning))));
        for Table { header, rows, first_number, .. } in tables::all(self.comparison) {
            let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
            let rule = (0..header.len()).map(|n| if n < first_number { "---" } else { "---:" }.to_owned()).collect();
            let body = rows.iter().map(|row| line(row.iter().map(|cell| escape(&cell.text)).collect()));
            let head = [line(header.iter().map(|&title| title.to_owned()).collect()), line(rule)];
            blocks.push(head.into_iter().chain(body).collect::<Vec<String>>().join("\n"));
        }
        blocks.push(
            self.side_lines()
                .iter()
                .chain(notes)
                .map(|line| format!("- {}", escape(line)))
                .collect::<Vec<String>>()
                .join("\n"),
        );
        blocks.join("\n\n") + "\n"
    }
}
