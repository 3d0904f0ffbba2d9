use serde::Deserialize;

use super::Error;
use crate::model::{Timestamp, thousands};

/// Of an answer in a file.
pub const MAX_ANSWER_BYTES: usize = 256 << 20;
/// The largest real answer, on the 32,768 subtasks that Flink allows an operator, is about 30 MiB and a million values.
pub const MAX_RECEIVED_BYTES: usize = 128 << 20;
const MAX_VALUES: usize = 3_000_000;
const MAX_MESSAGE_CHARS: usize = 300;

/// What Flink said to one request, already redacted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub path: String,
    /// On this machine's clock.
    pub fetched_at: Timestamp,
    pub http_status: u16,
    pub body: String,
}

impl Answer {
    /// Flink's error text, if that is what this is. An archive holds errors too, and serves them with a 200.
    pub fn error_text(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Errors {
            errors: Vec<String>,
        }
        let is_error = self.body.trim_start().strip_prefix('{')?.trim_start().starts_with("\"errors\"");
        let errors: Errors = is_error.then(|| serde_json::from_str(&self.body).ok())??;
        Some(errors.errors.join("\n"))
    }

    /// Flink words this in three ways, one for each checkpoint endpoint.
    pub fn says_checkpointing_is_not_enabled(&self) -> bool {
        self.error_text().is_some_and(|text| {
            text.lines().any(|line| {
                line.contains("Checkpointing") && (line.contains("not enabled") || line.contains("not been enabled"))
            })
        })
    }
}

pub(super) fn parse<'a, T: Deserialize<'a>>(answer: &'a Answer) -> Result<T, Error> {
    serde_json::from_str(&answer.body)
        .map_err(|error| Error::Unreadable { path: answer.path.clone(), cause: error.to_string() })
}

/// A parsed value takes far more memory than its two bytes of text. Nesting is limited by the parser itself.
pub fn check_value_count(path: &str, body: &[u8]) -> Result<(), Error> {
    if body.len() > MAX_VALUES && memchr::memchr3_iter(b',', b'[', b'{', body).nth(MAX_VALUES).is_some() {
        return Err(Error::TooLarge {
            path: path.to_owned(),
            limit: format!("{} values", thousands(MAX_VALUES as u64)),
        });
    }
    Ok(())
}

/// The one telling line of Flink's error text, which is often a whole stack trace.
pub(super) fn root_cause(text: &str) -> String {
    let mut lines = text.lines().map(str::trim);
    // An indented cause is that of a suppressed exception.
    let line = text
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("Caused by: "))
        .or_else(|| lines.clone().find(|line| line.contains("Exception: ")))
        .or_else(|| lines.next())
        .unwrap_or_default();
    let line: String = line
        .trim()
        .trim_start_matches("org.apache.flink.util.SerializedThrowable: ")
        .chars()
        .take(MAX_MESSAGE_CHARS)
        .collect();
    format!("{}.", line.trim_end_matches('.'))
}
