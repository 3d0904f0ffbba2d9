//! Logs, thread dumps, flame graphs and withheld values: from the cluster when asked for, or else from the file.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::spawn_blocking;

use super::{Error, SharedRecording};
use crate::flink::decode::Fact;
use crate::flink::{
    self, Answer, Client, Endpoint, FlameSubject, Log, LogFile, MAX_RECEIVED_BYTES, Redactor, Zone, check_value_count,
    decode, thread_dump_path,
};
use crate::model::{Flame, Job, MAX_TEXT_BYTES, Process, Thread, Timestamp};
use crate::store::{Entry, Progress};

/// Of a larger log, this much around the lines in view is attached.
pub const MAX_ATTACHED_LOG_BYTES: usize = 64 << 20;
/// Flink samples for 5 s by default.
const SAMPLING_POLLS: u32 = 60;
const SAMPLING_POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Inspector {
    /// `None` for a file, which never causes a request.
    pub client: Option<Client>,
    pub recording: SharedRecording,
    pub job: Arc<Job>,
}

/// With the answer that it was read from, which is what gets attached.
pub struct Inspected<T> {
    pub value: T,
    pub answer: Answer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionOwner {
    Job,
    Cluster,
}

impl Inspector {
    pub fn redactor(&self) -> Arc<Redactor> {
        self.client.as_ref().map(Client::redactor).unwrap_or_default()
    }

    /// For a file, it first learns the secrets that an earlier release left among the file's options.
    async fn informed_redactor(&self) -> Result<Arc<Redactor>, Error> {
        let (recording, redactor) = (self.recording.clone(), self.redactor());
        if self.client.is_some() {
            return Ok(redactor);
        }
        spawn_blocking(move || {
            let stored = recording.blocking_lock().answers(Redactor::holds_options, usize::MAX)?;
            for packed in stored {
                let answer = packed.unpack()?;
                redactor.redact(&answer.path, answer.body);
            }
            Ok(redactor)
        })
        .await?
    }

    /// `back` counts from the latest, and goes round.
    async fn attached(&self, back: usize, wanted: impl Fn(&str) -> bool + Send + 'static) -> Result<Answer, Error> {
        let recording = self.recording.clone();
        spawn_blocking(move || {
            let latest = recording.blocking_lock().answers(wanted, back.saturating_add(1))?;
            Ok(latest.into_iter().rev().cycle().nth(back).ok_or(Error::NotAttached)?.unpack()?)
        })
        .await?
    }

    async fn fetch(client: &Client, path: String) -> Result<Answer, Error> {
        let body = client.download(&path, MAX_RECEIVED_BYTES, |_, _| ()).await?;
        check_value_count(&path, &body)?;
        Ok(Answer {
            path,
            fetched_at: Timestamp::now(),
            http_status: 200,
            body: String::from_utf8_lossy(&body).into_owned(),
        })
    }

    /// An option's value as Flink gives it now, or as the file holds it. It is not redacted, so it must not be kept.
    pub async fn reveal(self, owner: OptionOwner, key: String) -> Result<Option<String>, Error> {
        let endpoints = match owner {
            OptionOwner::Job => vec![Endpoint::JobOptions],
            OptionOwner::Cluster => vec![Endpoint::ClusterOptions, Endpoint::ArchivedClusterOptions],
        };
        let answer = match &self.client {
            Some(client) => match (Self::fetch(client, endpoints[0].path(&self.job.id)).await, endpoints.get(1)) {
                // A HistoryServer has the cluster's options only as they were archived with the job.
                (Err(Error::Flink(flink::Error::NotFound { .. })), Some(archived)) => {
                    Self::fetch(client, archived.path(&self.job.id)).await?
                }
                (answer, _) => answer?,
            },
            None => {
                let is_wanted = move |path: &str| Endpoint::parse(path).is_some_and(|known| endpoints.contains(&known));
                self.attached(0, is_wanted).await?
            }
        };
        Ok(match decode::decode(&answer)? {
            Fact::JobOptions(mut options) | Fact::ClusterOptions(mut options) => options.remove(&key),
            _ => None,
        })
    }

    pub async fn log_files(self, process: Process) -> Result<Vec<LogFile>, Error> {
        let Some(client) = &self.client else {
            let paths = self.recording.lock().await.paths(|path| LogFile::attached(&process, path).is_some())?;
            let numbered = |(n, file): (usize, LogFile)| LogFile { name: format!("{}. {}", n + 1, file.name), ..file };
            return Ok(paths
                .iter()
                .rev()
                .filter_map(|path| LogFile::attached(&process, path))
                .enumerate()
                .map(numbered)
                .collect());
        };
        match client.get(&LogFile::list_path(&process)).await {
            Ok(listing) => Ok(LogFile::list(&process, Some(&listing))?),
            // A proxy may forbid the list and not the log.
            Err(flink::Error::NotFound { .. } | flink::Error::Denied { .. }) => Ok(LogFile::list(&process, None)?),
            Err(error) => Err(error.into()),
        }
    }

