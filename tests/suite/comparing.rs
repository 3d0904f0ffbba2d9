//! Whether a change helped: on real runs, and on samples whose truth is known.

use barrierscope::analysis::compare::{Comparison, Fate, Outcomes, Side, Verdict, compare, judge};
use barrierscope::analysis::diagnosis::Kind;
use barrierscope::flink::{Answer, Endpoint};
use barrierscope::model::{Job, Timestamp};
use barrierscope::store::{Entry, Recording};
use barrierscope::watch::sampled_traffic;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::{Answers, capture, open, seeded, test_file};

const ALIGNED: &str = "slow-sink-aligned-2.3.0";
const UNALIGNED: &str = "slow-sink-unaligned-2.3.0";

fn of_jobs(jobs: [&Job; 2]) -> Comparison {
    compare(jobs.map(|job| Side::new(job, None)).each_ref())
}

fn of(before: &str, after: &str) -> Comparison {
    of_jobs([before, after].map(|name| open(&capture(name)).job()).each_ref())
}

fn changes(comparison: &Comparison) -> Vec<String> {
    comparison
        .changes
        .iter()
        .map(|change| format!("{}: {} → {}", change.setting, change.values[0], change.values[1]))
        .collect()
}

fn medians(comparison: &Comparison, name: &str) -> [Option<u64>; 2] {
    comparison.measures.iter().find(|measure| measure.name == name).unwrap().medians
}

#[test]
fn going_unaligned_under_a_slow_sink_is_better_at_a_cost_and_the_backpressure_stays() {
    let comparison = of(ALIGNED, UNALIGNED);
    assert_eq!(comparison.verdict, Verdict::Better);
    let costs: Vec<&str> = comparison.costs().map(|measure| measure.name).collect();
    assert!(["state_bytes", "persisted_bytes", "bytes_per_hour"].iter().all(|cost| costs.contains(cost)), "{costs:?}");
    assert!(comparison.summary.contains("faster") && comparison.summary.contains("larger"), "{}", comparison.summary);
    assert_eq!(changes(&comparison), ["Unaligned checkpoints: off → on"]);
    let fates: Vec<(Kind, Fate)> =
        comparison.findings.iter().map(|change| (change.finding.kind, change.fate)).collect();
    assert_eq!(fates, [(Kind::Backpressure, Fate::Stayed), (Kind::NearInterval, Fate::Gone)]);
    assert!(comparison.explanation.contains("write-db is still the bottleneck") && comparison.warnings.is_empty());
    assert_eq!(comparison.operators[0].operator().unwrap().name.full(), "write-db");

    // Flink's own durations, without the two of the warm-up.
    let expected = [ALIGNED, UNALIGNED].map(|name| {
        let details = Answers::of(name)
            .by_path
            .into_values()
            .filter(|a| a["status"] == "COMPLETED" && a["trigger_timestamp"].is_number());
        let mut durations: Vec<u64> = details
            .filter(|a| a["id"].as_u64() > Some(2))
            .map(|a| a["end_to_end_duration"].as_u64().unwrap())
            .collect();
        durations.sort_unstable();
        Some(durations[durations.len() / 2])
    });
    assert_eq!(medians(&comparison, "duration_ms"), expected);
    assert!(comparison.notes[0].contains("17 checkpoints compared; left out: 2 warm-up checkpoints"));
}

