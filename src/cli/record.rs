//! `record`: keeps a job's recording growing.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use tokio::runtime::Handle;
use tokio::sync::Notify;

use super::narrator::Narrator;
use super::tell;
use crate::flink::Client;
use crate::model::counted;
use crate::store::{self, OpenedFile, Progress, Recording, open_file};
use crate::watch::{Interest, JobOrigin, Keeping, LiveJob, job_to_record, read_cluster, watch_job};

pub async fn record(client: Client, wanted_job: Option<&str>, path: &Path, duration: Option<Duration>) -> Result<()> {
    let stop = stop_signal(duration)?;
    let previous = match path.exists().then(|| open_file(path, &Progress::default())).transpose()? {
        Some(OpenedFile::Snapshot(recording)) => Some(recording.job()),
        Some(OpenedFile::Archive(_)) => return Err(store::Error::NotARecording(path.to_owned()).into()),
        None => None,
    };
    let (cluster, pasted_job) = (read_cluster(&client).await?, client.address().job_id);
    let job = job_to_record(&client, &cluster, wanted_job.or(pasted_job.as_deref()), previous.as_ref()).await?;
    let keeping = Keeping::Named(Box::new(Recording::record_to(path)?));
    let verb = if previous.is_some() { "Continuing" } else { "Starting" };
    tell(&format!("{verb} the recording of {} ({}) in {}. Ctrl-C ends it.", job.name, job.id, path.display()));

    let mut narrator = Narrator::new(path, previous);
    let news = Arc::new(Notify::new());
    let waker = news.clone();
    let live = LiveJob { client, job, keeping, interest: Interest::default() };
    let feed = watch_job(&Handle::current(), Arc::new(move || waker.notify_one()), JobOrigin::Live(live));
    tokio::pin!(stop);
    loop {
        tokio::select! {
            () = news.notified() => narrator.tell_news(&feed.latest()),
            () = &mut stop => break,
        }
    }

    let mut last = feed.latest();
    drop(feed);
    let Some((_, shared)) = last.loaded.clone() else {
        bail!("Nothing was recorded. {}", last.problem.unwrap_or_default());
    };
    let mut recording = shared.lock().await;
    recording.commit()?;
    if let Some(problem) = recording.write_problem() {
        bail!("{problem}. It holds the first {}; those after them are lost.", counted(narrator.written, "checkpoint"));
    }
    (last.loaded, last.write_problem) = (Some((Arc::new(recording.job()), shared.clone())), None);
    narrator.tell_news(&last);
    narrator.say(&format!("Ended with {}.", narrator.totals()));
    Ok(())
}

/// Listens from the call on, so that no signal can end the process in the middle of something.
fn stop_signal(duration: Option<Duration>) -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let [mut interrupt, mut terminate] = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    let time_is_up = tokio::time::sleep(duration.unwrap_or(Duration::MAX));
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            () = time_is_up => {}
        }
    })
}
