//! What `record` says as it goes.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::tell;
use crate::analysis::diagnosis::{Kind, Verdict, diagnose};
use crate::analysis::events::{events, gaps};
use crate::model::{Bytes, Checkpoint, CheckpointKey, Job, Timestamp, counted};
use crate::report::printable;
use crate::watch::JobProgress;

/// Names a checkpoint only once it is in the file.
pub struct Narrator {
    path: PathBuf,
    file_news: Option<String>,
    unread: Vec<String>,
    /// How many checkpoints the file holds with their subtasks.
    pub written: usize,
    told: HashSet<CheckpointKey>,
    /// Events and gaps up to these have been told.
    last_event: Option<Timestamp>,
    last_gap: Option<Timestamp>,
    problems: [Option<String>; 2],
    state: String,
    /// With the cause, and whether a stack shows it.
    health: Option<(Verdict, Option<(Kind, bool)>)>,
    /// On a terminal, each checkpoint's line replaces the one before it.
    has_open_line: bool,
}

impl Narrator {
    pub fn new(path: &Path, previous: Option<Job>) -> Self {
        let previous = previous.unwrap_or_default();
        let told: HashSet<CheckpointKey> =
            previous.checkpoints.iter().filter(|c| is_recorded(c)).map(|c| c.key).collect();
        Self {
            path: path.to_owned(),
            file_news: None,
            unread: Vec::new(),
            written: told.len(),
            told,
            last_event: events(&previous).last().map(|event| event.at),
            last_gap: previous.checkpoints.last().map(|checkpoint| checkpoint.key.triggered_at),
            problems: [None, None],
            state: "RUNNING".to_owned(),
            health: None,
            has_open_line: false,
        }
    }

    pub fn tell_news(&mut self, progress: &JobProgress) {
        self.tell_of_file(progress);
        let write_problem = progress
            .write_problem
            .as_ref()
            .map(|problem| format!("{problem}. New checkpoints wait in memory until it can be written."));
        let recoveries = ["The job answers again.", "The file can be written again, and has caught up."];
        for (n, problem) in [progress.problem.clone(), write_problem].into_iter().enumerate() {
            if std::mem::replace(&mut self.problems[n], problem.clone()) != problem {
                self.say(problem.as_deref().unwrap_or(recoveries[n]));
            }
        }
        let Some((job, _)) =
            progress.loaded.as_ref().filter(|_| progress.is_complete && progress.write_problem.is_none())
        else {
            return;
        };
        if std::mem::replace(&mut self.state, job.state.0.clone()) != job.state.0 {
            self.say(&format!("The job is {}.", job.state.0));
        }
        for event in events(job) {
            if Some(event.at) > self.last_event {
                self.last_event = Some(event.at);
                self.say(&event.what);
            }
        }
        for gap in gaps(job) {
            if Some(*gap.between.end()) > self.last_gap {
                self.last_gap = Some(*gap.between.end());
                self.say(&format!("{}.", gap.describe()));
            }
        }
        self.tell_checkpoints(job);
        let told = std::mem::replace(&mut self.unread, job.unread.iter().map(|u| u.subject().to_owned()).collect());
        let new = job.unread.iter().filter(|unread| !told.iter().any(|subject| subject == unread.subject()));
        new.filter(|_| progress.problem.is_none()).for_each(|unread| self.say(&unread.describe()));
        // A verdict on old answers would pass for news.
        if progress.problem.is_some() {
            return;
        }
        let diagnosis = diagnose(job);
        let cause = diagnosis.findings.first().filter(|_| diagnosis.verdict == Verdict::Unhealthy);
        let health = Some((diagnosis.verdict, cause.map(|finding| (finding.kind, finding.trace.is_some()))));
        if std::mem::replace(&mut self.health, health) != health {
            self.say(&diagnosis.summary);
        }
    }

    fn tell_of_file(&mut self, progress: &JobProgress) {
        self.path = progress.growing_file.clone().unwrap_or(std::mem::take(&mut self.path));
        if let Some(news) = progress.file_news.as_ref().filter(|&news| Some(news) != self.file_news.as_ref()) {
            self.file_news = Some(news.clone());
            self.say(news);
            // It has had to begin anew.
            if progress.loaded.is_none() {
                (self.written, self.told) = Default::default();
            }
        }
    }

    fn tell_checkpoints(&mut self, job: &Job) {
        self.told.retain(|&key| job.position(key).is_some());
        for checkpoint in job.checkpoints.iter().filter(|checkpoint| is_recorded(checkpoint)) {
            if !self.told.insert(checkpoint.key) {
                continue;
            }
            self.written += 1;
            let (status, duration) =
                (checkpoint.status.label().to_lowercase(), checkpoint.duration.unwrap_or_default());
            let line = format!("Checkpoint {} {status} in {duration} · {}", checkpoint.key.id, self.totals());
            if io::stderr().is_terminal() {
                let _ = write!(io::stderr(), "\r\x1b[K{}", printable(&line));
                self.has_open_line = true;
            } else {
                self.say(&line);
            }
        }
    }

    pub fn totals(&self) -> String {
        format!("{}, {}", counted(self.written, "checkpoint"), Bytes(self.path.metadata().map_or(0, |file| file.len())))
    }

    pub fn say(&mut self, text: &str) {
        let line_end = if std::mem::take(&mut self.has_open_line) { "\n" } else { "" };
        tell(&format!(
            "{line_end}{} {}",
            jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ"),
            text.replace('\n', " ")
        ));
    }
}

fn is_recorded(checkpoint: &Checkpoint) -> bool {
    checkpoint.status.is_finished() && checkpoint.digest.as_ref().is_some_and(|digest| digest.has_every_subtask)
}
