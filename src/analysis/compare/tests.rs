//! Fixes to a job with terabytes of state and a checkpoint every ten minutes.

use super::{Comparison, Fate, Side, Traffic, Verdict, compare};
use crate::analysis::diagnosis::Forecast;
use crate::analysis::diagnosis::builder::{
    DAY, GIB, HOUR, JOIN, JobBuilder, Kind, MINUTE, Millis, SECOND, SINK, SOURCE,
};
use crate::model::{Bytes, Job, Unread};

fn side(job: &JobBuilder) -> Side {
    Side::new(&job.build(), None)
}

fn of(before: &JobBuilder, after: &JobBuilder) -> Comparison {
    compare([&side(before), &side(after)])
}

fn reading(job: &JobBuilder, records_per_second: f64) -> Side {
    side(job).with_traffic(Traffic { records_per_second: Some(records_per_second), ..Traffic::default() })
}

fn fate(comparison: &Comparison, kind: Kind) -> Fate {
    let fates: Vec<Fate> = comparison.findings.iter().filter(|c| c.finding.kind == kind).map(|c| c.fate).collect();
    assert_eq!(fates.len(), 1, "{:#?}", comparison.findings);
    fates[0]
}

fn redeployed() -> JobBuilder {
    JobBuilder::new().restored_from_savepoint()
}

fn growing(count: usize) -> JobBuilder {
    JobBuilder::new().checkpoints(count, |n, row| row.at(JOIN).hold((n as u64 + 1) * GIB))
}

/// Its checkpoints are quick, as the queue is short.
fn backpressured_at(operator: &'static str) -> JobBuilder {
    let job = JobBuilder::new().checkpoints(12, |_, row| {
        row.at(JOIN).upload(100, GIB);
        row.at(operator).queue(4 * SECOND);
    });
    let job = job.load(SOURCE, 0.1, 0.9).load(JOIN, 0.1, 0.9).load(SINK, 0.1, 0.0);
    job.load(operator, 1.0, 0.0)
}

/// Its checkpoints take as long, to upload.
fn at_ease() -> JobBuilder {
    let job = JobBuilder::new().checkpoints(12, |_, row| row.at(JOIN).upload(4 * SECOND, GIB));
    [SOURCE, JOIN, SINK].into_iter().fold(job, |job, operator| job.load(operator, 0.3, 0.0))
}

fn restarting_hourly() -> JobBuilder {
    (0..6).fold(JobBuilder::new().calm(40), |job, n| job.throws(n * HOUR + 25 * MINUTE, JOIN, "java.io.IOException"))
}

#[test]
fn stopping_growth_is_better_and_bringing_it_is_worse() {
    // It is a note at first, and a warning after a day.
    for count in [20, 150] {
        let level = redeployed().checkpoints(20, |n, row| row.at(JOIN).hold((n as u64 + 1).min(5) * GIB));
        let fixed = of(&growing(count), &level);
        assert_eq!((fixed.verdict, fate(&fixed, Kind::StateGrowth)), (Verdict::Better, Fate::Gone));
        assert!(
            fixed.summary.contains("has stopped growing") && !fixed.summary.contains("smaller"),
            "{}",
            fixed.summary
        );
        assert_eq!(of(&level, &growing(count)).verdict, Verdict::Worse);
    }
}

#[test]
fn growth_that_is_little_beside_the_restored_state_has_not_gone() {
    let after = redeployed().checkpoints(12, |n, row| row.at(JOIN).hold((n as u64 + 151) * GIB));
    assert_eq!(after.diagnose().findings, []);
    let comparison = of(&growing(150), &after);
    assert_eq!((comparison.verdict, fate(&comparison, Kind::StateGrowth)), (Verdict::NoChange, Fate::Stayed));
    assert!(comparison.explanation.contains("grows by 96.0 GiB an hour"), "{}", comparison.explanation);
}

#[test]
fn a_side_too_short_to_show_growth_through_its_compactions_is_not_better() {
    let sawtooth = JobBuilder::new().checkpoints(600, |n, row| row.at(JOIN).hold((n as u64 + n as u64 % 12) * GIB));
    for (count, verdict) in [(6, Verdict::Inconclusive), (20, Verdict::Inconclusive), (100, Verdict::Better)] {
        assert_eq!(of(&sawtooth, &redeployed().calm(count)).verdict, verdict, "{count}");
    }
}

#[test]
fn a_job_that_fills_its_state_anew_is_not_worse() {
    assert_eq!(of(&JobBuilder::new().calm(20), &growing(20)).verdict, Verdict::NoChange);
}

