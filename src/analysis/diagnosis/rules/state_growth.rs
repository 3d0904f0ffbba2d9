//! State that keeps growing. It is a note until it costs something, or has gone on for too long to be a window.

use std::sync::Arc;

use super::prelude::*;
use crate::model::{Bytes, ChargeKind, Checkpoint, Millis, Operator, OperatorFinder, Timestamp};

const MIN_CHECKPOINTS: usize = 8;
/// From the first quarter of the checkpoints to the last.
const MIN_GROWTH: f64 = 1.25;
const MIN_GROWN_BYTES: u64 = 1 << 20;
/// State that fills a fixed set of keys slows down. Growth must keep this share of its early rate.
const MIN_KEPT_RATE: f64 = 0.7;
/// With the changelog, size rises until each materialization, so only several of them show a trend.
const MATERIALIZATIONS_FOR_A_TREND: u64 = 4;
/// Growth on disk is a warning once it has lasted this long and multiplied the state by this much.
const LASTING: Millis = Millis(12 * 3_600_000);
const LASTING_FACTOR: u64 = 4;
/// Less than this is nothing to any heap.
const NOTABLE_ON_HEAP: Bytes = Bytes(16 << 20);
const HOUR_MS: f64 = 3_600_000.0;

type Sample = (Timestamp, Bytes);

struct Growth {
    bytes_per_ms: f64,
    from: Sample,
    to: Sample,
    /// It is that of the whole job, as Flink's summary of every checkpoint has it.
    is_lifelong: bool,
}

pub fn find(evidence: &Evidence<'_>) -> Option<Candidate> {
    let (job, config) = (evidence.job, evidence.job.checkpointing.config()?);
    let history: Vec<&Checkpoint> =
        evidence.history.iter().map(|c| &**c).filter(|c| c.is_completed_checkpoint()).collect();
    let cycle =
        config.changelog_materialization_interval.filter(|_| config.changelog == Some(true)).unwrap_or_default();
    let latest_size = |operator: &&Arc<Operator>| history.last()?.operator_digest(&operator.id)?.sizes.state;
    let largest = job.operators.iter().max_by_key(latest_size).filter(|o| latest_size(o).is_some()).map(|o| &o.id);
    let growing = job.operators.iter().filter_map(|operator| {
        let samples = samples(&history, operator);
        let growth =
            steady(&samples).or_else(|| lifelong(evidence, &history).filter(|_| Some(&operator.id) == largest))?;
        (growth.to.0.since(growth.from.0).0 / MATERIALIZATIONS_FOR_A_TREND >= cycle.0).then_some((operator, growth))
    });
    let (operator, Growth { bytes_per_ms, from, to, is_lifelong }) =
        growing.max_by(|a, b| a.1.bytes_per_ms.total_cmp(&b.1.bytes_per_ms))?;

    let (span, is_window) = (to.0.since(from.0), plan::has_windows(operator));
    let (laggard, kept) = (evidence.watermark_laggard(operator, span), plan::keeps_for_ever(operator));
    let by_event_time = kept.is_none()
        && (plan::goes_by_event_time(operator) || (laggard.is_some() && plan::may_go_by_event_time(operator)));
    // A partition with a backlog is behind too, and marking it as idle would not help.
    let is_catching_up = evidence.backlogs().next().is_some() && laggard.as_ref().is_some_and(|l| l.behind.is_some());
    let has_no_watermark = by_event_time
        && !is_catching_up
        && (laggard.is_some() || job.load.get(&operator.id).is_some_and(|load| load.lacks_watermarks));
    let held_back = laggard.map(|laggard| match laggard.behind {
        Some(behind) => format!("{} holds its watermark back, {behind} behind the others.", laggard.name),
        None => format!("{} has sent no watermark, while others have.", laggard.name),
    });
    let fault = match (has_no_watermark, is_window) {
        (true, _) if held_back.is_none() => Fault::NoWatermark,
        (true, _) => Fault::StalledWatermark,
        (false, true) => Fault::WindowGrowth,
        (false, false) => Fault::Growth,
    };
    let (label, hourly) = (evidence.label(&operator.id), Bytes((bytes_per_ms * HOUR_MS) as u64));
    let (summary, whose, trend) = match is_lifelong {
        true => (
            format!("the job grows by {hourly} an hour, and {label} holds the most"),
            "The job's",
            "its average size fits a steady growth",
        ),
        false => (format!("{label} grows by {hourly} an hour"), "Its", "is not levelling off"),
    };
    let candidate = Candidate::new(fault, summary)
        .at(Place::operator(&operator.id))
        .because(format!("{whose} state went from {} to {} in {span}, and {trend}.", from.1, to.1))
        .also(kept.map(|kept| format!("It is {kept} for ever, unless its state has a time to live.")))
        .also(match (has_no_watermark, held_back) {
            (true, Some(held_back)) => Some(format!("{held_back} So no window or timer fires.")),
            (true, None) => Some("It has had no watermark, so no window fires.".to_owned()),
            (false, held_back) => held_back
                .filter(|_| kept.is_none())
                .map(|held_back| format!("{held_back} If its state is cleared by event time, that is why it grows.")),
        })
        .shown_by(history.last().copied());

    // Where every checkpoint uploads all of it, growth is why uploads have become slow.
    let is_full = history.last().is_some_and(|last| last.sizes.checkpointed == last.sizes.state);
    let uploads = evidence.charges.of_kind(ChargeKind::Async).only(|charge| charge.subtask.operator == operator.id);
    // A size that the job has had before is part of a cycle, such as that of its day.
    let size = history.last().and_then(|last| last.sizes.state).unwrap_or_default();
    let is_a_record = job.lifetime.state_bytes.is_none_or(|lifetime| size.0 >= lifetime.max / 10 * 9);
    let is_lasting = span >= LASTING && to.1.0 / LASTING_FACTOR >= from.1.0;
    Some(if is_full && !is_lifelong && !evidence.slow.is_empty() && evidence.is_worth_naming(uploads.cost()) {
        candidate
            .because(format!("Each checkpoint uploads all of it, which now takes {}.", uploads.usual_time()))
            .explaining(&uploads)
    } else if has_no_watermark || (is_lasting && is_a_record && !is_window) {
        candidate
    } else if config.keeps_state_on_heap() && is_a_record && !is_window && to.1 >= NOTABLE_ON_HEAP {
        candidate.because("It is all on the heap, and each checkpoint writes all of it.")
    } else {
        candidate.because("It costs checkpoints little so far.").with(Severity::Info)
    })
}

