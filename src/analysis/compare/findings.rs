//! What became of each finding.

use super::absence::{Absence, OneSided};
use super::nature::Nature;
use super::operators::Pair;
use super::traffic::Throughput;
use super::verdict::MIN_CHECKPOINTS;
use super::{Side, growth};
use crate::analysis::diagnosis::{Finding, Kind, Severity, restart_gap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Appeared,
    Moved,
    Stayed,
    /// One side has it, and the other could not have shown it.
    Unconfirmed,
    Gone,
}

impl Fate {
    pub fn name(self) -> &'static str {
        match self {
            Self::Appeared => "appeared",
            Self::Moved => "moved",
            Self::Stayed => "stayed",
            Self::Unconfirmed => "cannot tell",
            Self::Gone => "went away",
        }
    }
}

/// What a finding's fate means for the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bearing {
    None,
    /// Only this finding's side is harmed by it.
    AgainstItsSide,
    /// Only its side may be.
    Open,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FindingChange {
    pub fate: Fate,
    /// As it is after, if that side has it.
    pub finding: Finding,
    /// The side that `finding` is from.
    pub side: usize,
    /// As it was before, if both sides have it.
    pub earlier: Option<Finding>,
    pub bearing: Bearing,
    /// A sentence that supports the fate.
    pub proof: Option<String>,
}

impl FindingChange {
    pub(super) fn nature(&self) -> Nature {
        Nature::of(self.finding.kind)
    }
}

pub fn changes(sides: [&Side; 2], pairs: &[Pair], throughput: Throughput) -> Vec<FindingChange> {
    let pair_of = |side: usize, finding: &Finding| {
        let id = finding.place.operator.as_ref()?;
        pairs.iter().find(|pair| pair[side].is_some_and(|n| sides[side].job.operators[n].id == *id))
    };
    let has_moved = |old: &Finding, new: &Finding| match (pair_of(0, old), pair_of(1, new)) {
        (Some(from), Some(to)) => from != to,
        (None, None) => old.place.taskmanager.as_ref().zip(new.place.taskmanager.as_ref()).is_some_and(|(a, b)| a != b),
        _ => false,
    };
    // A side with no checkpoints of its own has only what is left of another time's findings.
    let [mut old, mut new] = sides.map(|side| match side.is_empty() {
        true => Vec::new(),
        false => side.diagnosis.findings.iter().collect::<Vec<&Finding>>(),
    });

    // The likest are paired first, so that a finding moves only if nothing of its sort stayed.
    let mut changes: Vec<FindingChange> = Vec::new();
    for (fate, needs_one_kind) in
        [(Fate::Stayed, true), (Fate::Stayed, false), (Fate::Moved, true), (Fate::Moved, false)]
    {
        new.retain(|&finding| {
            let is_its_past = |past: &&Finding| {
                (past.kind == finding.kind || (!needs_one_kind && are_akin(past.kind, finding.kind)))
                    && has_moved(past, finding) == (fate == Fate::Moved)
                    && (is_compared(past) || is_compared(finding))
                    && (fate == Fate::Stayed || is_compared(past) == is_compared(finding))
            };
            let Some(past) = old.iter().position(is_its_past).map(|n| old.remove(n)) else { return true };
            let proof = paces(sides, [past, finding]);
            let (finding, earlier) = (finding.clone(), Some(past.clone()));
            changes.push(FindingChange { fate, finding, side: 1, earlier, bearing: Bearing::None, proof });
            false
        });
    }
    for (with, findings) in [(1, new), (0, old)] {
        for finding in findings.into_iter().filter(|finding| is_compared(finding)) {
            let partner = pair_of(with, finding).and_then(|pair| pair[1 - with]);
            let partner = partner.map(|n| &*sides[1 - with].job.operators[n].id);
            changes.push(of_one_side(&OneSided { sides, with, finding, partner }, throughput));
        }
    }
    changes.sort_by_key(|change| change.fate);
    changes
}

/// A change can slow growth or restarts without ending them.
fn paces(sides: [&Side; 2], findings: [&Finding; 2]) -> Option<String> {
    match findings[1].kind {
        Kind::StateGrowth => {
            let [before, after] = [0, 1].map(|n| growth::hourly(sides[n], findings[n].place.operator.as_deref()));
            Some(format!("It grows by {} an hour, against {}.", after?, before?))
        }
        Kind::RestartLoop => {
            let [before, after] = sides.map(|side| restart_gap(&side.job));
            Some(format!("The job restarts every {}, against every {}.", after?, before?))
        }
        _ => None,
    }
}

/// Growth is a note long before it costs anything, and that is when it is best fixed.
fn is_compared(finding: &Finding) -> bool {
    finding.severity > Severity::Info || finding.kind == Kind::StateGrowth
}

/// Whether one trouble can go by both names.
fn are_akin(a: Kind, b: Kind) -> bool {
    Nature::of(a) == Nature::of(b) && matches!(Nature::of(a), Nature::HeldBarriers | Nature::Outage)
}

fn of_one_side(one_sided: &OneSided<'_>, throughput: Throughput) -> FindingChange {
    let OneSided { sides, with, finding, .. } = *one_sided;
    let nature = Nature::of(finding.kind);
    let (fate, decides, proof) = match one_sided.absence() {
        Absence::Shown { decides, proof } => ([Fate::Gone, Fate::Appeared][with], decides, proof),
        Absence::Seeming { decides, proof } => (Fate::Stayed, decides, Some(proof)),
        Absence::Unproven(why) => (Fate::Unconfirmed, false, Some(why)),
    };
    // A job that has just started is catching up, and one with less to do is well without any fix.
    let may_be_the_load = nature.depends_on_load()
        && (sides[with].job.checkpoints.len() < MIN_CHECKPOINTS
            || throughput == Throughput::LighterLoad { side: 1 - with });
    let bearing = match () {
        () if decides && !may_be_the_load => Bearing::AgainstItsSide,
        () if decides || (fate == Fate::Unconfirmed && nature.is_harm()) => Bearing::Open,
        () => Bearing::None,
    };
    FindingChange { fate, finding: finding.clone(), side: with, earlier: None, bearing, proof }
}
