//! The program itself, as a script would run it.

use std::path::Path;

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::redaction::unpacked_answers;
use crate::support::fake_flink::{FakeFlink, closed_port_url};
use crate::support::shell::{PROGRAM, Shell, text};
use crate::support::{Answers, capture};

#[test]
fn a_url_a_saved_connection_and_a_snapshot_export_the_same_rows() {
    let (shell, flink) = (Shell::new(), FakeFlink::of("slow-sink-aligned-1.13.6"));
    let settings = json!({"version": 1, "connections": [{"name": "prod", "url": flink.url()}]});
    std::fs::write(shell.0.path().join("settings.json"), settings.to_string()).unwrap();
    shell.output(&["snapshot", "prod", "-o", "a.barrierscope"]);

    let live = shell.export(&flink.url());
    assert_eq!(live.len(), 10 * 24);
    let pasted = format!(
        " {}/#{}/checkpoints ",
        flink.url().replace("http://", ""),
        flink.state().answers.job.replace("/jobs/", "/job/running/")
    );
    for source in ["prod", "a.barrierscope", &pasted] {
        assert_eq!(shell.export(source), live, "{source}");
    }
    assert!(flink.take_requests().iter().all(|request| request.method == "GET"));

    assert!(shell.failure(&["snapshot", "prod", "-o", "a.barrierscope"]).contains("--force"));
    shell.output(&["snapshot", "prod", "-o", "a.barrierscope", "--force"]);
}

#[test]
fn csv_has_the_same_columns_as_json() {
    let (shell, file) = (Shell::new(), capture("hot-key-2.3.0"));
    let (csv, json) = (shell.output(&["export", text(&file), "--format", "csv"]), shell.export(text(&file)));
    let columns: Vec<&str> = json[0].as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!((csv.lines().next().unwrap(), csv.lines().count()), (columns.join(",").as_str(), json.len() + 1));
    let straggler =
        json.iter().find(|row| row["checkpoint"] == 13 && row["vertex"] == "aggregate" && row["subtask"] == 5).unwrap();
    let line = format!(
        "13,{},{},aggregate,5,tm-2,acknowledged,2270,1784,459,0,19,8,1784,459,",
        straggler["triggered_at"], straggler["vertex_id"]
    );
    assert!(csv.contains(&line.replace('"', "")), "{line}");
    assert!(straggler["triggered_at"].as_str().unwrap().starts_with("2027-01-02T12:54:15."));

    assert_eq!(shell.output(&["export", text(&capture("disabled-2.3.0")), "--format", "json"]), "[]\n");
}

#[test]
fn names_stay_text_in_a_spreadsheet_and_in_the_terminal() {
    let (shell, mut answers) = (Shell::new(), Answers::of("hot-key-2.3.0"));
    let name = "=cmd|'x', \"写入\"\n\u{1b}[2J\u{9b}";
    answers.at("")["vertices"][0]["name"] = name.into();
    answers.at("")["name"] = name.into();
    answers.write(&shell.0.path().join("job"));

    assert_eq!(shell.export("job")[0]["vertex"], name);
    let csv = shell.output(&["export", "job"]);
    let first = csv::Reader::from_reader(csv.as_bytes()).records().next().unwrap().unwrap();
    assert_eq!(&first[3], "'=cmd|'x', \"写入\"\n\\u001b[2J\\u009b");
    assert!(!shell.failure(&["export", "job", "--job", "other"]).contains(['\u{1b}', '\u{9b}']));
}

