//! The banner: the verdict, what it means, and any forecast beside what happened.

use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{Color32, FontId, Ui, vec2};

use crate::analysis::compare::{Comparison, ForecastCheck, Verdict};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::layout::{banner_background, take};
use crate::gui::kit::widgets::text::announce;

/// Of each paragraph, so that the tables keep their room. The rest shows on hover.
const MAX_ROWS: usize = 3;
const MARGIN: [f32; 2] = [16.0, 9.0];
const PARAGRAPH_GAP: f32 = 4.0;

pub fn show(ui: &mut Ui, comparison: &Comparison) {
    let palette = Palette::of(ui);
    let paragraphs = [
        (comparison.summary.clone(), theme::strong(14.5), palette.text),
        (comparison.warnings.join(" "), theme::body(), palette.warning),
        (comparison.explanation.clone(), theme::body(), palette.text),
        (comparison.forecast.as_ref().map(forecast).unwrap_or_default(), theme::body(), palette.text),
    ];
    let max_width = (ui.available_width() - 2.0 * MARGIN[0]).max(0.0);
    let lay_out = |(text, font, color): (String, FontId, Color32)| {
        let wrap = TextWrapping { max_width, max_rows: MAX_ROWS, ..TextWrapping::default() };
        ui.painter().layout_job(LayoutJob { wrap, ..LayoutJob::simple(text, font, color, max_width) })
    };
    let galleys: Vec<_> = paragraphs.into_iter().filter(|(text, ..)| !text.is_empty()).map(lay_out).collect();
    let height = galleys.iter().map(|galley| galley.size().y + PARAGRAPH_GAP).sum::<f32>() - PARAGRAPH_GAP;

    let rect = take(ui, height + 2.0 * MARGIN[1]);
    let color = match comparison.verdict {
        Verdict::Better => palette.good,
        Verdict::Worse => palette.warning,
        Verdict::NoChange | Verdict::Inconclusive => palette.weak,
    };
    ui.painter().add(banner_background(palette, rect, color));
    let mut corner = rect.min + vec2(MARGIN[0], MARGIN[1]);
    for (number, galley) in galleys.into_iter().enumerate() {
        let response = announce(ui, galley.rect.translate(corner.to_vec2()), number, || galley.text().to_owned());
        if galley.elided {
            response.on_hover_text(galley.text());
        }
        ui.painter().galley(corner, galley.clone(), palette.text);
        corner.y += galley.size().y + PARAGRAPH_GAP;
    }
}

fn forecast(check: &ForecastCheck) -> String {
    let figures = check.figures.iter().map(|figure| match figure.actual {
        Some(_) => format!("{}: {} of {}.", figure.label, figure.outcome(), figure.range()),
        None => format!("{}: the forecast is {}.", figure.label, figure.range()),
    });
    figures.collect::<Vec<String>>().join(" ")
}
