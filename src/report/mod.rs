//! Output for other programs and for the terminal, with types of its own.

mod check;
mod compare;
mod export;
mod format;
mod html;
mod markdown;
mod terminal;

pub use check::{CheckReport, check, check_live};
pub use compare::ComparisonReport;
pub use export::{ExportError, ExportFormat, export};
pub use format::ReportFormat;
pub use terminal::printable;
