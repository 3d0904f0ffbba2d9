mod forms;

use std::path::Path;

use barrierscope::analysis::compare::{Side, compare};
use barrierscope::analysis::diagnosis::diagnose;
use barrierscope::flink::{Answer, LogFile, Redactor, thread_dump_path};
use barrierscope::model::{Process, Timestamp};
use barrierscope::report::{CheckReport, ReportFormat};
use barrierscope::store::{Entry, Progress};
use barrierscope::watch::{Inspector, OptionOwner};
use eframe::egui::Key;
use proptest::prelude::*;
use serde_json::{Value, json};

use self::forms::{EVIDENCE, OPTIONS, TEXTS};
use crate::support::fake_flink::FakeFlink;
use crate::support::shell::Shell;
use crate::support::window::Window;
use crate::support::{Answers, every_recording_file, seeded};

const MASK: &str = "******";
const CLUSTER_OPTIONS: &str = "/jobmanager/config";
const EXCEPTIONS: &str = "/jobs/a/exceptions";
const ATTACHED_LOG: &str = "/jobmanager/log?attached-at-ms=1";
const REPORT_FORMATS: [&str; 4] = ["text", "json", "markdown", "html"];

/// Every answer in a snapshot, unpacked by the `zstd` program.
pub fn unpacked_answers(snapshot: &Path) -> String {
    let database = rusqlite::Connection::open(snapshot).unwrap();
    let mut statement = database.prepare("SELECT body FROM answers").unwrap();
    let frames: Vec<u8> =
        statement.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap().flat_map(Result::unwrap).collect();
    let unpacked = assert_cmd::Command::new("zstd").arg("-dc").write_stdin(frames).assert().success();
    String::from_utf8(unpacked.get_output().stdout.clone()).unwrap()
}

/// Also checks that a second pass changes nothing, whether or not it knows what the first learnt.
#[track_caller]
fn redact_with(redactor: &Redactor, path: &str, answer: Value) -> Value {
    let redacted = redactor.redact(path, answer.to_string());
    for again in [redactor, &Redactor::default()] {
        assert_eq!(again.redact(path, redacted.clone()), redacted);
    }
    redacted.parse().unwrap()
}

fn stored_trace(redactor: &Redactor, trace: &str) -> String {
    redact_with(redactor, EXCEPTIONS, json!({"stacktrace": trace}))["stacktrace"].as_str().unwrap().to_owned()
}

/// It must be the same wherever the option stands.
fn stored_option(redactor: &Redactor, key: &str, value: &str) -> String {
    let listed = json!([{"key": key, "value": value}]);
    let of_job = json!({"execution-config": {"user-config": {key: value}}});
    let stored = redact_with(redactor, CLUSTER_OPTIONS, listed.clone());
    assert_eq!(
        (&stored[0]["key"], &stored),
        (&json!(key), &redact_with(redactor, "/jobs/a/jobmanager/config", listed))
    );
    assert_eq!(
        redact_with(redactor, "/jobs/a/config", of_job)["execution-config"]["user-config"][key],
        stored[0]["value"]
    );
    stored[0]["value"].as_str().unwrap().to_owned()
}

fn with_options(options: &[(&str, &str)]) -> Answers {
    let mut answers = Answers::of("healthy-2.3.0");
    let mut listed = answers.by_path[CLUSTER_OPTIONS].as_array().unwrap().clone();
    listed.extend(options.iter().map(|(key, value)| json!({"key": key, "value": value})));
    *answers.at(CLUSTER_OPTIONS) = listed.clone().into();
    answers.by_path.insert(CLUSTER_OPTIONS.to_owned(), listed.into());
    answers
}

