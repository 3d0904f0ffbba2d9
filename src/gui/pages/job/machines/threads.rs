//! A thread dump: its stacks on the left, and the chosen one on the right.

use crate::gui::kit::loader::Loader;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::clipboard::copy;
use crate::gui::kit::widgets::controls::{filled_button, filter_field, link, primary_button};
use crate::gui::kit::widgets::layout::{bar, caption, message, stale_line, take, take_pair};
use crate::gui::kit::widgets::marks::dot;
use crate::gui::kit::widgets::table::{Column, Grid, HEADER_HEIGHT, ROW_HEIGHT};
use crate::gui::kit::widgets::text::{Ink, announce, long_text};
use crate::gui::kit::widgets::text_view::TextView;
use crate::gui::kit::widgets::virtual_rows::VirtualRows;
use crate::gui::pages::job::attach_button::AttachButton;
use crate::gui::pages::job::own_frames::own_frames;
use crate::gui::pages::parts::links::link_row;
use crate::gui::state::{Env, Link, dump_consent};
use std::sync::Arc;

use eframe::egui::{Button, Ui, UiBuilder, vec2};

use crate::analysis::dump_pause::Heap;
use crate::analysis::frames::{is_own_code, without_package};
use crate::analysis::threads::{StackGroup, by_stack, subtask_of};
use crate::model::{Job, OperatorId, Process, Text, Thread, counted, thousands};
use crate::watch::{Inspected, Inspector};

const LINKED_SUBTASKS: usize = 4;

type Dump = Inspected<Vec<Thread>>;

#[derive(Default)]
pub struct ThreadsPane {
    dump: Loader<(), Dump>,
    /// The dump that is on its way stops a JVM, which one from the recording does not.
    is_taking: bool,
    /// The user has asked for a dump, and has yet to agree to what it costs. With the heap as it was known then.
    awaits_consent: Option<Heap>,
    search: String,
    groups: Memo<(Same<Dump>, String), Arc<[StackGroup]>>,
    /// The subtask that the user came for.
    wanted: Option<(OperatorId, u32)>,
    /// A thread's place in the dump, and its name, which outlasts a new dump but may not be its alone.
    chosen: Option<(usize, String)>,
    /// How many attached dumps the user has gone back.
    back: usize,
    rows: VirtualRows,
    stack: Memo<(Same<Dump>, usize, String), Arc<Text>>,
    text: TextView,
    attach: AttachButton<Dump>,
}

