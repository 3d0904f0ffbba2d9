//! Builds jobs at production scale for the rules' tests: SQL from Kafka to a lakehouse, with 1.6 TiB of incremental
//! RocksDB state, a checkpoint every 10 minutes, and three months of uptime.

use std::sync::Arc;

pub use super::{Diagnosis, Finding, Kind, Severity, Verdict};
use crate::analysis::digest::digest;
use crate::model::*;
pub use crate::model::{FailureKind, Millis, Tasks};

pub const SECOND: u64 = 1_000;
pub const MINUTE: u64 = 60 * SECOND;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;
pub const GIB: u64 = 1 << 30;
pub const SOURCE: &str = "source";
pub const JOIN: &str = "join";
pub const SINK: &str = "sink";
pub const TASKMANAGERS: u32 = 4;
const PARALLELISM: u32 = 16;
const NOW: Timestamp = Timestamp(1_800_000_000_000);

/// What one subtask does in one checkpoint. A change applies only if the last `at` named its operator.
pub struct Row {
    pub operator: &'static str,
    pub index: u32,
    is_chosen: bool,
    is_silent: bool,
    wait_ms: u64,
    align_ms: u64,
    flush_ms: u64,
    sync_ms: u64,
    upload_ms: u64,
    ack_ms: u64,
    uploaded_bytes: u64,
    held_bytes: u64,
}

impl Row {
    fn calm(operator: &'static str, index: u32) -> Self {
        let (upload_ms, uploaded_bytes, held_bytes) =
            if operator == JOIN { (10 * SECOND, GIB, 100 * GIB) } else { (40, 900, 900) };
        let (is_chosen, is_silent) = (true, false);
        Self {
            operator,
            index,
            is_chosen,
            is_silent,
            wait_ms: 20,
            align_ms: 0,
            flush_ms: 0,
            sync_ms: 30,
            upload_ms,
            ack_ms: 5,
            uploaded_bytes,
            held_bytes,
        }
    }

    pub fn at(&mut self, operator: &str) -> &mut Self {
        self.is_chosen = self.operator == operator;
        self
    }

    fn change(&mut self, change: impl FnOnce(&mut Self)) {
        if self.is_chosen {
            change(self);
        }
    }

    /// Its barriers all come this late.
    pub fn wait(&mut self, ms: u64) {
        self.change(|row| row.wait_ms = ms);
    }

    /// Its barriers come one after another, behind records.
    pub fn queue(&mut self, ms: u64) {
        self.change(|row| (row.wait_ms, row.align_ms) = (ms - ms / 4, ms / 4));
    }

    pub fn flush(&mut self, ms: u64) {
        self.change(|row| row.flush_ms = ms);
    }

    pub fn sync(&mut self, ms: u64) {
        self.change(|row| row.sync_ms = ms);
    }

    pub fn upload(&mut self, ms: u64, bytes: u64) {
        self.change(|row| (row.upload_ms, row.uploaded_bytes) = (ms, bytes));
    }

    pub fn hold(&mut self, bytes: u64) {
        self.change(|row| row.held_bytes = bytes);
    }

    pub fn acknowledge_after(&mut self, ms: u64) {
        self.change(|row| row.ack_ms = ms);
    }

    pub fn silence(&mut self) {
        self.change(|row| row.is_silent = true);
    }

    /// `sent_ms` is when the operator before it had sent all its barriers.
    fn subtask(&self, sent_ms: u64) -> Subtask {
        let start_delay = sent_ms + self.wait_ms;
        let end = start_delay + self.align_ms + self.flush_ms + self.sync_ms + self.upload_ms + self.ack_ms;
        let [start_delay, alignment, sync, asynchronous] =
            [start_delay, self.align_ms, self.sync_ms, self.upload_ms].map(|ms| Some(Millis(ms)));
        let timings = Timings { end_to_end: Millis(end), start_delay, alignment, sync, asynchronous };
        let [state, checkpointed, processed, persisted] =
            [self.held_bytes, self.uploaded_bytes, 0, 0].map(|bytes| Some(Bytes(bytes)));
        let breakdown = Breakdown::of_acknowledged(timings, AlignmentMode::Aligned);
        let report = Report { timings, breakdown, sizes: Sizes { state, checkpointed, processed, persisted } };
        let status = if self.is_silent { SubtaskStatus::Missing } else { SubtaskStatus::Acknowledged(report) };
        Subtask { index: self.index, taskmanager: Some(taskmanager_of(self.index)), status }
    }
}

fn taskmanager_of(subtask: u32) -> Arc<str> {
    format!("tm-{}", subtask % TASKMANAGERS).into()
}

/// Each step happens after those before it, and moves the job's clock on.
#[derive(Clone)]
pub struct JobBuilder(Job);

