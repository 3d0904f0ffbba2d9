//! The window claims no more than is known: of health, of a job's runs, of its files and of its load.

use barrierscope::analysis::retention::Files;
use barrierscope::model::Checkpoint;
use barrierscope::store::Recording;
use barrierscope::watch::load_series;
use eframe::egui::Color32;
use serde_json::{Value, json};

use crate::support::fake_flink::FakeFlink;
use crate::support::window::Window;
use crate::support::{Answers, capture, test_file, wait_until};

fn is_green(color: &Color32) -> bool {
    color.g() > color.r().saturating_add(40) && color.g() > color.b().saturating_add(20)
}

#[test]
fn only_a_job_that_was_checked_is_green() {
    let flink = FakeFlink::of("healthy-2.3.0");
    let mut other = flink.state().answers.by_path["/jobs/overview"]["jobs"][0].clone();
    (other["jid"], other["name"]) = ("b".repeat(32).into(), "payments".into());
    flink.state().answers.by_path.get_mut("/jobs/overview").unwrap()["jobs"].as_array_mut().unwrap().push(other);
    let mut window = Window::on_url(&flink.url());
    assert!(window.wait_for("orders | RUNNING").contains(" | Not checked | "));
    assert!(window.shows("orders, not checked"));
    assert!(!window.fills(window.harness.ctx.content_rect()).iter().any(is_green));

    window.click("orders, ");
    window.wait_for("Healthy: ");
    let is_marked = |job: &str| window.fills(window.rect(job)).iter().any(is_green);
    assert_eq!([is_marked("orders, "), is_marked("payments, not checked")], [true, false]);
}

fn fail(checkpoint: &mut Value) {
    (checkpoint["status"], checkpoint["className"]) = ("FAILED".into(), "failed".into());
    checkpoint["failure_timestamp"] = checkpoint["latest_ack_timestamp"].clone();
    checkpoint["failure_message"] = "Checkpoint expired before completing.".into();
    checkpoint["external_path"] = Value::Null;
}

#[test]
fn after_a_resubmission_the_cards_are_of_the_new_run_alone() {
    let mut old = Answers::of("healthy-2.3.0");
    old.rewind(5);
    (6..=8).for_each(|id| old.take_checkpoint(id, fail));
    let mut new = old.with_job_id(&"b".repeat(32));
    let started_at = old.at("")["now"].as_i64().unwrap() + 1;
    let flink = FakeFlink::serve(old);
    let mut window = Window::on_url(&flink.url());
    window.wait_for("8 checkpoints");
    window.wait_for("Last completed | #5 ");

    new.at("/checkpoints")["history"] = json!([]);
    new.at("/checkpoints")["counts"] =
        json!({"restored": 0, "total": 2, "in_progress": 0, "completed": 0, "failed": 2});
    (20..=21).for_each(|id| new.take_checkpoint(id, fail));
    new.at("")["start-time"] = started_at.into();
    new.by_path.get_mut("/jobs/overview").unwrap()["jobs"][0]["start-time"] = started_at.into();
    flink.state().answers = new;
    window.wait_for("10 checkpoints");
    assert!(window.wait_for("Completed, of 2 triggered").contains("| 2 failed, last 2 in a row |"));
    assert!(window.shows("Last completed | none") && !window.shows("Copy last completed path"));
    // The page starts afresh when it takes the job's new id, which closes a menu.
    assert!(wait_until(|| {
        window.node("5 | Completed").click_secondary();
        window.settle();
        window.shows("No path to copy") || window.shows("Copy path")
    }));
    assert!(!window.shows("Copy path"));
}

