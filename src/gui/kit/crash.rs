//! Turns a panic in background work into a value, so that whoever waits for the work hears of it.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;

use crate::watch::panic_message;

#[derive(Clone, Debug, thiserror::Error)]
#[error("Background work stopped unexpectedly ({0}). Try again, and please report this as a bug.")]
pub struct Crash(String);

pub async fn catch<T>(work: impl Future<Output = T>) -> Result<T, Crash> {
    AssertUnwindSafe(work).catch_unwind().await.map_err(|panic| Crash(panic_message(&*panic)))
}
