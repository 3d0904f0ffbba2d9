//! Two jobs side by side. Every pair in this module is `[before, after]`.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::metric::Metric;
use super::settings::{checkpoint_settings, cluster_options};
use super::stats::median;
use crate::model::{CheckpointStatus, Job, Operator};

const NOISE_MS: u64 = 20;
const OPERATOR_NAME_LENGTH: usize = 38;

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub metrics: Vec<MetricChange>,
    pub changes: Vec<SettingChange>,
    /// Completed checkpoints, which are what the medians are taken over.
    pub completed: [usize; 2],
    pub failed: [usize; 2],
    pub savepoints: [usize; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub struct MetricChange {
    pub metric: Metric,
    pub samples: [Vec<u64>; 2],
    pub medians: [Option<u64>; 2],
}

impl MetricChange {
    /// A tenth of the larger median, and for a time more than scheduling noise.
    pub fn is_notable(&self) -> bool {
        let [Some(before), Some(after)] = self.medians else { return false };
        before.abs_diff(after) >= (before.max(after) / 10).max(if self.metric.is_time() { NOISE_MS } else { 1 })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingChange {
    pub setting: String,
    pub values: [String; 2],
}

pub fn compare(jobs: [&Job; 2]) -> Comparison {
    let metrics = Metric::LISTED.map(|metric| {
        let samples: [Vec<u64>; 2] = jobs.map(|job| metric.series(job, None).into_iter().map(|(_, v)| v).collect());
        let medians = samples.each_ref().map(|values| median(values.iter().copied()));
        MetricChange { metric, samples, medians }
    });
    let with_status = |status: CheckpointStatus| {
        jobs.map(|job| job.checkpoints.iter().filter(|c| c.status == status && !c.kind.is_savepoint()).count())
    };
    Comparison {
        metrics: metrics.into(),
        changes: setting_changes(jobs),
        completed: with_status(CheckpointStatus::Completed),
        failed: with_status(CheckpointStatus::Failed),
        savepoints: jobs.map(|job| job.checkpoints.iter().filter(|c| c.kind.is_savepoint()).count()),
    }
}

/// A setting that one side does not report is unknown, not changed.
fn setting_changes(jobs: [&Job; 2]) -> Vec<SettingChange> {
    let mut changes: Vec<SettingChange> = Vec::new();
    let mut note = |setting: &str, values: [Option<String>; 2]| {
        if let [Some(before), Some(after)] = values
            && before != after
        {
            changes.push(SettingChange { setting: setting.to_owned(), values: [before, after] });
        }
    };

    let [before, after] = jobs.map(checkpoint_settings);
    // The rest of the settings of a job that takes no checkpoints mean nothing.
    let compared = if jobs.iter().any(|job| job.checkpointing.is_disabled()) { 1 } else { before.len() };
    for old in before.into_iter().take(compared) {
        let new = after.iter().find(|setting| setting.name == old.name);
        note(old.name, [old.value, new.and_then(|setting| setting.value.clone())]);
    }
    note("Flink version", jobs.map(|job| job.flink_version.clone()));

    for pair in match_operators(jobs.map(|job| job.operators.as_slice())) {
        let operators = [0, 1].map(|side| pair[side].map(|n| &jobs[side].operators[n]));
        let is_renamed = matches!(operators, [Some(before), Some(after)] if before.name.full() != after.name.full());
        let name = operators.iter().flatten().next().map_or("", |o| o.name.within(OPERATOR_NAME_LENGTH));
        let parallelism =
            |operator: Option<&Arc<Operator>>| operator.map_or("absent".to_owned(), |o| o.parallelism.to_string());
        note(
            "Operator with the same id",
            operators
                .map(|operator| Some(operator?.name.within(OPERATOR_NAME_LENGTH).to_owned()))
                .map(|name| name.filter(|_| is_renamed)),
        );
        note(&format!("Parallelism of {name}"), operators.map(|operator| Some(parallelism(operator))));
    }

    if let [Some(before), Some(after)] = jobs.map(cluster_options) {
        let mut by_key: BTreeMap<&str, [&str; 2]> = BTreeMap::new();
        for (side, options) in [before, after].into_iter().enumerate() {
            for (key, value) in options {
                by_key.entry(key).or_insert(["not set"; 2])[side] = value;
            }
        }
        for (key, values) in by_key {
            note(key, values.map(|value| Some(value.to_owned())));
        }
    }
    changes
}

/// Pairs up positions in the two lists, in the order of `before` and then the rest of `after`.
pub fn match_operators([before, after]: [&[Arc<Operator>]; 2]) -> Vec<[Option<usize>; 2]> {
    // Generated ids come from the graph's shape, so an id alone can pair two different operators.
    type Key = fn(&Operator) -> (&str, &str);
    let keys: [Key; 3] = [|o| (&o.id, o.name.full()), |o| ("", o.name.full()), |o| (&o.id, "")];
    let mut partners: Vec<Option<usize>> = vec![None; before.len()];
    let mut taken = vec![false; after.len()];
    for key in keys {
        let mut free: HashMap<(&str, &str), Vec<usize>> = HashMap::new();
        for (n, operator) in after.iter().enumerate().rev().filter(|&(n, _)| !taken[n]) {
            free.entry(key(operator)).or_default().push(n);
        }
        for (operator, partner) in before.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = free.get_mut(&key(operator)).and_then(Vec::pop).inspect(|&n| taken[n] = true);
        }
    }
    let added = (0..after.len()).filter(|&n| !taken[n]).map(|n| [None, Some(n)]);
    partners.into_iter().enumerate().map(|(n, partner)| [Some(n), partner]).chain(added).collect()
}
