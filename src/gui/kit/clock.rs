use jiff::tz::TimeZone;

use crate::model::Timestamp;

/// Shows instants in local time or UTC.
#[derive(Clone)]
pub struct Clock(TimeZone);

impl Clock {
    pub fn new(utc: bool) -> Self {
        Self(if utc { TimeZone::UTC } else { TimeZone::system() })
    }

    /// "12:54:15"
    pub fn time(&self, at: Timestamp) -> String {
        self.format(at, "%H:%M:%S")
    }

    /// With the date too, unless it is on the same day as `now`.
    pub fn near(&self, at: Timestamp, now: Timestamp) -> String {
        if self.same_day(at, now) { self.time(at) } else { self.format(at, "%b %-d %H:%M:%S") }
    }

    /// "12:54" on the same day as `now`, and otherwise "Jan 2".
    pub fn brief(&self, at: Timestamp, now: Timestamp) -> String {
        self.format(at, if self.same_day(at, now) { "%H:%M" } else { "%b %-d" })
    }

    /// "Jan 2 12:54"
    pub fn day_and_minute(&self, at: Timestamp) -> String {
        self.format(at, "%b %-d %H:%M")
    }

    /// "2027-01-02 12:54:15 UTC"
    pub fn full(&self, at: Timestamp) -> String {
        self.format(at, "%Y-%m-%d %H:%M:%S %Z")
    }

    pub fn same_day(&self, a: Timestamp, b: Timestamp) -> bool {
        let day = |at: Timestamp| at.to_calendar().map(|time| self.0.to_datetime(time).date());
        day(a) == day(b)
    }

    fn format(&self, at: Timestamp, pattern: &str) -> String {
        at.to_calendar().map_or_else(
            || "unknown".to_owned(),
            |time| time.to_zoned_datetime(self.0.clone()).strftime(pattern).to_string(),
        )
    }
}
