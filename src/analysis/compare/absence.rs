//! What it means that one side lacks a finding of the other's. It may be too short to show the trouble,
//! or have it just the same, and only fall under a threshold.

use super::growth::{self, Course};
use super::nature::{Nature, grows_with_state};
use super::traffic::HELD_BACK_FROM;
use super::verdict::MIN_CHECKPOINTS;
use super::{SIDE_NAMES, Side};
use crate::analysis::diagnosis::{Finding, Kind, Severity, Verdict, needs_load, restart_gap, troubles};
use crate::analysis::stats::percentile;
use crate::model::{Checkpoint, Job, Millis, Phase, TimeRange, Timestamp, counted, percent};

/// A trouble that comes and goes is gone after a calm of this many times its usual gap.
const CALM_GAPS: u64 = 3;
/// As many as a diagnosis rests on.
const LATEST_CHECKPOINTS: usize = 20;
/// In percent of the time that the trouble cost: up to here it is gone, and up to here that alone decides.
const GONE_PERCENT: u64 = 75;
const DECISIVE_PERCENT: u64 = 50;
/// Growth that is only a note may be a window that fills. It counts by how its size and the level differ.
const SIZE_RATIO: f64 = 1.25;

/// Each has a sentence that supports it, unless there is nothing to add.
pub enum Absence {
    Shown {
        decides: bool,
        proof: Option<String>,
    },
    /// The trouble is there all the same. It decides if the side has made room for it.
    Seeming {
        decides: bool,
        proof: String,
    },
    Unproven(String),
}

/// A finding that only side `with` has.
pub struct OneSided<'a> {
    pub sides: [&'a Side; 2],
    pub with: usize,
    pub finding: &'a Finding,
    /// The id of its operator on the side that lacks it.
    pub partner: Option<&'a str>,
}

