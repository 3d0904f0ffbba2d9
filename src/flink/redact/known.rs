//! The secrets that were seen with their keys, and where a text repeats them bare.

use std::collections::BTreeSet;
use std::ops::Range;

use super::values::is_placeholder;
use crate::model::MASK;

/// A shorter value would match ordinary words in a stack trace.
const MIN_SECRET_BYTES: usize = 6;
/// From this length, letters mixed with digits or signs do not occur by chance, even inside a longer word.
const MIN_UNMISTAKABLE_BYTES: usize = 10;
/// Every trace is searched for each, and a job that fails for ever may bring a new token each time.
const MAX_SECRETS: usize = 2_000;
/// As passwords they hide nothing, and masking them would garble the very messages that are about them.
const COMMON_WORDS: [&str; 7] = ["password", "secret", "default", "checkpoint", "expired", "timeout", "failed"];

#[derive(Clone, Default)]
pub struct KnownSecrets(BTreeSet<String>);

impl KnownSecrets {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn learn(&mut self, secret: &str) {
        let is_common = COMMON_WORDS.iter().any(|word| secret.eq_ignore_ascii_case(word));
        if secret.len() >= MIN_SECRET_BYTES && !secret.contains(MASK) && !is_common && !is_placeholder(secret) {
            self.0.insert(secret.to_owned());
        }
    }

    /// What follows a key in free text may be an ordinary word.
    pub fn learn_from_text(&mut self, secret: &str) {
        if self.0.len() < MAX_SECRETS && !secret.chars().all(|c| c.is_alphabetic() || matches!(c, ' ' | '.')) {
            self.learn(secret);
        }
    }

    pub fn find(&self, text: &str, spans: &mut Vec<Range<usize>>) {
        for secret in self.0.iter().filter(|secret| text.contains(*secret)) {
            let is_unmistakable = is_unmistakable(secret);
            let places = text.match_indices(secret).map(|(start, _)| start..start + secret.len());
            spans.extend(places.filter(|place| is_unmistakable || stands_alone(text, place)));
        }
    }
}

fn is_unmistakable(secret: &str) -> bool {
    secret.len() >= MIN_UNMISTAKABLE_BYTES
        && secret.contains(char::is_alphabetic)
        && secret.contains(|c: char| !c.is_alphabetic() && !matches!(c, '.' | '-' | '_'))
}

/// The password `postgres` is not what stands in `org.postgresql`, `postgres-0.db`, `/lib/postgres` or `postgres://`.
fn stands_alone(text: &str, place: &Range<usize>) -> bool {
    fn continues(mut outwards: impl Iterator<Item = char>) -> bool {
        match outwards.next() {
            Some('.' | '-' | '/' | '$') => outwards.next().is_some_and(char::is_alphanumeric),
            next => next.is_some_and(|c| c.is_alphanumeric() || c == '_'),
        }
    }
    let (before, after) = (&text[..place.start], &text[place.end..]);
    !continues(before.chars().rev())
        && !continues(after.chars())
        && !after.starts_with("://")
        && !before.ends_with("://")
}
