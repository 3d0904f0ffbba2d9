//! Thread dumps and flame graphs.

use std::fmt;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::parse;
use crate::flink::{Answer, Error};
use crate::model::{Flame, FlameFrame, FlameGraph, TaskOfThread, Thread, Timestamp};

const THREAD_STATES: [&str; 6] = ["RUNNABLE", "BLOCKED", "WAITING", "TIMED_WAITING", "NEW", "TERMINATED"];
/// Flink samples 100 frames by default, which nest deeper than any other answer may.
const MAX_FLAME_DEPTH: usize = 512;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Wire {
    thread_infos: Vec<WireThread>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct WireThread {
    thread_name: String,
    stringified_thread_info: String,
}

/// A dump as Flink would give it if it had only these threads.
pub fn only_threads<'a>(threads: impl Iterator<Item = &'a Thread>) -> String {
    let wire =
        |thread: &Thread| WireThread { thread_name: thread.name.clone(), stringified_thread_info: thread.text.clone() };
    serde_json::json!(Wire { thread_infos: threads.map(wire).collect() }).to_string()
}

pub fn threads(answer: &Answer) -> Result<Vec<Thread>, Error> {
    let thread = |WireThread { thread_name: name, stringified_thread_info: text }| {
        let after_name = text.strip_prefix(&format!("\"{name}\"")).unwrap_or(&text);
        // As in: Id=69 BLOCKED on com.shop.Rates@7c48d48 owned by "refresher" Id=77
        let head = after_name.lines().next().unwrap_or_default();
        let ids = || head.split(' ').filter_map(|word| word.strip_prefix("Id=")?.parse::<u64>().ok());
        Thread {
            id: ids().next(),
            lock_holder: ids().next_back().filter(|_| head.contains(" owned by ")),
            state: head.split(' ').find(|word| THREAD_STATES.contains(word)).unwrap_or_default().to_owned(),
            frames: after_name.lines().filter_map(|line| line.trim().strip_prefix("at ")).map(str::to_owned).collect(),
            task: task_of(&name),
            text: text.trim_end().to_owned(),
            name,
        }
    };
    Ok(parse::<Wire>(answer)?.thread_infos.into_iter().map(thread).collect())
}

/// "enrich (2/6)#0" counts from one.
fn task_of(thread_name: &str) -> Option<TaskOfThread> {
    let (title, position) = thread_name.rsplit_once(")#")?.0.rsplit_once(" (")?;
    let (number, parallelism) = position.split_once('/')?;
    let subtask = number.parse::<u32>().ok()?.checked_sub(1)?;
    Some(TaskOfThread { title: title.to_owned(), subtask, parallelism: parallelism.parse().ok()? })
}

pub fn flame(answer: &Answer) -> Result<Flame, Error> {
    let mut graph = FlameGraph::default();
    let mut json = serde_json::Deserializer::from_str(&answer.body);
    json.disable_recursion_limit();
    let read = Node { graph: &mut graph, depth: None, start: 0 }.deserialize(&mut json);
    read.map_err(|error| Error::Unreadable { path: answer.path.clone(), cause: error.to_string() })?;
    Ok(match graph.ended_at.0 {
        -1 => Flame::Terminated,
        -2 => Flame::Disabled,
        -3 => Flame::Sampling,
        _ => Flame::Sampled(graph),
    })
}

/// Adds a frame, or a list of them, to the graph, and gives the number of its samples.
struct Node<'a> {
    graph: &'a mut FlameGraph,
    /// `None` for the answer around the root.
    depth: Option<usize>,
    start: u64,
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = u64;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<u64, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a flame graph")
    }

    fn visit_unit<E>(self) -> Result<u64, E> {
        Ok(0)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<u64, A::Error> {
        let mut start = self.start;
        while let Some(samples) = list.next_element_seed(Child(Node { graph: self.graph, depth: self.depth, start }))? {
            start = start.saturating_add(samples);
        }
        Ok(start - self.start)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<u64, A::Error> {
        let below = self.depth.map_or(0, |depth| depth + 1);
        if below > MAX_FLAME_DEPTH {
            return Err(de::Error::custom(format!("its stacks are deeper than the limit of {MAX_FLAME_DEPTH} frames")));
        }
        let mut frame = FlameFrame { start: self.start, ..FlameFrame::default() };
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "endTimestamp" => self.graph.ended_at = Timestamp(map.next_value()?),
                "name" => frame.name = map.next_value()?,
                "value" => frame.samples = map.next_value()?,
                "data" | "children" => {
                    map.next_value_seed(Node { graph: self.graph, depth: Some(below), start: self.start })?;
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        let (samples, levels) = (frame.samples, &mut self.graph.levels);
        if let Some(depth) = self.depth {
            levels.resize_with(levels.len().max(below), Vec::new);
            levels[depth].push(frame);
        }
        Ok(samples)
    }
}

/// An item of a list, which must not be a list again: that nesting would go uncounted.
struct Child<'a>(Node<'a>);

impl<'de> DeserializeSeed<'de> for Child<'_> {
    type Value = u64;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<u64, D::Error> {
        deserializer.deserialize_map(self.0)
    }
}