impl OneSided<'_> {
    fn troubled(&self) -> &Side {
        self.sides[self.with]
    }

    fn other(&self) -> &Side {
        self.sides[1 - self.with]
    }

    /// "After the change, …"
    fn there(&self, what: &str) -> String {
        format!("{} the change, {what}.", SIDE_NAMES[1 - self.with])
    }

    pub fn absence(&self) -> Absence {
        let nature = Nature::of(self.finding.kind);
        if let Some(why) = self.blindness(nature) {
            return Absence::Unproven(self.there(&why));
        }
        match nature {
            Nature::Circumstance | Nature::Symptom => Absence::Shown { decides: false, proof: None },
            Nature::Growth => self.of_growth(),
            Nature::Outage => self.of_outage(),
            Nature::Errors => self.too_short_to_recur().unwrap_or(Absence::Shown { decides: true, proof: None }),
            Nature::HeldBarriers | Nature::Slowness => {
                self.too_short_to_recur().or_else(|| self.by_backpressure()).unwrap_or_else(|| self.by_time())
            }
        }
    }

    /// Why the other side could not have shown it.
    fn blindness(&self, nature: Nature) -> Option<String> {
        let (other, completed) = (self.other(), self.other().completed().count());
        let has = |wanted: &dyn Fn(Kind) -> bool| other.warnings().any(|finding| wanted(finding.kind));
        let is_slowness = |nature: Nature| matches!(nature, Nature::Slowness | Nature::HeldBarriers);
        let may_be_it = |kind: Kind| {
            [kind, self.finding.kind].contains(&Kind::Unexplained)
                && [Nature::of(kind), nature].iter().all(|&nature| is_slowness(nature) || nature == Nature::Errors)
        };
        if completed < MIN_CHECKPOINTS {
            Some(format!("{} completed, and it takes {MIN_CHECKPOINTS}", counted(completed, "checkpoint")))
        } else if other.diagnosis.verdict == Verdict::Unknown {
            Some("the job cannot be judged".to_owned())
        } else if nature == Nature::Outage && !other.job.has_read_exceptions {
            Some("the exceptions were not read".to_owned())
        } else if nature != Nature::Growth
            && grows_with_state(self.finding.kind)
            && growth::is_filling(other, self.troubled())
        {
            Some("the state is still filling".to_owned())
        } else if has(&may_be_it) {
            Some("there is trouble that may be the same".to_owned())
        } else {
            None
        }
    }

    fn of_outage(&self) -> Absence {
        let calm = self.other().time_without_restart();
        let Some(gap) = restart_gap(&self.troubled().job) else { return Absence::Shown { decides: true, proof: None } };
        let (ran, needed) = (format!("the job ran for {calm} without a restart"), times(gap, CALM_GAPS));
        match calm >= needed {
            true => {
                Absence::Shown { decides: true, proof: Some(self.there(&format!("{ran}, against one every {gap}"))) }
            }
            false => Absence::Unproven(self.there(&format!("{ran}; with one every {gap}, it takes {needed} to tell"))),
        }
    }

    /// Where only some checkpoints were troubled, a few calm ones are to be expected.
    fn too_short_to_recur(&self) -> Option<Absence> {
        let (job, length) = (&self.troubled().job, self.other().length());
        let troubles = troubles(job);
        let needed =
            usual_gap(job, &troubles).map(|gap| times(gap, CALM_GAPS)).or_else(|| longest_calm(job, &troubles))?;
        let why = format!("the checkpoints cover {length}; as it comes and goes, it takes {needed} to tell");
        (length < needed).then(|| Absence::Unproven(self.there(&why)))
    }

    /// Smaller buffers make checkpoints quick and leave the backpressure.
    fn by_backpressure(&self) -> Option<Absence> {
        if !matches!(self.finding.kind, Kind::Backpressure | Kind::DataSkew) {
            return None;
        }
        let Some(share) = self.other().traffic.backpressured else {
            let why = "barriers meet queues too, and there are no metrics to say why";
            return needs_load(&self.other().job).then(|| Absence::Unproven(self.there(why)));
        };
        let own = self.troubled().traffic.backpressured.filter(|&own| own >= HELD_BACK_FROM);
        let against = own.map(|own| format!(", against {}", percent(own))).unwrap_or_default();
        let proof = self.there(&format!("the sources are backpressured {} of the time{against}", percent(share)));
        match share >= HELD_BACK_FROM || own.is_some_and(|own| share > own / 2.0) {
            true => Some(Absence::Seeming { decides: false, proof }),
            false => own.map(|_| Absence::Shown { decides: true, proof: Some(proof) }),
        }
    }

    fn by_time(&self) -> Absence {
        let (troubled, other) = (self.troubled(), self.other());
        let troubled_count = troubles(&troubled.job).len();
        if troubled_count == 0 {
            // It was not checkpoints that showed it.
            return match self.finding.kind == Kind::SlowTaskManager && other.job.machines.latest.is_empty() {
                true => Absence::Unproven(self.there("the TaskManagers' metrics were not read")),
                false => Absence::Shown { decides: true, proof: None },
            };
        }
        let is_healthy = other.diagnosis.verdict == Verdict::Healthy;
        let fails_less = troubled.outcomes().failed > 0 && other.outcomes().failed == 0;
        // That of the middle one among the troubled checkpoints, so that neither a spike nor the calm ones decide.
        let percent = 100 - (50 * troubled_count).div_ceil(troubled.job.checkpoints.len().max(1)).min(50) as u8;
        let costs = [troubled, other].map(|side| cost_ms(side, self.finding.kind, percent));
        let [Some(cost), Some(other_cost)] = costs else { return Absence::Shown { decides: false, proof: None } };
        let is_within = |percent: u64| other_cost.saturating_mul(100) <= cost.saturating_mul(percent);
        if fails_less || troubled.outcomes().hung_for.is_some() || is_within(GONE_PERCENT) {
            return Absence::Shown { decides: is_healthy && is_within(DECISIVE_PERCENT), proof: None };
        }
        let room = |side: &Side| side.job.checkpointing.config().map(|c| (c.interval, c.min_pause, c.timeout));
        let decides = is_healthy && room(troubled) != room(other);
        let why = if decides { ", but the checkpoint settings leave room for that" } else { ", and is only not named" };
        let proof = format!("it costs a checkpoint {}, against {}{why}", Millis(other_cost), Millis(cost));
        Absence::Seeming { decides, proof: self.there(&proof) }
    }

    fn of_growth(&self) -> Absence {
        let sides = [self.troubled(), self.other()];
        let operators = self.finding.place.operator.as_deref().zip(self.partner).map(<[&str; 2]>::from);
        let is_comparable = sides[0].job.reports_one_size() == sides[1].job.reports_one_size();
        let Some(growth) = growth::measure(sides, operators).filter(|_| is_comparable) else {
            return Absence::Unproven("The sizes of these checkpoints do not show it.".to_owned());
        };
        match growth.on_other_side {
            Course::Level { size } => {
                let ratio = growth.last_size.0 as f64 / size.0.max(1) as f64;
                let least_ratio = if self.with == 0 { 1.0 / SIZE_RATIO } else { SIZE_RATIO };
                Absence::Shown {
                    decides: self.finding.severity > Severity::Info || ratio >= least_ratio,
                    proof: Some(
                        self.there(&format!("it levels off at {size} instead of growing by {} an hour", growth.hourly)),
                    ),
                }
            }
            Course::Growing { hourly } => {
                let proof = self.there(&format!("it grows by {hourly} an hour, against {}", growth.hourly));
                Absence::Seeming { decides: false, proof }
            }
            Course::TooShort { needed } => {
                let length = self.other().length();
                let needed = needed.filter(|&needed| needed > length).unwrap_or(times(length, 2));
                let why = format!("the checkpoints cover {length}, and it takes about {needed} to tell");
                Absence::Unproven(self.there(&why))
            }
        }
    }
}

