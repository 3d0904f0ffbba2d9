//! Metrics against time.

use eframe::egui::{Color32, Response, Stroke, TextStyle, Tooltip, Ui, vec2};
use egui_plot::{GridInput, GridMark, Line, Plot, PlotBounds, PlotPoint, PlotTransform};

use super::marks::cross;
use super::ticks::{byte_step, marks, time_step_ms};
use crate::analysis::metric::Metric;
use crate::gui::clock::Clock;
use crate::gui::theme::{self, Palette};

use crate::model::{CheckpointKey, CheckpointStatus, Job, Millis, Timestamp};

/// About one per two pixels of a plot.
const MAX_POINTS: usize = 300;

pub type Samples = Vec<(CheckpointKey, u64)>;

pub struct TrendPlot {
    pub response: Response,
    /// Its x is a timestamp in ms.
    pub transform: PlotTransform,
    pub pointed_at: Option<CheckpointKey>,
}

/// The failed checkpoints, each at the time that it took to fail.
pub fn failures_of(job: &Job) -> Samples {
    let failed = job.checkpoints.iter().filter(|checkpoint| checkpoint.status == CheckpointStatus::Failed);
    thin_out(&failed.filter_map(|checkpoint| Some((checkpoint.key, checkpoint.duration?.0))).collect::<Samples>())
}

/// Keeps the largest of each stretch, so that a spike survives however long the history is.
pub fn thin_out(samples: &[(CheckpointKey, u64)]) -> Samples {
    let stretches = samples.chunks(samples.len().div_ceil(MAX_POINTS).max(1));
    stretches.filter_map(|stretch| stretch.iter().max_by_key(|(_, value)| *value).copied()).collect()
}

/// Fills the space that is left. All `series` share the first one's unit.
pub fn trend_plot(
    ui: &mut Ui,
    series: &[(Metric, Color32, &Samples)],
    failures: &Samples,
    one_size: bool,
    clock: &Clock,
) -> Option<TrendPlot> {
    let &(unit, ..) = series.first()?;
    let palette = Palette::of(ui);
    let all = || series.iter().flat_map(|(_, _, samples)| samples.iter()).chain(failures);
    let point = |&(key, value): &(CheckpointKey, u64)| [key.triggered_at.0 as f64, value as f64];
    let (first, last) = (all().map(|(key, _)| key.triggered_at).min()?, all().map(|(key, _)| key.triggered_at).max()?);
    let margin_ms = (last.since(first).0 as f64 * 0.03).max(500.0);
    let top = all().map(|&(_, value)| value).max().unwrap_or(0).max(1) as f64 * 1.15;
    let bounds = PlotBounds::from_min_max([first.0 as f64 - margin_ms, -top * 0.03], [last.0 as f64 + margin_ms, top]);

    let style = ui.style_mut();
    style.text_styles.insert(TextStyle::Body, theme::small());
    style.visuals.override_text_color = Some(palette.weak);
    let x_ticks = f64::from(ui.available_width() / 120.0).max(2.0);
    let plot = Plot::new("trend")
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_drag(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_x(false)
        .show_y(false)
        .show_crosshair(false)
        .show_background(false)
        .grid_color(palette.line)
        .grid_fade(0.0)
        .y_axis_min_width(64.0)
        .set_margin_fraction(vec2(0.0, 0.0))
        .x_grid_spacer(|input: GridInput| {
            marks(input.bounds, time_step_ms((input.bounds.1 - input.bounds.0) / x_ticks).max(1_000.0))
        })
        .y_grid_spacer(move |input: GridInput| {
            marks(input.bounds, if unit.is_time() { time_step_ms(top / 4.0) } else { byte_step(top / 4.0) })
        })
        .x_axis_formatter(|mark: GridMark, _| clock.near(Timestamp(mark.value as i64), last))
        .y_axis_formatter(move |mark: GridMark, _| {
            if unit.is_time() { Millis(mark.value as u64).as_setting() } else { unit.format(mark.value as u64) }
        });
    let shown = plot.show(ui, |plot| {
        plot.set_plot_bounds(bounds);
        // The first series is wider, so that it shows round one that equals it.
        for (n, (metric, color, samples)) in series.iter().enumerate() {
            let points: Vec<[f64; 2]> = samples.iter().map(point).collect();
            plot.line(
                Line::new(metric.label(one_size), points)
                    .color(*color)
                    .width(if n == 0 { 3.5 } else { 1.5 })
                    .allow_hover(false),
            );
        }
    });

    let on_screen =
        |sample: &(CheckpointKey, u64)| shown.transform.position_from_point(&PlotPoint::from(point(sample)));
    for (_, color, samples) in series.iter().filter(|(_, _, samples)| samples.len() <= MAX_POINTS / 8) {
        for sample in *samples {
            ui.painter().circle_filled(on_screen(sample), 2.2, *color);
        }
    }
    failures.iter().for_each(|sample| cross(ui.painter(), on_screen(sample), 3.5, palette.failure));

    let response = shown.response.accessible_name(format!("Trend of {}", unit.label(one_size)));
    let nearest = response
        .hover_pos()
        .and_then(|pointer| all().min_by_key(|sample| (on_screen(sample).x - pointer.x).abs() as u32));
    let plot =
        TrendPlot { response: response.clone(), transform: shown.transform, pointed_at: nearest.map(|&(key, _)| key) };
    let Some(nearest @ &(key, _)) = nearest else { return Some(plot) };
    ui.painter().vline(on_screen(nearest).x, response.rect.y_range(), Stroke::new(1.0, palette.weak));
    Tooltip::for_widget(&response).at_pointer().gap(14.0).show(|ui| {
        ui.label(format!("Checkpoint {} · {}", key.id, clock.full(key.triggered_at)));
        for (metric, _, samples) in series {
            if let Some(&(_, value)) = samples.iter().find(|(sampled, _)| *sampled == key) {
                ui.weak(format!("{}: {}", metric.label(one_size), metric.format(value)));
            }
        }
        if failures.iter().any(|(failed, _)| *failed == key) {
            ui.colored_label(palette.failure, "Failed");
        }
    });
    Some(plot)
}
