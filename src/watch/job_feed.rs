//! Keeps one job's model current for a front end.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use super::feed::Publisher;
use super::recorder::record;
use super::{Error, Feed, Interest, LiveJob, Waker, open_archive, open_recording};
use crate::analysis::diagnosis;
use crate::model::{CheckpointStatus, Job};
use crate::store::{Archive, Progress, Recording};

/// How often an open file is checked for what a recorder has added.
const CATCH_UP_INTERVAL: Duration = Duration::from_secs(1);

/// Lock it only away from the UI thread: a holder may be reading the disk.
pub type SharedRecording = Arc<Mutex<Recording>>;

pub enum JobOrigin {
    Live(LiveJob),
    File {
        path: PathBuf,
        wanted_job: Option<String>,
        progress: Progress,
    },
    /// An archive built into the program.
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
}

pub fn watch_job(runtime: &Handle, waker: Waker, origin: JobOrigin) -> Feed<JobProgress> {
    Feed::spawn(runtime, waker, |publisher| async move {
        let outcome = match origin {
            JobOrigin::Live(live) => record(live, &publisher).await,
            JobOrigin::File { path, wanted_job, progress } => follow_file(path, wanted_job, progress, &publisher).await,
            JobOrigin::Embedded(bytes) => {
                let progress = Progress::default();
                let open =
                    move || open_archive(Archive::read(Path::new("demo"), bytes, 0, &progress)?, None, &progress);
                load(open, None, &publisher).await.map(drop)
            }
        };
        report(&publisher, outcome);
    })
}

async fn load(
    open: impl FnOnce() -> Result<Recording, Error> + Send + 'static,
    growing_file: Option<PathBuf>,
    publisher: &Publisher<JobProgress>,
) -> Result<SharedRecording, Error> {
    let recording = spawn_blocking(open).await??;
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
    let (opened, growing_file) = (path.clone(), || Recording::is_being_recorded(&path).then(|| path.clone()));
    let recording =
        load(move || open_recording(&opened, wanted_job.as_deref(), &progress), growing_file(), publisher).await?;
    loop {
        tokio::time::sleep(CATCH_UP_INTERVAL).await;
        let mut locked = recording.clone().lock_owned().await;
        let grown =
            spawn_blocking(move || locked.catch_up().map(|has_grown| has_grown.then(|| locked.job()))).await??;
        let growing_file = growing_file();
        publisher.update(|state| {
            let is_news = grown.is_some() || state.growing_file != growing_file;
            state.loaded = grown.map(|job| (Arc::new(job), recording.clone())).or(state.loaded.take());
            state.growing_file = growing_file;
            is_news
        });
    }
}

/// `locked` is what `shared` holds.
pub(super) fn publish(
    publisher: &Publisher<JobProgress>,
    shared: &SharedRecording,
    locked: &Recording,
    interest: &Interest,
) {
    if locked.run().is_none() {
        return;
    }
    let (job, write_problem) = (locked.job(), locked.write_problem());
    publisher.update(|state| {
        let mut is_news =
            state.loaded.as_ref().is_none_or(|(shown, _)| looks_different(shown, &job, interest.shows_metrics()));
        state.loaded = Some((Arc::new(job), shared.clone()));
        if let Some(path) = locked.path() {
            is_news |= state.write_problem.as_deref() != write_problem;
            (state.growing_file, state.write_problem) = (Some(path.to_owned()), write_problem.map(str::to_owned));
        }
        is_news
    });
}

pub(super) fn report(publisher: &Publisher<JobProgress>, outcome: Result<(), Error>) {
    publisher.update(|state| {
        let before = (state.is_complete, state.problem.take());
        // With the cluster out of reach, what was recorded earlier is all that there is.
        state.is_complete |= outcome.is_ok() || state.loaded.is_some();
        state.problem = outcome.err().map(|error| error.to_string());
        (before.0, &before.1) != (state.is_complete, &state.problem)
    });
}

/// The clock alone shows only in a running checkpoint, and in ages, which are in minutes.
fn looks_different(shown: &Job, job: &Job, shows_metrics: bool) -> bool {
    let is_ticking = job.checkpoints.iter().any(|checkpoint| checkpoint.status == CheckpointStatus::InProgress);
    let minute = |job: &Job| job.as_of.0 / 60_000;
    let has_new_metrics = shown.load != job.load || shown.machines != job.machines;
    let (as_of, load, machines, placement) = (job.as_of, job.load.clone(), job.machines.clone(), job.placement.clone());
    is_ticking
        || (has_new_metrics && (shows_metrics || diagnosis::needs_load(job)))
        || minute(shown) != minute(job)
        || Job { as_of, load, machines, placement, ..shown.clone() } != *job
}
