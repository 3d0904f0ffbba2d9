//! The forecast for a job of 400 subtasks an operator, with 40 TiB of incremental state on an object store.

use std::sync::Arc;

use crate::analysis::diagnosis::builder::*;
use crate::analysis::diagnosis::{Forecast, diagnose};
use crate::model::{Bytes, InputRates, Job, OperatorLoad};

const SUBTASKS: u32 = 400;
const MIB: u64 = 1 << 20;
const RECORD_BYTES: u64 = 500;
/// Records a second that one subtask of the join can take.
const CAPACITY: f64 = 200.0;
const OFFER: &str = "unaligned.enabled to true";

fn wide() -> JobBuilder {
    JobBuilder::new().parallelism(SUBTASKS)
}

/// Every subtask of the join has this long a queue, and uploads 1 GiB in 10 s unless `shape` says otherwise.
fn queueing(job: JobBuilder, queue_ms: u64, shape: impl Fn(&mut Row)) -> Job {
    let job = job.checkpoints(10, |_, row| {
        row.at(JOIN).queue(queue_ms);
        shape(row);
    });
    metered(job.load(SOURCE, 0.1, 0.9).load(JOIN, 1.0, 0.0).load(SINK, 0.1, 0.0), CAPACITY)
}

/// One subtask of the join reads all that it can, and each of the others at this rate.
fn metered(job: JobBuilder, peers_rate: f64) -> Job {
    let mut job = job.build();
    let load = Arc::make_mut(job.load.get_mut(JOIN).unwrap());
    load.rates =
        Some(InputRates { min: peers_rate, max: CAPACITY, sum: CAPACITY + peers_rate * f64::from(SUBTASKS - 1) });
    for subtask in &mut load.subtasks {
        subtask.bytes_in = subtask.records_in.map(|records| Bytes(records * RECORD_BYTES));
    }
    job
}

fn finding(job: &Job) -> Finding {
    let is_about_queues = |finding: &Finding| matches!(finding.kind, Kind::Backpressure | Kind::DataSkew);
    diagnose(job).findings.into_iter().find(is_about_queues).expect("backpressure")
}

fn forecast(job: &Job) -> Forecast {
    let finding = finding(job);
    finding.forecast.expect(&finding.advice)
}

#[track_caller]
fn assert_no_numbers(job: &Job, is_offered: bool, reason: &str) {
    let Finding { advice, forecast, .. } = finding(job);
    assert!(forecast.is_none() && advice.contains(OFFER) == is_offered && advice.contains(reason), "{advice}");
}

#[test]
fn what_remains_is_the_upload_and_what_is_added_is_the_queue() {
    let job = queueing(wide(), 4 * MINUTE, |_| ());
    let Forecast { setting, duration, persisted } = forecast(&job);
    assert_eq!(setting, "execution.checkpointing.unaligned.enabled: true");
    assert!(duration.contains(&Millis(10 * SECOND)) && duration.end().0 < 15 * SECOND, "{duration:?}");
    // 400 subtasks each read 200 records of 500 bytes a second, for 240 s.
    assert!(persisted.contains(&Bytes(9_600_000_000)) && persisted.end().0 <= 3 * persisted.start().0);
    let advice = finding(&job).advice;
    assert!(
        advice.contains("after a recovery. Expect checkpoints of 4.5 to 12 s, with 5.2 to 14 GiB more each."),
        "{advice}"
    );
}

#[test]
fn a_hot_key_adds_only_its_own_queue() {
    let job = wide().checkpoints(10, |_, row| {
        if row.index == 5 {
            row.at(JOIN).queue(5 * MINUTE);
        }
    });
    let job = metered(job.load(SOURCE, 0.1, 0.9).load(JOIN, 0.1, 0.0).busiest(JOIN, 5, 10), CAPACITY / 10.0);
    assert!(forecast(&job).persisted.contains(&Bytes(300 * 200 * RECORD_BYTES)));
}

#[test]
fn a_long_upload_counts_although_the_hot_subtask_hides_it() {
    let job = wide().checkpoints(10, |_, row| match row.index {
        5 => row.at(JOIN).queue(5 * MINUTE),
        77 => row.at(JOIN).upload(90 * SECOND, 9 * GIB),
        _ => (),
    });
    let job = metered(job.load(SOURCE, 0.1, 0.9).load(JOIN, 0.1, 0.0).busiest(JOIN, 5, 10), CAPACITY / 10.0);
    assert!(forecast(&job).duration.contains(&Millis(90 * SECOND)));
}