fn samples(history: &[&Checkpoint], operator: &Operator) -> Vec<Sample> {
    let mut finder = OperatorFinder::new(&operator.id);
    let sample = |checkpoint: &&Checkpoint| {
        let sizes = finder.find(checkpoint)?.sizes;
        Some((checkpoint.key.triggered_at, Bytes(sizes.state?.0.saturating_sub(sizes.persisted.unwrap_or_default().0))))
    };
    history.iter().filter_map(sample).collect()
}

/// Medians of quarters smooth over compactions.
fn steady(samples: &[Sample]) -> Option<Growth> {
    let (&from, &to) = samples.first().zip(samples.last()).filter(|_| samples.len() >= MIN_CHECKPOINTS)?;
    let quarters: [(f64, f64); 4] = std::array::from_fn(|n| {
        let quarter = &samples[n * samples.len() / 4..(n + 1) * samples.len() / 4];
        let middle = |value: &dyn Fn(&Sample) -> u64| median(quarter.iter().map(value)).unwrap_or(0) as f64;
        (middle(&|sample| sample.0.since(from.0).0), middle(&|sample| sample.1.0))
    });
    let rates = [0, 1, 2].map(|n| (quarters[n + 1].1 - quarters[n].1) / (quarters[n + 1].0 - quarters[n].0).max(1.0));
    let is_steady = rates[0] > 0.0 && rates.iter().all(|&rate| rate >= rates[0] * MIN_KEPT_RATE);
    let is_large = quarters[3].1 >= quarters[0].1 * MIN_GROWTH && to.1.0.saturating_sub(from.1.0) >= MIN_GROWN_BYTES;
    (is_steady && is_large).then_some(Growth { bytes_per_ms: rates[2], from, to, is_lifelong: false })
}

