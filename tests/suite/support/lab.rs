//! Real Flink, started by `tests/lab/lab.py`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::test_file;

/// A cluster is four JVMs, and two at once would starve each other.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub struct Lab {
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
    pub url: String,
    pub job_id: String,
    _turn: MutexGuard<'static, ()>,
}

impl Lab {
    /// Returns once the job is running.
    pub fn start(scenario: &str, options: &[&str]) -> Self {
        let turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let mut command = Command::new("python3");
        command.arg(test_file("lab/lab.py")).args([scenario, "--port", "0", "--exit-with-stdin"]).args(options);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("python3");
        let output = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut lab = Self { process, output, url: String::new(), job_id: String::new(), _turn: turn };
        lab.wait_for_next_server();
        lab
    }

    /// Returns once the lab has done it. `tests/lab/README.md` lists the commands.
    pub fn order(&mut self, command: &str) -> String {
        writeln!(self.process.stdin.as_ref().unwrap(), "{command}").unwrap();
        self.next_line()
    }

    /// Returns the new job's id.
    pub fn submit(&mut self, scenario: &str) -> String {
        self.order(&format!("submit {scenario}")).split_once(' ').unwrap().1.to_owned()
    }

    fn next_line(&mut self) -> String {
        self.output.next().expect("the lab to answer; tests/run installs what it needs").unwrap()
    }

    pub fn wait_for_next_server(&mut self) {
        let line = self.next_line();
        let (url, job_id) = line.split_once(' ').unwrap();
        (self.url, self.job_id) = (url.to_owned(), job_id.to_owned());
    }

    /// Asks Flink directly. `path` is below the job's.
    pub fn get(&self, path: &str) -> Value {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let url = format!("{}/jobs/{}{path}", self.url, self.job_id);
        let body = runtime.block_on(async { reqwest::get(url).await?.error_for_status()?.bytes().await });
        serde_json::from_slice(&body.unwrap()).unwrap()
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        // Waiting closes its standard input, at which the lab stops its JVMs.
        self.process.wait().unwrap();
    }
}
