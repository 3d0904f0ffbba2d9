//! From where to why: holds a candidate against the stacks that were taken of it, or says whose are missing.

mod moment;

use std::collections::BTreeMap;

pub use self::moment::Moment;
use super::candidate::{Candidate, Explains};
use super::evidence::{Evidence, plan};
use super::fault::Fault::{self, *};
use super::harm::SLOW_FLOOR;
use super::{Place, Severity};
use crate::analysis::stacks::{self, Activity, Occasion, Reading};
use crate::model::{Millis, Process, Profile, ProfileMethod, Suspect, Threads, percent};

/// A thread that holds barriers back by one long call is at work for this share of the samples.
const BLOCKED_SHARE: f64 = 0.8;
/// A bottleneck is.
const BOTTLENECK_SHARE: f64 = 0.2;
/// Flink samples for this long by default.
const SAMPLING_TIME: Millis = Millis(5_000);
const MOST_DUMPED_TASKMANAGERS: usize = 2;
const QUEUES: [Fault; 4] = [SlowOperator, SlowSubtask, HotKey, UnevenInput];

/// The stacks that would tell more about the first finding that they can.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WantedStacks {
    pub suspect: Suspect,
    /// Where to take thread dumps.
    pub processes: Vec<Process>,
    pub moment: Moment,
    /// How often each way has been tried in this trouble.
    pub flame_graphs_taken: usize,
    pub dumps_taken: usize,
    /// A flame graph has said all that it can.
    pub needs_dumps: bool,
}

/// Adds what the stacks show to each candidate. Only the first that lacks them asks for any.
pub fn explain(evidence: &Evidence<'_>, candidates: &mut [Candidate]) -> Option<WantedStacks> {
    let mut wanted: Option<WantedStacks> = None;
    for (n, candidate) in candidates.iter_mut().enumerate().filter(|(_, c)| c.severity > Severity::Info) {
        let Some(suspect) = first_suspect(candidate) else { continue };
        let (suspect, reading) = follow(evidence, candidate, suspect);
        let profiles = evidence.profiles_of(&suspect);
        let lacks_holder = reading.as_ref().is_some_and(|r| r.activity == Activity::AwaitingLock && r.holder.is_none());
        if (reading.is_none() || lacks_holder) && n == 0 && !evidence.has_ended() {
            let taken = |method| profiles.iter().filter(|profile| profile.method == method).count();
            candidate.lacks_stacks = true;
            wanted = Some(WantedStacks {
                processes: processes(evidence, candidate, &suspect),
                moment: Moment::of(evidence, candidate),
                flame_graphs_taken: taken(ProfileMethod::FlameGraph),
                dumps_taken: taken(ProfileMethod::ThreadDumps),
                needs_dumps: lacks_holder || suspect.threads != Threads::Tasks,
                suspect: suspect.clone(),
            });
        }
        candidate.evidence.extend(collecting(evidence, candidate));
        match reading {
            Some(reading) => apply(evidence, candidate, &suspect, reading),
            None if candidate.lacks_stacks => {
                let sentences = candidate.rival.take().into_iter().chain([what_is_missing(&profiles)]);
                candidate.rival = Some(sentences.collect::<Vec<String>>().join(" "));
            }
            None => {}
        }
    }
    wanted
}

fn first_suspect(Candidate { fault, place, explains, .. }: &Candidate) -> Option<Suspect> {
    let unnamed = |threads| Some(Suspect { threads, operator: None, subtask: None });
    match fault {
        SlowOperator | SlowSubtask | HotKey | UnevenInput | Stuck | SlowCommit | TimerBurst | LongCall | SourceLock
        | SlowSync | SlowFlush | UnknownHold | Restoring => {
            Some(Suspect { threads: Threads::Tasks, operator: Some(place.operator.clone()?), subtask: place.subtask })
        }
        SlowUploads | HungUpload | TimeoutTooShort => unnamed(Threads::Uploads),
        Growth | WindowGrowth if matches!(explains, Explains::Time(_)) => unnamed(Threads::Uploads),
        SlowCoordinator | BusyJobManager | SlowFinalization => unnamed(Threads::Coordinators),
        _ => None,
    }
}

