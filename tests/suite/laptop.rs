//! The window as someone on call meets it: on a small screen, with long names, and with the pointer left lying.

use barrierscope::gui::Opening;
use barrierscope::store::{Overwrite, Recording};
use eframe::egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, Rect, TouchPhase, vec2};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use wiremock::ResponseTemplate;

use crate::recording::{long_recording, young_job};
use crate::support::fake_flink::FakeFlink;
use crate::support::replay::Replay;
use crate::support::window::Window;
use crate::support::{Answers, capture, open, test_file};

const LAPTOP: [f32; 2] = [1_366.0, 768.0];
const BESIDE_A_TERMINAL: [f32; 2] = [900.0, 1_000.0];

fn window_on(answers: &Answers) -> (Window, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    answers.write(file.path());
    (Window::on_file(file.path()), file)
}

fn renamed(mut answers: Answers, names: &[(&str, &str)]) -> Answers {
    for answer in answers.by_path.values_mut() {
        let rename = |text: String, (old, new): &(&str, &str)| text.replace(&format!("\"{old}"), &format!("\"{new}"));
        *answer = names.iter().fold(answer.to_string(), rename).parse().unwrap();
    }
    answers
}

#[test]
fn the_timeline_has_half_the_height_and_opens_at_the_cause() {
    for size in [LAPTOP, BESIDE_A_TERMINAL, [1_600.0, 1_000.0]] {
        for (name, cause) in [("hot-key-2.3.0", "aggregate 5"), ("stuck-subtask-2.3.0", "write-db 2")] {
            let mut window = Window::launch(Opening::Source(barrierscope::watch::Source::File(capture(name))));
            window.resize(size);
            window.wait_for(&format!("Cause: {cause}"));
            assert!(window.rect("Filter subtasks").top() <= size[1] / 2.0, "{name} in {size:?}");
            assert!(window.rect(&format!("Bar of {cause}")).bottom() < size[1] && window.history_ids().len() >= 3);
            let [evidence, advice] = ["Where the time went", "What to do"].map(|heading| window.rect(heading));
            assert!(evidence.top() == advice.top() && evidence.right() < advice.left() && advice.right() < size[0]);
        }
    }
}

#[track_caller]
fn assert_is_tidy(window: &Window, tab: &str) {
    let painted: Vec<(String, Rect)> = window.painted().into_iter().filter(|(_, rect)| rect.is_positive()).collect();
    for (n, (text, rect)) in painted.iter().enumerate() {
        assert!(rect.left() >= 0.0 && rect.right() <= BESIDE_A_TERMINAL[0], "{tab}: {text}");
        let overlaps =
            |(_, other): &&(String, Rect)| (other.center().y - rect.center().y).abs() < 4.0 && other.intersects(*rect);
        assert_eq!(painted[..n].iter().find(overlaps), None, "{tab}: {text}");
    }
}

#[test]
fn the_welcome_page_and_the_list_of_keys_fit_the_smallest_window() {
    let mut window = Window::launch(Opening::Nothing);
    window.resize([900.0, 620.0]);
    assert_is_tidy(&window, "Welcome");
    window.press(Key::Questionmark);
    assert!(window.rect("Keys").top() >= 0.0 && window.rect("Close").bottom() <= 620.0);
}

#[test]
fn no_text_leaves_a_narrow_window_or_lies_on_another() {
    let mut window = Window::on_file(&capture("hot-key-2.3.0"));
    window.resize(BESIDE_A_TERMINAL);
    for (tab, sign) in [
        ("Checkpoints", "Bar of"),
        ("Summary", "Per operator"),
        ("Heatmap", "Heatmap of"),
        ("Graph", "Operator aggregate"),
        ("Exceptions", "No exceptions"),
        ("TaskManagers", "tm-2 | "),
        ("JobManager", "Threads"),
        ("Configuration", "Checkpoint settings"),
    ] {
        window.click(tab);
        window.move_pointer_away();
        window.wait_for(sign);
        assert_is_tidy(&window, tab);
    }
}

#[test]
fn a_long_finding_is_folded_until_it_is_asked_for() {
    let mut window = Window::on_file(&capture("slow-sink-aligned-2.3.0"));
    window.resize([900.0, 620.0]);
    let top = window.rect("History").top();
    window.click("Show all");
    assert!(window.rect("History").top() > top);
    window.click("Show less");
    assert_eq!(window.rect("History").top(), top);
}

