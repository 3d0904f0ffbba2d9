use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use eframe::egui::Context;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

use super::command::Command;
use super::crash::{self, Crash};
use super::views::notice::Notice;
use crate::watch::Waker;

/// Long enough for a save to finish, but not for a name lookup to give up.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

/// Work that happens away from the UI thread, and the way back to it. Work that panics ends in a notice.
pub struct Background {
    runtime: Option<Runtime>,
    pub handle: Handle,
    window: Arc<OnceLock<Context>>,
    sender: Sender<Command>,
    pub finished: Receiver<Command>,
}

impl Background {
    pub fn new() -> std::io::Result<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let (sender, finished) = channel();
        Ok(Self { handle: runtime.handle().clone(), runtime: Some(runtime), window: Arc::default(), sender, finished })
    }

    pub fn attach(&self, ctx: &Context) {
        self.window.get_or_init(|| ctx.clone());
    }

    pub fn waker(&self) -> Waker {
        let window = self.window.clone();
        Arc::new(move || window.get().into_iter().for_each(Context::request_repaint))
    }

    /// Queues a command for the next frame, from any thread.
    pub fn messenger(&self) -> impl Fn(Command) + Send + Sync + use<> {
        let (sender, wake) = (self.sender.clone(), self.waker());
        move |command| {
            if sender.send(command).is_ok() {
                wake();
            }
        }
    }

    /// Runs `work`, and then the command that it returns.
    pub fn spawn(&self, work: impl Future<Output = Command> + Send + 'static) {
        let send = self.messenger();
        self.handle.spawn(async move { send(crash::catch_async(work).await.unwrap_or_else(Command::Crashed)) });
    }

    pub fn spawn_blocking(&self, work: impl FnOnce() -> Command + Send + 'static) {
        let send = self.messenger();
        self.handle.spawn_blocking(move || send(crash::catch(work).unwrap_or_else(Command::Crashed)));
    }

    /// Runs `work`, which may block, and wakes the window when its result can be taken.
    pub fn compute<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Pending<T> {
        let (deliver, result) = self.delivery();
        Pending { result, task: self.handle.spawn_blocking(move || deliver(crash::catch(work))).abort_handle() }
    }

    /// The same, for work that awaits.
    pub fn fetch<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> Pending<T> {
        let (deliver, result) = self.delivery();
        Pending {
            result,
            task: self.handle.spawn(async move { deliver(crash::catch_async(work).await) }).abort_handle(),
        }
    }

    fn delivery<T: Send>(&self) -> (impl FnOnce(Outcome<T>) + Send + use<T>, oneshot::Receiver<Outcome<T>>) {
        let ((sender, receiver), send, wake) = (oneshot::channel(), self.messenger(), self.waker());
        let deliver = move |outcome: Outcome<T>| {
            if let Err(crash) = &outcome {
                send(Command::Notify(Notice::problem(crash.to_string())));
            }
            if sender.send(outcome).is_ok() {
                wake();
            }
        };
        (deliver, receiver)
    }
}

type Outcome<T> = Result<T, Crash>;

/// A result that is on its way. Dropping it stops the work, unless that blocks and has begun.
pub struct Pending<T> {
    result: oneshot::Receiver<Outcome<T>>,
    task: AbortHandle,
}

impl<T, E: ToString> Pending<Result<T, E>> {
    /// The value or the problem, once, when the work has ended in any way.
    pub fn take(&mut self) -> Option<Result<T, String>> {
        Some(match self.result.try_recv().ok()? {
            Ok(result) => result.map_err(|error| error.to_string()),
            Err(crash) => Err(crash.to_string()),
        })
    }
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_timeout(SHUTDOWN_GRACE);
        }
    }
}
