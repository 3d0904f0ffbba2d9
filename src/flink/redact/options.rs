//! An option's value is stored only if it is known to be harmless.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::key_names::{Secrecy, secrecy};
use super::known::KnownSecrets;
use super::masking::mask;
use super::text::{self, Style};
use super::values::looks_generated;
use super::{locations, pattern};
use crate::model::MASK;

pub fn stored_value<'a>(key: &str, value: &'a str) -> Cow<'a, str> {
    if is_harmless(key) {
        stored_location(value)
    } else if key.starts_with("env.java.opts") || key.starts_with("env.java.default-opts") {
        static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:"[^"]*"?|'[^']*'?|[^\s"'])+"#));
        ARGUMENT.replace_all(value, |found: &Captures<'_>| stored_jvm_argument(&found[0]).into_owned())
    } else if value.is_empty() || (is_plain(value) && secrecy(key).is_none()) {
        Cow::Borrowed(value)
    } else {
        Cow::Borrowed(MASK)
    }
}

/// A real key is one word. What follows that is masked as in free text, or wholly if the word is a secret's key.
pub fn stored_key(key: &str) -> Cow<'_, str> {
    match key.split_once([' ', ':']).filter(|(word, _)| !word.contains('=') && secrecy(word).is_some()) {
        Some((word, _)) => Cow::Owned(format!("{}{MASK}", &key[..=word.len()])),
        None => mask(key, text::find(key, Style::Prose)),
    }
}

/// Without credentials or a query, nor anything that would be masked in free text.
pub fn stored_location(value: &str) -> Cow<'_, str> {
    let located = mask(value, locations::find(value));
    let masked = mask(&located, text::find(&located, Style::Name));
    // A password that looked like a port may only now show its user for one.
    Cow::Owned(mask(&masked, locations::find(&masked)).into_owned())
}

/// The JVM's own switches stay, because the collector and its limits are evidence. A property is an option.
pub fn stored_jvm_argument(argument: &str) -> Cow<'_, str> {
    static SWITCH: LazyLock<Regex> = LazyLock::new(|| {
        let modules = r"--add-(?:opens|exports)=[a-z.]+/[a-z0-9.]+=ALL-UNNAMED";
        pattern(&format!(
            r"^(?:-X(?:m[snx]|ss)[0-9]+[kKmMgG]?|-XX:[+-][A-Za-z0-9]+|-server|-ea|-verbose:[a-z]+|{modules})$"
        ))
    });
    static ASSIGNMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?s)^(-D|-XX:|-javaagent:|-agentlib:)([A-Za-z0-9_.$/-]+)=(.*)$"));
    match ASSIGNMENT.captures(argument).map(|found| found.extract()) {
        // Arguments inside arguments could nest without end.
        Some((_, [lead, key, _])) if key.starts_with("env.java.") => Cow::Owned(format!("{lead}{key}={MASK}")),
        Some((_, [lead, key, value])) => Cow::Owned(format!("{lead}{key}={}", stored_value(key, value))),
        None => Cow::Borrowed(if SWITCH.is_match(argument) { argument } else { MASK }),
    }
}

/// Only what is a secret for certain: a topic's name is withheld too, and must stay readable in a trace.
pub fn learn_secrets(key: &str, value: &str, known: &mut KnownSecrets) {
    let is_secret = |secrecy: Secrecy| secrecy != Secrecy::Doubtful || looks_generated(value);
    if !is_harmless(key) && secrecy(key).is_some_and(is_secret) {
        known.learn(value);
    }
    text::find(value, Style::Prose).into_iter().for_each(|span| known.learn(value[span].trim()));
}

fn is_harmless(key: &str) -> bool {
    static KEYS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        include_str!("harmless_options.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect()
    });
    static FAMILIES: LazyLock<Vec<(&str, &str)>> =
        LazyLock::new(|| KEYS.iter().filter_map(|key| key.split_once('*')).collect());
    let is_member = |&(start, end): &(&str, &str)| {
        key.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)).is_some_and(|part| !part.contains('.'))
    };
    KEYS.contains(key) || FAMILIES.iter().any(is_member)
}

/// A number that fits a Java long, a boolean, or a duration or size as Flink reads them.
fn is_plain(value: &str) -> bool {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"[+-]?[0-9]{1,19}(?:\.[0-9]{1,19})?(?:e[+-]?[0-9]{1,2})?";
        let time = "[nµum]?s|m|h|d|(?:nano|micro|milli)(?:second)?s?|(?:sec|second|min|minute|hour|day)s?";
        let size = "b|bytes|[kmgt]i?b?|(?:kibi|mebi|gibi|tebi)bytes";
        let iso_duration = r"p(?:[0-9]{1,9}d|(?:[0-9]{1,9}d)?t(?:[0-9.]{1,12}[hms]){1,3})";
        pattern(&format!("(?i)^(?:true|false|{iso_duration}|{number} *(?:{time}|{size})?)$"))
    });
    PLAIN.is_match(value.trim())
}
