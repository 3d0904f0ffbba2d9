//! A JVM's CPU, heap and garbage collection over time, and its memory now.

use eframe::egui::{Rect, ScrollArea, Ui, UiBuilder, vec2};

use crate::gui::kit::loader::Loader;
use crate::gui::kit::theme::{self, GAP, Palette};
use crate::gui::kit::widgets::layout::{message, take};
use crate::gui::kit::widgets::table::{Column, Grid};
use crate::gui::kit::widgets::text::{Ink, announce};
use crate::gui::kit::widgets::time_plot::{Backdrop, Samples, Series, TimePlot, Unit, thin_out};
use crate::gui::state::Env;

use crate::model::{Job, Process, ProcessSample, TaskManager, TimeRange, Timestamp, thousands};
use crate::watch::{Inspector, process_series};

const MEMORY_POINTS: f32 = 250.0;
const MEMORY_ROW_POINTS: f32 = 20.0;
/// Lower than this, the plots go side by side.
const MIN_STACKED_POINTS: f32 = 270.0;
const PLOTS: [(&str, Unit); 3] = [
    ("CPU, of all cores", Unit::Share),
    ("Heap in use", Unit::Bytes),
    ("GC time since the sample before", Unit::Millis),
];

struct Plotted {
    samples: [Samples; 3],
    backdrop: Backdrop,
    span: Option<TimeRange>,
}

#[derive(Default)]
pub struct MetricsPane(Loader<Option<ProcessSample>, Plotted>);

impl MetricsPane {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        inspector: &Inspector,
        process: &Process,
        listed: Option<&TaskManager>,
        env: &mut Env<'_>,
    ) {
        let plotted = self.0.follow(inspector.job.machines.latest.get(process).copied(), env.background, || {
            let (Inspector { recording, job, .. }, process) = (inspector.clone(), process.clone());
            move || Ok(prepare(&process_series(&recording, process)?, &job))
        });
        let Some(plotted) = plotted else {
            return message(ui, self.0.problem.as_deref().unwrap_or("Reading the samples…"), "", |_| ());
        };
        let (rect, palette) = (take(ui, ui.available_height()), Palette::of(ui));
        let (plots, memory) = rect.split_left_right_at_x(rect.right() - MEMORY_POINTS);
        // The last label of a time axis can stick out by half its width.
        let plots = plots.with_max_x(plots.right() - 24.0);
        memory_table(
            &mut ui.new_child(UiBuilder::new().max_rect(memory.with_min_x(memory.left() + GAP))),
            inspector.job.machines.latest.get(process),
            listed,
        );
        if plotted.span.is_none() {
            let why = "They are sampled while a running job is watched, for the machines that it runs on. An archive has none.";
            return message(
                &mut ui.new_child(UiBuilder::new().max_rect(plots)),
                "No metrics were recorded",
                why,
                |_| (),
            );
        }
        let step = if plots.height() >= MIN_STACKED_POINTS {
            vec2(0.0, plots.height() / 3.0)
        } else {
            vec2(plots.width() / 3.0, 0.0)
        };
        for (n, ((name, unit), samples)) in PLOTS.into_iter().zip(&plotted.samples).enumerate() {
            let area = Rect::from_min_size(plots.min + step * n as f32, plots.size() - step * 2.0);
            let ui = &mut ui.new_child(UiBuilder::new().id_salt(n).max_rect(area));
            let line = take(ui, 22.0).shrink2(vec2(6.0, 0.0));
            let named = Ink::new(theme::strong(12.5), palette.text).left(ui.painter(), line, name);
            let remark = match samples.is_empty() {
                true => "no samples yet",
                false if n == 0 && step.y > 0.0 => "Slow and failed checkpoints are shaded.",
                false => "",
            };
            announce(
                ui,
                Ink::new(theme::small(), palette.weak).left(ui.painter(), line.with_min_x(named.right() + GAP), remark),
                "remark",
                || remark.to_owned(),
            );
            let series = &[Series { name, color: palette.accent, samples }];
            TimePlot {
                name,
                unit,
                series,
                failures: &[],
                backdrop: &plotted.backdrop,
                span: plotted.span.clone(),
                job: None,
            }
            .show(ui, env.clock);
        }
    }
}

fn prepare(series: &[(Timestamp, ProcessSample)], job: &Job) -> Plotted {
    let times: Vec<Timestamp> = series.iter().map(|(at, _)| *at).collect();
    let backdrop = Backdrop::of_samples(job, &times);
    let each = |value: fn(&ProcessSample) -> Option<u64>| {
        series.iter().filter_map(|(at, sample)| Some((*at, value(sample)?))).collect::<Samples>()
    };
    // A total that falls is of a JVM that has restarted, and one across a gap is of a far longer time.
    let unbroken =
        series.windows(2).filter(|pair| backdrop.gaps.binary_search_by_key(&pair[0].0, |gap| *gap.start()).is_err());
    let pauses = unbroken
        .filter_map(|pair| Some((pair[1].0, pair[1].1.gc_time?.0.checked_sub(pair[0].1.gc_time?.0)?)))
        .collect();
    let samples = [
        each(|sample| Some((sample.cpu_share? * 1e3).round() as u64)),
        each(|sample| Some(sample.heap_used?.0)),
        pauses,
    ];
    Plotted {
        samples: samples.map(|samples| thin_out(&samples)),
        span: times.first().zip(times.last()).map(|(&first, &last)| first..=last),
        backdrop,
    }
}

fn memory_table(ui: &mut Ui, sample: Option<&ProcessSample>, listed: Option<&TaskManager>) {
    let sample = sample.copied().unwrap_or_default();
    let in_use = [
        ("Heap", sample.heap_used),
        ("Heap limit", sample.heap_max),
        ("Managed", sample.managed_used),
        ("Direct", sample.direct_used),
        ("Metaspace", sample.metaspace_used),
    ];
    let in_use = in_use
        .into_iter()
        .filter_map(|(name, bytes)| Some((name, bytes?.to_string())))
        .chain(sample.threads.map(|count| ("Threads", thousands(count))));
    let configured =
        listed.into_iter().flat_map(|listed| &listed.memory).map(|(name, bytes)| (*name, bytes.to_string()));
    let sections: [(&'static str, Vec<(&str, String)>); 2] =
        [("At the last sample", in_use.collect()), ("Configured", configured.collect())];
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for (heading, rows) in sections.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            let grid = ui
                .push_id(heading, |ui| {
                    Grid::with_header::<()>(ui, &[Column::text(heading, 150.0).grows(), Column::number("", 90.0)], None)
                })
                .inner;
            for (name, value) in rows {
                let rect = take(ui, MEMORY_ROW_POINTS);
                let mut row = grid.row(ui, rect);
                row.weak(name);
                row.text(&value);
                row.finish(ui);
            }
        }
    });
}
