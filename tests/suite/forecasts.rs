//! The forecast for unaligned checkpoints, held against what came of them in the lab.

use std::collections::BTreeMap;

use barrierscope::analysis::diagnosis::{Forecast, diagnose};
use barrierscope::analysis::stats::median;
use barrierscope::model::{Bytes, Checkpoint, Job, Millis};
use serde_json::Value;

use crate::support::{Answers, open, test_file};

struct Pair {
    name: String,
    forecast: Option<Forecast>,
    advice: String,
    before: Millis,
    after: Millis,
    persisted: Bytes,
}

impl Pair {
    fn of(name: &str, has_mailboxes: bool) -> Self {
        let file = |mode: &str| test_file(&format!("forecasts/{name}-{mode}.json.gz"));
        let mut answers = Answers::read(&file("aligned"));
        // A recording keeps this answer under a path of its own. Flink before 1.16 has none.
        for (path, answer) in answers.by_path.clone().into_iter().filter(|_| has_mailboxes) {
            if let Some(operator) = path.strip_suffix("/subtasks/metrics?get=mailboxLatencyMs_max") {
                answers.by_path.insert(format!("{operator}/gauges"), answer);
            }
        }
        let (aligned, unaligned) = (answers.open().job(), open(&file("unaligned")).job());
        assert_eq!(aligned.gauges.is_empty(), !has_mailboxes);
        let findings = diagnose(&aligned).findings;
        let duration = |job: &Job| Millis(usual(job, |checkpoint| Some(checkpoint.duration?.0)));
        Self {
            name: name.to_owned(),
            forecast: findings.iter().find_map(|finding| finding.forecast.clone()),
            advice: findings.iter().map(|finding| finding.advice.as_str()).collect::<Vec<_>>().join(" "),
            before: duration(&aligned),
            after: duration(&unaligned),
            persisted: Bytes(usual(&unaligned, |checkpoint| Some(checkpoint.sizes.persisted?.0))),
        }
    }

    fn is_in_range(&self) -> bool {
        let holds = |f: &Forecast| f.duration.contains(&self.after) && f.persisted.contains(&self.persisted);
        self.forecast.as_ref().is_some_and(holds)
    }

    fn gained(&self) -> bool {
        self.after.0 * 10 <= self.before.0 * 8
    }
}

/// Without the job's first checkpoint, which comes before the buffers have filled.
fn usual(job: &Job, value: impl Fn(&Checkpoint) -> Option<u64>) -> u64 {
    median(job.checkpoints.iter().filter(|c| c.is_completed_checkpoint()).skip(1).filter_map(|c| value(c))).unwrap()
}

/// `cargo test forecasts -- --nocapture` shows it.
fn print(pair: &Pair) {
    let is_about_them = |sentence: &&str| {
        ["Expect ", "naligned checkpoints ", "forecast", "That "].iter().any(|word| sentence.contains(word))
    };
    let said: Vec<&str> = pair.advice.split(". ").filter(is_about_them).collect();
    let Pair { name, before, after, persisted, .. } = pair;
    println!("  {name}: {before} → {after}, {persisted}; in range: {}; {said:?}", pair.is_in_range());
}

#[track_caller]
fn assert_meets_the_bar(pairs: &[Pair]) {
    let forecasts: Vec<(&Pair, &Forecast)> = pairs.iter().filter_map(|p| Some((p, p.forecast.as_ref()?))).collect();
    let hits = pairs.iter().filter(|pair| pair.is_in_range()).count();
    assert!(forecasts.len() >= 10 && hits * 10 >= forecasts.len() * 8, "{hits} of {}", forecasts.len());
    for (pair, Forecast { duration, persisted, .. }) in forecasts {
        assert!(duration.end().0 < 500 || duration.end().0 <= 3 * duration.start().0, "{}", pair.name);
        assert!(persisted.end().0 <= 3 * persisted.start().0, "{}", pair.name);
    }
    for pair in pairs {
        let is_promised = pair.forecast.is_some() || pair.advice.contains("Expect shorter");
        assert!(pair.gained() || !is_promised, "{} was promised a gain", pair.name);
        let is_ruled_out = pair.advice.contains("Unaligned checkpoints will not help:");
        assert!(!is_ruled_out || pair.after.0 * 2 > pair.before.0, "{} was talked out of a gain", pair.name);
    }
}

#[test]
fn every_set_of_pairs_meets_the_bar_with_and_without_mailbox_latency() {
    let scenarios: Value = toml::from_str(&std::fs::read_to_string(test_file("lab/forecast.toml")).unwrap()).unwrap();
    let mut sets: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (name, scenario) in scenarios.as_object().unwrap() {
        if let Some(set) = scenario["set"].as_str() {
            sets.entry(set).or_default().push(name.strip_suffix("-aligned").unwrap());
        }
    }
    let mut scored: Vec<Vec<Pair>> = Vec::new();
    for (set, names) in &sets {
        for has_mailboxes in [true, false] {
            println!("{set}, with mailbox latency: {has_mailboxes}");
            scored.push(names.iter().map(|name| Pair::of(name, has_mailboxes)).inspect(print).collect());
        }
    }
    assert!(!scored.is_empty());
    scored.iter().for_each(|pairs| assert_meets_the_bar(pairs));
}
