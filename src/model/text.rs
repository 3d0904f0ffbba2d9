use std::borrow::Cow;
use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

/// Lines are found by 32-bit offsets, which keeps the index of a large log small.
pub const MAX_TEXT_BYTES: usize = 2 << 30;

/// A log or a stack trace, of any size and not necessarily valid UTF-8, with its lines indexed.
#[derive(Debug, Default)]
pub struct Text {
    bytes: Vec<u8>,
    line_starts: Vec<u32>,
}

impl Text {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        let starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', &bytes).map(|newline| newline + 1));
        let line_starts =
            starts.filter(|&start| start < bytes.len()).map_while(|start| start.try_into().ok()).collect();
        Self { bytes, line_starts }
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    /// Where the line starts. Past the last, that is the end.
    pub fn offset_of(&self, line: usize) -> usize {
        self.line_starts.get(line).map_or(self.bytes.len(), |&start| start as usize)
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start as usize <= offset).saturating_sub(1)
    }

    /// Without the last line's ending.
    pub fn bytes(&self, lines: Range<usize>) -> &[u8] {
        self.bytes.get(self.offset_of(lines.start)..self.offset_of(lines.end)).unwrap_or_default().trim_ascii_end()
    }

    pub fn lines(&self, lines: Range<usize>) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(lines))
    }

    pub fn line(&self, line: usize) -> Cow<'_, str> {
        self.lines(line..line + 1)
    }

    /// Matches `query` as it stands, in either case. `None` when there is nothing to look for.
    pub fn pattern(query: &str) -> Option<Regex> {
        RegexBuilder::new(&regex::escape(query)).case_insensitive(true).build().ok().filter(|_| !query.is_empty())
    }

    /// The lines with a match, in order.
    pub fn matching(&self, pattern: &Regex) -> impl Iterator<Item = usize> {
        let next = move |from: usize| {
            let found =
                pattern.find_at(&self.bytes, Some(self.offset_of(from)).filter(|_| from < self.line_count())?)?;
            Some(if found.start() < self.offset_of(from + 1) { from } else { self.line_at(found.start()) })
        };
        std::iter::successors(next(0), move |&line| next(line + 1))
    }
}