impl ThreadsPane {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        inspector: &Inspector,
        process: &Process,
        followed: Option<Link>,
        env: &mut Env<'_>,
    ) {
        let is_live = inspector.client.is_some();
        let mut is_asked_for = !is_live && self.dump.key().is_none();
        if let Some(Link::RecordedThreads(_)) = followed {
            (*self, is_asked_for) = (Self::default(), false);
            self.dump.start(
                (),
                env.background,
                Inspector { client: None, ..inspector.clone() }.threads(process.clone(), 0),
            );
        }
        if let Some(Link::Thread(operator, index)) = followed {
            (*self, is_asked_for) = (Self { wanted: Some((operator, index)), ..Self::default() }, true);
        }
        self.dump.poll();
        let (heap, mut has_consent) = (|| Heap::of(process, &inspector.job), false);
        // The question falls away when the heap's first sample shows that it is small.
        let is_moot = |then: &mut Heap| !matches!(then, Heap::InUse(_)) && !heap().dump_needs_consent();
        is_asked_for |= self.awaits_consent.take_if(is_moot).is_some();
        self.is_taking |= is_live && is_asked_for;
        match (self.dump.value.clone(), self.dump.problem.clone()) {
            _ if self.awaits_consent.is_some() => {
                let (question, explanation) = dump_consent::question(process, &inspector.job);
                message(ui, &question, &explanation, |ui| {
                    let agrees = filled_button(ui, "Take the dump", Palette::of(ui).warning).clicked();
                    if ui.button("Not now").clicked() || agrees {
                        (self.awaits_consent, has_consent, is_asked_for) = (None, agrees, agrees);
                    }
                });
            }
            (Some(dump), _) => is_asked_for |= self.read(ui, &dump, inspector, env),
            _ if self.dump.is_pending() || is_asked_for => message(
                ui,
                if self.is_taking { "Taking a thread dump…" } else { "Reading the thread dump…" },
                "",
                |_| (),
            ),
            (None, problem) => {
                let why = dump_consent::describe_cost(process, &inspector.job);
                let old = if *process == Process::JobManager && problem.is_some() && is_live {
                    " A JobManager gives one since Flink 1.15."
                } else {
                    ""
                };
                message(ui, "No thread dump", &format!("{}{old}", problem.as_deref().unwrap_or(&why)), |ui| {
                    is_asked_for = is_live && primary_button(ui, "Take a thread dump").clicked();
                });
            }
        }
        if is_asked_for {
            self.awaits_consent = Some(heap()).filter(|heap| is_live && !has_consent && heap.dump_needs_consent());
            if self.awaits_consent.is_none() {
                self.is_taking = is_live;
                self.dump.start((), env.background, inspector.clone().threads(process.clone(), self.back));
            }
            ui.ctx().request_repaint();
        }
    }

    /// Returns whether the user wants a new one.
    fn read(&mut self, ui: &mut Ui, dump: &Arc<Dump>, inspector: &Inspector, env: &mut Env<'_>) -> bool {
        let (job, threads, mut wants_another) = (&inspector.job, &dump.value, false);
        let taken =
            format!("{} at {}", counted(threads.len(), "thread"), env.clock.near(dump.answer.fetched_at, job.as_of));
        let left = |ui: &mut Ui, pane: &mut Self| {
            filter_field(ui, &mut pane.search, "Search threads", true)
                .on_hover_text("Words match names, states and frames.");
            caption(ui, taken);
        };
        bar(ui, self, left, |ui, pane| {
            pane.attach
                .show(ui, inspector, Same::new(dump), "", env, |inspector| inspector.attach(dump.answer.clone()));
            let (label, help) = match &inspector.client {
                _ if pane.dump.is_pending() => (if pane.is_taking { "Taking…" } else { "Reading…" }, ""),
                Some(_) => ("Take another", "A thread whose stack stays the same may be stuck."),
                None => ("Earlier dump", "The one that was attached before this, if there is one."),
            };
            wants_another = ui.add_enabled(!pane.dump.is_pending(), Button::new(label)).on_hover_text(help).clicked();
            pane.back += usize::from(wants_another);
            pane.text.wrap_switch(ui);
        });
        stale_line(ui, self.dump.problem.as_deref());
        let groups = self
            .groups
            .get((Same::new(dump), self.search.clone()), || by_stack(threads, job, &self.search).into())
            .clone();
        if let Some((id, index)) = &self.wanted {
            let mut named = threads.iter().enumerate().filter(|(_, thread)| {
                job.operator(id).and_then(|operator| subtask_of(thread, operator)) == Some(*index)
            });
            let Some((place, thread)) = named.clone().next_back() else {
                let text =
                    format!("{} subtask {index} may be restarting, or have moved or ended.", job.operator_label(id));
                message(ui, "Its thread is not in this dump", &text, |ui| {
                    drop(self.wanted.take_if(|_| ui.button("Show all threads").clicked()))
                });
                return wants_another;
            };
            // Several threads of one name are another job's too, or an attempt that will not end. They are all shown.
            if named.nth(1).is_some() {
                self.search = thread.name.split(")#").next().unwrap_or_default().to_owned();
            }
            let row = groups.iter().position(|group| group.threads.contains(&place));
            self.rows.center_on(row.unwrap_or(0), ROW_HEIGHT, ui.available_height() - HEADER_HEIGHT);
            (self.chosen, self.wanted) = (Some((place, thread.name.clone())), None);
            ui.ctx().request_repaint();
        }
        let place = self.chosen.as_ref().and_then(|(place, name)| {
            [*place]
                .into_iter()
                .chain(0..threads.len())
                .find(|&n| threads.get(n).is_some_and(|thread| thread.name == *name))
        });
        let is_chosen = |n: &&usize| Some(**n) == place;
        let chosen =
            groups.iter().enumerate().find_map(|(row, group)| Some((row, *group.threads.iter().find(is_chosen)?)));
        let Some((row, thread)) = chosen.or(groups.first().map(|group| (0, group.threads[0]))) else {
            message(ui, "No thread matches", "", |_| ());
            return wants_another;
        };
        let [left, right] = take_pair(ui, [1.0, 1.1], groups.len());
        self.list(&mut ui.new_child(UiBuilder::new().id_salt("stacks").max_rect(left)), threads, &groups, row);
        self.stack(
            &mut ui.new_child(UiBuilder::new().id_salt("stack").max_rect(right)),
            dump,
            &groups[row],
            thread,
            job,
            env,
        );
        wants_another
    }

    fn list(&mut self, ui: &mut Ui, threads: &[Thread], groups: &[StackGroup], chosen: usize) {
        let columns: [Column<()>; 4] = [
            Column::number("Threads", 62.0).help("How many threads have this same stack."),
            Column::text("Name", 170.0).grows().help("This job's task threads come first, and are marked."),
            Column::text("State", 100.0),
            Column::text("Method", 110.0)
                .grows()
                .help("The innermost frame of the job's own code, or else the innermost of all."),
        ];
        let grid = Grid::with_header(ui, &columns, None);
        self.rows.show(ui, groups.len(), ROW_HEIGHT, |ui, window| {
            for n in window.rows.clone() {
                let (group, mut row) =
                    (&groups[n], grid.clickable_row(ui, window.row_rect(n), ui.make_persistent_id(n), n == chosen));
                let first = &threads[group.threads[0]];
                row.text(&thousands(group.threads.len() as u64));
                let name = if group.tasks > 0 { format!("Task: {}", first.name) } else { first.name.clone() };
                let ink = Ink::new(if group.tasks > 0 { theme::strong(13.0) } else { theme::body() }, row.palette.text);
                let cell = row.cell(&name);
                let cell = if group.tasks > 0 { dot(row.painter, cell, row.palette.accent) } else { cell };
                ink.left(row.painter, cell, &ink.fit_ends(row.painter, &first.name, cell.width()));
                row.colored(
                    &first.state.to_lowercase().replace('_', " "),
                    if first.state == "BLOCKED" { row.palette.warning } else { row.palette.weak },
                );
                let frame = first.frames.iter().find(|frame| is_own_code(frame)).or(first.frames.first());
                let method = frame.and_then(|frame| frame.split('(').next()?.rsplit('/').next()).unwrap_or_default();
                row.weak(without_package(method));
                if row.finish(ui).on_hover_ui_at_pointer(|ui| long_text(ui, &first.name)).clicked() {
                    self.chosen = Some((group.threads[0], first.name.clone()));
                }
            }
        });
    }

    fn stack(&mut self, ui: &mut Ui, dump: &Arc<Dump>, group: &StackGroup, shown: usize, job: &Job, env: &mut Env<'_>) {
        let threads = &dump.value;
        let others = || group.threads.iter().filter(|&&n| n != shown).map(|&n| &threads[n]);
        let text = self.stack.get((Same::new(dump), shown, self.search.clone()), || {
            let names: String = others().map(|thread| format!("\n\t{}", thread.name)).collect();
            Arc::new(Text::new(format!(
                "{}{}{names}",
                threads[shown].text,
                if names.is_empty() { "" } else { "\n\nWith the same stack:" }
            )))
        });
        self.text.query = self.search.split_whitespace().next().unwrap_or_default().to_owned();
        self.text.set_text(text, None, env.background);

        let to_subtask = |thread: &Thread| {
            let operator =
                job.operator_named(thread.task.as_ref()?.title.trim_start_matches("Legacy Source Thread - "))?;
            let index = subtask_of(thread, operator)?;
            Some((
                format!("{} subtask {index}", operator.name.within(26)),
                Link::Operator(operator.id.clone(), Some(index)),
            ))
        };
        let line = take(ui, HEADER_HEIGHT).shrink2(vec2(6.0, 0.0));
        let button = link(ui, line.with_min_x(line.right() - 90.0), theme::small(), "copy", "Copy the stack");
        button.clicked().then(|| copy(ui.ctx(), threads[shown].text.clone()));
        let named = Ink::new(theme::small(), Palette::of(ui).weak).left(ui.painter(), line, "Stack of");
        announce(ui, named, "stack of", || format!("Stack of {}", threads[shown].name));
        let room = line.with_min_x(named.right() + 8.0).with_max_x(button.rect.left() - 12.0);
        let mut links: Vec<(String, Link)> =
            [&threads[shown]].into_iter().chain(others().take(LINKED_SUBTASKS - 1)).filter_map(to_subtask).collect();
        links.dedup();
        if links.is_empty() {
            Ink::new(theme::small(), Palette::of(ui).text).left(ui.painter(), room, &threads[shown].name);
        }
        link_row(ui, room, links, env.commands);
        self.text.show(ui, &own_frames(&threads[shown].text));
    }
}