#[test]
fn an_option_is_withheld_unless_it_is_known_to_be_harmless() {
    let redactor = Redactor::default();
    for (key, value) in OPTIONS {
        assert!(!stored_option(&redactor, key, value).contains("leak"), "{key}");
    }
    for key in ["db.password", "dbPass", "DB_PW", "card.pin", "api.token", "vault.key"] {
        assert_eq!(stored_option(&redactor, key, "123456"), MASK, "{key}");
    }
    for (key, value) in [
        ("state.backend.type", "rocksdb"),
        ("state.backend", "com.shop.BackendFactory"),
        ("execution.checkpointing.mode", "AT_LEAST_ONCE"),
        ("execution.checkpointing.dir", "abfss://box@shop.dfs.example/checkpoints"),
        ("state.savepoints.dir", "hdfs://namenode:8020/user/app@SHOP/savepoints"),
        ("restart-strategy.type", "exponential-delay"),
        ("pekko.framesize", "10485760b"),
        ("table.exec.sink.upsert-materialize", "NONE"),
        ("table.exec.state.ttl", "36 h"),
        ("taskmanager.memory.managed.consumer-weights", "OPERATOR:70,STATE_BACKEND:70"),
        ("state.backend.rocksdb.bloom-filter.bits-per-key", "10.0"),
        ("security.delegation.tokens.enabled", "false"),
        ("metrics.reporter.prom.factory.class", "org.apache.flink.metrics.prometheus.PrometheusReporterFactory"),
        ("env.java.opts.all", "-Xss1m -XX:+UseG1GC -XX:MaxGCPauseMillis=200 -Dfile.encoding=UTF-8"),
        ("our.batch", "-500"),
        ("our.switch", "TRUE"),
        ("our.delay", "PT1M30S"),
        ("our.buffer", "1.5 GiB"),
        ("our.token.refresh.interval", "10 min"),
        ("our.nothing", ""),
    ] {
        assert_eq!(stored_option(&redactor, key, value), value);
    }
    let directory = stored_option(&redactor, "state.checkpoints.dir", "s3://id:a/b@bucket/orders?region=x");
    assert_eq!(directory, "s3://******@bucket/orders?******");
}

#[test]
fn the_environment_and_odd_parameters_follow_the_rule_for_options() {
    let redactor = Redactor::default();
    let environment = |value: &str| {
        let options = ["-Xmx2g".to_owned(), format!("-Dany={value}"), "-Dthreads=4".to_owned(), value.to_owned()];
        json!({"environment": {"ANY": value}, "jvm": {"arch": "amd64", "options": options}, "classpath": ["/a.jar"]})
    };
    assert_eq!(redact_with(&redactor, "/jobs/a/jobmanager/environment", environment("a b")), environment(MASK));
    let parameters =
        |key: &str, list: Value| json!({"execution-config": {"user-config": {key: "1", "a": list, "b": 7}}});
    assert_eq!(
        redact_with(&redactor, "/jobs/a/config", parameters("login=leak", json!(["leak"]))),
        parameters("login=******", MASK.into())
    );
}

#[test]
fn a_secret_in_a_key_or_one_that_begins_like_a_port_is_masked() {
    for key in ["jdbc:mysql://app:leak@db/shop", "password:leak", "password leak"] {
        let answer = json!({"execution-config": {"user-config": {key: "__NO_VALUE_KEY"}}});
        assert!(!redact_with(&Redactor::default(), "/jobs/a/config", answer).to_string().contains("leak"), "{key}");
    }
    // As an earlier release left it, with only its scheme masked.
    assert!(!stored_trace(&Redactor::default(), "header Authorization:****** leak1leak==\" refused").contains("leak"));
    let stored = |value: &str| stored_option(&Redactor::default(), "state.savepoints.dir", value);
    assert_eq!(stored("s3a://id:123/leak/leak@bucket/p"), "s3a://******@bucket/p");
    assert_eq!(stored("hdfs://name:8020/user/app@REALM/p"), "hdfs://name:8020/user/app@REALM/p");
}

#[test]
fn secrets_inside_text_are_masked_and_the_rest_kept() {
    let wrong = TEXTS.iter().filter_map(|(text, secret)| {
        let (planted, expected) = (text.replace('§', secret), text.replace('§', MASK));
        let stored = [
            stored_trace(&Redactor::default(), &planted),
            Redactor::default().redact(ATTACHED_LOG, planted.clone()),
            Redactor::default().redact_text(&expected),
        ];
        stored.into_iter().find(|stored| *stored != expected).map(|stored| (planted, stored))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), []);
    let key_id = format!("AKIA{}", "X".repeat(16));
    assert_eq!(Redactor::default().redact_text(&format!("No key {key_id} exists")), "No key ****** exists");
}

#[test]
fn text_that_only_sounds_secret_is_kept() {
    let stored = EVIDENCE.iter().map(|text| (text, stored_trace(&Redactor::default(), text)));
    assert_eq!(stored.filter(|(text, stored)| *text != stored).collect::<Vec<_>>(), []);
    let names = json!({"name": "Hash password: Map -> tokens: Sink", "description": "Join(secret = other)"});
    assert_eq!(redact_with(&Redactor::default(), "/jobs/a", names.clone()), names);
}

