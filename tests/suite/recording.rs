//! The flight recorder: what it keeps through crashes, full disks, restarts and its size cap.

use std::time::Duration;

use barrierscope::analysis::compare::{Side, compare};
use barrierscope::analysis::diagnosis::{Verdict, diagnose};
use barrierscope::analysis::events::{events, gaps};
use barrierscope::gui::Opening;
use barrierscope::model::{Job, Process};
use barrierscope::store::{self, Overwrite, Progress, Recording, Selection};
use serde_json::{Value, json};
use tempfile::TempDir;
use wiremock::ResponseTemplate;

use crate::support::fake_flink::FakeFlink;
use crate::support::shell::{PROGRAM, Shell, text};
use crate::support::watched::Watched;
use crate::support::window::Window;
use crate::support::{Answers, exported_rows, open, test_file, wait_until};

/// The healthy job, after its first five checkpoints.
pub fn young_job() -> Answers {
    let mut answers = Answers::of("healthy-2.3.0");
    answers.rewind(5);
    answers.at("")["now"] = answers.at("/checkpoints/details/5")["latest_ack_timestamp"].clone();
    answers
}

/// With no cache, and a checkpoint due every 50 ms, so that it is polled four times a second.
pub fn hasty_flink() -> FakeFlink {
    let mut answers = young_job();
    answers.by_path.get_mut("/config").unwrap()["refresh-interval"] = 0.into();
    answers.at("/checkpoints/config")["interval"] = 50.into();
    // Its checkpoints are 3 s apart, which would otherwise be late.
    answers.at("/checkpoints/config")["min_pause"] = 3_000.into();
    FakeFlink::serve(answers)
}

pub fn ids(job: &Job) -> Vec<i64> {
    job.checkpoints.iter().map(|checkpoint| checkpoint.key.id).collect()
}

#[test]
fn a_killed_recorder_has_lost_nothing_that_it_showed_and_goes_on() {
    let (shell, flink, mut random) = (Shell::new(), hasty_flink(), fastrand::Rng::with_seed(9));
    let (mut newest, mut shown) = (5, Vec::new());
    for round in 0..25 {
        let mut recorder = shell.start(&["record", &flink.url(), "-o", "job"]);
        // Every other kill comes during start-up, and the rest among commits.
        if round % 2 == 1 {
            recorder.wait_for("Healthy");
        }
        for _ in 0..random.u32(1..30) {
            newest += 1;
            flink.state().answers.take_checkpoint(newest, |_| ());
            std::thread::sleep(Duration::from_micros(random.u64(..40_000)));
        }
        recorder.signal("KILL");
        shown.extend(recorder.reported_ids());
        if !shown.is_empty() || shell.path("job").exists() {
            let recording = open(&shell.path("job"));
            let rows = exported_rows(&recording);
            assert!(shown.iter().all(|id| rows.iter().filter(|row| row["checkpoint"] == *id).count() == 24), "{round}");
            let job = recording.job();
            let in_gaps: usize = gaps(&job).into_iter().map(|gap| gap.ids.unwrap().count()).sum();
            assert_eq!(
                ids(&job).last().map_or(0, |last| last - ids(&job)[0] + 1) as usize,
                job.checkpoints.len() + in_gaps
            );
        }
    }
    assert!(shown.len() > 100);
}

#[test]
fn a_full_disk_is_reported_and_loses_nothing_once_there_is_room() {
    let (shell, flink) = (Shell::new(), hasty_flink());
    std::fs::create_dir(shell.path("disk")).unwrap();
    let small_disk = ["unshare", "-rm", "sh", "-ec", "mount -t tmpfs -o size=2m disk disk; exec \"$@\"", "sh"];
    let mut recorder = shell.start_through(&small_disk, &["record", &flink.url(), "-o", "disk/job"]);
    recorder.wait_for("5 checkpoints");
    let disk = format!("/proc/{}/cwd/disk", recorder.process.id());
    let fill = || std::fs::write(format!("{disk}/filler"), vec![0; 2 << 20]).unwrap_err();
    // SQLite would look for the file outside the recorder's mount.
    let on_disk =
        || std::fs::copy(format!("{disk}/job"), shell.path("copy")).map(|_| open(&shell.path("copy"))).unwrap();
    let take = |ids: std::ops::RangeInclusive<i64>| {
        for id in ids {
            flink.state().answers.take_checkpoint(id, |_| ());
            assert!(wait_until(|| flink.take_paths().contains(&format!("/checkpoints/details/{id}"))));
        }
    };

    fill();
    take(6..=20);
    assert!(recorder.wait_for("Cannot write").contains("disk is full"));
    assert_eq!(ids(&on_disk().job()), recorder.reported_ids());
    std::fs::remove_file(format!("{disk}/filler")).unwrap();
    recorder.wait_for("Checkpoint 20 ");
    assert_eq!(exported_rows(&on_disk()).len(), 20 * 24);

    fill();
    take(21..=25);
    assert_eq!(recorder.signal("INT").code(), Some(2));
    recorder.wait_for("those after them are lost");
}

