//! Makes long recordings of a synthetic job, or serves it on loopback. `tests/bench/run.py` uses both.

mod job;
mod probes;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result};
use barrierscope::flink::{Answer, Endpoint};
use barrierscope::model::{Process, Timestamp};
use barrierscope::store::{Effort, Entry, Recording};
use clap::Parser;
use rayon::prelude::*;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use self::job::{INTERVAL_MS, JOB_ID, SyntheticJob};

const CHECKPOINTS_PER_COMMIT: i64 = 10;

#[derive(Parser)]
struct Arguments {
    operators: usize,
    parallelism: usize,
    /// Write this recording. Without it, serve the job and print its URL
    #[arg(long, requires = "checkpoints")]
    record: Option<PathBuf>,
    #[arg(long)]
    checkpoints: Option<i64>,
    /// Take this many checkpoints at each request for their list, and not one every 10 s
    #[arg(long)]
    rush: Option<i64>,
}

/// What a recorder reads when the latest checkpoint is taken, at the pace that docs/recording.md states.
fn due(job: &SyntheticJob) -> Vec<Endpoint> {
    let (ids, newest) = (|| job.operators.iter().map(|operator| operator.id.as_str().into()), job.newest);
    let is_due = |period_ms: usize| (newest - 1) % (period_ms as i64 / INTERVAL_MS).max(1) == 0;
    let mut due = if newest == 1 {
        vec![Endpoint::Job, Endpoint::Server, Endpoint::CheckpointConfig, Endpoint::TaskManagers, Endpoint::Exceptions]
    } else {
        vec![Endpoint::Job]
    };
    if is_due((job.operators.len() * 2_000).max(job.subtask_count() * 30).max(30_000)) {
        due.extend(ids().flat_map(|id: std::sync::Arc<str>| {
            [Endpoint::Operator, Endpoint::Backpressure, Endpoint::Rates, Endpoint::Watermarks].map(|of| of(id.clone()))
        }));
    }
    if is_due(job.taskmanagers().count() * 500) {
        due.extend(
            job.taskmanagers()
                .map(|id| Process::TaskManager(id.into()))
                .chain([Process::JobManager])
                .map(Endpoint::ProcessMetrics),
        );
    }
    due.extend([Endpoint::Checkpoints, Endpoint::Checkpoint(newest)]);
    due.extend(ids().map(|operator| Endpoint::Subtasks { checkpoint: newest, operator }));
    due
}

fn record(mut job: SyntheticJob, checkpoints: i64, path: &std::path::Path) -> Result<()> {
    let mut recording = Recording::record_to(path)?;
    for id in 1..=checkpoints {
        job.newest = id;
        let entry = |endpoint: &Endpoint| {
            let body = job.answer(endpoint).context("no such answer")?;
            Ok(Entry::with_effort(
                &Answer { path: endpoint.path(JOB_ID), fetched_at: Timestamp(job.now_ms()), http_status: 200, body },
                Effort::Thorough,
            )?)
        };
        for entry in due(&job).par_iter().map(entry).collect::<Result<Vec<Entry>>>()? {
            recording.add(entry)?;
        }
        if id % CHECKPOINTS_PER_COMMIT == 0 || id == checkpoints {
            recording.commit()?;
            recording.forget_all_but(20);
        }
    }
    Ok(())
}

#[tokio::main]
async fn serve(job: SyntheticJob, rush: Option<i64>) {
    let (job, began) = (Mutex::new(job), Instant::now());
    let respond = move |request: &Request| {
        let mut job = job.lock().unwrap_or_else(PoisonError::into_inner);
        let endpoint = Endpoint::parse(&request.url[url::Position::BeforePath..]);
        if endpoint == Some(Endpoint::Checkpoints) {
            job.history = rush.unwrap_or(job.history);
            job.newest = rush.map_or(10 + began.elapsed().as_millis() as i64 / INTERVAL_MS, |count| job.newest + count);
        }
        match endpoint
            .map_or_else(|| probes::answer(request.url.path(), job.now_ms()), |endpoint| job.answer(&endpoint))
        {
            Some(body) => ResponseTemplate::new(200).set_body_bytes(body),
            None => ResponseTemplate::new(404).set_body_string(r#"{"errors":["Not found."]}"#),
        }
    };
    let server = MockServer::builder().disable_request_recording().start().await;
    Mock::given(any()).respond_with(respond).mount(&server).await;
    println!("{}", server.uri());
    std::future::pending::<()>().await;
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let job = SyntheticJob::new(arguments.operators, arguments.parallelism);
    match arguments.record.zip(arguments.checkpoints) {
        Some((path, checkpoints)) => record(job, checkpoints, &path)?,
        None => serve(job, arguments.rush),
    }
    Ok(())
}
