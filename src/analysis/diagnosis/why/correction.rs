//! Whether stacks bear on a candidate, and what they make of its fault.

use super::QUEUES;
use crate::analysis::diagnosis::candidate::Candidate;
use crate::analysis::diagnosis::evidence::{Evidence, plan};
use crate::analysis::diagnosis::fault::Fault::{self, *};
use crate::analysis::diagnosis::harm::{SLOW_FLOOR, Strain};
use crate::analysis::stacks::{Activity, Occasion, Reading};
use crate::model::{FlameGraph, Profile, Suspect, Threads};

/// A thread that holds barriers back by one long call is at work for this share of the samples.
const BLOCKED_SHARE: f64 = 0.8;
/// A bottleneck is.
const BOTTLENECK_SHARE: f64 = 0.2;

pub fn expected(evidence: &Evidence<'_>, candidate: &Candidate) -> Option<Occasion> {
    let operator = candidate.place.operator.as_ref().and_then(|id| evidence.job.operator(id));
    match candidate.fault {
        SlowCommit => Some(Occasion::Commit),
        TimerBurst => Some(Occasion::Timers),
        SlowSync => Some(Occasion::Snapshot),
        SlowFlush if operator.is_some_and(|o| plan::is_sql(o) && !plan::is_sink(evidence.job, o)) => {
            Some(Occasion::MiniBatch)
        }
        SlowFlush => Some(Occasion::Flush),
        SlowCoordinator => Some(Occasion::Coordinator),
        SlowFinalization => Some(Occasion::Finalization),
        BusyJobManager => Some(Occasion::Acknowledgement),
        _ => None,
    }
}

/// Whether the stacks caught what holds the checkpoints up, and not just the job's ordinary work.
pub fn is_telling(
    evidence: &Evidence<'_>,
    candidate: &Candidate,
    suspect: &Suspect,
    profile: &Profile,
    reading: &Reading,
) -> bool {
    // Idle peers thin out the samples of a single suspect.
    let operator =
        suspect.operator.as_ref().and_then(|id| evidence.job.operator(id)).filter(|_| suspect.subtask.is_some());
    let working = reading.working
        * operator.filter(|_| profile.suspect.subtask.is_none()).map_or(1.0, |o| f64::from(o.parallelism));
    let is_in_a_checkpoint = evidence.history.iter().any(|checkpoint| {
        let is_after =
            checkpoint.status.is_finished() && profile.at.since(checkpoint.ended_at()) > FlameGraph::SAMPLING_TIME;
        let is_slow = || !checkpoint.is_completed_checkpoint() || evidence.strain(checkpoint) >= Strain::Slow;
        profile.at >= checkpoint.key.triggered_at && !is_after && is_slow()
    });
    match (candidate.fault, reading.occasion) {
        // They are another job's then.
        _ if suspect.threads == Threads::Uploads => {
            !reading.snapshots_the_heap
                || evidence.job.checkpointing.config().is_none_or(|config| config.keeps_state_on_heap())
        }
        (SlowCoordinator | SlowFinalization, Occasion::Trigger) => true,
        (SlowCoordinator, _) if reading.is_cut => true,
        (_, occasion) if suspect.threads == Threads::Coordinators => Some(occasion) == expected(evidence, candidate),
        (SlowSync | SlowFlush, _) if reading.is_cut => working >= BLOCKED_SHARE && is_in_a_checkpoint,
        (Restoring, _) if reading.is_cut => true,
        (SlowSync, occasion) => occasion == Occasion::Snapshot,
        (SlowFlush, occasion) => matches!(occasion, Occasion::Flush | Occasion::MiniBatch),
        (Restoring, occasion) => occasion == Occasion::Restore,
        (_, occasion) if Some(occasion) == expected(evidence, candidate) => true,
        (fault, _) if QUEUES.contains(&fault) => working >= BOTTLENECK_SHARE,
        (_, Occasion::Records) => working >= BLOCKED_SHARE && is_in_a_checkpoint,
        _ => working >= BOTTLENECK_SHARE && is_in_a_checkpoint,
    }
}

/// The fault as the stacks correct it.
pub fn corrected(evidence: &Evidence<'_>, candidate: &Candidate, suspect: &Suspect, reading: &Reading) -> Fault {
    let (fault, operator) = (candidate.fault, candidate.place.operator.as_deref().unwrap_or_default());
    let is_guess = matches!(fault, SlowOperator | SlowSubtask | SlowCommit | TimerBurst | LongCall | UnknownHold);
    // Timers that fire a few at a time are work like any other, and barriers get in between them.
    let is_out_of_reach = evidence.gauges(operator).and_then(|gauges| gauges.mailbox_latency) >= Some(SLOW_FLOOR);
    match (reading.occasion, reading.activity) {
        (_, Activity::Kryo | Activity::Serializing) if matches!(fault, SlowUploads | HungUpload | TimeoutTooShort) => {
            SlowSerialization
        }
        _ if fault == Stuck && suspect.threads == Threads::Uploads => HungUpload,
        // Slow as it is, it gets on.
        (_, Activity::Kryo | Activity::Serializing | Activity::ReadingState | Activity::Computing)
            if fault == Stuck
                && evidence.load.rates(operator).is_some_and(|rates| rates.min > 0.0)
                && !is_out_of_reach =>
        {
            SlowSubtask
        }
        _ if !is_guess || (reading.is_cut && fault != UnknownHold) => fault,
        (Occasion::Commit, _) => SlowCommit,
        (Occasion::Flush, _) => SlowFlush,
        (Occasion::Snapshot, _) => SlowSync,
        (Occasion::Timers, _) if is_out_of_reach || !QUEUES.contains(&fault) => TimerBurst,
        _ if fault == UnknownHold && evidence.load.rates(operator).is_some_and(|rates| rates.max == 0.0) => Stuck,
        _ if fault == UnknownHold => SlowOperator,
        _ if matches!(fault, SlowCommit | TimerBurst) => LongCall,
        _ => fault,
    }
}
