//! The real UI, on captures and on a cluster that a test controls.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use barrierscope::gui::Opening;
use barrierscope::watch::Source;
use eframe::egui::{DroppedFile, Event, Key, vec2};
use serde_json::json;
use wiremock::ResponseTemplate;

use crate::support::fake_flink::{FakeFlink, closed_port_url};
use crate::support::window::Window;
use crate::support::{Answers, capture, every_recording_file, wait_until};

#[test]
fn hovering_a_bar_gives_its_phases_flinks_values_and_its_place() {
    let mut window = Window::on_file(&capture("hot-key-2.3.0"));
    window.hover("Bar of aggregate 5");
    assert_eq!(window.hovered_phases_ms(), [1_784, 459, 0, 19, 8]);
    for part in [
        "aggregate subtask 5 on tm-2",
        "trigger | 1,784 ms | 79% | 12 ms",
        "Trigger: waiting for the first barrier",
        "end to end 2,270 ms · start delay 1,784 ms · alignment 459 ms · sync 0 ms · async 19 ms",
        "Full size 728 KiB",
    ] {
        assert!(window.shows(part), "{part} in {:#?}", window.texts(" ms"));
    }
    // Every row answers for itself, however close its neighbours are.
    for bar in window.bars() {
        window.hover(&format!("Bar of {bar}"));
        let (operator, index) = bar.rsplit_once(' ').unwrap();
        assert!(window.shows(&format!("{operator} subtask {index} on tm-")), "{bar}");
    }
}

#[test]
fn unusual_subtasks_say_what_they_are() {
    for (name, bar, part) in [
        ("clock-skew-2.3.0", "aggregate 0", "clock is at least 4.9"),
        ("finished-source-2.3.0", "Source: backfill → parse 0", "Finished before this checkpoint"),
        ("overdue-2.3.0", "write-db 2", "No acknowledgement so far"),
        ("stuck-subtask-2.3.0", "write-db 2", "No acknowledgement when the checkpoint failed, after 5,00"),
        ("storage-errors-2.3.0", "write-db 0", "Aborted"),
        ("slow-sink-unaligned-2.3.0", "aggregate 0", "ran beside the snapshot"),
    ] {
        let mut window = Window::on_file(&capture(name));
        window.hover(&format!("Bar of {bar}"));
        assert!(window.shows(part), "{name}: {:#?}", window.texts(""));
    }
}

#[test]
fn every_view_of_every_capture_draws_with_no_missing_glyph_or_unnamed_input() {
    for file in every_recording_file() {
        let mut window = Window::launch(Opening::Source(Source::File(file.clone())));
        window.harness.set_size(vec2(1_280.0, 720.0));
        let is_disabled = file.to_str().unwrap().contains("disabled");
        for (key, part) in
            [(Key::Num1, "Bar of"), (Key::Num2, "Per operator"), (Key::Num3, "Heatmap of"), (Key::Num8, "Timeout | ")]
        {
            window.press(key);
            window.wait_for(if is_disabled { "Checkpointing is disabled" } else { part });
        }
    }
}

#[test]
fn the_timeline_groups_sorts_filters_and_collapses() {
    let mut window = Window::on_file(&capture("hot-key-2.3.0"));
    assert_eq!((window.bars().len(), window.bars()[6].as_str()), (18, "aggregate 5"));
    window.choose("Slowest first", "By index");
    assert_eq!(window.bars()[6], "aggregate 0");
    window.click("Group aggregate");
    assert_eq!(window.bars().len(), 12);
    window.click("Collapse");
    assert_eq!(window.bars().len(), 0);
    window.click("Expand");

    window.choose("By operator", "By TaskManager");
    assert_eq!(window.texts("Group "), ["Group tm-2", "Group tm-3", "Group tm-1"]);
    window.choose("By TaskManager", "Ungrouped");
    for (from, to, first) in
        [("By index", "Most trigger first", "aggregate 5"), ("Most trigger first", "Largest first", "aggregate 0")]
    {
        window.choose(from, to);
        assert_eq!(window.bars()[0], first);
    }
    window.choose("Largest first", "Most blocking first");
    assert!(window.bars()[..6].iter().all(|bar| bar.starts_with("write-db")));

    window.press(Key::Slash);
    window.harness.event(Event::Text("AGG tm-2".to_owned()));
    window.settle();
    assert_eq!(window.bars(), ["aggregate 5", "aggregate 0"]);
    window.click("Table");
    assert!(window.shows("aggregate 5 | tm-2 | 2.27 s | 1.78 s | 459 ms | 0 ms | 19 ms | 8 ms | 459 ms | 728 KiB"));
    window.click("Sort by Full size");
    assert!(window.texts(" | tm-2 | ")[0].starts_with("aggregate 0"));
}

