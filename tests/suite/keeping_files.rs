//! A recording's file, while other programs and accidents have their way with it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use barrierscope::analysis::diagnosis::diagnose;
use barrierscope::store::{Overwrite, Recording};
use serde_json::json;
use tempfile::TempDir;
use wiremock::ResponseTemplate;

use crate::recording::{hasty_flink, young_job};
use crate::support::fake_flink::FakeFlink;
use crate::support::shell::{Running, Shell, text};
use crate::support::window::Window;
use crate::support::{capture, exported_rows, open, test_file, try_open, wait_until};

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<String> =
        folder.read_dir().unwrap().map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Leaves `path` as a kill in the middle of a commit does.
fn crash_while_writing(path: &Path) {
    let (elsewhere, journal) = (TempDir::new().unwrap(), |path: &Path| format!("{}-journal", path.display()));
    let original = elsewhere.path().join("original");
    open(&capture("hot-key-2.3.0")).save(&original, Overwrite::Refuse).unwrap();
    let database = rusqlite::Connection::open(&original).unwrap();
    database.execute_batch("PRAGMA cache_size = 1; BEGIN; UPDATE answers SET body = zeroblob(9000)").unwrap();
    fs::copy(&original, path).unwrap();
    assert!(fs::copy(journal(&original), journal(path)).unwrap() > 0);
}

#[test]
fn the_journal_of_a_crash_never_reaches_the_next_file_of_that_name() {
    let (shell, source, flink) = (Shell::new(), capture("sql-2.3.0"), hasty_flink());
    for is_removed in [false, true] {
        crash_while_writing(&shell.path("job"));
        if is_removed {
            fs::remove_file(shell.path("job")).unwrap();
        }
        shell.output(&["snapshot", text(&source), "-o", "job", "--force"]);
        assert_eq!(exported_rows(&open(&shell.path("job"))), exported_rows(&open(&source)));
    }
    crash_while_writing(&shell.path("job"));
    fs::remove_file(shell.path("job")).unwrap();
    shell.start(&["record", &flink.url(), "-o", "job"]).wait_for("Checkpoint 5 ");
    assert_eq!(exported_rows(&open(&shell.path("job"))).len(), 5 * 24);
}

#[test]
fn of_those_who_wait_for_a_file_and_those_who_come_later_only_one_has_it() {
    let (folder, holders, turns) = (TempDir::new().unwrap(), AtomicUsize::new(0), AtomicUsize::new(0));
    let take_turns = || {
        for recording in (0..12).filter_map(|_| Recording::record_to(&folder.path().join("job")).ok()) {
            assert_eq!(holders.fetch_add(1, Ordering::SeqCst), 0);
            std::thread::sleep(std::time::Duration::from_millis(60));
            turns.fetch_add(holders.fetch_sub(1, Ordering::SeqCst), Ordering::SeqCst);
            drop(recording);
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(take_turns))));
    assert!(turns.into_inner() >= 12);
}

fn record_up_to(id: i64, recorder: &Running, flink: &FakeFlink) {
    flink.state().answers.take_checkpoint(id, |_| ());
    recorder.wait_for(&format!("Checkpoint {id} "));
}

#[test]
fn record_says_where_it_goes_on_when_its_file_is_moved_and_a_window_follows() {
    let (shell, flink) = (Shell::new(), hasty_flink());
    let (file, recorder) = (shell.path("job"), shell.start(&["record", &flink.url(), "-o", "job"]));
    recorder.wait_for("Checkpoint 5 ");
    let mut window = Window::on_file(&file);
    fs::rename(&file, shell.path("moved")).unwrap();
    assert!(recorder.wait_for("was moved or deleted").ends_with("The whole recording goes on in job."));
    record_up_to(6, &recorder, &flink);
    window.wait_for("Checkpoint 6");
}