#[test]
fn no_more_is_added_than_the_buffers_hold() {
    let job = queueing(wide().option("taskmanager.memory.segment-size", "4kb"), 4 * MINUTE, |_| ());
    // At most 808 buffers at each end of the edge.
    assert!(forecast(&job).persisted.start().0 < 400 * 2 * 808 * 4_096);
}

#[test]
fn they_are_not_offered_where_something_else_takes_the_time() {
    let slow_storage = queueing(wide(), 5 * MINUTE, |row| row.at(JOIN).upload(2 * MINUTE, 10 * MIB));
    assert_no_numbers(&slow_storage, false, "will not help: the storage is too slow");
    let forward = queueing(wide().edge(JOIN, "FORWARD"), 4 * MINUTE, |_| ());
    assert_no_numbers(&forward, false, "Flink keeps the edges into Join");
}

#[test]
fn a_flush_and_a_commit_further_on_stay_in_the_forecast() {
    let flush = queueing(wide(), 4 * MINUTE, |row| row.at(SINK).flush(MINUTE));
    assert!(forecast(&flush).duration.contains(&Millis(MINUTE)));
    let commit = queueing(wide(), 6 * MINUTE, |row| row.at(SINK).wait(MINUTE));
    assert!(forecast(&commit).duration.contains(&Millis(MINUTE)));
}

#[test]
fn a_small_upload_to_an_object_store_shows_its_latency_and_not_its_speed() {
    for (ms, bytes) in [(900, 200 << 10), (3, 900)] {
        let job = queueing(wide(), 4 * MINUTE, |row| row.at(JOIN).upload(ms, bytes));
        assert_no_numbers(&job, true, "uploads too little to show");
    }
}

#[test]
fn there_are_no_numbers_without_their_inputs() {
    let mut job = queueing(wide(), 4 * MINUTE, |_| ());
    let load = Arc::make_mut(job.load.get_mut(JOIN).unwrap());
    load.rates = None;
    load.subtasks.iter_mut().for_each(|subtask| subtask.records_per_second = Some(1_000.0));
    assert_no_numbers(&job, true, "present throughput");

    let expiring = wide().calm(3).failures(5, FailureKind::Expired, |row| row.at(JOIN).queue(12 * MINUTE));
    assert_no_numbers(&metered(expiring.load(SOURCE, 0.1, 0.9).load(JOIN, 1.0, 0.0), CAPACITY), true, "Too few");

    let windows = queueing(wide().named(JOIN, "WindowJoin[4]"), 4 * MINUTE, |_| ());
    assert_no_numbers(&windows, true, "fires its timers");
}

#[test]
fn an_aligned_timeout_is_part_of_the_setting() {
    let job = queueing(wide().configure(|config| config.aligned_timeout = Some(Millis(MINUTE))), 4 * MINUTE, |_| ());
    assert!(forecast(&job).setting.ends_with("aligned-checkpoint-timeout: 0"));
    assert!(finding(&job).advice.contains("aligned-checkpoint-timeout to 0 with it. Expect"));
}

#[test]
fn a_wait_that_may_be_one_long_call_is_promised_nothing() {
    let sudden = queueing(wide(), 4 * MINUTE, |row| {
        row.at(JOIN).queue(0);
        row.at(JOIN).wait(4 * MINUTE);
    });
    assert_no_numbers(&sudden, true, "is in one long call");
}

#[test]
fn long_calls_further_up_count_against_the_gain() {
    let job = wide().checkpoints(10, |_, row| {
        row.at(JOIN).queue(3 * MINUTE);
        row.at(SINK).queue(MINUTE);
    });
    let job = job.load(SOURCE, 0.1, 0.9).load(JOIN, 0.3, 0.7).load(SINK, 1.0, 0.0);
    let with_latency = |ms| {
        let job = job.clone().gauges(JOIN, |gauges| gauges.mailbox_latency = Some(Millis(ms)));
        let mut job = metered(job, CAPACITY);
        job.runs.latest.load.insert(SINK.into(), {
            let (join, mut sink) = (&job.runs.latest.load[JOIN], OperatorLoad::clone(&job.runs.latest.load[SINK]));
            sink.subtasks.iter_mut().for_each(|subtask| subtask.bytes_in = join.subtasks[0].bytes_in);
            Arc::new(OperatorLoad { rates: join.rates, ..sink })
        });
        job
    };
    assert!(forecast(&with_latency(20)).duration.end().0 < 20 * SECOND);
    assert!(forecast(&with_latency(15 * SECOND)).duration.contains(&Millis(20 * SECOND)));
    assert_no_numbers(&with_latency(2 * MINUTE), true, "do not show by how much");
    assert_no_numbers(&with_latency(4 * MINUTE), false, "the long calls in Join");
}
