//! The evidence in each format of `check` and `compare`.

use std::sync::Arc;

use barrierscope::analysis::compare::{Side, compare};
use barrierscope::analysis::diagnosis::{Diagnosis, Forecast, diagnose};
use barrierscope::analysis::trace::{Origin, Role, Trace};
use barrierscope::model::{Bytes, Checkpoint, CheckpointKey, CheckpointStatus, FailureKind, Job, Millis, Timestamp};
use barrierscope::report::{CheckReport, ComparisonReport, ReportFormat, check};
use serde_json::{Value, json};

use crate::support::{capture, every_recording_file, open};

const FOR_PEOPLE: [ReportFormat; 3] = [ReportFormat::Text, ReportFormat::Markdown, ReportFormat::Html];
const SETTING: &str = "execution.checkpointing.unaligned.enabled: true";
const BLAMED: &str = "com.example.GeoClient.lookup:88";

fn forecast() -> Forecast {
    Forecast {
        setting: SETTING.to_owned(),
        duration: Millis(80)..=Millis(240),
        persisted: Bytes(1 << 20)..=Bytes(3 << 20),
    }
}

/// With one finding, which has no evidence beyond its sentences.
fn slow_sink() -> (Job, Diagnosis) {
    let job = open(&capture("slow-sink-aligned-2.3.0")).job();
    let mut diagnosis = diagnose(&job);
    diagnosis.findings.truncate(1);
    let first = &mut diagnosis.findings[0];
    (first.trace, first.forecast, first.lacks_stacks, first.advice) = (None, None, false, "Fix it.".to_owned());
    (job, diagnosis)
}

fn render(job: &Job, diagnosis: &Diagnosis, format: ReportFormat) -> String {
    CheckReport { job, diagnosis, timeline: None, can_take_stacks: false }.render(format)
}

#[test]
fn a_stack_is_in_every_format_and_stays_text_and_json_has_the_forecast() {
    let (job, mut diagnosis) = slow_sink();
    let bare: Value = serde_json::from_str(&render(&job, &diagnosis, ReportFormat::Json)).unwrap();
    assert!(["frame", "stack", "forecast"].iter().all(|field| bare["findings"][0].get(field) == Some(&Value::Null)));

    let lines = [
        (Role::Message, "java.io.IOException: ```\n# <script>\u{1b}[2J"),
        (Role::Library, "java.net.SocketInputStream.read"),
        (Role::Omitted, "… 14 frames of okhttp3"),
        (Role::Blamed, BLAMED),
        (Role::Own, "com.example.Enrich.<init>:41"),
    ];
    let (share, lines) = ("94 of 100 samples".to_owned(), lines.map(|(role, text)| (role, text.to_owned())).into());
    diagnosis.findings[0].trace = Some(Trace { origin: Origin::FlameGraph, share, taken_at: Timestamp(60_000), lines });
    diagnosis.findings[0].forecast = Some(forecast());

    let reports = FOR_PEOPLE.map(|format| render(&job, &diagnosis, format));
    for report in &reports {
        let line_of = |text: &str| report.lines().find(|line| line.contains(text)).unwrap();
        assert!(line_of(BLAMED).contains("← look here") && line_of("Enrich").contains("← your code"), "{report}");
        assert!(!line_of("SocketInputStream").contains('←') && !report.contains('\u{1b}'));
        assert!(
            line_of("What it was doing").contains("94 of 100 samples, from a flame graph, 1970-01-01 00:01:00 UTC")
        );
    }
    let [_, markdown, html] = reports;
    assert!(markdown.contains("\n````text\njava.io.IOException: ``` # <script>") && markdown.ends_with("\n````\n"));
    assert!(!html.contains("<script") && html.contains("Enrich.&lt;init&gt;"));

    let report: Value = serde_json::from_str(&render(&job, &diagnosis, ReportFormat::Json)).unwrap();
    let first = &report["findings"][0];
    assert_eq!(first["frame"], BLAMED);
    assert_eq!(first["stack"]["lines"][3], json!({"role": "blamed", "text": BLAMED}));
    assert_eq!(
        first["forecast"],
        json!({"setting": SETTING, "duration_ms": [80, 240], "persisted_bytes": [1 << 20, 3 << 20]})
    );
}

