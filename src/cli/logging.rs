//! Our own log: warnings in a file of bounded size, and with `-v` every request, also on standard error.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::tell;
use crate::flink::Redactor;
use crate::report::printable;
use crate::store::{create_private_folder, private};

/// At this size the file takes the place of the one before it.
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_LINE_CHARS: usize = 2_000;

struct Log {
    path: PathBuf,
    is_verbose: bool,
}

pub fn start(path: PathBuf, is_verbose: bool) {
    // Other crates log whole URLs and headers.
    let only_ours =
        Targets::new().with_target(env!("CARGO_CRATE_NAME"), if is_verbose { Level::DEBUG } else { Level::WARN });
    let lines = tracing_subscriber::fmt().with_max_level(Level::DEBUG).with_target(false);
    // It fails only if there is a log already.
    let _ = lines.with_writer(Mutex::new(Log { path, is_verbose })).finish().with(only_ours).try_init();
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!("{panic}");
        usual_hook(panic);
    }));
}

impl Write for Log {
    /// Gets one whole event.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let redacted = Redactor::default().redact_text(String::from_utf8_lossy(event).trim_end());
        let line: String = printable(&redacted.replace('\n', " ")).chars().take(MAX_LINE_CHARS).collect();
        if self.is_verbose {
            tell(&line);
        }
        // A full disk is among the things that are logged, and must not become a second problem.
        let _ = append(&self.path, &line);
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Opens the file for each line, because several Barrierscopes share it.
fn append(path: &Path, line: &str) -> io::Result<()> {
    match path.metadata() {
        Ok(file) if file.len() >= MAX_FILE_BYTES => std::fs::rename(path, path.with_extension("log.1"))?,
        Ok(_) => {}
        Err(_) => path.parent().into_iter().try_for_each(create_private_folder).map_err(io::Error::other)?,
    }
    private().create(true).append(true).open(path)?.write_all(format!("{line}\n").as_bytes())
}
