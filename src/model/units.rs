use std::fmt;

use serde::{Deserialize, Serialize};

/// A length of time. Flink truncates every duration to whole milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Millis(pub u64);

impl Millis {
    pub const ZERO: Self = Self(0);

    pub fn saturating_add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    pub fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    /// Unrounded: "1,784 ms".
    pub fn exact(self) -> String {
        format!("{} ms", thousands(self.0))
    }

    /// Unrounded, in the largest unit that divides it, as a setting is written: "3 s", "10 min".
    pub fn as_setting(self) -> String {
        let units = [(3_600_000, "h"), (60_000, "min"), (1_000, "s")];
        match units.iter().find(|(unit_ms, _)| self.0 > 0 && self.0.is_multiple_of(*unit_ms)) {
            Some((unit_ms, unit)) => format!("{} {unit}", thousands(self.0 / unit_ms)),
            None => self.exact(),
        }
    }
}

impl fmt::Display for Millis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0.saturating_add(500) / 1_000;
        match self.0 {
            0..1_000 => write!(f, "{} ms", self.0),
            1_000..9_995 => write!(f, "{:.2} s", self.0 as f64 / 1e3),
            9_995..59_950 => write!(f, "{:.1} s", self.0 as f64 / 1e3),
            _ if seconds < 3_600 => write!(f, "{} min {} s", seconds / 60, seconds % 60),
            _ => write!(f, "{} h {} min", thousands(seconds / 3_600), seconds % 3_600 / 60),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 < 1_024 {
            return write!(f, "{} B", self.0);
        }
        let mut value = self.0 as f64 / 1_024.0;
        let mut unit = "KiB";
        for larger in ["MiB", "GiB", "TiB", "PiB"] {
            if value < 1_023.5 {
                break;
            }
            (value, unit) = (value / 1_024.0, larger);
        }
        if value < 99.95 { write!(f, "{value:.1} {unit}") } else { write!(f, "{value:.0} {unit}") }
    }
}

/// Milliseconds since the Unix epoch, on the JobManager's clock unless said otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Timestamp(pub i64);

impl Timestamp {
    /// On this machine's clock.
    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_millisecond())
    }

    /// Zero when `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Millis {
        Millis(u64::try_from(self.0.saturating_sub(earlier.0)).unwrap_or(0))
    }

    /// `None` outside the years that a calendar can show.
    pub fn to_calendar(self) -> Option<jiff::Timestamp> {
        jiff::Timestamp::from_millisecond(self.0).ok()
    }
}

pub type TimeRange = std::ops::RangeInclusive<Timestamp>;

/// "10,260"
pub fn thousands(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1_000), number % 1_000),
    }
}

/// "1 subtask", "2,052 subtasks"
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count as u64), if count == 1 { "" } else { "s" })
}

/// "12%"
pub fn percent(share: f32) -> String {
    format!("{:.0}%", share * 100.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_round_without_spilling_over_their_unit() {
        let shown =
            [0, 999, 2_270, 9_996, 59_949, 59_950, 119_700, 3_599_700, 7_380_000].map(|ms| Millis(ms).to_string());
        assert_eq!(
            shown,
            ["0 ms", "999 ms", "2.27 s", "10.0 s", "59.9 s", "1 min 0 s", "2 min 0 s", "1 h 0 min", "2 h 3 min"]
        );
    }

    #[test]
    fn settings_are_never_rounded() {
        let shown = [0, 1_500, 3_000, 90_000, 600_000].map(|ms| Millis(ms).as_setting());
        assert_eq!(shown, ["0 ms", "1,500 ms", "3 s", "90 s", "10 min"]);
    }

    #[test]
    fn sizes_use_binary_units() {
        let shown = [265, 1_024, 745_472, 1_048_575, 4_823_449].map(|bytes| Bytes(bytes).to_string());
        assert_eq!(shown, ["265 B", "1.0 KiB", "728 KiB", "1.0 MiB", "4.6 MiB"]);
    }
}
