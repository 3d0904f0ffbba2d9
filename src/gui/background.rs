use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use eframe::egui::Context;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::oneshot;

use super::command::Command;
use crate::watch::Waker;

/// Long enough for a save to finish, but not for a name lookup to give up.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

/// Work that happens away from the UI thread, and the way back to it.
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
        self.handle.spawn(async move { send(work.await) });
    }

    /// Runs `work`, and wakes the window when its result can be taken.
    pub fn compute<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> oneshot::Receiver<T> {
        let ((sender, receiver), wake) = (oneshot::channel(), self.waker());
        self.handle.spawn_blocking(move || {
            if sender.send(work()).is_ok() {
                wake();
            }
        });
        receiver
    }

    pub fn spawn_blocking(&self, work: impl FnOnce() -> Command + Send + 'static) {
        let send = self.messenger();
        self.handle.spawn_blocking(move || send(work()));
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_timeout(SHUTDOWN_GRACE);
        }
    }
}