/// From one bout of troubled checkpoints to the next. `None` if there was only one, or hardly any calm.
fn usual_gap(job: &Job, troubles: &[TimeRange]) -> Option<Millis> {
    let (first, last) = troubles.first().zip(troubles.last())?;
    let position = |trouble: &TimeRange| job.checkpoints_before(*trouble.start());
    let returns = troubles.windows(2).filter(|pair| position(&pair[1]) > position(&pair[0]) + 1).count();
    let has_calm = troubles.len() * 4 < (position(last).saturating_sub(position(first)) + 1) * 3;
    last.start().since(*first.start()).0.checked_div(returns as u64).map(Millis).filter(|_| has_calm)
}

/// Among the latest checkpoints, if the trouble had let up by itself.
fn longest_calm(job: &Job, troubles: &[TimeRange]) -> Option<Millis> {
    let latest = &job.checkpoints[job.checkpoints.len().saturating_sub(LATEST_CHECKPOINTS)..];
    let (from, until) = (latest.first()?.key.triggered_at, latest.last()?.key.triggered_at);
    troubles.last().filter(|last| *last.start() < until)?;
    let starts = troubles.iter().map(|trouble| *trouble.start()).filter(|&at| at >= from);
    let times: Vec<Timestamp> = [from].into_iter().chain(starts).chain([until]).collect();
    times.windows(2).map(|pair| pair[1].since(pair[0])).max()
}

fn times(time: Millis, factor: u64) -> Millis {
    Millis(time.0.saturating_mul(factor))
}

/// A percentile of the part of a checkpoint that this kind lengthens.
fn cost_ms(side: &Side, kind: Kind, percent: u8) -> Option<u64> {
    let phases: &[Phase] = match kind {
        Kind::SlowSync => &[Phase::Sync],
        Kind::SlowStorage | Kind::Compaction => &[Phase::Async],
        Kind::StateSkew => &[Phase::Sync, Phase::Async],
        _ => &Phase::ALL,
    };
    let cost = |checkpoint: &Checkpoint| match phases.len() == Phase::ALL.len() {
        true => Some(checkpoint.duration?.0),
        false => phases.iter().map(|&phase| Some(checkpoint.digest.as_ref()?.critical_phases.get(phase)?.0)).sum(),
    };
    percentile(&mut side.completed().filter_map(cost).collect::<Vec<u64>>(), percent)
}
