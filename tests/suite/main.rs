//! One binary for all behaviour tests, because linking is the slow part.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's helpers fail by panicking")]

mod acting;
mod architecture;
mod captures;
mod cases;
mod causes;
mod command_line;
mod comparing;
mod crashing;
mod demo;
mod diagnosis;
mod drilling;
mod dumping;
mod first_minutes;
mod forecasts;
mod incidents;
mod keeping_files;
mod laptop;
mod limits;
mod misleading;
mod phases;
mod polling;
mod profiling;
mod reaching;
mod real_flink;
mod real_flink_drilling;
mod real_flink_stack;
mod recording;
mod redaction;
mod reports;
mod scale;
mod showing_truly;
mod simulation;
mod size_cap;
mod snapshots;
mod steadiness;
mod support;
mod two_windows;
mod unread;
mod window;
