//! Replaces the secrets that Flink's own masking misses, keeping their keys.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex, PoisonError};

use regex::{Captures, Regex};
use serde_json::Value;

/// The same as Flink's own mask.
const MASK: &str = "******";

/// A shorter value would match ordinary words in a stack trace.
const MIN_REMEMBERED_CHARS: usize = 6;

const SECRET_WORDS: &str = "password|passwd|passphrase|pwd|secret|token|credential|authorization|cookie|signature\
    |(?:api|access|account|private|service|encryption|license|shared|sas|keystore|master|auth)[-_.]?key\
    |auth[-_.]?params|basic[-_.]?auth|jaas[-_.]config|http[-_.]headers";

/// Keys that hold a secret word but only say how a secret is found or used.
const HARMLESS_ENDINGS: [&str; 7] = ["provider", "enabled", "class", "file", "path", "interval", "timeout"];

/// Fields that hold free text from exceptions, where a secret can stand without its key.
const TRACE_FIELDS: [&str; 7] =
    ["threadName", "stringifiedThreadInfo", "stacktrace", "root-exception", "exception", "failure_message", "errors"];

/// Fields that hold job and operator names, in which a colon is not an assignment.
const NAME_FIELDS: [&str; 5] = ["threadName", "name", "description", "taskName", "task"];

#[expect(clippy::expect_used, reason = "the patterns are constants, and tests run each of them")]
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Lets the large answers, which hold only numbers, pass without being parsed.
fn is_worth_a_look(text: &str) -> bool {
    // Plain words of some length are searched for many times faster than a pattern in either case.
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            "pass|pwd|secret|token|credential|auth|cookie|sig|sas|key|jaas|headers|bearer|exception|error|failure|akia|asia",
        )
    });
    text.contains('@') || WORDS.is_match(&text.to_ascii_lowercase())
}
static SECRET_KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i-u){SECRET_WORDS}|(?:^|[-_.])(?:pass|sig|sas)$")));

/// In each of these the group `secret` is masked. Where there is a group `key`, it must be a secret's key.
static IN_ANY_TEXT: LazyLock<[Regex; 11]> = LazyLock::new(|| {
    let key = format!(r"(?<key>[A-Za-z0-9_.-]*(?i-u:{SECRET_WORDS}|pass|sig)[A-Za-z0-9_.-]*)");
    let quoted = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*'|&quot;.*?&quot;|\\"(?:[^"\n])*\\""#;
    [
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?<secret>[^-]+)".to_owned(),
        r#"://[^ \t\n/:@"']*:(?:[0-9]+(?:[/?,;][^ \t\n]*)?(?:[ \t\n]|$)|(?<secret>[^ \t\n"']+)@)"#.to_owned(),
        r#"https?://(?<secret>[^ \t\n/:@"']+)@"#.to_owned(),
        format!(r"<{key}>(?<secret>[^<]+)</"),
format!(r"configuration property: {key}, (?<secret>[^\r\n]+)"),
        format!(r#"{key}%3[dD](?<secret>(?:[^ \t\n&"'%]|%[^2]|%2[^6])+)"#),
        r"jdbc:oracle:[a-z]+:[^ \t\n/@]+/(?<secret>[^ \t\n]+)@".to_owned(),
        r"(?:(?i-u:bearer)|(?i-u:authorization)[:= ]+(?i-u:basic)) (?<secret>[A-Za-z0-9._~+/=-]{8,})".to_owned(),
        r"(?-u:\b)(?<secret>(?:AKIA|ASIA)[A-Z0-9]{16})".to_owned(),
        format!(r#"(?:^|[ \t\n"'])(?:-D|--){key}[= ](?<secret>{quoted}|[^ \t\n]+)"#),
        format!(
            r#"{key}(?:(?:\\?["'`]|&quot;) *[:=]| *=) *(?<secret>{quoted}|\[[^\]\n]*\]|\{{[^}}\n]*\}}|[^ \t\n&;'"]*[^ \t\n&;'",)\]}}])"#
        ),
    ]
    .map(|source| pattern(&source))
});
static AFTER_A_COLON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i-u:{SECRET_WORDS})(?i-u:[-_.]?(?:key|id))?: *(?:Bearer |Basic )?(?<secret>[^ \t\n,/][^ \t\n,@]*)"
    ))
});

/// Remembers the secrets that it has masked, to mask them also where an exception repeats them bare.
#[derive(Default)]
pub struct Redactor {
    remembered: Mutex<BTreeSet<String>>,
}

impl Redactor {
    /// An answer with nothing to hide is returned byte for byte.
    pub fn redact(&self, _path: &str, body: String) -> String {
        if !is_worth_a_look(&body) {
            return body;
        }
        let mut remembered = self.remembered.lock().unwrap_or_else(PoisonError::into_inner);
        match serde_json::from_str::<Value>(&body) {
            Ok(mut value) => match redact_value("", &mut value, &mut remembered) {
                true => value.to_string(),
                false => body,
            },
            Err(_) => redact_text("errors", &body, &mut remembered).into_owned(),
        }
    }

