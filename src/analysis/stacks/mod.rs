//! Reads a suspect's stacks: what it does most, on what occasion, and in whose code.

mod folding;
mod known_frames;
mod sample;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

pub use self::folding::{Folder, is_of};
pub use self::known_frames::{Activity, Occasion};
use self::sample::{Frame, Sample};
use super::frames;
use super::trace::{Origin, Role, Trace, cut_down};
use crate::model::{Profile, ProfileMethod, thousands};

/// Of threads that share a lock, one is always at work, so a smaller share of waiting shows the contention.
const LOCK_SHARE: f64 = 0.25;
const SECOND_ACTIVITY_SHARE: f64 = 0.2;
/// The occasion that the timing points at needs only this share of the work.
const EXPECTED_OCCASION_SHARE: f64 = 0.1;

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub activity: Activity,
    pub occasion: Occasion,
    /// The next largest, with its number of samples, if that is large too.
    pub second: Option<(Activity, u64)>,
    /// The share of all samples in which it was not idle.
    pub working: f64,
    /// As in `GeoClient.lookup`.
    pub place: Option<String>,
    /// What its client library talks to.
    pub system: Option<&'static str>,
    /// It goes through a whole map or list of its state, or decodes a large value.
    pub iterates: bool,
    pub writes_out: bool,
    pub is_own_doing: bool,
    pub is_in_async_function: bool,
    pub snapshots_the_heap: bool,
    /// The dumps end before the frames that would give the occasion.
    pub is_cut: bool,
    /// The thread that has the lock, and where that is.
    pub holder: Option<(String, Option<String>)>,
    pub trace: Trace,
}

fn count<'a>(samples: impl IntoIterator<Item = &'a &'a Sample<'a>>) -> f64 {
    samples.into_iter().map(|sample| sample.count as f64).sum()
}

/// The largest first.
fn grouped<'a, K: Ord + Copy>(samples: &[&'a Sample<'a>], key: fn(&Sample<'_>) -> K) -> Vec<(K, Vec<&'a Sample<'a>>)> {
    let mut groups: BTreeMap<K, Vec<&Sample<'_>>> = BTreeMap::new();
    samples.iter().for_each(|&sample| groups.entry(key(sample)).or_default().push(sample));
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_cached_key(|(_, group)| Reverse(count(group) as u64));
    groups
}

