//! Where a live job's recording is kept, and finding the one to go on with.

use std::path::PathBuf;

use super::feed::blocking;
use super::lineage::{list_jobs, returned_as};
use super::{Allowance, Error, LiveJob};
use crate::store::{self, Recording, RecordingFolder, unused_name_beside};

#[derive(Clone)]
pub enum Keeping {
    /// Until the job is no longer watched.
    Temporary,
    Automatic(Allowance),
    /// In a file that the user named, with no window to show its history.
    Named(PathBuf),
}

pub struct Opened {
    pub recording: Recording,
    /// Why it is not the recording that was there before.
    pub news: Option<String>,
    /// Why it is only in memory.
    pub write_problem: Option<String>,
    /// The job's file, while another Barrierscope is recording to it.
    pub awaited_file: Option<PathBuf>,
}

/// `loss` says what became of the file that this job was being recorded to until now.
pub async fn open(live: &LiveJob, loss: Option<String>) -> Result<Opened, Error> {
    let (mut opened, loss) = match (&live.keeping, loss) {
        (Keeping::Named(path), loss) => {
            let path = if loss.is_some() { unused_name_beside(path) } else { path.clone() };
            (Opened::from(blocking(move || Recording::record_to(&path)).await?), loss)
        }
        (Keeping::Automatic(allowance), None) => match resume(&allowance.recordings, live).await {
            Ok(Some(recording)) => (Opened::from(recording), None),
            Ok(None) => (begin(live)?, None),
            // A second file would split the job's history.
            Err(store::Error::BeingRecorded(path)) => {
                let news = format!("Another window is recording {}. This one takes over when it stops.", live.job.name);
                (Opened { awaited_file: Some(path), ..Recording::new()?.into() }, Some(news))
            }
            Err(error) => {
                (begin(live)?, Some(format!("The earlier recording of {} is left as it is. {error}", live.job.name)))
            }
        },
        (_, loss) => (begin(live)?, loss),
    };
    opened.news = loss.map(|loss| match opened.recording.path() {
        Some(path) => format!("{loss} A new recording begins in {}.", path.display()),
        None => loss,
    });
    Ok(opened)
}

impl From<Recording> for Opened {
    fn from(recording: Recording) -> Self {
        Self { recording, news: None, write_problem: None, awaited_file: None }
    }
}

/// A folder that cannot be written must not keep the job off the screen.
pub fn begin(LiveJob { client, job, keeping, .. }: &LiveJob) -> Result<Opened, store::Error> {
    let Keeping::Automatic(allowance) = keeping else { return Recording::new().map(Opened::from) };
    allowance
        .recordings
        .begin(&client.address(), &job.id, &job.name)
        .map(Opened::from)
        .or_else(|error| Ok(Opened { write_problem: Some(error.to_string()), ..Recording::new()?.into() }))
}

/// This job's recording, or that of the job that it is the return of.
async fn resume(
    recordings: &RecordingFolder,
    LiveJob { client, job, .. }: &LiveJob,
) -> Result<Option<Recording>, store::Error> {
    let (recordings, address, wanted) = (recordings.clone(), client.address(), job.clone());
    let open = move || {
        let (all, unreadable) = recordings.of_job(&address, &wanted.name);
        let own = all.iter().find(|recorded| recorded.job_id() == wanted.id);
        let newest = all.first().filter(|newest| wanted.follows && !Recording::is_being_recorded(&newest.path));
        match (own, unreadable) {
            (None, Some(error)) => Err(error),
            _ => own.or(newest).map(|recorded| recordings.resume(recorded)).transpose(),
        }
    };
    let Some(recording) = blocking(open).await? else { return Ok(None) };
    let previous = recording.job();
    let is_its_return = async {
        let jobs = list_jobs(client).await.ok()?;
        returned_as(client, &previous, &jobs).await.ok()?.filter(|id| *id == job.id)
    };
    Ok((previous.id == job.id || is_its_return.await.is_some()).then_some(recording))
}
