//! How many requests may be in flight to one cluster.

use tokio::sync::{Semaphore, SemaphorePermit};

/// The JobManager serves all REST requests from four threads by default.
pub const MAX_REQUESTS_IN_FLIGHT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Main,
    /// Leaves one slot free, so that what hangs or takes long here holds up neither a checkpoint nor an action.
    Side,
}

pub struct Slots {
    all: Semaphore,
    side: Semaphore,
}

impl Default for Slots {
    fn default() -> Self {
        Self { all: Semaphore::new(MAX_REQUESTS_IN_FLIGHT), side: Semaphore::new(MAX_REQUESTS_IN_FLIGHT - 1) }
    }
}

impl Slots {
    /// Hold it for as long as the request is in flight.
    pub async fn take(&self, lane: Lane) -> [Option<SemaphorePermit<'_>>; 2] {
        let side = if lane == Lane::Side { self.side.acquire().await.ok() } else { None };
        [side, self.all.acquire().await.ok()]
    }
}
