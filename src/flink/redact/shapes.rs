//! Finds the secrets in free text that are known by their own shape or place, without a key.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::key_names::secrecy;
use super::pattern;

/// In lower case. Every text that [`find`] finds something in contains one of these, or of the keys' hints.
pub const HINTS: &str = "@|akia|asia|aiza|eyj|gh[pousr]_|github_pat|glpat|xox|sk_live|sk-ant|sk-proj|hook|identified\
    |curl|basic |sensitive|code=|mysql|mariadb";

/// The group `secret` is masked, or else `other`. Where there is a group `key`, it must be a secret's key.
static SHAPES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let tokens = [
        "(?:AKIA|ASIA)[A-Z0-9]{16}",
        "AIza[A-Za-z0-9_-]{35}",
        r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_.-]*[A-Za-z0-9_-]",
        "(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|sk_live_|sk-ant-|sk-proj-)[A-Za-z0-9_-]{10,}",
    ];
    let sources = [
        // An encrypted key has headers, with dashes. One that is cut short has no last line.
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:(?<secret>(?s:[^-]|-[^-])*?)-----END|(?<other>(?:(?:\s|\\[nr])*(?:[A-Za-z0-9+/=*]{6,}|(?:Proc-Type|DEK-Info): [^\s\\]+))+))",
        // The first branch passes over a port.
        r#"://[^\s/:"'\[]*:(?:[0-9]+[/?,;:)\]]|(?<secret>[^\s"']+|[^\s"'0-9][^\s"'@]* [^\s"'@]+)@)"#,
        // What follows a port is a path, which seldom has a digit or a capital just before an `@`.
        r#"://[^\s/:"'\[]*:(?<secret>[0-9]+[/,;][^\s/@"':=?]*[0-9A-Z][^\s/@"':=?]*)@"#,
        r#"(?:mysql|mysqldump|mariadb) (?:[^\n]{0,200}? )?-p(?<secret>[^\s"']+)"#,
        // YAML's value on the next line. An earlier release masked only the `|` before it.
        r#"(?m)^ *(?<key>[A-Za-z0-9_.-]+):(?: \*{6})?\r?\n +(?<secret>[^\s:-][^\s:]*)\r?$"#,
        // It also masked only the scheme of a header in quotes.
        r#"(?i-u:authorization)["':= ]+\*{6} (?<secret>[A-Za-z._~+/-]*[0-9=][A-Za-z0-9._~+/=-]*|[A-Za-z._~+/-]{16,})"#,
        r#"https?://(?<secret>[^\s/:@"']+)@"#,
        r"jdbc:oracle:[a-z]+:[^\s/@]+/(?<secret>[^\s]+)@",
        r"[a-z]:(?<secret>[^\s]+)@tcp\(",
        r#"[?&](?:key|code)=(?<secret>[^\s&"')\]]{8,})"#,
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|webhook\.office\.com)/(?<secret>[A-Za-z0-9/@_-]+)",
        r"(?:Bearer|bearer|BEARER) (?<secret>[A-Za-z._~+/-]*[0-9=][A-Za-z0-9._~+/=-]*|[A-Za-z._~+/-]{16,})",
        r"Basic (?<secret>[A-Za-z0-9+/]{6,}={1,2}|[A-Za-z]+[0-9+][A-Za-z0-9+/]{10,})",
        r"(?:IDENTIFIED|identified) (?i-u:with \w+ )?(?i-u:by) (?:'(?<secret>(?:[^'\n]|'')+)'|\x22(?<other>[^\x22\n]+)\x22)",
        r#"curl [^\n]{0,200}?(?:-u|--user) ?["']?[^\s:]+:(?<secret>[^\s"']+)"#,
        // Among the program's arguments Flink hides the flag that names a secret, and logs the secret after it.
        r"\(sensitive information\)\r?\n(?:[^\n]*? -)? {4,}(?<secret>[^\s*-][^\r\n]*)",
        r#""value\\*" *: *\\*"(?<secret>[^"\n]*?)\\*",\s*\\*"(?:name|key)\\*" *: *\\*"(?<key>[A-Za-z0-9_.-]+)"#,
        &format!(r"(?-u:\b)(?<secret>{})", tokens.join("|")),
    ];
    sources.map(pattern).into()
});

pub fn find(text: &str, spans: &mut Vec<Range<usize>>) {
    for found in SHAPES.iter().filter(|shape| shape.is_match(text)).flat_map(|shape| shape.captures_iter(text)) {
        if found.name("key").is_none_or(|key| secrecy(key.as_str()).is_some()) {
            spans.extend(found.name("secret").or(found.name("other")).map(|secret| secret.range()));
        }
    }
}
