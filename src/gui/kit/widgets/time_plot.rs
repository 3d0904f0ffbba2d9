//! Values against time, with what happened meanwhile.

use crate::analysis::diagnosis::troubles;
use crate::analysis::stats::median;
use eframe::egui::{Color32, Rangef, Rect, Response, Shape, Stroke, TextStyle, Tooltip, Ui, pos2, vec2};
use egui_plot::{GridInput, GridMark, Line, Plot, PlotBounds, PlotPoint, PlotTransform};

use super::marks::{cross, hatch};
use super::text::long_text;
use super::ticks::marks;
use crate::analysis::events::{Event, Gap, events, gaps};
use crate::analysis::steps::{byte_step, decimal_step, time_step_ms};
use crate::gui::kit::clock::Clock;
use crate::gui::kit::theme::{self, Palette};
use crate::model::{Bytes, CheckpointKey, CheckpointStatus, Job, Millis, TimeRange, Timestamp};

/// About one per two pixels of a plot.
const MAX_POINTS: usize = 300;
const NEAR_POINTS: f32 = 5.0;
/// Samples this many times further apart than usual, and this far, have a gap between them.
const GAP_FACTOR: u64 = 3;
const MIN_GAP_MS: u64 = 100_000;

pub type Samples = Vec<(Timestamp, u64)>;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Millis,
    Bytes,
    /// Thousandths of a whole.
    Share,
}

impl Unit {
    fn format(self, value: u64) -> String {
        match self {
            Self::Millis => Millis(value).to_string(),
            Self::Bytes => Bytes(value).to_string(),
            Self::Share => format!("{}%", value as f64 / 10.0),
        }
    }

    fn step(self, least: f64) -> f64 {
        match self {
            Self::Millis => time_step_ms(least),
            Self::Bytes => byte_step(least),
            Self::Share => decimal_step(least),
        }
    }
}

pub struct Series<'a> {
    pub name: &'a str,
    pub color: Color32,
    pub samples: &'a Samples,
}

/// What is drawn behind the lines.
#[derive(Default)]
pub struct Backdrop {
    pub events: Vec<Event>,
    /// No line is drawn across these.
    pub gaps: Vec<TimeRange>,
    /// The times of slow and failed checkpoints.
    pub troubles: Vec<TimeRange>,
}

impl Backdrop {
    /// For a metric that was sampled at these times, beside the job's slow checkpoints.
    pub fn of_samples(job: &Job, times: &[Timestamp]) -> Self {
        let usual_ms = median(times.windows(2).map(|pair| pair[1].since(pair[0]).0)).unwrap_or(0);
        let gaps = times
            .windows(2)
            .filter(|pair| pair[1].since(pair[0]).0 > usual_ms.saturating_mul(GAP_FACTOR).max(MIN_GAP_MS));
        Self { events: events(job), gaps: gaps.map(|pair| pair[0]..=pair[1]).collect(), troubles: troubles(job) }
    }

    pub fn of(job: &Job) -> Self {
        Self {
            events: events(job),
            gaps: gaps(job).into_iter().map(|Gap { between, .. }| between).collect(),
            troubles: Vec::new(),
        }
    }
}

pub struct TimePlot<'a> {
    pub name: &'a str,
    pub unit: Unit,
    pub series: &'a [Series<'a>],
    pub failures: &'a [(Timestamp, u64)],
    pub backdrop: &'a Backdrop,
    /// By default, that of the samples.
    pub span: Option<TimeRange>,
    /// When the samples are this job's checkpoints.
    pub job: Option<&'a Job>,
}

pub struct Plotted {
    pub response: Response,
    /// Its x is a timestamp in ms.
    pub transform: PlotTransform,
    pub pointed_at: Option<CheckpointKey>,
}

/// The failed checkpoints, each at the time that it took to fail.
pub fn failures_of(job: &Job) -> Samples {
    let failed = job.checkpoints.iter().filter(|checkpoint| checkpoint.status == CheckpointStatus::Failed);
    of_checkpoints(failed.filter_map(|checkpoint| Some((checkpoint.key, checkpoint.duration?.0))))
}

pub fn of_checkpoints(values: impl IntoIterator<Item = (CheckpointKey, u64)>) -> Samples {
    thin_out(&values.into_iter().map(|(key, value)| (key.triggered_at, value)).collect::<Samples>())
}

