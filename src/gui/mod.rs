//! The window. Views read immutable data and return commands; nothing here waits for the network or the disk.

mod acting;
mod app;
mod apply;
mod background;
mod clock;
mod command;
mod connecting;
mod connection_saving;
mod connections;
mod crash;
mod demo;
mod detail_loader;
mod dialogs;
mod files;
mod heatmap_loader;
mod launch;
mod load;
mod memo;
mod navigating;
mod notification;
mod remembering;
mod screenshot;
mod session;
mod settings_writer;
mod shelf;
mod sight;
mod starting;
mod theme;
mod timeline;
mod views;
mod watching;
mod widgets;

pub use app::App;
pub use command::Tab;
pub use launch::{Launch, MIN_WINDOW_POINTS, Opening, run};
