//! Turns a panic in background work into a value, so that whoever waits for the work hears of it.

use std::any::Any;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;

#[derive(Clone, Debug, thiserror::Error)]
#[error("Background work stopped unexpectedly ({0}). Try again, and please report this as a bug.")]
pub struct Crash(String);

pub async fn catch<T>(work: impl Future<Output = T>) -> Result<T, Crash> {
    AssertUnwindSafe(work).catch_unwind().await.map_err(|panic| Crash(message_of(&*panic)))
}

pub fn message_of(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    text.unwrap_or("no reason was given").to_owned()
}
