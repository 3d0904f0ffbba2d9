//! What the size cap takes from the automatic recordings, and what it never does.

use std::path::{Path, PathBuf};

use barrierscope::analysis::events::gaps;
use barrierscope::gui::Opening;
use barrierscope::model::CheckpointStatus;
use barrierscope::store::{Overwrite, Recording, RecordingFolder, SettingsFile, Trimmed};
use serde_json::json;
use tempfile::TempDir;

use crate::recording::{ids, long_recording, young_job};
use crate::support::watched::Watched;
use crate::support::window::Window;
use crate::support::{exported_rows, open, wait_until};

fn begin(recordings: &RecordingFolder, name: &str) -> Recording {
    recordings.begin(&"localhost:1".parse().unwrap(), "id", name).unwrap()
}

fn bytes_of(path: &Path) -> u64 {
    path.metadata().unwrap().len()
}

fn at_rest(mut watched: Watched) -> PathBuf {
    watched.recording().path().unwrap().to_owned()
}

fn short_recording(recordings: &RecordingFolder, name: &str) -> PathBuf {
    let mut watched = Watched::new(young_job());
    *watched.recording() = begin(recordings, name);
    watched.poll();
    at_rest(watched)
}

#[test]
fn the_size_cap_spares_failed_slow_and_new_checkpoints_and_the_users_files() {
    const CAP_BYTES: u64 = 900_000;
    let folder = TempDir::new().unwrap();
    let recordings = RecordingFolder::new(folder.path().to_owned());
    let path = at_rest(long_recording(begin(&recordings, "orders")));
    let [saved, copied] = ["saved.barrierscope", "copied.barrierscope"].map(|name| folder.path().join(name));
    let (rows_before, recorded_until) = (exported_rows(&open(&path)), recordings.list()[0].modified_at);
    open(&path).save(&saved, Overwrite::Refuse).unwrap();
    std::fs::copy(&path, &copied).unwrap();
    let bytes_before = bytes_of(&path);
    assert!(bytes_before > 2 * CAP_BYTES);

    // One that cannot be trimmed just now is not for that reason given up.
    let reader = rusqlite::Connection::open(&path).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM answers").unwrap();
    assert!(recordings.make_room(CAP_BYTES).unwrap_err().to_string().contains("locked"));
    drop(reader);
    assert_eq!(bytes_of(&path), bytes_before);

    recordings.make_room(CAP_BYTES).unwrap();
    assert!((CAP_BYTES / 2..CAP_BYTES).contains(&bytes_of(&path)));
    assert_eq!(recordings.list()[0].modified_at, recorded_until);
    let job = open(&path).job();
    assert!([50, 70].into_iter().chain(380..=400).all(|id| ids(&job).contains(&id)) && !ids(&job).contains(&60));
    assert!(gaps(&job).iter().all(|gap| gap.is_trimmed));
    assert!(job.untrimmed().iter().all(|c| c.status == CheckpointStatus::Completed && c.key.id > 70));
    let rows = exported_rows(&open(&path));
    assert!(rows.len() == job.checkpoints.len() * 24 && rows.iter().step_by(24).all(|row| rows_before.contains(row)));
    for untouched in [saved, copied] {
        assert_eq!(open(&untouched).job().checkpoints.len(), 400);
    }
}

#[test]
fn the_oldest_go_first_whatever_their_files_times_and_never_for_one_that_is_growing() {
    let folder = TempDir::new().unwrap();
    let recordings = RecordingFolder::new(folder.path().to_owned());
    let paths = ["old", "middle", "new"].map(|name| short_recording(&recordings, name));
    std::fs::File::options().write(true).open(&paths[0]).unwrap().set_modified(std::time::SystemTime::now()).unwrap();
    let each = bytes_of(&paths[0]);

    let mut growing = long_recording(begin(&recordings, "growing"));
    recordings.make_room(each * 10).unwrap();
    assert_eq!((recordings.list().len(), growing.recording().job().checkpoints.len()), (4, 400));
    std::fs::remove_file(at_rest(growing)).unwrap();

    recordings.make_room(each * 5 / 2).unwrap();
    assert_eq!(paths.map(|path| path.exists()), [false, true, true]);
}

#[test]
fn a_window_trims_to_the_cap_as_it_is_now_and_not_as_it_was_at_its_start() {
    let (folder, flink) = (std::sync::Arc::new(TempDir::new().unwrap()), crate::recording::hasty_flink());
    let settings = SettingsFile::in_folder(folder.path());
    settings.update(|settings| settings.recordings_cap_mib = 1).unwrap();
    let mut window = Window::launch_in(folder, Opening::Nothing);
    window.wait_for("MiB of 1.0 MiB");

    // Another window raises it, and records.
    settings.update(|settings| settings.recordings_cap_mib = 512).unwrap();
    let path = at_rest(long_recording(begin(&RecordingFolder::new(settings.recordings_folder.clone()), "other")));
    window.add_connection("prod", &flink.url());
    window.go_to("Recording options");
    window.click("Save");
    window.wait_for("MiB of 512 MiB");
    assert_eq!((open(&path).job().checkpoints.len(), settings.load().unwrap().recordings_cap_mib), (400, 512));

    settings.update(|settings| settings.recordings_cap_mib = 1).unwrap();
    window.go_to("Recording options");
    window.click("Save");
    assert!(wait_until(|| bytes_of(&path) < 1 << 20));
}

#[test]
fn a_restart_loop_grows_without_bound_neither_in_memory_nor_on_disk() {
    let (folder, mut watched) = (TempDir::new().unwrap(), Watched::new(young_job()));
    *watched.recording() = begin(&RecordingFolder::new(folder.path().to_owned()), "orders");
    let (before, rows_before) = (watched.poll(), watched.rows());
    let operator = before.operators[1].id.clone();
    for attempt in 1..=120_i64 {
        {
            let (answers, at) = (&mut watched.flink.state().answers, before.as_of.0 + attempt * 10_000);
            let exception = |n: i64| json!({"stacktrace": format!("java.lang.Error: {n}"), "timestamp": at - n});
            answers.at("/exceptions")["exceptionHistory"]["entries"] = (0..16).map(exception).collect();
            (answers.at("")["timestamps"]["RUNNING"], answers.at("")["now"]) = (at.into(), at.into());
            for subtask in answers.at(&format!("/vertices/{operator}"))["subtasks"].as_array_mut().unwrap() {
                (subtask["attempt"], subtask["start-time"]) = (attempt.into(), at.into());
            }
        }
        watched.poll();
        watched.recording().forget_old_restarts();
    }
    let job = watched.recording().job();
    let attempts: Vec<u32> = job.placement.attempts(&operator, 0).map(|attempt| attempt.number).collect();
    assert_eq!((job.exceptions.len(), attempts), (1_000, [0].into_iter().chain(104..=120).collect()));
    let path = watched.recording().path().unwrap().to_owned();
    let reopened = open(&path).job();
    assert_eq!((reopened.exceptions.len(), &reopened.placement), (120 * 16, &job.placement));

    let bytes_before = bytes_of(&path);
    assert_eq!(watched.recording().trim_towards(bytes_before / 2).unwrap(), Trimmed::Fits);
    assert_eq!((watched.rows(), exported_rows(&open(&path))), (rows_before.clone(), rows_before));
    assert_eq!(open(&path).job().exceptions[0], job.exceptions[0]);
}
