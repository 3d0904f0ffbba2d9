//! Judges the past, from only what was known at the time.

use std::cmp::Reverse;
use std::sync::Arc;

use super::evidence::HISTORY;
use super::{Diagnosis, Verdict, diagnose};
use crate::model::{Checkpoint, CheckpointStatus, Job, JobState, LifetimeStats, Run, TimeRange, Timestamp};

/// A stretch is judged at no more moments than this, and at its restarts and its end.
const MOMENTS: usize = 64;

/// What [`diagnose`] would have said at that time.
pub fn diagnose_at(job: &Job, time: Timestamp) -> Diagnosis {
    judge(job, &(Timestamp(i64::MIN)..=time))
}

/// Unhealthy if the job was so at some time in the stretch, with the cause that led for longest.
pub fn diagnose_stretch(job: &Job, stretch: &TimeRange) -> Diagnosis {
    let checkpoints = triggered_in(job, stretch);
    let worst_of_each_part = checkpoints.chunks(checkpoints.len().div_ceil(MOMENTS).max(1)).filter_map(|part| {
        part.iter().max_by_key(|checkpoint| (checkpoint.status == CheckpointStatus::Failed, checkpoint.duration))
    });
    let restarts = job.all_exceptions().into_iter().map(|exception| exception.at).filter(|at| stretch.contains(at));
    let mut moments: Vec<Timestamp> =
        worst_of_each_part.map(|worst| worst.ended_at()).chain(restarts.take(MOMENTS)).collect();
    moments.sort_unstable();

    let at = |time: Timestamp| judge(job, &(*stretch.start()..=time.min(*stretch.end())));
    let at_the_end = at(*stretch.end());
    let mut unhealthy: Vec<Diagnosis> = moments.into_iter().map(at).chain([at_the_end.clone()]).collect();
    unhealthy.retain(|diagnosis| diagnosis.verdict == Verdict::Unhealthy);
    let cause = |diagnosis: &Diagnosis| diagnosis.findings.first().map(|first| (first.kind, first.place.clone()));
    let weight = |diagnosis: &&Diagnosis| {
        let is_unexplained = cause(diagnosis).is_none_or(|(kind, _)| !kind.is_cause());
        (Reverse(is_unexplained), unhealthy.iter().filter(|other| cause(other) == cause(diagnosis)).count())
    };
    unhealthy.iter().max_by_key(weight).cloned().unwrap_or(at_the_end)
}

/// At the end of the stretch. Where checkpoints are missing from the recording, their absence shows nothing.
fn judge(job: &Job, stretch: &TimeRange) -> Diagnosis {
    let time = *stretch.end();
    let known = triggered_in(job, &(Timestamp(i64::MIN)..=time)).len();
    let Some(next) = job.checkpoints.get(known) else { return diagnose(&as_it_was(job, stretch)) };
    let follows_a_gap = |position: usize| {
        let id_before = position.checked_sub(1).map_or(0, |before| job.checkpoints[before].key.id);
        job.checkpoints[position].key.id > id_before.saturating_add(1)
    };
    if follows_a_gap(known) && job.checkpoints[..known].last().is_none_or(|last| last.ended_at() < time) {
        let summary = format!("Cannot tell: the checkpoints just before checkpoint {} were not recorded", next.key.id);
        return Diagnosis { verdict: Verdict::Unknown, summary, findings: Vec::new() };
    }
    let unbroken_from = (known.saturating_sub(HISTORY)..known).rfind(|&position| follows_a_gap(position));
    let start =
        unbroken_from.map_or(*stretch.start(), |first| job.checkpoints[first].key.triggered_at.max(*stretch.start()));
    diagnose(&as_it_was(job, &(start..=time)))
}

fn triggered_in<'a>(job: &'a Job, stretch: &TimeRange) -> &'a [Arc<Checkpoint>] {
    let end = if *stretch.end() >= job.as_of {
        job.checkpoints.len()
    } else {
        job.checkpoints_before(Timestamp(stretch.end().0 + 1))
    };
    &job.checkpoints[job.checkpoints_before(*stretch.start()).min(end)..end]
}

