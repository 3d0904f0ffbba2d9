//! Paths and URLs, alone or in a list.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::masking::shifted;
use super::pattern;

/// In these, what stands before the `@` is a container or Flink's own name, and no user.
const SCHEMES_WITHOUT_USERS: [&str; 5] = ["abfs", "abfss", "wasb", "wasbs", ".tcp"];
/// These have no ports, so digits after a colon begin a password.
const OBJECT_STORES: [&str; 6] = ["s3://", "s3a://", "s3n://", "s3p://", "gs://", "oss://"];

/// Their credentials, and all from the first query on.
pub fn find(value: &str) -> Vec<Range<usize>> {
    static CREDENTIALS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:[^/?:@\[]*:[0-9]+[/?,;]|(?<password>[^/?:\[]*:.*)@|(?<user>[^/?]+)@)"));
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (scheme_end, separator) in value.match_indices("://") {
        let start = scheme_end + separator.len();
        let Some(found) = value[start..].split("://").next().and_then(|rest| CREDENTIALS.captures(rest)) else {
            continue;
        };
        let has_users = !SCHEMES_WITHOUT_USERS.iter().any(|scheme| value[..scheme_end].ends_with(scheme));
        let credentials = found.name("password").or(found.name("user").filter(|_| has_users));
        spans.extend(credentials.map(|credentials| shifted(credentials.range(), start)));
    }
    for (scheme, _) in OBJECT_STORES.iter().flat_map(|scheme| value.match_indices(scheme)) {
        let start = scheme + value[scheme..].find("://").unwrap_or(0) + "://".len();
        let location = value[start..].split("://").next().unwrap_or_default();
        let credentials = location.rsplit_once('@').map(|(before, _)| before);
        let has_password = |before: &&str| before.split('/').next().is_some_and(|first| first.contains(':'));
        spans.extend(credentials.filter(has_password).map(|credentials| start..start + credentials.len()));
    }
    let mut marks = value.match_indices('?').map(|(at, _)| at);
    let query = marks.find(|at| value[..*at].contains('/') && !spans.iter().any(|span| span.contains(at)));
    spans.extend(query.map(|at| at + 1..value.len()));
    spans
}