/// Stacks can clear a suspect and point at the next. Gives the last, and what its stacks show.
fn follow(evidence: &Evidence<'_>, candidate: &mut Candidate, mut suspect: Suspect) -> (Suspect, Option<Reading>) {
    // Each step leads downstream, or to the upload threads, which lead nowhere.
    for _ in 0..=evidence.job.operators.len() {
        let profiles = evidence.profiles_of(&suspect);
        let readings = profiles
            .iter()
            .filter_map(|&profile| Some((profile, stacks::read(profile, expected(evidence, candidate))?)));
        let mut telling =
            readings.filter(|(profile, reading)| is_telling(evidence, candidate, &suspect, profile, reading));
        let reading = telling.next().map(|(_, reading)| reading);
        let is_victim = reading.as_ref().is_some_and(|reading| reading.activity == Activity::AwaitingBuffers);
        let outputs = suspect.operator.iter().flat_map(|id| evidence.job.outputs(id));
        let busiest = outputs
            .max_by(|a, b| evidence.load.busy(a).unwrap_or(0.0).total_cmp(&evidence.load.busy(b).unwrap_or(0.0)));
        let is_idle = |profile: &&Profile| !profile.stacks.is_empty() && stacks::read(profile, None).is_none();
        if let Some((victim, next)) = suspect.operator.as_ref().zip(busiest).filter(|_| is_victim) {
            let summary = format!("{} or an operator after it holds the barriers back", evidence.label(&next.id));
            let because =
                format!("{} is only a victim: its stacks show it waiting for network buffers.", evidence.label(victim));
            let place = Place::operator(&next.id);
            suspect = Suspect { threads: Threads::Tasks, operator: Some(next.id.clone()), subtask: None };
            *candidate = Candidate {
                fault: UnknownHold,
                summary,
                evidence: vec![because],
                rival: None,
                place,
                ..candidate.clone()
            };
        } else if candidate.fault == Stuck
            && suspect.threads == Threads::Tasks
            && reading.is_none()
            && profiles.iter().any(is_idle)
        {
            candidate.evidence.push("Its own thread is idle.".to_owned());
            suspect = Suspect { threads: Threads::Uploads, operator: None, subtask: None };
        } else {
            return (suspect, reading);
        }
    }
    (suspect, None)
}

fn expected(evidence: &Evidence<'_>, candidate: &Candidate) -> Option<Occasion> {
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
        _ => None,
    }
}

