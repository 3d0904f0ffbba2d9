//! Snapshots, archives and saved settings: kept whole, and refused clearly.

use std::fs;
use std::path::Path;

use barrierscope::store::{Overwrite, SavedConnection, SettingsFile, ThemeChoice, suggested_file_name, write_whole};
use proptest::prelude::*;
use tempfile::TempDir;

use crate::support::{capture, every_recording_file, exported_rows, gunzip, open, seeded, test_file, try_open};

fn snapshot_of(name: &str, folder: &TempDir) -> std::path::PathBuf {
    let path = folder.path().join("saved.barrierscope");
    open(&capture(name)).save(&path, Overwrite::Replace).unwrap();
    path
}

fn run_sql(path: &Path, sql: &str) {
    rusqlite::Connection::open(path).unwrap().execute_batch(sql).unwrap();
}

fn refusal(path: &Path) -> String {
    try_open(path).err().expect("a refusal")
}

#[test]
fn a_snapshot_shows_what_its_source_showed() {
    let folder = TempDir::new().unwrap();
    for file in every_recording_file() {
        let (original, path) = (open(&file), folder.path().join("saved"));
        original.save(&path, Overwrite::Replace).unwrap();
        let reopened = open(&path);
        assert_eq!(reopened.job(), original.job(), "{file:?}");
        for checkpoint in original.job().checkpoints {
            assert_eq!(reopened.detail(checkpoint.key).unwrap(), original.detail(checkpoint.key).unwrap());
        }
    }
}

