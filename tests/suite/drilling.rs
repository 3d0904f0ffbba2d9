//! The graph, exceptions, machines, logs and flame graphs, on real captures.

use barrierscope::analysis::shared_failures::failed_together;
use barrierscope::flink::{Answer, Log, LogFile, LoggedFailure, Zone, decode};
use barrierscope::model::{JobListing, JobState, Process, Text, Timestamp};
use eframe::egui::{Key, Modifiers};
use proptest::prelude::*;
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::fake_flink::FakeFlink;
use crate::support::window::Window;
use crate::support::{Answers, capture, open, seeded, test_file};

const HOUR_MS: i64 = 3_600_000;

fn stamp(at_ms: i64, offset_ms: i64) -> String {
    jiff::Timestamp::from_millisecond(at_ms + offset_ms).unwrap().strftime("%Y-%m-%d %H:%M:%S,%3f").to_string()
}

fn log_of(text: &str, modified_at: &[i64]) -> Log {
    let file = LogFile {
        name: String::new(),
        path: String::new(),
        bytes: None,
        modified_at: modified_at.iter().copied().map(Timestamp).collect(),
    };
    Log::new(file, text.into(), Some(HOUR_MS))
}

fn answer(body: String) -> Answer {
    Answer { path: String::new(), fetched_at: Timestamp(0), http_status: 200, body }
}

#[test]
fn links_lead_from_the_banner_to_records_and_machines_and_back() {
    let answers = Answers::of("hot-key-2.3.0");
    let totals = &answers.by_path[&format!("{}/vertices/{}", answers.job, answers.vertex_id("aggregate"))]["subtasks"]
        [5]["metrics"];
    let mut window = Window::on_file(&capture("hot-key-2.3.0"));
    window.click("aggregate subtask 5");
    let row = window.wait_for("subtask 5 | running | tm-2 | 1 | ").replace(',', "");
    assert!(row.contains(&format!(" | {} | {} | ", totals["read-records"], totals["write-records"])), "{row}");
    assert!(window.wait_for("Operator aggregate, bottleneck").contains("100% busy"));
    assert!(window.shows("Skew, the largest over the average: records in"));
    window.click("Schedule");
    window.wait_for("subtask 5 | tm-2 | ");

    window.click("Open tm-2");
    window.wait_for("Trend of Heap in use");
    assert!(window.wait_for("tm-2 | 127.0.0.3 | 2 / 2 | 6 | ").ends_with("%"));
    window.click("Logs");
    window.wait_for("No log was attached");

    for back_at in ["Trend of Heap in use", "subtask 5 | tm-2 | ", "subtask 5 | running", "Bar of"] {
        window.press_with(Modifiers::ALT, Key::ArrowLeft);
        window.wait_for(back_at);
    }
    window.click("Forward");
    window.wait_for("subtask 5 | running");
    window.go_to("write 3");
    window.wait_for("write-db subtask 3");
    window.go_to("7");
    window.wait_for("Checkpoint 7");
}

#[test]
fn an_archive_says_what_it_lacks_and_shows_no_zero_for_it() {
    let mut window = Window::on_file(&test_file("archives/slow-sink-aligned-1.13.6.gz"));
    window.click("Graph");
    assert!(window.wait_for("subtask 0 | ").ends_with(" | – | – | – | –"));
    window.click("Over time");
    window.wait_for("No samples were recorded");
    window.click("Flame graph");
    window.wait_for("None was attached");
    window.click("JobManager");
    window.wait_for("No metrics were recorded");

    let mut answers = Answers::of("healthy-2.3.0");
    answers.by_path.retain(|path, _| !path.ends_with("/exceptions"));
    answers.write(&window.folder.path().join("bare"));
    let mut bare = Window::on_file(&window.folder.path().join("bare"));
    bare.click("Exceptions");
    bare.wait_for("Exceptions were not recorded");
}

