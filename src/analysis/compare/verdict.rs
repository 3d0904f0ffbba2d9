//! The verdict on durations and failures alone.

use super::significance::{ranks_differ, shares_differ};
use crate::analysis::stats::median;
use crate::model::Millis;

pub const MIN_CHECKPOINTS: usize = 5;
/// A difference in duration matters from this ratio and this many ms.
const PRACTICAL_RATIO: f64 = 1.25;
const PRACTICAL_MS: u64 = 200;
/// A difference in the share of failures or of spikes matters from here, and from twice this is no longer "no change".
const PRACTICAL_SHARE: f64 = 0.1;
/// A spike takes this many times the slower side's median.
const SPIKE_FACTOR: u64 = 3;
/// A failure ranks as slower than any checkpoint that completed.
const FAILED_MS: u64 = u64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Better,
    Worse,
    NoChange,
    Inconclusive,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::NoChange => "no-change",
            Self::Inconclusive => "inconclusive",
        }
    }
}

/// How one side's checkpoints ended.
#[derive(Clone, Debug, Default)]
pub struct Outcomes {
    /// Of those that completed.
    pub durations_ms: Vec<u64>,
    pub failed: usize,
    pub ends_failing: bool,
    /// Its last checkpoint had hung for several intervals, in which no others were taken.
    pub hung_for: Option<Millis>,
}

impl Outcomes {
    pub fn total(&self) -> usize {
        self.durations_ms.len() + self.failed
    }

    pub fn spikes(&self, from_ms: u64) -> usize {
        self.durations_ms.iter().filter(|&&ms| ms >= from_ms).count()
    }
}

/// What the verdict rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    TooFew,
    /// One side ends in a hang this long, and the other is sound.
    Hang(Millis),
    Failures,
    Duration,
    /// Checkpoints of at least this many ms.
    Spikes(u64),
    /// The quicker side also fails more.
    Survivors,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub verdict: Verdict,
    pub ground: Ground,
}

/// A hang decides first, then failures, then the usual duration, then spikes.
pub fn judge(sides: [&Outcomes; 2]) -> Judgement {
    let undecided = |ground: Ground| Judgement { verdict: Verdict::Inconclusive, ground };
    let is_sound = |side: &Outcomes| {
        side.total() >= MIN_CHECKPOINTS
            && !side.ends_failing
            && (side.failed as f64) < side.total() as f64 * PRACTICAL_SHARE
    };
    for (hung, other, verdict) in [(sides[0], sides[1], Verdict::Better), (sides[1], sides[0], Verdict::Worse)] {
        if let Some(time) = hung.hung_for.filter(|_| is_sound(other)) {
            return Judgement { verdict, ground: Ground::Hang(time) };
        }
    }
    if sides.iter().any(|side| side.total() < MIN_CHECKPOINTS) {
        return undecided(Ground::TooFew);
    }
    let failures = Shares(sides.map(|side| (side.failed, side.total())));
    let decided = |after_wins: bool, ground: Ground| {
        let (winner, loser) = if after_wins { (sides[1], sides[0]) } else { (sides[0], sides[1]) };
        match fails_more(winner, loser) {
            true => undecided(Ground::Survivors),
            false => Judgement { verdict: if after_wins { Verdict::Better } else { Verdict::Worse }, ground },
        }
    };
    if failures.differ() {
        return decided(failures.after_is_lower(), Ground::Failures);
    }

    let ranked: [Vec<u64>; 2] = sides
        .map(|side| side.durations_ms.iter().copied().chain(std::iter::repeat_n(FAILED_MS, side.failed)).collect());
    let [before, after] = sides.map(|side| median(side.durations_ms.iter().copied()).unwrap_or(FAILED_MS));
    let (quicker, slower) = (before.min(after), before.max(after));
    let is_large = slower - quicker >= PRACTICAL_MS && slower as f64 >= quicker as f64 * PRACTICAL_RATIO;
    if is_large && ranks_differ([&ranked[0], &ranked[1]]) {
        return decided(after < before, Ground::Duration);
    }

    let spike_ms = slower.saturating_mul(SPIKE_FACTOR).max(slower.saturating_add(2 * PRACTICAL_MS));
    let spikes = Shares(sides.map(|side| (side.spikes(spike_ms), side.total())));
    match () {
        () if spikes.differ() => decided(spikes.after_is_lower(), Ground::Spikes(spike_ms)),
        () if failures.gap() >= 2.0 * PRACTICAL_SHARE || sides[0].ends_failing != sides[1].ends_failing => {
            undecided(Ground::Failures)
        }
        () if is_large => undecided(Ground::Duration),
        () if spikes.gap() >= 2.0 * PRACTICAL_SHARE => undecided(Ground::Spikes(spike_ms)),
        () => Judgement { verdict: Verdict::NoChange, ground: Ground::Nothing },
    }
}

/// Such a side never wins.
pub fn fails_more(side: &Outcomes, other: &Outcomes) -> bool {
    let share = |side: &Outcomes| side.failed as f64 / side.total().max(1) as f64;
    share(side) - share(other) >= PRACTICAL_SHARE || (side.ends_failing && other.failed == 0 && !other.ends_failing)
}

/// (hits, total) on each side.
struct Shares([(usize, usize); 2]);

impl Shares {
    fn both(&self) -> [f64; 2] {
        self.0.map(|(hits, total)| hits as f64 / total as f64)
    }

    fn gap(&self) -> f64 {
        (self.both()[0] - self.both()[1]).abs()
    }

    fn after_is_lower(&self) -> bool {
        self.both()[1] < self.both()[0]
    }

    fn differ(&self) -> bool {
        self.gap() >= PRACTICAL_SHARE && shares_differ(self.0)
    }
}