/// Keeps the largest of each stretch, so that a spike survives however long the history is.
pub fn thin_out(samples: &[(Timestamp, u64)]) -> Samples {
    let stretches = samples.chunks(samples.len().div_ceil(MAX_POINTS).max(1));
    stretches.filter_map(|stretch| stretch.iter().max_by_key(|(_, value)| *value).copied()).collect()
}

fn point(&(at, value): &(Timestamp, u64)) -> [f64; 2] {
    [at.0 as f64, value as f64]
}

impl TimePlot<'_> {
    fn all(&self) -> impl Iterator<Item = &(Timestamp, u64)> {
        self.series.iter().flat_map(|series| series.samples).chain(self.failures)
    }

    /// Fills the space that is left. `None` when there is nothing to plot.
    pub fn show(&self, ui: &mut Ui, clock: &Clock) -> Option<Plotted> {
        let own_span = self.all().map(|&(at, _)| at).min()?..=self.all().map(|&(at, _)| at).max()?;
        let (first, last) = self.span.clone().unwrap_or(own_span).into_inner();
        let (palette, unit) = (Palette::of(ui), self.unit);
        let margin_ms = (last.since(first).0 as f64 * 0.03).max(500.0);
        let least_top = if unit == Unit::Share { 40 } else { 1 };
        let top = self.all().map(|&(_, value)| value).max().unwrap_or(0).max(least_top) as f64 * 1.15;
        let bounds =
            PlotBounds::from_min_max([first.0 as f64 - margin_ms, -top * 0.03], [last.0 as f64 + margin_ms, top]);

        let style = ui.style_mut();
        style.text_styles.insert(TextStyle::Body, theme::small());
        style.visuals.override_text_color = Some(palette.weak);
        let x_ticks = f64::from(ui.available_width() / 120.0).max(2.0);
        let plot = Plot::new(self.name)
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
            .y_grid_spacer(move |input: GridInput| marks(input.bounds, unit.step(top / 4.0)))
            .x_axis_formatter(|mark: GridMark, _| clock.near(Timestamp(mark.value as i64), last))
            .y_axis_formatter(move |mark: GridMark, _| {
                if unit == Unit::Millis {
                    Millis(mark.value as u64).as_setting()
                } else {
                    unit.format(mark.value as u64)
                }
            });
        let shown = plot.show(ui, |plot| {
            plot.set_plot_bounds(bounds);
            // The first series is wider, so that it shows round one that equals it.
            for (n, series) in self.series.iter().enumerate() {
                for unbroken in series.samples.chunk_by(|a, b| !self.is_mostly_gap(a.0, b.0)) {
                    let line = Line::new(series.name, unbroken.iter().map(point).collect::<Vec<[f64; 2]>>());
                    plot.line(
                        line.color(series.color)
                            .width(if n == 0 && self.series.len() > 1 { 3.0 } else { 1.5 })
                            .allow_hover(false),
                    );
                }
            }
        });

        let response = shown.response.accessible_name(format!("Trend of {}", self.name));
        self.paint_marks(ui, &shown.transform);
        let pointed_at = self.explain(ui, &response, &shown.transform, clock);
        Some(Plotted { response, transform: shown.transform, pointed_at })
    }

    fn is_mostly_gap(&self, from: Timestamp, to: Timestamp) -> bool {
        let gaps = &self.backdrop.gaps;
        let within = gaps[gaps.partition_point(|gap| *gap.start() < from)..].iter().take_while(|gap| *gap.end() <= to);
        within.map(|gap| gap.end().since(*gap.start()).0).sum::<u64>() > to.since(from).0 / 2
    }

    fn paint_marks(&self, ui: &Ui, transform: &PlotTransform) {
        let (palette, frame) = (Palette::of(ui), transform.frame());
        let painter = ui.painter().with_clip_rect(frame.intersect(ui.clip_rect()));
        let x = |at: Timestamp| transform.position_from_point_x(at.0 as f64);
        let band = |span: Rangef| Rect::from_x_y_ranges(span, frame.y_range());
        for span in merged(&self.backdrop.gaps, x) {
            hatch(&painter, band(span), palette.weak.gamma_multiply(0.35));
        }
        for span in merged(&self.backdrop.troubles, x) {
            painter.rect_filled(band(span), 0.0, theme::tint(palette.warning));
            painter.rect_filled(band(span).with_max_y(frame.top() + 3.0), 0.0, palette.warning);
        }
        let mut last_x = f32::NEG_INFINITY;
        for event_x in self.backdrop.events.iter().map(|event| x(event.at)).filter(|&x| frame.x_range().contains(x)) {
            if event_x - last_x >= NEAR_POINTS {
                last_x = event_x;
                painter.vline(event_x, frame.y_range(), Stroke::new(1.0, palette.warning));
                let flag =
                    [vec2(-4.0, 0.0), vec2(4.0, 0.0), vec2(0.0, 7.0)].map(|corner| pos2(event_x, frame.top()) + corner);
                painter.add(Shape::convex_polygon(flag.into(), palette.warning, Stroke::NONE));
            }
        }
        let on_screen = |sample: &(Timestamp, u64)| transform.position_from_point(&PlotPoint::from(point(sample)));
        for series in self.series {
            let is_sparse = series.samples.len() <= MAX_POINTS / 8;
            let unbroken = series.samples.chunk_by(|a, b| !self.is_mostly_gap(a.0, b.0));
            for sample in unbroken.filter(|samples| is_sparse || samples.len() == 1).flatten() {
                painter.circle_filled(on_screen(sample), 2.2, series.color);
            }
        }
        self.failures.iter().for_each(|sample| cross(&painter, on_screen(sample), 3.5, palette.failure));
    }

    /// The tooltip. Returns the checkpoint that it is about.
    fn explain(&self, ui: &Ui, response: &Response, transform: &PlotTransform, clock: &Clock) -> Option<CheckpointKey> {
        let (pointer, palette) = (response.hover_pos()?, Palette::of(ui));
        let x = |at: Timestamp| transform.position_from_point_x(at.0 as f64);
        let at = self.all().map(|&(at, _)| at).min_by_key(|&at| (x(at) - pointer.x).abs() as u32)?;
        let key = self.job.and_then(|job| {
            Some(
                job.checkpoints
                    .get(job.checkpoints.partition_point(|checkpoint| checkpoint.key.triggered_at < at))?
                    .key,
            )
        });
        let is_pointed_at = |range: &TimeRange| (x(*range.start()) - 1.0..x(*range.end()) + 1.0).contains(&pointer.x);
        ui.painter().vline(x(at), transform.frame().y_range(), Stroke::new(1.0, palette.weak));
        Tooltip::for_widget(response).at_pointer().gap(14.0).show(|ui| {
            ui.label(key.map_or(clock.full(at), |key| format!("Checkpoint {} · {}", key.id, clock.full(at))));
            for series in self.series {
                if let Some(&(_, value)) = series.samples.iter().find(|(sampled_at, _)| *sampled_at == at) {
                    ui.weak(format!("{}: {}", series.name, self.unit.format(value)));
                }
            }
            if self.failures.iter().any(|(failed_at, _)| *failed_at == at) {
                ui.colored_label(palette.failure, "Failed");
            }
            if self.backdrop.gaps.iter().any(is_pointed_at) {
                ui.weak("Hatched: not recorded.");
            }
            if self.backdrop.troubles.iter().any(is_pointed_at) {
                ui.weak("Shaded: a slow or failed checkpoint was running.");
            }
            if let Some(event) =
                self.backdrop.events.iter().rfind(|event| (x(event.at) - pointer.x).abs() <= NEAR_POINTS)
            {
                long_text(ui, &format!("{}: {}", clock.time(event.at), event.what));
            }
        });
        key
    }
}

/// On screen, at least a point wide, and joined where they touch.
fn merged(ranges: &[TimeRange], x: impl Fn(Timestamp) -> f32) -> Vec<Rangef> {
    let mut spans: Vec<Rangef> = Vec::new();
    for range in ranges {
        let left = x(*range.start());
        let right = x(*range.end()).max(left + 1.0);
        match spans.last_mut().filter(|last| left <= last.max + 1.0) {
            Some(last) => last.max = last.max.max(right),
            None => spans.push(Rangef::new(left, right)),
        }
    }
    spans
}