#[test]
fn exceptions_are_grouped_searched_and_copied() {
    let path = test_file("archives/restart-loop-1.20.3.gz");
    let thrown = open(&path).job().exceptions.iter().map(|exception| 1 + exception.concurrent.len()).sum::<usize>();
    let mut window = Window::on_file(&path);
    window.click("Exceptions");
    assert!(window.wait_for("SocketTimeoutException").starts_with(&format!("{thrown} | java.net.")));
    window.click("Copy the trace");
    assert!(window.clipboard.contains("\tat LabJob"));
    window.type_into("Search exceptions", "no such words");
    window.wait_for("No exception matches");
    window.type_into("Search exceptions", "labjob");
    window.click("Open enrich");
    window.wait_for("enrich subtask");
}

#[test]
fn costly_things_are_fetched_only_when_asked_for_and_saved_only_when_attached() {
    let flink = FakeFlink::of("hot-key-2.3.0");
    let now_ms = flink.state().answers.at("")["now"].as_i64().unwrap();
    let line = |n: i64| {
        format!("{} INFO  line {n} s3.secret-key=hunter2hunter2\n", stamp(now_ms - 1_000 * (99 - n), 8 * HOUR_MS))
    };
    let log: String = (0..100).map(line).collect();
    let thread = |name: &str, frame: &str| json!({"threadName": name, "stringifiedThreadInfo": format!("\"{name}\" Id=1 RUNNABLE\n\tat {frame}\n")});
    let threads = [
        thread("pool-1", "java.A.b(A)"),
        thread("pool-2", "java.A.b(A)"),
        thread("aggregate (6/6)#0", "app//com.shop.Sum.add(Sum.java:7)"),
    ];
    let by_path = [
        ("/taskmanagers/tm-2/logs", json!({"logs": [{"name": "flink.log", "size": 30 << 20, "mtime": now_ms}]})),
        ("/taskmanagers/tm-2/thread-dump", json!({"threadInfos": threads})),
    ];
    flink.state().answers.set_option("rest.flamegraph.enabled", "false");
    flink.state().answers.by_path.extend(by_path.map(|(path, answer)| (path.to_owned(), answer)));
    flink.state().gate = Box::new(move |request| match request.url.path() {
        "/taskmanagers/tm-2/log" => Some(ResponseTemplate::new(200).set_body_string(&log)),
        path => {
            path.ends_with("/flamegraph").then(|| ResponseTemplate::new(200).set_body_json(json!({"endTimestamp": -2})))
        }
    });
    let costly = || {
        flink
            .take_paths()
            .into_iter()
            .filter(|path| ["/log", "dump", "flamegraph"].iter().any(|end| path.ends_with(end)))
            .count()
    };

    let mut window = Window::on_url(&flink.url());
    window.wait_for("Data skew: ");
    window.click("aggregate subtask 5");
    window.click("Flame graph");
    window.wait_for("Not sampled yet");
    window.go_to("tm-2");
    window.click("Threads");
    window.click("Logs");
    window.wait_for("Current log | 30.0 MiB");
    window.click("Current log");
    window.wait_for("Download up to 30.0 MiB?");
    assert_eq!(costly(), 0);

    window.click("Download");
    window.wait_for("its times are in UTC+08:00");
    window.wait_for("line 99 s3.secret-key=******");
    window.type_into("Search the log", "LINE 7");
    window.wait_for("11 lines");
    window.click("Attach");
    window.wait_for("Attached");
    window.go_to("aggregate 5");
    window.click("Its stack");
    window.wait_for("Marked: \tat app//com.shop.Sum.add");
    assert_eq!(
        window.texts(" | runnable | "),
        ["1 | Task: aggregate (6/6)#0 | runnable | Sum.add", "2 | pool-1 | runnable | A.b"]
    );
    window.go_to("aggregate 5");
    window.click("Flame graph");
    window.click("Sample");
    window.wait_for("rest.flamegraph.enabled");
    assert_eq!(costly(), 3);

    window.save_snapshot("incident");
    window.wait_for("Saved ");
    let path = window.folder.path().join("incident.barrierscope");
    let stored = open(&path).answers(|path| path.contains("/log") || path.contains("dump"), 9).unwrap();
    assert_eq!(stored.len(), 1);
    assert!(!stored[0].clone().unpack().unwrap().body.contains("hunter2"));
    let mut window = Window::on_file(&path);
    window.wait_for("Bar of aggregate 5");
    window.hover("Bar of aggregate 5");
    window.node("Bar of aggregate 5").click_secondary();
    window.settle();
    window.click("Log during trigger");
    window.wait_for("its times are in UTC+08:00");
    window.wait_for("Marked: the ");
    assert_eq!(costly(), 0);
}

