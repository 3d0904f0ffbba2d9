//! Keeps one job's model current for a front end.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::Mutex;

use super::feed::{FeedState, Publisher, blocking};
use super::recorder::record;
use super::{Error, Feed, LiveJob, Waker, open_recording};
use crate::analysis::diagnosis;
use crate::model::{CheckpointStatus, Job};
use crate::store::{self, FileId, Progress, Recording};

/// How often an open file is checked for what a recorder has added.
const CATCH_UP_INTERVAL: Duration = Duration::from_secs(1);

/// Lock it only away from the UI thread: a holder may be reading the disk.
pub type SharedRecording = Arc<Mutex<Recording>>;

#[derive(Clone)]
pub enum JobOrigin {
    Live(LiveJob),
    File {
        path: PathBuf,
        wanted_job: Option<String>,
        progress: Progress,
    },
    /// A snapshot built into the program.
    Embedded(&'static [u8]),
}

#[derive(Clone, Default)]
pub struct JobProgress {
    /// The last good data, also while there is a problem.
    pub loaded: Option<(Arc<Job>, SharedRecording)>,
    /// All the checkpoints that the source held at first have been read.
    pub is_complete: bool,
    /// So have its metrics.
    pub is_sampled: bool,
    pub problem: Option<String>,
    /// The file that is being recorded to, by us or by another Barrierscope.
    pub growing_file: Option<PathBuf>,
    /// Why the latest of what is shown is only in memory.
    pub write_problem: Option<String>,
    /// Why the recording last had to go on in another file, and in which.
    pub file_news: Option<String>,
}

impl JobProgress {
    /// All but the job itself.
    pub(super) fn status(&self, shows_metrics: bool) -> impl PartialEq {
        let Self { loaded: _, is_complete, is_sampled, problem, growing_file, write_problem, file_news } = self;
        (is_complete, *is_sampled && shows_metrics, problem, growing_file, write_problem, file_news)
    }
}

impl FeedState for JobProgress {
    fn note_failure(&mut self, problem: String) {
        self.problem = Some(problem);
    }
}

pub fn watch_job(runtime: &Handle, waker: Waker, origin: JobOrigin) -> Feed<JobProgress> {
    Feed::spawn(runtime, waker, move |publisher| keep_current(origin.clone(), publisher))
}

async fn keep_current(origin: JobOrigin, publisher: Publisher<JobProgress>) {
    let outcome = match origin {
        JobOrigin::Live(live) => Err(record(live, &publisher).await),
        JobOrigin::File { path, wanted_job, progress } => follow_file(path, wanted_job, progress, &publisher).await,
        JobOrigin::Embedded(bytes) => load(move || Ok(Recording::from_bytes(bytes)?), None, &publisher).await.map(drop),
    };
    if let Err(error) = outcome {
        publisher.update(|state| {
            (state.problem, state.growing_file) = (Some(error.to_string()), None);
            true
        });
    }
}

async fn load(
    open: impl FnOnce() -> Result<Recording, Error> + Send + 'static,
    growing_file: Option<PathBuf>,
    publisher: &Publisher<JobProgress>,
) -> Result<SharedRecording, Error> {
    let recording = blocking(open).await?;
    let (job, recording) = (Arc::new(recording.job()), Arc::new(Mutex::new(recording)));
    let loaded = Some((job, recording.clone()));
    publisher.update(|state| {
        *state = JobProgress { loaded, is_complete: true, is_sampled: true, growing_file, ..JobProgress::default() };
        true
    });
    Ok(recording)
}

async fn follow_file(
    path: PathBuf,
    wanted_job: Option<String>,
    progress: Progress,
    publisher: &Publisher<JobProgress>,
) -> Result<(), Error> {
    let growing_file = || Recording::is_being_recorded(&path).then(|| path.clone());
    loop {
        let (opened, wanted_job, progress, file) =
            (path.clone(), wanted_job.clone(), progress.clone(), FileId::at(&path));
        let open = move || open_recording(&opened, wanted_job.as_deref(), &progress);
        let recording = load(open, growing_file(), publisher).await?;
        // Its recorder writes it anew under the same name if it is moved or deleted.
        while growing_file().is_none() || FileId::at(&path).is_none_or(|now| Some(now) == file) {
            tokio::time::sleep(CATCH_UP_INTERVAL).await;
            let mut locked = recording.clone().lock_owned().await;
            let grown = match blocking(move || locked.catch_up().map(|has_grown| has_grown.then(|| locked.job()))).await
            {
                Err(store::Error::Busy) => None,
                grown => grown?,
            };
            let growing_file = growing_file();
            publisher.update(|state| {
                let is_news = grown.is_some() || state.growing_file != growing_file;
                state.loaded = grown.map(|job| (Arc::new(job), recording.clone())).or(state.loaded.take());
                state.growing_file = growing_file;
                is_news
            });
        }
    }
}

/// The clock alone shows only in a running checkpoint, and in ages, which are in minutes.
pub(super) fn looks_different(shown: &Job, job: &Job, shows_metrics: bool) -> bool {
    let is_ticking = job.checkpoints.iter().any(|checkpoint| checkpoint.status == CheckpointStatus::InProgress);
    let minute = |job: &Job| job.as_of.0 / 60_000;
    let has_new_metrics = shown.load != job.load || shown.machines.latest != job.machines.latest;
    let with_new_metrics = || {
        let mut shown = shown.clone();
        (shown.as_of, shown.load, shown.load_sampled_at) = (job.as_of, job.load.clone(), job.load_sampled_at);
        (shown.machines, shown.placement) = (job.machines.clone(), job.placement.clone());
        shown
    };
    is_ticking
        || (has_new_metrics
            && (shows_metrics
                || diagnosis::needs_load(job)
                || diagnosis::has_collecting_jvm(shown)
                || diagnosis::has_collecting_jvm(job)))
        || minute(shown) != minute(job)
        || with_new_metrics() != *job
}
