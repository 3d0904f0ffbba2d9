//! The cause that we name, held against the one that the lab planted.

use std::path::{Path, PathBuf};

use barrierscope::analysis::diagnosis::{Diagnosis, Kind, Severity, Verdict, diagnose};
use barrierscope::flink::{Address, Client};
use barrierscope::model::Job;
use barrierscope::store::Overwrite;
use barrierscope::watch::{Depth, read_live};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::fake_flink::FakeFlink;
use crate::support::{Answers, every_recording_file, open, seeded, test_file};

fn scenario_of(file: &Path) -> &str {
    file.file_name().unwrap().to_str().unwrap().rsplit_once('-').unwrap().0
}

fn captures() -> Vec<PathBuf> {
    every_recording_file().into_iter().filter(|file| file.parent().unwrap().ends_with("captures")).collect()
}

fn scenario(file: &Path) -> Value {
    toml::from_str::<Value>(&std::fs::read_to_string(test_file("lab/scenarios.toml")).unwrap()).unwrap()
        [scenario_of(file)]
    .take()
}

#[track_caller]
fn assert_planted_cause(file: &Path, job: &Job) {
    let (expect, diagnosis) = (&scenario(file)["expect"], diagnose(job));
    if expect["kind"] == "none" {
        assert_eq!(diagnosis.verdict, Verdict::Healthy, "{file:?} {diagnosis:#?}");
        assert!(diagnosis.findings.iter().all(|finding| finding.severity == Severity::Info));
        return;
    }
    assert_eq!(diagnosis.verdict, Verdict::Unhealthy, "{file:?} {diagnosis:#?}");
    let first = &diagnosis.findings[0];
    let found = json!({
        "kind": first.kind.name(),
        "vertex": first.place.operator.as_ref().map(|id| job.operator(id).unwrap().name.full()),
        "subtask": first.place.subtask,
        "taskmanager": first.place.taskmanager,
        "also": diagnosis.findings.iter().map(|finding| finding.kind.name()).find(|&kind| expect["also"] == kind),
    });
    for (field, planted) in expect.as_object().unwrap() {
        assert_eq!(&found[field], planted, "{file:?} {diagnosis:#?}");
    }
    assert!(
        diagnosis.findings.iter().all(|finding| !finding.evidence.is_empty() && !finding.advice.is_empty()),
        "{diagnosis:#?}"
    );
}

fn kinds(diagnosis: &Diagnosis) -> Vec<&'static str> {
    diagnosis
        .findings
        .iter()
        .filter(|finding| finding.severity > Severity::Info)
        .map(|finding| finding.kind.name())
        .collect()
}

fn diagnosis_of(answers: &Answers) -> Diagnosis {
    diagnose(&answers.open().job())
}

#[test]
fn the_first_finding_is_the_planted_cause_in_every_capture_and_archive() {
    for file in every_recording_file() {
        assert_planted_cause(&file, &open(&file).job());
    }
}

#[test]
fn so_it_is_over_rest_and_from_a_snapshot_of_that() {
    let snapshot = tempfile::NamedTempFile::new().unwrap();
    for file in captures() {
        let flink = FakeFlink::serve(Answers::read(&file));
        let client = Client::new(flink.url().parse::<Address>().unwrap().into());
        let recording = flink.runtime.block_on(read_live(client, None, Depth::Checkpoints)).unwrap();
        assert_planted_cause(&file, &recording.job());
        recording.save(snapshot.path(), Overwrite::Replace).unwrap();
        assert_eq!(diagnose(&open(snapshot.path()).job()), diagnose(&recording.job()), "{file:?}");
    }
}

#[test]
fn without_metrics_the_cause_is_right_or_admitted_to_be_unknown() {
    for file in captures() {
        let mut job = open(&file).job();
        let with_metrics = diagnose(&job);
        job.load.clear();
        let without = diagnose(&job);
        let (Some(known), Some(guess)) = (with_metrics.findings.first(), without.findings.first()) else { continue };
        // Skew is backpressure at one subtask, and telling the two apart takes record counts.
        let is_coarser = known.kind == Kind::DataSkew && guess.kind == Kind::Backpressure;
        let is_right = (guess.kind == known.kind || is_coarser) && guess.place.operator == known.place.operator;
        assert!(
            is_right || guess.kind == Kind::Unexplained,
            "{file:?}: {} instead of {}",
            guess.summary,
            known.summary
        );
    }
}

#[test]
fn a_critical_path_adds_up_to_the_last_report() {
    let mut paths = 0;
    for file in every_recording_file() {
        let recording = open(&file);
        for checkpoint in recording.job().checkpoints.iter().filter(|checkpoint| !checkpoint.critical_path().is_empty())
        {
            let last = recording
                .detail(checkpoint.key)
                .unwrap()
                .subtasks()
                .filter_map(|s| Some(s.report()?.timings.end_to_end.0))
                .max();
            assert_eq!(
                Some(checkpoint.critical_path().iter().map(|charge| charge.time.0).sum()),
                last,
                "{file:?} {}",
                checkpoint.key.id
            );
            paths += 1;
        }
    }
    assert!(paths > 400, "{paths}");
}