#[test]
fn a_known_secret_is_masked_where_it_stands_alone_and_a_withheld_name_is_not() {
    let redactor = Redactor::default();
    for (key, value) in [
        ("db.password", "postgres"),
        ("dbPass", "Tr0ub4dor&3"),
        ("$internal.application.program-args", "--topic;payments;--api-key;swordfish"),
        ("topic", "orders"),
        ("sink.partition.key", "customer_id_2024"),
    ] {
        assert_eq!(stored_option(&redactor, key, value), MASK);
    }
    let kept = "org.postgresql.util.PSQLException at postgres-0.db, postgres://db and /var/lib/postgres \
                in orders and payments by customer_id_2024";
    assert_eq!(stored_trace(&redactor, kept), kept);
    let bare = "Tried 'postgres', swordfish and xTr0ub4dor&3x. Last was postgres.";
    let masked = "Tried '******', ****** and x******x. Last was ******.";
    assert_eq!([stored_trace(&redactor, bare), redactor.redact_text(bare)], [masked; 2]);

    let repeated = json!({"errors": ["refused 5ecret-value", "with token=5ecret-value"]});
    assert_eq!(
        redact_with(&redactor, EXCEPTIONS, repeated),
        json!({"errors": ["refused ******", "with token=******"]})
    );
}

#[test]
fn any_mixture_of_forms_is_redacted_once_and_for_all_and_keeps_its_lines() {
    let planted = TEXTS.iter().map(|(text, secret)| text.replace('§', secret));
    let texts: Vec<String> = planted.chain(EVIDENCE.iter().map(|&text| text.to_owned())).collect();
    let index = any::<prop::sample::Index>;
    let joint = prop::sample::select(vec!["", " ", "\n", "写", "\"", ", ", "\u{a0}"]);
    proptest!(seeded(3_000), |(pieces in prop::collection::vec((index(), index(), joint), 1..5))| {
        let cut = |text: &str, at: &prop::sample::Index| text.chars().take(at.index(2 * text.len())).collect::<String>();
        let text: String = pieces.iter().map(|(which, at, joint)| cut(&texts[which.index(texts.len())], at) + joint).collect();
        let redacted = Redactor::default().redact_text(&text);
        prop_assert_eq!(redacted.matches('\n').count(), text.matches('\n').count());
        prop_assert_eq!(Redactor::default().redact_text(&redacted), redacted);
    });
}