#[test]
fn zooming_keeps_the_time_under_the_pointer_and_f_fits_again() {
    let mut window = Window::on_file(&capture("hot-key-2.3.0"));
    let fitted = window.rect("Bar of aggregate 5");
    window.hover("Bar of aggregate 5");
    window.harness.event(Event::Zoom(2.0));
    window.settle();
    let zoomed = window.rect("Bar of aggregate 5");
    assert!((zoomed.width() - 2.0 * fitted.width()).abs() < 2.0 && (zoomed.center().x - fitted.center().x).abs() < 2.0);

    window.harness.drag_at(fitted.center());
    window.settle();
    window.harness.hover_at(fitted.center() + vec2(100.0, 0.0));
    window.settle();
    window.harness.drop_at(fitted.center() + vec2(100.0, 0.0));
    window.settle();
    assert!((window.rect("Bar of aggregate 5").left() - zoomed.left() - 100.0).abs() < 2.0);
    window.press(Key::F);
    assert_eq!(window.rect("Bar of aggregate 5"), fitted);
}

#[test]
fn the_history_sorts_filters_and_steps() {
    let mut window = Window::on_file(&capture("expiry-restarts-2.3.0"));
    assert_eq!(window.history_ids()[..3], [10, 9, 8]);
    assert!(window.shows("Completed, of 22 triggered | 4 | 6 failed · 12 not started | 0 in progress · 5 restored"));
    window.click("Copy last completed path");
    assert!(window.clipboard.ends_with("/chk-9"));

    window.press(Key::ArrowLeft);
    window.wait_for("Checkpoint 9");
    window.type_into("Filter checkpoints", "expired");
    assert_eq!(window.history_ids(), [10, 8, 7, 5, 3, 2]);
    window.type_into("Filter checkpoints", "completed > 1s");
    window.click("Sort by Duration");
    assert_eq!(window.history_ids().len(), 2);
    assert!(window.texts("| Completed")[0].contains("2.71 s"));
}

#[test]
fn the_summary_matches_flinks_own_where_both_cover_the_same_checkpoints() {
    let mut window = Window::on_file(&capture("expiry-restarts-2.3.0"));
    window.click("Summary");
    // Flink says min 659, avg 1469, p50 1252.5, max 2713.
    assert!(window.wait_for("Duration | 659 ms | 1.47 s | 1.25 s | ").ends_with("2.71 s"));

    let mut window = Window::on_file(&capture("hot-key-2.3.0"));
    window.click("Summary");
    window.choose("Across 13 completed", "Across the subtasks of checkpoint 13");
    assert!(window.wait_for("aggregate | 48 ms").contains("2.27 s | ▲ 5.4× the average"));
    assert!(!window.wait_for("write-db | ").contains('▲'));
}

#[test]
fn names_of_thousands_of_characters_stay_distinct_and_copy_whole() {
    let mut window = Window::on_file(&capture("sql-2.3.0"));
    let mut bars = window.bars();
    bars.sort();
    bars.dedup();
    assert!(bars.len() == 20 && bars.iter().all(|bar| bar.chars().count() < 60));
    let group = window.texts("Group GroupAggregate").remove(1);
    window.node(&group).click_secondary();
    window.settle();
    window.click("Copy operator name");
    assert!(window.clipboard.len() > 2_000 && window.clipboard == group["Group ".len()..]);
}

#[test]
fn connections_are_added_tested_edited_and_removed_and_survive_a_restart() {
    let (flink, mut window) = (FakeFlink::of("healthy-1.15.4"), Window::launch(Opening::Nothing));
    window.click("Add connection…");
    window.type_into("URL", &closed_port_url());
    window.click("Test");
    window.wait_for("Cannot reach");
    window.type_into("URL", &flink.url().replace("://", "://me:hunter2@"));
    window.click("Test");
    window.wait_for("Connected to Flink 1.15.4, with 1 job.");
    window.type_into("Name", "staging");
    window.click("Keep the secrets in the system's keyring");
    window.click("Save");
    window.wait_for("Bar of");

    window.add_connection("staging", &flink.url());
    window.wait_for("There is a connection called staging already");
    window.click("Cancel");
    window.click("staging, Flink 1.15.4");
    window.click("Edit…");
    window.type_into("Name", "prod");
    window.click("Save");

    let mut window = window.restart();
    window.wait_for("prod, Flink 1.15.4");
    window.wait_for("Bar of");
    assert!(!std::fs::read_to_string(window.folder.path().join("settings.json")).unwrap().contains("hunter2"));
    window.click("prod, ");
    window.click("Remove…");
    window.click("Remove");
    assert!(!window.restart().shows("prod"));
}

