//! Keeps one job's model current for a front end.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::Mutex;

use super::feed::Publisher;
use super::{Error, Feed, Poller, Waker, open_archive, open_recording};
use crate::analysis::diagnosis;
use crate::flink::Client;
use crate::model::{CheckpointStatus, Job};
use crate::store::{Archive, Recording};

/// By default Flink caches its answers for this long, so asking sooner gains nothing.
const POLL_INTERVAL: Duration = Duration::from_secs(3);
/// A job that has ended can come back under the same id.
const ENDED_POLL_INTERVAL: Duration = Duration::from_secs(30);

/// Lock it only away from the UI thread: a holder may be reading the disk.
pub type SharedRecording = Arc<Mutex<Recording>>;

pub enum JobOrigin {
    Live {
        client: Client,
        job_id: String,
    },
    File {
        path: PathBuf,
        wanted_job: Option<String>,
    },
    /// An archive built into the program.
    Embedded(&'static [u8]),
}

#[derive(Clone, Default)]
pub struct JobProgress {
    /// The last good data, also while there is a problem.
    pub loaded: Option<(Arc<Job>, SharedRecording)>,
    /// Everything that the source held at first has been read.
    pub is_complete: bool,
    pub problem: Option<String>,
}

pub fn watch_job(runtime: &Handle, waker: Waker, origin: JobOrigin) -> Feed<JobProgress> {
    Feed::spawn(runtime, waker, |publisher| async move {
        let outcome = match origin {
            JobOrigin::Live { client, job_id } => follow(Poller::new(client, job_id), &publisher).await,
            JobOrigin::File { path, wanted_job } => {
                load(move || open_recording(&path, wanted_job.as_deref()), &publisher).await
            }
            JobOrigin::Embedded(bytes) => {
                load(move || open_archive(Archive::read(Path::new("demo"), bytes)?, None), &publisher).await
            }
        };
        report(&publisher, outcome);
    })
}

async fn load(
    open: impl FnOnce() -> Result<Recording, Error> + Send + 'static,
    publisher: &Publisher<JobProgress>,
) -> Result<(), Error> {
    let recording = tokio::task::spawn_blocking(open).await??;
    let loaded = (Arc::new(recording.job()), Arc::new(Mutex::new(recording)));
    publisher.update(|state| {
        *state = JobProgress { loaded: Some(loaded), is_complete: true, problem: None };
        true
    });
    Ok(())
}

async fn follow(mut poller: Poller, publisher: &Publisher<JobProgress>) -> Result<(), Error> {
    let recording = Arc::new(Mutex::new(Recording::new()?));
    let publish = |job: Job| {
        publisher.update(|state| {
            let is_news = state.loaded.as_ref().is_none_or(|(shown, _)| looks_different(shown, &job));
            state.loaded = Some((Arc::new(job), recording.clone()));
            is_news
        });
    };
    loop {
        let outcome = poller.poll(&recording, publish).await;
        let has_ended =
            outcome.is_ok() && recording.lock().await.run().is_some_and(|run| run.details.state.has_ended());
        report(publisher, outcome);
        tokio::time::sleep(if has_ended { ENDED_POLL_INTERVAL } else { POLL_INTERVAL }).await;
    }
}

fn report(publisher: &Publisher<JobProgress>, outcome: Result<(), Error>) {
    publisher.update(|state| {
        let before = (state.is_complete, state.problem.take());
        state.is_complete |= outcome.is_ok();
        state.problem = outcome.err().map(|error| error.to_string());
        (before.0, &before.1) != (state.is_complete, &state.problem)
    });
}

/// The clock alone shows only in a running checkpoint, and in ages, which are in minutes.
fn looks_different(shown: &Job, job: &Job) -> bool {
    let is_ticking = job.checkpoints.iter().any(|checkpoint| checkpoint.status == CheckpointStatus::InProgress);
    let minute = |job: &Job| job.as_of.0 / 60_000;
    let has_new_metrics_that_matter = shown.load != job.load && diagnosis::needs_load(job);
    is_ticking
        || has_new_metrics_that_matter
        || minute(shown) != minute(job)
        || Job { as_of: job.as_of, load: job.load.clone(), ..shown.clone() } != *job
}
