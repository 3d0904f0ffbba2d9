//! Answers and files that are too large, too deep or damaged.

use std::io::Write;

use barrierscope::analysis::diagnosis::diagnose;
use barrierscope::analysis::events::{events, gaps};
use barrierscope::flink::decode::decode;
use barrierscope::flink::{Answer, Redactor};
use barrierscope::model::Timestamp;
use proptest::prelude::*;
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::fake_flink::FakeFlink;
use crate::support::shell::{PROGRAM, Shell};
use crate::support::{Answers, exported_rows, seeded, try_open};

/// Many members, which unpack as one text.
fn gzip_bomb(start: &str, mebibytes: usize) -> Vec<u8> {
    let zip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    [zip(start.as_bytes()), zip(&[b'a'; 1 << 20]).repeat(mebibytes)].concat()
}

#[test]
fn what_is_past_a_limit_is_refused_under_a_memory_cap() {
    let (shell, flink) = (Shell::new(), FakeFlink::of("healthy-2.3.0"));
    let refusal = |source: &str| {
        let mut capped = shell.command("sh");
        capped.args(["-c", "ulimit -d 786432; exec \"$@\"", "sh", PROGRAM, "export", source]);
        String::from_utf8(capped.assert().code(2).get_output().stderr.clone()).unwrap()
    };
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    (0..140).for_each(|_| packed.write_all(&[b' '; 1 << 20]).unwrap());
    let ok = || ResponseTemplate::new(200);
    for (response, problem) in [
        (ok().insert_header("Content-Encoding", "gzip").set_body_bytes(packed.finish().unwrap()), "limit of 128 MiB"),
        (ok().set_body_string(format!("{{\"token\":[{}0]}}", "0,".repeat(8_000_000))), "limit of 3,000,000 values"),
        (ok().set_body_string(format!("{{\"summary\":{{\"state_size\":{}", "[".repeat(500_000))), "recursion limit"),
    ] {
        flink.state().fault = Some(("/checkpoints", response));
        assert!(refusal(&flink.url()).contains(problem), "{problem}");
    }

    std::fs::write(shell.path("bomb.gz"), gzip_bomb(r#"{"archive": [{"path": "/", "json": ""#, 20_000)).unwrap();
    assert!(refusal("bomb.gz").contains("limit of 256 MiB"));
    Answers::of("healthy-2.3.0").open().save(&shell.path("bomb"), barrierscope::store::Overwrite::Refuse).unwrap();
    let frame = zstd::encode_all(std::io::Read::take(std::io::repeat(b' '), 1 << 30), 1).unwrap();
    rusqlite::Connection::open(shell.path("bomb")).unwrap().execute("UPDATE answers SET body = ?", [frame]).unwrap();
    assert!(refusal("bomb").contains("damaged"));
}

fn nth_value<'a>(value: &'a mut Value, steps: &[prop::sample::Index]) -> &'a mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|members| members.len())).unwrap_or(0);
    let Some((step, rest)) = steps.split_first().filter(|_| count > 0) else { return value };
    match value {
        Value::Array(items) => nth_value(&mut items[step.index(count)], rest),
        Value::Object(members) => nth_value(members.values_mut().nth(step.index(count)).unwrap(), rest),
        leaf => leaf,
    }
}

fn odd_value() -> impl Strategy<Value = Value> {
    let values =
        json!([null, -1, 0, i64::MAX, i64::MIN, u32::MAX, u64::MAX, 1e308, "NaN", "", "中 (0/0)", [], {}, true]);
    prop::sample::select(values.as_array().unwrap().clone())
}

#[test]
fn the_decoder_takes_any_damage_without_a_panic() {
    let answers: Vec<(String, Value)> = Answers::of("restart-loop-1.20.3").by_path.into_iter().collect();
    let index = any::<prop::sample::Index>;
    proptest!(seeded(3_000), |(which in index(), steps in prop::collection::vec(index(), 0..6), odd in odd_value(), cut in prop::option::weighted(0.2, index()))| {
        let (path, mut json) = which.get(&answers).clone();
        *nth_value(&mut json, &steps) = odd;
        let mut bytes = json.to_string().into_bytes();
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        let body = Redactor::default().redact(&path, String::from_utf8_lossy(&bytes).into_owned());
        if let Err(error) = decode(&Answer { path: path.clone(), fetched_at: Timestamp(0), http_status: 200, body }) {
            prop_assert!(error.to_string().contains(&path));
        }
    });
}

#[test]
fn odd_values_that_decode_do_not_panic_further_on() {
    let (mut original, file) = (Answers::of("expiry-restarts-2.3.0"), tempfile::NamedTempFile::new().unwrap());
    original.by_path.retain(|path, _| barrierscope::flink::Endpoint::parse(path).is_some());
    let index = any::<prop::sample::Index>;
    let damage = prop::collection::vec(
        (index(), prop::collection::vec(index(), 6), prop::sample::select(vec![0, -1, i64::MAX, i64::MIN])),
        1..40,
    );
    proptest!(seeded(100), |(damage in damage)| {
        let mut answers = original.clone();
        for (which, steps, number) in damage {
            let value = nth_value(answers.by_path.values_mut().nth(which.index(original.by_path.len())).unwrap(), &steps);
            if value.is_number() {
                *value = number.into();
            }
        }
        answers.write(file.path());
        match try_open(file.path()) {
            Ok(recording) => {
                let job = recording.job();
                prop_assert!(!diagnose(&job).summary.is_empty());
                drop((events(&job), gaps(&job), exported_rows(&recording)));
            }
            Err(error) => prop_assert!(error.contains("damaged"), "{error}"),
        }
    });
}
