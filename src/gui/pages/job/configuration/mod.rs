//! The Configuration tab: the checkpoint settings, beside all of the job's and the cluster's options.

use std::sync::Arc;

use eframe::egui::{Rect, ScrollArea, Ui};

use crate::analysis::search::Search;
use crate::analysis::settings::{Setting, checkpoint_settings, is_about_checkpoints};
use crate::gui::kit::loader::Loader;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::theme::{self, Palette};
use crate::gui::kit::widgets::clipboard::copy_menu;
use crate::gui::kit::widgets::controls::{click_area, filter_field};
use crate::gui::kit::widgets::layout::{bar, caption, card, message, take, take_pair, title};
use crate::gui::kit::widgets::table::{Column, Grid, ROW_HEIGHT};
use crate::gui::kit::widgets::text::{Ink, long_text};
use crate::gui::kit::widgets::virtual_rows::VirtualRows;
use crate::gui::state::Env;
use crate::model::{Job, counted, is_withheld, option_differs};
use crate::report::printable;
use crate::watch::{Inspector, OptionOwner};

const REVEAL_BUTTON_POINTS: f32 = 42.0;

/// Each setting with what it was before, and the options.
type Listed = (Vec<(Setting, Option<String>)>, Vec<Entry>);

struct Entry {
    key: String,
    value: String,
    owner: OptionOwner,
    /// In the job's run before this one, if that differs.
    was: Option<String>,
}

#[derive(Default)]
pub struct ConfigurationView {
    search: String,
    rows: VirtualRows,
    listed: Memo<(Same<Job>, String), Arc<Listed>>,
    /// One at a time, and only here.
    revealed: Loader<(OptionOwner, String), Option<String>>,
    /// The last frame that showed the tab. Leaving it hides what was revealed.
    shown_in_frame: u64,
}

impl ConfigurationView {
    pub fn show(&mut self, ui: &mut Ui, inspector: &Inspector, env: &mut Env<'_>) {
        let (job, frame) = (&inspector.job, ui.ctx().cumulative_frame_nr());
        if std::mem::replace(&mut self.shown_in_frame, frame) + 1 < frame {
            self.revealed = Loader::default();
        }
        self.revealed.poll();
        let listed = self
            .listed
            .get((Same::new(job), self.search.clone()), || {
                let search = Search::new(&self.search);
                Arc::new((settings(job, &search), options(job, &search)))
            })
            .clone();
        let [left, right] = take_pair(ui, [1.0, 1.5], listed.0.len());
        card(ui, "settings", left, |ui| settings_table(ui, &listed.0, job));
        card(ui, "options", right, |ui| self.options_table(ui, &listed.1, inspector, env));
    }

    fn options_table(&mut self, ui: &mut Ui, entries: &[Entry], inspector: &Inspector, env: &mut Env<'_>) {
        let heading = |ui: &mut Ui, search: &mut String| {
            title(ui, counted(entries.len(), "option"));
            filter_field(ui, search, "Search settings", true)
                .on_hover_text("Words match keys and values, on both sides.");
            caption(
                ui,
                match inspector.job.cluster_options {
                    None => "The cluster's configuration was not recorded.",
                    Some(_) => "Flink hides most options that the job overrides.",
                },
            );
        };
        bar(ui, &mut self.search, heading, |_, _| ());
        let columns: [Column<()>; 3] = [
            Column::text("Key", 330.0)
                .grows()
                .help("Those that changed come first, and then those that bear on checkpoints."),
            Column::text("Value", 200.0)
                .grows()
                .help("A value that could be a secret is withheld, and is in no snapshot or report."),
            Column::text("Set on", 64.0),
        ];
        let grid = Grid::with_header(ui, &columns, None);
        if entries.is_empty() {
            return message(
                ui,
                if self.search.is_empty() { "None were recorded" } else { "No option matches" },
                "",
                |_| (),
            );
        }
        self.rows.show(ui, entries.len(), ROW_HEIGHT, |ui, window| {
            for n in window.rows.clone() {
                let Entry { key, value, owner, was } = &entries[n];
                let is_asked_for = self.revealed.key().is_some_and(|asked| asked.0 == *owner && asked.1 == *key);
                let outcome = is_asked_for.then(|| revelation(&self.revealed, value, inspector.client.is_some()));
                let (copied, shown) = match &outcome {
                    None => (value.as_str(), with_earlier(value, was)),
                    Some(Ok(revealed)) => (revealed.as_str(), revealed.clone()),
                    Some(Err(reason)) => (value.as_str(), reason.clone()),
                };
                let (shown_key, shown) = (printable(key), printable(&shown));
                let mut row = grid.clickable_row(ui, window.row_rect(n), ui.make_persistent_id(n), false);
                let (ink, cell) = (Ink::new(theme::body(), row.palette.text), row.cell(&shown_key));
                ink.left(row.painter, cell, &ink.fit_ends(row.painter, &shown_key, cell.width()));
                let color = match outcome {
                    Some(Err(_)) => row.palette.weak,
                    None if was.is_some() => row.palette.accent,
                    _ => row.palette.text,
                };
                let cell = row.cell(&shown);
                let button = is_withheld(value).then(|| cell.with_min_x(cell.right() - REVEAL_BUTTON_POINTS));
                let room = button.map_or(cell, |button| cell.with_max_x(button.left() - 6.0));
                Ink::new(theme::body(), color).left(row.painter, room, &shown);
                row.weak(if *owner == OptionOwner::Job { "job" } else { "cluster" });
                let response = row.finish(ui);
                copy_menu(&response, &[("key", Some(key)), ("value", Some(copied))]);
                response.on_hover_ui_at_pointer(|ui| long_text(ui, &format!("{shown_key}: {shown}")));
                if button.is_some_and(|rect| reveal_button(ui, rect, n, &shown_key, is_asked_for, inspector)) {
                    self.revealed = Loader::default();
                    if !is_asked_for {
                        self.revealed.start(
                            (*owner, key.clone()),
                            env.background,
                            inspector.clone().reveal(*owner, key.clone()),
                        );
                    }
                    ui.ctx().request_repaint();
                }
            }
        });
    }
}

