//! The one way to work away from the UI thread: ask for a [`Task`], and take its result in a later frame.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use eframe::egui::Context;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use super::crash::{self, Crash};
use crate::watch::{Waker, blocking};

/// Long enough for a save to finish, but not for a name lookup to give up.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

/// Asking for work only queues it. The frame loop starts it, so that nothing is sent while a frame is painted.
#[derive(Clone)]
pub struct Background {
    /// For the long-running feeds of `watch`.
    pub handle: Handle,
    window: Arc<OnceLock<Context>>,
    crashes: Arc<Mutex<Vec<Crash>>>,
    work: Rc<RefCell<Work>>,
}

struct Work {
    queued: Vec<BoxFuture<'static, ()>>,
    running: JoinSet<()>,
    runtime: Option<Runtime>,
}

impl Background {
    pub fn new() -> std::io::Result<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let handle = runtime.handle().clone();
        let work = Work { queued: Vec::new(), running: JoinSet::new(), runtime: Some(runtime) };
        Ok(Self { handle, window: Arc::default(), crashes: Arc::default(), work: Rc::new(work.into()) })
    }

    pub fn attach(&self, ctx: &Context) {
        self.window.get_or_init(|| ctx.clone());
    }

    pub fn waker(&self) -> Waker {
        let window = self.window.clone();
        Arc::new(move || window.get().into_iter().for_each(Context::request_repaint))
    }

    /// The window wakes when the result can be taken.
    pub fn ask<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> Task<T> {
        let ((mut sender, result), wake) = (oneshot::channel(), self.waker());
        let crashes = self.crashes.clone();
        let supervised = async move {
            let outcome = tokio::select! {
                biased;
                () = sender.closed() => None,
                outcome = crash::catch(work) => Some(outcome),
            };
            let crash = outcome.as_ref().and_then(|outcome| outcome.as_ref().err().cloned());
            // Whoever asked may have lost interest.
            drop(outcome.map(|outcome| sender.send(outcome)));
            crashes.lock().unwrap_or_else(PoisonError::into_inner).extend(crash);
            wake();
        };
        self.work.borrow_mut().queued.push(supervised.boxed());
        Task(result)
    }

    /// The same, for work that may block.
    pub fn ask_blocking<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Task<T> {
        self.ask(blocking(work))
    }

    pub fn start_queued(&self) {
        let Work { queued, running, .. } = &mut *self.work.borrow_mut();
        queued.drain(..).for_each(|work| drop(running.spawn_on(work, &self.handle)));
    }

    /// Forgets the work that has ended, and says if any of it panicked.
    pub fn take_crash(&self) -> Option<Crash> {
        while self.work.borrow_mut().running.try_join_next().is_some() {}
        self.crashes.lock().unwrap_or_else(PoisonError::into_inner).pop()
    }

    pub fn is_busy(&self) -> bool {
        let work = self.work.borrow();
        !work.queued.is_empty() || !work.running.is_empty()
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(|runtime| runtime.shutdown_timeout(SHUTDOWN_GRACE));
    }
}

/// A result that is on its way. Dropping it stops the work, unless that blocks and has begun.
pub struct Task<T>(oneshot::Receiver<Result<T, Crash>>);

impl<T> Task<T> {
    /// Once, when the work has ended in any way.
    pub fn take(&mut self) -> Option<Result<T, Crash>> {
        self.0.try_recv().ok()
    }

    /// Removes those that have ended. A panic among them is reported by [`Background::take_crash`].
    pub fn take_finished(tasks: &mut Vec<Self>) -> Vec<T> {
        let mut results = Vec::new();
        tasks.retain_mut(|task| task.take().map(|outcome| results.extend(outcome)).is_none());
        results
    }
}

impl<T, E: ToString> Task<Result<T, E>> {
    /// With an error or a panic in words.
    pub fn take_in_words(&mut self) -> Option<Result<T, String>> {
        let outcome = self.take()?.map_err(|crash| crash.to_string());
        Some(outcome.and_then(|result| result.map_err(|error| error.to_string())))
    }
}
