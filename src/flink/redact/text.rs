//! Free text: a trace, a log, a name.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::hints::Hints;
use super::known::KnownSecrets;
use super::masking::mask;
use super::{assignments, key_names, options, pattern, shapes};

/// A mask changes what stands before the next value, so a second pass may find more. Real text needs no third.
const MAX_PASSES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Prose,
    /// Of a job or an operator, or its plan: colons join names, and `=` compares columns.
    Name,
}

/// `on_secret` hears each that was found by its key or shape. Borrowed if nothing changes.
pub fn redact<'a>(text: &'a str, style: Style, known: &KnownSecrets, on_secret: &mut dyn FnMut(&str)) -> Cow<'a, str> {
    let mut text = match without_logged_options(text) {
        Some(rewritten) => Cow::Owned(rewritten),
        None => Cow::Borrowed(text),
    };
    for _ in 0..MAX_PASSES {
        let mut spans = find(&text, style);
        spans.iter().for_each(|span| on_secret(text[span.clone()].trim()));
        known.find(&text, &mut spans);
        match mask(&text, spans) {
            Cow::Owned(masked) => text = Cow::Owned(masked),
            Cow::Borrowed(_) => break,
        }
    }
    text
}

/// The secrets that are known by their key or shape.
pub fn find(text: &str, style: Style) -> Vec<Range<usize>> {
    static HINTS: LazyLock<Hints> = LazyLock::new(|| Hints::new(&[key_names::HINTS, shapes::HINTS]));
    let (lowered, mut spans) = (text.to_ascii_lowercase(), Vec::new());
    if HINTS.are_in(&lowered) {
        shapes::find(text, &mut spans);
        assignments::find(text, &lowered, style, &mut spans);
    }
    spans
}

/// Flink logs its whole configuration as it starts, and the rule for options holds there too. `None` if all stays.
fn without_logged_options(text: &str) -> Option<String> {
    static LOGGED: LazyLock<Regex> = LazyLock::new(|| {
        // In a log of JSON lines, the message ends before the next field.
        pattern(r#"(?m)configuration property: ([^\s,]+), (.+?)(?:" ?, ?"[\w.@]+" ?:.*|"\})?\r?$"#)
    });
    let (mut rewritten, mut done) = (String::new(), 0);
    for found in LOGGED.captures_iter(text) {
        let value = found.get(2)?;
        let stored = options::stored_value(&found[1], value.as_str());
        if stored != value.as_str() {
            rewritten.extend([&text[done..value.start()], &stored]);
            done = value.end();
        }
    }
    (done > 0).then(|| rewritten + &text[done..])
}