#[test]
fn the_cards_fold_into_a_line_and_the_sidebar_hides() {
    let mut window = Window::launch(Opening::Demo);
    window.resize(LAPTOP);
    window.wait_for("Last completed: ");
    assert!(!window.shows("Last savepoint"));
    window.click("Show cards");
    assert!(window.shows("Last savepoint"));

    window.resize(BESIDE_A_TERMINAL);
    assert!(!window.shows("orders-aligned, "));
    window.click("Sidebar");
    window.click("orders-aligned, ");
    window.wait_for("Backpressure: ");
    assert!(!window.shows("orders-aligned, "));

    window.resize(LAPTOP);
    assert!(window.shows("Connections: Add"));
    window.press(Key::S);
    let mut window = window.restart();
    window.wait_for("Sidebar");
    assert!(!window.shows("Connections: Add"));
}

#[test]
fn only_slow_rows_are_marked_and_say_what_held_them_up() {
    let mut answers = young_job();
    (6..=9).for_each(|id| {
        answers.take_checkpoint(id, |c| c["end_to_end_duration"] = if id == 8 { 42_000 } else { 30 }.into())
    });
    let flink = FakeFlink::serve(answers);
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Live, recording");
    assert!(window.wait_for("8 | Completed, slow | ").contains(" · tm-"));
    assert!(window.texts(" | Completed | ").iter().all(|row| !row.contains(" · tm-")));
    assert_eq!(window.texts(" | Completed | ").len(), 8);

    let (row, header) = (window.rect("9 | Completed"), window.painted());
    let trend =
        header.iter().filter(|(text, _)| text == "Trend").map(|(_, rect)| rect.left()).reduce(f32::min).unwrap();
    let mut values: Vec<String> = Vec::new();
    for x in (0..70).step_by(2) {
        window.harness.hover_at((trend + x as f32, row.center().y).into());
        window.settle();
        values.extend(window.texts("Checkpoint 8: "));
    }
    assert_eq!(values.first().map(String::as_str), Some("Checkpoint 8: 42.0 s"));

    window.type_into("Filter checkpoints", "slow");
    assert_eq!(window.history_ids(), [8]);
}

#[test]
fn the_verdict_is_never_held_and_the_rows_only_while_the_pointer_moves() {
    let flink = FakeFlink::serve(young_job());
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Healthy: ");
    window.hover("3 | Completed");
    let expire = |checkpoint: &mut Value| {
        (checkpoint["status"], checkpoint["failure_message"]) =
            ("FAILED".into(), "Checkpoint expired before completing.".into());
    };
    (6..=11).for_each(|id| flink.state().answers.take_checkpoint(id, expire));
    window.wait_while_pointing_at("1 | Completed", "What to do");
    assert!(window.shows("6 newer, waiting") && window.history_ids()[0] == 5);
    window.wait_for("11 | Failed");
}

#[test]
fn names_are_cut_once_and_taskmanagers_lose_only_what_they_share() {
    let chain = "GlobalWindowAggregate[8] -> Calc[10] -> LocalWindowAggregate[11]";
    let names = [("aggregate", chain), ("tm-", "orders-enrichment-production-taskmanager-1-")];
    let (mut window, _file) = window_on(&renamed(Answers::of("hot-key-2.3.0"), &names));
    for size in [LAPTOP, BESIDE_A_TERMINAL] {
        window.resize(size);
        for tab in ["Checkpoints", "Graph", "TaskManagers"] {
            window.click(tab);
            window.move_pointer_away();
            let painted = window.painted().into_iter().map(|(text, _)| text);
            let names: Vec<String> =
                painted.filter(|text| text.starts_with("Global") || text.ends_with("1-2")).collect();
            assert!(!names.is_empty(), "{tab}");
            for name in names.iter().filter(|name| name.len() < 80) {
                let is_whole_at_its_cut = name.starts_with('…') || name.contains("[8]") || !name.contains('…');
                assert!(name.matches('…').count() <= 1 && is_whole_at_its_cut, "{name}");
            }
        }
    }
    window.click("Graph");
    window.wait_until("the whole name", |window| {
        window.painted().iter().any(|(text, _)| text.contains("LocalWindowAggregate[11]"))
    });
}