#[test]
fn the_path_of_a_deleted_checkpoint_is_not_offered() {
    // It was restored from checkpoint 6, which 9 has replaced.
    let mut window = Window::on_file(&capture("expiry-restarts-2.3.0"));
    assert!(window.wait_for("Last restore | #6").contains("now deleted"));
    assert!(!window.shows("Copy last restore path"));
    for (row, is_offered) in [("6 | Completed", false), ("9 | Completed", true)] {
        window.node(row).click_secondary();
        window.settle();
        assert_eq!(window.shows("Copy path"), is_offered);
        window.press(eframe::egui::Key::Escape);
    }

    let mut window = Window::on_file(&test_file("incidents/hung-fixed.barrierscope"));
    assert!(window.wait_for("Last completed | #16").contains("just replaced") && !window.shows("Copy last completed"));

    // Flink's archive does not say so, but cancelling this job deleted its last checkpoint.
    let mut window = Window::on_file(&test_file("archives/hot-key-2.3.0.gz"));
    assert!(window.wait_for("Last completed | #13").contains("probably deleted"));
    assert!(!window.shows("Copy last completed path"));
}

#[test]
fn a_checkpoint_is_kept_by_the_jobs_retention_and_the_way_that_it_ended() {
    let files = |state: &str, deletes_on_cancel: bool, retained: &str| {
        let mut answers = Answers::of("healthy-2.3.0");
        answers.at("")["state"] = state.into();
        answers.at("/checkpoints/config")["externalization"] =
            json!({"enabled": true, "delete_on_cancellation": deletes_on_cancel});
        let options = [("execution.checkpointing.num-retained".to_owned(), retained.to_owned())];
        let mut job = answers.open().job();
        job.cluster_options = Some(std::sync::Arc::new(options.into()));
        // As if Flink had forgotten them before it marked them.
        let unmarked = |c: &Checkpoint| Checkpoint { discarded: false, ..c.clone() };
        let completed = job.checkpoints.iter().filter(|checkpoint| checkpoint.is_completed_checkpoint());
        completed.filter(|c| Files::of_checkpoint(&unmarked(c), &job) == Files::Kept).count()
    };
    assert_eq!([files("RUNNING", true, "1"), files("RUNNING", true, "3"), files("FAILED", true, "1")], [1, 3, 1]);
    assert_eq!([files("CANCELED", true, "1"), files("CANCELED", false, "1"), files("FINISHED", false, "1")], [0, 1, 0]);
}

#[test]
fn the_load_that_flink_reports_just_after_a_restart_is_shown_nowhere() {
    let mut window = Window::on_file(&test_file("incidents/expiry-restarts.barrierscope"));
    window.click("Graph");
    window.wait_for("subtask 0 | running");
    assert_eq!(window.texts("100%"), [""; 0]);
    assert!(window.shows("Flink has not measured the load since the tasks started."));
    window.click("Over time");
    window.wait_for("The load has not been measured yet");
}

#[test]
fn an_operator_that_really_is_fully_busy_after_a_restart_is_plotted() {
    let busy_of_first_operator = |others_busy: f64| {
        let mut answers = Answers::of("healthy-2.3.0");
        let (now, first) = (answers.at("")["now"].clone(), answers.at("")["vertices"][0]["id"].clone());
        answers.at("/exceptions")["exceptionHistory"]["entries"] =
            json!([{"stacktrace": "java.lang.Error", "timestamp": now.as_i64().unwrap() - 20_000}]);
        for (path, answer) in answers.by_path.iter_mut().filter(|(path, _)| path.ends_with("/backpressure")) {
            let busy = if path.contains(first.as_str().unwrap()) { 1.0 } else { others_busy };
            answer["subtasks"] = json!([{"subtask": 0, "busyRatio": busy, "idleRatio": 1.0 - busy, "ratio": 0.0}]);
        }
        let recording: Recording = answers.open();
        let (job, shared) = (recording.job(), std::sync::Arc::new(tokio::sync::Mutex::new(recording)));
        load_series(&shared, &job, &job.operators[0], None).unwrap()[0].1[0]
    };
    assert_eq!([busy_of_first_operator(0.2), busy_of_first_operator(1.0)], [Some(1.0), None]);
}
