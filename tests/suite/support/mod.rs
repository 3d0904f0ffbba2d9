pub mod fake_flink;
pub mod lab;
pub mod window;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use barrierscope::report::{ExportFormat, export};
use barrierscope::store::Recording;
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
    open_recording(path, None).unwrap_or_else(|error| panic!("{error}"))
}

pub fn exported_rows(recording: &Recording) -> Vec<Value> {
    let mut json = Vec::new();
    export(recording, ExportFormat::Json, &mut json).unwrap();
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
        let file: Value = serde_json::from_str(&gunzip(path)).unwrap();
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

    /// Makes Flink's history the ten checkpoints up to `newest`.
    pub fn rewind(&mut self, newest: i64) {
        let ids = (1.max(newest - 9)..=newest).rev();
        let history: Vec<Value> = ids.map(|id| self.at(&format!("/checkpoints/details/{id}")).clone()).collect();
        let list = self.at("/checkpoints");
        list["history"] = history.into();
        list["latest"] = json!({"completed": null, "savepoint": null, "failed": null, "restored": null});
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
