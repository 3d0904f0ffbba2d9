//! What the verdict means for the findings, what to do next, and what was compared.

use super::nature::Nature;
use super::traffic::Throughput;
use super::verdict::{Ground, Judgement, MIN_CHECKPOINTS};
use super::weighing::Basis;
use super::{Fate, FindingChange, Measure, SIDE_NAMES, Side, Verdict};
use crate::analysis::diagnosis::{Kind, Severity};
use crate::model::{Millis, counted};

pub fn explain(timing: &Judgement, basis: Basis, sides: [&Side; 2], findings: &[FindingChange]) -> String {
    let step = match basis {
        Basis::Checkpoints => next_step(timing, sides),
        Basis::TradeOff => Some("The change has gained one thing and lost another.".to_owned()),
        Basis::Filling => Some("Record until its size levels off.".to_owned()),
        Basis::Harm | Basis::OpenFinding | Basis::Unjudged => None,
    };
    // That there are too few checkpoints is said once.
    let is_told = |change: &&FindingChange| {
        change.nature() != Nature::Symptom
            && !(basis == Basis::Checkpoints && timing.ground == Ground::TooFew && change.fate == Fate::Unconfirmed)
    };
    let fates = findings.iter().filter(is_told).flat_map(|change| [Some(fate(change, sides)), change.proof.clone()]);
    let mut sentences: Vec<String> = [step.clone()].into_iter().chain(fates).flatten().collect();
    if sentences.is_empty() {
        sentences.push("No cause of trouble is known on either side.".to_owned());
    }
    sentences.join(" ")
}

fn fate(change: &FindingChange, sides: [&Side; 2]) -> String {
    let FindingChange { finding, side, earlier, .. } = change;
    let (title, place) = (finding.kind.title(), sides[*side].place_of(finding));
    let what = place.map_or(title.to_owned(), |place| format!("{title} at {place}"));
    let Some(earlier) = earlier else {
        return match (change.fate, side) {
            (Fate::Gone, _) if finding.kind == Kind::CheckpointingDisabled => "Checkpointing is now on.".to_owned(),
            (_, 1) if finding.kind == Kind::CheckpointingDisabled => "Checkpointing is now off.".to_owned(),
            (Fate::Appeared, _) => format!("{what} is new."),
            (Fate::Gone, _) => format!("{what} went away."),
            (Fate::Unconfirmed, 0) => format!("{what} may still be there."),
            (Fate::Unconfirmed, _) => format!("{what} may have been there before."),
            (_, 0) => format!("{what} is still there."),
            _ => format!("{what} was there before."),
        };
    };
    let (old_title, old_place) = (earlier.kind.title(), sides[0].place_of(earlier));
    let has_eased = finding.severity == Severity::Info && earlier.severity > Severity::Info;
    match (change.fate, old_place.zip(place)) {
        (Fate::Moved, Some((from, to))) if change.nature() == Nature::HeldBarriers => {
            format!("The bottleneck has moved from {from} to {to}.")
        }
        (Fate::Moved, Some((from, to))) => format!("{old_title} has moved from {from} to {to}."),
        _ if earlier.kind != finding.kind => format!("{what} has taken the place of {}.", old_title.to_lowercase()),
        (_, Some((_, name))) if finding.kind == Kind::Backpressure => {
            format!("The backpressure has not gone: {name} is still the bottleneck.")
        }
        _ if has_eased => format!("{what} is still there, and costs little for now."),
        _ => format!("{what} is still there."),
    }
}

/// How much longer to record.
fn next_step(judgement: &Judgement, sides: [&Side; 2]) -> Option<String> {
    let counts = sides.map(|side| side.job.checkpoints.len());
    // Where the difference may be chance, twice the evidence is the next thing worth looking at.
    let wanted = if judgement.ground == Ground::TooFew { MIN_CHECKPOINTS } else { 2 * counts[0].min(counts[1]) };
    let more = |side: usize| {
        let (missing, name) =
            (wanted.checked_sub(counts[side]).filter(|&missing| missing > 0)?, SIDE_NAMES[side].to_lowercase());
        let time =
            sides[side].period().map(|period| format!(" (about {})", Millis(period.0.saturating_mul(missing as u64))));
        Some(match sides[side].job.checkpointing.is_disabled() {
            true => format!("the job {name} with checkpointing on"),
            false => format!("{} {name}{}", counted(missing, "more checkpoint"), time.unwrap_or_default()),
        })
    };
    let doubt = if judgement.ground == Ground::TooFew { "" } else { "That could be chance. " };
    (judgement.verdict == Verdict::Inconclusive)
        .then(|| format!("{doubt}Record {}.", (0..2).filter_map(more).collect::<Vec<String>>().join(", and ")))
}

pub fn notes(sides: [&Side; 2], measures: &[Measure], throughput: Throughput) -> Vec<String> {
    let compared = |(name, side): (&str, &Side)| {
        let left_out: Vec<String> =
            side.left_out.iter().filter(|(count, _)| *count > 0).map(|&(count, what)| counted(count, what)).collect();
        let left_out = if left_out.is_empty() { String::new() } else { format!("; left out: {}", left_out.join(", ")) };
        format!("{name}: {} compared{left_out}.", counted(side.job.checkpoints.len(), "checkpoint"))
    };
    let unreported =
        "Flink does not report most options that are set on the job alone, so others may have changed.".to_owned();
    let lifelong = SIDE_NAMES.into_iter().zip(sides).filter_map(|(name, side)| {
        side.traffic.records_per_second.filter(|_| side.traffic.is_lifelong)?;
        Some(format!("{name}: throughput is the average since the tasks started, as it was not sampled meanwhile."))
    });
    let elsewhere = (throughput == Throughput::CountedElsewhere).then(|| {
        "Other operators are chained to the sources on each side, so throughput may count other records.".to_owned()
    });
    let of_measures = blocking_note(measures).into_iter().chain(lifelong).chain(elsewhere);
    SIDE_NAMES.into_iter().zip(sides).map(compared).chain(of_measures).chain([unreported]).collect()
}

fn blocking_note(measures: &[Measure]) -> Option<String> {
    let median = |name: &str, side: usize| measures.iter().find(|measure| measure.name == name)?.medians[side];
    let is_less =
        |side: usize| Some(median("blocking_ms", side)? < median("align_ms", side).max(median("sync_ms", side))?);
    let note = "Blocking is less than align or sync because it is one subtask's time, \
                and the phases add up the times of every operator on the critical path.";
    (0..2).any(|side| is_less(side) == Some(true)).then(|| note.to_owned())
}