#[test]
fn the_cluster_page_shows_slots_restarts_and_jobs_that_wait() {
    let flink = FakeFlink::of("healthy-2.3.0");
    let mut waiting = flink.state().answers.by_path["/jobs/overview"]["jobs"][0].clone();
    (waiting["jid"], waiting["name"], waiting["tasks"]["scheduled"]) =
        ("b".repeat(32).into(), "payments".into(), 4.into());
    flink.state().answers.by_path.get_mut("/jobs/overview").unwrap()["jobs"].as_array_mut().unwrap().push(waiting);
    *flink.state().answers.at("/metrics?get=numRestarts") = json!([{"id": "numRestarts", "value": "7"}]);
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Free slots | 0 | of 6 | 1 job waiting for slots");
    assert!(window.wait_for(" ago | ").contains(" | 7 | "));
    assert!(window.wait_for("payments | RUNNING").contains("Waiting for slots | – | – | "));
}

#[test]
fn only_jobs_in_trouble_within_a_minute_failed_together() {
    let job = |state: &str, at_s: i64| JobListing {
        id: String::new(),
        name: format!("{state}{at_s}"),
        state: JobState(state.to_owned()),
        started_at: None,
        ended_at: None,
        changed_at: Some(Timestamp(at_s * 1_000)),
        tasks_waiting: 0,
        tasks_running: 0,
        tasks_total: 0,
    };
    let jobs = [job("FAILED", 100), job("RUNNING", 130), job("RUNNING", 110), job("CANCELED", 100), job("FAILED", 500)];
    assert_eq!(failed_together(&jobs, |job| job.name == "RUNNING130"), [1, 1, 0, 0, 0]);
}

#[test]
fn a_logs_zone_is_written_measured_or_admitted_to_be_assumed() {
    let now_ms = 1_800_000_000_000;
    let text = format!("{} INFO a\n\tat trace\n", stamp(now_ms, -7 * HOUR_MS / 2));
    assert_eq!(log_of(&text, &[now_ms - 40_000_000, now_ms]).zone, Zone::Measured(-7 * HOUR_MS / 2));
    assert_eq!(log_of(&text, &[now_ms - HOUR_MS, now_ms]).zone, Zone::Assumed(HOUR_MS));
    assert_eq!(log_of("no dates\n", &[now_ms]).zone, Zone::Untimed);
    for written in [r#"{"@timestamp":"2027-01-15T08:00:00.000Z"}"#, "[INFO ] 2027-01-15T16:00:00,000+08:00 a"] {
        assert_eq!(log_of(written, &[]).time_of(0), Some(Timestamp(now_ms)));
    }
    let own = LogFile::list(&Process::JobManager, None).unwrap();
    assert_eq!(LogFile::attached(&Process::JobManager, &own[0].attachment_path(Some(1))).unwrap().name, own[0].name);
}