#[test]
fn a_job_that_started_without_its_state_is_not_better_until_that_has_filled() {
    let before = JobBuilder::new().checkpoints(12, |_, row| row.at(JOIN).sync(4 * MINUTE));
    let filling = of(&before, &growing(12));
    assert_eq!((filling.verdict, fate(&filling, Kind::SlowSync)), (Verdict::Inconclusive, Fate::Unconfirmed));
    let filled = growing(12).checkpoints(14, |_, row| row.at(JOIN).hold(12 * GIB));
    assert_eq!(of(&before, &filled).verdict, Verdict::Better);
}

#[test]
fn a_restart_loop_has_ended_only_after_three_of_its_gaps() {
    let [early, late] = [10, 24].map(|count| of(&restarting_hourly(), &redeployed().calm(count)));
    assert_eq!((early.verdict, fate(&early, Kind::RestartLoop)), (Verdict::Inconclusive, Fate::Unconfirmed));
    assert!(early.explanation.contains("it takes 3 h 0 min to tell"), "{}", early.explanation);
    assert!(late.summary.starts_with("Better: the job has stopped restarting; "), "{}", late.summary);
}

#[test]
fn a_loop_that_leaves_no_checkpoint_is_beaten_by_a_job_that_runs() {
    let looping = (0..9).fold(JobBuilder::new(), |job, n| job.throws(n * MINUTE, JOIN, "java.io.IOException"));
    let calm = redeployed().calm(8);
    assert_eq!([of(&looping, &calm).verdict, of(&calm, &looping).verdict], [Verdict::Better, Verdict::Worse]);
    assert_eq!(of(&looping, &redeployed().calm(3)).verdict, Verdict::Inconclusive);
}

#[test]
fn quicker_checkpoints_do_not_make_up_for_a_restart_loop() {
    let slow = |count: usize| redeployed().checkpoints(count, |_, row| row.at(JOIN).sync(4 * MINUTE));
    assert_eq!(
        [30, 8].map(|count| of(&slow(count), &restarting_hourly()).verdict),
        [Verdict::Worse, Verdict::Inconclusive]
    );
}

#[test]
fn curing_backpressure_is_better_though_checkpoints_take_as_long() {
    let comparison = of(&backpressured_at(JOIN), &at_ease());
    assert_eq!((comparison.verdict, fate(&comparison, Kind::Backpressure)), (Verdict::Better, Fate::Gone));
    assert_eq!(of(&at_ease(), &backpressured_at(JOIN)).verdict, Verdict::Worse);
}

#[test]
fn a_side_that_cannot_be_judged_cures_nothing() {
    let unread = Job { unread: vec![Unread::new(Unread::EXCEPTIONS, "Flink refused.")], ..at_ease().build() };
    let silent = at_ease().wait(18 * MINUTE);
    for after in [Side::new(&unread, None), side(&silent), side(&JobBuilder::new().calm(4))] {
        let comparison = compare([&side(&backpressured_at(JOIN)), &after]);
        assert_eq!(
            (comparison.verdict, fate(&comparison, Kind::Backpressure)),
            (Verdict::Inconclusive, Fate::Unconfirmed)
        );
    }
}

#[test]
fn quick_checkpoints_are_not_better_once_they_have_stopped_coming() {
    let slow = JobBuilder::new().checkpoints(12, |_, row| row.at(JOIN).sync(4 * MINUTE));
    let [going, stopped] = [0, 18].map(|minutes| of(&slow, &at_ease().wait(minutes * MINUTE)));
    assert_eq!([going.verdict, stopped.verdict], [Verdict::Better, Verdict::Inconclusive]);
    assert!(stopped.warnings[0].contains("no checkpoint has begun for 18 min"), "{:?}", stopped.warnings);
}

#[test]
fn backpressure_that_smaller_buffers_hide_has_not_gone() {
    let debloated = at_ease().load(SOURCE, 0.1, 0.9).load(JOIN, 1.0, 0.0);
    let comparison = of(&backpressured_at(JOIN), &debloated);
    assert_eq!((comparison.verdict, fate(&comparison, Kind::Backpressure)), (Verdict::NoChange, Fate::Stayed));
    assert!(comparison.explanation.contains("backpressured 90% of the time"), "{}", comparison.explanation);
}

#[test]
fn a_bottleneck_that_moved_neither_went_away_nor_is_new() {
    let comparison = of(&backpressured_at(JOIN), &backpressured_at(SINK));
    assert_eq!((comparison.verdict, fate(&comparison, Kind::Backpressure)), (Verdict::NoChange, Fate::Moved));
    assert!(comparison.explanation.starts_with("The bottleneck has moved from Join"), "{}", comparison.explanation);

    let skewed = backpressured_at(JOIN).load(JOIN, 0.2, 0.0).busiest(JOIN, 5, 6);
    let renamed = of(&skewed, &backpressured_at(JOIN));
    assert_eq!((renamed.findings.len(), fate(&renamed, Kind::Backpressure)), (1, Fate::Stayed));
}

