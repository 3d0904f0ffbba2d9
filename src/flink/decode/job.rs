use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::load::WireTotals;
use super::{Long, parse};
use crate::flink::{Answer, Error};
use crate::model::{
    Attempt, Input, JobListing, JobState, Operator, OperatorId, OperatorName, SubtaskLoad, Tasks, Timestamp,
};

#[derive(Clone, Debug, Default)]
pub struct JobDetails {
    pub id: String,
    pub name: String,
    pub state: JobState,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub now: Option<Timestamp>,
    pub operators: Vec<Arc<Operator>>,
    pub is_batch: Option<bool>,
    pub tasks: BTreeMap<OperatorId, Tasks>,
    deployment: Deployment,
}

/// Changes whenever a task starts, ends or moves.
#[derive(Clone, Debug, Default, PartialEq)]
struct Deployment {
    state_entered_at: BTreeMap<String, Long>,
    tasks_by_state: Vec<(Long, BTreeMap<String, Long>)>,
}

impl JobDetails {
    pub fn listing(&self) -> JobListing {
        let tasks = |state: &str| -> u64 {
            let counts = self.deployment.tasks_by_state.iter().filter_map(|(_, tasks)| tasks.get(state));
            counts.map(|count| u64::from(count.small_count())).sum()
        };
        JobListing {
            id: self.id.clone(),
            name: self.name.clone(),
            state: self.state.clone(),
            started_at: self.started_at,
            ended_at: self.ended_at,
            changed_at: self.state_since(),
            tasks_waiting: tasks("SCHEDULED"),
            tasks_running: tasks("RUNNING"),
            tasks_total: self.operators.iter().map(|operator| u64::from(operator.parallelism)).sum(),
        }
    }

    /// When the job entered the state that it is in.
    pub fn state_since(&self) -> Option<Timestamp> {
        self.deployment.state_entered_at.get(&self.state.0)?.timestamp()
    }

    pub fn is_same_run(&self, other: &Self) -> bool {
        (&self.id, self.started_at) == (&other.id, other.started_at)
    }

    /// Nothing differs but the clock and the metrics.
    pub fn is_same_deployment(&self, other: &Self) -> bool {
        self.is_same_run(other) && (&self.state, &self.deployment) == (&other.state, &other.deployment)
    }
}

#[derive(Deserialize)]
struct WireJob {
    jid: String,
    name: String,
    state: String,
    #[serde(rename = "start-time")]
    start_time: Long,
    #[serde(rename = "end-time")]
    end_time: Long,
    now: Long,
    #[serde(rename = "job-type")]
    job_type: Option<String>,
    #[serde(default)]
    timestamps: BTreeMap<String, Long>,
    vertices: Vec<WireVertex>,
    /// Empty, or not even an object, while the job initializes.
    plan: Option<Value>,
}

#[derive(Deserialize)]
struct WireVertex {
    id: String,
    name: String,
    parallelism: Long,
    #[serde(rename = "maxParallelism")]
    max_parallelism: Long,
    #[serde(rename = "start-time")]
    start_time: Long,
    #[serde(default)]
    tasks: BTreeMap<String, Long>,
}

impl WireVertex {
    fn task_counts(&self) -> Tasks {
        let count = |state: &str| self.tasks.get(state).map_or(0, |count| count.small_count());
        Tasks {
            without_slot: count("SCHEDULED"),
            deploying: count("DEPLOYING"),
            initializing: count("INITIALIZING"),
            finished: count("FINISHED"),
            started_at: self.start_time.timestamp(),
        }
    }
}

#[derive(Default, Deserialize)]
struct WirePlan {
    nodes: Vec<WireNode>,
}

#[derive(Deserialize)]
struct WireNode {
    id: String,
    description: Option<String>,
    inputs: Option<Vec<WireInput>>,
}

#[derive(Deserialize)]
struct WireInput {
    id: String,
    ship_strategy: Option<String>,
}

