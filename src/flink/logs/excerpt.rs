//! The few lines of the JobManager's log that say why a checkpoint failed, sifted out as the log streams past.

use serde::{Deserialize, Serialize};

use super::failure::{declining_task, declining_taskmanager};
use super::lines::stamp;
use crate::flink::answer::root_cause;
use crate::model::{LoggedError, Timestamp};

/// Longer lines are cut.
const MAX_LINE_BYTES: usize = 16 << 10;
const MAX_EXCERPT_BYTES: usize = 128 << 10;
/// Of each exception in a chain, so that a deep stack does not crowd out the root cause below it.
const MAX_FRAMES: usize = 12;

/// As a recording keeps it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogExcerpt {
    pub at: Timestamp,
    pub checkpoint_id: Option<i64>,
    pub lines: String,
    pub problem: Option<String>,
}

impl From<LogExcerpt> for LoggedError {
    fn from(LogExcerpt { at, checkpoint_id, lines, problem }: LogExcerpt) -> Self {
        Self {
            at,
            checkpoint_id,
            root_cause: lines
                .split_once('\n')
                .filter(|(_, trace)| !trace.is_empty())
                .map(|(_, trace)| root_cause(trace)),
            task: declining_task(&lines).map(|(operator, index)| (operator.to_owned(), index)),
            taskmanager: declining_taskmanager(&lines).map(Into::into),
            lines: lines.into(),
            problem,
        }
    }
}

/// Keeps one entry: the one that best tells why the checkpoint failed or, without an id, why the latest trigger did.
#[derive(Clone)]
pub struct LogSieve {
    job: String,
    checkpoint: Option<String>,
    line: Vec<u8>,
    kept: String,
    is_keeping: bool,
    frames: usize,
}

impl LogSieve {
    pub fn new(job_id: &str, checkpoint_id: Option<i64>) -> Self {
        Self {
            job: format!("job {job_id}"),
            checkpoint: checkpoint_id.map(|id| format!("heckpoint {id} ")),
            line: Vec::new(),
            kept: String::new(),
            is_keeping: false,
            frames: 0,
        }
    }

    pub fn feed(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(piece.iter().take(MAX_LINE_BYTES.saturating_sub(self.line.len())));
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    /// Not redacted.
    pub fn finish(mut self) -> String {
        self.end_line();
        self.kept
    }

    fn end_line(&mut self) {
        let bytes = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(bytes.trim_ascii_end());
        if line.contains(&self.job) {
            self.begin_entry(&line);
        } else if self.is_keeping && stamp(&bytes).is_some() {
            self.is_keeping = false;
        }
        let is_frame = line.trim_start().starts_with("at ");
        self.frames = if is_frame { self.frames + 1 } else { 0 };
        if self.is_keeping && !line.is_empty() && self.frames <= MAX_FRAMES && self.kept.len() < MAX_EXCERPT_BYTES {
            self.kept.extend([&*line, "\n"]);
        }
    }

    fn begin_entry(&mut self, line: &str) {
        // An exception's own message can name the job too.
        if line.starts_with("Caused by: ") || (self.is_keeping && self.kept.lines().count() == 1 && is_exception(line))
        {
            return;
        }
        let is_about_it = self.checkpoint.as_ref().is_none_or(|checkpoint| line.contains(checkpoint));
        // Ids repeat when a job starts anew, so what came before the latest trigger was about another checkpoint.
        let is_its_trigger = is_about_it && line.contains("Triggering checkpoint ");
        let is_failure =
            is_about_it && ["Decline checkpoint ", "Failed to trigger"].iter().any(|sign| line.contains(sign));
        // The first task to decline has the cause; those after it were only cancelled.
        self.is_keeping = is_failure && (self.checkpoint.is_none() || self.kept.lines().nth(1).is_none());
        if self.is_keeping || (is_its_trigger && self.checkpoint.is_some()) {
            self.kept.clear();
        }
    }
}

fn is_exception(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(class, _)| class.contains('.') && !class.contains(' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "\
2027-01-04 03:00:00,000 WARN  JobMaster [] - Decline checkpoint 7 by task g_old_0_0 of job abc at tm-9 @ h (dataPort=1).
java.io.IOException: of an earlier run
2027-01-04 03:10:00,000 INFO  Coordinator [] - Triggering checkpoint 7 (type=CHECKPOINT) @ 1 for job abc.
2027-01-04 03:10:01,000 WARN  JobMaster [] - Decline checkpoint 7 by task g_v_1_0 of job other at tm-1 @ h (dataPort=1).
java.io.IOException: of another job
2027-01-04 03:10:02,000 WARN  JobMaster [] - Decline checkpoint 7 by task g_v_3_0 of job abc at tm-2 @ h (dataPort=1).
org.apache.flink.CheckpointException: Asynchronous task checkpoint failed for job abc.
\tat org.apache.flink.Task.run(Task.java:1)
Caused by: java.io.IOException: No space left on device
2027-01-04 03:10:03,000 WARN  Manager [] - Failed to trigger or complete checkpoint 7 for job abc.
java.lang.Exception: a consequence
2027-01-04 03:20:00,000 WARN  Manager [] - Failed to trigger or complete checkpoint 70 for job abc.
java.lang.Exception: the latest";

    fn sift(checkpoint_id: Option<i64>, chunk_bytes: usize) -> LoggedError {
        let mut sieve = LogSieve::new("abc", checkpoint_id);
        LOG.as_bytes().chunks(chunk_bytes).for_each(|chunk| sieve.feed(chunk));
        LogExcerpt { lines: sieve.finish(), ..LogExcerpt::default() }.into()
    }

    #[test]
    fn only_the_first_decline_of_that_checkpoint_is_kept_however_the_log_is_cut() {
        for chunk_bytes in [1, 7, 100, LOG.len()] {
            let error = sift(Some(7), chunk_bytes);
            assert_eq!(error.root_cause.unwrap(), "java.io.IOException: No space left on device.");
            assert_eq!((error.task.unwrap(), &*error.taskmanager.unwrap()), (("v".to_owned(), 3), "tm-2"));
            assert_eq!(error.lines.lines().count(), 4);
        }
    }

    #[test]
    fn without_an_id_the_latest_failure_is_kept_and_an_unknown_id_has_none() {
        assert_eq!(sift(None, 64).root_cause.unwrap(), "java.lang.Exception: the latest.");
        assert_eq!(&*sift(Some(8), 64).lines, "");
    }
}