/// Ten checkpoints show little of a slow growth. But a size that is now at its lifetime maximum, has averaged
/// about half of that, and still rises at about the rate that would have brought it there, has grown all along.
fn lifelong(evidence: &Evidence<'_>, history: &[&Checkpoint]) -> Option<Growth> {
    let job = evidence.job;
    let (spread, started_at) = job.lifetime.state_bytes.zip(job.started_at).filter(|_| !job.reports_one_size())?;
    let sample = |checkpoint: &&Checkpoint| Some((checkpoint.key.triggered_at, checkpoint.sizes.state?));
    let (first, last) = (sample(history.first()?)?, sample(history.last()?)?);
    let is_partly_forgotten = job.counts?.completed > history.len() as u64;
    let (size, grown) = (last.1, last.1.0.saturating_sub(spread.min));
    let bytes_per_ms = grown as f64 / last.0.since(started_at).0.max(1) as f64;
    let expected_rise = (bytes_per_ms * last.0.since(first.0).0 as f64).max(1.0);
    let average_share = (spread.average - spread.min as f64) / grown.max(1) as f64;
    // Compactions can move the size by more than it grew meanwhile. The average must then fit all the better.
    let falls = history.windows(2).filter_map(|pair| pair[0].sizes.state?.0.checked_sub(pair[1].sizes.state?.0));
    let is_linear = ((0.35..=0.65).contains(&average_share)
        && (0.25..=4.0).contains(&(size.0.saturating_sub(first.1.0) as f64 / expected_rise)))
        || ((0.45..=0.55).contains(&average_share)
            && falls.max().is_some_and(|fall| fall as f64 > expected_rise / 2.0));
    let is_at_its_most = size.0 >= spread.max / 10 * 9 && size.0 / 2 >= spread.min && grown >= MIN_GROWN_BYTES;
    let growth = Growth { bytes_per_ms, from: (started_at, Bytes(spread.min)), to: last, is_lifelong: true };
    (is_partly_forgotten && is_linear && is_at_its_most).then_some(growth)
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    fn growing(checkpoints: usize) -> JobBuilder {
        JobBuilder::new().checkpoints(checkpoints, |n, row| row.at(JOIN).hold((n as u64 + 1) * GIB))
    }

    #[test]
    fn growth_is_a_note_for_hours_and_a_warning_after_a_day() {
        assert_eq!((growing(12).warnings(), growing(12).first().kind), (vec![], Kind::StateGrowth));
        assert_eq!(growing(150).warnings(), ["state-growth"]);
        assert!(growing(150).first().advice.contains("table.exec.state.ttl"));
    }

    #[test]
    fn growth_on_the_heap_is_a_warning_unless_the_job_has_been_larger() {
        let on_heap = growing(12).configure(|config| config.state_backend = Some("HashMapStateBackend".to_owned()));
        assert_eq!(on_heap.warnings(), ["state-growth"]);
        assert_eq!(on_heap.once_held(400 * GIB).diagnose().verdict, Verdict::Healthy);
    }

    #[test]
    fn lifelong_growth_shows_through_compactions_and_when_it_is_spread_over_operators() {
        let noisy = JobBuilder::new().checkpoints(10, |n, row| row.hold(40 * GIB - (n as u64 % 2) * GIB / 4));
        assert_eq!(noisy.grew_all_its_life().warnings(), ["state-growth"]);
        assert_eq!(JobBuilder::new().calm(10).grew_all_its_life().diagnose().verdict, Verdict::Healthy);
    }

    #[test]
    fn a_few_megabytes_more_on_the_heap_are_a_note() {
        let job = JobBuilder::new().configure(|config| config.state_backend = Some("HashMapStateBackend".to_owned()));
        let job = job.checkpoints(10, |n, row| row.at(JOIN).hold((n as u64 + 1) * 50_000));
        assert_eq!((job.warnings(), job.first().kind), (vec![], Kind::StateGrowth));
    }

    #[test]
    fn a_regular_join_is_named_as_one_and_an_interval_join_is_not() {
        assert!(growing(12).first().evidence.contains("regular join"));
        assert!(!growing(12).named(JOIN, "IntervalJoin[4]").first().evidence.contains("for ever"));
    }

    #[test]
    fn growth_behind_a_stalled_watermark_names_the_split_that_holds_it_unless_that_is_marked_idle() {
        let window = |own_lag_ms: u64| {
            let job = growing(12).named(JOIN, "TemporalJoin[4]").load(JOIN, 0.2, 0.0).watermark(JOIN, own_lag_ms);
            let (old, fresh) = (job.ago(3 * HOUR), job.ago(SECOND));
            job.gauges(SOURCE, |gauges| {
                gauges.split_watermarks = [("orders-3".into(), Some(old)), ("orders-4".into(), Some(fresh))].into();
            })
        };
        let first = window(3 * HOUR).first();
        assert!(first.evidence.contains("Split orders-3") && first.advice.contains("idle-timeout"), "{first:?}");
        assert_eq!((first.severity, window(2 * SECOND).diagnose().verdict), (Severity::Warning, Verdict::Healthy));
        let catching_up = window(3 * HOUR).gauges(SOURCE, |gauges| gauges.pending_records = Some(9_000_000));
        assert!(!catching_up.first().advice.contains("idle-timeout"));
    }

    #[test]
    fn a_window_that_fills_is_a_note_however_long_it_is() {
        assert_eq!(growing(150).named(JOIN, "WindowAggregate[4]").diagnose().verdict, Verdict::Healthy);
    }
}
