//! Keeps a command such as `kubectl port-forward` running while any connection needs it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{Notify, watch};
use tokio::task::AbortHandle;

use super::backoff::Backoff;
use super::registry::Registry;
use super::shell;
use crate::flink::{Error, Redactor};

/// How long a tunnel may take to open its port.
const OPENING_TIME: Duration = Duration::from_secs(20);
const LONGEST_RESTART_DELAY: Duration = Duration::from_secs(30);

/// Two copies of one command would fight over its port.
static RUNNING: Registry<Tunnel> = Registry::new();

pub struct Tunnel {
    /// Since when it has been running, or why it is not.
    state: watch::Receiver<Result<Instant, Error>>,
    restart: Arc<Notify>,
    task: AbortHandle,
}

impl Tunnel {
    /// Call on the runtime.
    pub fn share(command_line: &str) -> Arc<Self> {
        RUNNING.share(command_line, || {
            let ((sender, state), restart) = (watch::channel(Ok(Instant::now())), Arc::new(Notify::new()));
            let task = tokio::spawn(keep_running(command_line.to_owned(), sender, restart.clone())).abort_handle();
            Self { state, restart, task }
        })
    }

    /// While it is down, whatever answers on its port may be another cluster.
    pub fn check(&self) -> Result<(), Error> {
        self.state.borrow().clone().map(drop)
    }

    pub fn is_opening(&self) -> bool {
        self.state.borrow().as_ref().is_ok_and(|since| since.elapsed() < OPENING_TIME)
    }

    /// A tunnel can outlive its far end.
    pub fn restart(&self) {
        self.restart.notify_waiters();
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn keep_running(command_line: String, state: watch::Sender<Result<Instant, Error>>, restart: Arc<Notify>) {
    let mut backoff = Backoff::default();
    loop {
        let since = Instant::now();
        let ending = tokio::select! {
            finished = shell::run(&command_line) => finished.map_or_else(|error| error.to_string(), |finished| finished.describe()),
            () = restart.notified() => "nothing answered through it".to_owned(),
        };
        state.send_modify(|state| *state = Err(Error::Tunnel(Redactor::default().redact_text(&ending))));
        if since.elapsed() > OPENING_TIME {
            backoff.reset();
        }
        tokio::time::sleep(backoff.next_delay(LONGEST_RESTART_DELAY)).await;
        state.send_modify(|state| *state = Ok(Instant::now()));
    }
}
