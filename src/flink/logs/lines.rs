//! A log's lines in time. They are written in the server's zone, which they usually do not name.

use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;

use super::file::LogFile;
use crate::model::{Text, TimeRange, Timestamp};

/// No stack trace is longer.
const MAX_ENTRY_LINES: usize = 5_000;
/// Every zone is a whole number of these from UTC.
const ZONE_STEP_MS: i64 = 900_000;
const MAX_OFFSET_MS: i64 = 14 * 3_600_000;
/// How much later than the listing's time of its file the last line can be: it is downloaded afterwards.
const LAST_LINE_LAG_MS: RangeInclusive<i64> = -5_000..=120_000;

#[expect(clippy::expect_used, reason = "the pattern is a constant, and tests run it")]
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    let lead = r#"(?:\[?[A-Z ]{0,6}\]? ?\[?|\{"@?time\w*": ?")"#;
    let stamp = r"(?<civil>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?)(?<zone>Z|[+-]\d\d:?\d\d)?";
    Regex::new(&format!("(?-u)^{lead}{stamp}")).expect("a valid pattern")
});

/// How the zone of a log's times is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// Each line names its own.
    Written,
    /// From its last line and the time of its file.
    Measured(i64),
    /// The JobManager's, without summer time; or else UTC.
    Assumed(i64),
    /// No line has a date and a time.
    Untimed,
}

pub struct Log {
    pub file: LogFile,
    pub text: Arc<Text>,
    pub zone: Zone,
}

/// The time as it is written, taken for UTC, and whether that is so.
pub(super) fn stamp(line: &[u8]) -> Option<(i64, bool)> {
    let found = STAMP.captures(line)?;
    let part = |name: &str| Some(String::from_utf8_lossy(found.name(name)?.as_bytes()));
    let time: jiff::Timestamp = format!("{}{}", part("civil")?, part("zone").unwrap_or("Z".into())).parse().ok()?;
    Some((time.as_millisecond(), part("zone").is_some()))
}

impl Log {
    pub fn new(file: LogFile, bytes: Vec<u8>, jobmanager_offset_ms: Option<i64>) -> Self {
        let mut log = Self { file, text: Arc::new(Text::new(bytes)), zone: Zone::Untimed };
        log.zone = match log.stamp_up_to(log.text.line_count().saturating_sub(1)) {
            None => Zone::Untimed,
            Some((_, true)) => Zone::Written,
            Some((last_ms, false)) => {
                (log.file.attached_offset_ms().or(measured_offset_ms(last_ms, &log.file.modified_at)))
                    .map_or(Zone::Assumed(jobmanager_offset_ms.unwrap_or(0)), Zone::Measured)
            }
        };
        log
    }

    fn own_stamp(&self, line: usize) -> Option<(i64, bool)> {
        stamp(self.text.bytes(line..line + 1))
    }

    fn stamp_up_to(&self, line: usize) -> Option<(i64, bool)> {
        (0..=line).rev().take(MAX_ENTRY_LINES).find_map(|line| self.own_stamp(line))
    }

    /// Of the entry that the line belongs to.
    pub fn time_of(&self, line: usize) -> Option<Timestamp> {
        Some(Timestamp(match (self.stamp_up_to(line)?, self.zone) {
            ((ms, false), Zone::Measured(offset_ms) | Zone::Assumed(offset_ms)) => ms.saturating_sub(offset_ms),
            ((ms, _), _) => ms,
        }))
    }

    /// From its first entry to its last.
    pub fn span(&self) -> Option<TimeRange> {
        let first = (0..self.text.line_count().min(MAX_ENTRY_LINES)).find(|&line| self.own_stamp(line).is_some())?;
        Some(self.time_of(first)?..=self.time_of(self.text.line_count() - 1)?)
    }

    /// The line, with the stack trace after it.
    pub fn entry_at(&self, line: usize) -> Range<usize> {
        let rest = (line + 1..self.text.line_count()).take(MAX_ENTRY_LINES);
        line..line + 1 + rest.take_while(|&line| self.own_stamp(line).is_none()).count()
    }

    /// Empty, at the place where they would be, if nothing was logged then.
    pub fn lines_during(&self, range: &TimeRange) -> Range<usize> {
        let first_after = |time: Timestamp| {
            let mut open = 0..self.text.line_count();
            while !open.is_empty() {
                let middle = open.start.midpoint(open.end);
                open = if self.time_of(middle) <= Some(time) { middle + 1..open.end } else { open.start..middle };
            }
            open.start
        };
        first_after(Timestamp(range.start().0.saturating_sub(1)))..first_after(*range.end())
    }
}

/// `None` unless every file that fits gives the same answer.
fn measured_offset_ms(last_line_ms: i64, modified_at: &[Timestamp]) -> Option<i64> {
    let mut offsets = modified_at.iter().filter_map(|modified| {
        let ahead_ms =
            last_line_ms.checked_sub(modified.0).filter(|ms| ms.unsigned_abs() <= 2 * MAX_OFFSET_MS as u64)?;
        let offset_ms = (ahead_ms + ZONE_STEP_MS / 2).div_euclid(ZONE_STEP_MS) * ZONE_STEP_MS;
        (offset_ms.abs() <= MAX_OFFSET_MS && LAST_LINE_LAG_MS.contains(&(ahead_ms - offset_ms))).then_some(offset_ms)
    });
    offsets.next().filter(|&first| offsets.all(|other| other == first))
}