#[test]
fn several_jobs_are_listed_and_searched() {
    let mut answers = Answers::of("healthy-2.3.0");
    let other = json!({"jid": "f".repeat(32), "name": "payments", "state": "FAILED", "start-time": 1, "tasks": {"running": 0, "total": 4}});
    answers.by_path.get_mut("/jobs/overview").unwrap()["jobs"].as_array_mut().unwrap().push(other);
    let flink = FakeFlink::serve(answers);
    let mut window = Window::on_url(&flink.url());
    assert!(window.wait_for("orders | RUNNING | ").contains("24 / 24"));
    window.type_into("Search jobs", "pay");
    assert!(!window.shows("orders | "));
    window.click("Copy job id");
    assert_eq!(window.clipboard, "f".repeat(32));
    window.click("payments | FAILED");
    window.wait_for("Flink has no job");
}

#[test]
fn new_checkpoints_wait_while_the_pointer_is_on_the_rows_and_a_click_pins() {
    let flink = FakeFlink::of("slow-sink-unaligned-2.3.0");
    flink.state().answers.rewind(10);
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Live");
    window.wait_for("Bar of");
    window.hover("Bar of enrich 0");
    let (phases, bars) = (window.hovered_phases_ms(), window.bars());
    flink.state().answers.rewind(11);
    window.wait_while_pointing_at("Bar of enrich 0", "A newer one waits");
    window.settle();
    assert_eq!((window.hovered_phases_ms(), window.bars(), window.history_ids()[0]), (phases, bars, 11));

    window.hover("9 | Completed");
    window.wait_for("Checkpoint 11");
    // The banner above is never held, and may grow.
    let row = |window: &Window| window.rect("9 | Completed").top() - window.rect("History").top();
    let before = row(&window);
    flink.state().answers.rewind(13);
    window.wait_while_pointing_at("9 | Completed", "2 newer, waiting");
    assert_eq!(row(&window), before);

    window.click("9 | Completed");
    window.move_pointer_away();
    flink.state().answers.rewind(14);
    window.wait_for("14 checkpoints");
    window.wait_for("Checkpoint 9");
    window.click("Follow latest");
    window.wait_for("Checkpoint 14");
}

#[test]
fn the_last_good_data_stays_marked_stale_until_the_cluster_is_back() {
    let flink = FakeFlink::of("hot-key-2.3.0");
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Live");
    flink.state().fault = Some(("", ResponseTemplate::new(502)));
    window.wait_for("Stale: this is the job as of");
    assert!(window.shows("HTTP 502") && window.bars().len() == 18);
    flink.state().fault = None;
    window.wait_until("recovery", |window| !window.shows("Stale"));
}

#[test]
fn an_idle_window_asks_for_no_frames_while_polling_goes_on() {
    let flink = FakeFlink::of("healthy-2.3.0");
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Live");
    window.wait_for("Bar of");
    window.wait_until("rest", |window| !window.harness.ctx.has_requested_repaint());
    let mut polls = 0;
    flink.take_paths();
    assert!(wait_until(|| {
        flink.state().answers.at("")["duration"] = polls.into();
        polls += flink.take_paths().iter().filter(|path| *path == "/checkpoints").count();
        polls >= 2
    }));
    assert!(!window.harness.ctx.has_requested_repaint());
}

#[test]
fn filtering_for_what_a_bar_says_finds_that_bar() {
    let mut window = Window::on_file(&capture("stuck-subtask-2.3.0"));
    window.type_into("Filter subtasks", "no ack");
    assert_eq!(window.bars(), ["write-db 2"]);
}

#[test]
fn a_checkpoint_is_never_shown_half_loaded() {
    let flink = FakeFlink::of("stuck-subtask-2.3.0");
    let (path, answer) = {
        let answers = &mut flink.state().answers;
        let path = format!("/checkpoints/details/12/subtasks/{}", answers.vertex_id("write-db"));
        (path.clone(), answers.at(&path).clone())
    };
    flink.state().fault = Some((
        path.leak(),
        ResponseTemplate::new(200).set_body_json(answer).set_delay(std::time::Duration::from_secs(1)),
    ));
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Bar of");
    assert_eq!(window.bars().len(), 18);
}

