//! One binary for all behaviour tests, because linking is the slow part.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's helpers fail by panicking")]

mod acting;
mod architecture;
mod captures;
mod command_line;
mod comparing;
mod diagnosis;
mod drilling;
mod first_minutes;
mod incidents;
mod limits;
mod phases;
mod polling;
mod reaching;
mod real_flink;
mod real_flink_drilling;
mod real_flink_stack;
mod recording;
mod redaction;
mod scale;
mod snapshots;
mod support;
mod window;