/// Whether the stacks caught what holds the checkpoints up, and not just the job's ordinary work.
fn is_telling(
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
    let is_in_a_checkpoint = evidence.slow.iter().copied().chain(evidence.in_progress()).any(|checkpoint| {
        let is_after = checkpoint.status.is_finished() && profile.at.since(checkpoint.ended_at()) > SAMPLING_TIME;
        profile.at >= checkpoint.key.triggered_at && !is_after
    });
    match (candidate.fault, reading.occasion) {
        _ if suspect.threads != Threads::Tasks => true,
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
fn corrected(evidence: &Evidence<'_>, candidate: &Candidate, suspect: &Suspect, reading: &Reading) -> Fault {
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
        _ if !is_guess => fault,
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

fn apply(evidence: &Evidence<'_>, candidate: &mut Candidate, suspect: &Suspect, reading: Reading) {
    if let (UnknownHold, Some(operator)) = (candidate.fault, &suspect.operator) {
        candidate.summary = format!("{} holds the barriers back", evidence.label(operator));
    }
    let place = reading.place.as_ref().map(|place| format!(" in {place}")).unwrap_or_default();
    let (activity, system) =
        (reading.activity.words(), reading.system.map(|name| format!(", calling {name}")).unwrap_or_default());
    let (who, whose) = match suspect.threads {
        Threads::Tasks => ("it was", ""),
        Threads::Uploads => ("the upload threads were", ""),
        Threads::Coordinators => ("the JobManager was", "with the JobManager "),
    };
    let holder = reading.holder.as_ref().map(|(thread, place)| {
        format!(
            "The thread {thread} holds that lock{}.",
            place.as_ref().map(|place| format!(", in {place}")).unwrap_or_default()
        )
    });
    let occasion = reading.occasion.words().map(|occasion| format!(", as part of {occasion}")).unwrap_or_default();
    let sentences = [
        Some(format!("In {} {who} {activity}{system}{occasion}.", reading.trace.share)),
        reading.second.map(|(second, share)| format!("In {} {who} {}.", percent(share as f32), second.words())),
        holder.or(candidate.lacks_stacks.then(|| "Only a thread dump can show who holds that lock.".to_owned())),
    ];
    candidate.evidence.extend(sentences.into_iter().flatten());
    candidate.summary = format!("{}, {whose}{activity}{place}", candidate.summary);
    candidate.fault = corrected(evidence, candidate, suspect, &reading);
    (candidate.rival, candidate.reading) = (None, Some(reading));
}

/// A stack does not show the time that its JVM stands still.
fn collecting(evidence: &Evidence<'_>, Candidate { place, .. }: &Candidate) -> Option<String> {
    let subtasks = evidence.load.subtasks(place.operator.as_ref()?);
    let runs_it = |process: &Process| {
        let mut own = subtasks.iter().filter(|subtask| place.subtask.is_none_or(|index| index == subtask.index));
        own.any(|subtask| subtask.taskmanager.as_deref() == Some(process.name()))
    };
    let (process, _, share) =
        evidence.collectors().filter(|(process, ..)| runs_it(process)).max_by(|a, b| a.2.total_cmp(&b.2))?;
    Some(format!("Garbage collection takes {} of the time on {}.", percent(share as f32), process.name()))
}

fn what_is_missing(profiles: &[&Profile]) -> String {
    match profiles.first().map(|latest| &latest.problem) {
        None => "The metrics go no further; the stacks would name the code.".to_owned(),
        Some(None) => "The stacks that were taken missed the slow phase.".to_owned(),
        Some(Some(problem)) => format!("Its stacks could not be taken: {}.", problem.trim_end_matches('.')),
    }
}

/// Those with the most of its time on the critical paths, or else with the most of its subtasks.
fn processes(evidence: &Evidence<'_>, Candidate { place, .. }: &Candidate, suspect: &Suspect) -> Vec<Process> {
    if suspect.threads == Threads::Coordinators {
        return vec![Process::JobManager];
    }
    let job = evidence.job;
    let operators = job.operators.iter().filter(|operator| place.operator.as_ref().is_none_or(|id| *id == operator.id));
    let subtasks = operators.flat_map(|operator| (0..operator.parallelism).map(|index| (&operator.id, index)));
    let hosts = subtasks.filter(|&(_, index)| place.subtask.is_none_or(|own| own == index));
    let mut weights: BTreeMap<_, (u64, usize)> = BTreeMap::new();
    hosts
        .filter_map(|(id, index)| job.current_taskmanager(id, index))
        .for_each(|id| weights.entry(id).or_default().1 += 1);
    for (id, charges) in evidence
        .charges
        .only(|c| place.operator.as_ref().is_none_or(|id| *id == c.subtask.operator))
        .grouped(|c| &c.subtask.taskmanager)
    {
        id.as_ref().and_then(|id| weights.get_mut(id)).into_iter().for_each(|weight| weight.0 = charges.cost().0);
    }
    let mut ranked: Vec<_> = weights.into_iter().collect();
    ranked.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
    ranked.into_iter().take(MOST_DUMPED_TASKMANAGERS).map(|(id, _)| Process::TaskManager(id.clone())).collect()
}

#[cfg(test)]
mod tests;
