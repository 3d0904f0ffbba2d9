use super::*;
use crate::model::{FlameFrame, FlameGraph, Suspect, Thread, Threads, Timestamp};

pub const PARK: &str = "jdk.internal.misc.Unsafe.park java.util.concurrent.locks.LockSupport.parkNanos";
pub const RECORD: &str = "org.apache.flink.streaming.runtime.tasks.StreamTask.processInput";
pub const IDLE: &str = "jdk.internal.misc.Unsafe.park org.apache.flink.streaming.runtime.tasks.mailbox.MailboxProcessor.processMailsWhenDefaultActionUnavailable";
pub const SOCKET: &str =
    "sun.nio.ch.Net.poll org.postgresql.jdbc.PgStatement.execute com.shop.Geo.find:88 com.shop.Enrich.map:41";

fn thread(name: &str, state: &str, frames: &str) -> Thread {
    let frames = frames.split(' ').map(str::to_owned).collect();
    Thread {
        name: name.to_owned(),
        state: state.to_owned(),
        frames,
        text: String::new(),
        task: None,
        lock_holder: None,
        id: None,
    }
}

fn of_folder(folder: Folder) -> Profile {
    let suspect = Suspect { threads: Threads::Tasks, operator: None, subtask: None };
    let (method, Folder { frames, stacks, .. }) = (ProfileMethod::FlameGraph, folder);
    Profile { at: Timestamp(0), suspect, method, processes: Vec::new(), frames, stacks, problem: None }
}

/// Each stack is its frames, innermost first and with spaces between them.
pub fn profile(stacks: &[(u64, &str)]) -> Profile {
    let mut folder = Folder::default();
    for &(samples, frames) in stacks {
        (0..samples).for_each(|_| folder.add_thread(&thread("", "RUNNABLE", frames), None));
    }
    of_folder(folder)
}

fn flame(stacks: &[(u64, &str)]) -> FlameGraph {
    let (mut levels, mut start) = (vec![Vec::new(); 8], 0);
    for &(samples, frames) in stacks {
        for (level, name) in levels[1..].iter_mut().zip(frames.rsplit(' ')) {
            level.push(FlameFrame { name: name.to_owned(), start, samples });
        }
        start += samples;
    }
    FlameGraph { ended_at: Timestamp(0), levels }
}

#[test]
fn a_blocking_call_names_the_jobs_innermost_frame_its_system_and_its_share() {
    let reading = read(&profile(&[(94, SOCKET), (6, IDLE)]), None).unwrap();
    assert_eq!((reading.activity, reading.system), (Activity::AwaitingSocket, Some("PostgreSQL")));
    assert_eq!((reading.place.as_deref(), reading.trace.blamed()), (Some("Geo.find"), Some("com.shop.Geo.find:88")));
    assert_eq!(reading.trace.share, "94 of 100 samples");
    assert_eq!(read(&profile(&[(9, IDLE)]), None), None);
}

#[test]
fn a_wait_is_put_down_to_what_called_it_and_not_to_what_lies_further_out() {
    let mailbox = "org.apache.flink.streaming.runtime.tasks.mailbox.MailboxExecutorImpl.yield";
    let queue = "org.apache.flink.streaming.api.operators.async.AsyncWaitOperator.addToWorkQueue";
    let pool = "org.apache.flink.runtime.io.network.buffer.LocalBufferPool.requestMemorySegment";
    for (frames, activity) in [
        (format!("{PARK} {mailbox} {queue}"), Activity::AsyncQueueFull),
        (format!("{PARK} com.shop.OrderQueue.write {mailbox} {queue}"), Activity::Sleeping),
        (
            "java.io.FileOutputStream.writeBytes org.apache.logging.log4j.Logger.warn com.shop.Audit.map".to_owned(),
            Activity::Logging,
        ),
        (
            "java.util.regex.Pattern$Slice.match java.util.regex.Matcher.find com.shop.Scrub.filter".to_owned(),
            Activity::MatchingText,
        ),
        (
            "org.apache.flink.ListSerializer.deserialize org.apache.flink.state.RocksDBListState.get com.shop.Top.add"
                .to_owned(),
            Activity::ReadingState,
        ),
        (
            format!("{PARK} org.apache.commons.pool2.impl.LinkedBlockingDeque.takeFirst com.shop.Geo.find"),
            Activity::AwaitingPool,
        ),
        (format!("com.shop.Out.write {mailbox} {queue}"), Activity::Computing),
        (
            format!("{PARK} java.util.concurrent.CompletableFuture.get {pool} com.shop.Explode.flatMap"),
            Activity::AwaitingBuffers,
        ),
        (
            "com.shop.Score.map com.shop.Schema.read org.apache.flink.EventDeserializer.deserialize".to_owned(),
            Activity::Computing,
        ),
        (
            "com.shop.MoneySerializer.write com.esotericsoftware.kryo.Kryo.writeObject com.shop.Sum.add".to_owned(),
            Activity::Kryo,
        ),
    ] {
        assert_eq!(read(&profile(&[(1, &frames)]), None).unwrap().activity, activity, "{frames}");
    }
}