    /// For free text, such as a log. Nothing is learnt from it: a word that only looked like a secret would be masked in every later answer.
    pub fn redact_text(&self, text: &str) -> String {
        let known = self.remembered.lock().unwrap_or_else(PoisonError::into_inner).clone();
        mask_known(mask_patterns("", text, &mut BTreeSet::new()), &known).into_owned()
    }

    pub(super) fn remember(&self, secret: &str) {
        remember(secret, &mut self.remembered.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

/// Says whether anything changed.
fn redact_value(field: &str, value: &mut Value, remembered: &mut BTreeSet<String>) -> bool {
    match value {
        Value::String(text) => {
            let redacted = redact_text(field, text, remembered);
            let changed = redacted != *text;
            if changed {
                *text = redacted.into_owned();
            }
            changed
        }
        Value::Array(items) => {
            items.iter_mut().fold(false, |changed, item| changed | redact_value(field, item, remembered))
        }
        Value::Object(members) => {
            // Configuration comes as a list of {"key": …, "value": …}.
            let option_key = members.get("key").and_then(Value::as_str).map(str::to_owned);
            members.iter_mut().fold(false, |changed, (name, member)| {
                let field = option_key.as_deref().filter(|_| name == "value").unwrap_or(name);
                changed | redact_value(field, member, remembered)
            })
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

fn redact_text<'a>(field: &str, text: &'a str, remembered: &mut BTreeSet<String>) -> Cow<'a, str> {
    if is_secret_key(field) && !text.is_empty() {
        remember(text, remembered);
        return Cow::Borrowed(MASK);
    }
    let text = mask_patterns(field, text, remembered);
    if TRACE_FIELDS.contains(&field) { mask_known(text, remembered) } else { text }
}

fn mask_patterns<'a>(field: &str, text: &'a str, remembered: &mut BTreeSet<String>) -> Cow<'a, str> {
    let (is_worth_it, mut text) = (is_worth_a_look(text), Cow::Borrowed(text));
    let mut apply = |pattern: &Regex, learnt: &mut BTreeSet<String>| {
        if let Cow::Owned(masked) = pattern.replace_all(&text, |found: &Captures<'_>| mask(found, learnt)) {
            text = Cow::Owned(masked);
        }
    };
    if is_worth_it {
        IN_ANY_TEXT.iter().for_each(|pattern| apply(pattern, remembered));
        if !NAME_FIELDS.contains(&field) {
            let mut learnt = BTreeSet::new();
            apply(&AFTER_A_COLON, &mut learnt);
            // After "Invalid token:" comes an ordinary word, such as the "expired" by which a failure is known.
            remembered.extend(
                learnt.into_iter().filter(|value| !value.trim_end_matches('.').chars().all(char::is_alphabetic)),
            );
        }
    }
    text
}

/// Of two secrets with the same start, the longer goes first.
fn mask_known<'a>(text: Cow<'a, str>, secrets: &BTreeSet<String>) -> Cow<'a, str> {
    secrets
        .iter()
        .rev()
        .fold(text, |text, secret| if text.contains(secret) { Cow::Owned(text.replace(secret, MASK)) } else { text })
}

/// The whole match, with its secret masked inside any quotes.
fn mask(found: &Captures<'_>, remembered: &mut BTreeSet<String>) -> String {
    let whole = found.get_match();
    let Some(secret) = found.name("secret").filter(|_| found.name("key").is_none_or(|key| is_secret_key(key.as_str())))
    else {
        return whole.as_str().to_owned();
    };
    let unquote =
        |(open, close): (&str, &str)| Some((open.len(), secret.as_str().strip_prefix(open)?.strip_suffix(close)?));
    let quotes = [("\"", "\""), ("'", "'"), ("[", "]"), ("{", "}"), ("\\\"", "\\\""), ("&quot;", "&quot;")];
    let (opening, bare) = quotes.into_iter().find_map(unquote).unwrap_or((0, secret.as_str()));
    remember(bare, remembered);
    let start = secret.start() - whole.start() + opening;
    format!("{}{MASK}{}", &whole.as_str()[..start], &whole.as_str()[start + bare.len()..])
}

fn is_secret_key(key: &str) -> bool {
    SECRET_KEY.is_match(key) && !HARMLESS_ENDINGS.iter().any(|ending| key.to_ascii_lowercase().ends_with(ending))
}

fn remember(secret: &str, remembered: &mut BTreeSet<String>) {
    if secret.len() >= MIN_REMEMBERED_CHARS && secret != MASK {
        remembered.insert(secret.to_owned());
    }
}
