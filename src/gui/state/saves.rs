//! Snapshots and reports on their way to a file.

use std::path::PathBuf;

use super::{JobKey, OpenJob};
use crate::report::ReportFormat;
use crate::store::{self, Overwrite, Progress, Selection, write_text};

pub type RenderReport = Box<dyn FnOnce(ReportFormat) -> Result<String, store::Error> + Send>;

pub struct Save {
    /// `None` for a report.
    pub snapshot_of: Option<JobKey>,
    pub outcome: Result<PathBuf, store::Error>,
}

pub fn save_snapshot(
    open: &OpenJob,
    path: PathBuf,
    overwrite: Overwrite,
    selection: Selection,
    progress: Progress,
) -> Option<impl FnOnce() -> Save + use<>> {
    let ((_, recording), snapshot_of) = (open.progress.loaded.clone()?, Some(open.key.clone()));
    Some(move || {
        let saved = store::save(|| recording.blocking_lock(), &path, overwrite, &selection, &progress);
        Save { snapshot_of, outcome: saved.map(|()| path) }
    })
}

pub fn save_report(render: RenderReport, path: PathBuf, overwrite: Overwrite) -> Save {
    let written = render(ReportFormat::of_file(&path)).and_then(|text| write_text(&path, overwrite, &text));
    Save { snapshot_of: None, outcome: written.map(|()| path) }
}