#[test]
fn other_real_pairs_get_their_verdicts() {
    for (before, after, verdict) in [
        (UNALIGNED, ALIGNED, Verdict::Worse),
        (ALIGNED, "unaligned-slow-storage-2.3.0", Verdict::Worse),
        ("small-state-slow-storage-aligned-2.3.0", "small-state-slow-storage-unaligned-2.3.0", Verdict::Worse),
        // With more state the durations come out even, and throughput falls from 752 to 440 records a second.
        ("aligned-slow-storage-2.3.0", "unaligned-slow-storage-2.3.0", Verdict::Worse),
        (ALIGNED, "slow-sink-aligned-2.3.0.again", Verdict::NoChange),
        (UNALIGNED, "slow-sink-unaligned-2.3.0.again", Verdict::NoChange),
        ("healthy-2.3.0", "healthy-1.15.4", Verdict::NoChange),
        ("healthy-2.3.0", "intermittent-sync-2.3.0", Verdict::Worse),
        ("restart-loop-1.20.3", "healthy-2.3.0", Verdict::Better),
        // Its few survivors took a third of the time.
        (ALIGNED, "expiry-restarts-2.3.0", Verdict::Worse),
        (ALIGNED, "stuck-subtask-2.3.0", Verdict::Worse),
        // Its one checkpoint hangs for many intervals.
        (ALIGNED, "overdue-2.3.0", Verdict::Worse),
        ("storage-errors-2.3.0", ALIGNED, Verdict::Better),
        ("disabled-2.3.0", ALIGNED, Verdict::Inconclusive),
    ] {
        let comparison = of(before, after);
        assert_eq!(comparison.verdict, verdict, "{before} to {after}: {}", comparison.summary);
    }
    // The two clusters had other ports and folders.
    assert_eq!(changes(&of(ALIGNED, "slow-sink-aligned-2.3.0.again")), Vec::<String>::new());
}

#[test]
fn every_textbook_fix_is_better_and_the_start_of_a_troubled_run_cures_nothing() {
    let files = test_file("causes").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<String> = files.filter_map(|file| Some(file.strip_suffix("-fixed.json.gz")?.to_owned())).collect();
    assert!(!names.is_empty());
    for name in names {
        let recordings = ["", "-fixed"].map(|suffix| open(&test_file(&format!("causes/{name}{suffix}.json.gz"))));
        let [troubled, fixed] = recordings.each_ref().map(|recording| {
            let side = Side::new(&recording.job(), None);
            let traffic = sampled_traffic(recording, &side).unwrap();
            side.with_traffic(traffic)
        });
        let comparison = compare([&troubled, &fixed]);
        assert_eq!(comparison.verdict, Verdict::Better, "{name}: {}", comparison.summary);
        assert_ne!(compare([&fixed, &troubled]).verdict, Verdict::Better, "{name}");

        // Its first checkpoints are often too few to show the trouble.
        for count in [3, 5, 8, usize::MAX] {
            let mut job = recordings[0].job();
            job.checkpoints.truncate(count);
            let start = Side::new(
                &recordings[0].job(),
                Some(&(Timestamp(0)..=job.checkpoints.last().unwrap().key.triggered_at)),
            );
            let gone = compare([&troubled, &start]).findings.into_iter().filter(|change| change.fate == Fate::Gone);
            let cured: Vec<Kind> = gone.map(|change| change.finding.kind).filter(|kind| kind.is_cause()).collect();
            assert_eq!(cured, [], "{name}, after {count} checkpoints");
        }
    }
}

#[test]
fn five_a_side_are_enough_and_fewer_say_how_long_to_record() {
    let [before, mut after] = [ALIGNED, UNALIGNED].map(|name| open(&capture(name)).job());
    after.checkpoints.truncate(5);
    after.end_at_last_checkpoint();
    assert_eq!(of_jobs([&before, &after]).verdict, Verdict::Better);
    after.checkpoints.truncate(3);
    after.end_at_last_checkpoint();
    let comparison = of_jobs([&before, &after]);
    assert_eq!(comparison.verdict, Verdict::Inconclusive);
    assert!(
        comparison.explanation.starts_with("Record 2 more checkpoints after (about 5.99 s)"),
        "{}",
        comparison.explanation
    );
}

