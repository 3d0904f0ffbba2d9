//! A made-up job with state, whose answers have Flink 2.3's fields and seeded noise in every number.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use barrierscope::flink::Endpoint;
use fastrand::Rng;
use serde_json::{Value, json};

pub const JOB_ID: &str = "5eed5eed5eed5eed5eed5eed5eed5eed";
pub const INTERVAL_MS: i64 = 10_000;
const STARTED_AT_MS: i64 = 1_798_000_000_000;
const SLOTS: usize = 16;

pub struct SyntheticJob {
    pub operators: Vec<Operator>,
    parallelism: usize,
    /// The latest checkpoint's id.
    pub newest: i64,
    pub history: i64,
}

pub struct Operator {
    pub id: String,
    inputs: Vec<usize>,
    state_bytes: f64,
}

/// Log-normal, around `median`.
fn noisy(random: &mut Rng, median: f64) -> i64 {
    (median * ((random.f64() + random.f64() + random.f64() - 1.5) * 1.2).exp()) as i64
}

fn spread(values: impl Iterator<Item = i64> + Clone) -> Value {
    let average = values.clone().sum::<i64>() / values.clone().count() as i64;
    json!({"min": values.clone().min(), "max": values.max(), "avg": average, "p50": "NaN", "p90": "NaN", "p95": "NaN", "p99": "NaN", "p999": "NaN"})
}

impl SyntheticJob {
    pub fn new(operators: usize, parallelism: usize) -> Self {
        let (mut random, sources) = (Rng::with_seed(1), operators.div_ceil(25));
        let mut operator = |n: usize| {
            let count = if n < sources { 0 } else { 1 + usize::from(random.f32() < 0.2) };
            let mut inputs: Vec<usize> = (0..count).map(|_| n - random.usize(1..=sources)).collect();
            inputs.dedup();
            Operator { id: format!("{:032x}", random.u128(..)), inputs, state_bytes: noisy(&mut random, 3e7) as f64 }
        };
        Self { operators: (0..operators).map(&mut operator).collect(), parallelism, newest: 10, history: 10 }
    }

    pub fn taskmanagers(&self) -> impl Iterator<Item = String> + use<> {
        (0..self.parallelism.div_ceil(SLOTS)).map(|n| format!("tm-{}", n + 1))
    }

    pub fn subtask_count(&self) -> usize {
        self.operators.len() * self.parallelism
    }

    pub fn now_ms(&self) -> i64 {
        STARTED_AT_MS + self.newest * INTERVAL_MS + INTERVAL_MS / 2
    }

    fn name(&self, n: usize) -> String {
        let kind = ["Calc", "GroupAggregate", "Join", "Deduplicate", "WindowAggregate"][n % 5];
        if self.operators[n].inputs.is_empty() {
            format!("Source: topic-{n}")
        } else {
            format!("{kind}[{n}] -> Calc[{}]", n + 1_000)
        }
    }

    /// When each operator's first and last barrier arrive, and when its last subtask acknowledges.
    fn barriers(&self, checkpoint: i64) -> Vec<[i64; 3]> {
        let (mut random, mut all) = (Rng::with_seed(checkpoint as u64), Vec::<[i64; 3]>::new());
        for operator in &self.operators {
            let sent = operator.inputs.iter().map(|&input| all[input][1]).max().unwrap_or(0);
            let last = sent + 1 + noisy(&mut random, 12.0);
            let straggling = if random.f32() < 0.02 / self.operators.len() as f32 { 4.0 } else { 1.0 };
            all.push([sent / 2, last, last + noisy(&mut random, 300.0 * straggling) + 900]);
        }
        all
    }

    fn checkpoint(&self, id: i64) -> Value {
        let (at_ms, mut random) = (STARTED_AT_MS + id * INTERVAL_MS, Rng::with_seed(id as u64));
        let duration_ms = self.barriers(id).iter().map(|[.., ack]| *ack).max().unwrap_or(0);
        let state: f64 = self.operators.iter().map(|operator| operator.state_bytes * self.parallelism as f64).sum();
        let subtasks = self.subtask_count();
        json!({"className": "completed", "id": id, "status": "COMPLETED", "is_savepoint": false, "savepointFormat": null,
            "trigger_timestamp": at_ms, "latest_ack_timestamp": at_ms + duration_ms, "checkpointed_size": noisy(&mut random, state / 20.0),
            "state_size": state as i64 + noisy(&mut random, state / 100.0), "end_to_end_duration": duration_ms, "alignment_buffered": 0,
            "processed_data": noisy(&mut random, 1e6), "persisted_data": 0, "num_subtasks": subtasks, "num_acknowledged_subtasks": subtasks,
            "checkpoint_type": "CHECKPOINT", "tasks": {}, "external_path": format!("s3://checkpoints/{JOB_ID}/chk-{id}"), "discarded": false})
    }

