//! Real runs of jobs with known causes: the finding names the code and the fix that worked. Model-labelled.

use serde_json::Value;

use crate::support::lab::Lab;
use crate::support::replay::Replay;
use crate::support::shell::{PROGRAM, Shell, text};
use crate::support::{test_file, wait_until};

/// The capture, the first finding's kind, what it says of the cause, and what it advises.
#[rustfmt::skip]
const CAUSES: &[[&str; 4]] = &[
    ["blocking-call", "backpressure", "waiting on a socket in ServiceClient.get", "async I/O"],
    ["kafka-backlog", "backpressure", "records behind", "async I/O"],
    ["async-queue", "backpressure", "full async queue", "Raise the capacity"],
    ["slow-commit", "blocked-task", "committing the previous checkpoint", "Make the commit quicker"],
    ["timer-burst", "blocked-task", "firing timers", "Stagger"],
    ["sink-flush", "slow-flush", "the flush before the barrier", "smaller batches"],
    ["mini-batch", "slow-flush", "finishing a mini-batch", "table.exec.mini-batch.size"],
    ["rocksdb-reads", "backpressure", "reading RocksDB state in SpendTracker.lifetimeSpend", "whole MapState"],
    ["rocksdb-write-stall", "blocked-task", "writing RocksDB state in OrderArchiver.map", "stalls writes"],
    ["kryo-task", "backpressure", "Kryo in WishlistUpdater.addToWishlist", "POJO"],
    ["kryo-upload", "slow-serialization", "upload threads were serializing with Kryo", "POJO"],
    ["monitor-lock", "blocked-task", "The thread exchange-rates holds that lock", "outside that lock"],
    ["reentrant-lock", "backpressure", "waiting for a lock in StockReserver$WarehouseSession.reserve", "its own instance"],
    ["computation", "backpressure", "computing in AddressMatcher.editDistance", "cheaper"],
    ["full-heap", "slow-taskmanager", "tm-2 spends", "more heap"],
    ["idle-partition", "state-growth", "Split orders-3", "withIdleness"],
    ["quiet-partition", "state-growth", "holds its watermark back", "withIdleness"],
    ["join-without-ttl", "state-growth", "a regular join", "table.exec.state.ttl"],
    ["aggregate-without-ttl", "state-growth", "an aggregation without a window", "table.exec.state.ttl"],
    ["slow-enumerator", "slow-coordinator", "the JobManager waiting on a socket in ServiceClient.get", "callAsync"],
];

fn check(shell: &Shell, arguments: &[&str]) -> Value {
    let output = shell.command(PROGRAM).args(["check", "--format", "json"]).args(arguments).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

fn assert_names([name, kind, cause, advice]: &[&str; 4], report: &Value) {
    let first = &report["findings"][0];
    let told = format!("{} {}", first["summary"], first["evidence"]);
    assert!(first["kind"] == *kind && told.contains(cause), "{name}: {report:#}");
    assert!(first["advice"].as_str().unwrap().contains(advice), "{name}: {report:#}");
}

#[test]
fn each_cause_is_named_with_its_fix_and_a_snapshot_keeps_the_evidence() {
    // Most of the time goes into waiting for the slow phase.
    std::thread::scope(|scope| {
        for some in CAUSES.chunks(4) {
            scope.spawn(move || {
                for expected in some {
                    let (shell, replay) =
                        (Shell::new(), Replay::of(&test_file(&format!("causes/{}.json.gz", expected[0]))));
                    shell.output(&["snapshot", &replay.url, "--stacks", "-o", "kept"]);
                    assert_names(expected, &check(&shell, &["kept"]));
                }
            });
        }
    });
}

#[test]
fn real_flink_is_dumped_inside_the_slow_phase_and_only_when_asked() {
    let (shell, scenarios) = (Shell::new(), test_file("lab/causes.toml"));
    let lab = Lab::start("slow-enumerator", &["--scenarios", text(&scenarios), "--seconds", "900"]);
    assert!(wait_until(|| lab.get("/checkpoints")["counts"]["completed"].as_u64() >= Some(5)));
    assert_eq!(check(&shell, &[&lab.url])["findings"][0]["frame"], Value::Null);
    let expected = CAUSES.iter().find(|[name, ..]| *name == "slow-enumerator").unwrap();
    assert_names(expected, &check(&shell, &[&lab.url, "--stacks"]));
}