/// The job at the end of the stretch, knowing nothing from before its start.
fn as_it_was(whole: &Job, stretch: &TimeRange) -> Job {
    let time = whole.as_of.min(*stretch.end());
    let run = whole.runs.at(time);
    let start = whole.runs.took_over_at(run).map_or(*stretch.start(), |since| since.max(*stretch.start()));
    let checkpoints = triggered_in(whole, &(start..=time));
    let checkpoints = checkpoints[checkpoints.len().saturating_sub(HISTORY)..].iter();

    // Flink's counters, the tasks' states and the metrics are known only of the present.
    let is_present = std::ptr::eq(run, &whole.runs.latest) && time == whole.as_of;
    let has_entered_state = run.state_since <= Some(time);
    let then = Run {
        id: run.id.clone(),
        name: run.name.clone(),
        state: if has_entered_state { run.state.clone() } else { JobState("RUNNING".to_owned()) },
        state_since: run.state_since.filter(|_| has_entered_state),
        is_batch: run.is_batch,
        tasks: if is_present { run.tasks.clone() } else { Default::default() },
        started_at: run.started_at,
        ended_at: run.ended_at.filter(|&end| end <= time),
        unchanged_since: run.unchanged_since.max(Some(start)),
        as_of: time,
        flink_version: run.flink_version.clone(),
        operators: run.operators.clone(),
        checkpointing: run.checkpointing.clone(),
        cluster_options: run.cluster_options.clone(),
        job_options: run.job_options.clone(),
        counts: run.counts.filter(|_| is_present),
        lifetime: if is_present { run.lifetime } else { LifetimeStats::default() },
        latest_restore: run.latest_restore.clone().filter(|restore| restore.restored_at <= time),
        exceptions: run.exceptions.iter().filter(|e| (*stretch.start()..=time).contains(&e.at)).cloned().collect(),
        has_read_exceptions: run.has_read_exceptions,
        logged_errors: run.logged_errors.clone(),
        load: if is_present || run.load_sampled_at.is_some() { run.load.clone() } else { Default::default() },
        load_sampled_at: run.load_sampled_at,
        machines: if is_present { run.machines.clone() } else { Default::default() },
        gauges: run.gauges.clone(),
        profiles: run.profiles.clone(),
        ..Run::default()
    };
    Job {
        unread: whole.unread.iter().filter(|unread| is_present || unread.since <= time).cloned().collect(),
        trimmed_until: whole.trimmed_until.filter(|&until| until < time),
        checkpoints: checkpoints.map(|checkpoint| as_seen_at(checkpoint, time)).collect(),
        ..then.into()
    }
}

fn as_seen_at(checkpoint: &Arc<Checkpoint>, time: Timestamp) -> Arc<Checkpoint> {
    if checkpoint.ended_at() <= time {
        return checkpoint.clone();
    }
    // Its rows are kept: they say what it was waiting for then.
    let status = CheckpointStatus::InProgress;
    Arc::new(Checkpoint {
        status,
        duration: None,
        failure_kind: None,
        failure_message: None,
        ..Checkpoint::clone(checkpoint)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn last_nights_incident_is_found_in_its_stretch_and_in_no_other() {
        let job = JobBuilder::new().calm(40).checkpoints(8, |_, row| row.at(JOIN).sync(4 * MINUTE)).calm(40).build();
        let at = |n: usize| job.checkpoints[n].ended_at();
        assert_eq!(diagnose(&job).verdict, Verdict::Healthy);
        assert_eq!(diagnose_at(&job, at(45)).findings[0].kind, Kind::SlowSync);
        assert_eq!(diagnose_stretch(&job, &(at(0)..=job.as_of)).findings[0].kind, Kind::SlowSync);
        for calm in [at(0)..=at(39), at(48)..=at(80)] {
            assert_eq!(diagnose_stretch(&job, &calm).verdict, Verdict::Healthy);
        }
    }

    #[test]
    fn an_incident_begins_and_ends_once() {
        let job = JobBuilder::new().calm(20);
        let job = job
            .checkpoints(30, |n, row| {
                if n % 3 < 2 {
                    row.at(JOIN).sync(4 * MINUTE)
                }
            })
            .calm(30)
            .build();
        let polls = (job.checkpoints[5].ended_at().0..job.as_of.0).step_by(MINUTE as usize);
        let mut verdicts: Vec<Verdict> = polls.map(|ms| diagnose_at(&job, Timestamp(ms)).verdict).collect();
        verdicts.retain(|&verdict| verdict != Verdict::Unknown);
        verdicts.dedup();
        assert_eq!(verdicts, [Verdict::Healthy, Verdict::Unhealthy, Verdict::Healthy]);
    }
}