#[test]
fn a_file_offers_no_link_to_what_it_does_not_hold() {
    let mut window = Window::on_file(&capture("hot-key-2.3.0"));
    window.wait_for("aggregate subtask 5");
    window.hover("Bar of aggregate 5");
    window.node("Bar of aggregate 5").click_secondary();
    window.wait_for("Its records and load");
    for dead_end in ["Its stack", "Its flame graph", "Its thread", "Log during", "Find out why"] {
        assert!(!window.shows(dead_end), "{dead_end}");
    }
}

#[test]
fn a_restart_loop_leads_to_its_exception_whose_trace_marks_the_jobs_frames_and_can_wrap() {
    let mut answers = Answers::read(&test_file("archives/restart-loop-1.20.3.gz"));
    let message = format!("java.lang.Error: {}", "no such price ".repeat(30));
    for entry in answers.at("/exceptions")["exceptionHistory"]["entries"].as_array_mut().unwrap() {
        entry["stacktrace"] = format!(
            "{message}\n\tat java.lang.Long.parseLong(Long.java:7)\n\tat com.shop.Prices.convert(Prices.java:41)\n"
        )
        .into();
    }
    let (mut window, _file) = window_on(&answers);
    window.wait_for("What it threw");
    assert!(window.shows("com.shop.Prices.convert:41"));
    window.click("The exception");
    window.wait_for("Trace of");
    assert_eq!(window.texts("Marked: "), ["Marked: \tat com.shop.Prices.convert(Prices.java:41)"]);
    let line_points = window.rect("\tat java.lang.Long").height();
    let top = window.rect("\tat java.lang.Long").top();
    window.click("Wrap");
    assert!(window.rect("\tat java.lang.Long").top() >= top + 2.0 * line_points);
}

#[test]
fn a_search_of_a_log_does_not_find_a_masked_secret() {
    let flink = FakeFlink::of("healthy-2.3.0");
    flink
        .state()
        .answers
        .by_path
        .insert("/jobmanager/logs".into(), json!({"logs": [{"name": "flink.log", "size": 99}]}));
    let log = "INFO s3.secret-key=hunter2hunter2\nINFO the hunter came\n";
    flink.state().gate = Box::new(move |request| {
        (request.url.path() == "/jobmanager/log").then(|| ResponseTemplate::new(200).set_body_string(log))
    });
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Bar of");
    window.click("JobManager");
    window.click("Logs");
    window.wait_for("Current log | ");
    window.click("Current log");
    window.wait_for("secret-key=******");
    for (query, found) in [("hunter", "1 line"), ("hunter2", "0 lines")] {
        window.type_into("Search the log", query);
        window.wait_for(found);
    }
}

/// With copies of its last operator, in chains of ten that start at it.
fn with_operators(mut answers: Answers, count: usize) -> Answers {
    let job = answers.at("");
    let vertex = job["vertices"].as_array().unwrap().last().unwrap().clone();
    let node = job["plan"]["nodes"].as_array().unwrap().iter().find(|node| node["id"] == vertex["id"]).unwrap().clone();
    let id = |n: usize| json!(format!("{n:032x}"));
    for n in 0..count - job["vertices"].as_array().unwrap().len() {
        let (mut next_vertex, mut next_node) = (vertex.clone(), node.clone());
        (next_vertex["id"], next_vertex["name"], next_node["id"]) = (id(n), json!(format!("step-{n}")), id(n));
        next_node["inputs"][0]["id"] = if n % 10 == 0 { vertex["id"].clone() } else { id(n - 1) };
        job["vertices"].as_array_mut().unwrap().push(next_vertex);
        job["plan"]["nodes"].as_array_mut().unwrap().push(next_node);
    }
    answers
}

#[test]
fn a_fitted_graph_stays_where_it_is_under_the_wheel() {
    for count in [3, 200] {
        let (mut window, _file) = window_on(&with_operators(Answers::of("hot-key-2.3.0"), count));
        window.click("Graph");
        window.wait_for("Operator aggregate");
        window.press(Key::F);
        let boxes = |window: &Window| window.texts("Operator ").len();
        assert_eq!(boxes(&window), count);
        let fitted = window.rect("Operator aggregate");
        window.hover("Operator aggregate");
        for delta in [vec2(0.0, -90.0), vec2(200.0, 0.0)] {
            window.harness.event(Event::MouseWheel {
                unit: MouseWheelUnit::Point,
                delta,
                phase: TouchPhase::Move,
                source: MouseWheelSource::Unknown,
                modifiers: Modifiers::NONE,
            });
            window.settle();
        }
        assert_eq!((window.rect("Operator aggregate"), boxes(&window)), (fitted, count));
    }
}

