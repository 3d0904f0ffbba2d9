use super::ComparisonReport;
use super::tables::{self, Table};
use crate::analysis::compare::{Comparison, Measure, SIDE_NAMES, Verdict};
use crate::analysis::diagnosis::Place;
use crate::model::Millis;
use crate::report::html::{escape, page};
use crate::report::html_timeline::{Chart, longest_bar};

pub fn render(report: &ComparisonReport<'_>) -> String {
    let Comparison { verdict, summary, explanation, warnings, notes, .. } = report.comparison;
    let class = match verdict {
        Verdict::Better => "healthy",
        Verdict::Worse => "warning",
        Verdict::NoChange | Verdict::Inconclusive => "unknown",
    };
    let paragraphs = |class: &str, texts: &[String]| {
        texts.iter().map(|text| format!("<p class=\"{class}\">{}</p>", escape(text))).collect::<String>()
    };
    let body = format!(
        "{}\n<section class=\"{class}\"><h2>{}</h2><p>{}</p>{}</section>\n{}{}{}\n",
        paragraphs("weak", &report.side_lines()),
        escape(summary),
        escape(explanation),
        paragraphs("doubt", warnings),
        tables::all(report.comparison).iter().map(table).collect::<String>(),
        timelines(report),
        paragraphs("weak", notes),
    );
    page(&format!("Checkpoints of {}, before and after", report.sides[1].job.name), &body)
}

fn table(table: &Table<'_>) -> String {
    let cell = |tag: &str, n: usize, text: &str| {
        format!("<{tag} class=\"{}\">{}</{tag}>", if n < table.first_number { "words" } else { "number" }, escape(text))
    };
    let mut html: String = table.header.iter().enumerate().map(|(n, title)| cell("th", n, title)).collect();
    if !table.measures.is_empty() {
        html += "<th>Every checkpoint: before above, after below</th>";
    }
    for (number, row) in table.rows.iter().enumerate() {
        html += "</tr>\n<tr>";
        html.extend(row.iter().enumerate().map(|(n, text)| cell("td", n, text)));
        html.extend(table.measures.get(number).map(|measure| format!("<td class=\"dots\">{}</td>", dots(measure))));
    }
    format!("<section><table>\n<tr>{html}</tr>\n</table></section>\n")
}

fn dots(measure: &Measure) -> String {
    let sides = measure.dots();
    if sides.iter().all(Vec::is_empty) {
        return String::new();
    }
    let circles = sides.into_iter().zip([("before", 5), ("after", 15)]).flat_map(|(shares, (class, y))| {
        shares.into_iter().map(move |share| {
            format!("<circle class=\"{class}\" cx=\"{:.1}%\" cy=\"{y}\" r=\"3\"/>", 2.0 + share * 96.0)
        })
    });
    format!(
        "<svg width=\"100%\" height=\"20\" role=\"img\"><line x1=\"2%\" x2=\"98%\" y1=\"10\" y2=\"10\"/>{}</svg>",
        circles.collect::<String>()
    )
}

/// Side by side, on one time axis.
fn timelines(report: &ComparisonReport<'_>) -> String {
    let shown = || (0..2).filter_map(|side| Some((SIDE_NAMES[side], &report.sides[side].job, report.timelines[side]?)));
    let longest = shown().map(|(_, job, detail)| longest_bar(job, detail)).max().unwrap_or(Millis::ZERO);
    let cause = Place::default();
    let charts = shown().map(|(name, job, detail)| {
        Chart { job, detail, cause: &cause, longest }.render(&format!("{name} · checkpoint"))
    });
    format!("<div class=\"pair\">{}</div>\n", charts.collect::<String>())
}