#[test]
fn the_cause_is_named_marked_and_shown_with_one_click() {
    let mut window = Window::on_file(&capture("hot-key-2.3.0"));
    window.wait_for("Data skew: aggregate subtask 5 on tm-2 holds up 12 of 12 checkpoints");
    assert!(window.shows("It is 100% busy while its peers are at 12%") && window.shows("Spread the hot key"));
    assert_eq!(window.texts("Cause: "), ["Cause: aggregate 5"]);
    assert!(window.wait_for("13 | Completed").contains("aggregate 5 · tm-2"));
    window.hover("Bar of aggregate 5");
    assert!(window.wait_for("On the critical path: ").contains("queued"));

    window.click("9 | Completed");
    window.wait_for("Checkpoint 9");
    window.click("Collapse");
    window.click("Show evidence");
    window.wait_for("Selected aggregate 5");
    assert!(window.shows("Checkpoint 13"));

    window.click("Also: Checkpoints not retained");
    assert!(window.shows("RETAIN_ON_CANCELLATION") && !window.shows("Cause: "));
    window.click("Also: Data skew");
    window.click("Report");
    window.click("Copy as Markdown");
    assert!(window.clipboard.contains("### Data skew: aggregate subtask 5"));
    window.click("Report");
    window.click("Export report…");
    let page = window.folder.path().join("report");
    window.type_into("Path", page.to_str().unwrap());
    window.click("Save");
    window.wait_for("Saved ");
    assert!(std::fs::read_to_string(page.with_extension("html")).unwrap().contains("<h2>Checkpoint 13"));
}

#[test]
fn the_job_list_shows_a_watched_jobs_health() {
    let flink = FakeFlink::of("slow-sync-2.3.0");
    let mut window = Window::on_url(&flink.url());
    window.wait_for("orders, slow snapshot call");
    window.click("127.0.0.1");
    assert!(window.wait_for(" | Slow snapshot call | ").starts_with("orders | RUNNING"));
}

