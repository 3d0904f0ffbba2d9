//! What differs between the two jobs, and whether they can be compared at all.

use std::collections::BTreeSet;

use super::operators::{Pair, without_counters};
use super::traffic::Throughput;
use super::verdict::MIN_CHECKPOINTS;
use super::{SIDE_NAMES, Side, Unit};
use crate::analysis::diagnosis::Verdict;
use crate::analysis::settings::checkpoint_settings;
use crate::model::{Job, option_differs};

const MAX_NAMED_OPTIONS: usize = 10;
/// A key with one of these words names the process or the deployment, and differs on every start.
const VOLATILE_WORDS: [&str; 12] =
    ["port", "address", "host", "hostname", "tmp", "tmpdir", "id", "internal", "$internal", "jars", "classpaths", "ip"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingChange {
    pub setting: String,
    pub values: [String; 2],
    /// Worked out from the checkpoints, because Flink does not report it.
    pub is_inferred: bool,
}

/// A setting that one side does not report is unknown, not changed.
pub fn settings(jobs: [&Job; 2], pairs: &[Pair]) -> Vec<SettingChange> {
    let mut changes: Vec<SettingChange> = Vec::new();
    let mut note = |setting: &str, values: [Option<String>; 2], is_inferred: bool| {
        if let [Some(before), Some(after)] = values
            && before != after
        {
            changes.push(SettingChange { setting: setting.to_owned(), values: [before, after], is_inferred });
        }
    };

    let [before, after] = jobs.map(checkpoint_settings);
    // Beyond the interval, the settings of a job that takes no checkpoints mean nothing.
    let compared = if jobs.iter().any(|job| job.checkpointing.is_disabled()) { 1 } else { before.len() };
    for old in before.into_iter().take(compared) {
        let new = after.iter().find(|setting| setting.name == old.name);
        note(old.name, [old.value, new.and_then(|setting| setting.value.clone())], old.is_inferred);
    }
    note("Flink version", jobs.map(|job| job.flink_version.clone()), false);

    for pair in pairs {
        let operators = [0, 1].map(|side| pair[side].map(|n| &jobs[side].operators[n]));
        let labels =
            [0, 1].map(|side| operators[side].map(|operator| jobs[side].operator_label(&operator.id).to_owned()));
        let name = labels.iter().flatten().next().cloned().unwrap_or_default();
        if let [Some(before), Some(after)] = operators {
            if without_counters(before.name.full()) != without_counters(after.name.full()) {
                note("Operator with the same id", labels, false);
            }
            note(
                &format!("Parallelism of {name}"),
                [before, after].map(|operator| Some(operator.parallelism.to_string())),
                false,
            );
        } else {
            note(
                &format!("Operator {name}"),
                operators.map(|operator| Some(if operator.is_some() { "present" } else { "absent" }.to_owned())),
                false,
            );
        }
    }

    for (key, values) in options(jobs).filter(|&(_, values)| differs(values) == Some(true)) {
        note(key, values.map(|value| Some(value.unwrap_or("not set").to_owned())), false);
    }
    changes
}

/// Names the options that may or may not have changed.
pub fn withheld_note(jobs: [&Job; 2]) -> Option<String> {
    let keys: Vec<&str> = options(jobs).filter(|&(_, values)| differs(values).is_none()).map(|(key, _)| key).collect();
    let (named, others) = keys.split_at(keys.len().min(MAX_NAMED_OPTIONS));
    let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    (!keys.is_empty())
        .then(|| format!("Withheld values cannot be compared, so these may have changed: {}{more}.", named.join(", ")))
}

/// The job's options and then the cluster's, where both sides report them. `None` is a value that is not set.
fn options(jobs: [&Job; 2]) -> impl Iterator<Item = (&str, [Option<&str>; 2])> {
    let sources = [jobs.map(|job| job.job_options.as_deref()), jobs.map(|job| job.cluster_options.as_deref())];
    sources.into_iter().filter_map(|[before, after]| before.zip(after)).flat_map(|(before, after)| {
        let keys: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
        keys.into_iter()
            .filter(|key| !key.split(['.', '-', '_']).any(|word| VOLATILE_WORDS.contains(&word)))
            .map(move |key| (key.as_str(), [before, after].map(|options| options.get(key).map(String::as_str))))
    })
}

fn differs(values: [Option<&str>; 2]) -> Option<bool> {
    let stable = values.map(|value| value.map(|value| stable_parts(value).collect::<Vec<&str>>().join("/")));
    option_differs(stable.each_ref().map(Option::as_deref))
}

/// The parts of a value that are not a temporary folder or a generated id.
fn stable_parts(value: &str) -> impl Iterator<Item = &str> {
    let is_generated = |part: &str| {
        part.split(|c: char| !c.is_ascii_hexdigit() && c != '-').any(|run| run.len() >= 32)
            || part.starts_with("application_")
    };
    let parts = || value.split('/');
    let follows_tmp = std::iter::once(false).chain(parts().map(|part| part == "tmp"));
    parts()
        .zip(follows_tmp)
        .filter(move |&(part, follows_tmp)| !follows_tmp && !is_generated(part))
        .map(|(part, _)| part)
}

pub fn warnings(sides: [&Side; 2], pairs: &[Pair], throughput: Throughput) -> Vec<String> {
    let jobs = sides.map(|side| &side.job);
    let [before, after] = jobs;
    let has_one_name = |pair: &&Pair| matches!(**pair, [Some(a), Some(b)] if without_counters(before.operators[a].name.full()) == without_counters(after.operators[b].name.full()));
    let shared = pairs.iter().filter(has_one_name).count();
    let [old_rate, new_rate] = sides.map(Side::records_per_second);
    let uneven = old_rate.zip(new_rate).filter(|_| matches!(throughput, Throughput::LighterLoad { .. }));
    let has_sizes = jobs.iter().all(|job| !job.checkpoints.is_empty());
    let warnings = [
        (shared * 2 < pairs.len()).then(|| format!("These look like different jobs: only {shared} of {} operators are on both sides.", pairs.len())),
        (shared * 2 >= pairs.len() && before.name != after.name).then(|| format!("The jobs have different names: {} and {}.", before.name, after.name)),
        uneven.map(|(a, b)| format!("They ran under different load: {} and {} records.", Unit::RecordsPerSecond.format(a), Unit::RecordsPerSecond.format(b))),
        (has_sizes && before.reports_one_size() != after.reports_one_size())
            .then(|| "They measure size differently: before Flink 1.15, the size of an incremental checkpoint is only its delta.".to_owned()),
    ];
    let unjudged = sides.into_iter().zip(SIDE_NAMES).filter_map(|(side, name)| {
        if let Some(unread) = side.job.unread.first() {
            return Some(format!("{name} the change, {}.", unread.what_is_missing()));
        }
        // With too few checkpoints, the verdict says so itself.
        let is_in_doubt = side.diagnosis.verdict == Verdict::Unknown && side.job.checkpoints.len() >= MIN_CHECKPOINTS;
        is_in_doubt.then(|| format!("{name} the change: {}.", side.diagnosis.summary.replacen("Cannot", "cannot", 1)))
    });
    warnings.into_iter().flatten().chain(unjudged).collect()
}
