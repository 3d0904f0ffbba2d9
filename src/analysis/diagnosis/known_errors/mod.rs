//! Exceptions whose meaning and remedy are known.

mod table;

pub use self::table::KNOWN_ERRORS;

/// A chain of causes is never longer, and a message with a whole query plan in it tells no more after this.
const MAX_HEADLINES: usize = 40;
const MAX_HEADLINE_CHARS: usize = 1_500;

/// Whose fault an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Job,
    /// That of the machine on which it was thrown.
    Machine,
    /// A process went away, and the task that threw only noticed.
    LostProcess,
}

#[derive(Debug)]
pub struct KnownError {
    /// Any one of them, in lower case. Parts joined by ` & ` must all occur.
    signs: &'static [&'static str],
    pub scope: Scope,
    pub meaning: &'static str,
    /// An option in braces has another name in some versions.
    pub remedy: &'static str,
}

/// By the classes and messages in a stack trace, and not by its frames.
pub fn recognise(trace: &str) -> Option<&'static KnownError> {
    // Indented lines are frames, or exceptions that were suppressed while cleaning up.
    let headlines = trace.lines().filter(|line| !line.starts_with('\t') && !line.trim_start().starts_with("at "));
    let text: String = headlines
        .take(MAX_HEADLINES)
        .flat_map(|line| line.chars().take(MAX_HEADLINE_CHARS).chain(['\n']))
        .map(|character| character.to_ascii_lowercase())
        .collect();
    KNOWN_ERRORS.iter().find(|error| error.signs.iter().any(|sign| sign.split(" & ").all(|part| text.contains(part))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_entry_is_hidden_by_an_earlier_one() {
        assert!(KNOWN_ERRORS.len() >= 40);
        for (error, sign) in KNOWN_ERRORS.iter().flat_map(|error| error.signs.iter().map(move |sign| (error, sign))) {
            assert_eq!(recognise(sign).map(|found| found.meaning), Some(error.meaning), "{sign}");
        }
    }

    #[test]
    fn the_specific_error_wins_over_its_wrappers_and_frames_count_for_nothing() {
        let trace = "java.io.IOException: Failed to create directory for shared state\n\
            Caused by: org.apache.hadoop.hdfs.server.namenode.SafeModeException: Name node is in safe mode.";
        assert!(recognise(trace).unwrap().meaning.contains("safe mode"));
        assert!(
            recognise("java.lang.Exception: boom\n\tat com.esotericsoftware.kryo.KryoException.x(A.java)").is_none()
        );
    }
}
