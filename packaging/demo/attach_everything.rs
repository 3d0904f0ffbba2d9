//! Attaches to a recording all that the window can attach from its live job, and saves the result as a snapshot.

use std::iter::once;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use barrierscope::flink::{Address, Client, FlameSubject};
use barrierscope::model::{Flame, FlameMode, Operator, Process};
use barrierscope::store::{Overwrite, Progress, Recording};
use barrierscope::watch::Inspector;
use futures_util::future::try_join_all;
use tokio::sync::Mutex;

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [url, recording, snapshot] = &arguments[..] else { bail!("Usage: attach_everything URL RECORDING SNAPSHOT") };
    let client = Client::new(url.parse::<Address>()?.into());
    let recording = Recording::record_to(Path::new(recording))?;
    let job = Arc::new(recording.job());
    let inspector = Inspector { client: Some(client), recording: Arc::new(Mutex::new(recording)), job: job.clone() };

    for process in once(Process::JobManager).chain(job.taskmanager_ids().into_iter().map(Process::TaskManager)) {
        attach_threads_and_log(&inspector, process).await?;
    }
    try_join_all(job.operators.iter().map(|operator| attach_flame_graphs(&inspector, operator))).await?;
    Ok(inspector.recording.lock().await.save(Path::new(snapshot), Overwrite::Replace)?)
}

async fn attach_threads_and_log(inspector: &Inspector, process: Process) -> Result<()> {
    let dump = inspector.clone().threads(process.clone(), 0).await?;
    inspector.clone().attach(dump.answer).await?;
    let files = inspector.clone().log_files(process.clone()).await?;
    let current = files.into_iter().next().with_context(|| format!("{} has no log", process.name()))?;
    let log = inspector.clone().log(process, current, Progress::default()).await?;
    Ok(inspector.clone().attach_log(Arc::new(log), 0).await?)
}

/// The whole operator's comes first, since Flink then answers for its subtasks from the same samples.
async fn attach_flame_graphs(inspector: &Inspector, operator: &Operator) -> Result<()> {
    for subtask in once(None).chain((0..operator.parallelism).map(Some)) {
        for mode in [FlameMode::Mixed, FlameMode::OnCpu, FlameMode::OffCpu] {
            let flame = inspector.clone().flame(FlameSubject { operator: operator.id.clone(), subtask, mode }).await?;
            ensure!(matches!(flame.value, Flame::Sampled(_)), "Flink gave no samples for {}", flame.answer.path);
            inspector.clone().attach(flame.answer).await?;
        }
    }
    Ok(())
}
