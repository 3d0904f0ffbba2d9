//! Where a value in free text ends, and what it looks like.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// How far past its first word a value in a list is followed, in search of its end.
const MAX_PHRASE_BYTES: usize = 200;
const MAX_WORD_BYTES: usize = 14;
const MIN_GENERATED_BYTES: usize = 8;

/// What a key stands in, which decides what ends a value without quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// `-Dkey=a&b`: a space.
    Argument,
    /// `?key=a&next=b`: a space, or the next parameter.
    Query,
    /// `failed with key=a again`: a space, or the next field.
    Sentence,
    /// `{key=a b, next=c}`: the next field or the closing bracket, and failing those a space.
    List,
    /// `key: a b` at the start of a line or message: the next field, or the end of the line.
    Line,
}

/// Inside the quotes or brackets that `text` starts with.
pub fn enclosed(text: &str) -> Option<Range<usize>> {
    static ENCLOSED: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r#""((?:[^"\\\n]|\\.)*)""#,
            r"(?:_UTF-16LE|[ubN])?'((?:[^'\\\n]|''|\\.)*)'",
            r"`([^`\n]*)`",
            r#"\\"((?:[^\\\n]|\\\\\\"|\\[^"\n])*)\\""#,
            r#"\\{3,}"([^\n]*?)\\{3,}""#,
            r"&quot;(.*?)&quot;",
            r"\[((?:[^\[\]\n]|\[[^\[\]\n]*\])*)(?:\](?:[^A-Za-z0-9]|$)|(?m:$))",
            r"\{((?:[^{}\n]|\{[^{}\n]*\})*)(?:\}(?:[^A-Za-z0-9]|$)|(?m:$))",
        ];
        pattern(&format!("^(?:{})", forms.join("|")))
    });
    ENCLOSED.captures(text)?.iter().skip(1).flatten().next().map(|inside| inside.range())
}

/// The value that `text` starts with.
pub fn extent(text: &str, setting: Setting) -> Range<usize> {
    enclosed(text).or_else(|| yaml_block(text)).unwrap_or_else(|| 0..bare_length(text, setting))
}

/// The indented lines after `|` or `>`.
fn yaml_block(text: &str) -> Option<Range<usize>> {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[|>][+-]?\r?\n( +)"));
    let indent = HEAD.captures(text)?.get(1)?;
    let lines = text[indent.start()..].split_inclusive('\n').take_while(|line| line.starts_with(indent.as_str()));
    Some(indent.start()..indent.start() + lines.map(str::len).sum::<usize>())
}

fn bare_length(text: &str, setting: Setting) -> usize {
    static NEXT_FIELD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"^(?:[&;, ] ?[A-Za-z_][A-Za-z0-9_.-]{0,80}=|[,;] [A-Za-z_][A-Za-z0-9_. -]{0,40}(?:: |=)|, ?\\?["'][A-Za-z0-9_.-]{1,80}\\?["'] ?:)"#,
        )
    });
    static NEXT_ARGUMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:;|,? )(?:--|-D)[A-Za-z]"));
    let (mut depth, mut first_space) = (0_usize, None);
    let trimmed = |end: usize| text[..end].trim_end_matches([' ', ',', ';']).len();
    for (at, c) in text.char_indices() {
        let (rest, after) = (&text[at..], &text[at + c.len_utf8()..]);
        let ends_a_word =
            || after.chars().next().is_none_or(|next| next.is_whitespace() || ",;:.)]}>\"'\\".contains(next));
        let starts_a_field = match (c, setting) {
            (_, Setting::Argument) => false,
            ('&', _) => setting == Setting::Query,
            (',', _) => setting != Setting::Query || after.starts_with(' '),
            _ => matches!(c, ';' | ' '),
        };
        let is_end = match c {
            '\n' | '\r' | '\t' => break,
            '(' | '[' | '{' => {
                depth += 1;
                false
            }
            ')' | ']' | '}' if depth > 0 => {
                depth -= 1;
                false
            }
            ')' | ']' | '}' | '"' | '\'' => ends_a_word(),
            '\\' => after.starts_with('"') || after.starts_with("n\\t"),
            '<' => after.starts_with('/') || after.starts_with("br"),
            '&' if rest.starts_with("&amp;") || rest.starts_with("&quot;") => true,
            ';' if setting == Setting::List && after.chars().next().is_none_or(char::is_whitespace) => true,
            ' ' | ',' | ';' if NEXT_ARGUMENT.is_match(rest) => true,
            _ => starts_a_field && NEXT_FIELD.is_match(rest),
        };
        if is_end || (c == ' ' && !matches!(setting, Setting::List | Setting::Line)) {
            return trimmed(at);
        }
        if c == ' ' && setting == Setting::List && at - *first_space.get_or_insert(at) > MAX_PHRASE_BYTES {
            break;
        }
    }
    trimmed(first_space.or_else(|| text.find(['\n', '\r', '\t'])).unwrap_or(text.len()))
}

/// It says that there is a secret, none, or where one is found.
pub fn is_placeholder(value: &str) -> bool {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:(?i-u:[\[<(]?(?:null|none|true|false|yes|no|hidden|redacted|masked|empty|not set)[\]>)]?)|\$\{[A-Za-z0-9_.]+\}|[*?]*|SIMPLE|KERBEROS|PROXY|TOKEN)$",
        )
    });
    PLACEHOLDER.is_match(value)
}

/// Such as "expired", "Writer" or "EOF", or only punctuation.
pub fn is_plain_word(value: &str) -> bool {
    let word = value.trim_matches(|c: char| !c.is_alphanumeric());
    let all_after_the_first = |is_case: fn(char) -> bool| word.chars().skip(1).all(is_case);
    word.len() <= MAX_WORD_BYTES
        && word.chars().all(char::is_alphabetic)
        && (all_after_the_first(char::is_lowercase) || all_after_the_first(char::is_uppercase))
}

/// Letters and digits in one word of some length, as keys and tokens have them.
pub fn looks_generated(value: &str) -> bool {
    value.len() >= MIN_GENERATED_BYTES
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(char::is_alphabetic)
        && !value.contains([' ', '(', '<'])
}
