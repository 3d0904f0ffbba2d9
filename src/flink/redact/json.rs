//! Gives each value of a JSON answer to the rule for its kind.

use std::sync::LazyLock;

use serde_json::{Map, Value};

use super::hints::Hints;
use super::key_names::{self, Secrecy, secrecy};
use super::known::KnownSecrets;
use super::text::{self, Style};
use super::values::looks_generated;
use super::{options, shapes};
use crate::model::MASK;

/// Fields that hold free text from exceptions, where a secret can stand without its key.
const TRACE_FIELDS: [&str; 7] =
    ["threadName", "stringifiedThreadInfo", "stacktrace", "root-exception", "exception", "failure_message", "errors"];
/// Fields that hold the names of jobs and operators, and their plans.
const NAME_FIELDS: [&str; 5] = ["threadName", "name", "description", "taskName", "task"];
const LOCATION_FIELDS: [&str; 2] = ["external_path", "classpath"];

/// Lets the large answers, which hold only numbers, pass without being parsed.
pub fn is_worth_a_look(body: &str) -> bool {
    static HINTS: LazyLock<Hints> = LazyLock::new(|| {
        Hints::new(&[key_names::HINTS, shapes::HINTS, "exception|error|failure|trace|thread|://|property"])
    });
    HINTS.are_in(&body.to_ascii_lowercase())
}

pub struct Walk<'a> {
    holds_options: bool,
    known: &'a mut KnownSecrets,
    has_changed: bool,
}

impl<'a> Walk<'a> {
    /// Says whether anything changed.
    pub fn redact(answer: &mut Value, holds_options: bool, known: &'a mut KnownSecrets) -> bool {
        let known_before = known.count();
        let mut walk = Self { holds_options, known, has_changed: false };
        walk.value("", answer);
        // A secret may stand bare before the place that gives it away.
        if walk.known.count() > known_before {
            walk.value("", answer);
        }
        walk.has_changed
    }

    fn value(&mut self, field: &str, value: &mut Value) {
        match value {
            Value::String(text) => self.text(field, text),
            Value::Array(items) => self.list(field, items),
            Value::Object(members) if self.holds_options && matches!(field, "user-config" | "environment") => {
                self.option_map(members)
            }
            Value::Object(members) => self.object(members),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    fn list(&mut self, field: &str, items: &mut [Value]) {
        let mut flag: Option<String> = None;
        for item in items {
            let next_flag = item.as_str().filter(|text| text.starts_with('-') && !text.contains(['=', ' ']));
            let next_flag = next_flag.map(str::to_owned);
            self.value(
                flag.as_deref().filter(|flag| next_flag.is_none() && secrecy(flag).is_some()).unwrap_or(field),
                item,
            );
            flag = next_flag;
        }
    }

    fn object(&mut self, members: &mut Map<String, Value>) {
        let label = ["key", "name"].iter().find_map(|field| members.get(*field)?.as_str());
        let label = label.filter(|_| members.contains_key("value")).map(str::to_owned);
        for (field, member) in members {
            match &label {
                Some(key) if field == "value" && self.holds_options => self.option(key, member),
                Some(key) if field == "value" && secrecy(key).is_some() => self.value(key, member),
                _ => self.value(field, member),
            }
        }
    }

    fn option_map(&mut self, members: &mut Map<String, Value>) {
        for (mut key, mut value) in std::mem::take(members) {
            self.option(&key, &mut value);
            // Flink's ParameterTool takes all of `--key=value` for a key.
            if let Some((name, inner)) = key.split_once('=') {
                options::learn_secrets(name, inner, self.known);
                let stored = format!("{name}={}", options::stored_value(name, inner));
                self.replace(&mut key, stored);
            }
            // So is any other argument that it takes for a flag.
            let stored = options::stored_key(&key).into_owned();
            self.replace(&mut key, stored);
            members.insert(key, value);
        }
    }

    fn option(&mut self, key: &str, value: &mut Value) {
        let written = match &*value {
            Value::Null => return,
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        options::learn_secrets(key, &written, self.known);
        let stored = options::stored_value(key, &written);
        if stored != written {
            (*value, self.has_changed) = (stored.into(), true);
        }
    }

    fn text(&mut self, field: &str, text: &mut String) {
        let is_secret = |secrecy: Secrecy| secrecy != Secrecy::Doubtful || looks_generated(text);
        let stored = if !text.is_empty() && secrecy(field).is_some_and(is_secret) {
            self.known.learn_from_text(text);
            MASK.to_owned()
        } else if self.holds_options && field == "options" {
            options::learn_secrets(field, text, self.known);
            options::stored_jvm_argument(text).into_owned()
        } else if LOCATION_FIELDS.contains(&field) {
            options::stored_location(text).into_owned()
        } else {
            let style = if NAME_FIELDS.contains(&field) { Style::Name } else { Style::Prose };
            // A name must not depend on what has been learnt so far: jobs and operators are recognised by it.
            let (nothing, mut found) = (KnownSecrets::default(), Vec::new());
            let known = if TRACE_FIELDS.contains(&field) { &*self.known } else { &nothing };
            let stored = text::redact(text, style, known, &mut |secret| found.push(secret.to_owned())).into_owned();
            found.iter().for_each(|secret| self.known.learn_from_text(secret));
            stored
        };
        self.replace(text, stored);
    }

    fn replace(&mut self, text: &mut String, stored: String) {
        self.has_changed |= stored != *text;
        *text = stored;
    }
}