#[test]
fn json_dates_the_verdict_and_the_last_completed_checkpoint() {
    let (mut job, diagnosis) = slow_sink();
    let time_of = |job: &Job, field: &str| {
        let report: Value = serde_json::from_str(&render(job, &diagnosis, ReportFormat::Json)).unwrap();
        report[field].as_str().map(|text| Timestamp(text.parse::<jiff::Timestamp>().unwrap().as_millisecond()))
    };
    let last = job.checkpoints.iter().rfind(|checkpoint| checkpoint.status == CheckpointStatus::Completed).unwrap();
    assert_eq!([time_of(&job, "as_of"), time_of(&job, "last_completed_at")], [Some(job.as_of), Some(last.ended_at())]);
    job.checkpoints.clear();
    assert_eq!(time_of(&job, "last_completed_at"), None);
}

#[test]
fn stacks_are_offered_only_where_they_are_lacking_and_can_be_taken() {
    let (job, mut diagnosis) = slow_sink();
    for (lacks_stacks, can_take_stacks) in [(true, true), (true, false), (false, true)] {
        diagnosis.findings[0].lacks_stacks = lacks_stacks;
        let report = CheckReport { job: &job, diagnosis: &diagnosis, timeline: None, can_take_stacks };
        let offers = FOR_PEOPLE.map(|format| report.render(format).contains("check --stacks"));
        assert_eq!(offers, [lacks_stacks && can_take_stacks; 3]);
    }
}

#[test]
fn the_plot_of_100_000_checkpoints_is_small_and_keeps_the_one_that_failed() {
    let (mut job, diagnosis) = slow_sink();
    let model = Checkpoint { digest: None, ..Checkpoint::clone(&job.checkpoints[4]) };
    let checkpoint = |id: i64| {
        let key = CheckpointKey { id, triggered_at: Timestamp(id * 60_000) };
        let failure_kind = (id == 25_100).then_some(FailureKind::Storage);
        let status = if failure_kind.is_some() { CheckpointStatus::Failed } else { CheckpointStatus::Completed };
        // It failed sooner than its neighbours completed.
        let duration = Some(Millis(if failure_kind.is_some() { 10 } else { 4_000 }));
        Arc::new(Checkpoint { key, status, failure_kind, duration, ..model.clone() })
    };
    (job.checkpoints, job.as_of) = ((1..=100_000).map(checkpoint).collect(), Timestamp(100_000 * 60_000));
    let html = render(&job, &diagnosis, ReportFormat::Html);
    assert!(html.len() < 50_000, "{}", html.len());
    assert!(html.contains("100,000 checkpoints, 1 failed") && html.contains(">10 Feb<") && html.contains(">4 s<"));
    let marks: Vec<&str> = html.lines().filter(|line| line.starts_with("<text class=\"failure\"")).collect();
    assert!(marks.len() == 1 && marks[0].contains("x=\"25.00%\""), "{marks:?}");
}

#[test]
fn every_recording_fills_the_templates() {
    for path in every_recording_file() {
        let recording = open(&path);
        let side = Side::new(&recording.job(), None);
        let (sides, detail) = ([&side, &side], side.typical().map(|typical| recording.detail(typical.key).unwrap()));
        let comparison = ComparisonReport { comparison: &compare(sides), sides, timelines: [detail.as_ref(); 2] };
        for page in [check(&recording, ReportFormat::Html).unwrap().1, comparison.render(ReportFormat::Html)] {
            assert!(page.starts_with("<!DOCTYPE html>") && page.ends_with("</html>\n"), "{}", path.display());
        }
    }
}

#[test]
fn a_comparison_has_the_forecast_in_every_format_and_its_page_has_colours_and_axes() {
    let [mut before, after] = ["slow-sink-aligned-2.3.0", "slow-sink-unaligned-2.3.0"]
        .map(|name| Side::new(&open(&capture(name)).job(), None));
    before.diagnosis.findings[0].forecast = Some(forecast());
    let sides = [&before, &after];
    let report = ComparisonReport { comparison: &compare(sides), sides, timelines: [None; 2] };
    for text in FOR_PEOPLE.map(|format| report.render(format)) {
        let expected = ["80 ms to 240 ms", "118 ms, within the forecast", "9.2 MiB, above the forecast"];
        assert!(expected.iter().all(|part| text.contains(part)), "{text}");
    }
    let json: Value = serde_json::from_str(&report.render(ReportFormat::Json)).unwrap();
    assert_eq!(json["forecast"]["duration_ms"], json!({"forecast": [80, 240], "actual": 118, "position": "within"}));

    let html = report.render(ReportFormat::Html);
    for part in ["gain\">−3.95 s<", "cost\">+9.2 MiB<", "background:#e69f00\"></span>align<", "from 0 to 5 s"] {
        assert!(html.contains(part), "{part}");
    }
}
