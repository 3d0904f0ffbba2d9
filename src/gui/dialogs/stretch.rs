//! The part of the Save dialog that chooses which checkpoints, and takes a note.

use std::sync::Arc;

use eframe::egui::{Ui, UiBuilder};

use super::labelled_field;
use crate::gui::kit::clock::Clock;
use crate::gui::kit::widgets::controls::drop_down;
use crate::gui::kit::widgets::layout::{caption, take};
use crate::gui::kit::widgets::range_picker::RangePicker;
use crate::model::{Job, Millis, TimeRange, Timestamp, counted, thousands};
use crate::store::Selection;

const PLOT_HEIGHT: f32 = 110.0;
const RECENT_SPANS: [Millis; 4] = [Millis(600_000), Millis(3_600_000), Millis(21_600_000), Millis(86_400_000)];

pub struct StretchForm {
    job: Arc<Job>,
    range: Option<TimeRange>,
    note: String,
    picker: RangePicker,
}

impl StretchForm {
    pub fn new(job: &Arc<Job>) -> Self {
        Self { job: job.clone(), range: None, note: job.note.clone(), picker: RangePicker::default() }
    }

    pub fn selection(&self) -> Selection {
        Selection { range: self.range.clone(), note: Some(self.note.trim().to_owned()) }
    }

    pub fn show(&mut self, ui: &mut Ui, clock: &Clock) {
        labelled_field(ui, "Note", "What happened, or what was changed", &mut self.note)
            .on_hover_text("Kept in the snapshot, and shown to whoever opens it.");
        let all = &self.job.checkpoints;
        if all.len() < 2 {
            return;
        }
        let until = |at: Timestamp| all.partition_point(|checkpoint| checkpoint.key.triggered_at <= at);
        let count = |range: &TimeRange| until(*range.end()) - until(Timestamp(range.start().0.saturating_sub(1)));
        let chosen = self.range.as_ref().map_or(format!("All {}", counted(all.len(), "checkpoint")), |range| {
            format!("{} of {}", thousands(count(range) as u64), counted(all.len(), "checkpoint"))
        });
        ui.horizontal(|ui| {
            let from = |at: Timestamp| Some(at..=Timestamp(i64::MAX));
            let recent = RECENT_SPANS.map(|span| {
                (
                    format!("The last {}", span.as_setting()),
                    from(Timestamp(self.job.as_of.0.saturating_sub_unsigned(span.0))),
                )
            });
            let presets = drop_down("Checkpoints to save", chosen).show_ui(ui, |ui| {
                for (name, range) in [("Everything".to_owned(), None)].into_iter().chain(recent) {
                    ui.selectable_value(&mut self.range, range, name);
                }
            });
            presets
                .response
                .accessible_name("Checkpoints to save")
                .on_hover_text("By the time at which they were triggered.");
            caption(ui, "or drag on the plot");
        });
        let rect = take(ui, PLOT_HEIGHT);
        self.picker.show(&mut ui.new_child(UiBuilder::new().max_rect(rect)), &self.job, &mut self.range, clock);
    }
}
