//! A quick look for the words without which a text holds nothing to redact.

use memchr::memmem;
use regex::Regex;

use super::pattern;

/// A search for many words at once is only as fast as its shortest allows.
const MIN_JOINED_BYTES: usize = 3;

pub struct Hints {
    short: Vec<&'static str>,
    others: Regex,
}

impl Hints {
    /// Each list has words in lower case, with `|` between them.
    pub fn new(lists: &[&'static str]) -> Self {
        let words = lists.iter().flat_map(|list| list.split('|'));
        let (short, others): (Vec<&str>, Vec<&str>) = words.partition(|word| word.len() < MIN_JOINED_BYTES);
        Self { short, others: pattern(&others.join("|")) }
    }

    /// Lowering the text first is many times faster than a pattern in either case.
    pub fn are_in(&self, lowered: &str) -> bool {
        self.short.iter().any(|word| memmem::find(lowered.as_bytes(), word.as_bytes()).is_some())
            || self.others.is_match(lowered)
    }
}