    pub async fn log(self, process: Process, mut file: LogFile, progress: Progress) -> Result<Log, Error> {
        if self.client.is_some() {
            // Its zone is worked out from its time, which must be of this moment.
            let listed = self.clone().log_files(process).await?.into_iter().find(|listed| listed.path == file.path);
            file.modified_at = listed.map(|listed| listed.modified_at).unwrap_or_default();
        }
        let (path, listed_bytes) = (file.path.clone(), file.bytes.map(|bytes| bytes.0));
        let on_bytes =
            |bytes: u64, of: Option<u64>| drop(progress.report(bytes, of.or(listed_bytes).unwrap_or(u64::MAX)));
        let redactor = self.informed_redactor().await?;
        let redacting = match &self.client {
            Some(client) => {
                let bytes = client.download(&path, MAX_TEXT_BYTES, on_bytes).await?;
                spawn_blocking(move || redactor.redact_passages(bytes))
            }
            None => {
                let answer = self.attached(0, move |known| known == path).await?;
                spawn_blocking(move || redactor.redact(&answer.path, answer.body).into_bytes())
            }
        };
        let bytes = redacting.await?;
        Ok(spawn_blocking(move || Log::new(file, bytes, self.job.utc_offset_ms)).await?)
    }

    /// Of several that were attached, the one `back` from the latest.
    pub async fn threads(self, process: Process, back: usize) -> Result<Inspected<Vec<Thread>>, Error> {
        let (path, redactor) = (thread_dump_path(&process), self.informed_redactor().await?);
        let answer = match &self.client {
            Some(client) => Self::fetch(client, path).await?,
            None => self.attached(back, move |known| Endpoint::asked_path(known) == path).await?,
        };
        spawn_blocking(move || {
            let answer = Answer { body: redactor.redact(&answer.path, answer.body), ..answer };
            Ok(Inspected { value: decode::threads(&answer)?, answer })
        })
        .await?
    }

    /// Waits while Flink samples. It holds only the names of methods, so there is nothing to redact.
    pub async fn flame(self, subject: FlameSubject) -> Result<Inspected<Flame>, Error> {
        let (path, mut polls) = (subject.path(&self.job.id), 0);
        loop {
            let answer = match &self.client {
                Some(client) => Self::fetch(client, path.clone()).await?,
                None => {
                    let subject = subject.clone();
                    self.attached(0, move |known| subject.is_at(Endpoint::asked_path(known))).await?
                }
            };
            let flame =
                spawn_blocking(move || decode::flame(&answer).map(|value| Inspected { value, answer })).await??;
            polls += 1;
            if flame.value != Flame::Sampling || polls == SAMPLING_POLLS || self.client.is_none() {
                return Ok(flame);
            }
            tokio::time::sleep(SAMPLING_POLL_INTERVAL).await;
        }
    }

    /// From then on it is in the job's recording, and in every snapshot saved from that.
    pub async fn attach(self, answer: Answer) -> Result<(), Error> {
        spawn_blocking(move || {
            let (entry, mut recording) = (Entry::new(&answer)?, self.recording.blocking_lock());
            recording.add(entry)?;
            Ok(recording.commit()?)
        })
        .await?
    }

    pub async fn attach_log(self, log: Arc<Log>, line_in_view: usize) -> Result<(), Error> {
        let redactor = self.redactor();
        let answer = spawn_blocking(move || Answer {
            path: log.file.attachment_path(if let Zone::Measured(offset_ms) = log.zone {
                Some(offset_ms)
            } else {
                None
            }),
            fetched_at: Timestamp::now(),
            http_status: 200,
            body: redactor.redact_text(&log.text.lines(attached_lines(&log, line_in_view))),
        });
        self.attach(answer.await?).await
    }
}

fn attached_lines(log: &Log, around: usize) -> Range<usize> {
    let (text, all) = (&log.text, log.text.line_count());
    let bytes = text.offset_of(all);
    let start = text
        .offset_of(around)
        .saturating_sub(MAX_ATTACHED_LOG_BYTES / 2)
        .min(bytes.saturating_sub(MAX_ATTACHED_LOG_BYTES));
    text.line_at(start)..if start + MAX_ATTACHED_LOG_BYTES >= bytes {
        all
    } else {
        text.line_at(start + MAX_ATTACHED_LOG_BYTES)
    }
}
