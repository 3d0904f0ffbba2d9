//! Keeps secrets out of what is stored and shown. Options are withheld unless they are known to be harmless, and free
//! text is searched for the forms that secrets take.

mod assignments;
mod hints;
mod json;
mod key_names;
mod known;
mod locations;
mod masking;
mod options;
mod passages;
mod shapes;
mod text;
mod values;

use std::sync::{Mutex, PoisonError};

use regex::Regex;
use serde_json::Value;

use self::json::Walk;
use self::known::KnownSecrets;
use self::text::Style;
use crate::flink::{Endpoint, LogFile};

#[expect(clippy::expect_used, reason = "the patterns are constants, and tests run each of them")]
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Remembers the secrets that it has masked, to mask them also where an exception repeats them bare.
#[derive(Default)]
pub struct Redactor {
    known: Mutex<KnownSecrets>,
}

impl Redactor {
    /// The answer to a REST path, or an attached log. One with nothing to hide is returned byte for byte.
    pub fn redact(&self, path: &str, body: String) -> String {
        if LogFile::is_attachment(path) {
            return self.redact_text(&body);
        }
        let holds_options = Self::holds_options(path);
        if !holds_options && (is_flame_graph(path, &body) || !json::is_worth_a_look(&body)) {
            return body;
        }
        let Ok(mut value) = serde_json::from_str::<Value>(&body) else { return self.redact_text(&body) };
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if Walk::redact(&mut value, holds_options, &mut known) { value.to_string() } else { body }
    }

    /// For free text, such as a log, whose lines all stay. Nothing is learnt from it: a word that only looked like a
    /// secret would be masked in every later answer.
    pub fn redact_text(&self, text: &str) -> String {
        let known = self.known.lock().unwrap_or_else(PoisonError::into_inner).clone();
        text::redact(text, Style::Prose, &known, &mut |_| ()).into_owned()
    }

    /// For a log too large to redact whole, which is redacted line by line as it is shown: this takes out beforehand
    /// the secrets that are known only by an earlier line.
    pub fn redact_passages(&self, log: Vec<u8>) -> Vec<u8> {
        passages::rewrite(log, |passage| self.redact_text(passage))
    }

    /// Whether the answers to this path are options, from which secrets are learnt.
    pub fn holds_options(path: &str) -> bool {
        use Endpoint::{ArchivedClusterOptions, ClusterOptions, JobOptions};
        matches!(Endpoint::parse(path), Some(ClusterOptions | ArchivedClusterOptions | JobOptions))
            || path.ends_with("/jobmanager/environment")
    }

    pub(super) fn remember(&self, secret: &str) {
        self.known.lock().unwrap_or_else(PoisonError::into_inner).learn(secret);
    }
}

/// It holds only the names of methods, and nests deeper than JSON is parsed here.
fn is_flame_graph(path: &str, body: &str) -> bool {
    path.contains("/flamegraph") && body.starts_with("{\"endTimestamp\"")
}
