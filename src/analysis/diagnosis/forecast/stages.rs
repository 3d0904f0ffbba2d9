//! What each operator usually does in an aligned checkpoint, and how fast data reaches it.

use std::collections::BTreeMap;

use crate::analysis::diagnosis::evidence::{Evidence, Load, METRIC_PERIOD};
use crate::analysis::stats::median;
use crate::model::{ChargeKind, Checkpoint, Operator, OperatorDigest, OperatorId, Phase, SubtaskLoad};

/// A mailbox waits less than this for all sorts of reasons.
const LONG_CALL_FROM_MS: f64 = 1_000.0;

/// Times are medians over the checkpoints.
pub struct Stage<'a> {
    pub operator: &'a Operator,
    /// The positions of the stages that send to it, which all come before it.
    pub senders: Vec<usize>,
    /// It is the bottleneck, or what it sends goes there.
    pub feeds_bottleneck: bool,
    pub is_held_back: bool,
    /// When its last subtask had all its barriers, and when its subtasks had on average.
    pub last_barrier_ms: f64,
    pub mean_barrier_ms: f64,
    /// Of its slowest subtask, from its last barrier to its acknowledgement.
    pub snapshot_ms: f64,
    pub sync_ms: f64,
    pub flush_ms: f64,
    /// The longest that its thread was lately out of reach, apart from its snapshots. Zero if unknown.
    pub long_call_ms: f64,
    /// What one subtask uploads, and how long that takes.
    pub upload_bytes: f64,
    pub upload_ms: f64,
    pub is_incremental: bool,
    pub taskmanagers: usize,
    /// The most of its subtasks that one TaskManager runs.
    pub subtasks_together: usize,
    /// Since its subtasks started.
    pub bytes_out: Option<f64>,
    pub intake: Option<Intake>,
}

#[derive(Clone, Copy)]
pub struct Intake {
    /// Of all its subtasks, and of the one that reads most.
    pub records_per_ms: f64,
    pub most_records_per_ms: f64,
    pub record_bytes: f64,
    /// What it sends for each record that it reads.
    pub output_bytes: f64,
    /// Of its busiest subtask.
    pub busy: f64,
}

/// Upstream first. `None` unless every operator's subtasks were recorded in one of these checkpoints.
pub fn measure<'a>(
    evidence: &Evidence<'a>,
    checkpoints: &[&Checkpoint],
    bottleneck: &Operator,
) -> Option<Vec<Stage<'a>>> {
    let feeding = feeding(evidence, bottleneck);
    let mut stages: Vec<Stage<'a>> = Vec::new();
    for operator in &evidence.job.operators {
        let position = |id: &OperatorId| stages.iter().position(|stage| stage.operator.id == *id);
        let senders = operator.inputs.iter().map(|input| position(&input.from)).collect::<Option<_>>()?;
        let feeds_bottleneck = feeding.iter().any(|other| other.id == operator.id);
        stages.push(Stage { senders, feeds_bottleneck, ..stage(evidence, checkpoints, operator)? });
    }
    // The untimed part that every operator has is the acknowledgement, which holds no barrier back.
    let ack_ms = stages.iter().map(|stage| stage.flush_ms).reduce(f64::min)?;
    stages.iter_mut().for_each(|stage| stage.flush_ms -= ack_ms);
    Some(stages)
}

/// The bottleneck, and every operator whose output reaches it.
pub fn feeding<'a>(evidence: &Evidence<'a>, bottleneck: &Operator) -> Vec<&'a Operator> {
    evidence.job.operators.iter().rev().fold(Vec::new(), |mut found: Vec<&Operator>, operator| {
        let mut inputs = found.iter().flat_map(|later| &later.inputs);
        if operator.id == bottleneck.id || inputs.any(|input| input.from == operator.id) {
            found.push(operator);
        }
        found
    })
}

