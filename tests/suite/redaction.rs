use std::path::Path;

use barrierscope::flink::Redactor;
use serde_json::{Value, json};

use crate::support::{Answers, every_recording_file};

fn redact(answer: &Value) -> Value {
    serde_json::from_str(&Redactor::default().redact("/jobs/a/exceptions", answer.to_string())).unwrap()
}

/// Every answer in a snapshot, unpacked by the `zstd` program.
pub fn unpacked_answers(snapshot: &Path) -> String {
    let database = rusqlite::Connection::open(snapshot).unwrap();
    let mut statement = database.prepare("SELECT body FROM answers").unwrap();
    let frames: Vec<u8> =
        statement.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap().flat_map(Result::unwrap).collect();
    let unpacked = assert_cmd::Command::new("zstd").arg("-dc").write_stdin(frames).assert().success();
    String::from_utf8(unpacked.get_output().stdout.clone()).unwrap()
}

#[test]
fn values_of_secret_keys_are_masked_and_the_keys_kept() {
    let keys = [
        "s3.access-key",
        "fs.s3a.access.key",
        "fs.oss.accessKeyId",
        "gs.credentials",
        "ssl.private-key",
        "DB_PASS",
        "properties.sasl.jaas.config",
        "containerized.master.env.AWS_SECRET_ACCESS_KEY",
        "fs.azure.sas",
        "metrics.reporter.x.apiKey",
    ];
    for key in keys {
        assert_eq!(redact(&json!([{"key": key, "value": "leak"}])), json!([{"key": key, "value": "******"}]));
        assert_eq!(redact(&json!({"user-config": {key: "leak"}})), json!({"user-config": {key: "******"}}));
    }
}

#[test]
fn secrets_inside_text_are_masked_and_the_rest_kept() {
    for (text, secret) in [
        ("jdbc:postgresql://app:§@db:5432/shop failed", "p@ss/w0rd"),
        ("redis://:§@cache:6379", "123456"),
        ("https://§@git.example/repo", "ghp_abc"),
        ("jdbc:oracle:thin:scott/§@db:1521:orcl", "tiger"),
        ("jdbc:mysql://db:3306/shop?user=app&password=§&useSSL=false", "a,b)c"),
        ("jdbc:sqlserver://db;user=app;pwd=§;encrypt=true", "abc"),
        ("https://blob.example/c?sv=2020&sig=§", "Zm9v%2B"),
        ("-Xmx1g -Djavax.net.ssl.trustStorePassword=§ -Dfile.encoding=UTF-8", "a&b;c"),
        ("-Ddb.password=\"§\" -Xss1m", "two words"),
        ("run --db-password § --port 1", "abc"),
        ("PlainLoginModule required username=\"app\" password=\"§\";", "a b"),
        ("Table options are:\n'connector'='jdbc'\n'password'='§'\n'username'='app'", "it''s"),
        ("config {\"user\": \"app\", \"secret\": \"§\"} refused", "a\\\"b"),
        ("Sink(options=[password=[§], user=[app]])", "abc"),
        ("Sink(password=&quot;§&quot;)", "abc"),
        ("Invalid value, s3.secret-key: § in line 3", "abc"),
        ("body {\\\"password\\\":\\\"§\\\"} refused", "abc"),
        ("<user>app</user><password>§</password>", "abc"),
        ("WITH (`password` = '§')", "abc"),
        ("next=%2Fa%3Fpassword%3D§%26b", "a%21c"),
        ("jdbc:sqlserver://db;password={§};encrypt=true", "a;b"),
        ("env MYSQL_PWD:§ more", "abc"),
        ("401 for Authorization: Bearer §", "eyJhbGciOi.abc"),
        ("401 for Authorization: Basic §", "YXBwOmh1bnRlcjI="),
        ("The key § does not exist", &format!("AKIA{}", "X".repeat(16))),
    ] {
        let redacted = redact(&json!({"stacktrace": text.replace('§', secret)}));
        assert_eq!(redacted["stacktrace"], text.replace('§', "******"));
        assert_eq!(redact(&redacted), redacted);
    }
}

#[test]
fn text_that_only_sounds_secret_is_kept() {
    let answer = json!({
        "stacktrace": "org.x.TokenException: expired\n\tat org.x.TokenManager.get(TokenManager.java:12) at http://jm:8081/a@b",
        "path": "pekko.tcp://flink@10.0.0.1:6123/user/rpc and abfs://container@account.example/chk-1",
        "name": "Validate token: Writer -> Calc(where=[(design = 1)], key=[id], passenger=[a])",
        "fs.s3a.aws.credentials.provider": "com.amazonaws.auth.InstanceProfileCredentialsProvider",
    });
    assert_eq!(redact(&answer), answer);
}

#[test]
fn real_answers_without_secrets_pass_unchanged() {
    for file in every_recording_file().into_iter().filter(|file| !file.ends_with("secrets-2.3.0.json.gz")) {
        let redactor = Redactor::default();
        for (path, answer) in Answers::read(&file).by_path.iter().filter(|(path, _)| !path.contains("/subtasks/")) {
            assert_eq!(redactor.redact(path, answer.to_string()), answer.to_string(), "{file:?} {path}");
        }
    }
}

#[test]
fn an_ordinary_word_in_a_log_or_a_trace_is_not_masked_elsewhere() {
    let redactor = barrierscope::flink::Redactor::default();
    redactor.redact("/jobs/a/exceptions", r#"{"stacktrace":"Invalid token: expired"}"#.to_owned());
    assert_eq!(redactor.redact_text("password=before"), "password=******");
    let failure = r#"{"failure_message":"Checkpoint expired before completing."}"#;
    assert_eq!(redactor.redact("/jobs/a/checkpoints", failure.to_owned()), failure);
}