#[test]
fn a_capture_has_these_warnings_and_no_others() {
    let expected: Value = toml::from_str(&std::fs::read_to_string(test_file("warnings.toml")).unwrap()).unwrap();
    for (name, warnings) in expected.as_object().unwrap() {
        assert_eq!(&json!(kinds(&diagnose(&open(&crate::support::capture(name)).job()))), warnings, "{name}");
    }
}

#[test]
fn risks_follow_the_settings() {
    let mut answers = Answers::of("stuck-subtask-2.3.0");
    for (tolerated, is_near) in [(7, true), (12, false)] {
        answers.at("/checkpoints/config")["tolerable_failed_checkpoints"] = tolerated.into();
        assert_eq!(kinds(&diagnosis_of(&answers)).contains(&"failures-near-limit"), is_near);
    }
    let mut answers = Answers::of("healthy-2.3.0");
    assert_eq!(diagnosis_of(&answers).findings[0].kind, Kind::DeletedOnCancel);
    answers.at("/checkpoints/config")["externalization"] = json!({"enabled": true, "delete_on_cancellation": false});
    assert_eq!(diagnosis_of(&answers).findings, []);
}

#[test]
fn too_little_evidence_is_no_verdict_and_trouble_that_is_over_is_none() {
    let mut job = open(&crate::support::capture("healthy-2.3.0")).job();
    let healthy = job.checkpoints.clone();
    job.checkpoints.truncate(1);
    job.as_of = job.checkpoints[0].key.triggered_at;
    assert_eq!(diagnose(&job).verdict, Verdict::Unknown);

    // The same job, slow for a while and then not.
    let slow = open(&crate::support::capture("slow-sync-2.3.0")).job().checkpoints;
    for (quick_since, verdict) in [(2, Verdict::Unhealthy), (6, Verdict::Healthy)] {
        job.checkpoints = slow[1..8].iter().chain(&healthy[8..8 + quick_since]).cloned().collect();
        assert_eq!(diagnose(&job).verdict, verdict);
    }
}

/// Calls `change` with every member of every object.
fn edit(answers: &mut Answers, change: &impl Fn(&str, &mut Value)) {
    fn visit(value: &mut Value, change: &impl Fn(&str, &mut Value)) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| visit(item, change)),
            Value::Object(members) => members.iter_mut().for_each(|(name, member)| {
                change(name, member);
                visit(member, change);
            }),
            _ => {}
        }
    }
    answers.by_path.values_mut().for_each(|answer| visit(answer, change));
}

fn any_capture() -> impl Strategy<Value = PathBuf> {
    prop::sample::select(captures().into_iter().filter(|file| scenario_of(file) != "wide").collect::<Vec<PathBuf>>())
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn renaming_operators_changes_no_kind(file in any_capture(), prefix in "[a-z 写<(/]{0,12}") {
        let mut answers = Answers::read(&file);
        let before = diagnosis_of(&answers);
        // Every letter changes, so no word of the old name is left for a rule to lean on.
        edit(&mut answers, &|field, value| {
            if let Some(name) = value.as_str().filter(|_| matches!(field, "name" | "taskName")) {
                *value = format!("{prefix}{}", name.replace(|c: char| c.is_ascii_lowercase(), "q")).into();
            }
        });
        prop_assert_eq!(kinds(&diagnosis_of(&answers)), kinds(&before));
    }

    #[test]
    fn renumbering_subtasks_changes_no_kind(file in any_capture(), shift in 1..30_usize) {
        let mut answers = Answers::read(&file);
        let before = diagnosis_of(&answers);
        edit(&mut answers, &|field, value| {
            let Some(subtasks) = value.as_array_mut().filter(|subtasks| field == "subtasks" && !subtasks.is_empty()) else { return };
            let count = subtasks.len();
            for subtask in subtasks {
                let key = if subtask["index"].is_number() { "index" } else { "subtask" };
                subtask[key] = ((subtask[key].as_u64().unwrap() as usize + shift) % count).into();
            }
        });
        prop_assert_eq!(kinds(&diagnosis_of(&answers)), kinds(&before));
    }

    #[test]
    fn scaling_all_times_up_changes_no_kind(file in any_capture(), factor in 2..200_i64) {
        const EPOCH_MS: i64 = 1_798_000_000_000;
        const TIMES: [&str; 9] = ["end_to_end_duration", "start_delay", "duration", "sync", "async", "interval", "timeout", "min_pause",
            "aligned_checkpoint_timeout"];
        let mut answers = Answers::read(&file);
        // Rates are of the last minute, which cannot be stretched: a subtask that stopped within it still has one.
        answers.by_path.retain(|path, _| !path.contains("numRecordsInPerSecond"));
        let before = diagnosis_of(&answers);
        edit(&mut answers, &|field, value| match value.as_i64() {
            Some(i64::MAX) | None => {}
            Some(instant) if instant > EPOCH_MS => *value = (EPOCH_MS + (instant - EPOCH_MS) * factor).into(),
            Some(ms) if ms > 0 && TIMES.contains(&field) => *value = (ms * factor).into(),
            Some(_) => {}
        });
        // A restart that takes minutes is a trouble at any interval.
        let mut after = kinds(&diagnosis_of(&answers));
        after.retain(|&kind| kind != "not-running");
        prop_assert_eq!(after, kinds(&before), "{:?}", file);
    }
}