impl JobBuilder {
    pub fn new() -> Self {
        let names = OperatorName::for_job(&[
            "Source: orders[1] -> Calc[2]",
            "Join[4] -> Calc[5]",
            "lake[6]: Writer -> lake[6]: Committer",
        ]);
        let inputs = [None, Some((SOURCE, "HASH")), Some((JOIN, "REBALANCE"))];
        let operators = [SOURCE, JOIN, SINK].into_iter().zip(names).zip(inputs).map(|((id, name), input)| {
            let inputs = input.map(|(from, edge)| Input { from: from.into(), ship_strategy: edge.to_owned() });
            Arc::new(Operator {
                id: id.into(),
                name,
                description: String::new(),
                parallelism: PARALLELISM,
                max_parallelism: Some(720),
                inputs: inputs.into_iter().collect(),
                follows_sink_writer: false,
            })
        });
        let config = CheckpointConfig {
            guarantee: Guarantee::ExactlyOnce,
            interval: Some(Millis(10 * MINUTE)),
            timeout: Some(Millis(10 * MINUTE)),
            min_pause: Some(Millis::ZERO),
            max_concurrent: Some(1),
            tolerable_failures: Some(100),
            unaligned: false,
            aligned_timeout: Some(Millis::ZERO),
            retention: Some(Retention::OnFailureAndCancel),
            state_backend: Some("EmbeddedRocksDBStateBackend".to_owned()),
            storage: Some("FileSystemCheckpointStorage".to_owned()),
            after_tasks_finish: Some(true),
            changelog: Some(false),
            changelog_materialization_interval: None,
            changelog_storage: None,
        };
        let started_at = Some(Timestamp(NOW.0 - 90 * DAY as i64));
        Self(Job::from(Run {
            state: JobState("RUNNING".to_owned()),
            state_since: started_at,
            started_at,
            unchanged_since: started_at,
            as_of: NOW,
            flink_version: Some("1.20.3".to_owned()),
            operators: operators.collect(),
            checkpointing: Checkpointing::Configured(config),
            has_read_exceptions: true,
            ..Run::default()
        }))
    }

    pub fn version(mut self, version: &str) -> Self {
        self.0.flink_version = Some(version.to_owned());
        self
    }

    pub fn configure(mut self, change: impl FnOnce(&mut CheckpointConfig)) -> Self {
        if let Checkpointing::Configured(config) = &mut self.0.checkpointing {
            change(config);
        }
        self
    }

    fn operator(&mut self, id: &str) -> &mut Operator {
        Arc::make_mut(self.0.operators.iter_mut().find(|operator| &*operator.id == id).unwrap())
    }

    /// Of every operator. It must be set before the first checkpoint.
    pub fn parallelism(mut self, parallelism: u32) -> Self {
        self.0.operators.iter_mut().for_each(|operator| Arc::make_mut(operator).parallelism = parallelism);
        self
    }

    pub fn named(mut self, id: &str, name: &str) -> Self {
        self.operator(id).name = OperatorName::for_job(&[name]).remove(0);
        self
    }

    pub fn edge(mut self, to: &str, ship_strategy: &str) -> Self {
        self.operator(to).inputs[0].ship_strategy = ship_strategy.to_owned();
        self
    }

    pub fn wait(mut self, ms: u64) -> Self {
        self.0.as_of.0 += ms as i64;
        self
    }

    /// It enters this state, and stays in it for `ms`.
    pub fn state(mut self, state: &str, ms: u64) -> Self {
        (self.0.state, self.0.state_since) = (JobState(state.to_owned()), Some(self.0.as_of));
        self.wait(ms)
    }

    pub fn tasks(mut self, operator: &str, tasks: Tasks) -> Self {
        let started_at = Some(self.0.as_of);
        self.0.tasks.insert(operator.into(), Tasks { started_at, ..tasks });
        self
    }

    /// As Flink's summary of the job's whole life has it.
    pub fn once_held(mut self, bytes: u64) -> Self {
        let spread = Spread { min: 0, average: bytes as f64 / 2.0, p50: None, p95: None, p99: None, max: bytes };
        self.0.lifetime.state_bytes = Some(spread);
        self
    }

    /// The state that it has now is the end of a steady growth from nothing.
    pub fn grew_all_its_life(self) -> Self {
        let size = self.0.checkpoints.last().unwrap().sizes.state.unwrap();
        let mut job = self.once_held(size.0);
        job.0.counts = Some(Counts { completed: 13_000, ..Counts::default() });
        job
    }

    pub fn option(mut self, name: &str, value: &str) -> Self {
        Arc::make_mut(self.0.cluster_options.get_or_insert_default()).insert(name.to_owned(), value.to_owned());
        self
    }

