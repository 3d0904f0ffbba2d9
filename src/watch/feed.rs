use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::AbortHandle;

use crate::flink::Backoff;

const LONGEST_RESTART_DELAY: Duration = Duration::from_secs(60);

/// Tells a front end that there is something new to show.
pub type Waker = Arc<dyn Fn() + Send + Sync>;

pub trait FeedState: Clone + Default + Send + Sync + 'static {
    /// Its task has stopped unexpectedly, so it must no longer pass for current.
    fn note_failure(&mut self, problem: String);
}

/// The latest state of a background task, which is started again if it panics, and ends when this is dropped.
pub struct Feed<T> {
    state: watch::Receiver<T>,
    task: AbortHandle,
}

impl<T: FeedState> Feed<T> {
    pub fn spawn<F>(runtime: &Handle, waker: Waker, task: impl Fn(Publisher<T>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let (sender, state) = watch::channel(T::default());
        let publisher = Publisher { sender, waker };
        let supervised = async move {
            let (mut backoff, mut started_at) = (Backoff::default(), Instant::now());
            while let Err(panic) = AssertUnwindSafe(task(publisher.clone())).catch_unwind().await {
                publisher.update(|state| {
                    state.note_failure(describe(&*panic));
                    true
                });
                if started_at.elapsed() > LONGEST_RESTART_DELAY {
                    backoff.reset();
                }
                tokio::time::sleep(backoff.next_delay(LONGEST_RESTART_DELAY)).await;
                started_at = Instant::now();
            }
        };
        Self { state, task: runtime.spawn(supervised).abort_handle() }
    }

    /// Never waits for the task's work.
    pub fn latest(&self) -> T {
        self.state.borrow().clone()
    }

    /// `None` once the task has ended.
    pub async fn next(&mut self) -> Option<T> {
        self.state.changed().await.ok().map(|()| self.latest())
    }

    /// Ends the task, and waits for what it still has to write.
    pub async fn finish(mut self) -> T {
        self.task.abort();
        while self.next().await.is_some() {}
        self.latest()
    }
}

/// Its first line.
pub fn panic_message(panic: &(dyn Any + Send)) -> String {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    message.and_then(|message| message.lines().next()).unwrap_or("no reason given").to_owned()
}

fn describe(panic: &(dyn Any + Send)) -> String {
    let cause = panic_message(panic);
    format!("Background work stopped unexpectedly ({cause}), and is being started again. Please report this as a bug.")
}

impl<T> Drop for Feed<T> {
    fn drop(&mut self) {
        self.task.abort();
    }
}

#[derive(Clone)]
pub struct Publisher<T> {
    sender: watch::Sender<T>,
    waker: Waker,
}

impl<T: Clone> Publisher<T> {
    /// `change` says whether it is worth drawing.
    pub fn update(&self, change: impl FnOnce(&mut T) -> bool) {
        if self.sender.send_if_modified(change) {
            (self.waker)();
        }
    }

    pub fn latest(&self) -> T {
        self.sender.borrow().clone()
    }
}

/// Runs `work` on a thread that may block. Its panic becomes the caller's, and so reaches the feed.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    joined(tokio::task::spawn_blocking(work).await).await
}

pub async fn joined<T>(outcome: Result<T, tokio::task::JoinError>) -> T {
    match outcome.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop the caller too.
        Err(Err(_)) => std::future::pending().await,
    }
}
