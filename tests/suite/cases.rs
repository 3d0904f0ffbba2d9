//! Production situations, each held against what `check` must and must not say of it.

use std::path::Path;

use barrierscope::analysis::diagnosis::diagnose;
use barrierscope::flink::{Address, Client};
use barrierscope::report::{ReportFormat, check};
use barrierscope::store::{Overwrite, Recording};
use barrierscope::watch::{Depth, read_live};
use regex::Regex;
use serde_json::Value;
use wiremock::ResponseTemplate;

use crate::support::fake_flink::FakeFlink;
use crate::support::watched::Watched;
use crate::support::{Answers, gunzip, open, test_file};

const LOG: &str = "/jobmanager/log";

/// Its answers in JSON, and the JobManager's log if it has one.
fn read_case(file: &Path) -> (Answers, Option<String>) {
    let mut capture: Value = serde_json::from_str(&gunzip(file)).unwrap();
    let entries = capture["archive"].as_array_mut().unwrap();
    let log = entries.iter().find(|entry| entry["path"] == LOG).map(|entry| entry["json"].as_str().unwrap().to_owned());
    // The lab keeps a log as a JSON string.
    let log = log.map(|log| serde_json::from_str(&log).unwrap_or(log));
    entries.retain(|entry| serde_json::from_str::<Value>(entry["json"].as_str().unwrap()).is_ok());
    (Answers::from_archive(&capture), log)
}

fn serve_log(flink: &FakeFlink, response: ResponseTemplate) {
    flink.state().gate = Box::new(move |request| (request.url.path() == LOG).then(|| response.clone()));
}

fn as_text(log: impl Into<Vec<u8>>) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_raw(log, "text/plain")
}

fn over_rest(file: &Path) -> Recording {
    let (answers, log) = read_case(file);
    let flink = FakeFlink::serve(answers);
    log.into_iter().for_each(|log| serve_log(&flink, as_text(log)));
    let client = Client::new(flink.url().parse::<Address>().unwrap().into());
    flink.runtime.block_on(read_live(client, None, Depth::Checkpoints)).unwrap()
}

#[test]
fn each_situation_gets_its_verdict_its_cause_and_advice_that_fits() {
    let cases: Value = toml::from_str(&std::fs::read_to_string(test_file("cases/cases.toml")).unwrap()).unwrap();
    for (name, case) in cases.as_object().unwrap() {
        let file = test_file(&format!("cases/{}", case["file"].as_str().unwrap_or(&format!("{name}.json.gz"))));
        let recording =
            if case["file"].is_string() || case["as_file"] == true { open(&file) } else { over_rest(&file) };
        let report: Value = serde_json::from_str(&check(&recording, ReportFormat::Json).unwrap().1).unwrap();
        let findings = report["findings"].as_array().unwrap();
        let told = findings.iter().filter(|finding| finding["kind"] != "deleted-on-cancel");
        let sentences = told.flat_map(|finding| ["summary", "evidence", "advice"].map(|field| &finding[field]));
        let sentences: Vec<&str> = sentences.chain([&report["summary"]]).map(|text| text.as_str().unwrap()).collect();
        let text = sentences.join(" ").to_lowercase();
        let says = |pattern: &str| Regex::new(pattern).unwrap().is_match(&text);
        let listed = |key: &str| case[key].as_array().into_iter().flatten().map(|item| item.as_str().unwrap());
        let members = |key: &str| case[key].as_object().into_iter().flatten();
        let is_first = |(field, wanted): (&String, &Value)| match wanted.as_str() {
            Some(part) => findings[0][field].as_str().is_some_and(|found| found.contains(part)),
            None => findings[0][field] == *wanted,
        };

        let warnings = findings.iter().filter(|f| f["severity"] != "info").map(|f| f["kind"].as_str().unwrap());
        let checks = [
            ("verdict", case["verdict"].is_null() || case["verdict"] == report["verdict"]),
            ("not_verdict", case["not_verdict"] != report["verdict"]),
            ("first", members("first").all(is_first)),
            ("kinds", listed("kinds").all(|kind| findings.iter().any(|finding| finding["kind"] == kind))),
            ("warnings", case["warnings"].is_null() || listed("warnings").eq(warnings)),
            ("says", listed("says").all(says)),
            ("never", !listed("never").any(says)),
            ("only_with", members("only_with").all(|(one, other)| !says(one) || says(other.as_str().unwrap()))),
            ("whole sentences", !sentences.contains(&"")),
        ];
        checks.into_iter().for_each(|(key, holds)| assert!(holds, "{name}, {key}: {report:#}"));
    }
}

fn failing_job() -> (Watched, String) {
    let (answers, log) = read_case(&test_file("cases/s3-slowdown.json.gz"));
    (Watched::new(answers), log.unwrap())
}

#[test]
fn the_log_is_read_once_and_only_that_failure_is_kept_without_its_secrets() {
    let (mut watched, log) = failing_job();
    serve_log(&watched.flink, as_text(log.replace("Request ID", "password=leak7Hunter2 Request ID")));
    let job = (0..3).map(|_| watched.poll()).last().unwrap();
    assert_eq!(watched.flink.take_paths().iter().filter(|path| *path == LOG).count(), 1);

    let [logged] = &*job.logged_errors else { panic!("{:?}", job.logged_errors) };
    assert!(logged.lines.contains("checkpoint 40 ") && !logged.lines.contains("checkpoint 37 "), "{}", logged.lines);
    assert!(logged.lines.contains("SlowDown") && !logged.lines.contains("leak7"), "{}", logged.lines);
    let snapshot = tempfile::NamedTempFile::new().unwrap();
    watched.recording().save(snapshot.path(), Overwrite::Replace).unwrap();
    assert_eq!(diagnose(&open(snapshot.path()).job()), diagnose(&job));
}

#[test]
fn a_log_that_is_too_large_or_missing_is_said_to_be_so_and_a_healthy_job_reads_none() {
    let too_large = as_text(vec![b'\n'; (128 << 20) + 1]);
    for (response, why) in [(Some(too_large), "larger than 128 MiB"), (None, "no log file")] {
        let (mut watched, _) = failing_job();
        response.into_iter().for_each(|response| serve_log(&watched.flink, response));
        let evidence = diagnose(&watched.poll()).findings.remove(0).evidence;
        assert!(evidence.contains(why), "{evidence}");
    }
    let mut healthy = Watched::new(Answers::of("healthy-2.3.0"));
    healthy.poll();
    assert!(!healthy.flink.take_paths().contains(&LOG.to_owned()));
}