#[test]
fn an_upstream_function_of_the_chain_is_not_blamed_for_the_operator_after_it() {
    let stack =
        "org.rocksdb.RocksDB.get org.apache.flink.table.StreamingJoinOperator.processElement1 com.shop.Split.eval";
    assert_eq!(read(&profile(&[(1, stack)]), None).unwrap().place.unwrap(), "StreamingJoinOperator.processElement1");
}

#[test]
fn work_that_is_spread_over_helpers_is_put_down_to_their_caller() {
    let stacks =
        ["a", "b", "c"].map(|helper| format!("com.shop.Maths.{helper} com.shop.Model.score com.shop.Rank.map"));
    let reading = read(&profile(&stacks.each_ref().map(|stack| (30, stack.as_str()))), None).unwrap();
    assert_eq!((reading.activity, reading.place.unwrap().as_str()), (Activity::Computing, "Model.score"));
}

#[test]
fn a_lock_is_named_with_its_holder_though_that_is_at_work_as_long() {
    let (mut folder, holder) = (Folder::default(), thread("enrich (2/2)#0", "RUNNABLE", SOCKET));
    folder.add_thread(&thread("", "BLOCKED", "com.shop.Cache.get:12 com.shop.Enrich.map:41"), Some(&holder));
    folder.add_thread(&holder, None);
    let reading = read(&of_folder(folder), None).unwrap();
    assert_eq!((reading.activity, reading.place.as_deref()), (Activity::AwaitingLock, Some("Cache.get")));
    assert_eq!(reading.holder, Some(("enrich (2/2)#0".to_owned(), Some("Geo.find".to_owned()))));
}

#[test]
fn a_flame_graph_shows_a_synchronized_block_by_what_could_not_run() {
    let all = flame(&[(70, "com.shop.Cache.get com.shop.Enrich.map")]);
    for (running, activity) in [(flame(&[]), Activity::AwaitingLock), (all.clone(), Activity::Computing)] {
        let mut folder = Folder::default();
        folder.add_flame_graph(&all, Some(&running));
        assert_eq!(read(&of_folder(folder), None).unwrap().activity, activity);
    }
}

#[test]
fn a_huge_flame_graph_keeps_its_shares_in_few_stacks() {
    let scattered: Vec<String> = (0..20_000).map(|n| format!("com.shop.Rules.rule{n} com.shop.Rank.map")).collect();
    let stacks: Vec<(u64, &str)> =
        scattered.iter().map(|stack| (3, stack.as_str())).chain([(20_000, SOCKET)]).collect();
    let mut folder = Folder::default();
    folder.add_flame_graph(&flame(&stacks), None);
    assert!(folder.stacks.len() <= 400);
    let reading = read(&of_folder(folder), None).unwrap();
    assert_eq!(
        (reading.trace.share.as_str(), reading.second),
        ("60,000 of 80,000 samples", Some((Activity::AwaitingSocket, 20_000)))
    );
}

#[test]
fn a_library_that_no_list_has_is_told_from_the_jobs_code_by_its_package() {
    let stack = "sun.nio.ch.Net.poll io.obscure.db.Wire.read com.shop.geo.Dao.find:7 com.shop.Enrich.map:9 com.shop.Enrich.map:3";
    let trace = read(&profile(&[(1, stack)]), None).unwrap().trace;
    let lines: Vec<&str> = trace.lines.iter().map(|(_, line)| line.as_str()).collect();
    assert_eq!(lines, ["Net.poll", "… 1 frame", "com.shop.geo.Dao.find:7", "com.shop.Enrich.map:9"]);
}