#[test]
fn two_ranges_of_one_recording_are_compared_each_with_its_own_findings() {
    let job = open(&capture("late-slow-sink-2.3.0")).job();
    let at = |n: usize| job.checkpoints[n].key.triggered_at;
    let last = job.checkpoints.len() - 1;
    let sides = [at(0)..=at(7), at(last - 5)..=at(last)].map(|range| Side::new(&job, Some(&range)));
    let comparison = compare(sides.each_ref());
    assert!(
        comparison
            .findings
            .iter()
            .any(|change| (change.finding.kind, change.fate) == (Kind::Backpressure, Fate::Appeared))
    );
    let [early, late] = medians(&comparison, "duration_ms");
    assert!(early < Some(300) && late > Some(2_000), "{early:?} {late:?}");
}

#[test]
fn a_stretch_has_the_throughput_and_backpressure_that_were_sampled_in_it() {
    let mut answers = Answers::of("healthy-2.3.0");
    let template = answers.open().job();
    let [source, reader] = [0, 1].map(|n| template.operators[n].id.clone());
    let started_at = template.started_at.unwrap();
    let at = |minute: i64| Timestamp(started_at.0 + minute * 60_000);

    let mut recording = Recording::new().unwrap();
    let mut add = |endpoint: Endpoint, minute: i64, body: Value| {
        let answer = Answer {
            path: endpoint.path(&template.id),
            fetched_at: at(minute),
            http_status: 200,
            body: body.to_string(),
        };
        recording.add(Entry::new(&answer).unwrap()).unwrap();
    };
    answers.at("")["now"] = at(0).0.into();
    add(Endpoint::Job, 0, answers.at("").clone());
    for minute in 1..=400 {
        // In the first minute, Flink's rate is still rising to the true one.
        let (rate, backpressured) = match minute {
            1 => (90, 0.75),
            2..=200 => (1_000, 0.75),
            _ => (4_000, 0.0),
        };
        let rates = json!([{"id": "numRecordsInPerSecond", "min": 0, "max": rate, "sum": rate}]);
        add(Endpoint::Rates(reader.clone()), minute, rates);
        let shares = json!({"subtask": 0, "ratio": backpressured, "idleRatio": 0, "busyRatio": 1.0 - backpressured});
        add(Endpoint::Backpressure(source.clone()), minute, json!({"subtasks": [shares]}));
    }
    recording.commit().unwrap();

    let traffic = |from: i64, until: i64| {
        let mut side = Side::new(&template, None);
        side.span = at(from)..=at(until);
        let traffic = sampled_traffic(&recording, &side).unwrap();
        (traffic.records_per_second, traffic.backpressured)
    };
    assert_eq!(traffic(0, 200), (Some(1_000.0), Some(0.75)));
    assert_eq!(traffic(200, 400), (Some(4_000.0), Some(0.0)));
    assert_eq!(traffic(190, 210), (Some(2_500.0), Some(0.375)));
    assert_eq!(traffic(500, 600), (None, None));
}

#[test]
fn what_changed_names_options_operators_and_reasons_for_doubt() {
    let mut answers = Answers::of("healthy-2.3.0");
    let before = answers.open().job();
    answers.at("/config")["execution-config"]["user-config"] = json!({"batch.size": "500"});
    let options = answers.by_path.get_mut("/jobmanager/config").unwrap().as_array_mut().unwrap();
    options.push(json!({"key": "taskmanager.network.memory.buffer-debloat.enabled", "value": "true"}));
    answers.by_path.remove(&format!("{}/jobmanager/config", answers.job));
    let vertices = &mut answers.at("")["vertices"];
    (vertices[1]["name"], vertices[1]["id"]) = ("enrich[17]".into(), "a new id".into());
    (vertices[2]["parallelism"], vertices[3]["name"], vertices[3]["id"]) =
        (12.into(), "archive".into(), "another".into());
    assert_eq!(
        changes(&of_jobs([&before, &answers.open().job()])),
        [
            "Parallelism of aggregate: 6 → 12",
            "Operator write-db: present → absent",
            "Operator archive: absent → present",
            "batch.size: not set → 500",
            "taskmanager.network.memory.buffer-debloat.enabled: not set → true",
        ]
    );

    // What 1.13 does not report is unknown, not changed.
    let versions = of("slow-sink-aligned-1.13.6", ALIGNED);
    assert!(
        changes(&versions).iter().all(|change| !change.contains("Aligned timeout"))
            && changes(&versions)[0].starts_with("Flink version")
    );
    assert!(
        versions.warnings.concat().contains("measure size differently")
            && medians(&versions, "restore_bytes")[0].is_none()
    );
    assert!(of("healthy-2.3.0", "sql-2.3.0").warnings.concat().contains("different jobs"));
    assert!(of("healthy-2.3.0", ALIGNED).warnings.concat().contains("different load"));
    assert!(
        of("healthy-2.3.0", "finished-source-2.3.0")
            .changes
            .iter()
            .any(|change| change.setting == "Incremental" && change.is_inferred)
    );
    assert!(of("healthy-2.3.0", "healthy-2.3.0").notes[0].contains("1 savepoint"));
    assert_eq!(
        medians(&of("healthy-2.3.0", "restart-loop-1.20.3"), "initializing_ms").map(|ms| ms.is_some()),
        [false, true]
    );
}

