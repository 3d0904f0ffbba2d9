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

#[test]
fn finding_out_why_asks_first_shows_that_it_goes_on_and_leads_to_the_threads() {
    let mut answers = Answers::of("stuck-subtask-2.3.0");
    answers.set_option("rest.flamegraph.enabled", "false");
    let (flink, frames) = (
        FakeFlink::serve(answers),
        "\n\tat java.net.SocketInputStream.read(SocketInputStream.java:1)\n\tat com.shop.Orders.write(Orders.java:88)\n",
    );
    let thread = json!({"threadName": "write-db (3/6)#0", "stringifiedThreadInfo": format!("\"write-db (3/6)#0\" Id=1 RUNNABLE{frames}")});
    flink.state().gate = Box::new(move |request| {
        let answer = match request.url.path() {
            path if path.ends_with("/thread-dump") => json!({"threadInfos": [thread]}),
            path if path.starts_with("/taskmanagers/") && path.ends_with("/metrics") => {
                json!([{"id": "Status.JVM.Memory.Heap.Used", "value": (16_u64 << 30).to_string()}])
            }
            _ => return None,
        };
        Some(ResponseTemplate::new(200).set_body_json(answer))
    });
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Find out why");
    window.click("TaskManagers");
    window.wait_for("16.0 GiB");
    window.click("Checkpoints");
    window.click("Find out why");
    window.wait_for("for about 3.1 s?");
    window.click("Not now");
    assert_eq!(dumps(&flink), 0);

    window.click("Find out why");
    window.click("Take the dumps");
    assert!(window.shows("Finding out why…"));
    window.wait_for("What it was doing · ");
    assert!(window.shows("com.shop.Orders.write:88") && dumps(&flink) > 0);
    window.wait_until("its end", |window| !window.shows("out why"));
    window.click("The threads");
    window.wait_for("Marked: \tat com.shop.Orders.write");
    assert_eq!(dumps(&flink), 0);
}

#[test]
fn a_connection_keeps_what_stacks_may_be_taken_unasked() {
    let (flink, mut window) = (FakeFlink::of("healthy-2.3.0"), Window::launch(barrierscope::gui::Opening::Nothing));
    window.click("Add connection…");
    window.type_into("URL", &flink.url());
    window.click("Stacks");
    window.click("Take flame graphs of suspects");
    window.click("Take thread dumps of suspects");
    window.click("Save");
    let settings = barrierscope::store::SettingsFile::in_folder(window.restart().folder.path()).load().unwrap();
    let options = &settings.connections[0].options;
    assert!(options.skips_flame_graphs && options.allows_thread_dumps);
}
