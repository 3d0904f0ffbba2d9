use crate::analysis::diagnosis::builder::*;
use crate::analysis::diagnosis::wanted_stacks;
use crate::analysis::stacks::tests::{IDLE, PARK, RECORD, SOCKET};
use crate::model::{Process, Threads};

const COMMIT: &str = "org.apache.flink.streaming.runtime.tasks.StreamTask.notifyCheckpointComplete";

fn backpressured() -> JobBuilder {
    let job = JobBuilder::new().named(JOIN, "enrich").calm(20).checkpoints(20, |_, row| row.at(JOIN).queue(4 * MINUTE));
    job.load(SOURCE, 0.1, 0.9).load(JOIN, 1.0, 0.0)
}

#[test]
fn without_stacks_the_finding_asks_for_them_and_with_them_it_names_the_code() {
    assert!(backpressured().first().lacks_stacks);
    assert_eq!(wanted_stacks(&backpressured().build()).unwrap().suspect.operator.as_deref(), Some(JOIN));

    let job = backpressured().stacks(JOIN, &[(94, SOCKET), (6, IDLE)]);
    let first = job.first();
    assert!(
        first.summary.ends_with("waiting on a socket in Geo.find") && first.advice.contains("async I/O"),
        "{first:?}"
    );
    assert!(!first.lacks_stacks && wanted_stacks(&job.build()).is_none());
}

#[test]
fn stacks_count_through_their_incident_and_not_in_the_next() {
    let slow = |job: JobBuilder, count| {
        job.checkpoints(count, |_, row| row.at(JOIN).queue(4 * MINUTE)).load(SOURCE, 0.1, 0.9).load(JOIN, 1.0, 0.0)
    };
    let seen = || backpressured().stacks(JOIN, &[(100, SOCKET)]);
    assert!(slow(seen(), 25).first().trace.is_some());
    assert!(slow(seen().calm(22), 5).first().trace.is_none());
}

#[test]
fn the_stacks_overrule_a_guess() {
    let first = backpressured().stacks(JOIN, &[(100, &format!("{SOCKET} {COMMIT}"))]).first();
    assert!(first.kind == Kind::BlockedTask && !first.advice.contains("unaligned.enabled"), "{first:?}");
}

#[test]
fn ordinary_work_outside_the_slow_phase_is_not_blamed_for_it() {
    let job = JobBuilder::new().checkpoints(10, |_, row| row.at(JOIN).sync(4 * MINUTE));
    let first = job.stacks(JOIN, &[(100, &format!("com.shop.Score.map {RECORD}"))]).first();
    assert!(first.trace.is_none() && first.lacks_stacks && first.evidence.contains("missed"), "{first:?}");
}

#[test]
fn one_that_waits_for_buffers_is_a_victim_and_the_search_goes_on_after_it() {
    let waiting = format!("{PARK} org.apache.flink.runtime.io.network.buffer.LocalBufferPool.requestMemorySegment");
    let job = backpressured().stacks(JOIN, &[(100, &waiting)]);
    assert_eq!((job.first().kind, job.first().place.operator.as_deref()), (Kind::Unexplained, Some(SINK)));
    assert_eq!(wanted_stacks(&job.build()).unwrap().suspect.operator.as_deref(), Some(SINK));
    let slow_again =
        job.checkpoints(1, |_, row| row.at(JOIN).queue(4 * MINUTE)).load(SOURCE, 0.1, 0.9).load(JOIN, 1.0, 0.0);
    let first = slow_again.stacks(SINK, &[(100, SOCKET)]).first();
    assert_eq!((first.kind, first.place.operator.as_deref()), (Kind::Backpressure, Some(SINK)));
}

#[test]
fn kryo_in_the_upload_threads_is_not_slow_storage() {
    let job = JobBuilder::new().checkpoints(10, |_, row| row.at(JOIN).upload(8 * MINUTE, GIB));
    assert_eq!(wanted_stacks(&job.build()).unwrap().suspect.threads, Threads::Uploads);
    let kinds = ["com.esotericsoftware.kryo.Kryo.writeObject", SOCKET]
        .map(|top| job.clone().threads(Threads::Uploads, &[(4, top)]).first().kind);
    assert_eq!(kinds, [Kind::SlowSerialization, Kind::SlowStorage]);
}

#[test]
fn stacks_are_timed_to_the_slow_phase_of_the_next_checkpoint() {
    let job = JobBuilder::new().checkpoints(10, |_, row| {
        row.at(SOURCE).wait(MINUTE);
        row.at(JOIN).sync(4 * MINUTE);
    });
    let job = job.build();
    let phase = wanted_stacks(&job).unwrap().moment.next(job.as_of, Millis(5 * SECOND)).unwrap();
    let seconds = [phase.start(), phase.end()].map(|time| time.since(job.checkpoints[9].key.triggered_at).0 / SECOND);
    assert_eq!(seconds, [11 * 60, 15 * 60]);
}

#[test]
fn the_mailbox_tells_a_blocked_source_from_a_slow_coordinator() {
    let late = JobBuilder::new()
        .checkpoints(10, |_, row| row.at(SOURCE).wait(4 * MINUTE))
        .wait(20 * SECOND)
        .load(SOURCE, 0.45, 0.0);
    let [free, blocked] =
        [2, 4 * MINUTE].map(|ms| late.clone().gauges(SOURCE, |gauges| gauges.mailbox_latency = Some(Millis(ms))));
    assert_eq!((free.first().kind, blocked.first().kind), (Kind::SlowCoordinator, Kind::BlockedTask));
    assert_eq!(wanted_stacks(&free.build()).unwrap().processes, [Process::JobManager]);
}