pub(super) fn details(answer: &Answer) -> Result<JobDetails, Error> {
    let wire: WireJob = parse(answer)?;
    let plan: WirePlan = wire.plan.and_then(|plan| serde_json::from_value(plan).ok()).unwrap_or_default();
    let mut nodes: HashMap<String, WireNode> = plan.nodes.into_iter().map(|node| (node.id.clone(), node)).collect();
    let names = OperatorName::for_job(&wire.vertices.iter().map(|vertex| vertex.name.as_str()).collect::<Vec<&str>>());
    let input = |wire: WireInput| Input { from: wire.id.into(), ship_strategy: wire.ship_strategy.unwrap_or_default() };
    let mut within_a_sink: HashSet<&str> = HashSet::new();
    let operators = wire.vertices.iter().zip(names).map(|(vertex, name)| {
        let (description, inputs) =
            nodes.remove(&vertex.id).map(|node| (node.description, node.inputs)).unwrap_or_default();
        // The tags go first, so that an escaped one stays text.
        let description = description.unwrap_or_default().replace("<br/>", "\n");
        let inputs: Vec<Input> = inputs.unwrap_or_default().into_iter().map(input).collect();
        let follows_sink_writer = inputs.iter().any(|input| within_a_sink.contains(&*input.from));
        // The plan marks no such edge, but Flink gives the parts of a Sink V2 these names.
        if follows_sink_writer || [": Writer", ": Committer"].iter().any(|part| vertex.name.ends_with(part)) {
            within_a_sink.insert(&vertex.id);
        }
        Arc::new(Operator {
            description: html_escape::decode_html_entities(description.trim_end()).into_owned(),
            id: vertex.id.as_str().into(),
            name,
            parallelism: vertex.parallelism.small_count(),
            max_parallelism: Some(vertex.max_parallelism.small_count()).filter(|&most| most > 0),
            inputs,
            follows_sink_writer,
        })
    });
    Ok(JobDetails {
        operators: operators.collect(),
        is_batch: wire.job_type.map(|kind| kind == "BATCH"),
        tasks: wire.vertices.iter().map(|vertex| (vertex.id.as_str().into(), vertex.task_counts())).collect(),
        id: wire.jid,
        name: wire.name,
        state: JobState(wire.state),
        started_at: wire.start_time.timestamp(),
        ended_at: wire.end_time.timestamp(),
        now: wire.now.timestamp(),
        deployment: Deployment {
            state_entered_at: wire.timestamps,
            tasks_by_state: wire.vertices.into_iter().map(|vertex| (vertex.start_time, vertex.tasks)).collect(),
        },
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct WireAttempt {
    subtask: u32,
    attempt: Long,
    status: String,
    start_time: Long,
    end_time: Long,
    taskmanager_id: Option<Arc<str>>,
    metrics: Option<WireTotals>,
    /// Since Flink 1.16.
    status_duration: Option<WireStatusDuration>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct WireStatusDuration {
    initializing: Long,
}

impl WireAttempt {
    fn into_model(self, seen_at: Option<Timestamp>) -> Attempt {
        Attempt {
            subtask: self.subtask,
            number: self.attempt.small_count(),
            taskmanager: self.taskmanager_id.filter(|id| &**id != "(unassigned)"),
            started_at: self.start_time.timestamp(),
            ended_at: self.end_time.timestamp(),
            seen_at,
            finished: self.status == "FINISHED",
        }
    }
}

pub(super) fn current_attempts(answer: &Answer) -> Result<(Vec<Attempt>, Vec<SubtaskLoad>), Error> {
    #[derive(Deserialize)]
    struct Wire {
        now: Long,
        subtasks: Vec<WireAttempt>,
    }
    let wire: Wire = parse(answer)?;
    let both = |mut subtask: WireAttempt| {
        let totals = subtask.metrics.take().unwrap_or_default();
        let initializing = subtask.status_duration.and_then(|durations| durations.initializing.millis());
        let status = subtask.status.clone();
        let attempt = subtask.into_model(wire.now.timestamp());
        let load = totals.load_of(&attempt, status, initializing);
        (attempt, load)
    };
    Ok(wire.subtasks.into_iter().map(both).unzip())
}

pub(super) fn attempt(answer: &Answer) -> Result<Attempt, Error> {
    Ok(parse::<WireAttempt>(answer)?.into_model(None))
}

/// The few execution settings that Flink reports of a job, and its user's own parameters.
pub(super) fn options(answer: &Answer) -> Result<BTreeMap<String, String>, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    struct Wire {
        execution_config: Option<BTreeMap<String, Value>>,
    }
    let mut settings = parse::<Wire>(answer)?.execution_config.unwrap_or_default();
    if let Some(Value::Object(parameters)) = settings.remove("user-config") {
        settings.extend(parameters);
    }
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Ok(settings.into_iter().map(|(key, value)| (key, text(value))).collect())
}