#[test]
fn record_ends_cleanly_and_keeps_to_its_own_job_and_file() {
    let (shell, flink, other) = (Shell::new(), hasty_flink(), FakeFlink::of("sql-2.3.0"));
    let mut recorder = shell.start(&["record", &flink.url(), "-o", "job"]);
    recorder.wait_for("Checkpoint 5 ");
    let mut window = Window::on_file(&shell.path("job"));
    window.wait_for("Being recorded");
    flink.state().answers.take_checkpoint(6, |_| ());
    window.wait_for("Checkpoint 6");

    assert!(shell.failure(&["record", &flink.url(), "-o", "job"]).contains("being recorded"));
    assert!(shell.failure(&["snapshot", &flink.url(), "-o", "job", "--force"]).contains("being recorded"));
    assert!(recorder.signal("INT").success());
    recorder.wait_for("Ended with 6 checkpoints");
    assert_eq!(shell.0.path().read_dir().unwrap().count(), 1);

    let before = std::fs::read(shell.path("job")).unwrap();
    assert!(shell.failure(&["record", &other.url(), "-o", "job"]).contains("holds the job orders"));
    assert_eq!(std::fs::read(shell.path("job")).unwrap(), before);
    std::fs::write(shell.path("notes.txt"), "mine").unwrap();
    shell.failure(&["record", &flink.url(), "-o", "notes.txt"]);
    assert_eq!(std::fs::read_to_string(shell.path("notes.txt")).unwrap(), "mine");
    assert!(shell.failure(&["record", &flink.url(), "-o", "job", "--duration", "2"]).contains("with a unit"));
    shell.output(&["record", &flink.url(), "-o", "job", "--duration", "1s"]);
}

#[test]
fn a_snapshot_of_format_1_is_continued() {
    let (folder, source) = (TempDir::new().unwrap(), test_file("formats/snapshot-1.barrierscope"));
    let path = folder.path().join("old");
    std::fs::write(&path, std::fs::read(&source).unwrap()).unwrap();
    Recording::record_to(&path).unwrap().commit().unwrap();
    assert_eq!((open(&path).job(), exported_rows(&open(&path))), (open(&source).job(), exported_rows(&open(&source))));
}

#[test]
fn a_watched_job_is_there_after_a_restart_with_what_was_missed_as_a_gap() {
    let (flink, mut window) = (FakeFlink::serve(young_job()), Window::launch(Opening::Nothing));
    window.add_connection("prod", &flink.url());
    window.wait_for("Live, recording");

    flink.state().fault = Some(("", ResponseTemplate::new(502)));
    let mut window = window.restart();
    window.wait_for("Stale: this is the job as of");
    assert_eq!(window.history_ids(), [5, 4, 3, 2, 1]);
    (6..=18).for_each(|id| flink.state().answers.take_checkpoint(id, |_| ()));
    flink.state().fault = None;
    window.wait_for("15 checkpoints");
    // Until then, banners come and go and move what is below them.
    window.wait_for("Healthy: the last 14");
    window.click("Sort by Triggered");
    window.wait_for("Gap: Checkpoints 6 to 8 were not recorded");

    window.node("orders, ").click_secondary();
    window.settle();
    window.click("Stop watching");
    window.wait_until("the recording at rest", |window| window.texts("orders, ").len() == 2);
    let recording = window.texts("orders, ").remove(1);
    window.click(&recording);
    window.wait_for("As of");
    window.wait_for("15 checkpoints");
}

#[test]
fn a_job_that_returns_under_a_new_id_goes_on_and_offers_a_comparison() {
    let flink = FakeFlink::of("slow-sink-aligned-2.3.0");
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Live, recording");
    let returned = Answers::of("slow-sink-unaligned-2.3.0");
    let new_id = returned.job.replace("/jobs/", "");
    flink.state().answers = returned;
    window.wait_for("20 checkpoints");
    window.wait_until("its new id", |window| window.texts(&new_id[..8]).contains(&new_id[..8].to_owned()));
    let offer = window.wait_for("Compare before and after ");
    window.click(&offer);
    window.wait_for("Better: checkpoints finish");
    assert!(window.shows("Unaligned checkpoints:  off  →  on"));
    window.wait_until("one job in the sidebar", |window| window.texts("orders, ").len() == 1);
}

