//! Reads one stack.

use super::known_frames::{
    ACTIVITIES, Activity, CONNECTORS, MAILBOX, OCCASIONS, OPERATOR_ENTRIES, Occasion, PARKED, Reach, WRITERS,
};
use crate::analysis::frames;
use crate::model::{Profile, Stack};

/// What is known of a frame. It is worked out once for each profile, as stacks share most of theirs.
pub struct Frame<'a> {
    pub name: &'a str,
    pub is_own: bool,
    is_plumbing: bool,
    is_operator_entry: bool,
    /// A bit for each row of `ACTIVITIES` that it matches.
    activities: u64,
    occasion: Option<Occasion>,
}

fn matches(frame: &str, patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| frame.contains(pattern))
}

/// `None` for one that Flink calls on no particular occasion.
pub fn occasion_of(frame: &str) -> Option<Occasion> {
    OCCASIONS.iter().find(|(_, patterns)| matches(frame, patterns)).map(|&(occasion, _)| occasion)
}

impl<'a> Frame<'a> {
    pub fn all_of(profile: &'a Profile) -> Vec<Self> {
        profile.frames.iter().map(|name| Self::new(name)).collect()
    }

    fn new(name: &'a str) -> Self {
        let (is_own, rows) = (frames::is_own_code(name), ACTIVITIES.iter().enumerate());
        // The job's own names prove nothing: its class may be called OrderQueue.
        let matching = rows.filter(|(_, (.., patterns))| !is_own && matches(name, patterns));
        Self {
            name,
            is_own,
            is_plumbing: frames::is_java(name) || name.starts_with(MAILBOX),
            is_operator_entry: !is_own && matches(name, OPERATOR_ENTRIES),
            activities: matching.fold(0, |bits, (row, _)| bits | 1 << row),
            occasion: occasion_of(name),
        }
    }
}

pub struct Sample<'a> {
    pub count: u64,
    pub is_cut: bool,
    pub activity: Activity,
    pub occasion: Occasion,
    /// Innermost first. The rest are positions in it.
    pub frames: Vec<&'a Frame<'a>>,
    pub activity_at: usize,
    pub occasion_at: Option<usize>,
    /// The frames that could be named as the place, the best first.
    pub places: Vec<usize>,
    pub holder: Option<(&'a str, Vec<&'a Frame<'a>>)>,
}

impl<'a> Sample<'a> {
    pub fn read(stack: &'a Stack, known: &'a [Frame<'a>]) -> Self {
        let look_up = |positions: &[usize]| positions.iter().filter_map(|&n| known.get(n)).collect::<Vec<&Frame<'_>>>();
        let frames = look_up(&stack.frames);
        let (activity, activity_at) = activity(&frames, stack);
        let occasion_at = frames.iter().position(|frame| frame.occasion.is_some());
        Self {
            count: stack.samples,
            is_cut: stack.is_cut,
            activity,
            occasion: occasion_at.and_then(|n| frames[n].occasion).unwrap_or(Occasion::Records),
            activity_at,
            occasion_at,
            places: places(&frames, if activity == Activity::Kryo { activity_at } else { 0 }),
            holder: stack.holder.as_ref().map(|(name, frames)| (name.as_str(), look_up(frames))),
            frames,
        }
    }

    /// The job's own code is what sleeps or takes the lock, and not a library that it calls.
    pub fn is_own_doing(&self) -> bool {
        self.frames.iter().find(|frame| !frame.is_plumbing).is_some_and(|frame| frame.is_own)
    }

    pub fn writes_out(&self) -> bool {
        let inside = self.frames.iter().position(|frame| frame.is_operator_entry).map_or(self.frames.len(), |n| n + 1);
        let is_of_the_network = |frame: &Frame<'_>| frame.name.starts_with("org.apache.flink.runtime.io.");
        self.frames[..inside]
            .iter()
            .any(|frame| !frame.is_plumbing && !is_of_the_network(frame) && matches(frame.name, WRITERS))
    }

    pub fn is_in_async_function(&self) -> bool {
        self.frames
            .iter()
            .find(|frame| frame.is_operator_entry)
            .is_some_and(|entry| entry.name.contains("AsyncWaitOperator."))
    }

    pub fn passes_through(&self, part: &str) -> bool {
        self.frames.iter().any(|frame| frame.name.contains(part))
    }
}

/// With the position of the outermost frame that shows it.
fn activity(frames: &[&Frame<'_>], stack: &Stack) -> (Activity, usize) {
    let is_parked = frames.first().is_some_and(|top| matches(top.name, PARKED));
    let up_to =
        |is_end: fn(&Frame<'_>) -> bool| frames.iter().position(|frame| is_end(frame)).map_or(frames.len(), |n| n + 1);
    let (top, callee) = (up_to(|frame| !frame.is_plumbing), up_to(|frame| frame.is_own || frame.is_operator_entry));
    let found = ACTIVITIES.iter().enumerate().find_map(|(row, &(activity, reach, _))| {
        let depth = match reach {
            Reach::Wait if !is_parked => 0,
            Reach::Wait | Reach::Top => top,
            Reach::Callee => callee,
            Reach::Anywhere => frames.len(),
        };
        Some((activity, frames[..depth].iter().rposition(|frame| frame.activities & 1 << row != 0)?))
    });
    match found {
        // Loggers share a lock, and the cure is to log less.
        Some(logging @ (Activity::Logging, _)) => logging,
        _ if !is_parked && stack.is_waiting => (Activity::AwaitingLock, 0),
        found => found.unwrap_or((Activity::Computing, 0)),
    }
}

/// The job's own frames in the innermost operator, or else a connector's, that operator's, or the first that is not Java's.
fn places(frames: &[&Frame<'_>], from: usize) -> Vec<usize> {
    let entry = (from..frames.len()).find(|&n| frames[n].is_operator_entry);
    let inside = || from..entry.unwrap_or(frames.len());
    let names: Vec<&str> = frames.iter().map(|frame| frame.name).collect();
    let own = frames::own_positions(&names, |n| inside().contains(&n) && frames[n].is_own);
    if !own.is_empty() {
        return own;
    }
    let connector = inside().find(|&n| CONNECTORS.iter().any(|package| frames[n].name.starts_with(package)));
    connector.or(entry).or(inside().find(|&n| !frames[n].is_plumbing)).into_iter().collect()
}