    fn subtasks(&self, checkpoint: i64, n: usize) -> String {
        let (mut random, mut own) = (Rng::with_seed((checkpoint as u64) << 16 | n as u64), Rng::with_seed(n as u64));
        let ([first, last, ack], at_ms) = (self.barriers(checkpoint)[n], STARTED_AT_MS + checkpoint * INTERVAL_MS);
        let (slowest, has_inputs) = (random.usize(..self.parallelism), !self.operators[n].inputs.is_empty());
        let row = |index: usize| {
            let ready = if index == slowest { last } else { random.i64(first.midpoint(last)..=last) };
            let delay = if has_inputs { random.i64(first..=first.midpoint(last)) } else { ready };
            let (sync, untimed) = (noisy(&mut random, 4.0), noisy(&mut random, 3.0));
            let upload = if index == slowest { ack - ready - sync - untimed } else { noisy(&mut random, 140.0) };
            let usual = self.operators[n].state_bytes * (0.7 + 0.6 * own.f64());
            let sizes = [noisy(&mut random, usual / 20.0), usual as i64 + noisy(&mut random, usual / 100.0)];
            [
                ready + sync + upload + untimed,
                sizes[0],
                sizes[1],
                sync,
                upload,
                noisy(&mut random, (ready - delay) as f64 * 90.0),
                ready - delay,
                delay,
            ]
        };
        let rows: Vec<[i64; 8]> = (0..self.parallelism).map(row).collect();
        let [total, uploaded, state, sync, upload, processed, alignment, delay] =
            std::array::from_fn(|n| spread(rows.iter().map(move |row| row[n])));
        let zeros = spread([0].into_iter());
        let summary = json!({"checkpointed_size": uploaded, "state_size": state, "end_to_end_duration": total, "checkpoint_duration": {"sync": sync, "async": upload},
            "alignment": {"buffered": zeros, "processed": processed, "persisted": zeros, "duration": alignment}, "start_delay": delay});
        let mut text = format!(r#"{{"id":{checkpoint},"status":"COMPLETED","summary":{summary},"subtasks":["#);
        for (index, [total, uploaded, state, sync, upload, processed, alignment, delay]) in rows.into_iter().enumerate()
        {
            let _ = write!(
                text,
                r#"{{"className":"completed","index":{index},"ack_timestamp":{},"end_to_end_duration":{total},"#,
                at_ms + total
            );
            let _ = write!(
                text,
                r#""checkpointed_size":{uploaded},"state_size":{state},"checkpoint":{{"sync":{sync},"async":{upload}}},"#
            );
            let _ = write!(
                text,
                r#""alignment":{{"buffered":0,"processed":{processed},"persisted":0,"duration":{alignment}}},"start_delay":{delay},"#
            );
            text.push_str(r#""unaligned_checkpoint":false,"aborted":false,"status":"completed"},"#);
        }
        text.pop();
        text + "]}"
    }

    fn details(&self) -> Value {
        let numbered = || self.operators.iter().enumerate();
        let vertices = numbered().map(|(n, o)| json!({"id": o.id, "name": self.name(n), "parallelism": self.parallelism, "start-time": STARTED_AT_MS, "tasks": {"RUNNING": self.parallelism}}));
        let inputs = |o: &Operator| {
            o.inputs.iter().map(|&n| json!({"id": self.operators[n].id, "ship_strategy": "HASH"})).collect::<Value>()
        };
        let nodes = numbered().map(|(n, o)| json!({"id": o.id, "description": self.name(n), "inputs": inputs(o)}));
        json!({"jid": JOB_ID, "name": "synthetic", "state": "RUNNING", "start-time": STARTED_AT_MS, "now": self.now_ms(),
            "vertices": vertices.collect::<Value>(), "plan": {"nodes": nodes.collect::<Value>()}})
    }

    /// `None` where Flink would say 404.
    pub fn answer(&self, endpoint: &Endpoint) -> Option<String> {
        let mut seed = DefaultHasher::new();
        (self.newest, endpoint).hash(&mut seed);
        let (mut random, age_ms) = (Rng::with_seed(seed.finish()), self.now_ms() - STARTED_AT_MS);
        let answer = match endpoint {
            Endpoint::Subtasks { checkpoint, operator } => return Some(self.subtasks(*checkpoint, self.operators.iter().position(|o| o.id == **operator)?)),
            Endpoint::Server => json!({"flink-version": "2.3.0", "refresh-interval": 3_000, "timezone-offset": 0}),
            Endpoint::Jobs => json!({"jobs": [{"jid": JOB_ID, "name": "synthetic", "state": "RUNNING", "start-time": STARTED_AT_MS}]}),
            Endpoint::Job => self.details(),
            Endpoint::JobOptions | Endpoint::Exceptions => json!({}),
            Endpoint::ClusterOptions => json!([]),
            Endpoint::CheckpointConfig => json!({"mode": "exactly_once", "interval": INTERVAL_MS, "timeout": 600_000, "state_backend": "EmbeddedRocksDBStateBackend", "state_changelog_enabled": false}),
            Endpoint::Checkpoint(id) => self.checkpoint(*id),
            Endpoint::Checkpoints => {
                let history = ((self.newest - self.history).max(0) + 1..=self.newest).rev().map(|id| self.checkpoint(id));
                json!({"counts": {"restored": 0, "total": self.newest, "in_progress": 0, "completed": self.newest, "failed": 0}, "history": history.collect::<Value>()})
            }
            Endpoint::TaskManagers => json!({"taskmanagers": self.taskmanagers().map(|id| json!({"id": id, "slotsNumber": SLOTS, "freeSlots": 0})).collect::<Value>()}),
            Endpoint::ProcessMetrics(_) => {
                let values = [("CPU.Load", random.f64() / 2.0), ("Memory.Heap.Used", noisy(&mut random, 1e9) as f64), ("Memory.Heap.Max", 8e9), ("GarbageCollector.All.Time", (age_ms / 100 + random.i64(0..90)) as f64)];
                values.map(|(name, value)| json!({"id": format!("Status.JVM.{name}"), "value": value.to_string()})).to_vec().into()
            }
            Endpoint::Operator(_) => {
                let subtask = |index: usize| {
                    let (records, busy_ms) = (noisy(&mut random, age_ms as f64), random.i64(0..age_ms / 2));
                    json!({"subtask": index, "status": "RUNNING", "attempt": 0, "endpoint": "10.0.0.1:6121", "start-time": STARTED_AT_MS, "end-time": -1, "duration": age_ms,
                        "metrics": {"read-bytes": records * 211, "read-bytes-complete": true, "write-bytes": records * 97, "write-bytes-complete": true,
                            "read-records": records, "read-records-complete": true, "write-records": records / 2, "write-records-complete": true,
                            "accumulated-backpressured-time": 0, "accumulated-idle-time": age_ms - busy_ms, "accumulated-busy-time": busy_ms},
                        "taskmanager-id": format!("tm-{}", index / SLOTS + 1), "status-duration": {"SCHEDULED": 731, "RUNNING": age_ms, "DEPLOYING": 935, "CREATED": 94, "INITIALIZING": 982}})
                };
                json!({"now": self.now_ms(), "subtasks": (0..self.parallelism).map(subtask).collect::<Value>()})
            }
            Endpoint::Backpressure(_) => {
                let subtask = |index: usize| {
                    let busy = random.u32(..500);
                    json!({"subtask": index, "backpressureLevel": "ok", "ratio": 0.0, "idleRatio": f64::from(1_000 - busy) / 1e3, "busyRatio": f64::from(busy) / 1e3, "backpressure-level": "ok"})
                };
                json!({"status": "ok", "subtasks": (0..self.parallelism).map(subtask).collect::<Value>()})
            }
            Endpoint::Rates(_) => ["In", "Out"].map(|way| json!({"id": format!("numRecords{way}PerSecond"), "min": 900, "max": 1_100, "sum": noisy(&mut random, 1e3 * self.parallelism as f64)})).to_vec().into(),
            Endpoint::Watermarks(_) => (0..self.parallelism).map(|index| json!({"id": format!("{index}.currentInputWatermark"), "value": (self.now_ms() - 5_000).to_string()})).collect(),
            _ => return None,
        };
        Some(answer.to_string())
    }
}
