use super::Side;
use super::operators::Pair;
use crate::analysis::diagnosis::{Finding, Kind, Severity, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Appeared,
    Stayed,
    Gone,
}

impl Fate {
    pub fn name(self) -> &'static str {
        match self {
            Self::Appeared => "appeared",
            Self::Stayed => "stayed",
            Self::Gone => "went away",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FindingChange {
    pub fate: Fate,
    /// As it is after, unless it went away.
    pub finding: Finding,
}

/// Two findings are the same when they have one kind and, if they name operators, those are a pair.
pub fn changes(sides: [&Side; 2], pairs: &[Pair]) -> Vec<FindingChange> {
    // A side that cannot be diagnosed yet does not show that anything came or went.
    let is_empty = |side: &Side| {
        side.job.checkpoints.is_empty() && !side.job.checkpointing.is_disabled() && !side.outcomes().ends_failing
    };
    if sides.iter().any(|side| side.diagnosis.verdict == Verdict::Unknown || is_empty(side)) {
        return Vec::new();
    }
    let warnings =
        |side: usize| sides[side].diagnosis.findings.iter().filter(|finding| finding.severity > Severity::Info);
    let pair_of = |side: usize, finding: &Finding| {
        let id = finding.place.operator.as_ref()?;
        pairs.iter().position(|pair| pair[side].is_some_and(|n| sides[side].job.operators[n].id == *id))
    };
    // Without metrics, skew cannot be told from other backpressure.
    let lacks_metrics = sides.iter().any(|side| side.job.load.is_empty());
    let is_alike = |a: Kind, b: Kind| {
        a == b || (lacks_metrics && [a, b].iter().all(|kind| matches!(kind, Kind::Backpressure | Kind::DataSkew)))
    };
    let is_on_other_side = |side: usize, finding: &Finding| {
        let is_elsewhere =
            |other: &Finding| pair_of(side, finding).zip(pair_of(1 - side, other)).is_some_and(|(a, b)| a != b);
        warnings(1 - side).any(|other| is_alike(other.kind, finding.kind) && !is_elsewhere(other))
    };
    let now =
        warnings(1).map(|finding| (if is_on_other_side(1, finding) { Fate::Stayed } else { Fate::Appeared }, finding));
    let gone = warnings(0).filter(|finding| !is_on_other_side(0, finding)).map(|finding| (Fate::Gone, finding));
    let mut changes: Vec<FindingChange> =
        now.chain(gone).map(|(fate, finding)| FindingChange { fate, finding: finding.clone() }).collect();
    changes.sort_by_key(|change| change.fate);
    changes
}
