//! Finds the value that follows a secret's key in free text, however the two are joined.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::key_names::{HINTS, Secrecy, secrecy};
use super::masking::shifted;
use super::pattern;
use super::text::Style;
use super::values::{Setting, enclosed, extent, is_placeholder, is_plain_word, looks_generated};

/// A quote as it stands in text, in JSON inside JSON, and in HTML.
const QUOTE: &str = r#"(?:\\*["'`]|&quot;)"#;
/// How far around a key the signs of a query or a sentence are looked for.
const MAX_CONTEXT_BYTES: usize = 400;

/// What is looked at and then kept is looked at again for the next key, so that must not be a whole long line.
const MAX_DOUBTFUL_BYTES: usize = 1_000;

/// A secret's key, with the text around it.
struct Key<'a> {
    before: &'a str,
    name: &'a str,
    after: &'a str,
    secrecy: Secrecy,
    style: Style,
}

/// `lowered` is `text` in ASCII lower case.
pub fn find(text: &str, lowered: &str, style: Style, spans: &mut Vec<Range<usize>>) {
    static HINT: LazyLock<Regex> = LazyLock::new(|| pattern(HINTS));
    let is_of_a_key = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    let mut done = 0;
    while let Some(hint) = HINT.find_at(lowered, done) {
        let start = done + text[done..hint.start()].trim_end_matches(is_of_a_key).len();
        let end = text.len() - text[hint.end()..].trim_start_matches(is_of_a_key).len();
        let (name, after) = (&text[start..end], &text[end..]);
        done = end;
        // Most hints are in the frames of a stack trace, or in a word that ends a sentence.
        if after.starts_with(['(', '$']) || name.ends_with('.') {
            continue;
        }
        let Some(secrecy) = secrecy(name) else { continue };
        let after = if secrecy == Secrecy::Doubtful { head(after, MAX_DOUBTFUL_BYTES) } else { after };
        let before = &text[text.ceil_char_boundary(start.saturating_sub(MAX_CONTEXT_BYTES))..start];
        let key = Key { before: before.rsplit('\n').next().unwrap_or(before), name, after, secrecy, style };
        if let Some(value) = key.value() {
            let found = &after[value.clone()];
            if !is_placeholder(found) && (secrecy != Secrecy::Doubtful || looks_generated(found.trim())) {
                done = end + value.end;
                spans.push(shifted(value, end));
            }
        }
    }
}

fn head(text: &str, most_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(most_bytes)]
}

