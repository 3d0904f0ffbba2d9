//! `record`: keeps a job's recording growing.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use tokio::runtime::Handle;

use super::narrator::Narrator;
use super::signals::stop_signal;
use super::tell;
use crate::flink::Client;
use crate::model::counted;
use crate::store::{self, OpenedFile, Progress, Recording, open_file};
use crate::watch::{Interest, JobOrigin, Keeping, LiveJob, job_to_record, read_cluster, watch_job};

pub async fn record(client: Client, wanted_job: Option<&str>, path: &Path, duration: Option<Duration>) -> Result<()> {
    let stop = tokio::time::timeout(duration.unwrap_or(Duration::MAX), stop_signal()?);
    if Recording::is_being_recorded(path) {
        return Err(store::Error::BeingRecorded(path.to_owned()).into());
    }
    let previous = match path.exists().then(|| open_file(path, &Progress::default())).transpose()? {
        Some(OpenedFile::Snapshot(recording)) => Some(recording.job()),
        Some(OpenedFile::Archive(_)) => return Err(store::Error::NotARecording(path.to_owned()).into()),
        None => None,
    };
    let (cluster, pasted_job) = (read_cluster(&client).await?, client.address().job_id);
    let job = job_to_record(&client, &cluster, wanted_job.or(pasted_job.as_deref()), previous.as_ref()).await?;
    let verb = if previous.is_some() { "Continuing" } else { "Starting" };
    let mut beginning =
        Some(format!("{verb} the recording of {} ({}) in {}. Ctrl-C ends it.", job.name, job.id, path.display()));

    let mut narrator = Narrator::new(path, previous);
    let live = LiveJob { client, job, keeping: Keeping::Named(path.to_owned()), interest: Interest::default() };
    let mut feed = watch_job(&Handle::current(), Arc::new(|| ()), JobOrigin::Live(live));
    tokio::pin!(stop);
    loop {
        tokio::select! {
            news = feed.next() => match news {
                None => bail!("{}", feed.latest().problem.unwrap_or_default()),
                // Until the file is ours, a problem is the reason to give up.
                Some(progress) if progress.growing_file.is_none() => {}
                Some(progress) => {
                    beginning.take().iter().for_each(|text| tell(text));
                    narrator.tell_news(&progress);
                }
            },
            _ = &mut stop => break,
        }
    }

    let mut last = feed.finish().await;
    if last.loaded.is_none() {
        bail!("Nothing was recorded. {}", last.problem.unwrap_or_default());
    }
    if let Some(problem) = last.write_problem {
        bail!("{problem}. It holds the first {}; those after them are lost.", counted(narrator.written, "checkpoint"));
    }
    last.is_complete = true;
    narrator.tell_news(&last);
    narrator.say(&format!("Ended with {}.", narrator.totals()));
    Ok(())
}
