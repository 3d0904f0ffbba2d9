//! What we show of real Flink answers, held against those answers.

use std::collections::BTreeSet;

use barrierscope::analysis::focus;
use barrierscope::analysis::metric::Metric;
use barrierscope::model::{CheckpointDetail, CheckpointStatus, Millis, Phase, Report, SubtaskStatus};
use serde_json::{Value, json};

use crate::support::{Answers, capture, every_recording_file, exported_rows, open, test_file};

const PHASE_FIELDS: [&str; 5] = ["trigger_ms", "align_ms", "sync_ms", "async_ms", "ack_ms"];

fn rows(name: &str) -> Vec<Value> {
    exported_rows(&open(&capture(name)))
}

fn details(name: &str) -> Vec<CheckpointDetail> {
    let recording = open(&capture(name));
    recording.job().checkpoints.iter().map(|checkpoint| recording.detail(checkpoint.key).unwrap()).collect()
}

fn acks<'a>(detail: &'a CheckpointDetail, operator: &'a str) -> impl Iterator<Item = &'a Report> {
    let rows = detail.operators.iter().filter(move |rows| rows.operator.name.full() == operator);
    rows.flat_map(|rows| &rows.subtasks).filter_map(|subtask| subtask.acknowledgement())
}

#[test]
fn every_subtask_is_exported_with_phases_that_add_up_to_flinks_time() {
    let mut acknowledged = 0;
    for file in every_recording_file() {
        let (answers, rows) = (Answers::read(&file), exported_rows(&open(&file)));
        let subtask_answers =
            answers.by_path.iter().filter(|(path, _)| path.contains("/details/") && path.contains("/subtasks/"));
        let expected: usize = subtask_answers.map(|(_, answer)| answer["subtasks"].as_array().unwrap().len()).sum();
        assert_eq!(rows.len(), expected, "{file:?}");

        for row in &rows {
            let path = format!(
                "{}/checkpoints/details/{}/subtasks/{}",
                answers.job,
                row["checkpoint"],
                row["vertex_id"].as_str().unwrap()
            );
            let flink = &answers.by_path[&path]["subtasks"][row["subtask"].as_u64().unwrap() as usize];
            assert_eq!(row["status"] == "missing", flink["status"] != "completed", "{file:?} {row}");
            assert_eq!(row["status"] == "aborted", flink["aborted"] == true, "{file:?} {row}");
            if row["status"] == "acknowledged" {
                acknowledged += 1;
                let sum: u64 =
                    PHASE_FIELDS.iter().map(|field| row[field].as_u64().expect("known and not negative")).sum();
                let ours = json!([
                    sum,
                    row["end_to_end_ms"],
                    row["start_delay_ms"],
                    row["alignment_ms"],
                    row["sync_ms"],
                    row["async_ms"]
                ]);
                let (total, snapshot) = (&flink["end_to_end_duration"], &flink["checkpoint"]);
                let theirs = json!([
                    total,
                    total,
                    flink["start_delay"],
                    flink["alignment"]["duration"],
                    snapshot["sync"],
                    snapshot["async"]
                ]);
                assert_eq!(ours, theirs, "{file:?} {path}");
                let sizes = json!([row["state_bytes"], row["checkpointed_bytes"], row["persisted_bytes"]]);
                assert_eq!(
                    sizes,
                    json!([flink["state_size"], flink["checkpointed_size"], flink["alignment"]["persisted"]])
                );
            }
        }
    }
    assert!(acknowledged > 25_000, "{acknowledged}");
}

#[test]
fn only_the_taskmanager_with_the_skewed_clock_is_marked() {
    for file in every_recording_file() {
        let recording = open(&file);
        let mut marked = BTreeSet::new();
        for checkpoint in recording.job().checkpoints {
            let detail = recording.detail(checkpoint.key).unwrap();
            let skewed =
                detail.subtasks().filter(|s| s.report().is_some_and(|report| report.breakdown.clock_ahead.is_some()));
            marked.extend(skewed.map(|subtask| subtask.taskmanager.clone().unwrap()));
        }
        let expected = file.ends_with("clock-skew-2.3.0.json.gz").then(|| "tm-2".into());
        assert_eq!(marked, BTreeSet::from_iter(expected), "{file:?}");
    }
}