#[test]
fn check_gives_the_verdict_in_its_exit_code_and_in_every_format() {
    let shell = Shell::new();
    let check = |source: &Path, format: &str, code: i32| {
        let run = shell.command(PROGRAM).args(["check", text(source), "--format", format]).assert().code(code);
        String::from_utf8(run.get_output().stdout.clone()).unwrap()
    };
    assert!(check(&capture("healthy-2.3.0"), "text", 0).starts_with("orders: healthy\n"));
    let mut answers = Answers::of("disabled-2.3.0");
    answers.at("/checkpoints/config")["interval"] = 60_000.into();
    answers.write(&shell.0.path().join("just started"));
    assert!(check(Path::new("just started"), "json", 2).contains(r#""verdict": "unknown""#));

    let report: Value = serde_json::from_str(&check(&capture("hot-key-2.3.0"), "json", 1)).unwrap();
    let first = &report["findings"][0];
    let fields = ["kind", "severity", "vertex", "subtask", "taskmanager"].map(|field| &first[field]);
    assert_eq!(
        json!([report["verdict"], fields]),
        json!(["unhealthy", ["data-skew", "warning", "aggregate", 5, "tm-2"]])
    );
    assert_eq!(first["vertex_id"], Answers::of("hot-key-2.3.0").vertex_id("aggregate"));

    let mut answers = Answers::of("hot-key-2.3.0");
    let name = "<script>a</script> & \"写\" [x](http://a) *b*\n# c \u{1b}[2J";
    (answers.at("")["name"], answers.at("")["vertices"][1]["name"]) = (name.into(), name.into());
    answers.write(&shell.0.path().join("odd names"));
    let [plain, markdown, html] = ["text", "markdown", "html"].map(|format| check(Path::new("odd names"), format, 1));
    assert!([&plain, &markdown, &html].iter().all(|report| report.contains('写') && !report.contains('\u{1b}')));
    assert!(["<script", "[x](", "*b*", "\n# c"].iter().all(|markup| !markdown.contains(markup)), "{markdown}");
    assert!(!html.contains("<script") && !html.contains("src=") && !html.contains("href="));
    assert!(
        html.contains("&lt;script&gt;a&lt;&#x2f;script&gt; &amp; &quot;写&quot;")
            && html.contains("title=\"trigger 1,784 ms\"")
    );
}

#[test]
fn compare_exits_1_when_worse_and_keeps_names_as_text() {
    let shell = Shell::new();
    let compare = |names: [&str; 2], format: &str, code: i32| {
        let run = shell
            .command(PROGRAM)
            .arg("compare")
            .args(names.map(capture))
            .args(["--format", format])
            .assert()
            .code(code);
        String::from_utf8(run.get_output().stdout.clone()).unwrap()
    };
    let report: Value =
        serde_json::from_str(&compare(["slow-sink-aligned-2.3.0", "slow-sink-unaligned-2.3.0"], "json", 0)).unwrap();
    let duration = &report["metrics"]["duration_ms"];
    assert_eq!(json!([report["verdict"], duration["before"], duration["after"]]), json!(["better", 4_067, 118]));
    assert!(report["costs"].as_array().unwrap().contains(&"persisted_bytes".into()));
    assert_eq!(
        report["changes"],
        json!([{"setting": "Unaligned checkpoints", "before": "off", "after": "on", "inferred": false}])
    );
    assert!(compare(["slow-sink-unaligned-2.3.0", "slow-sink-aligned-2.3.0"], "text", 1).starts_with("Worse: "));

    let [plain, markdown, html] =
        ["text", "markdown", "html"].map(|format| compare(["healthy-2.3.0", "restart-loop-1.20.3"], format, 1));
    assert!(plain.contains("写入 MySQL <orders> & \"tags\""));
    assert!(markdown.contains("写入 MySQL &lt;orders&gt; &amp; \"tags\""));
    assert!(
        html.contains("写入 MySQL &lt;orders&gt; &amp; &quot;tags&quot;")
            && !html.contains("<orders>")
            && html.contains("<circle")
    );
    assert!(shell.failure(&["compare", "gone.barrierscope", "gone.barrierscope"]).contains("Cannot read"));
}

#[test]
fn several_jobs_are_listed_until_one_is_chosen() {
    let (mut answers, other) = (Answers::of("healthy-2.3.0"), Answers::of("sql-2.3.0"));
    answers.by_path.get_mut("/jobs/overview").unwrap()["jobs"]
        .as_array_mut()
        .unwrap()
        .push(other.by_path["/jobs/overview"]["jobs"][0].clone());
    answers.by_path.extend(other.by_path.into_iter().filter(|(path, _)| path.starts_with(&other.job)));
    let (shell, flink) = (Shell::new(), FakeFlink::serve(answers));

    for arguments in [&[][..], &["--job", "payments"]] {
        let message = shell.failure(&[&["export", &flink.url()], arguments].concat());
        assert!(["--job", "orders", "revenue-by-category"].iter().all(|part| message.contains(part)), "{message}");
    }
    for wanted in ["revenue-by-category", &other.job[6..], &other.job[6..14]] {
        assert!(shell.output(&["export", &flink.url(), "--job", wanted]).contains("GroupAggregate"));
    }
}

#[test]
fn a_bad_source_gets_its_cause_and_a_next_step() {
    let (shell, flink) = (Shell::new(), FakeFlink::of("healthy-2.3.0"));
    let says = |arguments: &[&str], parts: &[&str]| {
        let message = shell.failure(arguments);
        assert!(parts.iter().all(|part| message.contains(part)) && message.lines().count() == 1, "{message}");
    };
    says(&["export", &closed_port_url()], &["Cannot reach", "refused", "Check the host and port"]);
    says(&["export", &flink.url().replace("http:", "https:")], &["secure connection"]);
    says(&["export", "nowhere"], &["no file or saved connection"]);
    says(&["export", "gone.barrierscope"], &["Cannot read gone.barrierscope"]);
    says(&["snapshot", &flink.url(), "-o", "no/such/folder"], &["folder does not exist"]);
    says(&["export", &flink.url(), "--header", "no colon"], &["Name: value"]);
    says(&["--job", "orders", "export", "a.barrierscope"], &["Put the command first"]);
    says(&["--demo"], &["Cannot open a window", "export"]);

    let errors = |status, text: &str| ResponseTemplate::new(status).set_body_json(json!({"errors": [text]}));
    for (part, response, parts) in [
        (
            "",
            ResponseTemplate::new(200).set_body_string("<html>Grafana</html>"),
            ["does not look like Flink", "web page"],
        ),
        ("", ResponseTemplate::new(200).set_body_json(json!({"ok": true})), ["does not look like Flink", "8081"]),
        ("", ResponseTemplate::new(404), ["does not look like Flink", "path prefix"]),
        ("", ResponseTemplate::new(401), ["refused access", "--header"]),
        ("", ResponseTemplate::new(502), ["HTTP 502", "proxy"]),
        (
            "",
            errors(503, "Service temporarily unavailable due to an ongoing leader election."),
            ["leader election", "log"],
        ),
        ("/checkpoints", ResponseTemplate::new(200).set_body_string("{\"counts\": {"), ["is not as Flink", "damaged"]),
    ] {
        flink.state().fault = Some((part, response));
        says(&["export", &flink.url()], &parts);
    }
    flink.state().fault = None;
    let job = flink.state().answers.job.clone();
    flink.state().answers.by_path.remove(&job);
    says(&["export", &flink.url()], &["Flink has no job", "HistoryServer"]);
}

#[test]
fn no_secret_of_ours_or_of_the_cluster_reaches_a_snapshot() {
    let (shell, flink) = (Shell::new(), FakeFlink::of("secrets-2.3.0"));
    let url = flink.url().replace("://", "://me:leak5@");
    shell.output(&["snapshot", &url, "-o", "live", "--header", "X-Token: leak6"]);
    shell.output(&["snapshot", text(&capture("secrets-2.3.0")), "-o", "imported"]);
    let has_credentials = |request: &wiremock::Request| {
        request.headers["x-token"] == "leak6" && request.headers["authorization"] == "Basic bWU6bGVhazU="
    };
    assert!(flink.take_requests().iter().all(has_credentials));

    for name in ["live", "imported"] {
        let path = shell.0.path().join(name);
        let everything = unpacked_answers(&path) + &String::from_utf8_lossy(&std::fs::read(&path).unwrap());
        assert!(!everything.contains("leak"), "{name}");
        for kept in ["s3.access-key", "-Ddb.password=****** -Xss1m", "user=app&password=****** refused the key ******"]
        {
            assert!(everything.contains(kept), "{name} lost {kept}");
        }
    }
    for typed in [closed_port_url().replace("://", "://me:leak5@"), "htp:/me:leak5@127.0.0.1".to_owned()] {
        assert!(!shell.failure(&["export", &typed]).contains("leak"));
    }
}

#[test]
fn a_screenshot_is_of_the_loaded_view_in_a_real_window() {
    let (shell, flink) = (Shell::new(), FakeFlink::of("hot-key-2.3.0"));
    let align_pixels = |arguments: &[&str]| {
        shell.in_a_window(&[arguments, &["--screenshot", "shot.png"]].concat()).success();
        let file = std::io::BufReader::new(std::fs::File::open(shell.0.path().join("shot.png")).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut rgb = vec![0; reader.output_buffer_size().unwrap()];
        assert_eq!(reader.next_frame(&mut rgb).unwrap().width, 1_600);
        rgb.chunks(3).filter(|&pixel| pixel == [0xe6, 0x9f, 0x00]).count()
    };
    // The bars of write-db align for nearly the whole width.
    assert!(align_pixels(&[&flink.url()]) > 30_000);
    assert!(align_pixels(&["--demo"]) > 30_000);
    assert!(align_pixels(&[&flink.url(), text(&capture("slow-sink-unaligned-2.3.0"))]) > 10_000);
    assert_eq!(align_pixels(&["--demo", "--view", "configuration"]), 0);

    assert!(shell.failure(&["--screenshot", "keep.barrierscope"]).contains(".png"));
    shell.in_a_window(&[&closed_port_url(), "--screenshot", "none.png"]).code(2);
    assert!(!shell.0.path().join("none.png").exists() && !shell.0.path().join("settings.json").exists());
}
