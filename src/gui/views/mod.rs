//! One file for each part of the window. A view keeps only its own state, such as its sort order.

mod action_menu;
mod attaching;
pub mod checkpoints;
pub mod cluster;
mod cluster_jobs;
pub mod compare;
mod configuration;
mod exceptions;
mod findings;
mod graph;
mod heatmap;
mod heatmap_cells;
mod heatmap_grid;
mod history;
mod history_marks;
mod history_order;
mod history_row;
pub mod job;
mod machines;
pub mod notice;
mod overview;
pub mod sidebar;
mod sidebar_item;
mod summary;
pub mod welcome;

use super::background::Background;
use super::clock::Clock;
use super::command::Command;
use std::collections::BTreeMap;

/// What every view is handed.
pub struct Env<'a> {
    pub clock: &'a Clock,
    /// Applied after the frame is drawn.
    pub commands: &'a mut Vec<Command>,
    pub background: &'a Background,
    /// Set by whatever waits for background work.
    pub is_loading: bool,
    pub splits_points: &'a mut BTreeMap<String, i16>,
}
