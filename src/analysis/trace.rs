//! A stack cut down to what a reader needs: where it ends, and the job's own frames.

use crate::model::Timestamp;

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
