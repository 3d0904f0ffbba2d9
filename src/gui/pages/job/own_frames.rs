use std::ops::Range;

use crate::analysis::frames::is_own_code;

/// The lines of a printed stack that are frames of the job's own code.
pub fn own_frames(printed: &str) -> Vec<Range<usize>> {
    let is_own = |line: &str| line.trim().strip_prefix("at ").is_some_and(is_own_code);
    printed.lines().enumerate().filter(|(_, line)| is_own(line)).map(|(n, _)| n..n + 1).collect()
}
