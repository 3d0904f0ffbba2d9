//! Puts the mask in the place of what was found.

use std::borrow::Cow;
use std::ops::Range;

use crate::model::MASK;

/// Spans may overlap. Each line of one gets its own mask, so that line numbers hold. Borrowed if nothing changes.
pub fn mask(text: &str, mut spans: Vec<Range<usize>>) -> Cow<'_, str> {
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, span| {
        let overlaps = next.start <= span.end;
        if overlaps {
            span.end = span.end.max(next.end);
        }
        overlaps
    });
    let (mut masked, mut done) = (String::new(), 0);
    for span in spans {
        let mut line_start = span.start;
        for line in text[span].split_inclusive('\n') {
            let secret = line.trim();
            if !secret.is_empty() && secret != MASK {
                let start = line_start + line.len() - line.trim_start().len();
                masked.extend([&text[done..start], MASK]);
                done = start + secret.len();
            }
            line_start += line.len();
        }
    }
    if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[done..]) }
}

/// The same span, in a text that starts `by` bytes earlier.
pub fn shifted(span: Range<usize>, by: usize) -> Range<usize> {
    span.start + by..span.end + by
}
