//! Output for other programs and for the terminal, with types of its own.

mod check;
mod compare;
mod export;
mod format;
mod html;
mod html_timeline;
mod markdown;
mod terminal;

pub use check::{check, check_markdown};
pub use compare::ComparisonReport;
pub use export::{ExportError, ExportFormat, export};
pub use format::ReportFormat;
pub use terminal::printable;
