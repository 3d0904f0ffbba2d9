//! The verdict in one sentence.

use super::findings::Bearing;
use super::measures::{NOISE_BYTES, NOISE_MS};
use super::nature::Nature;
use super::traffic::Throughput;
use super::verdict::{Ground, Judgement, MIN_CHECKPOINTS};
use super::weighing::Basis;
use super::{Fate, FindingChange, Measure, Outcomes, Side, Unit, Verdict};
use crate::analysis::diagnosis::Kind;
use crate::model::Millis;

pub struct Headline<'a> {
    pub verdict: Verdict,
    pub basis: Basis,
    pub timing: Judgement,
    pub sides: [&'a Side; 2],
    pub outcomes: &'a [Outcomes; 2],
    pub measures: &'a [Measure],
    pub findings: &'a [FindingChange],
    pub throughput: Throughput,
}

impl Headline<'_> {
    pub fn write(&self) -> String {
        let word = match self.verdict {
            Verdict::Better => "Better",
            Verdict::Worse => "Worse",
            Verdict::NoChange if self.sizes().is_some() => "No change in duration",
            Verdict::NoChange => "No change",
            Verdict::Inconclusive => "Inconclusive",
        };
        let is_too_few = self.timing.ground == Ground::TooFew;
        let clauses: Vec<String> = match self.basis {
            Basis::Checkpoints if is_too_few => {
                let [before, after] = self.outcomes.each_ref().map(Outcomes::total);
                vec![format!("each side needs {MIN_CHECKPOINTS} checkpoints, and they have {before} and {after}")]
            }
            Basis::Checkpoints => {
                let unseen_in_durations = |c: &FindingChange| matches!(c.nature(), Nature::Outage | Nature::Growth);
                let rest = self.harms(Bearing::AgainstItsSide, unseen_in_durations).chain(self.gain());
                [self.checkpoints()].into_iter().chain(self.sizes()).chain(rest).collect()
            }
            Basis::Unjudged | Basis::Filling => {
                let doubt = match self.basis {
                    Basis::Filling => "but the job after the change is still filling its state".to_owned(),
                    _ => "but the job after the change is not known to be well".to_owned(),
                };
                [self.checkpoints()].into_iter().chain(self.gain()).chain([doubt]).collect()
            }
            Basis::Harm | Basis::TradeOff | Basis::OpenFinding => {
                let bearing = if self.basis == Basis::OpenFinding { Bearing::Open } else { Bearing::AgainstItsSide };
                let rest = (!is_too_few).then(|| [self.checkpoints()].into_iter().chain(self.sizes()));
                self.harms(bearing, |_| true).chain(self.gain()).chain(rest.into_iter().flatten()).collect()
            }
        };
        format!("{word}: {}", clauses.join("; "))
    }

    fn harms(&self, bearing: Bearing, wanted: impl Fn(&FindingChange) -> bool) -> impl Iterator<Item = String> {
        let changes = self.findings.iter().filter(move |change| change.bearing == bearing && wanted(change));
        changes.take(2).map(|change| {
            let (kind, place) = (change.finding.kind, self.sides[change.side].place_of(&change.finding));
            let at = place.map(|place| format!(" at {place}")).unwrap_or_default();
            let what = format!("{}{at}", in_a_sentence(kind));
            match (change.fate, change.side, kind) {
                (Fate::Unconfirmed, 0, _) => format!("nothing shows yet that {what} is gone"),
                (Fate::Unconfirmed, ..) => format!("{what} may not be new"),
                (Fate::Stayed, 0, _) => format!("{what} no longer harms the job"),
                (Fate::Stayed, ..) => format!("{what} now harms the job"),
                (_, 0, _) if change.bearing == Bearing::Open => format!("{what} is gone, perhaps only with the load"),
                _ if change.bearing == Bearing::Open => format!("{what} is new, perhaps only with the load"),
                (_, 0, Kind::StateGrowth) => format!("state{at} has stopped growing"),
                (_, _, Kind::StateGrowth) => format!("state{at} now keeps growing"),
                (_, 0, Kind::RestartLoop) => "the job has stopped restarting".to_owned(),
                (_, _, Kind::RestartLoop) => "the job now keeps restarting".to_owned(),
                (_, 0, _) if change.nature() == Nature::Outage => "the job runs again".to_owned(),
                _ if change.nature() == Nature::Outage => "the job no longer runs".to_owned(),
                (_, 0, _) => format!("{what} went away"),
                _ => format!("{what} appeared"),
            }
        })
    }

    fn medians(&self, name: &str) -> Option<(u64, u64)> {
        let measure = self.measures.iter().find(|measure| measure.name == name && measure.is_notable())?;
        measure.medians[0].zip(measure.medians[1])
    }

    /// Or loss.
    fn gain(&self) -> Option<String> {
        let (before, after) =
            self.medians("records_per_second").filter(|_| matches!(self.throughput, Throughput::Limited { .. }))?;
        let [from, to] = [before, after].map(|rate| Unit::RecordsPerSecond.format(rate));
        Some(format!("throughput {} from {from} to {to}", if after > before { "rose" } else { "fell" }))
    }

    fn checkpoints(&self) -> String {
        let (outcomes, ground) = (self.outcomes, self.timing.ground);
        let of_all = |count: &dyn Fn(&Outcomes) -> usize| {
            let [before, after] = outcomes.each_ref().map(|side| format!("{} of {}", count(side), side.total()));
            (after, before)
        };
        let (failed_now, failed_before) = of_all(&|side| side.failed);
        let failures = format!("{failed_now} checkpoints fail, against {failed_before}");
        let durations = self.measures.first().and_then(|duration| duration.medians[0].zip(duration.medians[1]));
        let duration = durations.map_or(failures.clone(), |(before, after)| {
            let (from, to, way) = (Millis(before), Millis(after), if after < before { "faster" } else { "slower" });
            match ratio(before, after, NOISE_MS).filter(|_| ground != Ground::Nothing) {
                Some(ratio) => format!("checkpoints finish {ratio} {way} ({from} to {to})"),
                None => format!("checkpoints take {to}, against {from}"),
            }
        });
        match ground {
            Ground::Hang(time) if self.timing.verdict == Verdict::Better => {
                format!("checkpoints complete, where one had hung for {time}")
            }
            Ground::Hang(time) => format!("a checkpoint has hung for {time}, where they used to complete"),
            Ground::Failures if outcomes.iter().all(|side| side.failed == 0) => {
                format!("a checkpoint is overdue only {}", if outcomes[0].ends_failing { "before" } else { "after" })
            }
            Ground::Failures => failures,
            Ground::Survivors => format!("{duration}, but {failures}"),
            Ground::Duration | Ground::Nothing | Ground::TooFew => duration,
            Ground::Spikes(from_ms) => {
                let (now, before) = of_all(&|side| side.spikes(from_ms));
                format!("{now} checkpoints take over {}, against {before}", Millis(from_ms))
            }
        }
    }

    /// "they are 2.6× larger and store 9.2 MiB of in-flight data"
    fn sizes(&self) -> Option<String> {
        let bytes = |value: u64| Unit::Bytes.format(value);
        let moved = |name: &str, verb: &str, [less, more]: [&str; 2]| {
            let (before, after) = self.medians(name)?;
            Some(match ratio(before, after, NOISE_BYTES) {
                Some(ratio) => format!("{verb} {ratio} {}", if after > before { more } else { less }),
                None => format!("{verb} {} instead of {}", bytes(after), bytes(before)),
            })
        };
        // The size of state that grows says only how long it was left to.
        let grows = self.findings.iter().any(|change| change.nature() == Nature::Growth);
        let size = moved("state_bytes", "are", ["smaller", "larger"])
            .or_else(|| moved("checkpointed_bytes", "upload", ["less", "more"]))
            .filter(|_| !grows);
        let in_flight = self.medians("persisted_bytes").map(|sizes| match sizes {
            (0, after) => format!("store {} of in-flight data", bytes(after)),
            (_, 0) => "store no in-flight data".to_owned(),
            (before, after) => format!("store {} of in-flight data instead of {}", bytes(after), bytes(before)),
        });
        let parts: Vec<String> = [size, in_flight].into_iter().flatten().collect();
        (!parts.is_empty()).then(|| format!("they {}", parts.join(" and ")))
    }
}

/// The larger over the smaller: "2.6×", "34×". `None` if the smaller is too little to be measured against.
fn ratio(a: u64, b: u64, least: u64) -> Option<String> {
    let ratio = (a.min(b) >= least).then(|| a.max(b) as f64 / a.min(b) as f64)?;
    Some(if ratio < 9.95 { format!("{ratio:.1}×") } else { format!("{ratio:.0}×") })
}

/// "the slow storage"
fn in_a_sentence(kind: Kind) -> String {
    match kind {
        Kind::Unexplained => "the unexplained trouble".to_owned(),
        Kind::NotRunning | Kind::NoSlots | Kind::JobFailed => "the outage".to_owned(),
        Kind::NotTriggered => "the failure to trigger".to_owned(),
        Kind::FinishedTasks => "the trouble with finished tasks".to_owned(),
        Kind::TimeoutTooShort => "the lack of time before the timeout".to_owned(),
        Kind::StorageErrors | Kind::SnapshotErrors | Kind::CoordinatorErrors => {
            format!("the run of {}", kind.title().to_lowercase())
        }
        _ => {
            let mut letters = kind.title().chars();
            format!("the {}{}", letters.next().unwrap_or_default().to_lowercase(), letters.as_str())
        }
    }
}