#[test]
fn only_the_one_job_that_can_be_its_return_is_followed() {
    use barrierscope::analysis::lineage::successor;
    use barrierscope::model::{JobListing, JobState, Run, Timestamp};
    let previous = Job::from(Run {
        id: "old".into(),
        name: "orders".into(),
        started_at: Some(Timestamp(10)),
        as_of: Timestamp(50),
        ..Run::default()
    });
    let job = |id: &str, name: &str, started: i64, ended: Option<i64>| JobListing {
        id: id.into(),
        name: name.into(),
        state: JobState(if ended.is_some() { "CANCELED" } else { "RUNNING" }.into()),
        started_at: Some(Timestamp(started)),
        ended_at: ended.map(Timestamp),
        changed_at: None,
        tasks_waiting: 0,
        tasks_running: 0,
        tasks_total: 0,
    };
    let new = || job("new", "orders", 70, None);
    for (jobs, is_followed) in [
        (vec![new()], true),
        (vec![new(), job("old", "orders", 10, Some(60)), job("older", "orders", 1, Some(5))], true),
        (vec![new(), job("old", "orders", 10, None)], false),
        (vec![new(), job("old", "orders", 10, Some(80))], false),
        (vec![new(), job("twin", "orders", 20, Some(60))], false),
        (vec![new(), job("second", "orders", 71, None)], false),
        (vec![job("new", "payments", 70, None)], false),
    ] {
        assert_eq!(successor(&previous, &jobs).is_some(), is_followed, "{jobs:?}");
    }
}

#[test]
fn a_reused_id_does_not_join_two_programs() {
    let mut watched = Watched::new(young_job());
    let before = watched.poll();
    watched.flink.state().answers = Answers::of("sql-2.3.0").with_job_id(&before.id);
    assert!(watched.try_poll().unwrap_err().contains("other operators"));
    assert_eq!(watched.recording().job(), before);
}

#[test]
fn a_rescale_a_settings_change_and_every_exception_are_kept() {
    let mut watched = Watched::new(young_job());
    watched.poll();
    let mut exceptions: Vec<Value> = Vec::new();
    for id in 6..=45 {
        {
            let answers = &mut watched.flink.state().answers;
            answers.take_checkpoint(id, |_| ());
            let at = answers.at(&format!("/checkpoints/details/{id}"))["trigger_timestamp"].as_i64().unwrap() - 500;
            match id {
                ..26 => {
                    exceptions.insert(0, json!({"stacktrace": format!("java.lang.Error: {id}"), "timestamp": at}));
                    exceptions.truncate(16);
                    answers.at("/exceptions")["exceptionHistory"]["entries"] = exceptions.clone().into();
                }
                30 => answers.at("")["vertices"][1]["parallelism"] = 12.into(),
                38 => answers.at("/checkpoints/config")["timeout"] = 60_000.into(),
                _ => continue,
            }
            answers.at("")["timestamps"]["RUNNING"] = at.into();
        }
        watched.poll();
    }
    let job = watched.poll();
    let all = events(&job);
    assert_eq!((all.len(), all[0].what.as_str()), (22, "Restarted after java.lang.Error: 6."));
    let changed = |n: usize| {
        let sides = all[n].sides.each_ref().map(|range| Side::new(&job, Some(range)));
        compare(sides.each_ref()).changes.into_iter().map(|change| change.setting).collect::<Vec<String>>()
    };
    assert_eq!(
        (all[20].what.as_str(), changed(20)),
        ("The job went from 24 to 30 subtasks.", vec!["Parallelism of enrich".to_owned()])
    );
    assert_eq!(changed(21), ["Timeout"]);

    let file = tempfile::NamedTempFile::new().unwrap();
    watched.recording().save(file.path(), Overwrite::Replace).unwrap();
    assert_eq!(open(file.path()).job(), job);
    rusqlite::Connection::open(file.path()).unwrap().execute("DELETE FROM digests", []).unwrap();
    assert_eq!(open(file.path()).job(), job);
}

