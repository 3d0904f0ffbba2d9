//! The way to a recording's writer. Those who send wait only once it is hours, or hundreds of MiB, behind.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::Delivery;
use crate::model::Timestamp;

/// About 256 MiB, as they are decoded.
const QUEUED_ROWS: u32 = 2_000_000;
/// What a message weighs beside its subtask rows.
const ROWS_PER_MESSAGE: u32 = 200;
const MESSAGES_PER_COMMIT: usize = 64;

pub enum Message {
    /// With the poller's count of deployments.
    Polled(Delivery, u64),
    /// With the id and the start of the run that was sampled.
    Sampled(Delivery, (String, Option<Timestamp>), Milestone),
    Problem(String),
    /// The job has returned under a new id, and must not be judged while half read.
    Returned,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Milestone {
    None,
    /// All that the diagnosis needs has been read, or is known to be missing.
    Complete,
    /// So has one of every sample.
    Sampled,
}

#[derive(Clone)]
pub struct Outbox {
    messages: mpsc::UnboundedSender<(Message, Option<OwnedSemaphorePermit>)>,
    room: Arc<Semaphore>,
}

pub struct Inbox(mpsc::UnboundedReceiver<(Message, Option<OwnedSemaphorePermit>)>);

pub fn channel() -> (Outbox, Inbox) {
    let (messages, inbox) = mpsc::unbounded_channel();
    (Outbox { messages, room: Arc::new(Semaphore::new(QUEUED_ROWS as usize)) }, Inbox(inbox))
}

impl Outbox {
    pub async fn send(&self, message: Message) {
        let rows = if let Message::Polled(delivery, _) = &message { delivery.subtask_rows() } else { 0 };
        let weight = u32::try_from(rows).unwrap_or(u32::MAX).saturating_add(ROWS_PER_MESSAGE).min(QUEUED_ROWS);
        let room = self.room.clone().acquire_many_owned(weight).await.ok();
        // A writer that has ended says why itself.
        let _ = self.messages.send((message, room));
    }

    pub fn is_closed(&self) -> bool {
        self.messages.is_closed()
    }
}

impl Inbox {
    /// Those that one commit should take. Empty once nobody can send any more.
    pub async fn take(&mut self) -> Vec<Message> {
        let mut taken = Vec::new();
        self.0.recv_many(&mut taken, MESSAGES_PER_COMMIT).await;
        taken.into_iter().map(|(message, _room)| message).collect()
    }
}