/// Says whether it was clicked.
fn reveal_button(ui: &Ui, rect: Rect, row: usize, key: &str, is_revealed: bool, inspector: &Inspector) -> bool {
    let (verb, help) = match (is_revealed, &inspector.client) {
        (true, _) => ("Hide", "Withhold this value again."),
        (false, Some(_)) => ("Reveal", "Ask Flink for this value. It is shown here, and never stored."),
        (false, None) => ("Reveal", "Show this value if the file holds it, as files of earlier releases may."),
    };
    let response = click_area(ui, rect, ui.make_persistent_id(("reveal", row)), || format!("{verb} {key}"));
    let palette = Palette::of(ui);
    let color = if response.hovered() || response.has_focus() { palette.text } else { palette.accent };
    Ink::new(theme::small(), color).right(ui.painter(), rect, verb);
    response.on_hover_text(help).clicked()
}

/// The value, or why there is no more to show than what is `withheld`.
fn revelation(
    load: &Loader<(OptionOwner, String), Option<String>>,
    withheld: &str,
    is_live: bool,
) -> Result<String, String> {
    let reason = match (&load.problem, load.value.as_deref()) {
        (Some(problem), _) => problem,
        (None, None) => "Reading…",
        (None, Some(Some(value))) if value != withheld => return Ok(value.clone()),
        (None, Some(_)) if !is_live => "The file does not hold it.",
        (None, Some(Some(_))) => "Flink itself masks it.",
        (None, Some(None)) => "Flink has no such option now.",
    };
    Err(reason.to_owned())
}

fn with_earlier(value: &str, was: &Option<String>) -> String {
    was.as_ref().map_or(value.to_owned(), |was| format!("{value} (was {was})"))
}

fn settings(job: &Job, search: &Search) -> Vec<(Setting, Option<String>)> {
    let earlier = job.runs.previous().map(|run| checkpoint_settings(&run.clone().into())).unwrap_or_default();
    let was = |setting: &Setting| {
        earlier
            .iter()
            .find(|old| old.name == setting.name && old.value != setting.value && setting.value.is_some())?
            .value
            .clone()
    };
    let found = checkpoint_settings(job)
        .into_iter()
        .filter(|setting| search.finds([setting.name, setting.value.as_deref().unwrap_or_default()]));
    found.map(|setting| (was(&setting), setting)).map(|(was, setting)| (setting, was)).collect()
}

fn options(job: &Job, search: &Search) -> Vec<Entry> {
    let before = job.runs.previous();
    let sources = [
        (OptionOwner::Job, &job.job_options, before.and_then(|run| run.job_options.as_ref())),
        (OptionOwner::Cluster, &job.cluster_options, before.and_then(|run| run.cluster_options.as_ref())),
    ];
    let mut entries: Vec<Entry> = Vec::new();
    for (owner, options, earlier) in sources {
        for (key, value) in
            options.iter().flat_map(|options| options.iter()).filter(|(key, value)| search.finds([key, value]))
        {
            let was = (earlier.map(|earlier| earlier.get(key).map(String::as_str)))
                .filter(|&was| option_differs([was, Some(value)]) == Some(true))
                .map(|was| was.unwrap_or("not set"));
            entries.push(Entry { key: key.clone(), value: value.clone(), owner, was: was.map(str::to_owned) });
        }
    }
    entries.sort_by_key(|entry| (entry.was.is_none(), !is_about_checkpoints(&entry.key)));
    entries
}

fn settings_table(ui: &mut Ui, settings: &[(Setting, Option<String>)], job: &Job) {
    let heading = |ui: &mut Ui, _: &mut ()| {
        title(ui, "Checkpoint settings");
        caption(
            ui,
            if job.checkpointing.config().is_none() {
                "Flink reports none for this job."
            } else {
                "As the job runs with them."
            },
        );
    };
    bar(ui, &mut (), heading, |_, _| ());
    let grid =
        Grid::with_header::<()>(ui, &[Column::text("Setting", 180.0), Column::text("Value", 212.0).grows()], None);
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for (setting, was) in settings {
            let rect = take(ui, ROW_HEIGHT);
            let mut row = grid.clickable_row(ui, rect, ui.make_persistent_id(setting.name), false);
            row.text(setting.name);
            match setting.value.as_ref().map(|value| with_earlier(value, was)) {
                Some(value) => {
                    let color = if was.is_some() { row.palette.accent } else { row.palette.text };
                    Ink::new(theme::strong(13.5), color).left(row.painter, row.cell(&value), &value)
                }
                None => row.weak("not reported"),
            };
            row.finish(ui).on_hover_text_at_pointer(setting.meaning);
        }
    });
}
