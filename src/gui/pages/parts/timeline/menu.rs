//! What a right click on a subtask offers.

use eframe::egui::Response;

use super::lines::Cell;
use crate::gui::kit::widgets::clipboard::copy_items;
use crate::gui::pages::parts::links::link_button;
use crate::gui::state::{Commands, Link, Shown, THREAD_DUMP_HELP};
use crate::model::{Millis, Phase, Process, Timestamp};

pub fn row_menu(response: &Response, cell: Cell, lane: &Shown, commands: &mut Commands) {
    response.context_menu(|ui| {
        let (operator, subtask, checkpoint) = (&cell.rows(lane).operator, cell.subtask(lane), &lane.detail.checkpoint);
        if let Some(id) = &subtask.taskmanager {
            let report = subtask.report();
            let whole =
                report.map(|report| report.timings.end_to_end).or(checkpoint.elapsed(lane.as_of)).unwrap_or_default();
            let phases = report
                .into_iter()
                .flat_map(|report| report.breakdown.phases.spans())
                .filter(|&(_, _, length)| length > Millis::ZERO);
            let spans = phases.map(|(phase, start, length)| (phase.name(), start, length)).chain([(
                "all of it",
                Millis::ZERO,
                whole,
            )]);
            // The log is written by the TaskManager's own clock.
            let ahead = report.and_then(|report| report.breakdown.clock_ahead).unwrap_or_default();
            let at = |offset: Millis| {
                Timestamp(checkpoint.key.triggered_at.0.saturating_add_unsigned(offset.saturating_add(ahead).0))
            };
            for (name, start, length) in spans {
                let what = format!("{name} of subtask {} in checkpoint {}", subtask.index, checkpoint.key.id)
                    .replace("all of it of ", "");
                // The untimed rest is drawn last, but may have come before the snapshot.
                let may_be_later = [Phase::Sync, Phase::Async].iter().any(|phase| phase.name() == name);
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
            commands,
        );
        link_button(ui, "Its flame graph", "Sample its thread for about 5 s", Link::Flame(id(), Some(index)), commands);
        link_button(ui, "Its thread in a dump", THREAD_DUMP_HELP, Link::Thread(id(), index), commands);
        ui.separator();
        let names = [
            ("operator name", Some(operator.name.full())),
            ("vertex id", Some(&*operator.id)),
            ("TaskManager id", subtask.taskmanager.as_deref()),
        ];
        copy_items(ui, &names);
    });
}
