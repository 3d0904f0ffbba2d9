//! An operator's load, as it was recorded.

use std::sync::Arc;

use eframe::egui::Ui;

use crate::gui::kit::loader::Loader;
use crate::gui::kit::memo::Same;
use crate::gui::kit::theme::Palette;
use crate::gui::kit::widgets::layout::{bar, caption, message};
use crate::gui::kit::widgets::marks::legend_entry;
use crate::gui::kit::widgets::time_plot::{Backdrop, Samples, Series, TimePlot, Unit, thin_out};
use crate::gui::state::Env;
use crate::model::{Operator, OperatorLoad, Timestamp};
use crate::watch::{Inspector, load_series};

#[derive(Default)]
pub struct OverTimePane {
    subtask: Option<u32>,
    plotted: Loader<Option<Same<OperatorLoad>>, Plotted>,
}

struct Plotted {
    samples: [Samples; 3],
    backdrop: Backdrop,
    has_placeholders: bool,
}

impl OverTimePane {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        inspector: &Inspector,
        operator: &Arc<Operator>,
        subtask: Option<u32>,
        env: &mut Env<'_>,
    ) {
        if self.subtask != subtask {
            *self = Self { subtask, plotted: Loader::default() };
        }
        let plotted = self.plotted.follow(inspector.job.load.get(&operator.id).map(Same::new), env.background, || {
            let (Inspector { recording, job, .. }, operator) = (inspector.clone(), operator.clone());
            move || {
                let series = load_series(&recording, &job, &operator, subtask)?;
                let is_measured = |(_, shares): &&(Timestamp, [Option<f32>; 3])| shares.iter().any(Option::is_some);
                let thousandths = |n: usize| {
                    series
                        .iter()
                        .filter_map(|(at, shares)| Some((*at, (shares[n]? * 1e3).round() as u64)))
                        .collect::<Samples>()
                };
                let times: Vec<Timestamp> = series.iter().filter(is_measured).map(|(at, _)| *at).collect();
                Ok(Plotted {
                    samples: [0, 1, 2].map(|n| thin_out(&thousandths(n))),
                    backdrop: Backdrop::of_samples(&job, &times),
                    has_placeholders: times.len() < series.len(),
                })
            }
        });
        let Some(Plotted { samples, backdrop, has_placeholders }) = plotted.as_deref() else {
            return message(ui, self.plotted.problem.as_deref().unwrap_or("Reading the samples…"), "", |_| ());
        };
        if samples.iter().all(Vec::is_empty) && *has_placeholders {
            let why = "Every sample was taken just after the tasks started, when Flink reports them all as fully busy.";
            return message(ui, "The load has not been measured yet", why, |_| ());
        }
        if samples.iter().all(Vec::is_empty) {
            let why =
                "They are sampled while a running job is watched, and Flink may have none yet. An archive has none.";
            return message(ui, "No samples were recorded", why, |_| ());
        }
        let palette = Palette::of(ui);
        let lines = [("busy", palette.warning), ("backpressured", palette.accent), ("idle", palette.weak)];
        let series: Vec<Series<'_>> =
            lines.into_iter().zip(samples).map(|((name, color), samples)| Series { name, color, samples }).collect();
        let whose = if subtask.is_some() {
            "Of this subtask"
        } else {
            "The most that any subtask was busy or backpressured, and the least idle"
        };
        bar(
            ui,
            &mut (),
            |ui, _| caption(ui, format!("{whose}. Slow and failed checkpoints are shaded.")),
            |ui, _| {
                series.iter().rev().for_each(|line| {
                    legend_entry(ui, line.name, line.color, "A share of the minute before each sample.")
                });
            },
        );
        TimePlot { name: "load", unit: Unit::Share, series: &series, failures: &[], backdrop, span: None, job: None }
            .show(ui, env.clock);
    }
}
