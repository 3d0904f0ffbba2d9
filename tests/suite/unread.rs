//! What could not be read is named, asked for again, and never passes for health. What could be read is kept.

use barrierscope::analysis::diagnosis::{Verdict, diagnose};
use barrierscope::analysis::events::events;
use barrierscope::store::Overwrite;
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::recording::{hasty_flink, ids, young_job};
use crate::support::fake_flink::FakeFlink;
use crate::support::shell::{PROGRAM, Shell};
use crate::support::watched::Watched;
use crate::support::window::Window;
use crate::support::{Answers, open};

fn refusal(status: u16) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(json!({"errors": ["java.lang.IllegalStateException: not now"]}))
}

fn check(shell: &Shell, source: &str) -> (Option<i32>, Value) {
    let output = shell.command(PROGRAM).args(["check", source, "--format", "json"]).output().unwrap();
    (output.status.code(), serde_json::from_slice(&output.stdout).unwrap())
}

#[test]
fn a_refused_answer_rules_out_healthy_live_and_in_the_snapshot() {
    let (shell, flink) = (Shell::new(), FakeFlink::of("healthy-2.3.0"));
    for (path, status, what) in [
        ("/exceptions", 500, "the exceptions"),
        ("/exceptions", 403, "the exceptions"),
        ("/exceptions", 404, "the exceptions"),
        ("/checkpoints/config", 500, "the checkpoint settings"),
        ("/subtasks/", 403, "the subtasks of 4 operators in "),
        ("/subtasks/", 404, "the subtasks of 4 operators in "),
        ("/details/9/", 404, "the subtasks of 4 operators in checkpoint 9"),
        ("/vertices/", 404, "the tasks of 4 operators"),
    ] {
        flink.state().fault = Some((path, refusal(status)));
        shell.output(&["snapshot", &flink.url(), "-o", "job", "--force"]);
        for (code, report) in [check(&shell, &flink.url()), check(&shell, "job")] {
            assert_eq!((code, &report["verdict"]), (Some(2), &json!("unknown")), "{path} {status}");
            assert!(report["unread"][0]["what"].as_str().unwrap().starts_with(what), "{report}");
            assert!(report["summary"].as_str().unwrap().contains(what), "{report}");
        }
    }
    for format in ["text", "markdown", "html"] {
        let output = shell.command(PROGRAM).args(["check", "job", "--format", format]).output().unwrap();
        assert!(String::from_utf8(output.stdout).unwrap().contains("Not read: the tasks"), "{format}");
    }
    // No verdict rests on these.
    for path in ["/jobmanager/config", "/metrics"] {
        flink.state().fault = Some((path, refusal(403)));
        let (code, report) = check(&shell, &flink.url());
        assert_eq!((code, &report["unread"]), (Some(0), &json!([])));
    }
}

#[test]
fn one_operators_error_costs_only_its_own_rows() {
    let (shell, flink) = (Shell::new(), FakeFlink::of("slow-sink-aligned-2.3.0"));
    let (rows, operator) = (shell.export(&flink.url()), flink.state().answers.vertex_id("enrich"));
    let ending = format!("/subtasks/{operator}");
    flink.state().gate = Box::new(move |request| request.url.path().ends_with(&ending).then(|| refusal(500)));
    shell.output(&["snapshot", &flink.url(), "-o", "job"]);
    let others: Vec<Value> = rows.into_iter().filter(|row| row["vertex"] != "enrich").collect();
    assert_eq!((shell.export(&flink.url()), shell.export("job")), (others.clone(), others));
    let (code, report) = check(&shell, &flink.url());
    assert_eq!((code, &report["unread"][0]["what"]), (Some(1), &json!("the subtasks of enrich in 10 checkpoints")));
    assert!(report["unread"][0]["why"].as_str().unwrap().contains("not now"));
}

#[test]
fn the_window_and_record_show_what_is_missing_until_it_comes() {
    let (shell, flink) = (Shell::new(), hasty_flink());
    flink.state().fault = Some(("/exceptions", refusal(500)));
    let (mut window, recorder) = (Window::on_url(&flink.url()), shell.start(&["record", &flink.url(), "-o", "job"]));
    window.wait_for("Not read: the exceptions. Retrying.");
    window.wait_for("Cannot tell: the exceptions");
    assert!(recorder.wait_for("Not read: the exceptions.").contains("HTTP 500"));
    assert!(!window.shows("Healthy") && recorder.lines("Healthy").is_empty());

    flink.state().fault = None;
    recorder.wait_for("Healthy");
    window.wait_for("Healthy: ");
    assert!(!window.shows("Not read"));
}

