//! One checkpoint of each side, on one time axis.

use std::sync::Arc;

use eframe::egui::{Align, Layout, Rect, RichText, Ui, UiBuilder};

use super::side::{Pick, SideState};
use crate::analysis::compare::{SIDE_NAMES, Side};
use crate::gui::kit::readiness::Readiness;
use crate::gui::kit::theme::{self, CONTROL_HEIGHT, Palette};
use crate::gui::kit::widgets::controls::choice;
use crate::gui::kit::widgets::layout::{bar, message, take, title};
use crate::gui::kit::widgets::marks::legend;
use crate::gui::kit::widgets::text::or_unknown;
use crate::gui::pages::parts::timeline::{Extras, Timeline};
use crate::gui::state::Env;
use crate::model::{Checkpoint, CheckpointStatus};

/// The newest of them. A range brings older ones within reach.
const MAX_LISTED_CHECKPOINTS: usize = 200;

pub fn show(
    ui: &mut Ui,
    timeline: &mut Timeline,
    states: &mut [SideState; 2],
    sides: &[Arc<Side>; 2],
    env: &mut Env<'_>,
) {
    let [Some(before), Some(after)] = states.each_ref().map(|state| state.loader.shown.clone()) else {
        return match states.iter().map(|state| state.loader.readiness()).max() {
            Some(Readiness::Loading) => message(ui, "Loading subtasks…", "", |_| ()),
            Some(Readiness::Failed(problem)) => message(ui, "Cannot read the subtasks", &problem, |_| ()),
            _ => message(
                ui,
                "No timelines to compare yet",
                "Each side needs a finished checkpoint whose subtasks were recorded.",
                |_| (),
            ),
        };
    };
    let controls = |ui: &mut Ui, timeline: &mut Timeline| {
        title(ui, "On one time axis");
        timeline.controls(ui, true, env.commands);
    };
    bar(ui, timeline, controls, |ui, _| legend(ui));
    let lanes = [before, after];
    let titles = take(ui, CONTROL_HEIGHT + 2.0);
    for (n, span) in Timeline::lane_spans(titles.x_range(), lanes.len()).into_iter().enumerate() {
        let room = UiBuilder::new().id_salt(n).max_rect(Rect::from_x_y_ranges(span, titles.y_range()));
        let ui = &mut ui.new_child(room.layout(Layout::left_to_right(Align::Center)));
        lane_title(ui, SIDE_NAMES[n], &lanes[n].detail.checkpoint, &sides[n], &mut states[n].pick);
    }
    timeline.show(ui, &lanes, Extras::default(), env.commands);
}

fn lane_title(ui: &mut Ui, name: &str, shown: &Checkpoint, side: &Side, pick: &mut Pick) {
    let (palette, has_failed) = (Palette::of(ui), shown.status == CheckpointStatus::Failed);
    let text =
        RichText::new(format!("{name} · checkpoint {}{}", shown.key.id, if has_failed { ", failed" } else { "" }));
    ui.label(text.font(theme::strong(13.0)).color(if has_failed { palette.failure } else { palette.text }));
    let each = side.recorded().rev().take(MAX_LISTED_CHECKPOINTS).map(|checkpoint| Pick::One(checkpoint.key));
    let before = *pick;
    choice(
        ui,
        name,
        "The checkpoint that this side shows",
        pick,
        [Pick::Typical, Pick::Worst].into_iter().chain(each),
        |pick| match *pick {
            Pick::Typical => "Typical".to_owned(),
            Pick::Worst => "Worst".to_owned(),
            Pick::One(key) => {
                format!(
                    "#{} · {}",
                    key.id,
                    or_unknown(side.job.checkpoint(key).and_then(|checkpoint| checkpoint.duration))
                )
            }
        },
    );
    if *pick != before {
        ui.ctx().request_repaint();
    }
}
