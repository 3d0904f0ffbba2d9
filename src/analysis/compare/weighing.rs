//! The verdict on the change as a whole: what it did to checkpoints, to the findings and to throughput.

use super::findings::Bearing;
use super::growth::is_filling;
use super::nature::{Nature, grows_with_state};
use super::traffic::Throughput;
use super::verdict::{Ground, Judgement, fails_more};
use super::{FindingChange, Outcomes, Side, Verdict};
use crate::analysis::diagnosis;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The judgement on durations and failures stands.
    Checkpoints,
    /// Findings or throughput decide.
    Harm,
    /// Each side has something against it.
    TradeOff,
    /// A finding that would decide is neither shown to be on one side only, nor on both.
    OpenFinding,
    /// It would be better, but the job after the change may have a trouble that nothing shows yet.
    Unjudged,
    /// Its checkpoints are quicker, but perhaps only until its state has filled.
    Filling,
}

pub fn weigh(
    timing: Judgement,
    sides: [&Side; 2],
    outcomes: &[Outcomes; 2],
    findings: &[FindingChange],
    throughput: Throughput,
) -> (Verdict, Basis) {
    match balance(timing, sides, outcomes, findings, throughput) {
        (Verdict::Better, _) if sides[1].diagnosis.verdict == diagnosis::Verdict::Unknown => {
            (Verdict::Inconclusive, Basis::Unjudged)
        }
        (Verdict::Better, Basis::Checkpoints) if is_only_emptier(sides, findings) => {
            (Verdict::Inconclusive, Basis::Filling)
        }
        weighed => weighed,
    }
}

fn is_only_emptier([before, after]: [&Side; 2], findings: &[FindingChange]) -> bool {
    let has_cured = findings.iter().any(|change| (change.side, change.bearing) == (0, Bearing::AgainstItsSide));
    !has_cured && before.warnings().any(|finding| grows_with_state(finding.kind)) && is_filling(after, before)
}

fn balance(
    timing: Judgement,
    sides: [&Side; 2],
    outcomes: &[Outcomes; 2],
    findings: &[FindingChange],
    throughput: Throughput,
) -> (Verdict, Basis) {
    let bearing_on =
        |side: usize, bearing: Bearing| findings.iter().filter(move |c| c.side == side && c.bearing == bearing);
    let has_outage = |side: usize, bearing: Bearing| bearing_on(side, bearing).any(|c| c.nature() == Nature::Outage);
    let is_harmed = |side: usize| {
        bearing_on(side, Bearing::AgainstItsSide).next().is_some()
            || throughput == Throughput::Limited { side, is_decisive: true }
    };
    let slower = [Verdict::Better, Verdict::Worse].iter().position(|&verdict| verdict == timing.verdict);

    // A job that does not keep running has lost, however quick its checkpoints are.
    let loser = (0..2).find(|&side| has_outage(side, Bearing::AgainstItsSide)).or_else(|| {
        let harmed = (0..2).find(|&side| is_harmed(side) && !is_harmed(1 - side));
        harmed.filter(|_| {
            timing.ground != Ground::TooFew || findings.iter().any(|c| c.bearing == Bearing::AgainstItsSide)
        })
    });
    if let Some(loser) = loser {
        let winner = 1 - loser;
        // Slower checkpoints that do no harm are only a cost.
        let is_outweighed = slower == Some(winner)
            && sides[winner].diagnosis.verdict != diagnosis::Verdict::Healthy
            && !has_outage(loser, Bearing::AgainstItsSide);
        let is_failing = fails_more(&outcomes[winner], &outcomes[loser]) || has_outage(winner, Bearing::Open);
        return match (is_outweighed || is_failing, slower == Some(loser)) {
            (true, _) => (Verdict::Inconclusive, Basis::TradeOff),
            (false, true) => (timing.verdict, Basis::Checkpoints),
            (false, false) => ([Verdict::Better, Verdict::Worse][loser], Basis::Harm),
        };
    }
    let is_open = (0..2).any(|side| bearing_on(side, Bearing::Open).next().is_some());
    match slower {
        Some(slower) if has_outage(1 - slower, Bearing::Open) => (Verdict::Inconclusive, Basis::OpenFinding),
        Some(_) => (timing.verdict, Basis::Checkpoints),
        None if is_harmed(0) && is_harmed(1) => (Verdict::Inconclusive, Basis::TradeOff),
        None if is_open && timing.verdict == Verdict::NoChange => (Verdict::Inconclusive, Basis::OpenFinding),
        None => (timing.verdict, Basis::Checkpoints),
    }
}
