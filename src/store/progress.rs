use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::Error;

/// How far some long work has come, and the way to stop it. Clones share both.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Default)]
struct State {
    thousandths: AtomicU64,
    is_cancelled: AtomicBool,
}

impl Progress {
    /// From 0 to 1.
    pub fn share(&self) -> f32 {
        self.0.thousandths.load(Ordering::Relaxed) as f32 / 1e3
    }

    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// The work calls this as it goes, and stops at the error.
    pub fn report(&self, done: u64, of: u64) -> Result<(), Error> {
        self.0.thousandths.store((done.saturating_mul(1_000) / of.max(1)).min(1_000), Ordering::Relaxed);
        if self.0.is_cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
