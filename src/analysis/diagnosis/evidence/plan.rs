//! What the job's plan tells of an operator. Names are only hints: a user can give any.

use crate::model::{Job, Operator};

/// How records are spread over an operator's subtasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spreading {
    Even,
    /// As the source's partitions or a partitioner of the user's have it.
    AsTheyCome,
    ByKey,
}

pub fn spreading(job: &Job, operator: &Operator) -> Spreading {
    let mut upstream_first: Vec<(&str, Spreading)> = Vec::new();
    for each in &job.operators {
        let by_input = each.inputs.iter().map(|input| match input.ship_strategy.as_str() {
            "HASH" => Spreading::ByKey,
            "REBALANCE" | "SHUFFLE" | "BROADCAST" => Spreading::Even,
            "FORWARD" => upstream_first
                .iter()
                .find(|(id, _)| **id == *input.from)
                .map_or(Spreading::AsTheyCome, |&(_, spreading)| spreading),
            _ => Spreading::AsTheyCome,
        });
        let spreading = by_input.max().unwrap_or(Spreading::AsTheyCome);
        if each.id == operator.id {
            return spreading;
        }
        upstream_first.push((&each.id, spreading));
    }
    Spreading::AsTheyCome
}

/// Whether its name or its description has one of these lower-case words.
pub fn mentions(operator: &Operator, words: &[&str]) -> bool {
    let text = format!("{} {}", operator.name.full(), operator.description).to_lowercase();
    words.iter().any(|word| text.contains(word))
}

pub fn goes_by_event_time(operator: &Operator) -> bool {
    let only_so = [
        "eventtimewindows",
        "eventtimesession",
        "globalwindowaggregate",
        "windowjoin",
        "windowrank",
        "windowdeduplicate",
    ];
    mentions(operator, &only_so) || (mentions(operator, &["rowtime"]) && !mentions(operator, &["isrowtime=false"]))
}

/// The plan names a time column without saying which kind it is.
pub fn may_go_by_event_time(operator: &Operator) -> bool {
    has_timers(operator) && !mentions(operator, &["proctime", "processingtime", "isrowtime=false"])
}

/// What the first operator of a SQL chain keeps without end, unless it is given a time to live.
pub fn keeps_for_ever(operator: &Operator) -> Option<&'static str> {
    let text = if operator.description.is_empty() { operator.name.full() } else { &operator.description };
    // It is written as "[12]:Join(joinType=…" or as "Join[12] -> …".
    let head = text.split_once("]:").filter(|(number, _)| !number.contains('(')).map_or(text, |(_, rest)| rest);
    let kept = match head.split(['(', '[']).next()?.trim() {
        "Join" | "MultiJoin" => "a regular join, which keeps every row of its inputs",
        "GroupAggregate" | "GlobalGroupAggregate" | "IncrementalGroupAggregate" | "GroupTableAggregate" => {
            "an aggregation without a window, which keeps every key"
        }
        "Deduplicate" => "a deduplication, which keeps every key",
        "Rank" => "a ranking, which keeps the top rows of every partition",
        "ChangelogNormalize" | "SinkMaterializer" => "a normalization of upserts, which keeps the rows of every key",
        _ => return None,
    };
    is_sql(operator).then_some(kept)
}

pub fn is_keyed(operator: &Operator) -> bool {
    operator.inputs.iter().any(|input| input.ship_strategy == "HASH")
}

pub fn is_sink(job: &Job, operator: &Operator) -> bool {
    job.outputs(&operator.id).next().is_none() || mentions(operator, &["writer", "sink:"])
}

pub fn commits(operator: &Operator) -> bool {
    mentions(operator, &["committer"])
}

/// It commits what others wrote, so it reads next to nothing.
pub fn only_commits(operator: &Operator) -> bool {
    commits(operator) && !operator.is_source() && {
        let name = operator.name.full().to_lowercase();
        name.split(" -> ").next().is_some_and(|head| head.contains("committer"))
    }
}

pub fn has_windows(operator: &Operator) -> bool {
    mentions(operator, &["window"])
}

/// Flink's own operators that do their work when a watermark or the clock fires their timers.
pub fn has_timers(operator: &Operator) -> bool {
    is_keyed(operator)
        && mentions(operator, &["window", "intervaljoin", "temporaljoin", "overaggregate", "match[", "cepoperator"])
}

/// The planner numbers its operators, as in `Calc[2]`, or else spells them out.
pub fn is_sql(operator: &Operator) -> bool {
    let is_numbered = operator
        .name
        .full()
        .split('[')
        .skip(1)
        .any(|rest| rest.split_once(']').is_some_and(|(number, _)| number.parse::<u32>().is_ok()));
    is_numbered || mentions(operator, &["(table=[", "select=["])
}

/// How many barriers each of its subtasks waits for, at least.
pub fn channels(job: &Job, operator: &Operator) -> u32 {
    let senders = operator.inputs.iter().map(|input| match input.is_pointwise() {
        true => 1,
        false => job.operator(&input.from).map_or(1, |sender| sender.parallelism),
    });
    senders.fold(0, u32::saturating_add)
}