#[test]
fn an_earlier_runs_trouble_is_not_blamed_on_the_present_one() {
    let mut watched = Watched::new(Answers::of("slow-sink-aligned-2.3.0"));
    let before = watched.poll();
    let mut fixed = young_job().with_job_id(&before.id);
    fixed.at("/checkpoints")["history"] = json!([]);
    (1_000..1_003).for_each(|id| fixed.take_checkpoint(id, |_| ()));
    fixed.at("")["start-time"] = (before.as_of.0 + 1).into();
    watched.flink.state().answers = fixed;
    assert_eq!([diagnose(&before).verdict, diagnose(&watched.poll()).verdict], [Verdict::Unhealthy, Verdict::Healthy]);
}

#[test]
fn metrics_are_sampled_on_a_budget() {
    let mut watched = Watched::new(young_job());
    let mut requests = 0;
    for id in 6..=105 {
        watched.flink.state().answers.take_checkpoint(id, |_| ());
        watched.poll();
        watched.sample();
        requests +=
            watched.flink.take_paths().iter().filter(|path| !path.is_empty() && !path.contains("/checkpoints")).count();
    }
    // Five minutes: 4 JVMs every 12 s, 4 operators with 15 requests every 30 s, and a few at the start.
    assert!((250..300).contains(&requests), "{requests}");
    let recording = watched.recording();
    assert_eq!(recording.answers(|path| path.starts_with("/taskmanagers/tm-2/"), usize::MAX).unwrap().len(), 25);
    assert!(recording.job().machines.latest[&Process::TaskManager("tm-2".into())].gc_time.is_some());
}

/// Records checkpoints up to 400, of which 50 failed and 70 was slow.
pub fn long_recording(recording: Recording) -> Watched {
    let mut watched = Watched::new(young_job());
    *watched.recording() = recording;
    for id in 6..=400 {
        watched.flink.state().answers.take_checkpoint(id, |checkpoint| match id {
            50 => checkpoint["status"] = "FAILED".into(),
            70 => checkpoint["end_to_end_duration"] = 2_900.into(),
            _ => checkpoint["end_to_end_duration"] = (20 + id / 100).into(),
        });
        if id % 5 == 0 {
            watched.poll();
            watched.sample();
        }
    }
    watched
}

#[test]
fn a_stretch_is_saved_with_its_note_and_nothing_from_after_it() {
    let (shell, mut watched) = (Shell::new(), long_recording(Recording::new().unwrap()));
    let (recording, path) = (&*watched.recording(), shell.path("stretch"));
    let whole = recording.job();
    let at = |id: usize| whole.checkpoints[id - 1].key.triggered_at;
    let selection = Selection { range: Some(at(45)..=at(75)), note: Some("<b>S3 incident</b>".to_owned()) };
    store::save(|| recording, &path, Overwrite::Refuse, &selection, &Progress::default()).unwrap();
    let job = open(&path).job();
    assert_eq!((ids(&job), job.as_of), ((45..=75).collect(), whole.checkpoints[74].ended_at()));
    assert_eq!(exported_rows(&open(&path)), exported_rows(recording)[44 * 24..75 * 24]);
    let report = shell.command(PROGRAM).args(["check", "stretch", "--format", "html"]).output().unwrap();
    assert!(String::from_utf8(report.stdout).unwrap().contains("&lt;b&gt;S3 incident"));
    rusqlite::Connection::open(&path).unwrap().execute("DELETE FROM digests", []).unwrap();
    assert_eq!(ids(&open(&path).job()), ids(&job));

    let cancelled = Progress::default();
    cancelled.cancel();
    assert!(store::save(|| recording, &shell.path("never"), Overwrite::Refuse, &selection, &cancelled).is_err());
    assert_eq!(shell.0.path().read_dir().unwrap().count(), 1);

    recording.save(&shell.path("whole"), Overwrite::Refuse).unwrap();
    shell.output(&[
        "snapshot",
        "whole",
        "-o",
        "end",
        "--from",
        &at(391).to_calendar().unwrap().to_string(),
        "--note",
        "x",
    ]);
    assert_eq!(ids(&open(&shell.path("end")).job()), (391..=400).collect::<Vec<i64>>());

    let mut window = Window::on_file(&shell.path("whole"));
    window.click("Save snapshot…");
    window.type_into("Note", "after the fix");
    window.choose("All 400 checkpoints", "The last 10 min");
    window.type_into("Path", text(&shell.path("recent.barrierscope")));
    window.click("Save");
    window.wait_for("Saved ");
    let recent = open(&shell.path("recent.barrierscope")).job();
    assert_eq!((recent.checkpoints.len(), recent.note.as_str()), (200, "after the fix"));
}