#[test]
fn a_live_log_loses_the_secrets_that_span_lines_before_it_is_shown() {
    let filler = b"INFO  nothing to see \xff\n".repeat(3_000);
    let log = |argument: &str, key: &str| {
        let plain = "INFO  plain\n".repeat(3_000);
        let arguments = format!("E [] -  Program Arguments:\nE [] -     --pw\nE [] -     {argument}\n{plain}");
        let key = format!("-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----\n{plain}");
        [&filler, arguments.as_bytes(), &filler, key.as_bytes(), &filler].concat()
    };
    for (argument, key) in [("a", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"), ("a much longer one", "b")] {
        assert!(Redactor::default().redact_passages(log(argument, key)) == log(MASK, MASK));
    }
}

#[test]
fn no_planted_secret_reaches_a_snapshot_or_a_comparison() {
    assert!(OPTIONS.len() + TEXTS.len() > 150);
    // No two are alike, so that none is masked only because another gave it away.
    let own = |secret: &str, n: usize| secret.replace("leak", &format!("leak{n}x"));
    let planted: Vec<(&str, String)> =
        OPTIONS.iter().zip(1_000..).map(|(&(key, value), n)| (key, own(value, n))).collect();
    let mut answers = with_options(&planted.iter().map(|(key, value)| (*key, value.as_str())).collect::<Vec<_>>());
    answers.at("/config")["execution-config"]["user-config"] = planted.into_iter().collect();
    let exception = |(&(text, secret), n): (&(&str, &str), usize)| {
        let trace = format!("java.io.IOException: planted\n{}", text.replace('§', &own(secret, n)));
        json!({"exceptionName": "java.io.IOException", "stacktrace": trace, "timestamp": n})
    };
    answers.at("/exceptions")["exceptionHistory"]["entries"] = TEXTS.iter().zip(1..).map(exception).collect();

    let shell = Shell::new();
    answers.write(&shell.path("archive"));
    with_options(&[]).write(&shell.path("clean"));
    let flink = FakeFlink::serve(answers);
    for source in [&flink.url(), "archive"] {
        shell.output(&["snapshot", source, "-o", "planted", "--force"]);
        let path = shell.path("planted");
        let everything = unpacked_answers(&path) + &String::from_utf8_lossy(&std::fs::read(&path).unwrap());
        assert!(everything.matches("IOException: planted").count() >= TEXTS.len() && everything.contains("kennwort"));
        let leaks: Vec<&str> = everything.split("planted").filter(|part| part.contains("leak")).collect();
        assert_eq!(leaks, [""; 0]);
    }
    for (format, source) in REPORT_FORMATS.into_iter().flat_map(|format| [(format, "planted"), (format, "archive")]) {
        let report = shell.output(&["compare", "clean", source, "--format", format]);
        assert!(report.contains("kennwort") && !report.contains("leak"), "{report}");
    }
}

#[test]
fn a_comparison_claims_nothing_about_withheld_values() {
    let side = |options: &[(&str, &str)]| Side::new(&with_options(options).open().job(), None);
    let before = side(&[("topic", "a"), ("size", "5"), ("gone", "a"), ("state.savepoints.dir", "s3://a/b?c")]);
    let after = side(&[("topic", "b"), ("size", MASK), ("state.savepoints.dir", "s3://a/b?d")]);
    let comparison = compare([&before, &after]);
    let changes: Vec<String> =
        comparison.changes.iter().map(|change| format!("{}: {}", change.setting, change.values.join(" → "))).collect();
    assert_eq!(changes, ["gone: ****** → not set"]);
    assert_eq!(
        comparison.notes.last().unwrap(),
        "Withheld values cannot be compared, so these may have changed: size, state.savepoints.dir, topic."
    );
}

#[test]
fn a_live_window_reveals_a_value_on_request_and_stores_none() {
    let flink = FakeFlink::serve(with_options(&[("our.topic", "leak"), ("our.password", MASK)]));
    let mut window = Window::on_url(&flink.url());
    window.wait_for("Bar of");
    window.press(Key::Num8);
    window.type_into("Search settings", "our.");
    window.wait_for("our.topic | ****** | cluster");
    flink.state().answers = with_options(&[("our.topic", "leak of now"), ("our.password", MASK)]);
    window.click("Reveal our.topic");
    window.wait_for("our.topic | leak of now | cluster");

    window.save_snapshot("saved");
    window.wait_for("Saved ");
    let saved = window.folder.path().join("saved.barrierscope");
    assert!(!unpacked_answers(&saved).contains("leak"));

    window.click("Hide our.topic");
    window.wait_for("our.topic | ****** | cluster");
    window.click("Reveal our.password");
    window.wait_for("our.password | Flink itself masks it.");
    window.press(Key::Num1);
    window.press(Key::Num8);
    window.wait_for("our.password | ****** | cluster");

    let mut window = Window::on_file(&saved);
    window.press(Key::Num8);
    window.type_into("Search settings", "our.");
    window.wait_for("our.topic | ****** | cluster");
    window.click("Reveal our.topic");
    window.wait_for("our.topic | The file does not hold it.");
}

#[test]
fn a_secret_that_an_old_file_holds_stays_there_and_goes_no_further() {
    let shell = Shell::new();
    let (old, options) = (shell.path("old"), json!([{"key": "dbPass", "value": "leak-one"}]));
    std::fs::write(&old, std::fs::read(crate::support::test_file("formats/snapshot-2.barrierscope")).unwrap()).unwrap();
    let thrown = json!({"stacktrace": "java.lang.Error: refused leak-one, DB_PW=leak2", "timestamp": 1});
    for (path, answer) in
        [("%/jobmanager/config", options), ("%/exceptions", json!({"exceptionHistory": {"entries": [thrown]}}))]
    {
        let (sql, frame) =
            ("UPDATE answers SET body = ? WHERE path LIKE ?", zstd::bulk::compress(answer.to_string().as_bytes(), 1));
        assert!(rusqlite::Connection::open(&old).unwrap().execute(sql, (frame.unwrap(), path)).unwrap() > 0);
    }
    let bytes = std::fs::read(&old).unwrap();
    let shown = format!("{:?}", crate::support::open(&old).job());
    assert!(shown.contains("refused ******") && !shown.contains("leak"));
    shell.output(&["snapshot", "old", "-o", "new"]);
    assert!(!unpacked_answers(&shell.path("new")).contains("leak"));

    let mut window = Window::on_file(&old);
    window.press(Key::Num8);
    window.type_into("Search settings", "dbPass");
    window.wait_for("dbPass | ****** | cluster");
    window.click("Reveal dbPass");
    window.wait_for("dbPass | leak-one | cluster");
    assert!(std::fs::read(&old).unwrap() == bytes);
}

#[test]
fn an_old_file_reveals_its_values_and_its_attachments_follow_the_rules() {
    let mut recording = Answers::of("healthy-2.3.0").open();
    let dump =
        json!({"threadInfos": [{"threadName": "a", "stringifiedThreadInfo": "\"a DB_PW=leak2\" Id=1 RUNNABLE"}]});
    for (path, body) in [
        (CLUSTER_OPTIONS.to_owned(), json!([{"key": "dbPass", "value": "leak-one"}]).to_string()),
        (ATTACHED_LOG.to_owned(), "refused leak-one\n--dbPass\nleak3\n".to_owned()),
        (thread_dump_path(&Process::JobManager), dump.to_string()),
    ] {
        let answer = Answer { path, fetched_at: Timestamp::now(), http_status: 200, body };
        recording.add(Entry::new(&answer).unwrap()).unwrap();
    }
    recording.commit().unwrap();
    let job = recording.job().into();
    let inspector = Inspector { client: None, job, recording: tokio::sync::Mutex::new(recording).into() };
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let revealed = inspector.clone().reveal(OptionOwner::Cluster, "dbPass".to_owned()).await.unwrap();
        assert_eq!(revealed.as_deref(), Some("leak-one"));
        let file = LogFile::attached(&Process::JobManager, ATTACHED_LOG).unwrap();
        let log = inspector.clone().log(Process::JobManager, file, Progress::default()).await.unwrap();
        assert_eq!(log.text.lines(0..3), "refused ******\n--dbPass\n******");
        let threads = inspector.threads(Process::JobManager, 0).await.unwrap();
        assert!(threads.answer.body.contains("DB_PW=******") && !threads.answer.body.contains("leak"));
    });
}