#[test]
fn the_first_finding_says_how_far_the_source_is_behind_and_what_a_restart_would_replay() {
    let job = backpressured().gauges(SOURCE, |gauges| {
        (gauges.pending_records, gauges.source_records_per_second) = (Some(2_300_000), Some(1_000.0))
    });
    let evidence = job.first().evidence;
    assert!(
        evidence.contains("2,300,000 records behind") && evidence.contains("4 min 10 s of work, about 250,000 records"),
        "{evidence}"
    );
}

#[test]
fn a_connector_gets_advice_for_a_sink_and_not_for_the_jobs_own_code() {
    let sink = "org.apache.flink.streaming.api.operators.StreamSink.processElement com.shop.Parse.flatMap";
    let advice = |top: &str| backpressured().stacks(JOIN, &[(100, &format!("{top} {sink}"))]).first().advice;
    for (top, wanted) in [
        (
            "sun.nio.ch.Net.poll org.apache.flink.connector.jdbc.FieldNamedPreparedStatementImpl.executeBatch",
            "Write in larger batches",
        ),
        ("java.lang.Thread.sleep software.amazon.awssdk.RetryableStage.execute", "A library sleeps"),
        (
            "jdk.internal.misc.Unsafe.park org.apache.paimon.compact.CompactFutureManager.obtainCompactResult",
            "Let Paimon",
        ),
        (
            "jdk.internal.misc.Unsafe.park java.util.concurrent.locks.ReentrantLock.lock org.apache.flink.connector.jdbc.Out.write",
            "A connector holds",
        ),
    ] {
        assert!(advice(top).starts_with(wanted) && !advice(top).contains("async I/O"), "{}", advice(top));
    }
}

#[test]
fn the_jobmanagers_routine_cleanup_is_not_a_slow_coordinator() {
    let late = JobBuilder::new().checkpoints(10, |_, row| row.at(SOURCE).wait(4 * MINUTE)).load(SOURCE, 0.1, 0.0);
    let cleaning = "sun.nio.ch.Net.poll org.apache.flink.runtime.checkpoint.CheckpointsCleaner.cleanup";
    let listing = format!("{SOCKET} org.apache.flink.runtime.source.coordinator.SourceCoordinator.toBytes");
    assert_eq!(late.clone().threads(Threads::Coordinators, &[(3, cleaning)]).first().trace, None);
    assert!(late.threads(Threads::Coordinators, &[(12, cleaning), (3, &listing)]).first().summary.contains("Geo.find"));
}

#[test]
fn a_dump_that_is_cut_short_still_names_the_code_and_overrules_nothing() {
    let job = JobBuilder::new().checkpoints(10, |_, row| row.at(SINK).flush(4 * MINUTE));
    let mut job = job.stacks(SINK, &[(3, SOCKET)]).build();
    std::sync::Arc::make_mut(&mut job.profiles[0]).stacks[0].is_cut = true;
    let first = crate::analysis::diagnosis::diagnose(&job).findings.remove(0);
    assert!(
        first.kind == Kind::SlowFlush && first.summary.contains("Geo.find") && first.evidence.contains("max-depth"),
        "{first:?}"
    );
}

#[test]
fn an_async_function_that_blocks_is_not_told_to_use_async_io() {
    let stack = format!("{SOCKET} org.apache.flink.streaming.api.operators.async.AsyncWaitOperator.processElement");
    let advice = backpressured().stacks(JOIN, &[(100, &stack)]).first().advice;
    assert!(advice.starts_with("asyncInvoke") && !advice.contains("with async I/O"), "{advice}");
}

#[test]
fn the_cure_is_for_what_the_stacks_show_and_not_for_what_the_operator_is_called() {
    let advice =
        |name: &str, stacks: &[(u64, &str)]| backpressured().named(JOIN, name).stacks(JOIN, stacks).first().advice;
    let (reads, writes) = ("org.rocksdb.RocksDB.get", "org.rocksdb.RocksDB.put");
    assert!(advice("GroupAggregate[4]", &[(9, "com.shop.Hash.eval")]).starts_with("Make that code cheaper"));
    assert!(advice("GroupAggregate[4]", &[(9, reads)]).starts_with("Set table.exec.mini-batch"));
    let sliding = advice("SlidingEventTimeWindows", &[(6, writes), (4, reads)]);
    assert!(
        sliding.starts_with("Each record updates every sliding window") && !sliding.contains("stalls"),
        "{sliding}"
    );
    let handing_over = format!("{PARK} java.util.concurrent.ArrayBlockingQueue.put com.shop.Publisher.invoke");
    assert!(advice("publish", &[(9, &handing_over)]).starts_with("Speed up the thread that empties"));
}

#[test]
fn once_one_subtask_is_the_suspect_its_own_flame_graph_is_wanted() {
    let job = backpressured().option("rest.flamegraph.enabled", "true").stacks(JOIN, &[(30, SOCKET), (70, IDLE)]);
    let hot = job.load(JOIN, 0.2, 0.0).busiest(JOIN, 5, 6);
    assert_eq!((hot.first().trace, wanted_stacks(&hot.build()).unwrap().suspect.subtask), (None, Some(5)));
}
