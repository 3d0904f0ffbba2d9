//! The Configuration tab: the checkpoint settings, beside all of the job's and the cluster's options.

use crate::analysis::search::Search;
use std::sync::Arc;

use eframe::egui::{ScrollArea, Ui};

use super::Env;
use crate::analysis::settings::{Setting, checkpoint_settings, is_about_checkpoints};
use crate::gui::memo::{Memo, Same};
use crate::gui::theme;
use crate::gui::widgets::controls::filter_field;
use crate::gui::widgets::layout::{bar, caption, card, message, split, take, title};
use crate::gui::widgets::table::{Column, Grid, ROW_HEIGHT};
use crate::gui::widgets::text::{Ink, copy_menu, long_text};
use crate::gui::widgets::virtual_rows::VirtualRows;
use crate::model::{Job, counted};

/// Each setting with what it was before, and the options.
type Listed = (Vec<(Setting, Option<String>)>, Vec<Entry>);

struct Entry {
    key: String,
    value: String,
    of: &'static str,
    /// In the job's run before this one, if that differs.
    was: Option<String>,
}

#[derive(Default)]
pub struct ConfigurationView {
    search: String,
    rows: VirtualRows,
    listed: Memo<(Same<Job>, String), Arc<Listed>>,
}

impl ConfigurationView {
    pub fn show(&mut self, ui: &mut Ui, job: &Arc<Job>, env: &mut Env<'_>) {
        let listed = self
            .listed
            .get((Same::new(job), self.search.clone()), || {
                let search = Search::new(&self.search);
                Arc::new((settings(job, &search), options(job, &search)))
            })
            .clone();
        let [left, right] = split(take(ui, ui.available_height()), [1.0, 1.4]);
        card(ui, "settings", left, |ui| settings_table(ui, &listed.0, job));
        card(ui, "options", right, |ui| self.options_table(ui, &listed.1, job, env));
    }

    fn options_table(&mut self, ui: &mut Ui, entries: &[Entry], job: &Job, env: &mut Env<'_>) {
        let heading = |ui: &mut Ui, search: &mut String| {
            title(ui, counted(entries.len(), "option"));
            filter_field(ui, search, "Search settings", true)
                .on_hover_text("Words match keys and values, on both sides.");
            caption(
                ui,
                match job.cluster_options {
                    None => "The cluster's configuration was not recorded.",
                    Some(_) => "The job may override the cluster's; Flink does not report most such overrides.",
                },
            );
        };
        bar(ui, &mut self.search, heading, |_, _| ());
        let columns: [Column<()>; 3] = [
            Column::text("Key", 280.0)
                .grows()
                .help("Those that changed come first, and then those that bear on checkpoints."),
            Column::text("Value", 170.0).grows(),
            Column::text("Of", 64.0),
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
                let Entry { key, value, of, was } = &entries[n];
                let mut row = grid.clickable_row(ui, window.row_rect(n), ui.make_persistent_id(n), false);
                let (ink, cell) = (Ink::new(theme::body(), row.palette.text), row.cell(key));
                ink.left(row.painter, cell, &ink.fit_ends(row.painter, key, cell.width()));
                row.colored(
                    &with_earlier(value, was),
                    if was.is_some() { row.palette.accent } else { row.palette.text },
                );
                row.weak(of);
                let response = row.finish(ui);
                copy_menu(&response, &[("key", Some(key)), ("value", Some(value))], env.commands);
                response.on_hover_ui_at_pointer(|ui| long_text(ui, &format!("{key}: {}", with_earlier(value, was))));
            }
        });
    }
}

fn with_earlier(value: &str, was: &Option<String>) -> String {
    was.as_ref().map_or(value.to_owned(), |was| format!("{value} (was {was})"))
}

fn settings(job: &Job, search: &Search) -> Vec<(Setting, Option<String>)> {
    let earlier = job.earlier_runs.last().map(checkpoint_settings).unwrap_or_default();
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
    let before = job.earlier_runs.last();
    let sources = [
        ("job", &job.job_options, before.and_then(|run| run.job_options.as_ref())),
        ("cluster", &job.cluster_options, before.and_then(|run| run.cluster_options.as_ref())),
    ];
    let mut entries: Vec<Entry> = Vec::new();
    for (of, options, earlier) in sources {
        for (key, value) in
            options.iter().flat_map(|options| options.iter()).filter(|(key, value)| search.finds([key, value]))
        {
            let was =
                earlier.map(|earlier| earlier.get(key).map_or("not set", String::as_str)).filter(|was| was != value);
            entries.push(Entry { key: key.clone(), value: value.clone(), of, was: was.map(str::to_owned) });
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
        Grid::with_header::<()>(ui, &[Column::text("Setting", 170.0), Column::text("Value", 212.0).grows()], None);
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