#[test]
fn a_range_remembers_what_was_missing_by_its_end() {
    let (shell, mut watched) = (Shell::new(), Watched::new(young_job()));
    for id in 6..=14 {
        watched.flink.state().answers.take_checkpoint_at(id, (id - 5) * 3_000, |_| ());
        if id == 10 {
            let state = &mut watched.flink.state();
            (state.fault, state.answers.at("")["timestamps"]["RUNNING"]) =
                (Some(("/exceptions", refusal(403))), 1.into());
        }
        watched.poll();
    }
    watched.recording().save(&shell.path("whole"), Overwrite::Refuse).unwrap();
    for (last, verdict) in [(8, "healthy"), (12, "unknown")] {
        let until = watched.recording().job().checkpoints[last - 1].key.triggered_at.to_calendar().unwrap().to_string();
        shell.output(&["snapshot", "whole", "-o", "part", "--force", "--until", &until]);
        assert_eq!(check(&shell, "part").1["verdict"], verdict);
    }
    assert!(
        shell.output(&["compare", "whole", "part"]).contains("After the change, the exceptions could not be read.")
    );
}

#[test]
fn without_its_list_of_checkpoints_a_job_that_was_healthy_is_so_no_longer() {
    let (shell, flink) = (Shell::new(), hasty_flink());
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Healthy: ");
    shell.start(&["record", &flink.url(), "-o", "job"]).wait_for("Healthy");
    let list = format!("{}/checkpoints", flink.state().answers.job);
    flink.state().gate = Box::new(move |request| (request.url.path() == list).then(|| refusal(500)));
    let mut recorder = shell.start(&["record", &flink.url(), "-o", "job"]);
    recorder.wait_for("HTTP 500");
    recorder.signal("INT");
    assert!(recorder.lines("Healthy").is_empty());
    assert_eq!(check(&shell, "job").1["summary"], "Cannot tell: the list of checkpoints could not be read");
    window.wait_for("Cannot tell: the list of checkpoints");

    flink.state().gate = Box::new(|_| None);
    window.wait_for("Healthy: ");
    flink.state().fault = Some(("", ResponseTemplate::new(502)));
    window.wait_for("Cannot tell how the job is now");
}

#[test]
fn an_archive_without_exceptions_is_not_healthy() {
    let mut answers = Answers::of("healthy-2.3.0");
    answers.by_path.remove(&format!("{}/exceptions", answers.job));
    assert_eq!(diagnose(&answers.open().job()).verdict, Verdict::Unknown);
}

#[test]
fn checkpoints_after_the_clock_has_stepped_back_are_the_newest_and_decide() {
    const STEP_MS: i64 = 3_600_000;
    let mut watched = Watched::new(young_job());
    let before = watched.poll();
    assert_eq!(diagnose(&before).verdict, Verdict::Healthy);
    watched.flink.state().answers.at("")["now"] = (before.as_of.0 - STEP_MS).into();
    assert_eq!(diagnose(&watched.poll()).verdict, Verdict::Unknown);

    let mut take = |ids: std::ops::RangeInclusive<i64>, change: fn(&mut Value)| {
        ids.for_each(|id| watched.flink.state().answers.take_checkpoint_at(id, id * 3_000 - STEP_MS, change));
        watched.poll()
    };
    let job = take(6..=9, |_| ());
    assert_eq!((ids(&job), diagnose(&job).verdict), ((1..=9).collect(), Verdict::Healthy));
    assert!(job.as_of < before.as_of && events(&job)[0].what.contains("clock went back"));
    let job = take(10..=13, |checkpoint| {
        (checkpoint["status"], checkpoint["failure_message"]) =
            ("FAILED".into(), "Asynchronous task checkpoint failed.".into());
    });
    assert_eq!(diagnose(&job).verdict, Verdict::Unhealthy);

    let file = tempfile::NamedTempFile::new().unwrap();
    watched.recording().save(file.path(), Overwrite::Replace).unwrap();
    assert_eq!(open(file.path()).job(), job);
    let mut window = Window::on_file(file.path());
    assert_eq!(window.history_ids()[..3], [13, 12, 11]);
    window.wait_for("Checkpoint 13");
}
