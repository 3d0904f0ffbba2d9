//! Real runs that were once misjudged.

use barrierscope::analysis::compare::{self, Side, compare};
use barrierscope::analysis::diagnosis::{Kind, diagnose};
use barrierscope::analysis::events::events;
use barrierscope::model::{Job, Timestamp};
use barrierscope::report::{ComparisonReport, ReportFormat};

use crate::support::{open, test_file};

fn incident(name: &str) -> Job {
    open(&test_file(&format!("incidents/{name}.barrierscope"))).job()
}

/// The sink, Juniper, is slow, and each expiry restarts the job.
#[test]
fn victims_of_backpressure_are_not_blamed_between_restarts() {
    for job in ["expiry-restarts", "expiry-restarts-restarting"].map(incident) {
        let findings = diagnose(&job).findings;
        assert_eq!(job.operator_label(findings[0].place.operator.as_ref().unwrap()), "Juniper");
        assert!(
            findings.iter().all(|finding| !finding.kind.is_cause() || finding.kind == Kind::Backpressure),
            "{findings:#?}"
        );
    }
}

#[test]
fn a_hang_is_not_healthy_once_cancelled_and_ending_it_is_better() {
    let fixed = Side::new(&incident("hung-fixed"), None);
    for hung in ["hung", "hung-cancelled"].map(incident) {
        let first = diagnose(&hung).findings.remove(0);
        assert_eq!((first.kind, first.place.subtask), (Kind::StuckSubtask, Some(1)));
        let side = Side::new(&hung, None);
        assert!(compare([&side, &fixed]).summary.starts_with("Better: checkpoints complete, where one had hung for "));
        assert_eq!(compare([&fixed, &side]).verdict, compare::Verdict::Worse);

        let nothing_yet = Side::new(&hung, Some(&(hung.as_of..=Timestamp(i64::MAX))));
        assert!(compare([&side, &nothing_yet]).findings.iter().all(|change| change.fate == compare::Fate::Unconfirmed));
    }
}

#[test]
fn a_change_is_compared_with_the_whole_run_before_it_and_a_recording_without_gaps_has_none() {
    let (old, mut job) = (incident("expiry-restarts"), incident("hung-fixed"));
    let whole = Side::new(&old, None);
    let sides = [&whole, &whole];
    let report =
        ComparisonReport { comparison: &compare(sides), sides, timelines: [None; 2] }.render(ReportFormat::Text);
    assert!(report.contains("left out: 1 warm-up checkpoint") && !report.contains("gap"), "{report}");

    job.checkpoints.splice(..0, old.checkpoints.clone());
    job.runs = [old.runs.latest, job.runs.latest].into_iter().collect();
    let change = events(&job).into_iter().find(|event| event.is_change).unwrap();
    assert_eq!(Side::new(&job, Some(&change.sides[0])).outcomes().failed, whole.outcomes().failed);
}
