//! Chooses a log file, and asks before a large download.

use eframe::egui::Ui;

use crate::flink::LogFile;
use crate::gui::kit::widgets::controls::primary_button;
use crate::gui::kit::widgets::layout::message;
use crate::gui::kit::widgets::table::{Column, Grid, ROW_HEIGHT};
use crate::gui::kit::widgets::text::or_unknown;
use crate::gui::kit::widgets::virtual_rows::VirtualRows;
use crate::gui::state::Env;
use crate::model::{Bytes, Process};

const ASK_ABOVE: Bytes = Bytes(20 << 20);

/// One of unknown size may be large too.
pub fn is_large(file: &LogFile) -> bool {
    file.bytes.is_none_or(|bytes| bytes > ASK_ABOVE)
}

/// Returns the file that was clicked.
pub fn list<'a>(ui: &mut Ui, rows: &mut VirtualRows, files: &'a [LogFile], env: &Env<'_>) -> Option<&'a LogFile> {
    let columns: [Column<()>; 3] = [
        Column::text("Click a file to read it", 200.0).grows(),
        Column::number("Size", 130.0)
            .help("Where the folder holds several processes' files, Flink does not say which is this one's."),
        Column::number("Last written", 200.0),
    ];
    let (grid, mut clicked) = (Grid::with_header(ui, &columns, None), None);
    rows.show(ui, files.len(), ROW_HEIGHT, |ui, window| {
        for n in window.rows.clone() {
            let (file, mut row) =
                (&files[n], grid.clickable_row(ui, window.row_rect(n), ui.make_persistent_id(n), false));
            let is_one_of_several = file.modified_at.len() > 1;
            row.text(&file.name);
            row.text(&or_unknown(
                file.bytes.map(|bytes| format!("{}{bytes}", if is_one_of_several { "up to " } else { "" })),
            ));
            row.weak(&or_unknown(
                file.modified_at.first().filter(|_| !is_one_of_several).map(|&at| env.clock.full(at)),
            ));
            clicked = row.finish(ui).clicked().then_some(file).or(clicked);
        }
    });
    clicked
}

/// `None` until the user has decided.
pub fn confirm(ui: &mut Ui, file: &LogFile, process: &Process) -> Option<bool> {
    let size = file.bytes.map_or("a file of unknown size".to_owned(), |bytes| format!("up to {bytes}"));
    let copy = if *process == Process::JobManager { "" } else { ", and first copies it to the JobManager" };
    let text = format!(
        "{} of {}. Flink sends only whole files{copy}. It is then held in this machine's memory.",
        file.name,
        process.name()
    );
    let mut decision = None;
    message(ui, &format!("Download {size}?"), &text, |ui| {
        decision = primary_button(ui, "Download")
            .clicked()
            .then_some(true)
            .or(ui.button("Not now").clicked().then_some(false));
    });
    decision
}
