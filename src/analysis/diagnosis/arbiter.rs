//! Decides between the rules' candidates: which stand, which are one, and which comes first.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::candidate::{Candidate, Explains, Portion};
use super::evidence::Evidence;
use super::fault::Fault;
use super::{Kind, Severity};
use crate::model::{CheckpointKey, Millis};

/// A second cause is said to cost as much as the first from this share of its time, in percent.
const EQUAL_PERCENT: u64 = 75;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Nothing,
    Time(Millis),
    Outage,
}

/// `candidates` are in the order of the rules' table, in which the more specific come first.
pub fn rank(evidence: &Evidence<'_>, candidates: Vec<Candidate>) -> Vec<Candidate> {
    let mut standing = with_time_of_their_own(evidence, candidates);
    let has_cause = standing.iter().any(|(rank, known)| match *rank {
        Rank::Outage => true,
        Rank::Time(cost) => known.fault.kind().is_cause() && evidence.is_worth_naming(cost),
        Rank::Nothing => false,
    });
    let has_any = standing.iter().any(|(rank, _)| *rank > Rank::Nothing);
    standing.retain(|(_, candidate)| match candidate.fault {
        Fault::UnknownSlowness => !has_any,
        fault => !has_cause || fault.kind() != Kind::Unexplained,
    });
    standing.sort_by_key(|(rank, _)| Reverse(*rank));

    let mut merged: Vec<(Rank, Candidate)> = Vec::new();
    for (rank, candidate) in standing {
        match (merged.iter_mut().find(|(_, known)| is_same_cause(known, &candidate)), rank) {
            (Some((Rank::Time(sum), _)), Rank::Time(cost)) => *sum = sum.saturating_add(cost),
            (Some(_), _) => {}
            (None, _) => merged.push((rank, candidate)),
        }
    }
    merged.retain_mut(|(rank, candidate)| weigh(evidence, *rank, candidate));
    merged.sort_by_key(|(rank, candidate)| Reverse((candidate.severity > Severity::Info, *rank)));
    if let [(Rank::Time(most), first), (Rank::Time(next), second), ..] = &mut merged[..]
        && next.0 >= most.0 / 100 * EQUAL_PERCENT
        && second.severity > Severity::Info
        && !first.shares_its_time
    {
        let title = second.fault.kind().title().to_lowercase();
        first.evidence.push(format!("The next finding, {title}, costs nearly as much."));
    }
    merged.into_iter().map(|(_, candidate)| candidate).collect()
}

/// Each moment of a checkpoint goes to the first candidate that explains it. One with too little left is dropped.
fn with_time_of_their_own(evidence: &Evidence<'_>, candidates: Vec<Candidate>) -> Vec<(Rank, Candidate)> {
    let mut taken: HashSet<(CheckpointKey, Option<usize>)> = HashSet::new();
    let rank = |candidate: Candidate| {
        let portions = match &candidate.explains {
            Explains::Outage => return Some((Rank::Outage, candidate)),
            Explains::Nothing => return Some((Rank::Nothing, candidate)),
            Explains::Time(portions) => portions,
        };
        let own: Vec<&Portion> = portions.iter().filter(|p| !taken.contains(&(p.checkpoint, p.step))).collect();
        let cost = Millis(own.iter().map(|portion| portion.cost_ms).sum::<f64>() as u64);
        if !evidence.is_worth_naming(cost) && own.iter().all(|portion| portion.step.is_some()) {
            return None;
        }
        if !candidate.shares_its_time {
            taken.extend(own.iter().map(|portion| (portion.checkpoint, portion.step)));
        }
        Some((Rank::Time(cost), candidate))
    };
    candidates.into_iter().filter_map(rank).collect()
}

/// The finished and the unfinished checkpoints often show the same cause, each in its own way.
fn is_same_cause(a: &Candidate, b: &Candidate) -> bool {
    let holds_barriers = |candidate: &Candidate| {
        matches!(candidate.fault.kind(), Kind::Backpressure | Kind::DataSkew | Kind::StuckSubtask | Kind::BlockedTask)
    };
    match holds_barriers(a) && holds_barriers(b) {
        true => a.place.operator == b.place.operator,
        false => a.fault.kind() == b.fault.kind() && a.place == b.place,
    }
}

/// Sets its severity by the harm done. Says whether it is still worth telling.
fn weigh(evidence: &Evidence<'_>, rank: Rank, candidate: &mut Candidate) -> bool {
    let is_of_studied_paths = matches!(&candidate.explains, Explains::Time(portions) if portions.iter().all(|portion| portion.step.is_some()));
    if is_of_studied_paths && evidence.slow.is_empty() {
        candidate.severity = Severity::Info;
        // That large uploads take their time is no news.
        return matches!(
            candidate.fault.kind(),
            Kind::StateSkew | Kind::Compaction | Kind::SlowTaskManager | Kind::StateGrowth
        );
    }
    let is_grave = evidence.is_failing || evidence.expired().count() * 2 > evidence.recent.len();
    if evidence.has_finished() {
        candidate.severity = Severity::Info;
    } else if is_grave && rank > Rank::Nothing {
        candidate.severity = Severity::Critical;
    }
    true
}
