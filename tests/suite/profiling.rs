//! What is asked of a cluster for the sake of stacks, and what is kept of it.

use std::sync::Arc;

use barrierscope::analysis::diagnosis::diagnose;
use barrierscope::flink::{Address, Client, ConnectionOptions, Target};
use barrierscope::store::{Recording, WatchedJob};
use barrierscope::watch::{Depth, Interest, JobOrigin, Keeping, LiveJob, read_live, read_live_with, watch_job};
use serde_json::json;

use crate::support::fake_flink::FakeFlink;
use crate::support::{Answers, test_file, wait_until};

fn troubled() -> FakeFlink {
    FakeFlink::serve(Answers::read(&test_file("causes/blocking-call.json.gz")))
}

fn client(flink: &FakeFlink, skips_flame_graphs: bool, allows_thread_dumps: bool) -> Client {
    let options = ConnectionOptions { skips_flame_graphs, allows_thread_dumps, ..ConnectionOptions::default() };
    Client::new(Target { options, ..flink.url().parse::<Address>().unwrap().into() })
}

fn read(flink: &FakeFlink, client: Client) -> Recording {
    flink.runtime.block_on(read_live(client, None, Depth::Diagnosis)).unwrap()
}

fn read_with_dumps(flink: &FakeFlink) -> Recording {
    flink.runtime.block_on(read_live_with(client(flink, true, false), None, Depth::Diagnosis, Some(|_| ()))).unwrap()
}

/// Flame graphs and thread dumps, since the last call.
fn asked_for(flink: &FakeFlink) -> [usize; 2] {
    let paths = flink.take_paths();
    ["/flamegraph", "/thread-dump"].map(|ending| paths.iter().filter(|path| path.ends_with(ending)).count())
}

#[test]
fn by_default_only_a_troubled_jobs_flame_graph_is_taken_where_the_cluster_has_them() {
    let flink = troubled();
    let first = diagnose(&read(&flink, client(&flink, false, false)).job()).findings.remove(0);
    assert!(first.trace.unwrap().blamed().unwrap().contains("ServiceClient.get"));
    assert_eq!(asked_for(&flink), [2, 0]);

    assert!(diagnose(&read(&flink, client(&flink, true, true)).job()).findings[0].lacks_stacks);
    flink.state().answers.set_option("rest.flamegraph.enabled", "false");
    read(&flink, client(&flink, false, false));
    assert_eq!(asked_for(&flink), [0, 0]);

    let healthy = FakeFlink::of("healthy-2.3.0");
    read_with_dumps(&healthy);
    assert_eq!(asked_for(&healthy), [0, 0]);
}

#[test]
fn of_a_thread_dump_only_the_suspects_threads_are_kept() {
    let flink = troubled();
    let recording = read_with_dumps(&flink);
    let dumps = recording.answers(|path| path.contains("/thread-dump"), usize::MAX).unwrap();
    assert!(!dumps.is_empty());
    for dump in dumps {
        let dump: serde_json::Value = serde_json::from_str(&dump.unpack().unwrap().body).unwrap();
        let threads = dump["threadInfos"].as_array().unwrap();
        assert!(threads.iter().all(|thread| thread["threadName"].as_str().unwrap().starts_with("add-price")), "{dump}");
    }
}

#[test]
fn a_large_heap_is_dumped_once_and_one_that_would_stop_for_long_never() {
    for (heap_gib, dumps) in [(8_u64, 1), (100, 0)] {
        let flink = troubled();
        let mut state = flink.state();
        let metrics = state
            .answers
            .by_path
            .iter_mut()
            .filter(|(path, _)| path.starts_with("/taskmanagers/") && path.contains("?get="));
        metrics.for_each(|(_, answer)| {
            *answer = json!([{"id": "Status.JVM.Memory.Heap.Used", "value": (heap_gib << 30).to_string()}])
        });
        drop(state);
        let job = read_with_dumps(&flink).job();
        assert_eq!(asked_for(&flink)[1], dumps * job.profiles[0].processes.len());
        assert_eq!(diagnose(&job).findings[0].evidence.contains("would stop"), dumps == 0);
    }
}

#[test]
fn a_recorder_takes_dumps_only_on_the_click_and_then_has_had_enough() {
    let (flink, folder, interest) = (troubled(), tempfile::tempdir().unwrap(), Interest::default());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let job = WatchedJob { id: flink.state().answers.job.replace("/jobs/", ""), name: String::new(), follows: false };
    let (client, keeping) = (client(&flink, true, false), Keeping::Named(folder.path().join("recording")));
    let live = LiveJob { client: client.clone(), job, keeping, interest: interest.clone() };
    let feed = watch_job(runtime.handle(), Arc::new(|| ()), JobOrigin::Live(live));
    let first = || feed.latest().loaded.and_then(|(job, _)| diagnose(&job).findings.into_iter().next());
    assert!(wait_until(|| feed.latest().is_sampled && first().is_some_and(|first| first.lacks_stacks)));
    assert_eq!(asked_for(&flink), [0, 0]);

    interest.find_out_why();
    assert!(wait_until(|| first().is_some_and(|first| first.trace.is_some()) && !interest.is_finding_out_why()));
    assert!(asked_for(&flink)[1] > 0);
    interest.find_out_why();
    assert!(wait_until(|| !interest.is_finding_out_why()));
    assert_eq!(asked_for(&flink), [0, 0]);
}
