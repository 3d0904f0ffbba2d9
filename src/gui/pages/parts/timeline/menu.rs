//! What a right click on a subtask offers.

use std::sync::Arc;

use eframe::egui::Response;

use super::lines::Cell;
use crate::gui::kit::widgets::clipboard::copy_items;
use crate::gui::pages::parts::links::link_button;
use crate::gui::state::{Commands, Link, Shown, THREAD_DUMP_HELP};
use crate::model::{Millis, Phase, Process, Timestamp};

pub fn row_menu(response: &Response, cell: Cell, lane: &Shown, commands: &mut Commands) {
    response.context_menu(|ui| {
        let (operator, subtask, checkpoint) = (&cell.rows(lane).operator, cell.subtask(lane), &lane.detail.checkpoint);
        let has_log = |id: &&Arc<str>| {
            let log = Link::Log(Process::TaskManager(Arc::clone(id)), lane.as_of..=lane.as_of, String::new());
            lane.reach.leads_somewhere(&log)
        };
        if let Some(id) = subtask.taskmanager.as_ref().filter(has_log) {
            let report = subtask.report();
            let whole =
                report.map(|report| report.timings.end_to_end).or(checkpoint.elapsed(lane.as_of)).unwrap_or_default();
            let phases = report
                .into_iter()
                .flat_map(|report| report.breakdown.phases.spans())
                .filter(|&(_, _, length)| length > Millis::ZERO);
            let spans =
                phases.map(|(phase, start, length)| (Some(phase), start, length)).chain([(None, Millis::ZERO, whole)]);
            // The log is written by the TaskManager's own clock.
            let ahead = report.and_then(|report| report.breakdown.clock_ahead).unwrap_or_default();
            let at = |offset: Millis| {
                Timestamp(checkpoint.key.triggered_at.0.saturating_add_unsigned(offset.saturating_add(ahead).0))
            };
            for (phase, start, length) in spans {
                let (name, of) =
                    phase.map_or(("all of it", String::new()), |phase| (phase.name(), format!("{} of ", phase.name())));
                let what = format!("{of}subtask {} in checkpoint {}", subtask.index, checkpoint.key.id);
                // The untimed rest is drawn last, but may have come before the snapshot.
                let may_be_later = matches!(phase, Some(Phase::Sync | Phase::Async));
                let untimed = report
                    .and_then(|report| report.breakdown.phases.get(Phase::Ack))
                    .filter(|_| may_be_later)
                    .unwrap_or_default();
                let target = Link::Log(
                    Process::TaskManager(id.clone()),
                    at(start)..=at(start.saturating_add(length).saturating_add(untimed)),
                    what,
                );
                link_button(
                    ui,
                    &format!("Log during {name} ({length})"),
                    &format!("Open the log of {id} at that time"),
                    target,
                    &lane.reach,
                    commands,
                );
            }
            ui.separator();
        }
        let (id, index) = (|| operator.id.clone(), subtask.index);
        link_button(
            ui,
            "Its records and load",
            "Open it in the Graph tab",
            Link::Operator(id(), Some(index)),
            &lane.reach,
            commands,
        );
        link_button(
            ui,
            "Its flame graph",
            "Sample its thread for about 5 s",
            Link::Flame(id(), Some(index)),
            &lane.reach,
            commands,
        );
        link_button(ui, "Its thread in a dump", THREAD_DUMP_HELP, Link::Thread(id(), index), &lane.reach, commands);
        ui.separator();
        let names = [
            ("operator name", Some(operator.name.full())),
            ("vertex id", Some(&*operator.id)),
            ("TaskManager id", subtask.taskmanager.as_deref()),
        ];
        copy_items(ui, &names);
    });
}