#[test]
fn a_snapshot_of_trouble_that_comes_and_goes_opens_on_it_and_a_live_job_follows_the_latest() {
    let path = test_file("causes/monitor-lock.json.gz");
    let mut window = Window::on_file(&path);
    window.wait_for("Blocked task: ");
    window.wait_for("Checkpoint 12");

    let flink = FakeFlink::serve(Answers::read(&path));
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Show evidence");
    window.wait_for("Checkpoint 13");
    window.click("Show evidence");
    window.wait_for("Checkpoint 12");
}

#[test]
fn a_storage_error_leads_to_the_lines_that_were_kept_of_the_log() {
    let replay = Replay::of(&test_file("cases/s3-slowdown.json.gz"));
    let mut window = Window::on_url(&replay.url);
    window.wait_for("The log's lines");
    window.click("Find the cause in the log");
    window.wait_for("Checkpoint 40 failed: ");
    window.click("Checkpoints");
    window.click("The log's lines");
    window.wait_for("as they were kept in the recording");
    window.wait_for("Request ID");
    let cause = window.painted().into_iter().rfind(|(text, _)| text.contains("Request ID")).unwrap().1;
    assert!(cause.right() <= window.harness.ctx.content_rect().right());
    window.click("Files");
    window.wait_for("jobmanager.log");
}

#[test]
fn errors_and_sizes_are_not_headed_as_time() {
    for name in ["storage-errors-2.3.0", "state-growth-2.3.0"] {
        let mut window = Window::on_file(&capture(name));
        window.wait_for("What to do");
        assert!(window.shows("What was seen") && !window.shows("Where the time went"), "{name}");
    }
}

#[test]
fn a_file_never_says_that_it_takes_a_thread_dump() {
    let mut window = Window::on_file(&capture("hot-key-2.3.0"));
    window.click("JobManager");
    window.node("Threads").click();
    let has_read = crate::support::wait_until(|| {
        window.harness.step();
        assert!(!window.shows("Taking"));
        window.shows("No thread dump")
    });
    assert!(has_read);
}

#[test]
fn the_trend_of_a_long_recording_gives_all_five_phases_of_one_checkpoint() {
    let file = NamedTempFile::new().unwrap();
    long_recording(Recording::new().unwrap()).recording().save(file.path(), Overwrite::Replace).unwrap();
    let mut window = Window::on_file(file.path());
    window.click("Summary");
    window.wait_for("Trend of Duration");
    let plot = window.rect("Trend of Duration");
    for share in [0.2, 0.37, 0.5, 0.81] {
        window.harness.hover_at(plot.lerp_inside(vec2(share, 0.5)));
        window.settle();
        for name in ["Duration", "trigger", "align", "sync", "async", "ack"] {
            assert!(
                window
                    .texts(": ")
                    .iter()
                    .any(|line| line.to_lowercase().starts_with(&format!("{}: ", name.to_lowercase()))),
                "{name} at {share}"
            );
        }
    }
}

#[test]
fn a_legacy_source_shows_its_backpressure_without_a_busy_time() {
    let mut answers = Answers::of("hot-key-2.3.0");
    let source = open(&capture("hot-key-2.3.0")).job().operators[0].id.clone();
    answers.by_path.retain(|path, _| !path.ends_with("/backpressure"));
    let operator = answers.at(&format!("/vertices/{source}"));
    let now_ms = operator["now"].as_i64().unwrap();
    for subtask in operator["subtasks"].as_array_mut().unwrap() {
        let ran_ms = now_ms - subtask["start-time"].as_i64().unwrap();
        subtask["metrics"]["accumulated-busy-time"] = "NaN".into();
        subtask["metrics"]["accumulated-backpressured-time"] = (ran_ms * 3 / 4).into();
    }
    let (mut window, _file) = window_on(&answers);
    window.click("Graph");
    assert!(window.wait_for("Operator Source").contains(": 75% backpressured"));
}

#[test]
fn a_dialog_names_no_flag_of_the_command_line() {
    let (flink, mut window) = (FakeFlink::of("healthy-2.3.0"), Window::launch(Opening::Nothing));
    flink.state().fault = Some(("", ResponseTemplate::new(401)));
    window.click("Add connection…");
    window.type_into("URL", &flink.url());
    window.click("Test");
    assert!(!window.wait_for("refused access").contains("--"));
}
