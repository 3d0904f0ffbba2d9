use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::AbortHandle;

/// Tells a front end that there is something new to show.
pub type Waker = Arc<dyn Fn() + Send + Sync>;

/// The latest state of a background task, which ends when this is dropped.
pub struct Feed<T> {
    state: watch::Receiver<T>,
    task: AbortHandle,
}

impl<T: Clone + Default + Send + Sync + 'static> Feed<T> {
    pub fn spawn<F>(runtime: &Handle, waker: Waker, task: impl FnOnce(Publisher<T>) -> F) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let (sender, state) = watch::channel(T::default());
        Self { state, task: runtime.spawn(task(Publisher { sender, waker })).abort_handle() }
    }

    /// Never waits for the task's work.
    pub fn latest(&self) -> T {
        self.state.borrow().clone()
    }
}

impl<T> Drop for Feed<T> {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub struct Publisher<T> {
    sender: watch::Sender<T>,
    waker: Waker,
}

impl<T> Publisher<T> {
    /// `change` says whether it is worth drawing.
    pub fn update(&self, change: impl FnOnce(&mut T) -> bool) {
        if self.sender.send_if_modified(change) {
            (self.waker)();
        }
    }
}
