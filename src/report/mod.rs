//! Output for other programs and for the terminal, with types of its own.

mod export;
mod terminal;

pub use export::{ExportError, ExportFormat, export};
pub use terminal::printable;
