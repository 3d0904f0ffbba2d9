//! One file for each part of the window. A view keeps only its own state, such as its sort order.

pub mod checkpoints;
pub mod cluster;
pub mod compare;
mod configuration;
mod findings;
mod heatmap;
mod heatmap_cells;
mod heatmap_grid;
mod history;
mod history_marks;
mod history_order;
mod history_row;
pub mod job;
pub mod notice;
mod overview;
pub mod sidebar;
mod summary;
pub mod welcome;

use super::clock::Clock;
use super::command::Command;

/// What every view is handed.
pub struct Env<'a> {
    pub clock: &'a Clock,
    /// Applied after the frame is drawn.
    pub commands: &'a mut Vec<Command>,
}
