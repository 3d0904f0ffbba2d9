//! Barrierscope shows where Apache Flink checkpoints spend their time.
//!
//! A module imports only from those before it in this order:
//! [`model`], [`analysis`], [`flink`], [`store`], [`watch`], [`report`], [`gui`], [`cli`].

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

pub mod analysis;
pub mod cli;
pub mod flink;
pub mod gui;
pub mod model;
pub mod report;
pub mod store;
pub mod watch;
