//! A small job on tokio's clock, with a schedule of restarts and of answers that go wrong.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use barrierscope::flink::{Address, Answer, Client, Endpoint, Error, MAX_REQUESTS_IN_FLIGHT};
use barrierscope::model::Timestamp;
use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::time::Instant;

pub const JOB_ID: &str = "00000000000000000000000000000001";
pub const OPERATORS: [&str; 2] = ["read", "write"];
/// The job has run for this long when the simulation begins.
const AGE_MS: i64 = 10_000;
const BEGINS_AT_MS: i64 = 1_800_000_000_000;
const SILENCE_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Everything,
    Job,
    List,
    Details,
    Subtasks,
    OneOperatorsSubtasks,
    Exceptions,
    Settings,
    Placement,
    Options,
    Metrics,
}

impl Subject {
    fn covers(self, endpoint: &Endpoint) -> bool {
        let own = match endpoint {
            Endpoint::Subtasks { operator, .. } if self == Self::OneOperatorsSubtasks => {
                return **operator == *OPERATORS[1];
            }
            Endpoint::Job => Self::Job,
            Endpoint::Checkpoints => Self::List,
            Endpoint::Checkpoint(_) => Self::Details,
            Endpoint::Subtasks { .. } => Self::Subtasks,
            Endpoint::Exceptions => Self::Exceptions,
            Endpoint::CheckpointConfig => Self::Settings,
            Endpoint::Operator(_) | Endpoint::Attempt { .. } => Self::Placement,
            Endpoint::Server | Endpoint::JobOptions | Endpoint::ClusterOptions => Self::Options,
            _ => Self::Metrics,
        };
        self == own || self == Self::Everything
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Misbehaviour {
    Slow(Duration),
    Fails,
    Garbles,
    Hangs,
    Panics,
}

/// Times are ms since the simulation began.
#[derive(Clone, Debug)]
pub struct Script {
    pub interval_ms: i64,
    pub restarts_at_ms: Vec<i64>,
    pub faults: Vec<(Range<i64>, Subject, Misbehaviour)>,
}

pub struct SimulatedFlink {
    pub script: Script,
    began: Instant,
    in_flight: AtomicUsize,
}

struct InFlight(Arc<SimulatedFlink>);

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.in_flight.fetch_sub(1, Ordering::Relaxed);
    }
}

impl SimulatedFlink {
    pub fn begin(script: Script) -> Arc<Self> {
        Arc::new(Self { script, began: Instant::now(), in_flight: AtomicUsize::new(0) })
    }

    /// `name` keeps its limit on requests apart from that of other simulations. Nothing is sent to it.
    pub fn client(self: &Arc<Self>, name: &str) -> Client {
        let flink = self.clone();
        let address: Address = format!("http://localhost/{name}").parse().unwrap();
        Client::answered_by(address.into(), move |path| flink.clone().answer(path.to_owned()).boxed())
    }

    pub fn now_ms(&self) -> i64 {
        self.began.elapsed().as_millis() as i64
    }

    pub fn time(ms: i64) -> Timestamp {
        Timestamp(BEGINS_AT_MS + ms)
    }

    /// The id of the last one that had been triggered by then.
    pub fn newest_at(&self, ms: i64) -> i64 {
        (ms + AGE_MS) / self.script.interval_ms
    }

    /// Each takes a time of its own, so that no row can pass for another checkpoint's.
    pub fn duration_ms(id: i64) -> i64 {
        100 + id % 50
    }

    async fn answer(self: Arc<Self>, path: String) -> Result<Answer, Error> {
        let others = self.in_flight.fetch_add(1, Ordering::Relaxed);
        let _in_flight = InFlight(self.clone());
        assert!(others < MAX_REQUESTS_IN_FLIGHT, "too many requests at once");
        // The list of an operator's metrics is asked for and not kept, so it is no endpoint.
        let endpoint = Endpoint::parse(&path).unwrap_or_else(|| Endpoint::Gauges(path.as_str().into()));
        let mut faults = self.script.faults.iter();
        let fault = faults.find(|(during, subject, _)| during.contains(&self.now_ms()) && subject.covers(&endpoint));
        let body = match fault.map(|(.., misbehaviour)| *misbehaviour) {
            None => self.body(&endpoint),
            Some(Misbehaviour::Slow(delay)) => {
                let body = self.body(&endpoint);
                tokio::time::sleep(delay).await;
                body
            }
            Some(Misbehaviour::Garbles) => Some(json!("{")),
            Some(Misbehaviour::Fails) => return Err(Error::Flink { path, status: 500, message: "No.".to_owned() }),
            Some(Misbehaviour::Hangs) => {
                tokio::time::sleep(SILENCE_TIMEOUT).await;
                return Err(Error::Timeout { url: "the cluster".to_owned(), seconds: SILENCE_TIMEOUT.as_secs() });
            }
            Some(Misbehaviour::Panics) => std::panic::resume_unwind(Box::new("a planted panic")),
        };
        match body {
            Some(body) => Ok(Answer { path, fetched_at: Timestamp::now(), http_status: 200, body: body.to_string() }),
            None => Err(Error::NotFound { path, message: "Not found.".to_owned() }),
        }
    }

