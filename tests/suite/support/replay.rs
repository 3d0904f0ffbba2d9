//! A capture served by `tests/lab/replay.py`, which answers queries for metrics and flame graphs as Flink does.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::test_file;

pub struct Replay {
    process: Child,
    pub url: String,
}

impl Replay {
    pub fn of(capture: &Path) -> Self {
        let mut command = Command::new("python3");
        command.arg("-B").arg(test_file("lab/replay.py")).arg(capture);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("python3");
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url }
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
