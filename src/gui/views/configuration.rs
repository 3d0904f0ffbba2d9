//! The Configuration tab.

use eframe::egui::{ScrollArea, Ui};

use super::Env;
use crate::analysis::settings::{checkpoint_settings, cluster_options};
use crate::gui::theme::{self, GAP};
use crate::gui::widgets::layout::{bar, caption, card, take, take_table, title};
use crate::gui::widgets::table::{Column, Grid, ROW_HEIGHT};
use crate::gui::widgets::text::{Ink, copy_menu, long_text};
use crate::model::Job;

pub fn show(ui: &mut Ui, job: &Job, env: &mut Env<'_>) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = GAP;
        let settings = checkpoint_settings(job);
        let rect = take_table(ui, settings.len());
        card(ui, "settings", rect, |ui| {
            heading(ui, "Checkpoint settings", if settings.is_empty() { "Flink reports none for this job." } else { "As the job runs with them." });
            let columns: [Column<()>; 3] = [Column::text("Setting", 220.0), Column::text("Value", 280.0), Column::text("Meaning", 200.0).grows()];
            let grid = Grid::with_header(ui, &columns, None);
            for setting in &settings {
                let rect = take(ui, ROW_HEIGHT);
                let mut row = grid.row(ui, rect);
                row.text(setting.name);
                match &setting.value {
                    Some(value) => drop(Ink::new(theme::strong(13.5), row.palette.text).left(row.painter, row.cell(value), value)),
                    None => drop(row.weak("not reported")),
                }
                row.weak(setting.meaning);
                row.finish(ui);
            }
        });

        let options = cluster_options(job);
        let note = match &options {
            None => "This source does not have the cluster's configuration.",
            Some(options) if options.is_empty() => "The cluster sets none that bear on checkpoints.",
            Some(_) => "Defaults that bear on checkpoints. The job may override them; Flink does not report most such overrides.",
        };
        let options = options.unwrap_or_default();
        let rect = take_table(ui, options.len());
        card(ui, "options", rect, |ui| {
            heading(ui, "Cluster options", note);
            let columns: [Column<()>; 2] = [Column::text("Key", 500.0), Column::text("Value", 200.0).grows()];
            let grid = Grid::with_header(ui, &columns, None);
            for (key, value) in options {
                let rect = take(ui, ROW_HEIGHT);
                let mut row = grid.clickable_row(ui, rect, ui.make_persistent_id(key), false);
                row.text(key);
                row.text(value);
                let response = row.finish(ui);
                copy_menu(&response, &[("key", Some(key)), ("value", Some(value))], env.commands);
                response.on_hover_ui_at_pointer(|ui| long_text(ui, &format!("{key}: {value}")));
            }
        });
    });
}

fn heading(ui: &mut Ui, name: &str, note: &str) {
    let text = |ui: &mut Ui, _: &mut ()| {
        title(ui, name);
        caption(ui, note);
    };
    bar(ui, &mut (), text, |_, _| ());
}