#[test]
fn record_ends_well_though_a_reader_keeps_it_out_of_the_file_to_the_end() {
    let (shell, flink) = (Shell::new(), hasty_flink());
    let mut recorder = shell.start(&["record", &flink.url(), "-o", "job"]);
    recorder.wait_for("Healthy");
    let reader = rusqlite::Connection::open(shell.path("job")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM answers").unwrap();
    flink.state().answers.take_checkpoint(6, |_| ());
    recorder.wait_for("another program has it locked");
    assert!(recorder.signal("TERM").success());
    recorder.wait_for("The whole recording goes on in job-2.");
    assert_eq!(exported_rows(&open(&shell.path("job-2"))).len(), 6 * 24);
}

#[test]
fn a_locked_file_is_not_called_damaged() {
    let shell = Shell::new();
    open(&capture("healthy-2.3.0")).save(&shell.path("job"), Overwrite::Refuse).unwrap();
    let writer = rusqlite::Connection::open(shell.path("job")).unwrap();
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let refusal = shell.failure(&["check", "job"]);
    assert!(refusal.contains("job is locked by another program") && !refusal.contains("damaged"), "{refusal}");
}

#[test]
fn record_does_not_add_a_job_of_another_name_for_having_the_same_operators() {
    let (shell, flink) = (Shell::new(), hasty_flink());
    shell.start(&["record", &flink.url(), "-o", "job"]).wait_for("Checkpoint 5 ");
    let mut twin = young_job().with_job_id(&"f".repeat(32));
    let later = twin.at("")["now"].as_i64().unwrap() + 1;
    let listed = &mut twin.by_path.get_mut("/jobs/overview").unwrap()["jobs"][0];
    (listed["name"], listed["start-time"]) = ("payments".into(), later.into());
    (twin.at("")["name"], twin.at("")["start-time"]) = ("payments".into(), later.into());
    flink.state().answers = twin;
    assert!(shell.failure(&["record", &flink.url(), "-o", "job", "--duration", "1s"]).contains("holds the job orders"));
}

#[test]
fn a_hangup_ends_record_cleanly_except_under_nohup() {
    let (shell, flink) = (Shell::new(), hasty_flink());
    let mut recorder = shell.start_through(&["env", "--default-signal=HUP"], &["record", &flink.url(), "-o", "job"]);
    recorder.wait_for("Healthy");
    assert!(recorder.signal("HUP").success());
    recorder.wait_for("Ended with 5 checkpoints");
    assert_eq!(names_in(shell.0.path()), ["job"]);

    let mut recorder = shell.start_through(&["env", "--ignore-signal=HUP"], &["record", &flink.url(), "-o", "job"]);
    recorder.wait_for("Healthy");
    recorder.send("HUP");
    record_up_to(6, &recorder, &flink);
    assert!(recorder.signal("INT").success());
}

#[test]
fn a_signal_during_snapshot_leaves_no_hidden_file() {
    let shell = Shell::new();
    let mut watched = crate::recording::long_recording(Recording::new().unwrap());
    watched.recording().save(&shell.path("long"), Overwrite::Refuse).unwrap();
    for signal in ["TERM", "HUP", "INT"] {
        let mut saving =
            shell.start_through(&["env", "--default-signal"], &["snapshot", "long", "-o", "copy", "--force"]);
        let is_hidden = |name: &String| name.starts_with('.');
        // No pause between looks, because the hidden file lasts only a moment.
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(100);
        while !names_in(shell.0.path()).iter().any(is_hidden) && saving.process.try_wait().unwrap().is_none() {
            assert!(std::time::Instant::now() < deadline, "it neither began to write nor ended");
        }
        if saving.process.try_wait().unwrap().is_none() {
            saving.signal(signal);
        }
        assert!(!names_in(shell.0.path()).iter().any(is_hidden), "{signal}");
    }
}

#[test]
fn what_we_write_is_for_its_owner_alone_and_the_log_holds_no_secret() {
    let (shell, flink) = (Shell::new(), hasty_flink());
    let complaint =
        json!({"errors": ["java.io.IOException: bad key hunter2-is-it for jdbc:x://db?password=swordfish"]});
    flink.state().fault = Some(("/exceptions", ResponseTemplate::new(500).set_body_json(complaint)));
    let url = format!("{}/?signature=open-sesame", flink.url());
    let arguments = ["record", &url, "-o", "job", "-v", "--header", "X-Key: hunter2-is-it"];
    // The file is full, so it is put aside.
    fs::write(shell.path("barrierscope.log"), vec![b'\n'; 1 << 20]).unwrap();
    let mut recorder = shell.start_through(&["sh", "-c", "umask 0; exec \"$@\"", "sh"], &arguments);
    recorder.wait_for("Checkpoint 5 ");
    recorder.signal("INT");
    shell.output(&["snapshot", "job", "-o", "copy"]);
    for name in ["job", "copy", "barrierscope.log"] {
        assert_eq!(shell.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{name}");
    }
    let log = fs::read_to_string(shell.path("barrierscope.log")).unwrap();
    assert!(log.starts_with("20") && log.contains("/exceptions") && !recorder.lines("DEBUG").is_empty());
    assert!(["hunter2", "swordfish", "sesame"].iter().all(|secret| !log.contains(secret)), "{log}");
    assert!(shell.path("barrierscope.log.1").exists());
}

#[test]
fn a_flipped_bit_is_refused_or_changes_nothing() {
    let (folder, mut random) = (TempDir::new().unwrap(), fastrand::Rng::with_seed(4));
    let path = folder.path().join("job");
    open(&test_file("archives/restart-loop-1.20.3.gz")).save(&path, Overwrite::Refuse).unwrap();
    let (intact, bytes) = (open(&path), fs::read(&path).unwrap());
    let (job, rows) = (intact.job(), exported_rows(&intact));
    drop(intact);
    // Most bytes are in frames, which check themselves. The rest of a row lies around its path.
    let paths: Vec<usize> = memchr::memmem::find_iter(&bytes, "/jobs/").collect();
    for n in 0..600 {
        let near_a_path = random.choice(&paths).unwrap() + random.usize(..110) - 20;
        let (at, mut flipped) =
            (if n % 3 == 0 { random.usize(..bytes.len()) } else { near_a_path.min(bytes.len() - 1) }, bytes.clone());
        flipped[at] ^= 1 << random.u8(..8);
        fs::write(&path, flipped).unwrap();
        let Ok(recording) = try_open(&path) else { continue };
        assert!(recording.job() == job && diagnose(&recording.job()) == diagnose(&job), "byte {at}");
        if n % 10 == 0 && job.checkpoints.iter().all(|checkpoint| recording.detail(checkpoint.key).is_ok()) {
            assert!(exported_rows(&recording) == rows, "byte {at}");
        }
    }
}

#[test]
fn a_second_window_on_a_job_begins_no_second_file_and_takes_over_the_first() {
    let (flink, mut first) = (hasty_flink(), Window::launch(barrierscope::gui::Opening::Nothing));
    first.add_connection("prod", &flink.url());
    first.wait_for("Live, recording");
    first.wait_for("Healthy: ");
    let mut second = Window::launch_in(first.folder.clone(), barrierscope::gui::Opening::Nothing);
    second.wait_for("Another window is recording orders");
    for id in 6..=16 {
        flink.state().answers.take_checkpoint(id, |_| ());
        first.wait_for(&format!("Checkpoint {id}"));
    }
    drop(first);
    second.wait_for("Live, recording");
    second.wait_for("16 checkpoints");
    let files = names_in(&second.folder.path().join("recordings"));
    assert_eq!(files.iter().filter(|name| name.ends_with(".barrierscope")).count(), 1);
}

#[test]
fn a_damaged_recording_is_named_and_kept_when_a_new_one_takes_over() {
    let (flink, mut window) = (hasty_flink(), Window::launch(barrierscope::gui::Opening::Nothing));
    window.add_connection("prod", &flink.url());
    window.wait_for("Healthy: ");
    let (folder, recordings) = (window.folder.clone(), window.folder.path().join("recordings"));
    drop(window);
    let damaged = recordings.join(&names_in(&recordings)[0]);
    fs::File::options().write(true).open(&damaged).unwrap().set_len(5_000).unwrap();

    let mut window = Window::launch_in(folder, barrierscope::gui::Opening::Nothing);
    let notice = window.wait_for("The earlier recording of orders is left as it is");
    assert!(notice.contains(text(&damaged)) && notice.contains("A new recording begins in"), "{notice}");
    assert!(wait_until(|| names_in(&recordings).iter().filter(|name| name.ends_with(".barrierscope")).count() == 2));
    assert_eq!(damaged.metadata().unwrap().len(), 5_000);
}
