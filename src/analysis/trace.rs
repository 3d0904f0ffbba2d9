//! A stack cut down to what a reader needs: where it ends, and the job's own frames.

use std::collections::BTreeSet;

use super::frames;
use crate::model::{Timestamp, counted};

const OWN_FRAMES_OF_AN_EXCEPTION: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    FlameGraph,
    ThreadDump,
    /// The job's exception history.
    Exception,
    /// The JobManager's log.
    Log,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An exception's class and message.
    Message,
    /// The frame that the finding names.
    Blamed,
    /// Another frame of the job's own code.
    Own,
    /// A frame of Flink, Java or a library.
    Library,
    /// It stands for frames that were left out.
    Omitted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    pub origin: Origin,
    /// As in "94 of 100 samples". Empty for an exception.
    pub share: String,
    pub taken_at: Timestamp,
    /// Innermost first, and few enough for a banner.
    pub lines: Vec<(Role, String)>,
}

impl Trace {
    /// The innermost cause of an exception as Java prints it. `None` if that has no frames.
    pub fn thrown(origin: Origin, taken_at: Timestamp, root_cause: &str, printed: &str) -> Option<Self> {
        let frames_of = |part: &str| -> Vec<String> {
            let own_lines = part.lines().take_while(|line| !line.trim_start().starts_with("Suppressed: "));
            own_lines.filter_map(|line| frames::plain(line.trim_start().strip_prefix("at ")?)).collect()
        };
        // Java leaves out the frames that a cause shares with what wraps it, so the job's own may be only there.
        let mut chain: Vec<String> = Vec::new();
        for part in printed.rsplit("\nCaused by: ") {
            if !chain.iter().any(|frame| frames::is_own_code(frame)) {
                chain.extend(frames_of(part));
            }
        }
        let names: Vec<&str> = chain.iter().map(String::as_str).collect();
        // In a chain, the operators upstream are further out, and may be another maker's.
        let first = names.iter().position(|name| frames::is_own_code(name)).unwrap_or(0);
        let end = (first..names.len()).find(|&n| names[n].starts_with("org.apache.flink.")).unwrap_or(names.len());
        let own = frames::own_positions(&names[..end], |n| frames::is_own_code(names[n]));
        let own = own.into_iter().take(OWN_FRAMES_OF_AN_EXCEPTION);
        let shown = cut_down(&names, own.clone().chain([0]).collect(), own.min());
        let lines = [(Role::Message, root_cause.trim_end_matches('.').to_owned())].into_iter().chain(shown).collect();
        (!names.is_empty()).then_some(Self { origin, share: String::new(), taken_at, lines })
    }

    pub fn title(&self) -> &'static str {
        match self.origin {
            Origin::FlameGraph | Origin::ThreadDump => "What it was doing",
            Origin::Exception => "What it threw",
            Origin::Log => "What the JobManager's log says",
        }
    }

    pub fn blamed(&self) -> Option<&str> {
        self.lines.iter().find(|(role, _)| *role == Role::Blamed).map(|(_, frame)| frame.as_str())
    }
}

/// The frames at the positions in `kept`, with a line for each gap between them.
pub(super) fn cut_down(names: &[&str], kept: BTreeSet<usize>, blamed: Option<usize>) -> Vec<(Role, String)> {
    let (mut lines, mut previous) = (Vec::new(), None);
    for (n, name) in kept.into_iter().filter_map(|n| Some((n, *names.get(n)?))) {
        let gap = previous.replace(n).map_or(0, |previous| n - previous - 1);
        lines.extend((gap > 0).then(|| (Role::Omitted, format!("… {}", counted(gap, "frame")))));
        let is_own = frames::is_own_code(name);
        let role = match (blamed == Some(n), is_own) {
            (true, _) => Role::Blamed,
            (false, true) => Role::Own,
            (false, false) => Role::Library,
        };
        lines.push((role, if is_own { name } else { frames::without_package(name) }.to_owned()));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_is_blamed_on_the_jobs_innermost_frame_even_where_only_its_wrapper_has_it() {
        let printed = "java.lang.RuntimeException: wrapped
\tat com.shop.Prices.convert(Prices.java:41)
\tat org.apache.flink.streaming.api.operators.StreamMap.processElement(StreamMap.java:38)
Caused by: java.lang.NumberFormatException: For input string: \"n/a\"
\tat java.base/java.lang.Long.parseLong(Long.java:711)
\tat java.base/java.lang.Long.valueOf(Long.java:1163)
\t... 2 more";
        let trace = Trace::thrown(Origin::Exception, Timestamp(0), "NumberFormatException.", printed).unwrap();
        let lines: Vec<&str> = trace.lines.iter().map(|(_, line)| line.as_str()).collect();
        assert_eq!(lines, ["NumberFormatException", "Long.parseLong:711", "… 1 frame", "com.shop.Prices.convert:41"]);
        assert_eq!(trace.blamed(), Some("com.shop.Prices.convert:41"));
        assert_eq!(Trace::thrown(Origin::Log, Timestamp(0), "x", "java.io.IOException: no frames"), None);
    }
}
