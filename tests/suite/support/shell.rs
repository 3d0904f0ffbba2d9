//! Runs the program as a script would.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

use super::wait_until;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_barrierscope");

/// Runs in a folder of its own, which is also where its settings are.
pub struct Shell(pub TempDir);

impl Shell {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env("BARRIERSCOPE_CONFIG_DIR", self.0.path())
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn start(&self, arguments: &[&str]) -> Running {
        self.start_through(&[], arguments)
    }

    /// `wrapper` must end by executing its arguments.
    pub fn start_through(&self, wrapper: &[&str], arguments: &[&str]) -> Running {
        let words = [wrapper, &[PROGRAM], arguments].concat();
        let mut command = std::process::Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.0.path()).env("BARRIERSCOPE_CONFIG_DIR", self.0.path());
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let (said, errors) = (Arc::<Mutex<Vec<String>>>::default(), BufReader::new(process.stderr.take().unwrap()));
        let heard = said.clone();
        let listener =
            std::thread::spawn(move || errors.lines().for_each(|line| heard.lock().unwrap().push(line.unwrap())));
        Running { process, said, listener: Some(listener) }
    }

    pub fn output(&self, arguments: &[&str]) -> String {
        String::from_utf8(self.command(PROGRAM).args(arguments).assert().success().get_output().stdout.clone()).unwrap()
    }

    pub fn failure(&self, arguments: &[&str]) -> String {
        String::from_utf8(self.command(PROGRAM).args(arguments).assert().code(2).stdout("").get_output().stderr.clone())
            .unwrap()
    }

    pub fn export(&self, source: &str) -> Vec<Value> {
        serde_json::from_str(&self.output(&["export", source, "--format", "json"])).unwrap()
    }

    pub fn in_a_window(&self, arguments: &[&str]) -> assert_cmd::assert::Assert {
        let mut command = self.command("xvfb-run");
        command.args(["-a", "-s", "-screen 0 1600x1000x24", PROGRAM]).args(arguments);
        command.timeout(std::time::Duration::from_secs(120)).assert()
    }
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// A command that goes on by itself.
pub struct Running {
    pub process: Child,
    said: Arc<Mutex<Vec<String>>>,
    listener: Option<JoinHandle<()>>,
}

impl Running {
    /// The lines on standard error that contain `part`.
    pub fn lines(&self, part: &str) -> Vec<String> {
        self.said.lock().unwrap().iter().filter(|line| line.contains(part)).cloned().collect()
    }

    #[track_caller]
    pub fn wait_for(&self, part: &str) -> String {
        assert!(wait_until(|| !self.lines(part).is_empty()), "never said {part:?} in {:#?}", self.lines(""));
        self.lines(part).remove(0)
    }

    /// The checkpoints that `record` has said are in its file.
    pub fn reported_ids(&self) -> Vec<i64> {
        self.lines(" · ")
            .iter()
            .filter_map(|line| line.split_once("Z Checkpoint ")?.1.split(' ').next()?.parse().ok())
            .collect()
    }

    /// `name` is as `kill` knows it.
    pub fn send(&self, name: &str) {
        Command::new("sh").args(["-c", &format!("kill -{name} {}", self.process.id())]).assert().success();
    }

    /// Returns once the process has ended.
    pub fn signal(&mut self, name: &str) -> ExitStatus {
        self.send(name);
        let status = self.process.wait().unwrap();
        self.listener.take().unwrap().join().unwrap();
        status
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
