//! A thread dump stops a JVM, so a flame graph goes first, and a long pause needs the user's consent.

use barrierscope::analysis::dump_pause::Heap;
use barrierscope::model::{Bytes, Job, Millis, Process};
use serde_json::json;
use wiremock::ResponseTemplate;

use crate::support::Answers;
use crate::support::fake_flink::FakeFlink;
use crate::support::window::Window;

fn cluster(has_flame_graphs: bool, heap_used_gib: u64) -> FakeFlink {
    let mut answers = Answers::of("hot-key-2.3.0");
    answers.set_option("rest.flamegraph.enabled", &has_flame_graphs.to_string());
    let flink = FakeFlink::serve(answers);
    let thread = json!({"threadName": "aggregate (6/6)#0", "stringifiedThreadInfo": "\"aggregate (6/6)#0\" Id=1 RUNNABLE\n\tat a.B.c(B)\n"});
    let frame = json!({"name": "com.shop.Sum.add:7", "value": 9, "children": []});
    flink.state().gate = Box::new(move |request| {
        let answer = match request.url.path() {
            path if path.ends_with("/thread-dump") => json!({"threadInfos": [thread]}),
            path if path.ends_with("/flamegraph") => {
                json!({"endTimestamp": 1, "data": {"name": "root", "value": 9, "children": [frame]}})
            }
            "/taskmanagers/tm-2/metrics" | "/jobmanager/metrics" => {
                let metric = |name: &str, gib: u64| json!({"id": format!("Status.JVM.Memory.Heap.{name}"), "value": (gib << 30).to_string()});
                json!([metric("Used", heap_used_gib), metric("Max", 32)])
            }
            _ => return None,
        };
        Some(ResponseTemplate::new(200).set_body_json(answer))
    });
    flink
}

fn dumps(flink: &FakeFlink) -> usize {
    flink.take_paths().iter().filter(|path| path.ends_with("/thread-dump")).count()
}

/// Once the heap in use is known.
fn window_on(flink: &FakeFlink, heap: &str) -> Window {
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Data skew: ");
    window.click("TaskManagers");
    window.wait_until("the heap", |window| window.texts("tm-2 | ").iter().any(|row| row.contains(heap)));
    window.click("Checkpoints");
    window
}

#[test]
fn its_stack_is_a_flame_graph_where_the_cluster_has_them() {
    let flink = cluster(true, 1);
    let mut window = window_on(&flink, "1.0 GiB");
    window.click("Its stack");
    window.wait_for("Frame com.shop.Sum.add");
    assert_eq!(dumps(&flink), 0);
    window.click("Thread dump");
    window.wait_for("Stack of aggregate (6/6)");
    assert_eq!(dumps(&flink), 1);
}

#[test]
fn every_way_to_a_long_pause_asks_first_and_gives_the_figure() {
    let flink = cluster(false, 16);
    let mut window = window_on(&flink, "16.0 GiB");
    let decline = |window: &mut Window, process: &str| {
        window.wait_for(&format!("Pause {process} for about 3.1 s?"));
        assert!(window.shows("which has 16.0 GiB in use"));
        window.click("Not now");
    };
    window.click("Its stack");
    decline(&mut window, "tm-2");
    window.click("Take a thread dump");
    decline(&mut window, "tm-2");
    window.click("JobManager");
    window.click("Threads");
    window.wait_for("It pauses the JVM for about 3.1 s");
    window.click("Take a thread dump");
    decline(&mut window, "JobManager");
    window.click("Checkpoints");
    window.hover("Bar of aggregate 5");
    window.node("Bar of aggregate 5").click_secondary();
    window.settle();
    window.click("Its thread in a dump");
    assert_eq!(dumps(&flink), 0);

    window.click("Take the dump");
    window.wait_for("Stack of aggregate (6/6)");
    window.click("Take another");
    decline(&mut window, "tm-2");
    assert!(window.shows("Stack of aggregate (6/6)"));
    assert_eq!(dumps(&flink), 1);
}

#[test]
fn a_heap_that_was_not_sampled_counts_as_full_and_an_unknown_one_as_too_large() {
    let (mut job, process) = (Answers::of("hot-key-2.3.0").open().job(), Process::TaskManager("tm-2".into()));
    job.machines.latest.clear();
    assert_eq!(Heap::of(&process, &job), Heap::AtMost(Bytes((1_024 + 128) << 20)));
    assert!(Heap::of(&process, &Job::default()).dump_needs_consent());
    let [small, large] = [2_600 << 20, 4_813 << 20].map(|bytes| Heap::InUse(Bytes(bytes)));
    assert_eq!((small.dump_needs_consent(), large.dump_needs_consent()), (false, true));
    assert_eq!(large.dump_pause(), Some(Millis(900)));
}
