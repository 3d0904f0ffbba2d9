//! From where to why: holds a candidate against the stacks that were taken of it, or says whose are missing.

mod correction;
mod moment;
mod suspects;

use self::correction::{corrected, expected, is_telling};
pub use self::moment::Moment;
use self::suspects::{first_suspect, processes};
use super::candidate::Candidate;
use super::evidence::Evidence;
use super::fault::Fault::{self, *};
use super::{Place, Severity};
use crate::analysis::stacks::{self, Activity, Reading};
use crate::model::{Process, Profile, ProfileMethod, Suspect, Threads, percent};

const QUEUES: [Fault; 4] = [SlowOperator, SlowSubtask, HotKey, UnevenInput];

/// The stacks that would tell more about the first finding that they can.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WantedStacks {
    pub suspect: Suspect,
    /// Where to take thread dumps.
    pub processes: Vec<Process>,
    pub moment: Moment,
    /// Of this suspect.
    pub flame_graphs_taken: usize,
    /// Of every suspect of this trouble.
    pub all_flame_graphs_taken: usize,
    pub all_dumps_taken: usize,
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
            let taken = |method| evidence.profiles().filter(|profile| profile.method == method).count();
            candidate.lacks_stacks = true;
            wanted = Some(WantedStacks {
                processes: processes(evidence, candidate, &suspect),
                moment: Moment::of(evidence, candidate),
                flame_graphs_taken: profiles
                    .iter()
                    .filter(|profile| profile.method == ProfileMethod::FlameGraph)
                    .count(),
                all_flame_graphs_taken: taken(ProfileMethod::FlameGraph),
                all_dumps_taken: taken(ProfileMethod::ThreadDumps),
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
        reading.is_cut.then(|| "Flink cut the dumps short; a larger cluster.thread-dump.stacktrace-max-depth (1.15 and later) or a flame graph would show more.".to_owned()),
        holder.or(candidate.lacks_stacks.then(|| "Only a thread dump can show who holds that lock.".to_owned())),
    ];
    candidate.evidence.extend(sentences.into_iter().flatten());
    candidate.summary = format!("{}, {whose}{activity}{place}", candidate.summary);
    candidate.fault = corrected(evidence, candidate, suspect, &reading);
    (candidate.rival, candidate.reading) = (candidate.rival.take().filter(|_| reading.is_cut), Some(reading));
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

#[cfg(test)]
mod tests;
