use regex::bytes::Regex;

use crate::model::Text;

/// What the user typed in a search field. Every word must be found, in either case.
pub struct Search(Vec<Regex>);

impl Search {
    pub fn new(typed: &str) -> Self {
        Self(typed.split_whitespace().filter_map(Text::pattern).collect())
    }

    /// Each word may be in any of the texts.
    pub fn finds<const N: usize>(&self, texts: [&str; N]) -> bool {
        self.0.iter().all(|word| texts.iter().any(|text| word.is_match(text.as_bytes())))
    }
}