fn stage<'a>(evidence: &Evidence<'_>, checkpoints: &[&Checkpoint], operator: &'a Operator) -> Option<Stage<'a>> {
    let digests: Vec<(&Checkpoint, OperatorDigest)> =
        checkpoints.iter().filter_map(|&c| Some((c, c.operator_digest(&operator.id)?))).collect();
    let usual = |value: &dyn Fn(&OperatorDigest) -> Option<u64>| {
        median(digests.iter().filter_map(|(_, digest)| value(digest))).map(|value| value as f64)
    };
    let phase_ms = |phase| usual(&|digest| Some(digest.last_ack?.phases.get(phase)?.0)).unwrap_or(0.0);
    let uploads = || digests.iter().filter_map(|(checkpoint, digest)| upload(checkpoint, operator, digest));
    let (load, sync_ms, flush_ms) = (evidence.load, phase_ms(Phase::Sync), phase_ms(Phase::Ack));
    let latency = evidence.gauges(&operator.id).and_then(|gauges| gauges.mailbox_latency).unwrap_or_default();
    let subtasks = load.subtasks(&operator.id);
    let mut by_taskmanager: BTreeMap<&str, usize> = BTreeMap::new();
    subtasks.iter().filter_map(|s| s.taskmanager.as_deref()).for_each(|id| *by_taskmanager.entry(id).or_default() += 1);
    Some(Stage {
        operator,
        senders: Vec::new(),
        feeds_bottleneck: false,
        is_held_back: load.is_held_back(&operator.id),
        last_barrier_ms: usual(&|digest| Some(digest.last_snapshot_start?.0))?,
        mean_barrier_ms: usual(&|digest| Some(digest.mean_snapshot_start?.0))?,
        snapshot_ms: usual(&|digest| Some(digest.longest_snapshot?.0))?,
        sync_ms,
        flush_ms,
        long_call_ms: Some(latency.0 as f64 - sync_ms - flush_ms).filter(|&ms| ms >= LONG_CALL_FROM_MS).unwrap_or(0.0),
        upload_bytes: median(uploads().map(|(bytes, _)| bytes)).unwrap_or(0) as f64,
        upload_ms: median(uploads().map(|(_, ms)| ms)).unwrap_or(0) as f64,
        is_incremental: digests.iter().any(|(_, digest)| digest.sizes.checkpointed < digest.sizes.state),
        taskmanagers: by_taskmanager.len().max(1),
        subtasks_together: by_taskmanager.into_values().max().unwrap_or(1),
        bytes_out: total(subtasks, |subtask| Some(subtask.bytes_out?.0 as f64)),
        intake: intake(load, operator),
    })
}

/// Bytes and ms of one subtask. Only the critical path has a subtask's own size; elsewhere the average stands for it.
fn upload(checkpoint: &Checkpoint, operator: &Operator, digest: &OperatorDigest) -> Option<(u64, u64)> {
    let mut path = checkpoint.critical_path().iter();
    let own = path.find(|charge| charge.kind == ChargeKind::Async && charge.subtask.operator == operator.id);
    own.and_then(|charge| Some((charge.state?.0, charge.time.0))).or_else(|| {
        let bytes = digest.sizes.checkpointed.or(digest.sizes.state)?.0.checked_div(operator.parallelism.into())?;
        Some((bytes, digest.last_ack?.phases.get(Phase::Async)?.0))
    })
}

fn total(subtasks: &[SubtaskLoad], value: impl Fn(&SubtaskLoad) -> Option<f64>) -> Option<f64> {
    subtasks.iter().filter_map(value).reduce(|a, b| a + b)
}

fn intake(load: Load<'_>, operator: &Operator) -> Option<Intake> {
    let subtasks = load.subtasks(&operator.id);
    let records = total(subtasks, |subtask| Some(subtask.records_in? as f64)).filter(|&records| records > 0.0)?;
    // Flink's rates cover a minute, so they read low in a young task. An old task's average is of other times.
    let is_young = |&per_second: &f64| records / per_second * 1e3 <= 2.0 * METRIC_PERIOD.0 as f64;
    let since_start = total(subtasks, |subtask| subtask.records_per_second)
        .filter(is_young)
        .map(|sum| (sum, subtasks.iter().filter_map(|subtask| subtask.records_per_second).fold(0.0, f64::max)));
    let lately = load.rates(&operator.id).map(|rates| (rates.sum, rates.max));
    let (sum, most) = since_start.into_iter().chain(lately).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (sum > 0.0 && most > 0.0).then_some(Intake {
        records_per_ms: sum / 1e3,
        most_records_per_ms: most / 1e3,
        record_bytes: total(subtasks, |subtask| Some(subtask.bytes_in?.0 as f64))? / records,
        output_bytes: total(subtasks, |subtask| Some(subtask.bytes_out?.0 as f64)).unwrap_or(0.0) / records,
        busy: load.busy(operator).map_or(1.0, f64::from),
    })
}

impl Stage<'_> {
    pub fn parallelism(&self) -> f64 {
        f64::from(self.operator.parallelism.max(1))
    }

    /// Whether its barriers wait behind records from this sender, as opposed to behind its own work.
    pub fn has_queue_from(&self, sender: &Self) -> bool {
        self.feeds_bottleneck || sender.is_held_back
    }

    /// When its last subtask had sent its barriers on.
    pub fn sent_ms(&self) -> f64 {
        self.last_barrier_ms + self.flush_ms
    }

    /// How long the average subtask waited for this sender's barriers.
    pub fn mean_wait_ms(&self, sender: &Self) -> f64 {
        (self.mean_barrier_ms - sender.mean_barrier_ms - sender.flush_ms).max(0.0)
    }
}
