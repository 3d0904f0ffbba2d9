//! What we ask of a cluster as it changes, and what we keep.

use std::time::Duration;

use barrierscope::analysis::compare::{Side, Verdict, compare};
use barrierscope::flink::{Address, Client};
use barrierscope::model::CheckpointStatus;
use barrierscope::store::Overwrite;
use barrierscope::watch::read_cluster;
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::fake_flink::FakeFlink;
use crate::support::watched::Watched;
use crate::support::{Answers, exported_rows, open, test_file};

#[test]
fn the_history_grows_past_ten_and_each_checkpoint_is_fetched_once() {
    let mut watched = Watched::new(Answers::of("slow-sink-unaligned-2.3.0"));
    let mut fetched: Vec<String> = Vec::new();
    for newest in [4, 4, 12, 17] {
        watched.flink.state().answers.rewind(newest);
        assert_eq!(watched.poll().checkpoints.len(), newest as usize);
        fetched.extend(watched.flink.take_paths().into_iter().filter(|path| path.contains("/details/")));
    }
    let details = fetched.iter().filter_map(|path| path.strip_prefix("/checkpoints/details/")?.parse().ok());
    // At first the one to show comes first. After that they come in the order in which Flink forgets them.
    assert_eq!(details.collect::<Vec<i64>>(), [4, 3, 2, 1].into_iter().chain(5..=17).collect::<Vec<i64>>());
    assert_eq!(fetched.len(), 17 * (1 + 4));
    assert_eq!(watched.rows(), exported_rows(&Answers::of("slow-sink-unaligned-2.3.0").open()));

    watched.poll();
    let mut idle = watched.flink.take_paths();
    idle.sort();
    assert_eq!(idle, ["", "/checkpoints"]);
}

#[test]
fn a_recording_does_not_grow_while_nothing_happens() {
    let mut watched = Watched::new(Answers::of("healthy-2.3.0"));
    let file = tempfile::NamedTempFile::new().unwrap();
    let [first, later] = [2, 25].map(|polls| {
        for _ in 0..polls {
            let now = watched.poll().as_of.0;
            watched.flink.state().answers.at("")["now"] = (now + 3_000).into();
        }
        watched.recording().save(file.path(), Overwrite::Replace).unwrap();
        let database = rusqlite::Connection::open(file.path()).unwrap();
        (
            database.query_row("SELECT count(*) FROM answers", [], |row| row.get::<_, i64>(0)).unwrap(),
            open(file.path()).job().as_of,
        )
    });
    assert_eq!((later.0, later.1.since(first.1).0), (first.0, 75_000));
}

#[test]
fn a_failed_checkpoint_takes_late_reports_and_is_asked_for_ever_less_often() {
    let mut answers = Answers::of("stuck-subtask-2.3.0");
    answers.rewind(7);
    let path = format!("/checkpoints/details/7/subtasks/{}", answers.vertex_id("write-db"));
    let mut watched = Watched::new(answers);
    let stuck = |rows: Vec<Value>| {
        rows.into_iter().find(|r| r["checkpoint"] == 7 && r["vertex"] == "write-db" && r["subtask"] == 2).unwrap()
    };
    (0..9).for_each(|_| drop(watched.poll()));
    assert_eq!(stuck(watched.rows())["status"], "missing");
    assert_eq!(watched.flink.take_paths().iter().filter(|asked| **asked == path).count(), 5);

    {
        let mut state = watched.flink.state();
        let subtasks = &mut state.answers.at(&path)["subtasks"];
        subtasks[2] = subtasks[1].clone();
        (subtasks[2]["index"], subtasks[2]["aborted"]) = (2.into(), true.into());
    }
    (0..8).for_each(|_| drop(watched.poll()));
    assert_eq!(stuck(watched.rows())["status"], "aborted");
}

#[test]
fn another_jobs_checkpoint_from_flinks_cache_is_not_taken() {
    let (mut answers, other) = (Answers::of("slow-sink-aligned-2.3.0"), Answers::of("slow-sink-unaligned-2.3.0"));
    // The two jobs share their vertex ids. 12 is foreign throughout, and 13 from its second request on.
    for (path, answer) in &other.by_path {
        let path = path.replace(&other.job, "");
        if path.starts_with("/checkpoints/details/12") || path.starts_with("/checkpoints/details/13/") {
            *answers.at(&path) = answer.clone();
        }
    }
    let mut watched = Watched::new(answers);
    assert_eq!(watched.poll().checkpoints.len(), 10);
    let rows = watched.rows();
    assert_eq!(rows.len(), 8 * 24);
    assert!(rows.iter().all(|row| row["checkpoint"] != 12 && row["checkpoint"] != 13));
}