/// `expected` is the occasion that the checkpoints' timing points at. `None` if every thread was idle.
pub fn read(profile: &Profile, expected: Option<Occasion>) -> Option<Reading> {
    let known = Frame::all_of(profile);
    let all: Vec<Sample<'_>> = profile.stacks.iter().map(|stack| Sample::read(stack, &known)).collect();
    let all: Vec<&Sample<'_>> = all.iter().filter(|sample| sample.count > 0 && !sample.frames.is_empty()).collect();
    let working: Vec<&Sample<'_>> = all.iter().copied().filter(|sample| sample.activity != Activity::Idle).collect();

    let occasions = grouped(&working, |sample| sample.occasion);
    let share = |group: &[&Sample<'_>]| count(group) / count(&working);
    let leading = occasions.first().filter(|(occasion, group)| *occasion != Occasion::Records && share(group) >= 0.5);
    let as_expected = occasions
        .iter()
        .find(|(occasion, group)| Some(*occasion) == expected && share(group) >= EXPECTED_OCCASION_SHARE);
    // The JobManager's threads work side by side, so the busiest need not be the one that is waited for.
    let chosen = if expected.is_some_and(Occasion::is_the_jobmanagers) {
        as_expected.or(leading)
    } else {
        leading.or(as_expected)
    };
    let (occasion, studied) = chosen.map_or((Occasion::Records, &working), |(occasion, group)| (*occasion, group));

    let mut activities = grouped(studied, |sample| sample.activity);
    activities.sort_by_key(|(activity, group)| {
        *activity != Activity::AwaitingLock || count(group) < count(studied) * LOCK_SHARE
    });
    let (activity, group) = activities.first()?;
    let second = activities.get(1).filter(|(_, group)| count(group) >= count(studied) * SECOND_ACTIVITY_SHARE);
    let (typical, place_at, samples) = typical(group)?;
    let short = |frame: &Frame<'_>| frames::without_package(frames::method(frame.name)).to_owned();
    let holder = typical.holder.as_ref().or(group.iter().find_map(|sample| sample.holder.as_ref()));
    let callees = || typical.frames[..place_at.unwrap_or(typical.frames.len())].iter();
    let mostly =
        |holds: fn(&Sample<'_>) -> bool| count(group.iter().filter(|sample| holds(sample))) * 2.0 > count(group);
    Some(Reading {
        activity: *activity,
        occasion,
        second: second.map(|(activity, group)| (*activity, count(group) as u64)),
        working: count(&working) / count(&all),
        place: place_at.map(|n| short(typical.frames[n])),
        system: callees()
            .rev()
            .find_map(|frame| frames::system_called(frame.name))
            .filter(|_| activity.is_blocking_call()),
        iterates: mostly(|sample| {
            ["RocksDBMapIterator.", "RocksDBListState.", "Serializer.deserialize"]
                .iter()
                .any(|part| sample.passes_through(part))
        }),
        writes_out: mostly(|sample| sample.writes_out()),
        is_own_doing: mostly(|sample| sample.is_own_doing()),
        is_in_async_function: mostly(|sample| sample.is_in_async_function()),
        snapshots_the_heap: mostly(|sample| sample.passes_through(".HeapSnapshotStrategy")),
        is_cut: mostly(|sample| sample.is_cut && sample.occasion_at.is_none()),
        holder: holder.map(|(name, frames)| ((*name).to_owned(), frames.iter().find(|f| f.is_own).map(|f| short(f)))),
        trace: Trace {
            origin: match profile.method {
                ProfileMethod::FlameGraph => Origin::FlameGraph,
                ProfileMethod::ThreadDumps => Origin::ThreadDump,
            },
            share: format!("{} of {} samples", thousands(samples as u64), thousands(count(&all) as u64)),
            taken_at: profile.at,
            lines: lines(typical, place_at).into_iter().chain(holder.into_iter().flat_map(holder_lines)).collect(),
        },
    })
}

/// A stack that shows the innermost method that most of them share, its position there, and how many share it.
fn typical<'a>(group: &[&'a Sample<'a>]) -> Option<(&'a Sample<'a>, Option<usize>, f64)> {
    let method = |sample: &Sample<'a>, n: usize| frames::method(sample.frames[n].name);
    let mut counts: BTreeMap<&str, f64> = BTreeMap::new();
    for &sample in group {
        let methods: BTreeSet<&str> = sample.places.iter().map(|&n| method(sample, n)).collect();
        methods.into_iter().for_each(|name| *counts.entry(name).or_default() += sample.count as f64);
    }
    let whole = count(group);
    let places = group.iter().flat_map(|&sample| sample.places.iter().map(move |&n| (sample, n)));
    let weighed = places.map(|(sample, n)| (sample, Some(n), counts.get(method(sample, n)).copied().unwrap_or(0.0)));
    // Callers are in at least as many samples as what they call, so the innermost is in the fewest.
    let best = weighed.max_by_key(|&(sample, n, shared)| match shared * 2.0 > whole {
        true => (true, -shared as i64, sample.count, Reverse(n)),
        false => (false, shared as i64, sample.count, Reverse(n)),
    });
    best.or(group.first().map(|&sample| (sample, None, whole)))
}

fn lines(sample: &Sample<'_>, place_at: Option<usize>) -> Vec<(Role, String)> {
    let caller = sample.places.iter().copied().find(|&n| Some(n) > place_at);
    // Where no frame is known, what the job's code calls says more than where that has got to.
    let callee = place_at
        .and_then(|n| n.checked_sub(1))
        .filter(|_| matches!(sample.activity, Activity::Computing | Activity::AwaitingReply));
    let kept = [callee.or(Some(sample.activity_at)), place_at, caller, sample.occasion_at];
    let names: Vec<&str> = sample.frames.iter().map(|frame| frame.name).collect();
    cut_down(&names, kept.into_iter().flatten().collect(), place_at)
}

fn holder_lines((name, frames): &(&str, Vec<&Frame<'_>>)) -> Vec<(Role, String)> {
    let names: Vec<&str> = frames.iter().map(|frame| frame.name).collect();
    let kept = frames.iter().position(|frame| frame.is_own).unwrap_or(0);
    [(Role::Message, format!("The lock is held by {name}:"))]
        .into_iter()
        .chain(cut_down(&names, [kept].into(), None))
        .collect()
}

#[cfg(test)]
pub mod tests;