    /// It is submitted now.
    pub fn restored_from_savepoint(mut self) -> Self {
        let (checkpoint_id, restored_at) = (self.latest_id(), self.0.as_of);
        self.0.latest_restore = Some(Restore { checkpoint_id, restored_at, from_savepoint: true, external_path: None });
        (self.0.started_at, self.0.unchanged_since) = (Some(restored_at), Some(restored_at));
        self
    }

    pub fn last(mut self, change: impl FnOnce(&mut Checkpoint)) -> Self {
        change(Arc::make_mut(self.0.checkpoints.last_mut().unwrap()));
        self
    }

    pub fn last_is_savepoint(self) -> Self {
        self.last(|last| last.kind = CheckpointKind::Savepoint)
    }

    pub fn last_is_in_progress(self) -> Self {
        self.last(|last| {
            (last.status, last.duration, last.acknowledged, last.digest) =
                (CheckpointStatus::InProgress, None, 0, None);
        })
    }

    pub fn calm(self, count: usize) -> Self {
        self.checkpoints(count, |_, _| ())
    }

    /// `shape` is given each one's number, from 0, with each of its rows.
    pub fn checkpoints(self, count: usize, shape: impl Fn(usize, &mut Row)) -> Self {
        (0..count).fold(self, |job, n| job.take(None, &|row| shape(n, row)))
    }

    pub fn failures(self, count: usize, kind: FailureKind, shape: impl Fn(&mut Row)) -> Self {
        (0..count).fold(self, |job, _| job.take(Some(kind), &shape))
    }

    pub fn latest_id(&self) -> i64 {
        self.0.checkpoints.last().map_or(13_000, |latest| latest.key.id)
    }

    fn take(mut self, failure_kind: Option<FailureKind>, shape: &dyn Fn(&mut Row)) -> Self {
        let config = self.0.checkpointing.config().unwrap();
        let (mut sent_ms, mut operators) = (0, Vec::new());
        for (id, operator) in [SOURCE, JOIN, SINK].into_iter().zip(&self.0.operators) {
            let mut rows: Vec<Row> = (0..operator.parallelism).map(|index| Row::calm(id, index)).collect();
            rows.iter_mut().for_each(shape);
            let subtasks = rows.iter().map(|row| row.subtask(sent_ms)).collect();
            sent_ms += rows.iter().map(|row| row.wait_ms + row.align_ms + row.flush_ms).max().unwrap();
            operators.push(OperatorRows { operator: operator.clone(), parallelism: operator.parallelism, subtasks });
        }
        let reports = || operators.iter().flat_map(|rows| &rows.subtasks).filter_map(Subtask::report);
        let last_report = reports().map(|report| report.timings.end_to_end).max();
        let due = self
            .0
            .checkpoints
            .last()
            .map(|last| Timestamp(last.key.triggered_at.0 + config.interval.unwrap().0 as i64));
        let checkpoint = Checkpoint {
            key: CheckpointKey { triggered_at: self.0.as_of.max(due.unwrap_or_default()), id: self.latest_id() + 1 },
            status: if failure_kind.is_some() { CheckpointStatus::Failed } else { CheckpointStatus::Completed },
            kind: CheckpointKind::Checkpoint,
            duration: if failure_kind == Some(FailureKind::Expired) { config.timeout } else { last_report },
            acknowledged: reports().count() as u32,
            subtasks: operators.iter().map(|rows| rows.parallelism).sum(),
            sizes: reports().map(|report| report.sizes).reduce(Sizes::plus).unwrap_or_default(),
            external_path: None,
            discarded: false,
            failure_message: failure_kind.map(|kind| format!("{kind:?}.")),
            failure_kind,
            digest: None,
        };
        let detail = CheckpointDetail {
            checkpoint: Arc::new(checkpoint.clone()),
            operators,
            may_be_unaligned: config.unaligned,
        };
        self.0.as_of = checkpoint.ended_at();
        self.0.checkpoints.push(Arc::new(Checkpoint { digest: digest(&detail), ..checkpoint }));
        self
    }

    pub fn throws(mut self, ago_ms: u64, operator: &str, trace: &str) -> Self {
        let exception = JobException {
            at: Timestamp(self.0.as_of.0 - ago_ms as i64),
            root_cause: trace.to_owned(),
            trace: trace.into(),
            task: Some((self.operator(operator).name.full().to_owned(), 1)),
            taskmanager: Some(taskmanager_of(1)),
            is_from_checkpoints: false,
            concurrent: Vec::new(),
        };
        let mut all: Vec<JobException> = self.0.exceptions.iter().cloned().chain([exception]).collect();
        all.sort_by_key(|exception| std::cmp::Reverse(exception.at));
        self.0.exceptions = all.into();
        self
    }

