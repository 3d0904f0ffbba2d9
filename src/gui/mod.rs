//! The window. Pages read the state and return commands; nothing here waits for the network or the disk.

mod app;
mod dialogs;
mod kit;
mod launch;
mod pages;
mod screenshot;
mod state;

pub use app::App;
pub use launch::{MIN_WINDOW_POINTS, run};
pub use state::Tab;
pub use state::start::{Launch, Opening};
