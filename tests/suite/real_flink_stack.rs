//! Real Flink among real Kafka, HDFS and ZooKeeper.

use barrierscope::model::CheckpointStatus;
use serde_json::Value;

use crate::support::lab::Lab;
use crate::support::shell::Shell;
use crate::support::{open, wait_until};

const BEFORE: usize = 3;
/// One more than Flink's history holds, so that the first after the restore has left it.
const AFTER: usize = 11;

#[test]
fn a_recording_runs_through_a_jobmanager_failover_and_the_job_ends_healthy() {
    let (shell, mut lab) = (Shell::new(), Lab::start("full-stack", &["--seconds", "900"]));
    let mut record = shell.start(&["record", &lab.url, "-o", "balances"]);
    assert!(wait_until(|| record.reported_ids().len() >= BEFORE), "{:#?}", record.lines(""));
    let before = record.reported_ids();

    assert_eq!(lab.order("failover"), format!("{} {}", lab.url, lab.job_id));
    let restore = || lab.get("/checkpoints")["latest"]["restored"].clone();
    assert!(wait_until(|| !restore().is_null()));
    let restored = restore()["id"].as_i64().unwrap();
    assert!(restore()["external_path"].as_str().unwrap().starts_with("hdfs://127.0.0.1:"));

    let after = || record.reported_ids().into_iter().filter(|&id| id > restored).collect::<Vec<i64>>();
    for count in 1..=AFTER {
        assert!(wait_until(|| after().len() >= count), "{:#?}", record.lines(""));
    }
    let after = after();
    assert!(record.signal("INT").success());

    let job = open(&shell.path("balances")).job();
    assert_eq!(job.id, lab.job_id);
    assert_eq!(job.latest_restore.as_ref().map(|restore| restore.checkpoint_id), Some(restored));
    let rows = shell.export("balances");
    for id in before.into_iter().chain(after) {
        let own: Vec<_> = job.checkpoints.iter().filter(|checkpoint| checkpoint.key.id == id).collect();
        assert_eq!(own.len(), 1, "checkpoint {id}");
        assert_eq!(own[0].status, CheckpointStatus::Completed, "checkpoint {id}");
        let acknowledged = rows.iter().filter(|row| row["checkpoint"] == id && row["status"] == "acknowledged");
        assert_eq!(acknowledged.count(), 6, "checkpoint {id}");
    }

    for source in [lab.url.as_str(), "balances"] {
        let report: Value = serde_json::from_str(&shell.output(&["check", source, "--format", "json"])).unwrap();
        assert_eq!(report["verdict"], "healthy", "{report:#}");
    }
}
