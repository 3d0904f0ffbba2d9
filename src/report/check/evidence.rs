//! The words for a finding's stack, which the formats share.

use crate::analysis::trace::{Origin, Role, Trace};
use crate::report::format::{on_one_line, utc};

pub const STACKS_COMMAND: &str = "barrierscope check --stacks";
/// It follows the command.
pub const STACKS_EFFECT: &str =
    "would take thread dumps of the suspects and name the code. A dump pauses its JVM, for seconds if that is large.";

/// "94 of 100 samples, from a flame graph, 2027-01-04 03:04:10 UTC"
pub fn origin(trace: &Trace) -> String {
    let source = match trace.origin {
        Origin::FlameGraph => Some("from a flame graph"),
        Origin::ThreadDump => Some("from thread dumps"),
        // The title has said it.
        Origin::Exception | Origin::Log => None,
    };
    let parts = [Some(trace.share.clone()), source.map(str::to_owned), utc(trace.taken_at)];
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<String>>().join(", ")
}

pub fn role_name(role: Role) -> &'static str {
    match role {
        Role::Message => "message",
        Role::Blamed => "blamed",
        Role::Own => "own",
        Role::Library => "library",
        Role::Omitted => "omitted",
    }
}

pub fn mark(role: Role) -> Option<&'static str> {
    match role {
        Role::Blamed => Some("← look here"),
        Role::Own => Some("← your code"),
        Role::Message | Role::Library | Role::Omitted => None,
    }
}

/// For where there is no colour.
pub fn marked_lines(trace: &Trace) -> impl Iterator<Item = String> {
    let marked = |(role, text): &(Role, String)| mark(*role).map_or(text.clone(), |mark| format!("{text}  {mark}"));
    trace.lines.iter().map(move |line| on_one_line(&marked(line)))
}
