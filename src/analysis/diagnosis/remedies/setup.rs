//! What is known of how the job is set up, which decides the remedies that apply.

use super::options;
use crate::analysis::diagnosis::evidence::{Evidence, plan};
use crate::analysis::diagnosis::forecast::Outlook;
use crate::analysis::stacks::{Activity, Occasion, Reading};
use crate::model::{CheckpointConfig, Guarantee, Millis, Operator, Retention};

pub struct Setup<'a> {
    pub evidence: &'a Evidence<'a>,
    /// The one that the finding names.
    pub operator: Option<&'a Operator>,
    /// The finding names an error whose own remedy is known.
    pub knows_the_error: bool,
    /// What its stacks show.
    pub reading: Option<&'a Reading>,
    /// For unaligned checkpoints, where they are a remedy for the fault and Flink would accept them.
    pub outlook: Option<Outlook<'a>>,
}

impl Setup<'_> {
    pub fn config(&self, holds: impl Fn(&CheckpointConfig) -> bool) -> bool {
        self.evidence.job.checkpointing.config().is_some_and(holds)
    }

    pub fn operator(&self, holds: impl Fn(&Operator) -> bool) -> bool {
        self.operator.is_some_and(holds)
    }

    pub fn does(&self, wanted: Activity) -> bool {
        self.reading.is_some_and(|r| r.activity == wanted || r.second.is_some_and(|(second, _)| second == wanted))
    }

    pub fn calls_out(&self) -> bool {
        self.reading.is_some_and(|reading| reading.activity.is_blocking_call())
    }

    pub fn is_in(&self, occasion: Occasion) -> bool {
        self.reading.is_some_and(|reading| reading.occasion == occasion)
    }

    pub fn writes_out(&self) -> bool {
        self.reading.is_some_and(|reading| reading.writes_out)
    }

    pub fn is_in_async_function(&self) -> bool {
        self.reading.is_some_and(|reading| reading.is_in_async_function)
    }

    pub fn is_own_doing(&self) -> bool {
        self.reading.is_some_and(|reading| reading.is_own_doing)
    }

    pub fn mentions(&self, words: &[&str]) -> bool {
        self.operator(|operator| plan::mentions(operator, words))
    }

    /// The least 1.x release that it can be, where Flink 2 counts as the latest. An archive shows it only by its fields.
    pub fn minor_version(&self) -> u32 {
        let job = self.evidence.job;
        match job.flink_version {
            Some(_) => (13..=20).rfind(|&minor| !job.is_before_flink_1(minor)).unwrap_or(13),
            None if job.is_batch.is_some() => 20,
            None if self.config(|config| config.changelog.is_some()) => 16,
            None if self.config(|config| config.aligned_timeout.is_some()) => 14,
            None => 13,
        }
    }

    /// As the job or else the cluster sets it. The job may also set it where Flink does not report it.
    pub fn option(&self, name: &str) -> Option<&str> {
        let job = self.evidence.job;
        let mut sources = [&job.job_options, &job.cluster_options].into_iter().flatten();
        sources.find_map(|set| options::names(name).find_map(|name| set.get(name))).map(String::as_str)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.option(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn is_sql(&self) -> bool {
        self.operator(plan::is_sql)
    }

    pub fn is_sink(&self) -> bool {
        self.operator(|operator| plan::is_sink(self.evidence.job, operator))
    }

    pub fn has_mini_batches(&self) -> bool {
        self.evidence.job.operators.iter().any(|operator| plan::mentions(operator, &["minibatchassigner"]))
    }

    pub fn is_on_heap(&self) -> bool {
        self.config(CheckpointConfig::keeps_state_on_heap)
    }

    /// Objects on the heap take several times their serialized size.
    pub fn could_state_fill_a_heap(&self) -> bool {
        let heap = self.evidence.collectors().filter_map(|(_, sample, _)| sample.heap_used).max();
        let state = self.evidence.last_completed().and_then(|last| last.sizes.state);
        state.zip(heap).is_none_or(|(state, heap)| state.0 >= heap.0 / 20)
    }

    pub fn is_rocksdb(&self) -> bool {
        self.config(|config| config.state_backend.as_ref().is_some_and(|name| name.contains("RocksDB")))
    }

    /// Only when the sizes show it: before Flink 1.15 they cannot.
    pub fn uploads_everything(&self) -> bool {
        let mut completed = self.evidence.history.iter().filter(|c| c.is_completed_checkpoint()).peekable();
        !self.is_on("{incremental}")
            && completed.peek().is_some()
            && completed.all(|checkpoint| checkpoint.sizes.checkpointed == checkpoint.sizes.state)
    }

    pub fn can_scale(&self) -> bool {
        self.operator(|operator| operator.max_parallelism.is_none_or(|most| operator.parallelism < most))
    }

    /// Flink would accept unaligned checkpoints, perhaps with one at a time.
    pub fn accepts_unaligned(&self) -> bool {
        let mut edges = self.evidence.job.operators.iter().flat_map(|operator| &operator.inputs);
        self.config(|config| !config.unaligned && config.guarantee == Guarantee::ExactlyOnce)
            && !edges.any(|edge| edge.ship_strategy == "CUSTOM")
    }

    /// And the forecast does not speak against them.
    pub fn could_go_unaligned(&self) -> bool {
        self.outlook.as_ref().is_some_and(Outlook::may_help)
    }

    /// Barriers are slow to arrive, as opposed to the job only being backpressured.
    pub fn barriers_wait(&self) -> bool {
        !self.evidence.slow.is_empty() && (self.evidence.queues().is_some() || self.evidence.standstill().is_some())
    }

    pub fn allows_concurrent(&self) -> bool {
        self.config(|config| config.max_concurrent > Some(1))
    }

    pub fn can_debloat(&self) -> bool {
        self.minor_version() >= 14 && !self.is_on("taskmanager.network.memory.buffer-debloat.enabled")
    }

    pub fn can_merge_files(&self) -> bool {
        self.minor_version() >= 20 && !self.is_on("execution.checkpointing.file-merging.enabled")
    }

    pub fn can_use_changelog(&self) -> bool {
        self.config(|config| config.changelog == Some(false)) && !self.allows_concurrent()
    }

    pub fn has_pause(&self) -> bool {
        self.config(|config| config.min_pause > Some(Millis::ZERO))
    }

    /// Whether the failed job has a checkpoint left. `None` if it never completed one.
    pub fn keeps_a_checkpoint(&self) -> Option<bool> {
        let last = self.evidence.history.iter().rfind(|checkpoint| checkpoint.is_completed_checkpoint())?;
        Some(!last.discarded && self.config(|config| config.retention != Some(Retention::Never)))
    }
}
