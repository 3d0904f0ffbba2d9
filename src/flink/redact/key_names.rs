//! Whether a key's name says that its value is a secret.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// In lower case. Every name that [`secrecy`] accepts contains one.
pub const HINTS: &str = "pass|pw|secret|token|cred|auth|cookie|sig|sas|key|jaas|headers|pin|salt|session|jwt|bearer";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    /// Its value is a secret if it looks like one.
    Doubtful,
    Secret,
    /// Even a plain word after it is a secret.
    Password,
}

/// Each is matched against a name's words, in lower case with a space between them. The first that matches decides.
static RULES: LazyLock<[(Regex, Option<Secrecy>); 5]> = LazyLock::new(|| {
    let describes_a_secret = "(?:^| )(?:providers?|enabled?|disabled|required|class|classes|factory|manager|handler\
        |files?|path|dir|location|url|uri|endpoint|arn|ref|names?|type|kind|mode|method|mechanism|algorithm|policy\
        |format|version|source|column|fields?|topic|table|max tokens|count|length|size|limit|max|min|ratio|retries|attempts\
        |interval|timeout|backoff|ttl|ms|millis|seconds|time|at|expiry|expiration|lifetime|serializer|deserializer\
        |exception|error|java|scala|kt|py|jar)$";
    let names_data = "(?:primary|foreign|unique|partition|sort|group|grouping|join|lookup|hash|range|row|record|message\
        |routing|shard|bucket|object|blob|cache|state|map|config|current|dedup|upsert|distribution|public|entropy|by)";
    let only_sounds_secret = format!(
        "(?:^| )(?:{names_data} ?key|(?:fencing|next|page|continuation|resume) ?token|token id\
         |(?:by|com|sur|over|multi|one|two|first|second) ?pass|(?:mon|tur|hoc|don)key)$|^key$"
    );
    let password = "passw(?:or)?ds?(?: |$)|pass ?(?:phrase|code|word)|(?:pwd|(?:^| )pw)(?: |$)|(?:pass|pw)$";
    let secret = "secrets?(?: |$|key|access)|(?:credential|(?:^| )cred)s?(?: |$)|authorization|jaas config|http headers\
        |(?:api|access|account|private|service|encryption|license|shared|sas|store|master|auth|storage|signing\
        |subscription|client|app|application|admin|consumer|ssh|ssl|tls|hmac|aes|jwt|session) ?keys?(?: |$)\
        |auth ?params|basic ?auth|(?:token|cookie)s?(?: value| string| key)?$|(?:^| )(?:auth|sig|sas|pin|jwt|bearer)$";
    let doubtful = "token(?: |$)|key$|signature$|salt$|j ?session ?id$";
    [
        (describes_a_secret, None),
        (&only_sounds_secret, None),
        (password, Some(Secrecy::Password)),
        (secret, Some(Secrecy::Secret)),
        (doubtful, Some(Secrecy::Doubtful)),
    ]
    .map(|(source, secrecy)| (pattern(source), secrecy))
});

pub fn secrecy(key: &str) -> Option<Secrecy> {
    let words = words(key);
    match RULES.iter().find(|(rule, _)| rule.is_match(&words))?.1? {
        // Environment variables seldom name data.
        Secrecy::Doubtful if key.ends_with("_KEY") => Some(Secrecy::Secret),
        secrecy => Some(secrecy),
    }
}

/// "db pass" for `dbPass`, `DB_PASS`, `DBPass2` and `--db.pass`.
fn words(key: &str) -> String {
    let (bytes, mut words) = (key.as_bytes(), String::with_capacity(key.len() + 4));
    for (n, &byte) in bytes.iter().enumerate().filter(|(_, byte)| byte.is_ascii_alphabetic()) {
        let previous = n.checked_sub(1).map_or(b' ', |n| bytes[n]);
        let is_hump = byte.is_ascii_uppercase()
            && (previous.is_ascii_lowercase() || bytes.get(n + 1).is_some_and(u8::is_ascii_lowercase));
        if !words.is_empty() && (is_hump || !previous.is_ascii_alphabetic()) {
            words.push(' ');
        }
        words.push(char::from(byte.to_ascii_lowercase()));
    }
    words
}
