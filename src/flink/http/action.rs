//! The only requests that change a cluster. Each is sent once, and never again by itself.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use super::client::Client;
use crate::flink::answer::{parse, root_cause};
use crate::flink::decode::{self, Fact};
use crate::flink::{Answer, Endpoint, Error};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// How many times in a row the outcome may be out of reach before it counts as unknown.
const MAX_FAILED_POLLS: u32 = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClusterAction {
    Checkpoint {
        job_id: String,
    },
    /// With no directory, the cluster's default.
    Savepoint {
        job_id: String,
        directory: Option<String>,
    },
    Stop {
        job_id: String,
        directory: Option<String>,
    },
    Cancel {
        job_id: String,
    },
    Submit(Submission),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Submission {
    pub jar: PathBuf,
    pub entry_class: Option<String>,
    pub arguments: Vec<String>,
    pub parallelism: Option<u32>,
    pub savepoint: Option<String>,
    pub allows_dropping_state: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ActionOutcome {
    Checkpointed(i64),
    Saved(String),
    /// With the state that the job ended in.
    Ended(String),
    Submitted(String),
}

impl ClusterAction {
    /// `None` for a submission.
    pub fn job_id(&self) -> Option<&str> {
        match self {
            Self::Checkpoint { job_id }
            | Self::Savepoint { job_id, .. }
            | Self::Stop { job_id, .. }
            | Self::Cancel { job_id } => Some(job_id),
            Self::Submit(_) => None,
        }
    }

    /// `tell` hears of each step as it begins.
    pub async fn perform(&self, client: &Client, tell: impl Fn(&str)) -> Result<ActionOutcome, Error> {
        // A read opens the tunnel and renews the credentials, which the action itself gets no second try for.
        client.get(&Endpoint::Server.path("")).await?;
        match self {
            Self::Checkpoint { job_id } => {
                let path = format!("/jobs/{job_id}/checkpoints");
                let done = operation(client, &path, json!({}), &path, tell).await?;
                done["checkpointId"]
                    .as_i64()
                    .map(ActionOutcome::Checkpointed)
                    .ok_or_else(|| lacks(&path, "checkpoint id"))
            }
            Self::Savepoint { job_id, directory } | Self::Stop { job_id, directory } => {
                let status_path = format!("/jobs/{job_id}/savepoints");
                let (path, body) = match self {
                    Self::Stop { .. } => {
                        (format!("/jobs/{job_id}/stop"), json!({"targetDirectory": directory, "drain": false}))
                    }
                    _ => (status_path.clone(), json!({"target-directory": directory, "cancel-job": false})),
                };
                text_in(&operation(client, &path, body, &status_path, tell).await?, "location", &path)
                    .map(ActionOutcome::Saved)
            }
            Self::Cancel { job_id } => {
                client.send(Method::PATCH, &format!("/jobs/{job_id}?mode=cancel"), |request| request).await?;
                tell("Waiting for its tasks to stop…");
                await_answer(client, &Endpoint::Job.path(job_id), |answer| match decode::decode(answer)? {
                    Fact::Job(job) if job.state.has_ended() => Ok(Some(ActionOutcome::Ended(job.state.0))),
                    _ => Ok(None),
                })
                .await
            }
            Self::Submit(submission) => submit(client, submission, tell).await,
        }
    }
}

async fn post(client: &Client, path: &str, body: Value) -> Result<Value, Error> {
    let with_body = |request: reqwest::RequestBuilder| {
        request.header("Content-Type", "application/json; charset=UTF-8").body(body.to_string())
    };
    parse(&client.send(Method::POST, path, with_body).await?)
}

/// Starts one of Flink's long operations, and waits for its result.
async fn operation(
    client: &Client,
    path: &str,
    body: Value,
    status_path: &str,
    tell: impl Fn(&str),
) -> Result<Value, Error> {
    let request_id = text_in(&post(client, path, body).await?, "request-id", path)?;
    tell("Flink has begun. Waiting for every subtask to acknowledge…");
    let done = await_answer(client, &format!("{status_path}/{request_id}"), |answer| {
        let mut status: Value = parse(answer)?;
        Ok((status["status"]["id"] == "COMPLETED").then(|| status["operation"].take()))
    })
    .await?;
    match ["failure-cause", "failureCause"].into_iter().find_map(|name| done[name]["stack-trace"].as_str()) {
        Some(trace) => Err(Error::ActionFailed(root_cause(trace))),
        None => Ok(done),
    }
}

async fn await_answer<T>(
    client: &Client,
    path: &str,
    outcome: impl Fn(&Answer) -> Result<Option<T>, Error>,
) -> Result<T, Error> {
    let mut failures = 0;
    loop {
        match client.get(path).await.and_then(|answer| outcome(&answer)) {
            Ok(Some(outcome)) => return Ok(outcome),
            Ok(None) => failures = 0,
            Err(error) if failures >= MAX_FAILED_POLLS || matches!(error, Error::NotFound { .. }) => {
                return Err(Error::Unconfirmed(error.to_string()));
            }
            Err(_) => failures += 1,
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

async fn submit(client: &Client, submission: &Submission, tell: impl Fn(&str)) -> Result<ActionOutcome, Error> {
    let Submission { jar, entry_class, arguments, parallelism, savepoint, allows_dropping_state } = submission;
    let unreadable = |cause: String| Error::Jar { path: jar.display().to_string(), cause };
    if jar.is_dir() {
        return Err(unreadable("it is a folder".to_owned()));
    }
    let part = Part::file(jar).await.map_err(|error| unreadable(error.to_string()))?.file_name(upload_name(jar));
    tell("Uploading the JAR…");
    let uploaded = client
        .send(Method::POST, "/jars/upload", |request| request.multipart(Form::new().part("jarfile", part)))
        .await?;
    let stored_as = text_in(&parse(&uploaded)?, "filename", "/jars/upload")?;

    tell("Running its main method…");
    let path = format!("/jars/{}/run", stored_as.rsplit(['/', '\\']).next().unwrap_or_default());
    // As a list in the body, because Flink would split and unquote a single string by rules of its own.
    let mut body = json!({"entryClass": entry_class, "programArgsList": arguments, "parallelism": parallelism});
    if let Some(savepoint) = savepoint {
        (body["savepointPath"], body["allowNonRestoredState"]) =
            (savepoint.as_str().into(), (*allows_dropping_state).into());
    }
    let run = post(client, &path, body).await.map_err(|error| match error {
        Error::ActionFailed(cause) => {
            Error::ActionFailed(format!("{cause} If its main method had started a job by then, that job goes on."))
        }
        other => other,
    });
    text_in(&run?, "jobid", &path).map(ActionOutcome::Submitted)
}

/// The name becomes part of a header, a file name on the JobManager, and a URL.
fn upload_name(jar: &Path) -> String {
    let stem = jar.file_stem().unwrap_or_default().to_string_lossy();
    stem.chars().take(80).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).chain(".jar".chars()).collect()
}

fn text_in(answer: &Value, field: &str, path: &str) -> Result<String, Error> {
    answer[field].as_str().map(str::to_owned).ok_or_else(|| lacks(path, field))
}

fn lacks(path: &str, field: &str) -> Error {
    Error::Unconfirmed(format!("Its answer to {path} has no {field}."))
}