/// Skewed durations, with spikes and failures at the given rates.
fn outcomes(scale_ms: f64, noise: f64, spike_rate: f64, failure_rate: f64) -> impl Strategy<Value = Outcomes> {
    prop::collection::vec((-1.0..1.0_f64, 0.0..1.0_f64, 0.0..1.0_f64), 1..60).prop_map(move |draws| {
        let failed = draws.iter().filter(|draw| draw.2 < failure_rate).count();
        let duration = |&(size, spike, _): &(f64, f64, f64)| {
            (scale_ms * (noise * size).exp() * if spike < spike_rate { 10.0 } else { 1.0 }) as u64
        };
        let durations_ms = draws.iter().filter(|draw| draw.2 >= failure_rate).map(duration).collect();
        Outcomes { durations_ms, failed, hung_for: None, ends_failing: draws.last().unwrap().2 < failure_rate }
    })
}

#[test]
fn samples_from_one_distribution_are_rarely_better_or_worse() {
    const TRIALS: usize = 2_000;
    let mut runner = TestRunner::new(seeded(1));
    for (noise, spike_rate, failure_rate) in [(0.1, 0.0, 0.0), (2.0, 0.0, 0.0), (0.5, 0.3, 0.0), (1.0, 0.1, 0.4)] {
        let strategy = outcomes(5_000.0, noise, spike_rate, failure_rate);
        let mut verdict =
            || judge([(); 2].map(|()| strategy.new_tree(&mut runner).unwrap().current()).each_ref()).verdict;
        let decided = (0..TRIALS).filter(|_| matches!(verdict(), Verdict::Better | Verdict::Worse)).count();
        assert!(decided * 20 <= TRIALS, "{decided} of {TRIALS} with {noise} {spike_rate} {failure_rate}");
    }
}

fn any_outcomes() -> impl Strategy<Value = Outcomes> {
    (50.0..20_000.0, 0.0..1.5, prop_oneof![Just(0.0), 0.0..0.5], prop_oneof![Just(0.0), 0.0..1.0])
        .prop_flat_map(|(a, b, c, d)| outcomes(a, b, c, d))
}

proptest! {
    #![proptest_config(seeded(3_000))]

    #[test]
    fn swapping_the_sides_mirrors_the_verdict(a in any_outcomes(), b in any_outcomes()) {
        let mirrored = match judge([&a, &b]).verdict {
            Verdict::Better => Verdict::Worse,
            Verdict::Worse => Verdict::Better,
            same => same,
        };
        prop_assert_eq!(judge([&b, &a]).verdict, mirrored);
    }

    #[test]
    fn a_side_that_fails_clearly_more_is_never_better(a in any_outcomes(), b in any_outcomes()) {
        let failure_rate = |side: &Outcomes| side.failed as f64 / side.total() as f64;
        prop_assert!(judge([&a, &b]).verdict != Verdict::Better || failure_rate(&b) < failure_rate(&a) + 0.1001);
    }
}