#[test]
fn throughput_is_a_gain_where_a_bottleneck_went_and_a_doubt_where_the_load_did() {
    let before = reading(&backpressured_at(JOIN), 5_000.0);
    for after in [at_ease(), backpressured_at(SINK)] {
        let comparison = compare([&before, &reading(&after, 10_000.0)]);
        assert_eq!((comparison.verdict, &comparison.warnings[..]), (Verdict::Better, &[][..]));
        assert!(comparison.summary.contains("throughput rose from 5,000/s to 10,000/s"), "{}", comparison.summary);
    }
    let at_night = compare([&before, &reading(&at_ease(), 500.0)]);
    assert_eq!(at_night.verdict, Verdict::Inconclusive);
    assert!(at_night.warnings.concat().contains("different load") && at_night.costs().next().is_none());

    let by_day = compare([&reading(&at_ease(), 500.0), &reading(&at_ease(), 5_000.0)]);
    assert_eq!((by_day.verdict, by_day.warnings.len()), (Verdict::NoChange, 1));

    // Aggregating in the source's chain leaves fewer records to count.
    let combined = at_ease().named(SOURCE, "Source: orders[1] -> LocalGroupAggregate[2]");
    assert_eq!(compare([&before, &reading(&combined, 50.0)]).verdict, Verdict::Better);
}

#[test]
fn a_cause_that_only_fell_under_its_threshold_has_not_gone() {
    let syncing = |job: JobBuilder, ms: u64| job.checkpoints(12, |_, row| row.at(JOIN).sync(ms));
    let before = syncing(JobBuilder::new(), 62 * SECOND);
    let chance = of(&before, &syncing(JobBuilder::new(), 58 * SECOND));
    assert_eq!((chance.verdict, fate(&chance, Kind::SlowSync)), (Verdict::NoChange, Fate::Stayed));

    let hourly = JobBuilder::new().configure(|c| (c.interval, c.timeout) = (Some(Millis(HOUR)), Some(Millis(HOUR))));
    let roomier = of(&before, &syncing(hourly, 62 * SECOND));
    assert_eq!((roomier.verdict, fate(&roomier, Kind::SlowSync)), (Verdict::Better, Fate::Stayed));
    assert!(roomier.summary.contains("no longer harms the job"), "{}", roomier.summary);
}

#[test]
fn a_trouble_that_comes_and_goes_needs_a_calm_of_three_gaps() {
    let hourly =
        JobBuilder::new().checkpoints(19, |n, row| row.at(JOIN).sync(if n % 6 == 0 { 4 * MINUTE } else { 30 }));
    let [early, late] = [8, 24].map(|count| of(&hourly, &JobBuilder::new().wait(DAY).calm(count)));
    assert_eq!((early.verdict, fate(&early, Kind::SlowSync)), (Verdict::Inconclusive, Fate::Unconfirmed));
    assert_eq!((late.verdict, fate(&late, Kind::SlowSync)), (Verdict::Better, Fate::Gone));
}

#[test]
fn next_to_nothing_is_no_measure_of_a_size() {
    let holding = |bytes: u64| {
        JobBuilder::new().checkpoints(8, |_, row| {
            let bytes = if row.operator == JOIN && row.index == 0 { bytes } else { 0 };
            row.hold(bytes);
            row.upload(40, bytes);
        })
    };
    let tiny = of(&holding(40), &holding(84_000));
    assert!(!tiny.summary.contains(';') && tiny.costs().next().is_none(), "{}", tiny.summary);
    assert!(of(&holding(40), &holding(GIB)).summary.ends_with("they are 1.0 GiB instead of 40 B"));
    assert!(of(&holding(GIB), &holding(3 * GIB)).summary.ends_with("they are 3.0× larger"));
}

#[test]
fn blocking_that_is_less_than_align_is_explained() {
    let queued = JobBuilder::new().checkpoints(8, |_, row| {
        row.at(JOIN).queue(MINUTE);
        row.at(SINK).queue(MINUTE);
    });
    let is_explained = |job: &JobBuilder| of(job, job).notes.concat().contains("Blocking is less than align");
    assert_eq!([&queued, &backpressured_at(JOIN)].map(is_explained), [true, false]);
}

#[test]
fn a_forecast_is_held_against_the_side_that_has_its_setting() {
    let mut before = side(&backpressured_at(JOIN));
    before.diagnosis.findings[0].forecast = Some(Forecast {
        setting: "execution.checkpointing.unaligned.enabled: true".to_owned(),
        duration: Millis(SECOND)..=Millis(3 * SECOND),
        persisted: Bytes(0)..=Bytes(GIB),
    });
    assert_eq!(compare([&before, &side(&at_ease())]).forecast, None);
    let unaligned = side(&at_ease().configure(|config| config.unaligned = true));
    let figures = compare([&before, &unaligned]).forecast.unwrap().figures;
    assert_eq!(figures.map(|figure| figure.position()), [Some("above"), Some("within")]);
}