    /// The JobManager's log is read, and has this for the latest checkpoint.
    pub fn logs(mut self, error: &str) -> Self {
        let CheckpointKey { triggered_at: at, id } = self.0.checkpoints.last().unwrap().key;
        let (lines, root_cause) = (error.into(), Some(error.to_owned()));
        let logged = LoggedError {
            at,
            checkpoint_id: Some(id),
            lines,
            root_cause,
            task: None,
            taskmanager: None,
            problem: None,
        };
        self.0.logged_errors = self.0.logged_errors.iter().cloned().chain([logged]).collect();
        self
    }

    /// Metrics are read now, and show these shares for each of the operator's subtasks.
    pub fn load(mut self, operator: &str, busy: f32, backpressured: f32) -> Self {
        let subtask = |index| SubtaskLoad {
            index,
            taskmanager: Some(taskmanager_of(index)),
            utilisation: Some(Utilisation { busy: Some(busy), backpressured }),
            status: "RUNNING".to_owned(),
            records_in: Some(9_000_000_000),
            records_out: None,
            bytes_in: None,
            bytes_out: None,
            watermark: None,
            schedule: None,
            records_per_second: None,
            initializing: None,
        };
        let subtasks = (0..self.operator(operator).parallelism).map(subtask).collect();
        let load = OperatorLoad {
            subtasks,
            rates: None,
            records_out_per_second: None,
            lacks_watermarks: false,
            is_recent: true,
        };
        self.0.load.insert(operator.into(), Arc::new(load));
        self.0.load_sampled_at = Some(self.0.as_of);
        self
    }

    fn load_of(&mut self, operator: &str) -> &mut OperatorLoad {
        Arc::make_mut(self.0.load.get_mut(operator).unwrap())
    }

    /// One subtask is fully busy, and has read this many times as much as each peer since the job started.
    pub fn busiest(mut self, operator: &str, index: usize, records_factor: u64) -> Self {
        let subtask = &mut self.load_of(operator).subtasks[index];
        subtask.utilisation = Some(Utilisation { busy: Some(1.0), backpressured: 0.0 });
        subtask.records_in = subtask.records_in.map(|records| records * records_factor);
        self
    }

    /// Records a second that one subtask reads, and that each of the others does.
    pub fn rates(mut self, operator: &str, [min, max]: [f64; 2]) -> Self {
        self.load_of(operator).rates = Some(InputRates { min, max, sum: min + max * f64::from(PARALLELISM - 1) });
        self
    }

    pub fn ago(&self, ms: u64) -> Timestamp {
        Timestamp(self.0.as_of.0 - ms as i64)
    }

    pub fn watermark(mut self, operator: &str, lag_ms: u64) -> Self {
        let at = self.ago(lag_ms);
        self.load_of(operator).subtasks.iter_mut().for_each(|subtask| subtask.watermark = Some(at));
        self
    }

    pub fn gauges(mut self, operator: &str, change: impl FnOnce(&mut Gauges)) -> Self {
        let gauges = Arc::make_mut(self.0.runs.latest.gauges.entry(operator.into()).or_default());
        gauges.read_at = self.0.runs.latest.as_of;
        change(gauges);
        self
    }

    pub fn collects(mut self, taskmanager: &str, share: f64) -> Self {
        let process = Process::TaskManager(taskmanager.into());
        self.0.runs.latest.machines.sampled_at.insert(process.clone(), self.0.runs.latest.as_of);
        self.0.machines.latest.insert(process, ProcessSample { gc_share: Some(share), ..ProcessSample::default() });
        self
    }

    /// They are taken now, as [`crate::analysis::stacks::tests::profile`] reads them.
    pub fn threads(mut self, threads: Threads, stacks: &[(u64, &str)]) -> Self {
        let (at, suspect) = (self.0.as_of, Suspect { threads, operator: None, subtask: None });
        self.0.profiles.push(Arc::new(Profile { at, suspect, ..crate::analysis::stacks::tests::profile(stacks) }));
        self
    }

    pub fn stacks(self, operator: &str, stacks: &[(u64, &str)]) -> Self {
        let mut job = self.threads(Threads::Tasks, stacks);
        Arc::make_mut(job.0.profiles.last_mut().unwrap()).suspect.operator = Some(operator.into());
        job
    }

    pub fn build(&self) -> Job {
        self.0.clone()
    }

    pub fn diagnose(&self) -> Diagnosis {
        super::diagnose(&self.0)
    }

    pub fn first(&self) -> Finding {
        self.diagnose().findings.into_iter().next().expect("a finding")
    }

    pub fn warnings(&self) -> Vec<&'static str> {
        let findings = self.diagnose().findings.into_iter();
        findings.filter(|finding| finding.severity > Severity::Info).map(|finding| finding.kind.name()).collect()
    }
}
