//! The selected operator, pane by pane.

use std::sync::Arc;

use eframe::egui::Ui;

use super::flame::FlamePane;
use super::over_time::OverTimePane;
use super::schedule::SchedulePane;
use super::subtasks::SubtasksPane;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::controls::segments;
use crate::gui::kit::widgets::layout::{bar, title};
use crate::gui::kit::widgets::text::Ink;
use crate::gui::kit::widgets::text_view::TextView;
use crate::gui::pages::parts::links::link_button;
use crate::gui::state::{Env, Focus, Link, OperatorPane, THREAD_DUMP_HELP};
use crate::model::{Operator, Text};
use crate::watch::Inspector;

const PANES: [(OperatorPane, &str, &str); 5] = [
    (OperatorPane::Subtasks, "Subtasks", "Records, bytes, load and watermark of each subtask"),
    (OperatorPane::OverTime, "Over time", "Busy, backpressured and idle, as they were recorded"),
    (OperatorPane::Schedule, "Schedule", "How long each subtask took to start"),
    (OperatorPane::Chain, "Chain", "The operators that are chained in it"),
    (OperatorPane::Flame, "Flame graph", "Where its threads spend their time"),
];

#[derive(Default)]
pub struct OperatorView {
    subtasks: SubtasksPane,
    over_time: OverTimePane,
    schedule: SchedulePane,
    flame: FlamePane,
    chain: Memo<Same<Operator>, Arc<Text>>,
    chain_view: TextView,
}

impl OperatorView {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        inspector: &Inspector,
        operator: &Arc<Operator>,
        focus: &mut Focus,
        followed: Option<Link>,
        env: &mut Env<'_>,
    ) {
        let subtask = focus.subtask.filter(|&index| index < operator.parallelism);
        let heading = |ui: &mut Ui, focus: &mut Focus| {
            let name = Ink::new(theme::strong(14.5), Palette::of(ui).text).fit_name(
                ui.painter(),
                &operator.name,
                ui.available_width() - 480.0,
            );
            title(ui, subtask.map_or(name.to_owned(), |index| format!("{name} subtask {index}")));
            segments(ui, &mut focus.operator_pane, &PANES);
        };
        bar(ui, focus, heading, |ui, focus| {
            let Some(index) = subtask else { return };
            if ui.button("All subtasks").on_hover_text("Show the whole operator again").clicked() {
                focus.subtask = None;
            }
            let (label, help, target) = match focus.operator_pane {
                OperatorPane::Flame => ("Thread dump", THREAD_DUMP_HELP, Link::Thread(operator.id.clone(), index)),
                _ => (
                    "Its stack",
                    "As a flame graph where the cluster has them, and otherwise from a thread dump",
                    Link::Stack(operator.id.clone(), index),
                ),
            };
            link_button(ui, label, help, target, &env.reach(), env.commands);
        });
        let job = &inspector.job;
        match focus.operator_pane {
            OperatorPane::Subtasks => {
                if let Some(index) = self.subtasks.show(ui, job, operator, subtask, followed.is_some(), env) {
                    (focus.operator, focus.subtask) =
                        (Some(operator.id.clone()), Some(index).filter(|&index| Some(index) != subtask));
                    ui.ctx().request_repaint();
                }
            }
            OperatorPane::OverTime => self.over_time.show(ui, inspector, operator, subtask, env),
            OperatorPane::Schedule => self.schedule.show(ui, job, operator, subtask, env),
            OperatorPane::Flame => self.flame.show(ui, inspector, operator, subtask, followed, env),
            OperatorPane::Chain => {
                let described =
                    Some(operator.description.as_str()).filter(|text| !text.is_empty()).unwrap_or(operator.name.full());
                self.chain_view.set_text(
                    self.chain.get(Same::new(operator), || Arc::new(Text::new(described.replace(" -> ", "\n-> ")))),
                    None,
                    env.background,
                );
                ui.add_space(6.0);
                self.chain_view.wraps = true;
                self.chain_view.show(ui, &[]);
            }
        }
    }
}
