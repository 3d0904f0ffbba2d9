//! Shows on a terminal how far long work has come.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use crate::store::Progress;

/// Quicker work shows nothing.
const INTERVAL: Duration = Duration::from_millis(400);

pub fn with_meter<T>(doing: &str, work: impl FnOnce(&Progress) -> T) -> T {
    let (progress, (is_working, ended)) = (&Progress::default(), channel::<()>());
    std::thread::scope(|scope| {
        if io::stderr().is_terminal() {
            scope.spawn(move || {
                let mut erasure = "";
                while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    erasure = "\r\x1b[K";
                    let _ = write!(io::stderr(), "{erasure}{doing}… {:.0}%", progress.share() * 100.0);
                }
                let _ = write!(io::stderr(), "{erasure}");
            });
        }
        let _is_working = is_working;
        work(progress)
    })
}

/// Ctrl-C then lets the work remove its temporary file. Call only for the last thing that the program does.
pub fn cancel_on_interrupt(progress: &Progress) {
    let progress = progress.clone();
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.and_then(|runtime| runtime.block_on(tokio::signal::ctrl_c())).map(|()| progress.cancel())
    });
}
