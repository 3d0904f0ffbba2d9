pub mod fake_flink;
pub mod lab;
pub mod nginx;
pub mod relay;
pub mod replay;
pub mod shell;
pub mod simulated_flink;
pub mod watched;
pub mod window;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use barrierscope::report::{ExportFormat, export};
use barrierscope::store::{Progress, Recording};
use barrierscope::watch::open_recording;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

pub fn test_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

pub fn capture(name: &str) -> PathBuf {
    test_file(&format!("captures/{name}.json.gz"))
}

/// Every capture, and every archive that Flink wrote.
pub fn every_recording_file() -> Vec<PathBuf> {
    let files = ["captures", "archives"].into_iter().flat_map(|folder| test_file(folder).read_dir().unwrap());
    files.map(|entry| entry.unwrap().path()).collect()
}

pub fn open(path: &Path) -> Recording {
    try_open(path).unwrap_or_else(|error| panic!("{error}"))
}

pub fn try_open(path: &Path) -> Result<Recording, String> {
    open_recording(path, None, &Progress::default()).map_err(|error| error.to_string())
}

/// Gives up only so that a failure ends. Nothing is asserted about speed.
pub fn wait_until(mut is_done: impl FnMut() -> bool) -> bool {
    (0..2_500).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(40))).any(|_| is_done())
}

pub fn exported_rows(recording: &Recording) -> Vec<Value> {
    let mut json = Vec::new();
    export(recording, ExportFormat::Json, &mut json, &Progress::default()).unwrap();
    serde_json::from_slice(&json).unwrap()
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(20), failure_persistence: None, ..Config::default() }
}

pub fn gunzip(path: &Path) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    text
}

/// Flink's answers by path, read without the product's help.
#[derive(Clone)]
pub struct Answers {
    pub by_path: BTreeMap<String, Value>,
    /// "/jobs/<id>"
    pub job: String,
}

impl Answers {
    pub fn read(path: &Path) -> Self {
        Self::from_archive(&serde_json::from_str(&gunzip(path)).unwrap())
    }

    pub fn from_archive(file: &Value) -> Self {
        let entry = |e: &Value| {
            (e["path"].as_str().unwrap().to_owned(), serde_json::from_str(e["json"].as_str().unwrap()).unwrap())
        };
        let by_path: BTreeMap<String, Value> = file["archive"].as_array().unwrap().iter().map(entry).collect();
        let job = format!("/jobs/{}", by_path["/jobs/overview"]["jobs"][0]["jid"].as_str().unwrap());
        Self { by_path, job }
    }

    pub fn of(name: &str) -> Self {
        Self::read(&capture(name))
    }

    /// `path` is below the job's.
    pub fn at(&mut self, path: &str) -> &mut Value {
        self.by_path.entry(format!("{}{path}", self.job)).or_default()
    }

    pub fn vertex_id(&self, name: &str) -> String {
        let vertices = self.by_path[&self.job]["vertices"].as_array().unwrap();
        vertices.iter().find(|vertex| vertex["name"] == name).unwrap()["id"].as_str().unwrap().to_owned()
    }

    /// One that the cluster's configuration has already.
    pub fn set_option(&mut self, key: &str, value: &str) {
        let options = self.by_path.get_mut("/jobmanager/config").unwrap().as_array_mut().unwrap();
        options.iter_mut().find(|option| option["key"] == key).unwrap()["value"] = value.into();
    }

    /// Makes Flink's history the ten checkpoints up to `newest`.
    pub fn rewind(&mut self, newest: i64) {
        let ids = (1.max(newest - 9)..=newest).rev();
        let history: Vec<Value> = ids.map(|id| self.at(&format!("/checkpoints/details/{id}")).clone()).collect();
        let list = self.at("/checkpoints");
        list["history"] = history.into();
        list["latest"] = json!({"completed": null, "savepoint": null, "failed": null, "restored": null});
    }

    /// Adds a copy of checkpoint 5 under `id`, triggered `id` times 3 s after it, and makes it Flink's newest.
    pub fn take_checkpoint(&mut self, id: i64, change: impl Fn(&mut Value)) {
        self.take_checkpoint_at(id, id * 3_000, change);
    }

    /// The same, triggered `shift_ms` after checkpoint 5.
    pub fn take_checkpoint_at(&mut self, id: i64, shift_ms: i64, change: impl Fn(&mut Value)) {
        let model = format!("{}/checkpoints/details/5", self.job);
        fn shift(value: &mut Value, by: i64) {
            match value {
                Value::Array(items) => items.iter_mut().for_each(|item| shift(item, by)),
                Value::Object(members) => members.iter_mut().for_each(|(name, member)| match member.as_i64() {
                    Some(ms) if name.ends_with("timestamp") => *member = (ms + by).into(),
                    _ => shift(member, by),
                }),
                _ => {}
            }
        }
        let copied = self.by_path.iter().filter(|(path, _)| **path == model || path.starts_with(&format!("{model}/")));
        let copied: Vec<(String, Value)> = copied.map(|(path, answer)| (path.clone(), answer.clone())).collect();
        for (path, mut answer) in copied {
            shift(&mut answer, shift_ms);
            answer["id"] = id.into();
            if path == model {
                change(&mut answer);
                self.at("")["now"] = answer["latest_ack_timestamp"].clone();
                let history = self.at("/checkpoints")["history"].as_array_mut().unwrap();
                history.insert(0, answer.clone());
                history.truncate(10);
            }
            self.by_path.insert(path.replace("/details/5", &format!("/details/{id}")), answer);
        }
        let forgotten = format!("{}/checkpoints/details/{}", self.job, id - 20);
        self.by_path.retain(|path, _| id < 26 || (*path != forgotten && !path.starts_with(&format!("{forgotten}/"))));
    }

    /// The same answers, of a job with this id.
    pub fn with_job_id(&self, id: &str) -> Self {
        let rename = |text: &str| text.replace(&self.job["/jobs/".len()..], id);
        let by_path =
            self.by_path.iter().map(|(path, json)| (rename(path), rename(&json.to_string()).parse().unwrap()));
        Self { by_path: by_path.collect(), job: rename(&self.job) }
    }

    pub fn write(&self, path: &Path) {
        let entries: Vec<Value> =
            self.by_path.iter().map(|(path, json)| json!({"path": path, "json": json.to_string()})).collect();
        std::fs::write(path, json!({"archive": entries}).to_string()).unwrap();
    }

    pub fn open(&self) -> Recording {
        let file = tempfile::NamedTempFile::new().unwrap();
        self.write(file.path());
        open(file.path())
    }
}
