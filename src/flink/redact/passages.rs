//! The stretches of a log in which a secret may stand on another line than what gives it away.

use std::ops::Range;

use memchr::{memchr, memmem, memrchr};

const OPENINGS: [&str; 3] = ["PRIVATE KEY", "Program Arguments:", "<name>"];
/// How far a key, a list of arguments or an XML property is followed from its opening.
const MAX_PASSAGE_BYTES: usize = 32 << 10;

/// In place, because a log may be too large to hold twice.
pub fn rewrite(mut log: Vec<u8>, redact: impl Fn(&str) -> String) -> Vec<u8> {
    let changes: Vec<(Range<usize>, String)> = (find(&log).into_iter())
        .filter_map(|range| {
            let passage = String::from_utf8_lossy(&log[range.clone()]);
            Some(redact(&passage)).filter(|redacted| *redacted != passage).map(|redacted| (range, redacted))
        })
        .collect();
    if changes.is_empty() {
        return log;
    }
    // With the log moved up by all that it may grow, writing never overtakes reading.
    let growth: usize = changes.iter().map(|(range, redacted)| redacted.len().saturating_sub(range.len())).sum();
    log.reserve_exact(growth);
    log.splice(0..0, std::iter::repeat_n(0, growth));
    let (mut read, mut written) = (growth, 0);
    for (range, redacted) in changes {
        log.copy_within(read..growth + range.start, written);
        written += growth + range.start - read;
        log[written..written + redacted.len()].copy_from_slice(redacted.as_bytes());
        (read, written) = (growth + range.end, written + redacted.len());
    }
    log.drain(written..read);
    log
}

/// Whole lines, in order and apart.
fn find(log: &[u8]) -> Vec<Range<usize>> {
    let mut openings: Vec<usize> = OPENINGS.iter().flat_map(|opening| memmem::find_iter(log, opening)).collect();
    openings.sort_unstable();
    let line_end = |from: usize| log.get(from..).and_then(|rest| memchr(b'\n', rest)).map_or(log.len(), |n| from + n);
    let mut passages: Vec<Range<usize>> = Vec::new();
    for opening in openings {
        let reach = opening + MAX_PASSAGE_BYTES;
        match passages.last_mut() {
            Some(last) if reach <= last.end => {}
            Some(last) if opening <= last.end => last.end = line_end(reach),
            _ => passages.push(memrchr(b'\n', &log[..opening]).map_or(0, |newline| newline + 1)..line_end(reach)),
        }
    }
    passages
}
