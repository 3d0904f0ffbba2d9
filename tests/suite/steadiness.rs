//! Verdicts over whole recordings, poll by poll.

use barrierscope::analysis::diagnosis::{Diagnosis, Kind, Verdict, diagnose, diagnose_at};
use barrierscope::analysis::shares::of_critical_path;
use barrierscope::flink::RunFacts;
use barrierscope::flink::decode::decode;
use barrierscope::model::Timestamp;
use barrierscope::store::Recording;

use crate::support::{capture, every_recording_file, open, test_file};

const POLL_MS: usize = 1_000;

/// What was to be said at each poll, from the metrics that had been read by then.
fn poll_by_poll(recording: &Recording) -> Vec<Diagnosis> {
    let whole = recording.job();
    let of_load = |path: &str| path.contains("/vertices/") && !path.contains("/attempts/");
    let mut samples = recording.answers(of_load, usize::MAX).unwrap().into_iter().peekable();
    let (mut run, mut sampled_at) = (RunFacts::default(), None);
    let polls = (whole.started_at.unwrap().0..whole.as_of.0).step_by(POLL_MS).map(Timestamp);
    let at = |time: Timestamp| {
        while let Some(sample) = samples.next_if(|sample| sample.fetched_at <= time) {
            let sample = sample.unpack().unwrap();
            sampled_at = Some(sample.fetched_at);
            run.absorb(decode(&sample).unwrap(), sample.fetched_at);
        }
        let mut job = whole.clone();
        (job.load, job.load_sampled_at) = (run.latest(None).load, sampled_at);
        diagnose_at(&job, time)
    };
    polls.map(at).chain([diagnose(&whole)]).collect()
}

fn changes<T: PartialEq>(polls: impl Iterator<Item = T>) -> Vec<T> {
    let mut all: Vec<T> = polls.collect();
    all.dedup();
    all
}

#[test]
fn no_recorded_fault_is_called_healthy_again_once_it_has_been_announced() {
    for file in every_recording_file() {
        let polls = poll_by_poll(&open(&file));
        let verdicts =
            changes(polls.iter().map(|poll| poll.verdict).skip_while(|&verdict| verdict != Verdict::Unhealthy));
        assert!(
            verdicts.len() <= 1,
            "{file:?}: {:#?}",
            changes(polls.iter().map(|poll| poll.summary.split(':').next()))
        );
    }
}

#[test]
fn a_stuck_subtask_is_named_once_and_stays_named() {
    for (file, subtask) in [("cases/stuck-called-skew.barrierscope", 2), ("incidents/hung.barrierscope", 1)] {
        let polls = poll_by_poll(&open(&test_file(file)));
        let unhealthy = polls.iter().skip_while(|poll| poll.verdict != Verdict::Unhealthy);
        let causes =
            changes(unhealthy.map(|poll| poll.findings.first().map(|first| (first.kind, first.place.subtask))));
        assert_eq!(causes, [Some((Kind::StuckSubtask, Some(subtask)))], "{file}");
    }
}

#[test]
fn the_taskmanagers_tab_blames_the_place_that_the_finding_does() {
    let stuck = ["stuck-subtask", "stuck-sink-full-buffers", "stuck-mid-graph", "stuck-unaligned", "overdue"];
    let others = ["hot-key", "slow-taskmanager", "paused-expiring", "one-slow-subtask-expiring"];
    let captures = stuck.into_iter().chain(others).map(|name| capture(&format!("{name}-2.3.0")));
    for file in captures.chain([test_file("cases/stuck-called-skew.barrierscope")]) {
        let job = open(&file).job();
        let shares = of_critical_path(&job, |subtask| subtask.taskmanager.clone()).unwrap();
        let most = shares.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0;
        assert_eq!(most, diagnose(&job).findings[0].place.taskmanager, "{file:?}");
    }
}