#[test]
fn checkpoints_with_repeated_ids_stay_apart_after_a_failover_and_in_a_snapshot() {
    let before = Answers::of("slow-sink-aligned-2.3.0");
    let mut after = Answers::of("slow-sink-unaligned-2.3.0");
    after.rewind(12);
    let mut watched = Watched::new(before.clone());
    watched.poll();
    watched.flink.state().answers = after.with_job_id(&before.job["/jobs/".len()..]);
    let job = watched.poll();

    let with_id = |id| job.checkpoints.iter().filter(move |checkpoint| checkpoint.key.id == id);
    assert_eq!((job.checkpoints.len(), with_id(11).count()), (20, 2));
    assert_eq!(with_id(20).next().unwrap().status, CheckpointStatus::Unobserved);
    // Each is read with the settings of its own run.
    let rows = watched.rows();
    let aligned: Vec<bool> = rows
        .iter()
        .filter(|r| r["checkpoint"] == 11 && r["vertex"] == "write-db")
        .map(|r| r["align_ms"] != 0)
        .collect();
    assert_eq!(aligned, [[true; 6], [false; 6]].concat());

    // A range in each run is compared under that run's settings.
    let at = |n: usize| job.checkpoints[n].key.triggered_at;
    let comparison = compare([Side::new(&job, Some(&(at(0)..=at(9)))), Side::new(&job, None)].each_ref());
    assert_eq!(
        (comparison.verdict, comparison.changes[0].setting.as_str()),
        (Verdict::Better, "Unaligned checkpoints")
    );

    let file = tempfile::NamedTempFile::new().unwrap();
    watched.recording().save(file.path(), Overwrite::Replace).unwrap();
    assert_eq!((open(file.path()).job(), exported_rows(&open(file.path()))), (job.clone(), rows));
    rusqlite::Connection::open(file.path()).unwrap().execute("DELETE FROM digests", []).unwrap();
    assert_eq!(open(file.path()).job(), job);
}

#[test]
fn a_restart_moves_only_later_checkpoints_to_the_new_taskmanager() {
    let mut answers = Answers::of("healthy-2.3.0");
    answers.rewind(5);
    let mut watched = Watched::new(answers);
    watched.poll();
    {
        let answers = &mut watched.flink.state().answers;
        let restarted_at = answers.at("/checkpoints/details/6")["trigger_timestamp"].as_i64().unwrap() - 100;
        answers.at("")["timestamps"]["RUNNING"] = restarted_at.into();
        let path = format!("/vertices/{}", answers.vertex_id("enrich"));
        let subtask = &mut answers.at(&path)["subtasks"][0];
        (subtask["attempt"], subtask["start-time"], subtask["taskmanager-id"]) =
            (1.into(), restarted_at.into(), "tm-9".into());
        answers.rewind(7);
    }
    watched.poll();
    let rows = watched.rows();
    let moved = rows
        .iter()
        .filter(|row| row["vertex"] == "enrich" && row["subtask"] == 0)
        .map(|row| row["taskmanager"] == "tm-9");
    assert_eq!(moved.collect::<Vec<bool>>(), [false, false, false, false, false, true, true]);
    assert!(rows.iter().all(|row| row["taskmanager"].is_string()));
}

#[test]
fn restarts_from_before_we_connected_are_looked_up() {
    let file = test_file("archives/restart-loop-1.20.3.gz");
    let mut watched = Watched::new(Answers::read(&file));
    assert!(watched.poll().cluster_options.is_some());
    assert_eq!(watched.rows(), exported_rows(&open(&file)));
}

#[test]
fn a_poll_that_fails_halfway_is_made_up_for() {
    let mut watched = Watched::new(Answers::of("healthy-2.3.0"));
    let trace = "Internal server error.\njava.util.concurrent.CompletionException: x\nCaused by: AskTimeoutException: no reply\n\tat a.b";
    watched.flink.state().fault =
        Some(("/details/9/", ResponseTemplate::new(500).set_body_json(json!({"errors": [trace]}))));
    let unread = watched.poll().unread.remove(0);
    assert_eq!(unread.what, "the subtasks of 4 operators in checkpoint 9");
    assert!(unread.why.contains("HTTP 500): AskTimeoutException: no reply."), "{unread:?}");
    watched.flink.state().fault = None;
    let job = watched.poll();
    assert!(job.unread.is_empty() && job.checkpoints.iter().all(|checkpoint| checkpoint.last_ack().is_some()));
}

#[test]
fn a_job_without_checkpointing_or_still_initializing_is_no_error() {
    let mut watched = Watched::new(Answers::of("disabled-2.3.0"));
    let error = |status, text: &str| {
        Some(("/checkpoints", ResponseTemplate::new(status).set_body_json(json!({"errors": [text]}))))
    };
    watched.flink.state().fault = error(404, "RestHandlerException: Checkpointing has not been enabled.\n\tat a.b");
    assert!(watched.poll().checkpointing.is_disabled());

    let mut watched = Watched::new(Answers::of("healthy-2.3.0"));
    watched.flink.state().answers.at("")["state"] = "INITIALIZING".into();
    watched.flink.state().fault = error(500, "UnavailableDispatcherOperationException: still initializing");
    assert!(watched.poll().checkpoints.is_empty());
    watched.flink.state().answers.at("")["state"] = "RUNNING".into();
    watched.flink.state().fault = None;
    assert!(watched.poll().checkpointing.config().is_some());
}

#[test]
fn a_server_that_never_answers_times_out() {
    let flink = FakeFlink::of("healthy-2.3.0");
    flink.state().fault = Some(("", ResponseTemplate::new(200).set_delay(Duration::from_secs(60))));
    let client = Client::with_timeout(flink.url().parse::<Address>().unwrap().into(), Duration::from_secs(1));
    let error = flink.runtime.block_on(read_cluster(&client)).unwrap_err().to_string();
    assert!(error.contains("timed out after 1 s"), "{error}");
}