    fn body(&self, endpoint: &Endpoint) -> Option<Value> {
        let (now_ms, at) = (self.now_ms(), |ms: i64| Self::time(ms).0);
        let restarts: Vec<i64> = self.script.restarts_at_ms.iter().copied().filter(|&ms| ms <= now_ms).collect();
        let running_since = at(restarts.last().copied().unwrap_or(-AGE_MS));
        let listed = (self.newest_at(now_ms) - 9).max(1)..=self.newest_at(now_ms);
        Some(match endpoint {
            Endpoint::Server => json!({"flink-version": "2.3.0", "refresh-interval": 3_000}),
            Endpoint::JobOptions => json!({}),
            Endpoint::ClusterOptions => json!([]),
            Endpoint::Job => json!({
                "jid": JOB_ID, "name": "orders", "state": "RUNNING", "start-time": at(-AGE_MS), "now": at(now_ms),
                "timestamps": {"RUNNING": running_since},
                "vertices": OPERATORS.map(|id| json!({"id": id, "name": id, "parallelism": 1, "start-time": running_since})),
            }),
            Endpoint::CheckpointConfig => json!({
                "mode": "exactly_once", "interval": self.script.interval_ms, "timeout": 600_000, "state_backend": "HashMapStateBackend",
            }),
            Endpoint::Exceptions => {
                let entry = |&ms: &i64| json!({"stacktrace": "java.lang.Error: planted", "timestamp": at(ms)});
                json!({"exceptionHistory": {"entries": restarts.iter().rev().take(16).map(entry).collect::<Vec<Value>>()}})
            }
            Endpoint::Operator(_) => json!({"now": at(now_ms), "subtasks": [{
                "subtask": 0, "attempt": restarts.len(), "status": "RUNNING", "start-time": running_since, "taskmanager-id": "tm-1",
            }]}),
            Endpoint::Checkpoints => json!({
                "counts": {"total": listed.end(), "completed": listed.end(), "failed": 0, "in_progress": 0, "restored": restarts.len()},
                "history": listed.rev().map(|id| self.checkpoint(id)).collect::<Vec<Value>>(),
            }),
            Endpoint::Checkpoint(id) if listed.contains(id) => self.checkpoint(*id),
            Endpoint::Subtasks { checkpoint: id, .. } if listed.contains(id) => {
                let checkpoint = self.checkpoint(*id);
                let subtask = match checkpoint["status"] == "COMPLETED" {
                    true => json!({
                        "index": 0, "status": "completed", "ack_timestamp": checkpoint["latest_ack_timestamp"],
                        "end_to_end_duration": Self::duration_ms(*id), "state_size": 1, "start_delay": 1, "checkpoint": {"sync": 1, "async": 90},
                    }),
                    false => json!({"index": 0, "status": "pending_or_failed"}),
                };
                json!({"status": checkpoint["status"], "subtasks": [subtask]})
            }
            Endpoint::ProcessMetrics(_) => json!([{"id": "Status.JVM.Threads.Count", "value": "40"}]),
            _ => return None,
        })
    }

    fn checkpoint(&self, id: i64) -> Value {
        let (triggered_ms, duration_ms) = (id * self.script.interval_ms - AGE_MS, Self::duration_ms(id));
        let is_done = triggered_ms + duration_ms <= self.now_ms();
        json!({
            "id": id, "status": if is_done { "COMPLETED" } else { "IN_PROGRESS" },
            "trigger_timestamp": Self::time(triggered_ms).0,
            "latest_ack_timestamp": if is_done { Self::time(triggered_ms + duration_ms).0 } else { -1 },
            "end_to_end_duration": duration_ms, "num_subtasks": 2, "num_acknowledged_subtasks": if is_done { 2 } else { 0 },
        })
    }
}
