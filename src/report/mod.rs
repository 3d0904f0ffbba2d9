//! Output for other programs and for the terminal, with types of its own.

mod check;
mod export;
mod terminal;

pub use check::{CheckFormat, check, check_markdown};
pub use export::{ExportError, ExportFormat, export};
pub use terminal::printable;
