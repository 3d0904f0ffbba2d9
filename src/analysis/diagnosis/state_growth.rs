use super::evidence::Evidence;
use super::{Finding, Kind, Place};
use crate::analysis::stats::median;
use crate::model::OperatorFinder;
use crate::model::{Bytes, Checkpoint, Operator, Timestamp};

const MIN_CHECKPOINTS: usize = 8;
const MAX_CHECKPOINTS: usize = 1_000;
/// From the first quarter of the checkpoints to the last.
const MIN_GROWTH: f64 = 1.25;
const MIN_GROWN_BYTES: u64 = 1 << 20;
/// State that fills a fixed set of keys slows down. Growth must keep this share of its early rate.
const MIN_KEPT_RATE: f64 = 0.7;

/// The operator whose state grows fastest, if any grows steadily.
pub fn find(evidence: &Evidence<'_>) -> Option<Finding> {
    let completed = evidence
        .job
        .current_checkpoints()
        .iter()
        .rev()
        .map(|checkpoint| &**checkpoint)
        .filter(|c| c.is_completed_checkpoint());
    let mut history: Vec<&Checkpoint> = completed.take(MAX_CHECKPOINTS).collect();
    history.reverse();
    let growing = evidence.job.operators.iter().filter_map(|operator| Some((operator, growth(&history, operator)?)));
    let (operator, (bytes_per_ms, from, to)) = growing.max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;

    let (name, per_hour) = (evidence.job.operator_label(&operator.id), Bytes((bytes_per_ms * 3_600_000.0) as u64));
    let finding = Finding::new(Kind::StateGrowth, format!("{name} grows by {per_hour} an hour"))
        .at(Place::operator(&operator.id))
        .because(format!(
            "Its state went from {} to {} in {}, and is not levelling off.",
            from.1,
            to.1,
            to.0.since(from.0)
        ))
        .advise("If that is not a window filling up, give its state a time to live, or clear it with timers.");
    Some(Finding { shown_by: history.last().map(|checkpoint| checkpoint.key), ..finding })
}

type Sample = (Timestamp, Bytes);

/// The latest rate in bytes per ms, with the first and last sample. Medians of quarters smooth over compactions.
fn growth(history: &[&Checkpoint], operator: &Operator) -> Option<(f64, Sample, Sample)> {
    let mut finder = OperatorFinder::new(&operator.id);
    let sample = |checkpoint: &&Checkpoint| {
        let sizes = finder.find(checkpoint)?.sizes;
        Some((checkpoint.key.triggered_at, Bytes(sizes.state?.0.saturating_sub(sizes.persisted.unwrap_or_default().0))))
    };
    let samples: Vec<Sample> = history.iter().filter_map(sample).collect();
    let (&first, &last) = samples.first().zip(samples.last()).filter(|_| samples.len() >= MIN_CHECKPOINTS)?;
    let quarters: [(f64, f64); 4] = std::array::from_fn(|n| {
        let quarter = &samples[n * samples.len() / 4..(n + 1) * samples.len() / 4];
        let middle = |value: &dyn Fn(&Sample) -> u64| median(quarter.iter().map(value)).unwrap_or(0) as f64;
        (middle(&|sample| sample.0.since(first.0).0), middle(&|sample| sample.1.0))
    });
    let rates = [0, 1, 2].map(|n| (quarters[n + 1].1 - quarters[n].1) / (quarters[n + 1].0 - quarters[n].0).max(1.0));
    let is_steady = rates[0] > 0.0 && rates.iter().all(|&rate| rate >= rates[0] * MIN_KEPT_RATE);
    let is_large = quarters[3].1 >= quarters[0].1 * MIN_GROWTH && last.1.0.saturating_sub(first.1.0) >= MIN_GROWN_BYTES;
    (is_steady && is_large).then_some((rates[2], first, last))
}
