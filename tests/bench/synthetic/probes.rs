//! A log of 500 MB, and a flame graph of thousands of frames.

use std::fmt::Write;

use fastrand::Rng;
use serde_json::{Value, json};

const LOG_BYTES: usize = 500_000_000;
const LINES_PER_SECOND: i64 = 100;
const LINE_BYTES: i64 = 150;

pub fn answer(path: &str, now_ms: i64) -> Option<String> {
    Some(match path.rsplit('/').next()? {
        "logs" => json!({"logs": [{"name": "flink.log", "size": LOG_BYTES, "mtime": now_ms}]}).to_string(),
        "log" => log(now_ms),
        "flamegraph" => json!({"endTimestamp": now_ms, "data": frame(&mut Rng::with_seed(1), 0, 1_500)}).to_string(),
        _ => return None,
    })
}

fn log(now_ms: i64) -> String {
    let (mut text, mut random) = (String::with_capacity(LOG_BYTES), Rng::with_seed(1));
    for seconds_ago in (0..LOG_BYTES as i64 / LINE_BYTES / LINES_PER_SECOND).rev() {
        let time = jiff::Timestamp::from_second(now_ms / 1_000 - seconds_ago)
            .unwrap_or_default()
            .strftime("%Y-%m-%d %H:%M:%S")
            .to_string();
        for n in 0..LINES_PER_SECOND {
            let (level, key) = (if random.u8(..) == 0 { "WARN" } else { "INFO" }, random.u128(..));
            let _ = writeln!(
                text,
                "{time},{:03} {level}  org.example.orders.EnrichmentFunction         [] - Looked up the customer with the key {key:032x}",
                n * 10
            );
        }
    }
    text
}

fn frame(random: &mut Rng, depth: usize, samples: u64) -> Value {
    let split = if depth > 15 && random.u8(..4) == 0 { random.u64(..=samples) } else { samples };
    let parts = [split, samples - split].into_iter().filter(|&part| part > 0 && depth < 45);
    let children: Value = parts.map(|part| frame(random, depth + 1, part)).collect();
    let package = if depth > 25 { "org.example" } else { "org.apache.flink" };
    json!({"name": format!("{package}.Class{}.method:{}", random.u8(..), random.u8(..)), "value": samples, "children": children})
}
