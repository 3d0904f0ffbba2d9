use serde::{Deserialize, Serialize};

use super::Millis;

/// Flink truncates each value separately and mixes two clocks, so a few ms of excess prove nothing.
const ROUNDING_SLACK: Millis = Millis(5);

/// Below this, alignment that outlasts a snapshot is explained by the untimed steps around it.
const UNTIMED_SLACK: Millis = Millis(250);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Trigger,
    Align,
    Sync,
    Async,
    Ack,
}

impl Phase {
    /// In the order in which they happen.
    pub const ALL: [Self; 5] = [Self::Trigger, Self::Align, Self::Sync, Self::Async, Self::Ack];

    pub fn name(self) -> &'static str {
        match self {
            Self::Trigger => "trigger",
            Self::Align => "align",
            Self::Sync => "sync",
            Self::Async => "async",
            Self::Ack => "ack",
        }
    }

    /// 0xRRGGBB, told apart by colour-blind users too, and the same in the window and in reports.
    pub fn rgb(self) -> u32 {
        match self {
            Self::Trigger => 0x7c8da6,
            Self::Align => 0xe69f00,
            Self::Sync => 0xcc79a7,
            Self::Async => 0x56b4e9,
            Self::Ack => 0x009e73,
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Trigger => "Trigger: waiting for the first barrier. It includes every delay upstream.",
            Self::Align => "Align: waiting for the other barriers before the snapshot.",
            Self::Sync => "Sync: taking the snapshot, with processing stopped.",
            Self::Async => {
                "Async: uploading while processing goes on. With unaligned checkpoints it also waits for barriers."
            }
            Self::Ack => {
                "Ack: not timed by Flink. The acknowledgement, any flush before the barrier, and waiting hidden by a clock that is behind."
            }
        }
    }
}

/// How long each phase took; `None` where that is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Phases(pub(super) [Option<Millis>; 5]);

impl Phases {
    pub fn get(&self, phase: Phase) -> Option<Millis> {
        self.0[phase as usize]
    }

    /// Unknown when there are no parts.
    pub fn sum_of(parts: impl Iterator<Item = (Phase, Millis)>) -> Self {
        parts.fold(Self::default(), |Self(sums), (phase, time)| {
            let mut sums = sums.map(Option::unwrap_or_default);
            sums[phase as usize] = sums[phase as usize].saturating_add(time);
            Self(sums.map(Some))
        })
    }

    /// The known phases laid end to end, as (phase, start, length).
    pub fn spans(&self) -> impl Iterator<Item = (Phase, Millis, Millis)> {
        Phase::ALL.into_iter().filter_map(|phase| Some((phase, self.get(phase)?))).scan(
            Millis::ZERO,
            |end, (phase, length)| {
                let start = std::mem::replace(end, end.saturating_add(length));
                Some((phase, start, length))
            },
        )
    }

    pub fn known_total(&self) -> Millis {
        total(self.0)
    }

    /// How long after the trigger its snapshot began: trigger + align.
    pub fn snapshot_start(&self) -> Option<Millis> {
        Some(self.get(Phase::Trigger)?.saturating_add(self.get(Phase::Align)?))
    }

    /// Time in which the subtask held back records: align + sync.
    pub fn blocking(&self) -> Option<Millis> {
        Some(self.get(Phase::Align)?.saturating_add(self.get(Phase::Sync)?))
    }
}

/// Flink's own numbers for one subtask, uncut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timings {
    pub end_to_end: Millis,
    pub start_delay: Option<Millis>,
    pub alignment: Option<Millis>,
    pub sync: Option<Millis>,
    pub asynchronous: Option<Millis>,
}

/// When a subtask takes its snapshot, relative to its barriers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlignmentMode {
    /// After the last barrier.
    Aligned,
    /// At the first barrier; alignment then runs beside the snapshot.
    Unaligned,
    /// Aligned until this long after the trigger, then unaligned.
    TimesOutAfter(Millis),
    /// It went unaligned, after a timeout that may be zero and that Flink does not report.
    UnreportedTimeout,
}

/// A subtask's end-to-end time, divided into phases that never exceed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Breakdown {
    pub phases: Phases,
    /// Alignment that ran beside the snapshot, from the end of the align phase.
    pub overlapped_alignment: Millis,
    /// Flink does not report when a timed-out alignment switched to unaligned.
    pub align_is_estimate: bool,
    /// The least by which the TaskManager's clock must be ahead; trigger was cut by this much.
    pub clock_ahead: Option<Millis>,
}

impl Breakdown {
    /// The phases add up to exactly the end-to-end time.
    pub fn of_acknowledged(timings: Timings, mode: AlignmentMode) -> Self {
        let mut breakdown = Self::of_aborted(timings, mode);
        breakdown.phases.0[Phase::Ack as usize] =
            Some(timings.end_to_end.saturating_sub(breakdown.phases.known_total()));
        breakdown
    }

    /// The subtask never acknowledged, so the time that is left belongs to no phase.
    pub fn of_aborted(timings: Timings, mode: AlignmentMode) -> Self {
        let serial = timings.alignment.map(|alignment| serial_alignment(alignment, timings, mode));
        let mut left = timings.end_to_end;
        let mut fit = |wanted: Option<Millis>| {
            let granted = wanted?.min(left);
            left = left.saturating_sub(granted);
            Some(granted)
        };
        // Start delay is the only value that mixes two clocks, so it is served last.
        let (sync, asynchronous) = (fit(timings.sync), fit(timings.asynchronous));
        let (align, trigger) = (fit(serial), fit(timings.start_delay));

        let trigger_cut = timings.start_delay.unwrap_or_default().saturating_sub(trigger.unwrap_or_default());
        let overlapped_alignment = timings.alignment.unwrap_or_default().saturating_sub(serial.unwrap_or_default());
        let may_switch = match mode {
            AlignmentMode::Aligned | AlignmentMode::Unaligned => false,
            AlignmentMode::TimesOutAfter(_) => true,
            AlignmentMode::UnreportedTimeout => serial > Some(Millis::ZERO),
        };
        Self {
            phases: Phases([trigger, align, sync, asynchronous, None]),
            overlapped_alignment,
            align_is_estimate: may_switch && overlapped_alignment > Millis::ZERO,
            clock_ahead: (trigger_cut > ROUNDING_SLACK).then_some(trigger_cut),
        }
    }
}

/// The part of `alignment` that ran before the snapshot.
fn serial_alignment(alignment: Millis, timings: Timings, mode: AlignmentMode) -> Millis {
    let snapshot = total([timings.sync, timings.asynchronous]);
    let start_delay = timings.start_delay.unwrap_or_default();
    let estimate = match mode {
        AlignmentMode::Aligned => return alignment,
        AlignmentMode::Unaligned => return Millis::ZERO,
        AlignmentMode::TimesOutAfter(timeout) => timeout.saturating_sub(start_delay).min(alignment),
        // Async cannot end before the last barrier, so alignment that outlasts the snapshot preceded it.
        AlignmentMode::UnreportedTimeout => {
            Some(alignment.saturating_sub(snapshot)).filter(|&lead| lead > UNTIMED_SLACK).unwrap_or_default()
        }
    };
    // An estimate never displaces a measurement.
    estimate.min(timings.end_to_end.saturating_sub(start_delay.saturating_add(snapshot)))
}

fn total(parts: impl IntoIterator<Item = Option<Millis>>) -> Millis {
    parts.into_iter().flatten().fold(Millis::ZERO, Millis::saturating_add)
}
