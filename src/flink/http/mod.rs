//! Reaching a cluster: addresses, credentials, tunnels, and the client that sends every request.

pub mod action;
pub mod address;
pub mod backoff;
pub mod client;
mod credentials;
mod log_sifting;
mod refusal;
mod registry;
pub mod secrets;
mod session;
mod shell;
pub mod slots;
pub mod target;
mod transport;
mod tunnel;