#[test]
fn alignment_is_a_phase_when_aligned_and_a_stripe_when_unaligned() {
    for name in ["slow-sink-aligned-2.3.0", "slow-sink-aligned-1.13.6", "at-least-once-2.3.0"] {
        assert!(rows(name).iter().all(|row| row["align_ms"] == row["alignment_ms"]), "{name}");
    }
    for name in ["slow-sink-unaligned-2.3.0", "slow-sink-unaligned-1.17.2", "slow-sink-unaligned-1.13.6"] {
        let rows = rows(name);
        assert!(rows.iter().all(|row| row["align_ms"] == 0 || row["status"] == "missing"), "{name}");
        assert!(rows.iter().any(|row| row["alignment_ms"].as_u64() > Some(20)), "{name}");
    }
}

#[test]
fn a_timed_out_alignment_ends_at_the_timeout() {
    let details = details("slow-sink-aligned-timeout-2.3.0");
    let switched: Vec<&Report> =
        details.iter().flat_map(|d| acks(d, "aggregate")).filter(|r| r.breakdown.align_is_estimate).collect();
    assert!(switched.len() > 20);
    for Report { breakdown, timings, .. } in switched {
        let switched_at = breakdown.phases.spans().find(|&(phase, ..)| phase == Phase::Sync).unwrap().1;
        assert!(switched_at <= Millis(1_000).max(timings.start_delay.unwrap()), "{timings:?}");
    }
}

#[test]
fn savepoints_and_broadcast_inputs_stay_aligned_in_an_unaligned_job() {
    let details = details("unaligned-with-broadcast-2.3.0");
    assert!(details.iter().any(|detail| detail.checkpoint.kind.is_savepoint()));
    for detail in &details {
        let aligns = |report: &Report| report.breakdown.phases.get(Phase::Align) == report.timings.alignment;
        assert!(acks(detail, "write-db").all(aligns));
        if detail.checkpoint.kind.is_savepoint() {
            assert!(acks(detail, "aggregate").all(aligns));
        } else {
            assert!(
                acks(detail, "aggregate").all(|report| report.breakdown.phases.get(Phase::Align) == Some(Millis::ZERO))
            );
        }
    }
    // Flink's own numbers agree: it waited, and persisted nothing meanwhile.
    let write_db = || details.iter().flat_map(|detail| acks(detail, "write-db"));
    assert!(write_db().any(|report| report.timings.alignment > Some(Millis(500))));
    assert!(write_db().all(|report| report.sizes.persisted.unwrap().0 == 0));
}

#[test]
fn finished_and_missing_subtasks_have_no_numbers() {
    let rows = rows("finished-source-2.3.0");
    let finished: Vec<&Value> = rows.iter().filter(|row| row["status"] == "finished").collect();
    assert!(finished.len() > 10 && finished.iter().all(|row| row["vertex"] == "Source: backfill -> parse"));
    assert!(rows.iter().any(|row| row["vertex"] == "Source: backfill -> parse" && row["status"] == "acknowledged"));

    let stuck = self::rows("stuck-subtask-2.3.0");
    let missing: Vec<&Value> = stuck.iter().filter(|row| row["status"] == "missing").collect();
    assert!(!missing.is_empty());
    for row in finished.into_iter().chain(missing) {
        assert!(
            PHASE_FIELDS.iter().chain(&["end_to_end_ms", "state_bytes"]).all(|field| row[field].is_null()),
            "{row}"
        );
    }

    let job = open(&capture("finished-source-2.3.0")).job();
    let backfill = job.operators.iter().find(|operator| operator.name.full().contains("backfill")).unwrap();
    let durations = Metric::Duration.series(&job, Some(&backfill.id));
    assert!(durations.len() < job.checkpoints.len() && durations.iter().all(|&(_, ms)| ms > 1));
}

#[test]
fn an_alignment_cut_short_by_an_abort_is_unknown_not_zero() {
    let mut answers = Answers::of("hot-key-expiring-2.3.0");
    let vertex = answers.vertex_id("aggregate");
    let trigger = answers.at("/checkpoints/details/16")["trigger_timestamp"].as_i64().unwrap();
    answers.at(&format!("/checkpoints/details/16/subtasks/{vertex}"))["subtasks"][0] = json!({
        "index": 0, "status": "completed", "aborted": true, "ack_timestamp": trigger + 3_100, "end_to_end_duration": 3_100,
        "start_delay": 900, "checkpoint": {"sync": 4, "async": -1}, "state_size": 0,
        "alignment": {"duration": 0, "processed": -1, "persisted": -1},
    });
    let rows = exported_rows(&answers.open());
    let row =
        rows.iter().find(|row| row["checkpoint"] == 16 && row["vertex"] == "aggregate" && row["subtask"] == 0).unwrap();
    assert_eq!(json!(PHASE_FIELDS.map(|field| &row[field])), json!([900, null, 4, null, null]));
}

