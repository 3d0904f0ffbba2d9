//! Runs a command line of the user's own, so that it and all that it starts end when we do.

use std::process::{ExitStatus, Stdio};

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

/// Enough for any token, and for the last words of a command that fails.
const KEPT_BYTES: usize = 64 << 10;

pub struct Finished {
    pub status: ExitStatus,
    pub output: String,
    pub errors: String,
}

impl Finished {
    /// "exit status: 1, after "error: no such pod""
    pub fn describe(&self) -> String {
        let last_words = self.errors.lines().map(str::trim).rfind(|line| !line.is_empty());
        let last_words = last_words.map(|line| format!(", after \"{}\"", line.chars().take(300).collect::<String>()));
        format!("{}{}", self.status, last_words.unwrap_or_default())
    }
}

/// Dropping the future ends the command.
pub async fn run(command_line: &str) -> std::io::Result<Finished> {
    let mut child = shell(command_line).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (lifeline, output, errors) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    // What it leaves behind would keep its output open.
    let ended = async move { child.wait().await.inspect(|_| drop(lifeline)) };
    let (status, output, errors) = tokio::try_join!(ended, tail(output), tail(errors))?;
    Ok(Finished { status, output, errors })
}

/// Standard input closes however we end, even by `kill -9`; a watcher then ends the whole process group.
#[cfg(unix)]
fn shell(command_line: &str) -> Command {
    const WATCHED: &str = r#"exec 3<&0; (read -r _ <&3; kill 0) >/dev/null 2>&1 & sh -c "$1""#;
    let mut command = Command::new("sh");
    command.args(["-c", WATCHED, "barrierscope", command_line]).process_group(0);
    command
}

#[cfg(windows)]
fn shell(command_line: &str) -> Command {
    let mut command = Command::new("cmd");
    command.arg("/C").raw_arg(command_line).kill_on_drop(true);
    command
}

async fn tail(stream: Option<impl AsyncRead + Unpin>) -> std::io::Result<String> {
    let mut kept: Vec<u8> = Vec::new();
    if let Some(mut stream) = stream {
        while stream.read_buf(&mut kept).await? > 0 {
            kept.drain(..kept.len().saturating_sub(KEPT_BYTES));
        }
    }
    Ok(String::from_utf8_lossy(&kept).into_owned())
}