#[test]
fn a_heatmap_cell_is_read_by_hovering_and_opened_by_clicking() {
    let mut window = Window::on_file(&capture("hot-key-2.3.0"));
    window.click("Heatmap");
    window.wait_for("Heatmap of 18 rows and 14 checkpoints");
    let point_at = |window: &mut Window, row: f32, rows: f32| {
        let map = window.rect("Heatmap of");
        let at = map.min + map.size() * vec2(11.5 / 14.0, (row + 0.5) / rows);
        window.harness.hover_at(at);
        window.settle();
        at
    };
    point_at(&mut window, 11.0, 18.0);
    assert!(window.shows("aggregate subtask 5: Duration 2.2") && window.shows("Checkpoint 12 · Completed"));

    window.choose("Subtasks", "TaskManagers");
    window.choose("Duration", "trigger");
    let at = point_at(&mut window, 1.0, 3.0);
    assert!(window.shows("aggregate subtask 5: trigger") && window.shows("The worst on tm-2"));
    window.harness.drag_at(at);
    window.harness.drop_at(at);
    window.wait_for("Selected aggregate 5");
    assert!(window.shows("Checkpoint 12"));
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn files_open_by_drop_by_typed_path_and_from_the_recent_list() {
    let mut window = Window::launch(Opening::Nothing);
    window.harness.input_mut().dropped_files.push(Arc::new(Dropped(capture("hot-key-2.3.0"))));
    window.wait_for("Checkpoint 13");
    window.save_snapshot("kept");
    window.wait_for("Saved ");
    window.save_snapshot("kept");
    window.wait_for("That file exists");
    window.click("Replace");
    window.wait_until("the dialog to close", |window| !window.shows("Path"));

    for (typed, part) in [
        (format!(" \"{}\" ", capture("sql-2.3.0").display()), "GroupAggregate"),
        ("/no/such/file".to_owned(), "Cannot read"),
    ] {
        window.click("Snapshots: Open file…");
        window.type_into("Path", &typed);
        window.press(Key::Enter);
        window.wait_for(part);
    }

    let mut window = window.restart();
    assert!(!window.shows("file, "));
    window.click("kept, ");
    window.wait_for("Checkpoint 13");
    // A snapshot that was opened can be saved again.
    window.save_snapshot("copy");
    window.wait_for("Saved ");
}

#[test]
fn two_runs_are_compared_on_one_time_axis() {
    let runs = ["slow-sink-aligned-2.3.0", "slow-sink-unaligned-2.3.0"].map(|name| Source::File(capture(name)));
    let mut window = Window::launch(Opening::Comparison(runs));
    window.wait_for("After · checkpoint");
    assert!(
        window.shows("Duration | 4.07 s | 118 ms | −3.95 s")
            && window.shows("173 ms | 0 to 5 s")
            && window.shows("Duration: 118 ms, within the forecast of ")
            && window.shows("Better: checkpoints finish 34× faster")
            && window.shows("Unaligned checkpoints:  off  →  on")
    );

    // The same points per ms in both lanes.
    let scales = [0, 1].map(|lane| {
        let bar = window.bar_rects("write-db 0")[lane];
        window.harness.hover_at(bar.center());
        window.settle();
        bar.width() / window.hovered_phases_ms().iter().sum::<u64>() as f32
    });
    assert!((scales[0] / scales[1] - 1.0).abs() < 0.05, "{scales:?}");
    assert!(
        window.wait_for("Before: ").contains("compared")
            && window.texts("Before: ").iter().any(|text| text.contains(" · trigger "))
    );

    window.choose("Typical", "Worst");
    window.wait_for("After · checkpoint 3");
    window.click("Operators");
    window.click("write-db | −3.");
    window.wait_for("Full size | 0 B | ");
    window.click("Report");
    window.click("Copy as Markdown");
    assert!(window.clipboard.starts_with("## Better"));
    window.click("Swap");
    window.wait_for("Worse: checkpoints finish 34× slower");

    window.click("Report");
    window.click("Export report…");
    let page = window.folder.path().join("comparison.html");
    window.type_into("Path", page.to_str().unwrap());
    window.click("Save");
    window.wait_for("Saved ");
    assert!(std::fs::read_to_string(page).unwrap().contains("<h2>Before · checkpoint 3"));
}

#[test]
fn the_compare_page_judges_a_fix_by_what_it_cured_and_says_what_only_moved() {
    let compared =
        |names: [&str; 2]| Window::launch(Opening::Comparison(names.map(|name| Source::File(capture(name)))));
    let mut cured = compared(["restart-loop-1.20.3", "healthy-2.3.0"]);
    cured.wait_for("Better: the job has stopped restarting");
    assert!(cured.shows("Went away · Restart loop"));

    let mut moved = compared(["slow-sink-aligned-2.3.0", "mid-graph-bottleneck-2.3.0"]);
    moved.wait_for("The bottleneck has moved from write-db to score.");
    // The rate of the last minute; since the tasks started it is 746.
    assert!(moved.shows("Moved · Backpressure") && moved.shows("Throughput | 729/s"));
}

#[test]
fn a_drag_on_a_trend_plot_narrows_a_side_and_a_click_widens_it_again() {
    let file = Source::File(capture("late-slow-sink-2.3.0"));
    let mut window = Window::launch(Opening::Comparison([file.clone(), file]));
    window.wait_for("No change: ");
    window.click("Ranges");
    let plot = window.rect("Trend of Duration");
    let at = |share: f32| plot.left_center() + vec2(plot.width() * share, 0.0);
    window.harness.drag_at(at(0.99));
    window.harness.hover_at(at(0.7));
    window.settle();
    window.harness.drop_at(at(0.7));
    window.wait_for("Inconclusive: ");
    assert!(window.shows("Ranges (set)"));
    window.harness.drag_at(at(0.2));
    window.harness.drop_at(at(0.2));
    window.wait_for("No change: ");
}

#[test]
fn a_pinned_baseline_is_compared_with_checkpoints_as_they_arrive() {
    let flink = FakeFlink::of("slow-sink-unaligned-2.3.0");
    // With the clock, or the job would seem to have stopped taking checkpoints.
    let rewind = |newest: i64| {
        let answers = &mut flink.state().answers;
        answers.rewind(newest);
        answers.at("")["now"] = answers.at(&format!("/checkpoints/details/{newest}"))["latest_ack_timestamp"].clone();
    };
    rewind(3);
    let mut window = Window::on_file(&capture("slow-sink-aligned-2.3.0"));
    window.click("Pin as baseline");
    window.add_connection("prod", &flink.url());
    window.wait_for("Live");
    window.click("Compare…");
    window.wait_for("Record 2 more checkpoints after");
    rewind(9);
    window.wait_for("Better: ");

    // Pinned on a live job, the baseline is that job so far.
    window.click("orders, ");
    window.click("Pin as baseline");
    window.wait_for("Inconclusive: each side needs 5 checkpoints, and they have 7 and 0");
    rewind(17);
    window.wait_for("No change");
}