#[test]
fn direction_overrides_are_spelt_out_in_every_format() {
    let overrides = "\u{61c}\u{200e}\u{200f}\u{202a}\u{202b}\u{202c}\u{202d}\u{202e}\u{2066}\u{2067}\u{2068}\u{2069}";
    let (name, shell) = (format!("שלום{overrides}"), Shell::new());
    let mut answers = with_options(&[("pipeline.name", &name)]);
    answers.at("")["name"] = name.clone().into();
    answers.at("")["vertices"][0]["name"] = name.into();
    answers.write(&shell.path("job"));

    let job = answers.open().job();
    let copied = CheckReport { job: &job, diagnosis: &diagnose(&job), timeline: None, can_take_stacks: true };
    let mut outputs = vec![copied.render(ReportFormat::Markdown), shell.failure(&["export", "job", "--job", "other"])];
    outputs.extend(["csv", "json"].map(|format| shell.output(&["export", "job", "--format", format])));
    outputs.extend(REPORT_FORMATS.map(|format| shell.output(&["check", "job", "--format", format])));
    outputs.extend(REPORT_FORMATS.map(|format| shell.output(&["compare", "job", "job", "--format", format])));
    for output in outputs {
        assert!(output.contains("שלום") && output.contains("\\u202e"), "{output}");
        assert!(!output.contains(|c| overrides.contains(c)), "{output}");
    }
    let mut window = Window::on_file(&shell.path("job"));
    window.press(Key::Num8);
    window.type_into("Search settings", "pipeline.name");
    window.wait_for("pipeline.name | שלום\\u061c\\u200e");
}

#[test]
fn real_answers_without_secrets_pass_unchanged() {
    for file in every_recording_file().into_iter().filter(|file| !file.ends_with("secrets-2.3.0.json.gz")) {
        let redactor = Redactor::default();
        for (path, answer) in Answers::read(&file).by_path.iter().filter(|(path, _)| !path.contains("/subtasks/")) {
            // The lab's own system property is unknown to Flink.
            let body = format!("{answer:#}").replace("-Dlab.throttle=", "-Dlog.file=");
            assert_eq!(redactor.redact(path, body.clone()), body, "{file:?} {path}");
        }
    }
}

#[test]
fn an_ordinary_word_in_a_log_or_a_trace_is_not_masked_elsewhere() {
    let redactor = Redactor::default();
    redactor.redact(EXCEPTIONS, r#"{"stacktrace":"Invalid token: expired"}"#.to_owned());
    assert_eq!(redactor.redact_text("password=before"), "password=******");
    let failure = r#"{"failure_message":"Checkpoint expired before completing."}"#;
    assert_eq!(redactor.redact("/jobs/a/checkpoints", failure.to_owned()), failure);
}
