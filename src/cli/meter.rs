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