#[test]
fn a_taskmanager_is_named_only_for_the_attempt_that_took_the_checkpoint() {
    // An archive keeps earlier attempts, and a capture only the last.
    let file = test_file("archives/restart-loop-1.20.3.gz");
    let (answers, recording) = (Answers::read(&file), open(&file));
    for checkpoint in recording.job().checkpoints {
        let trigger = Some(checkpoint.key.triggered_at.0);
        for rows in recording.detail(checkpoint.key).unwrap().operators {
            for subtask in rows.subtasks {
                let prefix =
                    format!("{}/vertices/{}/subtasks/{}/attempts/", answers.job, rows.operator.id, subtask.index);
                let mut attempts =
                    answers.by_path.iter().filter(|(path, _)| path.starts_with(&prefix)).map(|(_, attempt)| attempt);
                let running = attempts
                    .find(|a| a["start-time"].as_i64() <= trigger && trigger <= a["end-time"].as_i64())
                    .unwrap();
                assert_eq!(subtask.taskmanager.as_deref(), running["taskmanager-id"].as_str());
            }
        }
    }
    let rows = rows("restart-loop-1.20.3");
    assert!(rows[0]["taskmanager"].is_null() && rows[rows.len() - 1]["taskmanager"].is_string());
}

#[test]
fn the_timeline_opens_on_the_latest_finished_checkpoint_unless_one_is_long_overdue() {
    let opens_on = |name| focus::current(&open(&capture(name)).job()).map(|c| (c.key.id, c.status));
    assert_eq!(opens_on("hot-key-2.3.0"), Some((13, CheckpointStatus::Completed)));
    assert_eq!(opens_on("hot-key-expiring-2.3.0"), Some((16, CheckpointStatus::Failed)));
    assert_eq!(opens_on("overdue-2.3.0"), Some((6, CheckpointStatus::InProgress)));
    assert_eq!(opens_on("disabled-2.3.0"), None);
}

#[test]
fn silence_from_before_a_checkpoint_completed_is_not_reported_as_missing() {
    let mut answers = Answers::of("hot-key-2.3.0");
    let entry = &mut answers.at("/checkpoints")["history"][0];
    (entry["status"], entry["num_acknowledged_subtasks"]) = ("COMPLETED".into(), 18.into());
    let recording = answers.open();
    let detail = recording.detail(recording.job().checkpoints.last().unwrap().key).unwrap();
    assert_eq!((detail.checkpoint.key.id, detail.unrecorded_subtasks()), (14, 7));
    assert!(detail.subtasks().all(|subtask| subtask.status != SubtaskStatus::Missing));
    assert!(detail.checkpoint.last_ack().is_none());
}

fn case_details(name: &str) -> Vec<CheckpointDetail> {
    let recording = open(&test_file(&format!("cases/{name}.json.gz")));
    recording.job().checkpoints.iter().map(|checkpoint| recording.detail(checkpoint.key).unwrap()).collect()
}

#[test]
fn a_committer_aligns_in_an_unaligned_job() {
    let details = case_details("sink-committer");
    let committers: Vec<&Report> = details.iter().flat_map(|detail| acks(detail, "lake: Committer")).collect();
    assert!(committers.iter().any(|report| report.timings.alignment > Some(Millis(2_000))));
    assert!(committers.iter().all(|report| report.breakdown.phases.get(Phase::Align) == report.timings.alignment));
}

#[test]
fn the_wait_of_an_overtaken_barrier_is_not_shown_as_an_acknowledgement() {
    let details = case_details("at-least-once-concurrent");
    let reports = details.iter().flat_map(|detail| acks(detail, "join -> out: Writer"));
    let overtaken: Vec<&Report> = reports.filter(|report| report.timings.start_delay == Some(Millis::ZERO)).collect();
    assert!(overtaken.len() > 10);
    assert!(overtaken.iter().all(|report| report.breakdown.phases.get(Phase::Trigger) > Some(Millis(2_000))));
}
