//! The verdict in words.

use super::verdict::{Ground, Judgement, MIN_CHECKPOINTS};
use super::{Fate, FindingChange, Measure, Outcomes, SIDE_NAMES, Side, Verdict};
use crate::analysis::diagnosis::Kind;
use crate::model::{Millis, counted};

pub fn headline(judgement: &Judgement, outcomes: &[Outcomes; 2], measures: &[Measure]) -> String {
    let of_all = |count: &dyn Fn(&Outcomes) -> usize| {
        let [before, after] = outcomes.each_ref().map(|side| format!("{} of {}", count(side), side.total()));
        (after, before)
    };
    let (failed_now, failed_before) = of_all(&|side| side.failed);
    let failures = format!("{failed_now} checkpoints fail, against {failed_before}");
    let durations = measures.first().and_then(|duration| duration.medians[0].zip(duration.medians[1]));
    let duration = durations.map_or(failures.clone(), |(before, after)| match judgement.ground {
        Ground::Nothing => format!("checkpoints take {}, against {}", Millis(after), Millis(before)),
        _ => format!(
            "checkpoints finish {} {} ({} to {})",
            ratio(before, after),
            if after < before { "faster" } else { "slower" },
            Millis(before),
            Millis(after)
        ),
    });
    let result = match judgement.ground {
        Ground::TooFew => {
            let [before, after] = outcomes.each_ref().map(Outcomes::total);
            return format!(
                "Inconclusive: each side needs {MIN_CHECKPOINTS} checkpoints, and they have {before} and {after}"
            );
        }
        Ground::Hang(time) if judgement.verdict == Verdict::Better => {
            format!("checkpoints complete, where one had hung for {time}")
        }
        Ground::Hang(time) => format!("a checkpoint has hung for {time}, where they used to complete"),
        Ground::Failures if outcomes.iter().all(|side| side.failed == 0) => {
            format!("a checkpoint is overdue only {}", if outcomes[0].ends_failing { "before" } else { "after" })
        }
        Ground::Failures => failures,
        Ground::Survivors => format!("{duration}, but {failures}"),
        Ground::Duration | Ground::Nothing => duration,
        Ground::Spikes(from_ms) => {
            let (now, before) = of_all(&|side| side.spikes(from_ms));
            format!("{now} checkpoints take over {}, against {before}", Millis(from_ms))
        }
    };
    let word = match judgement.verdict {
        Verdict::Better => "Better",
        Verdict::Worse => "Worse",
        Verdict::NoChange => "No change",
        Verdict::Inconclusive => "Inconclusive",
    };
    format!("{word}: {result}{}", sizes(measures).map(|sizes| format!("; {sizes}")).unwrap_or_default())
}

/// "they are 2.6× larger, with 9.2 MiB of in-flight data"
fn sizes(measures: &[Measure]) -> Option<String> {
    let moved = |name: &str| {
        measures
            .iter()
            .find(|m| m.name == name && m.is_notable())
            .and_then(|m| Some((m.medians[0]?, m.medians[1]?, m.unit)))
    };
    let size = moved("state_bytes").map(|(before, after, _)| {
        format!("are {} {}", ratio(before, after), if after > before { "larger" } else { "smaller" })
    });
    let upload = moved("checkpointed_bytes").map(|(before, after, _)| {
        format!("upload {} {}", ratio(before, after), if after > before { "more" } else { "less" })
    });
    let in_flight = moved("persisted_bytes").map(|(before, after, unit)| match (before, after) {
        (0, _) => format!("store {} of in-flight data", unit.format(after)),
        (_, 0) => "store no in-flight data".to_owned(),
        _ => format!("store {} of in-flight data instead of {}", unit.format(after), unit.format(before)),
    });
    let parts: Vec<String> = [size.or(upload), in_flight].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("they {}", parts.join(" and ")))
}

/// The larger over the smaller: "2.6×", "34×".
fn ratio(a: u64, b: u64) -> String {
    let ratio = a.max(b) as f64 / a.min(b).max(1) as f64;
    if ratio < 9.95 { format!("{ratio:.1}×") } else { format!("{ratio:.0}×") }
}

pub fn explanation(judgement: &Judgement, sides: [&Side; 2], findings: &[FindingChange]) -> String {
    let causes = findings.iter().filter(|change| change.finding.kind.is_cause() && judgement.ground != Ground::TooFew);
    let sentence = |FindingChange { fate, finding }: &FindingChange| {
        let job = &sides[usize::from(*fate != Fate::Gone)].job;
        let operator = finding.place.operator.as_ref().map(|id| job.operator_label(id));
        let place =
            operator.or(finding.place.taskmanager.as_deref()).map(|name| format!(" at {name}")).unwrap_or_default();
        match (fate, operator.filter(|_| finding.kind == Kind::Backpressure)) {
            (Fate::Stayed, Some(name)) => format!("The backpressure has not gone: {name} is still the bottleneck."),
            (Fate::Stayed, None) => format!("{}{place} is still there.", finding.kind.title()),
            (Fate::Appeared, _) => format!("{}{place} is new.", finding.kind.title()),
            (Fate::Gone, _) => format!("{}{place} went away.", finding.kind.title()),
        }
    };
    let mut sentences: Vec<String> = next_step(judgement, sides).into_iter().chain(causes.map(sentence)).collect();
    if sentences.is_empty() {
        sentences.push("No cause of trouble is known on either side.".to_owned());
    }
    sentences.join(" ")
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

pub fn notes(sides: [&Side; 2]) -> Vec<String> {
    let compared = |(name, side): (&str, &Side)| {
        let left_out: Vec<String> =
            side.left_out.iter().filter(|(count, _)| *count > 0).map(|&(count, what)| counted(count, what)).collect();
        let left_out = if left_out.is_empty() { String::new() } else { format!("; left out: {}", left_out.join(", ")) };
        format!("{name}: {} compared{left_out}.", counted(side.job.checkpoints.len(), "checkpoint"))
    };
    let unreported =
        "Flink does not report most options that are set on the job alone, so others may have changed.".to_owned();
    SIDE_NAMES.into_iter().zip(sides).map(compared).chain([unreported]).collect()
}