#[test]
fn a_failure_is_found_by_its_trigger_time_and_not_by_its_id_alone() {
    let job = open(&capture("storage-errors-2.3.0")).job();
    let checkpoint = job.latest(|checkpoint| checkpoint.failure_kind.is_some()).unwrap();
    let (id, at_ms) = (checkpoint.key.id, checkpoint.key.triggered_at.0);
    let story = |job_id: &str, at_ms: i64, attempt: &str, cause: &str| {
        let time = stamp(at_ms, HOUR_MS);
        format!(
            "{time} INFO  C [] - Triggering checkpoint {id} (type=x) @ {at_ms} for job {job_id}.\n\
             {time} INFO  C [] - Decline checkpoint {id} by task {attempt} of job {job_id} at tm-3 @ host (dataPort=1).\n\
             a.Outer: failed\nCaused by: a.B: Could not materialize checkpoint {id} for operator aggregate (2/6).\nCaused by: {cause}\n\tat x\n"
        )
    };
    for attempt in ["0123abcd".to_owned(), format!("g_{}_1_0", job.operators[1].id)] {
        let others = [
            story(&job.id, at_ms - 90_000, "x", "earlier run"),
            story("other", at_ms, "x", "other job"),
            story(&job.id, at_ms + 90_000, "x", "later run"),
        ];
        let text =
            [others[0].clone(), others[1].clone(), story(&job.id, at_ms, &attempt, "a.Store: 503"), others[2].clone()]
                .concat();
        let found = LoggedFailure::find(&log_of(&text, &[]), &job, checkpoint);
        let subtask = found.declined_by.unwrap();
        assert_eq!((found.entries.len(), found.root_cause.unwrap().1.as_str()), (2, "a.Store: 503."));
        assert_eq!(
            (job.operator_label(&subtask.operator), subtask.index, subtask.taskmanager.as_deref()),
            ("aggregate", 1, Some("tm-3"))
        );
        assert_eq!(LoggedFailure::find(&log_of(&others.concat(), &[]), &job, checkpoint), LoggedFailure::default());
    }
}

#[test]
fn a_flame_graph_may_nest_deeply_up_to_its_limit() {
    let nested = |depth: usize| {
        let frames = r#"{"name":"f","value":1,"children":["#.repeat(depth) + &"]}".repeat(depth);
        decode::flame(&answer(format!(r#"{{"endTimestamp":5,"data":{frames}}}"#)))
    };
    assert!(matches!(nested(500), Ok(barrierscope::model::Flame::Sampled(graph)) if graph.levels.len() == 500));
    assert!(nested(100_000).unwrap_err().to_string().contains("limit of 512 frames"));
    assert!(decode::flame(&answer(format!(r#"{{"data":{}"#, "[".repeat(100_000)))).is_err());
    assert!(decode::threads(&answer(Value::Null.to_string())).is_err());
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn search_finds_exactly_the_lines_that_hold_the_text(lines in prop::collection::vec("[abAB.é ]{0,6}", 0..30), query in "[ab.É]{1,2}") {
        let text = Text::new(lines.join("\r\n"));
        let expected: Vec<usize> = (0..lines.len()).filter(|&n| lines[n].to_lowercase().contains(&query.to_lowercase())).collect();
        prop_assert_eq!(text.matching(&Text::pattern(&query).unwrap()).collect::<Vec<usize>>(), expected);
    }

    #[test]
    fn the_lines_of_a_moment_are_found_in_any_zone(steps in prop::collection::vec((0..4_000_i64, 0..3_usize), 1..40), quarters in -48..56_i64, from in 0..60_000_i64) {
        let (mut at_ms, mut text, mut times) = (1_800_000_000_000, String::new(), Vec::new());
        let range = Timestamp(at_ms + from)..=Timestamp(at_ms + from + 5_000);
        for (step_ms, trace_lines) in steps {
            at_ms += step_ms;
            text += &format!("{} INFO a\n{}", stamp(at_ms, quarters * HOUR_MS / 4), "x.Y: at 2001-01-01 00:00:00\n".repeat(trace_lines));
            times.extend(std::iter::repeat_n(Timestamp(at_ms), 1 + trace_lines));
        }
        let expected: Vec<usize> = (0..times.len()).filter(|&n| range.contains(&times[n])).collect();
        prop_assert_eq!(log_of(&text, &[at_ms]).lines_during(&range).collect::<Vec<usize>>(), expected);
    }
}