#[test]
fn digests_that_are_outdated_or_damaged_are_rebuilt_without_touching_the_file() {
    let folder = TempDir::new().unwrap();
    for damage in [
        "UPDATE digests SET version = 0",
        "UPDATE digests SET body = x'00' WHERE checkpoint_id = 3",
        "DROP TABLE digests",
    ] {
        let path = snapshot_of("hot-key-expiring-2.3.0", &folder);
        let intact = open(&path).job();
        run_sql(&path, damage);
        let bytes = fs::read(&path).unwrap();
        assert_eq!(open(&path).job(), intact, "{damage}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}

fn open_whole(format: u32) -> barrierscope::model::Job {
    let recording = open(&test_file(&format!("formats/snapshot-{format}.barrierscope")));
    let expected: Vec<serde_json::Value> =
        serde_json::from_str(&gunzip(&test_file(&format!("formats/snapshot-{format}.export.json.gz")))).unwrap();
    let rows = exported_rows(&recording);
    assert_eq!(rows.len(), expected.len());
    for (row, expected) in rows.iter().zip(&expected) {
        assert!(expected.as_object().unwrap().iter().all(|(field, value)| row[field] == *value), "{row} {expected}");
    }
    recording.job()
}

#[test]
fn format_3_opens_whole() {
    let job = open_whole(3);
    assert_eq!((job.note.as_str(), job.checkpoints.len()), ("Behind a proxy that forbids the exceptions", 10));
    assert!(job.unread[0].describe().starts_with("Not read: the exceptions. Flink does not have /jobs/"));
}

#[test]
fn format_2_opens_whole() {
    let job = open_whole(2);
    assert_eq!(
        (job.note.as_str(), job.checkpoints.len(), job.runs.iter().count() - 1),
        ("Resubmitted after a cancel · 重新提交", 28, 1)
    );
    assert_eq!(barrierscope::analysis::events::gaps(&job)[0].ids, Some(124..=130));

    let settings = SettingsFile::in_folder(&test_file("formats/settings-2")).load().unwrap();
    let mut written = serde_json::to_value(&settings).unwrap();
    written["version"] = 2.into();
    assert_eq!(written["layout"].as_object_mut().unwrap().remove("hides_sidebar").unwrap(), false);
    for connection in written["connections"].as_array_mut().unwrap() {
        assert_eq!(connection.as_object_mut().unwrap().remove("id").unwrap(), connection["name"]);
        for later in ["skips_flame_graphs", "allows_thread_dumps"] {
            assert_eq!(connection.as_object_mut().unwrap().remove(later).unwrap(), false);
        }
    }
    let stored: serde_json::Value =
        serde_json::from_slice(&fs::read(test_file("formats/settings-2/settings.json")).unwrap()).unwrap();
    assert!(stored.as_object().unwrap().iter().all(|(field, value)| written[field] == *value), "{written}");
}

#[test]
fn format_1_opens_whole() {
    let job = open_whole(1);
    assert_eq!((job.name.as_str(), job.flink_version.as_deref()), ("订单实时标签-1.2.0", Some("1.20.3")));
    assert!(job.checkpoints.len() > 10 && job.latest_restore.is_some() && job.checkpointing.config().is_some());

    let settings = SettingsFile::in_folder(&test_file("formats/settings-1")).load().unwrap();
    assert_eq!(
        settings.connections,
        [SavedConnection {
            id: "生产".to_owned(),
            name: "生产".to_owned(),
            url: "https://flink.example/proxy/a".to_owned(),
            ..Default::default()
        }]
    );
    assert_eq!((settings.recent_files.len(), settings.utc, settings.theme), (1, true, ThemeChoice::Light));
}

#[test]
fn an_archive_opens_however_it_was_saved() {
    let (folder, source) = (TempDir::new().unwrap(), test_file("archives/restart-loop-1.20.3.gz"));
    let (text, expected) = (gunzip(&source), exported_rows(&open(&source)));
    let pretty = format!("{:#}\n", serde_json::from_str::<serde_json::Value>(&text).unwrap()).replace('\n', "\r\n");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in
        [text.clone().into_bytes(), format!("\u{feff}{pretty}").into_bytes(), utf16, fs::read(&source).unwrap()]
    {
        let path = folder.path().join("no extension");
        fs::write(&path, bytes).unwrap();
        assert_eq!(exported_rows(&open(&path)), expected);
    }
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("file");
    assert!(refusal(&path).contains("Cannot read"));

    let (snapshot, gzipped) =
        (fs::read(snapshot_of("healthy-2.3.0", &folder)).unwrap(), fs::read(capture("healthy-2.3.0")).unwrap());
    let plain = gunzip(&capture("healthy-2.3.0")).into_bytes();
    let cases: [(&[u8], &str); 9] = [
        (b"", "it is empty"),
        (b"<html>", "neither a Barrierscope snapshot nor a Flink job archive"),
        (br#"{"jobs": []}"#, "no \"archive\" list"),
        (br#"{"archive": []}"#, "no job in it"),
        (&plain[..plain.len() / 2], "truncated or damaged"),
        (&gzipped[..gzipped.len() - 4], "truncated or damaged"),
        (&snapshot[..50], "truncated or damaged"),
        (&snapshot[..snapshot.len() / 2], "truncated or damaged"),
        (&snapshot[..snapshot.len() - 1], "truncated or damaged"),
    ];
    for (bytes, cause) in cases {
        fs::write(&path, bytes).unwrap();
        assert!(refusal(&path).contains(cause), "{} bytes: {}", bytes.len(), refusal(&path));
    }
    for (sql, cause) in
        [("PRAGMA user_version = 99", "newer Barrierscope"), ("PRAGMA application_id = 7", "another program's")]
    {
        fs::write(&path, &snapshot).unwrap();
        run_sql(&path, sql);
        assert!(refusal(&path).contains(cause), "{}", refusal(&path));
    }
}

#[test]
fn a_damaged_file_never_panics() {
    let folder = TempDir::new().unwrap();
    let originals = [
        fs::read(snapshot_of("storage-errors-2.3.0", &folder)).unwrap(),
        gunzip(&capture("storage-errors-2.3.0")).into_bytes(),
    ];
    let damage =
        prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), b'0'..=b'9', Just(b'-')]), 1..6);
    proptest!(seeded(120), |(which in 0..2_usize, damage in damage)| {
        let (mut bytes, path) = (originals[which].clone(), folder.path().join("altered"));
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        fs::write(&path, bytes).unwrap();
        match try_open(&path) {
            Ok(recording) => recording.job().checkpoints.iter().for_each(|checkpoint| drop(recording.detail(checkpoint.key))),
            Err(error) => prop_assert!(error.contains("altered"), "{error}"),
        }
    });
}

#[test]
fn saving_never_damages_an_existing_file() {
    let folder = TempDir::new().unwrap();
    let path = snapshot_of("healthy-2.3.0", &folder);
    let before = fs::read(&path).unwrap();

    let refused = open(&capture("hot-key-2.3.0")).save(&path, Overwrite::Refuse);
    assert!(refused.unwrap_err().to_string().contains("already exists"));
    let half_written = write_whole(&path, Overwrite::Replace, |temporary| {
        fs::write(temporary, "half").unwrap();
        Err(barrierscope::store::Error::Storage("the disk is full".to_owned()))
    });
    assert!(half_written.unwrap_err().to_string().contains("the disk is full"));
    assert_eq!((fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()), (before, 1));

    let reopened = open(&path);
    reopened.save(&path, Overwrite::Replace).unwrap();
    assert_eq!(exported_rows(&open(&path)), exported_rows(&reopened));
}

#[test]
fn settings_that_cannot_be_read_are_never_replaced() {
    let folder = TempDir::new().unwrap();
    for (text, cause) in
        [(r#"{"version": 1, "connections": [{"na"#, "damaged"), (r#"{"version": 3, "connections": 5}"#, "newer")]
    {
        fs::write(folder.path().join("settings.json"), text).unwrap();
        let error = SettingsFile::in_folder(folder.path()).update(|settings| settings.utc = true).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(fs::read_to_string(folder.path().join("settings.json")).unwrap(), text);
    }
}

#[test]
fn a_jobs_name_cannot_steer_the_file_name() {
    let mut job = open(&capture("hot-key-2.3.0")).job();
    job.name = "../../etc/订单 <a>\n".to_owned();
    assert_eq!(suggested_file_name(&job, "barrierscope"), "etc-订单-a-20270102-125418.barrierscope");
}