/// Every span is within `after`.
impl Key<'_> {
    fn value(&self) -> Option<Range<usize>> {
        let forms = [
            Self::in_xml,
            Self::named_value,
            Self::percent_encoded,
            Self::after_equals,
            Self::after_colon,
            Self::after_flag,
            Self::on_the_next_line,
            Self::in_a_pair,
            Self::in_words,
        ];
        forms.iter().find_map(|form| form(self))
    }

    /// `<key>…</key>`, `<entry key="key">…</entry>` and Hadoop's `<name>key</name><value>…</value>`.
    fn in_xml(&self) -> Option<Range<usize>> {
        static CONTENT: LazyLock<Regex> = LazyLock::new(|| {
            let to_value = r"\s*</(?:name|key)>(?:[^<]*<[a-z]+>[^<]*</[a-z]+>){0,3}?[^<]*<(?:value|string)>";
            pattern(&format!(r"^(?:{to_value}|{QUOTE}?>)(?:\s*<!\[CDATA\[(.*?)\]\]>|([^<]+)</)"))
        });
        let content = CONTENT.captures(self.after).filter(|_| !self.before.ends_with('/'))?;
        content.get(1).or(content.get(2)).map(|content| content.range())
    }

    /// `{"name":"key","value":"…"}`, and the same in YAML, in XML attributes and from `toString`.
    fn named_value(&self) -> Option<Range<usize>> {
        static JOINT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(&format!(r"^{QUOTE}?(?:[\s,]|\\n)+{QUOTE}?(?:Parameter)?[vV]alue{QUOTE}? *[:=] *"))
        });
        let joint = JOINT.find(self.after)?;
        Some(self.value_at(joint.end(), if joint.as_str().contains('\n') { Setting::Line } else { Setting::List }))
    }

    fn percent_encoded(&self) -> Option<Range<usize>> {
        static VALUE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^%3[dD]((?:[^\s&"'%]|%[^2\s]|%2[^6\s])+)"#));
        Some(VALUE.captures(self.after)?.get(1)?.range())
    }

    fn after_equals(&self) -> Option<Range<usize>> {
        static JOINT: LazyLock<Regex> =
            LazyLock::new(|| pattern(&format!(r"^{QUOTE}?\]?(?: +(?:=>|:?=) *|=> *|\\?= ?|\\u003[dD]|&#61;)")));
        let joint = JOINT.find(self.after)?;
        let rest = &self.after[joint.end()..];
        let is_literal = enclosed(rest).is_some();
        let is_comparison = rest.starts_with("= ") || (joint.as_str().contains(" =") && self.compares_columns(rest));
        let is_directory = matches!(self.name, "PWD" | "OLDPWD") && rest.starts_with('/');
        (is_literal || !(is_comparison || is_directory)).then(|| self.header_or_value_at(joint.end()))
    }

    /// `token = token0` in a query or its plan, where a secret would stand in quotes.
    fn compares_columns(&self, right_side: &str) -> bool {
        static IN_A_QUERY: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?:where|select|[cC]ondition|filter)=\[[^\]]*$|(?:^| )(?:WHERE|where|ON|on|AND|OR|WHEN) [(`]*$")
        });
        self.style == Style::Name
            || IN_A_QUERY.is_match(self.before)
            || right_side.strip_prefix(self.name).is_some_and(|rest| rest.starts_with('0'))
    }

    /// Also after the arrow of a Scala map. Both stand in ordinary sentences and in the names of tasks too.
    fn after_colon(&self) -> Option<Range<usize>> {
        static JOINT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"^(?:({QUOTE}) *)?(?::| :| ->)[ \t]*")));
        let joint = JOINT.captures(self.after)?;
        let (start, is_arrow) = (joint.get_match().end(), joint[0].contains("->"));
        let rest = head(&self.after[start..], MAX_CONTEXT_BYTES);
        let (first_word, is_quoted) = (&rest[extent(rest, Setting::Sentence)], enclosed(rest).is_some());
        if joint.get(1).is_some() && is_quoted {
            return Some(self.header_or_value_at(start));
        }
        let is_in_an_address =
            self.before.ends_with(['/', '@', ':']) || rest.starts_with("//") || rest.starts_with(':');
        let is_in_a_task_name = matches!(first_word, "Writer" | "Committer")
            || (is_arrow && !self.before.ends_with('(') && !self.before.ends_with(", "))
            || (self.style == Style::Name && !looks_generated(first_word));
        let ends_a_phrase = self.setting() == Setting::Sentence
            && self.secrecy != Secrecy::Password
            && is_plain_word(self.name)
            && self.name != "Authorization"
            && !matches!(first_word, "Basic" | "Bearer" | "Token")
            // A parser quotes the token that it stumbled over.
            && (!is_quoted || self.name == "token");
        let is_prose = (ends_a_phrase || self.is_a_class()) && is_plain_word(first_word);
        (!is_in_an_address && !is_in_a_task_name && !is_prose).then(|| self.header_or_value_at(start))
    }

    /// As in `SecretManager$InvalidToken: token has expired`.
    fn is_a_class(&self) -> bool {
        let simple_name = self.name.rsplit_once('.').map(|(_, last)| last.as_bytes());
        self.before.ends_with('$') || matches!(simple_name, Some([b'A'..=b'Z', b'a'..=b'z', ..]))
    }

    /// `--key …`, `--key;…` and `['--key', '…']`.
    fn after_flag(&self) -> Option<Range<usize>> {
        static JOINT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"^{QUOTE}?(?:[;,] *|[ \t]+)")));
        let joint = JOINT.find(self.after).filter(|_| self.name.starts_with('-'))?;
        let rest = &self.after[joint.end()..];
        let value = match enclosed(rest) {
            // Flink joins arguments with semicolons, and quotes those that hold one.
            None if joint.as_str() == ";" => 0..rest.find([';', '\n', '\r', '"']).unwrap_or(rest.len()),
            _ => extent(rest, if joint.as_str().contains(',') { Setting::List } else { Setting::Argument }),
        };
        (!value.is_empty() && !rest[value.clone()].starts_with("--")).then(|| shifted(value, joint.end()))
    }

    /// A flag on a line of its own, as in a YAML list and in Flink's log.
    fn on_the_next_line(&self) -> Option<Range<usize>> {
        static NEXT_LINE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"^["']?,?[ \t\\]*\r?\n(?:[^\n]*? - +|[ \t]*(?:- +)?)([^\r\n]+)"#));
        let line = NEXT_LINE.captures(self.after).filter(|_| self.name.starts_with('-'))?.get(1)?;
        let value = enclosed(line.as_str()).unwrap_or(0..line.len());
        (!line.as_str()[value.clone()].starts_with("--")).then(|| shifted(value, line.start()))
    }

    /// `(key,…)` and `put("key", "…")`, but not the columns of `(key, name)`.
    fn in_a_pair(&self) -> Option<Range<usize>> {
        static JOINT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"^(?:{QUOTE}, *|,)")));
        let opens = self.style == Style::Prose && self.before.trim_end_matches(['"', '\'', '\\']).ends_with('(');
        let start = JOINT.find(self.after).filter(|_| opens)?.end();
        (!self.after[start..].starts_with(' ')).then(|| self.value_at(start, Setting::List))
    }

    /// `PASSWORD '…'` and `the password is …`.
    fn in_words(&self) -> Option<Range<usize>> {
        static JOINT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[ \t]+(?:(?:is|was):? )?"));
        let start = JOINT.find(self.after).filter(|_| self.secrecy != Secrecy::Doubtful)?.end();
        let (rest, value) = (&self.after[start..], self.value_at(start, Setting::Sentence));
        let is_quoted = value.start > start && !rest.starts_with(['[', '{']);
        // After "token" comes what a parser stumbled over, or an id.
        let is_secret = self.secrecy == Secrecy::Password || self.name.to_ascii_lowercase().contains("secret");
        let is_marked = (is_quoted && self.secrecy == Secrecy::Password) || looks_generated(&self.after[value.clone()]);
        (is_secret && is_marked && self.style == Style::Prose && !self.before.ends_with('/')).then_some(value)
    }

    /// An HTTP header keeps its scheme, and may hold several fields that are all secret.
    fn header_or_value_at(&self, start: usize) -> Range<usize> {
        static SCHEME: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^(?i-u:basic|bearer|token|digest|negotiate|ntlm|oauth|apikey|sharedkey|aws4-hmac-sha256) +")
        });
        static FIELDS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"^[\w.-]+=(?:"[^"\n]*"|(?:;?[^\s,;"])+)(?:[,;] ?[\w.-]+=(?:"[^"\n]*"|(?:;?[^\s,;"])+))*"#)
        });
        let name = self.name.to_ascii_lowercase();
        let is_authorization = name.ends_with("authorization");
        let scheme = SCHEME.find(&self.after[start..]).filter(|_| is_authorization);
        let start = start + scheme.map_or(0, |scheme| scheme.end());
        match FIELDS.find(&self.after[start..]).filter(|_| is_authorization || name.ends_with("cookie")) {
            Some(fields) => shifted(fields.range(), start),
            None if scheme.is_some() => self.value_at(start, Setting::Sentence),
            // The first word may be the secret, or a scheme with the secret after it.
            None if is_authorization => self.value_at(start, Setting::Line),
            None => self.value_at(start, self.setting()),
        }
    }

    fn value_at(&self, start: usize, setting: Setting) -> Range<usize> {
        shifted(extent(&self.after[start..], setting), start)
    }

    fn setting(&self) -> Setting {
        let lead = self.before.trim_end_matches(['"', '\'', '\\']);
        let words = lead.trim_end();
        match () {
            () if self.name.starts_with('-') => Setting::Argument,
            () if lead.ends_with(['?', '&']) || lead.ends_with("&amp;") => Setting::Query,
            () if words.is_empty() || words == "export" || words.ends_with(['-', ':', '>']) => Setting::Line,
            () if words.ends_with(['{', '(', '[', ',', ';']) => Setting::List,
            () => Setting::Sentence,
        }
    }
}
